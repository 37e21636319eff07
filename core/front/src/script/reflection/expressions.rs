//! The attributes and methods of pymbolic's expressions.

use base::{Result, Span};
use ir::kernel::{Expr, ExprKind, Tag};

use super::has;
use crate::script::arguments::Arguments;
use crate::script::value::unevaluated;
use crate::script::{Value, pymbolic, strings};

pub const METHODS: &str = "eq ne lt le gt ge and_ or_ not_ attr";

pub fn attribute(holder: &Value, name: &str, span: Span) -> Result<Option<Value>> {
    if let ("axis", Ok(Tag::Group(axis) | Tag::Local(axis))) = (name, holder.read()) {
        return Ok(Some(Value::integer(axis, span)));
    }
    if has(METHODS, name) {
        return Ok(None);
    }
    let one = |expr: &Expr| pymbolic::of(expr, span);
    let all = |exprs: &[Expr]| Value::tuple(exprs.iter().map(one).collect(), span);
    Ok(Some(match (holder.read::<Expr>()?.kind(), name) {
        (ExprKind::Var(own) | ExprKind::Field(_, own), "name") => Value::string(own, span),
        (ExprKind::Index { array: head, .. }, "aggregate")
        | (ExprKind::Call { function: head, .. }, "function") => one(&Expr::var(head)),
        (ExprKind::Index { indices: items, .. }, "index" | "index_tuple")
        | (ExprKind::Call { args: items, .. }, "parameters") => all(items),
        (ExprKind::Reduce(reduction), "inames") => {
            Value::tuple(reduction.inames.iter().map(|iname| Value::string(iname, span)).collect(), span)
        }
        (ExprKind::Reduce(reduction), "expr") if let [only] = &reduction.args[..] => one(only),
        (ExprKind::Reduce(reduction), "expr") => all(&reduction.args),
        (ExprKind::If { condition: part, .. }, "condition")
        | (ExprKind::If { then: part, .. }, "then")
        | (ExprKind::If { otherwise: part, .. }, "else_")
        | (ExprKind::Field(part, _), "aggregate") => one(part),
        _ => return Ok(None),
    }))
}

pub fn call(receiver: &Value, name: &str, arguments: &Arguments) -> Result<Value> {
    let span = arguments.span;
    let operands = || Ok::<_, base::Diagnostic>([receiver.clone(), pymbolic::typed(arguments.get(0)?)?]);
    let operator = match name {
        "not_" => return strings::symbolic(&["not (", ")"], std::slice::from_ref(receiver), span),
        "attr" => return strings::symbolic(&["(", ")."], &operands()?, span),
        "eq" => "==",
        "ne" => "!=",
        "lt" => "<",
        "le" => "<=",
        "gt" => ">",
        "ge" => ">=",
        "and_" => "and",
        "or_" => "or",
        _ => return Err(unevaluated(span, format_args!("the method `{name}`"))),
    };
    pymbolic::chain(operator, "", &operands()?, span)
}
