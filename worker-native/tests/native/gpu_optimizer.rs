//! What `optimize --for gpu` does with each kind of nest. Its scripts are made for large sizes, and run at small, odd ones.

use loopscope::backend::Backend;

use crate::optimized::Optimized;
use crate::{has, loopscope};

const PRODUCT: &str = "void f(int n, float a[n][n], float b[n][n], float c[n][n]) {
    for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) c[i][j] += a[i][k]*b[k][j]; }";
const SUM: &str = "void f(int n, float x[n], float y[1]) {
    float s = 0; for (int i = 0; i < n; i++) s += x[i]*x[i]; y[0] = s; }";

fn optimized(source: &str, options: &str) -> Optimized {
    crate::optimized::optimized(source, &format!("--for gpu {options}"))
}

fn code(optimized: &Optimized) -> String {
    loopscope("gen - --target opencl", &optimized.script).with_status(0).out
}

/// The bytes of local memory that the code of one launch declares.
fn local_bytes(code: &str) -> usize {
    let bytes = |line: &str| {
        let (element, rest) = line.trim().strip_prefix("__local ")?.split_once(' ')?;
        let length: usize = rest.split(['[', ']']).nth(1)?.parse().ok()?;
        Some(length * if element == "double" { 8 } else { 4 })
    };
    code.lines().filter_map(bytes).sum()
}

#[test]
fn a_product_gets_register_tiles_whose_inner_loop_has_no_guards() {
    let product = optimized(PRODUCT, "--param n=600")
        .has(1, "buffer_array")
        .has(2, "add_prefetch")
        .has(1, "double_buffer")
        .has(1, r#""j_item", inner_iname="j_lane", outer_tag="l.0""#)
        .matches("n=19");
    let code = code(&product);
    let bulk = code.split("k_inner < ").nth(1).unwrap();
    let inner_loop = &bulk[..bulk.find('}').unwrap()];
    assert!(inner_loop.matches("+=").count() >= 16 && !inner_loop.contains("if"), "{code}");
    if has(Backend::Opencl) {
        product.matches_on("opencl", "n=53");
    }
}

#[test]
fn tiles_fit_the_local_memory_of_webgpu() {
    for element in ["float", "double"] {
        let code = code(&optimized(&PRODUCT.replace("float", element), "--param n=4000"));
        assert!((8 << 10..=16 << 10).contains(&local_bytes(&code)), "{code}");
    }
}

#[test]
fn contractions_are_found_by_their_accesses() {
    let chain = "knl = lp.make_kernel(['{[i, j, k]: 0 <= i, j, k < n}', '{[p, q, r]: 0 <= p, q, r < n}'],
        ['<> t[i, j] = sum(k, a[i, k]*a[j, k])', 'c[p, q] = 2*sum(r, t[r, p]*b[r, q])'])";
    optimized(chain, "--param n=300").has(4, "add_prefetch").has(1, "add_barrier").matches("n=9");
    let convolution = "void f(int m, int n, float x[m][n + 2][n + 2], float w[m][m][3][3], float y[m][n][n]) {
        for (int o = 0; o < m; o++) for (int r = 0; r < n; r++) for (int c = 0; c < n; c++) for (int i = 0; i < m; i++)
            for (int p = 0; p < 3; p++) for (int q = 0; q < 3; q++) y[o][r][c] += w[o][i][p][q]*x[i][r + p][c + q]; }";
    optimized(convolution, "--param m=32 --param n=120")
        .has(2, "add_prefetch")
        .has(1, "r:g.2")
        .matches("m=5 n=3");
}

