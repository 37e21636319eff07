//! Rewriting the expressions of chosen statements, through the rules that they use.

use base::sets::Aff;
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Expr, ExprKind, Kernel};

/// The places that a transformation changes: the nodes that pass `test`, in the statements `ids`.
pub struct Sites<'a> {
    pub ids: &'a [Name],
    pub test: &'a dyn Fn(&Expr) -> bool,
}

impl Sites<'_> {
    /// Replaces each site, from the leaves up, by what `change` makes of it. The replacements may bring
    /// in the inames `introduced`. Rules are rewritten in place unless that would touch other statements
    /// or capture one of those inames, in which case the chosen statements take their bodies.
    pub fn rewrite(
        &self,
        kernel: &mut Kernel,
        introduced: &[Name],
        change: &mut dyn FnMut(&Expr) -> Result<Expr>,
    ) -> Result<()> {
        let rules = self.rules(kernel);
        let mut others = kernel.statements.iter().filter(|statement| !self.ids.contains(&statement.id));
        let shared = others.any(|statement| statement.exprs().any(|expr| calls_any(expr, &rules)));
        let mut parameters =
            rules.iter().filter_map(|name| kernel.rule(name)).flat_map(|rule| &rule.parameters);
        if shared || parameters.any(|parameter| introduced.contains(parameter)) {
            self.expand(kernel)?;
        } else {
            for rule in kernel.rules.iter_mut().filter(|rule| rules.contains(&rule.name)) {
                rule.body = self.rewrite_in(&rule.body, change)?;
            }
        }
        for statement in kernel.statements.iter_mut().filter(|statement| self.ids.contains(&statement.id)) {
            for expr in statement.exprs_mut() {
                *expr = self.rewrite_in(expr, change)?;
            }
        }
        Ok(())
    }

    /// Expands, in the chosen statements, the rules that hide a site.
    pub fn expand(&self, kernel: &mut Kernel) -> Result<()> {
        let rules = self.rules(kernel);
        for at in 0..kernel.statements.len() {
            if rules.is_empty() || !self.ids.contains(&kernel.statements[at].id) {
                continue;
            }
            let mut statement = kernel.statements[at].clone();
            for expr in statement.exprs_mut() {
                *expr = kernel.expand_chosen_rules(expr, &|rule, _| rules.contains(&rule.name))?;
            }
            kernel.statements[at] = statement;
        }
        Ok(())
    }

    /// The rules that hold a site, or use a rule that does.
    pub fn rules(&self, kernel: &Kernel) -> Vec<Name> {
        let mut found: Vec<Name> = Vec::new();
        while let Some(rule) = kernel.rules.iter().find(|rule| {
            !found.contains(&rule.name) && (rule.body.any(self.test) || calls_any(&rule.body, &found))
        }) {
            found.push(rule.name);
        }
        found
    }

    fn rewrite_in(&self, expr: &Expr, change: &mut dyn FnMut(&Expr) -> Result<Expr>) -> Result<Expr> {
        let node = expr.try_map(&mut |child| self.rewrite_in(child, change))?;
        if !(self.test)(&node) {
            return Ok(node);
        }
        let new = change(&node)?;
        let span = new.span.or(node.span);
        Ok(new.at(span))
    }
}

pub fn calls_any(expr: &Expr, rules: &[Name]) -> bool {
    expr.any(&|node| matches!(node.kind(), ExprKind::Call { function, .. } if rules.contains(function)))
}

pub fn all_ids(kernel: &Kernel) -> Vec<Name> {
    kernel.statements.iter().map(|statement| statement.id).collect()
}

/// Checks that every use of a variable has one index for each axis, which can then be rewritten.
pub fn check_reshapable(kernel: &Kernel, variable: &Name, span: Span) -> Result<()> {
    let obstacle = |expr: &Expr| match expr.kind() {
        ExprKind::Linear { array, .. } if array == variable => Some("is used with a linear subscript"),
        ExprKind::Reduce(reduction) if reduction.domain.mentions(variable) => Some("bounds a loop"),
        _ => None,
    };
    let mut found =
        kernel.statements.iter().find(|it| it.domain.mentions(variable)).map(|it| ("bounds a loop", it.span));
    for expr in
        kernel.statements.iter().flat_map(|it| it.exprs()).chain(kernel.rules.iter().map(|rule| &rule.body))
    {
        expr.walk(&mut |node| found = found.or(obstacle(node).map(|reason| (reason, node.span))));
    }
    found.map_or(Ok(()), |(reason, place)| {
        Err(Diagnostic::error(span, format!("`{variable}` {reason}, so its shape cannot change"))
            .label(place, "here"))
    })
}

/// Rewrites the indices of every use of a variable. The new ones may bring in the inames `introduced`.
pub fn reindex_variable(
    kernel: &mut Kernel,
    variable: &Name,
    introduced: &[Name],
    change: &dyn Fn(&[Expr]) -> Vec<Expr>,
) -> Result<()> {
    reindex_in(kernel, &all_ids(kernel), variable, introduced, change)
}

/// As [`reindex_variable`], in the statements `ids`.
pub fn reindex_in(
    kernel: &mut Kernel,
    ids: &[Name],
    variable: &Name,
    introduced: &[Name],
    change: &dyn Fn(&[Expr]) -> Vec<Expr>,
) -> Result<()> {
    let is_use = |expr: &Expr| expr.as_element().is_some_and(|(name, _)| name == variable);
    Sites { ids, test: &is_use }.rewrite(kernel, introduced, &mut |site| {
        let indices = change(site.as_element().map_or(&[], |(_, indices)| indices));
        Ok(match site.kind() {
            ExprKind::Index { array, tag, .. } if !indices.is_empty() => {
                ExprKind::Index { array: *array, tag: *tag, indices }.into()
            }
            _ => Expr::element(variable, indices),
        })
    })
}

/// Renames the uses of a variable: in statements, rules, bounds, shapes and assumptions.
pub fn rename_variable(kernel: &mut Kernel, old: &Name, new: &Name) -> Result<()> {
    let with = &|name: &Name| (name == old).then(|| Expr::var(new));
    let in_sets = &|name: &Name| (name == old).then(|| Aff::var(new));
    let is_use = |expr: &Expr| expr.variable() == Some(old);
    // This expands any rule with a parameter that would capture the new name.
    Sites { ids: &all_ids(kernel), test: &is_use }.rewrite(
        kernel,
        std::slice::from_ref(new),
        &mut |site| Ok(site.clone()),
    )?;
    kernel.statements.iter_mut().try_for_each(|statement| statement.substitute(with))?;
    let bodies =
        kernel.rules.iter_mut().filter(|rule| !rule.parameters.contains(old)).map(|rule| &mut rule.body);
    for expr in bodies.chain(kernel.variables.iter_mut().flat_map(|variable| variable.exprs_mut())) {
        *expr = expr.substitute(with)?;
    }
    for range in kernel.inames.iter_mut().filter_map(|iname| iname.spare_range.as_mut()) {
        *range = range.substitute(in_sets);
    }
    kernel.assumptions = kernel.assumptions.substitute(in_sets);
    Ok(())
}
