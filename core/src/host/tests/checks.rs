//! What is said of a run whose device is right, wrong or lucky.

use super::*;

const PARALLEL: &str = "knl = lp.tag_inames(knl, {'i': 'l.0'})";

fn checked(run: &Run) -> Checked {
    now(run.verify(&InTurn::on(Engine::Interpreter), Effort::Usual)).unwrap().checked
}

#[test]
fn comparing_nothing_is_no_match() {
    for (body, n, words) in
        [("b[i] = a[i]", 0.0, "outputs are empty"), ("<> t = a[i]", 3.0, "writes no argument")]
    {
        let comparison = checked(&run(&along_i(body, ""), &[("n", n)])).comparison;
        assert!(
            comparison.outcome == Outcome::Inconclusive && comparison.summary.contains(words),
            "{comparison:?}"
        );
    }
}

#[test]
fn a_run_that_is_too_long_for_its_device_reports_the_smaller_run_that_was_made() {
    let (source, device) = (along_i("b[i] = 2*a[i]", ""), InTurn::on(Engine::Simulator));
    let full = run(&source, &[("n", 1e6)]);
    let (verified, smaller) =
        (now(full.verify_in_time(&device)).unwrap(), full.smaller(device.engine.quick()).unwrap());
    assert_eq!((verified.reduced, verified.checked.standing()), (true, Standing::Unchecked));
    assert_eq!(verified.checked.matched_only_at(), Some(&verified.sizes));
    assert_eq!(verified.warnings, [smaller.sizes().to_string()]);
    assert_eq!((verified.sizes, verified.seconds), (smaller.sizes(), Some(device.seconds(&smaller))));
}

#[test]
fn a_match_by_a_kernel_that_races_is_luck() {
    let racing = script("'{[i]: 1 <= i < 8}'", "for i\na[i] = a[i - 1] + a[i]\nend", PARALLEL);
    let found = checked(&run(&racing, &[]));
    assert_eq!(found.standing(), Standing::Lucky);
    assert!(
        found.faults[0].message.starts_with("step 2 makes a race. Iteration (i=1) writes a[1]"),
        "{found:?}"
    );
}

#[test]
fn a_witness_always_shows_wrong_values() {
    let races = [
        "a[i] = a[i - 1] + x[i]",
        "a[i - 1] = a[i] + x[i]",
        "a[0] = a[0] + x[i]",
        "a[0] = max(a[0], x[i])",
        "a[0] = x[i]",
        "a[i // 2] = x[i]",
        "a[i] = x[i] {id=put}\nb[i] = a[i - 1] {dep=put}",
        "b[i] = a[i - 1] {id=get, dep=*}\na[i] = x[i] {dep=get}",
    ];
    let mut shown = 0;
    for body in races {
        for tag in ["g.0", "l.0", "vec"] {
            for dtype in ["int32", "float32"] {
                let steps = format!(
                    "knl = lp.add_dtypes(knl, {{'a, x': np.{dtype}}})\nknl = lp.tag_inames(knl, {{'i': '{tag}'}})"
                );
                let source = script("'{[i]: 1 <= i < 5}'", &format!("for i\n{body}\nend"), &steps);
                if run(&source, &[]).known_change().is_some() {
                    let exposed = Run::expose(&Document::new(&source), 2, &Request::default()).unwrap();
                    assert_eq!(exposed.checked.standing(), Standing::Mismatch, "{source}");
                    shown += 1;
                }
            }
        }
    }
    assert!(shown >= 40, "{shown}");
}

#[test]
fn no_order_changes_a_kernel_without_a_race() {
    let tiled = include_str!("../../../../examples/tiled_matmul.py");
    let exposed = Run::expose(&Document::new(tiled), 5, &request(&[("n", 3.0)])).unwrap();
    assert_eq!(exposed.checked.standing(), Standing::Match);
}

#[test]
fn atomic_is_advised_only_where_it_mends_the_race() {
    for (update, is_mended) in [
        ("h[k[i]] + i", true),
        ("max(h[k[i]], i)", true),
        ("2*h[k[i]] + i", false),
        ("h[k[i]] + h[1] + 1", false),
        ("i", false),
    ] {
        let run = |attribute: &str| {
            let arguments = "[lp.GlobalArg('h', np.int32, shape=(4,), for_atomic=True), ...]";
            let source = format!(
                "knl = lp.make_kernel('{{[i]: 0 <= i < 3}}', 'h[k[i]] = {update} {attribute}', {arguments})\n{PARALLEL}"
            );
            Run::new(&Document::new(&source), None, &Request::default(), integers("k", &[1, 0, 1])).unwrap()
        };
        let race = run("").watch().unwrap().remove(0);
        assert_eq!(race.hint.as_ref().unwrap().contains("{atomic}"), is_mended, "{update}");
        assert_eq!(
            checked(&run("{atomic}")).standing(),
            if is_mended { Standing::Match } else { Standing::Lucky },
            "{update}"
        );
    }
}

#[test]
fn a_verdict_advises_atomic_only_if_nothing_sees_the_partial_sums() {
    let hint = |body: &str| {
        let source = script("'{[i]: 0 <= i < 4}'", &format!("for i\n{body}\nend"), PARALLEL);
        Document::new(&source).check().steps[1].advice().is_some_and(|hint| hint.contains("{atomic}"))
    };
    assert!(hint("s[0] = s[0] + x[i]"));
    assert!(!hint("s[0] = s[0] + s[i]"));
    assert!(!hint("s[0] = s[0] + x[i] {id=add}\nrunning[i] = s[0] {dep=add}"));
}
