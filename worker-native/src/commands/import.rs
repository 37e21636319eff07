//! `loopscope import`.

use clap::Args;

use crate::options::Src;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let translation = source.source().translated().map_err(|error| source.fail(&error))?;
    source.remark(&translation.warnings);
    say(&translation.text)
}
