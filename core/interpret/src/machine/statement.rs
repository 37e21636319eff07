//! Running one instance of a statement, and reporting its faults.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Role, Scalar, Space};
use ir::typed::OVERFLOW_HINT;

use super::{Machine, ObservedAccess, ObservedInstance, listed};
use crate::arithmetic::{Arithmetic, ScalarOp};
use crate::resolved::{RegisterOp, ResolvedIndex, ResolvedPlace};

enum Trap<'a> {
    OutOfBounds(&'a ResolvedPlace),
    Overflow(&'a ResolvedPlace),
    Unwritten(&'a ResolvedPlace),
    Conversion(f64, ScalarOp, Span),
}

impl<'a, A: Arithmetic> Machine<'a, A> {
    #[inline]
    pub(super) fn statement(&mut self, at: usize) -> Result<()> {
        let code = &self.resolved.statements[at];
        if !self.holds(&code.domain) {
            return Ok(());
        }
        self.spend(code.instructions.len() as u64)?;
        if let Some(observer) = &mut self.observer {
            observer.instance(&ObservedInstance {
                resolved: self.resolved,
                counters: &self.counters,
                statement: at,
            });
        }
        match self.execute(at, &code.instructions) {
            Ok(()) => Ok(()),
            // A copy may take along elements that nothing has written, provided that nothing uses them.
            Err(Trap::Unwritten(_))
                if self.resolved.scheduled.kernel.statements[at].role == Role::Staging =>
            {
                Ok(())
            }
            Err(fault) => Err(self.report(at, &fault)),
        }
    }

    /// Under a condition that is in doubt, a fault may be on the path not taken, so it only casts doubt.
    fn execute(&mut self, at: usize, instructions: &'a [RegisterOp]) -> Result<(), Trap<'a>> {
        let is_true = |cell| A::bits(cell) != 0;
        let (mut next, mut in_doubt) = (0, false);
        // `Some` if a predicate is in doubt, with whether they all hold for the reference.
        let mut runs: Option<bool> = None;
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            match *instruction {
                RegisterOp::Apply { operation, result, operands: [a, b, c, d], span } => {
                    let held = &self.registers;
                    self.registers[result] = match self
                        .arithmetic
                        .apply(operation, [&held[a], &held[b], &held[c], &held[d]])
                    {
                        Some(value) => value,
                        None if in_doubt => A::doubted(A::exactly(0)),
                        None => {
                            return Err(Trap::Conversion(f64::from_bits(A::bits(held[a])), operation, span));
                        }
                    };
                }
                RegisterOp::Count { ref formula, result } => {
                    self.registers[result] = A::exactly(formula.at(&self.counters) as u64)
                }
                RegisterOp::Load { ref place, result } => match self.load(at, place, result) {
                    Err(_) if in_doubt || self.has_doubtful_index(place) => {
                        self.registers[result..][..place.count].fill(A::doubted(A::exactly(0)));
                    }
                    outcome => outcome?,
                },
                RegisterOp::Store { ref place, ref values } => {
                    let stored = self.store(at, place, values, runs);
                    if self.has_doubtful_index(place) || stored.is_err() && in_doubt {
                        self.memories[place.memory].lost = true;
                    } else {
                        stored?;
                    }
                }
                RegisterOp::Require(predicate) => {
                    let predicate = self.registers[predicate];
                    if A::is_doubtful(predicate) {
                        (in_doubt, runs) = (true, Some(runs != Some(false) && is_true(predicate)));
                    } else if !is_true(predicate) {
                        break;
                    }
                }
                RegisterOp::SkipIf { condition, value, to } => {
                    let condition = self.registers[condition];
                    if A::is_doubtful(condition) {
                        in_doubt = true;
                    } else if is_true(condition) == value {
                        next = to;
                    }
                }
                RegisterOp::Choose { condition, then, otherwise, scalar, result } => {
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
    fn load(&mut self, at: usize, place: &'a ResolvedPlace, result: usize) -> Result<(), Trap<'a>> {
        let first = self.locate(at, place, false)?;
        let is_doubtful = self.memories[place.memory].lost || self.has_doubtful_index(place);
        for part in 0..place.count {
            if !self.is_written(place.memory, first + part) {
                return Err(Trap::Unwritten(place));
            }
            let cell = self.memories[place.memory].cells[first + part];
            self.registers[result + part] = if is_doubtful { A::doubted(cell) } else { cell };
        }
        Ok(())
    }

    #[inline]
    fn store(
        &mut self,
        at: usize,
        place: &'a ResolvedPlace,
        values: &[(usize, Scalar)],
        runs: Option<bool>,
    ) -> Result<(), Trap<'a>> {
        let first = self.locate(at, place, true)?;
        if self.journal.is_some() {
            self.note_store(at, place.memory, first..first + values.len());
        }
        let lifetime = self.lifetimes[self.resolved.memories[place.memory].space as usize];
        let storage = &mut self.memories[place.memory];
        for (cell, &(register, scalar)) in (first..).zip(values) {
            let (new, old) = (self.arithmetic.stored(self.registers[register], scalar), storage.cells[cell]);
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
    fn locate(&mut self, at: usize, place: &'a ResolvedPlace, is_write: bool) -> Result<usize, Trap<'a>> {
        if place.overflow.is_some_and(|held| A::bits(self.registers[held]) != 0) {
            return Err(Trap::Overflow(place));
        }
        let mut position = self.resolved.memories[place.memory].placement.offset;
        for axis in place.axes.as_slice() {
            let index = self.index(&axis.index);
            if index < 0 || index >= axis.length {
                return Err(Trap::OutOfBounds(place));
            }
            position += index * axis.stride;
        }
        let first = self.first_cell(place.memory, position) + place.first;
        if self.observer.is_some() {
            self.observe(at, place, first, is_write);
        }
        Ok(first)
    }

    #[inline]
    fn index(&self, subscript: &ResolvedIndex) -> i64 {
        match subscript {
            ResolvedIndex::Affine(formula) => formula.at(&self.counters),
            ResolvedIndex::Computed(register) => A::bits(self.registers[*register]) as i64,
        }
    }

    #[inline]
    fn has_doubtful_index(&self, place: &ResolvedPlace) -> bool {
        place.axes.iter().any(
            |axis| matches!(axis.index, ResolvedIndex::Computed(held) if A::is_doubtful(self.registers[held])),
        )
    }

    #[inline]
    pub(super) fn first_cell(&self, memory: usize, position: i64) -> usize {
        let memory = &self.resolved.memories[memory];
        let copy = if let Space::Private = memory.space { self.copy } else { 0 };
        (copy * memory.placement.size + position as usize) * memory.width
    }

    #[inline]
    pub(super) fn is_written(&self, memory: usize, cell: usize) -> bool {
        let lifetime = self.lifetimes[self.resolved.memories[memory].space as usize];
        self.memories[memory].written.get(cell).is_none_or(|&written| written == lifetime)
    }

    fn indices(&self, place: &ResolvedPlace) -> Vec<i64> {
        place.axes.iter().map(|axis| self.index(&axis.index)).collect()
    }

    #[cold]
    fn observe(&mut self, at: usize, place: &ResolvedPlace, first: usize, is_write: bool) {
        let (indices, cells) = (&self.indices(place), first..first + place.count);
        let instance = ObservedInstance { resolved: self.resolved, counters: &self.counters, statement: at };
        if let Some(observer) = &mut self.observer {
            observer.access(
                &instance,
                &ObservedAccess { variable: place.memory, indices, cells, is_write, span: place.span },
            );
        }
    }

    #[cold]
    fn report(&self, at: usize, fault: &Trap) -> Diagnostic {
        let instance = ObservedInstance { resolved: self.resolved, counters: &self.counters, statement: at };
        let name = |place: &ResolvedPlace| &self.resolved.scheduled.kernel.variables[place.memory].name;
        let element = |place: &ResolvedPlace| ir::data::element_name(name(place), &self.indices(place));
        let (span, what, hint) = match fault {
            Trap::OutOfBounds(place) => {
                let lengths: Vec<String> = place.axes.iter().map(|axis| axis.length.to_string()).collect();
                let what = format!(
                    "{} is out of bounds, as `{}` has shape ({})",
                    element(place),
                    name(place),
                    lengths.join(", ")
                );
                (
                    place.span,
                    what,
                    "check the index and the data that it comes from, or guard the access with `if`",
                )
            }
            Trap::Overflow(place) => {
                (place.span, format!("an index of `{}` overflows", name(place)), OVERFLOW_HINT)
            }
            Trap::Unwritten(place) => (
                place.span,
                format!("{} is read before anything has written it", element(place)),
                "write it first, on every path",
            ),
            Trap::Conversion(value, operation, span) => {
                let to = if let ScalarOp::Cast { to, .. } = operation { to.name() } else { "its type" };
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
