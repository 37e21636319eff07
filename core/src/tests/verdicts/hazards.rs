//! Hazards of copies, barriers, lanes and guards: the verdict, the step that gets it and its wording.

use check::Report;
use check::Verdict::{Changes, Preserves};

use super::judged;
use super::scripts::{GROUPS, expect};

#[track_caller]
fn says(report: &Report, explanation: &str, hint: &str) {
    let last = report.steps.last().unwrap();
    assert!(last.explanation.contains(explanation), "{last:#?}");
    assert!(last.advice().is_some_and(|own| own.contains(hint)), "{last:#?}");
}

#[test]
fn a_buffer_hides_its_writes_from_statements_that_do_not_use_it() {
    let body = "for i; for k; y[i] = y[i] + k {id=add}; w[i - 1, k] = y[i] {dep=add}; end; end";
    expect(body, &[("buffer_array(knl, 'y', [], default_tag=None)", Preserves)]);
    let partly = expect(body, &[("buffer_array(knl, 'y', [], within='id:add', default_tag=None)", Changes)]);
    says(&partly, "`y_buf`, which is written back at another time", "every access must use it");
}

#[test]
fn a_prefetch_must_not_move_past_a_write() {
    let body = "for i; for k; w[k] = w[k] + x[i]; end; end";
    expect(body, &[("add_prefetch(knl, 'w', 'k', fetch_outer_inames='i', default_tag=None)", Preserves)]);
    let early = expect(body, &[("add_prefetch(knl, 'w', 'i,k', default_tag=None)", Changes)]);
    says(&early, "now gets the initial value of w[0]", "`w_fetch` must be filled further in");
}

#[test]
fn a_stale_copy_that_nobody_uses_changes_nothing() {
    let source = "
knl = lp.make_kernel('{[i, j, k]: 0 <= i < 3 and 1 <= j < 4 and 1 <= k <= n}', '''
for i, j, k
    a[2*i + 2, k + 3] = a[i + j + 2, k + 2]
    b[k + 1, n + 6 - j] = a[i + k + 2, k + 2]
    a[i + 1, k + 1] = a[i + 2, k + 2] + a[i + 2, i + 1]
end
''', [lp.GlobalArg('a,b', np.int32, shape='2*n + 16, 2*n + 16'), ...], seq_dependencies=True)
knl = lp.buffer_array(knl, 'a', ['k'], default_tag=None)
knl = lp.add_prefetch(knl, 'a', ['i'], default_tag=None)
";
    // At n = 1 only cells that nobody uses are stale.
    let witness = judged(source).steps[2].witness.clone();
    assert!(witness.as_ref().is_none_or(|witness| witness.sizes[0].1 > 1), "{witness:?}");
}

#[test]
fn a_barrier_orders_only_its_own_work_group() {
    let tags = "tag_inames(knl, 'i:g.0, j:g.0')";
    let phases =
        |barrier| format!("x[i] = y[i] {{id=w}}; ... {barrier} {{id=b, dep=w}}; z[j] = x[n - j] {{dep=b}}");
    expect(&phases("gbarrier"), &[(tags, Preserves)]);
    says(
        &expect(&phases("lbarrier"), &[(tags, Changes)]),
        "different work-groups",
        "add_barrier(knl, \"id:w\", \"id:insn\")",
    );
}

#[test]
fn nosync_is_not_taken_on_trust() {
    let steps = [
        ("fix_parameters(knl, n=8)", Preserves),
        ("tag_inames(knl, 'i:l.0, j:l.0')", Preserves),
        ("add_nosync(knl, 'local', 'id:w', 'id:r')", Changes),
    ];
    let report = expect("<> t[i - 1] = x[i] {id=w}; y[j] = t[n - j] {id=r, dep=w}", &steps);
    says(&report, "no barrier between them", "`nosync` takes away a barrier");
}

