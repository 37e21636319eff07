//! A pragma of OpenMP gets the verdict that it deserves.

use check::Verdict;

use super::script_from_c;
use crate::Document;

/// The verdicts of the steps that the pragmas in this body become. A `@` stands for `#pragma omp` on a line of its own.
fn verdicts(body: &str) -> Vec<Verdict> {
    let lines = body.split('@').collect::<Vec<_>>().join("\n#pragma omp ").replace('|', "\n");
    let source = format!(
        "float f(int n, int m, float a[n], float b[n], float c[n][n], int w[n]) {{ int i, j; float s = 0, t; {lines} return s; }}"
    );
    let script = script_from_c(&source).unwrap_or_else(|error| panic!("{body}: {}", error.message));
    let mut verdicts: Vec<Verdict> =
        Document::new(&script).check().steps[1..].iter().map(|it| it.verdict).collect();
    verdicts.dedup();
    verdicts
}

#[test]
fn a_right_pragma_preserves() {
    for body in [
        "@parallel for schedule(static, 4)| for (i = 0; i < n; i++) a[i] = 2*b[i];",
        "@parallel for private(t, j)| for (i = 0; i < n; i++) { t = 0; for (j = 0; j < n; j++) t += c[i][j]; a[i] = t; }",
        "@parallel for collapse(2)| for (i = 0; i < n; i++) for (j = 0; j <= i; j++) c[i][j] = a[i]*b[j];",
        "@parallel for reduction(+:s)| for (i = n - 1; i >= 0; i--) s += a[i]*b[i];",
        "int top = 0; @parallel for reduction(max:top)| for (i = 0; i < n; i++) if (w[i] > top) top = w[i]; s = top;",
        "int count = 0; @parallel for| for (i = 0; i < n; i++) { @atomic| count++; } s = count;",
        "t = a[0]; @parallel for firstprivate(t)| for (i = 0; i < n; i++) b[i] = t;",
        "t = 0; @parallel for lastprivate(t)| for (i = 0; i < n; i++) { t = a[i]; b[i] = t; } s = t;",
        "@simd safelen(4)| for (i = 4; i < n; i++) a[i] = a[i - 4];",
        "for (j = 0; j < m; j++) { @parallel for| for (i = 0; i < n; i++) a[i] = b[n - 1 - i];
         @parallel for simd| for (i = 0; i < n; i++) b[i] = a[n - 1 - i]; }",
        "@parallel| { float u; @for nowait| for (i = 0; i < n; i++) { u = a[i]; a[i] = u*u; }
         @for| for (i = 0; i < n; i++) b[i] = 1; }",
    ] {
        assert_eq!(verdicts(body), [Verdict::Preserves], "{body}");
    }
}

#[test]
fn a_racy_pragma_changes() {
    for body in [
        "@parallel for| for (i = 1; i < n; i++) a[i] = a[i - 1];",
        "@parallel for| for (i = 0; i < n; i++) s += a[i];",
        "@parallel for reduction(*:s)| for (i = 0; i < n; i++) s += a[i];",
        "@parallel for| for (i = 0; i < n; i++) { t = a[i]; b[i] = t*t; }",
        "@parallel for| for (i = 0; i < n; i++) for (j = 0; j < n; j++) c[i][j] = 0;",
        "j = 0; @parallel for| for (i = 0; i < n; i++) a[j++] = 1;",
        "float *p = a; @parallel for| for (i = 0; i < n; i++) *p++ = 1;",
        "t = 0; @parallel for firstprivate(t)| for (i = 0; i < n; i++) { b[i] = t; t = a[i]; }",
        "@parallel for collapse(2)| for (i = 0; i < n; i++) for (j = 0; j < n; j++) a[i] += c[i][j];",
        "int top = 0; @parallel for reduction(max:top)| for (i = 0; i < n; i++) if (w[i] < top) top = w[i]; s = top;",
        "@simd safelen(32)| for (i = 16; i < n; i++) a[i] = a[i - 16];",
        "@simd| for (i = 1; i < n; i++) a[i] = a[i - 1];",
        "@parallel| { @for nowait| for (i = 0; i < n; i++) a[i] = 1; @for| for (i = 0; i < n; i++) b[i] = a[n - 1 - i]; }",
    ] {
        assert!(verdicts(body).contains(&Verdict::Changes), "{body}");
    }
}

#[test]
fn a_pragma_that_is_no_step_gets_no_verdict() {
    for body in [
        "@parallel| { float own = 0; @for| for (i = 0; i < n; i++) own += a[i]; @critical| s += own; }",
        "@parallel for| for (i = 0; i < w[0]; i++) a[i] = 1;",
        "@parallel reduction(+:s)| { @for| for (i = 0; i < n; i++) s += a[i]; @for| for (i = 0; i < n; i++) b[i] = s; }",
        "@parallel for ordered| for (i = 0; i < n; i++) a[i] = 1;",
        "@parallel for| for (i = 0; i < n; i++) { @critical| { s += 1; a[i] = s; } }",
    ] {
        assert_eq!(verdicts(body), [], "{body}");
    }
}
