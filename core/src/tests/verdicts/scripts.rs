//! The verdicts that particular steps must get.

use check::Report;
use check::Verdict::{self, Changes, Defines, Pending, Preserves, Unknown};

use super::judged;

/// A script whose kernel has these statements over `i`, `j` and `k`, and whose steps are `calls`.
pub fn script(statements: &str, calls: &[&str]) -> String {
    let has = |name: &str| statements.contains(&format!("{name}["));
    let arrays = [("a", "n + 2, n + 2"), ("x", "n + 2"), ("y", "n + 2"), ("z", "n + 2")]
        .into_iter()
        .filter(|(name, _)| has(name));
    let arrays: String =
        arrays.map(|(name, shape)| format!("lp.GlobalArg('{name}', np.int32, shape='{shape}'), ")).collect();
    let domains = "['{[i]: 1 <= i <= n}', '{[j]: 1 <= j <= n}', '{[k]: 0 <= k < 4}']";
    let steps: String = calls.iter().map(|call| format!("knl = lp.{call}\n")).collect();
    let statements = statements.replace(';', "\n");
    format!(
        "knl = lp.make_kernel({domains}, '''\n{statements}\n''', [{arrays}...], assumptions='n >= 0')\n{steps}"
    )
}

#[track_caller]
pub fn expect(statements: &str, steps: &[(&str, Verdict)]) -> Report {
    let report = judged(&script(statements, &steps.iter().map(|(call, _)| *call).collect::<Vec<_>>()));
    let verdicts: Vec<Verdict> = report.steps.iter().skip(1).map(|step| step.verdict).collect();
    assert_eq!(verdicts, steps.iter().map(|(_, verdict)| *verdict).collect::<Vec<_>>(), "{report:#?}");
    report
}

const STENCIL: &str = "for i; for j; a[i, j] = a[i - 1, j + 1]; end; end";
const INTERCHANGE: &str = "prioritize_loops(knl, 'j,i')";
pub const GROUPS: &str = "split_iname(knl, 'i', 2, outer_tag='g.0', inner_tag='l.0')";
const REVERSE: &str = "affine_map_inames(knl, 'i', 'back', 'back = n - i')";

#[test]
fn a_witness_reads_as_a_teacher_would_say_it() {
    let report = expect(STENCIL, &[(INTERCHANGE, Changes)]);
    let told = "With n = 2, iteration (i=2, j=1) reads a[1, 2], which (i=1, j=2) writes. \
                It used to run after that write and now runs before it.";
    assert_eq!(report.steps[1].explanation, told);
    assert_eq!(report.diagnostics.iter().find(|found| found.is_error()).unwrap().related.len(), 2);
}

#[test]
fn a_later_step_repairs_or_inherits_a_change() {
    let undone = expect(STENCIL, &[(INTERCHANGE, Changes), ("prioritize_loops(knl, 'i,j')", Preserves)]);
    assert!(undone.steps[1].repaired && !undone.diagnostics.iter().any(|found| found.is_error()));
    let kept = expect(STENCIL, &[(INTERCHANGE, Changes), ("split_iname(knl, 'i', 2)", Preserves)]);
    assert_eq!((kept.steps[1].repaired, kept.steps[2].broken_by()), (false, Some(1)));

    let phases = "x[i] = y[i] {id=first}; z[j] = x[n - j] {id=second}";
    let tags = ("tag_inames(knl, 'i:g.0, j:g.0')", Changes);
    let barrier = ("add_barrier(knl, 'id:first', 'id:second')", Preserves);
    assert!(expect(phases, &[tags, barrier]).steps[1].repaired);
}

#[test]
fn the_order_as_written_is_the_meaning() {
    let back = ("prioritize_loops(knl, 'i,j')", Preserves);
    assert!(expect("a[i, j] = a[i - 1, j + 1]", &[(INTERCHANGE, Changes), back]).steps[1].repaired);
    expect("x[i] = x[i - 1]", &[(REVERSE, Changes)]);
}

