//! Which variables two kernels use alike.
//!
//! Iterations correspond when their origins are equal. A variable is settled if its accesses are unchanged, or if
//! they touch the same cells and every dependence keeps its direction. `prove` then need not follow its loads.

mod flips;
mod open;
mod twins;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use base::sets::{Aff, Basic, Constraint, Point, Solved};
use base::sorting::Gathering;
use base::{Name, budget};
use ir::kernel::{BinaryOp, Expr, Kernel, Variable};
use ir::typed::{Math, Term, TermKind};
use rustc_hash::FxHashSet;

pub use flips::Flip;
pub use open::{has_no_open_order, open_order};

use crate::model::Model;

pub struct Contrast<'a> {
    pub before: &'a Model,
    pub after: &'a Model,
    /// What both kernels may assume of the sizes.
    pub context: Basic,
    /// For each site of either model, its [`Self::owner`].
    owners: [Vec<usize>; 2],
    /// What either kernel writes, even outside its model.
    written: OnceCell<FxHashSet<Name>>,
}

/// A variable whose reads may see other writes than they did.
pub struct Suspect {
    pub variable: Name,
    /// It has the same accesses, but some run in another order.
    pub has_same_cells: bool,
}

/// What two kernels assume, and that a size which has been renamed is still the same.
pub fn common_context([before, after]: [&Kernel; 2]) -> Basic {
    let mut context = before.assumptions.and(&after.assumptions);
    for old in before.variables.iter().filter(|variable| variable.is_value()) {
        let mut values = after.variables.iter().filter(|variable| variable.is_value());
        if let Some(new) = values.find(|new| new.first_name() == old.first_name()) {
            context = context.with(Constraint::eq(Aff::var(old.name), Aff::var(new.name)));
        }
    }
    context
}

impl<'a> Contrast<'a> {
    /// `known` is what may be assumed besides.
    pub fn new(before: &'a Model, after: &'a Model, known: &Basic) -> Self {
        let context = common_context([before.kernel(), after.kernel()]).and(known);
        let mut contrast =
            Self { before, after, context, owners: Default::default(), written: OnceCell::new() };
        contrast.owners = [before, after].map(|model| contrast.owners_in(model));
        contrast
    }

    pub fn variables(&self) -> BTreeSet<&'a Name> {
        self.before.variables().chain(self.after.variables()).gather()
    }

    /// The variables that are not settled. To find them takes only the region that differs.
    /// The `racing` variables race in both kernels, so they have no dependences to keep.
    pub fn suspects(&self, racing: &[&Name]) -> Solved<Vec<Suspect>> {
        let mut suspects = Vec::new();
        for variable in self.variables().into_iter().filter(|it| !self.is_folded(it)) {
            let is_alike = self.is_declared_alike(variable);
            if is_alike && self.is_untouched(variable) {
                continue;
            }
            let has_same_cells = is_alike && self.has_same_cells(variable)?;
            if !has_same_cells || !(racing.contains(&variable) || self.keeps_dependences(variable)?) {
                suspects.push(Suspect { variable: *variable, has_same_cells });
            }
        }
        Ok(suspects)
    }

    /// Whether it starts with the same values in both, and outlasts both or neither.
    pub fn is_declared_alike(&self, variable: &Name) -> bool {
        let [old, new] = [self.before, self.after].map(|model| {
            let holder = model.holder(variable)?;
            let table = holder
                .table()
                .map(|table| (table, holder.axes.iter().map(|it| &it.length).collect::<Vec<_>>()));
            Some((holder.temporary().is_some(), &holder.dtype, table))
        });
        old == new
    }

    /// Whether it is an input or a table that neither kernel writes.
    pub fn is_never_written(&self, variable: &Name) -> bool {
        let written = self.written.get_or_init(|| {
            let mut written = FxHashSet::default();
            for kernel in [self.before.kernel(), self.after.kernel()] {
                budget::spend(kernel.statements.len());
                let targets = kernel.statements.iter().flat_map(|it| it.targets()).filter_map(Expr::variable);
                let names = |it: &'a Variable| it.former.iter().map(|former| former.name).chain([it.name]);
                written.extend(targets.filter_map(|name| kernel.variable(name)).flat_map(names));
            }
            written
        });
        !written.contains(variable)
    }

    /// Whether the sign of a zero can decide more than the sign of another zero.
    pub fn tells_zeros_apart(&self) -> bool {
        let tells = |term: &Term| match term.kind() {
            TermKind::Binary(BinaryOp::Div, _, divisor) => divisor.as_number().is_none(),
            TermKind::Binary(BinaryOp::Pow, _, exponent) => exponent.as_int().is_none_or(|power| power < 0),
            TermKind::Math(Math::Copysign | Math::Atan2 | Math::Atan2pi | Math::Rsqrt | Math::Tgamma, _) => {
                true
            }
            TermKind::Math(_, args) => {
                args.iter().any(|it| it.dtype.element().is_some_and(|it| it.is_complex()))
            }
            _ => false,
        };
        let sites = self.before.sites.iter().chain(&self.after.sites);
        let terms = sites.flat_map(|it| {
            it.effect.predicates.iter().chain(it.effect.stores.iter().map(|(_, value)| value))
        });
        terms.into_iter().any(|term| term.any(&tells))
    }

    /// The sizes of both models, each once.
    pub fn sizes(&self) -> Vec<Name> {
        let later = self.after.sizes.iter().filter(|size| !self.before.sizes.contains(size));
        self.before.sizes.iter().chain(later).copied().collect()
    }

    /// Fixes the sizes of both kernels to those in `point`.
    pub fn at_sizes(&self, point: &Point) -> Basic {
        self.sizes()
            .iter()
            .filter_map(|size| Some(Constraint::eq(Aff::var(size), *point.get(size)?)))
            .collect()
    }
}
