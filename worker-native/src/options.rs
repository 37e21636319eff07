//! Options that several commands share.

use std::path::PathBuf;

use clap::Args;
use loopscope_core::Document;
use loopscope_core::device::npy;
use loopscope_core::host::{Arrays, Request, Run};
use loopscope_core::{Diagnostic, Span};

use crate::backend::{Backend, Runner};
use crate::source::Source;
use crate::terminal::{Done, Exit};

pub const SRC_HELP: &str = "A script's file, a playground link, or - for the standard input";

/// The choices that a link can hold too. These override the link's.
#[derive(Args)]
pub struct Values {
    /// The value of a size or another scalar argument; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = param, value_delimiter = ',')]
    params: Vec<(String, f64)>,
    /// The seed of the inputs that are not given
    #[arg(long)]
    seed: Option<u64>,
}

/// What a kernel is run on.
#[derive(Args)]
pub struct Data {
    /// Use this step, counted from 1, rather than the last
    #[arg(long, value_name = "N")]
    pub step: Option<usize>,
    #[command(flatten)]
    pub values: Values,
    /// Arguments by name, in an .npz file or in NAME.npy; may be repeated
    #[arg(long, value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Device {
    #[arg(long, value_enum)]
    pub backend: Backend,
    /// A device's number or part of its name, as `loopscope devices` lists them; for c, a compiler with its flags
    #[arg(long, allow_hyphen_values = true)]
    pub device: Option<String>,
    /// On wgpu, compute in 32 bits the types that WebGPU lacks
    #[arg(long)]
    pub narrow: bool,
}

fn param(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("write a name and a number, as in n=64")?;
    let value = value.trim().parse().ok().filter(|value: &f64| value.is_finite());
    Ok((name.trim().to_owned(), value.ok_or("the value is not a number")?))
}

impl Values {
    pub fn request(&self, source: &Source) -> Request {
        let mut params = source.link.params.clone();
        params.extend(self.params.iter().cloned());
        Request { params, seed: self.seed.unwrap_or(source.link.seed) }
    }
}

impl Data {
    pub fn run(&self, source: &Source) -> Done<Run> {
        let step = self.step_index(source)?;
        let given = read_inputs(&self.inputs).map_err(|error| {
            source.show(&error);
            Exit::Usage
        })?;
        Run::new(source.text(), step, &self.values.request(source), given)
            .map_err(|error| source.fail(&error))
    }

    pub fn step_index(&self, source: &Source) -> Done<Option<usize>> {
        self.step.map(|_| source.step(&Document::new(source.text()), self.step)).transpose()
    }
}

impl Device {
    pub fn open(&self, source: &Source) -> Done<Runner> {
        Runner::open(self.backend, self.device.as_deref(), self.narrow).map_err(|error| source.fail(&error))
    }
}

pub fn read_inputs(paths: &[PathBuf]) -> Result<Arrays, Diagnostic> {
    let mut arrays = Arrays::new();
    for path in paths {
        let unread =
            |error| Diagnostic::error(Span::default(), format!("cannot read {}: {error}", path.display()));
        let bytes = std::fs::read(path).map_err(unread)?;
        arrays.extend(npy::read(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes)?);
    }
    Ok(arrays)
}
