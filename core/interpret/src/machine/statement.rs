//! Running one instance of a statement, and reporting its faults.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Role, Scalar, Space};
use ir::typed::OVERFLOW_HINT;

use super::Machine;
use crate::code::{Instruction, Site, Subscript};
use crate::observer::listed;
use crate::operation::Operation;
use crate::{Access, Arithmetic, Instance};

enum Fault<'a> {
    OutOfBounds(&'a Site),
    Overflow(&'a Site),
    Unwritten(&'a Site),
    Conversion(f64, Operation, Span),
}

impl<'a, A: Arithmetic> Machine<'a, A> {
    #[inline]
    pub(super) fn statement(&mut self, at: usize) -> Result<()> {
        let code = &self.program.statements[at];
        if !self.holds(&code.domain) {
            return Ok(());
        }
        self.spend(code.instructions.len() as u64)?;
        if let Some(observer) = &mut self.observer {
            observer.instance(&Instance { program: self.program, counters: &self.counters, statement: at });
        }
        match self.execute(at, &code.instructions) {
            Ok(()) => Ok(()),
            // A copy may take along elements that nothing has written, provided that nothing uses them.
            Err(Fault::Unwritten(_))
                if self.program.scheduled.kernel.statements[at].role == Role::Staging =>
            {
                Ok(())
            }
            Err(fault) => Err(self.report(at, &fault)),
        }
    }

    /// Under a condition that is in doubt, a fault may be on the path not taken, so it only casts doubt.
    fn execute(&mut self, at: usize, instructions: &'a [Instruction]) -> Result<(), Fault<'a>> {
        let is_true = |cell| A::bits(cell) != 0;
        let (mut next, mut in_doubt) = (0, false);
        // `Some` if a predicate is in doubt, with whether they all hold for the reference.
        let mut runs: Option<bool> = None;
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            match *instruction {
                Instruction::Apply { operation, result, operands: [a, b, c, d], span } => {
                    let held = &self.registers;
                    self.registers[result] = match self
                        .arithmetic
                        .apply(operation, [&held[a], &held[b], &held[c], &held[d]])
                    {
                        Some(value) => value,
                        None if in_doubt => A::doubted(A::exactly(0)),
                        None => {
                            return Err(Fault::Conversion(f64::from_bits(A::bits(held[a])), operation, span));
                        }
                    };
                }
                Instruction::Count { ref formula, result } => {
                    self.registers[result] = A::exactly(formula.at(&self.counters) as u64)
                }
                Instruction::Load { ref site, result } => match self.load(at, site, result) {
                    Err(_) if in_doubt || self.has_doubtful_index(site) => {
                        self.registers[result..][..site.count].fill(A::doubted(A::exactly(0)));
                    }
                    outcome => outcome?,
                },
                Instruction::Store { ref site, ref values } => {
                    let stored = self.store(at, site, values, runs);
                    if self.has_doubtful_index(site) || stored.is_err() && in_doubt {
                        self.memories[site.memory].lost = true;
                    } else {
                        stored?;
                    }
                }
                Instruction::Require(predicate) => {
                    let predicate = self.registers[predicate];
                    if A::is_doubtful(predicate) {
                        (in_doubt, runs) = (true, Some(runs != Some(false) && is_true(predicate)));
                    } else if !is_true(predicate) {
                        break;
                    }
                }
                Instruction::SkipIf { condition, value, to } => {
                    let condition = self.registers[condition];
                    if A::is_doubtful(condition) {
                        in_doubt = true;
                    } else if is_true(condition) == value {
                        next = to;
                    }
                }
                Instruction::Choose { condition, then, otherwise, scalar, result } => {
                    let held = &self.registers;
                    let (chosen, other) =
                        if is_true(held[condition]) { (then, otherwise) } else { (otherwise, then) };
                    self.registers[result] = if A::is_doubtful(held[condition]) {
                        A::either(held[chosen], held[other], scalar)
                    } else {
                        held[chosen]
                    };
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn load(&mut self, at: usize, site: &'a Site, result: usize) -> Result<(), Fault<'a>> {
        let first = self.locate(at, site, false)?;
        let is_doubtful = self.memories[site.memory].lost || self.has_doubtful_index(site);
        for part in 0..site.count {
            if !self.is_written(site.memory, first + part) {
                return Err(Fault::Unwritten(site));
            }
            let cell = self.memories[site.memory].cells[first + part];
            self.registers[result + part] = if is_doubtful { A::doubted(cell) } else { cell };
        }
        Ok(())
    }

    #[inline]
    fn store(
        &mut self,
        at: usize,
        site: &'a Site,
        values: &[(usize, Scalar)],
        runs: Option<bool>,
    ) -> Result<(), Fault<'a>> {
        let first = self.locate(at, site, true)?;
        if self.journal.is_some() {
            self.note_store(at, site.memory, first..first + values.len());
        }
        let lifetime = self.lifetimes[self.program.memories[site.memory].space as usize];
        let storage = &mut self.memories[site.memory];
        for (cell, &(register, scalar)) in (first..).zip(values) {
            let (new, old) = (self.registers[register], storage.cells[cell]);
            storage.cells[cell] = match runs {
                None => new,
                Some(true) => A::either(new, old, scalar),
                Some(false) => A::either(old, new, scalar),
            };
            if let Some(written) = storage.written.get_mut(cell) {
                *written = lifetime;
            }
        }
        Ok(())
    }

    /// The first cell that an access touches.
    #[inline]
    fn locate(&mut self, at: usize, site: &'a Site, is_write: bool) -> Result<usize, Fault<'a>> {
        if site.overflow.is_some_and(|held| A::bits(self.registers[held]) != 0) {
            return Err(Fault::Overflow(site));
        }
        let mut position = self.program.memories[site.memory].placement.offset;
        for axis in site.axes.as_slice() {
            let index = self.index(&axis.index);
            if index < 0 || index >= axis.length {
                return Err(Fault::OutOfBounds(site));
            }
            position += index * axis.stride;
        }
        let first = self.first_cell(site.memory, position) + site.first;
        if self.observer.is_some() {
            self.observe(at, site, first, is_write);
        }
        Ok(first)
    }

    #[inline]
    fn index(&self, subscript: &Subscript) -> i64 {
        match subscript {
            Subscript::Affine(formula) => formula.at(&self.counters),
            Subscript::Computed(register) => A::bits(self.registers[*register]) as i64,
        }
    }

    #[inline]
    fn has_doubtful_index(&self, site: &Site) -> bool {
        site.axes.iter().any(
            |axis| matches!(axis.index, Subscript::Computed(held) if A::is_doubtful(self.registers[held])),
        )
    }

    #[inline]
    pub(super) fn first_cell(&self, memory: usize, position: i64) -> usize {
        let memory = &self.program.memories[memory];
        let copy = if let Space::Private = memory.space { self.copy } else { 0 };
        (copy * memory.placement.size + position as usize) * memory.width
    }

    #[inline]
    pub(super) fn is_written(&self, memory: usize, cell: usize) -> bool {
        let lifetime = self.lifetimes[self.program.memories[memory].space as usize];
        self.memories[memory].written.get(cell).is_none_or(|&written| written == lifetime)
    }

    fn indices(&self, site: &Site) -> Vec<i64> {
        site.axes.iter().map(|axis| self.index(&axis.index)).collect()
    }

    #[cold]
    fn observe(&mut self, at: usize, site: &Site, first: usize, is_write: bool) {
        let (indices, cells) = (&self.indices(site), first..first + site.count);
        let instance = Instance { program: self.program, counters: &self.counters, statement: at };
        if let Some(observer) = &mut self.observer {
            observer.access(
                &instance,
                &Access { variable: site.memory, indices, cells, is_write, span: site.span },
            );
        }
    }

    #[cold]
    fn report(&self, at: usize, fault: &Fault) -> Diagnostic {
        let instance = Instance { program: self.program, counters: &self.counters, statement: at };
        let name = |site: &Site| &self.program.scheduled.kernel.variables[site.memory].name;
        let element = |site: &Site| ir::data::element_name(name(site), &self.indices(site));
        let (span, what, hint) = match fault {
            Fault::OutOfBounds(site) => {
                let lengths: Vec<String> = site.axes.iter().map(|axis| axis.length.to_string()).collect();
                let what = format!(
                    "{} is out of bounds, as `{}` has shape ({})",
                    element(site),
                    name(site),
                    lengths.join(", ")
                );
                (
                    site.span,
                    what,
                    "check the index and the data that it comes from, or guard the access with `if`",
                )
            }
            Fault::Overflow(site) => {
                (site.span, format!("an index of `{}` overflows", name(site)), OVERFLOW_HINT)
            }
            Fault::Unwritten(site) => (
                site.span,
                format!("{} is read before anything has written it", element(site)),
                "write it first, on every path",
            ),
            Fault::Conversion(value, operation, span) => {
                let to = if let Operation::Cast { to, .. } = operation { to.name() } else { "its type" };
                (
                    *span,
                    format!("{value:?} does not fit {to}"),
                    "devices differ on such a conversion; limit the value with `clamp`",
                )
            }
        };
        let iteration = listed(&instance.coordinates());
        let message = if iteration.is_empty() { what } else { format!("in iteration ({iteration}), {what}") };
        Diagnostic::error(span, message).or_at(instance.source().span).hint(hint)
    }
}
