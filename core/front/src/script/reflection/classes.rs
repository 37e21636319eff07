//! `isinstance`.

use base::Result;
use ir::kernel::{ExprKind, Tag};
use ir::notation::parse_expr;
use ir::step::TagClass;

use super::has;
use crate::python::ast::{Class, Number};
use crate::script::Value;
use crate::script::arguments::Arguments;
use crate::script::value::{Kind, unevaluated};

/// The classes of which [`classes_of`] knows every instance.
const KNOWN: &str = "str int float complex bool tuple list set frozenset dict TranslationUnit LoopKernel CallableKernel \
    InKernelCallable ScalarCallable KernelArgument ArrayArg ArrayBase ValueArg TemporaryVariable InstructionBase \
    MultiAssignmentBase Assignment CallInstruction NoOpInstruction BarrierInstruction CInstruction SubstitutionRule \
    Variable Subscript Call Reduction If ndarray";

pub fn is_instance(arguments: &Arguments) -> Result<Value> {
    let (value, classes) = (arguments.get(0)?.known()?, arguments.get(1)?);
    let mut is_instance = false;
    for class in classes.items().unwrap_or_else(|_| vec![classes.clone()]) {
        let Kind::Path(path) = &class.kind else { return Err(class.expected("a class")) };
        let name = path.rsplit('.').next().unwrap_or(path);
        is_instance |= match class.read::<TagClass>() {
            Ok(tags) => as_tag(value).is_some_and(|tag| tags.covers(tag)),
            Err(_) if has(KNOWN, name) => has(classes_of(value)?, name),
            Err(_) => return Err(unevaluated(class.span, format_args!("`isinstance` for `{name}`"))),
        };
    }
    Ok(Value::boolean(is_instance, arguments.span))
}

fn as_tag(value: &Value) -> Option<Tag> {
    matches!(value.kind, Kind::Symbolic(_)).then(|| value.read().ok())?
}

fn classes_of(value: &Value) -> Result<&'static str> {
    Ok(match &value.kind {
        Kind::String(_) => "str",
        Kind::Number(Number::Bool(_)) => "bool int",
        Kind::Number(Number::Int(_)) => "int",
        Kind::Number(Number::Float(_)) => "float",
        Kind::Number(Number::Complex(..)) => "complex",
        Kind::Array(array) if array.shape.as_ref().is_none_or(|shape| !shape.is_empty()) => "ndarray",
        Kind::Array(_) | Kind::Path(_) => return Err(unevaluated(value.span, "the class of this value")),
        Kind::Collection(collection) => match collection.class {
            Class::Tuple => "tuple",
            Class::List => "list",
            Class::Set => "set frozenset",
            Class::Dict => "dict",
        },
        Kind::Kernel(made) if made.is_part => "LoopKernel CallableKernel InKernelCallable",
        Kind::Kernel(_) => "TranslationUnit",
        Kind::Symbolic(text) => match parse_expr(text)?.kind() {
            ExprKind::Var(_) => "Variable",
            ExprKind::Index { .. } => "Subscript",
            ExprKind::Call { .. } => "Call",
            ExprKind::Reduce(_) => "Reduction",
            ExprKind::If { .. } => "If",
            _ => "",
        },
        _ => match value.description() {
            "GlobalArg" => "KernelArgument ArrayArg ArrayBase",
            "ValueArg" => "KernelArgument ValueArg",
            "TemporaryVariable" => "TemporaryVariable ArrayBase",
            "Assignment" => "InstructionBase MultiAssignmentBase Assignment",
            "CallInstruction" => "InstructionBase MultiAssignmentBase CallInstruction",
            "NoOpInstruction" => "InstructionBase NoOpInstruction",
            "BarrierInstruction" => "InstructionBase BarrierInstruction",
            other => other,
        },
    })
}
