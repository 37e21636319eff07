//! Telling a change of meaning as a teacher would: at small sizes, with two iterations and one element.

use base::sets::{Aff, Basic, Constraint, Point, Set, Solved, TooHard};
use base::{Diagnostic, Span};
use ir::kernel::{DependenceKind, Space};

use super::hint;
use super::occurrence::{Occurrence, listed, opening, sizes, verb};
use super::sight::{Difference, Sight};
use crate::compare::{Contrast, Flip};
use crate::model::{CellAccess, Instance, Model};
use crate::race::{Between, Race};
use crate::refute::Collision;
use crate::remedy::Remedy;
use crate::report::{Fault, Values, Witness};

pub struct Story {
    pub witness: Witness,
    pub text: String,
    pub remedies: Vec<Remedy>,
}

impl Story {
    pub fn is_race(&self) -> bool {
        self.witness.fault == Fault::Race
    }

    /// The error on the step at `span`.
    pub fn diagnostic(&self, span: Span) -> Diagnostic {
        let Witness { fault, element, first, second, .. } = &self.witness;
        let summary =
            if *fault == Fault::Race { "this step makes a race" } else { "this step changes the result" };
        let error = Diagnostic::error(span, format!("{summary}. {}", self.text));
        [first].into_iter().chain(second).fold(error, |error, event| {
            let label = match fault {
                Fault::Value => "the two part here".into(),
                _ => format!("{} {} {element}", listed(&event.iteration, "=", true), verb(event)),
            };
            error.label(event.span, label.trim_start())
        })
    }
}

/// Why an access, or a pair of them, leaves a verdict open, and where it is.
pub fn doubt(model: &Model, access: &CellAccess, other: Option<&CellAccess>) -> (String, Span) {
    let access = other.filter(|_| access.exact).unwrap_or(access);
    let text = model.as_written(access);
    if access.atomic && other.is_some_and(|it| it.atomic) {
        return (
            format!("The order of the atomic updates of `{text}` may decide the result."),
            access.expr.span,
        );
    }
    let cause = if !access.has_known_cell() {
        format!("The index of `{text}` is not affine")
    } else if access.atomic {
        format!("`{text}` is updated atomically and its storage has changed")
    } else {
        format!("Whether `{text}` is accessed depends on a bound or a condition that is not affine")
    };
    let effect = if other.is_some() {
        "parallel iterations may touch the same element"
    } else {
        "a read may see another write"
    };
    (format!("{cause}, so {effect}."), access.expr.span)
}

/// `previous` is the kernel before the step. A race that depends on data is told as a run has `seen` it.
pub fn of_race(model: &Model, previous: Option<&Model>, race: &Race, seen: Option<Collision>) -> Story {
    let point = seen.as_ref().map_or(&race.point, |seen| &seen.point);
    let (mut write, other) = (Occurrence::new(race.write, point), Occurrence::new(race.other, point));
    let mut sizes = sizes(&[model], point);
    let (mut probe, mut inputs) = (0, Vec::new());
    if let Some(seen) = seen {
        (sizes, write.element, probe, inputs) = (seen.sizes, seen.element, seen.probe, seen.inputs);
    }
    let what = if other.event.writes { "writes too" } else { "reads" };
    let why = match race.between {
        Between::Groups => "They run in different work-groups, which nothing orders.",
        Between::Items => "They run in different work-items, with no barrier between them.",
        Between::Lanes => "They are lanes of one vector, which run at the same time.",
    };
    let remark = if race.is_atomic() { " Both are atomic, but their order decides the result." } else { "" };
    let text = format!(
        "{} writes {}, which {} {what}. {why}{remark}",
        write.subject(&other),
        write.element,
        other.object(&write)
    );
    let given: Vec<String> = inputs.iter().map(|(element, value)| format!("{element} = {value}")).collect();
    let text = if given.is_empty() { text } else { format!("if {}, {text}", given.join(" and ")) };
    let mut told = story(Fault::Race, sizes, text, write, Some(other));
    (told.witness.probe, told.witness.inputs) = (probe, inputs);
    Story { remedies: hint::for_race(model, previous, race), ..told }
}

pub fn of_flip(comparison: &Contrast, flip: &Flip) -> Solved<Story> {
    let point = comparison
        .before
        .example(&flip.pairs, &[flip.first.vars(), flip.second.vars()].concat())?
        .ok_or(TooHard)?;
    let (first, second) = (Occurrence::new(flip.first, &point), Occurrence::new(flip.second, &point));
    let is_reversed =
        flip.twins[1].before(&flip.twins[0]).contains(&|name| point.get(name).copied()) == Some(true);
    let now = |side: &str| {
        if is_reversed { format!("now runs {side} it") } else { format!("may now run {side} it") }
    };
    let (element, earlier, later) = (&first.element, first.subject(&second), second.subject(&first));
    let text = match DependenceKind::between(first.event.writes, second.event.writes) {
        Some(DependenceKind::Flow) => {
            let writer = first.object(&second);
            format!(
                "{later} reads {element}, which {writer} writes. It used to run after that write and {}.",
                now("before")
            )
        }
        Some(DependenceKind::Anti) => {
            let writer = second.object(&first);
            format!(
                "{earlier} reads {element}, which {writer} overwrites. It used to run before that write and {}.",
                now("after")
            )
        }
        _ => {
            let writer = first.object(&second);
            format!(
                "{later} writes {element}, as {writer} does. It used to run after that write and {}.",
                now("before")
            )
        }
    };
    let fault = if is_reversed { Fault::Reordered } else { Fault::Race };
    let told = story(fault, sizes(&[comparison.before, comparison.after], &point), text, first, Some(second));
    Ok(Story { remedies: hint::for_flip(comparison, flip, &point), ..told })
}

