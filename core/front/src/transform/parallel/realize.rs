//! Turning reductions into statements on accumulators.

use base::{Diagnostic, Result};
use ir::kernel::{Kernel, Statement};
use ir::rewrite::realize::{Scans, realize};

use crate::script::{Body, Call, Function};

pub const REALIZE_REDUCTION: Function = Function {
    name: "lp.realize_reduction",
    parameters: "t_unit, insn_id_filter=None, unknown_types_ok=True, automagic_scans_ok=False, force_scan=False, force_outer_iname_for_scan=None",
    help: "Writes reductions out as an accumulator, a statement that starts it and one that updates it. \
           A reduction over a local axis becomes a tree in local memory. With `force_scan`, a reduction whose \
           range grows with a loop around it becomes a running scan, or a parallel one if that loop is a local axis.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "total[i] = sum(j, a[j])")
knl = lp.realize_reduction(knl, force_scan=True)"#,
    body: Body::Step(realize_reduction),
};

pub const PREPROCESS_KERNEL: Function = Function {
    name: "lp.preprocess_kernel",
    parameters: "t_unit",
    help: "Writes reductions out as `realize_reduction` does, so that later steps can name their accumulators. \
           The rest of loopy's preprocessing is done for every step when its code is generated.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "total = sum(i, a[i])")
knl = lp.preprocess_kernel(knl)"#,
    body: Body::Step(|call| {
        let mut kernel = call.kernel_to_tidy()?;
        realize(&mut kernel, &|_| true, None)?;
        Ok(kernel)
    }),
};

pub const PREPROCESS_PROGRAM: Function = Function {
    name: "lp.preprocess_program",
    help: "Another name for `preprocess_kernel`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "total = sum(i, a[i])")
knl = lp.preprocess_program(knl)"#,
    ..PREPROCESS_KERNEL
};

fn realize_reduction(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel_to_tidy()?;
    let only = call.optional("insn_id_filter")?.map(|ids| ids.names()).transpose()?;
    if let Some(id) = only.iter().flatten().find(|id| kernel.statement(&id.name).is_none()) {
        let known = kernel.statements.iter().map(|statement| &statement.id);
        return Err(Diagnostic::unknown(id.span, "statement", &id.name, known));
    }
    let sweep = call.optional("force_outer_iname_for_scan")?.map(|iname| iname.name()).transpose()?;
    let sweep =
        sweep.map(|sweep| kernel.find_iname(&sweep.name, sweep.span).map(|iname| iname.name)).transpose()?;
    let forced = call.flag("force_scan", false)? || sweep.is_some();
    let scans = (forced || call.flag("automagic_scans_ok", false)?).then_some(Scans { sweep, forced });

    let chosen = |statement: &Statement| {
        only.as_ref().is_none_or(|only| only.iter().any(|id| id.name == statement.id))
    };
    for note in realize(&mut kernel, &chosen, scans.as_ref())? {
        call.report(note);
    }
    Ok(kernel)
}
