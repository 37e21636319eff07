//! Layouts whose elements share addresses.

use std::collections::BTreeSet;

use base::random::Random;
use check::Report;
use check::Verdict::{self, Changes, Defines, Preserves};

use crate::Document;

fn report(source: &str) -> Report {
    let document = Document::new(source);
    assert!(document.last_step().is_ok(), "{source}\n{:?}", document.diagnostics());
    document.check()
}

fn last(source: &str) -> Verdict {
    report(source).steps.last().unwrap().verdict
}

fn copy(domain: &str, arguments: &str) -> String {
    format!("knl = lp.make_kernel('{{[i, j, k]: {domain}}}', 'y[i, j, k] = x[i, j, k]', [{arguments}...])\n")
}

const GENERAL: &str = "0 <= i < l and 0 <= j < m and 0 <= k < n";

#[test]
fn rows_that_overlap_in_a_prefetch_change_the_result_until_they_are_mended() {
    let mut source = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', 'b[j, i] = a[i, j]')
knl = lp.split_iname(knl, 'i', 32, outer_tag='g.0', inner_tag='l.0')
knl = lp.split_iname(knl, 'j', 32, outer_tag='g.1', inner_tag='l.1')
knl = lp.add_prefetch(knl, 'a', 'i_inner, j_inner', default_tag='l.auto')
knl = lp.tag_array_axes(knl, 'a_fetch', 'stride:31, stride:1')
knl = lp.assume(knl, 'n > 0')
"
    .to_owned();
    let steps = report(&source).steps;
    assert_eq!((steps[4].verdict, steps[4].repaired, steps[5].broken_by()), (Changes, false, Some(4)));
    let told = "With n = 32, a_fetch[0, 31] and a_fetch[1, 0] share an address";
    assert!(steps[4].explanation.starts_with(told), "{}", steps[4].explanation);
    assert!(steps[4].witness.as_ref().unwrap().second.is_some());

    source += "knl = lp.add_padding(knl, 'a_fetch', 0, 33)";
    let steps = report(&source).steps;
    assert_eq!((steps[4].repaired, steps[6].verdict, steps[6].broken_by()), (true, Preserves, None));
}

#[test]
fn constant_strides_are_judged_as_a_count_of_addresses_judges_them() {
    for mut random in Random::cases(60) {
        let [l, m, n] = [(); 3].map(|()| random.between(1, 4));
        let [a, b, c] = [(); 3].map(|()| random.between(0, 9));
        let addresses = (0..l * m * n).map(|at| a * (at / (m * n)) + b * (at / n % m) + c * (at % n));
        let is_apart = addresses.collect::<BTreeSet<_>>().len() as i64 == l * m * n;
        let source = copy(&format!("0 <= i < {l} and 0 <= j < {m} and 0 <= k < {n}"), "")
            + &format!("knl = lp.tag_array_axes(knl, 'x', 'stride:{a}, stride:{b}, stride:{c}')");
        assert_eq!(last(&source), if is_apart { Preserves } else { Changes }, "{source}");
    }
}

#[test]
fn strides_may_depend_on_the_sizes() {
    for (tags, verdict) in [
        ("stride:m*n, stride:n, stride:1", Preserves),
        ("stride:m*n + m + 3, stride:n + 1, stride:1", Preserves),
        ("stride:1, stride:4*((l + 3)//4), stride:4*((l + 3)//4)*m", Preserves),
        ("stride:m*n, c, c", Preserves),
        ("stride:m*n - 1, stride:n, stride:1", Changes),
        ("stride:m*n, stride:m, stride:1", Changes),
        ("stride:1000*m, stride:1000, stride:1", Changes),
        ("c, c, stride:1", Changes),
    ] {
        let source = format!("{}knl = lp.tag_array_axes(knl, 'y', '{tags}')", copy(GENERAL, ""));
        assert_eq!(last(&source), verdict, "{tags}");
    }
}

#[test]
fn a_declaration_may_overlap_only_if_it_is_read_or_leaves_a_stride_to_the_caller() {
    let declared = |name, strides| {
        copy(GENERAL, &format!("lp.GlobalArg('{name}', np.float32, shape='l, m, n', strides='{strides}'), "))
    };
    assert_eq!(last(&declared("y", "0, n, 1")), Changes);
    assert_eq!(last(&declared("x", "0, n, 1")), Defines);
    let blas = declared("y", "m*ld, ld, 1");
    assert_eq!(last(&format!("{blas}knl = lp.split_iname(knl, 'i', 4)")), Preserves);
    assert_eq!(last(&format!("{blas}knl = lp.fix_parameters(knl, ld=4)")), Changes);
    assert_eq!(last(&format!("{blas}knl = lp.fix_parameters(knl, l=4, n=3)")), Preserves);
    let retagged = |tags| last(&format!("{blas}knl = lp.tag_array_axes(knl, 'y', '{tags}')"));
    assert_eq!(retagged("stride:m*ld, stride:ld, stride:0"), Changes);
    assert_ne!(retagged("stride:ld, stride:ld, stride:1"), Preserves);
    let broadcast = format!(
        "{}knl = lp.tag_array_axes(knl, 'x', 'stride:0, stride:0, stride:1')",
        declared("x", "0, n, 1")
    );
    assert_ne!(last(&broadcast), Preserves);
}

#[test]
fn the_padding_of_a_second_split_stands_for_no_element() {
    let source = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = y[i] + 1', [lp.GlobalArg('y', np.int32, shape='n + 8'), ...])
knl = lp.split_array_axis(knl, 'y', 0, 3)
knl = lp.split_array_axis(knl, 'y', 1, 2)";
    assert_eq!(super::judged(source).steps[2].verdict, check::Verdict::Preserves);
}

#[test]
fn the_sizes_of_an_overlap_meet_the_assumptions() {
    let source = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'a[0, 0] = i', [lp.GlobalArg('a', np.int32, shape='2, 2'), ...], assumptions='n >= 2')
knl = lp.tag_array_axes(knl, 'a', 'stride:1,stride:1')";
    assert_eq!(super::judged(source).steps[1].witness.as_ref().unwrap().sizes, [("n".into(), 2)]);
}
