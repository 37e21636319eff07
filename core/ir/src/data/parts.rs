//! An element as a list of real scalars, each held in 64 bits: an integer extended, or a float as a double.

use crate::kernel::{Dtype, Field, NumberClass, Scalar};

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Never complex.
    pub scalar: Scalar,
    /// Its first byte within a numpy element.
    pub offset: usize,
    /// What selects it: `.x`, `.s2` or `.imag`.
    pub suffix: String,
}

impl Dtype {
    pub fn parts(&self) -> Vec<Part> {
        let part =
            |scalar: Scalar, at: usize, suffix: String| Part { scalar, offset: at * scalar.bytes(), suffix };
        match self {
            Dtype::Scalar(scalar) if scalar.is_complex() => {
                vec![part(scalar.real(), 0, ".real".into()), part(scalar.real(), 1, ".imag".into())]
            }
            Dtype::Scalar(scalar) => vec![part(*scalar, 0, String::new())],
            Dtype::Vector(scalar, lanes) => {
                (0..*lanes).map(|lane| part(*scalar, lane.into(), format!(".s{lane:x}"))).collect()
            }
            Dtype::Struct(record) => {
                let of_field = |field: &Field| {
                    let (name, start) = (field.name, field.offset);
                    let within = move |part: Part| Part {
                        offset: start + part.offset,
                        suffix: format!(".{name}{}", part.suffix),
                        ..part
                    };
                    field.dtype.parts().into_iter().map(within)
                };
                record.fields.iter().flat_map(of_field).collect()
            }
        }
    }

    /// Where a field or lane starts among the parts, and its type.
    pub fn member(&self, at: usize) -> (usize, Dtype) {
        let start = match self {
            Dtype::Struct(record) => record.fields[..at].iter().map(|field| field.dtype.parts().len()).sum(),
            Dtype::Scalar(_) | Dtype::Vector(..) => at,
        };
        (start, self.member_type(at))
    }
}

impl Part {
    pub fn read(&self, element: &[u8]) -> u64 {
        let (mut bytes, size) = ([0; 8], self.scalar.bytes());
        bytes[..size].copy_from_slice(&element[self.offset..][..size]);
        let raw = u64::from_le_bytes(bytes);
        match self.scalar.precision() {
            Some(precision) => precision.decode(raw).to_bits(),
            None => self.scalar.wrap(raw as i64) as u64,
        }
    }

    pub fn write(&self, element: &mut [u8], bits: u64) {
        let raw = self.scalar.precision().map_or(bits, |precision| precision.encode(f64::from_bits(bits)));
        let size = self.scalar.bytes();
        element[self.offset..][..size].copy_from_slice(&raw.to_le_bytes()[..size]);
    }

    pub fn number(&self, bits: u64) -> f64 {
        if self.scalar.is_float() { f64::from_bits(bits) } else { self.scalar.exact(bits as i64) as f64 }
    }

    /// The value of another part, as this one holds it.
    pub fn converted(&self, from: &Part, bits: u64) -> u64 {
        match (self.scalar.is_float(), from.scalar.is_float()) {
            (true, _) => from.number(bits).to_bits(),
            (false, true) => from.number(bits) as i128 as u64,
            (false, false) => bits,
        }
    }

    /// The shortest text that gives the value back.
    pub fn text(&self, bits: u64) -> String {
        match self.scalar.class() {
            NumberClass::Truth => if bits == 0 { "False" } else { "True" }.to_owned(),
            NumberClass::Signed | NumberClass::Unsigned => self.scalar.exact(bits as i64).to_string(),
            NumberClass::Float(precision) | NumberClass::Complex(precision) => {
                precision.text(f64::from_bits(bits))
            }
        }
    }
}
