//! `loopscope export`.

use clap::Args;
use loopscope_core::Document;

use crate::options::SRC_HELP;
use crate::source::GivenScript;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    #[arg(help = SRC_HELP)]
    src: String,
    /// Export this step, counted from 1, rather than the last
    #[arg(long, value_name = "N")]
    step: Option<usize>,
}

pub fn main(options: &Options) -> Done {
    let source = GivenScript::read(&options.src)?;
    let document = Document::new(source.text());
    let step = source.step(&document, options.step)?;
    say(&document.export_for_loopy(step).map_err(|error| source.fail(&error))?)
}
