//! Recipes for the steps that move values into other storage, or out of it.

use base::Name;
use ir::kernel::{Expr, ExprKind, Role, Statement, Tag};

use super::{Cook, Recipe, bare, quoted};

pub const RECIPES: &[Recipe] = &[
    Recipe("lp.add_prefetch", 30, prefetch),
    Recipe("lp.precompute", 16, precompute),
    Recipe("lp.buffer_array", 14, buffer),
    Recipe("lp.extract_subst", 4, |cook| extraction(cook).map(|(_, _, arguments)| arguments)),
    Recipe("lp.reduction_arg_to_subst_rule", 4, |cook| Some(format!("knl, {}", quoted(cook.reduction()?)))),
    Recipe("lp.assignment_to_subst", 14, inline_assignment),
    Recipe("lp.expand_subst", 3, bare),
    Recipe("lp.find_rules_matching", 1, |cook| find_rules(cook, "found[0]")),
    Recipe("lp.find_one_rule_matching", 1, |cook| find_rules(cook, "found")),
    Recipe("lp.privatize_temporaries_with_inames", 10, privatize),
    Recipe("lp.unprivatize_temporaries_with_inames", 10, unprivatize),
    Recipe("lp.set_temporary_address_space", 8, address_space),
    Recipe("lp.set_temporary_scope", 1, address_space),
    Recipe("lp.alias_temporaries", 10, alias),
    Recipe("lp.allocate_temporaries_for_base_storage", 3, allocate),
    Recipe("lp.realize_reduction", 10, realize),
    Recipe("ls.use_subgroups", 10, use_subgroups),
    Recipe("lp.preprocess_kernel", 2, bare),
    Recipe("lp.preprocess_program", 1, bare),
    Recipe("lp.save_and_reload_temporaries", 6, save_and_reload),
    Recipe("ls.rename_temporary", 6, rename_temporary),
    Recipe("ls.fold_array_axis", 5, fold),
    Recipe("ls.double_buffer", 5, double_buffer),
    Recipe("ls.pipeline", 5, pipeline),
    Recipe("ls.swizzle", 3, swizzle),
    Recipe("ls.use_matrix_unit", 2, matrix_unit),
];

const SPACES: &[&str] = &["'private'", "'local'", "'global'"];

/// The loops that a tile sweeps: most of a statement's short ones, and now and then a long one.
fn sweep(cook: &mut Cook, statement: &Statement) -> String {
    let mut inames = cook.kernel.all_inames(statement);
    inames.retain(|iname| {
        !matches!(cook.kernel.tag(iname), Tag::Group(_)) && cook.is_short(iname) != cook.random.one_in(6)
    });
    format!("{:?}", inames.iter().map(Name::as_str).collect::<Vec<_>>())
}

/// The arguments that `add_prefetch` and `precompute` share. `outer` is the keyword for the loops around the copy.
fn tile_options(cook: &mut Cook, statement: &Statement, outer: &str) -> String {
    let depth = cook.random.between(0, statement.inames.len() as i64) as usize;
    [
        format!(", default_tag={}", cook.one_of(&["None", "None", "'l.auto'", "'l.auto'", "'unr'"])),
        cook.maybe(2, "fetch_bounding_box", &["True"]),
        cook.maybe(6, "temporary_address_space", SPACES),
        cook.maybe(6, outer, &[&quoted(&statement.inames[..depth])]),
        cook.maybe_within(statement),
    ]
    .concat()
}

/// A statement, and an array that it reads or writes.
fn accessed<'a>(cook: &mut Cook<'a>, is_write: bool) -> Option<(&'a Statement, Name)> {
    let statement = cook.statement()?;
    let accesses = cook.kernel.accesses(statement).ok()?.into_iter();
    let arrays = accesses.filter(|it| it.is_write == is_write && it.expr.as_var().is_none());
    Some((statement, cook.among(arrays)?.variable))
}

fn prefetch(cook: &mut Cook) -> Option<String> {
    let (statement, array) = accessed(cook, false)?;
    let sweep = sweep(cook, statement);
    Some(format!("knl, '{array}', {sweep}{}", tile_options(cook, statement, "fetch_outer_inames")))
}

fn precompute(cook: &mut Cook) -> Option<String> {
    let kernel = cook.kernel;
    let rule = |part: &Expr| match part.kind() {
        ExprKind::Call { function, .. } => kernel.rule(function).map(|rule| rule.name),
        _ => None,
    };
    let uses = cook.assignments().flat_map(|statement| {
        Cook::parts(statement, |_| true).into_iter().filter_map(move |part| Some((statement, rule(part)?)))
    });
    let (statement, rule) = cook.among(uses).or_else(|| {
        let (statement, rule, arguments) = extraction(cook)?;
        cook.prepare(&format!("extract_subst({arguments})"));
        Some((statement, rule))
    })?;
    let (sweep, options) = (sweep(cook, statement), tile_options(cook, statement, "precompute_outer_inames"));
    let dtype = cook.maybe(
        5,
        "dtype",
        &["np.float32", "np.float64", "np.float16", "np.int32", "np.int8", "np.int64"],
    );
    Some(format!("knl, '{rule}', {sweep}{options}{dtype}"))
}

