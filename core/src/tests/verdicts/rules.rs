//! The conditions of the prover's rules. Each pair that is not equal would be proved if a rule went a little too far.

use check::Sameness::{self, Differs, Equal, EqualUpToRounding};
use check::Verdict::{Changes, Preserves};

use super::judged;
use super::scripts::{GROUPS, expect};
use crate::Document;

/// Lines over `i < n` and `k < m`. The first letter of an array gives its type, and `rest` declares any others.
fn kernel(lines: &str, rest: &str) -> String {
    let types = [("f", "float32"), ("d", "float64"), ("w", "int32"), ("u", "uint32"), ("l", "int64")];
    let declare =
        |(letter, dtype)| format!("lp.GlobalArg('{letter}0, {letter}1', np.{dtype}, shape='n + m + 8'), ");
    format!(
        "knl = lp.make_kernel(['{{[i]: 0 <= i < n}}', '{{[k]: 0 <= k < m}}'], '''\n{}\n''', [{}{rest} ...], \
         seq_dependencies=True, assumptions='n >= 0 and m >= 0')\n",
        lines.replace("; ", "\n"),
        types.map(declare).concat()
    )
}

fn sameness(sources: [String; 2]) -> Sameness {
    let documents = sources.each_ref().map(|source| Document::new(source));
    let [first, second] = documents.each_ref().map(|it| &it.version(it.last_step().unwrap()).unwrap().form);
    check::equivalence(first, second).unwrap().verdict
}

fn of_lines(first: &str, second: &str) -> Sameness {
    sameness([first, second].map(|lines| kernel(lines, "")))
}

fn is_proved(verdict: Sameness) -> bool {
    matches!(verdict, Equal | EqualUpToRounding)
}

fn sum(dtype: &str, term: &str, result: &str) -> String {
    format!("for i; <{dtype}> t = 0; for k; t = t + {term}; end; {result}; end")
}

#[test]
fn integers_that_wrap_are_not_read_as_whole_numbers() {
    for (first, second) in [
        ("w0[i] = 1 if uint32(i) - 1 < 5 else 0", "w0[i] = 1 if i - 1 < 5 else 0"),
        ("if uint32(i) - 1 < 5; w0[i] = 1; end", "if i < 6; w0[i] = 1; end"),
        ("if 100000000*i >= 0; w0[i] = 1; end", "w0[i] = 1"),
        ("w0[i] = w1[uint8(i)]", "w0[i] = w1[i]"),
        ("l0[i] = (1103515245*i) // 7", "l0[i] = (1103515245*int64(i)) // 7"),
        ("for i; <int32> t = 1103515245*i; w0[i] = w1[t % 5]; end", "w0[i] = w1[0]"),
        ("l0[i] = int32(l1[i])", "l0[i] = l1[i]"),
        ("w0[i] = 1 if (i << 24) >> 24 < 0 else 0", "w0[i] = 0"),
        ("if 10000*(10000*i) >= 0; w0[i] = 1; end", "w0[i] = 1"),
        ("w0[i] = w1[((60000*i) // 3) % 8]", "w0[i] = w1[(20000*i) % 8]"),
        ("w0[i] = w1[((w1[i] << 16) >> 16) % 7]", "w0[i] = w1[w1[i] % 7]"),
    ] {
        assert!(!is_proved(of_lines(first, second)), "{first}");
    }
    let scalars =
        |test| kernel(&format!("if i > 20 and {test}; w0[i] = 1; end"), "lp.ValueArg('p, q', np.int32),");
    assert!(!is_proved(sameness(["p - q < 0", "p < q"].map(scalars))));
    assert_eq!(of_lines("w0[i] = w1[int64(i)]", "w0[i] = w1[i]"), Equal);
}

