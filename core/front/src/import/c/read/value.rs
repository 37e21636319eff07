//! C's types and conversions, for a machine where `int` has 32 bits and `long` has 64.

use base::sets::Aff;
use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use crate::import::builder::negation;
use crate::import::c::literal;

/// The value of an expression of C.
#[derive(Clone)]
pub struct CValue {
    /// By the script's rules, it computes in the types that C does.
    pub expr: Expr,
    /// `None` is a float whose precision the inputs give.
    pub dtype: Option<Scalar>,
    /// The same as a function of counters and sizes, if it is one. For a type other than `int`, the two agree only up
    /// to wrapping: see `exact`.
    pub index: Option<Expr>,
    pub single: Option<InSingle>,
}

/// A `double` as a `float`.
#[derive(Clone)]
pub enum InSingle {
    Exactly(Expr),
    /// One operation on floats gives the same if it is done in double precision and then rounded (Figueroa, 1995).
    Rounded(Expr),
}

impl CValue {
    pub fn data(expr: Expr, dtype: Option<Scalar>) -> Self {
        Self { expr, dtype, index: None, single: None }
    }

    /// `index` is an `int`, or a truth value.
    pub fn of_index(index: Expr, dtype: Scalar) -> Self {
        let index = index.simplified();
        Self { index: Some(index.clone()), ..Self::data(index, Some(dtype)) }
    }

    /// An integer whose `index` may be known. The script computes an index as an `int`, which must hold its constants.
    pub fn integer(expr: Expr, dtype: Scalar, index: Option<Expr>) -> Self {
        let is_large = |part: &Expr| matches!(part.kind(), ExprKind::Int(it) if !Scalar::I32.holds(*it));
        let index = index.map(|index| match index.simplified() {
            index if let Some(value) = index.as_int().filter(|_| dtype.is_integer() && dtype.bytes() < 8) => {
                Expr::from(&Aff::from(dtype.wrap(value)))
            }
            index => index,
        });
        match index.filter(|index| !index.any(&is_large)) {
            Some(index) if matches!(dtype, Scalar::I32 | Scalar::Bool) => Self::of_index(index, dtype),
            index => Self {
                index: index.filter(|it| dtype.bytes() >= 4 || it.as_int().is_some()),
                ..Self::data(expr, Some(dtype))
            },
        }
    }

    /// Takes a truth value.
    pub fn negated(self) -> Self {
        Self::integer(negation(&self.expr), Scalar::Bool, self.index.as_ref().map(negation))
    }

    pub fn real(value: f64, single: bool) -> Self {
        let literal = |single| Expr::from(ExprKind::Real { value, single });
        let exact = (Scalar::F32.round(value) == value).then(|| InSingle::Exactly(literal(true)));
        let dtype = if single { Scalar::F32 } else { Scalar::F64 };
        Self { single: exact, ..Self::data(literal(single), Some(dtype)) }
    }

    pub fn literal(text: &str, span: Span) -> Result<Self> {
        let whole = literal::integer(text).map(|(value, dtype)| {
            Self::integer(cast(dtype, Expr::int(value)), dtype, Some(Expr::int(value)))
        });
        let real = || literal::real(text).map(|(value, single)| Self::real(value, single));
        let refusal = || Diagnostic::error(span, format!("`{text}` is no integer, `float` or `double`"));
        whole.or_else(real).ok_or_else(refusal)
    }

    pub fn is_integer(&self) -> bool {
        self.dtype.is_some_and(|dtype| !dtype.is_float())
    }

    /// Whether the script gives it the type of what stands beside it.
    fn is_free(&self) -> bool {
        matches!(self.expr.kind(), ExprKind::Real { single: false, .. } | ExprKind::Int(_))
    }

    /// The same number as a `float`, if it surely is one.
    pub fn as_single(&self) -> Option<Expr> {
        match (&self.single, self.dtype) {
            (Some(InSingle::Exactly(single)), _) => Some(single.clone()),
            (_, Some(Scalar::F32)) => Some(self.expr.clone()),
            _ => None,
        }
    }

    /// It has this type in the script, whatever stands beside it.
    pub fn cast(&self, to: Scalar) -> Expr {
        match &self.single {
            _ if self.dtype == Some(to) && !self.is_free() => self.expr.clone(),
            Some(InSingle::Exactly(single) | InSingle::Rounded(single)) if to == Scalar::F32 => {
                single.clone()
            }
            _ => cast(to, self.stored_as(Some(to))),
        }
    }

    /// What to assign to a variable of this type. The script converts it there as C does.
    pub fn stored_as(&self, to: Option<Scalar>) -> Expr {
        match (&self.single, to) {
            (Some(InSingle::Rounded(single)), Some(Scalar::F32)) => single.clone(),
            // The script would divide two integers exactly, where C rounds their floats.
            (_, Some(to)) if to.is_integer() && !self.is_integer() && self.expr.any(&is_quotient) => {
                Expr::call("trunc", vec![self.expr.clone()])
            }
            _ => self.expr.clone(),
        }
    }

    /// The type that C's usual arithmetic conversions give the two, and each as an operand of that type.
    pub fn meet(&self, other: &CValue) -> (Option<Scalar>, Expr, Expr) {
        let Some(to) = self.dtype.zip(other.dtype).map(|(a, b)| usual(promoted(a), promoted(b))) else {
            return (None, self.expr.clone(), other.expr.clone());
        };
        let is_anchor = |value: &CValue| value.dtype == Some(to) && !value.is_free();
        let follows = |value: &CValue| match to {
            Scalar::F64 => true,
            Scalar::F32 => value.dtype.map(promoted) == Some(Scalar::I32),
            _ => matches!(value.expr.kind(), ExprKind::Int(0..)),
        };
        let both_truths = [self, other].iter().all(|value| value.dtype == Some(Scalar::Bool));
        let (left, right) = match (is_anchor(self), is_anchor(other)) {
            _ if to == Scalar::I32 && !both_truths => (false, false),
            (true, _) => (false, !follows(other)),
            (_, true) => (!follows(self), false),
            _ if self.dtype == Some(to) && other.dtype != Some(to) => (!follows(self), true),
            _ => (true, !follows(other)),
        };
        let operand = |value: &CValue, is_cast| if is_cast { value.cast(to) } else { value.expr.clone() };
        (Some(to), operand(self, left), operand(other, right))
    }
}

fn is_quotient(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Binary(BinaryOp::Div, ..))
}

pub fn cast(to: Scalar, expr: Expr) -> Expr {
    Expr::call(to.name(), vec![expr])
}

/// The type in which C computes with this one.
pub fn promoted(dtype: Scalar) -> Scalar {
    if dtype.bytes() < 4 { Scalar::I32 } else { dtype }
}

fn usual(a: Scalar, b: Scalar) -> Scalar {
    std::cmp::max_by_key(a, b, |dtype| (dtype.is_float(), dtype.bytes(), dtype.is_unsigned()))
}
