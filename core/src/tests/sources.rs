//! C and Fortran inside a script.

use base::Span;
use check::Verdict;

use crate::{Document, Language, SourceText, Target};

const NEST: &str =
    "void f(int n, int *y, int *x) {\n  for (int i = 0; i < n; i++)\n    y[i] = 2 * x[i];\n}\n";

fn holding(c: &str) -> String {
    SourceText::foreign(c.to_owned()).script()
}

fn text_at(document: &Document, span: Span) -> &str {
    &document.source()[span.start as usize..span.end as usize]
}

#[test]
fn generated_lines_point_into_the_string_after_every_edit() {
    let mut document = Document::default();
    let script = holding(NEST);
    for source in
        [script.clone(), format!("{script}knl = lp.split_iname(knl, 'i', 4)"), format!("# é\n{script}")]
    {
        document = document.edited(&source);
        assert_eq!(document.diagnostics(), []);
        let code = document.generate(document.last_step().unwrap(), Target::C).unwrap();
        let (_, span) = code.text.lines().zip(&code.lines).find(|(line, _)| line.contains("x[")).unwrap();
        assert_eq!(text_at(&document, *span).trim_end_matches(';'), "y[i] = 2 * x[i]");
    }
}

#[test]
fn a_translation_sees_none_of_the_scripts_names_and_leaves_it_none() {
    let source = format!(
        "first = ls.parse_c({NEST:?})\nlp, np = 1, 2\nsecond = ls.parse_c({:?})\n",
        NEST.replace("void f", "#define M 8\nvoid g")
    );
    let document = Document::new(&format!("import loopy\n{source}last = loopy.split_iname(first, 'i', 4)"));
    let messages: Vec<_> = document.diagnostics().iter().map(|it| &it.message).collect();
    assert_eq!(messages, ["this kernel, `second`, is never used, so loopscope shows `last` without it"]);
}

#[test]
fn a_boolean_defines_a_macro_as_a_number() {
    let c = NEST.replace("2 * x[i]", "\n#if ON && !OFF\n75\n#else\n0\n#endif\n");
    let document = Document::new(&format!("knl = ls.parse_c({c:?}, defines={{'ON': True, 'OFF': False}})"));
    assert!(document.generate(0, Target::C).unwrap().text.contains("= 75;"));
}

#[test]
fn a_lean_document_says_when_it_is_not_enough() {
    let lean = Document::lean().edited(&holding(NEST));
    assert!(lean.is_too_lean() && lean.last_step().is_err());
    assert!(!lean.edited("knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = i')").is_too_lean());
    assert!(!Document::new(&holding(NEST)).is_too_lean());
}

#[test]
fn a_script_cannot_translate_without_end() {
    let document = Document::new(&format!("for _ in range(400):\n  knl = ls.parse_c({NEST:?})"));
    assert!(document.last_step().unwrap_err().message.contains("more than 16 times"));
    let failing = Document::new(&format!(
        "for _ in range(400):\n  knl = ls.parse_c({:?})",
        NEST.replace("< n", "< n * n")
    ));
    assert!(failing.last_step().unwrap_err().message.contains("more than 16 times"));
}

#[test]
fn the_language_is_told_by_the_name_and_then_by_the_text() {
    let fortran = "      SUBROUTINE S(Y)\n      Y = 1; Y = 2\n      END\n";
    let floopy = format!("{fortran}!$loopy begin\n! RESULT = lp.parse_fortran(SOURCE)\n!$loopy end\n");
    for (text, language) in [(NEST, Language::C), (fortran, Language::Fortran), (&floopy, Language::Fortran)]
    {
        assert_eq!(Language::of_pasted(text), Some(language));
        assert_eq!(Language::of_file("kernel.PY", text), None);
        assert_eq!(Language::of(&SourceText::from(text.to_owned()).script()), None, "{text}");
    }
    assert_eq!(Language::of_file("DGEMM.F", ""), Some(Language::Fortran));
    assert_eq!(Language::of(&holding(NEST).replace("knl", "c")), None);
    assert_eq!(Language::of_pasted("a = 1; b = 2"), None);
}

#[test]
fn a_step_on_a_routine_that_nothing_calls_is_judged_on_that_routine() {
    let unit = "unit = lp.parse_fortran('subroutine f(y); real y(4); y = 1; end\\n\
        subroutine g(n, a); real a(n, n); do i = 2, n; do j = 1, n - 1; a(i, j) = a(i - 1, j + 1); end do; end do; end')";
    let step = "lp.prioritize_loops(unit['g'], 'j, i')";
    for line in [format!("knl = {step}"), format!("knl = unit.with_kernel({step})")] {
        let document = Document::new(&format!("{unit}\n{line}"));
        assert_eq!(document.check().steps.last().unwrap().verdict, Verdict::Changes, "{line}");
    }
    let document =
        Document::new(&format!("{unit}\nknl = lp.split_iname(unit, 'i', 4, within='in_kernel:g')"));
    assert!(document.diagnostics().iter().any(|it| it.message.starts_with("nothing calls `g`")));
    let document = Document::new(&format!("{unit}\nknl = unit['g']"));
    assert!(document.generate(document.last_step().unwrap(), Target::C).unwrap().text.contains("void g("));
}
