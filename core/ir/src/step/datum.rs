//! Arguments as plain data, which belong to no scripting language.

use base::{Diagnostic, Name, Result, Span};

use super::Record;
use crate::kernel::{Dtype, Expr, ExprKind};
use crate::notation::Text;

/// Equality ignores where it was written.
#[derive(Clone, Debug)]
pub struct Datum {
    pub kind: DatumKind,
    pub span: Span,
    /// What its language calls it, for messages: "a tuple".
    pub description: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DatumKind {
    /// No argument is given, which a few parameters tell from `None`.
    Omitted,
    None,
    /// Whatever is not listed is to be inferred.
    Ellipsis,
    /// The value is to be inferred.
    Auto,
    /// A literal number or truth value.
    Number(Expr),
    Text(Text),
    List(Vec<Datum>),
    Tuple(Vec<Datum>),
    Dict(Vec<(Datum, Datum)>),
    Dtype(Dtype),
    /// An array of numbers, or why they are not known.
    Table(Result<Literals>),
    Record(Record),
    /// Anything else. It is an error only if it is read.
    Foreign {
        /// Why its value is not known.
        reason: Option<Diagnostic>,
        /// The name of the class of loopy's that it is; or, with no `reason`, of the script's own class of tags that it
        /// is an instance of.
        class: Option<Name>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Literals {
    pub dtype: Dtype,
    pub shape: Vec<i64>,
    /// In row-major order.
    pub literals: Vec<Expr>,
}

impl Datum {
    /// The error for finding this where `wanted` belongs. For a value that is not known it gives the reason.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        self.refused(&format!("expected {wanted}, found {}", self.description))
    }

    /// An error here, unless the reason why the value is not known comes first.
    pub(super) fn refused(&self, message: &str) -> Diagnostic {
        self.reason().unwrap_or_else(|| Diagnostic::error(self.span, message))
    }

    /// Why its value is not known, if it is not.
    pub(super) fn reason(&self) -> Option<Diagnostic> {
        if let DatumKind::Foreign { reason, .. } = &self.kind { reason.clone() } else { None }
    }

    /// The class of a tag that the script has defined itself.
    pub(super) fn as_own_tag(&self) -> Option<Name> {
        if let DatumKind::Foreign { reason: None, class } = self.kind { class } else { None }
    }

    pub(super) fn is_omitted(&self) -> bool {
        matches!(self.kind, DatumKind::Omitted)
    }

    pub(super) fn is_none(&self) -> bool {
        matches!(self.kind, DatumKind::None)
    }

    pub(super) fn is_auto(&self) -> bool {
        matches!(self.kind, DatumKind::Auto)
    }

    pub(super) fn as_text(&self) -> Option<&Text> {
        if let DatumKind::Text(text) = &self.kind { Some(text) } else { None }
    }

    /// A number, or the only one in a table that has no axes.
    pub(super) fn as_number(&self) -> Option<&Expr> {
        match &self.kind {
            DatumKind::Number(number) => Some(number),
            DatumKind::Table(Ok(table)) if table.shape.is_empty() => table.literals.first(),
            _ => None,
        }
    }

    /// The items of a list or a tuple, or the keys of a dict.
    pub(super) fn as_items(&self) -> Option<Vec<&Datum>> {
        match &self.kind {
            DatumKind::List(items) | DatumKind::Tuple(items) => Some(items.iter().collect()),
            DatumKind::Dict(entries) => Some(entries.iter().map(|(key, _)| key).collect()),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> Result<Vec<&Datum>> {
        self.as_items().ok_or_else(|| self.expected("a list"))
    }

    /// Its items, or else itself alone.
    pub(super) fn one_or_many(&self) -> Vec<&Datum> {
        self.as_items().unwrap_or_else(|| vec![self])
    }

    /// The entries of a dict, or a list of pairs.
    pub(super) fn entries(&self) -> Result<Vec<(&Datum, &Datum)>> {
        if let DatumKind::Dict(entries) = &self.kind {
            return Ok(entries.iter().map(|(key, value)| (key, value)).collect());
        }
        let items = self.as_items().ok_or_else(|| self.expected("a dict"))?.into_iter();
        items
            .map(|item| match item.as_items().as_deref() {
                Some(&[key, value]) => Ok((key, value)),
                _ => Err(item.expected("a pair")),
            })
            .collect()
    }

    pub(super) fn list(items: impl IntoIterator<Item = impl Into<Datum>>) -> Self {
        DatumKind::List(items.into_iter().map(Into::into).collect()).into()
    }

    pub(super) fn tuple(items: impl IntoIterator<Item = impl Into<Datum>>) -> Self {
        DatumKind::Tuple(items.into_iter().map(Into::into).collect()).into()
    }

    /// One text with commas between the items, or an empty tuple.
    pub(super) fn joined(items: impl IntoIterator<Item = impl ToString>) -> Self {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        if items.is_empty() { ().into() } else { items.join(", ").as_str().into() }
    }
}

impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl From<DatumKind> for Datum {
    fn from(kind: DatumKind) -> Self {
        Self { kind, span: Span::NONE, description: "something else" }
    }
}

impl From<()> for Datum {
    fn from((): ()) -> Self {
        DatumKind::Tuple(Vec::new()).into()
    }
}

impl From<bool> for Datum {
    fn from(truth: bool) -> Self {
        DatumKind::Number(ExprKind::Bool(truth).into()).into()
    }
}

impl From<i64> for Datum {
    fn from(number: i64) -> Self {
        DatumKind::Number(Expr::int(number)).into()
    }
}

impl From<&str> for Datum {
    fn from(text: &str) -> Self {
        DatumKind::Text(text.into()).into()
    }
}

impl From<Name> for Datum {
    fn from(name: Name) -> Self {
        name.as_str().into()
    }
}
