//! `loopscope shrink`: greedy reduction of a script and its sizes while one failure remains.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use loopscope_core::link::Link;
use loopscope_core::{Edit, SourceText, shrink};

use crate::backend::Backend;
use crate::child::TimeLimit;
use crate::commands::link::Base;
use crate::job::{DeviceJob, JobReport, JobStatus};
use crate::options::{Data, DeviceOptions, Src};
use crate::terminal::{Done, Exit, say, with_sizes};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    limit: TimeLimit,
    /// Print the smallest script so far after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    give_up: u32,
    #[command(flatten)]
    base: Base,
}

struct Shrinker {
    best: DeviceJob,
    report: JobReport,
    /// The interpreter gets the script right, so a smaller script must be sound too: one that lost an
    /// initialisation would fail for another reason.
    sound: bool,
    tried: BTreeSet<String>,
    limit: TimeLimit,
    deadline: Instant,
    progress: ProgressBar,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?.into_script();
    let DeviceOptions { backend, device, narrow } = options.device.clone();
    let mut job = DeviceJob { backend, device, ..options.data.job(&source)? };
    job.narrow |= narrow;
    let run = job.run().map_err(|error| source.fail(&error))?;
    if job.step.take().is_some() {
        job.source.text =
            Edit::delete_below(source.text(), run.document().steps()[run.step()].span).apply(source.text());
    }
    let report = options.limit.report(&job);
    if !report.status.is_failure() {
        let exit = if report.status == JobStatus::Skipped { Exit::Unsupported } else { Exit::Fault };
        return Err(exit.saying(format!("there is no failure to shrink on {backend}: {}", report.message)));
    }
    if let Some(fault) = report.checked.iter().flat_map(|it| &it.checked.faults).next() {
        let message =
            format!("the fault that is shrunk is the script's, and not the device's: {}", fault.message);
        source.show(&fault.clone().softened().with(|it| it.message = message));
    }
    let chosen = report.checked.as_ref().map_or_else(|| run.sizes(), |checked| checked.sizes.clone());
    if job.inputs.is_empty() {
        job.request.params.extend(chosen.iter().map(|(name, &value)| (name.clone(), value as f64)));
    }
    let mut shrinker = Shrinker {
        sound: is_sound(&job),
        best: job,
        report,
        tried: BTreeSet::new(),
        limit: options.limit,
        deadline: Instant::now() + Duration::from_secs(options.give_up.into()),
        progress: ProgressBar::new_spinner(),
    };
    while shrinker.script() | shrinker.sizes() {}
    shrinker.progress.finish_and_clear();

    let Shrinker { best, report, .. } = shrinker;
    let sizes = best.run().map(|run| run.sizes()).unwrap_or_default();
    let failure = format!("{} on {backend}{}: {}", report.status, with_sizes(&sizes), report.message);
    let left_out =
        best.inputs.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let link = Link {
        source: best.source.text.clone(),
        narrow: best.narrow,
        left_out: left_out.collect(),
        ..Link::default()
    };
    let url = options.base.url(link, best.request);
    say(&Edit::comment(&best.source.text, &format!("{}\n{url}", failure.trim_end())).apply(&best.source.text))
}

fn is_sound(job: &DeviceJob) -> bool {
    !DeviceJob { backend: Backend::Interp, ..job.clone() }.report().status.is_failure()
}

impl Shrinker {
    /// Makes one round of cuts in the script, and says whether any was kept.
    fn script(&mut self) -> bool {
        shrink::round(&self.best.source.text.clone(), |script| {
            self.attempt(DeviceJob {
                source: SourceText { text: script.to_owned(), import: None },
                ..self.best.clone()
            })
        })
    }

    fn sizes(&mut self) -> bool {
        let mut changed = false;
        for (name, &value) in self.best.run().map(|run| run.sizes()).unwrap_or_default().iter() {
            changed |= shrink::smaller(value).any(|value| {
                let mut job = self.best.clone();
                job.request.params.insert(name.clone(), value as f64);
                self.attempt(job)
            });
        }
        changed
    }

    /// Keeps the job if it fails as the first did.
    fn attempt(&mut self, mut job: DeviceJob) -> bool {
        if Instant::now() > self.deadline
            || !self.tried.insert(format!("{}{:?}", job.source.text, job.request))
        {
            return false;
        }
        // An argument may have gone with the statement that used it.
        let Ok(bare) = DeviceJob { request: Default::default(), ..job.clone() }.run() else { return false };
        job.request.params.retain(|name, _| bare.inputs().contains_key(name));
        if self.sound && !is_sound(&job) {
            return false;
        }
        self.progress.set_message(format!(
            "{} lines, after {} tries",
            self.best.source.text.lines().count(),
            self.tried.len()
        ));
        let report = self.limit.report(&job);
        let same = report.symptom() == self.report.symptom();
        if same {
            (self.best, self.report) = (job, report);
        }
        same
    }
}
