//! A list of domains for a kernel, whose statements each hold their own.

use base::sets::Set;
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};

use super::{Expr, ExprKind, Kernel, Reduction};

/// Loops in which something runs, and their iterations.
type Nest = (Vec<Name>, Set);

impl Kernel {
    /// Domains in isl's notation from which `make_kernel` would give each statement its iterations. Inames that are
    /// always used together share one.
    pub fn domains(&self) -> Result<Vec<String>> {
        let nests = self.nests()?;
        let mut groups: Vec<(Vec<Name>, Vec<&Nest>)> = Vec::new();
        for iname in &self.inames {
            let uses = Vec::from_iter(nests.iter().filter(|(inames, _)| inames.contains(&iname.name)));
            let is_same = |others: &[&Nest]| {
                others.len() == uses.len() && others.iter().all(|(inames, _)| inames.contains(&iname.name))
            };
            match groups.iter_mut().find(|(_, others)| is_same(others)) {
                Some((inames, _)) => inames.push(iname.name),
                None if uses.is_empty() => {}
                None => groups.push((vec![iname.name], uses)),
            }
        }
        // Outer loops hold more, and a domain may use only those that are around all its uses.
        groups.order_by_key(|(_, uses)| usize::MAX - uses.len());
        let mut domains: Vec<Nest> = Vec::new();
        for (own, uses) in groups {
            let is_outer = |name: &Name| uses.iter().all(|(inames, _)| inames.contains(name));
            let mut set = Set::empty();
            for (inames, domain) in &uses {
                let inner = Vec::from_iter(inames.iter().copied().filter(|name| !is_outer(name)));
                set = set.or(&domain.project_out(&inner)?).pruned()?;
            }
            domains.push((own, set));
        }
        for (inames, domain) in &nests {
            let around = domains.iter().filter(|(own, _)| inames.contains(&own[0]));
            let listed = around.fold(Set::from(self.assumptions.clone()), |all, (_, set)| all.and(set));
            if !listed.is_subset(domain)? {
                let loops = base::quoted(inames);
                let message =
                    format!("no list of domains describes this kernel: {loops} runs with several bounds");
                return Err(Diagnostic::error(Span::NONE, message).hint("do this before the loops are fused"));
            }
        }
        Ok(domains.iter().map(|(own, set)| format!("{{[{}]: {set}}}", own.join(", "))).collect())
    }

    /// Those of statements, reductions and sub-arrays, and those that are kept for inames which nothing uses.
    fn nests(&self) -> Result<Vec<Nest>> {
        let mut nests = Vec::new();
        for statement in &self.statements {
            let own = (statement.inames.clone(), statement.domain.clone());
            for expr in statement.exprs() {
                nests_inside(&self.expand_rules(expr)?, &own, &mut nests);
            }
            nests.push(own);
        }
        for iname in &self.inames {
            let is_used = nests.iter().any(|(inames, _)| inames.contains(&iname.name));
            if let Some(range) = iname.spare_range.as_ref().filter(|_| !is_used) {
                let parents =
                    range.vars().into_iter().filter(|name| *name != iname.name && self.iname(name).is_some());
                nests.push((parents.chain([iname.name]).collect(), range.clone()));
            }
        }
        Ok(nests)
    }
}

fn nests_inside(expr: &Expr, around: &Nest, nests: &mut Vec<Nest>) {
    let inner = match expr.kind() {
        ExprKind::Reduce(Reduction { inames, domain, .. })
        | ExprKind::SubArray { swept: inames, domain, .. } => {
            Some(([&around.0[..], inames].concat(), around.1.and(domain)))
        }
        _ => None,
    };
    expr.children()
        .into_iter()
        .for_each(|child| nests_inside(child, inner.as_ref().unwrap_or(around), nests));
    nests.extend(inner);
}
