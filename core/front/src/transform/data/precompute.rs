//! Computing a rule's values once, ahead of their uses.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Expr, Kernel, Rule};

use super::prefetch::reference;
use super::rules::drop_if_unused;
use super::stage::{Stage, StorageAxis, statement_id, temporary_name};
use super::uses::{Source, SourceKind};
use crate::script::{Body, Call, Function, Value};
use crate::transform::{reading, within};

pub const PRECOMPUTE: Function = Function {
    name: "lp.precompute",
    parameters: "kernel, subst_use, sweep_inames=None, within=None, *, storage_axes=None, temporary_name=None, \
                 precompute_inames=None, precompute_outer_inames=None, storage_axis_to_tag=None, \
                 default_tag=None, dtype=None, fetch_bounding_box=False, temporary_address_space=None, \
                 compute_insn_id=None",
    help: "Computes the values of a rule that the loops `sweep_inames` need into a temporary, and reads that \
           instead. For `f(p)` the temporary is `f_0`, the statement `f`, and its loop `p`. The temporary \
           has an axis for each swept iname that the rule's body uses, then one for each parameter that \
           varies; `storage_axes` gives another order.\n\n\
           The statement runs inside `precompute_outer_inames`, whose default is as for `add_prefetch`. \
           `\"f$tag\"` picks the uses with that tag, and `\"f(i, j)\"`, or a list of such, spells out the \
           values to compute.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i + 1) - sq(i)"])
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.precompute(knl, "sq", "i_inner", default_tag="l.auto")
"#,
    body: Body::Step(precompute),
};

fn precompute(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let named = call.get("subst_use")?;
    let (rule, tags, calls) = rule_uses(&kernel, &named)?;
    let sweep = reading::optional_inames(&kernel, call, "sweep_inames")?.unwrap_or_default();
    let free = kernel.free_names(&rule.body);
    let direct: Vec<Name> =
        sweep.iter().filter(|it| free.contains(*it) && !rule.parameters.contains(it)).cloned().collect();
    let ids = within(call, "within", &kernel)?;
    let stage = Stage {
        patterns: calls.into_iter().map(|args| direct.iter().map(Expr::var).chain(args).collect()).collect(),
        outer: reading::optional_inames(&kernel, call, "precompute_outer_inames")?,
        axes: axes(&kernel, call, &rule, &direct)?,
        temporary: temporary_name(&kernel, call, &rule.name)?,
        space: call.optional("temporary_address_space")?.map_or(Ok(None), |value| value.space())?,
        dtype: call
            .optional("dtype")?
            .filter(|value| !value.is_auto())
            .map(|value| value.dtype())
            .transpose()?,
        id: statement_id(&kernel, call, "compute_insn_id", &rule.name)?,
        bounding_box: call.flag("fetch_bounding_box", false)?,
        source: Source { name: rule.name, tags, kind: SourceKind::Rule(direct), ids, span: named.span },
        sweep,
    };
    stage.apply(&mut kernel, call)?;
    drop_if_unused(&mut kernel, &rule.name);
    Ok(kernel)
}

/// The rule that `subst_use` names, the tags that pick its uses, and the arguments of any calls given.
fn rule_uses(kernel: &Kernel, subst_use: &Value) -> Result<(Rule, Vec<Name>, Vec<Vec<Expr>>)> {
    let (mut found, mut tags, mut calls): (Option<&Rule>, _, _) = (None, Vec::new(), Vec::new());
    for item in reading::one_or_many(subst_use) {
        let (name, tag, args) = reference(&item)?;
        let known = kernel.rules.iter().map(|rule| &rule.name);
        let rule = kernel.rule(&name).ok_or_else(|| match kernel.variable(&name) {
            Some(_) => Diagnostic::error(item.span, format!("`{name}` is a variable, not a rule"))
                .hint("use `add_prefetch`, or make a rule with `extract_subst` or `assignment_to_subst`"),
            None => Diagnostic::unknown(item.span, "rule", &name, known),
        })?;
        if found.is_some_and(|first| first.name != name) {
            return Err(Diagnostic::error(item.span, "one call of `precompute` takes uses of one rule only"));
        }
        if !args.is_empty() {
            rule.applied(&args).map_err(|error| error.or_at(item.span))?;
            calls.push(args);
        }
        tags.extend(tag);
        found = Some(rule);
    }
    let rule = found.ok_or_else(|| Diagnostic::error(subst_use.span, "name the rule to precompute"))?;
    Ok((rule.clone(), tags, calls))
}

fn axes(kernel: &Kernel, call: &Call, rule: &Rule, direct: &[Name]) -> Result<Vec<StorageAxis>> {
    let names: Vec<&Name> = direct.iter().chain(&rule.parameters).collect();
    let order = match call.optional("storage_axes")? {
        Some(listed) => storage_order(&listed, &names, direct.len())?,
        None => (0..names.len()).collect(),
    };
    let given =
        call.optional("precompute_inames")?.map_or(Ok(Vec::new()), |value| reading::distinct(&value))?;
    let default_tag = reading::tag(call, "default_tag")?;
    let tags = call.optional("storage_axis_to_tag")?.map_or(Ok(Vec::new()), |value| value.entries())?;
    let mut axes = Vec::new();
    for (rank, axis) in order.into_iter().enumerate() {
        let iname = match given.get(rank) {
            Some(named) if kernel.iname(&named.name).is_some() => named.name,
            Some(named) => reading::unused(kernel, named)?,
            None if axis < direct.len() => Name::new(format!("{}_{}", rule.name, names[axis])),
            None => *names[axis],
        };
        let is_key = |key: &Value| match key.name() {
            Ok(key) => key.name == iname || key.name == *names[axis],
            Err(_) => key.int().is_ok_and(|number| number == axis as i64 - direct.len() as i64),
        };
        let tag = tags.iter().find(|(key, _)| is_key(key)).map_or(Ok(default_tag), |(_, tag)| tag.tag())?;
        axes.push(StorageAxis { axis, iname, shared: rank < given.len(), tag });
    }
    Ok(axes)
}

/// Reads axes given by name, or by the number of a parameter. The parameters start at `first_parameter`.
fn storage_order(listed: &Value, names: &[&Name], first_parameter: usize) -> Result<Vec<usize>> {
    let items = match listed.text() {
        Ok(text) => {
            text.fields(',').iter().map(|field| Value::string(field.as_str(), field.span())).collect()
        }
        Err(_) => listed.items()?,
    };
    let axis = |item: &Value| {
        let name = match item.int() {
            Ok(number) => match usize::try_from(number).ok().filter(|at| *at < names.len() - first_parameter)
            {
                Some(at) => return Ok(first_parameter + at),
                None => Name::new(number.to_string()),
            },
            Err(_) => item.name()?.name,
        };
        let found = names.iter().position(|other| **other == name);
        found.ok_or_else(|| Diagnostic::unknown(item.span, "parameter or swept iname", &name, names))
    };
    items.iter().map(axis).collect()
}
