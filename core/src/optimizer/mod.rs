//! The optimiser's advice as lines of script.

mod aim;
mod legend;
mod plain;
mod searched;
#[cfg(test)]
mod tests;
mod text;
mod tutor;

use std::sync::Arc;

use base::{Diagnostic, Result};
use check::Version;
use front::edit::Opening;
use ir::step::Step;
use optimize::{Advice, Entry, Goal, optimize};
use serde::{Deserialize, Serialize};

use self::legend::Legend;
use crate::Document;
use crate::host::RunSizes;
use crate::lesson::end_of_given_code;

pub use aim::{Aim, PROCESSORS, processor_named};
pub use optimize::{Machine, Processor};
pub use tutor::{NextStep, Suggestion, Tutor};

/// A script with the optimiser's steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Optimized {
    pub script: String,
    /// Says what it is optimised for.
    pub heading: String,
    /// Those that were given. The others are taken to be large.
    pub sizes: RunSizes,
    pub tactics: Vec<Tactic>,
    /// Why steps that one would expect are missing.
    pub notes: Vec<String>,
}

/// Steps that pay only together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tactic {
    pub purpose: String,
    pub steps: Vec<Reasoned>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoned {
    pub line: String,
    pub reason: String,
    /// The loops and statements that it is the first to name and that the script does not show, with what they are.
    pub names: Vec<(String, String)>,
}

/// A script whose kernel can be optimised, and what for.
pub struct Optimizer<'a> {
    document: &'a Document,
    step: usize,
    goal: Goal,
    opening: Opening<'a>,
}

impl Document {
    /// The script with the steps that the model of the machine favours. C and Fortran must be in a script by now.
    pub fn optimized(&self, aim: &Aim) -> Result<Optimized> {
        let optimizer = Optimizer::new(self, aim)?;
        optimizer.written(&optimizer.advice(&[])?, None)
    }
}

impl<'a> Optimizer<'a> {
    /// Fails if the script has an error, since a faster way to a wrong result is of no use.
    pub fn new(document: &'a Document, aim: &Aim) -> Result<Self> {
        let step = document.last_sound_step()?;
        let call = document.version(step)?.span;
        let no_place = || {
            Diagnostic::error(call, "no line can go directly after this step")
                .hint("give it a line of its own: `knl = lp.…`")
        };
        let opening = Opening::at_end(document.source(), &document.script, end_of_given_code(document));
        Ok(Self { document, step, goal: aim.goal(document, step)?, opening: opening.ok_or_else(no_place)? })
    }

    fn advice(&self, picks: &[usize]) -> Result<Advice> {
        let start = self.document.version(self.step)?;
        optimize(start, &self.goal, picks).map_err(|error| error.or_at(start.span))
    }

    /// `remark` follows the heading.
    fn written(&self, advice: &Advice, remark: Option<String>) -> Result<Optimized> {
        let heading = aim::heading(&self.goal);
        let mut lines = vec![String::new()];
        lines.extend([&heading].into_iter().chain(&remark).flat_map(|it| text::comment("#", it)));
        let (mut tactics, mut notes) = (Vec::new(), Vec::new());
        let versions = lineage(advice, self.document.version(self.step)?);
        let (mut legend, mut before) = (Legend::new(self.document.source()), versions.iter());
        for entry in advice.entries.iter().chain(&self.last_note(advice)) {
            lines.push(String::new());
            match entry {
                Entry::Tactic(tactic) => {
                    let steps = tactic.steps.iter().zip(&mut before);
                    let steps: Vec<_> =
                        steps.map(|(step, before)| self.spelt(step, before, &mut legend)).collect();
                    lines.extend(text::purpose(&tactic.purpose));
                    lines.extend(steps.iter().flat_map(Reasoned::lines));
                    tactics.push(Tactic { purpose: tactic.purpose.clone(), steps });
                }
                Entry::Note(note) => {
                    lines.extend(text::comment("#", note));
                    notes.push(note.clone());
                }
            }
        }
        let script = self.with_lines(lines, &advice.last)?;
        Ok(Optimized { script, heading, sizes: aim::sizes(&self.goal), tactics, notes })
    }

    fn last_note(&self, advice: &Advice) -> Option<Entry> {
        let note = if advice.last.number == self.step {
            "The optimiser finds no step that would make this kernel faster."
        } else if !self.document.script.choices.is_empty() {
            "These steps are for the first value of each `ls.choose`."
        } else {
            return None;
        };
        Some(Entry::Note(note.to_owned()))
    }

    fn spelt(&self, (step, reason): &(Step, String), before: &Version, legend: &mut Legend) -> Reasoned {
        let line = self.opening.line(step);
        Reasoned { names: legend.of_step(&line, before), line, reason: reason.clone() }
    }

    /// The script with more lines. The proofs are of steps as values, so they hold for it only if it makes the kernel
    /// that was `proved`.
    fn with_lines(&self, mut lines: Vec<String>, proved: &Version) -> Result<String> {
        let source = self.document.source();
        let next = source[self.opening.place().end as usize..].lines().nth(1);
        lines.extend(next.filter(|line| !line.trim().is_empty()).map(|_| String::new()));
        let script = self.opening.insert_lines(&lines).apply(source);
        let written = self.document.edited(&script);
        match written.last_step().and_then(|last| written.version(last)) {
            Ok(last) if last.form.written().is_same_as(proved.form.written()) => Ok(script),
            last => {
                let why = last.err().map(|error| format!(": {}", error.message)).unwrap_or_default();
                let message = format!("the optimiser's steps do not take effect after this one{why}");
                Err(Diagnostic::error(self.document.version(self.step)?.span, message))
            }
        }
    }
}

/// The version before each step of advice that began at `start`, and then the last.
fn lineage(advice: &Advice, start: &Version) -> Vec<Arc<Version>> {
    let ancestry = std::iter::successors(Some(&advice.last), |version| version.parents.first());
    let mut versions: Vec<_> = ancestry.take(advice.last.number - start.number + 1).cloned().collect();
    versions.reverse();
    versions
}
