//! The generated code: how it reads, and that every back end agrees on the scripts in `tests/targets`.

#[path = "../../../tests/targets/scripts.rs"]
mod scripts;

use std::{env, fs};

use base::random::Random;
use loopscope::backend::Backend;
use loopscope_core::check::Verdict;
use loopscope_core::{Document, Target};

use crate::{finish, has, program, repository, skip};

/// With `UPDATE=1` this rewrites the snapshots instead.
#[test]
fn code_reads_as_its_snapshot() {
    let folder = repository().join("tests/targets");
    let document = Document::new(&fs::read_to_string(folder.join("snapshot.py")).unwrap());
    for (target, extension) in
        [(Target::OpenCl, "cl"), (Target::C, "c"), (Target::Wgsl, "wgsl"), (Target::Cuda, "cu")]
    {
        let code = document.generate(document.last_step().unwrap(), target).unwrap();
        let path = folder.join(format!("snapshot.{extension}"));
        if env::var_os("UPDATE").is_some() {
            fs::write(&path, &code.text).unwrap();
        }
        assert_eq!(code.text, fs::read_to_string(path).unwrap());
    }
}

#[test]
fn back_ends_agree_with_the_interpreter() {
    let folder = repository().join("tests/targets");
    for backend in
        [Backend::C, Backend::Opencl, Backend::Wgpu, Backend::Wasm].into_iter().filter(|it| has(*it))
    {
        let device = if backend == Backend::C { "cc" } else { "0" };
        let mut command = program(&format!("parity --backend {backend} --device {device}"));
        let scripts = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        command.args(scripts.filter(|path| path.extension().is_some_and(|extension| extension == "py")));
        let finished = finish(&mut command, "").with_status(0).says("match");
        assert!(
            !finished.out.contains("inconclusive") && !finished.out.contains("compiler says"),
            "{}",
            finished.out
        );
    }
}

#[test]
fn a_line_of_code_leads_back_to_its_statement() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', '''\n a[i] = 1\n b[i] = 2\n''')";
    let code = Document::new(script).generate(0, Target::OpenCl).unwrap();
    let line_of = |start| code.text.lines().zip(&code.lines).find(|(line, _)| line.trim().starts_with(start));
    assert_eq!(["a[i]", "b[i]"].map(|start| line_of(start).unwrap().1.line(script)), [2, 3]);
}

#[test]
fn wgsl_says_when_it_is_narrowed() {
    for (dtype, narrowed) in [("float64", true), ("int8", true), ("bool_", false), ("complex64", false)] {
        let script = format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < n}}', 'b[i] = a[i]')\nknl = lp.add_dtypes(knl, {{'a': np.{dtype}}})"
        );
        let code = Document::new(&script).generate(1, Target::Wgsl).unwrap();
        assert_eq!((code.narrowed, code.text.starts_with("// Narrowed")), (narrowed, narrowed), "{dtype}");
    }
}

/// Oclgrind runs the cases in `cases.rs`. `SEED` and `CASES` set the first seed and the count.
#[test]
fn oclgrind_finds_no_fault_in_examples_answers_and_random_scripts() {
    if !has_oclgrind() {
        return;
    }
    let within = |folder: &str| {
        let paths = fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        let scripts = paths.filter(|path| path.extension().is_some_and(|extension| extension == "py"));
        scripts.map(|path| {
            (path.file_name().unwrap().to_string_lossy().into_owned(), fs::read_to_string(path).unwrap())
        })
    };
    let answers = within("lessons/answers").flat_map(|(name, answers)| {
        let lesson = fs::read_to_string(repository().join("lessons").join(&name)).unwrap();
        scripts::solved(&lesson, &answers).into_iter().map(move |script| (name.clone(), script))
    });
    let random = Random::cases(12)
        .map(|mut it| (format!("seed-{}.py", it.seed), random_scripts::random_script(&mut it)));
    let written = ["examples", "examples/fast", "tests/targets"].into_iter().flat_map(within);

    let (folder, mut count) = (tempfile::tempdir().unwrap(), 0);
    let mut command = program("parity --backend opencl --device oclgrind");
    for (name, script) in written.chain(answers).chain(random) {
        // Some examples show a race, and some random steps make one.
        let report = Document::new(&script).check();
        if report.diagnostics.iter().all(|it| !it.is_error())
            && report.steps.iter().all(|it| it.verdict != Verdict::Unknown)
        {
            count += 1;
            fs::write(folder.path().join(format!("{count}-{name}")), script).unwrap();
            command.arg(format!("{count}-{name}"));
        }
    }
    let finished = finish(command.current_dir(&folder), "").with_status(0);
    assert!(count > 50 && !finished.out.contains("skipped"), "of {count} scripts: {}", finished.out);
}

pub fn has_oclgrind() -> bool {
    let found =
        Backend::Opencl.devices().unwrap_or_default().iter().any(|listed| listed.device == "oclgrind");
    if !found {
        skip("Oclgrind, which is not installed");
    }
    found
}

#[test]
fn a_slab_of_one_iteration_is_no_loop() {
    let script =
        "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = 2*x[i]', iname_slab_increments={'i': (1, 1)})";
    let code = Document::new(script).generate(0, Target::C).unwrap().text;
    assert!(
        code.matches("for (").count() == 1 && code.contains("y[0] = ") && code.contains("y[n - 1] = "),
        "{code}"
    );
}

#[test]
fn a_choice_that_a_slab_settles_is_not_made() {
    let script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = x[i + 1] if i + 1 < n else 0',
        [lp.GlobalArg('x, y', np.float32, shape='n'), ...], iname_slab_increments={'i': (0, 1)})";
    let code = Document::new(script).generate(0, Target::C).unwrap().text;
    assert!(code.contains("y[i] = x[i + 1];") && code.contains("y[n - 1] = 0.0f;"), "{code}");
}

#[test]
fn wgsl_writes_out_a_short_loop_that_is_hinted() {
    for (length, has_loop) in [(16, false), (17, true)] {
        let document = Document::new(&format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < {length}}}', 'y[i] = 2*x[i]')\nknl = lp.tag_inames(knl, 'i:unr_hint')"
        ));
        let code = |target| document.generate(1, target).unwrap().text;
        assert_eq!(code(Target::Wgsl).contains("for ("), has_loop);
        assert!(code(Target::OpenCl).contains("#pragma unroll"));
    }
}
