//! Statements and rules given as objects, not as text.

use base::{Diagnostic, Result};
use ir::kernel::{Action, BarrierKind, Expr, Rule};
use ir::notation::{Attributes, Instruction, Named, Selector, Text, parse_targets};

use crate::script::{Body, Call, Function, Value};
use crate::transform::reading::one_or_many;

/// The parameters of a statement's constructor, around those that they all share.
macro_rules! with_attributes {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            "id=None, happens_after=None, depends_on_is_final=None, groups=None, conflicts_with_groups=None, \
             no_sync_with=None, within_inames_is_final=None, within_inames=None, priority=None, predicates=None, \
             tags=None, ",
            $after,
            "depends_on=None"
        )
    };
}

pub const ASSIGNMENT: Function = Function {
    name: "lp.Assignment",
    parameters: with_attributes!("assignee, expression, ", "temp_var_type=None, atomicity=(), "),
    help: "An assignment for the list of `instructions`, with keywords in place of the attributes in braces. \
           `temp_var_type=lp.Optional(None)` declares its target as `<>` does.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", [
    lp.Assignment("b[i]", "2*a[i]", id="double"),
    lp.Assignment("b[i]", "b[i] + 1", depends_on=frozenset(["double"]))])"#,
    body: Body::Value(|call| assignment(call, "assignee", "temp_var_type")),
};

pub const CALL_INSTRUCTION: Function = Function {
    name: "lp.CallInstruction",
    parameters: with_attributes!("assignees, expression, ", "temp_var_types=None, "),
    help: "An assignment of several results, for the list of `instructions`.",
    example: r#"knl = lp.make_kernel("{[k]: 0 <= k < 9}", [lp.CallInstruction("best, where", "argmax(k, a[k], k)")])"#,
    body: Body::Value(|call| assignment(call, "assignees", "temp_var_types")),
};

pub const NO_OP_INSTRUCTION: Function = Function {
    name: "lp.NoOpInstruction",
    parameters: with_attributes!("", ""),
    help: "A statement that does nothing, like `... nop`. Others can depend on it in place of all that it depends on.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", [
    "a[i] = i {id=fill}",
    lp.NoOpInstruction(id="filled", depends_on=frozenset(["fill"])),
    "a[j] = 2*a[j] {dep=filled}"])"#,
    body: Body::Value(|call| instruction(call, Action::Nop, Vec::new())),
};

pub const BARRIER_INSTRUCTION: Function = Function {
    name: "lp.BarrierInstruction",
    parameters: with_attributes!("", "synchronization_kind=\"global\", mem_kind=\"local\", "),
    help: "A barrier for the list of `instructions`, like `... gbarrier` or `... lbarrier`.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", [
    "b[i] = 2*a[i] {id=first}",
    lp.BarrierInstruction("wait", depends_on=frozenset(["first"])),
    "c[j] = b[n - 1 - j] {dep=wait}"])"#,
    body: Body::Value(|call| instruction(call, Action::Barrier(barrier_kind(call)?), Vec::new())),
};

pub const SUBSTITUTION_RULE: Function = Function {
    name: "lp.SubstitutionRule",
    parameters: "name, arguments, expression",
    help: "A rule for the list of `instructions`, like `name(arguments) := expression`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", [
    lp.SubstitutionRule("square", ("x",), "x*x"),
    "b[i] = square(a[i])"])"#,
    body: Body::Value(rule),
};

pub const OPTIONAL: Function = Function {
    name: "lp.Optional",
    parameters: "value=None",
    help: "Wraps the `temp_var_type` of an `Assignment`. With a type or `None` it declares a temporary, and with \
           nothing it declares none.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", [
    lp.Assignment("t", "2*a[i]", temp_var_type=lp.Optional(np.float32)),
    "b[i] = t*t"])"#,
    body: Body::Value(|call| {
        Ok(Value::object(
            "Optional",
            Wrapped(call.has("value").then(|| call.get("value")).transpose()?),
            call.span,
        ))
    }),
};

struct Wrapped(Option<Value>);

/// The `synchronization_kind` argument.
pub fn barrier_kind(call: &Call) -> Result<BarrierKind> {
    let Some(kind) = call.optional("synchronization_kind")? else { return Ok(BarrierKind::Global) };
    match kind.text()?.as_str() {
        "global" => Ok(BarrierKind::Global),
        "local" => Ok(BarrierKind::Local),
        other => Err(Diagnostic::unknown(kind.span, "kind of barrier", other, ["global", "local"])),
    }
}

fn assignment(call: &mut Call, assignees: &str, types: &str) -> Result<Value> {
    let mut targets: Vec<Expr> = Vec::new();
    for assignee in one_or_many(&call.get(assignees)?) {
        let text = assignee
            .text()
            .or_else(|_| assignee.expr().map(|expr| Text::synthetic(&expr.to_string(), assignee.span)))?;
        targets.extend(parse_targets(&text)?);
    }
    let mut declares = Vec::new();
    for (target, dtype) in targets.iter().zip(call.optional(types)?.iter().flat_map(one_or_many)) {
        let dtype = dtype.downcast::<Wrapped>().map_or(Some(dtype), |wrapped| wrapped.0.clone());
        if let (Some(name), Some(dtype)) = (target.variable(), dtype) {
            let stated = (!dtype.is_none() && !dtype.is_auto()).then(|| dtype.dtype()).transpose()?;
            declares.push((Named { name: *name, span: target.span }, stated));
        }
    }
    instruction(
        call,
        Action::Assign { targets, value: call.get("expression")?.expr()?, atomic: false },
        declares,
    )
}

fn instruction(
    call: &Call,
    action: Action,
    declares: Vec<(Named, Option<ir::kernel::Dtype>)>,
) -> Result<Value> {
    let items = |parameter| {
        Ok::<_, Diagnostic>(call.optional(parameter)?.iter().flat_map(one_or_many).collect::<Vec<Value>>())
    };
    let names = |parameter| call.optional(parameter)?.map_or(Ok(Vec::new()), |names| names.names());
    let mut attributes = Attributes {
        id: call.optional("id")?.map(|id| id.name()).transpose()?,
        dependencies_are_final: call.flag("depends_on_is_final", false)?,
        inames: names("within_inames")?,
        inames_are_final: call.flag("within_inames_is_final", false)?,
        predicates: items("predicates")?.iter().map(Value::expr).collect::<Result<_>>()?,
        priority: call.optional("priority")?.map_or(Ok(0), |priority| priority.int())?,
        tags: names("tags")?.into_iter().map(|tag| tag.name).collect(),
        atomic: call.has("atomicity") && !items("atomicity").is_ok_and(|kinds| kinds.is_empty()),
        ..Attributes::default()
    };
    for ids in items("depends_on")?.iter().chain(&items("happens_after")?) {
        attributes.depend_on(&ids.text()?, ',');
    }
    for pair in items("no_sync_with")? {
        attributes
            .no_sync_with
            .extend(one_or_many(&pair).first().map(Value::text).transpose()?.map(Selector::Id));
    }
    Ok(Value::object("Instruction", Instruction { action, declares, attributes, span: call.span }, call.span))
}

fn rule(call: &mut Call) -> Result<Value> {
    let parameters = call.get("arguments")?.names()?.into_iter().map(|parameter| parameter.name).collect();
    let (name, body) = (call.get("name")?.name()?.name, call.get("expression")?.expr()?);
    Ok(Value::object("SubstitutionRule", Rule { name, parameters, body, span: call.span }, call.span))
}
