//! A run as Markdown, with all that a maintainer needs to repeat it.

use leptos::prelude::*;
use loopscope_core::StepInfo;
use loopscope_core::check::{Judgement, Verdict};
use loopscope_core::host::OutputComparison;
use loopscope_core::link::{self, Link};
use loopscope_web::jobs::Execute;
use loopscope_web::runner::Choice;

use crate::answer::Answered;
use crate::hall::page_address;
use crate::state::State;
use crate::steps::qualified;
use crate::views::{RESULT, sizes};

pub fn bug_report(state: State, answered: &Answered<Execute>) -> String {
    let (job, result) = (answered.as_made(), &answered.result);
    let report = result.as_ref().ok();
    let names: Vec<String> = job.inputs.iter().map(|file| file.name.clone()).collect();
    let link = Link {
        source: job.subject.source.clone(),
        step: Some(job.subject.step),
        target: Some(state.target.get()),
        view: Some(RESULT.to_owned()),
        backend: (job.choice == Some(Choice::Cpu)).then(|| "wasm".to_owned()),
        narrow: job.choice == Some(Choice::Narrowed),
        left_out: names.clone(),
        params: job.request.params.clone(),
        seed: job.request.seed,
        ..Link::default()
    };
    // The address stands in a shell's quotes, and in Markdown's angle brackets.
    let address = link::url(&page_address().replace('\'', "%27"), &link);
    let step = job.subject.step + 1;

    let facts = [
        ("Step", Some(step.to_string())),
        ("Sizes", report.map(|report| sizes(&report.sizes))),
        ("Seed", Some(job.request.seed.to_string())),
        (
            "Inputs",
            (!names.is_empty()).then(|| format!("{} (not in the link; to be attached)", names.join(", "))),
        ),
        ("Release", Some(env!("CARGO_PKG_VERSION").to_owned())),
        ("Browser", window().navigator().user_agent().ok()),
        ("Adapter", report.map(|report| report.adapter.name.clone())),
    ];
    let facts: String =
        facts.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect();
    let outcome = match result {
        Ok(report) => {
            let (checked, comparison) = (&report.checked, &report.checked.comparison);
            let faults: String =
                checked.faults.iter().map(|fault| format!("Fault: {}\n", fault.message)).collect();
            let values: String = comparison.outputs.iter().map(values).collect();
            format!("{}. {}\n{faults}{values}", checked.standing(), comparison.summary)
        }
        Err(error) => format!("Expected a result, but got an error: {}", error.message),
    };
    let mut command = format!("loopscope parity '{address}' --step {step}");
    command.extend(names.iter().map(|name| format!(" --inputs '{}'", name.replace('\'', r"'\''"))));
    if link.narrow {
        command += " --narrow";
    }
    [
        format!("[Open it in the playground](<{address}>)\n"),
        block("Script", "python", &job.subject.source),
        block("Verdicts", "text", &verdicts(state).unwrap_or_else(|| "Not judged yet".to_owned())),
        block("Setting", "text", &facts),
        block("What was expected, and what came", "text", &outcome),
        block("To reproduce it", "sh", &command),
    ]
    .join("\n")
}

/// A line for each step. One that is not sound has its witness or its reason.
fn verdicts(state: State) -> Option<String> {
    let (compiled, report) = (state.compiled.output()?, state.verdicts.get()?);
    let line = |(index, (step, judged)): (usize, (&StepInfo, &Judgement))| {
        let is_sound = matches!(judged.verdict, Verdict::Preserves | Verdict::Defines);
        let reason = if is_sound { String::new() } else { format!("\n   {}", judged.explanation) };
        format!("{}. {}: {}{reason}\n", index + 1, step.title, qualified(judged))
    };
    Some(compiled.steps.iter().zip(&report.steps).enumerate().map(line).collect())
}

fn values(output: &OutputComparison) -> String {
    let (name, expected, got) = (&output.got.name, output.expected.join(" "), output.got.values.join(" "));
    let expected = if expected.is_empty() { expected } else { format!("  expected: {expected}\n") };
    format!("\n{name}, first values\n{expected}  got:      {got}\n")
}

/// The fence is longer than any in the text, so the text stays text.
fn block(title: &str, language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("**{title}**\n\n{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
