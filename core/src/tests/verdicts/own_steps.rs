//! The optimiser's steps, above all those that loopy lacks. What is right must be found so by the first proof.

use check::Verdict::{self, Changes, Preserves};

use super::judged;
use crate::Document;

/// The first letter of an array gives its type, as in `rules`.
fn script(lines: &str, calls: &[&str]) -> String {
    let arrays = [("f", "float32"), ("d", "float64"), ("w", "int32"), ("b", "int8")]
        .map(|(letter, dtype)| format!("lp.GlobalArg('{letter}0, {letter}1', np.{dtype}, shape='n + 2'), "));
    let steps: String = calls.iter().map(|call| format!("knl = {call}\n")).collect();
    format!(
        "knl = lp.make_kernel(['{{[i]: 0 <= i < n}}', '{{[j]: 0 <= j < n}}', '{{[k]: 0 <= k < i}}'], '''\n{}\n''', \
         [{}lp.GlobalArg('a', np.float32, shape='n, n'), ...], seq_dependencies=True, assumptions='n >= 0')\n{steps}",
        lines.replace("; ", "\n"),
        arrays.concat()
    )
}

/// The verdict on the last call, and whether it is up to rounding. The calls before it must be plainly right.
#[track_caller]
fn verdict(lines: &str, calls: &[&str]) -> (Verdict, bool) {
    let source = script(lines, calls);
    let (report, document) = (judged(&source), Document::new(&source));
    assert_eq!(report.steps.len(), 1 + calls.len(), "{:#?}", report.diagnostics);
    for (step, judgement) in report.steps.iter().enumerate().skip(1) {
        let is_plain = document.version(step).unwrap().is_plainly_proved().0;
        assert!(
            is_plain || (step == calls.len() && judgement.verdict != Preserves),
            "{step}: {source}{report:#?}"
        );
    }
    report.steps.last().map(|it| (it.verdict, it.rounding)).unwrap()
}

#[track_caller]
fn refusal(lines: &str, calls: &[&str]) -> String {
    let report = Document::new(&script(lines, calls)).check();
    report.diagnostics.into_iter().find(|it| it.is_error()).unwrap().message.clone()
}

const SOLVE: &str = "for i; for k; f0[i] = f0[i] - a[i, k]*f0[k] {id=take}; end; f0[i] = f0[i]/a[i, i]; end";
const EXACT: (Verdict, bool) = (Preserves, false);

#[test]
fn a_cut_keeps_the_order_of_all_iterations() {
    for cut in
        ["'k', 'i//2'", "'i', 'n - 2'", "'i', 2, rest_first=True", "'k', 0", "'i', 'n', rest_first=True"]
    {
        assert_eq!(verdict(SOLVE, &[&format!("ls.split_range(knl, {cut})")]), EXACT, "{cut}");
    }
    let twice = "for j; f0[j] = f0[j] + f0[j + 1]; end; f1[0] = f0[1]; for j; f0[j] = f0[j]*f1[0]; end";
    assert_eq!(verdict(twice, &["ls.split_range(knl, 'j', 1)", "ls.split_range(knl, 'j_rest', 3)"]), EXACT);
    let hidden = "g := f1[i]*a[i, k]; f0[i] = sum(k, g) + f0[i + 1]";
    assert_eq!(
        verdict(hidden, &["ls.split_range(knl, 'i', 3)", "ls.split_range(knl, 'k_rest', 'i_rest - 1')"]),
        EXACT
    );
    let waits = "for i, j; a[i, j] = 1; ... gbarrier; a[i, j] = a[i, j] + f0[j]; end";
    assert_eq!(verdict(waits, &["lp.tag_inames(knl, 'j:g.0')", "ls.split_range(knl, 'i', 2)"]), EXACT);
    let scattered = "for j; f0[w0[j]] = f0[w0[j]] + f1[j]; end";
    assert_eq!(verdict(scattered, &["ls.split_range(knl, 'j', 2)"]), EXACT);
}

