//! Hints work when they are followed to the letter.

#![allow(clippy::unwrap_used)]

use base::Diagnostic;
use check::{Fix, Hint, Verdict};

use crate::Document;

const STENCIL: &str = "for i, j\n a[i, j] = a[i - 1, j + 1]\nend";
const INTERCHANGE: &str = "knl = lp.prioritize_loops(knl, 'j, i')";
const GROUPS: &str = "knl = lp.split_iname(knl, 'i', 4, outer_tag='g.0', inner_tag='l.0')";

fn script(statements: &str, steps: &str) -> String {
    let domains = "['{[t]: 0 <= t < m}', '{[i]: 1 <= i < n}', '{[j]: 1 <= j < n}', '{[k]: 0 <= k < 4}']";
    format!("knl = lp.make_kernel({domains}, {statements:?})\n{steps}\n")
}

/// Those of the first step that is `changes`.
fn hints(source: &str) -> Vec<Hint> {
    let report = Document::new(source).check();
    let faulty = report.steps.iter().find(|step| step.verdict == Verdict::Changes);
    faulty.ok_or(format!("{source}{report:#?}")).unwrap().hints.clone()
}

/// The script after a reader has done what the hint says, if that is to add lines.
fn by_hand(source: &str, Fix { instruction, lines, .. }: &Fix) -> Option<String> {
    let number: usize = instruction.strip_prefix("Add after line ")?.parse().unwrap();
    let mut text: Vec<String> = source.lines().map(str::to_owned).collect();
    let above = text[number - 1].clone();
    let margin = &above[..above.len() - above.trim_start().len()];
    text.splice(number..number, lines.iter().map(|line| format!("{margin}{line}")));
    Some(text.join("\n") + "\n")
}

/// Follows each hint, and gives the lines of the one that repairs the step.
#[track_caller]
fn repair(source: &str) -> String {
    let fixes: Vec<Fix> = hints(source).into_iter().filter_map(|hint| hint.fix).collect();
    for fix in &fixes {
        assert_eq!(by_hand(source, fix).as_ref().unwrap_or(&fix.script), &fix.script);
        assert!(fix.lines.iter().all(|line| fix.script.contains(line)), "{fix:#?}");
        let report = Document::new(&fix.script).verdicts();
        assert!(!report.diagnostics.iter().any(Diagnostic::is_error), "{fix:#?}{report:#?}");
        assert!(report.steps.iter().all(|step| step.verdict != Verdict::Unknown), "{fix:#?}");
    }
    let repair = fixes.iter().find(|fix| !fix.accepts);
    repair.ok_or(format!("{source}{:#?}", hints(source))).unwrap().lines.join("\n")
}

