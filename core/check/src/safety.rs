//! Faults of one kernel by itself: accesses out of bounds, and reads of temporaries that nothing wrote.

use std::sync::Arc;

use base::sets::{Basic, Constraint, Point, Set, Solved};
use base::sorting::Sorting;
use base::{Diagnostic, Name, Prime};
use ir::kernel::{Expr, Role, Variable, VariableKind, piecewise};
use ir::schedule::Scheduled;

use crate::explain::{Occurrence, opening, sizes};
use crate::flow::unwritten;
use crate::model::{CellAccess, Model, factors};

/// An unwritten read is an error if it happens at all sizes from this one up. Others are edge cases, such as a last tile.
const ORDINARY_SIZE: i64 = 8;

/// For each statement, the variables to which it has an access that is not proved in bounds.
pub fn unproved_accesses(scheduled: &Scheduled) -> Vec<Vec<Name>> {
    let kernel = &scheduled.kernel;
    let Ok(model) = Model::new(Arc::new(scheduled.clone()), Arc::new(kernel.clone())) else {
        return vec![
            kernel.variables.iter().map(|variable| variable.name).collect();
            kernel.statements.len()
        ];
    };
    let mut unproved = vec![Vec::new(); kernel.statements.len()];
    for (access, variable) in subscripts(&model) {
        let Some(names) = model.site(access).index.map(|index| &mut unproved[index]) else { continue };
        if !names.contains(&variable.name) && !is_inside(&model, access) {
            names.push(variable.name);
        }
    }
    unproved
}

/// Whether an access is proved to stay in bounds.
pub fn is_inside(model: &Model, access: &CellAccess) -> bool {
    let variable = access.expr.variable().and_then(|name| model.kernel().variable(name));
    variable.is_some_and(|it| matches!(outside(model, access, it), (set, true) if set.is_empty() == Ok(true)))
}

pub fn bounds(model: &Model) -> Vec<Diagnostic> {
    let (mut found, mut doubted) = (Vec::new(), Vec::new());
    let lengths = lengths_from(model, 0).into();
    for (access, variable) in subscripts(model).filter(|(_, variable)| !variable.is_accumulator()) {
        match bound(model, access, variable, &lengths) {
            Ok(Containment::Inside) => {}
            Ok(Containment::Outside(diagnostic)) => report(&mut found, *diagnostic),
            Ok(Containment::Unproved) | Err(_) => doubted.push(access),
        }
    }
    doubted.retain(|access| found.iter().all(|surer| surer.span != access.expr.span));
    // The parts of a reduction, and the copies that steps make of a statement, keep its span.
    let line = |access: &&CellAccess| model.site(access).statement.span;
    doubted.order_by_key(|access| (line(access).start, access.expr.span.start));
    found.extend(doubted.chunk_by(|a, b| line(a) == line(b)).map(|accesses| unproved(model, accesses)));
    found
}

/// For each of the `chosen` accesses that leaves its array when that is not empty, the iterations in which it may.
pub fn escapes(model: &Model, chosen: &dyn Fn(&CellAccess) -> bool) -> Solved<Vec<Set>> {
    let mut found = Vec::new();
    for (access, variable) in
        subscripts(model).filter(|(it, variable)| chosen(it) && it.exact && !variable.is_accumulator())
    {
        let lengths = lengths_of([variable], 1).into();
        found.push(Set::intersection(&[&lengths, &outside(model, access, variable).0])?);
    }
    found.retain(|set| !set.pieces().is_empty());
    Ok(found)
}

pub fn faulty_sizes(model: &Model) -> Solved<Vec<(Expr, Set)>> {
    let (lengths, mut found) = (lengths_from(model, 1).into(), Vec::new());
    let is_sure =
        |it: &CellAccess, variable: &Variable| it.exact && it.guard.is_none() && !variable.is_accumulator();
    for (access, variable) in subscripts(model).filter(|(it, variable)| is_sure(it, variable)) {
        let faults = outside(model, access, variable).0.and(&lengths).pruned()?;
        if !faults.pieces().is_empty() {
            found.push((model.as_written(access), faults.project_out(&model.site(access).statement.inames)?));
        }
    }
    Ok(found)
}

/// One warning for all those accesses of a statement that may be out of bounds.
fn unproved(model: &Model, accesses: &[&CellAccess]) -> Diagnostic {
    let mut texts: Vec<String> = Vec::new();
    for text in accesses.iter().map(|access| format!("`{}`", model.as_written(access))) {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    let subject = match texts.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => texts.concat(),
    };
    Diagnostic::warning(accesses[0].expr.span, format!("{subject} cannot be proved in bounds"))
        .hint("a run checks it for that run's inputs")
}

/// Keeps only the gravest diagnostic for one place.
fn report(found: &mut Vec<Diagnostic>, new: Diagnostic) {
    match found.iter_mut().find(|old| old.span == new.span || old.message == new.message) {
        Some(old) if old.severity < new.severity => *old = new,
        Some(_) => {}
        None => found.push(new),
    }
}

fn subscripts(model: &Model) -> impl Iterator<Item = (&CellAccess, &Variable)> {
    let accesses =
        model.accesses.iter().filter(|access| !model.site(access).is_output() && !access.indices.is_empty());
    accesses.filter_map(|access| Some((access, model.kernel().variable(access.expr.variable()?)?)))
}

