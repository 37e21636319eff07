//! Splitting a reduction over several inames into two nested reductions.

use base::{Diagnostic, Name, Result, quoted};
use ir::kernel::{Expr, ExprKind, Kernel, Origin, Reduction};
use ir::rewrite::sites::Sites;

use crate::script::{Body, Call, Function};
use crate::transform::{reading, within};

pub const SPLIT_REDUCTION_INWARD: Function = Function {
    name: "lp.split_reduction_inward",
    parameters: "kernel, inames, within=None",
    help: "Nests a reduction, with `inames` in the inner part: for `i`, `sum((i, j), …)` becomes \
           `sum(j, sum(i, …))`.",
    example: r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", "total[0] = sum(k, x[k])")
knl = lp.split_iname(knl, "k", 4, inner_tag="unr")
knl = lp.split_reduction_inward(knl, "k_inner")
"#,
    body: Body::Step(|call| split_reduction(call, true)),
};

pub const SPLIT_REDUCTION_OUTWARD: Function = Function {
    name: "lp.split_reduction_outward",
    parameters: "kernel, inames, within=None",
    help: "Nests a reduction, with `inames` in the outer part: for `i`, `sum((i, j), …)` becomes \
           `sum(i, sum(j, …))`. With `i` on a local axis, each work-item sums its own share and the group \
           then combines them.",
    example: r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", "total[0] = sum(k, x[k])")
knl = lp.split_iname(knl, "k", 16)
knl = lp.split_reduction_outward(knl, "k_inner")
knl = lp.tag_inames(knl, "k_inner:l.0")
"#,
    body: Body::Step(|call| split_reduction(call, false)),
};

fn split_reduction(call: &mut Call, inward: bool) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let listed = call.get("inames")?;
    let inames = reading::inames(&kernel, &listed)?;
    let ids = within(call, "within", &kernel)?;
    let covers = |expr: &Expr| matches!(expr.kind(), ExprKind::Reduce(it) if inames.iter().all(|iname| it.inames.contains(iname)));
    let mut found = false;
    Sites { ids: &ids, test: &covers }.rewrite(&mut kernel, &[], &mut |expr| {
        let ExprKind::Reduce(reduction) = expr.kind() else { return Ok(expr.clone()) };
        found = true;
        let (inner, outer): (Vec<Name>, Vec<Name>) =
            reduction.inames.iter().cloned().partition(|iname| inames.contains(iname) == inward);
        if inner.is_empty() || outer.is_empty() {
            return Ok(expr.clone());
        }
        // The terms are still folded by the inner part, so it keeps the origin with all its coordinates.
        let origin = Origin::new(Name::new(format!("{}/{}", reduction.origin.root, outer[0])), &[]);
        let domain = reduction.domain.project_out(&inner)?;
        let args =
            vec![Expr::new(ExprKind::Reduce(Reduction { inames: inner, ..reduction.clone() }), expr.span)];
        Ok(ExprKind::Reduce(Reduction { inames: outer, domain, args, origin, ..reduction.clone() }).into())
    })?;
    if !found {
        return Err(Diagnostic::error(listed.span, format!("no reduction runs over {}", quoted(&inames))));
    }
    Ok(kernel)
}
