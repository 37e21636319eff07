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
fn settling_an_open_order_defines_the_kernel() {
    let open = expect(
        "a[i, j] = a[i - 1, j + 1]",
        &[(INTERCHANGE, Defines), ("prioritize_loops(knl, 'i,j')", Changes)],
    );
    assert_eq!(open.steps[2].baseline, 1);
    expect("x[i] = x[i - 1]", &[(REVERSE, Changes)]);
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
fn layouts_and_names_do_not_matter() {
    let steps = [
        "split_array_axis(knl, 'a', 1, 2)",
        "rename_argument(knl, 'a', 'b')",
        "rename_argument(knl, 'n', 'm')",
    ];
    let mut source = script(STENCIL, &steps);
    source += "knl = lp.fix_parameters(knl, m=3)\n";
    let report = crate::Document::new(&source).check();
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
    expect("y[i] = sum(k, x[0]) {id=use}", &steps);
}

#[test]
fn a_repeated_update_changes_the_result() {
    expect("x[i] = x[i] + 1 {id=bump}; a[i, j] = 0", &[("add_inames_to_insn(knl, 'j', 'id:bump')", Changes)]);
}

#[test]
fn reordered_sums_are_mentioned_and_are_no_races() {
    let report = expect(
        "y[0] = sum(i, x[i])",
        &[("split_iname(knl, 'i', 2)", Preserves), ("prioritize_loops(knl, 'i_inner,i_outer')", Preserves)],
    );
    assert_eq!([1, 2].map(|step| report.steps[step].explanation.contains("reduction")), [false, true]);
    let source = script("total[0] = total[0] + x[i] {atomic}", &[GROUPS]);
    let report = crate::Document::new(
        &source.replace("...]", "lp.GlobalArg('total', np.int32, shape=1, for_atomic=True), ...]"),
    )
    .check();
    assert!(
        report.steps[1].verdict == Preserves && report.steps[1].explanation.contains("atomic"),
        "{report:#?}"
    );
}

#[test]
fn an_index_from_data_is_unknown_only_where_the_order_changes() {
    let scatter = "y[x[i] % 2] = i";
    expect(scatter, &[("split_iname(knl, 'i', 2)", Preserves), ("tag_inames(knl, 'i_outer:g.0')", Unknown)]);
    expect(scatter, &[(REVERSE, Unknown)]);
    expect("y[i] = z[x[i] % 2]", &[(GROUPS, Preserves)]);
}

#[test]
fn an_incomplete_kernel_is_an_error_only_at_the_end() {
    let has_error = |report: Report| report.diagnostics.iter().any(|found| found.is_error());
    let unbounded = ("tag_inames(knl, 'i:l.0')", Pending);
    assert!(has_error(expect("y[i] = x[i]", &[unbounded])));
    assert!(!has_error(expect("y[i] = x[i]", &[unbounded, ("assume(knl, 'n <= 8')", Preserves)])));
}
