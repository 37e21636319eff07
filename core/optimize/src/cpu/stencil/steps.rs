//! The steps that tile a sweep, in an order in which each keeps the result.

use base::sets::Aff;
use base::{Name, quoted};
use ir::step::{
    AffineMapInames, Condition, DuplicateInames, MapDomain, PrioritizeLoops, RenameInames, SplitIname,
};

use super::slant::Slant;
use super::sweep::{Coordinate, Sweep, Unit};
use super::tiles::Plan;
use crate::cpu::data::{in_units, matching};
use crate::draft::{Draft, Stop, Tried};

pub fn take(draft: &mut Draft, sweep: &Sweep, slants: &[Slant], plan: &Plan) -> Tried {
    let rank = plan.lengths.len();
    let mut units = sweep.units(rank).ok_or(Stop)?;
    for unit in units.iter_mut().rev() {
        set_apart(draft, sweep, unit)?;
    }
    let (mut tiles, mut first_task) = (vec![Vec::new(); rank], 0);
    for unit in &units {
        let leaning = Leaning { sweep, unit, slants, first_task, lengths: &plan.lengths };
        tiles.iter_mut().zip(leaning.cut(draft)?).for_each(|(all, own)| all.push(own));
        first_task += unit.tasks.len();
    }
    let tiles = tiles.iter().zip(&sweep.dimensions).map(|(own, level)| fuse(draft, own, level.iname));
    let mut order = tiles.collect::<Tried<Vec<Name>>>()?;
    order.rotate_left(plan.outermost());

    let time = sweep.time.iname;
    let [outer, inner] =
        if plan.steps > 1 { ["tile", "inner"].map(|it| draft.name(time, it)) } else { [time; 2] };
    order.insert(0, outer);
    if plan.steps > 1 {
        let reason = format!("A tile takes {} iterations of `{time}`.", plan.steps);
        draft.take(split(time, plan.steps, outer, inner), reason)?;
    }
    let whole = [&order[..], &[inner][..usize::from(plan.steps > 1)]].concat();
    if whole.len() > 2 {
        let reason = format!("Finish one tile, of about {}, before the next starts.", in_units(plan.bytes));
        draft.take(PrioritizeLoops::new(whole), reason)?;
    }
    if plan.is_wavefront {
        wavefront(draft, &mut order)?;
    }
    // The steps of a lone loop may still be jammed.
    order.extend((units.len() > 1 || sweep.dimensions.len() > 1).then_some(inner));
    order.into_iter().for_each(|iname| draft.pin(iname));
    Ok(())
}

fn split(iname: Name, length: i64, outer: Name, inner: Name) -> SplitIname {
    let (outer_iname, inner_iname) = (Some(outer.into()), Some(inner.into()));
    SplitIname { outer_iname, inner_iname, ..SplitIname::new(iname, length) }
}

/// A unit's loops inside the time loop, as the kernel now names them, by those of its first task.
fn own_loops(draft: &Draft, sweep: &Sweep, id: Name) -> Vec<Name> {
    let inames = draft.kernel().statement(&id).map(|statement| statement.inames.clone()).unwrap_or_default();
    let around = &sweep.main.loops[..=sweep.depth];
    inames.into_iter().filter(|iname| around.iter().all(|level| level.iname != *iname)).collect()
}

/// Gives a unit copies of the loops that it shares with other statements.
fn set_apart(draft: &mut Draft, sweep: &Sweep, unit: &mut Unit) -> Tried {
    let is_shared = |iname: &Name| {
        let mut others =
            draft.kernel().statements.iter().filter(|it| unit.tasks.iter().all(|own| own.id != it.id));
        others.any(|statement| statement.inames.contains(iname))
    };
    let shared = Vec::from_iter(own_loops(draft, sweep, unit.tasks[0].id).into_iter().filter(is_shared));
    if shared.is_empty() {
        return Ok(());
    }
    let copies = Vec::from_iter(shared.iter().map(|iname| draft.name(*iname, "own")));
    let names = ir::step::NewNames(copies.iter().map(|copy| Some((*copy).into())).collect());
    let within = Some(matching(&unit.tasks));
    let step =
        DuplicateInames { within, new_inames: Some(names.into()), ..DuplicateInames::new(&shared[..]) };
    draft.take(
        step,
        format!("`{}` works on another part of the grid, so it needs its own loop.", target(unit)),
    )?;
    for (old, copy) in shared.into_iter().zip(copies) {
        let renamed = unit.place.iter_mut().filter(|it| **it == Coordinate::Loop(old));
        renamed.for_each(|it| *it = Coordinate::Loop(copy));
    }
    Ok(())
}

fn target(unit: &Unit) -> String {
    let write = unit.tasks.iter().flat_map(|task| task.writes()).last();
    write.map(|write| write.expr.to_string()).unwrap_or_default()
}

