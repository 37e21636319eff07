//! How dispatches are grouped for a GPU.

use crate::Document;
use crate::host::{Request, Run};
use codegen::Plan;
use ir::Target;

fn lengths(terms: f64, repeats: u32) -> Vec<usize> {
    let script = "knl = lp.make_kernel('{[t, k]: 0 <= t < 100 and 0 <= k < n}', '''
        for t
            s[0] = s[0] + sum(k, k % 3) {id=add}
            ... gbarrier {dep=add}
        end''')";
    let request = Request { params: [("n".to_owned(), terms)].into(), seed: 0 };
    let plan = Plan::new(
        &Run::new(&Document::new(script), None, &request, Default::default()).unwrap(),
        Target::Wgsl,
    )
    .unwrap();
    assert!(plan.batches(repeats).flatten().eq((0..repeats).flat_map(|_| 0..100)));
    plan.batches(repeats).map(|batch| batch.len()).collect()
}

#[test]
fn long_launches_go_alone_and_short_ones_by_the_hundred() {
    assert_eq!(lengths(1e7, 1), [1; 100]);
    assert_eq!(lengths(1e5, 1), [10; 10]);
    assert_eq!(lengths(10.0, 6), [256, 256, 88]);
}
