//! Reading integer terms as formulas of whole numbers, which is right only where nothing in them wraps.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::{BinaryOp, Dtype, Expr, ExprKind, Kernel, Scalar, UnaryOp, Variable, piecewise};
use ir::typed::{self, Math, Term, TermKind};

use super::Spelling;

/// An index that cannot wrap while counters and sizes stay below this is taken never to.
const ORDINARY_COUNT: i64 = 1 << 16;

/// The solver can work with numbers up to this.
const SOLVABLE: i128 = 1 << 48;

/// A term over whole numbers. The two agree but for a multiple of the type's range, if none of `operands` wraps.
pub struct Reading {
    pub expr: Expr,
    /// The operands of quotients, comparisons and the like, each with its own reading.
    pub operands: Vec<(Term, Expr)>,
}

impl Reading {
    pub fn of(term: &Term) -> Option<Self> {
        let mut operands = Vec::new();
        Some(Self { expr: read(term, &mut operands)?, operands })
    }

    /// The reading of a term that must not wrap itself either.
    pub fn of_stored(term: &Term) -> Option<Self> {
        let mut reading = Self::of(term)?;
        reading.operands.push((term.clone(), reading.expr.clone()));
        Some(reading)
    }

    /// Whether an index or a condition has this value on `domain`. Unsigned types, conversions, large factors and
    /// scalars that count nothing may well wrap. Other arithmetic is looked at only if it is `stored`, since a run then
    /// cannot tell that it has wrapped.
    pub fn is_faithful(&self, kernel: &Kernel, spelling: &Spelling, domain: &Set, stored: bool) -> bool {
        let sized = |names: &[Name]| within_types(&[kernel], names, ORDINARY_COUNT);
        self.operands.iter().all(|(operand, expr)| {
            let expr = spelling.of(expr);
            let may_wrap = has_wrapping_type(operand) || may_be_large(kernel, &expr, domain);
            !(stored || may_wrap)
                || piecewise(&expr, domain, &|name| kernel.is_index(name))
                    .map_or(!may_wrap, |pieces| stays_in_range(operand, &pieces, domain, &sized))
        })
    }
}

/// Whether an index or a condition may be read as it is written, with no regard for types.
pub fn is_plain(kernel: &Kernel, expr: &Expr, dtype: &Dtype, spelling: &Spelling, domain: &Set) -> bool {
    let has_other_type = |node: &Expr| match node.kind() {
        ExprKind::Cast(..) => true,
        ExprKind::Var(name) => kernel
            .variable(name)
            .and_then(|it| it.dtype.as_ref()?.as_scalar())
            .is_some_and(Scalar::is_unsigned),
        _ => false,
    };
    let reading = || Reading::of(&typed::term_of(kernel, expr, dtype).ok()?);
    !(expr.any(&has_other_type) || may_be_large(kernel, &spelling.of(expr), domain))
        || reading().is_some_and(|it| it.is_faithful(kernel, spelling, domain, false))
}

/// Whether an integer that is given case by case stays within its type.
pub fn stays_in_range(
    term: &Term,
    pieces: &[(Set, Aff)],
    domain: &Set,
    sized: &dyn Fn(&[Name]) -> Basic,
) -> bool {
    let Some((least, greatest)) = term.dtype.as_scalar().map(bounds) else { return false };
    pieces.iter().all(|(case, aff)| {
        let outside = Set::from(Constraint::lt(aff, least)).or(&Constraint::gt(aff, greatest).into());
        Set::overlap(&[case, &sized(&[domain.vars(), aff.vars()].concat()).into(), domain, &outside])
            == Ok(false)
    })
}

/// The ranges of these variables' types, with counters and sizes no further from zero than `most`.
pub fn within_types(kernels: &[&Kernel], names: &[Name], most: i64) -> Basic {
    let sizes: Vec<Name> = kernels.iter().flat_map(|kernel| typed::sizes(kernel)).collect();
    let range = |name: &Name| {
        let value = kernels.iter().find_map(|kernel| kernel.variable(name));
        let scalar = value.map_or(Some(Scalar::I32), |it| it.dtype.as_ref()?.as_scalar())?;
        // Any other integer may be anything, such as a seed.
        let is_offset =
            || scalar == Scalar::I32 && most == ORDINARY_COUNT && kernels.iter().any(|it| steers(it, name));
        let is_count = value.is_none() || sizes.contains(name) || is_offset();
        let (least, greatest) = bounds(scalar);
        let (least, greatest) =
            if is_count { (least.max(-most), greatest.min(most)) } else { (least, greatest) };
        (is_count || scalar.bytes() < 8)
            .then(|| [Constraint::ge(Aff::var(name), least), Constraint::le(Aff::var(name), greatest)])
    };
    names.iter().filter_map(range).flatten().collect()
}

