//! Copying part of an array into nearer memory.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Expr, ExprKind, Kernel, Variable};

use super::stage::{Stage, StorageAxis, statement_id, temporary_name};
use super::uses::{Source, SourceKind};
use crate::script::{Body, Call, Function, Value};
use crate::transform::{reading, within};

pub const ADD_PREFETCH: Function = Function {
    name: "lp.add_prefetch",
    parameters: "t_unit, var_name, sweep_inames=None, dim_arg_names=None, default_tag=None, rule_name=None, \
                 temporary_name=None, temporary_address_space=None, temporary_scope=None, \
                 footprint_subscripts=None, fetch_bounding_box=False, fetch_outer_inames=None, \
                 prefetch_insn_id=None, within=None",
    help: "Copies the part of an array that the loops `sweep_inames` read into a temporary, and reads that \
           instead. For `a` the temporary is `a_fetch`, the statement `a_fetch_rule`, and its loops \
           `a_dim_0`, `a_dim_1` and so on, for the axes that vary. With `default_tag=\"l.auto\"` the \
           work-items of a group share the copying, and the temporary is local.\n\n\
           The copy runs inside `fetch_outer_inames`. By default these are the loops that the subscripts \
           need, the group axes, and the loops in which the array is written. `\"a$tag\"` picks the uses \
           with that tag, and `\"a[i, :]\"` spells out the part to copy.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = x[i] + x[i + 1] + x[i + 2]")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "x", "i_inner", default_tag="l.auto")
"#,
    body: Body::Step(add_prefetch),
};

fn add_prefetch(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let named = call.get("var_name")?;
    let (name, tag, indices) = reference(&named)?;
    let array = kernel.find_variable(&name, named.span)?;
    let stem = tag.as_ref().map_or(name.to_string(), |tag| format!("{name}_{tag}"));
    let rule_name = call.optional("rule_name")?.map(|value| value.name()).transpose()?;
    let default_id = rule_name.map_or(format!("{stem}_fetch_rule"), |named| named.name.to_string());
    let space = call.optional("temporary_address_space")?.or(call.optional("temporary_scope")?);
    let ids = within(call, "within", &kernel)?;
    let stage = Stage {
        sweep: reading::optional_inames(&kernel, call, "sweep_inames")?.unwrap_or_default(),
        patterns: patterns(call, array, indices)?,
        outer: reading::optional_inames(&kernel, call, "fetch_outer_inames")?,
        axes: axes(call, array, &stem)?,
        temporary: temporary_name(&kernel, call, &format!("{stem}_fetch"))?,
        space: space.map_or(Ok(None), |value| value.space())?,
        dtype: array.dtype.clone(),
        id: statement_id(&kernel, call, "prefetch_insn_id", &default_id)?,
        bounding_box: call.flag("fetch_bounding_box", false)?,
        source: Source { name, tags: Vec::from_iter(tag), kind: SourceKind::Reads, ids, span: named.span },
    };
    stage.apply(&mut kernel, call)?;
    Ok(kernel)
}

/// The parts of `name`, `name$tag`, `name$tag[indices]` or `name$tag(arguments)`.
pub(super) fn reference(value: &Value) -> Result<(Name, Option<Name>, Vec<Expr>)> {
    if let Ok(text) = value.text()
        && !text.as_str().contains(['[', '('])
    {
        let parts = text
            .fields('$')
            .into_iter()
            .map(|part| Ok(Value::string(part.as_str(), part.span()).name()?.name));
        if let [name, tag @ ..] = &parts.collect::<Result<Vec<Name>>>()?[..] {
            return Ok((*name, tag.first().cloned(), Vec::new()));
        }
    }
    match value.expr()?.kind() {
        ExprKind::Index { array: name, tag, indices }
        | ExprKind::Call { function: name, tag, args: indices } => Ok((*name, *tag, indices.clone())),
        _ => Err(Diagnostic::error(
            value.span,
            "expected a name, such as `a` or `a$tag`, with or without indices",
        )),
    }
}

fn patterns(call: &Call, array: &Variable, subscript: Vec<Expr>) -> Result<Vec<Vec<Expr>>> {
    let mut patterns = Vec::from_iter((!subscript.is_empty()).then_some(subscript));
    if let Some(listed) = call.optional("footprint_subscripts")? {
        for subscript in reading::one_or_many(&listed) {
            let indices = match subscript.text() {
                Ok(text) => reference(&Value::string(&format!("a[{}]", text.as_str()), subscript.span))?.2,
                Err(_) => reading::one_or_many(&subscript).iter().map(Value::expr).collect::<Result<_>>()?,
            };
            patterns.push(indices);
        }
    }
    match patterns.iter().find(|indices| indices.len() != array.axes.len()) {
        Some(indices) => {
            let message =
                format!("`{}` takes {} indices, not {}", array.name, array.axes.len(), indices.len());
            Err(Diagnostic::error(indices.first().map_or(call.span, |index| index.span), message))
        }
        None => Ok(patterns),
    }
}

fn axes(call: &Call, array: &Variable, stem: &str) -> Result<Vec<StorageAxis>> {
    let tag = reading::tag(call, "default_tag")?;
    let given = call.optional("dim_arg_names")?.map_or(Ok(Vec::new()), |value| reading::distinct(&value))?;
    let iname = |axis: usize| match given.get(axis) {
        Some(named) => named.name,
        None => Name::new(format!("{stem}_dim_{}", axis_label(array, axis))),
    };
    Ok((0..array.axes.len())
        .map(|axis| StorageAxis { axis, iname: iname(axis), shared: false, tag })
        .collect())
}

/// How generated inames refer to an axis: by its name, or else by its number.
pub(super) fn axis_label(array: &Variable, axis: usize) -> String {
    array.axes.get(axis).and_then(|axis| axis.name.as_ref()).map_or(axis.to_string(), Name::to_string)
}
