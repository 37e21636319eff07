//! One element as numpy lays it out and as a device does, and the conversion between the two.

use ir::Target;
use ir::kernel::{Dtype, Scalar};

#[derive(Clone, Debug)]
pub struct Element {
    pub host_bytes: usize,
    pub device_bytes: usize,
    pub alignment: usize,
    parts: Vec<Part>,
}

/// A real number or integer within an element.
#[derive(Clone, Copy, Debug)]
struct Part {
    host: Slot,
    device: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    pub scalar: Scalar,
    pub offset: usize,
}

impl Element {
    pub fn new(dtype: &Dtype, target: Target) -> Self {
        match dtype {
            Dtype::Scalar(scalar) => Self::lanes(*scalar, 1, target),
            Dtype::Vector(scalar, lanes) => Self::lanes(*scalar, usize::from(*lanes), target),
            Dtype::Struct(record) => {
                let mut whole =
                    Self { host_bytes: record.bytes, device_bytes: 0, alignment: 1, parts: Vec::new() };
                for field in &record.fields {
                    let inner = Self::new(&field.dtype, target);
                    let start = whole.device_bytes.next_multiple_of(inner.alignment);
                    whole.parts.extend(inner.parts.into_iter().map(|mut part| {
                        part.host.offset += field.offset;
                        part.device.offset += start;
                        part
                    }));
                    whole.device_bytes = start + inner.device_bytes;
                    whole.alignment = whole.alignment.max(inner.alignment);
                }
                whole.device_bytes = whole.device_bytes.next_multiple_of(whole.alignment);
                whole
            }
        }
    }

    fn lanes(scalar: Scalar, lanes: usize, target: Target) -> Self {
        let count = if scalar.is_complex() { 2 * lanes } else { lanes };
        let (host, device) = (scalar.real(), stored_as(scalar.real(), target));
        let slot = |scalar: Scalar, lane: usize| Slot { scalar, offset: lane * scalar.bytes() };
        let parts =
            (0..count).map(|lane| Part { host: slot(host, lane), device: slot(device, lane) }).collect();
        let room = count.next_power_of_two();
        let device_bytes = room * device.bytes();
        Self { host_bytes: room * host.bytes(), device_bytes, alignment: device_bytes, parts }
    }

    /// Whether the bytes are the same on both sides.
    pub fn is_plain(&self) -> bool {
        let filled: usize = self.parts.iter().map(|part| part.host.scalar.bytes()).sum();
        filled == self.host_bytes
            && filled == self.device_bytes
            && self.parts.iter().all(|part| part.host == part.device)
    }

    pub fn device_slots(&self) -> impl Iterator<Item = Slot> {
        self.parts.iter().map(|part| part.device)
    }

    pub fn pack(&self, host: &[u8], device: &mut [u8]) {
        self.parts.iter().for_each(|part| convert(part.host, host, part.device, device));
    }

    pub fn unpack(&self, device: &[u8], host: &mut [u8]) {
        self.parts.iter().for_each(|part| convert(part.device, device, part.host, host));
    }
}

/// WGSL stores nothing but 32-bit numbers.
fn stored_as(scalar: Scalar, target: Target) -> Scalar {
    match scalar {
        _ if target != Target::Wgsl => scalar,
        _ if scalar.is_float() => Scalar::F32,
        _ if scalar.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    }
}

impl Slot {
    /// Its bits within `element`, with a signed integer's sign extended.
    pub fn bits(self, element: &[u8]) -> u64 {
        let bytes = &element[self.offset..][..self.scalar.bytes()];
        let negative = self.scalar.is_signed() && bytes[bytes.len() - 1] >= 0x80;
        let mut wide = [if negative { 0xff } else { 0 }; 8];
        wide[..bytes.len()].copy_from_slice(bytes);
        u64::from_le_bytes(wide)
    }

    /// Its value within `element`, if it is a float.
    pub fn float(self, element: &[u8]) -> Option<f64> {
        match self.scalar {
            Scalar::F32 => Some(f32::from_bits(self.bits(element) as u32).into()),
            Scalar::F64 => Some(f64::from_bits(self.bits(element))),
            _ => None,
        }
    }
}

fn convert(from: Slot, source: &[u8], to: Slot, destination: &mut [u8]) {
    let bits = from.bits(source);
    let bits = match (from.scalar, to.scalar) {
        (Scalar::F64, Scalar::F32) => (f64::from_bits(bits) as f32).to_bits().into(),
        (Scalar::F32, Scalar::F64) => f64::from(f32::from_bits(bits as u32)).to_bits(),
        (_, Scalar::Bool) => (bits != 0).into(),
        _ => bits,
    };
    destination[to.offset..][..to.scalar.bytes()].copy_from_slice(&bits.to_le_bytes()[..to.scalar.bytes()]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use ir::kernel::{Field, Struct};

    /// A packed numpy record of an int8, a float64 and a complex64, holding -2, 1.5 and 3+4j.
    fn record() -> (Dtype, Vec<u8>) {
        let field =
            |name: &str, scalar: Scalar, offset| Field { name: name.into(), dtype: scalar.into(), offset };
        let fields = vec![field("a", Scalar::I8, 0), field("b", Scalar::F64, 1), field("c", Scalar::C64, 9)];
        let bytes = [&[0xfe][..], &1.5f64.to_le_bytes(), &3f32.to_le_bytes(), &4f32.to_le_bytes()].concat();
        (Dtype::Struct(Struct { name: "r".into(), fields, bytes: 17 }.into()), bytes)
    }

    fn packed(target: Target) -> Vec<u8> {
        let (dtype, host) = record();
        let element = Element::new(&dtype, target);
        let (mut device, mut back) = (vec![0; element.device_bytes], vec![0; host.len()]);
        element.pack(&host, &mut device);
        element.unpack(&device, &mut back);
        assert_eq!(back, host);
        device
    }

    #[test]
    fn a_packed_record_takes_its_natural_layout() {
        assert_eq!(packed(Target::OpenCl), [&[0xfe, 0, 0, 0, 0, 0, 0, 0], &record().1[1..]].concat());
    }

    #[test]
    fn wgsl_holds_every_number_in_32_bits() {
        let words = [(-2i32).to_le_bytes(), 1.5f32.to_le_bytes(), 3f32.to_le_bytes(), 4f32.to_le_bytes()];
        assert_eq!(packed(Target::Wgsl), words.concat());
    }
}
