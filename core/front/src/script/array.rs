//! Host arrays, of which we follow as much as is plain: a table's numbers, or only a type and a shape.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Dtype, NumberClass, Scalar};

use super::Value;
use super::arguments::Arguments;
use super::budget::{Budget, MAX_TABLE, check_items, deeper};
use super::operators::{position, positions};
use super::value::{Kind, unevaluated};
use crate::python::ast::Number;

/// A numpy scalar is an array with no axes.
#[derive(Clone, Debug, Default)]
pub struct NumpyArray {
    pub dtype: Option<Dtype>,
    pub shape: Option<Vec<i64>>,
    /// In row-major order. They are known only if the shape is, and the type is a scalar.
    pub numbers: RefCell<Option<Vec<Number>>>,
}

/// The most axes of a host array.
const MAX_AXES: usize = 32;

fn size(shape: &[i64]) -> usize {
    shape
        .iter()
        .fold(1, |size: usize, length| size.saturating_mul(usize::try_from(*length).unwrap_or(usize::MAX)))
}

/// `n` or `(n, m)`.
pub fn shape_in(values: &[Value]) -> Option<Vec<i64>> {
    let items = if let [only] = values { only.items().ok() } else { None };
    let shape: Vec<i64> =
        items.as_deref().unwrap_or(values).iter().map(|length| length.int().ok()).collect::<Option<_>>()?;
    (shape.len() <= MAX_AXES).then_some(shape)
}

impl NumpyArray {
    /// `number` gives each element from its place, and is not asked if there are too many.
    pub fn new(
        dtype: Option<Dtype>,
        shape: Option<Vec<i64>>,
        number: impl Fn(usize) -> Option<Number>,
    ) -> Self {
        let shape = shape.filter(|shape| shape.iter().all(|length| *length >= 0));
        let known = dtype
            .as_ref()
            .and_then(Dtype::as_scalar)
            .zip(shape.as_deref().map(size).filter(|size| *size <= MAX_TABLE));
        let numbers = known
            .and_then(|(scalar, size)| (0..size).map(|place| Some(number(place)?.cast(scalar))).collect());
        Self { dtype, shape, numbers: RefCell::new(numbers) }
    }

    /// As `np.array(value)`.
    pub fn of(value: &Value, depth: usize, budget: &Budget) -> Result<NumpyArray> {
        budget.spend(2 + value.weight(), value.span)?;
        match &value.kind {
            Kind::Array(array) => return Ok(NumpyArray::clone(array)),
            Kind::Number(number) => {
                return Ok(Self {
                    dtype: Some(number.scalar().into()),
                    shape: Some(Vec::new()),
                    numbers: Some(vec![*number]).into(),
                });
            }
            _ => {}
        }
        let rows = value
            .items()?
            .iter()
            .map(|row| Self::of(row, deeper(depth, value.span)?, budget))
            .collect::<Result<Vec<_>>>()?;
        let Some(first) = rows.first() else {
            return Ok(Self::new(Some(Scalar::F64.into()), Some(vec![0]), |_| None));
        };
        if rows.iter().any(|row| row.shape != first.shape) {
            return Err(Diagnostic::error(value.span, "the rows of this array differ in length"));
        }
        let dtype = rows
            .iter()
            .try_fold(first.dtype.clone(), |dtype, row| Some(promote(dtype?, row.dtype.clone()?)))
            .flatten();
        let shape = first
            .shape
            .as_ref()
            .map(|shape| [&[rows.len() as i64], &shape[..]].concat())
            .filter(|shape| shape.len() <= MAX_AXES);
        let is_small = shape.as_deref().is_some_and(|shape| size(shape) <= MAX_TABLE);
        let numbers: Option<Vec<_>> = rows.into_iter().map(|row| row.numbers.into_inner()).collect();
        let numbers = numbers.filter(|_| dtype.is_some() && is_small).map(|rows| rows.concat());
        Ok(Self { dtype, shape, numbers: numbers.into() })
    }

    pub fn at(self, span: Span) -> Value {
        Kind::Array(Rc::new(self)).at(span)
    }

    /// The work of going through its elements, which we do not for a large array.
    pub fn weight(&self) -> usize {
        self.shape.as_deref().map(size).filter(|size| *size <= MAX_TABLE).unwrap_or(0)
    }

    pub fn number(&self, place: usize) -> Option<Number> {
        self.numbers.borrow().as_ref()?.get(place).copied()
    }

    pub fn as_scalar(&self) -> Option<Number> {
        self.number(0).filter(|_| self.shape.as_ref().is_some_and(Vec::is_empty))
    }

    pub fn cast(&self, dtype: Option<Dtype>) -> NumpyArray {
        Self::new(dtype, self.shape.clone(), |place| self.number(place))
    }

