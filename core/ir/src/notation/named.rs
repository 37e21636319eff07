//! Names, with the places that spell them.

use base::{Diagnostic, Name, Result, Span};

use super::Text;

/// A validated identifier, and where the script spells it (inside a string literal, say).
#[derive(Clone, Copy, Debug)]
pub struct Named {
    pub name: Name,
    pub span: Span,
}

impl From<Name> for Named {
    fn from(name: Name) -> Self {
        Self { name, span: Span::NONE }
    }
}

pub fn identifier(text: &Text) -> Result<Named> {
    let name = text.as_str();
    if !name.starts_with(|c: char| !c.is_ascii_digit())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        let error = Diagnostic::error(text.span(), format!("`{name}` is not a name"));
        return Err(error.hint("a name has ASCII letters, digits and `_`, and does not start with a digit"));
    }
    Ok(Named { name: name.into(), span: text.span() })
}
