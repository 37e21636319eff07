//! What `optimize` does across nests and time steps for a CPU: inlining, fusion, time tiles and wavefronts. The sizes of
//! each run cross the edges of its tiles.

use crate::loopscope;
use crate::optimized::{Optimized, optimized};

const INSIDE: &str = "for (int i = 2; i < n - 2; i++) for (int j = 2; j < m - 2; j++)";
const ALL: &str = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)";
const TIME: &str = "for (int t = 0; t < steps; t++)";

const LARGE: &str = "--param n=1500 --param m=1200";
const THREADS: &str = "--param n=1500 --param m=1200 --threads 8";
const RAGGED: &str = "n=37 m=11 steps=19";

/// A function of the grids `u` and `v`, the vectors `x` and `y`, and a number of steps.
fn nest(body: &str, options: &str) -> Optimized {
    let heading = "void f(int steps, int n, int m, double u[n][m], double v[n][m], double x[n], double y[m])";
    optimized(&format!("{heading} {{ {body} }}"), &format!("--for cpu --cpu avx512 {options}"))
}

fn jacobi() -> String {
    format!(
        "{TIME} {{ {INSIDE} v[i][j] = 0.25*(u[i-2][j] + u[i+2][j] + u[i][j-1] + u[i][j+1]); {INSIDE} u[i][j] = v[i][j]; }}"
    )
}

#[test]
fn sweeps_are_skewed_by_their_radius_and_tiled_in_time() {
    let tiled = nest(&jacobi(), LARGE).has(1, "i + 4*t\"").has(1, "i_0 + 4*t + 2\"");
    tiled.has(1, "t_tile, i_tiles, t_inner").matches(RAGGED);
    // Rows this long do not fit in the cache.
    nest(&jacobi(), "--param n=300 --param m=90000").has(1, "t_tile, j_tiles, i_tiles").matches(RAGGED);
}

#[test]
fn sweeps_that_fit_in_the_caches_stay_as_they_are() {
    nest(&jacobi(), "--param n=100 --param m=100").has(0, "t_tile").has(0, "rename_inames");
    nest(&jacobi(), "--param n=700 --param m=700 --threads 8").has(0, "t_tile").has(0, "wave");
}

#[test]
fn boundaries_join_the_tiles_that_hold_their_places() {
    let walls = "for (int j = 2; j < m - 2; j++) { u[1][j] = u[2][j]; u[n-2][j] = u[n-3][j]; }";
    let sweeps = format!("{INSIDE} v[i][j] = 0.5*(u[i-1][j] + u[i+1][j]); {INSIDE} u[i][j] = v[i][j];");
    let body = format!("if (n < 5) return; {TIME} {{ {walls} {sweeps} }}");
    nest(&body, LARGE).has(2, "map_domain").has(1, "\"t_tile, ").matches(RAGGED);

    let line = "x[0] = t; for (int i = 1; i < n - 1; i++) x[i] = 0.5*(x[i-1] + x[i+1]);";
    let tiled = nest(&format!("if (n < 1) return; {TIME} {{ {line} }}"), "--param n=1000000");
    tiled.has(1, "map_domain").has(1, "t_tile, i_tiles").matches("n=2100 m=1 steps=3");
}

#[test]
fn a_periodic_boundary_is_named_as_what_stops_time_tiles() {
    let wrap = "for (int j = 2; j < m - 2; j++) u[1][j] = u[n-3][j];";
    let body =
        format!("if (n < 5) return; {TIME} {{ {wrap} {INSIDE} u[i][j] = 0.5*(u[i-1][j] + u[i+1][j]); }}");
    nest(&body, LARGE)
        .has(0, "t_tile")
        .notes("`t` is not tiled with the loops inside it: `u[n - 3, j]` reads");
}

