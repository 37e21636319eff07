//! Operators, comparisons, subscripts and iteration.

use std::cmp::Ordering;
use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, UnaryOp};

use super::budget::{Budget, check_items, check_string, deeper};
use super::collection::Collection;
use super::value::{Kind, unevaluated};
use super::{Value, array, format, pymbolic, strings};
use crate::python::ast::{Class, PyComparison};

pub fn truth(value: &Value) -> Result<bool> {
    Ok(match &value.known()?.kind {
        Kind::None => false,
        Kind::Number(_) | Kind::Array(_) => value.number()?.is_true(),
        Kind::String(_) | Kind::Collection(_) => value.weight() > 0,
        Kind::Path(path) if !path.starts_with("lp.") => return Err(value.expected("a condition")),
        _ if let Some(dict) = value.behaving_dict() => dict.weight() > 0,
        _ => true,
    })
}

pub fn unary(op: UnaryOp, operand: &Value, span: Span, budget: &Budget) -> Result<Value> {
    let minus_one = Value::integer(-1, span);
    match op {
        UnaryOp::Not => Ok(Value::boolean(!truth(operand)?, span)),
        UnaryOp::Neg => binary(BinaryOp::Mul, &minus_one, operand, span, budget),
        UnaryOp::BitNot if matches!(operand.kind, Kind::Symbolic(_)) => {
            strings::symbolic(&["~(", ")"], std::slice::from_ref(operand), span)
        }
        UnaryOp::BitNot => binary(BinaryOp::BitXor, &minus_one, operand, span, budget),
    }
}

pub fn binary(op: BinaryOp, left: &Value, right: &Value, span: Span, budget: &Budget) -> Result<Value> {
    use BinaryOp::*;
    match (op, &left.known()?.kind, &right.known()?.kind) {
        (Mod, Kind::String(template), _) => format::percent(template, right, span, budget),
        (_, Kind::Number(a), Kind::Number(b)) => Ok(Kind::Number(a.apply(op, *b, span)?).at(span)),
        _ if let Some(object) = left.behaviour() => object.combine(op, right, budget),
        _ if let Some(object) = right.behaviour() => object.combine(op, left, budget),
        (_, Kind::Symbolic(_), _) | (_, _, Kind::Symbolic(_)) => strings::symbolic(
            &["(", &format!(") {} (", op.python().0), ")"],
            &[left.clone(), pymbolic::typed(right)?],
            span,
        ),
        (Add, Kind::String(a), Kind::String(b)) => strings::concatenate([a, b], span),
        (Mul, Kind::String(_) | Kind::Collection(_), _) => repeat(left, right.int()?, span),
        (Mul, _, Kind::String(_) | Kind::Collection(_)) => repeat(right, left.int()?, span),
        (_, Kind::Array(_), _) | (_, _, Kind::Array(_)) => array::binary(op, left, right, span, budget),
        (_, Kind::Collection(a), Kind::Collection(b))
            if a.class == b.class
                && matches!(
                    (op, a.class),
                    (Add, Class::List | Class::Tuple)
                        | (BitOr, Class::Dict)
                        | (BitOr | BitAnd | Sub, Class::Set)
                ) =>
        {
            a.combine(op, right, span, budget)
        }
        _ => Err(mismatch(op.python().0, left, right, span)),
    }
}

fn mismatch(symbol: &str, left: &Value, right: &Value, span: Span) -> Diagnostic {
    if let Some(path) = [left, right].into_iter().find(|value| matches!(value.kind, Kind::Path(_))) {
        return path.expected("a value");
    }
    Diagnostic::error(
        span,
        format!("`{symbol}` does not apply to {} and {}", left.description(), right.description()),
    )
}

fn repeat(sequence: &Value, times: i64, span: Span) -> Result<Value> {
    let times = if sequence.weight() == 0 { 0 } else { usize::try_from(times.max(0)).unwrap_or(usize::MAX) };
    let Some(collection) = sequence.collection() else {
        check_string(sequence.weight().saturating_mul(times), span)?;
        return strings::concatenate(std::iter::repeat_n(&sequence.text()?, times), span);
    };
    if matches!(collection.class, Class::Set | Class::Dict) {
        return Err(sequence.expected("a list"));
    }
    check_items(collection.len().saturating_mul(times), span)?;
    let items = std::iter::repeat_n(collection.items(), times).flatten().collect();
    Ok(Collection::new(collection.class, items, Vec::new()).at(span))
}

