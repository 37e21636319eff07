use ir::kernel::{Expr, Kernel};

use front::script::Script;

use crate::Document;

const LINE: &str = "'{[i]: 0 <= i < n}'";
const SQUARE: &str = "'{[i, j]: 0 <= i, j < n}'";

/// With the whole library.
pub fn evaluate(source: &str) -> Script {
    Document::default().script.edited(source)
}

/// The kernel that a script ends with.
pub fn made(script: &str) -> Kernel {
    let mut script = evaluate(script);
    assert!(!script.diagnostics.iter().any(|it| it.is_error()), "{:?}", script.diagnostics);
    Kernel::clone(&script.steps.pop().unwrap().kernel)
}

/// Checks that a script draws a message with these words, at a place that starts with this text.
pub fn says(script: &str, words: &str, place: &str) {
    let diagnostics = evaluate(script).diagnostics;
    let found = diagnostics.iter().find(|it| it.message.contains(words));
    let span = found.unwrap_or_else(|| panic!("{script}: {diagnostics:?}")).span;
    assert!(
        script[span.start as usize..].starts_with(place),
        "{script}: at {}",
        &script[span.start as usize..]
    );
}

/// Each statement as `id(inames) text <dependencies>`.
pub fn listed(kernel: &Kernel) -> Vec<String> {
    let line = |it: &ir::kernel::Statement| {
        format!("{}({}) {it} <{}>", it.id, it.inames.join(","), it.depends_on.join(","))
    };
    kernel.statements.iter().map(line).collect()
}

/// The variables with their shapes: `a[n, ?] n`.
pub fn shapes(kernel: &Kernel) -> String {
    let variables = kernel.variables.iter().map(|variable| {
        let lengths: Vec<String> = variable
            .axes
            .iter()
            .map(|axis| axis.length.as_ref().map_or("?".into(), Expr::to_string))
            .collect();
        if lengths.is_empty() {
            variable.name.to_string()
        } else {
            format!("{}[{}]", variable.name, lengths.join(", "))
        }
    });
    variables.collect::<Vec<_>>().join(" ")
}

fn script(domains: &str, rest: &str) -> String {
    format!("knl = lp.make_kernel({domains}, {rest})")
}

#[test]
fn shapes_run_to_the_largest_index() {
    for (domains, rest, expected) in [
        (LINE, "'b[i + 3] = a[2*i + 1] + c[i % 4] + d[e[i]]'", "a[2*n] b[n + 3] c[4] d[?] e[n] n"),
        (LINE, "'b[i] = a[0] + (a[i + 1] if i + 1 < n else 0)'", "a[n + 1] b[n] n"),
        (LINE, "'b[(i + 1) % n] = a[i // 2]'", "a[(n + 1) // 2] b[n] n"),
        ("'{[i, j]: 0 <= j < i < n}'", "'a[i, j] = 1'", "a[n, n - 1] n"),
        ("'{[i]: 0 <= i < n and i < 10}'", "'a[i] = 1'", "a[10] n"),
        ("'{[i]: 0 <= i < n <= 10}'", "'a[i] = 1'", "a[n] n"),
        ("'{[i, j]: 0 <= i < n and 0 <= j < m}'", "'s[i, j] = a[i] + a[j]'", "a[maximum(n, m)] m n s[n, m]"),
        (LINE, "'b[i] = a[i] + a[3]', assumptions='n >= 4'", "a[n] b[n] n"),
        (LINE, "'b[i] = s*a[i]', ['s, ...', lp.GlobalArg('b', shape='2*m')]", "s b[2*m] a[n] m n"),
    ] {
        assert_eq!(shapes(&made(&script(domains, rest))), expected, "{rest}");
    }
}

#[test]
fn an_automatic_stride_does_not_overlap_a_given_one() {
    let rest = "'a[i, j] = 1', [lp.GlobalArg('a', shape=(4, 3), dim_tags='stride:auto,stride:1'), ...]";
    let strides = made(&script(SQUARE, rest)).variables[0].strides().unwrap().strides;
    assert_eq!(strides, [Expr::int(3), Expr::int(1)]);
}

#[test]
fn temporaries_start_at_zero() {
    let kernel = made(&script("'{[i, j]: 2 <= i, j < 6}'", "['<> t[i] = i', 'a[j] = t[j]']"));
    assert_eq!(shapes(&kernel), "t[4] a[6]");
    assert_eq!(listed(&kernel), ["insn(i) t[i - 2] = i <>", "insn_0(j) a[j] = t[j - 2] <insn>"]);
}

