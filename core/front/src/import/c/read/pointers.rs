//! Pointers. One that the nest sets is an array, which must be known wherever it is read, and integers for its indices.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::CReader;
use super::places::{CPlace, Object, Operand};
use super::value::CValue;
use crate::import::builder::{IntegerUse, Life};
use crate::import::c::syntax::{CType, Kind, Node};
use crate::import::c::tokens::{Word, word};
use crate::import::words::refuse;

impl CReader<'_> {
    /// What an expression points to. A name that nothing declares is an array here.
    pub(super) fn pointer(&mut self, node: &Node) -> Result<CPlace> {
        let operand = self.address(node)?;
        self.pointee(operand, node.span)
    }

    fn address(&mut self, node: &Node) -> Result<Operand> {
        let is_undeclared =
            |it: Word| self.object_named(it).is_none_or(|it| self.objects[it].life == Life::Undeclared);
        match (&node.kind, &node.parts[..]) {
            (Kind::Infix(sign @ ("+" | "-")), [base, offset]) if base.root().is_some_and(is_undeclared) => {
                let (base, offset) =
                    (self.nested(node.span, |it| it.pointer(base))?, self.subscript(offset)?);
                Ok(Operand::Pointer(moved(base, *sign == "+", offset, node.span)?))
            }
            _ => self.operand(node),
        }
    }

    pub(super) fn pointee(&mut self, operand: Operand, span: Span) -> Result<CPlace> {
        match operand {
            Operand::Pointer(place) => Ok(place),
            Operand::Place(place) if self.objects[place.object].aim.is_some() => {
                self.read_pointer(place.object, span)
            }
            Operand::Place(place) => match self.type_at(&place) {
                ty if ty.inner().is_some() => Ok(place.at(Expr::int(0).at(span))),
                ty => Err(self.wrong_type(&ty, "an array or a pointer", span)),
            },
            _ => refuse(span, "this is not an array or a pointer"),
        }
    }

    fn read_pointer(&mut self, object: usize, span: Span) -> Result<CPlace> {
        let now = self.tick();
        let target =
            self.objects[object].aim.as_ref().and_then(|aim| aim.target).ok_or_else(|| hidden_array(span))?;
        // What a loop allocates is another array in each iteration.
        let is_lasting = self.objects[target].is_outermost || self.objects[target].birth <= object;
        let Some(aim) = &mut self.objects[object].aim else { return Err(hidden_array(span)) };
        if aim.set_in.is_some_and(|block| self.blocks.iter().all(|(open, _)| *open != block)) {
            // It has this target or none, since some time before every open loop.
            (aim.set_at, aim.set_in) =
                (aim.is_first && is_lasting).then_some((1, None)).ok_or_else(|| hidden_array(span))?;
        }
        let mut place = CPlace::whole(target);
        aim.read_at = now;
        let offsets = aim.offsets[..aim.axes].to_vec();
        for offset in offsets {
            let value = self.read(&CPlace::whole(offset), span)?;
            place.indices.push(value.index.unwrap_or(value.expr).at(span));
        }
        Ok(place)
    }

    /// `None` is the null pointer.
    pub(super) fn set_pointer(&mut self, object: usize, to: Option<CPlace>, span: Span) -> Result<()> {
        let Some(mut aim) = self.objects[object].aim.clone() else { return Err(hidden_array(span)) };
        let (target, indices) = to.map_or((None, Vec::new()), |to| (Some(to.object), to.indices));
        let is_valid =
            aim.is_first || aim.set_in.is_none_or(|block| self.blocks.iter().any(|(open, _)| *open == block));
        if !(is_valid && target.is_some() && (aim.target, aim.axes) == (target, indices.len())) {
            // The next iteration would read the new target where this one has read the old.
            if self.blocks.iter().any(|&(open, is_loop)| is_loop && aim.set_at < open && open < aim.read_at) {
                return Err(hidden_array(span));
            }
            (aim.set_in, aim.is_first) = (self.blocks.last().map(|(open, _)| *open), aim.set_at == 0);
            (aim.target, aim.axes, aim.set_at) = (target, indices.len(), self.tick());
        }
        while aim.offsets.len() < indices.len() {
            let Object { name, birth, is_aliased, .. } = self.objects[object];
            let offset = self.temporary(word(&format!("{name}_at")), Some(Scalar::I32), span).object;
            let it = &mut self.objects[offset];
            (it.birth, it.is_aliased, it.used.usage) = (birth, is_aliased, Some(IntegerUse::Index));
            aim.offsets.push(offset);
        }
        let mut values = Vec::new();
        for (offset, index) in aim.offsets.iter().zip(indices) {
            let own =
                self.objects[*offset].symbol.map(|id| self.builder.load(id, Vec::new(), span)).transpose()?;
            if own.as_ref() == Some(&index) {
                continue;
            }
            let known = self.builder.is_index(&index).then(|| index.clone());
            let value = CValue::integer(index, Scalar::I32, known);
            values.push((offset, if aim.axes > 1 { self.snapshot(value, span)? } else { value }));
        }
        for (offset, value) in values {
            self.write(&CPlace::whole(*offset), value, span)?;
        }
        self.objects[object].aim = Some(aim);
        Ok(())
    }

    /// An expression as a pointer to `pointee`. New memory is called `name`.
    pub(super) fn pointer_to(&mut self, node: &Node, pointee: &CType, name: Word) -> Result<Option<CPlace>> {
        if let Some(fresh) = self.allocated(node.uncast(), pointee, name)? {
            return Ok(Some(fresh));
        }
        let (first, operand) = (self.objects.len(), self.address(node)?);
        let target = self.as_pointer_to(operand, pointee, node.span)?;
        // What a function allocates is known by the caller's name for it.
        let is_fresh = |it: &&CPlace| {
            it.object >= first && matches!(node.uncast().kind, Kind::Call(_)) && !name.is_empty()
        };
        target.as_ref().filter(is_fresh).into_iter().for_each(|it| self.objects[it.object].name = name);
        Ok(target)
    }

    fn as_pointer_to(&mut self, operand: Operand, pointee: &CType, span: Span) -> Result<Option<CPlace>> {
        match operand {
            Operand::Null => Ok(None),
            Operand::Number(value) if value.expr.as_int() == Some(0) => Ok(None),
            operand => self.pointee(operand, span).and_then(|it| self.viewed(it, pointee, span)).map(Some),
        }
    }

    /// The same place as one of this type. The first such view gives its type to an argument that nothing has used.
    fn viewed(&mut self, mut place: CPlace, wanted: &CType, span: Span) -> Result<CPlace> {
        let own = self.type_at(&place);
        if matches!(wanted, CType::Void) || is_alike(&own, wanted) {
            return Ok(place);
        }
        let object = &mut self.objects[place.object];
        let is_unused = object.symbol.is_none() && object.fields.is_empty();
        let is_start = matches!(&place.indices[..], [only] if only.as_int() == Some(0));
        let is_flat =
            matches!(own, CType::Void) || wanted.layers().last().is_some_and(|core| is_alike(&own, core));
        if !(is_unused && is_start && is_flat && matches!(object.ty, CType::Pointer(_))) {
            return Err(Diagnostic::error(
                span,
                format!("this views `{}` as an array of another type", object.name),
            )
            .hint("an array keeps the type of its elements and the lengths of its rows"));
        }
        object.ty = CType::Pointer(wanted.clone().into());
        if matches!(wanted, CType::Struct(_)) && !object.used.is_subscripted {
            (object.ty, place.indices) = (wanted.clone(), Vec::new());
        }
        Ok(place)
    }

    /// A kernel's arrays are always there, which a script may be told. A comparison would miss the other case.
    pub(super) fn take_as_given(&mut self, place: &CPlace, span: Span) -> Result<()> {
        let Object { name, life, .. } = self.objects[place.object];
        if life != Life::Local && !self.program.reading.defines_sizes {
            return refuse(
                span,
                format!("`{name}` is an argument, and a comparison cannot take it to be null"),
            );
        } else if life != Life::Local {
            self.warn(Diagnostic::warning(span, format!("`{name}` is assumed not to be null")));
        }
        Ok(())
    }

    /// Takes a comparison or a difference.
    pub(super) fn relate(
        &mut self,
        op: BinaryOp,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Result<CValue> {
        let is_null = |it: &Operand| match it {
            Operand::Number(value) => value.expr.as_int() == Some(0),
            _ => matches!(it, Operand::Null),
        };
        match (&left, &right) {
            (Operand::Pointer(a), Operand::Pointer(b)) if op.is_comparison() || op == BinaryOp::Sub => {
                if let (Some((i, a_rows)), Some((j, b_rows))) =
                    (a.indices.split_last(), b.indices.split_last())
                    && (a.object, a_rows) == (b.object, b_rows)
                {
                    let [i, j] = [i, j].map(|it| {
                        CValue::integer(
                            it.clone(),
                            Scalar::I32,
                            self.builder.is_index(it).then(|| it.clone()),
                        )
                    });
                    let result = self.binary(op, i, j, span)?;
                    return Ok(if op == BinaryOp::Sub {
                        self.convert(result, Some(Scalar::I64))
                    } else {
                        result
                    });
                }
            }
            _ if matches!(op, BinaryOp::Eq | BinaryOp::Ne) && (is_null(&left) || is_null(&right)) => {
                for operand in [&left, &right] {
                    if let Operand::Pointer(place) = operand {
                        self.take_as_given(place, span)?;
                    }
                }
                let are_equal = is_null(&left) && is_null(&right);
                return Ok(CValue::of_index(
                    ExprKind::Bool(are_equal == (op == BinaryOp::Eq)).into(),
                    Scalar::Bool,
                ));
            }
            _ => {}
        }
        refuse(span, "pointers can be compared or subtracted only within one row of one array")
    }
}

