//! The priorities, tags and ids of statements.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Kernel, Statement};
use ir::notation::parse_match;

use super::with_ids;
use crate::script::{Body, Call, Function, Value};
use crate::transform::{matching, within};

pub const SET_INSTRUCTION_PRIORITY: Function = Function {
    name: "lp.set_instruction_priority",
    parameters: "kernel, insn_match, priority",
    help: "Sets the priority of statements. Of those that are ready to run, the one with the highest goes first. A \
           priority never overrides a dependency.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "c[i] = 3*a[i] {id=urgent}"])
knl = lp.set_instruction_priority(knl, "id:urgent", 5)"#,
    body: Body::Step(set_instruction_priority),
};

pub const TAG_INSTRUCTIONS: Function = Function {
    name: "lp.tag_instructions",
    parameters: "kernel, new_tag, within=None",
    help: "Gives statements a tag, by which a later match can pick them: `tag:name`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "c[i] = 3*a[i]"])
knl = lp.tag_instructions(knl, "triple", "writes:c")
knl = lp.duplicate_inames(knl, "i", within="tag:triple")"#,
    body: Body::Step(tag_instructions),
};

pub const REPLACE_INSTRUCTION_IDS: Function = Function {
    name: "lp.replace_instruction_ids",
    parameters: "kernel, replacements",
    help: "Renames statements, in dependencies too. Each id maps to a list: the first entry is its new id, and what \
           depended on it depends on the others as well.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["<> t = 2*a[i]", "b[i] = t*t"])
knl = lp.replace_instruction_ids(knl, {"insn": ["load"]})"#,
    body: Body::Step(replace_instruction_ids),
};

pub const FIND_INSTRUCTIONS: Function = Function {
    name: "lp.find_instructions",
    parameters: "program, insn_match",
    help: "Lists the ids of the statements that match.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "trace[i] = a[i]"])
knl = lp.remove_instructions(knl, lp.find_instructions(knl, "writes:trace"))"#,
    body: Body::Value(find_instructions),
};

fn set_instruction_priority(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let (ids, priority) = (matching(&kernel, &call.get("insn_match")?)?, call.get("priority")?.int()?);
    with_ids(&mut kernel, &ids).for_each(|statement| statement.priority = priority);
    Ok(kernel)
}

fn tag_instructions(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let (ids, tag) = (within(call, "within", &kernel)?, call.get("new_tag")?.name()?.name);
    with_ids(&mut kernel, &ids).for_each(|statement| statement.tags.push(tag));
    Ok(kernel)
}

fn replace_instruction_ids(call: &mut Call) -> Result<Kernel> {
    let (mut kernel, given) = (call.kernel()?, call.get("replacements")?);
    let mut replacements: Vec<(Name, Vec<Name>)> = Vec::new();
    for (old, new) in given.entries()? {
        let (old, names) = (old.name()?, new.names()?);
        if kernel.statement(&old.name).is_none() {
            return Err(Diagnostic::unknown(
                old.span,
                "statement",
                &old.name,
                kernel.statements.iter().map(|it| &it.id),
            ));
        }
        if names.is_empty() {
            return Err(Diagnostic::error(new.span, "this needs at least the statement's new id"));
        }
        replacements.push((old.name, names.into_iter().map(|named| named.name).collect()));
    }
    let replaced =
        |id: &Name| replacements.iter().find(|(old, _)| old == id).map_or(vec![*id], |(_, new)| new.clone());
    for Statement { id, depends_on, no_sync_with, .. } in &mut kernel.statements {
        *id = replaced(id).swap_remove(0);
        *depends_on = depends_on.iter().flat_map(replaced).filter(|other| other != id).collect();
        *no_sync_with = no_sync_with.iter().flat_map(replaced).collect();
    }
    for id in replacements.iter().flat_map(|(_, new)| new) {
        let count = kernel.statements.iter().filter(|statement| statement.id == *id).count();
        if count != 1 {
            return Err(Diagnostic::error(
                given.span,
                format!("{count} statements would have the id `{id}`, and exactly one must"),
            ));
        }
    }
    ir::build::check_acyclic(&kernel).map_err(|error| error.at(given.span))?;
    Ok(kernel)
}

fn find_instructions(call: &mut Call) -> Result<Value> {
    let (kernel, pattern) = (call.kernel()?, parse_match(&call.get("insn_match")?.text()?)?);
    let found = kernel.statements.iter().filter(|statement| pattern.accepts(&kernel, statement));
    Ok(Value::list(found.map(|statement| Value::string(&statement.id, call.span)).collect(), call.span))
}
