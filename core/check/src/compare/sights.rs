//! Following each read of an anchor back to the write or the input that it sees. See [`super::values`].

use base::sets::{Aff, Set, TooHard};
use base::{Name, Prime, budget};
use ir::kernel::Role;

use super::Contrast;
use crate::flow::{Conditional, last_writes};
use crate::model::primes::{self, READER, TERM, WRITER};
use crate::model::{CellAccess, Instance, Model};

/// One way in which a value reaches an anchor.
#[derive(Clone)]
pub struct Sight<'a> {
    /// An access of the anchor itself.
    pub anchor: Instance<'a>,
    /// The anchor's read, then the read of each statement that is looked through.
    pub reads: Vec<Instance<'a>>,
    /// What the last of those sees. With none it is an input, or was never written.
    pub write: Option<Instance<'a>>,
    pub pairs: Set,
    /// The first read stands for the old value that a conditional write leaves in place.
    pub(super) is_implicit: bool,
    pub(super) exact: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Supplier<'a> {
    Statement(&'a Name),
    Input(&'a Name),
    Unwritten,
}

impl<'a> Sight<'a> {
    pub fn last_read(&self) -> &Instance<'a> {
        &self.reads[self.reads.len() - 1]
    }

    /// The first temporary that the value passes through, if any statement is looked through.
    pub fn copy(&self, model: &Model) -> Option<&'a CellAccess> {
        let mut reads = self.reads.iter().map(|read| read.access);
        reads.find(|access| model.is_scratch(access)).filter(|_| self.reads.len() > 1)
    }

    pub fn is_unwritten(&self, model: &Model) -> bool {
        self.write.is_none() && model.is_scratch(self.last_read().access)
    }

    pub(super) fn source(&self, model: &Model) -> Supplier<'a> {
        match self.write {
            Some(write) => Supplier::Statement(write.site.root()),
            None if self.is_unwritten(model) => Supplier::Unwritten,
            None => Supplier::Input(&self.last_read().access.variable),
        }
    }

    /// Which iteration or element of its source it sees.
    pub(super) fn coordinates(&self) -> Vec<(Name, Aff)> {
        let read = self.last_read();
        match &self.write {
            Some(write) => write.site.point.iter().map(|(name, value)| (*name, write.aff(value))).collect(),
            None => {
                let first = read.access.cell.iter().take(read.access.rank).enumerate();
                first
                    .filter_map(|(axis, index)| {
                        Some((Name::new(axis.to_string()), read.aff(index.as_ref()?)))
                    })
                    .collect()
            }
        }
    }
}

pub enum Impasse<'a> {
    TooHard,
    /// The conditions of this variable's writes cannot be followed.
    Conditional(&'a Name),
    /// A copy reads a variable whose dataflow is not known.
    Opaque(&'a CellAccess),
}

impl From<TooHard> for Impasse<'_> {
    fn from(_: TooHard) -> Self {
        Impasse::TooHard
    }
}

pub struct Tracer<'c, 'a> {
    pub comparison: &'c Contrast<'a>,
    pub model: &'a Model,
    pub other: &'a Model,
    pub open: &'c [&'a Name],
    /// The variables whose conditional writes are taken as [`Conditional::Rewrites`].
    pub rewritten: &'c [&'a Name],
}

