//! `loopscope devices`.

use clap::{Args, ValueEnum};

use crate::backend::Backend;
use crate::child::Inventory;
use crate::terminal::{Done, say, say_json, table};

#[derive(Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(options: &Options) -> Done {
    let inventory = Inventory::take(Backend::value_variants());
    if options.json {
        return say_json(&inventory.json());
    }
    let mut rows = vec![["--backend", "--device", "name"].map(String::from).to_vec()];
    rows.extend(
        inventory.devices.iter().map(|it| vec![it.backend.to_string(), it.device.clone(), it.name.clone()]),
    );
    say(&format!("{}\n{}", table(&rows), inventory.advice()))
}
