//! Messages about a script, as data. The page and the terminal draw the same value.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::budget;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A range of bytes in the script. The default is no place at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(crate) const NONE: Span = Span { start: 0, end: 0 };

    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    /// This span, or `other` if this one is no place.
    pub(crate) fn or(self, other: Span) -> Span {
        if self.is_none() { other } else { self }
    }

    /// The smallest span that holds both.
    pub(crate) fn join(self, other: Span) -> Span {
        let (a, b) = (self.or(other), other.or(self));
        Span { start: a.start.min(b.start), end: a.end.max(b.end) }
    }

    /// The bytes of the lines that it touches, without the last line break.
    pub fn whole_lines(self, source: &str) -> std::ops::Range<usize> {
        let [start, end] = [self.start, self.end].map(|offset| source.floor_char_boundary(offset as usize));
        let first = source[..start].rfind(['\r', '\n']).map_or(0, |before| before + 1);
        first..source[end..].find(['\r', '\n']).map_or(source.len(), |rest| end + rest)
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(self, source: &str) -> usize {
        1 + source.bytes().take(self.start as usize).filter(|&byte| byte == b'\n').count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Script,
    /// The kernel is sound, but this target or device cannot express it.
    Target,
    /// The kernel lacks something that a later step can supply.
    Incomplete,
    /// The script is past a documented limit of size, nesting or work.
    Limit,
    /// The compiler broke one of its own invariants.
    Internal,
}

/// Another place that a diagnostic points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// It is one pointer wide, since nearly every function of the compiler may return one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Diagnostic(Box<Details>);

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub severity: Severity,
    pub cause: Cause,
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    pub related: Vec<Label>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let (severity, cause) = (Severity::Error, Cause::Script);
        Self(Box::new(Details {
            severity,
            cause,
            span,
            message: message.into(),
            hint: None,
            related: Vec::new(),
        }))
    }

    pub(crate) fn warning(span: Span, message: impl Into<String>) -> Self {
        Self::error(span, message).softened()
    }

    pub(crate) fn note(span: Span, message: impl Into<String>) -> Self {
        Self::error(span, message).with(|it| it.severity = Severity::Note)
    }

    pub(crate) fn internal(message: impl std::fmt::Display) -> Self {
        Self::error(Span::NONE, format!("internal error: {message}"))
            .because(Cause::Internal)
            .hint("this is a fault in loopscope; please report it with a link to this script")
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(&mut self.0);
        self
    }

    /// A warning in place of an error.
    pub fn softened(self) -> Self {
        self.with(|it| it.severity = it.severity.min(Severity::Warning))
    }

    pub fn because(self, cause: Cause) -> Self {
        self.with(|it| it.cause = cause)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.with(|it| it.hint = Some(hint.into()))
    }

    pub(crate) fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        if !span.is_none() {
            self.0.related.push(Label { span, message: message.into() });
        }
        self
    }

    pub(crate) fn at(self, span: Span) -> Self {
        self.with(|it| it.span = span)
    }

    /// Places the diagnostic at `span` unless it has a place already.
    pub(crate) fn or_at(self, span: Span) -> Self {
        self.with(|it| it.span = it.span.or(span))
    }

    /// The error for a name that is not among `known`: "no iname `i_iner`; did you mean `i_inner`?".
    pub(crate) fn unknown<S: AsRef<str>>(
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

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The one of `known` that `name` is most likely a slip for, if any. Of two as near, one with the same letters wins.
pub(crate) fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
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

/// Names as a message lists them: "`i`, `j`".
pub(crate) fn quoted<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}
