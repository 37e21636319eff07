//! `count`, and what `check` shows of a script's output.

use serde_json::json;

use crate::{SCALE, loopscope};

const TRIANGLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "y[i] = sum(j, a[i, j] * x[j])")
knl = lp.add_dtypes(knl, {"a, x": np.float64})
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 8)
"#;

#[test]
fn tiles_cancel_out_of_the_formulas() {
    for step in [2, 4] {
        let counts =
            loopscope(&format!("count - --step {step} --param n=100 --json"), TRIANGLE).with_status(0).json();
        assert_eq!(counts["flops"], json!({"formula": "n**2 + n", "value": 10100, "doubt": null}));
        assert_eq!(counts["global_bytes"]["formula"], "8*n**2 + 16*n");
        assert_eq!(counts["footprint_bytes"]["formula"], "4*n**2 + 20*n");
        assert_eq!(counts["intensity"], 10100.0 / 81600.0);
    }
    loopscope("count -", TRIANGLE).with_status(0).says("n**2/2 + n/2").says("--param");
    loopscope("count - --param m=3", TRIANGLE).with_status(1).says("`m`");
    loopscope("count - --step 5", TRIANGLE).with_status(2);
}

#[test]
fn a_count_that_depends_on_data_says_so() {
    let flops = |domain: &str, body: &str| {
        let arrays =
            "[lp.GlobalArg('x, y', np.float32, shape='n'), lp.GlobalArg('p', np.int32, shape='n'), ...]";
        let script = format!("knl = lp.make_kernel({domain}, '''{body}''', {arrays})");
        let counts = loopscope("count - --param n=10 --json", &script).with_status(0).json();
        (counts["flops"].clone(), counts["intensity"].is_null())
    };
    let line = "'{[i]: 0 <= i < n}'";
    let figure = |formula, value, doubt| json!({"formula": formula, "value": value, "doubt": doubt});
    assert_eq!(
        flops(line, "y[i] = 2*x[i] if i > 0 else x[i]"),
        (figure(Some("n - 1"), Some(9), None), false)
    );
    let doubt = Some("a condition depends on data or is not affine");
    assert_eq!(
        flops(line, "y[i] = 2*x[i] if p[i] > 0 else x[i]"),
        (figure(Some("n"), Some(10), doubt), true)
    );
    let ragged = flops(&format!("[{line}, '{{[j]: 0 <= j < end}}']"), "<> end = p[i]\ny[i] = sum(j, x[j])");
    assert_eq!(ragged, (figure(None, None, Some("the loop bound `end` is data")), true));
}

#[test]
fn check_shows_what_is_printed() {
    let script =
        format!("{SCALE}print('two\\nlines')\nprint(lp.get_mem_access_map(knl).eval_and_sum({{'n': 6}}))");
    let printed = json!([{"line": 4, "text": "two\nlines"}, {"line": 5, "text": "12"}]);
    assert_eq!(loopscope("check - --json", &script).with_status(0).json()["printed"], printed);
    loopscope("check -", &script).says("line 4: two\n        lines\nline 5: 12");
    assert!(!loopscope("check -", &format!("{SCALE}print('\\x1b[2J')")).out.contains('\x1b'));
}
