//! `loopscope gen`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use loopscope_core::Target;
use loopscope_core::device::standalone;

use crate::options::{Data, Src};
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    #[arg(long, value_parser = text_target())]
    target: Target,
    /// Print a whole C program that runs the C, OpenCL or CUDA code on these sizes and inputs, and checks it
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    data: Data,
}

/// Reads the name of a target whose code is text.
pub fn text_target() -> impl TypedValueParser<Value = Target> {
    let name = |target: Target| target.abilities().name;
    let names =
        PossibleValuesParser::new(Target::ALL.into_iter().filter(|target| target.is_text()).map(name));
    names.try_map(move |given| {
        Target::ALL.into_iter().find(|&target| name(target) == given).ok_or("no such target")
    })
}

pub fn main(options: &Options) -> Done {
    let (source, target) = (options.src.read()?, options.target);
    if options.standalone {
        return say(&standalone(&options.data.run(&source)?, target).map_err(|error| source.fail(&error))?);
    }
    if options.data.is_given() {
        source.warn(
            "`--param`, `--seed` and `--inputs` do nothing without `--standalone`; `lp.fix_parameters` puts a \
             size into the code",
        );
    }
    let document = source.document();
    source.remark(document.diagnostics());
    let step = source.step(&document, options.data.step)?;
    let code = document.generate(step, target).map_err(|error| source.fail(&error))?;
    source.remark(&code.notes);
    say(&code.text)
}
