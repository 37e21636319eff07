//! Which write a read sees: exact array dataflow (Feautrier, 1991), found from the nearest writes outwards.

use std::cmp::Reverse;

use base::sets::{Basic, Set, Solved};
use base::sorting::Sorting;
use base::{Name, Prime};
use ir::kernel::Space;

use crate::model::primes::{RIVAL, WRITER};
use crate::model::{CellAccess, Instance, Model, Untiled, data_in};

/// The iterations of a read that see one write, or no write at all. The writer's variables carry the prime
/// [`WRITER`], and the reader's none.
pub struct Flow<'a> {
    pub write: Option<&'a CellAccess>,
    pub pairs: Set,
    /// One work-item runs both, in one iteration of the loops that they share.
    pub is_near: bool,
}

/// How to take a write whose condition is not affine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conditional {
    /// It happens where its condition holds. That can be followed only within one iteration.
    Followed,
    /// It always happens, and stores the old value where its condition fails.
    Rewrites,
}

/// The flows into `read` from the writes that `count`, where `context` holds. `None` if a condition or a loop bound
/// that depends on data could not be followed.
pub fn last_writes<'a>(
    model: &'a Model,
    read: &'a CellAccess,
    conditional: Conditional,
    count: &dyn Fn(&CellAccess) -> bool,
    context: &Basic,
) -> Solved<Option<Vec<Flow<'a>>>> {
    let writes: Vec<&CellAccess> = model.uses(&read.variable).filter(|it| it.is_write && count(it)).collect();
    let has_guard =
        conditional == Conditional::Followed && writes.iter().chain([&read]).any(|it| it.guard.is_some());
    let untiled = if has_guard { None } else { Untiled::new(model, &writes, read, context)? };
    let Some(untiled) = untiled else { return by_levels(model, read, conditional, count, context) };
    let reader = model.instance(read, Prime::NONE);
    let in_tiles = |flow: Flow| {
        let writer = flow.write.map(|write| model.instance(untiled.original(write), WRITER));
        let ends: Vec<Instance> = writer.into_iter().chain([reader]).collect();
        let pairs =
            ends.iter().fold(untiled.in_tiles(&flow.pairs, &ends), |pairs, end| pairs.and(&end.extent()));
        let mut is_near = flow.is_near;
        if let Some(writer) = writer.filter(|_| is_near) {
            let shared = writer.site.place.shared(&reader.site.place).iter().map(|it| &it.iname);
            is_near = pairs.is_subset(&writer.agree(&reader, shared).into())?;
        }
        Ok(Flow { write: writer.map(|it| it.access), pairs, is_near })
    };
    let flows = by_levels(&untiled.model, untiled.read(), conditional, &|_| true, context)?;
    flows.map(|flows| flows.into_iter().map(in_tiles).collect()).transpose()
}

/// [`last_writes`], loop by loop from the innermost.
fn by_levels<'a>(
    model: &'a Model,
    read: &'a CellAccess,
    conditional: Conditional,
    count: &dyn Fn(&CellAccess) -> bool,
    context: &Basic,
) -> Solved<Option<Vec<Flow<'a>>>> {
    let reader = model.instance(read, Prime::NONE);
    let follows = conditional == Conditional::Followed;
    let conditions: Vec<Name> = model.conditions.iter().map(|condition| condition.var).collect();
    let mut unseen =
        read.guard.as_ref().filter(|_| follows).unwrap_or(&read.domain).and(&context.clone().into());
    let mut flows = Vec::new();
    for rivals in candidates(model, &reader).chunk_by(|a, b| a.nearness == b.nearness) {
        let mut live = Vec::new();
        for candidate in rivals.iter().filter(|candidate| count(candidate.write)) {
            let (write, mut pairs) = (candidate.write, candidate.pairs(model, &reader));
            if !Set::overlap(&[&pairs, &unseen])? {
                continue;
            }
            if !data_in(model.kernel(), &write.domain).iter().all(|it| candidate.shares(model, it, &reader)) {
                return Ok(None);
            }
            if let Some(guard) = write.guard.as_ref().filter(|_| follows) {
                if candidate.carrier.is_some() || !is_steady(model, guard, write, &reader) {
                    return Ok(None);
                }
                pairs = pairs.and(&model.instance(write, WRITER).set(guard));
            }
            live.push((model.instance(write, WRITER), pairs));
        }
        for (writer, pairs) in &live {
            let last = pairs.and(&unseen).subtract(&overwritten(writer, pairs, &live)?)?;
            let is_near = rivals[0].carrier.is_none() && in_one_item(writer, &reader);
            flows.push(Flow { write: Some(writer.access), pairs: last.project_out(&conditions)?, is_near });
        }
        for (writer, pairs) in &live {
            unseen = unseen.subtract(&pairs.project_out(&writer.vars())?)?;
        }
        if unseen.pieces().is_empty() {
            break;
        }
    }
    flows.push(Flow { write: None, pairs: unseen.project_out(&conditions)?, is_near: true });
    flows.retain(|flow| !flow.pairs.pieces().is_empty());
    Ok(Some(flows))
}

