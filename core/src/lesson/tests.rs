use super::*;
use crate::view::after_clicks;

const FIRST: &str = include_str!("../../../lessons/01-iteration-space.py");
const COLUMNS: &str = "knl = lp.prioritize_loops(knl, 'j, i')\n";

/// A lesson of the course, and its answers.
macro_rules! lesson {
    ($name:literal) => {
        (
            include_str!(concat!("../../../lessons/", $name, ".py")),
            include_str!(concat!("../../../lessons/answers/", $name, ".py")),
        )
    };
}

macro_rules! lessons {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            check_answers(lesson!($name));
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
    by_hand: "19-by-hand",
    beat_the_optimiser: "20-beat-the-optimiser",
    convolution: "21-convolution",
    histograms: "22-histograms",
    scan: "23-scan",
    subgroups: "24-subgroups",
    half_precision: "25-half-precision",
    layernorm: "26-layernorm",
    online_softmax: "27-online-softmax",
    pipelines: "28-pipelines",
    tensor_cores: "29-tensor-cores",
    attention: "30-attention",
}

/// An answer starts with `# Right`, with `# Wrong:` and words from the reason that it must get, or with
/// `# Clicks` and the clicks of a right one, after any lines that must be typed.
fn check_answers((lesson, answers): (&str, &str)) {
    let untouched = marks(lesson).unwrap();
    assert!(untouched[0].met && !untouched.iter().all(|mark| mark.met), "{untouched:#?}");
    let count = |kind: &str| answers.lines().filter(|line| line.starts_with(kind)).count();
    assert!(count("# Right") >= 2 && count("# Wrong: ") >= 3);
    // The menu has no move for most steps under `ls.`.
    assert!(count("# Clicks") >= 1 || answers.split("\n\n").next().unwrap().contains("= ls."));
    let misjudged = answers.split("\n\n").filter_map(|answer| {
        let (kind, rest) = answer.split_once('\n').unwrap();
        let source = match kind {
            "# Clicks" => {
                let (typed, clicks) = rest.split_at(rest.find("# ").unwrap());
                after_clicks(&format!("{lesson}{typed}"), &clicks.replace("# ", ""))
            }
            _ => format!("{lesson}{answer}"),
        };
        let reasons = reasons(&source);
        let is_judged_so = match kind.strip_prefix("# Wrong: ") {
            Some(words) => reasons.iter().any(|reason| reason.contains(words)),
            None => reasons.is_empty(),
        };
        (!is_judged_so).then(|| format!("{answer}\n{reasons:#?}\n"))
    });
    let misjudged: String = misjudged.collect();
    assert!(misjudged.is_empty(), "{misjudged}");
}

fn marking(source: &str, original: Option<&str>) -> Result<Marking> {
    Lesson::read(source).unwrap().mark(source, &Document::new(source), original)
}

fn marks(source: &str) -> Result<Vec<Mark>> {
    Ok(marking(source, None)?.marks)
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
    let paragraph = |text: &str| Passage::Paragraph(text.into());
    let list = Passage::List(vec!["c d".into(), "e".into()]);
    assert_eq!(lesson.text, [paragraph("Note: a b"), Passage::Code("x\n  y".into()), list]);
    assert_eq!(lesson.challenge, [paragraph("f")]);
    assert_eq!(lesson.hints, [[paragraph("g"), Passage::Code("z".into())]]);
    assert_eq!(Lesson::read("# A comment\n# Lesson: One"), None);
}

#[test]
fn a_lesson_may_be_saved_and_spaced_in_any_way() {
    let clean = FIRST.replace("# Goal: order", "# Goal: nests 1\n# Goal: order");
    let late = clean.replace("# Seal: e73cf9f7\n", "").replace("# Your", "# Seal: e73cf9f7\n# Your");
    let changes = [
        ("\n", " \r\n"),
        ("# Lesson", "\u{feff}\r\n# Lesson"),
        ("# Seal", "\n# Seal"),
        ("# Seal", "# seal"),
        ("# Goal", "\n# Goal"),
        ("# Goal:", "# goal:"),
        ("# Goal:", "##  GOALS :"),
        ("\n#\n", "\n\n"),
    ];
    for saved in changes.map(|(old, new)| clean.replace(old, new)).iter().chain([&late]) {
        let (lesson, want) = (Lesson::read(saved).unwrap(), Lesson::read(&clean).unwrap());
        assert_eq!((lesson.seal(), &lesson.text, &lesson.hints), (want.seal(), &want.text, &want.hints));
        assert_eq!(marking(saved, None), marking(&clean, None), "{saved}");
    }
    let wrapped =
        Lesson::read("# Lesson: One\n# Speed is the\n# goal: be quick.\n# Goals: to learn.").unwrap();
    assert!(wrapped.goals.is_empty());
    assert!(marks(&exercise("goal: paralel innermost", "")).unwrap_err().message.contains("did you mean"));
}

