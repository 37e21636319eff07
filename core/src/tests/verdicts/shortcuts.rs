//! The edges of the shortcuts that keep a verdict cheap. Each step here would pass if one went a little too far.

use check::Verdict::{Changes, Preserves};

use super::judged;
use super::scripts::{GROUPS, expect, script};

const INTERCHANGE: &str = "prioritize_loops(knl, 'j,i')";

#[test]
fn a_statement_that_lags_in_a_shared_loop_is_compared_with_the_whole_loop() {
    let body = "for i; y[i] = x[i] {id=w, dep=*}; x[i + 1] = z[i] {id=r, dep=w}; end";
    let broken_by = |lag: i64| {
        let shift = format!("affine_map_inames(knl, 'p', 'q', 'q = p + {lag}')");
        let apart = "duplicate_inames(knl, 'i', within='id:r', new_inames='p')";
        let steps = [apart, &shift, "rename_iname(knl, 'q', 'i', existing_ok=True)"];
        judged(&script(body, &steps)).steps[3].broken_by()
    };
    assert_eq!([0, 1].map(broken_by), [None, Some(1)]);
}

#[test]
fn a_statement_can_race_with_one_that_the_step_leaves_alone() {
    let source = "
knl = lp.make_kernel('{[i, j]: 0 <= i, j < 4}', ['x[i] = 1', 'y[j] = x[0]'])
knl = lp.tag_inames(knl, 'i:l.0')
knl = lp.tag_inames(knl, 'j:l.0')
";
    let verdicts: Vec<_> = judged(source).steps.iter().map(|step| step.verdict).collect();
    assert_eq!(verdicts[1..], [Preserves, Changes]);
}

#[test]
fn a_race_is_remembered_while_later_steps_touch_other_nests() {
    let body = "x[i] = x[i - 1] {id=w}; ... gbarrier {id=b, dep=w}; z[j] = y[j] {dep=b}";
    let report = expect(body, &[(GROUPS, Changes), ("split_iname(knl, 'j', 2)", Preserves)]);
    assert_eq!(report.steps[2].broken_by(), Some(1));
}

#[test]
fn a_value_is_followed_out_of_the_nest_that_changed() {
    let body = |rest| format!("for i; <int32> t = x[i] {{id=w}}; y[i] = t {{id=r, dep=w}}; end; {rest}");
    let reverse = "affine_map_inames(knl, 'i', 'p', 'p = n - i')";
    expect(&body("z[j] = 1 {dep=r}"), &[(reverse, Preserves)]);
    expect(&body("z[j] = t {dep=r}"), &[(reverse, Changes)]);
}

#[test]
fn one_statement_among_many_that_are_alike_decides() {
    let alike = "a[i, j] = a[i, j] + 1; ".repeat(3);
    let body = |odd| {
        let lines = format!("{alike}{odd}; {alike}");
        let chained = lines.split_terminator("; ").zip(1..).map(|(line, at)| match at {
            1 => format!("{line} {{id=s1, dep=*}}; "),
            _ => format!("{line} {{id=s{at}, dep=*s{}}}; ", at - 1),
        });
        format!("for i; for j; {}end; end", chained.collect::<String>())
    };
    expect(&body("a[i, j] = a[i - 1, j - 1]"), &[(INTERCHANGE, Preserves)]);
    expect(&body("a[i, j] = a[i - 1, j + 1]"), &[(INTERCHANGE, Changes)]);
    expect(&body("a[i, j] = a[i, j - 1]"), &[(GROUPS, Preserves)]);
    expect(&body("a[i, j] = a[i - 1, j]"), &[(GROUPS, Changes)]);
}

#[test]
fn a_barrier_tells_apart_statements_that_are_otherwise_alike() {
    let races = |lines: &str| {
        let source = format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < 4}}', 'for i; {lines}; end'.replace(';', '\\n'), seq_dependencies=True)\n\
             knl = lp.tag_inames(knl, 'i:l.0')\n"
        );
        judged(&source).steps[1].witness.is_some()
    };
    let (write, read, wait) = ("x[i] = 1", "y[i] = x[3 - i]", "... lbarrier");
    assert!(!races(&[write, wait, read, wait, write, wait, read, wait, write].join("; ")));
    assert!(races(&[write, wait, read, wait, write, read, wait, read, wait, write].join("; ")));
}

#[test]
fn constants_and_strides_keep_apart_only_what_never_meets() {
    let lanes = "tag_inames(knl, 'k:l.0')";
    expect("w[k, 0] = w[3 - k, 1]", &[(lanes, Preserves)]);
    expect("w[k, 0] = w[3 - k, k // 2]", &[(lanes, Changes)]);
    expect("w[2*k] = w[2*k + 3]", &[(lanes, Preserves)]);
    expect("w[2*k + 1] = w[7 - 4*(k // 2)]", &[(lanes, Changes)]);
    expect("w[2*k] = w[k + 1]", &[(lanes, Changes)]);
    expect("w[2*k] = w[4]", &[(lanes, Changes)]);
}
