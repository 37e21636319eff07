//! Random kernels and steps, with every verdict held against the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use base::Cause;
use base::random::Random;
use check::{Judgement, Sameness, Verdict, Version};
use random_scripts::{effective_functions, random_script, round_of_seeds};

use super::oracle::{Audit, Oracle};
use crate::{Document, STACK_BYTES, reference};

/// One step in this many is also put to the checker as two kernels that share no steps.
const PAIRS: u64 = 11;

/// `SEED` and `CASES` set the first seed and the count. A run of one seed prints its script and verdicts.
#[test]
fn verdicts_match_the_oracle() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(hold_against_the_oracle).unwrap().join().unwrap();
}

fn hold_against_the_oracle() {
    let cases: Vec<Random> = Random::cases(round_of_seeds()).collect();
    let (mut tally, count) = (Tally { is_alone: cases.len() == 1, ..Tally::default() }, cases.len() as u64);
    for mut random in cases {
        tally.seed = random.seed;
        if catch_unwind(AssertUnwindSafe(|| tally.add_script(&random_script(&mut random)))).is_err() {
            tally.fault("a panic");
        }
    }
    tally.print(count);
    assert!(tally.at_fault.is_empty(), "false verdicts or panics at the seeds {:?}", tally.at_fault);
    if count >= round_of_seeds() {
        tally.assert_that_it_was_thorough();
    }
}

#[derive(Default)]
struct Tally {
    seed: u64,
    is_alone: bool,
    /// Of the steps that take a kernel.
    verdicts: BTreeMap<String, u64>,
    equivalences: BTreeMap<String, u64>,
    /// The verdicts other than `unknown` on which no run bore, as when the earlier kernel races on every input.
    untested: u64,
    /// In how many scripts each function took effect.
    functions: BTreeMap<&'static str, u64>,
    at_fault: BTreeSet<u64>,
}

impl Tally {
    fn add_script(&mut self, source: &str) {
        if self.is_alone {
            println!("{source}");
        }
        let (document, mut oracle) = (Document::new(source), Oracle::new(self.seed));
        effective_functions(source, &document.script)
            .for_each(|it| *self.functions.entry(it).or_default() += 1);
        if let Err(error) = document.last_step().and_then(|last| document.scheduled(last))
            && error.cause == Cause::Internal
        {
            self.fault(&error.message);
        }
        for (step, record) in document.script.steps.iter().enumerate() {
            // An optimised build does not validate as it goes.
            if let Err(error) = ir::validate(&record.kernel) {
                return self.fault(&format!("step {step}, {}: {}", record.function, error.message));
            }
            let version = document.version(step).unwrap();
            let (judgement, place) = (version.judgement(), format!("step {step}, {}", record.function));
            let audit = oracle.audit(version, judgement);
            if !version.parents.is_empty() {
                *self.verdicts.entry(kind(judgement)).or_default() += 1;
                self.untested += u64::from(audit == Ok(false) && judgement.verdict != Verdict::Unknown);
            }
            self.note(
                &format!("{place}, `{}`", kind(judgement)),
                judgement.verdict == Verdict::Unknown,
                &judgement.explanation,
                audit,
            );
            if (self.seed + step as u64).is_multiple_of(PAIRS) {
                self.add_pair(&mut oracle, version, &place);
            }
        }
    }

    fn add_pair(&mut self, oracle: &mut Oracle, version: &Version, place: &str) {
        let [parent] = &version.parents[..] else { return };
        // A step may well leave a kernel with other arguments, and then the two are refused.
        let kind = match check::equivalence(&parent.form, &version.form) {
            Err(error) if error.cause == Cause::Internal => return self.fault(&error.message),
            Err(_) => "refused".into(),
            Ok(said)
                if said.verdict == Sameness::Unknown && parent.races().chain(version.races()).count() > 0 =>
            {
                "racing".into()
            }
            Ok(said) => {
                let (audit, kind) =
                    (oracle.audit_equivalence(parent, version, &said), format!("{:?}", said.verdict));
                self.note(
                    &format!("{place}, as a pair, `{kind}`"),
                    said.verdict == Sameness::Unknown,
                    &said.explanation,
                    audit,
                );
                kind
            }
        };
        *self.equivalences.entry(kind).or_default() += 1;
    }

    fn note(&mut self, claim: &str, is_unknown: bool, explanation: &str, audit: Audit) {
        if is_unknown || self.is_alone {
            println!("SEED={} {claim}: {explanation}", self.seed);
        }
        if let Err(fault) = audit {
            self.fault(&format!("{claim} is false: {fault}"));
        }
    }

    /// Only a script's first is printed, since the steps after it tend to repeat it.
    fn fault(&mut self, what: &str) {
        if self.at_fault.insert(self.seed) || self.is_alone {
            println!("SEED={} FAULT: {what}", self.seed);
        }
    }

    fn steps(&self) -> u64 {
        self.verdicts.values().sum()
    }

    fn print(&self, scripts: u64) {
        println!("functions: {:?}", self.functions);
        println!("pairs: {:?}", self.equivalences);
        println!("verdicts: {:?}", self.verdicts);
        let (steps, faults) = (self.steps(), self.at_fault.len());
        println!("totals: {scripts} scripts, {faults} at fault; {steps} steps, {} untested", self.untested);
    }

    fn assert_that_it_was_thorough(&self) {
        let names = reference::entries().into_iter().map(|entry| format!("{}.{}", entry.module, entry.name));
        let missed: Vec<String> = names.filter(|name| !self.functions.contains_key(name.as_str())).collect();
        assert!(missed.is_empty(), "these functions never took effect: {missed:?}");
        let count = |kind: &str| self.verdicts.get(kind).copied().unwrap_or(0);
        let judged = self.steps() - count("defines") - count("pending");
        let share = |kind: &str| count(kind) as f64 / judged as f64;
        assert!(share("unknown") < 0.005, "too many steps are `unknown`");
        assert!(share("changes") > 0.05 && share("preserves") > 0.3, "too few steps are illegal, or legal");
        assert!(5 * self.untested < self.steps(), "too few verdicts were put to the test");
    }
}

fn kind(judgement: &Judgement) -> String {
    match (judgement.verdict, judgement.inherits, judgement.rounding) {
        (Verdict::Preserves, Some(_), _) => "preserves, inherits".into(),
        (Verdict::Preserves, _, true) => "preserves, rounding".into(),
        (verdict, ..) => verdict.to_string(),
    }
}
