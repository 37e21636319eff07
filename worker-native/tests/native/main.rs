//! The tests of the native worker. They make one program, which is linked once.

mod budget;
mod cases;
mod chains;
mod changes;
mod command_line;
mod count;
mod cpu_locality;
mod cpu_nests;
mod drivers;
mod equiv;
mod files;
mod fortran;
mod gpu;
mod gpu_optimizer;
mod halves;
mod import;
mod limits;
mod matrix_units;
mod mutations;
mod npy;
mod numbers;
mod optimize_command;
mod optimized;
mod parity;
mod pipelines;
mod platforms;
mod random_optimized;
mod random_steps;
mod results;
mod serve;
mod sources;
mod subgroups;
mod targets;
mod threads;
mod tiles;
mod tune;
mod warnings;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use loopscope::backend::Backend;
use loopscope_core::host::Array;
use serde_json::Value;

const SCALE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "out[i] = 2 * a[i]")
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.split_iname(knl, "i", 4, outer_tag="g.0", inner_tag="l.0")
"#;

/// Its third line makes a recurrence parallel.
const RACE: &str = r#"knl = lp.make_kernel("{[i]: 1 <= i < 8}", "a[i] = a[i - 1] + a[i]")
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.tag_inames(knl, {"i": "l.0"})
"#;

/// What a run of the program left.
#[derive(Debug)]
struct Finished {
    status: i32,
    out: String,
    err: String,
}

impl Finished {
    #[track_caller]
    fn with_status(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    /// Asserts that either stream holds `words`.
    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(
            self.out.contains(words) || self.err.contains(words),
            "no {words:?} in\n{}{}",
            self.out,
            self.err
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

/// The program, with arguments that are split as a shell would split them.
fn program(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_loopscope"));
    command.args(shlex::split(arguments).unwrap());
    command
}

fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program that refuses its arguments reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code().unwrap_or(-1), out, err }
}

fn loopscope(arguments: &str, input: &str) -> Finished {
    finish(&mut program(arguments), input)
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The bits of each scalar. Every NaN counts as the same.
fn bits(array: &Array) -> Vec<u64> {
    let is_float = array.dtype.element().is_some_and(|it| it.real().is_float());
    array
        .scalars()
        .map(|bits| if is_float && f64::from_bits(bits).is_nan() { u64::MAX } else { bits })
        .collect()
}

/// Prints past the test harness's capture, so that a skip shows in a run that passes.
fn announce(text: &str) {
    std::io::stderr().write_all(format!("{text}\n").as_bytes()).unwrap();
}

/// Notes that a test lacks something which CI installs, and so fails there.
fn skip(what: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "CI must not skip {what}");
    announce(&format!("skipped: {what}"));
}

fn has(backend: Backend) -> bool {
    backend.devices().inspect_err(|why| skip(&format!("{backend}, since {}", why.message))).is_ok()
}
