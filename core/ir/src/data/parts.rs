//! An element as a list of real scalars, each held in 64 bits: an integer extended, or a float as a double.

use crate::kernel::{Dtype, Scalar};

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
                let of_field = |field: &crate::kernel::Field| {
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
        match self {
            Dtype::Struct(record) => (
                record.fields[..at].iter().map(|field| field.dtype.parts().len()).sum(),
                record.fields[at].dtype.clone(),
            ),
            Dtype::Scalar(scalar) | Dtype::Vector(scalar, _) => (at, (*scalar).into()),
        }
    }
}

impl Part {
    pub fn read(&self, element: &[u8]) -> u64 {
        let (mut bytes, size) = ([0; 8], self.scalar.bytes());
        bytes[..size].copy_from_slice(&element[self.offset..][..size]);
        let raw = u64::from_le_bytes(bytes);
        match self.scalar {
            Scalar::F32 => f64::from(f32::from_bits(raw as u32)).to_bits(),
            scalar => scalar.wrap(raw as i64) as u64,
        }
    }

    pub fn write(&self, element: &mut [u8], bits: u64) {
        let raw =
            if self.scalar == Scalar::F32 { (f64::from_bits(bits) as f32).to_bits().into() } else { bits };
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
        match self.scalar {
            Scalar::Bool => if bits == 0 { "False" } else { "True" }.to_owned(),
            Scalar::F32 => format!("{:?}", f64::from_bits(bits) as f32),
            Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
            scalar => scalar.exact(bits as i64).to_string(),
        }
    }
}
