//! Hoisting statements out of loops, and dropping empty loops.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Expr, Kernel};

use crate::script::{Body, Call, Function};
use crate::transform::{matching, reading};

pub const REMOVE_INAMES_FROM_INSN: Function = Function {
    name: "lp.remove_inames_from_insn",
    parameters: "kernel, inames, insn_match",
    help: "Hoists the matching statements out of loops whose variables they do not use.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", """
    for i, j
        <> s = 2*d[i]  {id=scale}
        b[i, j] = s*a[i, j]
    end
    """)
knl = lp.remove_inames_from_insn(knl, "j", "id:scale")
"#,
    body: Body::Step(remove_inames_from_insn),
};

pub const REMOVE_UNUSED_INAMES: Function = Function {
    name: "lp.remove_unused_inames",
    parameters: "kernel, inames=None",
    help: "Drops the inames in which nothing runs, or those of them that `inames` lists.",
    example: r#"knl = lp.make_kernel(["{[i]: 0 <= i < n}", "{[spare]: 0 <= spare < 4}"], "y[i] = 2*x[i]")
knl = lp.remove_unused_inames(knl)
"#,
    body: Body::Step(remove_unused_inames),
};

fn remove_inames_from_insn(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let listed = call.get("inames")?;
    let inames = reading::inames(&kernel, &listed)?;
    let ids = matching(&kernel, &call.get("insn_match")?)?;
    for iname in &inames {
        let range = kernel.range_of(std::slice::from_ref(iname), &[])?;
        if let Some(iname) = kernel.iname_mut(iname) {
            iname.spare_range = range;
        }
    }
    for at in 0..kernel.statements.len() {
        let mut statement = kernel.statements[at].clone();
        if !ids.contains(&statement.id) {
            continue;
        }
        let used = |expr: &Expr| kernel.free_names(expr).into_iter().find(|name| inames.contains(name));
        if let Some(iname) = statement.exprs().find_map(used) {
            let message = format!("`{}` uses `{iname}`, so it must run inside that loop", statement.id);
            return Err(Diagnostic::error(listed.span, message).label(statement.span, "this statement"));
        }
        statement.inames.retain(|iname| !inames.contains(iname));
        statement.domain = statement.domain.project_out(&inames)?;
        statement.origin.point.retain(|(_, coordinate)| used(coordinate).is_none());
        kernel.statements[at] = statement;
    }
    Ok(kernel)
}

fn remove_unused_inames(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel_to_tidy()?;
    // Steps that replace a loop drop it at once, so a name that is gone already is no mistake.
    let listed = call.optional("inames")?.map(|value| value.names()).transpose()?;
    let is_listed =
        |name: &Name| listed.as_ref().is_none_or(|names| names.iter().any(|named| named.name == *name));
    drop_unused_inames(&mut kernel, &is_listed)?;
    Ok(kernel)
}

/// Drops the inames that are `chosen` and that nothing uses.
pub fn drop_unused_inames(kernel: &mut Kernel, chosen: &dyn Fn(&Name) -> bool) -> Result<()> {
    let mut used: Vec<Name> =
        kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).collect();
    used.extend(kernel.rules.iter().flat_map(|rule| {
        kernel.free_names(&rule.body).into_iter().filter(|name| !rule.parameters.contains(name))
    }));
    let names = kernel.inames.iter().map(|iname| iname.name);
    let unused: Vec<Name> = names.filter(|name| !used.contains(name) && chosen(name)).collect();

    kernel.inames.retain(|iname| !unused.contains(&iname.name));
    for nest in
        kernel.nestings.iter_mut().chain(kernel.priorities.iter_mut().map(|priority| &mut priority.inames))
    {
        nest.retain(|iname| !unused.contains(iname));
    }
    for range in kernel.inames.iter_mut().filter_map(|iname| iname.spare_range.as_mut()) {
        *range = range.project_out(&unused)?;
    }
    Ok(())
}
