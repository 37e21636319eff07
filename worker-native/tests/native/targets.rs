//! The generated code: how it reads, and that every back end agrees on the scripts in `tests/targets`.

use std::{env, fs};

use loopscope::backend::{Backend, Runner};
use loopscope_core::host::{Arrays, Request, Run};
use loopscope_core::{Document, Target};

use crate::{finish, has, program, repository};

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

#[test]
fn wasm_stops_at_an_access_that_is_out_of_bounds() {
    let script = |last: u32| {
        format!(
            "knl = lp.make_kernel('{{[i]: 0 <= i < 4}}', '''\n <int32> at = {last} - i*i // 2\n out[i] = a[at]''',\n\
             [lp.GlobalArg('a', np.float32, shape=5), ...])"
        )
    };
    let execute = |script: &str| {
        let run = Run::new(script, None, &Request::default(), Arrays::default()).unwrap();
        Runner::open(Backend::Wasm, None, false).unwrap().execute(&run).map(|_| ())
    };
    assert_eq!(execute(&script(4)), Ok(()));
    for script in [script(5), script(3)] {
        let error = execute(&script).unwrap_err();
        assert_eq!(
            (error.message.as_str(), error.span.line(&script)),
            ("this access to `a` is out of bounds", 3)
        );
    }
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
