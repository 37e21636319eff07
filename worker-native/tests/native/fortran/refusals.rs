//! What is not understood is refused at its line, and no input makes the reader fail.

use std::fs;

use base::random::Random;
use loopscope_core::{Cause, Diagnostic, Import, Language};

use crate::repository;

fn refusal(source: &str) -> Diagnostic {
    let source = source.to_owned();
    let reader = std::thread::Builder::new().stack_size(loopscope_core::STACK_BYTES);
    let read =
        move || Import::from(Language::Fortran).translate(&source).map(|it| it.text).expect_err(&source);
    reader.spawn(read).unwrap().join().unwrap()
}

/// The lines go between a heading and `end`. The one that is refused is marked with `!`.
const REFUSED: &[(&str, &str)] = &[
    ("a(1) = scael !", "nothing gives it a value"),
    ("implicit none\ninteger n\nreal a(n), scale\na = scael !", "did you mean `scale`"),
    ("use physics\na = gravity !", "module `physics`"),
    ("use kinds, only: dp\nreal(dp) t !\nt = 1\na = t", "module `kinds`"),
    ("include 'sizes.h' !\na = 1", "`sizes.h` is not found"),
    ("#include \"sizes.h\" !\na = 1", "is not found"),
    ("a(1) = other(n) !", "no routine of this file"),
    ("call other(a) !", "no routine of this file"),
    ("call s(n, a) !", "no recursion"),
    ("equivalence (t, u) !\na = 1", "`equivalence`"),
    ("pointer (p, t) !\na = 1", "a name is expected"),
    ("real, pointer :: p(:) !\na = p", "a pointer"),
    ("type(cell) c !\na = c", "derived types"),
    ("a(1) = c%mass !", "derived types"),
    ("real(16) q !\nq = 1\na = q", "kind 16"),
    ("real :: total = 0 !\ntotal = total + 1\na = total", "from call to call"),
    ("read *, a !", "reads no files"),
    ("write (1, *, iostat=n) a !", "sets a status"),
    ("1 a(1) = a(1)/2\nif (a(1) > 1) go to 1 !", "must go forward"),
    ("do i = 1, n\n1 a(i) = a(i)/2\nif (a(i) > 1) go to 1 !\nend do", "must go forward"),
    ("go to 1 !\nif (n > 1) then\n1 a = 1\nend if", "into no block"),
    ("do while (a(1) > 1) !\na(1) = a(1)/2\nend do", "not known when it starts"),
    ("i = 1\ndo while (i < n) !\nif (a(i) > 0) cycle\ni = i + 1\nend do", "not known when it starts"),
    ("i = 1\nm = n\ndo while (i < m) !\nm = m - 1\ni = i + 1\nend do", "not known when it starts"),
    (
        "lim(k) = m\ni = 1\nm = n\ndo while (i < lim(1)) !\nm = m - 1\ni = i + 1\nend do",
        "not known when it starts",
    ),
    ("t = 0\ndo while (t < 1) !\nt = t + 0.5\nend do", "not known when it starts"),
    (
        "associate (b => a)\nforall (i = 1:n, b(i) > 0)\na(i) = 0 !\na(i) = 7\nend forall\nend associate",
        "depends on",
    ),
    (
        "real, allocatable :: t(:)\nallocate(t(2))\ncall u\ncontains\nsubroutine u\nt = a !\nend",
        "another shape",
    ),
    ("use particles, only: range\na = range(n) !", "module `particles`"),
    ("do i = 1, n\ni = i + 1 !\nend do", "sets the counter"),
    ("do t = 1, 2 !\na = t\nend do", "scalar integer"),
    ("do i = 1, n, 0 !\na = 1\nend do", "cannot be zero"),
    ("do i = 1, n !\na = 1", "no `end do`"),
    ("a = 1\nend if !", "no construct"),
    ("a(1, 2) = 0 !", "takes 1 subscript"),
    ("a(1.5) = 0 !", "must be an integer"),
    ("a(1:2) = a(1:3) !", "different shapes"),
    ("a(1) = a !", "cannot take an array"),
    ("a(1) = n > 0 !", "only numbers"),
    ("if (n) a = 1 !", "logical"),
    ("a = 3000000000 !", "too large"),
    ("a = sqrt(n) !", "other types"),
    ("a = atan2(x=a, y=1.) !", "no keyword"),
    ("if (n &lt; 1) a = 1 !", "HTML"),
    ("a = 1 \u{2212} a !", "U+2212"),
    ("real, allocatable :: t(:)\nallocate(t(2))\nt = a !\na = t", "another shape"),
    ("call t(a) !\nend\nsubroutine t(d)\nreal*8 d(1)\nd(1) = 1", "another type"),
    ("common t\nt = 1\ncall u\nend\nsubroutine u\ncommon k !\nk = 1", "another type or shape"),
];

