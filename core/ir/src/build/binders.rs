//! Reductions and sub-arrays: telling `min` from `minimum`, and giving each its domain.

use std::collections::{BTreeMap, BTreeSet};

use base::sets::Set;
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};

use super::domains::Domains;
use crate::kernel::{Expr, ExprKind, Kernel, Origin, ReduceOp, Reduction};
use crate::notation::{Instruction, tuple_items};

/// Makes `min(a, b)` a reduction if `a` is an iname that has no value at that place, and else a call of
/// `minimum`. Likewise `max`.
pub fn find_extrema(kernel: &mut Kernel, instructions: &[Instruction]) {
    let inames: Vec<Name> = kernel.inames.iter().map(|iname| iname.name).collect();
    for rule in &mut kernel.rules {
        rule.body = extrema(&rule.body, &inames, &rule.parameters);
    }
    for (at, instruction) in instructions.iter().enumerate() {
        let exprs = kernel.statements[at].exprs();
        let named = exprs.flat_map(|expr| kernel.free_names(&extrema(expr, &inames, &[])));
        let around: Vec<Name> =
            named.chain(instruction.attributes.nesting.iter().map(|iname| iname.name)).collect();
        kernel.statements[at].exprs_mut().for_each(|expr| *expr = extrema(expr, &inames, &around));
    }
}

fn extrema(expr: &Expr, inames: &[Name], around: &[Name]) -> Expr {
    let inside = |bound: &[Name]| expr.map(&mut |child| extrema(child, inames, &[around, bound].concat()));
    let (function, args) = match expr.kind() {
        ExprKind::Call { function, args, .. }
            if args.len() > 1 && matches!(function.as_str(), "min" | "max") =>
        {
            (function, args)
        }
        ExprKind::Reduce(Reduction { inames: bound, .. }) | ExprKind::SubArray { swept: bound, .. } => {
            return inside(bound);
        }
        _ => return expr.map(&mut |child| extrema(child, inames, around)),
    };
    let is_unbound = |name: &&Name| inames.contains(name) && !around.contains(name);
    let over: Option<Vec<Name>> =
        tuple_items(&args[0]).iter().map(|item| item.as_var().filter(is_unbound).cloned()).collect();
    let Some(over) = over.filter(|_| args.len() == 2) else {
        return balanced(&format!("{function}imum"), &inside(&[]).children()).at(expr.span);
    };
    let op = if function == "min" { ReduceOp::Min } else { ReduceOp::Max };
    let (args, origin) =
        (vec![extrema(&args[1], inames, &[around, &over].concat())], Origin::new(*function, &over));
    let reduction =
        Reduction { op, inames: over, domain: Set::universe(), args, simultaneous: false, origin };
    Expr::new(ExprKind::Reduce(reduction), expr.span)
}

/// A function of two arguments applied to many, in a tree that stays shallow.
fn balanced(function: &str, args: &[&Expr]) -> Expr {
    if let [only] = args {
        return (*only).clone();
    }
    let (left, right) = args.split_at(args.len().div_ceil(2));
    Expr::call(function, vec![balanced(function, left), balanced(function, right)])
}

/// Fills in the domains and origins of all reductions and sub-arrays.
pub fn bound(kernel: &mut Kernel, domains: &Domains) -> Result<()> {
    let mut binder =
        Binder { kernel, domains, origin: Origin::new(kernel.name, &[]), count: 0, uses: BTreeMap::new() };
    let mut statements = kernel.statements.clone();
    for statement in &mut statements {
        (binder.origin, binder.count) = (statement.origin.clone(), 0);
        let around = statement.inames.clone();
        for expr in statement.exprs_mut() {
            *expr = binder.fill(expr, &around)?;
        }
    }
    // A rule is filled in again whenever another use narrows the inames that are around all its uses.
    let (mut rules, mut filled) = (kernel.rules.clone(), BTreeMap::new());
    while let Some(at) = rules.iter().position(|rule| binder.uses.get(&rule.name) != filled.get(&rule.name)) {
        let rule = &mut rules[at];
        let around = binder.uses.get(&rule.name).cloned().unwrap_or_default();
        (binder.origin, binder.count) = (Origin::new(Name::new(format!("{}()", rule.name)), &[]), 0);
        rule.body = binder.fill(&rule.body, &Vec::from_iter(around.iter().cloned()))?;
        filled.insert(rule.name, around);
    }
    (kernel.statements, kernel.rules) = (statements, rules);
    Ok(())
}

struct Binder<'a> {
    kernel: &'a Kernel,
    domains: &'a Domains,
    /// What the reductions are numbered after, and how many there have been.
    origin: Origin,
    count: usize,
    /// The inames that are around every use of each rule so far.
    uses: BTreeMap<Name, BTreeSet<Name>>,
}

impl Binder<'_> {
    fn fill(&mut self, expr: &Expr, around: &[Name]) -> Result<Expr> {
        let own = match expr.kind() {
            ExprKind::Reduce(Reduction { inames, .. }) | ExprKind::SubArray { swept: inames, .. } => inames,
            kind => {
                if let ExprKind::Call { function, .. } = kind
                    && self.kernel.rule(function).is_some()
                {
                    let common =
                        self.uses.entry(*function).or_insert_with(|| around.iter().cloned().gather());
                    common.retain(|iname| around.contains(iname));
                }
                return expr.try_map(&mut |child| self.fill(child, around));
            }
        };
        let inside = [around, own].concat();
        for (at, iname) in own.iter().enumerate() {
            self.check(iname, &inside[..around.len() + at], &inside, expr)?;
        }
        let domain = self.domains.project_within(own, around).map_err(|error| error.or_at(expr.span))?;
        let origin = self.origin.part(self.count, own);
        self.count += usize::from(matches!(expr.kind(), ExprKind::Reduce(_)));
        let mut kind = expr.try_map(&mut |child| self.fill(child, &inside))?.kind().clone();
        match &mut kind {
            ExprKind::Reduce(reduction) => (reduction.domain, reduction.origin) = (domain, origin),
            ExprKind::SubArray { domain: swept, .. } => *swept = domain,
            _ => {}
        }
        Ok(Expr::new(kind, expr.span))
    }

    fn check(&self, iname: &Name, outer: &[Name], inside: &[Name], expr: &Expr) -> Result<()> {
        self.kernel.find_iname(iname, expr.span)?;
        if outer.contains(iname) {
            let message = format!("this runs over `{iname}`, but it is inside a loop over `{iname}` already");
            return Err(Diagnostic::error(expr.span, message).hint(format!(
                "`{iname}` is named outside it, or a `for` block holds it; give it an iname of its own"
            )));
        }
        match self.domains.parents(iname).iter().find(|parent| !inside.contains(parent)) {
            Some(parent) => Err(Diagnostic::error(
                expr.span,
                format!("the bounds of `{iname}` use `{parent}`, which has no value here"),
            )),
            None => Ok(()),
        }
    }
}
