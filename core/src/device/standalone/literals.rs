//! Data as C spells it.

use codegen::Element;
use ir::data::Part;
use ir::kernel::{Dialect, NumberClass, Precision, Scalar};

pub fn array(variable: &str, name: &str, element: &Element, bytes: &[u8]) -> String {
    let (scalar, values) = literals(element, &bytes[..bytes.len() - bytes.len() % element.device_bytes]);
    declaration(variable, name, &scalar, &values)
}

/// Each is rounded upwards.
pub fn bounds(variable: &str, name: &str, bounds: &[f64]) -> String {
    let spelt = |&bound: &f64| match bound * 1.01 {
        0.0 => "0".to_owned(),
        bound if bound.is_finite() => format!("{bound:.2e}"),
        _ => "INFINITY".to_owned(),
    };
    declaration(variable, name, "double", &bounds.iter().map(spelt).collect::<Vec<_>>())
}

fn declaration(variable: &str, name: &str, scalar: &str, values: &[String]) -> String {
    let lines: String = values.chunks(8).map(|line| format!("  {},\n", line.join(", "))).collect();
    format!("static {scalar} {variable}[] = {{ /* {} */\n{lines}}};\n", label(name))
}

/// A type and the values of that type that make up `bytes`. A record of mixed types is spelt in bytes.
pub fn literals(element: &Element, bytes: &[u8]) -> (String, Vec<String>) {
    let mut scalars = element.device.iter().map(|part| part.scalar);
    let scalar = scalars.next().filter(|first| scalars.all(|other| other == *first)).unwrap_or(Scalar::U8);
    let part = Part { scalar, offset: 0, suffix: String::new() };
    (
        c_type(scalar),
        bytes.chunks_exact(scalar.bytes()).map(|bytes| literal(scalar, part.read(bytes))).collect(),
    )
}

fn literal(scalar: Scalar, bits: u64) -> String {
    let value = f64::from_bits(bits);
    match scalar.precision() {
        Some(half @ (Precision::Half | Precision::Brain)) => format!("{:#06x}", half.encode(value)),
        Some(_) if value.is_nan() => "NAN".to_owned(),
        Some(_) if value.is_infinite() => if value < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned(),
        Some(single @ Precision::Single) => single.text(value) + "f",
        Some(double @ Precision::Double) => double.text(value),
        None if scalar == Scalar::U64 => format!("{bits}u"),
        None if bits as i64 == i64::MIN => "INT64_MIN".to_owned(),
        None => (bits as i64).to_string(),
    }
}

/// Of a real number or an integer.
pub fn c_type(scalar: Scalar) -> String {
    match scalar.class() {
        NumberClass::Truth => "uint8_t".to_owned(),
        NumberClass::Signed | NumberClass::Unsigned => format!("{}_t", scalar.name()),
        NumberClass::Float(_) | NumberClass::Complex(_) => {
            scalar.spelling(Dialect::C).unwrap_or_default().to_owned()
        }
    }
}

/// An array's name, fit for a comment or a string.
pub fn label(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
