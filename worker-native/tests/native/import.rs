//! An imported nest computes what a C compiler makes of the original.

use std::fs;
use std::process::Command;

use loopscope::backend::Backend;
use loopscope_core::Document;
use loopscope_core::host::{Arrays, Request, Run};

use crate::{has, loopscope};

/// Each fills `out`, which starts as zeros.
const BODIES: [&str; 5] = [
    "int i, j;
     for (i = n - 1; i >= 0; i--) {
       for (j = i + 1; j < n; j++) out[i][j] = out[i + 1][j] + 2 * out[i][j - 1] + i - j;
       for (j = n - 1; j > i; j -= 2) out[j][i] += out[i][j] * j;
     }",
    "for (int ii = 0; ii < n; ii += 3)
       for (int i = ii; i < min(ii + 3, n); ++i)
         for (int j = max(0, i - 2); j <= i + 1 && j < n; j++) out[i][j] = 10 * ii + i - j;",
    "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
       int sum = 3 * i - 5 * j;
       sum++;
       out[i][j] = sum / 4 + 10 * (sum % 3) + 100 * ((i - 3) / (j - 9)) + 1000 * (sum % (j - 9)) + (i + j) / 2;
     }",
    "for (int i = 1; i < n; i++) for (int j = 0; j < n; j++)
       if (out[i][j] == 0 && !(j & 1)) { out[i][j] = i; out[i - 1][j] -= 1; } else if (j > 3) out[i][j] = j < i ? -1 : i << 2;",
    "int t[n];
     for (int i = 0; i < n; i++) t[i] = (int)sqrt((double)(i * i * i));
     for (int i = 0; i < n / 2; i++) { int mirror = n - 1 - i; out[i][mirror] = t[mirror] - t[i]; }",
];

#[test]
fn imported_nests_agree_with_the_compiled_c() {
    if !has(Backend::C) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("nest.c"), folder.path().join("nest"));
    for body in BODIES {
        let function = format!("void nest(int n, int out[n][n]) {{\n{body}\n}}\n");
        let whole = format!(
            "#include <math.h>\n#include <stdio.h>\n#define min(a, b) ((a) < (b) ? (a) : (b))\n#define max(a, b) ((a) > (b) ? (a) : (b))\n\
             {function}int main(void) {{ int out[7][7] = {{0}}; nest(7, out); fwrite(out, sizeof out, 1, stdout); }}\n"
        );
        fs::write(&source, whole).unwrap();
        assert!(
            Command::new("cc").arg(&source).arg("-o").arg(&program).arg("-lm").status().unwrap().success()
        );
        let want = Command::new(&program).output().unwrap().stdout;

        let script = loopscope("import -", &function).with_status(0).out;
        let request = Request { params: [("n".to_owned(), 7.0)].into(), seed: 0 };
        let mut zeros =
            Run::new(&Document::new(&script), None, &request, Arrays::new()).unwrap().inputs().clone();
        zeros.get_mut("out").unwrap().bytes.fill(0);
        let got = Run::new(&Document::new(&script), None, &request, zeros).unwrap().interpret().unwrap();
        assert_eq!(got["out"].bytes, want, "{script}");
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
