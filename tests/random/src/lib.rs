//! Seeded random scripts: a kernel such as people write, and steps that need not be legal.
//!
//! This crate does not know the checker, so a script cannot be chosen for the verdicts that it gets.

#![forbid(unsafe_code)]

mod kernel;
mod numerics;
mod recipes;

use base::random::Random;
use base::{Cause, Diagnostic, budget};
use front::script::{Extensions, Script, StepRecord, choose};
use ir::schedule::schedule;
use ir::step::{CallKind, GROUPS};

use self::recipes::Recipe;

pub use self::numerics::random_numerics;

/// The steps that are meant to leave the kernel as it is.
const INERT: [&str; 8] = [
    "lp.change_arg_to_image",
    "lp.set_options",
    "lp.infer_arg_descr",
    "lp.linearize",
    "lp.get_one_linearized_kernel",
    "lp.get_one_scheduled_kernel",
    "ls.define",
    "ls.same_as",
];
/// How many kernels are tried for a function that few of them suit.
const TRIES: usize = 2000;

/// A kernel and up to about ten steps, the last of which can be scheduled. The even seeds take the functions of the
/// reference in turn, and open with a use of theirs, so that a short run reaches them all.
pub fn random_script(random: &mut Random) -> String {
    let turn = random.seed.is_multiple_of(2).then_some(random.seed as usize / 2);
    let featured = turn.and_then(|turn| functions().nth(turn % functions().count()));
    let mut manuscript = featured
        .and_then(|(name, _)| (0..TRIES).find_map(|_| Manuscript::featuring(random, name)))
        .unwrap_or_else(|| Manuscript::random(random));
    let mut wanted = random.between(2, 6);
    for _ in 0..5 * wanted {
        let recipe = recipes::any(random);
        if let Some(longer) = manuscript.followed_by(random, recipe) {
            (manuscript, wanted) = (longer, wanted - 1);
        }
        if wanted == 0 {
            break;
        }
    }
    manuscript.source
}

/// A kernel of any kind that can be scheduled, with no steps.
pub fn random_kernel(random: &mut Random) -> String {
    Manuscript::random(random).source
}

/// How many consecutive seeds it takes to feature every function.
pub fn round_of_seeds() -> u64 {
    2 * functions().count() as u64
}

/// The functions that take effect in a script: the steps that alter its kernel, and the other calls that feed it.
pub fn effective_functions<'a>(source: &'a str, script: &'a Script) -> impl Iterator<Item = &'static str> {
    functions().filter(|&(name, is_step)| takes_effect(source, script, name, is_step)).map(|(name, _)| name)
}

/// Each function of the reference that builds or transforms a kernel, and whether it is a step.
pub fn functions() -> impl Iterator<Item = (&'static str, bool)> {
    let declared = GROUPS.iter().flat_map(|(_, functions)| *functions);
    declared.map(|it| (it.name, matches!(it.kind, CallKind::Step(_)))).chain([(choose::NAME, false)])
}

fn takes_effect(source: &str, script: &Script, name: &str, is_step: bool) -> bool {
    if is_step {
        return script.steps.iter().any(|record| record.function == name && alters(script, record));
    }
    let is_live = |at: usize| !script.passed_over.iter().any(|it| (it.start..it.end).contains(&(at as u32)));
    source.match_indices(&format!("{name}(")).any(|(at, _)| is_live(at))
}

fn alters(script: &Script, record: &StepRecord) -> bool {
    let is_same = record.parents.first().is_some_and(|&parent| script.steps[parent].kernel == record.kernel);
    !is_same || INERT.contains(&record.function)
}

/// A script that is being written, with its evaluation.
struct Manuscript {
    source: String,
    script: Script,
}

impl Default for Manuscript {
    fn default() -> Self {
        static LIBRARY: Extensions =
            Extensions::all(|_, _| Err(Diagnostic::internal("no recipe counts anything")));
        Self { source: String::new(), script: Script::extended(&LIBRARY) }
    }
}

impl Manuscript {
    fn random(random: &mut Random) -> Manuscript {
        loop {
            if let Some(manuscript) = Manuscript::default().with(&kernel::random_kernel(random)) {
                return manuscript;
            }
        }
    }

    /// One try at a script in which this function takes effect. One with no recipe is part of making a kernel.
    fn featuring(random: &mut Random, name: &str) -> Option<Manuscript> {
        let manuscript = match recipes::named(name) {
            Some(recipe) => Manuscript::random(random).followed_by(random, recipe),
            None => Manuscript::default()
                .with(&Some(kernel::random_kernel(random)).filter(|it| it.contains(name))?),
        }?;
        let is_used = effective_functions(&manuscript.source, &manuscript.script).any(|it| it == name);
        is_used.then_some(manuscript)
    }

    fn followed_by(&self, random: &mut Random, recipe: &Recipe) -> Option<Manuscript> {
        let longer = self.with(&recipe.lines(random, &self.script.steps.last()?.kernel)?)?;
        let added = longer.script.steps.get(self.script.steps.len()..)?;
        let is_idle = added.last().is_some_and(|last| !alters(&longer.script, last));
        (!is_idle).then_some(longer)
    }

    /// `None` if the lines are refused or leave the kernel incomplete. An internal error stays, for a test to find.
    fn with(&self, lines: &str) -> Option<Manuscript> {
        let source = format!("{}{lines}", self.source);
        let script = self.script.edited(&source);
        let error = script.diagnostics.iter().find(|it| it.is_error()).cloned().or_else(|| {
            let kernel = &script.steps.last()?.kernel;
            budget::stage("scheduling this kernel", || schedule(kernel, None)).err()
        });
        error
            .is_none_or(|it: Diagnostic| it.cause == Cause::Internal)
            .then_some(Manuscript { source, script })
    }
}
