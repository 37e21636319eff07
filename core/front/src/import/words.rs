//! What every reader needs for its lists of words and its refusals.

use base::{Diagnostic, Result, Span};

/// The words of `list` are separated by spaces.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

pub fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(span, message))
}
