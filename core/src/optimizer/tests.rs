//! How advice becomes text. They ask of the strategies only that a walk down columns is mended.

use check::Verdict;
use optimize::try_steps;

use super::*;
use crate::SourceText;
use crate::host::Request;

const COLUMNS: &str = "lp.make_kernel('{[j, i]: 0 <= i, j < n}', 'b[i, j] = 2*a[i, j]')";
const PRODUCT: &str = "knl = lp.make_kernel('{[i, j, k]: 0 <= i, j, k < n}', 'c[i, j] = sum(k, a[i, k]*b[k, j])')\n\
                       knl = lp.add_dtypes(knl, {'a, b': np.float32})\n";

fn aim(params: &[(&str, f64)]) -> Aim {
    let params = params.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    Aim {
        machine: Machine::Cpu(Processor::WASM),
        request: Request { params, seed: 0 },
        may_reassociate: false,
    }
}

fn optimized(source: &str) -> Result<Optimized> {
    Document::new(source).optimized(&aim(&[]))
}

fn lines(optimized: &Optimized) -> Vec<&str> {
    optimized.tactics.iter().flat_map(|tactic| &tactic.steps).map(|step| step.line.as_str()).collect()
}

#[test]
fn steps_go_where_they_run_once_on_the_scripts_own_kernel() {
    for (source, variable, follows) in [
        (format!("knl = {COLUMNS}"), "knl", ""),
        (
            format!("import loopy as loo\r\nk = {}\r\nprint(k)\r\n", COLUMNS.replace("lp.", "loo.")),
            "k",
            "print(k)",
        ),
        (format!("knl = {COLUMNS}\nref = knl\nlp.auto_test_vs_ref(ref, ctx, knl)\n"), "knl", "lp.auto_test"),
        (format!("def make():\n    return {COLUMNS}\nmine = make()\n"), "mine", ""),
        (format!("def make():\n    k = {COLUMNS}\n    return k\nknl = make()\n"), "k", "return k"),
        (
            format!("knl = {COLUMNS}\nfor n in 'ab':\n    knl = lp.add_dtypes(knl, {{n: np.float32}})\n"),
            "knl",
            "",
        ),
    ] {
        let found = optimized(&source).unwrap();
        let (script, lines) = (&found.script, lines(&found));
        assert!(lines.iter().all(|line| line.starts_with(&format!("{variable} = "))), "{script}");
        let rest = script.split_once(lines.last().unwrap()).unwrap().1;
        assert!(rest.contains(follows) && !rest.contains("ref = knl"), "{script}");
        let (before, report) = (Document::new(&source).steps().len(), Document::new(script).verdicts());
        assert_eq!(report.steps.len(), before + lines.len(), "{script}");
        assert!(report.steps[before..].iter().all(|it| it.verdict == Verdict::Preserves), "{script}");
        assert_eq!(script.replace("\r\n", "").contains('\n'), !source.contains('\r'), "{script}");
    }
}

#[test]
fn sizes_come_from_the_request_and_then_from_the_script() {
    let source = "knl = lp.make_kernel('{[i, j, k]: 0 <= i < l and 0 <= j < m and 0 <= k < n}', 'b[i, j, k] = 0')\n\
                  lp.auto_test_vs_ref(knl, ctx, knl, parameters={'m': 5, 'n': 6})";
    let optimized = |params| Document::new(source).optimized(&aim(params));
    assert_eq!(
        optimized(&[("n", 7.0)]).unwrap().heading,
        "Optimised for one core of a CPU (wasm), with m = 5, n = 7."
    );
    assert!(optimized(&[("nn", 7.0)]).unwrap_err().message.contains("nn"));
}

#[test]
fn a_wrong_script_is_refused_and_one_with_nothing_to_gain_says_so() {
    let racing =
        "knl = lp.make_kernel('{[i]: 1 <= i < n}', 'a[i] = a[i - 1]')\nknl = lp.tag_inames(knl, 'i:g.0')";
    let error = optimized(racing).unwrap_err();
    assert!(error.message.contains("race") && error.span.line(racing) == 2, "{error:?}");
    let found = optimized("knl = lp.make_kernel('{[i]: 0 <= i < 1}', 'a[i] = 0')").unwrap();
    assert!(
        found.tactics.is_empty() && found.script.ends_with("would make this kernel faster."),
        "{found:?}"
    );
}

