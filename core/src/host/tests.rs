//! Sizes, inputs, faults and comparisons, from scripts.

mod checks;
mod contests;
mod searches;

use std::cell::Cell;
use std::task::{Context, Poll, Waker};

use base::Result;
use ir::Target;

use super::*;
use crate::Document;

/// The value of a future that waits for nothing.
pub fn now<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("it waits"),
    }
}

/// The interpreter, standing in for a device that takes its work-items in turn. Its clock counts operations.
struct InTurn {
    engine: Engine,
    /// Operations a second.
    speed: f64,
    /// The seconds of the longest run that it has timed.
    longest: Cell<f64>,
}

impl InTurn {
    fn on(engine: Engine) -> Self {
        Self { engine, speed: 1e6, longest: Cell::new(0.0) }
    }

    fn seconds(&self, run: &Run) -> f64 {
        run.cost() as f64 / self.speed
    }
}

impl Executor for InTurn {
    fn name(&self) -> String {
        "in turn".to_owned()
    }
    fn target(&self) -> Option<Target> {
        None
    }
    fn engine(&self) -> Engine {
        self.engine
    }
    async fn execute(&self, run: &Run) -> Result<Execution> {
        Ok(Execution {
            outputs: run.interpret()?,
            seconds: self.seconds(run),
            warnings: vec![run.sizes().to_string()],
        })
    }
    async fn time(&self, run: &Run, samples: usize) -> Result<Timing> {
        self.longest.set(self.longest.get().max(self.seconds(run)));
        time_batches(samples, async |repeats| Ok(self.seconds(run) * f64::from(repeats))).await
    }
    async fn on_cpu(&self, run: &Run) -> Result<Arrays> {
        run.interpret()
    }
    fn is_cpu(&self) -> bool {
        false
    }
}

fn script(domain: &str, body: &str, rest: &str) -> String {
    format!("knl = lp.make_kernel({domain}, \"\"\"{body}\"\"\")\n{rest}")
}

fn along_i(body: &str, rest: &str) -> String {
    script("'{[i]: 0 <= i < n}'", body, rest)
}

fn request(params: &[(&str, f64)]) -> Request {
    Request { params: params.iter().map(|&(name, value)| (name.to_owned(), value)).collect(), seed: 1 }
}

fn run(source: &str, params: &[(&str, f64)]) -> Run {
    Run::new(&Document::new(source), None, &request(params), Arrays::new()).unwrap()
}

fn integers(name: &str, values: &[i64]) -> Arrays {
    let array = Array::from_scalars(Dtype::I32, vec![values.len()], values.iter().map(|&value| value as u64));
    Arrays::from([(name.to_owned(), array)])
}

fn float(name: &str, value: f64) -> Arrays {
    Arrays::from([(
        name.to_owned(),
        Array::from_scalars(Scalar::F64.into(), Vec::new(), [value.to_bits()].into_iter()),
    )])
}

/// The message of the error that preparing or interpreting a run gives.
fn refusal(source: &str, params: &[(&str, f64)], given: Arrays) -> String {
    Run::new(&Document::new(source), None, &request(params), given)
        .and_then(|run| run.interpret())
        .unwrap_err()
        .message
        .clone()
}

/// Judges the faulty script as if a back end had computed it for the run.
fn judged(run: &Run, faulty: &str) -> RunComparison {
    let outputs = Run::new(&Document::new(faulty), None, &Request::default(), run.inputs().clone())
        .unwrap()
        .interpret()
        .unwrap();
    run.reference(None).unwrap().compare(&outputs)
}

fn against_itself(run: &Run) -> RunComparison {
    run.reference(None).unwrap().compare(&run.interpret().unwrap())
}

#[test]
fn a_term_dropped_from_a_long_sum_shows_on_whole_numbers() {
    let sum = |term| along_i(&format!("out[0] = sum(i, {term})"), "");
    let (sound, faulty) = (run(&sum("a[i]*b[i]"), &[("n", 20_000.0)]), sum("(a[i]*b[i] if i != 7 else 0)"));
    let (plain, whole) = (judged(&sound, &faulty), sound.on_whole_numbers().unwrap());
    assert_ne!(plain.outcome, Outcome::Mismatch);
    assert_eq!(plain.and("", &judged(&whole, &faulty)).outcome, Outcome::Mismatch);
    assert!(against_itself(&whole).summary.contains("exactly"));
}

#[test]
fn a_bound_that_is_off_by_one_is_caught() {
    let rows = |bound| {
        script(&format!("'{{[i, j]: 0 <= i < n and 0 <= j {bound} i}}'"), "y[i] = x[i] + sum(j, x[j])", "")
    };
    assert_eq!(judged(&run(&rows("<="), &[("n", 9.0)]), &rows("<")).outcome, Outcome::Mismatch);
}

