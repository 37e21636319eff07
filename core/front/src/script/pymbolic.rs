//! pymbolic's expressions, which we hold as text in the kernel language.

use base::{Name, Result, Span};
use ir::kernel::{Dtype, Expr, Scalar};
use ir::notation::Text;

use super::Value;
use super::arguments::Arguments;
use super::strings::{applied, symbolic};
use super::value::{Kind, unevaluated};

/// What `from pymbolic.primitives import *` brings.
pub const NAMES: &str = "BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Call CommonSubexpression Comparison FloorDiv If \
    LeftShift LogicalAnd LogicalNot LogicalOr Lookup Max Min NaN Power Product Quotient Remainder RightShift Slice \
    Subscript Sum Variable flattened_product flattened_sum make_common_subexpression parse quotient substitute var \
    variables";

/// The classes that take a tuple of operands, with their operators and what they are when it is empty.
const CHAINS: [(&str, &str, &str); 9] = [
    ("Sum", "+", "0"),
    ("flattened_sum", "+", "0"),
    ("Product", "*", "1"),
    ("flattened_product", "*", "1"),
    ("LogicalAnd", "and", "True"),
    ("LogicalOr", "or", "False"),
    ("BitwiseAnd", "&", "-1"),
    ("BitwiseOr", "|", "0"),
    ("BitwiseXor", "^", "0"),
];

/// The other classes, each with its parameters and the syntax around them, in which `@` stands for each in turn.
const FORMS: [(&str, &str, &str); 14] = [
    ("Quotient", "numerator denominator", "(@) / (@)"),
    ("quotient", "numerator denominator", "(@) / (@)"),
    ("FloorDiv", "numerator denominator", "(@) // (@)"),
    ("Remainder", "numerator denominator", "(@) % (@)"),
    ("Power", "base exponent", "(@) ** (@)"),
    ("LeftShift", "shiftee shift", "(@) << (@)"),
    ("RightShift", "shiftee shift", "(@) >> (@)"),
    ("Comparison", "left operator right", "(@) @ (@)"),
    ("If", "condition then else_", "if(@, @, @)"),
    ("LogicalNot", "child", "not (@)"),
    ("BitwiseNot", "child", "~(@)"),
    ("Lookup", "aggregate name", "(@).@"),
    ("CommonSubexpression", "child", "@"),
    ("make_common_subexpression", "expr", "@"),
];

pub fn call(name: &str, arguments: &Arguments) -> Result<Value> {
    let span = arguments.span;
    let items = |index, name| -> Result<Vec<Value>> {
        let given = arguments.required(index, name)?;
        given.items().unwrap_or_else(|_| vec![given.clone()]).iter().map(typed).collect()
    };
    if let Some((_, parameters, syntax)) = FORMS.iter().find(|form| form.0 == name) {
        return form(parameters, syntax, arguments);
    }
    if let Some((_, operator, neutral)) = CHAINS.iter().find(|chain| chain.0 == name) {
        return chain(operator, neutral, &items(0, "children")?, span);
    }
    match name {
        "var" | "Variable" | "parse" => Ok(Kind::Symbolic(arguments.required(0, "name")?.text()?).at(span)),
        "variables" => {
            let names = arguments.get(0)?.text()?;
            let variable = |name| Kind::Symbolic(names.part(name)).at(span);
            Ok(Value::list(names.as_str().split_whitespace().map(variable).collect(), span))
        }
        "NaN" => match arguments.optional(0, "data_type") {
            Some(dtype) => cast(dtype.dtype()?, &Value::string("nan", span), span),
            None => symbolic(&["nan"], &[], span),
        },
        "Subscript" => applied(arguments.required(0, "aggregate")?, ["[", "]"], items(1, "index")?, span),
        "Call" => applied(arguments.required(0, "function")?, ["(", ")"], items(1, "parameters")?, span),
        "Min" | "Max" => {
            let function = Value::string(if name == "Min" { "minimum" } else { "maximum" }, span);
            let mut operands = items(0, "children")?.into_iter();
            let first = operands.next().ok_or_else(|| unevaluated(span, "the extreme of nothing"))?;
            operands.try_fold(first, |so_far, next| applied(&function, ["(", ")"], vec![so_far, next], span))
        }
        "Slice" => {
            let bound = |part: Value| if part.is_none() { Value::string("", span) } else { part };
            let parts: Vec<Value> = items(0, "children")?.into_iter().map(bound).collect();
            symbolic(&["", ":", ":"][..parts.len().clamp(2, 3)], &parts, span)
        }
        "substitute" => substitute(arguments),
        _ => Err(unevaluated(span, format_args!("pymbolic's `{name}`"))),
    }
}

/// `syntax` with the arguments for `parameters` in place of its `@`s.
pub fn form(parameters: &str, syntax: &str, arguments: &Arguments) -> Result<Value> {
    let operands =
        parameters.split_whitespace().enumerate().map(|(at, name)| typed(arguments.required(at, name)?));
    symbolic(&Vec::from_iter(syntax.split('@')), &operands.collect::<Result<Vec<_>>>()?, arguments.span)
}

/// The operands in brackets with `operator` between them, or `neutral` if there are none.
pub fn chain(operator: &str, neutral: &str, operands: &[Value], span: Span) -> Result<Value> {
    if operands.is_empty() {
        return symbolic(&[neutral], &[], span);
    }
    let between = format!(") {operator} (");
    let syntax: Vec<&str> =
        ["("].into_iter().chain(operands[1..].iter().map(|_| &*between)).chain([")"]).collect();
    symbolic(&syntax, operands, span)
}

pub fn cast(dtype: Dtype, operand: &Value, span: Span) -> Result<Value> {
    symbolic(&["", "(", ")"], &[Kind::Dtype(dtype).at(span), operand.clone()], span)
}

/// One of numpy's scalars keeps its type in an expression, while Python's numbers adapt. Its usual integers stay plain,
/// since they are mostly lengths and subscripts.
pub fn typed(operand: &Value) -> Result<Value> {
    let Kind::Array(array) = &operand.kind else { return Ok(operand.clone()) };
    match array.dtype.clone().filter(|dtype| !matches!(dtype.as_scalar(), Some(Scalar::I32 | Scalar::I64))) {
        Some(dtype) => cast(dtype, operand, operand.span),
        None => Ok(operand.clone()),
    }
}

pub fn of(expr: &Expr, span: Span) -> Value {
    match expr.as_int() {
        Some(whole) => Value::integer(whole, span),
        None => Kind::Symbolic(Text::synthetic(&expr.to_string(), span)).at(span),
    }
}

fn substitute(arguments: &Arguments) -> Result<Value> {
    let given = arguments.optional(1, "variable_assignments").map_or(Ok(Vec::new()), Value::entries)?;
    let mut values: Vec<(Name, Expr)> = Vec::new();
    for (key, value) in given {
        values.push((key.name()?.name, value.read()?));
    }
    for (key, value) in arguments.keywords.iter().filter(|(key, _)| key.name != *"variable_assignments") {
        values.push((key.name, value.read()?));
    }
    let with = |name: &Name| values.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
    Ok(of(&arguments.get(0)?.read::<Expr>()?.substitute(&with)?, arguments.span))
}
