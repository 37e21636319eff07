//! A document that follows edits gives what a fresh one does, and recomputes only what they reach.

use std::sync::Arc;

use base::random::Random;
use ir::Target;

use crate::Document;
use crate::reference::entries;

const TILED: &str = "# A stencil.
knl = lp.make_kernel('{[i, j]: 1 <= i, j < n}', 'a[i, j] = a[i - 1, j] + a[i, j - 1]')
knl = lp.split_iname(knl, 'i', 4)
knl = lp.split_iname(knl, 'j', 8)
knl = lp.tag_inames(knl, {'j_inner': 'l.0'})
";

/// Everything that a document says.
fn answers(document: &Document) -> String {
    let of_step = |step| {
        let code = [Target::OpenCl, Target::Wgsl].map(|target| document.generate(step, target));
        format!("{code:?} {:?}", document.dependences(step))
    };
    let steps: Vec<String> = (0..document.steps().len()).map(of_step).collect();
    format!("{:?} {:?} {steps:?}", document.check(), document.steps())
}

/// A keystroke, or a line that is added, removed, copied or moved.
fn edit(random: &mut Random, source: &str) -> String {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    let [at, other] = [(); 2].map(|()| random.between(0, lines.len() as i64 - 1) as usize);
    let places =
        |test: fn(char) -> bool| Vec::from_iter(lines[at].match_indices(test).map(|(place, _)| place));
    let (digits, gaps) = (places(|c| c.is_ascii_digit()), places(|c| " ,()+*".contains(c)));
    match random.between(0, 9) {
        0 | 1 if !digits.is_empty() => {
            let place = *random.pick(&digits);
            lines[at].replace_range(place..=place, random.pick::<&str>(&["1", "2", "16", "0"]));
        }
        2 | 3 if !gaps.is_empty() => {
            lines[at].insert_str(*random.pick(&gaps), random.pick::<&str>(&[" ", "  ", "1", "-"]))
        }
        4 => lines[at].push_str("  # é"),
        5 if lines.len() > 1 => drop(lines.remove(at)),
        6 => lines.insert(at, lines[other].clone()),
        7 => lines.swap(at, other),
        8 => lines.push("knl = lp.add_dtypes(knl, {'a': np.float64})".into()),
        _ => lines.insert(at, (*random.pick(&["", "# A remark."])).into()),
    }
    lines.join("\n") + "\n"
}

#[test]
fn a_document_that_follows_random_edits_equals_a_fresh_one() {
    let mut scripts: Vec<String> = entries().into_iter().map(|entry| entry.example).collect();
    let wrong = [
        TILED,
        include_str!("../../../examples/wrong_interchange.py"),
        include_str!("../../../examples/wrong_fusion.py"),
    ];
    scripts.extend(wrong.repeat(12).into_iter().map(String::from));
    let (mut taken_over, mut moved_witnesses) = (0, 0);
    for mut random in Random::cases(100) {
        let mut document = Document::new(random.pick(&scripts).as_str());
        answers(&document);
        for _ in 0..6 {
            let source = edit(&mut random, document.source());
            let edited = document.edited(&source);
            for (step, (old, new)) in versions(&document).iter().zip(versions(&edited)).enumerate() {
                taken_over += usize::from(new.is_judged());
                let is_moved = new.is_judged() && !Arc::ptr_eq(old, &new);
                moved_witnesses += usize::from(is_moved && edited.judgement(step).witness.is_some());
            }
            // Some results are left to be found after the next edit.
            if !random.one_in(4) {
                assert_eq!(
                    answers(&edited),
                    answers(&Document::new(&source)),
                    "seed {}:\n{source}",
                    random.seed
                );
            }
            if edited.last_step().is_ok() || random.one_in(4) {
                document = edited;
            }
        }
    }
    assert!(taken_over > 200 && moved_witnesses > 10, "{taken_over}, {moved_witnesses}");
}

fn versions(document: &Document) -> Vec<Arc<check::Version>> {
    (0..document.steps().len()).map(|step| document.version(step).unwrap().clone()).collect()
}

/// Whether each step still has its verdict after an edit of [`TILED`].
fn kept(old: &str, new: &str) -> Vec<bool> {
    let document = Document::new(TILED);
    document.check();
    versions(&document.edited(&TILED.replace(old, new))).iter().map(|version| version.is_judged()).collect()
}

#[test]
fn an_edit_reaches_its_own_step_and_those_after_it() {
    assert_eq!(kept("'l.0'", "'unr'"), [true, true, true, false]);
    assert_eq!(kept("'j', 8", "'j', 16"), [true, true, false, false]);
    assert_eq!(kept("i - 1", "i - 2"), [false; 4]);
    assert_eq!(
        kept("'l.0'})", "'l.0'})\nknl = lp.split_iname(knl, 'i_outer', 2)"),
        [true, true, true, true, false]
    );
}

#[test]
fn an_edit_that_only_moves_the_kernel_reaches_no_verdict() {
    assert_eq!(kept("A stencil", "A stencil in place"), [true; 4]);
    assert_eq!(kept("'i', 4", "'i',   4"), [true; 4]);
}

#[test]
fn the_steps_above_an_edit_are_not_applied_again() {
    let document = Document::new(TILED);
    let edited = document.edited(&TILED.replace("'j', 8", "'j', 16"));
    let statements =
        |it: &Document| Vec::from_iter(it.script.steps.iter().map(|it| it.kernel.statements.as_ptr()));
    assert_eq!(statements(&document)[..2], statements(&edited)[..2]);
    assert_ne!(statements(&document)[2], statements(&edited)[2]);
}

#[test]
fn the_two_zeros_are_different_kernels() {
    let script =
        "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = x[i]/c')\nknl = lp.fix_parameters(knl, c=+0.0)";
    let (document, source) = (Document::new(script), script.replace("+0.0", "-0.0"));
    assert_ne!(answers(&document), answers(&document.edited(&source)));
}

#[test]
fn a_document_is_shared_between_threads() {
    let document = Document::new(TILED);
    let told = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| answers(&document))).map(|it| it.join().unwrap())
    });
    assert_eq!(told, [(); 2].map(|()| answers(&Document::new(TILED))));
}
