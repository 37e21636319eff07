//! Every case under `tests/cases` and `tests/peer`, on every back end. `CASE=basics/fir` picks by path.
//!
//! A case is a folder with `kernel.py`. It may have `in.npz` with `want.npz`, which holds all that the
//! kernel writes, and `verdict.json`, which says whether the script is legal and, if not, the line at fault.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use loopscope::backend::{Backend, Runner, cuda};
use loopscope_core::device::npy;
use loopscope_core::host::{Array, Arrays, Dtype, Request, Run, Scalar};
use loopscope_core::{Cause, Diagnostic, Document, STACK_BYTES, Target};
use serde_json::Value;

use crate::targets::has_oclgrind;
use crate::{announce, finish, has, program, repository, skip};

pub struct Case {
    folder: PathBuf,
    pub script: String,
    verdict: Option<Value>,
}

enum Miss {
    Skipped,
    Failed(String),
}

type Tried = Result<(), Miss>;
/// The name and type of one number in an element, and its bytes in all the elements.
type Column = (String, Scalar, Vec<u8>);

#[test]
fn verdicts() {
    each("verdicts", all(), |case| {
        let report = Document::new(&case.script).check();
        let errors: Vec<_> = report.diagnostics.into_iter().filter(Diagnostic::is_error).collect();
        let line = case.verdict.as_ref().and_then(|verdict| verdict["line"].as_u64());
        let at_fault =
            |error: &Diagnostic| line.is_none_or(|line| error.span.line(&case.script) as u64 == line);
        match errors.first() {
            Some(error) if case.is_legal() => Err(error.clone().into()),
            _ if case.is_legal() || errors.iter().any(at_fault) => Ok(()),
            _ => Err(Miss::Failed(format!("expected an error on line {line:?}, but got {errors:?}"))),
        }
    });
}

#[test]
fn interp() {
    on(Backend::Interp);
}

#[test]
fn c() {
    on(Backend::C);
}

#[test]
fn opencl() {
    on(Backend::Opencl);
}

#[test]
fn wgpu() {
    on(Backend::Wgpu);
}

#[test]
fn wasm() {
    on(Backend::Wasm);
}

/// CI has no GPU, so this skip is no failure there.
#[test]
fn cuda() {
    match Backend::Cuda.devices() {
        Ok(_) => on(Backend::Cuda),
        Err(why) => announce(&format!("skipped: cuda, since {}", why.message)),
    }
}

/// Oclgrind needs a process of its own.
#[test]
fn oclgrind() {
    if !has_oclgrind() {
        return;
    }
    let outputs = tempfile::NamedTempFile::new().unwrap();
    each("oclgrind", runnable(), |case| {
        let mut command = program("run - --backend opencl --device oclgrind --inputs in.npz --outputs");
        let finished = finish(command.arg(outputs.path()).current_dir(&case.folder), &case.script);
        if finished.status != 0 || finished.err.contains("on this device") {
            return Err(Miss::Failed(finished.err));
        }
        case.compare(&arrays(outputs.path()))
    });
}

#[test]
fn nvrtc_compiles_with_no_gpu() {
    if let Err(why) = cuda::compile("", (7, 5), &mut Vec::new()) {
        return skip(&format!("CUDA code, since {}", why.message));
    }
    each("nvrtc", all().filter(Case::is_legal), |case| {
        let (document, mut warnings) = (Document::new(&case.script), Vec::new());
        cuda::compile(&document.generate(document.last_step()?, Target::Cuda)?.text, (7, 5), &mut warnings)?;
        no_warnings(warnings)
    });
}

fn on(backend: Backend) {
    if !has(backend) {
        return;
    }
    with_full_stack(|| {
        let runner = Runner::open(backend, None, false).unwrap();
        tally(&backend.to_string(), runnable(), |case| {
            let run = Run::new(
                &Document::new(&case.script),
                None,
                &Request::default(),
                arrays(&case.folder.join("in.npz")),
            )?;
            let execution = match runner.execute(&run) {
                Err(why)
                    if why.cause == Cause::Target && backend == Backend::Wgpu && !case.fits_webgpu(&run) =>
                {
                    return Err(Miss::Skipped);
                }
                other => other?,
            };
            case.compare(&execution.outputs)?;
            no_warnings(execution.warnings)
        });
    });
}

fn each(name: &str, cases: impl Iterator<Item = Case> + Send, attempt: impl Fn(&Case) -> Tried + Send) {
    with_full_stack(move || tally(name, cases, attempt));
}

pub fn with_full_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        drop(thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap())
    });
}

fn tally(name: &str, cases: impl Iterator<Item = Case>, attempt: impl Fn(&Case) -> Tried) {
    let (mut passed, mut skipped, mut failures) = (0, 0, Vec::new());
    for case in cases {
        let tried = panic::catch_unwind(AssertUnwindSafe(|| attempt(&case)));
        match tried.unwrap_or_else(|_| Err(Miss::Failed("it panicked".to_owned()))) {
            Ok(()) => passed += 1,
            Err(Miss::Skipped) => skipped += 1,
            Err(Miss::Failed(why)) => {
                failures
                    .push(format!("{}: {why}", case.folder.strip_prefix(repository()).unwrap().display()));
            }
        }
    }
    announce(&format!("{name}: {passed} cases pass, {} fail, {skipped} are skipped", failures.len()));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert!(passed > 0 || env::var_os("CASE").is_some(), "there are no cases");
}

