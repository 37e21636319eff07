//! Which candidate wins a search, and when it ends. The clock counts attempts.

use optimize::Advice;

use super::*;

/// Sums `terms` elements, and then throws the sum away. So it sets the time, and `value` the result.
fn wasting(terms: usize, value: u8) -> Document {
    let body = format!("<> t = sum(k, i + k)\nb[i] = {value} + 0*t");
    Document::new(&script(&format!("'{{[i, k]: 0 <= i < n and 0 <= k < {terms}}}'"), &body, ""))
}

/// `options` are the terms and the value for each option of one decision.
fn search(original: usize, options: &[(usize, u8)], seconds: f64) -> Findings {
    let (device, clock) = (InTurn::on(Engine::Processor), Cell::new(0.0));
    let progress = |_: &Attempt| clock.set(clock.get() + 10.0);
    let search = Search { device: &device, seconds, clock: &|| clock.get(), progress: &progress };
    let variant = |picks: &[usize]| {
        let (terms, value) = options[picks.first().copied().unwrap_or(0)];
        let document = wasting(terms, value);
        let last = document.version(0)?.clone();
        Ok(Variant { document, advice: Advice { entries: Vec::new(), decisions: vec![options.len()], last } })
    };
    now(search.run(&wasting(original, 1), request(&[("n", 9.0)]), variant)).unwrap()
}

fn winner(findings: &Findings) -> Option<&[usize]> {
    findings.attempts[findings.winner].picks.as_deref()
}

#[test]
fn the_fastest_that_matches_wins_and_a_tie_goes_to_the_favourite() {
    let findings = search(400, &[(200, 1), (2, 7), (100, 1), (300, 1)], 1e3);
    assert_eq!((winner(&findings), findings.attempts.len()), (Some(&[2][..]), 5));
    assert!(findings.attempts[2].timed.as_ref().unwrap_err().message.contains("wrong"));
    assert_eq!(winner(&search(198, &[(200, 1), (199, 1)], 1e3)), Some(&[][..]));
    let unchanged = search(50, &[(200, 1), (100, 1)], 1e3);
    assert!(winner(&unchanged).is_none() && unchanged.advice.is_none());
}

#[test]
fn no_attempt_is_begun_that_would_end_too_late() {
    let options = [(200, 1), (150, 1), (100, 1), (50, 1)];
    assert_eq!([1.0, 35.0, 45.0].map(|seconds| search(400, &options, seconds).attempts.len()), [1, 3, 4]);
}
