//! The pictures' figures, against counts that can be made on paper.

use std::collections::{BTreeMap, BTreeSet};

use base::Cause;

use super::arrows::ArrowKind;
use super::cache::{Cache, Fill};
use super::iterations::Dot;
use super::{CacheShape, IterationSpace, MemoryUse, Wishes};
use crate::Document;

/// 32 lines of 8 floats, any of which can go anywhere.
const CACHE: CacheShape = CacheShape { bytes: 1024, line: 32, ways: 32 };

const TRANSPOSE: &str = r#"
knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "out[i, j] = a[j, i]")
"#;

const DRIFT: &str = r#"
knl = lp.make_kernel("{[i, j]: 1 <= i < n and 0 <= j < n - 1}", """
    for i, j
        a[i, j] = a[i, j] + a[i - 1, j + 1]
    end
    """, [lp.GlobalArg("a", np.float32, shape="n, n"), ...])
"#;

fn memory(script: &str, n: i64) -> MemoryUse {
    let document = Document::new(script);
    MemoryUse::new(&document, document.last_step().unwrap(), &[("n".into(), n)].into(), CACHE).unwrap()
}

fn space(script: &str, n: i64) -> IterationSpace {
    let document = Document::new(script);
    IterationSpace::new(&document, document.last_step().unwrap(), &[("n".into(), n)].into()).unwrap()
}

fn usual_space(script: &str) -> IterationSpace {
    let document = Document::new(script);
    IterationSpace::new(&document, document.last_step().unwrap(), &Wishes::new()).unwrap()
}

/// Each site's array, with its cost and its least cost for one warp.
fn per_warp(memory: &MemoryUse) -> Vec<(&str, usize, usize)> {
    let sites = memory.sites.iter();
    sites
        .map(|it| (it.text.split('[').next().unwrap(), it.cost / it.requests, it.least / it.requests))
        .collect()
}

#[test]
fn a_set_evicts_its_least_recently_used_line() {
    // There are two sets, so the even lines compete for two ways.
    let mut cache = Cache::new(CacheShape { bytes: 64, line: 16, ways: 2 });
    let fills = [0, 2, 1, 0, 4, 0, 2].map(|line| cache.access(&(16 * line..16 * line + 4)).pop());
    let fill = |line, evicted| Some(Fill(line, evicted));
    assert_eq!(
        fills,
        [fill(0, None), fill(2, None), fill(1, None), None, fill(4, Some(2)), None, fill(2, Some(4))]
    );
}

#[test]
fn an_impossible_cache_becomes_a_possible_one() {
    let shape = Cache::new(CacheShape { bytes: 0, line: 0, ways: 9 }).shape;
    assert_eq!(shape, CacheShape { bytes: 4, line: 4, ways: 1 });
}

#[test]
fn tiling_a_transposition_leaves_one_miss_for_each_line() {
    let misses = |script: &str| memory(script, 64).sites.iter().map(|site| site.misses).collect::<Vec<_>>();
    // A column lies on 64 lines, so each has left the cache before the next column needs it.
    assert_eq!(misses(TRANSPOSE), [64 * 64, 64 * 64 / 8]);
    let tiles = r#"
knl = lp.split_iname(knl, "i", 8)
knl = lp.split_iname(knl, "j", 8)
knl = lp.prioritize_loops(knl, "i_outer, j_outer, i_inner, j_inner")"#;
    assert_eq!(misses(&format!("{TRANSPOSE}{tiles}")), [64 * 64 / 8; 2]);
}

#[test]
fn a_transposition_reads_a_sector_for_each_lane() {
    let memory = memory(&format!("{TRANSPOSE}knl = lp.split_iname(knl, 'j', 32, inner_tag='l.0')"), 32);
    assert_eq!(per_warp(&memory), [("a", 32, 4), ("out", 4, 4)]);
    assert_eq!(memory.sites[0].requests, 32);
}

