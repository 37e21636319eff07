//! `loopscope tune`.

use std::rc::Rc;

use clap::Args;
use loopscope_core::device::{Timing, admit};
use loopscope_core::host::{Outcome, Run, Standard, common_timing_sizes, safe_timing_sizes};
use loopscope_core::tune::{Candidate, candidates, standard, vet, winners};
use loopscope_core::{Diagnostic, Target};
use serde::Serialize;
use serde_json::json;

use crate::backend::Runner;
use crate::job::{Job, Sizes, read_inputs, sizes};
use crate::options::{Data, Device, SRC_HELP};
use crate::source::Source;
use crate::terminal::{Done, Exit, duration, progress, say, say_json, table, with_sizes};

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
    /// The sizes at which it matched, which are smaller only where the timed run was too large to check.
    checked_at: Sizes,
    /// Its time is within the noise of the fastest's.
    ties: bool,
}

type Trial = (Candidate, Result<Timed, Diagnostic>);

pub fn main(options: &Options) -> Done {
    let source = Source::read(&options.src)?;
    if options.write {
        source.can_rewrite()?;
    }
    let all = candidates(source.text()).map_err(|error| source.fail(&error))?;
    let (mut job, runner) = (options.data.job(&source)?, options.device.open(&source)?);
    if job.inputs.is_empty() {
        for (name, size) in choose_sizes(&all, &job, &runner).unwrap_or_default() {
            job.request.params.entry(name).or_insert(size as f64);
        }
    }
    let given = read_inputs(&job.inputs).map_err(|error| source.fail(&error))?;
    let prepare = |script: &str| Run::new(script, job.step, &job.request, given.clone());
    let standard = standard(&all, prepare);
    let attempt = |candidate: Candidate| {
        let timed = prepare(&candidate.source).and_then(|run| {
            let standard = standard.clone().unwrap_or_else(|| Standard::of(&run));
            time(&runner, &run, &standard, options.samples.into())
        });
        (candidate, timed)
    };
    let mut trials: Vec<Trial> = progress(all.len()).wrap_iter(all.into_iter()).map(attempt).collect();
    let tied = winners(trials.iter().map(|(_, timed)| timed.as_ref().ok().map(|it| &it.seconds)));
    for &at in tied.iter().filter(|_| tied.len() > 1) {
        trials[at].1.iter_mut().for_each(|timed| timed.ties = true);
    }
    let median = |(_, timed): &Trial| timed.as_ref().map_or(f64::INFINITY, |timed| timed.seconds.median);
    trials.sort_by(|a, b| median(a).total_cmp(&median(b)));

    if options.json { say_json(&json(options, &runner, &trials)) } else { say(&text(&runner, &trials)) }?;
    match &trials[0] {
        (_, Err(why)) => Err(Exit::of(why).saying("every candidate was left out")),
        (winner, _) if options.write => source.rewrite(&winner.source),
        _ => Ok(()),
    }
}

fn choose_sizes(all: &[Candidate], job: &Job, runner: &Runner) -> Result<Vec<(String, i64)>, Diagnostic> {
    let sources: Vec<&str> = all.iter().map(|it| it.source.as_str()).collect();
    if runner.target() == Some(Target::C) {
        return common_timing_sizes(&sources, &job.request, OPERATIONS);
    }
    let seconds = async |run: &Run| Ok(runner.time(run, 1)?.median);
    pollster::block_on(safe_timing_sizes(&sources, &[job.step], &job.request, OPERATIONS, seconds))
}

fn time(runner: &Runner, run: &Run, standard: &Rc<Standard>, samples: usize) -> Result<Timed, Diagnostic> {
    admit(run)?;
    let checked = pollster::block_on(vet(run, standard, runner))?;
    let smaller = checked.smaller.as_ref().filter(|_| checked.matches_when_smaller());
    Ok(Timed {
        seconds: runner.time(run, samples)?,
        sizes: sizes(run),
        check: checked.comparison.outcome,
        checked_at: smaller.map_or_else(|| sizes(run), |it| it.sizes.iter().cloned().collect()),
        ties: false,
    })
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
            Ok(Timed { seconds, check, checked_at, ties, .. }) => {
                let share = best.map_or(0.0, |best| best.seconds.median / seconds.median);
                let remarks = [
                    ties.then(|| "a tie".to_owned()),
                    (*check != Outcome::Match).then(|| format!("checked only{}", with_sizes(checked_at))),
                ];
                let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join("; ");
                let spread = format!("± {:.0}%", 100.0 * seconds.spread);
                let bar = "█".repeat((BAR * share.min(1.0)).ceil() as usize);
                rows.push(vec![candidate.title(), duration(seconds.median), spread, bar, remarks]);
            }
            Err(why) => left_out += &format!("left out {}: {}\n", candidate.title(), why.message),
        }
    }
    let heading = best.map(|best| format!("Timed on {}{}\n", runner.name(), with_sizes(&best.sizes)));
    format!("{}{}{left_out}", heading.unwrap_or_default(), table(&rows))
}
