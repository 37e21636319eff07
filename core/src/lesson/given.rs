//! The part of a lesson that is given, and whether the student's steps keep its meaning.

use std::collections::BTreeSet;

use base::sets::Set;
use base::{Diagnostic, Result, Span};
use check::{Judgement, Verdict};
use ir::step::Intent;

use super::Lesson;
use super::text::{DIVIDER, is_code, is_divider, lines};
use crate::Document;

/// The most `# Your steps` comments that are considered for the one that ends the given code.
const MAX_DIVIDERS: usize = 8;

pub struct GivenCode<'a> {
    source: &'a str,
    document: &'a Document,
    /// The given code without comment lines and white space.
    pub code: String,
    /// The last step above the divider, unless the script's kernel does not descend from it.
    pub last_step: Option<usize>,
    is_intact: bool,
}

/// The comment below which a student's steps go, if the script is a lesson.
pub fn end_of_given_code(document: &Document) -> Option<Span> {
    Lesson::read(document.source())?.divider(document.source(), document)
}

impl Lesson {
    /// The comment that ends the given code. Others may start with the same words, the student's own among
    /// them, so it is the one that fits the seal, or else the first that follows a whole kernel.
    /// Parts of `source` are evaluated as edits of `document`.
    fn divider(&self, source: &str, document: &Document) -> Option<Span> {
        let comments =
            lines(source).skip_while(|(line, _)| !is_code(line)).filter(|(line, _)| is_divider(line));
        let all: Vec<Span> = comments.map(|(_, span)| span).take(MAX_DIVIDERS).collect();
        if all.len() < 2 {
            return all.first().copied();
        }
        let above = |span: &Span| &source[..span.start as usize];
        let sealed = all.iter().find(|span| self.seal() == Some(&seal_of(&bare(above(span)))));
        let whole = || all.iter().find(|span| document.edited(above(span)).last_step().is_ok());
        sealed.or_else(whole).or(all.first()).copied()
    }

    /// The given code without comment lines and white space.
    pub(super) fn given_code(&self, source: &str, document: &Document) -> Option<String> {
        Some(bare(&source[..self.divider(source, document)?.start as usize]))
    }
}

impl<'a> GivenCode<'a> {
    pub fn find(lesson: &Lesson, source: &'a str, document: &'a Document) -> Result<Self> {
        let Some(divider) = lesson.divider(source, document) else {
            return Err(Diagnostic::error(Span::NONE, format!("this lesson has no line `# {DIVIDER}`"))
                .hint("it goes between the kernel that is given and the steps that answer the challenge"));
        };
        let above = &source[..divider.start as usize];
        let code = bare(above);
        let actual = seal_of(&code);
        let is_intact = match &lesson.seal {
            Some((seal, span)) if seal.is_empty() => {
                let error = Diagnostic::error(*span, "this seal has no code yet");
                return Err(error.hint(format!("for the kernel as it stands, write `# Seal: {actual}`")));
            }
            Some((seal, _)) => *seal == actual,
            None => true,
        };
        // A step's place does not tell whose it is, since the student may call a function that was given.
        let alone = document.edited(above);
        let (given, all) = (&alone.script.steps, &document.script.steps);
        let descends = given.len() <= all.len()
            && given.iter().zip(all).all(|(given, own)| given.span == own.span && given.kernel == own.kernel);
        let last_step = given.len().checked_sub(1).filter(|_| descends);
        Ok(Self { source, document, code, last_step, is_intact })
    }

    /// Why the script's kernel is not known to compute what the given one does. Goals know loops by the names that
    /// they were made with, so a kernel of the student's own counts only in a lesson that `takes_rewrites`.
    pub fn fault(&self, takes_rewrites: bool) -> Option<String> {
        if !self.is_intact {
            return Some(format!(
                "The code above `# {DIVIDER}` has been changed. Undo that, and write your steps below that line."
            ));
        }
        let last = match self.document.last_step() {
            Ok(last) => last,
            Err(error) => return Some(self.told(&error)),
        };
        let Some(given) = self.last_step else {
            let advice =
                if takes_rewrites { "End with `knl = ls.same_as(mine, knl)`." } else { "Transform `knl`." };
            return Some(format!("The last kernel does not come from the given one. {advice}"));
        };
        let report = self.document.verdicts();
        let steps = &self.document.script.steps;
        // Only `ls.same_as` can bring in a kernel that does not descend from the given one and still preserve. It judges
        // that kernel whole, so how it was made does not matter.
        let mut descendants = BTreeSet::from([given]);
        for (at, (step, judged)) in steps.iter().zip(&report.steps).enumerate().skip(given + 1) {
            if takes_rewrites && !step.parents.iter().any(|parent| descendants.contains(parent)) {
                continue;
            }
            descendants.insert(at);
            if let Some(flaw) = flaw(step.intent, judged) {
                return Some(format!("Step {} {flaw}.", at + 1));
            }
        }
        if report.steps[last].inherits.is_some() {
            let inherited = report.steps[last].qualifier().unwrap_or("inherits a fault".into());
            return Some(format!("The last step {inherited}."));
        }
        if let Some(error) = report.diagnostics.iter().find(|found| found.is_error()) {
            return Some(self.told(error));
        }
        let sizes = |step: usize| Set::from(steps[step].kernel.assumptions.clone());
        (sizes(given).is_subset(&sizes(last)) != Ok(true))
            .then(|| "Your steps rule out some sizes. The answer must work for all that were given.".into())
    }

    fn told(&self, error: &Diagnostic) -> String {
        match error.span.is_none() {
            true => format!("The script has an error: {}", error.message),
            false => format!("Line {} has an error: {}", error.span.line(self.source), error.message),
        }
    }
}

fn flaw(intent: Intent, judged: &Judgement) -> Option<&'static str> {
    match judged.verdict {
        _ if intent == Intent::Accepts => Some("accepts a change with `ls.define`, but the result must stay"),
        Verdict::Changes if judged.repaired => None,
        Verdict::Changes if intent == Intent::Equals => Some(
            "finds that your kernel does not compute what the given one does. The list of steps shows how",
        ),
        Verdict::Changes => Some("changes the result. The list of steps shows how"),
        Verdict::Defines => Some("defines another computation"),
        Verdict::Unknown => Some("cannot be proved to keep the result"),
        Verdict::Preserves | Verdict::Pending => None,
    }
}

fn bare(code: &str) -> String {
    lines(code).filter(|(line, _)| is_code(line)).flat_map(|(line, _)| line.split_whitespace()).collect()
}

/// The 32-bit FNV-1a hash. It is of the text, and not of the kernel, so that it holds in every release.
fn seal_of(bare: &str) -> String {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", bare.bytes().fold(0x811c_9dc5, mix))
}
