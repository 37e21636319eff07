//! Loads and stores.

use ir::kernel::{Dtype, Scalar};
use ir::typed::{Index, Place, Term};
use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;

use super::at;
use super::function::FunctionWriter;
use super::simd::{extract_lane, lanes_per_chunk, replace_lane};
use super::values::{StackSlot, part_offset, size_of, slots};
use crate::terms::fold::int_of;
use crate::terms::integer::Sum;

/// Where an array or a temporary lives.
pub(super) enum Residence {
    Memory {
        start: usize,
    },
    /// For each element, the locals of its slots.
    Locals(Vec<Vec<u32>>),
}

/// Where one value lives.
pub(super) enum Location {
    /// At `offset` past the address that a local holds.
    Memory {
        address: u32,
        offset: usize,
    },
    Locals(Vec<u32>),
    /// A lane of the SIMD value in a local.
    Lane {
        local: u32,
        lane: u8,
    },
}

impl Location {
    /// The location of a field or a lane of the `dtype` here.
    pub fn part(self, dtype: &Dtype, at: usize) -> Location {
        match (self, lanes_per_chunk(dtype)) {
            (Location::Memory { address, offset }, _) => {
                Location::Memory { address, offset: offset + part_offset(dtype, at) }
            }
            (Location::Locals(locals), Some(lanes)) => {
                Location::Lane { local: locals[at / lanes], lane: (at % lanes) as u8 }
            }
            (Location::Locals(locals), None) => {
                let count = |at| slots(&dtype.member_type(at)).len();
                Location::Locals(locals[(0..at).map(count).sum()..][..count(at)].to_vec())
            }
            (lane, _) => lane,
        }
    }
}

impl FunctionWriter {
    /// Evaluates a place's index.
    pub fn locate(&mut self, place: &Place) -> Location {
        let (dtype, home) = &self.memories[&place.variable];
        let mut dtype = dtype.clone();
        let (element, lane) = match &place.index {
            Index::Axes(_) => (None, None),
            Index::Flat(index) => (Some(index), None),
            Index::Lane { vector, lane } => (Some(vector), Some(lane)),
        };
        let constant = |term: Option<&Term>| term.and_then(int_of).unwrap_or(0) as usize;
        let mut location = match *home {
            Residence::Locals(ref elements) => {
                let location = Location::Locals(elements[constant(element)].clone());
                if lane.is_some() { location.part(&dtype, constant(lane)) } else { location }
            }
            Residence::Memory { start } => {
                self.scaled(element, size_of(&dtype));
                if lane.is_some() {
                    self.scaled(lane, size_of(&dtype.member_type(0)));
                    self.emit([I32Add]);
                }
                let address = self.scratch(ValType::I32);
                self.emit([LocalSet(address)]);
                Location::Memory { address, offset: start }
            }
        };
        if lane.is_some() {
            dtype = dtype.member_type(0);
        }
        for at in &place.path {
            location = location.part(&dtype, *at);
            dtype = dtype.member_type(*at);
        }
        location
    }

    /// Pushes `index * size`. The constant is added last, so that neighbouring accesses share the rest.
    fn scaled(&mut self, index: Option<&Term>, size: usize) {
        let Sum { parts, constant } = index.map(Sum::of).unwrap_or_default();
        self.push(&Sum { parts, constant: 0 }.term());
        self.emit([I32Const(size as i32), I32Mul]);
        if constant != 0 {
            self.emit([I32Const(constant.wrapping_mul(size as i32)), I32Add]);
        }
    }

    /// Pushes the slots of the value at a location.
    pub fn read(&mut self, location: &Location, dtype: &Dtype) {
        for (number, slot) in slots(dtype).into_iter().enumerate() {
            self.read_slot(location, number, slot);
        }
    }

    pub fn read_slot(&mut self, location: &Location, number: usize, slot: StackSlot) {
        match *location {
            Location::Locals(ref locals) => self.emit([LocalGet(locals[number])]),
            Location::Lane { local, lane } => self.emit([LocalGet(local), extract_lane(slot.scalar, lane)]),
            Location::Memory { address, offset } => {
                let at = at(offset + slot.offset);
                let load = match slot.scalar {
                    _ if slot.is_simd => V128Load(at),
                    Scalar::I8 => I32Load8S(at),
                    Scalar::U8 | Scalar::Bool => I32Load8U(at),
                    Scalar::I16 => I32Load16S(at),
                    Scalar::U16 | Scalar::F16 | Scalar::BF16 => I32Load16U(at),
                    Scalar::I32 | Scalar::U32 => I32Load(at),
                    Scalar::I64 | Scalar::U64 => I64Load(at),
                    Scalar::F32 | Scalar::C64 => F32Load(at),
                    Scalar::F64 | Scalar::C128 => F64Load(at),
                };
                self.emit([LocalGet(address), load]);
            }
        }
    }

    /// Evaluates the whole value, and then stores it.
    pub fn write(&mut self, location: &Location, value: &Term) {
        let held = self.spill(value);
        for (number, (slot, held)) in slots(&value.dtype).into_iter().zip(held).enumerate() {
            match *location {
                Location::Locals(ref locals) => self.emit([LocalGet(held), LocalSet(locals[number])]),
                Location::Lane { local, lane } => {
                    self.emit([
                        LocalGet(local),
                        LocalGet(held),
                        replace_lane(slot.scalar, lane),
                        LocalSet(local),
                    ]);
                }
                Location::Memory { address, offset } => {
                    let at = at(offset + slot.offset);
                    let store = match (slot.kind(), slot.scalar.bytes()) {
                        (ValType::V128, _) => V128Store(at),
                        (ValType::F32, _) => F32Store(at),
                        (ValType::F64, _) => F64Store(at),
                        (_, 1) => I32Store8(at),
                        (_, 2) => I32Store16(at),
                        (_, 4) => I32Store(at),
                        _ => I64Store(at),
                    };
                    self.emit([LocalGet(address), LocalGet(held), store]);
                }
            }
        }
    }
}