/// The range of an integer type, or as much of it as the solver can work with.
fn bounds(scalar: Scalar) -> (i64, i64) {
    let (least, greatest) = scalar.range();
    (least.max(-SOLVABLE) as i64, greatest.min(SOLVABLE) as i64)
}

/// Whether an int32 can wrap if an ordinary count is multiplied by this, as in a hash.
pub fn is_large(factor: i64) -> bool {
    factor.saturating_abs().saturating_mul(ORDINARY_COUNT) > i32::MAX.into()
}

/// Whether it has a large factor, or a scalar that may be anything.
fn may_be_large(kernel: &Kernel, expr: &Expr, domain: &Set) -> bool {
    let is_free = |name: &Name| {
        kernel.variable(name).is_some_and(|it| it.is_value())
            && !domain.mentions(name)
            && !steers(kernel, name)
    };
    is_large(gain(expr)) || expr.any(&|node| node.as_var().is_some_and(is_free))
}

/// A bound on the size of an expression whose variables are all 1.
fn gain(expr: &Expr) -> i64 {
    match expr.kind() {
        ExprKind::Int(_) => expr.as_int().map_or(i64::MAX, i64::saturating_abs),
        ExprKind::Binary(BinaryOp::Mul, a, b) => gain(a).saturating_mul(gain(b)),
        ExprKind::Binary(BinaryOp::Shl, a, b) => gain(a).saturating_mul(1 << gain(b).min(62)),
        ExprKind::Binary(BinaryOp::Pow, a, b) => gain(a).saturating_pow(gain(b).min(62) as u32),
        _ => expr.children().into_iter().map(gain).fold(1, i64::max),
    }
}

/// Whether a scalar is part of a subscript, a length or a loop bound.
fn steers(kernel: &Kernel, scalar: &Name) -> bool {
    let mentions = |expr: &Expr| expr.any(&|node| node.as_var() == Some(scalar));
    let is_subscripted = |node: &Expr| {
        matches!(node.kind(), ExprKind::Index { .. } | ExprKind::Linear { .. }) && mentions(node)
    };
    kernel
        .statements
        .iter()
        .any(|it| it.domain.mentions(scalar) || it.exprs().any(|expr| expr.any(&is_subscripted)))
        || kernel.variables.iter().flat_map(Variable::exprs).any(mentions)
}

fn has_wrapping_type(term: &Term) -> bool {
    term.any(&|part| {
        let Some(scalar) = part.dtype.as_scalar() else { return false };
        match part.kind() {
            TermKind::Cast(from) => from
                .dtype
                .as_scalar()
                .map(Scalar::range)
                .is_some_and(|(a, b)| !scalar.holds(a) || !scalar.holds(b)),
            TermKind::Binary(..) | TermKind::Unary(..) => scalar.is_unsigned(),
            _ => false,
        }
    })
}

fn read(term: &Term, operands: &mut Vec<(Term, Expr)>) -> Option<Expr> {
    let scalar = term.dtype.as_scalar().filter(|it| it.is_integer() || *it == Scalar::Bool)?;
    let wraps_alike = match term.kind() {
        TermKind::Binary(op, ..) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul),
        TermKind::Cast(operand) => scalar != Scalar::Bool && scalar.bytes() <= operand.dtype.bytes(),
        TermKind::Math(..) => false,
        _ => true,
    };
    let mut operand = |it: &Term| {
        let expr = read(it, operands)?;
        let is_leaf = matches!(it.kind(), TermKind::Int(_) | TermKind::Var(_) | TermKind::Load(_));
        if !(wraps_alike || is_leaf || it.dtype == Dtype::BOOL) {
            operands.push((it.clone(), expr.clone()));
        }
        Some(expr)
    };
    Some(match term.kind() {
        TermKind::Int(value) if value.abs() < SOLVABLE => Expr::int(*value),
        TermKind::Var(name) => Expr::var(name),
        TermKind::Load(place) if place.path.is_empty() => place.written.clone()?,
        TermKind::Unary(op @ (UnaryOp::Neg | UnaryOp::Not), only) => Expr::unary(*op, operand(only)?),
        TermKind::Binary(op, left, right) => Expr::binary(*op, operand(left)?, operand(right)?),
        TermKind::Cast(only) if scalar == Scalar::Bool => {
            Expr::binary(BinaryOp::Ne, operand(only)?, Expr::int(0))
        }
        TermKind::Cast(only) => operand(only)?,
        TermKind::If { condition, then, otherwise } => {
            Expr::select(operand(condition)?, operand(then)?, operand(otherwise)?)
        }
        TermKind::Math(function @ (Math::Min | Math::Max | Math::Abs), args) => {
            Expr::call(function.function().names[0], args.iter().map(operand).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
