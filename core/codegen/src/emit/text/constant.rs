//! Literals.

use ir::Target;
use ir::kernel::{BinaryOp, Scalar};
use ir::typed::{Term, TermKind};

use super::Printer;
use super::library::MATH_H;
use super::terms::{Level, Text};

impl Printer<'_> {
    pub(super) fn integer(&mut self, value: i128, scalar: Scalar) -> Text {
        if scalar == Scalar::Bool {
            self.scalar_type(scalar);
            return Text::atom((value != 0).to_string());
        }
        let held = self.held_as(scalar);
        // The extremes start reductions, so they stay extremes when they are narrowed.
        let (least, greatest) = held.range();
        let is_extreme = <[i128; 2]>::from(scalar.range()).contains(&value);
        let value =
            if is_extreme { value.clamp(least, greatest) } else { held.exact(held.wrap(value as i64)) };
        let suffix = match (held, self.target) {
            (Scalar::U32, _) => "u",
            (Scalar::I64, Target::OpenCl) => "L",
            (Scalar::U64, Target::OpenCl) => "UL",
            (Scalar::I64, _) => "LL",
            (Scalar::U64, _) => "ULL",
            _ => "",
        };
        match self.target {
            _ if value == 0 || value != least || held.bytes() < 4 => Text::number(format!("{value}{suffix}")),
            Target::Wgsl => Text::atom(format!("i32({value})")),
            _ => Text::new(format!("{}{suffix} - 1", value + 1), Level::Sum),
        }
    }

    pub(super) fn real(&mut self, value: f64, scalar: Scalar) -> Text {
        let single = self.held_as(scalar) == Scalar::F32;
        let value = if single { f64::from(value as f32) } else { value };
        let sign = if value.is_sign_negative() && !value.is_nan() { "-" } else { "" };
        let magnitude = match self.target {
            Target::Wgsl if value.abs() == f64::from(f32::MAX) => "0x1.fffffep+127f".into(),
            _ if value.is_finite() && single => format!("{:?}f", value.abs() as f32),
            _ if value.is_finite() => format!("{:?}", value.abs()),
            Target::Wgsl | Target::Cuda => {
                format!("{}()", self.function(if value.is_nan() { "nan" } else { "infinity" }, scalar))
            }
            _ => {
                self.preamble.directives.extend((self.target == Target::C).then_some(MATH_H));
                let name = if value.is_nan() { "NAN" } else { "INFINITY" };
                if !single {
                    return Text::new(format!("{sign}(double){name}"), Level::Unary);
                }
                name.into()
            }
        };
        Text::number(format!("{sign}{magnitude}"))
    }

    pub(super) fn complex(&mut self, re: f64, im: f64, scalar: Scalar) -> Text {
        let part = scalar.real();
        if self.target != Target::C {
            let (re, im) = (self.real(re, part), self.real(im, part));
            return Text::atom(format!("{}({re}, {im})", self.complex_constructor(scalar)));
        }
        self.scalar_type(scalar);
        if re == 0.0 {
            return Text::new(format!("{} * I", self.real(im, part)), Level::Product);
        }
        let sign = if im.is_sign_negative() { '-' } else { '+' };
        Text::new(format!("{} {sign} {} * I", self.real(re, part), self.real(im.abs(), part)), Level::Sum)
    }

    /// An entry of a table, which may call no function.
    pub(super) fn initializer(&mut self, value: &Term) -> String {
        match (value.kind(), self.target, value.dtype.as_scalar()) {
            (TermKind::Int(truth), _, Some(Scalar::Bool)) => truth.to_string(),
            (TermKind::Float(real), Target::Wgsl, Some(scalar)) => {
                let largest = f64::from(f32::MAX);
                self.real(real.min(largest).max(-largest), scalar).to_string()
            }
            (TermKind::Float(real), Target::Cuda, _) if !real.is_finite() => {
                let sign = if *real < 0.0 { "-" } else { "" };
                if real.is_nan() {
                    "__builtin_nanf(\"\")".into()
                } else {
                    format!("{sign}__builtin_huge_valf()")
                }
            }
            (TermKind::Complex(re, im), Target::Cuda, Some(scalar)) => {
                format!("{{{}, {}}}", self.real(*re, scalar.real()), self.real(*im, scalar.real()))
            }
            _ => self.term(value).to_string(),
        }
    }

    /// Whether a term divides floats by a constant zero, which CUDA warns about unless it passes through a function.
    pub(super) fn divides_by_zero(&self, term: &Term) -> bool {
        let TermKind::Binary(BinaryOp::Div, _, divisor) = term.kind() else { return false };
        self.target == Target::Cuda && *divisor.kind() == TermKind::Float(0.0)
    }
}
