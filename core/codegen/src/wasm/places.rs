//! Loads and stores.

use ir::kernel::{Dtype, Scalar};
use ir::typed::{Index, Place, Term};
use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;

use super::at;
use super::function::Builder;
use super::simd::{extract_lane, lanes_per_chunk, replace_lane};
use super::values::{Slot, part_offset, size_of, slots};
use crate::emit::fold::int_of;
use crate::emit::prepare::part_type;
use crate::lower::Sum;

/// Where an array or a temporary lives.
pub(super) enum Home {
    Memory {
        start: usize,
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

impl Builder {
    /// Evaluates a place's index.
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
            Home::Memory { start } => {
                self.scaled(element, size_of(&dtype));
                if lane.is_some() {
                    self.scaled(lane, size_of(&part_type(&dtype, 0)));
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

    /// The site of the scalars from `first` on, if they are in memory.
    pub fn locate_run(&mut self, first: &Place) -> Option<Site> {
        let &(Dtype::Scalar(scalar), Home::Memory { start }) = &self.memories[&first.variable] else {
            return None;
        };
        self.scaled(first.index.terms().pop(), scalar.bytes());
        Some(self.addressed(start))
    }

    /// The site that lies as far past `start` as the number on the stack says.
    fn addressed(&mut self, start: usize) -> Site {
        let address = self.scratch(ValType::I32);
        self.emit([LocalSet(address)]);
        Site::Memory { address, offset: start }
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
