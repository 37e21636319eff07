//! What a plan tells the runner of a device.

use base::{Cause, budget};
use codegen::{LoopWatch, Plan, WasmModule};
use ir::Target;

use crate::Document;
use crate::host::{Request, Run};

fn plan(script: &str, n: f64, target: Target) -> Plan {
    let request = Request { params: [("n".to_owned(), n)].into(), seed: 0 };
    Plan::new(&Run::new(&Document::new(script), None, &request, Default::default()).unwrap(), target).unwrap()
}

fn batch_lengths(terms: f64, repeats: u32, seconds: Option<f64>) -> Vec<usize> {
    let script = "knl = lp.make_kernel('{[t, k]: 0 <= t < 100 and 0 <= k < n}', '''
        for t
            s[0] = s[0] + sum(k, k % 3) {id=add}
            ... gbarrier {dep=add}
        end''')";
    let plan = plan(script, terms, Target::Wgsl);
    assert!(plan.batches(repeats, seconds).flatten().eq((0..repeats).flat_map(|_| 0..100)));
    plan.batches(repeats, seconds).map(|batch| batch.len()).collect()
}

#[test]
fn long_launches_go_alone_and_short_ones_by_the_hundred() {
    assert_eq!(batch_lengths(1e7, 1, None), [1; 100]);
    assert_eq!(batch_lengths(1e5, 1, None), [10; 10]);
    assert_eq!(batch_lengths(10.0, 6, None), [256, 256, 88]);
    assert_eq!(batch_lengths(1e7, 3, Some(0.009)), [200, 100]);
    assert_eq!(batch_lengths(1e7, 1, Some(0.03)), [1; 100]);
}

#[test]
fn only_a_loop_that_the_device_runs_is_watched() {
    let is_watched = |value: &str| {
        let script = format!(
            "knl = lp.make_kernel('{{[t, k]: 0 <= t, k < n}}', '''
                for t
                    s[0] = s[0] + {value} {{id=add}}
                    ... gbarrier {{dep=add}}
                end''')"
        );
        LoopWatch::of(&plan(&script, 4.0, Target::Wgsl)).unwrap().is_some()
    };
    assert_eq!(["x[t]", "sum(k, x[k])", "erf(x[t])"].map(is_watched), [false, true, true]);
}

#[test]
fn a_module_is_written_on_a_budget() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'out[i] = 2*x[i] + sqrt(x[i])')";
    let plan = plan(script, 4.0, Target::Wasm);
    let whole = WasmModule::new(&plan).unwrap().bytes;
    let results = (0..1000).step_by(7).map(|work| {
        budget::allow(Some(work));
        WasmModule::new(&plan).map(|module| module.bytes).map_err(|error| error.cause)
    });
    let mut results: Vec<_> = results.collect();
    results.dedup();
    assert_eq!(results, [Err(Cause::Limit), Ok(whole)]);
}
