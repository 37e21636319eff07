//! One launch as a function, which takes the address of its dispatch.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use base::{Cause, Diagnostic, Name, Result, Span};
use ir::Target;
use ir::kernel::{Dtype, Space};
use ir::typed::{Index, Term};
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::{BlockType, Encode, Function, ValType};

use super::places::{Home, Site};
use super::values::slots;
use super::{Arena, SCALARS_AT, invariant, reuse};
use crate::element::Element;
use crate::emit::fold::{int_of, lanes_of};
use crate::emit::prepare::{memories, names_read, prepare};
use crate::emit::unaligned;
use crate::lower::{Launch, Memory, Stmt};
use crate::plan::Plan;

/// A longer private array stays in memory, however it is indexed.
const MAX_IN_LOCALS: u32 = 256;
/// Browsers refuse a function with more locals.
const MAX_LOCALS: usize = 50_000;
/// The function's only parameter.
const DISPATCH: u32 = 0;

pub(super) struct Builder {
    code: Vec<u8>,
    /// The type of each local, the parameter among them.
    locals: Vec<ValType>,
    /// The scratch locals, and whether the statement at hand has taken each.
    scratch: Vec<(u32, bool)>,
    /// The locals of each variable that is in scope, or has been.
    variables: BTreeMap<Name, (Dtype, Vec<u32>)>,
    pub memories: BTreeMap<Name, (Dtype, Home)>,
}

impl Builder {
    pub fn launch(
        plan: &Plan,
        number: usize,
        buffers: &[Range<usize>],
        arena: &mut Arena,
    ) -> Result<Function> {
        let mut launch = prepare(&plan.program, &plan.program.launches[number]);
        invariant::hoist(&mut launch.body);
        reuse::share_loads(&mut launch.body);
        let mut builder = Builder {
            code: Vec::new(),
            locals: vec![ValType::I32],
            scratch: Vec::new(),
            variables: BTreeMap::new(),
            memories: BTreeMap::new(),
        };
        builder.settle_memories(plan, &launch, buffers, arena)?;
        for ((name, dtype), place) in launch.scalars.iter().zip(&plan.launches[number].scalars) {
            builder.read(&Site::Memory { address: DISPATCH, offset: SCALARS_AT + place.start }, dtype);
            builder.bind(name, dtype);
        }
        builder.block(&launch.body);
        builder.emit([End]);
        if builder.locals.len() > MAX_LOCALS {
            let message = format!("this kernel needs more than {MAX_LOCALS} variables in WebAssembly");
            return Err(Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint("unroll less"));
        }
        let mut function = Function::new_with_locals_types(builder.locals[1..].iter().copied());
        function.raw(builder.code);
        Ok(function)
    }

    /// Decides where each memory lives, and fills the tables.
    fn settle_memories(
        &mut self,
        plan: &Plan,
        launch: &Launch,
        buffers: &[Range<usize>],
        arena: &mut Arena,
    ) -> Result<()> {
        let (indexed, read) = (indexed_at_run_time(launch), names_read(&launch.body));
        for Memory { name, dtype, length, space, .. } in memories(&plan.program, launch) {
            let (size, count) = (Element::new(&dtype, Target::Wasm).device_bytes, length.unwrap_or(1));
            let home = match plan.program.buffers.iter().position(|buffer| buffer.name == name) {
                Some(at) => Home::Memory { start: buffers[at].start },
                None if !read.contains(&name) => continue,
                None if space != Space::Global && count <= MAX_IN_LOCALS && !indexed.contains(&name) => {
                    Home::Locals((0..count).map(|_| self.locals_for(&dtype)).collect())
                }
                None => Home::Memory { start: arena.take(size.saturating_mul(count as usize))?.start },
            };
            let table = plan.program.tables.iter().find(|table| table.name == name);
            if let (Some(table), Home::Memory { start }) = (table, &home) {
                // A new local holds zero.
                let address = self.local(ValType::I32);
                for (at, value) in table.values.iter().enumerate() {
                    self.write(&Site::Memory { address, offset: start + at * size }, value);
                    self.release();
                }
            }
            self.memories.insert(name, (dtype, home));
        }
        Ok(())
    }

