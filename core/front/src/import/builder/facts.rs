//! What is known of counters and sizes at a point of the nest.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::{BinaryOp, Expr, ExprKind, UnaryOp, affine_condition, piecewise};

use super::NestBuilder;

impl NestBuilder {
    /// Whether it reads no data.
    pub fn is_index(&self, expr: &Expr) -> bool {
        !expr.any(&|part| part.variable().is_some_and(|name| !self.indices.contains_key(name)))
    }

    /// Whether an index is affine here, case by case.
    pub fn is_affine(&self, index: &Expr) -> bool {
        piecewise(index, &self.context().into(), &|_| true).is_some()
    }

    /// Takes a condition to have this truth value, until [`Self::restore`] is given the result.
    pub fn suppose(&mut self, condition: &Expr, holds: bool) -> Basic {
        let narrowed = self.narrowed(&self.known, condition, holds);
        std::mem::replace(&mut self.known, narrowed)
    }

    pub fn restore(&mut self, known: Basic) {
        self.known = known;
    }

    /// Whether an index is never negative here.
    pub fn is_natural(&mut self, index: &Expr) -> bool {
        if let ExprKind::Binary(BinaryOp::Add | BinaryOp::Mul, left, right) = index.kind()
            && !self.is_affine(index)
        {
            return self.is_natural(left) && self.is_natural(right);
        }
        let negative = Expr::binary(BinaryOp::Lt, index.clone(), Expr::int(0));
        let is_never = |context: &Set| {
            context
                .and(&affine_condition(&negative, true, context, &|_| true)?)
                .is_empty()
                .ok()?
                .then_some(())
        };
        self.given_sizes(index, is_never).is_some()
    }

    /// The same index, with no cases if only one can arise here.
    pub(super) fn plainest(&mut self, index: Expr) -> Expr {
        let only_case = |context: &Set| match &piecewise(&index, context, &|_| true)?[..] {
            [(_, only)] => Some(Expr::from(only)),
            _ => None,
        };
        self.given_sizes(&index, only_case).unwrap_or(index)
    }

    /// If `find` finds nothing here, it is asked again with the sizes in `index` not negative. That is then assumed.
    fn given_sizes<T>(&mut self, index: &Expr, find: impl Fn(&Set) -> Option<T>) -> Option<T> {
        find(&self.context().into()).or_else(|| {
            let assumed = self.with_sizes_of(index);
            let found = (assumed != self.assumed).then(|| find(&self.known.and(&assumed).into()))??;
            self.assumed = assumed;
            Some(found)
        })
    }

    /// What is assumed, and that no size in `index` is negative.
    pub(super) fn with_sizes_of(&self, index: &Expr) -> Basic {
        let mut assumed = self.assumed.clone();
        index.walk(&mut |part| {
            if let Some(size) = part.as_var().filter(|name| self.indices.get(*name) == Some(&true)) {
                assumed = std::mem::take(&mut assumed).with(Constraint::ge(Aff::var(size), 0));
            }
        });
        assumed
    }

    pub(super) fn context(&self) -> Basic {
        self.known.and(&self.assumed)
    }

    /// Exactly where a condition has this truth value within `context`, unless it reads data or is not affine.
    pub(super) fn exactly(&self, context: &Basic, condition: &Expr, holds: bool) -> Option<Set> {
        affine_condition(condition, holds, &context.clone().into(), &|name: &Name| {
            self.indices.contains_key(name)
        })
    }

    /// `known`, and some of what follows from a condition's having this truth value.
    pub(super) fn narrowed(&self, known: &Basic, condition: &Expr, holds: bool) -> Basic {
        match condition.kind() {
            ExprKind::Unary(UnaryOp::Not, operand) => self.narrowed(known, operand, !holds),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if (*op == BinaryOp::And) == holds =>
            {
                self.narrowed(&self.narrowed(known, left, holds), right, holds)
            }
            _ => {
                self.exactly(known, condition, holds).map_or_else(|| known.clone(), |set| within(known, &set))
            }
        }
    }
}

/// A conjunction that holds wherever both do.
pub fn within(known: &Basic, set: &Set) -> Basic {
    known.and(&set.hull(known).unwrap_or_default())
}
