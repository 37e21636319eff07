//! `parity` and `shrink`, with faults planted in a C compiler.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tempfile::TempDir;

use crate::{Finished, RACE, SCALE, finish, loopscope, program};

/// Only its third step makes a loop with `_inner` in its name.
const SEVERAL: &str = r#"import loopy as lp
knl = lp.make_kernel(
    "{[i, j]: 0 <= i < n and 0 <= j < m}",
    """
    rows[j] = b[j] + 1
    out[i] = 2 * a[i]
    """)
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.split_iname(knl, "i", 4)
knl = lp.prioritize_loops(knl, "i_outer, i_inner")
"#;

/// Starts inner loops at 1.
const OFF_BY_ONE: &str = r#"sed 's/_inner = 0;/_inner = 1;/' "$file" > "$file.new"; mv "$file.new" "$file""#;

/// A folder with a script, and with a compiler `./bad cc` that runs `sabotage` on `$file` before `cc` does.
struct Planted(TempDir);

impl Planted {
    fn new(script: &str, sabotage: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let compiler = format!(
            "#!/bin/sh\nfor it; do case $it in *.c) file=$it;; esac; done\n{sabotage}\nexec cc \"$@\"\n"
        );
        // Another thread's fork could hold this process's file open for writing, and keep it from running.
        finish(std::process::Command::new("tee").arg(folder.path().join("bad cc")), compiler).with_status(0);
        fs::set_permissions(folder.path().join("bad cc"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::write(folder.path().join("it's <1>.py"), script).unwrap();
        Self(folder)
    }

    fn run(&self, command: &str, more: &str) -> Finished {
        self.call(&format!(r#"{command} "it's <1>.py" --backend c --device "'./bad cc'" {more}"#))
    }

    fn call(&self, arguments: &str) -> Finished {
        finish(program(arguments).current_dir(&self.0), "")
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn every_device_present_matches() {
    let report = loopscope("parity - --json", SCALE).with_status(0).json();
    let cells = report["cells"].as_array().unwrap();
    assert_eq!(cells.len(), report["devices"].as_array().unwrap().len());
    assert!(cells.len() > 3 && cells.iter().all(|cell| cell["status"] == "match"), "{report:#}");
}

#[test]
fn a_planted_fault_is_found_and_traced_to_its_step() {
    let planted = Planted::new(SEVERAL, OFF_BY_ONE);
    let more = r#"--device cc --device "'./bad cc' -O0" --param n=9 --json --junit j.xml --markdown m.md"#;
    let report = planted.run("parity", more).with_status(1).json();
    let statuses: Vec<_> = report["cells"].as_array().unwrap().iter().map(|cell| &cell["status"]).collect();
    assert_eq!(statuses, ["mismatch", "match", "mismatch"]);
    let [failure] = &report["failures"].as_array().unwrap()[..] else {
        panic!("not one cause in {report:#}")
    };
    assert_eq!((&failure["first_step"]["step"], &failure["first_step"]["line"]), (&json!(3), &json!(9)));

    let command = failure["command"].as_str().unwrap().strip_prefix("loopscope ").unwrap();
    planted.call(command).with_status(1).says("n = 9").says("first shown by step 3, on line 9");
    let junit = planted.read("j.xml");
    assert!(junit.contains(r#"tests="3" failures="2""#) && !junit.contains("<1>"), "{junit}");
    assert!(planted.read("m.md").contains("| it's &#60;1&#62;.py | **mismatch** | match | **mismatch** |"));
}

#[test]
fn a_planted_fault_is_shrunk() {
    let planted = Planted::new(SEVERAL, OFF_BY_ONE);
    let shrunk = planted.run("shrink", "--param n=9").with_status(0).says("split_iname").says("n = 1:").out;
    assert!(
        ["import", "rows", "add_dtypes", "prioritize"].iter().all(|gone| !shrunk.contains(gone)),
        "{shrunk}"
    );
    let link = shrunk.split_whitespace().last().unwrap();
    planted
        .call(&format!(r#"parity '{link}' --backend c --device "'./bad cc'""#))
        .with_status(1)
        .says("n = 1");
    loopscope("shrink - --backend c", SCALE).with_status(1).says("no failure");
}

#[test]
fn a_crash_a_hang_and_a_warning_each_cost_one_cell() {
    let script = SCALE.lines().next().unwrap();
    let on_load =
        |body: &str| format!(r#"echo '__attribute__((constructor)) void f(void) {{ {body} }}' >> "$file""#);
    for (sabotage, limit, status, words) in [
        (on_load("__builtin_trap();"), 60, 1, "crash: the process ended with signal"),
        (on_load("for (;;) {}"), 2, 1, "timeout: there was no answer in 2 s"),
        (on_load("undeclared = 1;"), 60, 1, "the C compiler rejected"),
        (on_load("int spare;"), 60, 0, "unused variable"),
    ] {
        let finished =
            Planted::new(script, &sabotage).run("parity", &format!("--device cc --timeout {limit}"));
        finished.with_status(status).says(words).says(" match");
    }
}

#[test]
fn a_step_that_changes_the_meaning_is_one_failure_on_all_devices() {
    let reversed =
        RACE.replace(r#"tag_inames(knl, {"i": "l.0"})"#, r#"affine_map_inames(knl, "i", "k", "k = -i")"#);
    let report = loopscope("parity - --backend c,interp --json", &reversed).with_status(1).json();
    assert_eq!(report["failures"].as_array().unwrap().len(), 1, "{report:#}");
    assert_eq!(report["failures"][0]["first_step"]["line"], 3);
}

#[test]
fn shards_share_out_the_cells() {
    let cells = |shard: &str| {
        let report = loopscope(&format!("parity - --backend interp,c --json --shard {shard}"), SCALE)
            .with_status(0)
            .json();
        report["cells"].as_array().unwrap().iter().map(|cell| cell["device"].clone()).collect::<Vec<_>>()
    };
    let (first, second) = (cells("1/2"), cells("2/2"));
    assert!(!first.is_empty() && !second.is_empty());
    assert_eq!([first, second].concat(), cells("1/1"));
}
