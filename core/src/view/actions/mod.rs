//! The textbook's transformations of a loop or an array, as lines of script.

mod arrays;
mod loops;
mod place;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::LoopTree;
use crate::analysis::{Judgement, Verdict};
use crate::diagnostic::Result;
use crate::{Cause, Diagnostic, Document, Span, Target};
use place::Place;

/// What the user picked in the loop tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Loop(String),
    Array(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The textbook's name.
    pub action: String,
    /// What this way of doing it does, to follow the name: "with `j`".
    pub manner: String,
    /// What the transformation is for.
    pub purpose: String,
    /// The change to the script, or why the transformation does not apply here.
    pub edit: Result<Edit, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// The new lines, without indentation. Each makes one step.
    pub lines: Vec<String>,
    /// The whole script with them.
    pub source: String,
    /// Where they are in `source`.
    pub span: Span,
}

/// What the page would say after an edit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The gravest verdict on the new steps.
    pub judgement: Judgement,
    /// The first error below the new lines, as when a later step names a loop that they replace.
    pub later_error: Option<Diagnostic>,
}

/// A transformation that applies to a `T`.
struct Action<T> {
    name: &'static str,
    purpose: &'static str,
    ways: fn(&T) -> Ways,
}

/// The ways of applying a transformation, or why there is none.
type Ways = Result<Vec<Way>, String>;

struct Way {
    manner: String,
    calls: Vec<Call>,
}

/// A function of loopy, and its arguments after the kernel.
type Call = (&'static str, String);

/// Every transformation of `part`, written directly after `step`. `document` is that of `source`.
pub fn proposals(source: &str, document: &Document, step: usize, part: &Part) -> Result<Vec<Proposal>> {
    let tree = LoopTree::new(document, step)?;
    let kernel = &document.script.steps[step].kernel;
    let place = Place::after(source, document, step)?;
    Ok(match part {
        Part::Loop(iname) => offer(&loops::actions(), &loops::Nest::find(kernel, &tree, iname)?, &place),
        Part::Array(name) => offer(&arrays::actions(), &arrays::Array::find(kernel, name)?, &place),
    })
}

fn offer<T>(actions: &[Action<T>], target: &T, place: &Place) -> Vec<Proposal> {
    let of = |action: &Action<T>| {
        let proposal = |manner: String, edit| Proposal {
            action: action.name.to_owned(),
            manner,
            purpose: action.purpose.to_owned(),
            edit,
        };
        match (action.ways)(target) {
            Ok(ways) => {
                ways.into_iter().map(|way| proposal(way.manner, Ok(place.write(&way.calls)))).collect()
            }
            Err(reason) => vec![proposal(String::new(), Err(reason))],
        }
    };
    actions.iter().flat_map(of).collect()
}

impl Way {
    fn new(manner: impl Into<String>, function: &'static str, arguments: String) -> Self {
        Self { manner: manner.into(), calls: vec![(function, arguments)] }
    }
}

/// The error for a loop or an array that is in the tree, but not in the step's kernel.
fn unnamed(name: &str) -> Diagnostic {
    Diagnostic::error(
        Span::NONE,
        format!("`{name}` is made only when code is generated, so no line can name it"),
    )
}

impl Edit {
    /// Fails if one of the new lines is refused.
    pub fn forecast(&self) -> Result<Forecast> {
        let document = Document::new(&self.source);
        let is_new = |span: Span| (self.span.start..self.span.end).contains(&span.start);
        if let Some(error) =
            document.diagnostics().iter().find(|found| found.is_error() && is_new(found.span))
        {
            return Err(error.clone());
        }
        let steps = self.steps_in(&document);
        let Some((&last, earlier)) = steps.split_last() else {
            return Err(document
                .last_step()
                .err()
                .unwrap_or_else(|| Diagnostic::internal("an edit made no step")));
        };
        match document.generate(last, Target::OpenCl) {
            Err(error) if matches!(error.cause, Cause::Script | Cause::Limit) => return Err(error),
            _ => {}
        }
        let report = document.check();
        let mut judgement = &report.steps[last];
        for step in earlier {
            if gravity(report.steps[*step].verdict) > gravity(judgement.verdict) {
                judgement = &report.steps[*step];
            }
        }
        let later =
            report.diagnostics.iter().find(|found| found.is_error() && found.span.start >= self.span.end);
        Ok(Forecast { judgement: judgement.clone(), later_error: later.cloned() })
    }

    /// The steps that the new lines make.
    fn steps_in(&self, document: &Document) -> Vec<usize> {
        let steps = &document.script.steps;
        (0..steps.len())
            .filter(|&step| (self.span.start..self.span.end).contains(&steps[step].span.start))
            .collect()
    }
}

/// `pending` counts for nothing, since the step that completes it is judged in its place.
fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Pending | Verdict::Preserves => 0,
        Verdict::Defines => 1,
        Verdict::Unknown => 2,
        Verdict::Changes => 3,
    }
}
