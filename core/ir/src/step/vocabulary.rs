//! Parameters whose types are those of kernels: expressions, matches, tags, dtypes and the like.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Result, Span};

use super::{Argument, Datum, DatumKind, Literals};
use crate::kernel::{BarrierKind, BinaryOp, Dtype, Expr, ExprKind, MatrixUnit, Space, Tag};
use crate::notation::{Match, Text, parse_condition, parse_expr, parse_match};

impl Argument for Expr {
    fn read(datum: &Datum) -> Result<Self> {
        match datum.as_number() {
            Some(number) => Ok(number.clone().at(datum.span)),
            None => parse_expr(
                datum.as_text().ok_or_else(|| datum.expected("a number, or an expression in a string"))?,
            ),
        }
    }

    fn write(&self) -> Datum {
        let is_real = |expr: &Expr| matches!(expr.kind(), ExprKind::Real { single: false, .. });
        let is_number = match self.kind() {
            ExprKind::Bool(_) | ExprKind::Int(_) => true,
            ExprKind::Binary(BinaryOp::Add, real, imaginary) => {
                is_real(real) && matches!(imaginary.kind(), ExprKind::Imaginary(_))
            }
            _ => is_real(self),
        };
        if is_number { DatumKind::Number(self.clone()).into() } else { self.to_string().as_str().into() }
    }
}

impl Argument for Match {
    fn read(datum: &Datum) -> Result<Self> {
        if let DatumKind::Record(statement) = &datum.kind
            && let Some((_, id)) = statement.invocation().written().into_iter().find(|(key, _)| *key == "id")
        {
            return Self::read(&id);
        }
        parse_match(&Text::read(datum)?)
    }

    fn write(&self) -> Datum {
        self.text().write()
    }
}

impl Argument for Tag {
    const READS_NONE: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        if datum.is_none() || datum.as_own_tag().is_some() {
            return Ok(Tag::None);
        }
        let text =
            datum.as_text().ok_or_else(|| datum.expected("a tag such as `\"l.0\"`, or `None`"))?.trim();
        Tag::parse(text.as_str(), text.span())
    }

    fn write(&self) -> Datum {
        if *self == Tag::None { DatumKind::None.into() } else { self.to_string().as_str().into() }
    }
}

impl Argument for Dtype {
    const MAY_BE_AUTO: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        match &datum.kind {
            DatumKind::Dtype(dtype) => Ok(dtype.clone()),
            DatumKind::Text(text) => Dtype::parse(text.as_str(), text.span()),
            _ => Err(datum.expected("a dtype such as `np.float32`")),
        }
    }

    fn write(&self) -> Datum {
        DatumKind::Dtype(self.clone()).into()
    }
}

impl Argument for Literals {
    fn read(datum: &Datum) -> Result<Self> {
        let DatumKind::Table(table) = &datum.kind else { return Err(datum.expected("a numpy array")) };
        table.clone()
    }

    fn write(&self) -> Datum {
        DatumKind::Table(Ok(self.clone())).into()
    }
}

/// The one of `all` that is spelt `word`. `what` names them in the error.
pub(super) fn one_of<T: Copy>(all: &[(&str, T)], word: &str, what: &str, span: Span) -> Result<T> {
    let found = all.iter().find(|(spelling, _)| *spelling == word).map(|(_, choice)| *choice);
    found.ok_or_else(|| Diagnostic::unknown(span, what, word, all.iter().map(|(spelling, _)| spelling)))
}

pub(super) fn spelling<T: PartialEq>(all: &[(&str, T)], choice: &T) -> Datum {
    all.iter().find(|(_, other)| other == choice).map_or("", |(spelling, _)| spelling).into()
}

impl Argument for Space {
    const MAY_BE_AUTO: bool = true;

    fn read(datum: &Datum) -> Result<Self> {
        let text = datum
            .as_text()
            .ok_or_else(|| datum.expected("an address space such as `lp.AddressSpace.LOCAL`"))?;
        let spaces = Space::ALL.map(|space| (space.name(), space));
        one_of(&spaces, &text.as_str().to_ascii_lowercase(), "address space", datum.span)
    }

    fn write(&self) -> Datum {
        self.name().into()
    }
}

impl Argument for MatrixUnit {
    fn read(datum: &Datum) -> Result<Self> {
        one_of(&MatrixUnit::ALL, Text::read(datum)?.as_str(), "matrix unit", datum.span)
    }

    fn write(&self) -> Datum {
        spelling(&MatrixUnit::ALL, self)
    }
}

const BARRIERS: &[(&str, BarrierKind)] = &[("global", BarrierKind::Global), ("local", BarrierKind::Local)];

impl Argument for BarrierKind {
    fn read(datum: &Datum) -> Result<Self> {
        one_of(BARRIERS, Text::read(datum)?.as_str(), "kind of barrier", datum.span)
    }

    fn write(&self) -> Datum {
        spelling(BARRIERS, self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Row-major.
    C,
    /// Column-major.
    F,
}

impl Argument for Order {
    fn read(datum: &Datum) -> Result<Self> {
        if datum.is_auto() {
            return Ok(Order::C);
        }
        match Text::read(datum)?.as_str() {
            "C" | "c" => Ok(Order::C),
            "F" | "f" => Ok(Order::F),
            _ => Err(Diagnostic::error(datum.span, "an order is \"C\" (row-major) or \"F\" (column-major)")),
        }
    }

    fn write(&self) -> Datum {
        if *self == Order::F { "F" } else { "C" }.into()
    }
}

/// A condition on integers, with its spelling in isl's notation.
#[derive(Clone, Debug)]
pub struct Condition {
    text: Text,
    set: Set,
}

impl Condition {
    pub fn parse(text: &Text) -> Result<Self> {
        Ok(Self { text: text.clone(), set: parse_condition(text)? })
    }

    pub fn equation(left: &Aff, right: &Aff) -> Self {
        Self { text: format!("{left} = {right}").as_str().into(), set: Constraint::eq(left, right).into() }
    }

    pub fn set(&self) -> &Set {
        &self.set
    }
}

/// A text, or the two sides of an equation.
impl Argument for Condition {
    fn read(datum: &Datum) -> Result<Self> {
        let affine = |side: &Datum| {
            Expr::read(side)?.to_aff().ok_or_else(|| Diagnostic::error(side.span, "this is not affine"))
        };
        match datum.as_items().as_deref() {
            None => Self::parse(&Text::read(datum)?),
            Some([left, right]) => Ok(Self::equation(&affine(left)?, &affine(right)?)),
            Some(_) => Err(datum.refused("an equation is a string with `=`, or a pair of expressions")),
        }
    }

    fn write(&self) -> Datum {
        self.text.write()
    }
}