#[test]
fn a_swizzle_spreads_a_column_of_vectors_over_the_banks() {
    let column = |width: usize| {
        let script = format!(
            r#"
knl = lp.make_kernel("{{[i, j, p, q, v]: 0 <= j, p, q < 32 and 0 <= i < 8 and 0 <= v < 4}}", """
    <> tile[p, q] = a[p, q]  {{id=fetch}}
    out[i, j, v] = tile[j, 4*i + v]  {{dep=fetch}}
    """)
knl = lp.tag_inames(knl, "q:l.0, j:l.0, v:vec")
knl = ls.swizzle(knl, "tile", {width})"#
        );
        let memory = memory(&script, 0);
        let [_, ("tile", 1, 1), ("tile", passes, 4), _] = per_warp(&memory)[..] else { panic!("{script}") };
        passes
    };
    assert_eq!([0, 32, 64, 128].map(column), [32, 16, 8, 4]);
}

#[test]
fn padding_a_tile_removes_its_bank_conflicts() {
    let script = |width: usize| {
        format!(
            r#"
knl = lp.make_kernel("{{[i, j, p, q]: 0 <= i, j, p, q < 32}}", """
    tile[p, q] = a[p, q]  {{id=fetch}}
    out[i, j] = tile[j, i]  {{dep=fetch}}
    """, [lp.TemporaryVariable("tile", np.float32, shape=(32, {width}), address_space=lp.AddressSpace.LOCAL), ...])
knl = lp.tag_inames(knl, "q:l.0, j:l.0")"#
        )
    };
    let (plain, padded) = (memory(&script(32), 0), memory(&script(33), 0));
    assert_eq!(per_warp(&plain), [("a", 4, 4), ("tile", 1, 1), ("tile", 32, 1), ("out", 4, 4)]);
    assert_eq!(per_warp(&padded), [("a", 4, 4), ("tile", 1, 1), ("tile", 1, 1), ("out", 4, 4)]);
    assert_eq!((plain.figures.bytes, plain.figures.barriers), ([0, 8192, 8192], 1));
}

#[test]
fn prefetching_divides_global_traffic_by_the_tile_size() {
    let document = Document::new(include_str!("../../../examples/tiled_matmul.py"));
    let steps = MemoryUse::of_steps(&document, &[("n".into(), 16)].into(), CACHE);
    let (first, last) = (steps[0].1.as_ref().unwrap(), steps[steps.len() - 1].1.as_ref().unwrap());
    assert_eq!((first.operations, last.operations), (8192.0, 8192.0));
    assert_eq!(first.bytes[1..], [0, 4 * (2 * 4096 + 256)]);
    assert_eq!(last.bytes[1..], [4 * (2 * 4096 + 2 * 256), 4 * 3 * 256]);
}

#[test]
fn an_interchange_reorders_the_points_and_breaks_their_arrows() {
    let order =
        |space: &IterationSpace| space.points.iter().map(|it| it.at.first.clone()).collect::<Vec<_>>();
    let (before, after) =
        (space(DRIFT, 3), space(&format!("{DRIFT}knl = lp.prioritize_loops(knl, 'j, i')"), 3));
    assert_eq!(order(&before), [[1, 0], [1, 1], [2, 0], [2, 1]]);
    assert_eq!(order(&after), [[1, 0], [2, 0], [1, 1], [2, 1]]);
    let arrows = |space: &IterationSpace| -> Vec<_> {
        space.arrows.iter().map(|it| (it.from, it.to, it.kind, it.is_broken)).collect()
    };
    assert_eq!(arrows(&before), [(1, 2, ArrowKind::Flow, false)]);
    assert_eq!(arrows(&after), [(2, 1, ArrowKind::Flow, true)]);
    assert_eq!(after.witness.unwrap().arrow, Some(0));
}

