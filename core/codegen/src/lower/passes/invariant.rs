//! Moves index arithmetic that a loop does not change out of it. WebAssembly engines leave that to the producer.

use std::collections::BTreeSet;

use base::{Name, Span};
use ir::kernel::Dtype;
use ir::typed::{Math, Term, TermKind};

use crate::program::Stmt;
use crate::terms::fold::made;
use crate::terms::integer::Sum;

pub fn hoist(block: &mut Vec<Stmt>) {
    hoist_in(block, &mut 0);
}

/// Inner loops go first, so what leaves one can go on to leave the next.
fn hoist_in(block: &mut Vec<Stmt>, count: &mut usize) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| hoist_in(inner, count));
        if let Stmt::For { var, body, .. } = &mut stmt {
            let mut varying = BTreeSet::new();
            varying.insert(*var);
            Stmt::walk(body, &mut |stmt| {
                if let Stmt::Let { name, .. } | Stmt::For { var: name, .. } = stmt {
                    varying.insert(*name);
                }
            });
            let mut invariants = Invariants { varying, hoisted: Vec::new(), count };
            invariants.block(body);
            block.extend(invariants.hoisted.into_iter().map(|(name, value)| Stmt::Let {
                name,
                value,
                span: Span::NONE,
            }));
        }
        block.push(stmt);
    }
}

struct Invariants<'a> {
    varying: BTreeSet<Name>,
    hoisted: Vec<(Name, Term)>,
    count: &'a mut usize,
}

impl Invariants<'_> {
    fn block(&mut self, block: &mut [Stmt]) {
        for stmt in block {
            stmt.revise(&mut |term| Some(self.term(term)));
            if matches!(stmt, Stmt::If { .. }) {
                stmt.blocks_mut().for_each(|inner| self.block(inner));
            }
        }
    }

    /// The constant of a sum stays behind, so that the copies of an unrolled access share one variable.
    fn term(&mut self, term: &Term) -> Term {
        if term.dtype != Dtype::I32 {
            return term.map(&mut |child| self.term(child));
        }
        let Sum { parts, constant } = Sum::of(term);
        let (fixed, varying): (Vec<_>, Vec<_>) = parts.into_iter().partition(|(part, _)| self.is_fixed(part));
        let fixed = self.named(Sum { parts: fixed, constant: 0 }.term());
        let mut sum = Sum { parts: Vec::new(), constant }.plus(&fixed, 1);
        for (part, factor) in varying {
            sum.parts.push((part.map(&mut |child| self.term(child)), factor));
        }
        sum.term()
    }

    /// Whether a term has one value throughout the loop, and cannot trap if it is evaluated needlessly.
    fn is_fixed(&self, term: &Term) -> bool {
        !term.any(&|part| match part.kind() {
            TermKind::Var(name) => self.varying.contains(name),
            TermKind::Load(_) => true,
            TermKind::Math(Math::Quotient | Math::Remainder, args) => {
                args[1].as_int().is_none_or(|by| by <= 0)
            }
            _ => false,
        })
    }

    fn named(&mut self, value: Term) -> Term {
        if value.children().is_empty() {
            return value;
        }
        let known = self.hoisted.iter().find(|(_, other)| *other == value).map(|(name, _)| *name);
        let name = known.unwrap_or_else(|| {
            *self.count += 1;
            let name = Name::new(format!("invariant.{}", self.count));
            self.hoisted.push((name, value));
            name
        });
        made(TermKind::Var(name), Dtype::I32)
    }
}
