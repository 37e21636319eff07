//! `loopscope link`.

use clap::Args;
use loopscope_core::Target;
use loopscope_core::host::Request;
use loopscope_core::link::{self, Link};

use super::generate::text_target;
use crate::options::{Src, ValueOptions};
use crate::terminal::{Done, say};

/// Some chat services cut a message at this many characters.
const SHORT: usize = 2000;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    #[command(flatten)]
    base: Base,
    /// Open at this step, counted from 1
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// Open on this target's code
    #[arg(long, value_parser = text_target())]
    target: Option<Target>,
    /// Let WebGPU compute in 32 bits the types that it lacks
    #[arg(long)]
    narrow: bool,
    #[command(flatten)]
    values: ValueOptions,
}

#[derive(Args)]
pub struct Base {
    /// The address of the playground
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080/")]
    base: String,
}

impl Base {
    pub fn url(&self, link: Link, Request { params, seed }: Request) -> String {
        link::url(&self.base, &Link { params, seed, ..link })
    }
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let mut link = source.link();
    if options.step.is_some() {
        link.step = Some(source.step(&source.document(), options.step)?);
    }
    link.target = options.target.or(link.target);
    link.narrow |= options.narrow;
    let url = options.base.url(link, options.values.request(&source));
    if url.len() > SHORT {
        source.warn(format!(
            "this link has {} characters, and some chat services cut one at {SHORT}",
            url.len()
        ));
    }
    say(&url)
}
