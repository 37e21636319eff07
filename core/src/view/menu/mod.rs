//! The menu of a loop or an array: each move, with the lines that it would write and what would come of it.

#[cfg(test)]
mod tests;

use base::{Cause, Diagnostic, Result};
use check::Judgement;
use front::edit::{Insertion, Opening};
use ir::Target;
use optimize::{Focus, Knobs, Offer, Trial, offers};
use serde::{Deserialize, Serialize};

use crate::Document;
use crate::document::faults;
use crate::lesson::end_of_given_code;

#[cfg(test)]
pub(crate) use tests::after_clicks;

/// The menu that is open. Its moves go directly after `step`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Menu {
    pub step: usize,
    pub focus: Focus,
    pub knobs: Knobs,
}

/// A line of a menu.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The textbook's name for the transformation.
    pub name: String,
    /// Which of the transformation's moves it is.
    way: usize,
    /// What that move does, to follow the name: "with `j`".
    pub manner: String,
    /// What the transformation is for.
    pub purpose: String,
    /// The change to the script, or why the transformation does not apply here.
    pub insertion: Result<Insertion, String>,
}

/// What the page would say after a move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The gravest verdict on the new steps.
    pub judgement: Judgement,
    /// The first error of a later step, as when it names a loop that the new ones replace.
    pub later_error: Option<Diagnostic>,
}

impl Menu {
    pub fn proposals(&self, document: &Document) -> Result<Vec<Proposal>> {
        document.scheduled(self.step)?;
        let opening = self.opening(document)?;
        let lines = |Offer { name, purpose, moves }| {
            let line = |way, manner, insertion| Proposal {
                name: name.to_owned(),
                way,
                manner,
                purpose: purpose.to_owned(),
                insertion,
            };
            match moves {
                Ok(moves) => (0..)
                    .zip(moves)
                    .map(|(way, it)| line(way, it.manner, Ok(opening.insert(&it.steps))))
                    .collect(),
                Err(reason) => vec![line(0, String::new(), Err(reason))],
            }
        };
        Ok(self.offers(document, &|_| true)?.into_iter().flat_map(lines).collect())
    }

    /// Tries one of its proposals. Fails if a new step is refused, or leaves a kernel that has no code.
    pub fn forecast(&self, document: &Document, proposal: &Proposal) -> Result<Forecast> {
        let none = || Diagnostic::internal("a menu has no such move");
        let offer = self.offers(document, &|name| name == proposal.name)?.pop();
        let chosen =
            offer.and_then(|offer| offer.moves.ok()?.into_iter().nth(proposal.way)).ok_or_else(none)?;
        let version = document.version(self.step)?;
        let trial = document.history().inserting(version, &chosen.steps)?;
        let scheduled = trial.added.last().ok_or_else(none)?.form.scheduled();
        if let Err(error) = scheduled.and_then(|scheduled| codegen::generate(scheduled, Target::OpenCl))
            && matches!(error.cause, Cause::Script | Cause::Limit)
        {
            return Err(error);
        }
        Ok(Forecast { judgement: trial.judgement().ok_or_else(none)?, later_error: later_error(&trial) })
    }

    fn offers(&self, document: &Document, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Offer>> {
        document.about_step(self.step, "listing the transformations of this kernel", || {
            offers(&document.history(), document.version(self.step)?, self.focus, self.knobs, wanted)
        })
    }

    /// In a lesson, new lines never go above the end of the given code.
    fn opening<'a>(&self, document: &'a Document) -> Result<Opening<'a>> {
        let (source, call) = (document.source(), document.version(self.step)?.span);
        let divider = end_of_given_code(document);
        Opening::after(source, &document.script, self.step, divider).ok_or_else(|| {
            if divider.is_some_and(|divider| call.start < divider.start) {
                Diagnostic::error(call, "the lesson gives this step, and no line can go directly after it")
                    .hint("choose a later step")
            } else {
                Diagnostic::error(call, "no line can go directly after this step")
                    .hint("choose a later step, or give this one a line of its own: `knl = lp.…`")
            }
        })
    }
}

/// The first error that a later step would be marked with.
fn later_error(trial: &Trial) -> Option<Diagnostic> {
    let Some((first, last)) = trial.later.first().zip(trial.later.last()) else {
        return trial.refusal.clone();
    };
    let unrepaired = trial.later.iter().filter(|version| !version.judgement_before(last).repaired);
    let mut errors =
        unrepaired.filter_map(|version| version.diagnostic().cloned()).filter(|found| found.is_error());
    let of_the_kernel = || {
        let found = faults(&last.form).unwrap_or_else(|error| vec![error]).into_iter();
        let mut placed = found.map(|fault| fault.or_at(last.span));
        placed.find(|fault| fault.is_error() && fault.span.start >= first.span.start)
    };
    errors.next().or_else(|| trial.refusal.clone()).or_else(of_the_kernel)
}
