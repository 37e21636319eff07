//! Whether two kernels compute the same.
//!
//! Iterations correspond when their origins are equal. Each variable is settled by the cheapest of
//! three tests that applies: its accesses are unchanged; they touch the same cells and every
//! dependence keeps its direction; or, in [`values`], every read sees the same write.

mod anchor;
mod flips;
mod open;
mod sights;
mod twins;
mod values;

use std::collections::BTreeSet;

use base::Name;
use base::sets::{Aff, Basic, Constraint, Point, Solved, TooHard};
use ir::kernel::{Role, Variable};

pub use anchor::Difference;
pub use flips::Flip;
pub use open::{has_no_open_order, settled};
pub use sights::Sight;

use crate::model::{CellAccess, Model};

#[derive(Clone)]
pub struct Contrast<'a> {
    pub before: &'a Model,
    pub after: &'a Model,
    /// What both kernels may assume of the sizes.
    pub context: Basic,
    /// For each site of either model, its [`Self::owner`].
    owners: [Vec<usize>; 2],
}

/// A variable whose reads may see other writes than they did.
pub struct Suspect {
    pub variable: Name,
    /// It has the same accesses, but some run in another order.
    has_same_cells: bool,
}

pub enum Conclusion<'a> {
    Same,
    /// These reads see other writes than they did.
    Differs(Vec<Difference<'a>>),
    /// An update whose order matters has changed places with another access.
    Flipped(Box<Flip<'a>>),
    /// It cannot be told, because of this access.
    Unknown(&'a CellAccess),
}

impl<'a> Contrast<'a> {
    pub fn new(before: &'a Model, after: &'a Model) -> Self {
        let mut context = before.kernel().assumptions.and(&after.kernel().assumptions);
        let first_name = |value: &Variable| *value.former.first().map_or(&value.name, |former| &former.name);
        for old in before.kernel().variables.iter().filter(|variable| variable.is_value()) {
            let mut values = after.kernel().variables.iter().filter(|variable| variable.is_value());
            if let Some(new) = values.find(|new| first_name(new) == first_name(old)) {
                context = context.with(Constraint::eq(Aff::var(old.name), Aff::var(new.name)));
            }
        }
        let mut comparison = Self { before, after, context, owners: Default::default() };
        comparison.owners = [before, after].map(|model| comparison.owners_in(model));
        comparison
    }

    /// The variables that the first two tests leave open. These tests need only the region that differs.
    /// The `racing` variables race in both kernels, so their reads see no write in particular.
    pub fn suspects(&self, racing: &[&Name]) -> Solved<Vec<Suspect>> {
        let variables: BTreeSet<&Name> = self.before.variables().chain(self.after.variables()).collect();
        let mut suspects = Vec::new();
        for variable in variables.into_iter().filter(|it| !self.trusts(it) && !self.is_untouched(it)) {
            let has_same_cells = self.has_same_cells(variable)?;
            if !has_same_cells || !(racing.contains(&variable) || self.keeps_dependences(variable)?) {
                suspects.push(Suspect { variable: *variable, has_same_cells });
            }
        }
        Ok(suspects)
    }

    /// Whether the suspects are temporaries that are only reused in another order, so that each read sees the write
    /// that it saw. No output or copy leads from such a variable to others, so the models need hold only its uses.
    /// Such models know no sizes, so a difference where a loop is empty is left for the whole kernels to excuse.
    pub fn are_only_reused(&self, suspects: &'a [Suspect]) -> bool {
        let is_plain = |Suspect { variable, has_same_cells }: &Suspect| {
            let is_plain_in = |model: &&Model| {
                model
                    .uses(variable)
                    .all(|it| model.is_scratch(it) && model.site(it).statement.role != Role::Staging)
            };
            *has_same_cells
                && self.obstacle(variable).is_none()
                && [self.before, self.after].iter().all(is_plain_in)
        };
        let open: Vec<&Name> = suspects.iter().map(|suspect| &suspect.variable).collect();
        suspects.iter().all(is_plain) && matches!(values::compare(self, &open), Ok(Conclusion::Same))
    }

    /// What has become of the `suspects`, given the models of the whole kernels.
    pub fn outcome(&self, suspects: &'a [Suspect], racing: &[&Name]) -> Solved<Conclusion<'a>> {
        let (opaque, open): (Vec<_>, Vec<_>) =
            suspects.iter().partition(|it| self.obstacle(&it.variable).is_some());
        let open: Vec<&Name> = open.iter().map(|suspect| &suspect.variable).collect();
        let mut outcome = self.by_values(&open);
        if let (Err(TooHard), Some(flipped)) = (&outcome, suspects.iter().find(|it| it.has_same_cells)) {
            let flip = self.flips(&flipped.variable, &|_| true, 1)?.into_iter().next().ok_or(TooHard)?;
            // One size is far easier than all, and is enough to show a change.
            let point = self.before.example(&flip.pairs, &[])?.ok_or(TooHard)?;
            let narrow = Self { context: self.context.and(&self.at_sizes(&point)), ..self.clone() };
            outcome = narrow.by_values(&open).and_then(|found| match found {
                Conclusion::Differs(_) => Ok(found),
                _ => Err(TooHard),
            });
        }
        let mut outcome = outcome?;
        if let Conclusion::Differs(differences) = &mut outcome {
            differences.retain(|difference| !difference.passes_through(racing));
            if differences.is_empty() {
                outcome = Conclusion::Same;
            }
        }
        if let Conclusion::Differs(_) = outcome {
            return Ok(outcome);
        }
        // Where dataflow analysis is closed to a variable, any of its flips may decide.
        for suspect in opaque.iter().filter(|suspect| suspect.has_same_cells) {
            let mut flips = self.flips(&suspect.variable, &|_| true, usize::MAX)?.into_iter();
            if let Some(flip) = flips.find(|flip| flip.is_exact() && flip.is_atomic()) {
                return Ok(Conclusion::Flipped(Box::new(flip)));
            }
        }
        Ok(match (outcome, opaque.first().and_then(|suspect| self.obstacle(&suspect.variable))) {
            (Conclusion::Same, Some(access)) => Conclusion::Unknown(access),
            (outcome, _) => outcome,
        })
    }

    /// A copy may carry along cells that nobody uses, so one that reads something else is followed to its uses.
    fn by_values(&self, open: &[&'a Name]) -> Solved<Conclusion<'a>> {
        let mut open = open.to_vec();
        loop {
            let outcome = values::compare(self, &open)?;
            let Conclusion::Differs(differences) = &outcome else { return Ok(outcome) };
            let filled = |difference: &Difference| {
                let (sight, _) = difference.old.as_ref().or(difference.new.as_ref())?;
                let copy = Some(sight.anchor.site).filter(|site| site.statement.role == Role::Staging)?;
                let mut accesses =
                    self.after.sites_of(copy.root()).iter().flat_map(|&at| self.after.accesses_at(at));
                let target = &accesses.find(|access| access.is_write)?.variable;
                (!open.contains(&target) && self.obstacle(target).is_none()).then_some(target)
            };
            match differences.iter().map(filled).collect::<Option<Vec<_>>>() {
                Some(targets) => open.extend(targets),
                None => return Ok(outcome),
            }
        }
    }

    /// Fixes the sizes of both kernels to those in `point`.
    pub fn at_sizes(&self, point: &Point) -> Basic {
        let sizes = self.before.sizes.iter().chain(&self.after.sizes);
        sizes.filter_map(|size| Some(Constraint::eq(Aff::var(size), *point.get(size)?))).collect()
    }

    /// An access that keeps dataflow analysis away from a variable that is written.
    pub fn obstacle(&self, variable: &Name) -> Option<&'a CellAccess> {
        let mut uses = self.after.uses(variable).chain(self.before.uses(variable));
        let is_written = uses.clone().any(|access| access.is_write);
        uses.find(|access| is_written && (access.atomic || !access.has_known_cell()))
    }
}
