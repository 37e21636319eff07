//! Readies a launch for any emitter: folds its terms and drops what folding leaves unused.

use std::collections::{BTreeMap, BTreeSet};

use base::Name;
use ir::Target;
use ir::kernel::{Dtype, Scalar, Space};
use ir::typed::{Index, Place, Term, TermKind};

use super::fold::{fold, int_of, lanes_of, literal, made};
use crate::lower::{Launch, Memory, Program, Stmt, tidy};

/// The launch keeps its bindings and scalars, which are its calling convention.
pub fn prepare(program: &Program, launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    let mut folder = Folder { program, launch: &launch, known: BTreeMap::new() };
    launch.body = folder.block(&launch.body);
    let is_temporary = |name: &Name| launch.temporaries.iter().any(|memory| memory.name == *name);
    tidy(&mut launch.body, &is_temporary);
    let read = names_read(&launch.body);
    launch.temporaries.retain(|memory| read.contains(&memory.name));
    launch
}

/// The bindings, temporaries and tables that a launch can name.
pub fn memories(program: &Program, launch: &Launch) -> Vec<Memory> {
    let tables = program.tables.iter().map(|table| Memory {
        name: table.name,
        space: Space::Global,
        dtype: table.dtype.clone(),
        length: Some(table.values.len() as u32),
        written: false,
        atomic: false,
    });
    launch.bindings.iter().chain(&launch.temporaries).cloned().chain(tables).collect()
}

/// The type of a struct's field or of a vector's lane.
pub fn part_type(dtype: &Dtype, at: usize) -> Dtype {
    match dtype {
        Dtype::Struct(record) => record.fields[at].dtype.clone(),
        Dtype::Vector(scalar, _) | Dtype::Scalar(scalar) => Dtype::Scalar(*scalar),
    }
}

/// Visits each variable or memory that a term reads.
pub fn visit_reads<'a>(term: &'a Term, visit: &mut dyn FnMut(&'a Name)) {
    term.walk(&mut |part| {
        if let TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) = part.kind() {
            visit(name);
        }
    });
}

pub fn names_read(block: &[Stmt]) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    Stmt::walk(block, &mut |stmt| {
        for term in stmt.terms() {
            visit_reads(term, &mut |name| names.extend([*name]));
        }
    });
    names
}

struct Folder<'a> {
    program: &'a Program,
    launch: &'a Launch,
    /// The constants in scope that are literals.
    known: BTreeMap<Name, Term>,
}

impl Folder<'_> {
    fn block(&mut self, block: &[Stmt]) -> Vec<Stmt> {
        let mut folded = Vec::with_capacity(block.len());
        for stmt in block {
            self.statement(stmt, &mut folded);
        }
        for stmt in block {
            if let Stmt::Let { name, .. } = stmt {
                self.known.remove(name);
            }
        }
        folded
    }

    fn statement(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) {
        let folded = match stmt {
            Stmt::Store { place, value, span } => {
                Stmt::Store { place: self.place(place), value: self.term(value), span: *span }
            }
            Stmt::Atomic { place, old, value, keeps_old, span } => Stmt::Atomic {
                place: self.place(place),
                old: *old,
                value: self.term(value),
                keeps_old: *keeps_old,
                span: *span,
            },
            Stmt::Let { name, value, span } => {
                let value = self.term(value);
                if matches!(value.kind(), TermKind::Int(_) | TermKind::Float(_) | TermKind::Complex(..)) {
                    self.known.insert(*name, value);
                    return;
                }
                Stmt::Let { name: *name, value, span: *span }
            }
            Stmt::For { var, start, end, step, hint, body, span } => {
                let (start, end, body) = (self.term(start), self.term(end), self.block(body));
                Stmt::For { var: *var, start, end, step: *step, hint: *hint, body, span: *span }
            }
            Stmt::If { condition, then, otherwise, span } => {
                let condition = self.term(condition);
                let mut branch = |block, dead| {
                    if int_of(&condition) == Some(dead) { Vec::new() } else { self.block(block) }
                };
                let (then, otherwise) = (branch(then, 0), branch(otherwise, 1));
                let binds = then.iter().chain(&otherwise).any(|stmt| matches!(stmt, Stmt::Let { .. }));
                if int_of(&condition).is_some() && !binds {
                    return out.extend(then.into_iter().chain(otherwise));
                }
                Stmt::If { condition, then, otherwise, span: *span }
            }
            Stmt::Barrier { .. } | Stmt::Comment(_) => stmt.clone(),
        };
        out.push(folded);
    }

    fn term(&self, term: &Term) -> Term {
        match term.kind() {
            TermKind::Var(name) => self.known.get(name).unwrap_or(term).clone(),
            TermKind::Load(place) => {
                let place = self.place(place);
                self.table_entry(&place).unwrap_or_else(|| made(TermKind::Load(place), term.dtype.clone()))
            }
            _ if matches!(self.program.target, Target::Wgsl | Target::Wasm)
                && let Some(plain) = term.without_wrapping() =>
            {
                self.term(&plain)
            }
            _ => fold(term.map(&mut |child| self.term(child))),
        }
    }

    /// In WGSL an entry of a table is a constant, which can make a whole expression one.
    fn table_entry(&self, place: &Place) -> Option<Term> {
        let Index::Flat(index) = &place.index else { return None };
        let table = self.program.tables.iter().find(|table| table.name == place.variable)?;
        let entry = table.values.get(usize::try_from(index.as_int()?).ok()?)?;
        (self.program.target == Target::Wgsl && place.path.is_empty()).then(|| entry.clone())
    }

    /// Compilers refuse a constant index past a fixed length, even where a guard keeps it from running.
    fn place(&self, place: &Place) -> Place {
        let mut place = place.map(&mut |index| self.term(index));
        let memory = self.memory(&place.variable);
        let table = self.program.tables.iter().find(|table| table.name == place.variable);
        let length = memory.and_then(|it| it.length).or(table.map(|table| table.values.len() as u32));
        let confine = |index: &mut Term, length: u32| {
            if int_of(index).is_some_and(|at| at < 0 || at >= length.into()) {
                *index = literal(0, Scalar::I32);
            }
        };
        match &mut place.index {
            Index::Axes(_) => {}
            Index::Flat(index) => confine(index, length.unwrap_or(u32::MAX)),
            Index::Lane { vector, lane } => {
                confine(vector, length.unwrap_or(u32::MAX));
                confine(lane, memory.map_or(u32::MAX, |it| lanes_of(&it.dtype) as u32));
            }
        }
        place
    }

    fn memory(&self, name: &Name) -> Option<&Memory> {
        self.launch.bindings.iter().chain(&self.launch.temporaries).find(|memory| memory.name == *name)
    }
}
