//! Giving each reduction loops of its own.

use base::sets::Aff;
use base::{Name, Result};
use ir::kernel::{Expr, ExprKind, Iname, Kernel, Reduction, Tag};
use ir::rewrite::sites::{Sites, all_ids};

use crate::script::{Body, Call, Function};
use crate::transform::{reading, within};

pub const MAKE_REDUCTION_INAMES_UNIQUE: Function = Function {
    name: "lp.make_reduction_inames_unique",
    parameters: "kernel, inames=None, within=None",
    help: "Gives reductions that share an iname loops of their own. The first keeps `k`, and the later ones \
           get `k_0`, `k_1` and so on. `simul_reduce` is left alone.",
    example: r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", ["s[0] = sum(k, x[k])", "q[0] = sum(k, x[k]*x[k])"])
knl = lp.make_reduction_inames_unique(knl)
"#,
    body: Body::Step(make_reduction_inames_unique),
};

fn make_reduction_inames_unique(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel_to_tidy()?;
    let listed = reading::optional_inames(&kernel, call, "inames")?;
    let ids = within(call, "within", &kernel)?;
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
                    reduction = renamed(&reduction, &iname, &new)?;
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

fn renamed(reduction: &Reduction, old: &Name, new: &Name) -> Result<Reduction> {
    let with = &|name: &Name| (name == old).then(|| Expr::var(new));
    let mut result = reduction.clone();
    result.inames.iter_mut().filter(|iname| *iname == old).for_each(|iname| *iname = *new);
    result.domain = reduction.domain.substitute(&|name| (name == old).then(|| Aff::var(new)));
    for expr in result.args.iter_mut().chain(result.origin.point.iter_mut().map(|(_, coordinate)| coordinate))
    {
        *expr = expr.substitute(with)?;
    }
    Ok(result)
}