#[test]
fn a_change_can_be_accepted_but_a_race_cannot() {
    let defined = |step: &str| {
        judged(&(script(STENCIL, &[step]) + "knl = ls.define(knl)\nknl = lp.split_iname(knl, 'j', 2)"))
    };
    let accepted = defined(INTERCHANGE);
    assert!(accepted.steps[1].accepted && !accepted.diagnostics.iter().any(|found| found.is_error()));
    assert_eq!(
        (accepted.steps[2].verdict, accepted.steps[3].baseline, accepted.steps[3].inherits),
        (Defines, 2, None)
    );
    let racing = defined("tag_inames(knl, 'i:g.0')");
    assert!(!racing.steps[1].repaired && racing.diagnostics.iter().any(|found| found.is_error()));
    assert_eq!(racing.steps[3].qualifier().unwrap(), "inherits a race from step 2");
}

#[test]
fn a_loop_that_holds_a_barrier_was_written_to_be_parallel() {
    let turn = "for i; <> t = x[i] {id=take, dep=*}; ... gbarrier {id=wait, dep=take}; x[i % n + 1] = t {dep=wait}; end";
    expect(turn, &[(GROUPS, Pending), ("save_and_reload_temporaries(knl)", Defines)]);
}

#[test]
fn settling_an_open_order_defines_the_kernel() {
    let writers = "x[i] = 1 {id=one, dep=*}; x[i] = 2 {id=two, dep=*}";
    expect(writers, &[("add_dependency(knl, 'id:one', 'id:two')", Defines)]);
    expect("<> t[k] = x[0] + k; w[k] = t[3 - k]", &[("tag_inames(knl, 'k:l.0')", Defines)]);
}

#[test]
fn a_reversed_loop_still_has_a_fixed_order() {
    let both = "for i; x[i] = y[i + 1] + x[i - 1] {id=one, dep=*}; y[i] = x[i] {dep=one}; end";
    expect(both, &[(REVERSE, Changes), ("duplicate_inames(knl, 'back', 'id:one')", Changes)]);
}

#[test]
fn chunks_keep_the_nesting_of_their_loop() {
    let order = ("prioritize_loops(knl, 'j_outer,j_inner,i')", Changes);
    expect(STENCIL, &[("chunk_iname(knl, 'j', 3)", Preserves), order]);
}

#[test]
fn work_groups_that_race_have_no_order_to_change() {
    let body = "for i; for j; x[i] = x[i - 1]; end; end";
    let reverse = "affine_map_inames(knl, 'j', 'back', 'back = n - j')";
    let report = expect(body, &[("tag_inames(knl, 'i:g.0')", Changes), (reverse, Preserves)]);
    assert!(report.steps[2].explanation.starts_with("An earlier step made a race on `x`"), "{report:#?}");
}

#[test]
fn values_are_compared_and_not_memory() {
    expect("for i; <> t = x[i]; y[i] = t; end", &[(REVERSE, Preserves)]);
    expect("for i; <> t = x[i]; y[i] = t; end", &[(GROUPS, Preserves)]);
    let branches = "for i; if x[i] > 0; <> t = 1 {id=p}; else; t = 2 {id=q}; end; y[i] = t {dep=p:q}; end";
    expect(branches, &[(GROUPS, Preserves)]);
    expect("for i; if x[i] >= 0; y[0] = i; end; end", &[(REVERSE, Changes)]);
    expect(
        "<int32> s = 0 {id=zero}; for i; s = s + x[i] {id=add, dep=zero}; y[i] = s {dep=add}; end",
        &[(GROUPS, Changes)],
    );
    expect("for i; <> row = i + 1; y[row] = x[i]; end", &[(GROUPS, Preserves)]);
}

#[test]
fn a_copy_must_be_fresh_when_it_is_used() {
    let split = ("split_iname(knl, 'i', 4)", Preserves);
    let prefetch = "add_prefetch(knl, 'x', ['i_inner'], default_tag=None)";
    expect("for i; y[i] = x[i - 1] + x[i + 1]; end", &[split, (prefetch, Preserves)]);
    expect("for i; x[i] = x[i + 1]; end", &[split, (prefetch, Preserves)]);
    expect("for i; x[i] = x[i - 1]; end", &[split, (prefetch, Changes)]);
    let inline = "assignment_to_subst(knl, 't')";
    expect("for i; <> t = x[i] {id=keep, dep=*}; y[i] = t {dep=keep}; end", &[(inline, Preserves)]);
    expect(
        "for i; <> t = x[i] {id=keep, dep=*}; x[i] = 0 {id=clear, dep=keep}; y[i] = t {dep=clear}; end",
        &[(inline, Changes)],
    );
}

