//! Dependences that a later kernel does not keep.

use std::collections::hash_map::Entry;

use base::Name;
use base::sets::{Basic, Set, Solved};
use rustc_hash::FxHashMap;

use super::Contrast;
use crate::model::primes::{FIRST_TWIN, SECOND_TWIN};
use crate::model::{CellAccess, Instance, Model, Precedence, by_site, conflicts, data_in, samples};

/// Pairs of conflicting accesses, of which `first` used to run before `second` and no longer does.
#[derive(Clone)]
pub struct Flip<'a> {
    pub first: Instance<'a>,
    pub second: Instance<'a>,
    /// The same two in the later kernel.
    pub twins: [Instance<'a>; 2],
    /// The depth of the loop that used to order them.
    pub carrier: Option<usize>,
    pub pairs: Set,
}

impl Flip<'_> {
    pub fn is_exact(&self) -> bool {
        self.first.access.exact && self.second.access.exact
    }
}

/// In a nest of fewer loops, finding its [`Ties`] costs more than it saves.
const MIN_TIED_LOOPS: usize = 7;

/// For pairs of an earlier and a later site, the inames that have one value in corresponding iterations. That
/// follows from their origins, but only digit by digit. As equations it spares every later question that search.
#[derive(Default)]
struct Ties(FxHashMap<[usize; 2], Vec<Name>>);

impl Ties {
    /// The equations between the two ends of a dependence and their twins.
    fn of(&mut self, contrast: &Contrast, old: [&CellAccess; 2], twins: [&Instance; 2]) -> Solved<Basic> {
        let mut equations = Basic::default();
        for (old, new) in contrast.before.pair(old[0], old[1]).iter().zip(twins) {
            if new.site.place.loops.len() < MIN_TIED_LOOPS {
                continue;
            }
            let names = match self.0.entry([old.access.site, new.access.site]) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Self::find(contrast, old, new)?),
            };
            equations = equations.and(&old.agree(new, &*names));
        }
        Ok(equations)
    }

    fn find(contrast: &Contrast, old: &Instance, new: &Instance) -> Solved<Vec<Name>> {
        let (one, twin) = (iterations(old, contrast.before)?, iterations(new, contrast.after)?);
        let (linked, mut names) = (contrast.link(old, new), Vec::new());
        for name in old.site.statement.inames.iter().filter(|it| new.site.statement.inames.contains(it)) {
            let sets = [&old.agree(new, &names).into(), &linked, &one, &twin, &old.differ(new, [name])];
            names.extend((!Set::overlap(&sets)?).then_some(*name));
        }
        Ok(names)
    }
}

/// The iterations of its site, for any values of the bounds that are loaded from memory.
fn iterations(instance: &Instance, model: &Model) -> Solved<Set> {
    instance.set(&instance.site.domain).project_out(&data_in(model.kernel(), &instance.site.domain))
}

/// The accesses of a site to one variable, and the site's only counterpart.
type Matched<'s, 'a> = (&'s [&'a CellAccess], usize);

impl<'a> Contrast<'a> {
    /// Whether every dependence on a variable, which has the same cells in both kernels, keeps its direction.
    pub(super) fn keeps_dependences(&self, variable: &Name) -> Solved<bool> {
        Ok(self.keeps_every_order(variable)? || self.flips(variable, &|_| true, 1)?.is_empty())
    }

    /// The sites of these accesses with their counterparts, if each has one and those stand in the same order.
    fn matched<'s>(&self, uses: &'s [&'a CellAccess]) -> Option<Vec<Matched<'s, 'a>>> {
        let sites = by_site(uses).into_iter().map(|own| Some((own, self.counterpart(own[0].site)?)));
        sites.collect::<Option<Vec<_>>>().filter(|sites| sites.is_sorted_by(|a, b| a.1 < b.1))
    }

