//! Failed cells, grouped by their cause and traced to a step.

use std::ptr;

use loopscope_core::link::{self, Link};
use serde::Serialize;

use super::Cell;
use crate::backend::Backend;
use crate::child::TimeLimit;
use crate::job::{DeviceJob, JobStatus};

pub struct Failure<'a> {
    /// Never empty. The first stands for them all.
    pub cells: Vec<&'a Cell<'a>>,
    pub first_step: Option<Culprit>,
    pub command: String,
}

/// The step that first shows a failure.
#[derive(Serialize)]
pub struct Culprit {
    /// Counted from 1.
    pub step: usize,
    pub line: usize,
    pub call: String,
}

pub fn group<'a>(cells: &'a [Cell<'a>], limit: TimeLimit) -> Vec<Failure<'a>> {
    let mut groups: Vec<Vec<&Cell>> = Vec::new();
    for cell in cells.iter().filter(|cell| cell.report.status.is_failure()) {
        match groups.iter_mut().find(|group| same_cause(group[0], cell)) {
            Some(group) => group.push(cell),
            None => groups.push(vec![cell]),
        }
    }
    let failure = |cells: Vec<&'a Cell<'a>>| Failure {
        first_step: trace(cells[0], limit),
        command: command(cells[0]),
        cells,
    };
    groups.into_iter().map(failure).collect()
}

/// An error is known by its words. Wrong numbers have none: they share a cause if they come from one
/// script, and either from one back end or from a script that the interpreter too gets wrong.
fn same_cause(first: &Cell, other: &Cell) -> bool {
    let same_script = ptr::eq(first.source, other.source);
    let same_backend = first.device.backend == other.device.backend;
    if same_script && first.device.backend == Backend::Interp && first.report.status == JobStatus::Mismatch {
        return true;
    }
    first.report.symptom() == other.report.symptom()
        && match first.report.status {
            JobStatus::Mismatch => same_script && same_backend,
            JobStatus::Crash | JobStatus::Timeout => same_backend,
            _ => true,
        }
}

/// The first step at which the cell fails as it does at the end.
fn trace(cell: &Cell, limit: TimeLimit) -> Option<Culprit> {
    if cell.report.status == JobStatus::Timeout {
        return None;
    }
    let run = cell.job.run().ok()?;
    let fails = |&step: &usize| {
        limit.report(&DeviceJob { step: Some(step), ..cell.job.clone() }).symptom() == cell.report.symptom()
    };
    let index = (0..run.step()).find(fails).unwrap_or(run.step());
    let info = run.document().steps().into_iter().nth(index)?;
    Some(Culprit { step: index + 1, line: info.span.line(&cell.job.source.text), call: info.title })
}

/// The command that runs this cell alone, quoted for a POSIX shell.
fn command(Cell { source, job, .. }: &Cell) -> String {
    let mut words = vec!["loopscope".to_owned(), "parity".to_owned()];
    match source.path.as_ref().filter(|path| !path.contains(char::is_control)) {
        Some(path) => {
            words.push(if path.starts_with('-') { format!("./{path}") } else { path.clone() });
            words.extend(source.import_options.iter().cloned());
        }
        None => {
            words.push(format!("#{}", link::encode(&Link { source: job.source.script(), ..Link::default() })))
        }
    }
    let mut option = |name: &str, value: String| words.extend([name.to_owned(), value]);
    option("--backend", job.backend.to_string());
    job.device
        .iter()
        .filter(|_| job.backend != Backend::Interp)
        .for_each(|device| option("--device", device.clone()));
    job.step.iter().for_each(|step| option("--step", (step + 1).to_string()));
    job.request.params.iter().for_each(|(name, value)| option("--param", format!("{name}={value}")));
    option("--seed", job.request.seed.to_string());
    job.inputs.iter().for_each(|path| option("--inputs", path.display().to_string()));
    let flags = [(job.narrow, "--narrow"), (job.full_size, "--full-size")];
    words.extend(flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag.to_owned()));
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}
