mod files;
mod mutants;
mod openmp;

use base::Cause;
use check::Verdict;

use crate::{Document, Language, Result, STACK_BYTES, script_from};

fn script_from_c(source: &str) -> Result<String> {
    script_from(Language::C, source)
}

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
     "{[j]: 0 <= j <= i and j mod 2 = 0}",
     "{[j_down]: 0 <= j_down < n - i - 1}"],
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
    let clean = script_from_c("#define n 100\nfor (int i = 0; i < n; i++) y[i] = x[i];");
    assert!(clean.as_ref().unwrap().contains("\"n\": 100"));
    let pasted = "\u{feff}/* größe ( */\r\n#define n 1\\\r\n00\r\n#pragma scop\r\n\tfor (int i = 0; i < n; i++) // ) x\r\n\t\ty[i] = x[i];\r\n";
    for pasted in
        [pasted, &pasted.replace('\n', ""), &pasted.replace(' ', "\u{a0}"), &format!("```c\n{pasted}```\n")]
    {
        assert_eq!(script_from_c(pasted), clean);
    }
}

#[test]
fn a_condition_that_never_holds_gives_an_empty_loop() {
    let script = script_from_c("for (i = 0; i < n; i++) for (j = 0; j < j; j++) y[i] = 0;").unwrap();
    assert!(script.contains("{[j]: 0 <= j < 0}"), "{script}");
}

#[test]
fn each_limit_is_solved_for_the_counter() {
    let script = script_from_c("for (i = 0; 2*i < n + i && i < m; i++) y[i] = 0;").unwrap();
    assert!(script.contains("{[i]: 0 <= i < n and i < m}"), "{script}");
}

#[test]
fn a_parameter_keeps_its_name_beside_a_counter_of_that_name() {
    let script =
        script_from_c("void f(int i, int *y) { for (int i = 0; i < 4; i++) y[i] = 0; y[4] = i; }").unwrap();
    assert!(script.contains("y[i_0] = 0") && script.contains("y[4] = i\n"), "{script}");
}

#[test]
fn an_error_in_the_script_is_placed_in_the_c() {
    let deepest = "if (n > 0) y[i] = 0;";
    let source = format!("for (i = 0; i < n; i++) {}{deepest}", "if (n > 0) ".repeat(31));
    assert_eq!(refusal(&source).0, deepest);
}

#[test]
fn a_loop_that_does_not_count_is_pointed_at() {
    for (source, place, why) in [
        ("for (i = 0; i < min(n); i++) y[i] = 0;", "min(n)", "other arguments"),
        ("for (i = 0; i < n; i += w[i]) y[i] = 0;", "i += w[i]", "by a constant"),
        ("while (x[0] > 1) x[0] /= 2;", "x[0] > 1", "by a constant"),
        ("for (i = 0; i < n; i++) { y[i] = 0; n -= w[i]; }", "i < n", "no bound"),
        ("for (i = 0; i > n; i++) y[i] = 0;", "i > n", "never ends"),
        ("for (i = 0; i != n; i += 2) y[i] = 0;", "i != n", "never ends"),
        ("int w[9], *p = w; for (i = 0; i < w[0]; i++) p[i] = 0;", "i < w[0]", "its own bound"),
        ("again: y[0] += 1; if (y[0] < 9) goto again;", "goto again;", "only lead forwards"),
        ("for (i = 0; i < n; i++) y[i] = rand();", "rand()", "no math function"),
        ("for (i = 0; i < n; i++) { y[i] = 0; printf(\"}\"); }", "printf(\"}\")", "cannot be called here"),
        ("for (unsigned i = n; i >= 0; i--) y[i] = 0;", "i >= 0", "wrap"),
        ("for (long j = 0; j < 5000000000; j += 500000000) y[0] += 1;", "5000000000", "range of an `int`"),
        ("for (char i = 0; i < n; i++) y[i] = 0;", "i < n", "range of its type"),
        (
            "for (unsigned i = 4000000000; i < 4000000009; i++) y[0] += 1;",
            "unsigned i = 4000000000;",
            "range of an `int`",
        ),
    ] {
        let (found, message) = refusal(source);
        assert!(found == place && message.contains(why), "{source}: `{found}`: {message}");
    }
}