/// The difference at the least sizes, as a pair that changed places if there is one behind it.
pub fn of_differences<'a>(comparison: &Contrast<'a>, differences: &[Difference<'a>]) -> Solved<Story> {
    let models = [comparison.before, comparison.after];
    let rank = |difference: &&Difference| {
        let sizes = sizes(&models, &difference.point);
        let is_output = difference.old.is_output();
        (
            sizes.iter().any(|(_, size)| *size < 1),
            is_output,
            sizes.iter().map(|(_, size)| size.abs()).fold(0, i64::saturating_add),
        )
    };
    let difference = differences.iter().min_by_key(rank).ok_or(TooHard)?;
    if let Some(flip) = flip_behind(comparison, &difference.old, &difference.point)? {
        return of_flip(comparison, &flip);
    }
    Ok(of_storage(comparison, difference))
}

/// A reversed dependence on the cell that `sight` read at `point`, and one of that very read if there is any.
fn flip_behind<'a>(comparison: &Contrast<'a>, sight: &Sight<'a>, point: &Point) -> Solved<Option<Flip<'a>>> {
    let read = sight.last_read();
    let fixed = |instance: &Instance, own: &[Option<Aff>], theirs: &[Option<Aff>]| -> Basic {
        let equation = |(own, theirs): (&Option<Aff>, &Option<Aff>)| {
            Some(Constraint::eq(instance.aff(own.as_ref()?), read.eval(theirs.as_ref()?, point)?))
        };
        own.iter().zip(theirs).filter_map(equation).collect()
    };
    let loops: Vec<Option<Aff>> =
        read.site.statement.inames.iter().map(|name| Some(Aff::var(name))).collect();
    let mut found = Vec::new();
    let is_involved = |access: &CellAccess| access.is_write || std::ptr::eq(access, read.access);
    for flip in comparison.flips(&read.access.variable, &is_involved, usize::MAX)? {
        let mut at =
            comparison.at_sizes(point).and(&fixed(&flip.first, &flip.first.access.cell, &read.access.cell));
        if let Some(reader) = [flip.first, flip.second].into_iter().find(|end| !end.access.is_write) {
            at = at.and(&fixed(&reader, &loops, &loops));
        }
        let pairs = Set::intersection(&[&at.into(), &flip.pairs, &flip.twins[1].before(&flip.twins[0])])?;
        found.extend((!pairs.pieces().is_empty()).then_some(Flip { pairs, ..flip }));
    }
    let closeness = |flip: &Flip| std::cmp::Reverse(flip.carrier.unwrap_or(usize::MAX));
    let kind = |flip: &Flip| DependenceKind::between(flip.first.access.is_write, flip.second.access.is_write);
    Ok(found.into_iter().min_by_key(|flip| (kind(flip), closeness(flip))))
}

fn of_storage(comparison: &Contrast, difference: &Difference) -> Story {
    let Difference { old, new, point } = difference;
    let read = Occurrence::new(old.reads[0], point);
    let writer = |sight: &Sight| Some(Occurrence::new(sight.write?, point));
    let seen = |sight: &Sight, model: &Model| match writer(sight) {
        Some(write) => format!("what {} wrote", write.object(&read)),
        None if sight.is_unwritten(model) => "a value that nothing has written".into(),
        None => format!("the initial value of {}", Occurrence::new(*sight.last_read(), point).element),
    };
    let (was, is) = (seen(old, comparison.before), seen(new, comparison.after));
    let mut text = match old.is_output() {
        true => format!("{} used to end up with {was}, and now ends up with {is}.", read.element),
        false => format!(
            "{} reads {}. It used to get {was}, and now gets {is}.",
            read.subject(&read),
            read.element
        ),
    };
    let last = new.last_read().access;
    if let Some(copy) = new.copy(comparison.after).filter(|_| !new.is_output()) {
        let moved = if copy.variable == new.reads[0].access.variable { "filled" } else { "written back" };
        text += &format!(" The value comes by way of `{}`, which is {moved} at another time.", copy.variable);
    } else if new.is_unwritten(comparison.after) && last.space != Space::Global {
        let owner = if last.space == Space::Local { "work-group" } else { "work-item or lane" };
        text += &format!(" Each {owner} has its own `{}`.", last.variable);
    }
    let sizes = sizes(&[comparison.before, comparison.after], point);
    let told = match (writer(old).or(writer(new)), old.is_output()) {
        (Some(write), true) => story(Fault::Storage, sizes, text, write, None),
        (Some(write), false) => story(Fault::Storage, sizes, text, write, Some(read)),
        (None, _) => story(Fault::Storage, sizes, text, read, None),
    };
    Story { remedies: hint::for_storage(comparison, difference), ..told }
}

fn story(fault: Fault, sizes: Values, text: String, first: Occurrence, second: Option<Occurrence>) -> Story {
    let text = opening(&sizes, text);
    let witness = Witness {
        fault,
        sizes,
        element: first.element,
        first: first.event,
        second: second.map(|visit| visit.event),
        probe: 0,
        inputs: Vec::new(),
        divergence: None,
    };
    Story { witness, text, remedies: Vec::new() }
}
