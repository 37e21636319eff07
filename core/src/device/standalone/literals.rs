//! Data as C spells it.

use codegen::element::{Element, Slot};
use ir::kernel::Scalar;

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
    let mut scalars = element.device_slots().map(|slot| slot.scalar);
    let scalar = scalars.next().filter(|first| scalars.all(|other| other == *first)).unwrap_or(Scalar::U8);
    let literal = |bytes| {
        let slot = Slot { scalar, offset: 0 };
        match slot.float(bytes) {
            Some(value) if value.is_nan() => "NAN".to_owned(),
            Some(value) if value.is_infinite() => {
                if value < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned()
            }
            Some(value) if scalar == Scalar::F32 => format!("{:?}f", value as f32),
            Some(value) => format!("{value:?}"),
            None if scalar == Scalar::U64 => format!("{}u", slot.bits(bytes)),
            None if slot.bits(bytes) as i64 == i64::MIN => "INT64_MIN".to_owned(),
            None => (slot.bits(bytes) as i64).to_string(),
        }
    };
    (c_type(scalar), bytes.chunks_exact(scalar.bytes()).map(literal).collect())
}

pub fn c_type(scalar: Scalar) -> String {
    match scalar {
        Scalar::F32 => "float".to_owned(),
        Scalar::F64 => "double".to_owned(),
        Scalar::Bool => "uint8_t".to_owned(),
        integer => format!("{}_t", integer.name()),
    }
}

/// An array's name, fit for a comment or a string.
pub fn label(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
