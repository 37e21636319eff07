//! Ways through lowered statements.

use base::{Span, budget};
use ir::kernel::Dtype;
use ir::typed::{Place, Term, TermKind};

use super::program::Stmt;

impl Stmt {
    /// About the bytes of a statement, without its terms.
    pub const WEIGHT: usize = 192;

    /// `body` under a condition, which may be a constant.
    pub fn when(condition: Term, body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        match condition.as_int() {
            Some(0) => Vec::new(),
            Some(_) => body,
            None => vec![Stmt::If { condition, then: body, otherwise: Vec::new(), span }],
        }
    }

    /// Its own terms, those in the index of its place too, but not those of the statements inside it.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Stmt::Store { place, value, .. } | Stmt::Atomic { place, value, .. } => {
                [place.index.terms(), vec![value]].concat()
            }
            Stmt::Let { value: only, .. } | Stmt::If { condition: only, .. } => vec![only],
            Stmt::For { start, end, .. } => vec![start, end],
            Stmt::Barrier { .. } | Stmt::Comment(_) => Vec::new(),
        }
    }

    /// Replaces each of [`Stmt::terms`].
    pub fn map_terms(&mut self, change: &mut dyn FnMut(&Term) -> Term) {
        match self {
            Stmt::Store { place, value, .. } | Stmt::Atomic { place, value, .. } => {
                (*place, *value) = (place.map(change), change(value))
            }
            Stmt::Let { value: only, .. } | Stmt::If { condition: only, .. } => *only = change(only),
            Stmt::For { start, end, .. } => (*start, *end) = (change(start), change(end)),
            Stmt::Barrier { .. } | Stmt::Comment(_) => {}
        }
    }

    pub fn blocks(&self) -> Vec<&Vec<Stmt>> {
        match self {
            Stmt::For { body, .. } => vec![body],
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            Stmt::For { body, .. } => vec![body],
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    pub fn has_barrier(&self) -> bool {
        matches!(self, Stmt::Barrier { .. }) || self.blocks().into_iter().flatten().any(Stmt::has_barrier)
    }

    /// Visits every statement, parents first.
    pub fn walk<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
        for stmt in body.iter().take_while(|_| budget::affords(2)) {
            visit(stmt);
            stmt.blocks().into_iter().for_each(|block| Stmt::walk(block, visit));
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
            if let Stmt::Store { place, value, .. } | Stmt::Atomic { place, value, .. } = stmt {
                visit(place, &value.dtype, true);
            }
        });
    }
}