#[test]
fn lanes_move_inwards_and_run_at_once() {
    let (ilp, vec) =
        ("split_iname(knl, 'i', 2, inner_tag='ilp')", "split_iname(knl, 'i', 4, inner_tag='vec')");
    expect("for i; for j; a[i, j] = a[i - 1, j + 1]; end; end", &[(ilp, Changes)]);
    expect("for i; for j; a[i, j] = a[i - 1, j - 1]; end; end", &[(ilp, Preserves)]);
    expect("x[i] = x[i + 1] + 1", &[(vec, Preserves)]);
    let ahead = expect("for i; x[i] = z[i] {id=one}; y[i] = x[i + 1] {dep=one}; end", &[(vec, Changes)]);
    says(&ahead, "It used to run before that write", "`i` carries this dependence");
}

#[test]
fn a_loop_that_needs_a_whole_sum_cannot_be_fused_with_it() {
    let body = "<int32> s = 0 {id=zero}; s = s + x[i] {id=add, dep=zero}; y[j] = x[j] - s {dep=add}";
    let report = expect(body, &[("rename_iname(knl, 'j', 'i', existing_ok=True)", Changes)]);
    says(&report, "reads s, which (i=2) of `add` writes", "the loops must stay apart");
}

#[test]
fn a_triangular_solve_may_be_tiled_but_not_dealt_out() {
    let solve = "for i; for j; if j < i; x[i] = x[i] - a[i, j]*x[j]; end; end; end";
    let [rows, columns] =
        ["split_iname(knl, 'i', 4)", "split_iname(knl, 'j', 4)"].map(|call| (call, Preserves));
    expect(solve, &[rows, columns, ("prioritize_loops(knl, 'j_outer,i_outer,i_inner,j_inner')", Preserves)]);
    expect(solve, &[rows, ("prioritize_loops(knl, 'i_inner,i_outer,j')", Changes)]);
}

#[test]
fn only_an_invariant_statement_may_be_hoisted() {
    let body = |target| {
        format!("for i; for k; <> s = x[i] {{id=load, dep=*}}; {target} = s + k {{dep=load}}; end; end")
    };
    let hoist = "remove_inames_from_insn(knl, frozenset(['k']), 'id:load')";
    expect(&body("y[i]"), &[(hoist, Preserves)]);
    expect(&body("x[i]"), &[(hoist, Changes)]);
}

#[test]
fn a_guard_can_rule_a_dependence_out() {
    expect("if i % 2 == 1; x[i] = x[i - 1]; end", &[(GROUPS, Preserves)]);
    let unguarded = expect("x[i] = x[i - 1]", &[(GROUPS, Changes)]);
    says(&unguarded, "writes x[", "`i` carries a dependence, so it must stay sequential");
    expect("if i == 1; y[0] = x[i]; end", &[(GROUPS, Preserves)]);
    expect("if i <= 2; y[0] = x[i]; end", &[(GROUPS, Changes)]);
}

#[test]
fn a_reduction_over_lanes_is_no_race_once_it_is_realised() {
    let steps =
        [("split_iname(knl, 'k', 4, inner_tag='vec')", Preserves), ("realize_reduction(knl)", Preserves)];
    expect("y[i] = sum(k, w[i, k])", &steps);
}

#[test]
fn a_step_is_not_blamed_for_ordering_what_raced_before_it() {
    let source = "
knl = lp.make_kernel('{[i, j]: 0 <= i < 3 and i <= j < 4}', '''
for i, j
    a[i, i] = b[i + 1, j] + a[i, j]
    b[i // 2, j + 1] = a[2*i, j]  {id=last}
end
''', seq_dependencies=True)
knl = lp.tag_inames(knl, 'i:l.0')
knl = lp.duplicate_inames(knl, 'i', within='id:last')
";
    let verdicts: Vec<_> = judged(source).steps.iter().map(|step| step.verdict).collect();
    assert_eq!(verdicts[1..], [Changes, Preserves]);
}

#[test]
fn a_barrier_counts_when_it_is_alone_in_its_loop() {
    let body = "w[k] = 1 {id=w}; ... lbarrier {id=b, dep=w, inames=j}; y[k] = w[k] + w[k // 2] {dep=b}";
    expect(body, &[("assume(knl, 'n >= 1')", Preserves), ("tag_inames(knl, 'k:l.0')", Preserves)]);
    expect(body, &[("tag_inames(knl, 'k:l.0')", Changes)]);
}
