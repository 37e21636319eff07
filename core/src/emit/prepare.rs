//! Readies a launch for any emitter: folds its terms and drops what folding leaves unused.

use std::collections::{BTreeMap, BTreeSet};

use super::fold::{fold, int_of, lanes_of, literal, made};
use crate::kernel::{Dtype, Scalar, Space};
use crate::lower::{Launch, Memory, Program, Stmt};
use crate::typed::{Index, Place, Term, TermKind};
use crate::{Name, Target};

/// The launch keeps its bindings and scalars, which are its calling convention.
pub(super) fn prepare(program: &Program, launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    let mut folder = Folder { program, launch: &launch, known: BTreeMap::new() };
    launch.body = folder.block(&launch.body);
    loop {
        let read = names_read(&launch.body);
        launch.temporaries.retain(|memory| read.contains(&memory.name));
        let is_live = |name: &Name| read.contains(name) || launch.bindings.iter().any(|it| it.name == *name);
        if !prune(&mut launch.body, &is_live) {
            return launch;
        }
    }
}

/// The bindings, temporaries and tables that a launch can name.
pub(super) fn memories(program: &Program, launch: &Launch) -> Vec<Memory> {
    let tables = program.tables.iter().map(|table| Memory {
        name: table.name.clone(),
        space: Space::Global,
        dtype: table.dtype.clone(),
        length: Some(table.values.len() as u32),
        written: false,
        atomic: false,
    });
    launch.bindings.iter().chain(&launch.temporaries).cloned().chain(tables).collect()
}

/// The type of a struct's field or of a vector's lane.
pub(super) fn part_type(dtype: &Dtype, at: usize) -> Dtype {
    match dtype {
        Dtype::Struct(record) => record.fields[at].dtype.clone(),
        Dtype::Vector(scalar, _) | Dtype::Scalar(scalar) => Dtype::Scalar(*scalar),
    }
}

/// The terms that a statement itself evaluates.
pub(super) fn terms_of(stmt: &Stmt) -> Vec<&Term> {
    match stmt {
        Stmt::Store { place, value, .. } | Stmt::Atomic { place, value, .. } => {
            place.index.terms().into_iter().chain([value]).collect()
        }
        Stmt::Let { value, .. } => vec![value],
        Stmt::For { start, end, .. } => vec![start, end],
        Stmt::If { condition, .. } => vec![condition],
        Stmt::Barrier { .. } | Stmt::Comment(_) => Vec::new(),
    }
}

pub(super) fn blocks_of(stmt: &Stmt) -> Vec<&[Stmt]> {
    match stmt {
        Stmt::For { body, .. } => vec![body],
        Stmt::If { then, otherwise, .. } => vec![then, otherwise],
        _ => Vec::new(),
    }
}

pub(super) fn walk<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        blocks_of(stmt).into_iter().for_each(|inner| walk(inner, visit));
    }
}

/// Visits each variable or memory that a term reads.
pub(super) fn visit_reads<'a>(term: &'a Term, visit: &mut dyn FnMut(&'a Name)) {
    term.walk(&mut |part| {
        if let TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) = part.kind() {
            visit(name);
        }
    });
}

pub(super) fn names_read(block: &[Stmt]) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    walk(block, &mut |stmt| {
        for term in terms_of(stmt) {
            visit_reads(term, &mut |name| drop(names.insert(name.clone())));
        }
    });
    names
}

/// `value` with the place's content in the stead of `old`, for where nothing else can run meanwhile.
fn without_old(value: &Term, old: &Name, place: &Place) -> Term {
    match value.kind() {
        TermKind::Var(name) if name == old => made(TermKind::Load(place.clone()), value.dtype.clone()),
        _ => value.map(&mut |child| without_old(child, old, place)),
    }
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
            Stmt::Atomic { place, old, value, span } => {
                let (place, value, span) = (self.place(place), self.term(value), *span);
                let private = self.memory(&place.variable).is_some_and(|it| it.space == Space::Private);
                if private || self.program.target.is_cpu() {
                    Stmt::Store { value: without_old(&value, old, &place), place, span }
                } else {
                    Stmt::Atomic { place, old: old.clone(), value, span }
                }
            }
            Stmt::Let { name, value, span } => {
                let value = self.term(value);
                if matches!(value.kind(), TermKind::Int(_) | TermKind::Float(_)) {
                    self.known.insert(name.clone(), value);
                    return;
                }
                Stmt::Let { name: name.clone(), value, span: *span }
            }
            Stmt::For { var, start, end, step, hint, body, span } => {
                let (start, end, body) = (self.term(start), self.term(end), self.block(body));
                Stmt::For { var: var.clone(), start, end, step: *step, hint: *hint, body, span: *span }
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
            _ if self.program.target == Target::Wasm => {}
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

/// Drops the stores and constants that nothing reads, and says whether there were any.
fn prune(block: &mut Vec<Stmt>, is_live: &dyn Fn(&Name) -> bool) -> bool {
    let (before, mut within) = (block.len(), false);
    block.retain_mut(|stmt| match stmt {
        Stmt::Store { place, .. } | Stmt::Atomic { place, .. } => is_live(&place.variable),
        Stmt::Let { name, .. } => is_live(name),
        Stmt::For { body, .. } => {
            within |= prune(body, is_live);
            !body.is_empty()
        }
        Stmt::If { then, otherwise, .. } => {
            within |= prune(then, is_live) | prune(otherwise, is_live);
            !(then.is_empty() && otherwise.is_empty())
        }
        Stmt::Barrier { .. } | Stmt::Comment(_) => true,
    });
    within || block.len() < before
}
