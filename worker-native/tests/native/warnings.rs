//! The code for every case must satisfy its compiler, with not even a warning.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use loopscope_core::{Document, Target};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// The acceptance cases, and the scripts that are written to trouble the emitters.
fn scripts() -> Vec<PathBuf> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests");
    let within =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let cases = within(tests.join("cases")).flat_map(within).map(|case| case.join("kernel.py"));
    let is_script = |path: &PathBuf| path.is_file() && path.extension().is_some_and(|it| it == "py");
    let mut scripts: Vec<_> = cases.chain(within(tests.join("targets"))).filter(is_script).collect();
    scripts.sort();
    assert!(scripts.len() > 168, "found only {} scripts", scripts.len());
    scripts
}

/// Each script's name and its code. A script that gives none is a failure.
fn generated(target: Target) -> Vec<(String, String)> {
    let generate = |path: PathBuf| {
        let named = if path.ends_with("kernel.py") { path.parent().unwrap() } else { &path };
        let name = named.file_stem().unwrap().to_string_lossy().into_owned();
        let document = Document::new(&fs::read_to_string(&path).unwrap());
        let code = document.last_step().and_then(|step| document.generate(step, target));
        let code = code.unwrap_or_else(|error| panic!("{name}: {}", error.message));
        assert_eq!(code.lines.len(), code.text.lines().count(), "{name}: each line has a span");
        (name, code.text)
    };
    scripts().into_iter().map(generate).collect()
}

/// The warnings that need an optimiser show in the tests that run these scripts.
#[test]
fn c_compiles_without_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let mut compiler = Command::new("cc");
    compiler.current_dir(&folder).args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-fsyntax-only"]);
    for (name, text) in generated(Target::C) {
        fs::write(folder.path().join(format!("{name}.c")), text).unwrap();
        compiler.arg(format!("{name}.c"));
    }
    let output = compiler.output().expect("these tests need a C compiler");
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn wgsl_is_valid_with_no_feature_that_it_does_not_enable() {
    for (name, text) in generated(Target::Wgsl) {
        let mut capabilities = Capabilities::empty();
        capabilities.set(Capabilities::SHADER_FLOAT16, text.contains("enable f16;"));
        let module = naga::front::wgsl::parse_str(&text)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&text)));
        Validator::new(ValidationFlags::all(), capabilities)
            .validate(&module)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&text)));
    }
}
