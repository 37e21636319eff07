use base::{Cause, Diagnostic, Severity, Span};
use ir::notation::TextBuilder;

use super::evaluator::Evaluator;
use super::{Script, evaluate, format};
use crate::python::parse;

const MAKE: &str = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = 2*x[i]')\n";
const SPLIT: &str = "knl = lp.split_iname(knl, 'i', 4)\n";

/// `repr(x)` after running `source`, or the reason that it is unknown.
fn x_after(source: &str) -> Result<String, Diagnostic> {
    let (module, error) = parse(source);
    let modules = super::derived::Modules::default();
    let mut evaluator = Evaluator::new(&modules, None);
    error.map_or_else(|| evaluator.run(&module), Err)?;
    let mut out = TextBuilder::default();
    format::show(&evaluator.look_up("x", Span::NONE)?, true, 0, &mut out)?;
    Ok(out.finish(Span::NONE).as_str().to_owned())
}

fn at(source: &str, span: Span) -> &str {
    &source[span.start as usize..span.end as usize]
}

fn titles(script: &Script) -> Vec<&str> {
    script.steps.iter().skip(1).map(|step| step.title.as_str()).collect()
}

fn clean(source: &str) -> Script {
    let script = evaluate(source);
    assert!(!script.diagnostics.iter().any(Diagnostic::is_error), "{source}\n{:?}", script.diagnostics);
    script
}

fn error_in(source: &str) -> Diagnostic {
    evaluate(source)
        .diagnostics
        .into_iter()
        .find(Diagnostic::is_error)
        .unwrap_or_else(|| panic!("no error in {source}"))
}

