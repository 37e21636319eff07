//! `loopscope bench`.

use clap::Args;
use loopscope_core::device::Work;
use loopscope_core::host::{Effort, Standing};
use serde_json::json;

use crate::options::{Data, RunnerOptions, Src};
use crate::terminal::{Done, Exit, duration, say, say_json, table, with_sizes};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    src: Src,
    #[command(flatten)]
    runner: RunnerOptions,
    #[command(flatten)]
    data: Data,
    /// How many batches to time after the warm-up; a slow kernel gets fewer
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(options: &Options) -> Done {
    let source = options.src.read()?;
    let fail = |error| source.fail(&error);
    let run = options.data.run(&source)?;
    source.caution(&run).map_err(fail)?;
    let runner = options.runner.open(&source)?;
    let checked = pollster::block_on(run.verify(&runner, Effort::Usual)).map_err(fail)?.checked;
    if checked.standing() == Standing::Mismatch {
        let (sizes, summary) = (with_sizes(&run.sizes()), checked.explanation());
        return Err(Exit::Fault.saying(format!("the kernel is wrong{sizes}, so it was not timed: {summary}")));
    }
    let timing = runner.time(&run, options.samples.into()).map_err(fail)?;
    let bytes: usize = run.inputs().values().filter(|it| !it.shape.is_empty()).map(|it| it.bytes.len()).sum();
    let bandwidth = bytes as f64 / timing.median;
    let flops = Work::of(&run).map(|work| work.flops);
    let speed = flops.map(|flops| flops / timing.median);
    if options.json {
        return say_json(&json!({
            "backend": options.runner.device.backend,
            "device": runner.name(),
            "sizes": run.sizes(),
            "seconds": timing,
            "flops": flops,
            "flops_per_second": speed,
            "bytes": bytes,
            "bytes_per_second": bandwidth,
            "check": {"outcome": checked.comparison.outcome, "lucky": checked.standing() == Standing::Lucky, "sizes": run.sizes(), "message": checked.explanation()},
        }));
    }
    let row = |name: &str, value: String| vec![name.to_owned(), value];
    let (min, max) = (duration(timing.min), duration(timing.max));
    let rows = [
        row("median", duration(timing.median)),
        row("spread", format!("{:.1}% ({min} to {max})", 100.0 * timing.spread)),
        row("samples", format!("{} × {}", timing.samples, timing.repeats)),
        row("speed", speed.map_or("not counted".to_owned(), |speed| format!("{:.2} GFLOP/s", speed * 1e-9))),
        row("bandwidth", format!("{:.2} GB/s, counting each array once", bandwidth * 1e-9)),
        row("checked", format!("{}. {}", checked.standing(), checked.explanation())),
    ];
    say(&format!("Timed on {}{}\n{}", runner.name(), with_sizes(&run.sizes()), table(&rows)))
}