#[test]
fn each_kind_of_fault_gets_a_repair() {
    let tiles = "knl = lp.split_iname(knl, 'i', 4)\nknl = lp.split_iname(knl, 'j', 4)\n\
                 knl = lp.prioritize_loops(knl, 'i_outer, j_outer, i_inner, j_inner')";
    let both_ways = "for i, j\n a[i, j] = a[i - 1, j] + a[i, j - 1]\nend";
    let jacobi = "for t\n for i\n  y[i] = x[i - 1] + x[i + 1] {id=out, dep=*}\n end\n \
                  for j\n  x[j] = y[j - 1] + y[j + 1] {id=back, dep=out}\n end\nend";
    let copied = "for i, k\n y[i] = y[i] + k {id=add}\n w[i, k] = y[i] {dep=add}\nend";
    let cases = [
        (STENCIL, INTERCHANGE, "\"j_skewed = i + j\""),
        ("for i, j\n a[i, j] = a[i - 1, j + 2] + j_skewed\nend", INTERCHANGE, "\"j_skewed_0 = 2*i + j\""),
        (STENCIL, tiles, "rename_iname(knl, \"j_skewed\", \"j\")"),
        (
            "for t, i, j\n a[i, j] = a[i - 1, j + 1] + a[i + 1, j - 1]\nend",
            "knl = lp.prioritize_loops(knl, 'j, i, t')",
            "\"j_skewed = i + j",
        ),
        ("x[i] = y[i]\nz[j] = x[j + 2]", "knl = lp.rename_iname(knl, 'j', 'i', existing_ok=True)", "= j + 2"),
        (
            "for k\n <> s = x[0] + k\n a[0] = 2*a[0] + s {id=use}\nend",
            "knl = lp.duplicate_inames(knl, 'k', 'id:use')",
            "privatize_temporaries_with_inames(knl, \"k\"",
        ),
        ("for i, j\n a[i, j] = a[i - 1, j]\nend", "knl = lp.tag_inames(knl, 'i:g.0')", "\"j:g.0\""),
        ("for i, j\n a[i, j] = a[i - 1, j]\nend", GROUPS, "lp.split_iname(knl, \"j\", 4"),
        (both_ways, "knl = lp.tag_inames(knl, 'i:g.0')", "within_inames=\"j\""),
        (both_ways, "knl = lp.tag_inames(knl, 'j:g.0')", "within_inames=\"i\""),
        (
            "x[i] = y[i] {id=w}\nz[j] = x[n - j] {id=r}",
            "knl = lp.tag_inames(knl, 'i:g.0, j:g.0')",
            "\"id:w\", \"id:r\"",
        ),
        (jacobi, "knl = lp.tag_inames(knl, 'i:g.0, j:g.0')", "\"id:out\", \"id:back\", within_inames=\"t\""),
        (
            jacobi,
            "knl = lp.fix_parameters(knl, n=8)\nknl = lp.tag_inames(knl, 'i:l.0, j:l.0')",
            "within_inames=\"t\")\nknl = lp.add_barrier",
        ),
        (copied, "knl = lp.buffer_array(knl, 'y', [], within='id:add', default_tag=None)", "lp.buffer_array"),
        ("for i, k\n w[k] = w[k] + x[i]\nend", "knl = lp.add_prefetch(knl, 'w', 'i, k')", "\"w\", \"k\""),
        ("s[0] = s[0] + x[i]", GROUPS, "s[0] = s[0] + x[i] {atomic}"),
        ("s[0] = s[0] + x[i] {id=add}", GROUPS, "{id=add, atomic}"),
    ];
    let found = cases.map(|(statements, steps, expected)| (repair(&script(statements, steps)), expected));
    let missed = Vec::from_iter(found.iter().filter(|(lines, expected)| !lines.contains(expected)));
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_hint_is_written_in_the_words_of_its_script() {
    let make = format!("loopy.make_kernel('{{[i, j]: 1 <= i, j < n}}', {STENCIL:?})");
    let source = format!(
        "import loopy\ndef make():\n    plain = {make}\n    # Columns first.\n    \
         turned = loopy.prioritize_loops(plain, 'j, i')\n    return turned\nknl = make()\n"
    );
    assert!(repair(&source).starts_with("plain = loopy.affine_map_inames(plain, "));
    assert!(hints(&source)[0].to_string().contains(". Add after line 4:\n    plain = "));

    let formatted =
        |statement| format!("c = 2\nknl = lp.make_kernel('{{[i]: 0 <= i < n}}', f'{statement}')\n{GROUPS}\n");
    assert!(repair(&formatted("s[0] = s[0] + x[i]*{c}")).ends_with("{c} {{atomic}}"));
    assert!(repair(&formatted("s[0] = s[0] + x[i] {{id=add}}")).ends_with("{{id=add, atomic}}"));
}

#[test]
fn a_remedy_that_does_not_work_is_not_shown() {
    let repairs = |statements, steps: &str| {
        hints(&script(statements, steps)).iter().flat_map(|hint| &hint.fix).any(|fix| !fix.accepts)
    };
    let (columns, tag) = ("for i, j\n a[i, j] = a[i - 1, j]\nend", "knl = lp.tag_inames(knl, 'i:g.0')");
    // A later step names a loop that only the faulty split makes, so the split must stay.
    let renamed = format!("{GROUPS}\nknl = lp.rename_iname(knl, 'i_inner', 'lane')");
    assert!(!repair(&script(columns, &renamed)).contains("split_iname"));
    // No skew makes a reversal legal.
    assert!(!repairs(STENCIL, "knl = lp.affine_map_inames(knl, 'i', 'back', 'back = n - i')"));
    // A barrier would mend the first statement's race, but not the second's.
    assert!(!repairs("x[i] = y[i] {id=w}\nz[i] = x[n - i] + z[i - 1] {dep=w}", tag));
}

#[test]
fn a_wavefront_of_tiles_is_given_its_barrier() {
    let steps = "knl = lp.split_iname(knl, 'i', 4)\nknl = lp.split_iname(knl, 'j', 4)\n\
                 knl = lp.affine_map_inames(knl, 'i_outer', 'wave', 'wave = i_outer + j_outer')\n\
                 knl = lp.prioritize_loops(knl, 'wave, j_outer, i_inner, j_inner')\n\
                 knl = lp.tag_inames(knl, 'j_outer:g.0')";
    let lines = repair(&script("for i, j\n a[i, j] = a[i - 1, j] + a[i, j - 1]\nend", steps));
    assert_eq!(lines, "knl = lp.add_barrier(knl, \"id:insn\", within_inames=\"wave\")");
}

#[test]
fn a_histogram_is_made_atomic() {
    let source = format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < n}}', 'count[key[i]] = count[key[i]] + 1',\n  \
         [lp.GlobalArg('count', np.int32, shape=16), lp.GlobalArg('key', np.int32, shape='n'), ...])\n{GROUPS}\n"
    );
    assert_eq!(repair(&source), "count[key[i]] = count[key[i]] + 1 {atomic}");
    assert!(hints(&source).iter().flat_map(|hint| &hint.fix).all(|fix| !fix.accepts));
    let scaled = source.replace("= count", "= 2*count");
    assert!(hints(&scaled).iter().all(|hint| hint.fix.is_none()));
}

#[test]
fn a_change_may_be_accepted_beside_its_repair() {
    let source =
        script("a[i, j] = a[i - 1, j + 1]", &format!("{INTERCHANGE}\nknl = lp.split_iname(knl, 'i', 4)"));
    repair(&source);
    let [_, accepting] = &hints(&source)[..] else { unreachable!("{:#?}", hints(&source)) };
    assert!(accepting.to_string().ends_with("Add after line 2:\n    knl = ls.define(knl)"), "{accepting}");
}
