//! `loopscope import`.

use clap::Args;
use loopscope_core::{Reading, from_c};

use crate::source::GivenScript;
use crate::terminal::{Done, say};

#[derive(Args)]
pub struct Options {
    /// A file of C with a function or bare loops, or - for the standard input
    file: String,
    /// The function to take from C that has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

pub fn main(options: &Options) -> Done {
    let source = GivenScript::read(&options.file)?;
    let reading =
        Reading { function: options.function.as_deref(), defines_sizes: true, ..Reading::default() };
    let translation = from_c(source.text(), reading).map_err(|error| source.fail(&error))?;
    source.remark(&translation.warnings);
    say(&translation.text)
}
