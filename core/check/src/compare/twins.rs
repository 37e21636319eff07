//! Which accesses of two kernels correspond, and whether they touch the same cells.

use base::sets::{Aff, Set, Solved};
use base::{Name, budget};
use ir::kernel::Variable;
use rustc_hash::FxHashSet;

use super::Contrast;
use crate::model::primes::{FIRST, FIRST_TWIN};
use crate::model::{CellAccess, Indices, Instance, Model, Site, by_site, unequal};

impl<'a> Contrast<'a> {
    /// Whether this is an accumulator that no step can have disturbed, in each kernel that has it: scheduling has made
    /// it, or the step has just made it for a scan across a group.
    pub fn is_folded(&self, variable: &Name) -> bool {
        let [old, new] = [self.before, self.after].map(|model| model.kernel().variable(variable));
        let is_new_scan = || {
            new.and_then(Variable::temporary).is_some_and(|it| it.is_scan)
                && self.before.written.variable(variable).is_none()
        };
        old.or(new).is_some_and(Variable::is_accumulator)
            && (old.is_none() || self.before.is_hidden(variable))
            && (new.is_none() || self.after.is_hidden(variable) || is_new_scan())
    }

    /// The statement that holds the reduction of which `site` is a part, or else the site itself.
    pub(super) fn owner(&self, model: &Model, site: usize) -> usize {
        self.owners[usize::from(!std::ptr::eq(model, self.before))][site]
    }

    pub(super) fn owners_in(&self, model: &Model) -> Vec<usize> {
        let mut owners: Vec<usize> = (0..model.sites.len()).collect();
        for site in (0..owners.len()).rev() {
            let result =
                model.accesses_at(site).iter().find(|it| it.is_write && self.is_folded(&it.variable));
            let reader = result.and_then(|result| model.uses(&result.variable).rfind(|it| !it.is_write));
            if let Some(reader) = reader.filter(|reader| reader.site > site) {
                owners[site] = owners[reader.site];
            }
        }
        owners
    }

    /// Whether two sites are the same statement, before and after.
    fn corresponds(&self, old: usize, new: usize) -> bool {
        let root = |model: &'a Model, site: usize| model.sites[site].root();
        root(self.before, old) == root(self.after, new)
            && (!self.before.sites[old].is_reduction()
                || root(self.before, self.owner(self.before, old))
                    == root(self.after, self.owner(self.after, new)))
    }

    /// The sites of the later kernel that are the same statement.
    pub(super) fn counterparts(&self, old: usize) -> impl Iterator<Item = usize> {
        let candidates = self.after.sites_of(self.before.sites[old].root());
        budget::spend(candidates.len());
        candidates.iter().copied().filter(move |&new| self.corresponds(old, new))
    }

    /// The counterpart of a site, if each of the two is the other's only one.
    pub fn counterpart(&self, old: usize) -> Option<usize> {
        let mut all = self.counterparts(old);
        let new = all.next().filter(|_| all.next().is_none())?;
        let alike = self.before.sites_of(self.before.sites[old].root());
        alike.iter().all(|&other| other == old || !self.corresponds(other, new)).then_some(new)
    }

    fn are_twins(&self, old: &CellAccess, new: &CellAccess) -> bool {
        (old.variable, old.ordinal, old.is_write) == (new.variable, new.ordinal, new.is_write)
            && self.corresponds(old.site, new.site)
    }

    pub fn twins(&self, old: &'a CellAccess) -> impl Iterator<Item = &'a CellAccess> {
        let accesses = self.counterparts(old.site).flat_map(|new| self.after.accesses_at(new));
        accesses.filter(move |new| self.are_twins(old, new))
    }

    /// The cases of one write of the statement that `old` belongs to, in the later kernel.
    pub fn statement_twins(&self, old: &CellAccess) -> &'a [CellAccess] {
        let accesses = self.counterpart(old.site).map_or(&[][..], |new| self.after.accesses_at(new));
        accesses.chunk_by(|a, b| a.number == b.number).next_back().unwrap_or_default()
    }

    /// Whether two corresponding sites have the same iterations, in the same words and in as many loops.
    pub fn has_same_iterations(&self, old: &Site, new: &Site) -> bool {
        (&old.statement.inames, old.place.loops.len(), &old.domain, &old.point)
            == (&new.statement.inames, new.place.loops.len(), &new.domain, &new.point)
    }

    /// Whether the two are one access, in the same words.
    pub(super) fn is_kept(&self, old: &CellAccess, new: &CellAccess) -> bool {
        self.has_same_iterations(self.before.site(old), self.after.site(new))
            && (&old.cell, &old.radices, &old.domain) == (&new.cell, &new.radices, &new.domain)
            && self.are_twins(old, new)
    }

    /// Whether the sites of two accesses stand to each other as they did.
    pub(super) fn stand_as_before(&self, old: [&CellAccess; 2], new: [&CellAccess; 2]) -> bool {
        let relation = |[a, b]: [&Site; 2]| {
            let (a, b) = (&a.place, &b.place);
            (a.shared(b).len(), a.launch == b.launch, a.position.cmp(&b.position))
        };
        relation(old.map(|it| self.before.site(it))) == relation(new.map(|it| self.after.site(it)))
    }

    /// Accesses are in the order of the text, so how each stands to the next settles how any two stand.
    pub(super) fn is_untouched(&self, variable: &Name) -> bool {
        let [old, new] = [self.before, self.after].map(|model| model.uses(variable).collect::<Vec<_>>());
        self.are_all_kept(&old, &new)
            && (1..old.len()).all(|at| self.stand_as_before([old[at - 1], old[at]], [new[at - 1], new[at]]))
    }

