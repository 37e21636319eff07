use base::Cause;
use check::Verdict;
use front::import::script_from_c;

use crate::Document;

/// The text that an error points at, and its message.
fn refusal(source: &str) -> (&str, String) {
    let error = script_from_c(source).unwrap_err();
    (&source[error.span.start as usize..error.span.end as usize], error.message.clone())
}

#[test]
fn a_nest_keeps_its_order_and_gives_each_loop_an_iname() {
    let script = script_from_c(
        "for (i = 1; i < n; i++) { for (j = 0; j <= i; j += 2) a[i][j] += 1; for (j = n - 1; j > i; j--) b[j] = a[i][0]; }",
    );
    let expected = r#"knl = lp.make_kernel(
    ["{[i]: 1 <= i < n}",
     "{[j]: 0 <= j <= i and j % 2 = 0}",
     "{[j_down]: 0 <= j_down and i < n - j_down - 1}"],
    """
    for i
        for j
            a[i, j] = a[i, j] + 1
        end
        for j_down
            b[n - j_down - 1] = a[i, 0]
        end
    end
    """,
    [lp.ValueArg("n", np.int32),
     ...],
    seq_dependencies=True)
"#;
    assert_eq!(script.unwrap(), expected);
}

#[test]
fn comments_and_line_ends_change_nothing() {
    let clean = script_from_c("for (int i = 0; i < n; i++) y[i] = x[i];");
    let pasted = "\u{feff}/* größe ( */\r\n#pragma scop\r\n\tfor (int i = 0; i < n; i++) // ) x\r\n\t\ty[i] = x[i];\r\n";
    assert_eq!(script_from_c(pasted).unwrap(), clean.unwrap());
}

#[test]
fn a_condition_that_never_holds_gives_an_empty_loop() {
    let script = script_from_c("for (i = 0; i < n; i++) for (j = 0; j < j; j++) y[i] = 0;").unwrap();
    assert!(script.contains("{[j]: 0 <= j < j}"), "{script}");
}

#[test]
fn a_limit_that_ends_in_the_counter_is_not_joined_to_the_next() {
    let script = script_from_c("for (i = 0; 2*i < n + i && i < m; i++) y[i] = 0;").unwrap();
    assert!(script.contains("{[i]: 0 <= i and 2*i < n + i and i < m}"), "{script}");
}

#[test]
fn a_parameter_outlives_a_counter_of_its_name() {
    let script =
        script_from_c("void f(int i, int *y) { for (int i = 0; i < 4; i++) y[i] = 0; y[4] = i; }").unwrap();
    assert!(script.contains("y[4] = i_0") && script.contains("lp.ValueArg(\"i_0\", np.int32)"), "{script}");
}

#[test]
fn an_error_in_the_script_is_placed_in_the_c() {
    let deepest = "if (n > 0) y[i] = 0;";
    let source = format!("for (i = 0; i < n; i++) {}{deepest}", "if (n > 0) ".repeat(31));
    assert_eq!(refusal(&source).0, deepest);
}

#[test]
fn what_is_not_affine_is_pointed_at() {
    for (source, place, why) in [
        ("for (i = 0; i < n; i++) y[i] = x[col[i]];", "col[i]", "depends on data"),
        ("for (i = 0; i < n; i++) y[i*i] = 0;", "i*i", "no sum"),
        ("for (i = 0; i < n*n; i++) y[i] = 0;", "n*n", "no sum"),
        ("for (i = 0; i < minimum(n); i++) y[i] = 0;", "minimum(n)", "no sum"),
        ("for (i = 0; i < minimum(n, m, 3); i++) y[i] = 0;", "minimum(n, m, 3)", "no sum"),
        ("for (i = maximum(); i < n; i++) y[i] = 0;", "maximum()", "no sum"),
        ("for (i = 0; i < n; i++) y[minimum(i)] = 0;", "minimum(i)", "no sum"),
        ("for (i = 1; i < n; i *= 2) y[i] = 0;", "i *= 2", "by a constant"),
        ("for (i = 0; i < n; i++) { y[i] = 0; n--; }", "n", "changes as the nest runs"),
        ("for (i = 0; i > n; i++) y[i] = 0;", "i > n", "never ends"),
        ("for (i = 0; i < n; i++) { i++; }", "i", "can only be read"),
        ("for (i = 0; i < n; i++) y[i] = 0; y[i] = 1;", "i", "after its loop"),
        ("for (i = 0; i < n; i++) { if (y[i]) break; }", "break", "no place"),
        ("for (i = 0; i < n; i++) y[i] = rand();", "rand", "no math function"),
        ("for (i = 0; i < n; i++) for (j = 0; j < m; j++) y[i*n + j] = 0;", "i*n + j", "no sum"),
    ] {
        let (found, message) = refusal(source);
        assert!(found == place && message.contains(why), "{source}: `{found}`: {message}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nest = |value: String| format!("for (i = 0; i < n; i++) y[i] = {value};");
    for source in [
        nest("(".repeat(25) + "1" + &")".repeat(25)),
        nest("- ".repeat(201) + "1"),
        nest("a ? ".repeat(100) + "1"),
        nest("(-i)".to_owned() + &" / -3".repeat(20)),
        " ".repeat(32 << 10) + ";",
    ] {
        assert_eq!(script_from_c(&source).unwrap_err().cause, Cause::Limit);
    }
}

/// The verdict on running the imported loop `i` backwards.
fn reversed(source: &str) -> Verdict {
    let script =
        script_from_c(source).unwrap() + "knl = lp.affine_map_inames(knl, 'i', 'back', 'back = n - i')";
    Document::new(&script).check().steps[1].verdict
}

#[test]
fn a_scalar_that_the_c_leaves_behind_is_an_output() {
    let search = "for (i=0;i<n;i++) for (j=0;j<n;j++) if (a[i][j] > 0) found = i;";
    let squares = "for (i=0;i<n;i++) { t = x[i]; y[i] = t*t; }";
    for source in
        [search, &format!("int found; {search}"), squares, &format!("float t; void f(int n) {{ {squares} }}")]
    {
        assert_eq!(reversed(source), Verdict::Changes, "{source}");
    }
    for source in [format!("float t; {squares}"), format!("void f(int n) {{ float t; {squares} }}")] {
        assert_eq!(reversed(&source), Verdict::Preserves, "{source}");
    }
}

#[test]
fn a_kernel_with_no_output_preserves_nothing() {
    let source = "void f(int n, float *x) { float t; for (int i = 0; i < n; i++) t = x[i]; }";
    assert_eq!(reversed(source), Verdict::Unknown);
    let report = Document::new(&script_from_c(source).unwrap()).check();
    assert!(report.diagnostics.iter().any(|found| found.message.contains("writes no argument")));
}
