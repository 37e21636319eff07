//! Large temporary arrays that one statement fills. Their values are computed where they are used, or tile by tile just
//! before, and never go to memory.

use base::Name;
use ir::kernel::{Role, Space};
use ir::step::{AssignmentToSubst, Mention, Precompute, PrioritizeLoops, SplitIname};

use super::data::{SHORT, cost, in_units, reach, walkers};
use crate::draft::{Draft, Stop, Tried};
use crate::goal::Processor;
use crate::survey::{Level, Survey, Task, Touch};

/// An element's trip to memory and back takes as long as this many operations on it in a vector.
const TRIP: f64 = 24.0;
/// An array whose elements are read more often than this is no intermediate of a pipeline, but an operand of a product.
const MAX_READS: f64 = 64.0;
/// A tile's lengths, from the innermost loop outwards, by the number of its loops.
const TILES: [&[i64]; 3] = [&[2048], &[1024, 32], &[128, 16, 16]];

/// A temporary array, with the statement that fills it and those that read it.
struct Stage<'a> {
    array: Name,
    bytes: f64,
    writer: &'a Task,
    write: &'a Touch,
    reads: Vec<(&'a Task, &'a Touch)>,
}

pub fn optimize(draft: &mut Draft, processor: Processor) {
    let Ok(survey) = draft.survey() else { return };
    let writes = survey.tasks.iter().flat_map(Task::writes);
    let arrays =
        Vec::from_iter(writes.filter(|it| it.is_temporary && !it.axes.is_empty()).map(|it| it.variable));
    let mut each = |array: &Name, job: fn(&mut Draft, &Survey, &Stage, Processor) -> Tried| {
        let _ = draft.study(|draft| {
            let survey = draft.survey()?;
            let stage =
                Stage::new(&survey, *array).filter(|it| it.bytes > f64::from(processor.caches[1]) / 2.0);
            job(draft, &survey, &stage.ok_or(Stop)?, processor)
        });
    };
    arrays.iter().for_each(|array| each(array, inline));
    // A stage's tile follows from that of the stage which reads it.
    arrays.iter().rev().for_each(|array| each(array, compute_in_tiles));
}

impl<'a> Stage<'a> {
    /// `None` unless the array's values could as well be computed when they are read.
    fn new(survey: &'a Survey, array: Name) -> Option<Self> {
        let touches =
            survey.tasks.iter().flat_map(|task| task.touches.iter().map(move |touch| (task, touch)));
        let (writes, reads): (Vec<_>, Vec<_>) =
            touches.filter(|(_, touch)| touch.variable == array).partition(|(_, touch)| touch.is_write);
        let [(writer, write)] = writes[..] else { return None };
        let depth =
            writer.loops.iter().take_while(|level| reads.iter().all(|(it, _)| it.is_in(level))).count();
        let position = |task: &Task| survey.tasks.iter().position(|it| it.id == task.id);
        let (first, last) = (position(writer)?, position(reads.last()?.0)?);
        // The loops that only readers are in may run more statements after the last of them.
        let end =
            survey.tasks[last].loops.get(depth).and_then(|level| position(survey.inside(level).last()?));
        let start = position(survey.inside(writer.loops.get(depth)?).first()?)?;
        let is_input =
            |touch: &Touch| writer.touches.iter().any(|it| !it.is_write && it.variable == touch.variable);
        let stage =
            Self { array, bytes: reach(writer, write, depth) * write.bytes as f64, writer, write, reads };
        let is_free = position(stage.reads[0].0)? > first
            && writer.effect.predicates.is_empty()
            && writer.loops[depth..].iter().all(|level| write.varies_with(level.iname))
            && stage.reads.iter().all(|(task, _)| task.is_plain())
            && !survey.tasks[start..=end.unwrap_or(last)].iter().flat_map(Task::writes).any(is_input);
        (is_free && writer.is_plain() && stage.uses() <= MAX_READS).then_some(stage)
    }

    /// How often each element is read.
    fn uses(&self) -> f64 {
        self.reads.iter().map(|(task, _)| task.runs()).sum::<f64>() / self.writer.runs()
    }
}

fn inline(draft: &mut Draft, survey: &Survey, stage: &Stage, _: Processor) -> Tried {
    let Stage { array, writer, .. } = *stage;
    let mut extra = (stage.uses() - 1.0).max(0.0) * (cost(writer) - 1.0);
    // A loop with a recurrence would compute in scalars what the writer computes in vectors.
    for (task, _) in &stage.reads {
        if is_serial(survey, task)? {
            extra += 4.0 * (cost(writer) - 1.0) * task.runs() / writer.runs();
        }
    }
    if extra > TRIP {
        return Err(Stop);
    }
    let purpose = format!(
        "`{array}` takes {}, and computing it again costs less than loading it.",
        in_units(stage.bytes)
    );
    let reason = format!("Compute each element of `{array}` where it is read, and drop the array.");
    draft.tactic(purpose, |draft| draft.take(AssignmentToSubst::new(array), reason))
}

