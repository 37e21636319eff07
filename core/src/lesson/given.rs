//! The part of a lesson that is given, and whether the student's steps keep its meaning.

use super::text::lines;
use crate::analysis::{Judgement, Verdict};
use crate::diagnostic::Result;
use crate::sets::Set;
use crate::{Diagnostic, Document, Span, script};

/// The comment that ends the given part.
const DIVIDER: &str = "Your steps";

pub struct Given<'a> {
    source: &'a str,
    document: &'a Document,
    /// The last step above the divider, unless the script's kernel does not descend from it.
    pub last_step: Option<usize>,
    is_intact: bool,
}

impl<'a> Given<'a> {
    pub fn find(source: &'a str, document: &'a Document, seal: Option<&(String, Span)>) -> Result<Self> {
        let is_divider = |line: &str| line.strip_prefix('#').is_some_and(|it| it.trim().starts_with(DIVIDER));
        let Some((_, divider)) = lines(source).filter(|(line, _)| is_divider(line)).last() else {
            return Err(Diagnostic::error(Span::NONE, format!("this lesson has no line `# {DIVIDER}`"))
                .hint("it goes between the kernel that is given and the steps that answer the challenge"));
        };
        let code = &source[..divider.start as usize];
        let actual = seal_of(code);
        let is_intact = match seal {
            Some((seal, span)) if seal.is_empty() => {
                let error = Diagnostic::error(*span, "this seal has no code yet");
                return Err(error.hint(format!("for the kernel as it stands, write `# Seal: {actual}`")));
            }
            Some((seal, _)) => *seal == actual,
            None => true,
        };
        // A step's place does not tell whose it is, since the student may call a function that was given.
        let (given, all) = (script::evaluate(code).steps, &document.script.steps);
        let descends =
            given.iter().map(|step| step.span).eq(all.iter().take(given.len()).map(|step| step.span));
        let last_step = given.len().checked_sub(1).filter(|_| descends);
        Ok(Self { source, document, last_step, is_intact })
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
        let report = self.document.check();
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

/// The 32-bit FNV-1a hash of the text without comment lines and white space. It is of the text, and not of
/// the kernel, so that it holds in every release.
fn seal_of(given: &str) -> String {
    let code = lines(given).filter(|(line, _)| !line.starts_with('#'));
    let bytes = code.flat_map(|(line, _)| line.split_whitespace()).flat_map(str::bytes);
    let hash = bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{hash:08x}")
}
