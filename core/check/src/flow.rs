//! Which write a read sees: exact array dataflow (Feautrier, 1991), found from the nearest writes outwards.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base::Name;
use base::sets::{Basic, Set, Solved};
use ir::kernel::Space;

use crate::access::Access;
use crate::model::{Instance, Model};

/// The tag of the writer's variables in a [`Flow`]. The reader's have none.
pub const WRITER: &str = "w";

/// The iterations of a read that see one write, or no write at all.
pub struct Flow<'a> {
    pub write: Option<&'a Access>,
    pub pairs: Set,
}

/// How to take a write whose condition is not affine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conditional {
    /// It happens where its condition holds. That can be followed only within one iteration.
    Followed,
    /// It always happens, and stores the old value where its condition fails.
    Rewrites,
}

/// The flows into `read` where `context` holds. `None` if a condition could not be followed.
pub fn last_writes<'a>(
    model: &'a Model,
    read: &'a Access,
    conditional: Conditional,
    context: &Basic,
) -> Solved<Option<Vec<Flow<'a>>>> {
    let reader = model.instance(read, "");
    let follows = conditional == Conditional::Followed;
    let conditions: Vec<Name> = model.conditions.iter().map(|condition| condition.var).collect();
    let mut unseen =
        read.guard.as_ref().filter(|_| follows).unwrap_or(&read.domain).and(&context.clone().into());
    let mut flows = Vec::new();
    for rivals in candidates(model, &reader).into_values() {
        let mut live = Vec::new();
        for Candidate { write, mut pairs, same_iteration } in rivals {
            if !Set::overlap(&[&pairs, &unseen])? {
                continue;
            }
            if let Some(guard) = write.guard.as_ref().filter(|_| follows) {
                if !same_iteration || !is_steady(model, guard, write, &reader) {
                    return Ok(None);
                }
                pairs = pairs.and(&model.instance(write, WRITER).set(guard));
            }
            live.push((model.instance(write, WRITER), pairs));
        }
        for (writer, pairs) in &live {
            let last = pairs.and(&unseen).subtract(&overwritten(writer, pairs, &live)?)?;
            flows.push(Flow { write: Some(writer.access), pairs: last.project_out(&conditions)? });
        }
        for (writer, pairs) in &live {
            unseen = unseen.subtract(&pairs.project_out(&writer.vars())?)?;
        }
        if unseen.pieces().is_empty() {
            break;
        }
    }
    flows.push(Flow { write: None, pairs: unseen.project_out(&conditions)? });
    flows.retain(|flow| !flow.pairs.pieces().is_empty());
    Ok(Some(flows))
}

/// The iterations of `read` in which no write to its cell can have come before.
pub fn unwritten(model: &Model, read: &Access) -> Solved<Set> {
    let mut unseen = read.extent.clone();
    for candidate in candidates(model, &model.instance(read, "")).into_values().flatten() {
        if Set::overlap(&[&candidate.pairs, &unseen])? {
            let mut hidden = candidate.pairs.vars();
            hidden.retain(|name| !model.kernel().is_index(name));
            unseen = unseen.subtract(&candidate.pairs.project_out(&hidden)?)?;
        }
    }
    Ok(unseen)
}

/// The earlier writes of one access to the cell of a read, at one level.
struct Candidate<'a> {
    write: &'a Access,
    pairs: Set,
    same_iteration: bool,
}

/// The candidates in groups. Each group's writes run after those of all later groups.
fn candidates<'a>(
    model: &'a Model,
    reader: &Instance<'a>,
) -> BTreeMap<Reverse<[usize; 2]>, Vec<Candidate<'a>>> {
    let mut groups: BTreeMap<_, Vec<Candidate>> = BTreeMap::new();
    for write in model.uses(&reader.access.variable).filter(|access| access.is_write) {
        let writer = model.instance(write, WRITER);
        let place = &writer.site.place;
        let meetings = writer.set(&write.domain).and(&writer.same_cell(reader).into());
        let shared = place.shared(&reader.site.place).len();
        for level in writer.levels(reader) {
            let nearness = match level.carrier {
                Some(depth) => [depth + 1, 0],
                None => {
                    [shared, place.loops.get(shared).map_or(place.position, |outermost| outermost.position)]
                }
            };
            let (pairs, same_iteration) = (meetings.and(&level.when.into()), level.carrier.is_none());
            groups.entry(Reverse(nearness)).or_default().push(Candidate { write, pairs, same_iteration });
        }
    }
    groups
}

/// Whether the conditions in a write's guard have one value for it and for a reader in the same iteration.
fn is_steady(model: &Model, guard: &Set, write: &Access, reader: &Instance) -> bool {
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
        let later = Instance { tag: "later", ..*rival };
        let theirs = retagged(theirs, rival, &later);
        for level in writer.levels(&later) {
            let after = theirs.and(&level.when.into());
            if Set::overlap(&[&after, pairs])? {
                lost = lost.or(&after.project_out(&later.vars())?);
            }
        }
    }
    Ok(lost)
}

/// The set with the variables of `to` in place of those of `from`, an instance of the same site.
pub fn retagged(set: &Set, from: &Instance, to: &Instance) -> Set {
    let (old, names) = (from.vars(), &to.site.statement.inames);
    set.substitute(&|name| Some(to.var(&names[old.iter().position(|own| own == name)?])))
}