#[test]
fn a_missing_conjugate_is_caught_at_its_worst_element() {
    let product =
        |right| along_i(&format!("p[i] = z[i]*{right}"), "knl = lp.add_dtypes(knl, {'z,w': np.complex64})");
    let comparison = judged(&run(&product("conj(w[i])"), &[("n", 5.0)]), &product("w[i]"));
    let (output, worst) = (&comparison.outputs[0], comparison.outputs[0].worst.as_ref().unwrap());
    assert_eq!((comparison.outcome, output.mismatched), (Outcome::Mismatch, 5));
    assert!(worst.element.starts_with("p[") && worst.ulps.unwrap() > 1e3 && worst.bound < 1e-6, "{worst:?}");
}

#[test]
fn a_value_at_a_jump_is_inconclusive_only_if_the_device_differs() {
    let step = |test| along_i(&format!("<> third = x[i]/3\nk[i] = 1 if 3*third {test} x[i] else 0"), "");
    let sound = run(&step(">="), &[("n", 20.0)]);
    assert_eq!(judged(&sound, &step("<")).outcome, Outcome::Inconclusive);
    let relu = run(&along_i("<> d = 3*(x[i]/3) - x[i]\ny[i] = 1 + (d if d > 0 else 0)", ""), &[("n", 20.0)]);
    assert_eq!(against_itself(&relu).outcome, Outcome::Match);
}

#[test]
fn sizes_come_from_shapes_then_the_script_then_the_assumptions() {
    let source = along_i("b[i] = a[2*i + 1]", "knl = lp.assume(knl, 'n mod 4 = 0')\n");
    let size = |source: &str, given| {
        Run::new(&Document::new(source), None, &Request::default(), given).unwrap().sizes()["n"]
    };
    let called = format!("{source}knl(queue, n=12)");
    assert_eq!(size(&called, integers("a", &[0; 16])), 8);
    assert_eq!(size(&called, float("n", 20.0)), 20);
    assert_eq!(size(&called, Arrays::new()), 12);
    assert_eq!(size(&source, Arrays::new()), 1032);
}

#[test]
fn bad_requests_name_their_cause() {
    let source = along_i("b[i] = a[i]", "knl = lp.assume(lp.add_dtypes(knl, {'a': np.float32}), 'n >= 2')");
    for (params, given, words) in [
        (&[("n", 1.0)][..], Arrays::new(), "assumes"),
        (&[("n", 2.5)], Arrays::new(), "cannot be 2.5"),
        (&[("n", 3e9)], Arrays::new(), "`n` is int32"),
        (&[("n", 2e9)], Arrays::new(), "GiB"),
        (&[("n", -5.0)], Arrays::new(), "`n` cannot be -5, since it gives the length of"),
        (&[], float("n", 7.5), "`n` is int32, and cannot be 7.5"),
        (&[], float("a", 1.0), "is one number, but the kernel takes an array with 1 axis"),
        (&[("nn", 2.0)], Arrays::new(), "did you mean `n`"),
        (&[("n", 3.0)], integers("a", &[1, 2]), "has shape [2]"),
        (&[], integers("a", &[1, 2]), "is int32, but the kernel takes float32"),
    ] {
        let message = refusal(&source, params, given);
        assert!(message.contains(words), "{message}");
    }
    let square = script("'{[i, j]: 0 <= i, j < n}'", "a[i, j] = 0", "");
    assert!(refusal(&square, &[("n", 5e4)], Arrays::new()).contains("int32 indices"));
    assert!(
        refusal(&square, &[], integers("a", &[1, 2]))
            .contains("with 1 axis, but the kernel takes an array with 2")
    );
}

#[test]
fn a_run_too_large_for_the_interpreter_is_refused_before_its_inputs_are_made() {
    let run = run(&along_i("b[i] = a[i]", ""), &[("n", 1e8)]);
    assert!(run.interpret().unwrap_err().message.contains("1024 MiB"));
    assert!(std::cell::LazyCell::get(&run.setup.inputs).is_none());
}

#[test]
fn sizes_that_nobody_gives_fit_any_device() {
    let steps = "knl = lp.tag_inames(lp.join_inames(knl, 'i, j', 'q'), {'q': 'g.0'})";
    let size =
        run(&script("'{[i, j]: 0 <= i < n and 0 <= j < 100}'", "a[i, j] = 1", steps), &[]).sizes()["n"];
    assert!((1..=655).contains(&size), "{size}");
}

#[test]
fn faults_of_the_kernel_name_their_iteration() {
    let gather = along_i("b[i] = a[k[i]]", "");
    let given = integers("k", &[0, 5]).into_iter().chain(integers("a", &[1, 2])).collect();
    assert!(refusal(&gather, &[], given).starts_with("in iteration (i=1), a[5] is out of bounds"));
    let unset = along_i("for i\nif k[i] > 0\n<> t = 1\nend\nb[i] = t\nend", "");
    assert!(refusal(&unset, &[], integers("k", &[0, 1])).starts_with("in iteration (i=0), t is read before"));
    let too_large = along_i("b[i] = int32(1e9f*k[i])", "");
    assert!(refusal(&too_large, &[], integers("k", &[1, 3])).contains("does not fit int32"));
}

