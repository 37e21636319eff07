//! `loopscope optimize`, as a command.

use loopscope::backend::Backend;

use crate::{RACE, has, loopscope};

const COLUMNS: &str = r#"#include "real.h"
void other(int n, real *a) { for (int i = 0; i < n; i++) a[i] = 0; }
void scale(int n, real a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][j] *= FACTOR;
}
"#;

#[test]
fn the_script_for_c_stands_alone_and_keeps_the_source() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("real.h"), "typedef float real;\n").unwrap();
    let flags =
        format!("--for cpu --cpu avx2 --param n=3000 -D FACTOR=3 --function scale -I {:?}", folder.path());
    let script =
        loopscope(&format!("optimize - {flags}"), COLUMNS).with_status(0).says("(avx2), with n = 3000.").out;
    let report = loopscope(&format!("optimize - --json {flags}"), COLUMNS).json();
    loopscope(&format!("optimize - {flags}"), &COLUMNS.replace("FACTOR", ""))
        .with_status(1)
        .says("<stdin>:6");
    drop(folder);
    assert!(script.contains(COLUMNS) && report["script"] == *script, "{script}");
    assert!(script.contains(report["tactics"][0]["steps"][0]["line"].as_str().unwrap()));
    loopscope("check -", &script).with_status(0).says("preserves");
    loopscope("run - --backend wasm --param n=37", &script).with_status(0).says("match");
}

#[test]
fn a_script_keeps_its_carriage_returns() {
    let given = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', 'a[j, i] = 2.0*b[j, i]')\r\n";
    let script = loopscope("optimize - --for gpu", given).with_status(0).out;
    assert!(script.starts_with(given) && script.ends_with(")\r\n"), "{script:?}");
    loopscope("check -", &script).with_status(0).says("preserves");
}

#[test]
fn a_wrong_script_and_wrong_flags_are_refused() {
    assert!(loopscope("optimize - --for cpu", RACE).with_status(1).says("race").out.is_empty());
    for flags in ["", "--for cpu --search 0", "--for cpu --threads 0", "--for gpu --backend cuda"] {
        loopscope(&format!("optimize - {flags}"), "").with_status(2);
    }
}

#[test]
fn a_search_shows_its_progress_and_says_what_it_timed() {
    if !has(Backend::C) {
        return;
    }
    let c = COLUMNS.replace("#include \"real.h\"", "typedef float real;");
    let flags = "--for cpu --param n=200 -D FACTOR=3 --function scale --search 0.5 --json";
    let done = loopscope(&format!("optimize - {flags}"), &c).with_status(0);
    assert!(done.err.contains("the model's favourite: "), "{done:?}");
    let (report, script) = (done.json(), done.json()["script"].as_str().unwrap().to_owned());
    let winner = &report["search"]["candidates"][report["search"]["winner"].as_u64().unwrap() as usize];
    assert!(winner["timed"]["sizes"]["n"] == 200 && script.contains("timed on `"), "{report}");
    loopscope("check -", &script).with_status(0);
}