fn buffer(cook: &mut Cook) -> Option<String> {
    let (statement, array) = accessed(cook, true)?;
    let options = [
        format!(", default_tag={}", cook.one_of(&["None", "None", "'l.auto'", "'unr'"])),
        cook.maybe(2, "fetch_bounding_box", &["True"]),
        cook.maybe(8, "init_expression", &["'0', store_expression='base + buffer'"]),
        cook.maybe(8, "temporary_scope", SPACES),
        cook.maybe_within(statement),
    ];
    Some(format!("knl, '{array}', {}{}", sweep(cook, statement), options.concat()))
}

/// A statement, a rule to make of a part of its value, and the arguments with which `extract_subst` does that.
fn extraction<'a>(cook: &mut Cook<'a>) -> Option<(&'a Statement, Name, String)> {
    let (kernel, statement) = (cook.kernel, cook.statement()?);
    let is_plain = |part: &Expr| {
        part.any(&|it| matches!(it.kind(), ExprKind::Index { .. }))
            && !part.any(&|it| matches!(it.kind(), ExprKind::Reduce(_) | ExprKind::SubArray { .. }))
    };
    let (part, rule) = (cook.among(Cook::parts(statement, is_plain))?, kernel.fresh_name("g"));
    let mut inames = Vec::from_iter(kernel.free_names(part));
    inames.retain(|name| kernel.iname(name).is_some() && !cook.random.one_in(5));
    let parameter = |name: &Name| Name::new(format!("{name}_at"));
    let template = part.substitute(&|name| inames.contains(name).then(|| Expr::var(parameter(name)))).ok()?;
    let parameters = quoted(&inames.iter().map(parameter).collect::<Vec<_>>());
    Some((statement, rule, format!("knl, '{rule}', '{template}', parameters={parameters}")))
}

fn inline_assignment(cook: &mut Cook) -> Option<String> {
    let name =
        if cook.random.one_in(5) { accessed(cook, true)?.1 } else { cook.among(cook.temporaries())?.name };
    let statement = cook.statement()?;
    let more =
        cook.maybe(6, "extra_arguments", &[&quoted(&statement.inames)]) + &cook.maybe_within(statement);
    Some(format!("knl, '{name}'{more}{}", cook.maybe(4, "force_retain_argument", &["True"])))
}

fn find_rules(cook: &mut Cook, rule: &str) -> Option<String> {
    cook.consumer = Some(format!("lp.precompute(knl, {rule})"));
    Some(format!("knl, '{}*'", cook.among(&cook.kernel.rules)?.name))
}

/// A temporary, and one of the statements that write it.
fn held<'a>(cook: &mut Cook<'a>) -> Option<(Name, &'a Statement)> {
    let name = cook.among(cook.temporaries())?.name;
    Some((name, cook.among(cook.assignments().filter(|statement| statement.writes(&name)))?))
}

fn privatize(cook: &mut Cook) -> Option<String> {
    let (name, writer) = held(cook)?;
    let only = cook.maybe(2, "only_var_names", &[&format!("'{name}'")]);
    Some(format!("knl, '{}'{only}", cook.among(&writer.inames)?))
}

fn unprivatize(cook: &mut Cook) -> Option<String> {
    let (name, writer) = held(cook)?;
    let (_, indices) = writer.targets()[0].as_element()?;
    let iname = cook.among(indices.iter().filter_map(Expr::as_var))?;
    Some(format!("knl, '{iname}'{}", cook.maybe(2, "only_var_names", &[&format!("'{name}'")])))
}

fn fold(cook: &mut Cook) -> Option<String> {
    let (name, _) = held(cook)?;
    Some(format!("knl, '{name}', 0, {}", cook.random.between(1, 4)))
}

fn address_space(cook: &mut Cook) -> Option<String> {
    Some(format!("knl, '{}', {}", cook.among(cook.temporaries())?.name, cook.one_of(SPACES)))
}

fn alias(cook: &mut Cook) -> Option<String> {
    let (a, b) = cook.two_among(cook.temporaries())?;
    let unordered = cook.maybe(2, "synchronize_for_exclusive_use", &["False"]);
    Some(format!("knl, ['{}', '{}']{unordered}", a.name, b.name))
}

fn allocate(cook: &mut Cook) -> Option<String> {
    let aliasing = alias(cook)?;
    cook.prepare(&format!("alias_temporaries({aliasing})"));
    Some(format!("knl{}", cook.maybe(2, "aliased", &["False"])))
}