/// A pointer with an offset added or taken away.
pub fn moved(mut place: CPlace, is_forwards: bool, offset: Expr, span: Span) -> Result<CPlace> {
    match place.indices.last_mut() {
        Some(last) if is_forwards && last.as_int() == Some(0) => *last = offset,
        Some(last) => {
            let op = if is_forwards { BinaryOp::Add } else { BinaryOp::Sub };
            *last = Expr::binary(op, last.clone(), offset).at(span).simplified();
        }
        None if offset.as_int() == Some(0) => {}
        None => return refuse(span, "this points to a single variable, and not into an array"),
    }
    Ok(place)
}

fn is_alike(a: &CType, b: &CType) -> bool {
    match (a, b) {
        (CType::Undeclared, _) => true,
        (CType::Number(a), CType::Number(b)) => a.zip(*b).is_none_or(|(a, b)| a == b),
        (CType::Struct(a), CType::Struct(b)) => a == b,
        _ => {
            a.length().zip(b.length()).is_none_or(|(a, b)| a == b)
                && a.inner().zip(b.inner()).is_some_and(|(a, b)| is_alike(a, b))
        }
    }
}

pub fn hidden_array(span: Span) -> Diagnostic {
    Diagnostic::error(span, "a pointer hides which array is meant here")
        .hint("a pointer may move within one array, but not pass to another in a loop or a branch; to swap two arrays, give them one more axis")
}
