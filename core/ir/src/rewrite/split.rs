//! Strip mining.

use base::sets::{Aff, Constraint, Set};
use base::{Name, Result, Span};

use crate::kernel::{Expr, Iname, Kernel, Reindexing, Tag};

/// A loop, and the two that take its place.
pub struct Split {
    pub old: Name,
    pub outer: Iname,
    pub inner: Iname,
}

pub fn split(kernel: &mut Kernel, plan: Split, length: i64, ids: &[Name]) -> Result<()> {
    let Split { old, outer, inner } = plan;
    let position = Aff::var(inner.name);
    let change = Reindexing {
        old: vec![(old, Expr::from(&(Aff::var(outer.name) * length + &position)))],
        constraints: Set::from(Constraint::ge(&position, 0)).with(Constraint::lt(&position, length)),
        span: outer.span,
        new: vec![outer, inner],
    };
    kernel.reindex(&change, &|statement| ids.contains(&statement.id))
}

impl Split {
    /// Two untagged loops with loopy's names.
    pub fn plain(kernel: &Kernel, old: &Name, span: Span) -> Split {
        let part = |part: &str| Iname::new(kernel.fresh_name(&format!("{old}_{part}")), Tag::None, span);
        Split { old: *old, outer: part("outer"), inner: part("inner") }
    }
}
