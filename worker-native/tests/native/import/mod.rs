//! An imported nest computes what a C compiler makes of the original, and so does its own C.

mod drop_in;
mod nests;
mod random;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use loopscope::backend::Backend;
use loopscope_core::Document;
use loopscope_core::device::npy;
use loopscope_core::host::{Array, Arrays, Dtype, Request, Run, Scalar};

use crate::{has, loopscope, repository};

const SIZES: [usize; 5] = [1, 2, 7, 8, 13];

/// It reads `out` from its input, calls a function on it, and writes it back.
const MAIN: &str = "#include <stdio.h>
    int main(int count, char **words) {
      int n = atoi(words[2]), out[n][n];
      fread(out, sizeof out, 1, fopen(words[3], \"rb\"));
      nests[atoi(words[1])](n, out);
      fwrite(out, sizeof out, 1, stdout);
    }";

#[test]
fn imported_nests_agree_with_the_compiled_c() {
    if !has(Backend::C) {
        return;
    }
    let (nests, folder) = (repository().join("tests/import/nests.c"), tempfile::tempdir().unwrap());
    let [source, program, replaced, data] =
        ["all.c", "all", "replaced", "data"].map(|name| folder.path().join(name));
    let text = fs::read_to_string(&nests).unwrap();
    let names: Vec<&str> =
        text.lines().filter_map(|line| line.strip_prefix("void ")?.split('(').next()).collect();
    let build = |start: &str, names: &[&str], others: &[PathBuf], program: &Path| {
        let table = format!("void (*nests[])(int n, int[n][n]) = {{{}}};", names.join(", "));
        fs::write(&source, format!("{start}{table}\n{MAIN}")).unwrap();
        let flags = ["-ffp-contract=off", "-lm"];
        let compiled =
            Command::new("cc").arg(&source).args(others).arg("-o").arg(program).args(flags).status();
        assert!(compiled.unwrap().success() && !names.is_empty());
    };
    build(&text, &names, &[], &program);
    let declared: String = names.iter().map(|name| format!("void {name}(int n, int[n][n]);\n")).collect();
    let replacements = drop_in::replacements(&text, &names, folder.path());
    let kept = Vec::from_iter(
        names.iter().zip(&replacements).map(|(name, file)| file.as_ref().map_or("0", |_| *name)),
    );
    let files = Vec::from_iter(replacements.into_iter().flatten());
    // Two functions have static variables.
    assert_eq!(files.len(), names.len() - 2, "{kept:?}");
    build(&format!("#include <stdlib.h>\n{declared}"), &kept, &files, &replaced);
    for (number, name) in names.iter().enumerate() {
        let script = loopscope(&format!("import {nests:?} --function {name}"), "").with_status(0).out;
        let document = Document::new(&script);
        for n in SIZES {
            let out = Array::from_scalars(
                Dtype::I32,
                vec![n, n],
                (0..n * n).map(|at| (at as i64 * 7 % 19 - 9) as u64),
            );
            fs::write(&data, &out.bytes).unwrap();
            let arguments = [number, n].map(|it| it.to_string());
            let output = |program| Command::new(program).args(&arguments).arg(&data).output().unwrap();
            let want = output(&program);
            assert!(kept[number] == "0" || output(&replaced) == want, "the C of {name}, with n = {n}");
            let run = Run::new(&document, None, &Request::default(), Arrays::from([("out".to_owned(), out)]));
            let got = run.and_then(|run| run.interpret()).map(|outputs| outputs["out"].bytes.clone());
            assert_eq!(got, Ok(want.stdout), "with n = {n}:\n{script}");
        }
    }
}

#[test]
fn polybench_is_read_as_it_is_written() {
    let kernel = "static void kernel_trisolv(int n, DATA_TYPE POLYBENCH_2D(L,N,N,n,n), DATA_TYPE POLYBENCH_1D(x,N,n)) {
          int i, j;
        #pragma scop
          for (i = 0; i < _PB_N; i++) {
            for (j = 0; j < i; j++) x[i] -= L[i][j] * x[j];
            x[i] = SCALAR_VAL(2.0) * x[i] / SQRT_FUN(L[i][i]);
          }
        #pragma endscop
        }";
    let script = loopscope("import -", kernel)
        .with_status(0)
        .says("{[i]: 0 <= i < n}")
        .says("2.0*x[i]/sqrt(L[i, i])")
        .out;
    loopscope("check -", &script).with_status(0);
    let flat = "#define N 12\nfor (i = 0; i < N; i++) for (j = 0; j < N; j++) b[j*N + i] = a[i*N + j];";
    let script = loopscope("import -", flat).with_status(0).says("b[j, i] = a[i, j]").out;
    loopscope("run - --backend interp", &script).with_status(0).says("N = 12");
}

/// Each folder holds a nest, its inputs, and the outputs that gcc gives.
#[test]
fn cases_give_the_compilers_numbers() {
    let folders = Vec::from_iter(fs::read_dir(repository().join("tests/import/cases")).unwrap());
    assert!(!folders.is_empty());
    for folder in folders.into_iter().map(|entry| entry.unwrap().path()) {
        let [given, want] = ["in.npz", "want.npz"]
            .map(|name| npy::read(name, &fs::read(folder.join(name)).unwrap()).unwrap());
        let script = loopscope(&format!("import {:?}", folder.join("nest.c")), "").with_status(0).out;
        let got = Run::new(&Document::new(&script), None, &Request::default(), given)
            .and_then(|run| run.interpret());
        for (name, array) in &want {
            // Two libraries may round `pow` differently.
            let got = &got.as_ref().unwrap()[name];
            let slack = u64::from(array.dtype == Scalar::F64.into());
            let agrees = got.scalars().zip(array.scalars()).all(|(got, want)| got.abs_diff(want) <= slack);
            assert!(
                agrees && (&got.dtype, &got.shape) == (&array.dtype, &array.shape),
                "{name} of {folder:?}:\n{script}"
            );
        }
    }
}