#[test]
fn double_buffering_is_looked_through() {
    let steps = [GROUPS, "split_iname(knl, 'j', 2)", "add_prefetch(knl, 'x', 'j_inner', default_tag='l.0')"];
    let source =
        script("y[i] = sum(j, a[i, j]*x[j])", &steps) + "knl = ls.double_buffer(knl, 'x_fetch', 'j_outer')";
    let report = judged(&source);
    assert_eq!(report.steps[4].verdict, Preserves, "{report:#?}");
}

#[test]
fn a_pipeline_needs_a_buffer_for_each_tile_in_flight() {
    let last = |statement: &str, options: &str| {
        let steps = ["split_iname(knl, 'i', 2)", "add_prefetch(knl, 'x', 'i_inner', default_tag=None)"];
        let source =
            script(statement, &steps) + &format!("knl = ls.pipeline(knl, 'x_fetch', 'i_outer', {options})");
        judged(&source).steps[3].verdict
    };
    let sum = "y[0] = sum(i, x[i])";
    for options in ["buffers=2", "buffers=4, ahead=2", "buffers=2, ahead=2, fetch_last=True"] {
        assert_eq!(last(sum, options), Preserves, "{options}");
    }
    for options in ["buffers=2, ahead=2", "buffers=2, ahead=3, fetch_last=True"] {
        assert_eq!(last(sum, options), Changes, "{options}");
    }
    // The source of a tile is written in the iteration before its own.
    let recurrence = "for i; x[i + 1] = 2*x[i - 1]; end";
    assert_eq!(last(recurrence, "buffers=2, fetch_last=True"), Preserves);
    assert_eq!(last(recurrence, "buffers=2"), Changes);
}

#[test]
fn layouts_and_names_do_not_matter() {
    let steps = [
        "split_array_axis(knl, 'a', 1, 2)",
        "rename_argument(knl, 'a', 'b')",
        "rename_argument(knl, 'n', 'm')",
    ];
    let mut source = script(STENCIL, &steps);
    source += "knl = lp.fix_parameters(knl, m=3)\n";
    let report = judged(&source);
    assert_eq!(report.steps.iter().filter(|step| step.verdict == Preserves).count(), 4, "{report:#?}");
}

#[test]
fn a_fixed_size_is_not_taken_for_data() {
    let fix = ("fix_parameters(knl, n=8)", Preserves);
    expect("x[i] = x[i - 1]", &[fix, (GROUPS, Changes)]);
    expect(STENCIL, &[fix, (INTERCHANGE, Changes)]);
}

#[test]
fn shared_storage_must_not_be_live_twice() {
    let both_live = "for i; <> t = x[i]; <> u = y[i]; z[i] = t + u; end";
    expect(
        both_live,
        &[("alias_temporaries(knl, ['t', 'u'], synchronize_for_exclusive_use=False)", Changes)],
    );
}

#[test]
fn a_realised_sum_must_be_used_before_it_is_started_again() {
    let steps = [("realize_reduction(knl)", Preserves), ("duplicate_inames(knl, 'i', 'id:use')", Changes)];
    expect("y[i] = sum(k, x[i]) {id=use}", &steps);
}

#[test]
fn a_repeated_update_changes_the_result() {
    expect("x[i] = x[i] + 1 {id=bump}; a[i, j] = 0", &[("add_inames_to_insn(knl, 'j', 'id:bump')", Changes)]);
}

#[test]
fn a_reordered_sum_of_floats_holds_up_to_rounding() {
    let rounding = |statement: &str, dtype: &str, steps: &[&str]| {
        let total = "lp.GlobalArg('total', np.int32, shape=1, for_atomic=True), ...]";
        let report = judged(&script(statement, steps).replace("...]", total).replace("np.int32", dtype));
        assert!(report.steps[1..].iter().all(|step| step.verdict == Preserves), "{report:#?}");
        report.steps[1..].iter().map(|step| step.rounding).collect::<Vec<_>>()
    };
    let steps = ["split_iname(knl, 'i', 2)", "prioritize_loops(knl, 'i_inner,i_outer')"];
    assert_eq!(rounding("total[0] = sum(i, x[i])", "np.float32", &steps), [false, true]);
    assert_eq!(rounding("total[0] = sum(i, x[i])", "np.int32", &steps), [false, false]);
    assert_eq!(rounding("total[0] = max(i, x[i])", "np.float32", &steps), [false, false]);
    assert_eq!(rounding("total[0] = total[0] + x[i] {atomic}", "np.float32", &[GROUPS]), [true]);
    assert_eq!(rounding("total[0] = total[0] + x[i] {atomic}", "np.int32", &[GROUPS]), [false]);
    let nested = ["split_iname(knl, 'i', 2)", "split_reduction_inward(knl, 'i_inner')"];
    assert_eq!(rounding("total[0] = sum(i, x[i])", "np.float32", &nested), [false, true]);
}

