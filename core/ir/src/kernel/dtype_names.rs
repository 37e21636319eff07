//! The ways in which numpy and PyOpenCL name a type.

use base::{Diagnostic, Result, Span};

use super::{Dialect, Dtype, NumberClass, Scalar};

impl Scalar {
    /// The type that is `np.{name}`.
    pub fn from_numpy(name: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name || scalar.aliases().contains(&name))
    }

    /// The type that [`Scalar::code`] calls so.
    pub fn from_code(code: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.code() == code)
    }

    /// The type that is `cl.cltypes.{name}`.
    pub fn from_opencl(name: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.opencl_name() == Some(name))
    }

    /// `None` for a complex type or a 16-bit float, in which OpenCL does not compute.
    pub fn opencl_name(self) -> Option<&'static str> {
        self.spelling(Dialect::OpenCl).filter(|_| !self.is_complex() && !self.is_half())
    }

    /// numpy's letter for its class. To numpy, the bfloat16 of ml_dtypes is raw bytes.
    pub fn kind(self) -> &'static str {
        match self.class() {
            _ if self == Scalar::BF16 => "V",
            NumberClass::Truth => "b",
            NumberClass::Signed => "i",
            NumberClass::Unsigned => "u",
            NumberClass::Float(_) => "f",
            NumberClass::Complex(_) => "c",
        }
    }

    /// numpy's code for it, such as `f4`.
    pub fn code(self) -> String {
        format!("{}{}", self.kind(), self.bytes())
    }
}

impl Dtype {
    /// Reads one of numpy's names or codes.
    pub fn parse(text: &str, span: Span) -> Result<Dtype> {
        let code = match text.trim_start_matches(['<', '=', '|']) {
            "?" => "b1",
            "i" => "i4",
            "e" => "f2",
            "f" => "f4",
            "d" => "f8",
            other => other,
        };
        let scalar = Scalar::from_numpy(text).or_else(|| Scalar::from_code(code));
        scalar
            .map(Dtype::from)
            .ok_or_else(|| Diagnostic::unknown(span, "dtype", text, Scalar::ALL.map(Scalar::name)))
    }

    /// The vector of so many of a scalar, if OpenCL has one.
    pub fn vector(scalar: Scalar, lanes: i64) -> Option<Dtype> {
        let has_lanes = scalar.is_integer() || scalar.is_float() && !scalar.is_half();
        (has_lanes && matches!(lanes, 2 | 3 | 4 | 8 | 16)).then_some(Dtype::Vector(scalar, lanes as u8))
    }

    /// The type that is `cl.cltypes.{name}`, such as `float` or `uint4`.
    pub fn from_opencl(name: &str) -> Option<Dtype> {
        if name == "half" {
            return Some(Scalar::F16.into());
        }
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let scalar = Scalar::from_opencl(stem)?;
        if stem == name {
            Some(scalar.into())
        } else {
            Dtype::vector(scalar, name[stem.len()..].parse().ok()?)
        }
    }
}
