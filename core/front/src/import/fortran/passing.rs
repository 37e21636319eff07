//! How a routine sees what is passed to it: by reference, and an array as a sequence of elements.

use base::sets::Aff;
use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::FortranReader;
use super::scope::Entity;
use super::syntax::{Declared, Form, Node};
use super::value::{Axis, CHARACTER, Value, difference, has_positions, minus, moved, plus, position, times};
use crate::import::builder::NestBuilder;
use crate::import::words::refuse;

/// These calls stand for the remainder and the quotient of a position by the length of a column, until [`settled`].
const ROW: &str = "row.";
const CARRY: &str = "carry.";

#[derive(Clone)]
pub struct Actual {
    pub entity: Entity,
    /// For an element, its array and its position there.
    pub start: Option<(Value, Vec<Expr>)>,
    pub span: Span,
}

impl FortranReader<'_> {
    /// `spelling` names the copy of a value that is no variable.
    pub(super) fn actual(&mut self, node: &Node, spelling: &str) -> Result<Actual> {
        let (span, found) = (node.span, node.word().map(|word| self.find(word)).transpose()?.flatten());
        let (value, start) = match (node.form, found) {
            (Form::Letters(first, _), _) => (Value::whole(first.into(), CHARACTER), None),
            (Form::Name(word), Some(Entity::External)) => {
                return Ok(Actual { entity: Entity::Routine(self.external(word)?), start: None, span });
            }
            (Form::Name(_), Some(entity @ Entity::Routine(_))) => {
                return Ok(Actual { entity, start: None, span });
            }
            (Form::Apply(_), Some(Entity::Data(array))) if !array.axes.is_empty() => {
                // The same subscripts in a stand-in give the position, which must not change during the call.
                let grid = Value::data(
                    Expr::element("", (0..array.axes.len()).map(position).collect()),
                    Scalar::I32,
                );
                let part = self.select(&grid.with_axes(array.axes.clone()), node)?;
                let steady = |it: &Expr| {
                    if has_positions(it) { Ok(it.clone()) } else { self.steadied(it.clone(), "at", span) }
                };
                let at = part.subscripts().iter().map(steady).collect::<Result<Vec<_>>>()?;
                (array.at(&at).with_axes(part.axes.clone()), part.axes.is_empty().then_some((array, at)))
            }
            _ => (self.named(node)?, None),
        };
        Ok(Actual { entity: Entity::Data(self.frozen(value, spelling, span)?), start, span })
    }

    /// A variable as it is, and any other value as it is now.
    fn frozen(&mut self, value: Value, spelling: &str, span: Span) -> Result<Value> {
        let mut is_table = true;
        value.expr.walk(&mut |part| {
            is_table &=
                part.variable().is_none_or(|name| self.tables.contains_key(name) || name.starts_with('#'));
        });
        let is_steady = |subscript: &Expr| self.builder.is_index(&moved(subscript, &[]));
        match value.place {
            Some(_) if value.subscripts().iter().all(is_steady) => Ok(value),
            None if value.index.is_some() || is_table => Ok(value),
            _ => {
                let value = self.read(&value, span)?;
                self.copy(spelling, &value, None, span)
            }
        }
    }

    /// What a dummy argument stands for.
    pub(super) fn passed(&mut self, declared: &Declared, dtype: Scalar, actual: Actual) -> Result<Value> {
        let (Entity::Data(value), span) = (actual.entity, actual.span) else {
            return refuse(actual.span, "this is no variable");
        };
        let unlike = |how| refuse(span, format!("the routine's `{}` has {how}", declared.word.spelling));
        if value.dtype != dtype {
            return unlike("another type or kind");
        }
        if declared.axes.is_empty() || declared.axes.iter().any(Node::is_deferred) {
            if declared.axes.len() != value.axes.len() {
                return unlike("another number of axes");
            }
            let axes = self.axes(declared, &declared.axes, Some(&value))?;
            return Ok(value.with_axes(axes));
        }
        let axes = self.axes(declared, &declared.axes, None)?;
        match actual.start {
            Some((array, start)) => reshaped(&array, Some(&start), axes, span),
            None if value.axes.is_empty() => unlike("axes, and this has none"),
            None => reshaped(&value, None, axes, span),
        }
    }
}

/// The elements of `array` from `start` on, in their order, as an array with these axes.
pub fn reshaped(array: &Value, start: Option<&[Expr]>, axes: Vec<Axis>, span: Span) -> Result<Value> {
    let from = |axis: usize| start.map_or(Expr::int(0), |start| start[axis].clone());
    let excess = |axis: usize| difference(axes[axis].extent.as_ref()?, array.axes[axis].extent.as_ref()?);
    let alike = (0..axes.len().min(array.axes.len()) - 1).take_while(|axis| excess(*axis) == Some(0)).count();
    let mut positions: Vec<Expr> = (0..alike).map(|axis| plus(&position(axis), &from(axis))).collect();
    let mut offset = position(axes.len() - 1);
    for axis in (alike..axes.len() - 1).rev() {
        offset = plus(&times(&axes[axis].length(span)?, &offset), &position(axis));
    }
    // What starts at an element nearly always stays in its column, but the very first stands for the whole array.
    let is_first = (alike..array.axes.len()).all(|axis| from(axis).as_int() == Some(0));
    let is_long =
        axes[alike].extent.as_ref().is_some_and(|it| it.to_aff().is_none()) || excess(alike) > Some(0);
    let stays = axes.len() == alike + 1 && (!is_first && !is_long || excess(alike) == Some(0));
    for (axis, outer) in array.axes.iter().enumerate().skip(alike) {
        let along = plus(&offset, &from(axis));
        if axis + 1 == array.axes.len() {
            positions.push(along);
            break;
        }
        let length = outer.length(span)?;
        let part = |name, op| match stays {
            true => Expr::call(name, vec![along.clone(), length.clone()]),
            false => Expr::binary(op, along.clone(), length.clone()),
        };
        positions.push(part(ROW, BinaryOp::Mod));
        offset = part(CARRY, BinaryOp::FloorDiv);
    }
    Ok(array.at(&positions).with_axes(axes))
}

/// An affine subscript with short steps is taken to stay in its column, as any subscript must. Any other wraps.
pub fn settled(builder: &NestBuilder, subscripts: &[Expr]) -> Vec<Expr> {
    let mut settle = |node: &Expr| {
        let ExprKind::Call { function, args, .. } = node.kind() else { return None };
        let ([along, length], ROW | CARRY) = (&args[..], function.as_str()) else { return None };
        let is_short =
            |it: Aff| it.terms().iter().all(|(_, by)| length.as_int().is_none_or(|it| by.abs() < it));
        let stays = builder.is_index(&moved(along, &[])) && along.to_aff().is_some_and(is_short);
        Some(match (function == ROW, stays) {
            (true, true) => along.clone(),
            (false, true) => Expr::int(0),
            (is_row, false) => Expr::binary(
                if is_row { BinaryOp::Mod } else { BinaryOp::FloorDiv },
                along.clone(),
                length.clone(),
            ),
        })
    };
    subscripts.iter().map(|subscript| minus(&subscript.rewrite(&mut settle), &Expr::int(0))).collect()
}
