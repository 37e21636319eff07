//! One launch as a function, which takes the address of its dispatch.

use std::collections::BTreeMap;
use std::ops::Range;

use base::{Cause, Diagnostic, Name, Result, Span, budget};
use ir::kernel::Dtype;
use ir::typed::Term;
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::{BlockType, Encode, Function, ValType};

use super::places::{Location, Residence};
use super::values::{size_of, slots};
use super::{Arena, SCALARS_AT};
use crate::plan::Plan;
use crate::program::{Home, Stmt};
use crate::terms::fold::int_of;

/// Browsers refuse a function with more locals.
const MAX_LOCALS: usize = 50_000;
/// The function's only parameter.
const DISPATCH: u32 = 0;

pub(super) struct FunctionWriter {
    code: Vec<u8>,
    /// The type of each local, the parameter among them.
    locals: Vec<ValType>,
    /// The scratch locals, and whether the statement at hand has taken each.
    scratch: Vec<(u32, bool)>,
    /// The locals of each variable that is in scope, or has been.
    variables: BTreeMap<Name, (Dtype, Vec<u32>)>,
    pub memories: BTreeMap<Name, (Dtype, Residence)>,
}

impl FunctionWriter {
    pub fn launch(
        plan: &Plan,
        number: usize,
        buffers: &[Range<usize>],
        arena: &mut Arena,
    ) -> Result<Function> {
        let routine = &plan.program.routines[number];
        let mut writer = FunctionWriter {
            code: Vec::new(),
            locals: vec![ValType::I32],
            scratch: Vec::new(),
            variables: BTreeMap::new(),
            memories: BTreeMap::new(),
        };
        writer.allocate(plan, number, buffers, arena)?;
        for ((name, dtype), place) in routine.scalars.iter().zip(&plan.launches[number].scalars) {
            writer.read(&Location::Memory { address: DISPATCH, offset: SCALARS_AT + place.start }, dtype);
            writer.bind(name, dtype);
        }
        writer.block(&routine.body);
        writer.emit([End]);
        if writer.locals.len() > MAX_LOCALS {
            let message = format!("this kernel needs more than {MAX_LOCALS} variables in WebAssembly");
            return Err(Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint("unroll less"));
        }
        let mut function = Function::new_with_locals_types(writer.locals[1..].iter().copied());
        function.raw(writer.code);
        Ok(function)
    }

    /// Gives each variable its address or its locals, and fills the tables that the routine reads.
    fn allocate(
        &mut self,
        plan: &Plan,
        number: usize,
        buffers: &[Range<usize>],
        arena: &mut Arena,
    ) -> Result<()> {
        let routine = &plan.program.routines[number];
        for (array, used) in routine.bindings.iter().zip(&plan.launches[number].bindings) {
            let residence = Residence::Memory { start: buffers[used.buffer].start };
            self.memories.insert(array.name, (array.dtype.clone(), residence));
        }
        for array in &routine.temporaries {
            let residence = if array.home == Home::Registers {
                Residence::Locals(
                    (0..array.length.unwrap_or(1)).map(|_| self.locals_for(&array.dtype)).collect(),
                )
            } else {
                Residence::Memory { start: arena.take(array.bytes(plan.target()))?.start }
            };
            self.memories.insert(array.name, (array.dtype.clone(), residence));
        }
        let read = Stmt::names_read(&routine.body);
        for table in plan.program.tables.iter().filter(|table| read.contains(&table.name)) {
            let start = arena.take(table.allocation().bytes(plan.target()))?.start;
            // A new local holds zero.
            let address = self.local(ValType::I32);
            for (at, value) in table.values.iter().enumerate() {
                self.write(&Location::Memory { address, offset: start + at * size_of(&table.dtype) }, value);
                self.release();
            }
            self.memories.insert(table.name, (table.dtype.clone(), Residence::Memory { start }));
        }
        Ok(())
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block.iter().take_while(|_| budget::affords(2)) {
            self.release();
            match stmt {
                Stmt::Store { place, value, .. } => {
                    let location = self.locate(place);
                    self.write(&location, value);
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
                Stmt::Comment(_) => {}
                // A target with no groups and no text is given none of these.
                Stmt::Copy { .. } | Stmt::Await { .. } | Stmt::Shuffle { .. } | Stmt::Unit { .. } => {}
                Stmt::Atomic { .. } | Stmt::Fetch { .. } | Stmt::Declare { .. } | Stmt::Barrier { .. } => {}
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
        let before = self.code.len();
        instructions.into_iter().for_each(|instruction| instruction.encode(&mut self.code));
        budget::hold(2 * (self.code.len() - before));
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
