//! Seeded mutations of whole scripts. None may panic or blame the compiler, and one that passes `check` must give
//! the reference's values as WebAssembly. `SEED` and `CASES` set the first seed and the count.

#[path = "../../../fuzz/src/exercise.rs"]
mod exercise;

use std::panic::catch_unwind;

use base::random::Random;
use loopscope::backend::{Backend, Runner};
use loopscope_core::Document;
use loopscope_core::check::Verdict;
use loopscope_core::host::{Arrays, Executor, Outcome, Request, Run};

use crate::{announce, cases};

const NUMBERS: [&str; 10] =
    ["0", "1", "-1", "2", "3", "7", "33", "0.5", "2147483647", "99999999999999999999"];
const STRAYS: [&str; 12] = ["(", "]", "\"", ",", ":", "\n", "\t", "é", "\0", "{", "-", "None"];

/// Words, numbers and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::new();
    for piece in text.split_inclusive(|character| !is_word(character)) {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|character| !is_word(character)).len());
        tokens.extend([word, rest].into_iter().filter(|token| !token.is_empty()));
    }
    tokens
}

fn mutated(script: &str, random: &mut Random) -> String {
    let mut below = |bound: usize| random.between(0, bound as i64 - 1) as usize;
    let is_number = |token: &str| token.starts_with(|first: char| first.is_ascii_digit());
    let is_name = |token: &str| token.len() <= 8 && token.starts_with(char::is_lowercase);
    let kind = below(8);
    let mut parts = if kind < 3 { script.split_inclusive('\n').collect() } else { tokens(script) };
    let mut pick = |test: &dyn Fn(&str) -> bool| {
        let places: Vec<usize> = (0..parts.len()).filter(|&at| test(parts[at])).collect();
        places.get(below(places.len().max(1))).copied().unwrap_or(0)
    };
    let (any, other) = (pick(&|_| true), pick(&|_| true));
    let (number, name, namesake) = (pick(&is_number), pick(&is_name), pick(&is_name));
    match kind {
        0 => parts[any] = "",
        1 => parts.insert(any, parts[other]),
        2 => parts.swap(any, other),
        3 | 4 => parts[number] = NUMBERS[below(NUMBERS.len())],
        5 | 6 => parts[name] = parts[namesake],
        _ => parts[any] = STRAYS[below(STRAYS.len())],
    }
    parts.concat()
}

/// Whether it got as far as a run.
fn survives(script: &str) -> bool {
    let is_proved = |document: &loopscope_core::Document| {
        let report = document.check();
        report.diagnostics.is_empty() && report.steps.iter().all(|step| step.verdict != Verdict::Unknown)
    };
    if !exercise::script(script).is_some_and(|document| is_proved(&document)) {
        return false;
    }
    let runner = Runner::open(Backend::Wasm, None, false).unwrap();
    let compared =
        Run::new(&Document::new(script), None, &Request::default(), Arrays::new()).and_then(|run| {
            let run = run.smaller(20_000).unwrap_or(run);
            if run.cost() > 1_000_000 {
                return Ok(None);
            }
            Ok(Some(run.reference(runner.target())?.compare(&runner.execute(&run)?.outputs)))
        });
    match &compared {
        Ok(Some(comparison)) => assert_ne!(comparison.outcome, Outcome::Mismatch, "{}", comparison.summary),
        Ok(None) => {}
        Err(error) => exercise::diagnostic(script, error),
    }
    matches!(compared, Ok(Some(_)))
}

#[test]
fn mutants_are_refused_or_run_correctly() {
    let scripts: Vec<String> = cases::all().map(|case| case.script).collect();
    let (mut count, mut ran, mut faults) = (0, 0, String::new());
    cases::with_full_stack(|| {
        for mut random in Random::cases(400) {
            let script = mutated(random.pick(&scripts).as_str(), &mut random);
            count += 1;
            match catch_unwind(|| survives(&script)) {
                Ok(has_run) => ran += u32::from(has_run),
                Err(_) => faults += &format!("\n# SEED={}\n{script}", random.seed),
            }
        }
    });
    announce(&format!("mutations: {ran} of {count} mutants ran"));
    assert!(faults.is_empty(), "{faults}");
    assert!(count < 100 || ran > count / 20, "too few mutants are valid");
}