#[test]
fn seeded_indices_stay_in_bounds_and_scatter_without_a_race() {
    let source = along_i("b[to[i]] = a[2*at[i] + 1] + c[i*i]", "knl = lp.tag_inames(knl, {'i': 'g.0'})");
    let run = run(&source, &[("n", 7.0)]);
    assert_eq!((run.watch().unwrap(), &run.inputs()["c"].shape), (Vec::new(), &vec![37]));
    assert!(run.inputs()["at"].scalars().any(|index| index > 1));
}

#[test]
fn seeded_indices_may_count_from_one_and_rows_of_nothing_are_empty() {
    assert_eq!(
        against_itself(&run(&along_i("b[i] = a[at[i] - 1]", ""), &[("n", 50.0)])).outcome,
        Outcome::Match
    );
    let rows = "knl = lp.make_kernel(['{[i]: 0 <= i < n}', '{[j]: first <= j < stop}'], \
                'for i\\n<> first = starts[i]\\n<> stop = starts[i + 1]\\ny[i] = sum(j, v[j]*x[at[j]])\\nend', \
                [lp.GlobalArg('v, at', shape='m'), lp.GlobalArg('x', shape='n'), ...])";
    assert_eq!(against_itself(&run(rows, &[("m", 0.0)])).outcome, Outcome::Match);
}

#[test]
fn watching_finds_races_and_reordered_reads() {
    let watch = |attribute: &str, step: &str| {
        let arguments = "[lp.GlobalArg('h', np.int32, shape=(4,), for_atomic=True), ...]";
        let source = format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < 3}}', 'h[k[i]] = h[k[i]] + i {attribute}', {arguments})\nknl = {step}"
        );
        let run =
            Run::new(&Document::new(&source), None, &Request::default(), integers("k", &[1, 0, 1])).unwrap();
        run.watch().unwrap().first().map_or(String::new(), |found| found.message.clone())
    };
    let parallel = "lp.tag_inames(knl, {'i': 'l.0'})";
    assert!(watch("", parallel).contains("(i=0) writes h[1], which (i=2) reads"));
    assert_eq!(watch("{atomic}", parallel), "");
    assert_eq!(watch("", "lp.split_iname(knl, 'i', 2)"), "");
    let reversed = watch("", "lp.affine_map_inames(knl, 'i', 'r', 'r = 2 - i')");
    assert!(reversed.contains("(i=2) reads h[1]") && reversed.contains("now sees the input"), "{reversed}");
}

#[test]
fn arguments_are_followed_across_changes_of_name_and_shape() {
    let steps = "knl = lp.split_array_axis(knl, 'a,b', 0, 4)\nknl = lp.rename_argument(knl, 'b', 'c')";
    let run = run(&along_i("b[i] = i*a[i]", steps), &[("n", 10.0)]);
    let mut outputs = run.interpret().unwrap();
    assert_eq!(outputs["c"].shape, [3, 4]);
    assert_eq!(run.reference(None).unwrap().compare(&outputs).outcome, Outcome::Match);
    outputs.get_mut("c").unwrap().bytes[4 * 9 + 3] ^= 0x80;
    assert!(run.reference(None).unwrap().compare(&outputs).summary.contains("c[2, 1] is"));
}

#[test]
fn a_smaller_run_keeps_the_assumptions() {
    let source =
        script("'{[i, j]: 0 <= i, j < n}'", "y[i] = sum(j, x[j])", "knl = lp.assume(knl, 'n mod 16 = 0')");
    let smaller = run(&source, &[("n", 4096.0)]).smaller(100_000).unwrap();
    let size = smaller.sizes()["n"];
    assert!(smaller.cost() <= 100_000 && size % 16 == 0 && size >= 64, "{size}");
}

#[test]
#[allow(clippy::disallowed_methods)]
fn every_legal_case_matches_on_seeded_inputs() {
    let folders = |path: std::path::PathBuf| {
        std::fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path())
    };
    let cases = folders(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases").into()).flat_map(folders);
    let (mut count, mut faults) = (0, Vec::new());
    for case in cases.filter(|case| case.join("want.npz").exists() && !case.join("verdict.json").exists()) {
        let source = std::fs::read_to_string(case.join("kernel.py")).unwrap();
        let judge = || -> Result<RunComparison> {
            let full = Run::new(&Document::new(&source), None, &Request::default(), Arrays::new())?;
            let run = (full.cost() > 30_000).then(|| full.smaller(30_000)).flatten().unwrap_or(full);
            let outputs = run.interpret()?;
            Ok(run.reference(None)?.compare(&outputs))
        };
        match judge() {
            Ok(comparison) if comparison.outcome == Outcome::Match => count += 1,
            other => faults.push(format!(
                "{}: {:?}",
                case.display(),
                other.map(|it| it.summary).map_err(|it| it.message.clone())
            )),
        }
    }
    assert!(faults.is_empty() && count > 100, "{count} match\n{}", faults.join("\n"));
}
