//! Loads and stores.

use wasm_encoder::Instruction::*;
use wasm_encoder::{BlockType, ValType};

use super::at;
use super::function::Builder;
use super::simd::{extract_lane, lanes_per_chunk, replace_lane};
use super::values::{Slot, part_offset, size_of, slots};
use crate::emit::fold::{int_of, lanes_of};
use crate::emit::prepare::part_type;
use crate::kernel::{Dtype, Scalar};
use crate::typed::{Index, Place, Term};

/// Where an array or a temporary lives.
pub(super) enum Home {
    Memory {
        start: usize,
        bytes: usize,
    },
    /// For each element, the locals of its slots.
    Locals(Vec<Vec<u32>>),
}

/// Where one value lives.
pub(super) enum Site {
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

impl Site {
    /// The site of a field or a lane of the `dtype` here.
    pub fn part(self, dtype: &Dtype, at: usize) -> Site {
        match (self, lanes_per_chunk(dtype)) {
            (Site::Memory { address, offset }, _) => {
                Site::Memory { address, offset: offset + part_offset(dtype, at) }
            }
            (Site::Locals(locals), Some(lanes)) => {
                Site::Lane { local: locals[at / lanes], lane: (at % lanes) as u8 }
            }
            (Site::Locals(locals), None) => {
                let count = |at| slots(&part_type(dtype, at)).len();
                Site::Locals(locals[(0..at).map(count).sum()..][..count(at)].to_vec())
            }
            (lane, _) => lane,
        }
    }
}

impl Builder<'_> {
    /// Evaluates and checks a place's index.
    pub fn locate(&mut self, place: &Place) -> Site {
        let (dtype, home) = &self.memories[&place.variable];
        let mut dtype = dtype.clone();
        let (element, lane) = match &place.index {
            Index::Axes(_) => (None, None),
            Index::Flat(index) => (Some(index), None),
            Index::Lane { vector, lane } => (Some(vector), Some(lane)),
        };
        let constant = |term: Option<&Term>| term.and_then(int_of).unwrap_or(0) as usize;
        let mut site = match *home {
            Home::Locals(ref elements) => {
                let site = Site::Locals(elements[constant(element)].clone());
                if lane.is_some() { site.part(&dtype, constant(lane)) } else { site }
            }
            Home::Memory { start, bytes } => {
                let size = size_of(&dtype);
                self.checked(place, element, bytes.div_ceil(size), size);
                if lane.is_some() {
                    self.checked(place, lane, lanes_of(&dtype), size_of(&part_type(&dtype, 0)));
                    self.emit([I32Add]);
                }
                self.addressed(start)
            }
        };
        if lane.is_some() {
            dtype = part_type(&dtype, 0);
        }
        for at in &place.path {
            site = site.part(&dtype, *at);
            dtype = part_type(&dtype, *at);
        }
        site
    }

    /// The site of `count` scalars from `first` on, if they are in memory.
    pub fn locate_run(&mut self, first: &Place, count: usize) -> Option<Site> {
        let (Dtype::Scalar(scalar), Home::Memory { start, bytes }) = &self.memories[&first.variable] else {
            return None;
        };
        let (start, size) = (*start, scalar.bytes());
        let starts = (bytes / size + 1).saturating_sub(count);
        self.checked(first, first.index.terms().pop(), starts, size);
        Some(self.addressed(start))
    }

    /// The site that lies as far past `start` as the number on the stack says.
    fn addressed(&mut self, start: usize) -> Site {
        let address = self.scratch(ValType::I32);
        self.emit([LocalSet(address)]);
        Site::Memory { address, offset: start }
    }

    /// Pushes `index * size`, or returns from the function if the index is not below `length`.
    fn checked(&mut self, place: &Place, index: Option<&Term>, length: usize, size: usize) {
        let constant = index.map_or(Some(0), int_of).filter(|at| (0..length as i128).contains(at));
        let (None, Some(index)) = (constant, index) else {
            return self.emit([I32Const(constant.unwrap_or(0) as i32 * size as i32)]);
        };
        self.push(index);
        self.checks.push((place.variable.clone(), place.span.or(self.span)));
        let (held, status) = (self.scratch(ValType::I32), self.checks.len() as i32);
        self.emit([LocalTee(held), I32Const(length as i32), I32GeU]);
        self.emit([If(BlockType::Empty), I32Const(status), Return, End, LocalGet(held)]);
        match size.is_power_of_two() {
            true => self.emit([I32Const(size.ilog2() as i32), I32Shl]),
            false => self.emit([I32Const(size as i32), I32Mul]),
        }
    }

    /// Pushes the slots of the value at a site.
    pub fn read(&mut self, site: &Site, dtype: &Dtype) {
        for (number, slot) in slots(dtype).into_iter().enumerate() {
            self.read_slot(site, number, slot);
        }
    }

    pub fn read_slot(&mut self, site: &Site, number: usize, slot: Slot) {
        match *site {
            Site::Locals(ref locals) => self.emit([LocalGet(locals[number])]),
            Site::Lane { local, lane } => self.emit([LocalGet(local), extract_lane(slot.scalar, lane)]),
            Site::Memory { address, offset } => {
                let at = at(offset + slot.offset);
                let load = match slot.scalar {
                    _ if slot.is_simd => V128Load(at),
                    Scalar::I8 => I32Load8S(at),
                    Scalar::U8 | Scalar::Bool => I32Load8U(at),
                    Scalar::I16 => I32Load16S(at),
                    Scalar::U16 => I32Load16U(at),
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
    pub fn write(&mut self, site: &Site, value: &Term) {
        let held = self.spill(value);
        for (number, (slot, held)) in slots(&value.dtype).into_iter().zip(held).enumerate() {
            match *site {
                Site::Locals(ref locals) => self.emit([LocalGet(held), LocalSet(locals[number])]),
                Site::Lane { local, lane } => {
                    self.emit([
                        LocalGet(local),
                        LocalGet(held),
                        replace_lane(slot.scalar, lane),
                        LocalSet(local),
                    ]);
                }
                Site::Memory { address, offset } => {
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
