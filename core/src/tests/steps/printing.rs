//! Steps as values: built by a program, applied again, and printed as lines that evaluate to the same.

use std::collections::BTreeMap;
use std::ffi::OsString;

use base::sets::Aff;
use base::{Name, Span};
use front::print::{self, Printer};
use front::script::StepRecord;
use ir::kernel::{Kernel, Space, Tag};
use ir::notation::Match;
use ir::step::*;

use super::cases;
use super::making::{evaluate, made, says};
use crate::Document;
use crate::reference::entries;

/// A C function's heading comes from its reader, and from no step.
fn bare(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.clone();
    kernel.heading = None;
    kernel
}

/// Applies each step of a script again, and evaluates the script that the printer makes of them.
fn round_trip(source: &str) -> usize {
    let steps = Document::new(source).script.steps.clone();
    let mut printed = String::new();
    for (at, record) in steps.iter().enumerate() {
        let parents: Vec<&Kernel> = record.parents.iter().map(|&parent| &*steps[parent].kernel).collect();
        let again = record.step.apply(&parents, record.span).unwrap();
        assert!(
            bare(&again.kernel) == bare(&record.kernel) && again.intent == record.intent,
            "{}",
            record.title
        );
        let names: Vec<String> = record.parents.iter().map(|parent| format!("k{parent}")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        printed += &format!("knl = k{at} = {}\n", print::call(&record.step, &names));
    }
    let twin = evaluate(&printed);
    assert_eq!(twin.steps.len(), steps.len(), "{printed}{:?}", twin.diagnostics);
    for (ours, theirs) in steps.iter().zip(&twin.steps) {
        let facts = |it: &StepRecord| (it.parents.clone(), it.intent, print::call(&it.step, &["knl"]));
        assert_eq!(facts(ours), facts(theirs), "{printed}");
        assert!(theirs.kernel.is_same_as(&bare(&ours.kernel)), "{}\n{printed}", ours.title);
    }
    steps.len()
}

#[test]
fn the_examples_of_the_reference_survive_printing() {
    let methods = [WithKernel::EXAMPLE, WithEntrypoints::EXAMPLE, CopyKernel::EXAMPLE, Restate::EXAMPLE]
        .map(str::to_owned);
    for example in entries().into_iter().map(|entry| entry.example).chain(methods) {
        assert!(round_trip(&example) > 0, "{example}");
    }
}

#[test]
fn the_cases_of_steps_survive_printing() {
    let files = [
        include_str!("loops.py"),
        include_str!("data.py"),
        include_str!("arrays.py"),
        include_str!("values.py"),
        include_str!("objects.py"),
    ];
    let accepted = files.into_iter().flat_map(cases).filter(|(_, script)| !script.contains("# refused: "));
    let steps: usize = accepted.map(|(_, script)| round_trip(&script)).sum();
    assert!(steps > 200, "{steps}");
}

/// The name and the text of each script in a folder of the repository.
#[expect(clippy::disallowed_methods, reason = "the scripts are files of the repository")]
fn scripts(folder: &str) -> BTreeMap<OsString, String> {
    let files =
        std::fs::read_dir(format!("{}/../{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap().map(Result::unwrap);
    let scripts = files.filter(|file| file.path().extension() == Some("py".as_ref()));
    scripts.map(|file| (file.file_name(), std::fs::read_to_string(file.path()).unwrap())).collect()
}

#[test]
fn the_gallery_survives_printing() {
    for folder in ["examples", "examples/fast"] {
        assert!(scripts(folder).values().map(|script| round_trip(script)).sum::<usize>() > 10, "{folder}");
    }
}

#[test]
fn the_answers_to_lessons_survive_printing() {
    let lessons = scripts("lessons");
    for (name, answers) in scripts("lessons/answers") {
        let steps = answers.split("\n\n").map(|answer| round_trip(&format!("{}{answer}", lessons[&name])));
        assert!(steps.sum::<usize>() > 5, "{name:?}");
    }
}

#[test]
fn rare_arguments_survive_printing() {
    assert_eq!(round_trip(include_str!("rare.py")), 17);
}

#[test]
fn steps_that_a_program_makes_print_without_their_defaults() {
    let [i, j, d, a, insn] = ["i", "j", "d", "a", "insn"].map(Name::new);
    let skew = Condition::equation(&Aff::var(d), &(Aff::var(i) + Aff::var(j)));
    let fetch = AddPrefetch {
        sweep_inames: Some([i, j].into()),
        temporary_address_space: Some(Space::Local),
        ..AddPrefetch::new(a)
    };
    let steps: [(Step, &str); 8] = [
        (
            SplitIname { outer_tag: Tag::Group(0), ..SplitIname::new(i, 16) }.into(),
            r#"split_iname(knl, "i", 16, outer_tag="g.0")"#,
        ),
        (TagInames::new((j, Tag::Unroll)).into(), r#"tag_inames(knl, "j:unr")"#),
        (
            UntagInames::new(j, TagClass::of(Tag::Local(1))).into(),
            r#"untag_inames(knl, "j", "LocalInameTag")"#,
        ),
        (
            JoinInames { new_iname: Some(d.into()), ..JoinInames::new([i, j]) }.into(),
            r#"join_inames(knl, "i, j", "d")"#,
        ),
        (AffineMapInames::new(j, d, vec![skew]).into(), r#"affine_map_inames(knl, "j", "d", "d = i + j")"#),
        (
            DuplicateInames { within: Some(Match::ids(&[insn])), ..DuplicateInames::new(i) }.into(),
            r#"duplicate_inames(knl, "i", within="id:insn")"#,
        ),
        (fetch.into(), r#"add_prefetch(knl, "a", "i, j", temporary_address_space="local")"#),
        (TagArrayAxes::new(a, DimTags::packed(Order::F, 2)).into(), r#"tag_array_axes(knl, "a", "f, f")"#),
    ];
    let start = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < 8}', 'b[i, j] = a[i, j]')\n";
    for (step, call) in steps {
        let line = print::Printer { loopy: "lp" }.line(&step, "knl");
        assert_eq!(line, format!("knl = lp.{call}"));
        let written = evaluate(&format!("{start}{line}")).steps.remove(1);
        assert_eq!(written.step, step);
        assert!(
            step.apply(&[&made(start)], Span::NONE).unwrap().kernel.is_same_as(&written.kernel),
            "{line}"
        );
    }
}

#[test]
fn a_step_can_be_inspected_and_printed_for_any_script() {
    let step = Step::from(SplitIname::new(Name::new("i"), 0));
    assert_eq!(step.get::<SplitIname>().map(|split| split.inner_length.value), Some(0));
    assert!(step.get::<ChunkIname>().is_none());
    assert_eq!(Printer { loopy: "loopy" }.line(&step, "k"), r#"k = loopy.split_iname(k, "i", 0)"#);
    let kernel = made("knl = lp.make_kernel('{[i]: 0 <= i < n}', 'a[i] = i')");
    assert!(step.apply(&[&kernel], Span::NONE).unwrap_err().message.contains("positive"));
}

#[test]
fn only_arguments_that_are_read_need_to_be_known_and_finite() {
    let start =
        "import os\nloop = []\nloop += [loop]*600\nknl = lp.make_kernel('{[i]: 0 <= i < n}', 'a[i] = i'";
    assert_eq!(made(&format!("{start}, target=os.target(), options=loop)")).statements.len(), 1);
    says(&format!("{start}, name=os.name)"), "does not evaluate `os.name`", "os.name");
    says(&format!("{start}, ['a', os.argument()])"), "does not evaluate `os.argument`", "os.argument");
    says(&format!("{start})\nknl = lp.prioritize_loops(knl, loop)"), "expected names", "loop");
    says(&format!("{start})\nknl = lp.prioritize_loops(knl, ['i,'*50000]*100)"), "holds more than", "'i,'");
}
