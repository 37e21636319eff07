//! A run as Markdown, with all that a maintainer needs to repeat it.

use leptos::prelude::window;
use loopscope_core::host::OutputComparison;
use loopscope_core::link::{self, Link};
use loopscope_web::jobs::Execute;
use loopscope_web::runner::Choice;

use crate::answer::Answered;
use crate::hall::page_address;
use crate::views::{RESULT, sizes};

pub fn bug_report(Answered { job, result }: &Answered<Execute>) -> String {
    let report = result.as_ref().ok();
    let mut params = job.request.params.clone();
    params.extend(report.iter().flat_map(|it| &it.sizes).map(|(name, size)| (name.clone(), *size as f64)));
    let link = Link {
        source: job.subject.source.clone(),
        step: Some(job.subject.step),
        view: Some(RESULT.to_owned()),
        backend: (job.choice == Choice::Cpu).then(|| "wasm".to_owned()),
        params,
        seed: job.request.seed,
        ..Link::default()
    };
    // The address stands in a shell's quotes, and in Markdown's angle brackets.
    let address = link::url(&page_address().replace('\'', "%27"), &link);
    let step = job.subject.step + 1;

    let names: Vec<&str> = job.inputs.iter().map(|file| file.name.as_str()).collect();
    let facts = [
        ("Step", Some(step.to_string())),
        ("Sizes", report.map(|report| sizes(&report.sizes))),
        ("Checked at", report.and_then(|report| report.checked.at.as_deref()).map(sizes)),
        ("Seed", Some(job.request.seed.to_string())),
        ("Inputs", (!names.is_empty()).then(|| format!("{} (to be attached)", names.join(", ")))),
        ("Release", Some(env!("CARGO_PKG_VERSION").to_owned())),
        ("Browser", window().navigator().user_agent().ok()),
        ("Adapter", report.map(|report| report.adapter.name.clone())),
    ];
    let facts: String =
        facts.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect();
    let outcome = match result {
        Ok(report) => {
            let comparison = &report.checked.comparison;
            format!("{}\n{}", comparison.summary, comparison.outputs.iter().map(values).collect::<String>())
        }
        Err(error) => format!("Expected a result, but got an error: {}", error.message),
    };
    let mut command = format!("loopscope parity '{address}' --step {step}");
    command.extend(names.iter().map(|name| format!(" --inputs '{}'", name.replace('\'', r"'\''"))));
    if job.choice == Choice::Narrowed {
        command += " --narrow";
    }
    [
        format!("[Open it in the playground](<{address}>)\n"),
        block("Script", "python", &job.subject.source),
        block("Setting", "text", &facts),
        block("What was expected, and what came", "text", &outcome),
        block("To reproduce it", "sh", &command),
    ]
    .join("\n")
}

fn values(output: &OutputComparison) -> String {
    let (name, expected, got) = (&output.got.name, output.expected.join(" "), output.got.values.join(" "));
    format!("\n{name}, first values\n  expected: {expected}\n  got:      {got}\n")
}

/// The fence is longer than any in the text, so the text stays text.
fn block(title: &str, language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("**{title}**\n\n{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
