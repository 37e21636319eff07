//! What analysis says of one kernel: its dependences, its bounds and its unwritten reads.

use base::Severity;
use check::Parallelism::{self, Parallel, Reduction, Sequential};

use super::scripts::script;
use crate::Document;

fn table(statements: &str) -> (Vec<String>, Vec<Parallelism>) {
    let table = Document::new(&script(statements, &[])).dependences(0).unwrap();
    let rows = table.dependences.iter().map(|row| {
        let vector: Vec<String> = row.vector.iter().map(ToString::to_string).collect();
        format!("{} ({}) {}", row.kind, vector.join(", "), row.carrier.as_deref().unwrap_or("-"))
    });
    (rows.collect(), table.loops.iter().map(|summary| summary.parallelism).collect())
}

fn faults(statements: &str) -> Vec<(Severity, String)> {
    let found = Document::new(&script(statements, &[])).check().diagnostics.into_iter();
    found
        .filter(|found| found.severity > Severity::Note)
        .map(|found| (found.severity, found.message.clone()))
        .collect()
}

#[test]
fn dependences_have_vectors_and_carriers() {
    let (rows, loops) = table("for i, j; a[i, j] = a[i - 1, j + 1] + a[i + 1, j]; end");
    assert_eq!(
        (rows, loops),
        (vec!["flow (1, -1) i".into(), "anti (1, 0) i".into()], vec![Sequential, Parallel])
    );
    assert_eq!(table("for i, j; x[i] = j; end").0, ["output (0, <) j"]);
    assert_eq!(table("y[i] = sum(j, a[i, j])").1, [Parallel, Reduction]);
    assert_eq!(table("for i; <> t = x[i]; y[i] = t; end").1, [Parallel]);
}

#[test]
fn arrows_join_each_iteration_to_the_nearest() {
    let arrows =
        Document::new(&script("for i; x[0] = i; end", &[])).arrows(0, &[("n".into(), 4)], 100).unwrap();
    assert_eq!(
        arrows.iter().map(|arrow| (arrow.from[0].1, arrow.to[0].1)).collect::<Vec<_>>(),
        [(1, 2), (2, 3), (3, 4)]
    );
}

#[test]
fn an_access_out_of_bounds_comes_with_sizes_and_an_iteration() {
    let message =
        "`x[i + 2]` is out of bounds. With n = 1, iteration (i=1) reads x[3], but `x` has shape (3)";
    assert_eq!(faults("y[i] = x[i + 2]"), [(Severity::Error, message.into())]);
    assert_eq!(faults("y[i] = x[i + 2] if i < n else 0"), []);
    assert_eq!(
        faults("y[i] = z[x[i]]"),
        [(Severity::Warning, "`z[x[i]]` cannot be proved in bounds".into())]
    );
}

#[test]
fn a_statement_has_one_warning_for_its_indices_from_data() {
    let message = "`y[x[i]]`, `z[x[i]]` and `z[x[j]]` cannot be proved in bounds";
    assert_eq!(faults("y[x[i]] = z[x[i]] + sum(j, z[x[j]]*z[x[j]])"), [(Severity::Warning, message.into())]);
}

#[test]
fn a_read_of_an_unwritten_temporary_is_an_error() {
    let message = "`t` is read before it is written. With n = 1, iteration (k=0) reads t[3]";
    assert_eq!(faults("for k; <int32> t[k] = k; w[k] = t[3 - k]; end"), [(Severity::Error, message.into())]);
    assert_eq!(faults("for k; <int32> t[k] = k; w[k] = t[k // 2]; end"), []);
}
