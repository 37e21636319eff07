//! The names that stand for numbers.

use std::f64::consts;

use base::Name;

use super::{Expr, ExprKind, Scalar};

/// The numbers of `math.h`. OpenCL has each in single precision too, with `_F` after its name.
const MATH: [(&str, f64); 13] = [
    ("M_E", consts::E),
    ("M_LOG2E", consts::LOG2_E),
    ("M_LOG10E", consts::LOG10_E),
    ("M_LN2", consts::LN_2),
    ("M_LN10", consts::LN_10),
    ("M_PI", consts::PI),
    ("M_PI_2", consts::FRAC_PI_2),
    ("M_PI_4", consts::FRAC_PI_4),
    ("M_1_PI", consts::FRAC_1_PI),
    ("M_2_PI", consts::FRAC_2_PI),
    ("M_2_SQRTPI", consts::FRAC_2_SQRT_PI),
    ("M_SQRT2", consts::SQRT_2),
    ("M_SQRT1_2", consts::FRAC_1_SQRT_2),
];

/// The number that Python or pymbolic prints as `name`, or that OpenCL defines under it.
fn constant(name: &str) -> Option<Expr> {
    let real = |value: f64, single| Expr::from(ExprKind::Real { value, single });
    let double = |value: f64| real(value, false).cast(Scalar::F64.into());
    Some(match name {
        "nan" | "NaN" | "NAN" => real(f64::NAN, false),
        "inf" | "INFINITY" | "HUGE_VAL" | "HUGE_VALF" => real(f64::INFINITY, false),
        "FLT_MAX" | "MAXFLOAT" => real(f32::MAX.into(), true),
        "FLT_MIN" => real(f32::MIN_POSITIVE.into(), true),
        "FLT_EPSILON" => real(f32::EPSILON.into(), true),
        "DBL_MAX" => double(f64::MAX),
        "DBL_MIN" => double(f64::MIN_POSITIVE),
        "DBL_EPSILON" => double(f64::EPSILON),
        "INT_MAX" => Expr::int(i32::MAX),
        "INT_MIN" => Expr::int(i32::MIN),
        "UINT_MAX" => Expr::int(u32::MAX).cast(Scalar::U32.into()),
        "LONG_MAX" => Expr::int(i64::MAX),
        "LONG_MIN" => Expr::int(i64::MIN),
        "ULONG_MAX" => Expr::int(u64::MAX),
        _ => {
            let stem = name.strip_suffix("_F");
            real(MATH.iter().find(|(spelling, _)| *spelling == stem.unwrap_or(name))?.1, stem.is_some())
        }
    })
}

impl Expr {
    /// The expression with a literal for each name of a constant, unless the name `is_taken` by something
    /// else.
    pub fn with_constants(&self, is_taken: &dyn Fn(&Name) -> bool) -> Expr {
        let literal = |node: &Expr| node.as_var().and_then(|name| constant(name).filter(|_| !is_taken(name)));
        if self.any(&|node| literal(node).is_some()) { self.rewrite(&mut { literal }) } else { self.clone() }
    }
}
