//! Ways through lowered statements.

use std::collections::BTreeSet;

use base::{Name, Span, budget};
use ir::kernel::Dtype;
use ir::typed::{Place, Term, TermKind, Terms};

use super::Stmt;

impl Stmt {
    /// About the bytes of a statement, without its terms.
    pub const WEIGHT: usize = 192;

    /// The variable for the content of the place that a [`Stmt::Atomic`] updates.
    pub fn old() -> Name {
        Name::new("old.")
    }

    /// `body` under a condition, which may be a constant.
    pub fn when(condition: Term, body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        match condition.as_int() {
            Some(0) => Vec::new(),
            Some(_) => body,
            None => vec![Stmt::If { condition, then: body, otherwise: Vec::new(), span }],
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Stmt::Store { span, .. }
            | Stmt::Atomic { span, .. }
            | Stmt::Fetch { span, .. }
            | Stmt::Copy { span, .. }
            | Stmt::Await { span, .. }
            | Stmt::Let { span, .. }
            | Stmt::Shuffle { span, .. }
            | Stmt::Declare { span, .. }
            | Stmt::For { span, .. }
            | Stmt::If { span, .. }
            | Stmt::Unit { span, .. }
            | Stmt::Barrier { span, .. } => *span,
            Stmt::Comment(_) => Span::NONE,
        }
    }

    /// The place that it writes, if any, and the value or operand, which has the place's type.
    pub fn stored(&self) -> Option<(&Place, &Term)> {
        match self {
            Stmt::Store { place, value, .. }
            | Stmt::Copy { place, value, .. }
            | Stmt::Atomic { place, value, .. }
            | Stmt::Fetch { place, operand: value, .. } => Some((place, value)),
            _ => None,
        }
    }

    /// The place of [`Stmt::stored`].
    pub fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Stmt::Store { place, .. }
            | Stmt::Copy { place, .. }
            | Stmt::Atomic { place, .. }
            | Stmt::Fetch { place, .. } => Some(place),
            _ => None,
        }
    }

    /// The constant that it binds to the end of the enclosing block.
    pub fn binds(&self) -> Option<Name> {
        match self {
            Stmt::Let { name, .. } | Stmt::Shuffle { name, .. } => Some(*name),
            Stmt::Atomic { result, .. } | Stmt::Fetch { result, .. } => *result,
            _ => None,
        }
    }

    /// Its own terms, those in the index of its place too, but not those of the statements inside it.
    pub fn terms(&self) -> Terms<'_> {
        let mut terms = self.stored().map_or_else(Terms::new, |(place, _)| place.index.terms());
        match self {
            Stmt::Store { value, .. }
            | Stmt::Copy { value, .. }
            | Stmt::Atomic { value, .. }
            | Stmt::Fetch { operand: value, .. }
            | Stmt::Let { value, .. }
            | Stmt::Declare { value, .. }
            | Stmt::If { condition: value, .. } => terms.push(value),
            Stmt::For { start, end, .. } => terms.extend([start, end]),
            Stmt::Shuffle { value, source, .. } => terms.extend([value, source]),
            Stmt::Await { .. } | Stmt::Barrier { .. } | Stmt::Comment(_) => {}
            Stmt::Unit { operands, .. } => terms.extend(operands),
        }
        terms
    }

    /// Replaces each of [`Stmt::terms`] for which `change` gives another.
    pub fn revise(&mut self, change: &mut dyn FnMut(&Term) -> Option<Term>) {
        let mut replace = |term: &mut Term| {
            if let Some(new) = change(term) {
                *term = new;
            }
        };
        match self {
            Stmt::Store { place, value, .. }
            | Stmt::Copy { place, value, .. }
            | Stmt::Atomic { place, value, .. }
            | Stmt::Fetch { place, operand: value, .. } => {
                place.index.terms_mut().chain([value]).for_each(replace)
            }
            Stmt::Let { value, .. } | Stmt::Declare { value, .. } | Stmt::If { condition: value, .. } => {
                replace(value)
            }
            Stmt::For { start, end, .. } => [start, end].into_iter().for_each(replace),
            Stmt::Shuffle { value, source, .. } => [value, source].into_iter().for_each(replace),
            Stmt::Await { .. } | Stmt::Barrier { .. } | Stmt::Comment(_) => {}
            Stmt::Unit { operands, .. } => operands.iter_mut().for_each(replace),
        }
    }

    /// Does [`Stmt::revise`] to every statement.
    pub fn revise_all(body: &mut [Stmt], change: &mut dyn FnMut(&Term) -> Option<Term>) {
        Stmt::walk_mut(body, &mut |stmt| stmt.revise(change));
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let (first, second) = match self {
            Stmt::For { body, .. } => (Some(body), None),
            Stmt::If { then, otherwise, .. } => (Some(then), Some(otherwise)),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let (first, second) = match self {
            Stmt::For { body, .. } => (Some(body), None),
            Stmt::If { then, otherwise, .. } => (Some(then), Some(otherwise)),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub fn has_barrier(&self) -> bool {
        matches!(self, Stmt::Barrier { .. }) || self.blocks().flatten().any(Stmt::has_barrier)
    }

    /// Visits every statement, parents first.
    pub fn walk<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
        for stmt in body.iter().take_while(|_| budget::affords(2)) {
            visit(stmt);
            stmt.blocks().for_each(|block| Stmt::walk(block, visit));
        }
    }

    pub fn walk_mut(body: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
        for stmt in body.iter_mut().take_while(|_| budget::affords(2)) {
            visit(stmt);
            stmt.blocks_mut().for_each(|block| Stmt::walk_mut(block, visit));
        }
    }

    pub fn walk_terms<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Term)) {
        Stmt::walk(body, &mut |stmt| stmt.terms().into_iter().for_each(|term| term.walk(visit)));
    }

    /// Visits every access with its type, and with whether it is a store.
    pub fn walk_places<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Place, &'a Dtype, bool)) {
        Stmt::walk(body, &mut |stmt| {
            for term in stmt.terms() {
                term.walk(&mut |node| {
                    if let TermKind::Load(place) = node.kind() {
                        visit(place, &node.dtype, false);
                    }
                });
            }
            if let Some((place, value)) = stmt.stored() {
                visit(place, &value.dtype, true);
            }
        });
    }

    /// The variables and the memory that some statement reads.
    pub fn names_read(body: &[Stmt]) -> BTreeSet<Name> {
        let mut names = BTreeSet::new();
        Stmt::walk_terms(body, &mut |term| names.extend(term.name_read()));
        names
    }
}