#[test]
fn what_would_be_a_guess_is_refused() {
    let each = |before: &str, body: &str| format!("{before}\nfor (int i = 0; i < n; i++) {{ {body} }}");
    let within = |before: &str, body: &str| {
        format!("{before}\nvoid f(int n, float *y, float *z) {{ for (int i = 0; i < n; i++) {{ {body} }} }}")
    };
    for (source, place, why) in [
        (each("", "y[i] = WCHAR_MAX;"), "WCHAR_MAX", "not declared"),
        (each("", "y[i] = SCALE;"), "SCALE", "not declared"),
        (within("", "y[i] = alpah;"), "alpah", "not declared"),
        (within("#include <math.h>", "y[i] = x[i];"), "x", "not declared"),
        (within("#include \"own.h\"", "y[i] = gain;"), "gain", "`own.h` was not found"),
        (within("#include \"own.h\"", "real t = 1; y[i] = t;"), "t = 1", "`own.h` was not found"),
        (within("#include \"own.h\"\n#ifndef K\n#define K 2\n#endif", "y[i] = K;"), "K", "missing `own.h`"),
        (within("#include \"own.h\"", "\n#ifdef FAST\n#endif\ny[i] = 1;"), "#ifdef FAST", "missing `own.h`"),
        (each("", "y[i] = 1.0L;"), "1.0L", "no integer"),
        (each("long double s;", "y[i] = s;"), "s", "no type like"),
        (each("typedef float v4 __attribute__((vector_size(16)));", "y[i] = 0;"), "vector_size", "no type"),
        (each("", "y[i] = (a[i] + b[i]) % 2;"), "(a[i] + b[i]) % 2", "takes integers"),
        (within("", "y[i] = z[i]; float *t = y; y = z; z = t;"), "y = z", "pointer hides"),
        (within("", "float *p = y; if (i > 2) p = z; p[i] = 1;"), "p", "pointer hides"),
        (within("", "y[i] = 1; int *p = (int *)y; p[i] = 1;"), "y", "another type"),
        (within("", "float *p; if (i == 0) p = z; y[i] = p[i]; p = y;"), "p = y", "pointer hides"),
        (
            within(
                "float t;",
                "\n#pragma omp parallel for private(t)\nfor (int j = 0; j < n; j++) y[j] = t;",
            ),
            "for (int j = 0; j < n; j++) y[j] = t;",
            "no value",
        ),
        (
            within(
                "float t;",
                "\n#pragma omp parallel for private(t)\nfor (int j = 0; j < n; j++) y[j] = t = 1; z[i] = t;",
            ),
            "t",
            "last value",
        ),
        (each("", "int w[2] = {1, 2, 3};"), "{1, 2, 3}", "does not fit"),
        (each("#if N >\n#endif", ""), "#if N >", "no constant"),
        (each("#ifdef N", ""), "#ifdef N", "no `#endif`"),
        (each("#error give N", ""), "#error give N", "give N"),
        (each("#define AT(i, j) i\n", "y[AT(i)] = 0;"), "AT(i)", "takes 2 arguments"),
        (each("int f(int x) { return f(x); }", "y[i] = f(i);"), "f(x)", "levels of calls"),
        (each("int f(int x) { return x + m; }", "y[i] = f(i);"), "m", "not declared"),
        ("void f() { y[0] = 1; } void g() { y[0] = 2; }".into(), "g", "second function"),
        ("void f(float *y) { scramble(y); y[0] = 1; }".into(), "scramble(y)", "not defined"),
        (each("#define K\u{200b} 2", "y[i] = K;"), "\u{200b}", "zero-width space"),
        (each("", "y[i] = x[i] &lt; 2;"), "&lt;", "HTML"),
    ] {
        let (found, message) = refusal(&source);
        assert!(found == place && message.contains(why), "{source}: `{found}`: {message}");
    }
}

#[test]
fn a_bound_in_a_variable_is_part_of_the_domain() {
    let script = script_from_c(
        "#define TILE 8\n#define N 100\nint end, k;
         for (int ii = 0; ii < N; ii += TILE) {
           end = ii + TILE; if (end > N) end = N;
           for (k = ii; k < end; k++) y[k] = 0;
         }
         for (k = 0; k + 3 < N; k += 4) y[k] += 1;
         for (; k < N; k++) y[k] += 2;",
    )
    .unwrap();
    for part in
        ["ii <= k < N and k < ii + 8", "4*floor(N/4) <= k_1 < N", "assumptions=\"N >= 0\"", "{\"N\": 100}"]
    {
        assert!(script.contains(part), "no {part} in {script}");
    }
    assert!(!script.contains("Temporary") && !script.contains("GlobalArg"), "{script}");
}

#[test]
fn input_past_a_limit_is_refused() {
    let nest = |value: String| format!("for (i = 0; i < n; i++) y[i] = {value};");
    for source in [
        nest("(".repeat(257) + "1" + &")".repeat(257)),
        nest("- ".repeat(257) + "1"),
        nest("a ? 1 : ".repeat(257) + "1"),
        nest("(-i)".to_owned() + &" / -3".repeat(20)),
        (0..20).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect::<String>() + "M0;",
        format!("#define F(a) a\n{}1{};", "F(".repeat(101), ")".repeat(101)),
        format!("#define D(a) a##a\n#define E(a) D(a)\n{}x{};", "E(".repeat(21), ")".repeat(21)),
        (1..300).fold("typedef int T0;".to_owned(), |all, n| {
            all + &format!("typedef int T{n}[sizeof(T{})];", n - 1)
        }),
        format!("int {}p;", "*".repeat(13)),
        " ".repeat(2 << 20) + ";",
    ] {
        let reader = std::thread::Builder::new().stack_size(STACK_BYTES);
        let cause = reader.spawn(move || script_from_c(&source).unwrap_err().cause);
        assert_eq!(cause.unwrap().join().unwrap(), Cause::Limit);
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
