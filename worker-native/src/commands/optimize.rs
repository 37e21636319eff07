//! `loopscope optimize`.

use std::io::{self, Write};
use std::time::Instant;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use loopscope_core::host::{Attempt, Findings, Search};
use loopscope_core::optimizer::{Aim, Machine, Optimizer, PROCESSORS, Processor, processor_named};
use loopscope_core::{Diagnostic, Document};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::options::{DeviceOptions, RunnerOptions, SizeOptions, Src};
use crate::source::GivenScript;
use crate::terminal::{Done, duration, harmless, say, say_json, with_sizes};

const SEARCH: &str = "For a search";

#[derive(Args)]
pub struct Options {
    /// The kind of machine
    #[arg(long = "for", value_enum, value_name = "MACHINE")]
    kind: Kind,
    /// The model of the CPU, by default that of this computer
    #[arg(long, value_name = "MODEL", value_parser = processor())]
    cpu: Option<Processor>,
    /// How many of the CPU's cores the kernel may use
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: u32,
    #[command(flatten)]
    sizes: SizeOptions,
    /// Let it regroup floating-point sums and products, which changes their rounding
    #[arg(long)]
    reassociate: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    src: Src,
    /// Also time other candidates on a device, for about this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = SEARCH)]
    search: Option<f64>,
    /// By default c for a CPU, and wgpu for a GPU
    #[arg(long, value_enum, requires = "search", hide_possible_values = true, help_heading = SEARCH)]
    backend: Option<Backend>,
    /// A device's number or part of its name, as `loopscope devices` lists them; for c, a compiler with its flags
    #[arg(long, requires = "search", help_heading = SEARCH)]
    device: Option<String>,
    /// On wgpu, compute in 32 bits the types that WebGPU lacks
    #[arg(long, requires = "search", help_heading = SEARCH)]
    narrow: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Cpu,
    Gpu,
}

fn processor() -> impl TypedValueParser<Value = Processor> {
    PossibleValuesParser::new(PROCESSORS.map(|(name, _)| name))
        .try_map(|given| processor_named(&given).ok_or("no such model"))
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it > 0.0)
        .ok_or("write a number above 0, such as 30")
}

pub fn main(options: &Options) -> Done {
    let start = Instant::now();
    let given = options.src.read()?;
    // Both are shown at the lines of the file, and not of a script that holds the file.
    let as_given = given.document();
    given.remark(&as_given.verdicts().diagnostics);
    as_given.last_sound_step().map_err(|error| given.fail(&error))?;
    let source = given.into_script();
    if options.kind == Kind::Gpu && (options.cpu.is_some() || options.threads > 1) {
        source.warn("`--cpu` and `--threads` do nothing with `--for gpu`");
    }
    if !options.json && harmless(source.text()) != source.text() {
        source.warn(
            "this source has control characters, which are not printed as they are; `--json` keeps them",
        );
    }
    let (document, request) = (as_given.edited(source.text()), options.sizes.request(&source));
    let aim = Aim { machine: options.machine(), request, may_reassociate: options.reassociate };
    if let Some(seconds) = options.search {
        return search(options, &source, &document, &aim, seconds, start);
    }
    let optimized = document.optimized(&aim).map_err(|error| source.fail(&error))?;
    if options.json { say_json(&optimized) } else { say(&optimized.script) }
}

fn search(
    options: &Options,
    source: &GivenScript,
    document: &Document,
    aim: &Aim,
    seconds: f64,
    start: Instant,
) -> Done {
    let fail = |error: Diagnostic| source.fail(&error);
    let (optimizer, device) = (Optimizer::new(document, aim).map_err(fail)?, options.device());
    let (runner, clock) = (device.open(source)?, || start.elapsed().as_secs_f64());
    // The script is worth having even if nobody reads the progress.
    let progress =
        |attempt: &Attempt| _ = writeln!(io::stderr(), "{:6.1} s  {}", clock(), harmless(&told(attempt)));
    let search = Search { device: &runner, seconds, clock: &clock, progress: &progress };
    let (optimized, Findings { attempts, winner, .. }) =
        pollster::block_on(optimizer.searched(&aim.request, &search)).map_err(fail)?;
    if !options.json {
        return say(&optimized.script);
    }
    let (mut report, candidates) = (json!(optimized), Vec::from_iter(attempts.iter().map(entry)));
    report["search"] = json!({"backend": device.device.backend, "device": runner.name(), "candidates": candidates, "winner": winner});
    say_json(&report)
}

fn told(Attempt { picks, timed }: &Attempt) -> String {
    let changed = |(decision, pick): (usize, &usize)| {
        (*pick > 0).then(|| format!("option {} at decision {}", pick + 1, decision + 1))
    };
    let name = match picks.as_deref() {
        None => "the kernel as it is".to_owned(),
        Some([]) => "the model's favourite".to_owned(),
        Some(picks) => Vec::from_iter(picks.iter().enumerate().filter_map(changed)).join(", "),
    };
    match timed {
        Err(why) => format!("{name}: left out, since {}", why.message),
        Ok(timed) => {
            let checked =
                timed.checked_only_at.as_ref().map(|sizes| format!(", checked only{}", with_sizes(sizes)));
            let (median, spread) = (duration(timed.timing.median), 100.0 * timed.timing.spread);
            format!("{name}: {median} ± {spread:.0}%{}", checked.unwrap_or_default())
        }
    }
}

fn entry(Attempt { picks, timed }: &Attempt) -> Value {
    let left_out = timed.as_ref().err().map(|why| &why.message);
    let timed = timed.as_ref().ok().map(|timed| {
        let checked_at = timed.checked_only_at.as_ref().unwrap_or(&timed.sizes);
        json!({"seconds": timed.timing, "sizes": timed.sizes, "checked_at": checked_at})
    });
    json!({"picks": picks, "timed": timed, "left_out": left_out})
}

impl Options {
    fn machine(&self) -> Machine {
        let model = self.cpu.unwrap_or_else(own_processor);
        match self.kind {
            Kind::Cpu => Machine::Cpu(Processor { threads: self.threads, ..model }),
            Kind::Gpu => Machine::Gpu,
        }
    }

    fn device(&self) -> RunnerOptions {
        let usual = if self.kind == Kind::Cpu { Backend::C } else { Backend::Wgpu };
        let device = DeviceOptions {
            backend: self.backend.unwrap_or(usual),
            device: self.device.clone(),
            narrow: self.narrow,
        };
        RunnerOptions { device, threads: if self.kind == Kind::Cpu { self.threads } else { 1 } }
    }
}

fn own_processor() -> Processor {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return Processor::AVX512;
    } else if is_x86_feature_detected!("avx2") {
        return Processor::AVX2;
    }
    if cfg!(target_arch = "aarch64") { Processor::NEON } else { Processor::SSE2 }
}
