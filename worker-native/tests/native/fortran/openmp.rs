//! An OpenMP loop is a step, and gets a verdict.

use crate::loopscope;

/// With the worst verdict, or the reason that there is none.
const LOOPS: &[(&str, &str)] = &[
    ("!$omp parallel do\ndo j = 1, n\ndo i = 1, n\na(i,j) = i\nend do\nend do", "preserves"),
    ("!$omp parallel do\ndo j = 2, n\na(1,j) = a(1,j-1)\nend do\n!$omp end parallel do", "changes"),
    ("!$omp parallel do\ndo j = 1, n\nt = a(1,j)\na(2,j) = t\nend do", "changes"),
    ("!$OMP PARALLEL DO &\n!$OMP& PRIVATE(T)\ndo j = 1, n\nt = a(1,j)\na(2,j) = t\nend do", "preserves"),
    ("!$omp parallel do\ndo j = 1, n\nk = n + 1 - j\na(1,k) = a(2,k)\nend do", "changes"),
    ("!$omp parallel do collapse(2)\ndo j = 1, n\ndo i = 2, n\na(i,j) = a(i-1,j)\nend do\nend do", "changes"),
    ("!$omp parallel do\ndo j = 1, n\ns = s + a(1,j)\nend do", "changes"),
    ("!$omp parallel do reduction(+:s)\ndo j = 1, n\ns = s + a(1,j)\nend do", "preserves"),
    ("!$omp parallel do reduction(max:s)\ndo j = 1, n\ns = amax1(s, a(1,j))\nend do", "preserves"),
    ("!$omp parallel do\ndo j = 1, n\n!$omp atomic\ns = s + a(1,j)\nend do", "preserves"),
    ("!$omp simd\ndo i = 2, n\na(i,1) = a(i-1,1)\nend do", "changes"),
    (
        "!$omp parallel\n!$omp do\ndo j = 1, n\na(1,j) = j\nend do\n!$omp do\ndo j = 1, n\na(2,j) = a(1,n+1-j)\nend do\n!$omp end parallel",
        "preserves",
    ),
    (
        "!$omp parallel\n!$omp do\ndo j = 1, n\na(1,j) = j\nend do\n!$omp end do nowait\n!$omp do\ndo j = 1, n\na(2,j) = a(1,n+1-j)\nend do\n!$omp end parallel",
        "changes",
    ),
    ("!$omp parallel do ordered\ndo j = 1, n\na(1,j) = j\nend do", "is not understood"),
    ("!$omp simd safelen(32)\ndo i = 21, n\na(i,1) = a(i-20,1)\nend do", "changes"),
    ("!$omp simd safelen(4)\ndo i = 7, n\na(i,1) = a(i-6,1)\nend do", "preserves"),
    ("!$omp simd simdlen(4)\ndo i = 7, n\na(i,1) = a(i-6,1)\nend do", "changes"),
    ("!$omp parallel do collapse(1+1)\ndo j = 1, n\na(1,j) = j\nend do", "no plain and small"),
    ("t = 2\n!$omp parallel do private(t)\ndo j = 1, n\na(1,j) = t\nend do", "never set"),
    (
        "t = 2\n!$omp parallel private(t)\n!$omp do\ndo j = 1, n\na(1,j) = t\nend do\n!$omp end parallel",
        "never set",
    ),
    ("t = 0\n!$omp parallel do private(t)\ndo j = 1, n\nt = j\na(1,j) = t\nend do\ns = t", "or out of them"),
    ("!$omp parallel do\ndo j = 1, n\n!$omp critical\ns = s + j\n!$omp end critical\nend do", "preserves"),
    (
        "!$omp parallel do\ndo j = 1, n\n!$omp critical(x)\ns = s + j\n!$omp end critical(x)\nend do",
        "is not understood",
    ),
    ("!$acc parallel loop\ndo j = 1, n\na(1,j) = j\nend do", "is not understood"),
    ("!$omp do\ndo j = 1, n\na(1,j) = j\nend do", "no plain `parallel` region"),
    ("!$omp parallel\na(1,1) = 0\n!$omp end parallel", "more than share out"),
    (
        "t = 0\n!$omp parallel do firstprivate(t)\ndo j = 1, n\nt = t + 1\na(1,j) = t\nend do",
        "takes a value into",
    ),
    (
        "!$omp parallel do reduction(+:s)\ndo j = 1, n\ns = s + 1\na(1,j) = s\nend do",
        "variable of a reduction",
    ),
];

#[test]
fn a_directive_gets_a_verdict_or_the_reason_for_none() {
    for (lines, expected) in LOOPS {
        let source = format!("subroutine work(n, a, s)\nreal a(n,n)\n{lines}\nend");
        let report = loopscope("check - --json", &source).json();
        let (steps, warning) =
            (report["steps"].as_array().unwrap(), report["diagnostics"][0]["message"].as_str());
        let is_met = match &steps[..] {
            [_] => warning.is_some_and(|it| it.contains(expected)),
            several => {
                let objection = several[1..].iter().find(|step| step["verdict"] != "preserves");
                objection.map_or("preserves".into(), |step| step["verdict"].clone()) == *expected
            }
        };
        assert!(is_met, "{source}\n{report:#}");
    }
}