#[test]
fn a_cut_frees_a_triangle_for_a_register_tile() {
    let peel = [
        "lp.split_iname(knl, 'i', 4)",
        "ls.split_range(knl, 'k', '4*i_outer')",
        "lp.duplicate_inames(knl, 'i_inner', within='id:take', new_inames='lane')",
        "lp.tag_inames(knl, 'lane:ilp')",
    ];
    assert_eq!(verdict(SOLVE, &peel), EXACT);
    let too_far = [peel[0], "ls.split_range(knl, 'k', '4*i_outer + 1')", peel[2]];
    assert_eq!(verdict(SOLVE, &too_far).0, Changes);
    assert_eq!(verdict(SOLVE, &["ls.split_range(knl, 'i', 2, within='id:take')"]).0, Changes);
}

#[test]
fn a_copy_of_what_the_kernel_writes_survives_later_steps() {
    let lines = "for i; f0[i] = 2*f0[i]; end; ... gbarrier; for j, i; a[j, i] = a[j, i]*f0[i] {id=use}; end";
    let steps = [
        "lp.duplicate_inames(knl, 'i', within='id:use', new_inames='u')",
        "lp.split_iname(knl, 'u', 4)",
        "lp.add_prefetch(knl, 'f0', 'u_inner', within='id:use', default_tag=None, fetch_outer_inames='j, u_outer')",
        "lp.tag_inames(knl, 'j:g.0')",
    ];
    assert_eq!(verdict(lines, &steps), EXACT);
}

#[test]
fn a_scalar_that_is_written_under_a_condition_is_expanded() {
    let lines =
        "for i; <float32> m = 9; for j; <float32> t = a[j, i]; if t < m; m = t; end; end; f0[i] = m; end";
    let split = "lp.split_iname(knl, 'i', 4)";
    assert_eq!(verdict(lines, &[split, "lp.privatize_temporaries_with_inames(knl, 'i_inner', 'm')"]), EXACT);
    assert_eq!(verdict(lines, &[split, "lp.prioritize_loops(knl, 'j, i_inner')"]), EXACT);
    let running = lines.replace("for i; <float32> m = 9", "<float32> m = 9; for i");
    assert_eq!(verdict(&running, &[split, "lp.prioritize_loops(knl, 'j, i_inner')"]).0, Changes);
}

#[test]
fn a_cut_is_refused_where_it_has_no_meaning() {
    assert!(refusal(SOLVE, &["ls.split_range(knl, 'i', 'k')"]).contains("neither a size nor a loop outside"));
    assert!(refusal(SOLVE, &["ls.split_range(knl, 'k', 'i*n')"]).contains("not affine"));
    let parallel = ["lp.tag_inames(knl, 'j:g.0')", "ls.split_range(knl, 'j', 2)"];
    assert!(refusal("f0[j] = f1[j]", &parallel).contains("no order to cut"));
}

#[test]
fn a_temporary_is_renamed_with_all_that_read_its_value() {
    let lines = "for i; <float32> t = f1[i]; f0[i] = t*t; end; for j; t = f0[j] {id=set}; f1[j] = t + t; end";
    assert_eq!(verdict(lines, &["ls.rename_temporary(knl, 't', 'u', 'iname:j')"]), EXACT);
    assert_eq!(verdict(lines, &["ls.rename_temporary(knl, 't', 'u', 'id:set')"]).0, Changes);
    assert!(refusal(lines, &["ls.rename_temporary(knl, 'f0', 'u', 'id:set')"]).contains("temporary"));
}

#[test]
fn statements_change_places_and_the_others_keep_theirs() {
    let lines = "for j; f0[j] = f1[j] {id=use}; d0[j] = f0[j] {id=next}; f1[j + 1] = d1[j] {id=make}; \
                 d1[j] = f0[j] {id=last}; end";
    let apart = ["ls.reorder(knl, 'id:make', 'id:use')", "lp.duplicate_inames(knl, 'j', within='id:make')"];
    assert_eq!(verdict(lines, &apart), EXACT);
    assert_eq!(verdict(lines, &["ls.reorder(knl, 'id:next', 'id:use')"]).0, Changes);
    // `last` followed `use` only by way of `make`, and still must: to turn them round is no open choice.
    assert_eq!(verdict(lines, &[apart[0], "ls.reorder(knl, 'id:last', 'id:use')"]).0, Changes);
    let best = "for j; w0[0] = maximum(w0[0], w1[j]) {id=one}; w0[0] = maximum(w0[0], b0[j]) {id=two}; end";
    assert_eq!(verdict(best, &["ls.reorder(knl, 'id:two', 'id:one')"]), EXACT);
}

