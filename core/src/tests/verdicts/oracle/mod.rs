//! Holding verdicts against the values that the interpreter computes. It takes only its claims from the checker.
//!
//! Each function gives an error that says what is false, or else whether any run bore on the claim.

mod equivalence;
mod races;
mod runs;
mod settling;
mod witness;

use std::collections::BTreeSet;
use std::iter::successors;
use std::sync::Arc;

use base::Name;
use check::{Judgement, Verdict, Version};
use ir::schedule::Scheduled;
use ir::step::Intent;

use self::runs::{Allowance, Logbook};

/// What is false in a claim, or else whether it was put to the test.
pub type Audit = Result<bool, String>;

/// It keeps its runs, since the steps of one script ask for many of the same.
pub struct Oracle {
    runs: Logbook,
}

impl Oracle {
    /// The seed chooses the inputs.
    pub fn new(seed: u64) -> Self {
        Self { runs: Logbook::new(seed) }
    }

    /// Tests what `judgement` says of a version. The judgements of its ancestors say what it is compared with.
    pub fn audit(&mut self, version: &Version, judgement: &Judgement) -> Audit {
        let kernel = match (version.form.scheduled(), judgement.verdict) {
            (Err(_), Verdict::Pending) => return Ok(true),
            (Err(error), _) => return Err(format!("the kernel is not complete: {}", error.message)),
            (Ok(kernel), _) => kernel,
        };
        match judgement.verdict {
            Verdict::Pending => Err("the kernel is complete".into()),
            Verdict::Unknown => Ok(false),
            Verdict::Changes => {
                let witness = judgement.witness.as_ref().ok_or("there is no witness")?;
                if let Some((rival, divergence)) = rival(version).zip(witness.divergence.as_ref()) {
                    let setup = witness::probe(kernel, &witness.sizes, witness.probe)?;
                    return self.diverge(kernel_of(rival), &setup, witness.probe, divergence);
                }
                let earlier = [sound_before(version), complete_before(version)];
                self.replay(
                    witness,
                    earlier.into_iter().flatten().chain(unchanged(version)).map(kernel_of),
                    kernel,
                )
            }
            Verdict::Defines => {
                if let Some(before) = complete_before(version).filter(|_| version.intent != Intent::Accepts) {
                    self.may_define(before, version)?;
                }
                if judgement.inherits.is_some() { Ok(false) } else { self.has_no_race(kernel) }
            }
            Verdict::Preserves => self.preserves(version, judgement),
        }
    }

    fn preserves(&mut self, version: &Version, judgement: &Judgement) -> Audit {
        let (kernel, own) = (kernel_of(version), Allowance::rounding_if(judgement.rounding));
        if judgement.inherits.is_some() {
            let before =
                rival(version).or(complete_before(version)).ok_or("there is no step to inherit from")?;
            // Such a kernel has no one result, even if it only reads those elements.
            let mut runs = [before, version].into_iter().flat_map(|it| self.runs.all(kernel_of(it)));
            if judgement.explanation.contains("one address")
                && runs.any(|it| races::overlapping(&it.setup).next().is_some())
            {
                return Ok(false);
            }
            if judgement.explanation.starts_with("Unless")
                && self.has_no_race(kernel).and(self.has_no_race(kernel_of(before))).is_err()
            {
                return Ok(false);
            }
            let mut against =
                |it| self.agree_apart_from(&races::tainted([it, version]), kernel_of(it), kernel, own);
            if !judgement.explanation.starts_with("This undoes") {
                return against(before);
            }
            return unchanged(version).map(against).reduce(Audit::or).ok_or("there is no change to undo")?;
        }
        if let Some(rival) = rival(version) {
            return self.agree(kernel_of(rival), kernel, own);
        }
        let is_baseline = |it: &&Version| matches!(it.judgement(), Judgement { verdict: Verdict::Defines, baseline, .. } if *baseline == it.number);
        let baseline = ancestors(version).find(is_baseline);
        let baseline = baseline.ok_or("no step has said what the kernel means")?;
        if baseline.number != judgement.baseline {
            return Err(format!("its baseline is step {}, and not {}", baseline.number, judgement.baseline));
        }
        // Only the rounding of an earlier step leaves a margin against the baseline.
        let mut since = ancestors(version).take_while(|it| it.number > baseline.number);
        if let Some(sound) = sound_before(version).filter(|_| since.any(|it| it.judgement().rounding)) {
            self.agree(kernel_of(baseline), kernel, Allowance::Rounding)?;
            return self.agree(kernel_of(sound), kernel, own);
        }
        self.agree(kernel_of(baseline), kernel, own)
    }

