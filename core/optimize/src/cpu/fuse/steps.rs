//! The steps that fuse a group: element by element if that keeps its vectors, and otherwise in strips of rows.

use base::sets::{Aff, Set};
use base::{Name, quoted};
use ir::step::{
    AffineMapInames, Condition, DuplicateInames, FoldArrayAxis, NewNames, PrioritizeLoops, RenameInames,
    Reorder, SplitIname, UnprivatizeTemporariesWithInames,
};

use super::group::{Group, Stream};
use crate::cpu::data::{CALL, cost, footprint, in_units, matching, power_below};
use crate::draft::{Draft, Stop, Tried};
use crate::goal::Processor;
use crate::survey::{Distance, Survey, Task};

/// As many rows as a nest may want to jam.
const MAX_ROWS: i64 = 16;

pub fn take(draft: &mut Draft, survey: &Survey, group: &Group, processor: Processor) -> Tried {
    let is_flat = is_flat(survey, group)?;
    let rows =
        group.streams.iter().map(|stream| line_up(draft, group, stream)).collect::<Tried<Vec<Name>>>()?;
    let (row, arrays) = (rows[0], quoted(&group.shared));
    fuse(draft, &rows, format!("Fuse the loops, so that {arrays} comes from memory once."))?;
    let buffers = Vec::from_iter(group.shared.iter().filter_map(|array| Buffer::new(survey, group, *array)));
    if !is_flat {
        return in_strips(draft, group, row, &buffers, processor);
    }
    let mut fused = vec![row];
    for at in 1..group.streams[0].loops.len() {
        let loops = Vec::from_iter(group.streams.iter().map(|stream| stream.loops[at].iname));
        fuse(
            draft,
            &loops,
            "Fuse the inner loops too, so that a value is used while it is in a register.".into(),
        )?;
        fused.push(loops[0]);
    }
    for Buffer { array, .. } in buffers.iter().filter(|buffer| buffer.span == 0) {
        let only_var_names = Some((*array).into());
        let step = UnprivatizeTemporariesWithInames {
            only_var_names,
            ..UnprivatizeTemporariesWithInames::new(&fused[..])
        };
        let _ = draft.take(step, format!("Only one element of `{array}` is needed at a time."));
    }
    Ok(())
}

fn fuse(draft: &mut Draft, loops: &[Name], reason: String) -> Tried {
    draft.take(RenameInames { existing_ok: true, ..RenameInames::new(&loops[1..], loops[0]) }, reason)
}

/// Makes a nest's row loop its outermost, next to that of the nest before and far enough behind it, and names that loop.
fn line_up(draft: &mut Draft, group: &Group, stream: &Stream) -> Tried<Name> {
    let (row, outside) =
        (stream.row(), Vec::from_iter(stream.outside(group.depth).iter().map(|it| it.iname)));
    for (rest, side) in [(&stream.after, "after"), (&stream.before, "before")] {
        if let Some(task) = rest.first() {
            let own = Vec::from_iter(
                outside.iter().copied().filter(|it| rest.iter().any(|own| own.level(*it).is_some())),
            );
            let step = DuplicateInames { within: Some(matching(rest)), ..DuplicateInames::new(own) };
            draft.take(
                step,
                format!("`{}` is set {side} the loop `{row}`, which is to move out.", target(task)),
            )?;
        }
    }
    let is_first = std::ptr::eq(stream, &group.streams[0]);
    let moved = [&stream.hoisted[..], if is_first { &[] } else { &stream.before }].concat();
    if let Some(task) = moved.first() {
        let reason =
            format!("`{}` can be set earlier, so that it does not stand between the nests.", target(task));
        draft.take(Reorder::new(matching(&moved), matching(&group.streams[0].tasks[..1])), reason)?;
    }
    if !outside.is_empty() {
        let reason = format!("With `{row}` outside, this nest goes row by row like the others.");
        draft.take(PrioritizeLoops::new([&[row][..], &outside].concat()), reason)?;
    }
    if stream.shift == 0 {
        return Ok(row);
    }
    let (shift, shifted) = (stream.shift, draft.name(row, "shifted"));
    let equation = Condition::equation(&Aff::var(shifted), &(Aff::var(row) + shift));
    let reason = format!("`{row}` needs what the nests before it do up to {shift} ahead, so it trails them.");
    draft.take(AffineMapInames::new(row, shifted, vec![equation]), reason)?;
    Ok(shifted)
}

fn target(task: &Task) -> String {
    task.writes().next().map(|write| write.expr.to_string()).unwrap_or_default()
}