fn realize(cook: &mut Cook) -> Option<String> {
    cook.reduction()?;
    Some(format!("knl{}", cook.maybe(2, "force_scan", &["True"])))
}

/// A barrier comes between a temporary's writer and its readers, in a loop that is spread over a device.
fn save_and_reload(cook: &mut Cook) -> Option<String> {
    let (name, writer) = held(cook)?;
    if let Some(iname) = writer.inames.first().filter(|iname| cook.kernel.tag(iname) == Tag::None) {
        cook.prepare(&format!("split_iname(knl, '{iname}', 2, outer_tag='g.0', inner_tag='l.0')"));
    }
    let id = writer.id;
    cook.prepare(&format!("add_barrier(knl, 'id:{id}', 'reads:{name} and not id:{id}')"));
    bare(cook)
}

/// For all its users, for one, or for those in one of its loops.
fn rename_temporary(cook: &mut Cook) -> Option<String> {
    let name = cook.among(cook.temporaries())?.name;
    let writer = cook.among(cook.assignments().filter(|it| it.writes(&name)))?;
    let mut matches = vec![format!("reads:{name} or writes:{name}"), format!("id:{}", writer.id)];
    matches.extend(writer.inames.iter().map(|iname| format!("iname:{iname}")));
    Some(format!("knl, '{name}', '{}', '{}'", cook.kernel.fresh_name("own"), cook.among(matches)?))
}

/// Mostly on a reduction that has just been given a local axis, whose length may well be no power of two.
fn use_subgroups(cook: &mut Cook) -> Option<String> {
    if cook.random.one_in(4) {
        return Some(format!("knl, '{}'", cook.among(cook.temporaries())?.name));
    }
    let inames = cook.reduction()?;
    if let Some(iname) = cook.among(inames).filter(|iname| cook.kernel.tag(iname) == Tag::None) {
        let length = cook.random.between(2, 5);
        cook.prepare(&format!("split_iname(knl, '{iname}', {length}, inner_tag='l.0')"));
    }
    bare(cook)
}

fn double_buffer(cook: &mut Cook) -> Option<String> {
    if let Some((name, writer)) = held(cook).filter(|(_, writer)| writer.role == Role::Staging) {
        return Some(format!("knl, '{name}', '{}'", cook.among(cook.free_loops(writer))?));
    }
    let (statement, array) = accessed(cook, false)?;
    let (iname, tag) = (cook.among(cook.free_loops(statement))?, cook.one_of(&["None", "'l.auto'"]));
    cook.prepare(&format!("split_iname(knl, '{iname}', 2)"));
    cook.prepare(&format!("add_prefetch(knl, '{array}', '{iname}_inner', default_tag={tag})"));
    Some(format!("knl, '{array}_fetch', '{iname}_outer'"))
}

/// Now and then the fetch runs further ahead than its buffers allow.
fn pipeline(cook: &mut Cook) -> Option<String> {
    let (tile, buffers) = (double_buffer(cook)?, cook.random.between(2, 3));
    let more = cook.maybe(2, "ahead", &["1", "2", "3"]) + &cook.maybe(3, "fetch_last", &["True"]);
    Some(format!("{tile}, buffers={buffers}{more}"))
}

/// The swizzle of a short tile moves nothing, so a new one is padded.
fn swizzle(cook: &mut Cook) -> Option<String> {
    let width = cook.one_of(&["32", "64", "128"]);
    if let Some((name, _)) = held(cook).filter(|_| cook.random.one_in(2)) {
        return Some(format!("knl, '{name}', {width}"));
    }
    let (statement, array) = accessed(cook, false)?;
    let iname = cook.among(cook.free_loops(statement))?;
    cook.prepare(&format!("split_iname(knl, '{iname}', 4)"));
    cook.prepare(&format!("add_prefetch(knl, '{array}', '{iname}_inner', default_tag=None)"));
    cook.prepare(&format!("tag_array_axes(knl, '{array}_fetch', 'stride:37')"));
    Some(format!("knl, '{array}_fetch', {width}"))
}

/// Any loops will do, as only CUDA asks for a product.
fn matrix_unit(cook: &mut Cook) -> Option<String> {
    let statement = cook.statement()?;
    let mut loops = cook.shuffled(cook.free_loops(statement));
    let mut part = |length| {
        let iname = loops.pop()?;
        cook.prepare(&format!("split_iname(knl, '{iname}', {length})"));
        Some(format!("'{iname}_inner'"))
    };
    let (columns, depth) = (part(8)?, part(16).unwrap_or("[]".into()));
    let rows = part(16).unwrap_or("[]".into());
    Some(format!("knl, {rows}, {columns}, {depth}, {}", cook.one_of(&["'mma'", "'wgmma'"])))
}
