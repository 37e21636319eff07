//! The part of a lesson that is given, and whether the student's steps keep its meaning.

use base::sets::Set;
use base::{Diagnostic, Result, Span};
use check::{Judgement, Verdict};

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
pub fn end_of_given_code(source: &str) -> Option<Span> {
    Lesson::read(source)?.divider(source)
}

impl Lesson {
    /// The comment that ends the given code. Others may start with the same words, the student's own among
    /// them, so it is the one that fits the seal, or else the first that follows a whole kernel.
    fn divider(&self, source: &str) -> Option<Span> {
        let comments =
            lines(source).skip_while(|(line, _)| !is_code(line)).filter(|(line, _)| is_divider(line));
        let all: Vec<Span> = comments.map(|(_, span)| span).take(MAX_DIVIDERS).collect();
        if all.len() < 2 {
            return all.first().copied();
        }
        let above = |span: &Span| &source[..span.start as usize];
        let sealed = all.iter().find(|span| self.seal() == Some(&seal_of(&bare(above(span)))));
        let whole = || all.iter().find(|span| Document::new(above(span)).last_step().is_ok());
        sealed.or_else(whole).or(all.first()).copied()
    }

    /// The given code without comment lines and white space.
    pub(super) fn given_code(&self, source: &str) -> Option<String> {
        Some(bare(&source[..self.divider(source)?.start as usize]))
    }
}

impl<'a> GivenCode<'a> {
    pub fn find(lesson: &Lesson, source: &'a str, document: &'a Document) -> Result<Self> {
        let Some(divider) = lesson.divider(source) else {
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

    /// Why the script's kernel is not known to compute what the given one does.
    pub fn fault(&self) -> Option<String> {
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
            return Some("The last kernel does not come from the given one. Transform `knl`.".into());
        };
        let report = self.document.verdicts();
        let mut own = report.steps.iter().enumerate().skip(given + 1);
        if let Some(fault) =
            own.find_map(|(step, judged)| Some(format!("Step {} {}.", step + 1, flaw(judged)?)))
        {
            return Some(fault);
        }
        if let Some(error) = report.diagnostics.iter().find(|found| found.is_error()) {
            return Some(self.told(error));
        }
        let sizes = |step: usize| Set::from(self.document.script.steps[step].kernel.assumptions.clone());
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

fn flaw(judged: &Judgement) -> Option<&'static str> {
    match judged.verdict {
        Verdict::Changes if !judged.repaired => Some("changes the result. The list of steps shows how"),
        Verdict::Defines => Some("defines another computation"),
        Verdict::Unknown => Some("cannot be proved to keep the result"),
        Verdict::Preserves | Verdict::Changes | Verdict::Pending => None,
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