#[test]
fn a_sum_by_hand_may_be_reordered_only_if_that_cannot_show() {
    let verdict = |statement: &str, dtype: &str| {
        judged(&script(statement, &[REVERSE]).replace("'y', np.int32", dtype)).steps[1].verdict
    };
    assert_eq!(verdict("y[0] = y[0] + x[i]", "'y', np.int32"), Preserves);
    assert_eq!(verdict("y[0] = y[0] + 0.1*x[i]", "'y', np.float32"), Changes);
    assert_eq!(verdict("y[0] = y[0] + 0.3*x[i]", "'y', np.int32"), Changes);
    assert_eq!(verdict("y[0] = maximum(y[0], x[i])", "'y', np.float32"), Preserves);
    assert_eq!(verdict("if y[0] < 50; y[0] = y[0] + x[i]; end", "'y', np.int32"), Changes);
}

#[test]
fn an_index_from_data_is_tried_on_keys_that_repeat() {
    let scatter = "y[x[i] % 2] = i";
    let split = ("split_iname(knl, 'i', 2)", Preserves);
    let race = expect(scatter, &[split, ("tag_inames(knl, 'i_outer:g.0')", Changes)]);
    let keys = &race.steps[2].witness.as_ref().unwrap().inputs;
    let parities: Vec<i32> = keys.iter().map(|(_, key)| key.parse::<i32>().unwrap().rem_euclid(2)).collect();
    assert!(parities == [0, 0] || parities == [1, 1], "{keys:?}");
    expect(scatter, &[(REVERSE, Changes)]);
    expect("y[i] = z[x[i] % 2]", &[(GROUPS, Preserves), ("split_array_axis(knl, 'z', 0, 2)", Preserves)]);
}

#[test]
fn what_is_neither_proved_nor_refuted_says_which_sizes_agreed_and_is_inherited() {
    let apart = "y[i + x[i] - x[i]] = i";
    let report = expect(apart, &[(REVERSE, Unknown), ("split_iname(knl, 'back', 2)", Preserves)]);
    assert!(report.steps[1].explanation.contains("Runs agreed at n = 0, 1, 2, 3"), "{report:#?}");
    assert_eq!(report.steps[2].qualifier().unwrap(), "inherits a doubt from step 2");
}

#[test]
fn a_value_that_nothing_uses_may_change() {
    expect("for i; <> t = x[i - 1] {id=use, dep=*}; x[i] = i {dep=use}; end", &[(REVERSE, Preserves)]);
    expect("for i; for j; x[0] = n; end; end", &[(INTERCHANGE, Preserves), (REVERSE, Preserves)]);
}

#[test]
fn a_tie_may_not_go_the_other_way() {
    let best = |index: &str| format!("y[0], z[0] = argmax(i, x[i], {index})");
    let tree = ("split_iname(knl, 'i', 4, inner_tag='l.0')", Preserves);
    expect(&best("i"), &[tree]);
    expect(&best("n - i"), &[(tree.0, Changes)]);
    let report = expect(&best("i"), &[(REVERSE, Changes)]);
    assert!(report.steps[1].explanation.ends_with("so another wins a tie."), "{report:#?}");
}

#[test]
fn an_offset_changes_with_the_layout() {
    let turn = "tag_array_axes(knl, 'a', 'f,f')";
    expect("y[i] = indexof(a[i, 1]) + a[i, i]", &[(GROUPS, Preserves), (turn, Changes)]);
    expect("y[i] = a[[i]]", &[(GROUPS, Preserves), (turn, Changes)]);
}

#[test]
fn an_incomplete_kernel_is_an_error_only_at_the_end() {
    let has_error = |report: Report| report.diagnostics.iter().any(|found| found.is_error());
    let unbounded = ("tag_inames(knl, 'i:l.0')", Pending);
    assert!(has_error(expect("y[i] = x[i]", &[unbounded])));
    assert!(!has_error(expect("y[i] = x[i]", &[unbounded, ("assume(knl, 'n <= 8')", Preserves)])));
}
