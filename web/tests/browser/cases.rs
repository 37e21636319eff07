//! Every case of `tests/cases`, through the compiler in wasm and through the browser's WebGPU.

use gpu::Gpu;
use include_dir::{Dir, include_dir};
use loopscope_core::device::npy;
use loopscope_core::host::{Array, Arrays, Dtype, Executor, Request, Run, Scalar};
use loopscope_core::{Cause, Diagnostic, Document};
use loopscope_web::jobs::Result;
use loopscope_web::runner::{Choice, Runner};
use wasm_bindgen_test::{console_log, wasm_bindgen_test};

use crate::{fault, names_other_widths, on_webgpu};

pub static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../tests/cases");

#[wasm_bindgen_test]
fn every_case_gets_its_verdict() {
    let is_wrong = |case: &Case| {
        let report = Document::new(case.source()).check();
        report.diagnostics.iter().any(Diagnostic::is_error) == case.is_legal()
    };
    assert_eq!(cases().filter(is_wrong).map(|case| case.0.path()).collect::<Vec<_>>(), [""; 0]);
}

#[wasm_bindgen_test]
async fn every_case_gives_its_values_on_the_cpu() {
    for_each_case(async |case| {
        let run = case.run()?;
        case.expect(&Runner::choose(&run, Choice::Cpu).await?.execute(&run).await?.outputs)
    })
    .await;
}

#[wasm_bindgen_test]
async fn every_case_compiles_with_no_message_and_gives_its_values_on_webgpu() {
    let gpu = Gpu::request().await.unwrap();
    for_each_case(async |case| match on_webgpu(&gpu, &case.run()?).await? {
        (_, true) => {
            Err(fault("its types are narrowed, so its values are not compared").because(Cause::Target))
        }
        (outputs, false) => case.expect(&outputs),
    })
    .await;
}

/// Only a case with a type that is not 32 bits wide may be beyond a target.
async fn for_each_case(test: impl AsyncFn(&Case) -> Result<()>) {
    let (mut passed, mut skipped, mut failures) = (0, 0, Vec::new());
    for case in cases() {
        match test(&case).await {
            Ok(()) => passed += 1,
            Err(error) if error.cause == Cause::Target && case.has_other_widths() => skipped += 1,
            Err(error) => failures.push(format!("{}: {}", case.0.path().display(), error.message)),
        }
    }
    console_log!("{passed} cases passed, {skipped} skipped for their types, {} failed", failures.len());
    assert!(failures.is_empty() && passed > 0, "{}", failures.join("\n"));
}

fn cases() -> impl Iterator<Item = Case> {
    CASES.dirs().flat_map(Dir::dirs).map(Case)
}

struct Case(&'static Dir<'static>);

impl Case {
    fn file(&self, name: &str) -> Option<&'static [u8]> {
        self.0.get_file(self.0.path().join(name)).map(|file| file.contents())
    }

    fn source(&self) -> &'static str {
        str::from_utf8(self.file("kernel.py").unwrap()).unwrap()
    }

    fn arrays(&self, name: &str) -> Arrays {
        self.file(name).map(|bytes| npy::read(name, bytes).unwrap()).unwrap_or_default()
    }

    fn is_legal(&self) -> bool {
        let verdict =
            self.file("verdict.json").map(|json| serde_json::from_slice::<serde_json::Value>(json).unwrap());
        verdict.is_none_or(|verdict| verdict["legal"] == true)
    }

    fn has_other_widths(&self) -> bool {
        let is_other =
            |array: &Array| array.dtype.element().is_some_and(|it| it.real().bytes() != 4 && !it.is_half());
        let inputs = self.arrays("in.npz").into_values().filter(|array| !array.shape.is_empty());
        names_other_widths(self.source())
            || inputs.chain(self.arrays("want.npz").into_values()).any(|array| is_other(&array))
    }

    fn run(&self) -> Result<Run> {
        Run::new(&Document::new(self.source()), None, &Request::default(), self.arrays("in.npz"))
    }

    /// An illegal script has to compile and run, but may give anything.
    fn expect(&self, outputs: &Arrays) -> Result<()> {
        for (name, want) in self.arrays("want.npz").iter().filter(|_| self.is_legal()) {
            if !outputs.get(name).is_some_and(|got| got.shape == want.shape && is_close(got, want)) {
                return Err(fault(format!("wrong values in `{name}`")));
            }
        }
        Ok(())
    }
}

/// Floats may differ by a small part of the largest that is wanted. All else must be equal.
fn is_close(got: &Array, want: &Array) -> bool {
    let (got, want) = (numbers(got), numbers(want));
    let floats = want.iter().filter_map(|&(scalar, bytes)| float(scalar, bytes));
    let scale = floats.filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
    let agree = |(got, want): (&Number, &Number)| match (float(got.0, got.1), float(want.0, want.1)) {
        (Some(a), Some(b)) if got.0 == want.0 => {
            let tolerance = if want.0 == Scalar::F32 { 2e-4 } else { 1e-9 };
            a == b || (a - b).abs() <= tolerance * scale || a.is_nan() && b.is_nan()
        }
        _ => got == want,
    };
    got.len() == want.len() && got.iter().zip(&want).all(agree)
}

type Number<'a> = (Scalar, &'a [u8]);

fn numbers(array: &Array) -> Vec<Number<'_>> {
    array.bytes.chunks(array.dtype.bytes()).flat_map(|element| parts(&array.dtype, element)).collect()
}

fn parts<'a>(dtype: &Dtype, bytes: &'a [u8]) -> Vec<Number<'a>> {
    match dtype {
        Dtype::Struct(record) => {
            record.fields.iter().flat_map(|it| parts(&it.dtype, &bytes[it.offset..])).collect()
        }
        Dtype::Scalar(scalar) | Dtype::Vector(scalar, _) => {
            bytes[..dtype.bytes()].chunks(scalar.real().bytes()).map(|part| (scalar.real(), part)).collect()
        }
    }
}

fn float(scalar: Scalar, bytes: &[u8]) -> Option<f64> {
    match scalar {
        Scalar::F32 => Some(f32::from_le_bytes(bytes.try_into().unwrap()).into()),
        Scalar::F64 => Some(f64::from_le_bytes(bytes.try_into().unwrap())),
        _ => None,
    }
}
