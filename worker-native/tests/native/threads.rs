//! Work-groups on the threads of the C back end, and the optimiser's use of them.

use loopscope::backend::Backend;

use crate::{SCALE, has, loopscope};

const ON_THREADS: &str = "run - --backend c --threads 3";

/// The compiler's warnings would show as the device's.
fn matches_on_threads(script: &str, arguments: &str) {
    let finished = loopscope(&format!("{ON_THREADS} {arguments}"), script).with_status(0).says("3 threads");
    assert!(
        finished.out.contains("Match.") && !finished.err.contains("on this device"),
        "{finished:?}\n{script}"
    );
}

#[test]
fn no_atomic_update_is_lost() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < n}',
        ['count[i % 2] = count[i % 2] + 1 {atomic}', 'hash[0] = hash[0]*3 {atomic}', 'sum[0] = sum[0] + 1 {atomic}'],
        [lp.GlobalArg('count, hash', np.int32, shape=(2,), for_atomic=True),
         lp.GlobalArg('sum', np.int64, shape=(1,), for_atomic=True), ...])
knl = lp.split_iname(knl, 'i', 64, outer_tag='g.0', inner_tag='l.0')";
    let code = loopscope("gen - --target c", script).with_status(0).out;
    assert_eq!(["omp atomic", "omp critical"].map(|words| code.matches(words).count()), [2, 1]);
    if has(Backend::C) {
        matches_on_threads(script, "--param n=30000");
    }
}

#[test]
fn threads_report_the_first_fault_of_the_first_launch() {
    if !has(Backend::C) {
        return;
    }
    // The triangle makes threads take groups on demand, and the second launch has faults in its first group.
    let script = "knl = lp.make_kernel(['{[i, k]: 0 <= k <= i < 200}', '{[j]: 0 <= j < 200}'],
        ['y[i] = y[i] + x[i*k] {id=first}', '... gbarrier {id=wait, dep=first}', 'z[j] = x[j*j + 9999] {dep=wait}'],
        [lp.GlobalArg('x', np.float32, shape=(2500,)), lp.GlobalArg('y, z', np.float32, shape=(200,))])
knl = lp.tag_inames(knl, 'i:g.0, j:g.0')";
    loopscope("gen - --target c", script).says("schedule(dynamic").says("schedule(static)");
    for command in ["run - --backend c", ON_THREADS] {
        loopscope(command, script).with_status(1).says("(i=50, k=50), x[2500] is out of bounds");
    }
}

#[test]
fn large_private_arrays_stay_off_the_stacks_of_threads() {
    let script = |length: u32| {
        format!(
            "knl = lp.make_kernel('{{[i, j, k]: 0 <= i < 4 and 0 <= j, k < {length}}}', ['t[j] = i + j', 'y[i, k] = t[k]'],
             [lp.TemporaryVariable('t', np.float32, shape=({length},), address_space=lp.AddressSpace.PRIVATE), ...])
knl = lp.tag_inames(knl, 'i:g.0')"
        )
    };
    loopscope("gen - --target c", &script(60_000)).says("omp parallel");
    let large = loopscope("gen - --target c", &script(70_000)).says("run on one thread");
    assert!(!large.out.contains("omp"));
}

#[test]
fn threads_need_c_with_openmp() {
    loopscope("run - --backend wasm --threads 2", SCALE).with_status(2).says("needs `--backend c`");
    if has(Backend::C) {
        let finished = loopscope(&format!("{ON_THREADS} --device 'cc -fno-openmp'"), SCALE);
        assert_ne!(finished.says("has no OpenMP").status, 0);
    }
}

/// Each nest with words that its script must hold.
const NESTS: [(&str, &str); 4] = [
    // The two sums are parallel in different loops.
    (
        "for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) x[i] += a[i][j];
           for (int j = 0; j < n; j++) y[j] += a[i][j] * x[i]; }",
        "Distribute",
    ),
    // Each row needs a buffer of its own.
    (
        "float t[n]; for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) t[j] = a[i][j] / x[j];
           for (int j = 0; j < n; j++) a[i][j] = t[n - 1 - j]; }",
        "`t` of its own",
    ),
    // Only the loops inside the pivots are parallel.
    (
        "for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) for (int j = k + 1; j < n; j++)
           a[i][j] -= 0.001f * a[i][k] * a[k][j];",
        "add_barrier",
    ),
    // No loop is parallel, but the diagonals are.
    (
        "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) for (int k = 0; k < n; k++)
           a[i][j] = a[i][j] / (2 + x[k] * x[k]) + a[i - 1][j] / 4 + a[i][j - 1] / 4;",
        "wave",
    ),
];

fn optimized(body: &str, n: u32) -> String {
    let source = format!("void kernel(int n, float a[n][n], float x[n], float y[n]) {{ {body} }}");
    loopscope(&format!("optimize - --for cpu --cpu avx2 --threads 8 --param n={n}"), &source)
        .with_status(0)
        .out
}

#[test]
fn the_optimiser_finds_work_for_threads() {
    for (body, words) in NESTS {
        let script = optimized(body, 2000);
        assert!(script.contains("g.0") && script.contains(words), "{script}");
        if has(Backend::C) {
            matches_on_threads(&script, "--param n=21");
        }
    }
}

#[test]
fn the_optimiser_says_what_keeps_a_nest_on_one_thread() {
    let chain = optimized("for (int i = 1; i < n; i++) x[i] += x[i - 1];", 1_000_000);
    assert!(chain.contains("stays on one thread") && chain.contains("x[i - 1]"), "{chain}");
    let small = optimized("for (int i = 0; i < n; i++) x[i] += y[i];", 100);
    assert!(small.contains("stays on one thread") && !small.contains("g.0"), "{small}");
}
