//! Renaming the parts of a kernel, so that they can join another's.

use std::collections::BTreeMap;

use base::sorting::Gathering;
use base::{Name, Result};

use crate::kernel::{Expr, ExprKind, Kernel, Origin, Reduction, Statement};

pub type Renaming = BTreeMap<Name, Name>;

pub fn renamed(names: &Renaming, name: &Name) -> Name {
    *names.get(name).unwrap_or(name)
}

/// The expressions of the statements, then the bodies of the rules.
pub fn exprs_mut(kernel: &mut Kernel) -> impl Iterator<Item = &mut Expr> {
    let bodies = kernel.rules.iter_mut().map(|rule| &mut rule.body);
    kernel.statements.iter_mut().flat_map(Statement::exprs_mut).chain(bodies)
}

pub fn rename_variables(kernel: &mut Kernel, names: &Renaming) -> Result<()> {
    substitute(kernel, &|name| names.get(name).map(Expr::var))?;
    kernel.variables.iter_mut().for_each(|variable| variable.name = renamed(names, &variable.name));
    Ok(())
}

/// Replaces names in statements, rules, shapes and the ranges of unused inames.
pub fn substitute(kernel: &mut Kernel, with: &dyn Fn(&Name) -> Option<Expr>) -> Result<()> {
    for statement in &mut kernel.statements {
        statement.substitute(with)?;
    }
    for rule in &mut kernel.rules {
        rule.body = rule.body.substitute(&|name| with(name).filter(|_| !rule.parameters.contains(name)))?;
    }
    for expr in kernel.variables.iter_mut().flat_map(|variable| variable.exprs_mut()) {
        let new = expr.substitute(&|name| Some(with(name)?.untyped()))?;
        *expr = new
            .eval(&|_| None)
            .map_or_else(|| if new == *expr { new.clone() } else { new.simplified() }, Expr::int);
    }
    for range in kernel.inames.iter_mut().filter_map(|iname| iname.spare_range.as_mut()) {
        *range = range.substitute(&|name| with(name)?.to_aff());
    }
    kernel.assumptions = kernel.assumptions.substitute(&|name| with(name)?.to_aff());
    Ok(())
}

/// Renames rules and callees where they are called, and the rules themselves.
pub fn rename_functions(kernel: &mut Kernel, names: &Renaming) {
    for expr in exprs_mut(kernel) {
        *expr = expr.rewrite(&mut |node| {
            let ExprKind::Call { function, tag, args } = node.kind() else { return None };
            Some(ExprKind::Call { function: *names.get(function)?, tag: *tag, args: args.clone() }.into())
        });
    }
    kernel.rules.iter_mut().for_each(|rule| rule.name = renamed(names, &rule.name));
}

/// Gives each statement the id that `new_id` makes from its own, unless `other` or an earlier one has that.
pub fn rename_statements(kernel: &mut Kernel, other: &Kernel, new_id: &dyn Fn(&Name) -> String) {
    let mut taken: std::collections::BTreeSet<Name> =
        other.statements.iter().map(|statement| statement.id).gather();
    let mut ids = Renaming::new();
    for statement in &kernel.statements {
        let id = Name::fresh(&new_id(&statement.id), |id| taken.contains(id));
        taken.insert(id);
        ids.insert(statement.id, id);
    }
    for Statement { id, depends_on, no_sync_with, .. } in &mut kernel.statements {
        for id in depends_on.iter_mut().chain(no_sync_with).chain([id]) {
            *id = renamed(&ids, id);
        }
    }
}

/// Puts `prefix` before the root and the coordinates of every origin, those of reductions too.
pub fn prefix_origins(kernel: &mut Kernel, prefix: &str) {
    let prefixed = |origin: &Origin| {
        let longer = |name: &Name| Name::new(format!("{prefix}.{name}"));
        Origin {
            root: longer(&origin.root),
            owner: longer(&origin.owner),
            point: origin.point.iter().map(|(name, value)| (longer(name), value.clone())).collect(),
        }
    };
    kernel.statements.iter_mut().for_each(|statement| statement.origin = prefixed(&statement.origin));
    for expr in exprs_mut(kernel) {
        *expr = expr.rewrite(&mut |node| {
            let ExprKind::Reduce(reduction) = node.kind() else { return None };
            Some(
                ExprKind::Reduce(Reduction { origin: prefixed(&reduction.origin), ..reduction.clone() })
                    .into(),
            )
        });
    }
}
