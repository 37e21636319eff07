//! Guessing what a misspelt name was meant to be.

use crate::{Diagnostic, Span, budget, quoted};

/// The one of `known` that `name` is most likely a slip for, if any. Of two as near, one with the same letters wins.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let distance = |other: &str| match other.len().abs_diff(name.len()) {
        gap if 3 * gap > name.len() + 1 || !budget::affords(name.len().saturating_mul(other.len()) / 4) => {
            usize::MAX
        }
        _ => strsim::osa_distance(name, other),
    };
    let rank = |other: &str| (distance(other), !other.chars().all(|letter| name.contains(letter)));
    let ((distance, _), other) = known.into_iter().map(|it| (rank(it.as_ref()), it)).min_by_key(|it| it.0)?;
    (distance <= (name.len() + 1) / 3 && name.len() > 1).then_some(other)
}

impl Diagnostic {
    /// The error for a name that is not among `known`: "no iname `i_iner`; did you mean `i_inner`?".
    pub fn unknown<S: AsRef<str>>(
        span: Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let guess = nearest(name, &known)
            .map_or(String::new(), |other| format!("; did you mean `{}`?", other.as_ref()));
        let error = Self::error(span, format!("no {what} `{name}`{guess}"));
        if known.is_empty() || known.len() > 24 {
            return error;
        }
        error.hint(format!("choose from {}", quoted(&known)))
    }
}
