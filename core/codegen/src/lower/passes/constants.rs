//! Folds every term, and takes out the branches and constants that this settles.

use std::collections::BTreeMap;

use base::Name;
use base::sorting::Gathering;
use ir::kernel::Scalar;
use ir::typed::{Index, Place, Term, TermKind};

use super::Setting;
use crate::program::{Routine, Stmt};
use crate::terms::fold::{int_of, literal, made, simpler};

/// The routine keeps its bindings and scalars, which are its calling convention.
pub(super) fn fold_all(routine: &mut Routine, setting: &Setting) {
    let declared = routine.allocations().map(|it| (it.name, (it.length, it.dtype.lanes() as u32)));
    let tables = setting.tables.iter().map(|table| (table.name, (Some(table.values.len() as u32), u32::MAX)));
    let lengths = declared.chain(tables).gather();
    ConstantFolder { setting, lengths, known: BTreeMap::new() }.block(&mut routine.body);
}

struct ConstantFolder<'a> {
    setting: &'a Setting<'a>,
    /// The elements of each array, if they are fixed, and the lanes of one.
    lengths: BTreeMap<Name, (Option<u32>, u32)>,
    /// The constants in scope that are literals.
    known: BTreeMap<Name, Term>,
}

impl ConstantFolder<'_> {
    fn block(&mut self, block: &mut Vec<Stmt>) {
        let mut literals = Vec::new();
        for mut stmt in std::mem::replace(block, Vec::with_capacity(block.len())) {
            stmt.revise(&mut |term| self.term(term));
            match &mut stmt {
                Stmt::Store { place, .. } | Stmt::Atomic { place, .. } | Stmt::Fetch { place, .. } => {
                    if let Some(confined) = self.confined(place) {
                        *place = confined;
                    }
                }
                Stmt::Let { name, value, .. } if value.as_number().is_some() => {
                    literals.push(*name);
                    self.known.insert(*name, value.clone());
                    continue;
                }
                Stmt::If { condition, then, otherwise, .. } if let Some(holds) = int_of(condition) => {
                    let (taken, skipped) = if holds != 0 { (then, otherwise) } else { (otherwise, then) };
                    skipped.clear();
                    self.block(taken);
                    if !taken.iter().any(|stmt| stmt.binds().is_some()) {
                        block.append(taken);
                        continue;
                    }
                }
                other => other.blocks_mut().for_each(|inner| self.block(inner)),
            }
            block.push(stmt);
        }
        literals.iter().for_each(|name| drop(self.known.remove(name)));
    }

    /// `None` if the term stays as it is.
    fn term(&self, term: &Term) -> Option<Term> {
        if let TermKind::Var(name) = term.kind() {
            return self.known.get(name).cloned();
        }
        if self.setting.target.abilities().wraps
            && let Some(plain) = term.without_wrapping()
        {
            return self.term(&plain).or(Some(plain));
        }
        let revised = term.revised(&mut |child| self.term(child));
        self.node(revised.as_ref().unwrap_or(term)).or(revised)
    }

    /// It stands apart to keep the frames of the recursion small.
    #[inline(never)]
    fn node(&self, term: &Term) -> Option<Term> {
        let TermKind::Load(place) = term.kind() else { return simpler(term) };
        let confined = self.confined(place);
        let entry = self.table_entry(confined.as_ref().unwrap_or(place));
        entry.or_else(|| Some(made(TermKind::Load(confined?), term.dtype.clone())))
    }

    fn table_entry(&self, place: &Place) -> Option<Term> {
        let Index::Flat(index) = &place.index else { return None };
        let table = self.setting.tables.iter().find(|table| table.name == place.variable)?;
        let entry = table.values.get(usize::try_from(index.as_int()?).ok()?)?;
        (self.setting.target.abilities().has_constant_tables && place.path.is_empty()).then(|| entry.clone())
    }

    /// Compilers refuse a constant index past a fixed length, even where a guard keeps it from running. Gives the
    /// place with 0 for each such index, if it has one.
    fn confined(&self, place: &Place) -> Option<Place> {
        let is_outside = |(at, index): (usize, &Term)| {
            int_of(index).is_some_and(|index| {
                let (length, lanes) = self.lengths.get(&place.variable).copied().unwrap_or((None, u32::MAX));
                index < 0 || index >= if at == 0 { length.unwrap_or(u32::MAX) } else { lanes }.into()
            })
        };
        place.index.terms().into_iter().enumerate().any(is_outside).then(|| {
            let mut place = place.clone();
            for (at, index) in place.index.terms_mut().enumerate() {
                if is_outside((at, index)) {
                    *index = literal(0, Scalar::I32);
                }
            }
            place
        })
    }
}