/// Whether the nests have the same iterations, each of which needs only its namesakes, and all run in vectors.
fn is_flat(survey: &Survey, group: &Group) -> Tried<bool> {
    let first = &group.streams[0];
    for stream in &group.streams {
        let (loops, innermost) = (&stream.loops, stream.loops.last().ok_or(Stop)?);
        let is_simple = |task: &&Task| {
            let inner =
                task.loops[group.depth..].iter().map(|it| it.entry).filter(|it| *it != loops[0].entry);
            inner.eq(loops[1..].iter().map(|it| it.entry))
                && task.effect.predicates.is_empty()
                && cost(task) < CALL
        };
        if stream.shift != 0 || loops.len() != first.loops.len() || !stream.tasks.iter().all(is_simple) {
            return Ok(false);
        }
        let as_first =
            |name: &Name| Some(Aff::var(first.loops[loops.iter().position(|it| it.iname == *name)?].iname));
        let (own, theirs): (Set, _) = (stream.tasks[0].domain.substitute(&as_first), &first.tasks[0].domain);
        if !own.is_subset(theirs)?
            || !theirs.is_subset(&own)?
            || has_recurrence(survey, stream, innermost.iname)?
        {
            return Ok(false);
        }
        for link in group.binding(survey, stream)? {
            let is_level = |at| group.distance(&link, stream, at).is_some_and(|(_, it)| it == Distance::ZERO);
            if !(0..loops.len()).all(is_level) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether the innermost loop carries a dependence once the row loop is outermost.
fn has_recurrence(survey: &Survey, stream: &Stream, innermost: Name) -> Tried<bool> {
    let may_be_level = |it: Option<Distance>| it.is_some_and(|it| it.min <= 0 && it.max >= 0);
    let mut links = survey.links(&stream.tasks)?.into_iter();
    Ok(links.any(|link| {
        let is_same_row = stream.row() == innermost || may_be_level(link.distance(stream.row()));
        link.carrier == Some(innermost) && !link.is_reuse && is_same_row
    }))
}

/// A large temporary that only the group uses, row by row.
struct Buffer {
    array: Name,
    /// The axis along which its rows lie.
    axis: usize,
    /// How many iterations of the fused loop lie between the first and the last use of a row.
    span: i64,
}

impl Buffer {
    fn new(survey: &Survey, group: &Group, array: Name) -> Option<Self> {
        let (mut axes, mut least, mut most) = (Vec::new(), i64::MAX, i64::MIN);
        for task in &survey.tasks {
            for touch in task.touches.iter().filter(|touch| touch.variable == array) {
                let stream = group.streams.iter().find(|it| it.holds(task.index) && touch.is_temporary)?;
                let mut indices =
                    touch.axes.iter().enumerate().filter_map(|(at, it)| Some((at, it.0.as_ref()?)));
                let (axis, index) = indices.find(|(_, index)| index.coefficient(&stream.row()) == 1)?;
                let (offset, domain) = (index.clone() - Aff::var(stream.row()) - stream.shift, &task.domain);
                (least, most) = (least.min(domain.min(&offset).ok()??), most.max(domain.max(&offset).ok()??));
                axes.push(axis);
            }
        }
        axes.dedup();
        let [axis] = axes[..] else { return None };
        Some(Self { array, axis, span: most.checked_sub(least)? })
    }
}

/// Gives each nest its own loop over a few rows, which it can jam or vectorise as it needs.
fn in_strips(draft: &mut Draft, group: &Group, row: Name, buffers: &[Buffer], processor: Processor) -> Tried {
    let is_line = group.streams.iter().all(|stream| stream.loops.len() == 1);
    let bytes = footprint(&group.tasks(), group.depth) / group.streams[0].loops[0].trips;
    let room = f64::from(processor.caches[usize::from(!is_line)]) * 0.6;
    let rows = power_below(room / bytes).min(if is_line { i64::MAX } else { MAX_ROWS }).max(2);
    let (strip, inner) = (draft.name(row, "strip"), draft.name(row, "inner"));
    let step = SplitIname { outer_iname: Some(strip.into()), ..SplitIname::new(row, rows) };
    let size = in_units(bytes * rows as f64);
    draft.take(step, format!("A strip of {rows} iterations touches {size}, which stays in the cache."))?;
    draft.pin(strip);
    for stream in group.streams[1..].iter().rev() {
        let names = NewNames(vec![Some(draft.name(stream.row(), "inner").into())]);
        let within = Some(matching(&stream.tasks));
        let step = DuplicateInames { within, new_inames: Some(names.into()), ..DuplicateInames::new(inner) };
        let last = stream.tasks.last().and_then(|task| task.writes().next()).ok_or(Stop)?.variable;
        draft.take(
            step,
            format!("The nest that sets `{last}` goes through the strip in a loop of its own."),
        )?;
    }
    // Threads would each need a buffer, of a size that is not constant. A line that wraps round makes no vectors.
    for Buffer { array, axis, span } in
        buffers.iter().filter(|it| processor.threads == 1 && (!is_line || it.span == 0))
    {
        let (count, parts) = (rows.saturating_add(*span), if is_line { "elements" } else { "rows" });
        let reason =
            format!("Only {count} {parts} of `{array}` are needed at a time, so it can be a rolling buffer.");
        let _ = draft.take(FoldArrayAxis::new(*array, *axis as i64, count), reason);
    }
    Ok(())
}
