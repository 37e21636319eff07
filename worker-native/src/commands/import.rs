//! `loopscope import`.

use clap::Args;
use loopscope_core::{Language, Reading, translate};

use crate::options::Src;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    // What looks like neither language is told what is wrong with it as C.
    let import = source.import.clone().unwrap_or_else(|| Language::C.into());
    let reading = Reading { defines_sizes: true, ..Reading::default() };
    let translation = translate(&import, source.text(), reading).map_err(|error| source.fail(&error))?;
    source.remark(&translation.warnings);
    say(&translation.text)
}