#[test]
fn a_float_may_be_infinite() {
    for first in ["f0[i] = 0*f1[i]", "f0[i] = f1[i] - f1[i]"] {
        assert!(!is_proved(of_lines(first, "f0[i] = 0")), "{first}");
    }
    assert_eq!(of_lines("w0[i] = w1[i] - w1[i]", "w0[i] = 0"), Equal);
}

#[test]
fn a_factor_may_leave_a_sum_whose_type_stays() {
    let inside = sum("float64", "d1[i]*d1[k]", "d0[i] = t");
    assert_eq!(of_lines(&inside, &sum("float64", "d1[k]", "d0[i] = d1[i]*t")), EqualUpToRounding);
    assert_eq!(of_lines(&inside, &sum("float32", "d1[k]", "d0[i] = d1[i]*t")), Differs);
}

#[test]
fn a_step_may_take_a_factor_into_another_float() {
    for (dtype, term) in [("float32", "i*d1[k]"), ("float64", "0.5f*f1[k]"), ("float32", "u0[i]*f1[k]")] {
        let source = kernel(&sum(dtype, term, "d0[i] = minimum(t, 2)"), "");
        let report = judged(&(source + "knl = lp.collect_common_factors_on_increment(knl, 't')"));
        assert_eq!((report.steps[1].verdict, report.steps[1].rounding), (Preserves, true), "{term}");
    }
}

#[test]
fn a_name_alone_does_not_make_two_variables_one() {
    let table =
        |last| format!("lp.TemporaryVariable('t', initializer=np.array([1.0, {last}]), read_only=True),");
    let argument = "lp.GlobalArg('t', np.float64, shape=2),";
    let with = |lines, rests: [&str; 2]| sameness(rests.map(|rest| kernel(lines, rest)));
    assert_eq!(with("d0[i] = t[i % 2]", [&table(2), &table(2)]), Equal);
    assert_eq!(with("d0[i] = t[i % 2]", [&table(2), &table(3)]), Differs);
    assert_eq!(with("d0[i] = t[i % 2]", [&table(2), argument]), Differs);
    let temporary = "lp.TemporaryVariable('t', np.float64, shape=2),";
    assert_eq!(with("for i; t[0] = d1[i]; d0[i] = t[0]; end", [argument, temporary]), Differs);
}

#[test]
fn a_condition_that_no_data_can_meet_guards_nothing() {
    for condition in ["u1[i] < 0", "f1[i] > f1[i]"] {
        assert_eq!(of_lines(&format!("w1[i] = 2; if {condition}; w1[i] = 1; end"), "w1[i] = 2"), Equal);
    }
    assert!(!is_proved(of_lines("if f1[i] >= f1[i]; w0[i] = 1; end", "w0[i] = 1")));
    assert_eq!(of_lines("if w1[i] < 0; w0[i] = 1; end; w1[i] = 2", "w1[i] = 2"), Differs);
}

#[test]
fn a_narrower_float_shows_even_if_the_result_is_narrow() {
    let source = kernel("g(p) := d1[p]*d1[p]; f0[i] = g(i)*d0[i]", "");
    let report = judged(&(source + "knl = lp.precompute(knl, 'g', dtype=np.float32)"));
    assert_eq!(report.steps[1].verdict, Changes);
}

#[test]
fn an_integer_must_survive_its_way_through_another_type() {
    for (dtype, verdict) in [("int64", Preserves), ("float64", Preserves), ("float32", Changes)] {
        let source = kernel("g(p) := w0[p]; w0[i + 2] = g(i)", "");
        let report = judged(&format!("{source}knl = lp.precompute(knl, 'g', dtype=np.{dtype})"));
        assert_eq!(report.steps[1].verdict, verdict, "{dtype}");
    }
}

#[test]
fn atomic_updates_race_if_their_order_shows() {
    let spread = |update: &str| {
        let source = kernel(
            &format!("h[w0[i] % 4] = {update} {{atomic}}"),
            "lp.GlobalArg('h', np.uint32, shape=4, for_atomic=True),",
        );
        judged(&format!("{source}knl = lp.{GROUPS}")).steps[1].clone()
    };
    assert!(spread("2*h[w0[i] % 4] + u0[i]").explanation.contains("their order decides the result"));
    assert_eq!(spread("maximum(h[w0[i] % 4], int8(w1[i]))").verdict, Preserves);
}

