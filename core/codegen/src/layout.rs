//! One element as numpy lays it out and as a device does, and the conversion between the two.
//!
//! On every target a struct has its natural C layout, and a complex number or a vector is aligned to its size.

use ir::Target;
use ir::data::{Array, Part, Placement};
use ir::kernel::Dtype;

/// The room that a value takes on a device.
#[derive(Clone, Copy, Debug)]
pub struct Bulk {
    pub bytes: usize,
    pub alignment: usize,
}

impl Bulk {
    pub fn of(dtype: &Dtype, target: Target) -> Self {
        match dtype {
            Dtype::Scalar(scalar) | Dtype::Vector(scalar, _) => {
                let bytes = target.stored_as(*scalar).bytes() * dtype.lanes().next_power_of_two();
                Self { bytes, alignment: bytes }
            }
            Dtype::Struct(record) => {
                let mut whole = Self::EMPTY;
                record.fields.iter().for_each(|field| _ = whole.append(Self::of(&field.dtype, target)));
                Self { bytes: whole.bytes.next_multiple_of(whole.alignment), ..whole }
            }
        }
    }

    pub const EMPTY: Self = Self { bytes: 0, alignment: 1 };

    /// Adds a member to a struct, and gives the member's offset.
    pub fn append(&mut self, member: Bulk) -> usize {
        let start = self.bytes.next_multiple_of(member.alignment);
        *self = Self { bytes: start + member.bytes, alignment: self.alignment.max(member.alignment) };
        start
    }

    /// Where a field or a lane starts.
    pub fn offset(dtype: &Dtype, at: usize, target: Target) -> usize {
        let mut whole = Self::EMPTY;
        (0..=at).fold(0, |_, member| whole.append(Self::of(&dtype.member_type(member), target)))
    }
}

/// The real numbers and integers of one element, on the host and on a device.
#[derive(Clone, Debug)]
pub struct Element {
    host_bytes: usize,
    pub device_bytes: usize,
    host: Vec<Part>,
    pub device: Vec<Part>,
}

impl Element {
    pub fn new(dtype: &Dtype, target: Target) -> Self {
        let (host, mut offsets) = (dtype.parts(), Vec::new());
        part_offsets(dtype, target, 0, &mut offsets);
        let on_device = |(part, offset): (&Part, usize)| Part {
            scalar: target.stored_as(part.scalar),
            offset,
            ..part.clone()
        };
        let device = host.iter().zip(offsets).map(on_device).collect();
        Self { host_bytes: dtype.bytes(), device_bytes: Bulk::of(dtype, target).bytes, host, device }
    }

    /// Writes one element from its bytes on the host.
    pub(crate) fn pack(&self, host: &[u8], device: &mut [u8]) {
        convert(&self.host, host, &self.device, device);
    }

    /// Writes each element of an array at its position in a buffer.
    pub fn pack_array(&self, array: &Array, placement: &Placement, device: &mut [u8]) {
        if self.is_plain() && placement.is_row_major() {
            return device[..array.bytes.len()].copy_from_slice(&array.bytes);
        }
        for (host, position) in array.bytes.chunks(self.host_bytes).zip(placement.positions()) {
            self.pack(host, &mut device[position * self.device_bytes..]);
        }
    }

    pub(crate) fn unpack_array(&self, device: &[u8], placement: &Placement, array: &mut Array) {
        if self.is_plain() && placement.is_row_major() {
            let length = array.bytes.len();
            return array.bytes.copy_from_slice(&device[..length]);
        }
        for (host, position) in array.bytes.chunks_mut(self.host_bytes).zip(placement.positions()) {
            convert(&self.device, &device[position * self.device_bytes..], &self.host, host);
        }
    }

    /// Whether the bytes are the same on both sides.
    fn is_plain(&self) -> bool {
        let filled: usize = self.host.iter().map(|part| part.scalar.bytes()).sum();
        filled == self.host_bytes && filled == self.device_bytes && self.host == self.device
    }
}

/// Adds where each of [`Dtype::parts`] lies on a device, in a value that starts at `start`.
fn part_offsets(dtype: &Dtype, target: Target, start: usize, offsets: &mut Vec<usize>) {
    match dtype {
        Dtype::Scalar(scalar) | Dtype::Vector(scalar, _) => {
            let count = if scalar.is_complex() { 2 } else { dtype.lanes() };
            offsets.extend((0..count).map(|at| start + at * target.stored_as(scalar.real()).bytes()));
        }
        Dtype::Struct(record) => {
            let mut whole = Bulk::EMPTY;
            for field in &record.fields {
                let offset = whole.append(Bulk::of(&field.dtype, target));
                part_offsets(&field.dtype, target, start + offset, offsets);
            }
        }
    }
}

fn convert(from: &[Part], source: &[u8], to: &[Part], destination: &mut [u8]) {
    for (from, to) in from.iter().zip(to) {
        to.write(destination, to.scalar.wrap(from.read(source) as i64) as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ir::kernel::{Field, Scalar, Struct};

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
        convert(&element.device, &device, &element.host, &mut back);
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
