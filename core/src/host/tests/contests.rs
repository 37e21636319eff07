//! The sizes at which entrants are timed, and which candidates are let in.

use super::*;

const MAKE: &str = "knl = lp.make_kernel('{[i, j]: 0 <= i < m and 0 <= j < n}', 'b[i, j] = 2*a[i, j]')\n";

fn candidates(scripts: &[String], params: &[(&str, f64)]) -> Contest {
    let (count, scripts) = (scripts.len(), scripts.to_vec());
    Contest::of_candidates(count, move |at| Document::new(&scripts[at]), None, request(params), Arrays::new())
}

/// The largest `m` and `n` for candidates that end so.
fn sizes(endings: &[&str]) -> [i64; 2] {
    let scripts: Vec<_> = endings.iter().map(|more| format!("{MAKE}{more}")).collect();
    let sizes = candidates(&scripts, &[]).largest_sizes(Engine::Processor).unwrap();
    [sizes["m"], sizes["n"]]
}

#[test]
fn sizes_grow_to_the_limits_and_keep_what_a_step_fixes() {
    assert_eq!(sizes(&[""]), [2048, 2048]);
    assert_eq!(sizes(&["knl = lp.fix_parameters(knl, m=3)"]), [3, 1 << 20]);
}

#[test]
fn sizes_suit_every_candidate() {
    let assuming = [8, 12, 24].map(|tile| format!("knl = lp.assume(knl, 'n mod {tile} = 0')"));
    let [_, n] = sizes(&["knl = nonsense", &assuming[0], &assuming[1], &assuming[2]]);
    assert!(n % 24 == 0 && n > 1000, "{n}");
}

#[test]
fn no_step_has_more_groups_than_webgpu_allows() {
    let grouped = "knl = lp.fix_parameters(knl, m=1)\nknl = lp.split_iname(knl, 'j', 64, outer_tag='g.0')";
    let ungrouped = format!("{grouped}\nknl = lp.tag_inames(knl, {{'j_outer': None}}, force=True)");
    assert_eq!([sizes(&[grouped]), sizes(&[&ungrouped])], [[1, 1 << 21]; 2]);
}

#[test]
fn a_first_step_on_one_work_item_gets_smaller_sizes() {
    let product = script("'{[i, j, k]: 0 <= i, j, k < n}'", "c[i, j] = sum(k, a[i, k]*b[k, j])", "");
    let contest = Contest::of_steps(&Document::new(&product), Request::default());
    let [driven, called] =
        [Engine::Driver, Engine::Processor].map(|it| contest.largest_sizes(it).unwrap()["n"]);
    assert!(driven < called, "{driven} and {called}");
}

#[test]
fn sizes_stop_growing_before_a_slow_device_is_busy_for_long() {
    for speed in [3e6, 1e8] {
        let device = InTurn { speed, ..InTurn::on(Engine::Driver) };
        let contest = Contest::of_steps(&Document::new(MAKE), Request::default());
        let (found, longest) = (now(contest.sizes_for(&device)).unwrap(), device.longest.get());
        assert!(found["n"] < 2048 && (0.06..0.5).contains(&longest), "{found}, {longest}");
    }
}

#[test]
fn a_step_is_timed_without_the_arguments_that_it_lacks() {
    let document = Document::new(&format!("{MAKE}knl = lp.fix_parameters(knl, m=3)"));
    let contest = Contest::of_steps(&document, request(&[("m", 5.0), ("n", 7.0), ("stale", 1.0)]));
    let sizes = [0, 1].map(|step| contest.entrant(step).unwrap().sizes().to_string());
    assert_eq!(sizes, ["m = 5, n = 7", "n = 7"]);
}

#[test]
fn only_a_candidate_that_is_legal_and_computes_what_the_first_does_is_timed() {
    let candidate = |term: &str, iname: &str| {
        let step = format!("knl = lp.tag_inames(knl, {{'{iname}': 'g.0'}})");
        script("'{[i, j]: 1 <= i, j < n}'", &format!("a[i, j] = a[i - 1, j] + {term}"), &step)
    };
    let contest = candidates(&[candidate("1", "j"), candidate("1", "i"), candidate("2", "j")], &[("n", 5.0)]);
    let time = |at| now(contest.time(&contest.entrant(at).unwrap(), &InTurn::on(Engine::Driver), 3));
    assert_eq!(time(0).unwrap().checked_only_at, None);
    assert!(time(1).unwrap_err().message.contains("race"), "{:?}", time(1));
    assert!(time(2).unwrap_err().message.contains("values are wrong"), "{:?}", time(2));
}
