//! Recipes for the steps on statements.

use ir::kernel::Expr;

use super::{Cook, Recipe, bare};

pub const RECIPES: &[Recipe] = &[
    Recipe("lp.add_dependency", 4, add_dependency),
    Recipe("ls.reorder", 10, reorder),
    Recipe("lp.add_barrier", 5, add_barrier),
    Recipe("lp.add_nosync", 3, add_nosync),
    Recipe("lp.set_instruction_priority", 3, set_priority),
    Recipe("lp.tag_instructions", 1, tag),
    Recipe("lp.replace_instruction_ids", 2, replace_id),
    Recipe("lp.find_instructions", 1, find),
    Recipe("lp.remove_instructions", 1, dispensable),
    Recipe("lp.map_instructions", 8, edit),
    Recipe("lp.remove_predicates_from_insn", 2, remove_predicate),
    Recipe("lp.simplify_indices", 4, bare),
    Recipe("lp.fold_constants", 3, bare),
    Recipe("lp.collect_common_factors_on_increment", 16, collect_factors),
];

fn add_dependency(cook: &mut Cook) -> Option<String> {
    let (later, earlier) = cook.two_among(cook.assignments())?;
    Some(format!("knl, 'id:{}', 'id:{}'", later.id, earlier.id))
}

fn reorder(cook: &mut Cook) -> Option<String> {
    let (moved, fixed) = cook.two_among(cook.kernel.statements.iter())?;
    let picked = match cook.among(&moved.inames).filter(|_| cook.random.one_in(3)) {
        Some(iname) => format!("iname:{iname}"),
        None => format!("id:{}", moved.id),
    };
    Some(format!("knl, '{picked}', 'id:{}'", fixed.id))
}

fn add_barrier(cook: &mut Cook) -> Option<String> {
    let (a, b) = cook.two_among(cook.assignments())?;
    let (before, after) = if cook.kernel.depends_on(a, &b.id) { (b, a) } else { (a, b) };
    let kind = cook.maybe(2, "synchronization_kind", &["'local'"]);
    Some(format!("knl, 'id:{}', 'id:{}'{kind}", before.id, after.id))
}

fn add_nosync(cook: &mut Cook) -> Option<String> {
    let written = cook.among(cook.temporaries())?.name;
    let more = cook.maybe(2, "bidirectional", &["True", "True, force=True"]);
    Some(format!("knl, '{}', 'writes:{written}', 'reads:{written}'{more}", cook.one_of(&["local", "any"])))
}

fn set_priority(cook: &mut Cook) -> Option<String> {
    Some(format!("knl, 'id:{}', {}", cook.statement()?.id, cook.one_of(&["5", "-5"])))
}

fn tag(cook: &mut Cook) -> Option<String> {
    Some(format!("knl, 'marked', 'id:{}'", cook.statement()?.id))
}

fn replace_id(cook: &mut Cook) -> Option<String> {
    Some(format!("knl, {{'{}': ['{}']}}", cook.statement()?.id, cook.kernel.fresh_id("renamed")))
}

/// A match for one of several statements that write an argument, so that the kernel can do without it.
fn dispensable(cook: &mut Cook) -> Option<String> {
    let writers =
        cook.assignments().filter(|statement| cook.arguments().any(|it| statement.writes(&it.name)));
    let (statement, _) = cook.two_among(writers.collect::<Vec<_>>())?;
    Some(format!("knl, 'id:{}'", statement.id))
}

fn find(cook: &mut Cook) -> Option<String> {
    cook.consumer = Some("lp.remove_instructions(knl, found)".into());
    dispensable(cook)
}

/// Some of the edits keep the result, and some do not.
fn edit(cook: &mut Cook) -> Option<String> {
    let change = cook.one_of(&[
        "priority=3",
        "depends_on=frozenset()",
        "predicates=frozenset()",
        "atomicity=()",
        "expression=it.expression + 1",
        "expression=1*it.expression",
        "expression=it.expression - it.assignee",
    ]);
    let single = cook.among(cook.assignments().filter(|statement| statement.targets().len() == 1))?;
    Some(format!("knl, 'id:{}', lambda it: it.copy({change})", single.id))
}

fn remove_predicate(cook: &mut Cook) -> Option<String> {
    let (id, predicate) =
        cook.among(cook.assignments().filter_map(|it| Some((it.id, it.predicates.first()?))))?;
    Some(format!("knl, frozenset(['{predicate}']), 'id:{id}'"))
}

fn collect_factors(cook: &mut Cook) -> Option<String> {
    let kernel = cook.kernel;
    let targets = cook.assignments().filter_map(|statement| {
        let target = statement.targets().iter().find_map(Expr::variable)?;
        (kernel.variable(target)?.temporary().is_some() && kernel.reads(statement).contains(target))
            .then_some(target)
    });
    Some(format!("knl, '{}'", cook.among(targets)?))
}
