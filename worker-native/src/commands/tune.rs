//! `loopscope tune`.

use clap::Args;
use loopscope_core::Diagnostic;
use loopscope_core::host::{Contest, Outcome, Ranking, Timed};
use loopscope_core::tune::{Candidate, candidates};
use pollster::block_on;
use serde_json::{Value, json};

use crate::backend::Runner;
use crate::job::read_inputs;
use crate::options::{Data, RunnerOptions, Src};
use crate::terminal::{Done, Exit, duration, progress, say, say_json, table, with_sizes};

/// The characters of the fastest candidate's bar.
const BAR: f64 = 24.0;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    #[command(flatten)]
    runner: RunnerOptions,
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

struct Placing<'a> {
    candidate: &'a Candidate,
    timed: &'a Result<Timed, Diagnostic>,
    /// It shares the first place.
    is_tied: bool,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?.into_script();
    if options.write {
        source.can_rewrite()?;
    }
    let script = source.document();
    let all = candidates(&script).map_err(|error| source.fail(&error))?;
    let (job, runner) = (options.data.job(&source)?, options.runner.open(&source)?);
    let given = read_inputs(&job.inputs).map_err(|error| source.fail(&error))?;
    let entrants = all.clone();
    let evaluate = move |at: usize| entrants[at].document(&script);
    let contest = Contest::of_candidates(all.len(), evaluate, job.step, job.request, given);
    // What keeps sizes from being chosen is told below, of each candidate.
    let sizes = block_on(contest.sizes_for(&runner)).unwrap_or_default();
    let contest = contest.at(&sizes);
    let time = |number| block_on(contest.time(&contest.entrant(number)?, &runner, options.samples.into()));
    let times: Vec<_> = progress(all.len()).wrap_iter(0..all.len()).map(time).collect();

    let ranking = Ranking::of(times.iter().map(|timed| timed.as_ref().ok().map(|it| &it.timing)));
    let left_out = (0..all.len()).filter(|&at| times[at].is_err());
    let placing =
        |at: usize| Placing { candidate: &all[at], timed: &times[at], is_tied: ranking.is_tied(at) };
    let placings: Vec<Placing> = ranking.order.iter().copied().chain(left_out).map(placing).collect();
    let tuned = placings[0].candidate.edit(source.text()).apply(source.text());
    if options.json {
        say_json(&json(options, &runner, &placings, &tuned))
    } else {
        say(&text(&runner, &placings))
    }?;
    match placings[0].timed {
        Err(why) => Err(Exit::of(why).saying("every candidate was left out")),
        Ok(_) if options.write => source.rewrite(&tuned),
        Ok(_) => Ok(()),
    }
}

fn json(options: &Options, runner: &Runner, placings: &[Placing], tuned: &str) -> Value {
    let entry = |placing: &Placing| {
        let timed = placing.timed.as_ref().ok().map(|Timed { timing, sizes, checked_only_at }| {
            json!({
                "seconds": timing,
                "sizes": sizes,
                "check": if checked_only_at.is_some() { Outcome::Inconclusive } else { Outcome::Match },
                "checked_at": checked_only_at.as_ref().unwrap_or(sizes),
                "ties": placing.is_tied,
            })
        });
        let left_out = placing.timed.as_ref().err().map(|why| &why.message);
        json!({"values": placing.candidate.values, "timed": timed, "left_out": left_out})
    };
    json!({
        "backend": options.runner.device.backend,
        "device": runner.name(),
        "candidates": placings.iter().map(entry).collect::<Vec<_>>(),
        "script": placings[0].timed.is_ok().then_some(tuned),
    })
}

/// The fastest come first.
fn text(runner: &Runner, placings: &[Placing]) -> String {
    let (mut rows, mut left_out) = (Vec::new(), String::new());
    let best = placings[0].timed.as_ref().ok();
    for Placing { candidate, timed, is_tied } in placings {
        match timed {
            Ok(Timed { timing, checked_only_at, .. }) => {
                let share = best.map_or(0.0, |best| best.timing.median / timing.median);
                let remarks = [
                    is_tied.then(|| "a tie".to_owned()),
                    checked_only_at.as_ref().map(|sizes| format!("checked only{}", with_sizes(sizes))),
                ];
                let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join("; ");
                let spread = format!("± {:.0}%", 100.0 * timing.spread);
                let bar = "█".repeat((BAR * share.min(1.0)).ceil() as usize);
                rows.push(vec![candidate.title(), duration(timing.median), spread, bar, remarks]);
            }
            Err(why) => left_out += &format!("left out {}: {}\n", candidate.title(), why.message),
        }
    }
    let heading = best.map(|best| format!("Timed on {}{}\n", runner.name(), with_sizes(&best.sizes)));
    format!("{}{}{left_out}", heading.unwrap_or_default(), table(&rows))
}
