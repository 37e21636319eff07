//! `add_barrier`.

use base::sets::Set;
use base::{Diagnostic, Name, Result};
use ir::build::check_acyclic;
use ir::kernel::{Action, BarrierKind, Kernel, Role, Statement};

use super::with_ids;
use crate::script::{Body, Call, Function};
use crate::transform::create::barrier_kind;
use crate::transform::{matching, reading};

pub const ADD_BARRIER: Function = Function {
    name: "lp.add_barrier",
    parameters: "kernel, insn_before=\"\", insn_after=\"\", id_based_on=None, tags=None, \
                 synchronization_kind=\"global\", mem_kind=None, within_inames=None",
    help: "Puts a barrier between two groups of statements. A global one ends a launch, and a local one holds up \
           a work-group. It runs in `within_inames`, or else in the loops that all those statements share.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 16}", ["b[i] = 2*a[i] {id=fill}", "c[j] = b[15 - j] {id=flip}"])
knl = lp.add_barrier(knl, "id:fill", "id:flip")
knl = lp.tag_inames(knl, "i:g.0, j:g.0")"#,
    body: Body::Step(add_barrier),
};

fn add_barrier(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let side =
        |parameter| call.optional(parameter)?.map_or(Ok(Vec::new()), |pattern| matching(&kernel, &pattern));
    let (before, after) = (side("insn_before")?, side("insn_after")?);
    let kind = barrier_kind(call)?;
    let id = match call.optional("id_based_on")? {
        Some(base) => kernel.fresh_id(&base.name()?.name),
        None => kernel.fresh_id(if kind == BarrierKind::Global { "g_barrier" } else { "l_barrier" }),
    };
    let inames = match reading::optional_inames(&kernel, call, "within_inames")? {
        Some(inames) => inames,
        None if before.is_empty() || after.is_empty() => Vec::new(),
        None => shared_inames(&kernel, &[before.as_slice(), &after].concat()),
    };
    let domain = if inames.is_empty() { Some(Set::universe()) } else { kernel.range_of(&inames, &[])? };
    let domain =
        domain.ok_or_else(|| Diagnostic::error(call.span, "no statement runs in all of `within_inames`"))?;

    let position = |ids: &[Name]| kernel.statements.iter().rposition(|statement| ids.contains(&statement.id));
    let at = position(&before).map_or(0, |last| last + 1);
    let mut barrier = Statement::new(id, Action::Barrier(kind), inames, domain, Role::Written, call.span);
    barrier.depends_on = before;
    if let Some(tags) = call.optional("tags")? {
        barrier.tags = tags.names()?.into_iter().map(|tag| tag.name).collect();
    }
    with_ids(&mut kernel, &after).for_each(|statement| statement.depend_on(&id));
    kernel.statements.insert(at, barrier);
    check_acyclic(&kernel).map_err(|error| error.at(call.span))?;
    Ok(kernel)
}

fn shared_inames(kernel: &Kernel, ids: &[Name]) -> Vec<Name> {
    let nests = ids.iter().filter_map(|id| Some(kernel.statement(id)?.inames.clone()));
    nests
        .reduce(|shared, nest| shared.into_iter().filter(|iname| nest.contains(iname)).collect())
        .unwrap_or_default()
}