#[test]
fn a_ticket_depends_on_the_order() {
    let judge = |counter: &str, then: &str, step: &str| {
        let lines = format!("for i, k; <> t, {counter} = {counter}, {counter} + 1 {{atomic}}; {then}; end");
        judged(&format!("{}knl = lp.{step}", kernel(&lines, ""))).steps[1].clone()
    };
    let (keep, digest) = ("w1[i + k] = t", "u0[0] = u0[0] ^ uint32(t) {atomic}");
    assert!(judge("w0[0]", "w1[i] = t", GROUPS).explanation.contains("their order decides the result"));
    assert_eq!(judge("w0[0]", keep, "prioritize_loops(knl, 'k, i')").verdict, Changes);
    assert_eq!(judge("w0[0]", keep, "split_iname(knl, 'i', 4)").verdict, Preserves);
    assert_eq!(judge("w0[i]", "w1[i] = t", GROUPS).verdict, Preserves);
    assert_eq!(judge("w0[0]", digest, GROUPS).verdict, check::Verdict::Unknown);
    for wrong in ["w1[i], w0[0] = w0[0], w0[0] + 1", "<> t, w0[0] = w0[0] + 1, w0[0] + 1"] {
        let report = Document::new(&kernel(&format!("{wrong} {{atomic}}"), "")).check();
        assert!(report.diagnostics.iter().any(|it| it.message.contains("updates one element")), "{wrong}");
    }
}

#[test]
fn an_argmax_may_be_regrouped_while_its_index_rises() {
    let tree = |index: &str| {
        let source = format!(
            "knl = lp.make_kernel('{{[i, k]: 0 <= i < n and 0 <= k < m}}', 'top[0], at[0] = argmax((i, k), a[i, k], {index})')
knl = lp.split_iname(knl, 'k', 4, inner_tag='l.0')"
        );
        judged(&source).steps[1].verdict
    };
    assert_eq!([tree("i*m + k"), tree("i*m + m - 1 - k")], [Preserves, Changes]);
    assert_ne!(tree("100000000*k"), Preserves);
}

#[test]
fn a_reduction_may_keep_a_result_for_each_row() {
    expect("y[i], z[i] = argmax(j, a[i, j], j)", &[("prioritize_loops(knl, 'j,i')", Preserves)]);
}

#[test]
fn a_flat_array_may_be_laid_out_anew() {
    for step in ["split_array_axis(knl, 'flat', 0, 4)", "tag_array_axes(knl, 'flat', 'stride:2')"] {
        let source = kernel(
            "flat[i*m + k] = flat[(i + 1)*m + k]",
            "lp.GlobalArg('flat', np.int32, shape='(n + 1)*m'),",
        );
        let report = judged(&format!("{source}knl = lp.{step}\nknl = lp.prioritize_loops(knl, 'k,i')"));
        assert_eq!([1, 2].map(|at| report.steps[at].verdict), [Preserves; 2], "{step}");
    }
}

