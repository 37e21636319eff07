//! A rounding to 16 bits is part of what a kernel computes.

use check::Verdict::{self, Changes, Preserves};

use super::judged;

/// The verdict on the last of some steps, and whether it is up to rounding. The first letter of an array gives its type.
fn verdict(lines: &str, steps: &[&str]) -> (Verdict, bool) {
    let types = [("h", "float16"), ("b", "bfloat16"), ("f", "float32"), ("d", "float64"), ("w", "int32")];
    let declare =
        |(letter, dtype)| format!("lp.GlobalArg('{letter}0, {letter}1', '{dtype}', shape='n + 8'), ");
    let steps: String = steps.iter().map(|step| format!("knl = {step}\n")).collect();
    let source = format!(
        "knl = lp.make_kernel(['{{[i]: 0 <= i < n}}', '{{[k]: 0 <= k < 8}}'], '''\n{}\n''', [{} ...], \
         seq_dependencies=True, assumptions='n >= 0')\n{steps}",
        lines.replace("; ", "\n"),
        types.map(declare).concat()
    );
    let report = judged(&source);
    let last = report.steps.last().unwrap();
    assert!(report.steps.len() > 1 && last.inherits.is_none(), "{source}{report:#?}");
    (last.verdict, last.rounding)
}

#[test]
fn a_temporary_of_a_step_holds_what_was_computed() {
    for lines in [
        "g(p) := h1[p]*h1[p + 1]; h0[i] = g(i) + h1[i]",
        "g(p) := h1[p]; f0[i] = g(i)/3",
        "g(p) := 0.1; b0[i] = g(i)",
        "g(p) := 0.1*p; h0[i] = g(i)",
        "g(p) := b1[p] if p > 2 else 257; f0[i] = g(i)",
        "g(p) := float16(f1[p]); d0[i] = g(i)",
        "g(p) := sqrt(abs(h1[p])); b0[i] = sum(k, g(k))",
    ] {
        assert_eq!(verdict(lines, &["lp.precompute(knl, 'g')"]), (Preserves, false), "{lines}");
    }
    for (lines, step) in [
        ("h0[i] = sum(k, h1[i + k]*b1[k])", "lp.add_prefetch(knl, 'h1', 'k', default_tag=None)"),
        ("h0[i] = sum(k, h1[i + k]) + max(k, h1[k])", "lp.realize_reduction(knl)"),
        ("for i; <float16> t = f1[i]/3; f0[i] = t + 1; end", "lp.assignment_to_subst(knl, 't')"),
        ("for i; <> t = h1[i]*h1[i]; f0[i] = t + 1; end", "lp.assignment_to_subst(knl, 't')"),
        (
            "for i, k; h0[i] = h0[i] + f1[k]; end",
            "lp.buffer_array(knl, 'h0', [], default_tag=None, within='iname:k')",
        ),
    ] {
        assert_eq!(verdict(lines, &[step]), (Preserves, false), "{step}");
    }
}

#[test]
fn a_temporary_of_another_type_must_lose_nothing() {
    for (rule, target, dtype, expected) in [
        ("h1[p]", "f0", "float16", Preserves),
        ("h1[p]", "h0", "float32", Preserves),
        ("b1[p]", "d0", "float32", Preserves),
        ("h1[p]", "b0", "float64", Preserves),
        ("h1[p]*h1[p]", "f0", "float16", Changes),
        ("h1[p]", "f0", "bfloat16", Changes),
        ("f1[p]", "h0", "bfloat16", Changes),
        ("f1[p]", "d0", "float16", Changes),
        ("w1[p]", "f0", "bfloat16", Changes),
        ("float16(f1[p])", "f0", "bfloat16", Changes),
    ] {
        let step = format!("lp.precompute(knl, 'g', dtype='{dtype}')");
        let found = verdict(&format!("g(p) := {rule}; {target}[i] = g(i)"), &[&step]);
        assert_eq!(found, (expected, false), "{rule} in {dtype}");
    }
}

/// Runs seldom meet the numbers on which these differ.
#[test]
fn a_second_rounding_is_never_proved_harmless() {
    for (rule, target, dtype) in [
        ("d1[p]", "h0", "float32"),
        ("w1[p]", "b0", "float64"),
        ("b1[p]", "f0", "float16"),
        ("f1[p]", "b0", "float16"),
    ] {
        let step = format!("lp.precompute(knl, 'g', dtype='{dtype}')");
        let (found, _) = verdict(&format!("g(p) := {rule}; {target}[i] = g(i)"), &[&step]);
        assert_ne!(found, Preserves, "{rule} in {dtype}");
    }
}

#[test]
fn a_sum_is_regrouped_in_float32() {
    let split = ["lp.split_iname(knl, 'k', 4)", "lp.split_reduction_inward(knl, 'k_inner')"];
    assert_eq!(verdict("h0[i] = sum(k, h1[i + k])", &split), (Preserves, true));
    assert_eq!(verdict("b0[i] = max(k, b1[i + k])", &split), (Preserves, false));
    let by_hand = "for i, k; h0[i] = h0[i] + h1[k]; end";
    assert_eq!(verdict(by_hand, &["ls.as_reduction(knl, 'k')"]), (Preserves, true));
}
