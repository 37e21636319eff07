//! Turns what a target's expressions cannot hold into statements: lazy conditionals, and very deep terms.

use base::{Name, Span};
use ir::Abilities;
use ir::kernel::{BinaryOp, Dtype, Scalar, Space};
use ir::typed::{Index, Math, Place, Term, TermKind};

use crate::program::{Allocation, Routine, Stmt};
use crate::terms::fold::{literal, made};

pub fn into_statements(routine: &mut Routine, can: &Abilities) {
    let mut hoister = Hoister { can, temporaries: &mut routine.temporaries, count: 0, span: Span::NONE };
    hoister.block(&mut routine.body);
}

struct Hoister<'a> {
    can: &'a Abilities,
    temporaries: &'a mut Vec<Allocation>,
    count: usize,
    /// Of the statement at hand.
    span: Span,
}

impl Hoister<'_> {
    fn block(&mut self, block: &mut Vec<Stmt>) {
        for mut stmt in std::mem::replace(block, Vec::with_capacity(block.len())) {
            self.span = stmt.span();
            match &mut stmt {
                Stmt::Store { place, value, .. } => {
                    let place = place.map(&mut |index| self.whole(index, block));
                    self.store(&place, value, block);
                    continue;
                }
                Stmt::Atomic { .. } => stmt.revise(&mut |term| self.apart_from(&Stmt::old(), term, block)),
                _ => stmt.revise(&mut |term| self.term(term, block)),
            }
            stmt.blocks_mut().for_each(|inner| self.block(inner));
            block.push(stmt);
        }
    }

    /// What depends on an atomic place's content must stay within the loop that retries.
    fn apart_from(&mut self, old: &Name, term: &Term, out: &mut Vec<Stmt>) -> Option<Term> {
        if term.mentions(old) {
            term.revised(&mut |child| self.apart_from(old, child, out))
        } else {
            self.term(term, out)
        }
    }

    fn store(&mut self, place: &Place, value: &Term, out: &mut Vec<Stmt>) {
        let stmt = match self.branches(value) {
            Some([condition, if_true, if_false]) => {
                let (mut then, mut otherwise) = (Vec::new(), Vec::new());
                let condition = self.whole(&condition, out);
                self.store(place, &if_true, &mut then);
                self.store(place, &if_false, &mut otherwise);
                Stmt::If { condition, then, otherwise, span: self.span }
            }
            None => Stmt::Store { place: place.clone(), value: self.whole(value, out), span: self.span },
        };
        out.push(stmt);
    }

    fn whole(&mut self, term: &Term, out: &mut Vec<Stmt>) -> Term {
        self.term(term, out).unwrap_or_else(|| term.clone())
    }

    /// `None` if the term stays as it is.
    fn term(&mut self, term: &Term, out: &mut Vec<Stmt>) -> Option<Term> {
        if self.branches(term).is_some() {
            return Some(self.chosen(term, out));
        }
        let revised = term.revised(&mut |child| self.term(child, out));
        let value = revised.as_ref().unwrap_or(term);
        if self.can.deepest_term.is_none_or(|deepest| value.size().depth <= deepest) {
            return revised;
        }
        Some(self.named(value, out))
    }

    fn chosen(&mut self, term: &Term, out: &mut Vec<Stmt>) -> Term {
        let place = Place::new(self.fresh("chosen"), Index::Axes(Vec::new()));
        self.temporaries.push(Allocation::new(place.variable, Space::Private, term.dtype.clone()));
        self.store(&place, term, out);
        made(TermKind::Load(place), term.dtype.clone())
    }

    #[inline(never)]
    fn named(&mut self, value: &Term, out: &mut Vec<Stmt>) -> Term {
        let name = self.fresh("part");
        out.push(Stmt::Let { name, value: value.clone(), span: self.span });
        made(TermKind::Var(name), value.dtype.clone())
    }

    fn branches(&self, term: &Term) -> Option<[Term; 3]> {
        if self.can.has_lazy_choice { None } else { branches(term) }
    }

    fn fresh(&mut self, stem: &str) -> Name {
        self.count += 1;
        Name::new(format!("{stem}.{}", self.count))
    }
}

/// The condition and the two values of a term that needs an `if` statement.
fn branches(term: &Term) -> Option<[Term; 3]> {
    let truth = |value| literal(value, Scalar::Bool);
    match term.kind() {
        TermKind::If { condition, then, otherwise } => {
            let selectable = !matches!(term.dtype, Dtype::Struct(_)) && term.dtype.lanes() <= 4;
            let eager = selectable && is_harmless(then) && is_harmless(otherwise);
            (!eager).then(|| [condition.clone(), then.clone(), otherwise.clone()])
        }
        TermKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
            if right.any(&|part| matches!(part.kind(), TermKind::If { .. }) && branches(part).is_some()) =>
        {
            let (left, right) = (left.clone(), right.clone());
            Some(if *op == BinaryOp::And { [left, right, truth(0)] } else { [left, truth(1), right] })
        }
        _ => None,
    }
}

/// Whether a term is cheap and indexes no memory, so that `select` may evaluate it needlessly.
fn is_harmless(term: &Term) -> bool {
    use Math::*;
    !term.any(&|part| match part.kind() {
        TermKind::Load(place) => !place.index.terms().is_empty(),
        TermKind::Math(function, _) => {
            !matches!(function, Abs | Min | Max | Real | Imag | Quotient | Remainder)
        }
        TermKind::Binary(op, ..) => *op == BinaryOp::Pow,
        _ => false,
    })
}
