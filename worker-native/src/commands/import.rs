//! `loopscope import`.

use clap::Args;
use loopscope_core::script_from_c;

use crate::source::GivenScript;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    /// A file of C with one function or bare loops, or - for the standard input
    file: String,
}

pub fn main(options: &Options) -> Done {
    let source = GivenScript::read(&options.file)?;
    say(&script_from_c(source.text()).map_err(|error| source.fail(&error))?)
}
