//! The argument that says what to stage.

use base::{Name, Result, Span};

use crate::kernel::{Expr, ExprKind};
use crate::notation::{Text, identifier};
use crate::step::{Argument, Datum};

/// `name`, `name$tag`, `name$tag[indices]` or `name$tag(indices)`.
#[derive(Clone, Debug)]
pub struct Mention {
    pub name: Name,
    pub tag: Option<Name>,
    /// The part that is meant, unless this is empty.
    pub indices: Vec<Expr>,
    /// The indices are a rule's arguments.
    pub is_call: bool,
    pub span: Span,
}

impl From<Name> for Mention {
    fn from(name: Name) -> Self {
        Self { name, tag: None, indices: Vec::new(), is_call: false, span: Span::NONE }
    }
}

impl Argument for Mention {
    fn read(datum: &Datum) -> Result<Self> {
        let span = datum.span;
        if let Some(text) = datum.as_text().filter(|text| !text.as_str().contains(['[', '('])) {
            let parts = text.fields('$').iter().map(identifier).collect::<Result<Vec<_>>>()?;
            if let [named, tag @ ..] = &parts[..] {
                return Ok(Self { tag: tag.first().map(|tag| tag.name), span, ..named.name.into() });
            }
        }
        let (name, tag, indices, is_call) = match Expr::read(datum)?.kind().clone() {
            ExprKind::Index { array, tag, indices } => (array, tag, indices, false),
            ExprKind::Call { function, tag, args } => (function, tag, args, true),
            _ => {
                return Err(datum.refused("expected a name, such as `a` or `a$tag`, with or without indices"));
            }
        };
        Ok(Self { name, tag, indices, is_call, span })
    }

    fn write(&self) -> Datum {
        let Self { name, tag, indices, .. } = self.clone();
        match tag {
            None if indices.is_empty() => name.into(),
            Some(tag) if indices.is_empty() => format!("{name}${tag}").as_str().into(),
            _ if self.is_call => Expr::from(ExprKind::Call { function: name, tag, args: indices }).write(),
            _ => Expr::from(ExprKind::Index { array: name, tag, indices }).write(),
        }
    }
}

/// The indices of a reference, without its name and brackets.
#[derive(Clone, Debug)]
pub struct Indices(pub Vec<Expr>);

impl Argument for Indices {
    fn read(datum: &Datum) -> Result<Self> {
        let Some(text) = datum.as_text() else { return Argument::read(datum).map(Self) };
        // Slices are read only between brackets.
        let whole = Text::synthetic(&format!("a[{}]", text.as_str()), datum.span);
        Ok(Self(Mention::read(&Datum { span: datum.span, ..whole.write() })?.indices))
    }

    fn write(&self) -> Datum {
        Datum::joined(&self.0)
    }
}
