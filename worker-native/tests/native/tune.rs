//! `loopscope tune`.

use loopscope::backend::Backend;
use loopscope_core::device::{Limits, Plan};
use loopscope_core::host::{Contest, Engine, Request};
use loopscope_core::{Document, Target};
use serde_json::json;

use crate::cases::with_full_stack;
use crate::{SCALE, has, loopscope, repository};

/// Only `j` may be parallel, and no device has groups of 60,000 work-items.
const COLUMNS: &str = r#"knl = lp.make_kernel("{[i, j]: 1 <= i, j < n}", "a[i, j] = a[i - 1, j] + 1")
knl = lp.split_iname(knl, ls.choose("i", "j"), ls.choose(60000, 8), outer_tag="g.0", inner_tag="l.0")
"#;

#[test]
fn what_is_illegal_or_too_large_is_left_out_and_the_winner_is_written_back() {
    if !has(Backend::Opencl) {
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, COLUMNS).unwrap();
    let arguments =
        format!("tune {:?} --backend opencl --param n=40 --samples 1 --json --write", file.path());
    let report = loopscope(&arguments, "").with_status(0).json();
    let [winner, others @ ..] = &report["candidates"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&winner["values"], &winner["timed"]["check"]), (&json!(["\"j\"", "8"]), &json!("match")));
    let reasons: Vec<_> = others.iter().map(|other| other["left_out"].as_str().unwrap()).collect();
    assert_eq!(
        reasons.iter().map(|it| it.contains("this device allows")).collect::<Vec<_>>(),
        [false, false, true]
    );
    let written = std::fs::read_to_string(&file).unwrap();
    assert_eq!(written, COLUMNS.replace(r#""i", "j""#, r#""j", "i""#).replace("60000, 8", "8, 60000"));
}

#[test]
fn a_script_with_no_choice_or_no_survivor_says_so() {
    loopscope("tune - --backend c", SCALE).with_status(1).says("ls.choose(8, 16, 32)");
    loopscope("tune - --backend c --write", COLUMNS).with_status(2).says("in a file");
    let illegal = COLUMNS.replace(r#"ls.choose("i", "j")"#, r#""i""#);
    loopscope("tune - --backend c --param n=20", &illegal)
        .with_status(1)
        .says("every candidate was left out");
}

#[test]
fn a_candidate_with_other_results_than_the_first_cannot_win() {
    let script = r#"knl = lp.make_kernel("{[i, j]: 1 <= i < n and 0 <= j < n - 1}", "a[j, i] = 0.5*a[j + 1, i - 1] + 1")
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.prioritize_loops(knl, ls.choose("i, j", "j, i"))
knl = ls.define(knl)
"#;
    let report =
        loopscope("tune - --backend c --param n=64 --samples 1 --json", script).with_status(0).json();
    assert_eq!(
        (&report["script"], &report["candidates"][0]["timed"]["check"]),
        (&json!(script), &json!("match"))
    );
    assert!(report["candidates"][1]["left_out"].as_str().unwrap().contains("values are wrong"), "{report}");
}

#[test]
fn sizes_that_nobody_gives_suit_every_candidate() {
    let script = r#"t = ls.choose(8, 12, 24)
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < 2}", "b[k] = b[k] + i", assumptions=f"n mod {t} = 0 and n < 500")
knl = lp.split_iname(knl, "i", t)
"#;
    let report = loopscope("tune - --backend c --samples 1 --json", script).with_status(0).json();
    assert!(report["candidates"].as_array().unwrap().iter().all(|it| it["left_out"].is_null()), "{report}");
}

#[test]
fn every_example_and_answer_can_be_timed_within_the_limits_of_webgpu() {
    let limits = Limits {
        local: [256, 256, 64],
        work_items: 256,
        groups: [65_535; 3],
        local_bytes: 16_384,
        buffer_bytes: 128 << 20,
        bindings: 8,
    };
    let scripts = |folder: &str| {
        let paths = std::fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        paths
            .filter(|path| path.is_file())
            .map(|path| (std::fs::read_to_string(&path).unwrap(), path))
            .collect::<Vec<_>>()
    };
    let answered = scripts("lessons").into_iter().map(|(lesson, path)| {
        let answers =
            std::fs::read_to_string(path.with_file_name("answers").join(path.file_name().unwrap())).unwrap();
        (lesson + answers.split("\n\n").next().unwrap(), path)
    });
    let all: Vec<_> =
        [scripts("examples"), scripts("examples/fast")].concat().into_iter().chain(answered).collect();
    with_full_stack(|| {
        let fits = |source: &str| {
            // A lesson's goal may allow more local memory.
            let allowed =
                source.lines().find_map(|line| line.strip_prefix("# Goal: local-memory ")?.parse().ok());
            let limits =
                Limits { local_bytes: limits.local_bytes.max(allowed.unwrap_or(0)), ..limits.clone() };
            let document = Document::new(source);
            let contest = Contest::of_steps(&document, Request::default());
            let sizes = contest.largest_sizes(Engine::Driver)?;
            Plan::new(&contest.at(&sizes).entrant(document.last_step()?)?, Target::Wgsl)?.fits(&limits)
        };
        let beyond: Vec<_> = all
            .iter()
            .filter_map(|(source, path)| Some((path, fits(source).err()?.message.clone())))
            .collect();
        assert!(beyond.is_empty(), "{beyond:#?}");
    });
}
