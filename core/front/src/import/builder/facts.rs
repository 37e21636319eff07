//! What is known of counters and sizes at a point of the nest.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp, affine_condition, piecewise};

use super::NestBuilder;

/// Counters and sizes stay below this, as every verdict supposes.
const LARGEST_SIZE: i64 = 1 << 28;

impl NestBuilder {
    /// Whether it reads no data.
    pub fn is_index(&self, expr: &Expr) -> bool {
        !expr.any(&|part| part.variable().is_some_and(|name| !self.indices.contains_key(name)))
    }

    /// Whether an index is affine here, case by case.
    pub fn is_affine(&self, index: &Expr) -> bool {
        piecewise(index, &self.context().into(), &|_| true).is_some()
    }

    pub fn is_affine_condition(&self, condition: &Expr) -> bool {
        self.exactly(&self.context(), condition, true).is_some()
    }

    /// The truth value of a condition that has no variable.
    pub fn decided(&self, condition: &Expr) -> Option<bool> {
        let is_constant = !condition.any(&|part| part.variable().is_some());
        let holds = is_constant.then(|| self.exactly(&Basic::default(), condition, true))??;
        holds.is_empty().ok().map(|is_empty| !is_empty)
    }

    /// Whether an index is made of counters and sizes alone, and of no other integer.
    pub fn is_of_sizes(&self, index: &Expr) -> bool {
        !index.any(&|part| part.variable().is_some_and(|name| !self.is_modest(name)))
    }

    fn is_modest(&self, name: &Name) -> bool {
        self.indices
            .get(name)
            .is_some_and(|is_size| *is_size || self.symbols.iter().all(|it| it.name != *name))
    }

    /// Whether a type holds every value that an index has here.
    pub fn is_within(&self, index: &Expr, dtype: Scalar) -> bool {
        let (least, most) = dtype.range();
        match index.as_int() {
            Some(value) => return dtype.holds(value.into()),
            None if index.as_var().is_some() && dtype == Scalar::I32 => return true,
            None => {}
        }
        let (mut context, mut names) = (self.context(), self.context().vars());
        index.walk(&mut |part| names.extend(part.as_var().filter(|name| !names.contains(name))));
        for name in names {
            let end = if self.is_modest(&name) { LARGEST_SIZE } else { 1 << 31 };
            context =
                context.with(Constraint::ge(Aff::var(name), -end)).with(Constraint::lt(Aff::var(name), end));
        }
        let context = Set::from(context);
        piecewise(index, &context, &|_| true).is_some_and(|cases| {
            cases.iter().all(|(case, value)| {
                let bounds = [Constraint::ge(value, least as i64), Constraint::le(value, most as i64)];
                bounds.iter().all(|bound| context.and(case).implies(bound) == Ok(true))
            })
        })
    }

    /// Assumes that a sum of sizes is not negative, unless it is no such sum or that cannot hold here.
    pub fn assume_natural(&mut self, index: &Expr) -> bool {
        let is_argument = |name: &Name| self.indices.contains_key(name) && self.is_parameter(name);
        let Some(sum) = index.to_aff().filter(|it| it.vars().iter().all(is_argument)) else { return false };
        let assumed = self.assumed.clone().with(Constraint::ge(sum, 0));
        let can_hold = self.known.and(&assumed).is_empty() == Ok(false);
        self.assumed = if can_hold { assumed } else { self.assumed.clone() };
        can_hold
    }

    /// Takes over what a copy of this builder has had to assume.
    pub fn adopt_assumptions(&mut self, copy: &NestBuilder) {
        let is_known = |it: &&Constraint| it.aff.vars().iter().all(|name| self.indices.contains_key(name));
        self.assumed = copy.assumed.constraints().iter().filter(is_known).cloned().collect();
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
    pub fn plainest(&mut self, index: Expr) -> Expr {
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
        entailed(condition, holds).into_iter().fold(known.clone(), |known, (part, holds)| {
            match self.exactly(&known, part, holds) {
                Some(set) => within(&known, &set),
                None => known,
            }
        })
    }
}

/// The parts of a condition whose truth values follow from its own, in order and each with that value.
pub fn entailed(condition: &Expr, holds: bool) -> Vec<(&Expr, bool)> {
    let (mut parts, mut pending) = (Vec::new(), vec![(condition, holds)]);
    while let Some((part, holds)) = pending.pop() {
        match part.kind() {
            ExprKind::Unary(UnaryOp::Not, operand) => pending.push((operand, !holds)),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if (*op == BinaryOp::And) == holds =>
            {
                pending.extend([(right, holds), (left, holds)])
            }
            _ => parts.push((part, holds)),
        }
    }
    parts
}

/// A conjunction that holds wherever both do.
pub fn within(known: &Basic, set: &Set) -> Basic {
    known.and(&set.hull(known).unwrap_or_default())
}
