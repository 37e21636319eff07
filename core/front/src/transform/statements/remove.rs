//! Removing statements, and conditions from statements.

use base::{Diagnostic, Name, Result, quoted};
use ir::kernel::Kernel;

use super::with_ids;
use crate::script::{Body, Call, Function};
use crate::transform::{matching, reading};

pub const REMOVE_INSTRUCTIONS: Function = Function {
    name: "lp.remove_instructions",
    parameters: "kernel, insn_ids",
    help: "Removes statements, given as a set of ids or as a match. What depended on one takes over its dependencies.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "trace[i] = a[i] {id=debug}"])
knl = lp.remove_instructions(knl, {"debug"})"#,
    body: Body::Step(remove_instructions),
};

pub const REMOVE_PREDICATES_FROM_INSN: Function = Function {
    name: "lp.remove_predicates_from_insn",
    parameters: "kernel, predicates, insn_match",
    help: "Takes the matching statements out from under some conditions, so that they run whether those hold or not.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i] {id=double, if=i > 0}")
knl = lp.remove_predicates_from_insn(knl, frozenset(["i > 0"]), "id:double")"#,
    body: Body::Step(remove_predicates_from_insn),
};

fn remove_instructions(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let mut ids = Vec::new();
    for pattern in reading::one_or_many(&call.get("insn_ids")?) {
        ids.extend(matching(&kernel, &pattern)?);
    }
    let before = kernel.clone();
    while let Some(at) = kernel.statements.iter().position(|statement| ids.contains(&statement.id)) {
        let removed = kernel.statements.remove(at);
        for statement in &mut kernel.statements {
            statement.no_sync_with.retain(|id| *id != removed.id);
            if statement.depends_on.contains(&removed.id) {
                statement.depends_on.retain(|id| *id != removed.id);
                removed.depends_on.iter().for_each(|id| statement.depend_on(id));
            }
        }
    }
    let used: Vec<Name> =
        kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).collect();
    for iname in kernel.inames.iter_mut().filter(|iname| !used.contains(&iname.name)) {
        iname.spare_range = before.range_of(std::slice::from_ref(&iname.name), &[])?;
    }
    call.defines();
    Ok(kernel)
}

fn remove_predicates_from_insn(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let ids = matching(&kernel, &call.get("insn_match")?)?;
    for value in reading::one_or_many(&call.get("predicates")?) {
        let predicate = value.expr()?;
        let known: Vec<String> =
            with_ids(&mut kernel, &ids).flat_map(|it| &it.predicates).map(ToString::to_string).collect();
        if !known.contains(&predicate.to_string()) {
            let hint = if known.is_empty() {
                "they have no conditions".to_owned()
            } else {
                format!("choose from {}", quoted(known))
            };
            return Err(Diagnostic::error(
                value.span,
                "none of the matching statements is under this condition",
            )
            .hint(hint));
        }
        with_ids(&mut kernel, &ids)
            .for_each(|statement| statement.predicates.retain(|other| *other != predicate));
    }
    call.defines();
    Ok(kernel)
}