#[test]
fn comments_never_move_the_end_of_the_given_code() {
    let comments = "# Your steps end here\n# Goal: nests 7\n# Seal: 00000000\n";
    assert!(reasons(&format!("{FIRST}{comments}{COLUMNS}{comments}")).is_empty());
    let unsealed = exercise("Goal: order j, i\nimport loopy as lp\n# Your steps may use numpy", COLUMNS);
    assert!(reasons(&(unsealed.clone() + comments)).is_empty());
    let cheat = format!("{unsealed}knl = lp.fix_parameters(knl, n=4)\n{comments}");
    assert!(reasons(&cheat)[0].contains("rule out some sizes"));
}

#[test]
fn a_fingerprint_follows_the_exercise_and_not_the_answer() {
    let print = |source: &str| marking(source, None).unwrap().fingerprint;
    let unsealed = FIRST.replace("# Seal: e73cf9f7\n", "");
    // Lecturers keep it, so it is the same in every release.
    assert_eq!(print(&exercise("Goal: nests 1", "")), "4814-587e-0e6f-56e6");
    assert_eq!([print(&format!("{FIRST}{COLUMNS}")), print(&unsealed)], [print(FIRST), print(FIRST)]);
    for (old, new) in
        [("order j, i", "order i, j"), ("# Goal: order j, i\n", ""), ("] * x", "] + x"), ("Add a", "Skip a")]
    {
        assert_ne!(print(&unsealed.replace(old, new)), print(FIRST), "{old}");
    }
}

#[test]
fn only_its_own_kernel_and_goals_solve_a_lesson() {
    let solves = |source: &str| {
        let marking = marking(source, Some(FIRST)).unwrap();
        (marking.is_solved(), marking.solves_original())
    };
    let eased = FIRST.replace("order j, i", "nests 1");
    assert_eq!(solves(&format!("{FIRST}{COLUMNS}")), (true, true));
    assert_eq!(solves(&FIRST.replace("# Goal: order j, i\n", "")), (false, false));
    assert_eq!(solves(&eased), (true, false));
    assert_eq!(solves(&format!("{eased}{COLUMNS}")), (true, true));
    let namesake = exercise("Goal: order j, i", COLUMNS).replace("Test", "The iteration space");
    assert_eq!(solves(&namesake), (true, false));
}

#[test]
fn goals_without_numbers_take_their_plain_answers() {
    let tile = "knl = lp.split_iname(knl, 'i', 16, outer_iname='p')\nknl = lp.split_iname(knl, 'j', 8, outer_iname='q')\n\
                knl = lp.prioritize_loops(knl, 'q, p, i_inner, j_inner')";
    let skew =
        "knl = lp.affine_map_inames(knl, 'j', 'd', 'd = i + j')\nknl = lp.prioritize_loops(knl, 'd, i')";
    let padded = "knl = lp.split_iname(knl, 'i', 16, outer_tag='g.0', inner_tag='l.0')\n\
                  knl = lp.split_iname(knl, 'j', 16, outer_tag='g.1', inner_tag='l.1')\n\
                  knl = lp.add_prefetch(knl, 'a', 'i_inner, j_inner', default_tag='l.auto')\n\
                  knl = lp.add_padding(knl, 'a_fetch', 0, 17)";
    for (goals, steps) in [
        ("order j_outer, i_outer, j_inner; tile 16, 8; contiguous a, b; nests 1", tile),
        ("order d, i; parallel innermost", skew),
        ("conflict-free; coalesced a; staged a local; tag l.0 16; tag g.1; uses add_padding", padded),
        ("staged a private; same-layout", "knl = lp.add_prefetch(knl, 'a', [])"),
    ] {
        let header = format!("Goal: {}", goals.replace("; ", "\n# Goal: "));
        assert_eq!(reasons(&exercise(&header, steps)), [""; 0], "{goals}");
    }
}