    pub fn length(&self, span: Span) -> Result<usize> {
        let length = self.shape.as_ref().and_then(|shape| usize::try_from(*shape.first()?).ok());
        length.ok_or_else(|| unevaluated(span, "the length of this array"))
    }

    /// The shape and the places of the elements that integers and slices pick.
    fn select(&self, index: &Value) -> Result<(Vec<i64>, Vec<usize>)> {
        let indices = index.items().unwrap_or_else(|_| vec![index.clone()]);
        let is_list = index.description() == "a list";
        let is_plain = |shape: &&Vec<i64>| {
            !is_list
                && indices.len() <= shape.len()
                && shape.iter().all(|length| *length <= MAX_TABLE as i64)
                && size(shape) <= MAX_TABLE
        };
        let shape = self
            .shape
            .as_ref()
            .filter(is_plain)
            .ok_or_else(|| unevaluated(index.span, "this subscript of an array"))?;
        let (mut kept, mut places) = (Vec::new(), vec![0]);
        for (axis, length) in shape.iter().map(|length| *length as usize).enumerate() {
            let picked: Vec<usize> = match indices.get(axis).map_or(Ok([None; 3]), |index| {
                if let Kind::Slice(slice) = index.kind { Ok(slice) } else { Err(index) }
            }) {
                Ok(slice) => {
                    let picked: Vec<usize> = positions(slice, length).collect();
                    kept.push(picked.len() as i64);
                    picked
                }
                Err(index) => vec![position(index, length)?],
            };
            check_items(places.len().saturating_mul(picked.len()), index.span)?;
            places = places
                .iter()
                .flat_map(|outer| picked.iter().map(move |inner| outer * length + inner))
                .collect();
        }
        Ok((kept, places))
    }

    pub fn index(&self, index: &Value) -> Result<NumpyArray> {
        let (shape, places) = self.select(index)?;
        Ok(Self::new(self.dtype.clone(), Some(shape), |place| self.number(places[place])))
    }

    pub fn store(&self, index: &Value, value: &Value, budget: &Budget) -> Result<()> {
        let ((_, places), source) =
            (self.select(index)?, Self::of(value, 0, budget)?.cast(self.dtype.clone()));
        budget.spend(places.len(), index.span)?;
        let given =
            source.numbers.into_inner().filter(|given| given.len() == 1 || given.len() == places.len());
        let given = given.ok_or_else(|| unevaluated(value.span, "this assignment to an array"))?;
        if let Some(numbers) = &mut *self.numbers.borrow_mut() {
            places.iter().zip(given.iter().cycle()).for_each(|(place, number)| numbers[*place] = *number);
        }
        Ok(())
    }

    pub fn attribute(&self, name: &str, span: Span) -> Option<Value> {
        let shape = self.shape.as_deref();
        Some(match name {
            "dtype" => Kind::Dtype(self.dtype.clone()?).at(span),
            "shape" => {
                Value::tuple(shape?.iter().map(|length| Value::integer(*length, span)).collect(), span)
            }
            "size" => Value::integer(size(shape?), span),
            "ndim" => Value::integer(shape?.len(), span),
            "real" => {
                let part = self.dtype.as_ref()?.as_scalar()?.real();
                let real =
                    |number| if let Number::Complex(re, _) = number { Number::Float(re) } else { number };
                Self::new(Some(part.into()), self.shape.clone(), |place| self.number(place).map(real))
                    .at(span)
            }
            "T" => {
                let &[rows, columns] = shape? else { return None };
                let source = |place: usize| place % rows as usize * columns as usize + place / rows as usize;
                Self::new(self.dtype.clone(), Some(vec![columns, rows]), |place| self.number(source(place)))
                    .at(span)
            }
            _ => return None,
        })
    }

