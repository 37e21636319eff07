//! What a routine supposes of its sizes without saying so, such as `m <= lda`.
//!
//! Fortran forbids a subscript outside its bounds, so the sizes that would make one are ruled out by `assumptions`. That
//! is not done where it would leave a loop next to no iterations: the subscript is then at fault, and the checker says so.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar, affine_condition};

use super::loops::FLAG;
use crate::import::builder::entailed;
use crate::import::nest::{Construct, ConstructKind, NestVariable, SourceNest, Visibility};

pub fn assume_bounds(nest: &mut SourceNest) {
    let is_size = |it: &&NestVariable| it.visibility == Visibility::Value && it.dtype == Some(Scalar::I32);
    let sizes = nest.variables.iter().filter(is_size).map(|it| it.name).collect();
    let assumed = nest.assumptions.clone();
    let mut walk =
        Walk { variables: &nest.variables, sizes, counters: Vec::new(), checked: Vec::new(), assumed };
    walk.block(&nest.body, &Known { facts: Basic::default(), is_all: true });
    nest.assumptions = walk.assumed;
}

/// What holds at a point of the nest.
#[derive(Clone)]
struct Known {
    facts: Basic,
    /// The point is reached whenever they hold.
    is_all: bool,
}

impl Known {
    fn within(&self, set: &Set, is_exact: bool) -> Self {
        let facts = self.facts.and(&set.hull(&self.facts).unwrap_or_default());
        Self { facts, is_all: self.is_all && is_exact }
    }
}

struct Walk<'a> {
    variables: &'a [NestVariable],
    sizes: Vec<Name>,
    /// Those of the loops around this point.
    counters: Vec<Name>,
    /// The sizes that the routine has compared with data, as BLAS does to reject a bad one.
    checked: Vec<Name>,
    assumed: Basic,
}

impl Walk<'_> {
    fn block(&mut self, block: &[Construct], known: &Known) {
        for Construct { kind, .. } in block {
            match kind {
                ConstructKind::Loop { counter, domain, body, .. } => {
                    self.counters.push(*counter);
                    let is_exact =
                        domain.pieces().len() == 1 && domain.vars().iter().all(|it| self.is_index(it));
                    self.block(body, &known.within(domain, is_exact));
                    self.counters.pop();
                }
                ConstructKind::Branch { condition, then, otherwise } => {
                    self.test(condition, known);
                    // Data may keep the branch from just the iterations that would leave an array. The flag of an
                    // `exit` is not counted: it stands around a whole body, which the first iteration runs.
                    let is_data = |part: &Expr| {
                        part.variable().is_some_and(|it| !self.is_index(it) && !it.starts_with(FLAG))
                    };
                    if !self.counters.is_empty() && condition.any(&is_data) {
                        continue;
                    }
                    self.block(then, &self.narrowed(known, condition, true));
                    self.block(otherwise, &self.narrowed(known, condition, false));
                }
                ConstructKind::Keep { value, .. } => self.test(value, known),
                ConstructKind::Assign { target, value, .. } => {
                    [target, value].into_iter().for_each(|it| self.expr(it, known))
                }
                ConstructKind::Call { targets, value } => {
                    targets.iter().chain([value]).for_each(|it| self.expr(it, known))
                }
            }
        }
    }

    fn is_index(&self, name: &Name) -> bool {
        self.sizes.contains(name) || self.counters.contains(name)
    }

    fn test(&mut self, condition: &Expr, known: &Known) {
        condition.walk(&mut |part| {
            if let ExprKind::Binary(BinaryOp::Lt, size, least) = part.kind()
                && self.counters.is_empty()
                && least.any(&|it| it.variable().is_some())
            {
                self.checked.extend(size.as_var());
            }
        });
        self.expr(condition, known);
    }

    fn narrowed(&self, known: &Known, condition: &Expr, holds: bool) -> Known {
        entailed(condition, holds).into_iter().fold(known.clone(), |known, (part, holds)| {
            let set = affine_condition(part, holds, &known.facts.clone().into(), &|name| self.is_index(name));
            let is_exact = set.as_ref().is_some_and(|it| it.pieces().len() == 1);
            known.within(&set.unwrap_or_else(Set::universe), is_exact)
        })
    }

    fn expr(&mut self, expr: &Expr, known: &Known) {
        match expr.kind() {
            ExprKind::If { condition, then, otherwise } => {
                self.expr(condition, known);
                self.expr(then, &self.narrowed(known, condition, true));
                return self.expr(otherwise, &self.narrowed(known, condition, false));
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.expr(left, known);
                return self.expr(right, &self.narrowed(known, left, *op == BinaryOp::And));
            }
            ExprKind::Index { array, indices, .. } => {
                let shape =
                    self.variables.iter().find(|it| it.name == *array).map_or(&[][..], |it| &it.shape);
                for (subscript, length) in indices.iter().zip(shape) {
                    let (first, end) = match subscript.kind() {
                        ExprKind::Slice { start: Some(first), stop: Some(end), .. } => {
                            (first.to_aff(), end.to_aff())
                        }
                        _ => (subscript.to_aff(), subscript.to_aff().map(|it| it + 1)),
                    };
                    let room =
                        length.as_ref().and_then(Expr::to_aff).zip(end).map(|(length, end)| length - end);
                    first.into_iter().chain(room).for_each(|room| _ = self.require(room, known));
                }
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.expr(child, known));
    }

    /// Assumes what keeps `room` from being negative, if anything sensible does.
    fn require(&mut self, room: Aff, known: &Known) -> Option<()> {
        let (context, vars) = (known.facts.and(&self.assumed), room.vars());
        let is_open = vars.iter().all(|name| self.is_index(name) && !self.checked.contains(name));
        (is_open && context.implies(&Constraint::ge(&room, 0)) == Ok(false)).then_some(())?;
        let least = Name::new("room.");
        let graph = known.facts.clone().with(Constraint::eq(Aff::var(least), &room));
        let mut others = graph.vars();
        others.retain(|name| *name != least && !self.sizes.contains(name));
        let is_empty = |set: &Basic| Set::from(set.clone()).is_empty() != Ok(false);
        let busy = self.counters.iter().fold(context, |busy, counter| {
            Some(busy.clone().with(Constraint::ge(Aff::var(counter), 2)))
                .filter(|it| !is_empty(it))
                .unwrap_or(busy)
        });
        let mut bounds = graph.shadow(&others).ok()?.bounds(&least).lower;
        // Small sizes may be just those for which the point is not reached.
        bounds.retain(|bound| known.is_all || bound.terms().iter().any(|(_, factor)| *factor < 0));
        let needed = bounds
            .iter()
            .map(|bound| Constraint::ge(bound, 0))
            .find(|it| !is_empty(&busy.clone().with(it.clone())))?;
        self.assumed = self.assumed.clone().with(needed).gist(&Basic::default()).ok()?;
        Some(())
    }
}
