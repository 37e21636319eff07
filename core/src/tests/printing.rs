//! What scripts print.

use crate::Document;

pub fn printed(script: &str) -> Vec<String> {
    Document::new(script).printed().into_iter().map(|it| it.text).collect()
}

#[test]
fn values_print_as_in_python() {
    let script = r#"
print(1, 2.5, None, True, "a", [1, "b"], (1,), {"k": 1e20}, set())
print(["it's", 'a\\b\n', "'\""], sep="")
print(f"{1234567:,} {-1234.5:,.2f} {123:,}", "%5.1f%%" % 12.34, sep=" | ")
for i in range(3):
    print(i, end=" ")
print()
print()
"#;
    let lines = [
        "1 2.5 None True a [1, 'b'] (1,) {'k': 1e+20} set()",
        r#"["it's", 'a\\b\n', '\'"']"#,
        "1,234,567 -1,234.50 123 |  12.3%",
        "0 1 2 ",
        "",
    ];
    assert_eq!(printed(script), lines);
}

#[test]
fn what_is_not_known_is_not_printed_as_if_it_were() {
    let lines =
        printed("x = open('f').read()\nprint('x is', x)\nprint([x])\nif x:\n    print('fine')\nprint(len)");
    assert_eq!(lines[0], "x is <this value is not known: loopscope does not evaluate `open`>");
    assert!(
        lines[1].starts_with("<this value is not known") || lines[1].starts_with("<a list that"),
        "{lines:?}"
    );
    assert!(lines[2].starts_with("<whether and what this line prints is not known"), "{lines:?}");
    assert_eq!(lines[3], "<a function that loopscope cannot print>");
}

#[test]
fn kernels_and_their_code_are_printed() {
    let lines = printed(
        r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i] {id=twice}", name="scale")
print(knl)
print(lp.generate_code_v2(lp.add_dtypes(knl, {"x": np.float64})).device_code())
code, _ = lp.generate_code(knl)
print(code)
print("for" in code)"#,
    );
    assert!(
        lines[0].starts_with("kernel scale\n") && lines[0].ends_with("y[i] = 2*x[i]  {id=twice}"),
        "{lines:?}"
    );
    assert!(lines[1].contains("__global const double *restrict x"), "{lines:?}");
    assert!(lines[2].contains("__global const float *restrict x"), "{lines:?}");
    assert!(lines[3].starts_with("<this value is not known"), "{lines:?}");
}

#[test]
fn output_is_cut_at_its_limits_and_says_so() {
    let kernel = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 1")"#;
    for (script, count) in [
        ("for i in range(2000): print(i)".to_owned(), 1001),
        ("for i in range(9): print('é' * 50_000)".to_owned(), 3),
        ("print([[0] * 60_000] * 9)".to_owned(), 1),
        (format!("{kernel}\nfor i in range(99): print(knl)"), 33),
    ] {
        let lines = printed(&script);
        assert_eq!(lines.len(), count, "{script}");
        assert!(
            lines[count - 1].contains("<the rest is left out") && lines.concat().len() < 257 << 10,
            "{script}"
        );
    }
}
