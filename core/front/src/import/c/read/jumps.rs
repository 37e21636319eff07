//! The conditions under which a statement does not go on to the next.

use ir::kernel::{Expr, ExprKind};

use crate::import::builder::{both, either, negation};
use crate::import::c::syntax::Target;

/// No assignment changes a condition, and no two hold together.
#[derive(Default)]
pub struct Jumps {
    pub to: Vec<(Target, Expr)>,
    /// One of them is always taken.
    pub is_certain: bool,
}

pub fn constant(holds: bool) -> Expr {
    ExprKind::Bool(holds).into()
}

impl Jumps {
    pub fn always(target: Target, span: base::Span) -> Self {
        Self { to: vec![(target, constant(true).at(span))], is_certain: true }
    }

    /// Where none is taken.
    pub fn goes_on(&self) -> Expr {
        negation(
            &self.to.iter().fold(constant(self.is_certain), |any, (_, condition)| either(&any, condition)),
        )
    }

    /// Removes those that have arrived at `target`, and says where they are taken.
    pub fn take(&mut self, target: Target) -> Expr {
        let Some(at) = self.to.iter().position(|(other, _)| *other == target) else { return constant(false) };
        self.is_certain = false;
        self.to.remove(at).1
    }

    pub fn add(&mut self, target: Target, condition: Expr) {
        match self.to.iter_mut().find(|(other, _)| *other == target) {
            Some((_, earlier)) => *earlier = either(earlier, &condition),
            None if condition == constant(false) => {}
            None => self.to.push((target, condition)),
        }
    }

    /// Adds those of code that runs only where `reach` holds.
    pub fn add_within(&mut self, reach: &Expr, inner: Jumps) {
        inner.to.into_iter().for_each(|(target, condition)| self.add(target, both(reach, &condition)));
    }

    /// Adds those of code that runs wherever none is taken so far.
    pub fn add_later(&mut self, later: Jumps) {
        let is_alone = |target: Target| self.to.iter().all(|(other, _)| *other == target);
        let reach = if later.to.iter().all(|(target, _)| is_alone(*target)) {
            constant(true)
        } else {
            self.goes_on()
        };
        self.is_certain |= later.is_certain;
        self.add_within(&reach, later);
    }
}
