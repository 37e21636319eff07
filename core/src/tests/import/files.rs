//! Whole files: headers, the choice of the nest, and its inputs and outputs.

use base::Severity;
use check::Sameness;

use super::script_from_c;
use crate::{Document, Import, Language, SourceText, compare_sources};

#[track_caller]
fn assert_holds(script: &str, parts: &[&str]) {
    for part in parts {
        let (absent, present) = (part.strip_prefix('!'), script.contains(part.trim_start_matches('!')));
        assert!(present == absent.is_none(), "{part} in {script}");
    }
}

const BENCHMARK: &str = r#"#include <stdio.h>
#include <tools.h>
#include "sizes.h"
static void init_array(int n, real ROWS(a)) { for (int i = 0; i < n; i++) a[i][i] = rand(); }
static void broken(void) { @ }
static void sweep(int n, real ROWS(a), int unused) {
  int i, j;
  start_timer();
#pragma scop
  for (i = 0; i < n; i++) for (j = 0; j < i; j++) a[i][j] *= LITERAL(0.1);
#pragma endscop
}
int main(int argc, char **argv) { int n = N; FILE *log = stderr; real (*a)[N][N] = get(); sweep(n, *a, 0); }
"#;

#[test]
fn a_benchmark_is_read_with_its_headers_and_macros() {
    let sizes = "#ifndef SIZES_H\n#define SIZES_H\n#if defined(SMALL) && SMALL + 1 > 2\n#define N 8\n#else\n#define N 900\n#endif
        typedef float real;\n#define LITERAL(x) x##f\n#include \"sizes.h\"\n#endif";
    let headers =
        [("tools.h", "#pragma once\n#include <tools.h>\n#define ROWS(a) a[N][N]"), ("sizes.h", sizes)];
    let owned = |(name, text): (&str, &str)| (name.to_owned(), text.to_owned());
    let import = Import {
        defines: vec![owned(("SMALL", "2"))],
        headers: headers.map(owned).into(),
        ..Language::C.into()
    };
    let script = import.translate(BENCHMARK).unwrap().text;
    assert_holds(
        &script,
        &["*0.1f", "np.float32, shape=(\"n\", \"n\")", "{\"n\": 8}", "\"unused\"", "name=\"sweep\""],
    );
}

#[test]
fn a_missing_header_that_the_nest_does_not_need_stops_nothing() {
    let source = "#include \"timer.h\"\n#ifdef VERBOSE\nvoid show(void);\n#endif\nstatic timer_t started;
        void scale(int n, float y[n]) { for (int i = 0; i < n; i++) y[i] *= 2; }";
    assert_holds(&script_from_c(source).unwrap(), &["y[i] = y[i]*2"]);
}

#[test]
fn arrays_that_a_function_declares_itself_are_its_arguments() {
    let product = "for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) C[i] += A[i][j]*B[j];";
    for (heading, end) in [("void f(void)", ""), ("int main()", "printf(\"%f\", C[0]); return 0;")] {
        let script = script_from_c(&format!(
            "#define N 9\n{heading} {{ float A[N][N], B[N], C[N]; {product} {end} }}"
        ));
        assert_holds(
            &script.unwrap(),
            &["GlobalArg(\"A\"", "GlobalArg(\"B\"", "GlobalArg(\"C\"", "!Temporary"],
        );
    }
}