#[test]
fn work_items_run_at_once_and_only_arrows_between_them_break() {
    let tagged = |iname| space(&format!("{DRIFT}knl = lp.tag_inames(knl, '{iname}:g.0')"), 4);
    let rows = tagged("i");
    assert!(rows.points.iter().all(|point| point.time as i64 == point.at.first[1]));
    assert_eq!(rows.arrows.iter().filter(|arrow| arrow.is_broken).count(), 4);

    let script = r#"
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 1 <= j < n}", "for j\n a[i, j] = a[i, j - 1]\n end")
knl = lp.tag_inames(knl, "i:g.0")"#;
    assert_eq!(space(script, 3).arrows.iter().map(|arrow| arrow.is_broken).collect::<Vec<_>>(), [false; 3]);
}

#[test]
fn tiles_lie_side_by_side_in_the_skewed_loops() {
    let space = space(include_str!("../../../examples/skewed_tiles.py"), 12);
    assert_eq!(space.statements[0].loops.whole.as_ref().unwrap(), &["t", "s"]);
    let tile = |at: &[i64]| (at[0] / 4, (at[0] + at[1]) / 8);
    for pair in space.points.windows(2) {
        let at = &pair[0].at;
        assert_eq!(at.whole, Some(vec![at.first[0], at.first[0] + at.first[1]]));
        assert_eq!(pair[0].tile == pair[1].tile, tile(&at.first) == tile(&pair[1].at.first));
    }
    assert_eq!(space.points.len(), 12 * 10);
    assert!(space.arrows.iter().all(|arrow| !arrow.is_broken));
}

#[test]
fn sizes_show_several_tiles_and_work_groups() {
    let count = |space: &IterationSpace, of: fn(&Dot) -> usize| {
        let work = space.points.iter().filter(|point| space.statements[point.statement].is_work);
        work.map(of).collect::<BTreeSet<_>>().len()
    };
    let product = usual_space(include_str!("../../../examples/tiled_matmul.py"));
    assert!(product.cuts.is_empty() && !product.arrows.is_empty());
    assert_eq!(count(&product, |point| point.group), 4);
    for tile in [3, 16, 50, 1000] {
        let tiled = usual_space(&format!("{DRIFT}knl = lp.split_iname(knl, 'j', {tile})"));
        assert!(count(&tiled, |point| point.tile) > 1 && !tiled.arrows.is_empty(), "tiles of {tile}");
    }
}

#[test]
fn a_large_space_is_drawn_where_its_tiles_meet() {
    let script = format!("{DRIFT}knl = lp.split_iname(knl, 'j', 256)");
    let space = space(&script, 30_000);
    assert_eq!(space.cuts, [("i".into(), 1, 32), ("j".into(), 240, 271)]);
    assert_eq!((space.points.len(), space.arrows.len()), (32 * 32, 31 * 31));
    assert!(space.points.iter().all(|point| point.tile == usize::from(point.at.first[1] > 255)));
}

#[test]
fn a_window_holds_the_witness() {
    let script = r#"
knl = lp.make_kernel("{[i, j]: 700 <= i < 4000 and 0 <= j < 4000}", """
    for i, j
        a[i, j] = a[i - 1, j + 100]
    end
    """, [lp.GlobalArg("a", np.float32, shape=(4000, 4100)), ...])
knl = lp.prioritize_loops(knl, "j, i")"#;
    let space = usual_space(script);
    let arrow = space.arrows[space.witness.unwrap().arrow.unwrap()];
    let (from, to) = (&space.points[arrow.from].at.first, &space.points[arrow.to].at.first);
    assert!(arrow.is_broken && !space.cuts.is_empty());
    assert_eq!([to[0] - from[0], to[1] - from[1]], [1, -100]);
}

