//! Lessons: scripts that state a text and a challenge in their opening comment.
//!
//! `docs/teaching.md` gives the format, which is permanent because links hold it.

mod given;
mod goal;
mod judge;
mod nest;
#[cfg(test)]
mod tests;
mod text;

use serde::{Deserialize, Serialize};

pub use text::{Block, Lesson};

use crate::diagnostic::Result;
use crate::{Cause, Diagnostic, Document};
use goal::Goal;
use judge::Attempt;

/// The most goals in a lesson.
const MAX_GOALS: usize = 32;

/// How a script does on one goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The goal as a sentence.
    pub goal: String,
    pub met: bool,
    /// Why it is not met. Empty if it is, or if an earlier mark already says why.
    pub reason: String,
}

impl Lesson {
    /// A mark for keeping the given kernel's meaning, then one for each goal. `document` is that of `source`.
    /// An error means that the lesson itself is at fault.
    pub fn mark(&self, source: &str, document: &Document) -> Result<Vec<Mark>> {
        if let Some((_, span)) = self.goals.get(MAX_GOALS) {
            let message = format!("this lesson has more than {MAX_GOALS} goals");
            return Err(Diagnostic::error(*span, message).because(Cause::Limit));
        }

        let goals =
            self.goals.iter().map(|(text, span)| Goal::parse(text, *span)).collect::<Result<Vec<_>>>()?;
        let given = given::Given::find(source, document, self.seal.as_ref())?;

        let mark = |goal: String, fault: Option<String>| Mark {
            goal,
            met: fault.is_none(),
            reason: fault.unwrap_or_default(),
        };
        let mut marks = vec![mark("The kernel's result is unchanged".into(), given.fault())];
        // The first mark tells why there is no kernel to judge.
        let last = document.last_step().and_then(|step| Ok((step, document.scheduled(step)?))).ok();
        let attempt =
            last.as_ref().map(|(step, kernel)| Attempt::new(document, given.last_step, *step, kernel));
        for goal in goals {
            let fault = match &attempt {
                None => Some(String::new()),
                Some(Err(error)) => Some(sentence(error)),
                Some(Ok(attempt)) => attempt.fault(&goal).unwrap_or_else(|error| Some(sentence(&error))),
            };
            marks.push(mark(goal.to_string(), fault));
        }
        Ok(marks)
    }
}

fn sentence(error: &Diagnostic) -> String {
    format!("This cannot be checked: {}.", error.message)
}
