//! Conflicting accesses that nothing orders.

use base::sets::{Aff, Constraint, Point, Set, Solved};
use base::sorting::Sorting;
use base::{Name, budget};
use ir::kernel::{Space, Tag};

use crate::model::primes::BARRIER;
use crate::model::{Barrier, CellAccess, Instance, Model, Precedence, conflicts, levels, unequal};

const MAX_UNSURE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Between {
    Groups,
    Items,
    Lanes,
}

pub struct Race<'a> {
    pub between: Between,
    pub write: Instance<'a>,
    pub other: Instance<'a>,
    /// Their iterations that nothing orders, as far as the indices are known.
    pub pairs: Set,
    pub point: Point,
}

impl Race<'_> {
    pub fn is_exact(&self) -> bool {
        self.write.access.exact && self.other.access.exact
    }

    /// Whether it happens whatever the data.
    pub fn is_sure(&self) -> bool {
        is_sure(self.write.access, self.other.access)
    }

    /// It is between atomic updates that are not known to commute, and counts only if their order shows.
    pub fn is_atomic(&self) -> bool {
        self.write.access.atomic && self.other.access.atomic
    }
}

fn is_sure(a: &CellAccess, b: &CellAccess) -> bool {
    [a, b].iter().all(|it| it.exact && it.guard.is_none()) && !(a.atomic && b.atomic)
}

/// For each variable, one sure race if it has any, and otherwise the first few that depend on data.
pub fn races(model: &Model) -> Solved<Vec<Race<'_>>> {
    let mut races = Vec::new();
    for variable in model.variables().filter(|variable| !model.is_hidden(variable)) {
        let uses = model.sampled(model.uses(variable).filter(|access| is_parallel(model, access)));
        let launches = uses.chunk_by(|a, b| model.site(a).place.launch == model.site(b).place.launch);
        let pairs = launches.flat_map(|uses| conflicts(uses.iter().copied()));
        let pairs = pairs.filter(|(a, b)| a.is_write && !(a.atomic && model.commute(a, b)));
        let mut pairs: Vec<_> = pairs.take_while(|_| budget::affords(16)).collect();
        pairs
            .order_by_key(|(a, b)| (!is_sure(a, b), a.atomic && b.atomic, !(a.exact && b.exact), b.is_write));
        let first = races.len();
        for (write, other) in pairs {
            races.extend(race(model, model.pair(write, other))?);
            if races[first..].iter().any(Race::is_sure) || races.len() == first + MAX_UNSURE {
                break;
            }
        }
    }
    Ok(races)
}

/// Whether other work-items or lanes run at the same time and share its memory.
fn is_parallel(model: &Model, access: &CellAccess) -> bool {
    let place = &model.site(access).place;
    (access.space != Space::Private && place.axes().next().is_some())
        || place.loops.iter().any(|enclosing| enclosing.tag == Tag::Vec)
}

fn race<'a>(model: &Model, [write, other]: [Instance<'a>; 2]) -> Solved<Option<Race<'a>>> {
    let place = &write.site.place;
    let meetings = write.same_launch(&other).and(&write.same_cell(&other).into());
    // Copies of one iteration all store the same value.
    let distinct = match write.access.site == other.access.site && other.access.is_write {
        true => unequal(write.coordinates(&other)),
        false => Set::universe(),
    };
    // Most pairs fail on their indices alone, before the bounds of their loops are looked at.
    if !Set::overlap(&[&meetings, &distinct])? {
        return Ok(None);
    }
    let extents = [write.extent(), other.extent()];
    let pairs = |apart: Set| Set::intersection(&[&meetings, &distinct, &extents[0], &extents[1], &apart]);
    for between in [Between::Groups, Between::Items, Between::Lanes] {
        let unordered = match between {
            Between::Groups => pairs(write.differ(&other, &place.groups))?,
            Between::Items => {
                let apart =
                    write.differ(&other, &place.items).and(&write.agree(&other, &place.groups).into());
                unsynchronized(model, &write, &other, pairs(apart)?)?
            }
            // Lanes add their terms to an accumulator, and make their atomic updates, one after another.
            Between::Lanes if model.commute(write.access, other.access) => continue,
            Between::Lanes if write.access.atomic && other.access.atomic => continue,
            Between::Lanes => pairs(crossing_lanes(&write, &other).or(&crossing_lanes(&other, &write)))?,
        };
        if unordered.pieces().is_empty() {
            continue;
        }
        if let Some(point) = model.example(&unordered, &[write.vars(), other.vars()].concat())? {
            return Ok(Some(Race { between, write, other, pairs: unordered, point }));
        }
    }
    Ok(None)
}