#[test]
fn the_start_of_a_long_run_costs_each_warp_what_a_whole_run_does() {
    let script = format!(
        r#"{TRANSPOSE}
knl = lp.split_iname(knl, "i", 32, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "a", "i_inner, j_inner", fetch_outer_inames="i_outer, j_outer", default_tag="l.auto")"#
    );
    let (whole, part) = (memory(&script, 64), memory(&script, 8192));
    assert!(whole.figures.part.is_empty() && !part.figures.part.is_empty());
    assert_eq!(per_warp(&part), per_warp(&whole));
}

#[test]
fn sizes_past_every_index_are_refused() {
    let space = IterationSpace::new(&Document::new(TRANSPOSE), 0, &[("n".to_owned(), i64::MAX)].into());
    assert_eq!(space.err().map(|error| error.cause), Some(Cause::Limit));
}

/// The scripts of a folder of the repository, with their names.
#[allow(clippy::disallowed_methods, reason = "only tests read files")]
fn scripts(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(format!("{}/../{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let files = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let read = |path: std::path::PathBuf| {
        (path.file_name().unwrap().to_string_lossy().into_owned(), std::fs::read_to_string(path).unwrap())
    };
    files.map(read).collect()
}

fn assert_drawn(name: &str, document: &Document, step: usize) {
    let (wishes, place) = (Wishes::new(), format!("{name}, step {}", step + 1));
    let space = IterationSpace::new(document, step, &wishes).unwrap_or_else(|it| panic!("{place}: {it:?}"));
    let work = space.points.iter().filter(|point| space.statements[point.statement].is_work).count();
    assert!(work >= if space.cuts.is_empty() { 4 } else { 32 }, "{place}: {work} points");
    let memory =
        MemoryUse::new(document, step, &wishes, CACHE).unwrap_or_else(|it| panic!("{place}: {it:?}"));
    assert!(memory.sites.iter().any(|site| site.is_write), "{place}");
}

#[test]
fn every_step_of_every_example_has_both_pictures() {
    for (name, script) in [scripts("examples"), scripts("examples/fast")].concat() {
        let document = Document::new(&script);
        (0..=document.last_step().unwrap()).for_each(|step| assert_drawn(&name, &document, step));
    }
}

#[test]
fn every_lesson_and_its_right_answers_have_both_pictures() {
    let answers: BTreeMap<String, String> = scripts("lessons/answers").into_iter().collect();
    for (name, lesson) in scripts("lessons") {
        let right = answers[&name].split("\n\n").filter(|answer| answer.starts_with("# Right"));
        let scripts: Vec<String> = right.map(|answer| format!("{lesson}{answer}")).collect();
        assert!(!scripts.is_empty(), "{name}");
        for script in scripts.iter().chain([&lesson]) {
            let document = Document::new(script);
            assert_drawn(&name, &document, document.last_step().unwrap());
        }
    }
}

#[test]
fn a_window_counts_once_what_every_work_item_repeats() {
    let document = Document::new(include_str!("../../../examples/fast/scan.py"));
    let space = IterationSpace::new(&document, 3, &Wishes::new()).unwrap();
    assert!(space.cuts.iter().all(|(_, first, last)| last - first >= 15), "{:?}", space.cuts);
}

#[test]
fn only_the_students_steps_in_a_lesson_have_switches() {
    let source = "# Lesson: One\nk = f()\nk = g(k)\n# Your steps\nk = h(k)\n";
    let [own] = super::switches(&Document::new(source))[..] else { panic!("the given step has none") };
    assert_eq!(own.span.line(source), 5);
}

#[test]
fn the_sums_of_a_matrix_unit_lie_in_pairs_across_its_lanes() {
    let script = r#"
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < 16}", "c[i, j] = sum(k, a[i, k]*b[k, j])")
knl = ls.use_matrix_unit(knl, "i", "j", "k")
"#;
    // Several lanes read each factor, so only `c` has holders.
    let holders = memory(script, 16).holders.concat();
    assert_eq!(holders, Vec::from_iter((0..256).map(|at| (at, at / 16 % 8 * 4 + at % 8 / 2))));
}