#[test]
fn scattered_loads_pass_through_a_padded_tile() {
    let transposition = "void f(int n, float a[n][n], float b[n][n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j][i] = a[i][j]; }";
    optimized(transposition, "").has(1, "add_prefetch").has(1, "stride:33").matches("n=37");
    let rows = "void f(int n, float a[n][n], float y[n]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) y[i] += a[i][j]; }";
    optimized(rows, "--param n=20000").has(1, "stride:65").notes("--reassociate").matches("n=67");
    optimized(rows, "--reassociate").has(1, r#""j", 256"#).has(1, "use_subgroups").matches("n=5");
}

#[test]
fn time_steps_stay_on_the_host_and_rows_go_on_the_first_axis() {
    let jacobi = "void f(int m, int n, float a[n][n]) { float b[n][n]; for (int t = 0; t < m; t++) {
        for (int j = 1; j < n; j++) for (int i = 1; i < n; i++) b[i][j] = a[i - 1][j] + a[i][j - 1];
        for (int p = 1; p < n; p++) for (int q = 1; q < n; q++) a[p][q] = b[p][q]/2; } }";
    optimized(jacobi, "")
        .has(1, r#""j", 256, outer_tag="g.0", inner_tag="l.0""#)
        .has(2, r#"outer_tag="g.1", inner_tag="ilp""#)
        .notes("`t` stays sequential, on the host")
        .matches("m=3 n=11");
}

#[test]
fn a_long_loop_stays_within_the_groups_of_an_axis() {
    let scale = "void f(int n, float x[n]) { for (int i = 0; i < n; i++) x[i] *= 2; }";
    let scaled = optimized(scale, "--param n=200000000").matches("n=300");
    let each: usize =
        scaled.script.split_once(r#"knl, "i", "#).unwrap().1.split(',').next().unwrap().parse().unwrap();
    assert!(200_000_000_usize.div_ceil(each) <= 65_535, "{}", scaled.script);
}

#[test]
fn sums_become_trees_only_where_their_order_is_free() {
    optimized(SUM, "")
        .has(0, "l.0")
        .notes("`i` stays sequential in a single work-item")
        .notes("--reassociate");
    optimized(SUM, "--reassociate")
        .has(1, "precompute")
        .has(2, "l.0")
        .has(1, "use_subgroups")
        .matches("n=700");
    optimized(&SUM.replace("float", "int"), "").has(1, "precompute").matches("n=700");
    let repeated = "void f(int m, int n, float x[n]) { for (int t = 0; t < m; t++) { float s = 1;
        for (int i = 0; i < n; i++) s += x[i]*x[i];
        for (int j = 0; j < n; j++) x[j] /= s; } }";
    optimized(repeated, "--reassociate").has(1, "precompute").matches("m=2 n=9");
}

#[test]
fn nests_with_no_parallel_loop_run_in_waves() {
    let relaxation = "void f(int m, int n, float u[n][n]) { for (int t = 0; t < m; t++)
        for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) u[i][j] = (u[i - 1][j + 1] + u[i + 1][j] + u[i][j - 1])/3; }";
    optimized(relaxation, "").has(1, "wave = 2*i + j + 3*t").notes("`t` is not parallel").matches("m=3 n=8");
    let substitution = "void f(int n, float a[n][n], float x[n]) { for (int i = 0; i < n; i++) {
        float w = x[i]; for (int j = 0; j < i; j++) w -= a[i][j]*x[j]; x[i] = w/2; } }";
    optimized(substitution, "--param n=4000").has(1, "wave = i + j").has(1, "privatize").matches("n=9");
}

#[test]
fn a_pivot_or_a_copy_frees_a_loop() {
    let paths = "void f(int n, int d[n][n]) { for (int k = 0; k < n; k++) for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j]; }";
    optimized(paths, "").has(4, "split_range").has(4, "g.1").matches("n=6");
    let shift = "void f(int n, float a[n]) { for (int i = 0; i < n - 1; i++) a[i] = 2*a[i + 1]; }";
    optimized(shift, "").has(1, "a_old").has(2, "l.0").matches("n=300");
}

#[test]
fn statements_are_distributed_with_their_temporaries() {
    let scratch = "void f(int m, int n, float a[m][n]) { float t[n]; for (int i = 0; i < m; i++) {
        for (int j = 0; j < n; j++) t[j] = 2*a[i][j];
        for (int k = 0; k < n; k++) a[i][k] = t[n - 1 - k]; } }";
    optimized(scratch, "").has(1, "privatize").has(1, "duplicate_inames").has(2, "l.0").matches("m=3 n=5");
    let recurrence = "void f(int n, float a[n]) { for (int i = 1; i < n; i++) a[i] = a[i - 1]/2 + a[i]; }";
    optimized(recurrence, "")
        .has(0, "knl")
        .notes("`a[i - 1]` reads what `a[i]` wrote in an earlier iteration of `i`");
}
