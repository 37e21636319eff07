//! C and Fortran files as the source of every command.

use std::fs;

use tempfile::TempDir;

use crate::{Finished, finish, loopscope, program};

const SWEEP: &str = r#"#include "local.h"
#include <far/weight.h>

void other(int n, real *y) { for (int i = 0; i < n; i++) y[i] = 0; }

void sweep(int n, real a[n]) {
#pragma omp parallel for
  for (int i = 1; i < n; i++)
    a[i] = WEIGHT * a[i - LAG];
}
"#;

fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("src/sweep.c", SWEEP),
        ("src/local.h", "typedef float real;"),
        ("include/far/weight.h", "#include \"beside.h\""),
        ("include/far/beside.h", "#define WEIGHT 0.375f // \"\"\" and ''' end no string \\\n"),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn on_sweep(project: &TempDir, arguments: &str) -> Finished {
    finish(program(&format!("{arguments} src/sweep.c --function sweep -I include")).current_dir(project), "")
}

#[test]
fn every_command_takes_a_file_with_its_headers_and_macros() {
    let project = project();
    for command in ["gen --target c", "import", "export"] {
        on_sweep(&project, &format!("{command} -D LAG=0")).with_status(0).says("0.375");
    }
    for command in ["check", "count", "run --backend interp", "parity --backend interp"] {
        on_sweep(&project, &format!("{command} -DLAG=0")).with_status(0);
    }
    on_sweep(&project, "equiv -DLAG=0 src/sweep.c").with_status(0).says("equal");
    on_sweep(&project, "shrink --backend interp -DLAG=0").with_status(1).says("no failure to shrink");
    on_sweep(&project, "tune --backend interp --write -DLAG=0").with_status(2);
    assert_eq!(fs::read_to_string(project.path().join("src/sweep.c")).unwrap(), SWEEP);
}

#[test]
fn a_witness_has_the_lines_of_the_file() {
    let report = on_sweep(&project(), "check --json -DLAG").with_status(1).json();
    let step = report["steps"].as_array().unwrap().last().unwrap();
    assert_eq!((&step["verdict"], &step["line"]), (&"changes".into(), &7.into()));
    assert_eq!(step["witness"]["accesses"][0]["line"], 9);
    on_sweep(&project(), "check -DLAG")
        .with_status(1)
        .says("src/sweep.c:7")
        .says("a[i] = WEIGHT * a[i - LAG];");
}

#[test]
fn a_link_carries_the_source_and_needs_no_files() {
    let project = project();
    let link = on_sweep(&project, "link -DLAG=0").with_status(0).out;
    let code = on_sweep(&project, "gen --target c -DLAG=0").with_status(0).out;
    drop(project);
    assert_eq!(loopscope(&format!("gen --target c '{}'", link.trim()), "").with_status(0).out, code);
}

#[test]
fn quotes_in_a_source_stay_in_its_string() {
    for comment in [r#"""""#, "'''", r#""""), ''' + "\"#] {
        let source = format!("/* {comment}\n */ for (int i = 0; i < n; i++) y[i] = 7.5f *;");
        let mended = source.replace("*;", "* i;");
        let link = loopscope("link -", &mended).with_status(0).out;
        loopscope(&format!("gen --target c '{}'", link.trim()), "").with_status(0).says("7.5f * ");
        let error = &loopscope("check - --json", &source).with_status(1).json()["diagnostics"][0];
        assert_eq!(error["line"], 2, "{error}");
    }
}

#[test]
fn options_for_c_are_not_lost_in_silence() {
    loopscope("check - -DN=3", crate::SCALE).with_status(0).says("do nothing for <stdin>, which is a script");
    on_sweep(&project(), "check -I nowhere").with_status(1).says("there is no folder nowhere");
}
