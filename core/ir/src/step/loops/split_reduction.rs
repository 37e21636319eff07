//! Splitting a reduction over several inames into two nested reductions.

use base::{Diagnostic, Name, Result, quoted};

use crate::kernel::{Expr, ExprKind, Kernel, Origin, Reduction};
use crate::notation::Match;
use crate::rewrite::realize::PARTS;
use crate::rewrite::sites::Sites;
use crate::step::names::within;
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct SplitReductionInward {
        kernel: Kernel,
        inames: Names,
        within: Option<Match> = None,
    }
}

impl Declared for SplitReductionInward {
    const NAME: &str = "lp.split_reduction_inward";
    const HELP: &str = "Nests a reduction, with `inames` in the inner part: for `i`, `sum((i, j), …)` \
        becomes `sum(j, sum(i, …))`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", "total[0] = sum(k, x[k])")
knl = lp.split_iname(knl, "k", 4, inner_tag="unr")
knl = lp.split_reduction_inward(knl, "k_inner")
"#;
}

impl Transform for SplitReductionInward {
    fn transform(&self, kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        split_reduction(kernel, &self.inames, &self.within, true)
    }
}

parameters! {
    pub struct SplitReductionOutward {
        kernel: Kernel,
        inames: Names,
        within: Option<Match> = None,
    }
}

impl Declared for SplitReductionOutward {
    const NAME: &str = "lp.split_reduction_outward";
    const HELP: &str = "Nests a reduction, with `inames` in the outer part: for `i`, `sum((i, j), …)` \
        becomes `sum(i, sum(j, …))`. With `i` on a local axis, each work-item sums its own share and the \
        group then combines them.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", "total[0] = sum(k, x[k])")
knl = lp.split_iname(knl, "k", 16)
knl = lp.split_reduction_outward(knl, "k_inner")
knl = lp.tag_inames(knl, "k_inner:l.0")
"#;
}

impl Transform for SplitReductionOutward {
    fn transform(&self, kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        split_reduction(kernel, &self.inames, &self.within, false)
    }
}

fn split_reduction(mut kernel: Kernel, listed: &Names, only: &Option<Match>, inward: bool) -> Result<Kernel> {
    let inames = listed.inames(&kernel)?;
    let ids = within(&kernel, only)?;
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
        let mut origin = Origin::new(Name::new(format!("{}/{}", reduction.origin.root, outer[0])), &[]);
        origin
            .point
            .extend(outer.iter().map(|iname| (Name::new(format!("{iname}{PARTS}")), Expr::var(iname))));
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
