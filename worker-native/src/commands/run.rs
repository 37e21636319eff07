//! `loopscope run`.

use std::path::PathBuf;

use clap::Args;
use loopscope_core::device::npy;
use loopscope_core::host::Array;

use crate::job::sizes;
use crate::options::{Data, Device, SRC_HELP};
use crate::source::Source;
use crate::terminal::{Done, duration, say, table, with_sizes, write_file};

/// How many of an output's values the summary shows.
const SHOWN: usize = 6;

#[derive(Args)]
pub struct Options {
    #[arg(help = SRC_HELP)]
    src: String,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    data: Data,
    /// Save every written argument in this .npz file
    #[arg(long, value_name = "FILE")]
    outputs: Option<PathBuf>,
}

pub fn main(options: &Options) -> Done {
    let source = Source::read(&options.src)?;
    let run = options.data.run(&source)?;
    source.admit(&run).map_err(|error| source.fail(&error))?;
    let runner = options.device.open(&source)?;
    let execution = runner.execute(&run).map_err(|error| source.fail(&error))?;
    for warning in &execution.warnings {
        source.warn(format!("on this device: {warning}"));
    }
    if let Some(path) = &options.outputs {
        write_file(path, npy::write(&execution.outputs).map_err(|error| source.fail(&error))?)?;
    }
    let rows: Vec<_> = execution.outputs.iter().map(|(name, array)| summary(name, array)).collect();
    let (sizes, time) = (with_sizes(&sizes(&run)), duration(execution.seconds));
    say(&format!("Ran on {}{sizes} in {time}\n{}", runner.name(), table(&rows)))
}

fn summary(name: &str, array: &Array) -> Vec<String> {
    let preview = array.preview(name, SHOWN);
    let more = if array.count() > SHOWN { ", …" } else { "" };
    vec![preview.name, format!("{}{:?}", preview.dtype, preview.shape), preview.values.join(", ") + more]
}
