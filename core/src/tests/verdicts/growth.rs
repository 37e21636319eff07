//! How the work of a verdict grows with the kernel.

use check::Verdict;

use crate::Document;

/// The work of the last step's verdict, which must be `preserves`.
fn work(source: &str) -> i64 {
    let document = Document::new(source);
    let version = document.version(document.last_step().unwrap()).unwrap();
    assert_eq!(version.judgement().verdict, Verdict::Preserves, "{source}");
    version.work()
}

#[test]
fn work_is_linear_in_the_statements_on_one_array() {
    let split = "split_iname(knl, 'i', 16)";
    let groups = "split_iname(knl, 'i', 16, outer_tag='g.0', inner_tag='l.0')";
    let interchange = "prioritize_loops(knl, 'j,i')";
    for (statement, steps) in [
        ("o[i, j, {k}] = x[i, j]", &[split, groups, interchange][..]),
        ("o[i, j] = o[i, j] + x[i, j, {k}]", &[split, groups, interchange]),
        ("o[i, 100*j + {k}] = x[i, j]", &[groups, interchange]),
        ("o[i + {k}, j] = x[i, j]", &[split]),
    ] {
        for step in steps {
            let [few, many] = [10, 80].map(|count| {
                work(&format!(
                    "lines = [f'{statement}' for k in range({count})]\n\
                     knl = lp.make_kernel('{{[i, j]: 0 <= i, j < n}}', lines, seq_dependencies=True)\n\
                     knl = lp.{step}\n"
                ))
            });
            assert!(many <= 10 * few, "{statement} under {step}: {few}, then {many}");
        }
    }
}

#[test]
fn a_temporary_of_one_nest_is_followed_in_that_nest_alone() {
    let [few, many] = [5, 50].map(|count| {
        let script = include_str!("../../../../bench/large.py").replace("for k in nests:", "for k in [3]:");
        work(&script.replace("range(50)", &format!("range({count})")))
    });
    assert!(many - few <= 45 * 200, "{few}, then {many}");
}

#[test]
fn a_step_on_one_nest_pays_little_for_the_others() {
    let (split, groups) = ("'i3', 16", "'i3', 16, outer_tag='g.0', inner_tag='l.0'");
    for (opening, between, closing, arguments) in
        [("", "", "", split), ("for t", "", "end", split), ("for t", "... gbarrier", "end", groups)]
    {
        let [few, many] = [5, 50].map(|count| {
            work(&format!(
                "domains = ['{{[t]: 0 <= t < n}}'] + [f'{{{{[i{{k}}]: 1 <= i{{k}} < n}}}}' for k in range({count})]\n\
                 nests = [f'a{{k % 2}}[i{{k}}] = a{{1 - k % 2}}[i{{k}} - 1]\\n{between}' for k in range({count})]\n\
                 knl = lp.make_kernel(domains, '\\n'.join(['{opening}'] + nests + ['{closing}']), seq_dependencies=True)\n\
                 knl = lp.split_iname(knl, {arguments})\n"
            ))
        });
        assert!(many - few <= 45 * 50, "`{opening}`, `{between}`: {few}, then {many}");
    }
}
