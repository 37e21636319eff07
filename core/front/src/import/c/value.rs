//! C's types and conversions, for a machine where `int` has 32 bits and `long` has 64.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Expr, ExprKind, Scalar};

use super::parse::{CPair, Rule, parts};

/// An index of a type other than `int` has no constant as large as this, so it wraps only by being negative.
const MODEST: u64 = 1 << 16;

/// The value of an expression of C.
#[derive(Clone)]
pub struct CValue {
    /// By the script's rules, it computes in the types that C does.
    pub expr: Expr,
    /// `None` is a float whose precision the inputs give.
    pub dtype: Option<Scalar>,
    /// The same as a function of counters and sizes, if it is one. Where that is negative, an unsigned value has wrapped.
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

    /// An integer whose `index` may be known.
    pub fn integer(expr: Expr, dtype: Scalar, index: Option<Expr>) -> Self {
        let is_large =
            |part: &Expr| matches!(part.kind(), ExprKind::Int(it) if it.unsigned_abs() >= MODEST.into());
        match index.map(|index| index.simplified()) {
            Some(index) if matches!(dtype, Scalar::I32 | Scalar::Bool) => Self::of_index(index, dtype),
            index => {
                let index = index.filter(|index| dtype.bytes() >= 4 && !index.any(&is_large));
                Self { index, ..Self::data(expr, Some(dtype)) }
            }
        }
    }

    pub fn real(value: f64, single: bool) -> Self {
        let literal = |single| Expr::from(ExprKind::Real { value, single });
        let exact = (Scalar::F32.round(value) == value).then(|| InSingle::Exactly(literal(true)));
        let dtype = if single { Scalar::F32 } else { Scalar::F64 };
        Self { single: exact, ..Self::data(literal(single), Some(dtype)) }
    }

    /// An integer has the first type that its suffix allows and that holds it.
    pub fn literal(text: &str, span: Span) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let digits = lower.trim_end_matches(['u', 'l']);
        let (radix, figures) = match digits.strip_prefix("0x") {
            Some(hex) => (16, hex),
            None => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        let (is_unsigned, is_long) = (lower.contains('u'), lower.contains('l'));
        let whole = u64::from_str_radix(figures, radix).ok().and_then(|value| {
            let fits = |dtype: &Scalar| {
                let has_sign =
                    if is_unsigned { dtype.is_unsigned() } else { dtype.is_signed() || radix != 10 };
                has_sign && (!is_long || dtype.bytes() == 8) && dtype.holds(value.into())
            };
            let dtype = [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64].into_iter().find(fits)?;
            Some(Self::integer(cast(dtype, Expr::int(value)), dtype, Some(Expr::int(value))))
        });
        let real = || {
            let value = match lower.strip_suffix('f') {
                // The shortest decimal that names the float is rounded to it again in the script.
                Some(digits) => digits.parse::<f32>().ok()?.to_string().parse::<f64>(),
                None => lower.parse(),
            };
            let value = value.ok().filter(|value| value.is_finite() && lower.contains(['.', 'e']))?;
            Some(Self::real(value, lower.ends_with('f')))
        };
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
            _ => cast(to, self.expr.clone()),
        }
    }

    /// What to assign to a variable of this type. The script converts it there as C does.
    pub fn stored_as(&self, to: Option<Scalar>) -> Expr {
        match (&self.single, to) {
            (Some(InSingle::Rounded(single)), Some(Scalar::F32)) => single.clone(),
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

/// `None` for `void`, and for PolyBench's `DATA_TYPE`, which stays open.
pub fn named_type(type_name: &CPair, span: Span) -> Result<Option<Scalar>> {
    let words: Vec<&str> = parts(type_name, Rule::type_word).map(|word| word.as_str()).collect();
    let has = |word| words.contains(&word);
    let widths = [("char", 8), ("short", 16), ("long", 64)];
    let bits = widths.into_iter().find(|(word, _)| has(word)).map_or(32, |(_, bits)| bits);
    let is_plain = |word: &&str| matches!(*word, "char" | "short" | "int" | "long" | "signed" | "unsigned");
    let name = match words[..] {
        ["DATA_TYPE" | "void"] => return Ok(None),
        ["double"] => "float64".to_owned(),
        ["float"] => "float32".to_owned(),
        ["bool" | "_Bool"] => "bool".to_owned(),
        ["size_t"] => "uint64".to_owned(),
        ["ssize_t" | "ptrdiff_t"] => "int64".to_owned(),
        _ if words.iter().all(is_plain) => format!("{}int{bits}", if has("unsigned") { "u" } else { "" }),
        _ => words.concat().trim_end_matches("_t").to_owned(),
    };
    let refusal = || Diagnostic::error(span, format!("a kernel has no type like `{}`", words.join(" ")));
    Scalar::named(&name).map(Some).ok_or_else(refusal)
}
