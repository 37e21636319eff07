//! The values of a script, as library functions read them.

use std::rc::Rc;

use crate::diagnostic::Result;
use crate::kernel::{Dtype, Expr, Kernel, Space, Tag, Variable};
use crate::syntax::Text;
use crate::{Name, Span};

/// Every reader fails with an error at the value's span that says what would be accepted.
#[derive(Clone, Debug)]
pub struct Value {
    pub span: Span,
}

/// A validated identifier, and where the script spells it (inside a string literal, say).
#[derive(Clone, Debug)]
pub struct Named {
    pub name: Name,
    pub span: Span,
}

impl Value {
    pub fn is_none(&self) -> bool {
        todo!()
    }
    /// `lp.auto`.
    pub fn is_auto(&self) -> bool {
        todo!()
    }
    /// `...` or `"..."`.
    pub fn is_ellipsis(&self) -> bool {
        todo!()
    }
    pub fn int(&self) -> Result<i64> {
        todo!()
    }
    pub fn bool(&self) -> Result<bool> {
        todo!()
    }
    /// A string; also what `isl.BasicSet(…)`, `isl.BasicMap(…)` and their kin wrap.
    pub fn text(&self) -> Result<Text> {
        todo!()
    }
    pub fn name(&self) -> Result<Named> {
        todo!()
    }
    /// Names in one string, split at commas, or in a list, tuple or set.
    pub fn names(&self) -> Result<Vec<Named>> {
        todo!()
    }
    /// The items of a list, tuple, set or range; the keys of a dict. A string is not accepted.
    pub fn items(&self) -> Result<Vec<Value>> {
        todo!()
    }
    /// The entries of a dict, or a list of pairs.
    pub fn entries(&self) -> Result<Vec<(Value, Value)>> {
        todo!()
    }
    pub fn dtype(&self) -> Result<Dtype> {
        todo!()
    }
    /// A number, or a string parsed as an expression of the kernel language.
    pub fn expr(&self) -> Result<Expr> {
        todo!()
    }
    /// An iname tag, or `None`.
    pub fn tag(&self) -> Result<Tag> {
        todo!()
    }
    /// `lp.AddressSpace.LOCAL` or `"local"`, and so on. `lp.auto` gives `None`.
    pub fn space(&self) -> Result<Option<Space>> {
        todo!()
    }
    /// A numpy array that the script spells out: its type, shape and literals in row-major order.
    pub fn array(&self) -> Result<(Dtype, Vec<i64>, Vec<Expr>)> {
        todo!()
    }
    /// What a library function has wrapped with [`Value::object`], such as a `GlobalArg`.
    pub fn downcast<T: 'static>(&self) -> Option<Rc<T>> {
        todo!()
    }

    /// `class` names it in messages.
    pub fn object<T: 'static>(class: &'static str, object: T, span: Span) -> Value {
        todo!()
    }
    pub fn string(text: &str, span: Span) -> Value {
        todo!()
    }
    pub fn list(items: Vec<Value>, span: Span) -> Value {
        todo!()
    }
    pub fn dict(entries: Vec<(Value, Value)>, span: Span) -> Value {
        todo!()
    }
}
