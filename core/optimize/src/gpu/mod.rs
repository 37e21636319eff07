//! The strategy for a GPU: cut the kernel into launches, and then spread each over work-items.

mod divide;
mod grid;
mod launch;
mod pivot;
mod plan;
mod product;
mod snapshot;
mod stage;
mod storage;
mod sums;
mod tiles;
mod unit;
mod wavefront;

use base::Name;
use ir::kernel::Tag;
use ir::notation::Match;
use ir::step::{BufferArray, SplitIname};

use self::launch::Launch;
use crate::draft::{Draft, Stop, Tried};
use crate::survey::{Survey, Task};

/// What every WebGPU device has: work-items in a group, bytes of local memory, and groups along an axis.
const GROUP: i64 = 256;
const LOCAL_BYTES: i64 = 16 << 10;
const MAX_GROUPS: i64 = 65_535;
const WARP: i64 = crate::hardware::WARP as i64;
/// About as many groups, and work-items, keep a large GPU busy.
const BUSY_GROUPS: f64 = 256.0;
const BUSY_ITEMS: f64 = 65_536.0;

/// A way to run a launch. It fails where it does not apply.
type Recipe = fn(&mut Draft, &Launch) -> Tried;

/// Each with how it computes a result. The more particular come first.
const RECIPES: [(Recipe, &str); 7] = [
    (unit::multiply, "on the matrix units, where the GPU has them"),
    (product::tile, "block by block, so that each load serves many results"),
    (sums::in_trees, "with many work-items on each sum"),
    (tiles::transpose, "so that neighbouring work-items both read and write neighbouring elements"),
    (tiles::along_rows, "in parallel, with each group loading together what its work-items need"),
    (grid::spread, "in parallel, with neighbouring work-items on neighbouring elements"),
    (grid::spread_outermost, "in parallel"),
];

pub fn optimize(draft: &mut Draft) {
    divide::into_launches(draft);
    _ = draft.tactic("Put in global memory what one launch leaves for another.", storage::place_temporaries);
    _ = draft.tactic("Stay within WebGPU's number of buffers.", storage::save_buffers);
    let Ok(survey) = draft.survey() else { return };
    if survey.tasks.iter().any(|task| task.is_placed) {
        draft.note("A launch that has group or local axes already is left as it is.");
    }
    for (host, tasks) in launch::unplaced(&survey) {
        let Ok(launch) = draft.study(|draft| Launch::new(draft, &survey, tasks, &host)) else { continue };
        let is_spread = RECIPES.iter().any(|(recipe, how)| {
            let purpose = format!("Compute `{}` {how}.", launch.result());
            draft.tactic(purpose, |draft| recipe(draft, &launch)).is_ok()
        });
        explain(draft, &launch, is_spread);
        unit::explain(draft, &launch);
    }
}

/// Says what keeps the outermost of a launch's other loops sequential.
fn explain(draft: &mut Draft, launch: &Launch, is_spread: bool) {
    if let (false, Some(level)) = (is_spread, launch.parallel.first()) {
        let iname = level.iname;
        draft.note(format!("`{iname}` looks parallel, but no step that spreads it could be proved."));
    }
    let Some((iname, link)) = &launch.obstacle else { return };
    if is_spread && launch.is_sum {
        return;
    }
    let place = if is_spread { "in each work-item" } else { "in a single work-item" };
    let is_held_back =
        launch.rounds() && !draft.goal.may_reassociate && launch.items() < BUSY_ITEMS && launch.has_sum();
    let remedy = if is_held_back {
        " A tree would be faster, but rounds differently and needs `--reassociate`."
    } else {
        ""
    };
    draft.note(format!("`{iname}` stays sequential {place}: {link}.{remedy}"));
}

/// The statements of the script that these tasks are, or whose reductions they are part of.
fn statements(draft: &Draft, survey: &Survey, tasks: &[&Task]) -> Vec<Name> {
    let mut ids = Vec::new();
    for task in tasks {
        // The parts of a reduction stand just before their statement.
        let mut onward = survey.scheduled.kernel.statements.iter().skip(task.index).map(|it| it.id);
        ids.extend(onward.find(|id| draft.kernel().statement(id).is_some()).filter(|id| !ids.contains(id)));
    }
    ids
}

/// Splits a loop, and gives its outer and inner part.
fn split(draft: &mut Draft, iname: Name, size: i64, tags: [Tag; 2], reason: String) -> Tried<[Name; 2]> {
    let step = SplitIname { outer_tag: tags[0], inner_tag: tags[1], ..SplitIname::new(iname, size) };
    let parts = ["outer", "inner"].map(|ending| draft.name(iname, ending));
    draft.take(step, reason).map(|()| parts)
}

/// The same, for parts with names of their own.
fn split_as(draft: &mut Draft, iname: Name, size: i64, parts: [(Name, Tag); 2], reason: String) -> Tried {
    let [(outer, outer_tag), (inner, inner_tag)] = parts;
    let (outer_iname, inner_iname) = (Some(outer.into()), Some(inner.into()));
    let step = SplitIname { outer_iname, inner_iname, outer_tag, inner_tag, ..SplitIname::new(iname, size) };
    draft.take(step, reason)
}

/// Keeps in a register each element of global memory that a work-item's loops update again and again.
fn hold_results(draft: &mut Draft, launch: &Launch) -> Tried {
    let mut outcome = Ok(());
    for (array, users) in launch.accumulated() {
        let ids = statements(draft, launch.survey, &users);
        let kernel = draft.kernel();
        let mut all =
            kernel.statements.iter().filter(|it| it.writes(&array) || kernel.reads(it).contains(&array));
        let within = all.any(|it| !ids.contains(&it.id)).then(|| Match::ids(&ids));
        let step = BufferArray { within, ..BufferArray::new(array, Vec::<Name>::new()) };
        let reason = format!("Keep each element of `{array}` in a register while its terms are added.");
        outcome = outcome.and(draft.take(step, reason));
    }
    outcome
}

/// Fails unless a recipe applies.
fn only_if(applies: bool) -> Tried {
    if applies { Ok(()) } else { Err(Stop) }
}

/// The greatest power of two that `value` reaches, within these limits.
fn power_of_two(value: f64, least: i64, most: i64) -> i64 {
    (1_i64 << (value.max(1.0) as i64).ilog2().min(62)).clamp(least, most)
}
