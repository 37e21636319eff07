//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Args;
use loopscope_core::host::{Request, Run};

use crate::backend::{Backend, Runner};
use crate::foreign::{HEADING, Preprocessing};
use crate::job::{DeviceJob, read_inputs};
use crate::source::GivenScript;
use crate::terminal::{Done, Exit};

/// The source of a command that takes one.
#[derive(Args)]
pub struct Src {
    /// A file with a script, C or Fortran, a playground link, or - for the standard input
    src: String,
    #[command(flatten)]
    foreign: ForeignOptions,
}

#[derive(Args)]
pub struct ForeignOptions {
    /// The function or subroutine to take from a file that has several
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    function: Option<String>,
    #[command(flatten)]
    preprocessing: Preprocessing,
}

#[derive(Args)]
pub struct SizeOptions {
    /// The value of a size or another scalar argument; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = param, value_delimiter = ',')]
    params: Vec<(String, f64)>,
}

/// The choices that a link can hold too. These override the link's.
#[derive(Args)]
pub struct ValueOptions {
    #[command(flatten)]
    sizes: SizeOptions,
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
    pub values: ValueOptions,
    /// Arguments by name, in an .npz file or in NAME.npy; may be repeated
    #[arg(long, value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
}

#[derive(Args, Clone)]
pub struct DeviceOptions {
    #[arg(long, value_enum)]
    pub backend: Backend,
    /// A device's number or part of its name, as `loopscope devices` lists them; for c, a compiler with its flags
    #[arg(long)]
    pub device: Option<String>,
    /// On wgpu, compute in 32 bits the types that WebGPU lacks
    #[arg(long)]
    pub narrow: bool,
}

/// A device that this process opens.
#[derive(Args)]
pub struct RunnerOptions {
    #[command(flatten)]
    pub device: DeviceOptions,
    /// On c, run the work-groups on this many threads, with OpenMP
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub threads: u32,
}

fn param(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("write a name and a number, as in n=64")?;
    let value = value.trim().parse().ok().filter(|value: &f64| value.is_finite());
    Ok((name.trim().to_owned(), value.ok_or("the value is not a number")?))
}

fn readable(path: &Path) -> io::Result<()> {
    match fs::metadata(path)? {
        found if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        found if found.is_file() => fs::File::open(path).map(drop),
        // Opening a pipe just to close it would end its writer.
        _ => Ok(()),
    }
}

impl Src {
    pub fn read(&self) -> Done<GivenScript> {
        self.foreign.read(&self.src)
    }
}

impl ForeignOptions {
    pub fn read(&self, argument: &str) -> Done<GivenScript> {
        let source = GivenScript::read(argument)?;
        if source.import.is_none() && (self.function.is_some() || self.preprocessing.is_given()) {
            source.warn(format!(
                "`--function`, `-D` and `-I` do nothing for {}, which is a script",
                source.name
            ));
        }
        source.reading(self.function.as_ref(), &self.preprocessing)
    }
}

impl SizeOptions {
    pub fn request(&self, source: &GivenScript) -> Request {
        let mut params = source.link.params.clone();
        params.extend(self.params.iter().cloned());
        Request { params, seed: source.link.seed }
    }
}

impl ValueOptions {
    pub fn request(&self, source: &GivenScript) -> Request {
        Request { seed: self.seed.unwrap_or(source.link.seed), ..self.sizes.request(source) }
    }
}

impl Data {
    /// Whether any option gives sizes or data.
    pub fn is_given(&self) -> bool {
        !self.values.sizes.params.is_empty() || self.values.seed.is_some() || !self.inputs.is_empty()
    }

    pub fn run(&self, source: &GivenScript) -> Done<Run> {
        self.check_inputs(source)?;
        let (document, request) = (source.document(), self.values.request(source));
        let step = self.step.map(|_| source.step(&document, self.step)).transpose()?;
        let run = read_inputs(&self.inputs).and_then(|given| Run::new(&document, step, &request, given));
        run.map_err(|error| source.fail(&error))
    }

    /// A job for the interpreter.
    pub fn job(&self, source: &GivenScript) -> Done<DeviceJob> {
        self.check_inputs(source)?;
        Ok(DeviceJob {
            source: source.source(),
            step: self.step.map(|_| source.step(&source.document(), self.step)).transpose()?,
            request: self.values.request(source),
            inputs: self.inputs.clone(),
            narrow: source.link.narrow,
            ..DeviceJob::default()
        })
    }

    fn check_inputs(&self, source: &GivenScript) -> Done {
        for path in &self.inputs {
            readable(path)
                .map_err(|error| Exit::Usage.saying(format!("cannot read {}: {error}", path.display())))?;
        }
        if self.inputs.is_empty() && !source.link.left_out.is_empty() {
            source.warn(format!(
                "this link was made with the inputs in {}, which a link cannot carry, so generated values take \
                 their place; give them with `--inputs`",
                source.link.left_out.join(", ")
            ));
        }
        Ok(())
    }
}

impl RunnerOptions {
    pub fn open(&self, source: &GivenScript) -> Done<Runner> {
        let DeviceOptions { backend, device, narrow } = &self.device;
        match backend {
            Backend::C => Runner::on_threads(device.as_deref(), self.threads),
            _ if self.threads > 1 => return Err(Exit::Usage.saying("`--threads` needs `--backend c`")),
            _ => Runner::open(*backend, device.as_deref(), *narrow || source.link.narrow),
        }
        .map_err(|error| source.fail(&error))
    }
}