impl<'a> Tracer<'_, 'a> {
    pub fn all(&self) -> Result<Vec<Sight<'a>>, Impasse<'a>> {
        let mut sights = Vec::new();
        for access in self.model.accesses.iter().filter(|access| self.open.contains(&&access.variable)) {
            let is_implicit =
                access.is_write && access.guard.is_some() && self.rewritten.contains(&&access.variable);
            let owner = self.comparison.owner(self.model, access.site);
            let is_idle = self.model.site(access).is_output() && !self.is_written(&access.variable);
            if (access.is_write && !is_implicit) || is_idle || !self.is_anchor(owner) {
                continue;
            }
            let own = self.model.accesses_at(owner).first().unwrap_or(access);
            let anchor = self.model.instance(own, READER);
            let exact = !(is_implicit && self.model.is_scratch(access));
            let start =
                Sight { anchor, reads: Vec::new(), write: None, pairs: Set::universe(), is_implicit, exact };
            self.follow(start, &anchor, access, TERM, &mut sights)?;
        }
        Ok(sights)
    }

    fn is_written(&self, variable: &Name) -> bool {
        self.model.is_written(variable) || self.other.is_written(variable)
    }

    fn is_anchor(&self, site: usize) -> bool {
        let site = &self.model.sites[site];
        // A step that changes what a copy writes may also change what its iterations stand for.
        let is_open_copy = |model: &Model| {
            let copies = model
                .sites_of(site.root())
                .iter()
                .filter(|&&at| model.sites[at].statement.role == Role::Staging);
            copies
                .flat_map(|&at| model.accesses_at(at))
                .any(|a| a.is_write && self.open.contains(&&a.variable))
        };
        !self.other.sites_of(site.root()).is_empty() && !is_open_copy(self.model) && !is_open_copy(self.other)
    }

    /// Extends `sight` by a read of `statement` or of one of its reductions, whose variables then take `prime`.
    fn follow(
        &self,
        mut sight: Sight<'a>,
        statement: &Instance<'a>,
        access: &'a CellAccess,
        prime: Prime,
        found: &mut Vec<Sight<'a>>,
    ) -> Result<(), Impasse<'a>> {
        if self.comparison.obstacle(&access.variable).is_some() {
            return Err(Impasse::Opaque(access));
        }
        let is_term = access.site != statement.access.site;
        let read = self.model.instance(access, if is_term { prime } else { statement.prime });
        if is_term {
            // The terms of a scan lack the coordinate of its sweep, so they cannot be told apart.
            sight.exact &= statement.coordinates(&read).len() == statement.site.point.len();
            sight.pairs = sight
                .pairs
                .and(&statement.set(&statement.site.domain))
                .and(&statement.same_point(&read).into());
        }
        let (write_prime, term_prime) = primes::link(sight.reads.len()).ok_or(TooHard)?;
        sight.reads.push(read);
        sight.exact &= access.domain == access.extent;

        let rewrites = self.rewritten.contains(&&access.variable);
        let conditional = if rewrites { Conditional::Rewrites } else { Conditional::Followed };
        let flows = last_writes(self.model, access, conditional, &self.comparison.context)?;
        for flow in flows.ok_or(Impasse::Conditional(&access.variable))? {
            let write = flow.write.map(|write| self.model.instance(write, write_prime));
            let mut pairs = read.set(&flow.pairs);
            if let Some(write) = &write {
                pairs = write.in_place_of(WRITER, &pairs);
            }
            let mut next =
                Sight { write, pairs: Set::intersection(&[&sight.pairs, &pairs])?, ..sight.clone() };
            next.exact &= flow.write.is_none_or(|write| write.domain == write.extent);
            match write {
                _ if next.pairs.pieces().is_empty() => {}
                Some(copy) if !self.is_anchor(copy.access.site) => {
                    next.exact &= !rewrites || copy.access.guard.is_none();
                    for input in self.inputs(copy.access.site) {
                        self.follow(next.clone(), &copy, input, term_prime, found)?;
                    }
                }
                _ => found.push(next),
            }
        }
        Ok(())
    }

    /// The reads of a statement and of its reductions.
    fn inputs(&self, site: usize) -> impl Iterator<Item = &'a CellAccess> {
        budget::spend(site / 4);
        let parts = (0..=site).filter(move |&part| self.comparison.owner(self.model, part) == site);
        let accesses = parts.flat_map(|part| self.model.accesses_at(part));
        accesses.filter(|access| !access.is_write && !self.comparison.trusts(&access.variable))
    }
}