/// Whether no long loop of a task can run in vectors.
fn is_serial(survey: &Survey, task: &Task) -> Tried<bool> {
    for level in task.loops.iter().rev().filter(|level| level.trips > SHORT) {
        let is_dense = |touch: &Touch| touch.stride(level.iname).is_some_and(|stride| stride.abs() <= 2);
        if task.writes().all(is_dense) && survey.obstacle(level)?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Halide's overlapped tiles: each computes all that it reads, so that only its rim is computed twice.
fn compute_in_tiles(draft: &mut Draft, survey: &Survey, stage: &Stage, processor: Processor) -> Tried {
    let (array, (reader, read)) = (stage.array, stage.reads[0]);
    let depth = reader.loops.iter().rposition(|it| draft.is_pinned(it.iname) || stage.writer.is_in(it));
    let depth = depth.map_or(0, |outer| outer + 1);
    let is_tiled = depth > 0 && !stage.writer.is_in(&reader.loops[depth - 1]);
    let nest = survey.inside(reader.loops.get(depth).ok_or(Stop)?);
    let loops = walkers(reader, read, depth);
    let is_near = |(task, touch): &(&Task, &Touch)| {
        let offsets = touch.offsets_from(read).filter(|_| task.id == reader.id || is_tiled);
        task.is_in(&reader.loops[depth])
            && offsets.is_some_and(|all| all.iter().all(|it| it.abs() as f64 <= SHORT))
    };
    // Where each element is read once, fusion does as well and computes nothing twice.
    if !stage.reads.iter().all(is_near)
        || loops.len() != stage.write.axes.len()
        || (!is_tiled && stage.uses() < 1.5)
    {
        return Err(Stop);
    }
    if !is_tiled {
        for level in &loops {
            let holds_all = nest.iter().all(|task| task.is_in(level));
            if !holds_all || survey.obstacle(level)?.is_some() {
                return Err(Stop);
            }
        }
    }

    let purpose = format!(
        "`{array}` takes {}. Compute only the piece that is about to be read.",
        in_units(stage.bytes)
    );
    draft.tactic(purpose, |draft| {
        let rule = draft.name(array, "subst");
        draft.take(
            AssignmentToSubst::new(array),
            format!("Make `{array}` a rule, which can be computed in pieces."),
        )?;
        let mut sweep = Vec::from_iter(reader.loops[depth..].iter().map(|level| level.iname));
        if !is_tiled {
            sweep.retain(|iname| loops.iter().all(|level| level.iname != *iname));
            sweep.splice(..0, tile(draft, &loops, reader.role)?);
        }
        let own = walkers(stage.writer, stage.write, 0);
        let step = Precompute {
            sweep_inames: Some(sweep.into()),
            temporary_name: Some(draft.name(array, "piece").into()),
            precompute_inames: Some(Vec::from_iter(own.iter().map(|it| draft.name(array, &it.iname))).into()),
            fetch_bounding_box: true,
            temporary_address_space: (processor.threads > 1).then_some(Space::Private),
            ..Precompute::new(vec![Mention::from(rule)])
        };
        draft.take(
            step,
            format!("Each tile computes what it reads of `{array}`, which then stays in the cache."),
        )
    })
}

/// Tiles these loops, and names the inner ones.
fn tile(draft: &mut Draft, loops: &[Level], role: Role) -> Tried<Vec<Name>> {
    let lengths = TILES.get(loops.len().wrapping_sub(1)).filter(|_| role != Role::Staging).ok_or(Stop)?;
    let (mut outer, mut inner) = (Vec::new(), Vec::new());
    for (level, &length) in loops.iter().zip(lengths.iter().rev()) {
        let iname = level.iname;
        outer.push(draft.name(iname, "outer"));
        inner.push(draft.name(iname, "inner"));
        draft.take(
            SplitIname::new(iname, length),
            format!("A tile takes {length} iterations of `{iname}`."),
        )?;
    }
    if loops.len() > 1 {
        draft.take(
            PrioritizeLoops::new([&outer[..], &inner].concat()),
            "Finish one tile before the next starts.",
        )?;
    }
    outer.into_iter().for_each(|iname| draft.pin(iname));
    Ok(inner)
}
