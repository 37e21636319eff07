//! `loopscope count`.

use clap::Args;
use loopscope_core::view::{ArrayBytes, Counts, Figure};

use crate::options::{SizeOptions, Src};
use crate::terminal::{Done, say, say_json, table};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    /// Use this step, counted from 1, rather than the last
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    #[command(flatten)]
    sizes: SizeOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let document = source.document();
    source.remark(document.diagnostics());
    let step = source.step(&document, options.step)?;
    let counts =
        Counts::new(&document, step, &options.sizes.request(&source)).map_err(|error| source.fail(&error))?;
    if options.json { say_json(&counts) } else { say(&text(&counts)) }
}

fn text(counts: &Counts) -> String {
    let sizes: Vec<String> = counts.sizes.iter().map(|(name, size)| format!("{name} = {size}")).collect();
    let mut rows =
        vec![vec![format!("step {}", counts.step), sizes.join(", "), "for sizes of at least 1".into()]];
    let arrays = |all: &[ArrayBytes], space: &str| -> Vec<_> {
        let own = all.iter().filter(|it| it.space == space);
        own.map(|it| row(format!("  {} {}", it.direction, it.variable), &it.bytes)).collect()
    };
    rows.push(row("floating-point operations".into(), &counts.flops));
    rows.extend(counts.operations.iter().map(|it| row(format!("  {} {}", it.dtype, it.name), &it.count)));
    rows.push(row("bytes of global memory".into(), &counts.global_bytes));
    rows.extend(arrays(&counts.accesses, "global"));
    if counts.accesses.iter().any(|it| it.space == "local") {
        rows.push(row("bytes of local memory".into(), &counts.local_bytes));
        rows.extend(arrays(&counts.accesses, "local"));
    }
    rows.push(row("bytes of footprint".into(), &counts.footprint_bytes));
    rows.extend(arrays(&counts.footprints, "global"));
    rows.extend([row("barriers".into(), &counts.barriers), row("launches".into(), &counts.launches)]);
    for (name, intensity) in [("global memory", counts.intensity), ("footprint", counts.footprint_intensity)]
    {
        rows.extend(intensity.map(|it| vec![format!("operations per byte of {name}"), format!("{it:.3}")]));
    }
    let lacks_sizes = |it: &&Figure| it.formula.is_some() && it.value.is_none();
    let hint = [&counts.flops, &counts.global_bytes].iter().any(lacks_sizes);
    table(&rows)
        + if hint { "Give the sizes with `--param` for values and the arithmetic intensity." } else { "" }
}

fn row(name: String, Figure { formula, value, doubt }: &Figure) -> Vec<String> {
    let value = value.map(|value| format!("{}{value}", if doubt.is_some() { "<= " } else { "" }));
    let formula = match (formula, doubt) {
        (Some(formula), Some(doubt)) => format!("at most {formula}, since {doubt}"),
        (None, Some(doubt)) => format!("not known, since {doubt}"),
        (formula, None) => formula.clone().unwrap_or_default(),
    };
    vec![name, value.unwrap_or_default(), formula]
}