    /// Whether all iterations of the statements that use the variable keep their order, whatever they touch, as they
    /// do when a loop is split. It is not asked where the dependences themselves make fewer questions.
    fn keeps_every_order(&self, variable: &Name) -> Solved<bool> {
        let uses: Vec<&CellAccess> = self.before.uses(variable).collect();
        let Some(sites) = self.matched(&uses) else { return Ok(false) };
        let sites = samples(&sites, |(own, new)| [self.before.stance(own[0].site), self.after.stance(new)]);
        let mut pairs = conflicts(uses.iter().copied());
        if uses.iter().copied().chain(self.after.uses(variable)).any(|access| access.atomic)
            || pairs.nth(2 * sites.len().pow(2)).is_none()
        {
            return Ok(false);
        }
        let mut ties = Ties::default();
        for ((a, x), (b, y)) in sites.iter().flat_map(|first| sites.iter().map(move |second| (first, second)))
        {
            let [first, second] = self.before.pair(a[0], b[0]);
            let [x, y] = self.twin_instances([x, y].map(|&site| &self.after.accesses_at(site)[0]));
            let is_kept = [(&first, &x), (&second, &y)]
                .iter()
                .all(|(old, new)| self.has_same_iterations(old.site, new.site));
            if is_kept && self.stand_as_before([a[0], b[0]], [x.access, y.access]) {
                continue;
            }
            let (before, not_before) = (first.before(&second), y.before(&x).or(&x.simultaneous(&y)));
            if before.pieces().is_empty() || not_before.pieces().is_empty() {
                continue;
            }
            let (one, other) = (iterations(&first, self.before)?, iterations(&second, self.before)?);
            let (twin, other_twin) = (iterations(&x, self.after)?, iterations(&y, self.after)?);
            let tied = ties.of(self, [a[0], b[0]], [&x, &y])?;
            let linked = self.link(&first, &x).and(&self.link(&second, &y)).and(&tied.into());
            if Set::overlap(&[&linked, &one, &other, &twin, &other_twin, &before, &not_before])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The dependences between `chosen` accesses to `variable` that the later kernel, with the same accesses, does
    /// not keep. Of pairs that are alike only some are given, and the search ends once it has as many as are `wanted`.
    pub fn flips(
        &self,
        variable: &Name,
        chosen: &dyn Fn(&CellAccess) -> bool,
        wanted: usize,
    ) -> Solved<Vec<Flip<'a>>> {
        let mut uses: Vec<&CellAccess> = self.before.uses(variable).filter(|access| chosen(access)).collect();
        if let Some(sites) = self.matched(&uses) {
            let likeness = |(own, new): Matched<'_, 'a>| {
                let old = self.before.likeness(own[0].site, own.iter().copied());
                [old, self.after.likeness(new, self.uses_at(new, variable))]
            };
            uses = samples(&sites, likeness).into_iter().flat_map(|(own, _)| own.iter().copied()).collect();
        }
        let (mut flips, mut ties) = (Vec::new(), Ties::default());
        for (a, b) in conflicts(uses).filter(|(a, b)| !self.before.may_swap(a, b)) {
            for twins @ [x, y] in self.twins(a).flat_map(|x| self.twins(b).map(move |y| [x, y])) {
                if !(self.is_kept(a, x) && self.is_kept(b, y) && self.stand_as_before([a, b], twins)) {
                    let [x, y] = self.twin_instances(twins);
                    let tied = ties.of(self, [a, b], [&x, &y])?;
                    flips.extend(self.reversals([a, b], twins, |x, y| tied.and(&x.same_cell(y)))?);
                }
            }
            if flips.len() >= wanted {
                break;
            }
        }
        Ok(flips)
    }

    fn twin_instances(&self, [first, second]: [&'a CellAccess; 2]) -> [Instance<'a>; 2] {
        [self.after.instance(first, FIRST_TWIN), self.after.instance(second, SECOND_TWIN)]
    }

    /// The dependences from one access to another whose twins do not run in that order. `only` narrows them, given
    /// those twins.
    pub(super) fn reversals(
        &self,
        old: [&'a CellAccess; 2],
        new: [&'a CellAccess; 2],
        only: impl FnOnce(&Instance, &Instance) -> Basic,
    ) -> Solved<Vec<Flip<'a>>> {
        let ([first, second], twins @ [x, y]) = (self.before.pair(old[0], old[1]), self.twin_instances(new));
        let mut not_before = y.before(&x).or(&x.simultaneous(&y));
        if new.iter().all(|access| access.atomic) {
            not_before = not_before.or(&x.same_launch(&y).and(&x.differ(&y, x.site.place.axes())));
        }
        let orders = first.levels(&second);
        if orders.is_empty() || not_before.pieces().is_empty() {
            return Ok(Vec::new());
        }
        let (mut one, other, same_cell) = (first.extent(), second.extent(), first.same_cell(&second));
        // Atomic updates in different work-items had no order to keep. For those that commute, only rounding is at stake.
        if old.iter().all(|access| access.atomic) && !self.before.commute(old[0], old[1]) {
            one = one
                .subtract(&first.same_launch(&second).and(&first.differ(&second, first.site.place.axes())))?;
        }
        let mut levels = Vec::new();
        for Precedence { carrier, when } in orders {
            let when = Set::from(same_cell.and(&when));
            if Set::overlap(&[&when, &one, &other])? {
                levels.push((carrier, when));
            }
        }
        if levels.is_empty() {
            return Ok(Vec::new());
        }
        let linked = self.link(&first, &x).and(&self.link(&second, &y)).and(&only(&x, &y).into());
        let (twin, other_twin) = (x.extent(), y.extent());
        let mut flips = Vec::new();
        for (carrier, when) in levels {
            let pairs = Set::intersection(&[&when, &linked, &one, &other, &twin, &other_twin, &not_before])?;
            flips.extend((!pairs.pieces().is_empty()).then_some(Flip {
                first,
                second,
                twins,
                carrier,
                pairs,
            }));
        }
        Ok(flips)
    }

    /// An update of floats that the script has set free, and that has changed places with another.
    pub fn reordered_update(&self, variable: &Name) -> Solved<Option<&'a CellAccess>> {
        let updates = self.before.uses(variable).filter(|it| it.is_write && self.before.rounds(it));
        for (a, b) in conflicts(updates).filter(|(a, b)| self.before.may_swap(a, b)) {
            for twins @ [x, y] in self.twins(a).flat_map(|x| self.twins(b).map(move |y| [x, y])) {
                let is_kept = self.is_kept(a, x) && self.is_kept(b, y) && self.stand_as_before([a, b], twins);
                if !is_kept && !self.reversals([a, b], twins, |x, y| x.same_cell(y))?.is_empty() {
                    return Ok(Some(a));
                }
            }
        }
        Ok(None)
    }
}
