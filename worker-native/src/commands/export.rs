//! `loopscope export`.

use clap::Args;

use crate::options::Src;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    /// Export this step, counted from 1, rather than the last
    #[arg(long, value_name = "N")]
    step: Option<usize>,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let document = source.document();
    let step = source.step(&document, options.step)?;
    say(&document.export_for_loopy(step).map_err(|error| source.fail(&error))?)
}
