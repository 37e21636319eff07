//! C's expressions. Their side effects become statements, which run before the one that uses their values.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::CReader;
use super::operators::operator;
use super::places::{CPlace, Operand};
use super::pointers::{hidden_array, moved};
use super::value::CValue;
use crate::import::builder::{Life, both, either, negation};
use crate::import::c::standard::Effect;
use crate::import::c::syntax::{CType, Kind, Node};
use crate::import::c::tokens::too_much;
use crate::import::words::refuse;

/// The most terms in an expression once its divisions are spelt out, which repeats their operands.
pub const MAX_TERMS: usize = 2000;

impl CReader<'_> {
    pub(super) fn number(&mut self, node: &Node) -> Result<CValue> {
        let operand = self.operand(node)?;
        self.as_number(operand, node.span)
    }

    pub(super) fn as_number(&mut self, operand: Operand, span: Span) -> Result<CValue> {
        match operand {
            Operand::Number(value) => Ok(value),
            Operand::Place(place) => self.read(&place, span),
            Operand::Void => refuse(span, "this gives no value"),
            _ => refuse(span, "this is a pointer, where a number is needed"),
        }
    }

    /// A scalar is read, and an array gives a pointer to its start.
    pub(super) fn value(&mut self, node: &Node) -> Result<Operand> {
        let operand = self.operand(node)?;
        self.loaded(operand, node.span)
    }

    fn loaded(&mut self, operand: Operand, span: Span) -> Result<Operand> {
        let Operand::Place(place) = &operand else { return Ok(operand) };
        match self.type_at(place) {
            CType::Struct(_) => Ok(operand),
            CType::Pointer(_) | CType::Array(..) => self.pointee(operand, span).map(Operand::Pointer),
            _ => self.read(place, span).map(Operand::Number),
        }
    }

    pub(super) fn place(&mut self, node: &Node) -> Result<CPlace> {
        match self.operand(node)? {
            Operand::Place(place) => Ok(place),
            _ => refuse(node.span, "this is no variable and no element"),
        }
    }

    /// One that has wrapped is outside its array, as it would be if it were negative.
    pub(super) fn subscript(&mut self, node: &Node) -> Result<Expr> {
        let value = self.number(node)?;
        self.as_subscript(value, node.span)
    }

    fn as_subscript(&mut self, value: CValue, span: Span) -> Result<Expr> {
        let value = match value.dtype {
            Some(dtype) if dtype.is_float() => return refuse(span, "a subscript must be an integer"),
            Some(Scalar::Bool) => self.convert(value, Some(Scalar::I32)),
            _ => value,
        };
        Ok(value.index.unwrap_or(value.expr).at(span))
    }

    /// Whether an expression is true.
    pub(super) fn test(&mut self, node: &Node) -> Result<CValue> {
        let value = match self.value(node)? {
            Operand::Number(value) => return Ok(self.truth(value)),
            Operand::Pointer(place) => self.take_as_given(&place, node.span).map(|()| true)?,
            Operand::Null => false,
            _ => return refuse(node.span, "this is neither true nor false"),
        };
        Ok(CValue::of_index(ExprKind::Bool(value).into(), Scalar::Bool))
    }

    /// Whether evaluating it adds statements.
    pub(super) fn has_effects(&self, node: &Node) -> bool {
        node.any(&|it| match it.kind {
            Kind::Call(name) => !self.is_pure(name),
            _ => it.is_update() || matches!(it.kind, Kind::List),
        })
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn effect(&mut self, node: &Node) -> Result<()> {
        self.nested(node.span, |reader| match (&node.kind, &node.parts[..]) {
            _ if node.is_update() => reader.update(node, false).map(drop),
            (Kind::Infix(","), parts) | (Kind::Cast(CType::Void), parts) => {
                parts.iter().try_for_each(|it| reader.effect(it))
            }
            (Kind::Choice, [test, arms @ ..]) => reader.branch(test, arms, node.span).map(drop),
            (Kind::Call(name), arguments) => reader.call(name, arguments, node.span, false).map(drop),
            (Kind::Name(name), _) if reader.meaning(name).is_some() => Ok(()),
            (Kind::Name(name), _) => {
                let hint = "if it is a macro, define it".to_owned();
                Err(reader.unknown(node.span, format!("`{name}` is not declared"), hint))
            }
            _ => reader.operand(node).map(drop),
        })
    }

    pub(super) fn operand(&mut self, node: &Node) -> Result<Operand> {
        let operand = self.nested(node.span, |reader| reader.evaluate(node))?;
        let exprs = match &operand {
            Operand::Number(value) => [&value.expr].into_iter().chain(&value.index).collect(),
            Operand::Place(place) | Operand::Pointer(place) => place.indices.iter().collect(),
            _ => Vec::new(),
        };
        match exprs.into_iter().any(|expr| expr.size().terms as usize > MAX_TERMS) {
            true => Err(too_much(node.span, MAX_TERMS, "terms in an expression")),
            false => Ok(operand),
        }
    }

    fn evaluate(&mut self, node: &Node) -> Result<Operand> {
        let span = node.span;
        if let Some(size) = self.size_of(node)? {
            return Ok(Operand::Number(size));
        }
        Ok(Operand::Number(match (&node.kind, &node.parts[..]) {
            (Kind::Number(_, Some(name)), _) if let Some(size) = self.sizes.get(name) => {
                let value = self.read(&CPlace::whole(*size), span)?;
                self.convert(value, Some(Scalar::I32))
            }
            (Kind::Number(text, _), _) => CValue::literal(text, span)?,
            (Kind::Enumerator(value), _) => CValue::of_index(Expr::int(*value), Scalar::I32),
            (Kind::Name(name), _) => return self.resolve(name, span),
            _ if node.is_update() => return self.update(node, true),
            (Kind::Index, [array, index]) => {
                let (first, index) = (self.pointer(array)?, self.subscript(index)?);
                return moved(first, true, index, span).map(Operand::Place);
            }
            (Kind::Member(name), [record]) => {
                return self.place(record).and_then(|it| self.field(it, name, span)).map(Operand::Place);
            }
            (Kind::Prefix("*"), [pointer]) => return self.pointer(pointer).map(Operand::Place),
            (Kind::Prefix("&"), [place]) => return self.place(place).map(Operand::Pointer),
            (Kind::Prefix("!"), [operand]) => self.test(operand)?.negated(),
            (Kind::Prefix(sign), [operand]) => {
                self.number(operand).and_then(|it| self.unary(sign, it, span))?
            }
            (Kind::Cast(ty), [operand]) => return self.cast(ty, operand),
            (Kind::Infix(","), [first, second]) => {
                return self.effect(first).and_then(|()| self.value(second));
            }
            (Kind::Infix(symbol @ ("&&" | "||")), [left, right]) => {
                self.connect(*symbol == "&&", left, right)?
            }
            (Kind::Infix(symbol), [left, right]) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                if matches!(a, Operand::Pointer(_)) && self.is_untyped(left) {
                    return refuse(span, "a pointer to `void` has no elements to count");
                }
                return self.combine(symbol, a, b, span);
            }
            (Kind::Choice, [test, then, otherwise]) => return self.select(test, [then, otherwise]),
            (Kind::Call(name), arguments) => return self.call(name, arguments, span, true),
            (Kind::Unread(why), _) => return refuse(span, *why),
            _ => return refuse(span, "this is no value"),
        }))
    }

    fn is_untyped(&self, pointer: &Node) -> bool {
        let ty = match &pointer.kind {
            Kind::Cast(ty) => Some(ty),
            _ => {
                pointer.name().and_then(|name| self.object_named(name)).map(|object| &self.objects[object].ty)
            }
        };
        matches!(ty.and_then(CType::inner), Some(CType::Void))
    }

    /// An operator that takes numbers or pointers.
    pub(super) fn combine(
        &mut self,
        symbol: &str,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Result<Operand> {
        let Some(op) = operator(symbol) else { return refuse(span, format!("`{symbol}` is no operator")) };
        match (op, left, right) {
            (_, Operand::Number(left), Operand::Number(right)) => {
                self.binary(op, left, right, span).map(Operand::Number)
            }
            (BinaryOp::Add | BinaryOp::Sub, Operand::Pointer(place), Operand::Number(offset))
            | (BinaryOp::Add, Operand::Number(offset), Operand::Pointer(place)) => {
                moved(place, op == BinaryOp::Add, self.as_subscript(offset, span)?, span)
                    .map(Operand::Pointer)
            }
            (_, left, right) => self.relate(op, left, right, span).map(Operand::Number),
        }
    }

    fn cast(&mut self, ty: &CType, operand: &Node) -> Result<Operand> {
        match self.resolved(ty) {
            ty if matches!(operand.kind, Kind::List) => {
                let place = CPlace::whole(self.add_object("literal", ty, Life::Local, operand.span));
                self.assign_list(&place, operand).map(|()| Operand::Place(place))
            }
            CType::Void => self.effect(operand).map(|()| Operand::Void),
            CType::Number(dtype) => self.number(operand).map(|it| Operand::Number(self.convert(it, dtype))),
            CType::Pointer(pointee) => {
                Ok(self.pointer_to(operand, &pointee, "memory")?.map_or(Operand::Null, Operand::Pointer))
            }
            other => Err(self.wrong_type(&other, "a value that can be cast", operand.span)),
        }
    }

    fn connect(&mut self, is_and: bool, left: &Node, right: &Node) -> Result<CValue> {
        let mut first = self.test(left)?;
        match self.builder.decided(&first.expr) {
            Some(holds) if holds == is_and => return self.test(right),
            Some(_) => return Ok(first),
            None if self.has_effects(right) => first.expr = self.builder.condition(first.expr, left.span),
            None => {}
        }
        let reach = if is_and { first.expr.clone() } else { negation(&first.expr) };
        let second = self.evaluate_if(reach, right, Self::test)?;
        let join = if is_and { both } else { either };
        let index = first.index.zip(second.index).map(|(a, b)| join(&a, &b));
        Ok(CValue::integer(join(&first.expr, &second.expr), Scalar::Bool, index))
    }

    fn select(&mut self, test: &Node, arms: [&Node; 2]) -> Result<Operand> {
        let mut condition = self.test(test)?;
        if let Some(holds) = self.builder.decided(&condition.expr) {
            // The other arm still has a say in the type.
            let (chosen, other) = (self.value(arms[usize::from(!holds)])?, arms[usize::from(holds)]);
            let Operand::Number(chosen) = chosen else { return Ok(chosen) };
            let other =
                if self.has_effects(other) { self.ahead().number(other) } else { self.number(other) }?;
            let dtype = chosen.meet(&other).0;
            return Ok(Operand::Number(self.convert(chosen, dtype)));
        } else if arms.iter().any(|arm| self.has_effects(arm)) {
            condition.expr = self.builder.condition(condition.expr, test.span);
        }
        let arm = |reader: &mut Self, arm: &Node| match reader.value(arm)? {
            Operand::Pointer(_) | Operand::Null => Err(hidden_array(arm.span)),
            other => reader.as_number(other, arm.span),
        };
        let then = self.evaluate_if(condition.expr.clone(), arms[0], arm)?;
        let otherwise = self.evaluate_if(negation(&condition.expr), arms[1], arm)?;
        Ok(Operand::Number(self.choose(condition, then, otherwise)))
    }

    /// An operand that is evaluated only where `condition` holds.
    fn evaluate_if(
        &mut self,
        condition: Expr,
        node: &Node,
        read: fn(&mut Self, &Node) -> Result<CValue>,
    ) -> Result<CValue> {
        if self.has_effects(node) {
            return self.guarded(condition, node.span, |it| {
                read(it, node).and_then(|value| it.snapshot(value, node.span))
            });
        }
        let outside = self.builder.suppose(&condition, true);
        let value = read(self, node);
        self.builder.restore(outside);
        value
    }

    /// Gives a place of any type the value of an expression.
    pub(super) fn assign(&mut self, place: &CPlace, value: &Node, span: Span) -> Result<()> {
        match self.type_at(place) {
            // Each row of an array of pointers is its own already.
            CType::Pointer(_) if !place.indices.is_empty() => {
                let function =
                    self.library_call(value.uncast(), Effect::Allocates).filter(|it| *it != "calloc");
                function.map(drop).ok_or_else(|| hidden_array(span))
            }
            CType::Pointer(pointee) => {
                let target = self.pointer_to(value, &pointee, self.objects[place.object].name)?;
                self.set_pointer(place.object, target, span)
            }
            CType::Struct(own) => match self.place(value)? {
                source if matches!(self.type_at(&source), CType::Struct(other) if other == own) => {
                    let (place, source) = (self.pinned(place.clone(), span)?, self.pinned(source, span)?);
                    self.fill(place, Some(source), span)
                }
                _ => refuse(value.span, "this is not a struct of the same type"),
            },
            _ => self.number(value).and_then(|value| self.write(place, value, span)),
        }
    }

    /// Takes an assignment, `++` or `--`.
    fn update(&mut self, node: &Node, is_used: bool) -> Result<Operand> {
        let (span, target) = (node.span, &node.parts[0]);
        let mut place = self.place(target)?;
        if is_used || node.parts.get(1).is_some_and(|value| self.has_effects(value)) {
            place = self.pinned(place, span)?;
        }
        let (symbol, operand) = match (&node.kind, &node.parts[1..]) {
            (Kind::Assign(""), [value]) => {
                self.assign(&place, value, span)?;
                self.note_update(node);
                return if is_used { self.loaded(Operand::Place(place), span) } else { Ok(Operand::Void) };
            }
            (Kind::Assign(symbol), [value]) => (*symbol, self.value(value)?),
            (Kind::Prefix(symbol) | Kind::Postfix(symbol), _) => {
                (&symbol[1..], Operand::Number(CValue::of_index(Expr::int(1), Scalar::I32)))
            }
            _ => return refuse(span, "this is no assignment"),
        };
        let is_old_used = is_used && matches!(node.kind, Kind::Postfix(_));
        let old = match self.loaded(Operand::Place(place.clone()), target.span)? {
            Operand::Number(old) if is_old_used => Operand::Number(self.snapshot(old, span)?),
            Operand::Pointer(old) if is_old_used => Operand::Pointer(self.pinned(old, span)?),
            old => old,
        };
        match self.combine(symbol, old.clone(), operand, span)? {
            Operand::Pointer(_) if self.is_untyped(target) => {
                return refuse(span, "a pointer to `void` has no elements to count");
            }
            Operand::Pointer(new) => self.set_pointer(place.object, Some(new), span)?,
            new => self.as_number(new, span).and_then(|new| self.write(&place, new, span))?,
        }
        self.note_update(node);
        if is_old_used || !is_used { Ok(old) } else { self.loaded(Operand::Place(place), span) }
    }
}
