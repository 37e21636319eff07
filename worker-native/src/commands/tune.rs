//! `loopscope tune`.

use clap::Args;
use loopscope_core::device::{Timing, admit};
use loopscope_core::host::{Outcome, Run, timing_sizes};
use loopscope_core::tune::{Candidate, candidates, screen};
use loopscope_core::{Diagnostic, Document, Span};
use serde::Serialize;
use serde_json::json;

use crate::backend::Runner;
use crate::job::{Job, Sizes, sizes, verify};
use crate::options::{Data, Device, SRC_HELP};
use crate::source::Source;
use crate::terminal::{Done, Exit, duration, progress, say, say_json, table, with_sizes, write_file};

/// The operations of a timed run whose sizes nobody gives.
const OPERATIONS: u64 = 1_500_000_000;
/// The characters of the fastest candidate's bar.
const BAR: f64 = 24.0;

#[derive(Args)]
pub struct Options {
    #[arg(help = SRC_HELP)]
    src: String,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    data: Data,
    /// How many batches of each candidate to time
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Move the winning values to the front of their calls in the script's file
    #[arg(long)]
    write: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Timed {
    seconds: Timing,
    sizes: Sizes,
    check: Outcome,
}

type Trial = (Candidate, Result<Timed, Diagnostic>);

pub fn main(options: &Options) -> Done {
    let source = Source::read(&options.src)?;
    if options.write && source.path.is_none() {
        return Err(Exit::Usage.saying("`--write` needs a script in a file"));
    }
    let all = candidates(source.text()).map_err(|error| source.fail(&error))?;
    let (mut job, runner) = (options.data.job(&source)?, options.device.open(&source)?);
    if job.inputs.is_empty() {
        let sizes = all.iter().find_map(|it| timing_sizes(&Document::new(&it.source), OPERATIONS).ok());
        for (name, size) in sizes.unwrap_or_default() {
            job.request.params.entry(name).or_insert(size as f64);
        }
    }
    let attempt = |candidate: Candidate| {
        let job = Job { script: candidate.source.clone(), ..job.clone() };
        (candidate, job.run().and_then(|run| time(&runner, &run, options.samples.into())))
    };
    let mut trials: Vec<Trial> = progress(all.len()).wrap_iter(all.into_iter()).map(attempt).collect();
    let median = |(_, timed): &Trial| timed.as_ref().map_or(f64::INFINITY, |timed| timed.seconds.median);
    trials.sort_by(|a, b| median(a).total_cmp(&median(b)));

    if options.json { say_json(&json(options, &runner, &trials)) } else { say(&text(&runner, &trials)) }?;
    match (&trials[0], &source.path) {
        ((_, Err(why)), _) => Err(Exit::of(why).saying("every candidate was left out")),
        ((winner, _), Some(path)) if options.write => write_file(path.as_ref(), &winner.source),
        _ => Ok(()),
    }
}

fn time(runner: &Runner, run: &Run, samples: usize) -> Result<Timed, Diagnostic> {
    admit(run)?;
    if screen(run.document())?
        && let Some(fault) = run.smaller(Run::QUICK).as_ref().unwrap_or(run).watch()?.pop()
    {
        return Err(fault);
    }
    let comparison = verify(runner, run, runner.budget())?.comparison;
    if comparison.outcome == Outcome::Mismatch {
        return Err(Diagnostic::error(Span::default(), comparison.summary));
    }
    Ok(Timed { seconds: runner.time(run, samples)?, sizes: sizes(run), check: comparison.outcome })
}

fn json(options: &Options, runner: &Runner, trials: &[Trial]) -> serde_json::Value {
    let entry = |(candidate, timed): &Trial| {
        json!({
            "values": candidate.values,
            "timed": timed.as_ref().ok(),
            "left_out": timed.as_ref().err().map(|why| &why.message),
        })
    };
    json!({
        "backend": options.device.backend,
        "device": runner.name(),
        "candidates": trials.iter().map(entry).collect::<Vec<_>>(),
        "script": trials[0].1.is_ok().then_some(&trials[0].0.source),
    })
}

/// The fastest come first.
fn text(runner: &Runner, trials: &[Trial]) -> String {
    let (mut rows, mut left_out) = (Vec::new(), String::new());
    let best = trials[0].1.as_ref().ok();
    for (candidate, timed) in trials {
        match timed {
            Ok(Timed { seconds, check, .. }) => {
                let share = best.map_or(0.0, |best| best.seconds.median / seconds.median);
                let doubt = if *check == Outcome::Match { "" } else { "inconclusive" };
                let spread = format!("± {:.0}%", 100.0 * seconds.spread);
                let bar = "█".repeat((BAR * share.min(1.0)).ceil() as usize);
                rows.push(vec![candidate.title(), duration(seconds.median), spread, bar, doubt.to_owned()]);
            }
            Err(why) => left_out += &format!("left out {}: {}\n", candidate.title(), why.message),
        }
    }
    let heading = best.map(|best| format!("Timed on {}{}\n", runner.name(), with_sizes(&best.sizes)));
    format!("{}{}{left_out}", heading.unwrap_or_default(), table(&rows))
}
