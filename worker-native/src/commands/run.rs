//! `loopscope run`.

use std::path::PathBuf;

use clap::Args;
use loopscope_core::Cause;
use loopscope_core::device::npy;
use loopscope_core::host::Array;

use crate::options::{Data, RunnerOptions, Src};
use crate::output::Output;
use crate::terminal::{Done, Exit, duration, harmless, say, table, with_sizes};

/// How many of an output's values the summary shows.
const SHOWN: usize = 6;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    #[command(flatten)]
    runner: RunnerOptions,
    #[command(flatten)]
    data: Data,
    /// Save every written argument in this .npz file
    #[arg(long, value_name = "FILE")]
    outputs: Option<PathBuf>,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let inputs = source.file().into_iter().chain(options.data.inputs.iter().map(PathBuf::as_path));
    let output = options.outputs.as_ref().map(|path| Output::new(path, inputs)).transpose()?;
    let run = options.data.run(&source)?;
    source.caution(&run).map_err(|error| source.fail(&error))?;
    let runner = options.runner.open(&source)?;
    let execution = runner.execute(&run).map_err(|error| source.fail(&error))?;
    for warning in &execution.warnings {
        source.warn(format!("on this device: {warning}"));
    }
    let outcome = match pollster::block_on(run.check_as_written(&execution.outputs, &runner)) {
        // A script that changes its own meaning has been warned of, and runs as it is written.
        Ok(checked) if checked.is_unexplained() => {
            let (device, summary) = (runner.name(), checked.comparison.summary);
            return Err(Exit::Fault
                .saying(format!("the outputs on {device} are wrong, and were not saved: {summary}")));
        }
        Ok(checked) => format!("{}. {}", checked.standing(), checked.explanation()),
        Err(error) if error.cause == Cause::Script => return Err(source.fail(&error)),
        Err(error) => format!("Unchecked: {}", error.message),
    };
    if let Some(output) = output {
        output.write(npy::write(&execution.outputs).map_err(|error| source.fail(&error))?)?;
        if output.is_stdout() {
            eprintln!("{}", harmless(&outcome));
            return Ok(());
        }
    }
    let rows: Vec<_> = execution.outputs.iter().map(|(name, array)| summary(name, array)).collect();
    let (sizes, time) = (with_sizes(&run.sizes()), duration(execution.seconds));
    say(&format!("Ran on {}{sizes} in {time}\n{}{outcome}", runner.name(), table(&rows)))
}

fn summary(name: &str, array: &Array) -> Vec<String> {
    let preview = array.preview(name, SHOWN);
    let more = if array.count() > SHOWN { ", …" } else { "" };
    vec![preview.name, format!("{}{:?}", preview.dtype, preview.shape), preview.values.join(", ") + more]
}
