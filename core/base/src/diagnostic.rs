//! Messages about a script, as data. The page and the terminal draw the same value.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::span::Span;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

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

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self::error(span, message).softened()
    }

    pub fn note(span: Span, message: impl Into<String>) -> Self {
        Self::error(span, message).with(|it| it.severity = Severity::Note)
    }

    pub fn internal(message: impl std::fmt::Display) -> Self {
        Self::error(Span::NONE, format!("internal error: {message}"))
            .because(Cause::Internal)
            .hint("this is a fault in loopscope; please report it with a link to this script")
    }

    pub fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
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

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        if !span.is_none() {
            self.0.related.push(Label { span, message: message.into() });
        }
        self
    }

    pub fn at(self, span: Span) -> Self {
        self.with(|it| it.span = span)
    }

    /// Places the diagnostic at `span` unless it has a place already.
    pub fn or_at(self, span: Span) -> Self {
        self.with(|it| it.span = it.span.or(span))
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let Details { span, related, .. } = &mut *self.0;
        related.iter_mut().map(|label| &mut label.span).chain([span])
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Names as a message lists them: "`i`, `j`".
pub fn quoted<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}