#[test]
fn threads_take_tiles_along_a_diagonal_where_no_loop_is_parallel() {
    let seidel =
        format!("{TIME} {INSIDE} u[i][j] = 0.25*(u[i-1][j+1] + u[i][j-1] + u[i][j+1] + u[i+1][j-1]);");
    nest(&seidel, THREADS).has(1, "wave = ").has(1, "\"tile:g.0").has(1, ":ilp").matches("n=41 m=31 steps=9");

    let table = format!("{INSIDE} u[i][j] = fmax(u[i-1][j], u[i][j-1]) + x[i]*y[j];");
    let threaded = nest(&table, "--param n=5000 --param m=5000 --threads 8");
    threaded.has(1, "wave = ").has(1, "\"tile:g.0").matches("n=140 m=270 steps=1");
    nest(&table, LARGE).has(0, "wave");

    let solve = format!("{ALL} for (int k = 0; k < j; k++) if (k < i) u[i][j] -= 0.001*u[i][k]*u[k][j];");
    nest(&solve, THREADS).has(1, "wave = ").has(1, "\"tile:g.0").matches("n=35 m=37 steps=1");
}

#[test]
fn a_temporary_is_inlined_if_it_is_cheap_and_else_computed_in_tiles() {
    let pipeline = |value: &str| {
        format!(
            "double w[n][m]; {ALL} w[i][j] = {value}; {INSIDE} v[i][j] = w[i-1][j] + w[i+1][j] + w[i][j+2];"
        )
    };
    nest(&pipeline("2*u[i][j]"), LARGE).has(1, "assignment_to_subst").has(0, "w_piece").matches(RAGGED);
    nest(&pipeline("exp(u[i][j])"), LARGE).has(1, "w_piece").matches(RAGGED);
    nest(&pipeline("exp(u[i][j])"), THREADS).has(1, "w_piece").has(1, "g.0").matches(RAGGED);
    nest(&pipeline("2*u[i][j]"), "--param n=50 --param m=50").has(0, "assignment_to_subst");
}

#[test]
fn a_producer_with_a_loop_of_its_own_fills_a_rolling_buffer() {
    let across =
        format!("{ALL} {{ double s = 0; for (int d = 1; d < 4; d++) s = 0.5*s + d*u[i][j]; w[i][j] = s; }}");
    let down = format!("{INSIDE} for (int d = -2; d <= 2; d++) v[i][j] += w[i+d][j];");
    let fused = nest(&format!("double w[n][m]; {across} {down}"), LARGE).has(1, "i_0 + 2\"");
    let script = fused.has(1, "fold_array_axis(knl, \"w\", 0, 20)").matches("n=59 m=11 steps=1").script;
    let too_short = script.replace("\"w\", 0, 20)", "\"w\", 0, 3)");
    let (steps, _) = too_short.split_once("\"w\", 0, 3)").unwrap();
    loopscope("check -", &format!("{steps}\"w\", 0, 3)")).with_status(1).says("changes");
}

#[test]
fn passes_over_one_array_are_fused_unless_that_costs_the_threads_a_loop() {
    let columns =
        "for (int j = 0; j < m; j++) { y[j] = 0; for (int i = 0; i < n; i++) y[j] += u[i][j]; y[j] /= n; }";
    let sums = format!("{ALL} x[i] += u[i][j]; {columns}");
    nest(&sums, LARGE).has(1, "rename_inames").has(1, "ls.reorder").matches(RAGGED);
    nest(&sums, THREADS).has(0, "rename_inames");

    let chain = format!("{ALL} u[i][j] += x[i]*y[j]; {ALL} v[i][j] *= u[i][j];");
    nest(&chain, THREADS).has(2, "rename_inames").has(1, "g.0").matches(RAGGED);
}

#[test]
fn a_pass_that_needs_all_of_the_one_before_is_not_fused() {
    let centred = format!("{ALL} y[j] += u[i][j]; {ALL} u[i][j] -= y[j];");
    nest(&centred, LARGE)
        .has(0, "rename_inames")
        .notes("both pass through `u`, but are not fused: `y[j_0]` reads");
}