#[test]
fn reasons_stay_comments_and_hidden_names_are_explained_once() {
    let c = "void f(int n, float *a, float *b) {\n for (int j = 0; j < n; j++) a[j] = 0;\n\
             for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) b[j] += i; }";
    let document = Document::new(&SourceText::foreign(c.to_owned()).script());
    let id = document.script.steps[0].kernel.statements[1].id;
    let more = format!(
        "knl = lp.prioritize_loops(knl, 'i, j_0')\nfor tag in 'xy':\n  knl = lp.tag_instructions(knl, tag, 'id:{id}')"
    );
    let longer = Document::new(&format!("{}{more}", document.source()));
    let steps: Vec<Step> = longer.script.steps[1..].iter().map(|record| record.step.clone()).collect();
    let last = try_steps(document.version(0).unwrap(), &steps).unwrap().pop().unwrap();
    let hostile = format!("a\rknl = 0\u{2028}b\n{}", "word ".repeat(40));
    let steps = steps.into_iter().map(|step| (step, hostile.clone())).collect();
    let entries =
        vec![Entry::Tactic(optimize::Tactic { purpose: hostile.clone(), steps }), Entry::Note(hostile)];
    let advice = Advice { entries, decisions: Vec::new(), last };
    let found = Optimizer::new(&document, &aim(&[])).unwrap().written(&advice, None).unwrap();

    let names: Vec<_> = found.tactics[0].steps.iter().map(|step| step.names.clone()).collect();
    assert_eq!(names[0], [("j_0".to_owned(), "the loop on line 4".to_owned())]);
    assert!(names[1][0].0 == id.as_str() && names[1][0].1.starts_with("`b[j_0] = ") && names[2].is_empty());
    let added = found.script.strip_prefix(document.source()).unwrap();
    let code: Vec<_> = added.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert_eq!(code, lines(&found));
    assert!(!added.contains(['\r', '\u{2028}']) && added.lines().all(|line| line.len() < 120), "{added}");
}

#[test]
fn a_tutor_leads_step_by_step_to_the_optimisers_kernel() {
    let (whole, mut tutor, mut source) = (optimized(PRODUCT).unwrap(), Tutor::default(), PRODUCT.to_owned());
    assert!(lines(&whole).len() > 1);
    for (at, line) in lines(&whole).into_iter().enumerate() {
        let next = tutor.suggest(&Document::new(&source), &aim(&[])).unwrap().next.unwrap();
        assert_eq!(next.step.line, line);
        // A learner may type the line as well as apply it.
        source = if at % 2 == 0 { next.script } else { format!("{source}{}\n", line.replace('"', "'")) };
    }
    assert_eq!(tutor.suggest(&Document::new(&source), &aim(&[])).unwrap().next, None);
    let again = tutor.suggest(&Document::new(PRODUCT), &aim(&[])).unwrap().next.unwrap();
    assert_eq!((&again.purpose, again.progress.0), (&whole.tactics[0].purpose, 0));
}

#[test]
fn sizes_that_leave_an_array_are_ruled_out_unless_they_are_the_goal() {
    let ring = "knl = lp.make_kernel('{[i]: 0 <= i < m}', ['e[n - 1] = e[n - 2]', 'h[i] = e[i]'], [\n\
                lp.GlobalArg('e', np.float32, shape='n'), lp.GlobalArg('h', np.float32, shape='m'), ...])\n";
    let at = |n: f64, m: f64| Document::new(ring).optimized(&aim(&[("n", n), ("m", m)]));
    let found = at(100.0, 50.0).unwrap();
    assert_eq!(lines(&found)[0], "knl = lp.assume(knl, \"n >= 2 and m <= n\")");
    assert!(!Document::new(&found.script).check().diagnostics.iter().any(Diagnostic::is_error));
    for refused in [at(1.0, 1.0), at(50.0, 100.0)] {
        assert!(refused.unwrap_err().message.contains("out of bounds"));
    }
}

#[test]
fn a_sum_gets_partial_results_only_where_that_is_allowed() {
    let dot = |dtype: &str, processor, may_reassociate| {
        let source = format!(
            "knl = lp.make_kernel('{{[k]: 3 <= k < n}}', 's[0] = s[0] + x[k]*y[k]')\n\
             knl = lp.add_dtypes(knl, {{'s, x, y': np.{dtype}}})\n"
        );
        let aim = Aim { machine: Machine::Cpu(processor), may_reassociate, ..aim(&[]) };
        let found = Document::new(&source).optimized(&aim).unwrap();
        (found.script.contains("ls.as_reduction"), found.notes.iter().any(|it| it.contains("--reassociate")))
    };
    assert_eq!(dot("float32", Processor::AVX2, true), (true, false));
    assert_eq!(dot("float32", Processor::WASM, false), (false, true));
    // Integers take any order, but a compiler knows that too.
    assert_eq!(dot("int32", Processor::WASM, false), (true, false));
    assert_eq!(dot("int32", Processor::AVX2, true), (false, false));
}

#[test]
fn a_scripts_own_steps_can_be_switched_off_but_its_types_stay() {
    let (split, types) =
        ("knl = lp.split_iname(knl, 'i', 4)\n", "knl = lp.add_dtypes(knl, {'a': np.float64})\n");
    let plain = |rest: String| Document::new(&format!("knl = {COLUMNS}\n{rest}")).without_own_steps();
    assert_eq!(plain(format!("{split}{types}")), Some(format!("knl = {COLUMNS}\n# off: {split}{types}")));
    assert_eq!(plain(types.to_owned()), None);
    assert_eq!(plain(format!("def both(knl):\n  {split}  {types}  return knl\nknl = both(knl)")), None);
}
