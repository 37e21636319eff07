//! Simplifying integer arithmetic.

use base::Result;
use base::sets::{Aff, Atom, Set, Solved};

use crate::kernel::{BinaryOp, Dtype, Expr, ExprKind, Kernel, Reduction, Scalar, Statement, piecewise};
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct SimplifyIndices {
        kernel: Kernel,
    }
}

impl Declared for SimplifyIndices {
    const NAME: &str = "lp.simplify_indices";
    const HELP: &str = "Collects like terms in subscripts, and drops each `//` and `%` whose outcome the \
        loop bounds settle.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 4}", "b[4*i + j] = a[(4*i + j) // 4, (4*i + j) % 4]")
knl = lp.simplify_indices(knl)"#;
}

impl Transform for SimplifyIndices {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let original = kernel.clone();
        for statement in &mut kernel.statements {
            let domain = statement.domain.and(&original.assumptions.clone().into());
            statement.exprs_mut().for_each(|expr| *expr = with_simple_indices(&original, expr, &domain));
        }
        Ok(kernel)
    }
}

fn with_simple_indices(kernel: &Kernel, expr: &Expr, domain: &Set) -> Expr {
    match expr.kind() {
        ExprKind::Reduce(Reduction { domain: inner, .. }) | ExprKind::SubArray { domain: inner, .. } => {
            expr.map(&mut |child| with_simple_indices(kernel, child, &domain.and(inner)))
        }
        ExprKind::Index { .. } | ExprKind::Linear { .. } => {
            expr.map(&mut |index| match piecewise(index, domain, &|name| kernel.is_index(name)).as_deref() {
                Some([(_, only)]) if !may_wrap(kernel, index, domain, false) => {
                    Expr::from(&settled(only, domain)).at(index.span)
                }
                _ => with_simple_indices(kernel, index, domain),
            })
        }
        _ => expr.map(&mut |child| with_simple_indices(kernel, child, domain)),
    }
}

/// Whether an index may depend on arithmetic that wraps. Signed overflow is a fault, except under a remainder
/// by a power of two, where only a quotient or another remainder can tell.
fn may_wrap(kernel: &Kernel, index: &Expr, domain: &Set, is_masked: bool) -> bool {
    let is_unsigned = |dtype: &Dtype| dtype.as_scalar().is_some_and(Scalar::is_unsigned);
    let fits = |value: &Expr| {
        let is_int32 = |end: Solved<Option<i64>>| matches!(end, Ok(Some(end)) if i32::try_from(end).is_ok());
        value.as_var().is_some()
            || value.to_aff().is_some_and(|it| is_int32(domain.min(&it)) && is_int32(domain.max(&it)))
    };
    let inside =
        |is_masked| index.children().into_iter().any(|child| may_wrap(kernel, child, domain, is_masked));
    match index.kind() {
        ExprKind::Var(name) => {
            kernel.variable(name).and_then(|it| it.dtype.as_ref()).is_some_and(is_unsigned)
        }
        ExprKind::Cast(dtype, _) => is_unsigned(dtype) || inside(is_masked),
        ExprKind::Binary(op @ (BinaryOp::FloorDiv | BinaryOp::Mod), dividend, divisor) => {
            let by = divisor.to_aff().and_then(|divisor| divisor.as_constant());
            let is_of_bits = by.is_some_and(|by| by.count_ones() == 1);
            (is_masked && !is_of_bits && !fits(dividend))
                || inside(is_masked || is_of_bits && *op == BinaryOp::Mod)
        }
        _ => inside(is_masked),
    }
}

/// The function with each quotient that has one value on `domain` replaced by that value.
fn settled(aff: &Aff, domain: &Set) -> Aff {
    let term = |atom: &Atom| match atom {
        Atom::Var(name) => Aff::var(name),
        Atom::Floor(numerator, divisor) => {
            let quotient = settled(numerator, domain).floor_div(*divisor);
            match (domain.min(&quotient), domain.max(&quotient)) {
                (Ok(Some(least)), Ok(Some(most))) if least == most => least.into(),
                _ => quotient,
            }
        }
    };
    aff.terms()
        .iter()
        .fold(aff.constant().into(), |sum: Aff, (atom, coefficient)| sum + term(atom) * *coefficient)
}

parameters! {
    pub struct FoldConstants {
        kernel: Kernel,
    }
}

impl Declared for FoldConstants {
    const NAME: &str = "lp.fold_constants";
    const HELP: &str = "Works out the integer operations whose operands are constants. Floating-point \
        arithmetic stays as written, since regrouping it would change the rounding.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = (2*8 + 1)*a[i]")
knl = lp.fold_constants(knl)"#;
}

impl Transform for FoldConstants {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let bodies = kernel.rules.iter_mut().map(|rule| &mut rule.body);
        for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut).chain(bodies) {
            *expr = expr.rewrite(&mut folded);
        }
        Ok(kernel)
    }
}

/// Only int32 arithmetic that does not overflow is folded, so that no type or value changes.
fn folded(expr: &Expr) -> Option<Expr> {
    let ExprKind::Binary(op, left, right) = expr.kind() else { return None };
    let small = |value: i64| i32::try_from(value).ok();
    // A size that has been fixed keeps its type, and so does what is computed from it.
    let fixed = |side: &Expr| side.as_exact().filter(|(dtype, _)| **dtype == Dtype::I32)?.1.as_int();
    let operand = |side: &Expr| small(side.as_int().or_else(|| fixed(side))?).map(i64::from);
    let gives_truth = op.is_comparison() || matches!(op, BinaryOp::And | BinaryOp::Or);
    let value = Expr::int(small(op.on_integers(operand(left)?, operand(right)?)?).filter(|_| !gives_truth)?);
    Some(if fixed(left).or(fixed(right)).is_some() { value.exact(Dtype::I32) } else { value })
}