pub fn compare(comparison: PyComparison, left: &Value, right: &Value, budget: &Budget) -> Result<bool> {
    Ok(match comparison {
        PyComparison::Is { negated } => match (&left.known()?.kind, &right.known()?.kind) {
            (Kind::Collection(a), Kind::Collection(b)) => Rc::ptr_eq(a, b) != negated,
            _ if left.is_none() || right.is_none() => (left.is_none() && right.is_none()) != negated,
            _ => (left.description() == right.description() && equal(left, right, 0, budget)?) != negated,
        },
        PyComparison::In { .. } if let Some(dict) = right.behaving_dict() => {
            compare(comparison, left, &dict, budget)?
        }
        PyComparison::In { negated } => match right.as_str() {
            Some(text) => {
                budget.spend(text.len(), right.span)?;
                text.contains(left.text()?.as_str()) != negated
            }
            None => {
                right.collection().ok_or_else(|| right.expected("a list"))?.find(left, 0, budget)?.is_some()
                    != negated
            }
        },
        PyComparison::Order(op) => match op {
            BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge
                if let Some((a, b)) = left.collection().zip(right.collection())
                    && a.class == Class::Set =>
            {
                let (part, whole) = if matches!(op, BinaryOp::Lt | BinaryOp::Le) { (a, b) } else { (b, a) };
                let is_strict = matches!(op, BinaryOp::Lt | BinaryOp::Gt);
                part.is_within(whole, budget)? && (!is_strict || part.len() < whole.len())
            }
            BinaryOp::Eq => equal(left, right, 0, budget)?,
            BinaryOp::Ne => !equal(left, right, 0, budget)?,
            BinaryOp::Lt => order(left, right, 0, budget)?.is_lt(),
            BinaryOp::Le => order(left, right, 0, budget)?.is_le(),
            BinaryOp::Gt => order(left, right, 0, budget)?.is_gt(),
            _ => order(left, right, 0, budget)?.is_ge(),
        },
    })
}

pub fn equal(left: &Value, right: &Value, depth: usize, budget: &Budget) -> Result<bool> {
    budget.spend(2, left.span)?;
    Ok(match (&left.known()?.kind, &right.known()?.kind) {
        _ if let Some(object) = left.behaviour() => object.equals(right)?,
        _ if let Some(object) = right.behaviour() => object.equals(left)?,
        (Kind::Dtype(_), _) | (_, Kind::Dtype(_)) => left.dtype().ok() == right.dtype().ok(),
        (Kind::String(a), Kind::String(b)) => a.as_str() == b.as_str(),
        (Kind::Number(_) | Kind::Array(_), Kind::Number(_) | Kind::Array(_)) => {
            left.number()?.order(right.number()?) == Some(Ordering::Equal)
        }
        (Kind::Collection(a), Kind::Collection(b)) if a.class == b.class && a.len() == b.len() => {
            equal_items(a, b, deeper(depth, left.span)?, budget)?
        }
        (Kind::None, Kind::None) | (Kind::Ellipsis, Kind::Ellipsis) | (Kind::Auto, Kind::Auto) => true,
        (Kind::Path(a), Kind::Path(b)) if a == b => true,
        (Kind::Function(a), Kind::Function(b)) => a == b,
        (Kind::Object(_, a), Kind::Object(_, b)) => Rc::ptr_eq(a, b),
        (Kind::Kernel(a), Kind::Kernel(b)) => a.step == b.step,
        (Kind::Symbolic(a), Kind::Symbolic(b)) => a.as_str() == b.as_str(),
        (Kind::Path(_), _) | (_, Kind::Path(_)) => return Err(mismatch("==", left, right, left.span)),
        _ => false,
    })
}