#[test]
fn a_loop_bound_shares_no_memory() {
    let report = judged(
        "knl = lp.make_kernel(['{[i]: 0 <= i < n}', '{[e]: first <= e < last}'], '''
for i
    <int32> first = rows[i]
    <int32> last = rows[i + 1]
    y[i] = sum(e, x[e])
end''', [lp.GlobalArg('rows', np.int32, shape='n + 1'), lp.GlobalArg('x', np.int32, shape='n + 8'), ...])
knl = lp.alias_temporaries(knl, ['first', 'last'], synchronize_for_exclusive_use=False)",
    );
    assert_eq!(report.steps[1].verdict, Preserves);
    assert!(report.diagnostics.iter().any(|it| it.message.contains("`first` bounds a loop")));
}

#[test]
fn an_access_beyond_concatenated_arrays_is_not_taken_for_safe() {
    let source = "knl = lp.make_kernel('{[i]: 0 <= i < 6}', 'y[i] = a[i] + b[i]', [lp.GlobalArg('a', shape=6), lp.GlobalArg('b', shape=4), ...])
knl = lp.concatenate_arrays(knl, ['a', 'b'], 'both')";
    let document = Document::new(source);
    assert_eq!(check::unproved_accesses(&document.scheduled(1).unwrap()), [[base::Name::new("both")]]);
}

#[test]
fn an_element_from_data_may_be_copied_only_between_two_writes() {
    let histogram = "for i; w0[w1[i] % 4] = 2*w0[w1[i] % 4] + i; end";
    let after = |step: &str| judged(&format!("{}knl = lp.{step}", kernel(histogram, ""))).steps[1].verdict;
    assert_eq!(after("add_prefetch(knl, 'w0')"), Preserves);
    assert_eq!(after("buffer_array(knl, 'w0', [])"), Preserves);
    let copied = |index: &str, store: &str| format!("for i; <int32> t = w0[{index}]; {store}; end");
    let (key, store) = ("w1[i] % 4", "w0[w1[i] % 4] = 2*t + i");
    assert_eq!(of_lines(histogram, &copied(key, store)), Equal);
    assert_eq!(of_lines(histogram, &copied("w1[i + 1] % 4", store)), Differs);
    let stale = |value| copied(key, &format!("w0[0] = 1; w0[w1[i] % 4] = {value}"));
    assert_eq!(of_lines(&stale("t"), &stale("w0[w1[i] % 4]")), Differs);
}

#[test]
fn the_extremes_of_an_int64_are_constants_like_any_other() {
    let source = kernel("l0[i] = max(k, l1[k])", "") + "knl = lp.realize_reduction(knl)";
    assert_eq!(judged(&source).steps[1].verdict, Preserves);
}

#[test]
fn two_results_of_one_reduction_are_not_one_value() {
    let recurrence = |back| format!("if i >= 2; d0[i] = tanh(sum(k, d1[k]*d0[{back}])); end");
    assert!(!is_proved(of_lines(&recurrence("i - 1"), &recurrence("i - 1 if i < 20 else i - 2"))));
}

#[test]
fn a_mean_of_nothing_is_no_sum_of_nothing() {
    assert_eq!(
        of_lines(&sum("float64", "d1[k]", "d0[i] = t/m"), &sum("float64", "d1[k]/m", "d0[i] = t")),
        Differs
    );
}

#[test]
fn a_size_that_shifts_a_bound_may_be_negative() {
    let band = |lines: &str| {
        format!(
            "knl = lp.make_kernel('{{[i, j]: 0 <= i < n and 0 <= j <= i + d and j < n}}', {lines}, [lp.GlobalArg('a', np.int32, shape='n, n'), ...], seq_dependencies=True)"
        )
    };
    assert_eq!(sameness(["['a[i, j] = 0']", "['a[i, j] = 0', 'a[i, i] = 0 {inames=i}']"].map(band)), Differs);
}

#[test]
fn a_maximum_may_be_written_with_a_condition() {
    let reversed = |lines: &str| {
        judged(&format!("{}knl = lp.affine_map_inames(knl, 'i', 'r', 'r = n - i')", kernel(lines, ""))).steps
            [1]
        .verdict
    };
    assert_eq!(reversed("if w1[i] > w0[0]; w0[0] = w1[i]; end"), Preserves);
    assert_eq!(reversed("if w1[i] > w0[0]; w0[0] = w1[i + 1]; end"), Changes);
    assert_eq!(reversed("for i; if w1[i] > w0[0]; u0[0] = i; w0[0] = w1[i]; end; end"), Changes);
}
