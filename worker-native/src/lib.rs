//! The `loopscope` command, and its runners for real devices. `docs/command-line.md` is its manual.

pub mod backend;
mod child;
mod commands;
mod foreign;
mod job;
mod options;
mod output;
mod parity;
mod scratch;
mod serve;
mod shrink;
mod source;
mod terminal;
mod text;

use std::process::ExitCode;

use clap::Parser;

use commands::{bench, check, count, devices, equiv, export, generate, import, link, optimize, run, tune};

/// The compiler makes many small values, and spends a sixth of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Generate, check and run loopy scripts on real devices.
///
/// Exit status: 0 fine; 1 the script or a result is at fault; 2 bad usage; 3 the back end is absent or
/// cannot express the kernel.
#[derive(Parser)]
#[command(name = "loopscope", version)]
enum Command {
    /// Print the code for a target
    Gen(generate::Options),
    /// Say of each step whether it keeps the kernel's meaning
    Check(check::Options),
    /// Say whether two kernels, each a script, C or Fortran, compute the same
    Equiv(equiv::Options),
    /// Count operations, bytes, footprints and barriers, as formulas in the sizes
    Count(count::Options),
    /// Run the kernel on one back end
    Run(run::Options),
    /// Run scripts on every device and compiler present, against the interpreter
    Parity(parity::Options),
    /// Find a smaller script that fails in the same way
    Shrink(shrink::Options),
    /// Time the kernel on one back end
    Bench(bench::Options),
    /// Time every combination of the values that `ls.choose` marks
    Tune(tune::Options),
    /// Print the script with further steps that make it faster, each proved and with its reason
    Optimize(optimize::Options),
    /// Print a script that gives the same result under real loopy
    Export(export::Options),
    /// Print the loops of a C or Fortran file in loopy's language
    Import(import::Options),
    /// Print the playground link
    Link(link::Options),
    /// List the devices and compilers present, and what to install for more
    Devices(devices::Options),
    /// Serve the playground, and let it run on this machine's devices
    Serve(serve::Options),
    /// Do one task for another `loopscope` process
    #[command(hide = true)]
    Child,
}

pub fn main() -> ExitCode {
    #[cfg(unix)]
    scratch::tidy_on_signals();
    let done = match Command::parse() {
        Command::Gen(options) => generate::main(&options),
        Command::Check(options) => check::main(&options),
        Command::Equiv(options) => equiv::main(&options),
        Command::Count(options) => count::main(&options),
        Command::Run(options) => run::main(&options),
        Command::Parity(options) => parity::main(&options),
        Command::Shrink(options) => shrink::main(&options),
        Command::Bench(options) => bench::main(&options),
        Command::Tune(options) => tune::main(&options),
        Command::Optimize(options) => optimize::main(&options),
        Command::Export(options) => export::main(&options),
        Command::Import(options) => import::main(&options),
        Command::Link(options) => link::main(&options),
        Command::Devices(options) => devices::main(&options),
        Command::Serve(options) => serve::main(&options),
        Command::Child => child::main(),
    };
    done.map_or_else(|exit| ExitCode::from(exit as u8), |()| ExitCode::SUCCESS)
}
