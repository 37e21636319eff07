//! Work that touches a driver, done in a child process so that a crash or a hang costs only that work.

use std::fs::{self, File};
use std::io;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use clap::Args;
use loopscope_core::Diagnostic;
use loopscope_core::device::beyond_device;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wait_timeout::ChildExt;

use crate::backend::{Backend, Listed, Survey};
use crate::job::{DeviceJob, JobReport, JobStatus};
use crate::scratch::{self, Scratch};
use crate::terminal::{Done, Exit};

/// How long a driver may take to list its devices.
const LISTING: TimeLimit = TimeLimit { timeout: 30 };
/// How much of what a dying child printed is reported, in lines.
const LAST_WORDS: usize = 12;

#[derive(Args, Clone, Copy)]
pub struct TimeLimit {
    /// Stop a run on a device after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

#[derive(Serialize, Deserialize)]
enum ChildTask {
    List(Backend),
    Report(Box<DeviceJob>),
}

/// The child's side. It reads a task, and prints the answer on a line of its own after whatever a driver prints.
pub fn main() -> Done {
    scratch::nest();
    let unusable = |error: serde_json::Error| Exit::Usage.saying(error.to_string());
    let answer = match serde_json::from_reader(io::stdin().lock()).map_err(unusable)? {
        ChildTask::List(backend) => serde_json::to_string(&backend.survey()),
        ChildTask::Report(job) => serde_json::to_string(&job.report()),
    };
    println!("\n{}", answer.map_err(unusable)?);
    Ok(())
}

impl TimeLimit {
    pub fn report(self, job: &DeviceJob) -> JobReport {
        self.ask(&ChildTask::Report(Box::new(job.clone())))
            .unwrap_or_else(|(status, message)| JobReport::new(status, message))
    }

    fn ask<T: DeserializeOwned>(self, task: &ChildTask) -> Result<T, (JobStatus, String)> {
        self.spawn(task).unwrap_or_else(|error| {
            Err((JobStatus::Error, format!("could not run a child process: {error}")))
        })
    }

    /// Files stand in for pipes, which a process that the child started could hold open.
    fn spawn<T: DeserializeOwned>(self, task: &ChildTask) -> io::Result<Result<T, (JobStatus, String)>> {
        let scratch = Scratch::new()?;
        let [input, output, errors] = ["in", "out", "err"].map(|name| scratch.file(name));
        fs::write(&input, serde_json::to_vec(task)?)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("child");
        command.stdin(File::open(input)?).stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let mut child = scratch.spawn(&mut command)?;
        let Some(status) = child.wait_timeout(Duration::from_secs(self.timeout.into()))? else {
            child.kill()?;
            child.wait()?;
            return Ok(Err((JobStatus::Timeout, format!("there was no answer in {} s", self.timeout))));
        };
        let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if let Some(answer) = read(output)?.lines().rev().find_map(|line| serde_json::from_str(line).ok()) {
            return Ok(Ok(answer));
        }
        let errors = read(errors)?;
        let lines: Vec<_> = errors.trim().lines().collect();
        let last_words = lines[lines.len().saturating_sub(LAST_WORDS)..].join("\n");
        Ok(Err((
            JobStatus::Crash,
            format!("the process ended with {status}\n{last_words}").trim_end().to_owned(),
        )))
    }
}

/// What this machine has, and why it has no more.
pub struct Inventory {
    pub devices: Vec<Listed>,
    pub absent: Vec<(Backend, Diagnostic)>,
}

impl Inventory {
    pub fn take(backends: &[Backend]) -> Self {
        let list = |&backend: &Backend| -> Survey<Listed> {
            LISTING.ask(&ChildTask::List(backend)).unwrap_or_else(|(_, why)| Err(beyond_device(why)).into())
        };
        let mut inventory = Self { devices: Vec::new(), absent: Vec::new() };
        for (&backend, survey) in backends.iter().zip(in_parallel(backends, backends.len(), list)) {
            inventory.devices.extend(survey.devices);
            inventory.absent.extend(survey.problems.into_iter().map(|why| (backend, why)));
        }
        inventory
    }

    pub fn json(&self) -> Value {
        let absent = |(backend, why): &(Backend, Diagnostic)| json!({"backend": backend, "message": why.message, "hint": why.hint});
        json!({"devices": self.devices, "absent": self.absent.iter().map(absent).collect::<Vec<_>>()})
    }

    /// A line for each back end or driver that is absent or broken, with what to install.
    pub fn advice(&self) -> String {
        let line = |(backend, why): &(Backend, Diagnostic)| {
            let hint = why.hint.as_ref().map_or(String::new(), |hint| format!("; {hint}"));
            format!("{backend}: {}{hint}\n", why.message)
        };
        self.absent.iter().map(line).collect()
    }
}

/// Maps `items` on so many threads, each of which is expected to wait for a child.
pub fn in_parallel<T: Sync, U: Send + Sync>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> U + Sync,
) -> Vec<U> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
    thread::scope(|scope| {
        for _ in 0..threads.min(items.len()) {
            scope.spawn(|| {
                std::iter::from_fn(claim).for_each(|index| _ = results[index].set(work(&items[index])))
            });
        }
    });
    results.into_iter().filter_map(|result| result.into_inner()).collect()
}