/// `tests/peer/compare.py` checks the same file against CPython.
#[test]
fn plain_python_gives_what_python_gives() {
    let cases = include_str!("../../../../tests/peer/python.txt");
    let mut wrong = Vec::new();
    for case in cases.trim().split("\n\n") {
        let (source, wanted) = case.rsplit_once("\n# ").unwrap();
        let got = x_after(source);
        if got.as_deref() != Ok(wanted) {
            wrong.push(format!("{case}\n{got:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_script_means_the_same_however_it_was_pasted() {
    let plain = "# Größe\nknl = lp.make_kernel(\n    '{[i]: 0 <= i < n}', '''\n    y[i] = 2*x[i]\n    ''')\n\
                 if True:\n    knl = lp.split_iname(knl, 'i', 4)\n";
    let prefixed = |first: &str, rest: &str| -> String {
        plain
            .lines()
            .map(|line| format!("{}{line}\n", if line.starts_with(' ') { rest } else { first }))
            .collect()
    };
    let styles = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        format!("\u{feff}{plain}"),
        plain.replace("    ", "\t"),
        plain.replace(' ', "\u{a0}"),
        prefixed("    ", "    "),
        prefixed("    ", "    ").replace("    knl = lp.make", "knl = lp.make"),
        format!(
            "Let's see:\n\n{}>>> print(knl)\n-----\nKERNEL: it's (here\n...\n",
            prefixed("  >>> ", "  ... ")
        ),
        prefixed("In [12]: ", "    ...: ") + "Out[12]: <kernel>\n",
        format!("%load_ext loopy\n!pip install loopy\n{plain}%timeit knl(queue)"),
        format!("```python\n{plain}```\n"),
        format!("'''A docstring.\n\n>>> 1 + 1\n2\n'''\n{plain}"),
    ];
    for source in styles {
        let script = clean(&source);
        assert_eq!(titles(&script), ["split_iname(\"i\", 4)"], "{source}");
        assert!(at(&source, script.steps[0].kernel.statements[0].span).starts_with("y[i]"), "{source}");
        assert!(at(&source, script.steps[1].span).ends_with("4)"), "{source}");
    }
}

#[test]
fn spans_reach_inside_strings() {
    let spellings = [
        "'i, oops'",
        "'\\x69,\\toops'",
        "('i, ' 'oops')",
        "'i, ' + 'oops'",
        "f'{\"i\"}, oops'",
        "'%s, %s' % ('i', 'oops')",
        "'{}, oops'.format('i')",
        "', '.join(['i', 'oops'])",
        "'i; oops'.replace(';', ',')",
        "'é i,oops'[2:]",
    ];
    for spelling in spellings {
        let source = format!("{MAKE}knl = lp.prioritize_loops(knl, {spelling})");
        assert_eq!(at(&source, error_in(&source).span), "oops", "{spelling}");
    }
}

#[test]
fn python_that_we_do_not_evaluate_still_parses() {
    let source = r#"
from __future__ import annotations
import os.path, sys as system
from a.b import (c as d, e,)
@decorate(1)
class A(B, metaclass=M):
    def f(self): return [x async for x in y]
async def g[T](a: int, /, b: dict[str, int] = {}, *, c=lambda q=1: q) -> tuple[int, ...]:
    async with a as b, c: await d
    yield from e
with (open("f") as f, open("g") as g): pass
with (a or b) as c: pass
try: import nothing
except (ImportError, OSError) as error: raise SystemExit(1) from error
finally: del a[1:2, ::3], b.c
match command.split():
    case ["go", where] if where: print(where)
    case _: pass
count: int = 0; other: list[int]
assert a @ b is not None and c not in d, f"{a!r:>{width}} {b['k']=}"
m @= b"\x00" rb'\d'
while (line := f.readline()): print(*line, sep="", **options)
total = 1 + \
    2
"#;
    assert_eq!(titles(&clean(&format!("{source}{MAKE}{SPLIT}"))).len(), 1);
}

#[test]
fn a_syntax_error_names_its_cause_and_leaves_the_steps_before_it() {
    let faults = [
        ("knl = lp.split_iname(knl, 'i' 4)", "4", "unexpected"),
        ("knl = lp.split_iname(knl, 'i', 4", "(", "never closed"),
        ("knl = lp.split_iname(knl, 'i, 4)", "'", "never closed"),
        ("knl = lp.split_iname(knl, “i”, 4)", "“", "not Python"),
        ("knl = f(knl, [4)", ")", "does not match"),
        ("knl =", "=", "ends too soon"),
        ("for i in range(3):\nknl = 1", "for i in range(3):", "indented block"),
        ("else: pass", "else", "no statement"),
        ("x = f'{'", "'", "never closed"),
        ("f(x) = 1", "f(x)", "assigned"),
    ];
    for (line, place, cause) in faults {
        let source = format!("{MAKE}{SPLIT}{line}\n");
        let error = error_in(&source);
        assert_eq!((at(&source, error.span), evaluate(&source).steps.len()), (place, 2), "{line}");
        assert!(error.message.contains(cause), "{line}: {}", error.message);
    }
}

#[test]
fn an_unknown_is_an_error_only_where_it_reaches_the_kernel() {
    let setup = "import pyopencl as cl\nctx = cl.create_some_context()\nsize = ctx.devices[0].max_work_group_size // 2\n";
    let make = MAKE.replace("')", "', target=lp.PyOpenCLTarget(ctx.devices[0]))");
    assert_eq!(clean(&format!("{setup}{make}print(size)")).steps.len(), 1);

    let source =
        format!("{setup}{make}knl = lp.split_iname(knl, 'i', size)\nknl = lp.tag_inames(knl, 'i_inner:l.0')");
    let error = error_in(&source);
    assert_eq!((at(&source, error.span), error.span.line(&source)), ("size", 5));
    assert_eq!(at(&source, error.related[0].span), "cl.create_some_context()");
    assert_eq!(evaluate(&source).steps.len(), 1);
}

#[test]
fn what_depends_on_an_unknown_condition_is_never_guessed() {
    let doubtful = [
        "if fast():\n    knl = lp.split_iname(knl, 'i', 4)",
        "size = 4\nif fast():\n    size = 8\nknl = lp.split_iname(knl, 'i', size)",
        "sizes = [4]\nfor s in fast():\n    sizes.append(s)\nknl = lp.split_iname(knl, 'i', sizes[-1])",
        "for size in 2, 4:\n    if fast():\n        break\nknl = lp.split_iname(knl, 'i', size)",
        "def size():\n    if fast():\n        return 2\n    return 4\nknl = lp.split_iname(knl, 'i', size())",
        "knl = fast(knl)",
    ];
    for lines in doubtful {
        let source = format!("{MAKE}{lines}");
        assert!(error_in(&source).message.contains("`fast`"), "{lines}");
        assert_eq!(evaluate(&source).steps.len(), 1, "{lines}");
    }
    let guarded = format!(
        "def test(ctx):\n    if not ctx.ok:\n        return\n    if ctx.old:\n        raise Skip\n    {MAKE}    {SPLIT}"
    );
    assert_eq!(clean(&guarded).steps.len(), 2);
}

#[test]
fn the_subject_is_knl_or_else_the_last_kernel() {
    let other = MAKE.replace("knl", "prog");
    let cases = [
        (format!("{MAKE}{SPLIT}ref = lp.split_iname(knl, 'i_inner', 2)"), vec!["split_iname(\"i\", 4)"]),
        (
            format!("{other}tuned = lp.split_iname(prog, 'i', 8)\ncode = lp.generate_code_v2(tuned)"),
            vec!["split_iname(\"i\", 8)"],
        ),
        (
            format!(
                "def tune(knl):\n    {SPLIT}    return knl\n{other}prog = tune(prog)\nprog = lp.assume(prog, 'n > 0')"
            ),
            vec!["split_iname(\"i\", 4)", "assume(\"n > 0\")"],
        ),
        (
            format!("def main():\n    {MAKE}    {SPLIT}if __name__ == '__main__':\n    main()"),
            vec!["split_iname(\"i\", 4)"],
        ),
        (
            format!(
                "def test_it(ctx_factory):\n    ctx = ctx_factory()\n    {MAKE}    {SPLIT}def helper(): pass"
            ),
            vec!["split_iname(\"i\", 4)"],
        ),
        (
            format!(
                "@pytest.mark.parametrize('size', [8, 2])\ndef test(size):\n    {MAKE}    knl = lp.split_iname(knl, 'i', size)"
            ),
            vec!["split_iname(\"i\", 8)"],
        ),
        (
            format!(
                "from loopy import *\nfrom loopy.transform.iname import split_iname as cut\n{MAKE}knl = assume(cut(knl, 'i', 2), 'n > 0')"
            ),
            vec!["split_iname(\"i\", 2)", "assume(\"n > 0\")"],
        ),
        (
            format!(
                "{MAKE}knl = knl.with_kernel(lp.split_iname(knl['loopy_kernel'], 'i', 4)).copy(target=lp.CTarget()).executor(ctx)"
            ),
            vec!["split_iname(\"i\", 4)"],
        ),
        (
            format!(
                "{MAKE}with pytest.raises(lp.LoopyError):\n    knl = lp.split_iname(knl, 'j', 2)\n{SPLIT}"
            ),
            vec!["split_iname(\"i\", 4)"],
        ),
    ];
    for (source, wanted) in cases {
        assert_eq!(titles(&clean(&source)), wanted, "{source}");
    }
}

#[test]
fn mistakes_in_a_call_are_named() {
    let mistakes = [
        ("lp.split_inam(knl, 'i', 4)", "did you mean `lp.split_iname`?"),
        ("lp.register_symbol_manglers(knl, [])", "does not have loopy's `register_symbol_manglers`"),
        ("lp.split_iname(knl, 'i', 4, iner_tag='l.0')", "did you mean `inner_tag`?"),
        ("lp.split_iname(knl, 'i')", "needs the argument `inner_length`"),
        ("lp.split_iname(knl, 'i', 4, inner_length=4)", "given twice"),
        ("lp.split_iname(knl, 'i', 4.5)", "expected an integer, found a float"),
        ("lp.split_iname(kn, 'i', 4)", "did you mean `knl`?"),
        ("lp.add_dtypes(knl, {'x': np.flaot32})", "did you mean `float32`?"),
    ];
    for (call, cause) in mistakes {
        let message = error_in(&format!("{MAKE}knl = {call}")).message.clone();
        assert!(message.contains(cause), "{call}: {message}");
    }
    for aside in ["lp.split_iname(knl, 'i', 4)", "other = lp.split_iname(knl, 'j', 4)"] {
        let script = clean(&format!("{MAKE}{aside}"));
        assert_eq!(
            script.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning).count(),
            1,
            "{aside}"
        );
    }
}

#[test]
fn host_code_is_passed_over_but_gives_sizes_and_types() {
    let host = [
        "import numpy as np",
        "n = 6",
        "x = np.random.rand(n, 2).astype(np.float32)",
        "evt, (y,) = knl(queue, x=x, n=n + 1)",
    ];
    let source = format!(
        "{}\n{}\n{}\nsizes = []\nsizes.append(4)\n{MAKE}knl = lp.split_iname(knl, 'i', sizes[0])\n{}",
        host[0], host[1], host[2], host[3]
    );
    let script = clean(&source);
    assert_eq!(script.passed_over.iter().map(|span| at(&source, *span)).collect::<Vec<_>>(), host);
    assert_eq!(script.given_values[0].1.as_int(), Some(7));
    assert_eq!(script.given_arrays, [("x".into(), Some(ir::kernel::Dtype::F32), Some(vec![6, 2]))]);

    let script =
        clean(&format!("{MAKE}ref = knl\n{SPLIT}lp.auto_test_vs_ref(ref, ctx, knl, parameters=dict(n=9))"));
    assert_eq!(script.given_values[0].1.as_int(), Some(9));
}

#[test]
fn a_long_loop_on_the_host_does_no_harm() {
    let check = "for i in range(1000):\n    for j in range(1000):\n        total = i * j\n";
    assert_eq!(clean(&format!("{MAKE}{}{SPLIT}", check.repeat(5))).steps.len(), 2);
}

#[test]
fn every_kind_of_excess_meets_a_limit() {
    let excesses = [
        "#".repeat(300_000),
        format!("x = {}", "(".repeat(5000)),
        format!("x = {}1", "-".repeat(5000)),
        format!("x = {}1", "1 + ".repeat(2000)),
        format!("x = {}1", "lambda: ".repeat(2000)),
        format!("x = a{}", ".b".repeat(2000)),
        format!("x = {}", "f'{".repeat(50)),
        (0..50).map(|depth| format!("{}if 1:\n", " ".repeat(depth))).collect(),
        "x = 0\nwhile True: x += 1".to_owned(),
        "def f(): return f()\nx = f()".to_owned(),
        "def f(): return [f() for _ in 'ab']\nx = f()".to_owned(),
        "x = 'ab' * 10**9".to_owned(),
        "x = [0] * 10**9".to_owned(),
        "x = list(range(10**18))".to_owned(),
        "x = 9**9**9".to_owned(),
        "x = f'{1:999999999}'".to_owned(),
        "x = 'a'\nfor _ in range(99): x += x".to_owned(),
        "x = []\nx.append(x)\nx = str(x)".to_owned(),
        "x = []\nfor _ in range(15000): x = [x]\nx = x == x".to_owned(),
    ];
    for source in excesses {
        assert_eq!(x_after(&source).unwrap_err().cause, Cause::Limit, "{:.60}", source);
    }
    assert_eq!(error_in(&format!("{MAKE}while True: knl = lp.assume(knl, 'n > 0')")).cause, Cause::Limit);
}

#[test]
fn no_prefix_of_a_script_panics_or_points_outside_it() {
    let source = "é = f'''{1!r:>{2}}\\N{x}\\u00e9''' % (a[1:, ...], {**b}) # é\r\nif é:\n\tknl = lp.make_kernel('{[i]: 0<=i<4}', 'y[i] = 1')\n";
    for (end, _) in source.char_indices() {
        for diagnostic in evaluate(&source[..end]).diagnostics {
            assert!(
                source[..end].get(diagnostic.span.start as usize..diagnostic.span.end as usize).is_some(),
                "{end}"
            );
        }
    }
}

/// Asserts the line of each warning, and some of its words.
#[track_caller]
fn warns(source: &str, wanted: &[(usize, &str)]) {
    let mut found = clean(source).diagnostics;
    found.retain(|it| it.severity == Severity::Warning);
    let fits = |(it, (line, words)): (&Diagnostic, &(usize, &str))| {
        it.span.line(source) == *line && it.message.contains(words)
    };
    assert!(found.len() == wanted.len() && found.iter().zip(wanted).all(fits), "{source}\n{found:?}");
}

const TILED: &str = "tiled = lp.split_iname(knl, 'i', 4)\n";

#[test]
fn the_subject_is_the_kernel_that_is_last_run_or_printed() {
    for (rest, steps) in [
        ("print(lp.generate_code_v2(tiled).device_code())", 1),
        ("print(knl)\nprint(tiled)", 1),
        ("evt, (y,) = tiled(queue, n=8)", 1),
        ("tiled.executor(ctx)(queue)", 1),
        ("lp.auto_test_vs_ref(knl, ctx, tiled)", 1),
        ("def go(k): k(queue)\ngo(tiled)", 1),
        ("print(tiled)\ntiled = lp.tag_inames(tiled, 'i_inner:unr')", 2),
        ("print(tiled)\nknl = lp.tag_inames(tiled, 'i_inner:unr')", 2),
        ("first, knl = knl, tiled\nknl(queue)\nfirst(queue)", 1),
        ("lp.get_op_map(tiled)", 0),
    ] {
        let source = format!("{MAKE}{TILED}{rest}");
        assert_eq!(titles(&clean(&source)).len(), steps, "{source}");
        warns(&source, &[]);
    }
    let failed = format!("{MAKE}tiled = lp.split_iname(knl, 'j', 4)\ntiled(queue)");
    assert_eq!(error_in(&failed).span.line(&failed), 2);
}

#[test]
fn other_kernels_and_steps_that_lead_nowhere_are_named() {
    warns(&format!("{MAKE}{TILED}tiled(queue)\nknl(queue)"), &[(3, "`tiled` is passed over")]);
    warns(&format!("{MAKE}{TILED}if has_gpu: tiled(queue)"), &[(3, "`tiled` is passed over")]);
    let two = format!("{MAKE}{TILED}tiled = lp.tag_inames(tiled, 'i_inner:unr')");
    warns(&two, &[(2, "`tiled`, is never used"), (3, "`tiled`, is never used")]);
    warns(&format!("{MAKE}kln = lp.split_iname(knl, 'i', 4)"), &[(2, "did you mean `knl`?")]);
    warns(&format!("{MAKE}{SPLIT}{MAKE}"), &[(1, "never used"), (2, "never used")]);
    warns(&format!("{MAKE}lp.split_iname(knl, 'i', 4)"), &[(2, "thrown away")]);
    warns(
        &format!("{MAKE}for size in 4, 8:\n  t = lp.split_iname(knl, 'i', size)\nknl = t"),
        &[(3, "`t`, is never used")],
    );
}

#[test]
fn a_step_with_no_effect_gets_a_warning() {
    let make = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < 8}', 'y[i, j] = x[i, j]\\nz[i] = 1 {id=z}')\n\
                knl = lp.prioritize_loops(lp.tag_inames(knl, 'i:g.0'), 'j, i')\n";
    for step in [
        "tag_inames(knl, 'i:g.0')",
        "tag_inames(knl, 'nothing*:unr', ignore_nonexistent=True)",
        "untag_inames(knl, 'j', 'UnrollTag')",
        "tag_array_axes(knl, 'x', 'c,c')",
        "tag_array_axes(knl, 'x', 'stride:8,stride:1')",
        "add_padding(knl, 'x', 0, 4)",
        "split_iname(knl, 'j', 4, within='id:z')",
        "prioritize_loops(knl, 'j')",
        "prioritize_loops(knl, 'j, i')",
        "expand_subst(knl)",
    ] {
        warns(&format!("{make}knl = lp.{step}"), &[(3, "no effect")]);
    }
    for step in ["add_padding(knl, 'x', 0, 3)", "set_options(knl, write_code=True)", "preprocess_kernel(knl)"]
    {
        warns(&format!("{make}knl = lp.{step}"), &[]);
    }
}

#[test]
fn a_misspelt_module_is_an_error_on_its_own_line() {
    for target in ["knl", "tiled"] {
        let source = format!("import pyopencl as cl\n{MAKE}{target} = pl.split_iname(knl, 'i', 4)\n{SPLIT}");
        let found = evaluate(&source).diagnostics;
        assert_eq!((found[0].span.line(&source), at(&source, found[0].span)), (3, "pl"));
        assert!(found[0].message.ends_with("did you mean `lp`?"), "{found:?}");
    }
}

#[test]
fn a_misspelt_temporary_is_pointed_out_and_a_similar_name_is_not() {
    let kernel = |statements: &str| {
        format!("knl = lp.make_kernel('{{[i]: 0 <= i < n}}', '''\n{}''')", statements.replace("; ", "\n"))
    };
    for (statements, meant) in [
        ("<> tmp = x[i]; y[i] = tpm", "`tmp`"),
        ("<> tmp = x[i]; y[i] = tmp*tpm", "`tmp`"),
        ("<> tmp = x[i]; y[i] = tmp*temp", "`tmp`"),
        ("<> tmp = x[i]; y[i] = tmp*tmpp", "`tmp`"),
        ("<> row[i] = x[i]; y[i] = roe[i]", "`row`"),
        ("<> total = x[i]; totla = total + 1; y[i] = total", "`total`"),
    ] {
        warns(&kernel(statements), &[(3, &format!("did you mean {meant}?"))]);
    }
    for statements in [
        "<> dx = x[i]; y[i] = dx*dy",
        "<> tmp1 = x[i]; y[i] = tmp1*tmp2",
        "<> val = vals[i]; y[i] = val",
        "<> sxy = x[i]; y[i] = sxy*syx",
        "<> rhoi = 1/rho; y[i] = rhoi",
    ] {
        warns(&kernel(statements), &[]);
    }
}

#[test]
fn html_entities_and_invisible_characters_are_named() {
    let script = format!("{MAKE}{SPLIT}");
    for (plain, damaged, place, words) in [
        ("< n", "&lt; n", "&lt;", "`<`"),
        ("'", "&#39;", "&#39;", "`'`"),
        ("'", "&quot;", "&quot;", "`\"`"),
        ("2*x[i]", "x[i] &amp; 1", "&amp;", "`&`"),
        ("2*x", "2*\u{200b}x", "\u{200b}", "zero-width space"),
        ("'i'", "'i\u{ad}'", "\u{ad}", "soft hyphen"),
        ("lp.split", "lp.\u{2060}split", "\u{2060}", "word joiner"),
    ] {
        let source = script.replace(plain, damaged);
        let error = error_in(&source);
        assert!(at(&source, error.span) == place && error.message.contains(words), "{source}{error:?}");
    }
    assert!(
        error_in(&format!("{MAKE}knl = lp.split_iname(knl, 'j', 4) # &lt;")).message.contains("no iname")
    );
}