#[test]
fn what_is_not_understood_is_refused_at_its_line() {
    for (lines, words) in REFUSED {
        let is_early = |line: &&str| line.starts_with("use") || line.starts_with("implicit");
        let (early, late): (Vec<&str>, Vec<&str>) = lines.lines().partition(is_early);
        let declared = if lines.contains("real a(n)") { "" } else { "real a(n)" };
        let source =
            format!("subroutine s(n, a)\n{}\n{declared}\n{}\nend", early.join("\n"), late.join("\n"));
        let error = refusal(&source);
        let line = source.lines().nth(error.span.line(&source) - 1).unwrap();
        assert!(error.message.contains(words) && line.ends_with('!'), "{error:?} at {line:?} in\n{source}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let routine = |body: String| format!("subroutine s(a)\nreal a(4)\n{body}\nend\n");
    let chain = |count: usize, link: &dyn Fn(usize) -> String| (0..count).map(link).collect::<String>();
    let sources = [
        routine("a = 1\n".repeat(50_000)),
        routine(format!("a = {}1{}", "(".repeat(5000), ")".repeat(5000))),
        routine(format!("a = {}1", "a + ".repeat(5000))),
        routine(format!("a = {}1", "-".repeat(5000))),
        routine("if (a(1) > 0) ".repeat(5000) + "a = 1"),
        routine("if (a(1) > 0) return\n".repeat(5000)),
        routine(format!("if (a(1) > 0) then\n{}end if", "else if (a(2) > 0) then\n".repeat(5000))),
        routine("do i = 1, 2\n".repeat(5000)),
        routine("real t(9999)\ndata t /9999*1/\na = t(1)".to_owned()),
        routine("a = sum([(((1, i = 1, 999), j = 1, 999), k = 1, 999)])".to_owned()),
        routine(chain(3000, &|at| format!("parameter (k{at} = k{})\n", at + 1)) + "a = k0"),
        chain(30, &|at| format!("#define M{at} M{0} M{0}\n", at + 1)) + "M0",
        chain(40, &|at| format!("subroutine s{at}(a)\nreal a(4)\ncall s{}(a)\nend\n", at + 1)),
        chain(40, &|at| routine("a = 1".to_owned()).replace("s(", &format!("s{at}("))),
    ];
    for source in sources {
        let error = refusal(&source);
        assert_eq!(error.cause, Cause::Limit, "{error:?} for {}", &source[..80]);
    }
}

/// A seed of the fuzzer with a few stretches dropped, repeated or taken from elsewhere.
fn mutant(random: &mut Random, seeds: &[String]) -> String {
    let words = |text: &String| {
        text.split_inclusive(|it: char| !it.is_alphanumeric()).map(str::to_owned).collect::<Vec<_>>()
    };
    let mut parts = words(random.pick(seeds));
    for _ in 0..random.between(1, 3) {
        let (at, length) =
            (random.between(0, parts.len() as i64 - 5) as usize, random.between(0, 2) as usize);
        let other = words(random.pick(seeds));
        let from = random.between(0, other.len() as i64 - 5) as usize;
        let odd =
            *random.pick(&["", "", "", "", "0", "-", "2147483647", "()", ":", "*", "\u{e9}", "'", "\n"]);
        let new = other[from..from + random.between(0, 2) as usize].concat() + odd;
        parts.splice(at..at + length, [new]);
    }
    parts.concat()
}

#[test]
fn fortran_mutants_are_read_or_refused() {
    let folder = fs::read_dir(repository().join("fuzz/seeds/fortran")).unwrap();
    let mut seeds: Vec<String> = folder.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    seeds.sort();
    let mut read = 0;
    for mut random in Random::cases(200) {
        let source = mutant(&mut random, &seeds);
        let outcome =
            std::panic::catch_unwind(|| Import::from(Language::Fortran).translate(&source).map(drop));
        match outcome.unwrap_or_else(|_| panic!("seed {} panics:\n{source}", random.seed)) {
            Ok(()) => read += 1,
            Err(error) => {
                let place = source.get(error.span.start as usize..error.span.end as usize);
                assert!(error.cause != Cause::Internal && place.is_some(), "{error:?} in\n{source}");
            }
        }
    }
    assert!(read > 0 || std::env::var("CASES").is_ok());
}
