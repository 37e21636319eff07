//! `loopscope gen`.

use clap::{Args, ValueEnum};
use loopscope_core::device::standalone;
use loopscope_core::{Document, Target};

use crate::options::{Data, SRC_HELP};
use crate::source::Source;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    #[arg(help = SRC_HELP)]
    src: String,
    #[arg(long, value_enum)]
    target: Language,
    /// Print a whole C program that runs the C, OpenCL or CUDA code on these sizes and inputs, and checks it
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    data: Data,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Opencl,
    C,
    Wgsl,
    Cuda,
}

impl From<Language> for Target {
    fn from(language: Language) -> Self {
        match language {
            Language::Opencl => Self::OpenCl,
            Language::C => Self::C,
            Language::Wgsl => Self::Wgsl,
            Language::Cuda => Self::Cuda,
        }
    }
}

pub fn main(options: &Options) -> Done {
    let (source, target) = (Source::read(&options.src)?, options.target.into());
    if options.standalone {
        return say(&standalone(&options.data.run(&source)?, target).map_err(|error| source.fail(&error))?);
    }
    if options.data.is_given() {
        source.warn(
            "`--param`, `--seed` and `--inputs` do nothing without `--standalone`; `lp.fix_parameters` puts a \
             size into the code",
        );
    }
    let document = Document::new(source.text());
    source.remark(document.diagnostics());
    let step = source.step(&document, options.data.step)?;
    let code = document.generate(step, target).map_err(|error| source.fail(&error))?;
    source.remark(&code.notes);
    say(&code.text)
}