    pub fn call(&self, method: &str, arguments: &Arguments) -> Result<Value> {
        let span = arguments.span;
        let unknown = || unevaluated(span, format_args!("this call of `{method}`"));
        let is_row_major = arguments.keyword("order").is_none_or(|order| order.as_str() == Some("C"));
        let reshaped = |shape: Option<Vec<i64>>| {
            let shape = shape.zip(self.shape.as_deref().map(size)).and_then(|(shape, total)| {
                let rest = size(&shape.iter().map(|length| length.saturating_abs()).collect::<Vec<_>>());
                let shape = shape.iter().map(|&length| {
                    if length == -1 { total.checked_div(rest)?.try_into().ok() } else { Some(length) }
                });
                shape.collect::<Option<Vec<_>>>().filter(|shape| size(shape) == total)
            });
            Self::new(self.dtype.clone(), shape, |place| self.number(place).filter(|_| is_row_major)).at(span)
        };
        Ok(match method {
            "astype" => {
                self.cast(arguments.optional(0, "dtype").and_then(|dtype| dtype.dtype().ok())).at(span)
            }
            "copy" | "get" | "with_queue" => self.clone().at(span),
            "reshape" => reshaped(shape_in(&arguments.positional)),
            "ravel" | "flatten" if arguments.positional.is_empty() => reshaped(Some(vec![-1])),
            "item" => Kind::Number(self.as_scalar().ok_or_else(unknown)?).at(span),
            "tolist" if self.shape.as_ref().is_some_and(|shape| shape.len() == 1) => {
                let numbers = self.numbers.borrow().clone().ok_or_else(unknown)?;
                Value::list(numbers.into_iter().map(|number| Kind::Number(number).at(span)).collect(), span)
            }
            "min" | "max" if arguments.all().next().is_none() => {
                let numbers = self.numbers.borrow().clone().ok_or_else(unknown)?;
                let loses = if method == "min" { Ordering::Greater } else { Ordering::Less };
                let mut numbers = numbers.into_iter();
                let first = numbers.next().ok_or_else(unknown)?;
                let best = numbers
                    .try_fold(first, |best, next| Some(if best.order(next)? == loses { next } else { best }));
                Self::new(self.dtype.clone(), Some(Vec::new()), |_| best).at(span)
            }
            "cumsum" if arguments.all().next().is_none() => {
                let mut sums = self.numbers.borrow().clone().ok_or_else(unknown)?;
                let scalar = self.dtype.as_ref().and_then(Dtype::as_scalar).ok_or_else(unknown)?;
                let scalar = match scalar.class() {
                    NumberClass::Truth | NumberClass::Signed => Scalar::I64,
                    NumberClass::Unsigned => Scalar::U64,
                    _ => scalar,
                };
                for at in 1..sums.len() {
                    sums[at] = sums[at - 1].apply(BinaryOp::Add, sums[at], span)?.cast(scalar);
                }
                Self::new(Some(scalar.into()), Some(vec![sums.len() as i64]), |at| Some(sums[at])).at(span)
            }
            "sum" if arguments.all().next().is_none() => {
                let numbers = self.numbers.borrow().clone().ok_or_else(unknown)?;
                Kind::Number(
                    numbers
                        .into_iter()
                        .try_fold(Number::Int(0), |sum, number| sum.apply(BinaryOp::Add, number, span))?,
                )
                .at(span)
            }
            _ => return Err(unknown()),
        })
    }
}

/// numpy's common type, where one of the two holds the other.
fn promote(left: Dtype, right: Dtype) -> Option<Dtype> {
    use Scalar::*;
    match (left.as_scalar()?.min(right.as_scalar()?), left.as_scalar()?.max(right.as_scalar()?)) {
        (low, high) if low == high || low == Bool || matches!(high, I64 | F64 | C128) => Some(high.into()),
        (F16 | BF16, high @ F32) | (F16 | BF16 | F32, high @ C64) => Some(high.into()),
        (I32 | I64, F32) => Some(F64.into()),
        _ => None,
    }
}

/// An operator on arrays of one shape, or on an array and a scalar.
pub fn binary(op: BinaryOp, left: &Value, right: &Value, span: Span, budget: &Budget) -> Result<Value> {
    let (a, b) = (NumpyArray::of(left, 0, budget)?, NumpyArray::of(right, 0, budget)?);
    // A Python number takes the precision of the array beside it.
    let adapted = |value: &Value, own: &NumpyArray, other: &NumpyArray| {
        let Kind::Number(number) = value.kind else { return own.dtype.clone() };
        Some(Dtype::from(match (number, other.dtype.as_ref()?.as_scalar()?) {
            (Number::Complex(..), Scalar::F16 | Scalar::F32 | Scalar::C64) => Scalar::C64,
            (Number::Int(_), other) if other != Scalar::Bool => other,
            (Number::Float(_), other) if other >= Scalar::F16 => other,
            _ => number.scalar(),
        }))
    };
    let dtype = adapted(left, &a, &b).zip(adapted(right, &b, &a)).and_then(|(a, b)| promote(a, b));
    let dtype = dtype.map(|dtype| {
        if op == BinaryOp::Div && dtype.as_scalar() < Some(Scalar::F16) { Scalar::F64.into() } else { dtype }
    });
    let shape = a
        .shape
        .clone()
        .zip(b.shape.clone())
        .and_then(|(a, b)| if a.is_empty() { Some(b) } else { (a == b || b.is_empty()).then_some(a) });
    let element = |array: &NumpyArray, place| array.as_scalar().or_else(|| array.number(place));
    Ok(NumpyArray::new(dtype, shape, |place| element(&a, place)?.apply(op, element(&b, place)?, span).ok())
        .at(span))
}
