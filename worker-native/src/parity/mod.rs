//! `loopscope parity`: a matrix of scripts by devices, each cell judged against the interpreter.

mod failure;
mod formats;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;

use clap::{Args, ValueEnum};

use crate::backend::{Backend, Listed};
use crate::child::{Inventory, TimeLimit, in_parallel};
use crate::job::{DeviceJob, JobReport, JobStatus};
use crate::options::{Data, ForeignOptions};
use crate::output::Output;
use crate::source::GivenScript;
use crate::terminal::{Done, Exit, harmless, progress, say, say_json};
use failure::Failure;

#[derive(Args)]
pub struct Options {
    /// Files with scripts, C or Fortran, playground links, or - for the standard input
    #[arg(required = true)]
    src: Vec<String>,
    #[command(flatten)]
    foreign: ForeignOptions,
    /// Use these back ends alone
    #[arg(long, value_enum, value_delimiter = ',')]
    backend: Vec<Backend>,
    /// Use this device of the back end alone; for c, a compiler with its flags; may be repeated
    #[arg(long, requires = "backend")]
    device: Vec<String>,
    #[command(flatten)]
    data: Data,
    /// Give each script the inputs in the file of this name beside it, if there is one
    #[arg(long, value_name = "NAME")]
    inputs_beside: Option<PathBuf>,
    /// On wgpu, compute in 32 bits the types that WebGPU lacks
    #[arg(long)]
    narrow: bool,
    /// Check each run in the interpreter, however long that takes
    #[arg(long)]
    full_size: bool,
    #[command(flatten)]
    limit: TimeLimit,
    /// Run only the I-th of N parts of the matrix, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// How many cells to run at once [default: one for each processor]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the matrix and its failures as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

struct ParityMatrix<'a> {
    scripts: &'a [GivenScript],
    inventory: &'a Inventory,
    cells: &'a [Cell<'a>],
    failures: Vec<Failure<'a>>,
}

struct Cell<'a> {
    source: &'a GivenScript,
    device: &'a Listed,
    job: DeviceJob,
    report: JobReport,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, parts)| Some((part.parse().ok()?, parts.parse().ok()?)));
    numbers
        .filter(|(part, parts)| (1..=*parts).contains(part))
        .ok_or("write a part and the number of parts, as in 2/3")
}

pub fn main(options: &Options) -> Done {
    let mut scripts = options.src.iter().map(|src| options.foreign.read(src)).collect::<Done<Vec<_>>>()?;
    if scripts.len() > 1 {
        let nameless = scripts.iter_mut().enumerate().filter(|(_, source)| source.path.is_none());
        nameless.for_each(|(index, source)| source.name += &format!(" {}", index + 1));
    }
    let jobs = scripts.iter().map(|source| options.job(source)).collect::<Done<Vec<_>>>()?;
    let files = jobs.iter().flat_map(|job| &job.inputs).map(PathBuf::as_path);
    let inputs = scripts.iter().filter_map(GivenScript::file).chain(files);
    let junit = options.junit.as_ref().map(|path| Output::new(path, inputs.clone())).transpose()?;
    let inputs = inputs.chain(options.junit.as_deref());
    let markdown = options.markdown.as_ref().map(|path| Output::new(path, inputs)).transpose()?;
    let inventory = options.inventory()?;
    let cells = options.fill(&scripts, &jobs, &inventory.devices);
    let matrix = ParityMatrix {
        scripts: &scripts,
        inventory: &inventory,
        cells: &cells,
        failures: failure::group(&cells, options.limit),
    };
    junit.map(|output| output.write(formats::junit(&matrix))).transpose()?;
    markdown.map(|output| output.write(formats::markdown(&matrix))).transpose()?;
    if options.json { say_json(&formats::json(&matrix)) } else { say(&formats::text(&matrix)) }?;
    if !matrix.failures.is_empty() {
        return Err(Exit::Fault);
    }
    // What is built in says nothing about this machine, and counts only if nothing else was asked for.
    let built_in = |backend: &Backend| matches!(backend, Backend::Interp | Backend::Wasm);
    let suffices = !options.backend.is_empty() && options.backend.iter().all(built_in);
    let counts = |cell: &Cell| suffices || !built_in(&cell.device.backend);
    if options.shard.1 == 1
        && !cells.iter().any(|cell| counts(cell) && cell.report.status != JobStatus::Skipped)
    {
        return Err(Exit::Unsupported.saying("no device could run this"));
    }
    Ok(())
}

impl Options {
    fn inventory(&self) -> Done<Inventory> {
        // The interpreter comes first, whatever the order asked for, since it leads the failures that it shares.
        let mut backends = Backend::value_variants().to_vec();
        backends.retain(|backend| self.backend.is_empty() || self.backend.contains(backend));
        match backends[..] {
            _ if self.device.is_empty() => Ok(Inventory::take(&backends)),
            [backend] => {
                let listed =
                    |device: &String| Listed { backend, device: device.clone(), name: device.clone() };
                Ok(Inventory { devices: self.device.iter().map(listed).collect(), absent: Vec::new() })
            }
            _ => Err(Exit::Usage.saying("`--device` needs one `--backend`")),
        }
    }

    fn fill<'a>(
        &self,
        scripts: &'a [GivenScript],
        jobs: &[DeviceJob],
        devices: &'a [Listed],
    ) -> Vec<Cell<'a>> {
        let mut pending = Vec::new();
        for (index, (source, job)) in scripts.iter().zip(jobs).enumerate() {
            // A shard depends on the back end and not on the device, so that machines that differ agree on it.
            let (part, parts) = self.shard;
            let devices =
                devices.iter().filter(|device| (index + device.backend as usize) % parts == part - 1);
            // A script that no back end could run is drawn once, and starts no process.
            let refusal =
                job.run().and_then(|run| source.caution(&run)).inspect_err(|error| source.show(error)).err();
            pending.extend(devices.map(|device| {
                let job =
                    DeviceJob { backend: device.backend, device: Some(device.device.clone()), ..job.clone() };
                (source, device, job, refusal.clone())
            }));
        }
        let progress = progress(pending.len());
        let threads = self.jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from);
        let cells = in_parallel(&pending, threads, |(source, device, job, refusal)| {
            progress.set_message(harmless(&format!("{} on {}", source.name, device.label())));
            let report = refusal.clone().map_or_else(|| self.limit.report(job), JobReport::from);
            progress.inc(1);
            Cell { source, device, job: job.clone(), report }
        });
        progress.finish_and_clear();
        cells
    }

    fn job(&self, source: &GivenScript) -> Done<DeviceJob> {
        let mut job = DeviceJob { full_size: self.full_size, ..self.data.job(source)? };
        job.narrow |= self.narrow;
        let beside = source.path.as_ref().zip(self.inputs_beside.as_ref());
        job.inputs.extend(
            beside.map(|(path, name)| Path::new(path).with_file_name(name)).filter(|it| it.is_file()),
        );
        Ok(job)
    }
}
