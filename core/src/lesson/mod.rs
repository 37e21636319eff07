//! Lessons: scripts that state a text and a challenge in their opening comment.
//!
//! `docs/teaching.md` gives the format, which is permanent because links hold it.

mod given;
mod goal;
mod judge;
#[cfg(test)]
mod tests;
mod text;

use base::{Cause, Diagnostic, Result};
use given::GivenCode;
use goal::{Demand, Goal};
use judge::Submission;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Document;

pub(crate) use given::end_of_given_code;
pub use text::{Lesson, Passage};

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

/// How a script does on its exercise, and which exercise that is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marking {
    /// One for keeping the given kernel's meaning, then one for each goal that the script lists.
    pub marks: Vec<Mark>,
    /// The same for every answer to one exercise. Any change to its words, goals or given code makes another.
    pub fingerprint: String,
    /// The marks by the goals of the original lesson, if the script has that lesson's given code.
    pub by_original: Option<Vec<Mark>>,
}

impl Marking {
    pub fn is_solved(&self) -> bool {
        are_full(&self.marks)
    }

    pub fn solves_original(&self) -> bool {
        self.by_original.as_deref().is_some_and(are_full)
    }
}

/// An exercise without goals has no solution.
fn are_full(marks: &[Mark]) -> bool {
    marks.len() > 1 && marks.iter().all(|mark| mark.met)
}

impl Lesson {
    /// Marks `source`, whose lesson and `document` these are. `original` is the text of the lesson that it
    /// claims to be. An error means that the lesson itself is at fault.
    pub fn mark(&self, source: &str, document: &Document, original: Option<&str>) -> Result<Marking> {
        let goals = self.parsed_goals()?;
        let given = GivenCode::find(self, source, document)?;
        // The first mark tells why there is no kernel to judge.
        let last = document.last_step().and_then(|step| Ok((step, document.scheduled(step)?))).ok();
        let submission =
            last.as_ref().map(|(step, kernel)| Submission::new(document, given.last_step, *step, kernel));
        let fault = |goal: &Goal| match &submission {
            None => Some(String::new()),
            Some(Err(error)) => Some(sentence(error)),
            Some(Ok(submission)) => submission.fault(goal).unwrap_or_else(|error| Some(sentence(&error))),
        };
        let marks_by = |goals: &[Goal], known: &[(&Goal, &Mark)]| {
            let judged = goals.iter().map(|goal| match known.iter().find(|(other, _)| *other == goal) {
                Some(&(_, mark)) => mark.clone(),
                None => mark(goal.to_string(), fault(goal)),
            });
            let takes_rewrites = goals.iter().any(|goal| goal.demand == Demand::ByHand);
            let meaning = mark("The kernel's result is unchanged".into(), given.fault(takes_rewrites));
            [meaning].into_iter().chain(judged).collect::<Vec<_>>()
        };
        let marks = marks_by(&goals, &[]);
        let known: Vec<_> = goals.iter().zip(&marks[1..]).collect();
        let original = original.and_then(|text| {
            Lesson::read(text)
                .filter(|lesson| lesson.given_code(text, document).as_ref() == Some(&given.code))
        });
        let by_original = match &original {
            Some(lesson) => Some(marks_by(&lesson.parsed_goals()?, &known)),
            None => None,
        };
        Ok(Marking { marks, fingerprint: self.fingerprint(&given.code), by_original })
    }

    fn parsed_goals(&self) -> Result<Vec<Goal<'_>>> {
        if let Some((_, span)) = self.goals.get(MAX_GOALS) {
            let message = format!("this lesson has more than {MAX_GOALS} goals");
            return Err(Diagnostic::error(*span, message).because(Cause::Limit));
        }
        self.goals.iter().map(|(text, span)| Goal::parse(text, *span)).collect()
    }

    /// The first 64 bits of a SHA-256 hash, so that no student can make other goals fit it. It is of the words
    /// alone, so that it holds in every release and however the lines are broken.
    fn fingerprint(&self, given: &str) -> String {
        let blocks = self.text.iter().chain(&self.challenge).chain(self.hints.iter().flatten());
        let prose = blocks.flat_map(|block| match block {
            Passage::Paragraph(text) | Passage::Code(text) => std::slice::from_ref(text),
            Passage::List(items) => items,
        });
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let prose = words(&prose.cloned().collect::<Vec<_>>().join(" "));
        let goals = self.goals.iter().map(|(goal, _)| words(&goal.replace(',', " ")));
        let parts: Vec<String> = [words(&self.title), prose, given.into()].into_iter().chain(goals).collect();
        let hash = Sha256::digest(parts.join("\n"));
        let groups = hash[..8].chunks(2).map(|pair| format!("{:02x}{:02x}", pair[0], pair[1]));
        groups.collect::<Vec<_>>().join("-")
    }
}

fn mark(goal: String, fault: Option<String>) -> Mark {
    Mark { goal, met: fault.is_none(), reason: fault.unwrap_or_default() }
}

fn sentence(error: &Diagnostic) -> String {
    format!("This cannot be checked: {}.", error.message)
}