#[test]
fn what_a_driver_does_around_its_nest_gives_inputs_and_outputs() {
    let source = "#include <stdlib.h>
    int main(int argc, char **argv) {
      int n = 100, lag = 2;
      if (argc > 1) n = atoi(argv[1]);
      double *x = malloc(n * sizeof *x), sum = 0, t;
      for (int i = 0; i < n; i++) x[i] = rand();
      clock_t start = clock();
      for (int round = 0; round < 10; round++) {
        for (int i = lag; i < n; i++) { t = x[i - lag]; sum += t; }
        keep(x);
      }
      printf(\"%f %ld\", sum, clock() - start);
      free(x);
    }";
    let translation = Import::from(Language::C).translate(source).unwrap();
    let parts = [
        "2 <= i < n",
        "ValueArg(\"n\"",
        "GlobalArg(\"x\"",
        "GlobalArg(\"sum\"",
        "TemporaryVariable(\"t\"",
        "!sum = 0",
        "!100",
    ];
    assert_holds(&translation.text, &parts);
    assert!(translation.warnings[0].message.contains("passed over"));
}

#[test]
fn an_array_that_is_filled_through_a_pointer_is_an_input() {
    let (load, sum) = (
        "void load(int *p) { for (int i = 0; i < 4; i++) *p++ = rand(); }",
        "for (int i = 0; i < 4; i++) total += a[i];",
    );
    for source in [
        format!(
            "int a[4] = {{0}}, total; void init(void) {{ int *p = a; *p = 1; }} void kernel(void) {{ {sum} }}"
        ),
        format!(
            "int total; {load} int main() {{ int *a = calloc(4, sizeof(int)), *same = a; load(same); {sum} }}"
        ),
    ] {
        assert_holds(&script_from_c(&source).unwrap(), &["GlobalArg(\"a\"", "!] = 0"]);
    }
}

#[test]
fn a_comparison_takes_no_part_of_a_function_for_the_whole() {
    for source in [
        "int y[9]; int main() { for (int i = 0; i < 9; i++) y[i] = 1; finish(y); for (int i = 0; i < 9; i++) y[i] += rand(); }",
        "void f(int *y, int *bias) { y[0] = bias ? bias[0] : 1; }",
    ] {
        assert_eq!(compare_sources(&[source; 2].map(|it| SourceText::from(it.to_owned()))).equivalence, None);
    }
}

#[test]
fn the_fields_of_a_struct_are_sizes_and_arrays() {
    let source = "typedef struct { size_t rows, cols; float *data; } Matrix;
    float *sums(const Matrix *m) { float *out = calloc(m->rows, sizeof(float));
      for (size_t i = 0; i < m->rows; i++) for (size_t j = 0; j < m->cols; j++) out[i] += m->data[i*m->cols + j];
      return out; }";
    assert_holds(&script_from_c(source).unwrap(), &["0 <= j < m_cols", "m_data[i, j]", "GlobalArg(\"out\""]);
}

#[test]
fn a_global_that_another_function_sets_is_an_input() {
    let source = "float gain = 2, bias = 3; void tune(void) { gain = 5; }
        void apply(int n, float y[n]) { for (int i = 0; i < n; i++) y[i] = gain*y[i] + bias; }";
    assert_holds(&script_from_c(source).unwrap(), &["ValueArg(\"gain\"", "!gain = 2", "bias = 3"]);
}

#[test]
fn flat_arrays_keep_their_shapes_and_get_no_warning() {
    let script = script_from_c(
        "#define B 16\nvoid f(int n, float *A, float *C) {
           for (int jj = 0; jj < n; jj += B) for (int i = 0; i < n; i++) for (int j = jj; j < jj + B && j < n; j++) C[i*n + j] += A[j*n + i];
           for (int i = 0; i < n*n; i++) C[i] *= 2; }",
    )
    .unwrap();
    assert_holds(&script, &["\"C\", np.float32, shape=(\"n\", \"n\")", "jj mod 16 = 0"]);
    let report = Document::new(&(script + "knl = lp.split_iname(knl, 'i', 16)")).check();
    assert!(report.diagnostics.iter().all(|it| it.severity == Severity::Note), "{:?}", report.diagnostics);
}

#[test]
fn a_fixed_length_bounds_the_size_that_indexes_it() {
    let source =
        |bound| format!("void f(int n, float y[100]) {{ for (int i = 0; i < {bound}; i++) y[i] = 0; }}");
    assert_holds(&script_from_c(&source("n")).unwrap(), &["assumptions=\"n <= 100\""]);
    let report = Document::new(&script_from_c(&source("101")).unwrap()).check();
    assert!(report.diagnostics.iter().any(|it| it.is_error() && it.message.contains("out of bounds")));
}

fn compared(first: &str, second: &str) -> Sameness {
    let text = |body| {
        format!(
            "void f(int n, int p, int q, int w[n], int y[n]) {{ for (int i = 0; i < n; i++) {{ {body} }} }}"
        )
    };
    let found = compare_sources(&[first, second].map(|body| SourceText::from(text(body))));
    found.equivalence.unwrap_or_else(|| panic!("{:?}", found.remarks)).verdict
}

#[test]
fn wide_arithmetic_is_not_taken_for_that_of_an_int() {
    let wrapped = "(int)((unsigned)p - q)";
    for (wide, narrow) in [
        ("y[i] = (long)p - q < 0;", format!("y[i] = {wrapped} < 0;")),
        ("long d = (long)p - q; y[i] = d / 4;", format!("y[i] = {wrapped} / 4;")),
        ("if ((long)p - q > i) y[i] = 1;", format!("if ({wrapped} > i) y[i] = 1;")),
        (
            "y[i] = (long)p - q;  y[i] += (long)p - q >= 0;",
            format!("y[i] = {wrapped}; y[i] += (long){wrapped} >= 0;"),
        ),
        ("y[i] = (float)w[i] / 3;", "y[i] = w[i] / 3;".to_owned()),
    ] {
        assert!(!matches!(compared(wide, &narrow), Sameness::Equal | Sameness::EqualUpToRounding), "{wide}");
    }
}

#[test]
fn a_maximum_by_a_branch_is_seen_as_one() {
    assert_eq!(
        compared("if (w[i] > y[0]) y[0] = w[i];", "if (w[n - 1 - i] > y[0]) y[0] = w[n - 1 - i];"),
        Sameness::Equal
    );
}
