//! Giving each reduction loops of its own.

use base::sets::Aff;
use base::{Name, Result};

use crate::kernel::{Expr, ExprKind, Iname, Kernel, Reduction, Rule, Tag};
use crate::notation::Match;
use crate::rewrite::sites::{Sites, all_ids};
use crate::step::names::{optional_inames, within};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct MakeReductionInamesUnique {
        kernel: Kernel,
        inames: Option<Names> = None,
        within: Option<Match> = None,
    }
}

impl Declared for MakeReductionInamesUnique {
    const NAME: &str = "lp.make_reduction_inames_unique";
    const HELP: &str = "Gives reductions that share an iname loops of their own. The first keeps `k`, and \
        the later ones get `k_0`, `k_1` and so on. `simul_reduce` is left alone.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", ["s[0] = sum(k, x[k])", "q[0] = sum(k, x[k]*x[k])"])
knl = lp.make_reduction_inames_unique(knl)
"#;
}

impl Transform for MakeReductionInamesUnique {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let listed = optional_inames(&kernel, &self.inames)?;
        let ids = within(&kernel, &self.within)?;
        let is_reduction = |expr: &Expr| matches!(expr.kind(), ExprKind::Reduce(_));
        Sites { ids: &ids, test: &is_reduction }.expand(&mut kernel)?;

        let mut names = kernel.clone();
        let mut seen: Vec<Name> = Vec::new();
        for id in all_ids(&kernel) {
            let sites = Sites { ids: std::slice::from_ref(&id), test: &is_reduction };
            sites.rewrite(&mut kernel, &[], &mut |expr| {
                let ExprKind::Reduce(reduction) = expr.kind() else { return Ok(expr.clone()) };
                let mut reduction = reduction.clone();
                for iname in reduction.inames.clone() {
                    let wanted =
                        ids.contains(&id) && listed.as_ref().is_none_or(|listed| listed.contains(&iname));
                    if wanted && !reduction.simultaneous && seen.contains(&iname) {
                        let new = names.fresh_name(&iname);
                        reduction = renamed(&names, &reduction, &iname, &new)?;
                        names.inames.push(Iname::new(new, Tag::None, call.span));
                    }
                    seen.push(iname);
                }
                Ok(ExprKind::Reduce(reduction).into())
            })?;
        }
        kernel.inames = names.inames;
        Ok(kernel)
    }
}

fn renamed(kernel: &Kernel, reduction: &Reduction, old: &Name, new: &Name) -> Result<Reduction> {
    let with = &|name: &Name| (name == old).then(|| Expr::var(new));
    // A rule may use the iname without taking it as a parameter.
    let users = Sites { ids: &[], test: &|expr| expr.as_var() == Some(old) }.rules(kernel);
    let captures =
        |rule: &Rule, _: Option<&Name>| users.contains(&rule.name) && !rule.parameters.contains(old);
    let mut result = reduction.clone();
    result.inames.iter_mut().filter(|iname| *iname == old).for_each(|iname| *iname = *new);
    result.domain = reduction.domain.substitute(&|name| (name == old).then(|| Aff::var(new)));
    for expr in result.args.iter_mut().chain(result.origin.point.iter_mut().map(|(_, coordinate)| coordinate))
    {
        *expr = kernel.expand_chosen_rules(expr, &captures)?.substitute(with)?;
    }
    Ok(result)
}
