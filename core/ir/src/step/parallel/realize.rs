//! Turning reductions into statements on accumulators.

use base::{Diagnostic, Result};

use crate::kernel::{Kernel, Statement};
use crate::notation::Named;
use crate::rewrite::realize::{Scans, realize};
use crate::step::{Call, Declared, Function, Names, Transform};

parameters! {
    pub struct RealizeReduction {
        t_unit: Kernel,
        insn_id_filter: Option<Names> = None,
        /,
        _ unknown_types_ok = true,
        automagic_scans_ok: bool = false,
        force_scan: bool = false,
        force_outer_iname_for_scan: Option<Named> = None,
    }
}

impl Declared for RealizeReduction {
    const NAME: &str = "lp.realize_reduction";
    const HELP: &str = "Writes reductions out as an accumulator, a statement that starts it and one that \
        updates it. A reduction over a local axis becomes a tree in local memory. With `force_scan`, a \
        reduction whose range grows with a loop around it becomes a running scan, or a parallel one if that \
        loop is a local axis.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "total[i] = sum(j, a[j])")
knl = lp.realize_reduction(knl, force_scan=True)"#;
}

impl Transform for RealizeReduction {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let only = self.insn_id_filter.as_ref();
        if let Some(id) =
            only.iter().flat_map(|only| &only.items).find(|id| kernel.statement(&id.name).is_none())
        {
            let known = kernel.statements.iter().map(|statement| &statement.id);
            return Err(Diagnostic::unknown(id.span, "statement", &id.name, known));
        }
        let sweep = self
            .force_outer_iname_for_scan
            .map(|sweep| kernel.find_iname(&sweep.name, sweep.span).map(|iname| iname.name))
            .transpose()?;
        let forced = self.force_scan || sweep.is_some();
        let scans = (forced || self.automagic_scans_ok).then_some(Scans { sweep, forced });

        let chosen = |statement: &Statement| only.is_none_or(|only| only.contains(&statement.id));
        for note in realize(&mut kernel, &chosen, scans.as_ref())? {
            call.report(note);
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct PreprocessKernel {
        t_unit: Kernel,
    }
}

impl Declared for PreprocessKernel {
    const NAME: &str = "lp.preprocess_kernel";
    const HELP: &str = "Writes reductions out as `realize_reduction` does, so that later steps can name \
        their accumulators. The rest of loopy's preprocessing is done for every step when its code is \
        generated.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "total = sum(i, a[i])")
knl = lp.preprocess_kernel(knl)"#;
}

pub(super) const PREPROCESS_PROGRAM: Function = Function {
    name: "lp.preprocess_program",
    help: "Another name for `preprocess_kernel`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "total = sum(i, a[i])")
knl = lp.preprocess_program(knl)"#,
    ..Function::step::<PreprocessKernel>()
};

impl Transform for PreprocessKernel {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        realize(&mut kernel, &|_| true, None)?;
        Ok(kernel)
    }
}
