//! The parts of a struct that count as cells of their own.

use std::collections::BTreeMap;

use base::{Name, Span, budget};
use ir::kernel::{Expr, ExprKind, Kernel, Statement, Variable};
use ir::typed;

/// For each variable, the fields that are written on their own, by their positions.
#[derive(Default)]
pub struct Fields(BTreeMap<Name, Vec<usize>>);

impl Fields {
    pub fn of(kernel: &Kernel) -> Self {
        budget::spend(kernel.statements.len());
        let mut fields: BTreeMap<Name, Vec<usize>> = BTreeMap::new();
        for target in kernel.statements.iter().flat_map(Statement::targets) {
            let Some((field, name)) = field_of(target).zip(target.variable()) else { continue };
            let Some(field) = kernel.variable(name).and_then(|it| position(it, field)) else { continue };
            let written = fields.entry(*name).or_default();
            if !written.contains(&field) {
                written.push(field);
            }
        }
        Self(fields)
    }

    /// The parts of an element that an access to `field`, or to all of it, touches. Each field that is
    /// written on its own is a part, and part -1 is the rest. Where there is no such field, the one part is `None`.
    pub fn parts(&self, variable: &Name, field: Option<usize>) -> Vec<Option<i64>> {
        match (self.0.get(variable), field) {
            (None, _) => vec![None],
            (Some(written), Some(field)) => {
                vec![Some(if written.contains(&field) { field as i64 } else { -1 })]
            }
            (Some(written), None) => {
                [-1].into_iter().chain(written.iter().map(|&at| at as i64)).map(Some).collect()
            }
        }
    }
}

/// A lane has several names, so a part goes by its position.
pub fn position(variable: &Variable, field: &Name) -> Option<usize> {
    Some(typed::member(variable.dtype.as_ref()?, field, Span::NONE).ok()?.0)
}

fn field_of(target: &Expr) -> Option<&Name> {
    let ExprKind::Field(inner, field) = target.kind() else { return None };
    field_of(inner).or(Some(field))
}
