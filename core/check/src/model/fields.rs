//! The parts of a struct that count as cells of their own.

use std::collections::BTreeMap;

use base::{Name, budget};
use ir::kernel::{Expr, ExprKind, Kernel, Statement};

/// For each variable, the fields that are written on their own, in order.
pub struct Fields(BTreeMap<Name, Vec<Name>>);

impl Fields {
    pub fn of(kernel: &Kernel) -> Self {
        budget::spend(kernel.statements.len());
        let mut fields: BTreeMap<Name, Vec<Name>> = BTreeMap::new();
        for target in kernel.statements.iter().flat_map(Statement::targets) {
            let (Some(field), Some(variable)) = (field_of(target), target.variable()) else { continue };
            let written = fields.entry(*variable).or_default();
            if let Err(at) = written.binary_search(field) {
                written.insert(at, *field);
            }
        }
        Self(fields)
    }

    /// The parts of an element that an access to `field`, or to all of it, touches. Each field that is
    /// written on its own is a part, and part -1 is the rest. Where there is no such field, the one part is `None`.
    pub fn parts(&self, variable: &Name, field: Option<&Name>) -> Vec<Option<i64>> {
        match (self.0.get(variable), field) {
            (None, _) => vec![None],
            (Some(written), Some(field)) => {
                vec![Some(written.binary_search(field).map_or(-1, |at| at as i64))]
            }
            (Some(written), None) => (-1..written.len() as i64).map(Some).collect(),
        }
    }
}

fn field_of(target: &Expr) -> Option<&Name> {
    let ExprKind::Field(inner, field) = target.kind() else { return None };
    field_of(inner).or(Some(field))
}