fn equal_items(a: &Collection, b: &Collection, depth: usize, budget: &Budget) -> Result<bool> {
    let (a_values, b_values) = (a.values(), b.values());
    for (index, item) in a.items.borrow().iter().enumerate() {
        let same = match a.class {
            Class::Tuple | Class::List => equal(item, &b.items.borrow()[index], depth, budget)?,
            Class::Set | Class::Dict => match b.find(item, depth, budget)? {
                Some(other) => {
                    a.class == Class::Set || equal(&a_values[index], &b_values[other], depth, budget)?
                }
                None => false,
            },
        };
        if !same {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn order(left: &Value, right: &Value, depth: usize, budget: &Budget) -> Result<Ordering> {
    budget.spend(2, left.span)?;
    let ordering = match (&left.known()?.kind, &right.known()?.kind) {
        (Kind::String(a), Kind::String(b)) => Some(a.as_str().cmp(b.as_str())),
        (Kind::Collection(a), Kind::Collection(b)) if matches!(a.class, Class::Tuple | Class::List) => {
            let (first, second) = (a.items.borrow(), b.items.borrow());
            let mut orders =
                first.iter().zip(&*second).map(|(a, b)| order(a, b, deeper(depth, left.span)?, budget));
            return orders
                .find(|order| !matches!(order, Ok(Ordering::Equal)))
                .unwrap_or(Ok(a.len().cmp(&b.len())));
        }
        _ => left.as_number().zip(right.as_number()).and_then(|(a, b)| a.order(b)),
    };
    ordering.ok_or_else(|| mismatch("<", left, right, left.span.join(right.span)))
}

pub fn iterate(value: &Value, budget: &Budget) -> Result<Vec<Value>> {
    budget.spend(value.weight(), value.span)?;
    match &value.kind {
        Kind::String(text) => {
            check_items(value.weight(), value.span)?;
            let letters =
                text.as_str().char_indices().map(|(at, letter)| text.slice(at..at + letter.len_utf8()));
            Ok(letters.map(|letter| Kind::String(letter).at(value.span)).collect())
        }
        Kind::Array(array) => {
            let rows = array.length(value.span)?;
            check_items(rows, value.span)?;
            budget.spend(2 * rows, value.span)?;
            (0..rows).map(|row| Ok(array.index(&Value::integer(row, value.span))?.at(value.span))).collect()
        }
        _ if let Some(dict) = value.behaving_dict() => dict.items(),
        _ => value.items(),
    }
}

pub fn subscript(value: &Value, index: &Value, span: Span, budget: &Budget) -> Result<Value> {
    match (&value.known()?.kind, &index.kind) {
        (Kind::Collection(collection), Kind::Slice(slice))
            if matches!(collection.class, Class::Tuple | Class::List) =>
        {
            let items = collection.items.borrow();
            let chosen = positions(*slice, items.len()).map(|place| items[place].clone());
            Ok(Collection::new(collection.class, chosen.collect(), Vec::new()).at(span))
        }
        (Kind::Collection(collection), _) => collection.get(index, budget),
        (Kind::String(_), Kind::Slice(slice)) => {
            let letters = iterate(value, budget)?;
            let chosen = positions(*slice, letters.len()).map(|place| letters[place].text());
            strings::concatenate(&chosen.collect::<Result<Vec<_>>>()?, span)
        }
        (Kind::String(_), _) => {
            let mut letters = iterate(value, budget)?;
            Ok(letters.swap_remove(position(index, letters.len())?))
        }
        (Kind::Symbolic(_), _) => {
            strings::applied(value, ["[", "]"], index.items().unwrap_or_else(|_| vec![index.clone()]), span)
        }
        (Kind::Array(array), _) => Ok(array.index(index)?.at(span)),
        (Kind::Kernel(made), _) => made.select(index),
        _ if let Some(dict) = value.behaving_dict() => subscript(&dict, index, span, budget),
        (Kind::Path(path), _) if path.ends_with("types") => super::dtypes::vector_of(index),
        _ => Err(unevaluated(span, format_args!("a subscript of {}", value.description()))),
    }
}

/// An index that may count from the end.
pub fn position(index: &Value, length: usize) -> Result<usize> {
    let given = index.int()?;
    let place = usize::try_from(if given < 0 { given + length as i64 } else { given })
        .ok()
        .filter(|place| *place < length);
    place.ok_or_else(|| {
        Diagnostic::error(index.span, format!("the index {given} is out of range for a length of {length}"))
    })
}

/// The places that a slice picks. Its step is not zero.
pub fn positions([start, stop, step]: [Option<i64>; 3], length: usize) -> impl Iterator<Item = usize> {
    let (length, step) = (length as i64, step.unwrap_or(1));
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let clamp = |index: i64| if index < 0 { index + length } else { index }.clamp(low, high);
    let (from, to) = if step > 0 { (low, high) } else { (high, low) };
    range(start.map_or(from, clamp), stop.map_or(to, clamp), step).map(|place| place as usize)
}

pub fn range(start: i64, stop: i64, step: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(start), move |at| at.checked_add(step))
        .take_while(move |at| if step > 0 { *at < stop } else { *at > stop })
}
