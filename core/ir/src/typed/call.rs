//! Typing calls and reductions, which may have several results.

use base::{Cause, Diagnostic, Name, Span};

use super::check::{Checker, Purpose, Stop, Typing, refuse};
use super::generators::is_generator;
use super::math::{FUNCTIONS, Signature};
use super::operators::result;
use super::promote::{Freedom, Operand, common};
use super::{Complex, Math, Term, TermKind};
use crate::kernel::{BinaryOp, Dtype, Expr, ExprKind, ReduceOp, Reduction, Scalar};

/// The functions that are typed by a rule of their own.
const SPECIAL: [&str; 7] = ["make_tuple", "frexp", "modf", "indexof", "pow", "power", "where"];

/// Whether a script can call this name without defining it.
pub fn is_builtin(name: &str) -> bool {
    Math::named(name).is_some()
        || SPECIAL.contains(&name)
        || conversion(name).is_some()
        || vector_maker(name).is_some()
}

impl Checker<'_> {
    pub fn only_result(&mut self, expr: &Expr) -> Typing<Operand> {
        let hint = "assign them first, as in `<> a, <> b = …`";
        match <[Operand; 1]>::try_from(self.results(expr)?) {
            Ok([only]) => Ok(only),
            Err(all) => Err(refuse(
                expr.span,
                &format!("this has {} results, where one is needed", all.len()),
                Some(hint),
            )),
        }
    }

    pub fn results(&mut self, expr: &Expr) -> Typing<Vec<Operand>> {
        let span = expr.span;
        let (function, args) = match expr.kind() {
            _ if let Some((dtype, integer)) = expr.as_exact() => {
                return Ok(vec![self.exact(integer, dtype)?]);
            }
            _ if let Some(value) = expr.as_inferred() => return Ok(vec![self.inferred(value)?]),
            ExprKind::Call { function, args, .. } => (function, args),
            ExprKind::Reduce(reduction) => return self.reduction(reduction, span),
            _ => return Ok(vec![self.operand(expr)?]),
        };
        let parts = match function.as_str() {
            "make_tuple" => return self.operands(args),
            "frexp" => [Math::FrexpFraction, Math::FrexpExponent],
            "modf" => [Math::ModfFraction, Math::Trunc],
            _ => return Ok(vec![self.call(function, args, span)?]),
        };
        require_arity(function, args, 1, span)?;
        let args = self.operands(args)?;
        parts.into_iter().map(|part| self.math(part, &args, span)).collect()
    }

    fn exact(&mut self, integer: &Expr, dtype: &Dtype) -> Typing<Operand> {
        Ok(if *dtype == Dtype::I32 { self.index(integer)? } else { self.converted(integer, dtype)? }.into())
    }

    fn inferred(&mut self, value: &Expr) -> Typing<Operand> {
        let held = self.with_purpose(Purpose::Inference, |checker| checker.operand(value))?;
        if self.purpose != Purpose::Inference {
            return Ok(self.converted(value, &held.term.dtype)?.into());
        }
        let freedom = if held.freedom == Freedom::NATURAL { held.freedom } else { Freedom::Fixed };
        Ok(Operand { freedom, ..stand_in(held.term.dtype, value.span) })
    }

    fn operands(&mut self, exprs: &[Expr]) -> Typing<Vec<Operand>> {
        exprs.iter().map(|expr| self.operand(expr)).collect()
    }

    fn call(&mut self, function: &Name, args: &[Expr], span: Span) -> Typing<Operand> {
        let takes = |count| require_arity(function, args, count, span);
        if is_generator(function) || self.kernel.callees.iter().any(|callee| callee.name == *function) {
            return Err(Stop::Open(*function));
        }
        if let Some(math) = Math::named(function) {
            takes(math.function().signature.arity())?;
            let args = self.operands(args)?;
            return self.math(math, &args, span);
        }
        if let Some(scalar) = conversion(function) {
            takes(1)?;
            return Ok(self.converted(&args[0], &scalar.into())?.into());
        }
        if let Some((scalar, lanes)) = vector_maker(function) {
            takes(if args.len() == 1 { 1 } else { lanes.into() })?;
            let values = args.iter().map(|arg| self.converted(arg, &scalar.into())).collect::<Typing<_>>()?;
            return Ok(Term::new(TermKind::Vector(values), Dtype::Vector(scalar, lanes), span).into());
        }
        match function.as_str() {
            "pow" | "power" => takes(2).and_then(|()| self.binary(BinaryOp::Pow, &args[0], &args[1], span)),
            "where" => takes(3).and_then(|()| self.conditional(&args[0], &args[1], &args[2], span)),
            "indexof" => takes(1).and_then(|()| self.index_of(&args[0])),
            "largest." | "smallest." | "lowest." => takes(1).and_then(|()| self.extreme(&args[0], function)),
            _ => Err(self.unknown_function(function, span)),
        }
    }

    /// A later `merge` may supply the function.
    fn unknown_function(&self, name: &str, span: Span) -> Stop {
        let builtin = FUNCTIONS.iter().flat_map(|function| function.names).chain(&SPECIAL).copied();
        let known = builtin.chain(Scalar::ALL.map(Scalar::name));
        let error = Diagnostic::unknown(span, "function", name, known).because(Cause::Incomplete);
        error
            .hint(format!("define a rule, `{name}(x) := …`, or add a kernel of that name with `lp.merge`"))
            .into()
    }

    pub fn math(&mut self, function: Math, args: &[Operand], span: Span) -> Typing<Operand> {
        let signature = function.function().signature;
        let alike = if signature == Signature::Scale { &args[..1] } else { args };
        let (dtype, freedom) = common(&alike.iter().collect::<Vec<_>>())?;
        let scalar = dtype.element().map_or_else(|| args[0].element(), Ok)?;
        if scalar.is_complex() && !matches!(signature, Signature::Analytic | Signature::Part) {
            let hint = "apply it to `real(…)`, `imag(…)` or `abs(…)`";
            return Err(refuse(span, "this function does not take complex numbers", Some(hint)));
        }
        let apply = |dtype: &Dtype, gives: Dtype, freedom| {
            let mut terms = alike.iter().map(|arg| arg.convert(dtype)).collect::<Result<Vec<_>, _>>()?;
            if signature == Signature::Scale {
                terms.push(args[1].convert(&dtype.with_element(Scalar::I32))?);
            }
            Typing::Ok(result(TermKind::Math(function, terms), gives, freedom, span))
        };
        let computed = dtype.with_element(self.computed_in(scalar));
        match (signature, function) {
            (_, Math::Conj) if scalar.is_complex() => apply(&dtype, dtype.clone(), freedom),
            (Signature::Part, _) if scalar.is_complex() => apply(&dtype, scalar.real().into(), freedom),
            (_, Math::Imag) => Ok(Operand::from(Term::whole(0, scalar, span)).convert(&dtype)?.into()),
            (_, Math::Abs) if scalar.is_signed() || scalar.is_float() => {
                apply(&computed, computed.clone(), freedom)
            }
            (Signature::Part, _) => Ok(args[0].clone()),
            (Signature::Ordered(_), _) => apply(&computed, computed.clone(), freedom),
            (Signature::Query(Scalar::Bool), _) if dtype.as_scalar().is_none() => {
                Err(refuse(span, "this test takes a scalar", Some("choose a lane, as in `v.x`")))
            }
            (Signature::Query(gives), _) => {
                let float = args[0].settled().dtype.element().unwrap_or(scalar).promote(Scalar::F32);
                apply(&dtype.with_element(float), dtype.with_element(gives), Freedom::Fixed)
            }
            (Signature::Dot, _) if dtype.as_scalar().is_some() => {
                self.combine(BinaryOp::Mul, &args[0], &args[1], span)
            }
            (Signature::Dot, _) => {
                let float = scalar.promote(Scalar::F32);
                apply(&dtype.with_element(float), float.into(), freedom)
            }
            _ if scalar.real().is_float() => apply(&computed, computed.clone(), freedom),
            _ => {
                let double = dtype.with_element(Scalar::F64);
                let term = apply(&double, double.clone(), Freedom::Fixed)?.term;
                Ok(self.free_real(term, scalar.promote(Scalar::F32) == Scalar::F64))
            }
        }
    }

    /// The offset of an element in its array's memory. The element is not read.
    fn index_of(&mut self, element: &Expr) -> Typing<Operand> {
        let hint = "write `indexof(a[i, j])`";
        let not_element = || refuse(element.span, "`indexof` takes an element of an array", Some(hint));
        let (name, indices) = element.as_element().ok_or_else(not_element)?;
        let variable = self.kernel.variable(name).filter(|variable| variable.axes.len() == indices.len());
        let variable = variable.ok_or_else(not_element)?;
        let Some(offset) = variable.offset_of(indices) else { return Ok(stand_in(Dtype::I32, element.span)) };
        Ok(self.index(&offset.at(element.span))?.into())
    }

    fn extreme(&mut self, like: &Expr, which: &Name) -> Typing<Operand> {
        let like = self.operand(like)?;
        let (scalar, span) = (like.element()?, like.term.span);
        let (largest, finite) = (which == "largest.", scalar.precision().filter(|_| which == "lowest."));
        let size = finite.map_or(f64::INFINITY, |precision| precision.limits()[2]);
        let value = match scalar {
            Scalar::Bool => Term::whole(largest.into(), scalar, span),
            _ => Term::number(Complex::new(if largest { size } else { -size }, 0.0), scalar, span),
        };
        Ok(Operand::from(value).convert(&like.term.dtype)?.into())
    }

    /// Stand-ins that have the types of a reduction's accumulators.
    fn reduction(&mut self, reduction: &Reduction, span: Span) -> Typing<Vec<Operand>> {
        let mut args = Vec::new();
        for arg in &reduction.args {
            args.extend(self.results(arg)?);
        }
        let mut dtypes: Vec<Dtype> = args.iter().map(|arg| arg.settled().dtype).collect();
        let Some(first) = args.first() else { return Ok(Vec::new()) };
        let scalar = match self.purpose {
            Purpose::Store(target) if first.is_free_real() && target.is_single() => {
                first.element()?.with_precision(false)
            }
            _ => dtypes[0].element().map_or_else(|| first.element(), Ok)?,
        };
        dtypes[0] = match reduction.op {
            ReduceOp::Any | ReduceOp::All => Dtype::BOOL,
            ReduceOp::Min | ReduceOp::Max | ReduceOp::ArgMin | ReduceOp::ArgMax if scalar.is_complex() => {
                return Err(refuse(span, "complex numbers have no order", Some("reduce `abs(…)` of them")));
            }
            ReduceOp::Min | ReduceOp::Max | ReduceOp::ArgMin | ReduceOp::ArgMax => {
                self.without_halves(dtypes[0].with_element(scalar))
            }
            ReduceOp::RescaledSum if !scalar.is_float() || dtypes[0].as_scalar().is_none() => {
                return Err(refuse(span, "a score must be a float", Some("convert it, as in `float32(…)`")));
            }
            // A sum of truth values counts them.
            _ if scalar == Scalar::Bool => Dtype::I32,
            _ => dtypes[0].with_element(self.computed_in(scalar)),
        };
        if reduction.op == ReduceOp::RescaledSum {
            let exponential = stand_in(dtypes[0].clone(), span);
            for (dtype, weight) in dtypes.iter_mut().zip(&args).skip(1) {
                *dtype = self.combine(BinaryOp::Mul, weight, &exponential, span)?.term.dtype;
            }
        }
        Ok(dtypes.into_iter().map(|dtype| stand_in(dtype, span)).collect())
    }
}

/// An operand of which only the type matters.
pub fn stand_in(dtype: Dtype, span: Span) -> Operand {
    Term::new(TermKind::Var(Name::new("?")), dtype, span).into()
}

fn require_arity(function: &str, args: &[Expr], count: usize, span: Span) -> Typing<()> {
    if args.len() == count {
        return Ok(());
    }
    let plural = if count == 1 { "" } else { "s" };
    Err(refuse(span, &format!("`{function}` takes {count} argument{plural}, not {}", args.len()), None))
}

/// The type that `float32(x)` or `int(x)` converts to.
fn conversion(name: &str) -> Option<Scalar> {
    Scalar::named(name).or_else(|| Scalar::from_opencl(name))
}

/// The lanes of what `make_float4` or one of its kin makes.
fn vector_maker(name: &str) -> Option<(Scalar, u8)> {
    let Dtype::Vector(scalar, lanes) = Dtype::from_opencl(name.strip_prefix("make_")?)? else { return None };
    Some((scalar, lanes))
}