#[test]
fn links_with_a_lessons_earlier_goals_still_solve_it() {
    for ((lesson, answers), goals) in [
        (lesson!("06-skewing"), "tile 4, 8"),
        (lesson!("14-bank-conflicts"), "conflict-free; coalesced a, out"),
        (lesson!("15-reductions"), "tag g.0; tag l.0 64; coalesced a"),
        (lesson!("16-matmul-cpu"), "tag vec 8; accumulators 32; order j_outer, i_outer, k; staged b"),
        (
            lesson!("17-matmul-gpu"),
            "tag l.0 16; tag l.1 16; staged a local; staged b local; coalesced a, b, c",
        ),
        (
            lesson!("18-matmul-fast"),
            "tag l.0 16; tag l.1 8; accumulators 128; staged a local; staged b local; uses tag_array_axes; uses double_buffer",
        ),
    ] {
        let others: String =
            lesson.split_inclusive('\n').filter(|line| !line.starts_with("# Goal:")).collect();
        let linked =
            others.replace("# Seal:", &format!("# Goal: {}\n# Seal:", goals.replace("; ", "\n# Goal: ")));
        let marking = marking(&(linked + answers.split("\n\n").next().unwrap()), Some(lesson)).unwrap();
        assert!(marking.is_solved() && marking.solves_original(), "{marking:#?}");
    }
}

#[test]
fn a_lesson_that_promises_a_time_is_timed_beyond_the_caches() {
    for (lesson, least) in [
        (include_str!("../../../lessons/03-interchange.py"), 128),
        (include_str!("../../../lessons/05-tiling.py"), 2048),
    ] {
        assert!(format!("{:?}", Lesson::read(lesson).unwrap().challenge).contains("Time every step"));
        let contest = crate::host::Contest::of_steps(&Document::new(lesson), Default::default());
        let sizes = contest.largest_sizes(crate::host::Engine::Processor).unwrap();
        assert!(sizes["n"] >= least, "{sizes}");
    }
}

#[test]
fn the_optimiser_alone_does_not_beat_itself() {
    use crate::optimizer::{Aim, Machine, Processor};
    let (lesson, _) = lesson!("20-beat-the-optimiser");
    for machine in [Machine::Cpu(Processor::WASM), Machine::Gpu] {
        let aim = Aim { machine, request: Default::default(), may_reassociate: true };
        let optimized = Document::new(lesson).optimized(&aim).unwrap();
        let marks = marks(&optimized.script).unwrap();
        assert!(optimized.script.starts_with(lesson));
        assert!(marks[0].met && !marks[1].met, "{marks:#?}");
    }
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
    let renamed = "mine = lp.make_kernel('{[j, i]: 0 <= i, j < n}', 'b[j, i] = 2*a[j, i]')\n\
                   knl = ls.same_as(mine, knl)";
    for (goal, steps, words) in [
        ("nests 1", "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'b[i] = 0')", "does not come from"),
        ("nests 1", "knl = lp.fix_parameters(knl, n=4)", "rule out some sizes"),
        ("nests 1", "knl = lp.assume(knl, 'n <= 4')", "rule out some sizes"),
        ("nests 1", "knl = lp.to_batched(knl, 2, ['a', 'b'])", "another computation"),
        ("nests 1", "knl = lp.split_iname(knl, 'x', 4)", "Line 5 has an error"),
        ("nests 1", "knl = ls.define(knl)", "accepts a change"),
        ("order j, i", renamed, "another computation"),
        ("by-hand", &renamed.replace("mine, knl", "knl, mine"), "goes first"),
        ("tile 4, 4", split_twice, "same direction"),
        ("tag unr", "knl = lp.split_iname(knl, 'j', 1, inner_tag='unr')", "No loop has that tag"),
        ("uses tag_array_axes", "knl = lp.tag_array_axes(knl, 'a', 'c, c')", "has no effect"),
        ("parallel innermost in triple", "", "no statement `triple`"),
    ] {
        let reasons = reasons(&exercise(&format!("Goal: {goal}"), steps));
        assert!(reasons.first().is_some_and(|reason| reason.contains(words)), "{steps}: {reasons:?}");
    }
    assert!(reasons(&exercise("Goal: parallel outermost in double", "")).is_empty());
}

#[test]
fn an_answer_must_not_inherit_a_fault_of_the_given_code() {
    let racing = "Goal: nests 1\nknl = lp.make_kernel('{[i, j]: 1 <= i, j < n}', 'a[i, j] = a[i - 1, j]')\n\
                  knl = lp.tag_inames(knl, 'i:g.0')\n# Your steps\n";
    let answer = |step: &str| reasons(&format!("# Lesson: Test\n# {racing}knl = lp.{step}\n"));
    assert_eq!(answer("split_iname(knl, 'j', 4)"), ["The last step inherits a race from step 2."]);
    assert_eq!(answer("tag_inames(knl, 'i:for', force=True)"), [""; 0]);
}

#[test]
fn a_faulty_lesson_gets_an_error_at_its_line() {
    for (goal, words) in [
        ("paralel innermost", "did you mean `parallel`"),
        ("tile 4, big", "cannot read"),
        ("nests 1 in double", "cannot read"),
        ("tile i 4, j", "cannot read"),
        ("reuse a", "cannot read"),
        ("contiguous 4 a", "cannot read"),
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