/// One unit, with what says where its tiles are.
struct Leaning<'a> {
    sweep: &'a Sweep<'a>,
    unit: &'a Unit<'a>,
    slants: &'a [Slant],
    /// Its place among the sweep's tasks.
    first_task: usize,
    lengths: &'a [i64],
}

impl Leaning<'_> {
    /// Gives the unit a loop over tiles for each dimension, and names them.
    fn cut(&self, draft: &mut Draft) -> Tried<Vec<Name>> {
        let (mut tiles, mut loops) = (Vec::new(), Vec::new());
        for (at, coordinate) in self.unit.place.iter().enumerate() {
            tiles.push(match coordinate {
                Coordinate::At(_) => self.embed(draft, at)?,
                Coordinate::Loop(iname) => {
                    loops.push((at, *iname));
                    draft.name(*iname, "tile")
                }
            });
        }
        for ((at, iname), skewed) in loops.iter().zip(self.skew(draft, &loops)?) {
            let (length, inner) = (self.lengths[*at], draft.name(*iname, "inner"));
            let reason = format!("A tile takes {length} iterations of `{skewed}`.");
            draft.take(split(skewed, length, tiles[*at], inner), reason)?;
        }
        Ok(tiles)
    }

    /// The unit's place along a dimension, once that leans.
    fn position(&self, at: usize) -> Aff {
        let (slant, place) = (&self.slants[at], &self.unit.place);
        let outer =
            at.checked_sub(1).map_or_else(Aff::default, |outer| place[outer].value() * slant.by_outer);
        place[at].value()
            + outer
            + Aff::var(self.sweep.time.iname) * slant.by_time
            + slant.shifts[self.first_task]
    }

    /// Gives the names that these loops have afterwards.
    fn skew(&self, draft: &mut Draft, loops: &[(usize, Name)]) -> Tried<Vec<Name>> {
        let (mut names, mut old, mut new, mut equations) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &(at, iname) in loops {
            let position = self.position(at);
            let name = if position == Aff::var(iname) { iname } else { draft.name(iname, "skewed") };
            names.push(name);
            if name != iname {
                old.push(iname);
                new.push(name);
                equations.push(Condition::equation(&Aff::var(name), &position));
            }
        }
        if !old.is_empty() {
            let is_shifted = loops.iter().any(|(at, _)| self.slants[*at].shifts[self.first_task] > 0);
            let reason = match is_shifted {
                true => format!(
                    "Skew {}, and let it trail the nests whose neighbouring points it needs.",
                    quoted(&old)
                ),
                false => format!("Skew {}, so that no point needs one from a later tile.", quoted(&old)),
            };
            draft.take(AffineMapInames::new(old, new, equations), reason)?;
        }
        Ok(names)
    }

    /// Puts a boundary in the one tile that holds its place along a dimension, and names that loop.
    fn embed(&self, draft: &mut Draft, at: usize) -> Tried<Name> {
        let (time, target) = (self.sweep.time.iname, target(self.unit));
        let (old, kept) = match own_loops(draft, self.sweep, self.unit.tasks[0].id).first() {
            Some(outermost) => (*outermost, format!(", {outermost}")),
            None => {
                let once = draft.kernel().fresh_name("once");
                let step =
                    SplitIname { within: Some(matching(&self.unit.tasks)), ..split(time, 1, time, once) };
                draft.take(
                    step,
                    format!("Give `{target}` a loop of one iteration, which can join the tiles."),
                )?;
                (once, String::new())
            }
        };
        let (tile, length) = (draft.kernel().fresh_name("edge_tile"), self.lengths[at]);
        let map =
            format!("{{[{old}] -> [{tile}{kept}]: 0 <= {} - {length}*{tile} < {length}}}", self.position(at));
        draft.take(
            MapDomain::new(map.as_str()),
            format!("`{target}` belongs to the tile that holds its place."),
        )?;
        Ok(tile)
    }
}

/// Makes one loop of the units' loops over tiles.
fn fuse(draft: &mut Draft, tiles: &[Name], stem: Name) -> Tried<Name> {
    if let [only] = tiles {
        return Ok(*only);
    }
    let name = draft.name(stem, "tiles");
    let reason = "Fuse the loops over tiles, so that a tile holds its part of every nest.";
    draft.take(RenameInames::new(tiles, name), reason)?;
    Ok(name)
}

/// Replaces the two outermost loops over tiles.
fn wavefront(draft: &mut Draft, order: &mut [Name]) -> Tried {
    let (old, new) = ([order[0], order[1]], ["wave", "tile"].map(|it| draft.kernel().fresh_name(it)));
    let values = [Aff::var(old[0]) + Aff::var(old[1]), Aff::var(old[0])];
    let equations =
        Vec::from_iter(new.iter().zip(&values).map(|(it, value)| Condition::equation(&Aff::var(it), value)));
    let reason = format!("A tile needs only those of earlier diagonals, so `{}` is a parallel loop.", new[1]);
    draft.take(AffineMapInames::new(old, new, equations), reason)?;
    order[..2].copy_from_slice(&new);
    Ok(())
}
