//! The ways in which numpy and OpenCL name a type.

use base::{Diagnostic, Result, Span};

use super::{Dtype, Scalar};

/// OpenCL's names, in the order of [`Scalar::ALL`].
pub const OPENCL_TYPES: [&str; 11] =
    ["bool", "char", "short", "int", "long", "uchar", "ushort", "uint", "ulong", "float", "double"];

/// The type that is `np.{name}`.
pub fn numpy(name: &str) -> Option<Dtype> {
    let name = match name {
        "bool_" => "bool",
        "byte" => "int8",
        "ubyte" => "uint8",
        "short" => "int16",
        "ushort" => "uint16",
        "intc" => "int32",
        "uintc" => "uint32",
        "int" | "int_" | "intp" | "long" | "longlong" => "int64",
        "uint" | "uintp" | "ulong" | "ulonglong" => "uint64",
        "single" => "float32",
        "float" | "float_" | "double" => "float64",
        "csingle" => "complex64",
        "complex" | "complex_" | "cdouble" => "complex128",
        other => other,
    };
    Scalar::ALL.into_iter().find(|scalar| scalar.name() == name).map(Dtype::from)
}

/// A type code such as `<f4`.
fn coded(code: &str) -> Option<Dtype> {
    let code = match code.trim_start_matches(['<', '=', '|']) {
        "?" => "b1",
        "i" => "i4",
        "f" => "f4",
        "d" => "f8",
        other => other,
    };
    Scalar::ALL
        .into_iter()
        .find(|scalar| format!("{}{}", kind(*scalar), scalar.bytes()) == code)
        .map(Dtype::from)
}

pub fn kind(scalar: Scalar) -> &'static str {
    &scalar.name()[..1]
}

impl Dtype {
    /// Reads one of numpy's names or codes.
    pub fn parse(text: &str, span: Span) -> Result<Dtype> {
        let unknown = || Diagnostic::unknown(span, "dtype", text, Scalar::ALL.map(Scalar::name));
        numpy(text).or_else(|| coded(text)).ok_or_else(unknown)
    }
}