    fn are_all_kept(&self, old: &[&CellAccess], new: &[&CellAccess]) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.is_kept(old, new))
    }

    /// Whether corresponding iterations touch the same cells, and each write happens as often as it did.
    pub(super) fn has_same_cells(&self, variable: &Name) -> Solved<bool> {
        for new in self.after.uses(variable) {
            let sites = self.before.sites_of(self.after.site(new).root()).iter();
            if !sites.flat_map(|&old| self.before.accesses_at(old)).any(|old| self.are_twins(old, new)) {
                return Ok(false);
            }
        }
        let uses: Vec<&CellAccess> = self.before.uses(variable).collect();
        let mut proved = FxHashSet::default();
        for own in by_site(&uses) {
            let Some(site) = self.counterpart(own[0].site) else { return Ok(false) };
            let new = self.uses_at(site, variable);
            let likeness = [
                self.before.likeness(own[0].site, own.iter().copied()),
                self.after.likeness(site, new.iter().copied()),
            ];
            if self.are_all_kept(own, &new) || !proved.insert(likeness) {
                continue;
            }
            for old in own {
                if !self.stays_on_its_cells(old)? || (old.is_write && !self.runs_as_often(old)?) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The accesses to `variable` of a site of the later kernel.
    pub(super) fn uses_at(&self, site: usize, variable: &Name) -> Vec<&'a CellAccess> {
        self.after.accesses_at(site).iter().filter(|access| access.variable == *variable).collect()
    }

    /// Whether the digits of the two mean the same, if either has any.
    pub fn has_same_radices(&self, a: &CellAccess, b: &CellAccess) -> Solved<bool> {
        let apart = unequal(a.radices.iter().cloned().zip(b.radices.iter().cloned()));
        Ok(a.radices.len() == b.radices.len()
            && (apart.pieces().is_empty() || !Set::overlap(&[&self.context.clone().into(), &apart])?))
    }

    /// The cells of an access of each kernel, in terms that mean the same in both. Digits can be compared with
    /// other indices where their radices have been fixed.
    pub fn comparable_cells(&self, a: &CellAccess, b: &CellAccess) -> Solved<Option<[Indices; 2]>> {
        if a.rank - a.radices.len() != b.rank - b.radices.len() {
            return Ok(None);
        }
        if self.has_same_radices(a, b)? {
            return Ok(Some([a.cell.clone(), b.cell.clone()]));
        }
        let context = Set::from(self.context.clone());
        let fixed =
            |radix: &Aff| context.min(radix).ok()?.filter(|least| context.max(radix) == Ok(Some(*least)));
        Ok(a.flat_cell(&fixed).zip(b.flat_cell(&fixed)).map(Into::into))
    }

    fn stays_on_its_cells(&self, old: &'a CellAccess) -> Solved<bool> {
        let (a, twins) = (self.before.instance(old, FIRST), self.twins(old).collect::<Vec<_>>());
        for new in &twins {
            let b = self.after.instance(new, FIRST_TWIN);
            let Some([ours, theirs]) = self.comparable_cells(old, new)? else { return Ok(false) };
            if !ours.iter().map(Option::is_some).eq(theirs.iter().map(Option::is_some)) {
                return Ok(false);
            }
            // An index that is the same coordinate of both origins, but for a constant, cannot have moved.
            let is_tied = |x: &Aff, y: &Aff| {
                a.site.point.iter().any(|(name, own)| {
                    x.offset_from(own).is_some_and(|by| {
                        b.site.coordinate(name).and_then(|it| y.offset_from(it)) == Some(by)
                    })
                })
            };
            let cells = ours.iter().flatten().zip(theirs.iter().flatten()).filter(|(x, y)| !is_tied(x, y));
            let moved = unequal(cells.map(|(x, y)| (a.aff(x), b.aff(y))));
            if !moved.pieces().is_empty()
                && Set::overlap(&[&self.link(&a, &b), &a.extent(), &b.extent(), &moved])?
            {
                return Ok(false);
            }
        }
        Ok(!twins.is_empty())
    }

    fn runs_as_often(&self, old: &'a CellAccess) -> Solved<bool> {
        let own = self.before.accesses_at(old.site).iter();
        let siblings = own.filter(|it| (it.variable, it.ordinal) == (old.variable, old.ordinal));
        let sides = [(self.before, siblings.collect::<Vec<_>>()), (self.after, self.twins(old).collect())];
        let mut names: Vec<&Name> = self.before.site(old).point.iter().map(|(name, _)| name).collect();
        names.retain(|name| sides[1].1.iter().all(|new| self.after.site(new).coordinate(name).is_some()));
        let mut points = [Set::empty(), Set::empty()];
        for ((model, accesses), points) in sides.iter().zip(&mut points) {
            for access in accesses {
                let [one, other] = model.pair(access, access);
                let own = one
                    .set(&access.domain)
                    .and(&one.named_point(&names).into())
                    .and(&self.context.clone().into());
                let again = other.extent().and(&other.named_point(&names).into());
                if Set::overlap(&[&own, &again, &one.differ(&other, &one.site.statement.inames)])? {
                    return Ok(false);
                }
                *points = points.or(&own.project_out(&one.vars())?);
            }
        }
        Ok(points[0] == points[1] || (points[0].is_subset(&points[1])? && points[1].is_subset(&points[0])?))
    }

    /// Where the iterations of the two correspond.
    pub(super) fn link(&self, old: &Instance, new: &Instance) -> Set {
        old.same_point(new).and(&self.context).into()
    }
}