pub fn all() -> impl Iterator<Item = Case> {
    fn visit(folder: PathBuf, found: &mut Vec<PathBuf>) {
        for entry in fs::read_dir(&folder).into_iter().flatten() {
            visit(entry.unwrap().path(), found);
        }
        found.extend(folder.join("kernel.py").exists().then_some(folder));
    }
    let (mut folders, wanted) = (Vec::new(), env::var("CASE").unwrap_or_default());
    ["tests/cases", "tests/peer"].into_iter().for_each(|root| visit(repository().join(root), &mut folders));
    folders.retain(|folder| folder.to_string_lossy().contains(&wanted));
    folders.sort();
    folders.into_iter().map(|folder| Case {
        script: fs::read_to_string(folder.join("kernel.py")).unwrap(),
        verdict: fs::read(folder.join("verdict.json"))
            .ok()
            .map(|text| serde_json::from_slice(&text).unwrap()),
        folder,
    })
}

fn runnable() -> impl Iterator<Item = Case> {
    all().filter(|case| case.is_legal() && case.folder.join("want.npz").exists())
}

fn arrays(path: &Path) -> Arrays {
    npy::read("arrays.npz", &fs::read(path).unwrap()).unwrap()
}

fn no_warnings(warnings: Vec<String>) -> Tried {
    if warnings.is_empty() { Ok(()) } else { Err(Miss::Failed(warnings.join("\n"))) }
}

impl From<Diagnostic> for Miss {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error.message.clone())
    }
}

impl Case {
    fn is_legal(&self) -> bool {
        self.verdict.as_ref().is_none_or(|verdict| verdict["legal"] == true)
    }

    /// Whether every array has 32-bit numbers or 16-bit floats, and the script names no other width.
    fn fits_webgpu(&self, run: &Run) -> bool {
        let arrays = run.inputs().values().filter(|array| !array.shape.is_empty());
        arrays
            .flat_map(|array| numbers(&array.dtype, "", 0))
            .all(|(_, scalar, _)| scalar.real().bytes() == 4 || scalar.is_half())
            && !["float64", "complex128", "int64", "int16", "int8"]
                .iter()
                .any(|name| self.script.contains(name))
    }

    fn compare(&self, got: &Arrays) -> Tried {
        let wrong = |(name, want): &(String, Array)| !got.get(name).is_some_and(|got| same(got, want));
        let found = arrays(&self.folder.join("want.npz")).into_iter().find(wrong);
        found.map_or(Ok(()), |(name, _)| Err(Miss::Failed(format!("`{name}` is wrong"))))
    }
}

/// The name, type and offset of each number in an element.
fn numbers(dtype: &Dtype, name: &str, offset: usize) -> Vec<(String, Scalar, usize)> {
    match dtype {
        Dtype::Scalar(scalar) => vec![(name.to_owned(), *scalar, offset)],
        Dtype::Vector(scalar, lanes) => (0..usize::from(*lanes))
            .map(|lane| (name.to_owned(), *scalar, offset + lane * scalar.bytes()))
            .collect(),
        Dtype::Struct(record) => record
            .fields
            .iter()
            .flat_map(|field| numbers(&field.dtype, &field.name, offset + field.offset))
            .collect(),
    }
}

/// This shares nothing with the product's comparison. Floats may differ by a share of the largest wanted.
fn same(got: &Array, want: &Array) -> bool {
    let columns = |array: &Array| -> Vec<Column> {
        let column = |(name, scalar, offset): (String, Scalar, usize)| {
            let elements = array.bytes.chunks(array.dtype.bytes());
            (
                name,
                scalar,
                elements.flat_map(|element| &element[offset..][..scalar.bytes()]).copied().collect(),
            )
        };
        numbers(&array.dtype, "", 0).into_iter().map(column).collect()
    };
    let (ours, theirs) = (columns(got), columns(want));
    let agree = |(got, want): (&Column, &Column)| {
        (&got.0, got.1) == (&want.0, want.1) && close(want.1.real(), &got.2, &want.2)
    };
    got.shape == want.shape && ours.len() == theirs.len() && ours.iter().zip(&theirs).all(agree)
}

fn close(scalar: Scalar, got: &[u8], want: &[u8]) -> bool {
    let (share, decode): (f64, fn(&[u8]) -> f64) = match scalar {
        Scalar::F32 => (2e-4, |bytes| f32::from_le_bytes(bytes.try_into().unwrap()).into()),
        Scalar::F64 => (1e-9, |bytes| f64::from_le_bytes(bytes.try_into().unwrap())),
        _ => return got == want,
    };
    let [got, want] = [got, want].map(|bytes| bytes.chunks(scalar.bytes()).map(decode).collect::<Vec<_>>());
    let bound =
        share * want.iter().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
    got.iter().zip(&want).all(|(a, b)| a == b || (a - b).abs() <= bound || a.is_nan() && b.is_nan())
}
