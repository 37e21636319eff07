//! `equiv`, as a user meets it.

use std::fs;

use loopscope_core::link::{self, Link};
use serde_json::json;

use crate::{Finished, RACE, loopscope, repository};

const DOUBLED: &str = "void twice(int n, float x[n], float y[n]) {
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[i];
}";

/// Compares a file that holds `first` with `second` on the standard input.
fn equiv(first: &str, second: &str, flags: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("first");
    fs::write(&path, first).unwrap();
    loopscope(&format!("equiv {path:?} - {flags}"), second)
}

#[test]
fn every_pair_gets_the_verdict_that_its_name_gives() {
    let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = entries(repository().join("tests/pairs")).flat_map(entries).collect();
    let wrong = files.iter().filter_map(|file| {
        let (wanted, status) = match file.file_name()?.to_str()?.split_once('_')?.0 {
            "same" => ("equal", 0),
            "rounding" => ("equal_up_to_rounding", 0),
            _ => ("differs", 1),
        };
        let done = loopscope(&format!("equiv {:?} {file:?} --json", file.with_file_name("original.c")), "");
        (done.json()["verdict"] != wanted || done.status != status).then(|| format!("{file:?}: {}", done.out))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    assert!(!files.is_empty());
}

#[test]
fn a_witness_points_into_the_users_own_lines() {
    let late = "// The last element is wrong.\n\nfor (i = 0; i < n; i++)\n  if (i < 2) y[i] = 2 * x[i];\n  else\n    y[i] = 3 * x[i];";
    let witness = equiv(DOUBLED, late, "--json").with_status(1).json()["witness"].clone();
    assert_eq!((&witness["sizes"], &witness["element"]), (&json!({"n": 3}), &json!("y[2]")), "{witness}");
    assert_eq!((&witness["lines"], &witness["formulas"]), (&json!([3, 6]), &json!(["2.0*x[2]", "3.0*x[2]"])));
    let number = |value: &serde_json::Value| value.as_str().unwrap().parse::<f32>().unwrap();
    let x = number(&witness["inputs"]["x[2]"]);
    assert_eq!([0, 1].map(|side| number(&witness["values"][side])), [2.0 * x, 3.0 * x]);
    equiv(DOUBLED, late, "")
        .says("differs: ")
        .says("first:3: y[i] = 2 * x[i];")
        .says("<stdin>:6: y[i] = 3 * x[i];");
}

#[test]
fn what_one_source_leaves_open_comes_from_the_other() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = 2*x[i]')";
    equiv(&DOUBLED.replace("float", "double"), script, "").with_status(0).says("equal: ");
    let halved = "for (i = 0; i < n; i++) y[i] = x[i] / 2 * 2;";
    equiv(halved, &format!("void f(int n, int *x, int *y) {{ {halved} }}"), "").with_status(0);
    let plain = "for (i = 0; i < n; i++) for (j = 0; j < m; j++) b[i][j] = a[i][j];";
    let guarded = "for (i = 0; i < n; i++) for (jj = 0; jj < m; jj += 4) for (j = jj; j < jj + 4; j++)
                     if (j < m) b[i][j] = a[i][j];";
    equiv(plain, guarded, "").with_status(0);
    let flat =
        format!("void f(int n, int m, int *a, int *b) {{ {} }}", guarded.replace("[i][j]", "[i*m + j]"));
    assert_eq!(equiv(&flat, &format!("int a[n][m], b[n][m]; {plain}"), "").with_status(0).err, "");
}

#[test]
fn a_defined_number_is_that_number() {
    let scaled = |factor| format!("#define K {factor}\nfor (i = 0; i < n; i++) y[i] = K * x[i];");
    equiv(&scaled(2), DOUBLED, "").with_status(0);
    equiv(&scaled(2), &scaled(3), "").with_status(1).says("differs: ");
}

#[test]
fn an_error_names_its_source() {
    let broken = "\nfor (i = 0; i < n; i *= 2) y[i] = 0;";
    equiv(DOUBLED, broken, "").with_status(1).says("<stdin>:2:");
    let json = equiv(broken, "knl = lp.make_kernel(", "--json").with_status(1).json();
    let places: Vec<_> =
        json["diagnostics"].as_array().unwrap().iter().map(|it| json!([it["source"], it["line"]])).collect();
    assert_eq!((&json["verdict"], places), (&json!(null), vec![json!([1, 2]), json!([2, 1])]));
    equiv(DOUBLED, DOUBLED, "--function thrice")
        .with_status(1)
        .says("<stdin>: there is no function `thrice`");
    loopscope("equiv - -", "").with_status(2);
    loopscope("equiv absent.c -", "").with_status(2).says("absent.c");
}

#[test]
fn each_source_may_name_its_function() {
    let both = format!(
        "{DOUBLED}\n{}\nint main(void) {{ puts(\"{{\"); }}",
        DOUBLED.replace("twice", "thrice").replace('2', "3")
    );
    equiv(&both, &both, "").with_status(1).says("--function");
    equiv(&both, &both, "--function thrice").with_status(0);
    equiv(&both, &both, "--function twice --function thrice").with_status(1).says("differs: ");
}

#[test]
fn a_link_to_a_comparison_holds_both_sources() {
    let link = |other| link::encode(&Link { source: DOUBLED.to_owned(), other, ..Link::default() });
    let pair = link(Some(DOUBLED.replace('2', "3")));
    loopscope(&format!("equiv '#{pair}'"), "").with_status(1).says("<link, second>:3: y[i] = 3 * x[i];");
    loopscope(&format!("equiv '#{}'", link(None)), "").with_status(2).says("name a second source");
}

#[test]
fn a_kernel_at_fault_is_not_equal_in_silence() {
    equiv(RACE, RACE, "").with_status(1).says("unknown: ").says("<stdin>:3:");
    let past = DOUBLED.replace("i < n", "i <= n");
    equiv(DOUBLED, &past, "").with_status(1).says("differs: ").says("\n<stdin>:3: y[i] = 2 * x[i];\n");
    equiv(DOUBLED, &DOUBLED.replace("y[", "z["), "").with_status(1).says("does not use `z`");
    equiv(&past, &past, "").with_status(1).says("out of bounds").says("<stdin>:3:");
    equiv(DOUBLED, &DOUBLED.replace("  for", "#pragma acc parallel loop\n  for"), "")
        .says("taken to run in order");
}
