//! What `optimize --for cpu` does with each kind of single nest.

use loopscope::backend::Backend;

use crate::has;
use crate::optimized::{Optimized, optimized};

/// The nest, with arrays of `n` by `n` doubles.
fn nest(arrays: &str, body: &str, options: &str) -> Optimized {
    let arrays: String = arrays.split(' ').map(|name| format!(", double {name}[n][n]")).collect();
    optimized(&format!("void f(int n{arrays}) {{ {body} }}"), &format!("--for cpu --cpu avx2 {options}"))
}

/// Runs it with whole tiles and ragged edges.
#[track_caller]
fn runs_right(optimized: Optimized) {
    optimized.matches_on(if has(Backend::C) { "c" } else { "interp" }, "n=37");
}

#[test]
fn a_product_gets_a_register_tile_and_a_panel_of_its_transposed_operand() {
    let body = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
        double s = 0; for (int k = 0; k < n; k++) s += a[i][k]*b[j][k]; c[i][j] = s; }";
    let product = nest("a b c", body, "--param n=1000")
        .has(1, "j_lane:vec")
        .has(1, "i_inner:ilp")
        .has(1, "\"b[j, k]\"");
    runs_right(product.has(0, "duplicate_inames"));
}

#[test]
fn a_triangular_solver_is_peeled_so_that_its_bulk_can_be_tiled() {
    let body = "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {
        for (int k = 0; k < i; k++) b[i][j] -= a[i][k]*b[k][j]; b[i][j] /= 2 + a[i][i]*a[i][i]; }";
    runs_right(nest("a b", body, "--param n=1000").has(1, "split_range(knl, \"k\"").has(1, ":vec"));
}

#[test]
fn a_scalar_that_two_nests_use_is_renamed_before_it_is_expanded() {
    let body = "double s;
        for (int j = 0; j < n; j++) { s = 0; for (int i = 0; i < n; i++) { s = 0.5*s + a[i][j]; b[i][j] = s; } }
        for (int i = 0; i < n; i++) { s = a[i][i]; b[i][i] += s*s; }";
    runs_right(nest("a b", body, "--param n=3000").has(1, "rename_temporary"));
}

#[test]
fn a_recurrence_in_both_directions_is_jammed_along_a_slant_and_the_note_names_it() {
    let body =
        "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) a[i][j] = (a[i - 1][j] + a[i][j - 1])/3;";
    let sweep = nest("a", body, "--param n=2000").has(1, "j_skewed = ").has(0, ":vec");
    runs_right(sweep.notes("`j` is not vectorised: `a[i, j - 1]` reads what `a[i, j]` wrote"));
}

#[test]
fn a_loop_is_cut_around_the_one_iteration_that_writes_what_all_read() {
    let body = "for (int k = 0; k < n; k++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
        a[i][j] = a[i][j] < a[i][k] + a[k][j] ? a[i][j] : a[i][k] + a[k][j];";
    nest("a", body, "--param n=1000").has(2, "split_range(knl, \"j\"").matches("n=5");
}

#[test]
fn scattered_updates_are_gathered_in_their_order() {
    let source = "void f(int n, int m, double a[n], double b[m], double c[n + m]) {
        for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) c[i + j] = 0.5*c[i + j] + a[i]*b[j]; }";
    for (sizes, kept) in [("n=9000 --param m=500", "j_down = -j"), ("n=500 --param m=9000", "i_term = i")] {
        let options = format!("--for cpu --cpu avx2 --param {sizes}");
        optimized(source, &options).has(1, kept).has(1, ":vec").matches("n=37 m=41");
    }
}

#[test]
fn an_interchange_that_would_change_the_result_is_not_made() {
    let walk = |read: &str| {
        let body =
            format!("for (int j = 1; j < n - 1; j++) for (int i = 1; i < n - 1; i++) a[i][j] += {read};");
        nest("a", &body, "--param n=3000")
    };
    runs_right(walk("a[i - 1][j]").has(1, "prioritize_loops"));
    runs_right(walk("a[n - 1 - i][j - 1]").has(0, "prioritize_loops").notes("reads what `a[i, j]` wrote"));
}

#[test]
fn what_a_compiler_does_well_is_left_alone() {
    let scale = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[i][j] = 2*a[i][j];";
    nest("a b", scale, "--param n=2000").has(0, "knl");
    let strided = "for (int i = 0; i < n; i++) for (int j = 1; j < n; j += 2) a[i][j] += a[i][j - 1];";
    nest("a", strided, "--param n=2000").has(0, "vec");
}
