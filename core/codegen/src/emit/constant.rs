//! Literals.

use ir::kernel::{BinaryOp, Dialect, Precision, Scalar};
use ir::typed::{Term, TermKind};

use super::Emitter;
use super::functions::suffix;
use super::spelt::{Spelt, Tightness};

impl Emitter<'_> {
    pub(super) fn integer(&mut self, value: i128, scalar: Scalar) -> Spelt {
        if scalar == Scalar::Bool {
            self.scalar_type(scalar);
            return Spelt::atom((value != 0).to_string());
        }
        let held = self.held_as(scalar);
        // The extremes start reductions, so they stay extremes when they are narrowed.
        let (least, greatest) = held.range();
        let is_extreme = <[i128; 2]>::from(scalar.range()).contains(&value);
        let value =
            if is_extreme { value.clamp(least, greatest) } else { held.exact(held.wrap(value as i64)) };
        let long = match self.dialect {
            Dialect::OpenCl => ["L", "UL"],
            Dialect::C | Dialect::Cuda | Dialect::Wgsl => ["LL", "ULL"],
        };
        let suffix = match held.bytes() {
            8 => long[usize::from(held.is_unsigned())],
            4 if held.is_unsigned() => "u",
            _ => "",
        };
        if value == 0 || value != least || held.bytes() < 4 {
            return Spelt::number(value.to_string() + suffix);
        }
        // The least value has no literal, since its magnitude does not fit.
        match self.dialect {
            Dialect::Wgsl => Spelt::atom(format!("i32({value})")),
            Dialect::C | Dialect::OpenCl | Dialect::Cuda => {
                Spelt::new(format!("{}{suffix} - 1", value + 1), Tightness::Sum)
            }
        }
    }

    pub(super) fn real(&mut self, value: f64, scalar: Scalar) -> Spelt {
        let held = self.held_as(scalar);
        if let Some(bits) = Self::half_bits(value, held) {
            return bits;
        }
        let (value, precision) = (held.round(value), held.precision().unwrap_or(Precision::Double));
        let sign = if value.is_sign_negative() && !value.is_nan() { "-" } else { "" };
        let magnitude = match self.dialect {
            Dialect::Wgsl if value.abs() == f64::from(f32::MAX) => "0x1.fffffep+127f".into(),
            _ if value.is_finite() => precision.text(value.abs()) + suffix(held),
            Dialect::Wgsl | Dialect::Cuda => {
                format!("{}()", self.function(if value.is_nan() { "nan" } else { "infinity" }, scalar))
            }
            Dialect::C | Dialect::OpenCl => {
                self.include("math.h");
                let name = if value.is_nan() { "NAN" } else { "INFINITY" };
                if precision != Precision::Single {
                    return Spelt::new(format!("{sign}({}){name}", self.scalar_type(held)), Tightness::Unary);
                }
                name.into()
            }
        };
        Spelt::number(format!("{sign}{magnitude}"))
    }

    pub(super) fn complex(&mut self, re: f64, im: f64, scalar: Scalar) -> Spelt {
        let part = scalar.real();
        if self.dialect != Dialect::C {
            let (re, im) = (self.real(re, part), self.real(im, part));
            return Spelt::atom(format!("{}({re}, {im})", self.complex_constructor(scalar)));
        }
        self.scalar_type(scalar);
        if re == 0.0 {
            return Spelt::new(format!("{} * I", self.real(im, part)), Tightness::Product);
        }
        let sign = if im.is_sign_negative() { '-' } else { '+' };
        Spelt::new(
            format!("{} {sign} {} * I", self.real(re, part), self.real(im.abs(), part)),
            Tightness::Sum,
        )
    }

    /// An entry of a table, which may call no function.
    pub(super) fn initializer(&mut self, value: &Term) -> String {
        match (value.kind(), self.dialect, value.dtype.as_scalar()) {
            (TermKind::Int(truth), _, Some(Scalar::Bool)) => truth.to_string(),
            (TermKind::Float(real), _, Some(scalar)) => self.constant_real(*real, scalar),
            (TermKind::Complex(re, im), Dialect::OpenCl | Dialect::Cuda, Some(scalar)) => {
                let [re, im] = [re, im].map(|part| self.constant_real(*part, scalar.real()));
                match self.dialect {
                    Dialect::Cuda => format!("{{{re}, {im}}}"),
                    _ => format!("{}({re}, {im})", self.complex_constructor(scalar)),
                }
            }
            _ => self.term(value).text,
        }
    }

    /// As [`Emitter::real`], where OpenCL's `NAN` and our helpers would be calls.
    fn constant_real(&mut self, value: f64, scalar: Scalar) -> String {
        let largest = f64::from(f32::MAX);
        match self.dialect {
            Dialect::Wgsl => self.real(value.min(largest).max(-largest), scalar).to_string(),
            Dialect::OpenCl | Dialect::Cuda if !value.is_finite() && !scalar.is_half() => {
                format!("{:?}f / 0.0f", if value.is_nan() { 0.0 } else { value.signum() })
            }
            Dialect::C | Dialect::OpenCl | Dialect::Cuda => self.real(value, scalar).to_string(),
        }
    }

    /// Whether a term divides floats by a constant zero, which CUDA warns about unless it passes through a function.
    pub(super) fn divides_by_zero(&self, term: &Term) -> bool {
        let TermKind::Binary(BinaryOp::Div, _, divisor) = term.kind() else { return false };
        self.dialect == Dialect::Cuda && *divisor.kind() == TermKind::Float(0.0)
    }
}
