//! The textbook's transformations of a loop or an array, as lines of script.

mod arrays;
mod loops;
mod pad;
mod parallel;
mod place;
mod site;
#[cfg(test)]
mod tests;

use base::{Cause, Diagnostic, Result, Span};
use check::{Judgement, Verdict};
use ir::Target;
use place::Place;
use serde::{Deserialize, Serialize};

use super::LoopTree;
use crate::Document;

#[cfg(test)]
pub(crate) use tests::after_clicks;

/// What the user picked in the loop tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    /// `copy` tells apart the loops that have one iname, as in [`super::NodeKind::Loop`].
    Loop {
        iname: String,
        copy: usize,
    },
    Array(String),
}

/// What the user has set. The menu picks whatever is left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// The length of a strip, a tile or a group, the distance of a shift or a skew, or the multiple of a pad.
    pub size: Option<u16>,
    /// The hardware axis.
    pub axis: Option<u8>,
}

impl Choices {
    fn size_or(self, usual: i64) -> i64 {
        self.size.map_or(usual, i64::from)
    }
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

/// A function of loopy, or one with its own module, and its arguments after the kernel.
type Call = (&'static str, String);

/// Every transformation of `part`, written directly after `step`. `document` is that of `source`.
pub fn proposals(
    source: &str,
    document: &Document,
    step: usize,
    part: &Part,
    choices: Choices,
) -> Result<Vec<Proposal>> {
    let scheduled = document.scheduled(step)?;
    let place = Place::after(source, document, step)?;
    document.about_step(step, "listing the transformations of this kernel", || match part {
        Part::Loop { iname, copy } => {
            let tree = LoopTree::new(document, step)?;
            Ok(offer(&loops::actions(), &site::Site::find(&place, &tree, iname, *copy, choices)?, &place))
        }
        Part::Array(name) => {
            let array = arrays::Array::find(place.kernel(), &scheduled, name, choices)?;
            Ok(offer(&arrays::actions(), &array, &place))
        }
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

fn or_else(ways: Vec<Way>, reason: String) -> Ways {
    if ways.is_empty() { Err(reason) } else { Ok(ways) }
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
        let last = self.last_step(&document)?;
        let report = document.check();
        let mut judgement = &report.steps[last];
        for step in self.steps_in(&document) {
            if gravity(report.steps[step].verdict) > gravity(judgement.verdict) {
                judgement = &report.steps[step];
            }
        }
        let later =
            report.diagnostics.iter().find(|found| found.is_error() && found.span.start >= self.span.end);
        Ok(Forecast { judgement: judgement.clone(), later_error: later.cloned() })
    }

    /// The last of the new steps, or why they are refused.
    fn last_step(&self, document: &Document) -> Result<usize> {
        let is_new = |span: Span| (self.span.start..self.span.end).contains(&span.start);
        if let Some(error) =
            document.diagnostics().iter().find(|found| found.is_error() && is_new(found.span))
        {
            return Err(error.clone());
        }
        let Some(last) = self.steps_in(document).pop() else {
            return Err(document
                .last_step()
                .err()
                .unwrap_or_else(|| Diagnostic::internal("an edit made no step")));
        };
        match document.generate(last, Target::OpenCl) {
            Err(error) if matches!(error.cause, Cause::Script | Cause::Limit) => Err(error),
            _ => Ok(last),
        }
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
