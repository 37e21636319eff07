use super::*;

macro_rules! lessons {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            check_answers(
                include_str!(concat!("../../../lessons/", $name, ".py")),
                include_str!(concat!("../../../lessons/answers/", $name, ".py")),
            );
        }
    )*};
}

lessons! {
    iteration_space: "01-iteration-space",
    dependences: "02-dependences",
    interchange: "03-interchange",
    strip_mining: "04-strip-mining",
    tiling: "05-tiling",
    skewing: "06-skewing",
    wavefronts: "07-wavefronts",
    fusion: "08-fusion",
    fission: "09-fission",
    vectorising: "10-vectorising",
    work_groups: "11-work-groups",
    coalescing: "12-coalescing",
    local_memory: "13-local-memory",
    bank_conflicts: "14-bank-conflicts",
    reductions: "15-reductions",
    matmul_cpu: "16-matmul-cpu",
    matmul_gpu: "17-matmul-gpu",
    matmul_fast: "18-matmul-fast",
}

/// An answer starts with `# Right`, or with `# Wrong:` and words from the reason that it must get.
fn check_answers(lesson: &str, answers: &str) {
    let untouched = marks(lesson).unwrap();
    assert!(untouched[0].met && !untouched.iter().all(|mark| mark.met), "{untouched:#?}");
    assert!(answers.starts_with("# Right\n") && answers.contains("\n\n# Wrong: "));
    for answer in answers.split("\n\n") {
        let reasons = reasons(&format!("{lesson}{answer}"));
        match answer.lines().next().unwrap().strip_prefix("# Wrong: ") {
            Some(words) => assert!(reasons.iter().any(|it| it.contains(words)), "{answer}\n{reasons:#?}"),
            None => assert!(reasons.is_empty(), "{answer}\n{reasons:#?}"),
        }
    }
}

fn marks(source: &str) -> Result<Vec<Mark>> {
    Lesson::read(source).unwrap().mark(source, &Document::new(source))
}

fn reasons(source: &str) -> Vec<String> {
    marks(source).unwrap().into_iter().filter(|mark| !mark.met).map(|mark| mark.reason).collect()
}

fn exercise(header: &str, steps: &str) -> String {
    let kernel = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', 'b[i, j] = 2*a[i, j] {id=double}')";
    format!("# Lesson: Test\n# {header}\n{kernel}\n# Your steps\n{steps}")
}

#[test]
fn the_text_is_read_into_blocks() {
    let source = "# Lesson: One\n# Note: a\n# b\n#\n#     x\n#       y\n# - c\n#   d\n# - e\n\
                  # Challenge: f\n# Goal: nests 1\n# Hint: g\n#     z\n\n# not the lesson";
    let lesson = Lesson::read(source).unwrap();
    let paragraph = |text: &str| Block::Paragraph(text.into());
    let list = Block::List(vec!["c d".into(), "e".into()]);
    assert_eq!(lesson.text, [paragraph("Note: a b"), Block::Code("x\n  y".into()), list]);
    assert_eq!(lesson.challenge, [paragraph("f")]);
    assert_eq!(lesson.hints, [[paragraph("g"), Block::Code("z".into())]]);
    assert_eq!(Lesson::read("# A comment\n# Lesson: One"), None);
}

#[test]
fn a_lesson_may_be_saved_in_any_way() {
    let clean = include_str!("../../../lessons/01-iteration-space.py");
    let saved = format!("\u{feff}\r\n{}", clean.replace('\n', " \r\n"));
    assert_eq!(Lesson::read(&saved).unwrap().text, Lesson::read(clean).unwrap().text);
    assert_eq!(marks(&saved), marks(clean));
}

#[test]
fn a_seal_gives_its_code_and_then_guards_the_given_kernel() {
    let hint = marks(&exercise("Seal:", "")).unwrap_err().hint.clone().unwrap();
    let sealed = exercise(hint.split('`').nth(1).unwrap().trim_start_matches("# "), "");
    assert!(reasons(&sealed).is_empty());
    assert!(reasons(&sealed.replace("2*a", "2 * a")).is_empty());
    assert!(reasons(&sealed.replace("2*a", "3*a"))[0].contains("has been changed"));
}

#[test]
fn shortcuts_are_turned_down() {
    let split_twice = "knl = lp.split_iname(knl, 'j', 16)\nknl = lp.split_iname(knl, 'j_inner', 4)";
    for (goal, steps, words) in [
        ("nests 1", "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'b[i] = 0')", "does not come from"),
        ("nests 1", "knl = lp.fix_parameters(knl, n=4)", "rule out some sizes"),
        ("nests 1", "knl = lp.assume(knl, 'n <= 4')", "rule out some sizes"),
        ("nests 1", "knl = lp.to_batched(knl, 2, ['a', 'b'])", "another computation"),
        ("nests 1", "knl = lp.split_iname(knl, 'x', 4)", "Line 5 has an error"),
        ("tile 4, 4", split_twice, "same direction"),
        ("tag unr", "knl = lp.split_iname(knl, 'j', 1, inner_tag='unr')", "No loop has that tag"),
        ("parallel innermost in triple", "", "no statement `triple`"),
    ] {
        let reasons = reasons(&exercise(&format!("Goal: {goal}"), steps));
        assert!(reasons.first().is_some_and(|reason| reason.contains(words)), "{steps}: {reasons:?}");
    }
    assert!(reasons(&exercise("Goal: parallel outermost in double", "")).is_empty());
}

#[test]
fn a_faulty_lesson_gets_an_error_at_its_line() {
    for (goal, words) in [
        ("paralel innermost", "did you mean `parallel`"),
        ("tile 4, big", "cannot read"),
        ("nests 1 in double", "cannot read"),
        ("tag l.7", "no iname tag"),
        ("", "no goal"),
    ] {
        let source = exercise(&format!("Goal: {goal}"), "");
        let error = marks(&source).unwrap_err();
        assert!(error.message.contains(words) && error.span.line(&source) == 2, "{error:?}");
    }
    let crowded = exercise(&"Goal: nests 1\n# ".repeat(MAX_GOALS + 1), "");
    assert_eq!(marks(&crowded).unwrap_err().cause, Cause::Limit);
    assert!(marks("# Lesson: Bare").unwrap_err().message.contains("# Your steps"));
}
