//! The job that follows every keystroke: the steps, and the code of one of them.

use loopscope_core::{Code, Diagnostic, Document, Span, StepInfo, Switch, Target, view};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag};

use super::{Job, Lane, Result, document, too_lean};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Compile {
    pub source: String,
    /// `None`, or a step that the script no longer has, means the last.
    pub step: Option<usize>,
    pub target: Target,
    /// Whether to mark the lines that differ from the step before.
    pub diff: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub steps: Vec<StepInfo>,
    /// What stopped the script. `steps` then holds the steps before it.
    pub failure: Option<Diagnostic>,
    pub diagnostics: Vec<Diagnostic>,
    pub passed_over: Vec<Span>,
    pub switches: Vec<Switch>,
    /// The step that `listing` and `scalars` belong to; `None` if there is no step.
    pub step: Option<usize>,
    pub listing: Option<Result<Listing>>,
    pub scalars: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub lines: Vec<Line>,
    pub narrowed: bool,
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    pub span: Span,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    Kept,
    Added,
    Removed,
}

impl Job for Compile {
    const NAME: &str = "compile";
    const LANE: Lane = Lane::Code;
    type Output = Compiled;

    async fn run(self) -> Result<Compiled> {
        let document = document(&self.source);
        if document.is_too_lean() {
            return Err(too_lean());
        }
        let steps = document.steps();
        let step = self.step.filter(|&step| step < steps.len()).or(steps.len().checked_sub(1));
        let before = |step: usize| steps[step].parents.first().copied().filter(|_| self.diff);
        Ok(Compiled {
            failure: document.last_step().err(),
            diagnostics: document.diagnostics().to_vec(),
            passed_over: document.passed_over().to_vec(),
            switches: view::switches(&document),
            step,
            listing: step.map(|step| listing(&document, step, before(step), self.target)),
            scalars: step.map(|step| view::scalar_arguments(&document, step)).unwrap_or_default(),
            steps,
        })
    }
}

fn listing(document: &Document, step: usize, before: Option<usize>, target: Target) -> Result<Listing> {
    let code = document.generate(step, target)?;
    let before = before.and_then(|before| document.generate(before, target).ok());
    Ok(Listing {
        lines: diff(before.as_ref().unwrap_or(&code), &code),
        narrowed: code.narrowed,
        notes: code.notes,
    })
}

/// Indentation is not compared, so that a new loop does not mark all that it encloses.
fn diff(old: &Code, new: &Code) -> Vec<Line> {
    let [old_lines, new_lines] = [old, new].map(|code| code.text.lines().collect::<Vec<_>>());
    let [from, to] = [old, new].map(|code| code.text.lines().map(str::trim_start).collect::<Vec<_>>());
    let edits = similar::capture_diff_slices(Algorithm::Myers, &from, &to);
    let line = |edit: similar::Change<&str>| {
        let Some(index) = edit.new_index() else {
            let text = old_lines[edit.old_index()?].to_owned();
            return Some(Line { text, span: Span::default(), change: Change::Removed });
        };
        let change = if edit.tag() == ChangeTag::Insert { Change::Added } else { Change::Kept };
        let span = new.lines.get(index).copied().unwrap_or_default();
        Some(Line { text: new_lines[index].to_owned(), span, change })
    };
    edits.iter().flat_map(|edit| edit.iter_changes(&from, &to)).filter_map(line).collect()
}