/// Where an index is known to be out of bounds, and whether all indices and lengths are known.
fn outside(model: &Model, access: &CellAccess, variable: &Variable) -> (Set, bool) {
    let (mut faults, mut is_known) = (Set::empty(), true);
    for (index, axis) in access.indices.iter().zip(&variable.axes) {
        let length = axis
            .length
            .as_ref()
            .filter(|length| length.as_var().is_none_or(|name| !model.is_data_length(name)));
        let lengths = length
            .and_then(|length| piecewise(length, &access.extent, &|name| model.kernel().is_index(name)));
        is_known &= index.is_some() && lengths.is_some();
        let Some(index) = index else { continue };
        faults = faults.or(&Constraint::lt(index, 0).into());
        for (case, length) in lengths.into_iter().flatten() {
            faults = faults.or(&case.with(Constraint::ge(index, length)));
        }
    }
    let flat = || access.flat_outside(model.kernel(), variable.axes.first()?.length.as_ref()?);
    if !is_known
        && variable.axes.len() == 1
        && let Some(outside) = flat()
    {
        (faults, is_known) = (outside, true);
    }
    (access.extent.and(&faults), is_known)
}

enum Containment {
    Inside,
    Outside(Box<Diagnostic>),
    Unproved,
}

/// `lengths` is where no array has a negative length.
fn bound(model: &Model, access: &CellAccess, variable: &Variable, lengths: &Set) -> Solved<Containment> {
    let (faults, is_known) = outside(model, access, variable);
    let faults = faults.and(lengths).pruned()?;
    if faults.pieces().is_empty() || !access.exact {
        return Ok(if is_known && faults.pieces().is_empty() {
            Containment::Inside
        } else {
            Containment::Unproved
        });
    }
    let vars = model.instance(access, Prime::NONE).vars();
    let ordinary = model.example(&faults.and(&lengths_from(model, 1).into()), &vars)?;
    let is_sure = ordinary.is_some() && access.guard.is_none();
    let Some(point) = ordinary.map_or_else(|| model.example(&faults, &vars), |point| Ok(Some(point)))? else {
        return Ok(Containment::Unproved);
    };
    let length = |axis: &ir::kernel::Axis| axis.length.as_ref()?.eval(&|name| point.get(name).copied());
    let shape: Option<Vec<String>> =
        variable.axes.iter().map(|axis| Some(length(axis)?.to_string())).collect();
    let shape = shape
        .map_or(String::new(), |shape| format!(", but `{}` has shape ({})", variable.name, shape.join(", ")));
    let (what, place) = (format!("{}{shape}", told(model, access, &point)), access.expr.span);
    let diagnostic = match is_sure {
        true => Diagnostic::error(place, format!("`{}` is out of bounds. {what}", model.as_written(access))),
        false => {
            Diagnostic::warning(place, format!("`{}` may be out of bounds. {what}", model.as_written(access)))
        }
    };
    let hint =
        "narrow the loop or guard the access, enlarge the array, or rule these sizes out with `assumptions=`";
    Ok(Containment::Outside(Box::new(diagnostic.hint(hint))))
}

/// Where every axis of every argument has at least this length, as has each factor of a length such as `n*m`.
/// Where no length of an argument is less than this.
pub fn lengths_from(model: &Model, least: i64) -> Basic {
    let arrays = model
        .kernel()
        .variables
        .iter()
        .filter(|variable| matches!(variable.kind, VariableKind::Array { .. }));
    lengths_of(arrays, least)
}

fn lengths_of<'a>(arrays: impl IntoIterator<Item = &'a Variable>, least: i64) -> Basic {
    let lengths = arrays
        .into_iter()
        .flat_map(|array| &array.axes)
        .filter_map(|axis| factors(axis.length.as_ref()?))
        .flatten();
    lengths
        .filter(|length| length.as_constant().is_none())
        .map(|length| Constraint::ge(length, least))
        .collect()
}

/// "With n = 1, iteration (i=0) reads a[1]".
fn told(model: &Model, access: &CellAccess, point: &Point) -> String {
    let visit = Occurrence::new(model.instance(access, Prime::NONE), point);
    let verb = if access.is_write { "writes" } else { "reads" };
    opening(&sizes(&[model], point), format!("{} {verb} {}", visit.subject(&visit), visit.element))
}

pub fn unwritten_reads(model: &Model) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for read in model.accesses.iter().filter(|access| !access.is_write && model.is_scratch(access)) {
        // A copy may carry along cells that nobody uses, and so may the rest of a struct.
        let is_copy = model.site(read).statement.role == Role::Staging || read.ordinal.1 == Some(-1);
        if !is_copy && !model.is_accumulator(&read.variable) && read.has_known_cell() {
            unwritten_read(model, read)
                .into_iter()
                .flatten()
                .for_each(|diagnostic| report(&mut found, diagnostic));
        }
    }
    found
}

fn unwritten_read(model: &Model, read: &CellAccess) -> Solved<Option<Diagnostic>> {
    let faults = unwritten(model, read)?.and(&model.sizes_from(1).into());
    let vars = model.instance(read, Prime::NONE).vars();
    let Some(point) = model.example(&faults, &vars)? else { return Ok(None) };
    let ordinary = read.extent.project_out(&vars)?.and(&model.sizes_from(ORDINARY_SIZE).into());
    let is_always = !ordinary.is_empty()? && ordinary.is_subset(&faults.project_out(&vars)?)?;
    let is_sure = read.exact && read.guard.is_none() && is_always;
    let (name, what) = (&read.variable, told(model, read, &point));
    let diagnostic = match is_sure {
        true => Diagnostic::error(read.expr.span, format!("`{name}` is read before it is written. {what}")),
        false => {
            Diagnostic::warning(read.expr.span, format!("`{name}` may be read before it is written. {what}"))
        }
    };
    Ok(Some(
        diagnostic
            .hint("a temporary starts with no value; write it first, and add a dependency on that write"),
    ))
}
