//! Turns what a WGSL expression cannot hold into statements: lazy conditionals, and very deep terms.

use base::{Name, Span};
use ir::kernel::{BinaryOp, Dtype, Scalar, Space};
use ir::typed::{Index, Math, Place, Term, TermKind};

use crate::emit::fold::{lanes_of, literal, made};
use crate::lower::{Launch, Memory, Stmt};

/// Validators refuse an expression that is a few times as deep as this.
const MAX_DEPTH: usize = 40;

pub(super) fn hoist(launch: &mut Launch) {
    let mut hoister = Hoister { temporaries: &mut launch.temporaries, count: 0, span: Span::NONE };
    launch.body = hoister.block(&launch.body);
}

struct Hoister<'a> {
    temporaries: &'a mut Vec<Memory>,
    count: usize,
    /// Of the statement at hand.
    span: Span,
}

impl Hoister<'_> {
    fn block(&mut self, block: &[Stmt]) -> Vec<Stmt> {
        let mut out = Vec::with_capacity(block.len());
        for stmt in block {
            self.statement(stmt, &mut out);
        }
        out
    }

    fn statement(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) {
        let mut stmt = stmt.clone();
        match &mut stmt {
            Stmt::Store { place, value, span } => {
                self.span = *span;
                let place = place.map(&mut |index| self.term(index, out));
                return self.store(&place, value, out);
            }
            Stmt::Atomic { place, old, value, span, .. } => {
                self.span = *span;
                *place = place.map(&mut |index| self.term(index, out));
                *value = self.apart_from(old, value, out);
            }
            Stmt::Let { value, span, .. } => {
                self.span = *span;
                *value = self.term(value, out);
            }
            Stmt::For { start, end, body, span, .. } => {
                self.span = *span;
                (*start, *end) = (self.term(start, out), self.term(end, out));
                *body = self.block(body);
            }
            Stmt::If { condition, then, otherwise, span } => {
                self.span = *span;
                *condition = self.term(condition, out);
                (*then, *otherwise) = (self.block(then), self.block(otherwise));
            }
            Stmt::Barrier { .. } | Stmt::Comment(_) => {}
        }
        out.push(stmt);
    }

    /// What depends on an atomic place's content must stay within the loop that retries.
    fn apart_from(&mut self, old: &Name, term: &Term, out: &mut Vec<Stmt>) -> Term {
        if term.any(&|part| matches!(part.kind(), TermKind::Var(name) if name == old)) {
            term.map(&mut |child| self.apart_from(old, child, out))
        } else {
            self.term(term, out)
        }
    }

    fn store(&mut self, place: &Place, value: &Term, out: &mut Vec<Stmt>) {
        let stmt = match branches(value) {
            Some([condition, if_true, if_false]) => {
                let (mut then, mut otherwise) = (Vec::new(), Vec::new());
                let condition = self.term(&condition, out);
                self.store(place, &if_true, &mut then);
                self.store(place, &if_false, &mut otherwise);
                Stmt::If { condition, then, otherwise, span: self.span }
            }
            None => Stmt::Store { place: place.clone(), value: self.term(value, out), span: self.span },
        };
        out.push(stmt);
    }

    fn term(&mut self, term: &Term, out: &mut Vec<Stmt>) -> Term {
        if branches(term).is_some() {
            let (name, dtype) = (self.fresh("chosen"), term.dtype.clone());
            let index = Index::Axes(Vec::new());
            let place = Place { variable: name, index, path: Vec::new(), span: Span::NONE };
            let space = Space::Private;
            self.temporaries.push(Memory { name, space, dtype, length: None, written: true, atomic: false });
            self.store(&place, term, out);
            return made(TermKind::Load(place), term.dtype.clone());
        }
        let value = term.map(&mut |child| self.term(child, out));
        if !is_deeper(&value, MAX_DEPTH) {
            return value;
        }
        let name = self.fresh("part");
        out.push(Stmt::Let { name, value, span: self.span });
        made(TermKind::Var(name), term.dtype.clone())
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
            let selectable = !matches!(term.dtype, Dtype::Struct(_)) && lanes_of(&term.dtype) <= 4;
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

fn is_deeper(term: &Term, depth: usize) -> bool {
    depth == 0 || term.children().into_iter().any(|child| is_deeper(child, depth - 1))
}