    fn block(&mut self, mut block: &[Stmt]) {
        while let [stmt, rest @ ..] = block {
            self.release();
            if let Some((first, vector)) = unaligned::store(block)
                && let Some(site) = self.locate_run(first)
            {
                self.write(&site, vector);
                block = &block[lanes_of(&vector.dtype)..];
                continue;
            }
            block = rest;
            match stmt {
                // Lowering leaves no atomic statement on a CPU.
                Stmt::Store { place, value, .. } | Stmt::Atomic { place, value, .. } => {
                    let site = self.locate(place);
                    self.write(&site, value);
                }
                Stmt::Let { name, value, .. } => {
                    self.push(value);
                    self.bind(name, &value.dtype);
                }
                Stmt::For { var, start, end, step, body, .. } => {
                    self.repeat(var, start, end, *step, body);
                }
                Stmt::If { condition, then, otherwise, .. } => {
                    self.push(condition);
                    self.emit([If(BlockType::Empty)]);
                    self.block(then);
                    self.emit([Else]);
                    self.block(otherwise);
                    self.emit([End]);
                }
                Stmt::Barrier { .. } | Stmt::Comment(_) => {}
            }
        }
    }

    /// The test is at the bottom, so an iteration takes one branch.
    fn repeat(&mut self, var: &Name, start: &Term, end: &Term, step: u32, body: &[Stmt]) {
        self.push(start);
        let counter = self.bind(var, &Dtype::I32)[0];
        let limit = match int_of(end) {
            Some(limit) => I32Const(limit as i32),
            None => {
                self.push(end);
                LocalGet(self.bind(&Name::new(format!("{var}.end")), &Dtype::I32)[0])
            }
        };
        self.emit([LocalGet(counter), limit.clone(), I32LtS, If(BlockType::Empty), Loop(BlockType::Empty)]);
        self.block(body);
        self.emit([LocalGet(counter), I32Const(step as i32), I32Add, LocalTee(counter), limit, I32LtS]);
        self.emit([BrIf(0), End, End]);
    }

    pub fn emit<'i>(&mut self, instructions: impl IntoIterator<Item = Instruction<'i>>) {
        instructions.into_iter().for_each(|instruction| instruction.encode(&mut self.code));
    }

    /// Takes a variable's value off the stack.
    fn bind(&mut self, name: &Name, dtype: &Dtype) -> Vec<u32> {
        let known =
            self.variables.get(name).filter(|(other, _)| other == dtype).map(|(_, locals)| locals.clone());
        let locals = known.unwrap_or_else(|| self.locals_for(dtype));
        self.emit(locals.iter().rev().map(|local| LocalSet(*local)));
        self.variables.insert(*name, (dtype.clone(), locals.clone()));
        locals
    }

    pub fn variable(&self, name: &Name) -> Vec<u32> {
        self.variables.get(name).map(|(_, locals)| locals.clone()).unwrap_or_default()
    }

    fn local(&mut self, kind: ValType) -> u32 {
        self.locals.push(kind);
        self.locals.len() as u32 - 1
    }

    fn locals_for(&mut self, dtype: &Dtype) -> Vec<u32> {
        slots(dtype).iter().map(|slot| self.local(slot.kind())).collect()
    }

    /// A local that is free until the next statement.
    pub fn scratch(&mut self, kind: ValType) -> u32 {
        let locals = &self.locals;
        if let Some((local, taken)) =
            self.scratch.iter_mut().find(|it| !it.1 && locals[it.0 as usize] == kind)
        {
            *taken = true;
            return *local;
        }
        let local = self.local(kind);
        self.scratch.push((local, true));
        local
    }

    fn release(&mut self) {
        self.scratch.iter_mut().for_each(|(_, taken)| *taken = false);
    }

    /// Evaluates a term into scratch locals, one for each of its slots.
    pub fn spill(&mut self, term: &Term) -> Vec<u32> {
        self.push(term);
        let locals: Vec<_> = slots(&term.dtype).iter().map(|slot| self.scratch(slot.kind())).collect();
        self.emit(locals.iter().rev().map(|local| LocalSet(*local)));
        locals
    }
}

/// The memories that have an access whose index is not a constant within their length.
fn indexed_at_run_time(launch: &Launch) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    Stmt::walk_places(&launch.body, &mut |place, _, _| {
        let Some(memory) = launch.temporaries.iter().find(|memory| memory.name == place.variable) else {
            return;
        };
        let within = |term, length: u32| int_of(term).is_some_and(|at| (0..length.into()).contains(&at));
        let length = memory.length.unwrap_or(1);
        let fixed = match &place.index {
            Index::Axes(_) => true,
            Index::Flat(index) => within(index, length),
            Index::Lane { vector, lane } => {
                within(vector, length) && within(lane, lanes_of(&memory.dtype) as u32)
            }
        };
        if !fixed {
            names.insert(place.variable);
        }
    });
    names
}
