//! `loopscope optimize`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use loopscope_core::optimizer::{Aim, Machine, PROCESSORS, Processor};

use crate::options::{SizeOptions, Src};
use crate::terminal::{Done, say, say_json};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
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
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Cpu,
    Gpu,
}

fn processor() -> impl TypedValueParser<Value = Processor> {
    PossibleValuesParser::new(PROCESSORS.map(|(name, _)| name)).try_map(|given| {
        PROCESSORS.iter().find(|(name, _)| *name == given).map(|(_, model)| *model).ok_or("no such model")
    })
}

pub fn main(options: &Options) -> Done {
    let given = options.src.read()?;
    if given.import.is_some() {
        // An error is shown at its line of the file, and not of the script that holds the file.
        given.step(&given.document(), None)?;
    }
    let source = given.into_script();
    if options.kind == Kind::Gpu && (options.cpu.is_some() || options.threads > 1) {
        source.warn("`--cpu` and `--threads` do nothing with `--for gpu`");
    }
    let (document, request) = (source.document(), options.sizes.request(&source));
    source.remark(&document.verdicts().diagnostics);
    let aim = Aim { machine: options.machine(), request, may_reassociate: options.reassociate };
    let optimized = document.optimized(&aim).map_err(|error| source.fail(&error))?;
    if options.json { say_json(&optimized) } else { say(&optimized.script) }
}

impl Options {
    fn machine(&self) -> Machine {
        match self.kind {
            Kind::Cpu => {
                Machine::Cpu(Processor { threads: self.threads, ..self.cpu.unwrap_or_else(own_processor) })
            }
            Kind::Gpu => Machine::Gpu,
        }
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