#[test]
fn inames_are_inherited_outside_for_blocks() {
    let kernel = made(&script(
        SQUARE,
        "['<> t = a[i]', 'b[j] = t {id=insn_0}', 'for j', 'c[j] = t', 'end', 'for j, i', 'd[i, j] = 0', 'end']",
    ));
    assert_eq!(
        listed(&kernel),
        [
            "insn(i) t = a[i] <>",
            "insn_0(i,j) b[j] = t <insn>",
            "insn_1(j) c[j] = t <insn>",
            "insn_2(j,i) d[i, j] = 0 <>"
        ]
    );
    assert_eq!(format!("{:?}", kernel.nestings), "[[j, i]]");
}

#[test]
fn a_computed_bound_stays_in_its_own_loop() {
    let kernel =
        made(&script("['{[j]: 0 <= j < m}', '{[i]: 0 <= i < n}']", "['<> m = counts[i]', 'a[j] = 1']"));
    assert_eq!(listed(&kernel), ["insn(i) m = counts[i] <>", "insn_0(i,j) a[j] = 1 <insn>"]);
    let together =
        made(&script("'{[i, j]: 0 <= i < n and 0 <= j < m}'", "['<> m = counts[i]', 'a[i] = sum(j, b[j])']"));
    assert!(together.statements.iter().all(|statement| !statement.domain.mentions(&"m".into())));
}

#[test]
fn min_reduces_only_over_an_iname_that_has_no_value() {
    let kernel = made(&script(SQUARE, "['r := x[i]', 'a[i] = min(j, b[j]) + max(i, 3) + min(r, 1, 2)']"));
    assert_eq!(
        listed(&kernel),
        ["insn(i) a[i] = min(j, b[j]) + maximum(i, 3) + minimum(minimum(r(), 1), 2) <>"]
    );
}

#[test]
fn dependencies_follow_attributes_and_single_writers() {
    let statements = "['a[i] = 1 {id_prefix=s}', 'b[i] = a[i] {id_prefix=s, dep=*}', 'c[i] = 2 {dep=s*, dup=i}', 'd[i] = b[i] {dep_query=writes:a}']";
    let expected = [
        "s(i) a[i] = 1 <>",
        "s_0(i) b[i] = a[i] <>",
        "insn(i_0) c[i_0] = 2 <s,s_0>",
        "insn_0(i) d[i] = b[i] <s,s_0>",
    ];
    assert_eq!(listed(&made(&script(LINE, statements))), expected);
    let in_sequence = made(&script(LINE, "['b[i] = a[i]', 'a[i] = 0'], seq_dependencies=True"));
    assert_eq!(listed(&in_sequence), ["insn(i) b[i] = a[i] <>", "insn_0(i) a[i] = 0 <insn>"]);
}

#[test]
fn matches_pick_statements() {
    let base = script(
        SQUARE,
        "['a[i] = x[i] {id=load_a, tags=t}', 'b[j] = x[j] {id=load_b}', 'c[i] = a[i] {id=use}']",
    );
    for (pattern, expected) in [
        ("id:load_* and not writes:a", "load_b"),
        ("tag:t or (reads:a and iname:i)", "load_a use"),
        ("in_kernel:loopy* and not not iname:j", "load_b"),
        ("id:use > ... > id:f", "use"),
    ] {
        let kernel = made(&format!("{base}\nknl = lp.set_instruction_priority(knl, '{pattern}', 1)"));
        let chosen: Vec<&str> =
            kernel.statements.iter().filter(|it| it.priority == 1).map(|it| it.id.as_str()).collect();
        assert_eq!(chosen.join(" "), expected);
    }
}

#[test]
fn fixing_a_parameter_reaches_shapes_and_is_remembered() {
    let kernel = made(
        &(script(SQUARE, "'a[i] = s*sum(j, b[n*i + j])'") + "\nknl = lp.fix_parameters(knl, n=3, s=0.5)"),
    );
    assert_eq!(
        (shapes(&kernel), listed(&kernel)),
        ("a[3] b[?]".to_owned(), vec!["insn(i) a[i] = 0.5*sum(j, b[3*i + j]) <>".to_owned()])
    );
    assert_eq!(kernel.assumptions.contains(&|_| Some(4)), Some(false));
}

#[test]
fn einsum_and_copy_kernels_have_loopys_names() {
    let einsum = made("knl = lp.make_einsum('ij,j->i', ('a', 'x'))");
    assert_eq!(
        (einsum.name.as_str(), shapes(&einsum).as_str()),
        ("einsum2to1_kernel", "Ni Nj a[Ni, Nj] out[Ni] x[Nj]")
    );
    assert_eq!(shapes(&made("knl = lp.make_copy_kernel('f,f')")), "input[n0, n1] n0 n1 output[n0, n1]");
    says("knl = lp.make_einsum('ij->k', ('a',))", "must occur once", "'ij->k'");
}