#[test]
fn an_update_becomes_a_reduction() {
    let of = |body: &str| verdict(&format!("for i; for k; {body}; end; end"), &["ls.as_reduction(knl, 'k')"]);
    for body in [
        "f0[i] = f0[i] - a[i, k]*f0[k]",
        "f0[i] = f1[k] + f0[i] - a[i, k]",
        "d0[i] = d0[i] + f1[k] + f0[k]",
        "f0[i] = f0[i] + d0[k]",
        "f0[i] = f0[i]*f1[k]",
        "f0[i] = fmax(f0[i], f1[k])",
        "if f1[k] > 0; f0[i] = minimum(f0[i], f1[k]); end",
        "if i > 1; if f1[k] > 0; f0[i] = f0[i] + f1[k]; end; end",
        "<float32> t = f1[k] + 1; f0[i] = f0[i] + t*t; d0[i] = d0[i] + t; f1[k] = t",
    ] {
        assert_eq!(of(body), (Preserves, true), "{body}");
    }
    for body in ["w0[i] = w0[i] + b0[k]", "b0[i] = b0[i] + w1[k]", "if w1[k] > w0[i]; w0[i] = w1[k]; end"] {
        assert_eq!(of(body), EXACT, "{body}");
    }
    // A term, or another statement, sees the sum before it is complete.
    for body in [
        "f0[i] = f0[i] + f0[k + 2]",
        "f0[i] = f0[i] + f1[k]; d0[k] = f0[i]",
        "w0[i] = w0[i] + 1; w0[i] = 2*w0[i]",
    ] {
        assert_eq!(of(body).0, Changes, "{body}");
    }
    for body in ["f0[k] = f0[k] + 1", "f0[i] = f1[k] - f0[i]", "if f1[k] > f0[i]; f0[i] = f1[k]; end"] {
        let lines = format!("for i; for k; {body}; end; end");
        assert!(refusal(&lines, &["ls.as_reduction(knl, 'k')"]).contains("nothing here updates"), "{body}");
    }
}

#[test]
fn the_terms_of_a_new_reduction_keep_their_place_before_what_overwrites_them() {
    let lines = "for j; w0[0] = w0[0] + w1[j] {id=take}; d0[j] = 1; w1[j] = 0 {id=clear}; end";
    let (reduce, hurry) = ("ls.as_reduction(knl, 'j')", "lp.set_instruction_priority(knl, 'id:clear', 9)");
    assert_eq!(verdict(lines, &[hurry, reduce]), EXACT);
    assert_eq!(verdict(&lines.replace("d0[j] = 1; ", ""), &[reduce, hurry]).0, Changes);
    let apart = "lp.duplicate_inames(knl, 'j', within='not id:take')";
    assert_eq!(verdict(lines, &[reduce, apart, "lp.add_dependency(knl, 'id:take', 'id:clear')"]).0, Changes);
}

#[test]
fn a_new_reduction_may_be_regrouped_and_a_sum_by_hand_may_not() {
    let regroup =
        ["lp.split_iname(knl, 'k', 2, inner_tag='vec')", "lp.split_reduction_outward(knl, 'k_inner')"];
    assert_eq!(verdict(SOLVE, &["ls.as_reduction(knl, 'k')", regroup[0], regroup[1]]), (Preserves, true));
    let two = "for j; f0[0] = f0[0] + f1[j]; end; for i; d0[0] = d0[0] + d1[i]; end";
    let reversed = ["ls.as_reduction(knl, 'j')", "lp.affine_map_inames(knl, 'i', 'u', 'u = -i')"];
    assert_eq!(verdict(two, &reversed).0, Changes);
}