    fn agree(&mut self, earlier: &Arc<Scheduled>, later: &Arc<Scheduled>, allowance: Allowance) -> Audit {
        self.agree_apart_from(&BTreeSet::new(), earlier, later, allowance)
    }

    /// On each input for which the earlier kernel has one result, the later must have the same, and no race. If races are
    /// known, only the outputs that they cannot reach are compared.
    fn agree_apart_from(
        &mut self,
        tainted: &BTreeSet<Name>,
        earlier: &Arc<Scheduled>,
        later: &Arc<Scheduled>,
        allowance: Allowance,
    ) -> Audit {
        // Atomic updates in parallel have no one order to keep.
        let allowance = allowance.max(Allowance::between_orders(earlier));
        let mut is_tested = false;
        for setup in self.runs.trials(later, allowance) {
            let Some([before, after]) = self.runs.both(earlier, setup, 0)? else { continue };
            let after = if before.failure().is_none() { after.past_conversions() } else { after };
            if tainted.is_empty()
                && before.failure().is_none()
                && let Some(failure) = after.failure()
            {
                return Err(after.tells(failure));
            }
            let (Ok(_), Ok(outputs)) = (&before.outputs, &after.outputs) else { continue };
            if before.race.is_some() && (tainted.is_empty() || races::overlap(&before.setup).is_some()) {
                continue;
            }
            let mismatches = after.mismatches(&before, allowance);
            if let Some(found) = mismatches.iter().find(|it| !tainted.contains(&it.variable)) {
                return Err(after.tells(&found.to_string()));
            }
            is_tested |= outputs.keys().any(|name| !tainted.contains(name));
        }
        Ok(is_tested)
    }

    fn has_no_race(&mut self, kernel: &Arc<Scheduled>) -> Audit {
        let runs = self.runs.all(kernel);
        match runs.iter().find_map(|ran| Some((ran, ran.race.as_ref()?))) {
            Some((ran, race)) => Err(ran.tells(race)),
            None => Ok(!runs.is_empty()),
        }
    }
}

/// The earlier steps whose meaning this one is meant to keep, latest first.
fn ancestors(version: &Version) -> impl Iterator<Item = &Version> {
    fn kept(version: &Version) -> Option<&Version> {
        version.parents.first().filter(|_| version.intent != Intent::Defines).map(Arc::as_ref)
    }
    successors(kept(version), |it| kept(it))
}

fn complete_before(version: &Version) -> Option<&Version> {
    ancestors(version).find(|it| it.form.scheduled().is_ok())
}

/// The latest step that is said to compute what its baseline does.
fn sound_before(version: &Version) -> Option<&Version> {
    ancestors(version).find(|it| {
        let judgement = it.judgement();
        matches!(judgement.verdict, Verdict::Preserves | Verdict::Defines) && judgement.inherits.is_none()
    })
}

/// The kernel before each earlier step that is said to change it.
fn unchanged(version: &Version) -> impl Iterator<Item = &Version> {
    ancestors(version).filter(|it| it.judgement().verdict == Verdict::Changes).filter_map(complete_before)
}

/// The kernel that `ls.same_as` holds this one against.
fn rival(version: &Version) -> Option<&Version> {
    version.parents.last().filter(|_| version.intent == Intent::Equals).map(Arc::as_ref)
}

fn kernel_of(version: &Version) -> &Arc<Scheduled> {
    version.form.scheduled().expect("only complete kernels are compared")
}
