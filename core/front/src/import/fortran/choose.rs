//! Which of a file's units become kernels.

use base::{Diagnostic, Result, Span, quoted};

use super::FortranReader;
use super::parse::too_much;
use super::survey::File;
use super::syntax::{Action, UnitKind};
use crate::import::nest::SourceNest;
use crate::import::reading::Reading;
use crate::import::words::refuse;

/// The most routines that are read when none is named.
const MAX_CANDIDATES: usize = 32;
const HOW_TO_CHOOSE: &str = "choose one with `--function`, or with `function=` in a script";

/// The first is the one that runs.
pub fn kernels(file: &File, reading: Reading) -> Result<Vec<SourceNest>> {
    let candidates = candidates(file, reading)?;
    if candidates.len() > MAX_CANDIDATES {
        return Err(too_much(Span::NONE, MAX_CANDIDATES, "routines that no other calls").hint(HOW_TO_CHOOSE));
    }
    let name_of = |unit: usize| file.units[unit].name.map_or("the main program".into(), |name| name.spelling);
    let (mut nests, mut read, mut faults) = (Vec::<SourceNest>::new(), Vec::new(), Vec::new());
    for unit in candidates {
        match FortranReader::kernels(file, unit, reading, &[]) {
            Ok(mut new) => {
                new.retain(|nest| nests.iter().all(|other| other.name != nest.name));
                nests.extend(new);
                read.push(unit);
            }
            Err(error) => faults.push((unit, error)),
        }
    }
    let Some(first) = nests.first_mut() else {
        let Some((unit, error)) = faults.into_iter().next() else {
            return refuse(Span::NONE, "there is no routine and no loop nest here");
        };
        // A routine that takes a function, say, has a meaning where the main program calls it.
        let program = program(file).filter(|program| reading.function.is_none() && *program != unit);
        return program.and_then(|it| FortranReader::kernels(file, it, reading, &[]).ok()).ok_or(error);
    };
    for (unit, error) in faults {
        first.warnings.push(
            error
                .softened()
                .with(|it| it.message = format!("`{}` is left out: {}", name_of(unit), it.message)),
        );
    }
    if let [chosen, second, ..] = read[..] {
        let span = file.units[second].name.map_or(Span::NONE, |name| name.span);
        let names = quoted(read.iter().map(|unit| name_of(*unit)));
        if !reading.is_loopy {
            return Err(Diagnostic::error(span, format!("there are several routines here: {names}"))
                .hint(HOW_TO_CHOOSE));
        }
        first.warnings.push(
            Diagnostic::note(
                span,
                format!(
                    "there are several routines here: {names}; `{}` is the one that runs",
                    name_of(chosen)
                ),
            )
            .hint(HOW_TO_CHOOSE),
        );
    }
    let program = program(file).filter(|it| reading.function.is_none() && read.len() == 1 && *it != read[0]);
    if let Some(name) = program.and(file.units[read[0]].name) {
        let message = format!("the kernel is `{}`, and not the main program", name.spelling);
        first.warnings.push(Diagnostic::note(name.span, message).hint(HOW_TO_CHOOSE));
    }
    Ok(nests)
}

fn program(file: &File) -> Option<usize> {
    file.units.iter().position(|unit| matches!(unit.kind, UnitKind::Program | UnitKind::Bare))
}

/// The one that is named; or those with `scop`; or those that no other routine calls. Loops and routines go first.
fn candidates(file: &File, reading: Reading) -> Result<Vec<usize>> {
    let mut all: Vec<usize> =
        (0..file.units.len()).filter(|at| file.units[*at].kind != UnitKind::Module).collect();
    if let Some(wanted) = reading.function {
        let names = all.iter().filter_map(|at| Some(file.units[*at].name?.spelling));
        let found =
            all.iter().find(|at| file.units[**at].is_called(wanted.to_ascii_lowercase().as_str().into()));
        return found
            .map(|at| vec![*at])
            .ok_or_else(|| Diagnostic::unknown(Span::NONE, "routine", wanted, names));
    }
    let has = |at: usize, test: &dyn Fn(&Action) -> bool| {
        let mut found = false;
        file.units[at].body.iter().for_each(|outer| outer.walk(&mut |it| found |= test(&it.action)));
        found
    };
    let is_called = |at: usize| {
        let mut callers = file.units.iter().zip(&file.surveys).enumerate();
        callers
            .any(|(other, (unit, survey))| other != at && unit.is_routine() && survey.callees.contains(&at))
    };
    let has_loops =
        |at: usize| has(at, &|it| matches!(it, Action::Do { .. } | Action::While | Action::Forall));
    let computes = |at: usize| {
        let unit = &file.units[at];
        let has_arrays = unit.declared.values().any(|it| !it.axes.is_empty()) || has_loops(at);
        unit.fault.is_some()
            || has_arrays && !file.surveys[at].written.is_subset(&file.surveys[at].bounding)
            || has(at, &|it| matches!(it, Action::Refused(_))) && has_arrays
    };
    let is_busy = all.iter().any(|at| file.units[*at].is_routine() && has_loops(*at));
    let prefers_program = !is_busy && program(file).is_some_and(has_loops);
    let tests: [&dyn Fn(usize) -> bool; 4] = [
        &|at| has(at, &|it| matches!(it, Action::Directive(text) if text == "$pragmascop")),
        &|at| !is_called(at),
        &|at| computes(at) || reading.is_loopy && file.units[at].kind == UnitKind::Subroutine,
        &|at| file.units[at].is_routine() != prefers_program,
    ];
    for test in tests {
        let passed: Vec<usize> =
            all.iter().copied().filter(|at| base::budget::affords(all.len()) && test(*at)).collect();
        all = if passed.is_empty() { all } else { passed };
    }
    base::sorting::Sorting::order_by_key(&mut all[..], |at| !computes(*at));
    Ok(all)
}
