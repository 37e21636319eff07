//! Calls of the functions of `math.h`, and of the user's own that are one expression.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::parse::{CPair, Rule, part, parts, too_much};
use super::value::{CValue, named_type};
use super::{CReader, Meaning};

/// Those that the script has under the same name.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
                    fabs floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb pow rint round \
                    rsqrt sin sinh sqrt tan tanh tgamma trunc";
/// How deep the user's functions may call one another.
const MAX_CALLS: usize = 4;

impl CReader<'_> {
    pub(super) fn call(&mut self, pair: &CPair) -> Result<CValue> {
        let (name, span) = (part(pair, Rule::name)?, self.span(pair));
        let args = parts(pair, Rule::expr).map(|arg| self.expr(arg)).collect::<Result<Vec<_>>>()?;
        if let Some(function) = self.functions.get(name.as_str()).cloned() {
            return self.inline(&function, args, span);
        }
        let applied = |function| Expr::call(function, args.iter().map(|arg| arg.expr.clone()).collect());
        match (name.as_str(), &args[..]) {
            ("SCALAR_VAL", [literal]) => Ok(self.convert(literal.clone(), None)),
            (name @ ("min" | "MIN" | "max" | "MAX"), [a, b]) => {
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
            (name @ ("abs" | "labs" | "llabs"), [value]) => {
                let dtype = if name == "abs" { Scalar::I32 } else { Scalar::I64 };
                let (value, abs) =
                    (self.convert(value.clone(), Some(dtype)), |it| Expr::call("abs", vec![it]));
                Ok(CValue::integer(abs(value.expr), dtype, value.index.map(abs)))
            }
            (test @ ("isnan" | "isinf" | "isfinite"), [_]) => {
                Ok(CValue::data(applied(test), Some(Scalar::Bool)))
            }
            (other, _) => self.math(other, args).ok_or_else(|| {
                let message = format!("`{other}` is no math function, so what it touches is unknown");
                Diagnostic::error(self.span(&name), message)
            }),
        }
    }

    /// `sqrt` takes a `double` and `sqrtf` a `float`. An open type stays open, as with PolyBench's `SQRT_FUN`.
    fn math(&mut self, name: &str, args: Vec<CValue>) -> Option<CValue> {
        let generic = name.strip_suffix("_FUN").map(str::to_ascii_lowercase);
        let spellings = [
            (Some(name), Some(Scalar::F64)),
            (name.strip_suffix('f'), Some(Scalar::F32)),
            (generic.as_deref(), None),
        ];
        let (function, dtype) = spellings
            .into_iter()
            .find_map(|(spelt, dtype)| Some((MATH.split(' ').find(|known| Some(*known) == spelt)?, dtype)))?;
        let dtype = dtype.filter(|_| args.iter().all(|arg| arg.dtype.is_some()));
        let operand = |(at, arg): (usize, CValue)| match dtype {
            _ if (function, at) == ("ldexp", 1) => self.convert(arg, Some(Scalar::I32)).expr,
            Some(dtype) => arg.cast(dtype),
            None if (function, at) == ("pow", 1) => arg.expr,
            None => self.convert(arg, None).expr,
        };
        let call = Expr::call(function, args.into_iter().enumerate().map(operand).collect());
        Some(CValue::data(call, if function == "ilogb" { Some(Scalar::I32) } else { dtype }))
    }

    fn inline(&mut self, function: &CPair, args: Vec<CValue>, span: Span) -> Result<CValue> {
        let heading = part(function, Rule::heading)?;
        let parameters: Vec<CPair> = parts(&heading, Rule::parameter).collect();
        let is_scalar =
            |parameter: &CPair| parts(parameter, Rule::declarator).all(|it| it.into_inner().len() == 1);
        let result = sole_result(function)
            .filter(|_| parameters.len() == args.len() && parameters.iter().all(is_scalar));
        let Some(result) = result else {
            let message = "a function that is called must take these scalars, and be one `return` statement";
            return Err(Diagnostic::error(span, message).label(self.span(&heading), "it is defined here"));
        };
        if self.calls == MAX_CALLS {
            return Err(too_much(span, format!("{MAX_CALLS} levels of calls")));
        }
        let callers = self.scope.split_off(self.globals);
        for (parameter, arg) in parameters.iter().zip(args) {
            let value = self.convert(arg, self.type_of(parameter)?);
            self.bind(&part(&part(parameter, Rule::declarator)?, Rule::name)?, Meaning::Value(value));
        }
        self.calls += 1;
        let value = self.expr(result)?;
        self.calls -= 1;
        self.scope.truncate(self.globals);
        self.scope.extend(callers);
        Ok(self.convert(value, self.type_of(&heading)?))
    }

    /// The type that a declaration, a parameter or a heading starts with.
    pub(super) fn type_of(&self, pair: &CPair) -> Result<Option<Scalar>> {
        let name = part(pair, Rule::type_name)?;
        named_type(&name, self.span(&name))
    }
}

/// The expression that a function returns, if it does nothing else.
pub fn sole_result<'t>(function: &CPair<'t>) -> Option<CPair<'t>> {
    let mut statements = parts(function, Rule::block).next()?.into_inner();
    let only = statements.next().filter(|it| it.as_rule() == Rule::jump && statements.next().is_none())?;
    parts(&only, Rule::expr).next()
}
