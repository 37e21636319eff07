//! What the commands make of a step that changes the result, and of `ls.define`, which accepts that.

use std::fs;

use loopscope::backend::Backend;
use serde_json::json;

use crate::{has, loopscope};

const INTERCHANGED: &str = r#"knl = lp.make_kernel("{[i, j]: 1 <= i < n and 0 <= j < n - 1}", "a[i, j] = a[i - 1, j + 1] / 3 + 1")
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.prioritize_loops(knl, "j, i")
"#;
const ACCEPT: &str = "knl = ls.define(knl)\n";
const SPLIT: &str = "knl = lp.split_iname(knl, 'i', ls.choose(4, 8))\n";

#[test]
fn check_tells_what_a_step_inherits_and_what_is_accepted() {
    let broken = format!("{INTERCHANGED}{SPLIT}");
    loopscope("check -", &broken)
        .with_status(1)
        .says("preserves (inherits a change from step 3)")
        .says("ls.define");
    let steps = loopscope("check - --json", &broken).json()["steps"].clone();
    assert_eq!(
        (&steps[2]["accepted"], &steps[3]["inherits"]),
        (&json!(false), &json!({"step": 3, "flaw": "change"}))
    );
    let values = &steps[2]["witness"]["divergence"]["values"];
    assert!(values[0].is_string() && values[0] != values[1], "{steps}");

    let accepted = format!("{INTERCHANGED}{ACCEPT}{SPLIT}");
    loopscope("check -", &accepted).with_status(0).says("changes (accepted)");
    let steps = loopscope("check - --json", &accepted).json()["steps"].clone();
    assert_eq!((&steps[2]["accepted"], &steps[4]["inherits"]), (&json!(true), &json!(null)));
}

#[test]
fn check_tells_of_rounding() {
    let script = "knl = lp.make_kernel('{[j, k]: 0 <= j, k < n}', 's[0] = sum((j, k), a[j, k])')
knl = lp.split_iname(knl, 'k', 4)
knl = lp.prioritize_loops(knl, 'k_inner, k_outer')";
    loopscope("check -", script).with_status(0).says("preserves (up to rounding)");
    let steps = loopscope("check - --json", script).json()["steps"].clone();
    assert_eq!([1, 2].map(|step| steps[step]["rounding"].clone()), [json!(false), json!(true)]);
}

#[test]
fn a_change_generates_and_runs_as_it_does_once_it_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let outputs = folder.path().join("out.npz");
    let [changed, accepted] = [
        (INTERCHANGED.to_owned(), "step 3 changes the result"),
        (format!("{INTERCHANGED}{ACCEPT}"), "Match. "),
    ]
    .map(|(script, words)| {
        loopscope(&format!("run - --backend wasm --outputs {outputs:?}"), &script).with_status(0).says(words);
        (loopscope("gen - --target c", &script).with_status(0).out, fs::read(&outputs).unwrap())
    });
    assert!(changed == accepted);
}

#[test]
fn a_change_hides_no_fault_of_the_device() {
    if has(Backend::C) {
        let script = INTERCHANGED.replace("/ 3 + 1", "+ sqrt(2 + a[0, 0])");
        loopscope("run - --backend c --device cc", &script).with_status(0);
        loopscope("run - --backend c --device 'cc -include math.h -Dsqrtf=expf'", &script)
            .with_status(1)
            .says("were not saved");
    }
}

#[test]
fn the_commands_that_judge_refuse_a_change_until_it_is_accepted() {
    for command in ["parity -", "bench - --samples 1 --param n=8", "tune - --samples 1 --param n=8"] {
        let command = format!("{command} --backend wasm");
        loopscope(&command, &format!("{INTERCHANGED}{SPLIT}")).with_status(1).says("changes the result");
        loopscope(&command, &format!("{INTERCHANGED}{ACCEPT}{SPLIT}")).with_status(0);
    }
    loopscope("shrink - --backend interp --give-up 0", INTERCHANGED).with_status(0).says("is the script's");
}