#[test]
fn mistakes_and_departures_are_reported_at_their_places() {
    for (rest, words, place) in [
        ("'a[i] = b[i] + b[i, j]'", "with 2 indices here", "b[i, j]"),
        ("'a[i, j] = 1', [lp.GlobalArg('a', shape='n'), ...]", "has 1 axis", "a[i, j]"),
        ("'a[i] = a + 1'", "needs a subscript", "a + 1"),
        ("'a[:] = b[:]'", "a slice can only", ":]"),
        ("'i = 1'", "is an iname", "i = 1"),
        ("'s = 1', [lp.ValueArg('s'), ...]", "passed by value", "s = 1"),
        ("'a[i] = 1 {dep=lod}'", "no statement with the id", "lod"),
        ("'a[i] = sum(k, 1)'", "no iname `k`", "sum"),
        ("'a[i] = sum(i, b[i])'", "inside a loop over `i`", "sum"),
        ("['<> t = a[i]', 'a[i] = b[i]', 'b[i] = t']", "form a cycle", "<> t"),
        ("['b[i] = a[i]', 'a[i] = 0']", "its only writer", "b[i]"),
        ("['<> t[c[i]] = 1']", "the shape of `t`", "t[c"),
        ("['f(x) := f(x)', 'a[i] = f(1)']", "rules expanded", "f(1)"),
        ("'a[i] = 1', assumptions='n < 0 < n'", "no sizes satisfy", "'n < 0"),
        ("'a[i] = 1', [lp.GlobalArg('a', dim_tags='c,q'), ...]", "not a dim tag", "q'"),
        ("'a[i] = 1', [lp.GlobalArg('a', shape='i'), ...]", "not a value argument", "i')"),
        ("'a[i] = 1', [lp.GlobalArg('a', shape=-3), ...]", "negative length", "-3"),
        ("'a[i] = i*(i + 1)//2'", "loopy reads it as", "i*("),
        ("'a[i] = 0 != (i & 1)'", "loopy reads it as `(0 != i) & 1`", "0 != "),
        ("'a[i, j] = 1', preambles=[('p', '#define X')]", "is ignored", "[('p'"),
    ] {
        says(&script(SQUARE, rest), words, place);
    }
    says(&script("'{[y, x]: 1 <= y, x < n}'", "'a[y, x] = a[y - 1, x + 1]'"), "alphabetical", "a[y, x]");
    let settled = script("'{[y, x]: 1 <= y, x < n}'", "'a[y, x] = a[y - 1, x + 1]'");
    assert_eq!(evaluate(&format!("{settled}\nknl = lp.prioritize_loops(knl, 'y, x')")).diagnostics, []);
    assert!(
        evaluate(&script("'{[y, x]: 1 <= y, x < n}'", "'a[y, x] = a[y - 1, x] + a[y, x - 1]'"))
            .diagnostics
            .is_empty()
    );
}

#[test]
fn a_rule_cannot_have_the_name_of_a_loop_or_a_size() {
    for rule in ["n(x)", "i(x)"] {
        let script = format!("knl = lp.make_kernel('{{[i]: 0 <= i < n}}', ['{rule} := 2*x', 'a[i] = 1'])");
        says(&script, "cannot be a rule too", rule);
    }
}

#[test]
fn the_iname_of_a_reduction_takes_no_subscript() {
    says(&format!("knl = lp.make_kernel({SQUARE}, 'y[i] = sum(j, j[i])')"), "`j` is an iname", "j[i]");
}

#[test]
fn a_wide_domain_is_taken_nest_by_nest() {
    let script = |bound: &str| {
        format!(
            "nests = range(150)
names = ', '.join(f'r{{k}}' for k in nests) + ', ' + ', '.join(f'c{{k}}' for k in nests)
bounds = ' and '.join(f'0 <= c{{k}} <= r{{k}} < {bound}' for k in nests)
knl = lp.make_kernel('{{[%s]: %s}}' % (names, bounds), [f'y[{{k}}] = c{{k}} + r{{k}} + r0' for k in nests])"
        )
    };
    let kernel = made(&script("{\"m\" if k == 9 else \"n\"}"));
    let statement = &kernel.statements[5];
    assert_eq!(statement.inames.join(","), "r0,r5,c5");
    // A nest that is empty leaves the whole domain empty.
    let runs = |m| {
        statement
            .domain
            .contains(&|name| Some([(m, "m"), (1, "n")].iter().find(|it| name == it.1).map_or(0, |it| it.0)))
    };
    assert_eq!([runs(0), runs(1)], [Some(false), Some(true)]);
    let tied = evaluate(&script("r0 + 1")).diagnostics;
    assert!(tied[0].message.contains("ties more than 256 inames"), "{tied:?}");
}
