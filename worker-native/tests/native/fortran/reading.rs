//! Forms, macros, the choice of a routine, and what becomes an argument.

use loopscope_core::{Import, Language, script_from};

use crate::loopscope;

fn imported(source: &str) -> String {
    assert_eq!(Language::of(source), Some(Language::Fortran), "{source}");
    script_from(Language::Fortran, source).unwrap_or_else(|error| panic!("{error:?} in\n{source}"))
}

#[track_caller]
fn gives(source: &str, parts: &[&str]) {
    let script = imported(source);
    parts.iter().for_each(|part| assert!(script.contains(part), "no {part:?} in\n{script}"));
}

#[test]
fn every_way_to_save_a_routine_gives_one_script() {
    let free = "subroutine saxpy(n, a, x, y)\n  real x(n), y(n) ! it's\n  do i = 1, n\n    y(i) = y(i) + &\n\n      & a*x(i)\n  end do\nend\n";
    let fixed = "C     IT'S\n      SUBROUTINE SAXPY(N,A,X,Y)\n      REAL X(N),Y(N)\n      DO 10 I=1,N\n   10 Y(I)=Y(I)+\n     $A*X(I)\n      END\n";
    let want = imported(free);
    assert!(want.contains("y[i] = y[i] + a*x[i]") && want.contains("{[i]: 0 <= i < n}"), "{want}");
    for clean in [free, fixed] {
        let indented: String = clean.lines().map(|line| format!("    {line}\n")).collect();
        let saved = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{clean}"),
            clean.replace(' ', "\u{a0}"),
            format!("```fortran\n{clean}```"),
            clean.trim_end().to_owned(),
            indented,
        ];
        saved.iter().for_each(|source| assert_eq!(imported(source), want, "{source:?}"));
    }
    assert_eq!(
        imported(
            "      SUBROUTINE SAXPY(N,A,X,Y)\n      REAL X(N),Y(N)\n      DO I=1,N\n      Y(I)=Y(I)+A*X(I)\n      END DO\n      END"
        ),
        want
    );
}

#[test]
fn scripts_and_c_are_not_taken_for_fortran() {
    let texts = [
        ("# subroutine f(x)\nknl = lp.make_kernel(domain, text)", None),
        ("module = 3\nknl = make_kernel(\"{[i]: 0 <= i < n}\", \"a[i] = 0\")", None),
        ("src = '''\nsubroutine f(a)\nend'''\nknl = lp.parse_fortran(src)", None),
        ("double function(double x) { return x; }", Some(Language::C)),
        ("for (i = 0; i < n; i++)\n  done = 1, a[i] = 0;", Some(Language::C)),
    ];
    texts.into_iter().for_each(|(text, language)| assert_eq!(Language::of(text), language, "{text}"));
}

#[test]
fn arguments_have_their_declared_shapes_and_order() {
    let routine =
        |declared: &str, body: &str| format!("subroutine s(a, b, lda, m, unused)\n{declared}\n{body}\nend");
    let loops = "do j = 1, 3; do i = 1, m; a(i,j) = b(i); end do; end do";
    gives(
        &routine("real(8) a(lda,*), b(0:m)", loops),
        &[
            "[lp.GlobalArg(\"a\", np.float64, shape=(\"lda\", lp.auto), order=\"F\")",
            "b[i + 1]",
            "\"unused\"",
            "m <= lda",
        ],
    );
    assert!(
        !imported(&routine("real a(m), b(lda)", "do i = 1, m\nif (a(i) > 0) b(i) = 1\nend do"))
            .contains("assumptions")
    );
    gives(&routine("real a(m), b(lda)", "do i = 1, m\nb(i) = 1\nif (a(i) > 0) exit\nend do"), &["m <= lda"]);
    gives(&routine("real a(:), b(:)", "a = b"), &["shape=(\"a_size1\",)", "a_size1 <= b_size1"]);
    gives(&routine("real a(lda), b(m:lda)", "a(1) = 0; m = 0"), &["lp.GlobalArg(\"m\", np.int32, shape=())"]);
    gives("real function total(n, x)\nreal x(n)\ntotal = sum(x)\nend", &["lp.GlobalArg(\"result\""]);
    gives(
        "do i = 2, n\n  a(i) = s*b(i - 1, k(i))\nend do",
        &["a[i + 1] = s*b[i, k[i + 1] - 1]", "\"k\", np.int32"],
    );
    gives(
        "program p\nparameter (n = 4)\nreal a(n)\na = 1\nprint *, a\nend",
        &["lp.GlobalArg(\"a\", np.float32, shape=(\"4\",))"],
    );
}

#[test]
fn a_stepped_variable_becomes_a_formula_and_a_printed_one_an_output() {
    gives(
        "k = 1\ndo i = 1, n\n  a(k) = 0\n  k = k + 2\nend do\nb(k) = 1",
        &["a[2*i] = 0", "b[2*maximum(0, n)] = 1"],
    );
    let program = "program p\nreal a(4)\ndo i = 1, 4\nt = i\nu = t\na(i) = u\nend do\nprint *, 'u', t\nend";
    gives(program, &["lp.GlobalArg(\"t\"", "lp.TemporaryVariable(\"u\""]);
}

