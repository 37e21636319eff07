//! Calls. The user's own functions are read in place, and those of `math.h` have the script's.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::names::Meaning;
use super::places::{CPlace, Operand};
use super::value::{CValue, cast};
use super::{CReader, Frame};
use crate::import::builder::Life;
use crate::import::c::standard::{self, Effect};
use crate::import::c::survey::MAX_CALLS;
use crate::import::c::syntax::{CType, Function, Kind, Node, Target};
use crate::import::c::tokens::{Word, too_much};
use crate::import::words::refuse;

impl CReader<'_> {
    /// Whether a call of it is an expression of the script.
    pub(super) fn is_pure(&self, name: Word) -> bool {
        let Some(function) = self.program.unit.functions.get(name) else {
            return standard::effect(name) == Effect::Pure;
        };
        let is_formula = |function: &Function| {
            let is_impure = |it: &Node| match it.kind {
                Kind::Call(name) => {
                    !self.program.unit.functions.contains_key(name) && standard::effect(name) != Effect::Pure
                }
                _ => it.is_update() || matches!(it.kind, Kind::List | Kind::Prefix("&")),
            };
            sole_result(function).is_some_and(|result| !result.any(&is_impure))
        };
        let uses = self.program.surveyor.function(function);
        is_formula(function)
            && uses.calls.iter().all(|name| self.program.unit.functions.get(name).is_some_and(is_formula))
    }

    pub(super) fn call(
        &mut self,
        name: Word,
        arguments: &[Node],
        span: Span,
        is_used: bool,
    ) -> Result<Operand> {
        if name.is_empty() || self.meaning(name).is_some() {
            return refuse(span, "a call through a pointer hides what it touches");
        } else if let Some(function) = self.program.unit.functions.get(name) {
            return self.inline(function, arguments, span);
        }
        let is_declared = self.program.unit.prototypes.contains(&name);
        match standard::effect(name) {
            Effect::Pure
                if !(is_declared && ["min", "max"].iter().any(|it| name.eq_ignore_ascii_case(it))) =>
            {
                let values = arguments.iter().map(|it| self.number(it)).collect::<Result<Vec<_>>>()?;
                return self
                    .library(name.trim_start_matches("__builtin_"), &values, span)
                    .map(Operand::Number);
            }
            Effect::Fills => self.fill_bytes(name, arguments, span)?,
            Effect::None if !is_used && !arguments.iter().any(|it| self.has_effects(it)) => {}
            Effect::Prints
                if !is_used
                    && !self.builder.is_in_loop()
                    && !arguments.iter().any(|it| self.has_effects(it)) =>
            {
                self.warn(Diagnostic::warning(
                    span,
                    "this is passed over, and the variables that it prints are outputs",
                ));
                let printed = self.program.surveyor.uses(&Vec::from_iter(arguments));
                printed.names.keys().for_each(|name| self.observe(name, true));
            }
            Effect::Unknown | Effect::Pure => {
                let hint = "define it in this file, or mark a nest without it by `#pragma scop` and `#pragma endscop`";
                let message =
                    format!("`{name}` is no math function and is not defined, so what it touches is unknown");
                return Err(self.unknown(span, message, hint.to_owned()));
            }
            _ => {
                return Err(Diagnostic::error(span, format!("`{name}` cannot be called here in a nest"))
                    .hint("remove it, or mark a nest without it by `#pragma scop` and `#pragma endscop`"));
            }
        }
        Ok(Operand::Void)
    }

    fn library(&mut self, name: &str, args: &[CValue], span: Span) -> Result<CValue> {
        let applied = |function| Expr::call(function, args.iter().map(|arg| arg.expr.clone()).collect());
        match (name, args) {
            ("SCALAR_VAL", [literal]) => Ok(self.convert(literal.clone(), None)),
            ("min" | "MIN" | "max" | "MAX", [a, b]) => {
                let is_min = name.eq_ignore_ascii_case("min");
                if a.dtype.and(b.dtype).is_none() {
                    return Ok(CValue::data(applied(if is_min { "minimum" } else { "maximum" }), None));
                }
                let test = self.binary(
                    if is_min { BinaryOp::Lt } else { BinaryOp::Gt },
                    a.clone(),
                    b.clone(),
                    span,
                )?;
                Ok(self.choose(test, a.clone(), b.clone()))
            }
            ("abs", [CValue { dtype: None, .. }]) => Ok(CValue::data(applied("abs"), None)),
            ("abs" | "labs" | "llabs", [value]) => {
                let dtype = if name == "abs" { Scalar::I32 } else { Scalar::I64 };
                let (value, abs) =
                    (self.convert(value.clone(), Some(dtype)), |it| Expr::call("abs", vec![it]));
                let index = self.exact(&value).map(abs);
                Ok(CValue::integer(abs(value.expr), dtype, index))
            }
            // glibc's `isinf` gives the sign.
            ("isinf", [value]) => {
                let sign = Expr::select(
                    Expr::binary(BinaryOp::Lt, value.expr.clone(), Expr::int(0)),
                    Expr::int(-1),
                    Expr::int(1),
                );
                Ok(CValue::data(Expr::select(applied(name), sign, Expr::int(0)), Some(Scalar::I32)))
            }
            ("isnan" | "isfinite", [_]) => Ok(CValue::data(applied(name), Some(Scalar::Bool))),
            _ => self
                .math(name, args)
                .ok_or_else(|| Diagnostic::error(span, format!("`{name}` takes other arguments"))),
        }
    }

    /// `sqrt` takes a `double` and `sqrtf` a `float`. An open type stays open, as with PolyBench's `SQRT_FUN`.
    fn math(&mut self, name: &str, args: &[CValue]) -> Option<CValue> {
        let (function, mut dtype) = standard::math(name)?;
        let is_generic = self.program.expanded.included.iter().any(|it| it == "tgmath.h");
        let mut reals = args.iter().take(if function == "ldexp" { 1 } else { args.len() });
        if is_generic && reals.all(|arg| arg.dtype == Some(Scalar::F32)) {
            dtype = Some(Scalar::F32);
        }
        let dtype = dtype.filter(|_| args.iter().all(|arg| arg.dtype.is_some()));
        let operand = |(at, arg): (usize, CValue)| match dtype {
            _ if (function, at) == ("ldexp", 1) => self.convert(arg, Some(Scalar::I32)).expr,
            Some(dtype) => arg.cast(dtype),
            None if (function, at) == ("pow", 1) => arg.expr,
            None => self.convert(arg, None).expr,
        };
        let call = Expr::call(function, args.iter().cloned().enumerate().map(operand).collect());
        Some(match function {
            "ilogb" => CValue::data(call, Some(Scalar::I32)),
            "rint" | "round" if name.starts_with('l') => {
                CValue::data(cast(Scalar::I64, call), Some(Scalar::I64))
            }
            _ => CValue::data(call, dtype),
        })
    }

    fn inline(&mut self, function: &Function, arguments: &[Node], span: Span) -> Result<Operand> {
        let body = function
            .body
            .as_ref()
            .map_err(|error| error.clone().label(span, "the nest calls that function here"))?;
        if arguments.len() != function.parameters.len() {
            let message = format!("`{}` takes {} arguments", function.name, function.parameters.len());
            return Err(Diagnostic::error(span, message).label(function.span, "it is defined here"));
        } else if self.frame.calls == MAX_CALLS {
            return Err(too_much(span, MAX_CALLS, "levels of calls"));
        }
        let (uses, returns) = (self.program.surveyor.function(function), function.returns.clone());
        let mut inner = Frame { start: 0, uses, returns, result: None, calls: self.frame.calls + 1 };
        let (is_pure, mut bound) = (self.is_pure(function.name), Vec::new());
        for (declared, argument) in function.parameters.iter().filter_map(Node::declared).zip(arguments) {
            // A length may be an earlier parameter, while an argument means what it does in the caller.
            let (ty, object) = self.within(&mut inner, &bound, |reader| {
                let ty = match reader.resolved(&declared.ty) {
                    CType::Array(element, _) => CType::Pointer(element),
                    ty => ty,
                };
                (
                    ty.clone(),
                    (!is_pure).then(|| reader.add_object(declared.name, ty, Life::Local, declared.span)),
                )
            });
            let meaning = match object {
                Some(object) => self
                    .assign(&CPlace::whole(object), argument, argument.span)
                    .map(|()| Meaning::Object(object))?,
                None => Meaning::Value(self.converted(argument, &ty)?),
            };
            bound.push((declared.name, meaning));
        }
        let value =
            self.within(&mut inner, &bound, |reader| match sole_result(function).filter(|_| is_pure) {
                Some(result) => reader.converted(result, &function.returns).map(Some),
                None => reader.body(body.statements()).map(|()| None),
            })?;
        Ok(value
            .or(inner.result.map(|object| Operand::Place(CPlace::whole(object))))
            .unwrap_or(Operand::Void))
    }

    /// Reads in another function, whose parameters have these meanings.
    fn within<T>(
        &mut self,
        frame: &mut Frame,
        bound: &[(Word, Meaning)],
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        frame.start = self.scope.len();
        std::mem::swap(&mut self.frame, frame);
        self.scope.extend_from_slice(bound);
        let is_atomic = std::mem::take(&mut self.team.is_atomic);
        let result = self.trusting(false, read);
        self.team.is_atomic = is_atomic;
        std::mem::swap(&mut self.frame, frame);
        self.scope.truncate(frame.start);
        result
    }

    /// A value as a parameter or a result of this type has it.
    fn converted(&mut self, node: &Node, ty: &CType) -> Result<Operand> {
        match ty {
            CType::Number(dtype) => self.number(node).map(|it| Operand::Number(self.convert(it, *dtype))),
            CType::Pointer(pointee) => {
                Ok(self.pointer_to(node, pointee, "")?.map_or(Operand::Null, Operand::Pointer))
            }
            CType::Struct(_) => self.place(node).map(Operand::Place),
            other => Err(self.wrong_type(other, "a value that a function can take or give", node.span)),
        }
    }
}

/// The expression that a function returns, if it does nothing else.
fn sole_result(function: &Function) -> Option<&Node> {
    match function.body.as_ref().ok()?.statements() {
        [Node { kind: Kind::Jump(Target::Return), parts, .. }] => parts.first().filter(|it| !it.is_empty()),
        _ => None,
    }
}