/// Where `low` is in a lower lane than `high`, and would not also come first if all lanes ran each statement at once.
fn crossing_lanes(low: &Instance, high: &Instance) -> Set {
    let moment = |instance: &Instance| (instance.site.place.position, instance.access.is_write);
    if moment(low) < moment(high) {
        return Set::empty();
    }
    let is_vec =
        |level: &Precedence| level.carrier.is_some_and(|depth| low.site.place.loops[depth].tag == Tag::Vec);
    low.levels(high).into_iter().filter(is_vec).map(|level| level.when).collect()
}

/// The pairs, of two work-items in one group, with no barrier between them.
fn unsynchronized(model: &Model, a: &Instance, b: &Instance, pairs: Set) -> Solved<Set> {
    let orders = |barrier: &&Barrier| {
        barrier.place.launch == a.site.place.launch
            && (barrier.written.is_some() || a.access.space == Space::Local)
    };
    let barriers: Vec<&Barrier> = model.barriers.iter().filter(orders).collect();
    if barriers.is_empty() || pairs.pieces().is_empty() {
        return Ok(pairs);
    }
    let mut unordered = pairs.and(&a.simultaneous(b));
    for (first, second) in [(a, b), (b, a)] {
        for level in first.levels(second) {
            if barriers.iter().any(|barrier| always_separates(barrier, first, second, &level)) {
                continue;
            }
            let mut open = pairs.and(&level.when.into()).pruned()?;
            for barrier in &barriers {
                if !open.pieces().is_empty() {
                    open = open.subtract(&separated(model, barrier, first, second)?)?;
                }
            }
            unordered = unordered.or(&open);
        }
    }
    Ok(unordered)
}

/// Whether the barrier follows `first` in the same iteration and precedes `second`, or the mirror image.
fn always_separates(barrier: &Barrier, first: &Instance, second: &Instance, level: &Precedence) -> bool {
    let (at, first, second) = (&barrier.place, &first.site.place, &second.site.place);
    let (follows, precedes) = (first.position < at.position, at.position < second.position);
    let [with_first, with_second] = [first, second].map(|place| at.shared(place).len() == at.loops.len());
    match level.carrier {
        Some(depth) => at.loops.len() > depth && ((follows && with_first) || (precedes && with_second)),
        None => follows && precedes && (with_first || with_second),
    }
}

/// Where some iteration of the barrier lies between the two.
fn separated(model: &Model, barrier: &Barrier, first: &Instance, second: &Instance) -> Solved<Set> {
    let at = &barrier.place;
    let is_loop = |name: &Name| at.loops.iter().any(|enclosing| enclosing.iname == *name);
    let mut reached = Set::empty();
    let beside =
        model.sites.iter().filter(|it| !it.is_output() && it.place.shared(at).len() == at.loops.len());
    let own =
        barrier.written.map(|index| &model.kernel().statements[index]).filter(|it| it.predicates.is_empty());
    let own = own.map(|statement| (statement, statement.domain.and(&at.grid)));
    for (statement, domain) in beside.map(|site| (&site.statement, site.domain.clone())).chain(own) {
        let mut hidden = statement.inames.clone();
        hidden.retain(|name| !is_loop(name) && !at.groups.contains(name));
        reached = reached.or(&domain.project_out(&hidden)?);
    }
    let own = |name: &Name| Aff::var(name.primed(BARRIER));
    let mut between =
        reached.substitute(&|name| (is_loop(name) || at.groups.contains(name)).then(|| own(name)));
    for group in &at.groups {
        between = between.with(Constraint::eq(own(group), first.var(group)));
    }
    let ends = [first, second].map(|instance| (&instance.site.place, instance.prime));
    for (earlier, later) in [(ends[0], (at, BARRIER)), ((at, BARRIER), ends[1])] {
        between = between.and(&levels(earlier, later).into_iter().map(|level| level.when).collect());
    }
    let names = at.loops.iter().map(|enclosing| &enclosing.iname).chain(&at.groups);
    between.project_out(&names.map(|name| name.primed(BARRIER)).collect::<Vec<_>>())
}