/// The iterations of `read` in which no write to its cell can have come before.
pub fn unwritten(model: &Model, read: &CellAccess) -> Solved<Set> {
    let (mut unseen, reader) = (read.extent.clone(), model.instance(read, Prime::NONE));
    for candidate in candidates(model, &reader) {
        if unseen.pieces().is_empty() {
            break;
        }
        let pairs = candidate.pairs(model, &reader);
        if Set::overlap(&[&pairs, &unseen])? {
            let mut hidden = pairs.vars();
            hidden.retain(|name| !model.kernel().is_index(name));
            unseen = unseen.subtract(&pairs.project_out(&hidden)?)?;
        }
    }
    Ok(unseen)
}

/// The earlier writes of one access to the cell of a read, at one level.
struct EarlierWrite<'a> {
    write: &'a CellAccess,
    /// As in [`crate::model::Precedence`].
    carrier: Option<usize>,
    /// Writes that are nearer run after all that are not.
    nearness: [usize; 2],
}

impl EarlierWrite<'_> {
    fn pairs(&self, model: &Model, reader: &Instance) -> Set {
        let writer = model.instance(self.write, WRITER);
        let when = writer.levels(reader).into_iter().filter(|level| level.carrier == self.carrier);
        let meetings = writer.set(&self.write.domain).and(&writer.same_cell(reader).into());
        meetings.and(&when.map(|level| level.when).collect())
    }

    /// Whether a loop bound that is loaded from memory has one value for these writes and for the reader.
    fn shares(&self, model: &Model, bound: &Name, reader: &Instance) -> bool {
        let writer = model.instance(self.write, WRITER);
        let [setter] = model.uses(bound).filter(|it| it.is_write).collect::<Vec<_>>()[..] else {
            return false;
        };
        let place = &model.site(setter).place;
        let follows = |it: &Instance| {
            place.position < it.site.place.position && place.shared(&it.site.place).len() == place.loops.len()
        };
        // All work-items of a group load the same bound, unless it is set in a loop on one of their axes.
        let varies = model
            .coordinates(model.site(setter))
            .iter()
            .any(|(_, it)| place.items.iter().any(|axis| it.mentions(axis)));
        let is_common = in_one_item(&writer, reader) || (self.write.space == Space::Local && !varies);
        follows(&writer)
            && follows(reader)
            && is_common
            && self.carrier.is_none_or(|depth| depth >= place.loops.len())
    }
}

/// Whether only one work-item can have run both, given that they touch one cell.
fn in_one_item(writer: &Instance, reader: &Instance) -> bool {
    let (first, second) = (&writer.site.place, &reader.site.place);
    first.launch == second.launch && (writer.access.space == Space::Private || first.axes().next().is_none())
}

/// The nearest first.
fn candidates<'a>(model: &'a Model, reader: &Instance<'a>) -> Vec<EarlierWrite<'a>> {
    let mut candidates = Vec::new();
    for write in model.uses(&reader.access.variable).filter(|access| access.is_write) {
        let place = &model.site(write).place;
        let shared = place.shared(&reader.site.place).len();
        candidates.extend((0..shared).map(|at| EarlierWrite {
            write,
            carrier: Some(at),
            nearness: [at + 1, 0],
        }));
        if place.position < reader.site.place.position {
            let position = place.loops.get(shared).map_or(place.position, |outermost| outermost.position);
            candidates.push(EarlierWrite { write, carrier: None, nearness: [shared, position] });
        }
    }
    candidates.order_by_key(|candidate| Reverse(candidate.nearness));
    candidates
}

/// Whether the conditions in a write's guard have one value for it and for a reader in the same iteration.
fn is_steady(model: &Model, guard: &Set, write: &CellAccess, reader: &Instance) -> bool {
    let place = &model.site(write).place;
    let inner =
        place.loops[place.shared(&reader.site.place).len()..].iter().map(|enclosing| &enclosing.iname);
    let free: Vec<&Name> = inner.chain(place.axes().filter(|_| write.space != Space::Private)).collect();
    let mut conditions = model.conditions.iter().filter(|condition| guard.mentions(&condition.var));
    conditions.all(|condition| condition.varies_with.iter().all(|name| !free.contains(&name)))
}

/// Where one of `rivals` writes the cell after `writer` does.
fn overwritten(writer: &Instance, pairs: &Set, rivals: &[(Instance, Set)]) -> Solved<Set> {
    let mut lost = Set::empty();
    for (rival, theirs) in rivals {
        let later = Instance { prime: RIVAL, ..*rival };
        let theirs = later.in_place_of(rival.prime, theirs);
        for level in writer.levels(&later) {
            let after = theirs.and(&level.when.into());
            if Set::overlap(&[&after, pairs])? {
                lost = lost.or(&after.project_out(&later.vars())?);
            }
        }
    }
    Ok(lost)
}
