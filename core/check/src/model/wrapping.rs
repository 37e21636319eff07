//! Reading integer terms as formulas of whole numbers, which is right only where nothing in them wraps.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::{BinaryOp, Dtype, Expr, ExprKind, Kernel, Scalar, UnaryOp, piecewise};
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

    /// Whether an index or a condition has this value on `domain`. Unsigned types, conversions and large factors
    /// are meant to wrap. Other arithmetic is not, and is looked at only if it is `stored`, since a run then cannot tell that it has.
    pub fn is_faithful(&self, kernel: &Kernel, spelling: &Spelling, domain: &Set, stored: bool) -> bool {
        let sized = |names: &[Name]| within_types(&[kernel], names, ORDINARY_COUNT);
        self.operands.iter().filter(|(operand, _)| stored || is_meant_to_wrap(operand)).all(
            |(operand, expr)| match piecewise(&spelling.of(expr), domain, &|name| kernel.is_index(name)) {
                Some(pieces) => stays_in_range(operand, &pieces, domain, &sized),
                None => !is_meant_to_wrap(operand),
            },
        )
    }
}

/// Whether an index or a condition may be read as it is written, with no regard for types.
pub fn is_plain(kernel: &Kernel, expr: &Expr, dtype: &Dtype, spelling: &Spelling, domain: &Set) -> bool {
    let may_wrap = |node: &Expr| match node.kind() {
        ExprKind::Cast(..) => true,
        ExprKind::Int(value) => is_large(*value),
        ExprKind::Var(name) => kernel
            .variable(name)
            .and_then(|it| it.dtype.as_ref()?.as_scalar())
            .is_some_and(Scalar::is_unsigned),
        _ => false,
    };
    let reading = || Reading::of(&typed::term_of(kernel, expr, dtype).ok()?);
    !expr.any(&may_wrap) || reading().is_some_and(|it| it.is_faithful(kernel, spelling, domain, false))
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
        // Any other integer may be anything, such as a seed. An int32 in an index is an offset.
        let is_count =
            value.is_none() || sizes.contains(name) || (scalar == Scalar::I32 && most == ORDINARY_COUNT);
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
fn is_large(factor: impl Into<i128>) -> bool {
    factor.into().abs() * i128::from(ORDINARY_COUNT) > i128::from(i32::MAX)
}

fn is_meant_to_wrap(term: &Term) -> bool {
    term.any(&|part| {
        let Some(scalar) = part.dtype.as_scalar() else { return false };
        match part.kind() {
            TermKind::Cast(from) => from
                .dtype
                .as_scalar()
                .map(Scalar::range)
                .is_some_and(|(a, b)| !scalar.holds(a) || !scalar.holds(b)),
            TermKind::Binary(BinaryOp::Mul, a, b)
                if [a, b].iter().any(|it| it.as_int().is_some_and(is_large)) =>
            {
                true
            }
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
