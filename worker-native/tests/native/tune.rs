//! `loopscope tune`.

use loopscope::backend::Backend;
use serde_json::json;

use crate::{SCALE, has, loopscope};

/// Only `j` may be parallel, and no device has groups of 60,000 work-items.
const COLUMNS: &str = r#"knl = lp.make_kernel("{[i, j]: 1 <= i, j < n}", "a[i, j] = a[i - 1, j] + 1")
knl = lp.split_iname(knl, ls.choose("i", "j"), ls.choose(60000, 8), outer_tag="g.0", inner_tag="l.0")
"#;

#[test]
fn what_is_illegal_or_too_large_is_left_out_and_the_winner_is_written_back() {
    if !has(Backend::Opencl) {
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, COLUMNS).unwrap();
    let arguments =
        format!("tune {:?} --backend opencl --param n=40 --samples 1 --json --write", file.path());
    let report = loopscope(&arguments, "").with_status(0).json();
    let [winner, others @ ..] = &report["candidates"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&winner["values"], &winner["timed"]["check"]), (&json!(["\"j\"", "8"]), &json!("match")));
    let reasons: Vec<_> = others.iter().map(|other| other["left_out"].as_str().unwrap()).collect();
    assert_eq!(
        reasons.iter().map(|it| it.contains("this device allows")).collect::<Vec<_>>(),
        [false, false, true]
    );
    let written = std::fs::read_to_string(&file).unwrap();
    assert_eq!(written, COLUMNS.replace(r#""i", "j""#, r#""j", "i""#).replace("60000, 8", "8, 60000"));
}

#[test]
fn a_script_with_no_choice_or_no_survivor_says_so() {
    loopscope("tune - --backend c", SCALE).with_status(1).says("ls.choose(8, 16, 32)");
    loopscope("tune - --backend c --write", COLUMNS).with_status(2).says("in a file");
    let illegal = COLUMNS.replace(r#"ls.choose("i", "j")"#, r#""i""#);
    loopscope("tune - --backend c --param n=20", &illegal)
        .with_status(1)
        .says("every candidate was left out");
}
