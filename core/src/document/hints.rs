//! Hints. The checker proposes remedies, and each is written into the script, which is then checked as it would stand.

use base::Span;
use check::{Amendment, Fault, Fix, Hint, Judgement, Remedy, Report, Verdict, Version};
use front::edit::{Insertion, Opening, mark_atomic, replace_call};
use ir::step::{Define, Step};
use optimize::try_steps;

use super::Document;

/// The work of verdicts after which no further hint of a script is tried.
const MAX_WORK: i64 = 300_000_000;
/// What a try is charged beside its verdicts, for evaluating and scheduling the script.
const TRY_WORK: i64 = 10_000_000;

/// The search for the hints of one script.
pub struct Hints<'a> {
    document: &'a Document,
    work_left: i64,
}

/// An amendment as text.
struct DraftFix {
    instruction: String,
    insertion: Insertion,
}

/// How many of each thing a script has that a hint must not add to.
#[derive(Clone, Copy)]
struct Troubles {
    errors: usize,
    doubts: usize,
    /// A step that defines hides a change, and mends none.
    definitions: usize,
}

impl<'a> Hints<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, work_left: MAX_WORK }
    }

    /// The first of a faulty step's remedies that works, and the line that accepts its change if that works too.
    pub fn for_step(&mut self, faulty: &Version) -> Vec<Hint> {
        let repair = faulty.remedies().iter().find_map(|remedy| self.tried(faulty, remedy));
        let is_race = faulty.judgement().witness.as_ref().is_some_and(|it| it.fault == Fault::Race);
        let reason = "if this change is meant, later steps and runs can be compared with the new kernel";
        let acceptance = (!is_race).then(|| Remedy::new(reason, Amendment::After(Define::new().into())));
        repair.into_iter().chain(acceptance.and_then(|remedy| self.tried(faulty, &remedy))).collect()
    }

    fn tried(&mut self, faulty: &Version, Remedy { reason, amendment }: &Remedy) -> Option<Hint> {
        let fix = match amendment {
            Some(amendment) => Some(self.fix(faulty, amendment)?),
            None => None,
        };
        Some(Hint { text: reason.clone(), fix })
    }

    fn fix(&mut self, faulty: &Version, amendment: &Amendment) -> Option<Fix> {
        let document = self.document;
        let (source, script, step) = (document.source(), &*document.script, faulty.number);
        let adding = |opening: Opening, steps: &[Step]| DraftFix {
            instruction: format!("Add after line {}", opening.place().line(source)),
            insertion: opening.insert(steps),
        };
        let rewording = |what: &str, place: Span, insertion| DraftFix {
            instruction: format!("Write the {what} on line {} as", place.line(source)),
            insertion,
        };
        let mut attempt = |draft: &dyn Fn() -> Option<DraftFix>| self.attempt(faulty, amendment, draft);
        match amendment {
            Amendment::Before(steps) => attempt(&|| {
                let mut ancestry =
                    std::iter::successors(Some(faulty), |it| it.parents.first().map(|it| &**it));
                let next =
                    ancestry.find(|it| it.parents.first().is_some_and(|it| try_steps(it, steps).is_ok()))?;
                Some(adding(Opening::before(source, script, next.number)?, steps))
            }),
            Amendment::After(new) => attempt(&|| {
                Some(adding(Opening::after(source, script, step, None)?, std::slice::from_ref(new)))
            }),
            Amendment::Instead(variation) => variation.of(&script.steps[step].step).iter().find_map(|new| {
                attempt(&|| Some(rewording("call", faulty.span, replace_call(source, script, step, new)?)))
            }),
            Amendment::Atomic(id) => attempt(&|| {
                let place = faulty.form.written().statement(id)?.span;
                Some(rewording("statement", place, mark_atomic(source, script, place)?))
            }),
        }
    }

    /// The draft as a fix, if the step is then no error, every later step still applies, and nothing is worse.
    fn attempt(
        &mut self,
        faulty: &Version,
        amendment: &Amendment,
        draft: &dyn Fn() -> Option<DraftFix>,
    ) -> Option<Fix> {
        if self.work_left <= 0 {
            return None;
        }
        self.work_left -= TRY_WORK;
        let DraftFix { instruction, insertion: Insertion { lines, edit } } = draft()?;
        let script = edit.apply(self.document.source());
        let amended = self.document.edited(&script);
        let (earlier, later) = match amendment {
            Amendment::Before(steps) => (steps.len(), None),
            Amendment::After(new) => (0, Some(new)),
            Amendment::Instead(_) | Amendment::Atomic(_) => (0, None),
        };
        let (versions, step) = (&amended.results.versions, faulty.number + earlier);
        if versions.len() != self.document.results.versions.len() + earlier + usize::from(later.is_some()) {
            return None;
        }
        // Most drafts fail at the step itself, so the rest of the script is judged only after it. Verdicts that the
        // two scripts share are charged too, since whether they are cached must change nothing.
        let (through, rest) = versions.split_at(step + 1);
        self.work_left -= through.iter().map(|version| version.work()).sum::<i64>();
        if later.is_none() && versions[step].judgement().verdict != Verdict::Preserves {
            return None;
        }
        self.work_left -= rest.iter().map(|version| version.work()).sum::<i64>();
        let (report, accepts) = (amended.verdicts(), later.is_some_and(|new| new.get::<Define>().is_some()));
        let Judgement { verdict, repaired, accepted, .. } = report.steps[step];
        let (old, new) = (Troubles::of(&self.document.verdicts()), Troubles::of(&report));
        let is_mended = verdict == Verdict::Preserves || (repaired && accepted == accepts);
        let is_no_worse =
            new.doubts <= old.doubts && new.definitions <= old.definitions + usize::from(accepts);
        (is_mended && is_no_worse && new.errors < old.errors).then_some(Fix {
            instruction,
            lines,
            script,
            accepts,
        })
    }
}

impl Troubles {
    fn of(report: &Report) -> Self {
        let count = |verdict| report.steps.iter().filter(|step| step.verdict == verdict).count();
        Self {
            errors: report.diagnostics.iter().filter(|found| found.is_error()).count(),
            doubts: count(Verdict::Unknown),
            definitions: count(Verdict::Defines),
        }
    }
}
