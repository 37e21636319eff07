//! Random kernels and steps, with every verdict held against the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use base::Cause;
use base::random::Random;
use check::{Judgement, Sameness, Verdict, Version};
use random_scripts::{effective_functions, functions, random_script, round_of_seeds};

use super::oracle::{Audit, Oracle};
use crate::{Document, STACK_BYTES};

/// One step in this many is put to the checker as two kernels that share no steps.
const PAIRS: u64 = 5;

/// `SEED` and `CASES` set the first seed and the count. A run of one seed prints its script and verdicts.
#[test]
fn verdicts_match_the_oracle() {
    let tally = tally(Tally::add_steps);
    println!("functions: {:?}", tally.functions);
    println!("totals: {} steps, {} untested", tally.steps(), tally.untested);
    if tally.scripts >= round_of_seeds() {
        tally.assert_that_it_was_thorough();
    }
}

#[test]
fn pairs_agree_with_the_oracle() {
    let tally = tally(Tally::add_pairs);
    let has = |verdict: &str| tally.verdicts.contains_key(verdict);
    assert!(tally.scripts < round_of_seeds() || has("Equal") && has("Differs"));
}

/// Fails if any script is at fault.
fn tally(add: fn(&mut Tally, &Document)) -> Tally {
    let work = move || {
        let cases: Vec<Random> = Random::cases(round_of_seeds()).collect();
        let mut tally = Tally { scripts: cases.len() as u64, ..Tally::default() };
        for mut random in cases {
            tally.seed = random.seed;
            let script = || {
                let source = random_script(&mut random);
                if tally.scripts == 1 {
                    println!("{source}");
                }
                add(&mut tally, &Document::new(&source));
            };
            if catch_unwind(AssertUnwindSafe(script)).is_err() {
                tally.fault("a panic");
            }
        }
        tally
    };
    let tally = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
    println!("verdicts: {:?}", tally.verdicts);
    assert!(tally.at_fault.is_empty(), "false verdicts or panics at the seeds {:?}", tally.at_fault);
    tally
}

#[derive(Default)]
struct Tally {
    seed: u64,
    scripts: u64,
    /// Of the steps that take a kernel.
    verdicts: BTreeMap<String, u64>,
    /// The verdicts other than `unknown` on which no run bore, as when the earlier kernel races on every input.
    untested: u64,
    /// In how many scripts each function took effect.
    functions: BTreeMap<&'static str, u64>,
    at_fault: BTreeSet<u64>,
}

impl Tally {
    fn add_steps(&mut self, document: &Document) {
        let (source, mut oracle) = (document.source(), Oracle::new(self.seed));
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
        }
    }

    fn add_pairs(&mut self, document: &Document) {
        let (mut oracle, seed) = (Oracle::new(self.seed), self.seed);
        let steps = document.script.steps.iter().enumerate();
        for (step, record) in steps.filter(|(step, _)| (seed + *step as u64).is_multiple_of(PAIRS)) {
            self.add_pair(
                &mut oracle,
                document.version(step).unwrap(),
                &format!("step {step}, {}", record.function),
            );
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
        *self.verdicts.entry(kind).or_default() += 1;
    }

    fn note(&mut self, claim: &str, is_unknown: bool, explanation: &str, audit: Audit) {
        if is_unknown || self.scripts == 1 {
            println!("SEED={} {claim}: {explanation}", self.seed);
        }
        if let Err(fault) = audit {
            self.fault(&format!("{claim} is false: {fault}"));
        }
    }

    /// Only a script's first is printed, since the steps after it tend to repeat it.
    fn fault(&mut self, what: &str) {
        if self.at_fault.insert(self.seed) || self.scripts == 1 {
            println!("SEED={} FAULT: {what}", self.seed);
        }
    }

    fn steps(&self) -> u64 {
        self.verdicts.values().sum()
    }

    fn assert_that_it_was_thorough(&self) {
        let names = functions().map(|(name, _)| name);
        let missed: Vec<&str> = names.filter(|name| !self.functions.contains_key(name)).collect();
        assert!(missed.is_empty(), "these functions never took effect: {missed:?}");
        let count = |kind: &str| self.verdicts.get(kind).copied().unwrap_or(0);
        let judged = self.steps() - count("defines") - count("pending");
        let share = |kind: &str| count(kind) as f64 / judged as f64;
        assert!(share("unknown") < 0.015, "too many steps are `unknown`");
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