#[test]
fn a_subscript_that_is_just_wrong_is_not_assumed_away() {
    for subscript in ["i + 1", "2*i", "i - 1"] {
        let source = format!("subroutine s(n, a)\nreal a(n)\ndo i = 1, n\na({subscript}) = 0\nend do\nend");
        loopscope("check -", &source)
            .with_status(1)
            .says("out of bounds")
            .says(&format!("a({subscript}) = 0"));
    }
}

#[test]
fn macros_and_included_files_are_read() {
    let source = "#include \"kinds.h\"
        subroutine s(n, a)
        include 'sizes.inc'
        REAL_T a(n)
        #if defined(FAST) && LEVEL >= 2
        a = SCALED(SCALED(a, 3), width) ! SCALED(
        #elif !defined FAST
        a = 1
        #else
        #error slow
        #endif
        end";
    let headers = [
        ("kinds.h", "/* Kinds,\n and more. */\n#define REAL_T real(8)\n#define SCALED(x, by) \\\n ((x)*by)"),
        ("sizes.inc", "integer, parameter :: width = 5"),
    ];
    let with = |defines: &[(&str, &str)]| {
        let owned =
            |pairs: &[(&str, &str)]| pairs.iter().map(|(a, b)| (a.to_string(), b.to_string())).collect();
        let import = Import { defines: owned(defines), headers: owned(&headers), ..Language::Fortran.into() };
        import.translate(source).map(|it| it.text).map_err(|error| error.span.line(source))
    };
    assert!(with(&[("FAST", "1"), ("LEVEL", "1+1")]).unwrap().contains("a[e1] = a[e1]*3*5"));
    assert!(with(&[]).unwrap().contains("a[e1] = 1.0"));
    assert_eq!(with(&[("FAST", "1")]), Err(10));
}

#[test]
fn other_routines_do_not_stop_the_one_that_is_meant() {
    let fill = |name: &str| format!("subroutine {name}(a)\nreal a(4)\na = 1\nend\n");
    let broken =
        "subroutine load(a)\nreal a(4)\ndo i = 1, 4\nread *, a(i)\nend\nprogram main\ncall first(x)\nend\n";
    loopscope("import -", &(fill("first") + broken))
        .with_status(0)
        .says("name=\"first\"")
        .says("`load` is left out");
    let both = fill("first") + &fill("second");
    loopscope("import -", &both).with_status(1).says("`first`, `second`").says("--function");
    loopscope("import - --function SECOND", &both).with_status(0).says("name=\"second\"");
    loopscope("gen - --target c", &both).with_status(0).says("void first(");
    loopscope("import -", &both.replace("a = 1\nend\nsub", "!$pragma scop\na = 2\nend\nsub"))
        .with_status(0)
        .says("= 2.0");
}

#[test]
fn a_shared_variable_starts_with_its_initial_value_or_is_said_not_to() {
    let shared = "module m\nreal :: t = 1.5, u = 4\nend\nblock data\ncommon w\ndata w /2.5/\nend\n";
    let body = "use m\nreal a(2)\ncommon v\nt = 2*t\na = t*u + v\nend";
    loopscope("run - --backend interp", &format!("{shared}program p\n{body}"))
        .with_status(0)
        .says("14.5, 14.5");
    let routine = loopscope("import -", &format!("{shared}subroutine s(a)\n{body}")).with_status(0);
    routine.says("`t` may have changed").says("`v` may have changed").says("nothing here sets `u`");
}

#[test]
fn what_a_program_reads_is_an_input() {
    let program =
        "program p\nreal a(9)\nread (*, *) n\ncall random_number(a)\ncall cpu_time(t)\na(:n) = 2*a(:n)\nend";
    loopscope("import -", program).with_status(0).says("lp.ValueArg(\"n\"").says("n <= 9").says("no clock");
    loopscope("import -", &program.replace("call random", "a = 0; call random"))
        .with_status(1)
        .says("draws no numbers");
}

#[test]
fn the_name_of_a_file_tells_its_form() {
    let source = format!("      subroutine s(a)\n      real a(4)\n{:>74}\n      end", "a = 1234");
    for (name, value) in [("s.f", "= 12.0f"), ("s.F90", "= 1234.0f")] {
        let import = Import::of_file(name, &source).unwrap();
        let translation = import.translate(&source).unwrap();
        assert!(
            translation.text.contains(value) && translation.warnings.is_empty() == (name != "s.f"),
            "{name}"
        );
        let code = loopscope("gen - --target c", import.script(&source).as_str());
        code.with_status(0).says(value);
    }
}

#[test]
fn what_is_passed_over_gets_a_warning() {
    let source = format!(
        "c\n      subroutine s(a)\n      real a(4)\n      print *, a\n{:72}+ 2\n      end",
        "      a = 1"
    );
    loopscope("import -", &source)
        .with_status(0)
        .says("prints nothing")
        .says("past column 72")
        .says("a[e1] = 1.0f\n");
}
