//! Reading expressions as quasi-affine functions and sets, and writing them back.

use base::sets::{Aff, Atom, Constraint, Set};
use base::sorting::Sorting;
use base::{Name, budget};

use super::{BinaryOp, Expr, ExprKind, UnaryOp};

/// The most cases into which one expression is split.
const MAX_PIECES: usize = 256;

/// A function given case by case. The cases are disjoint.
pub type Piecewise = Vec<(Set, Aff)>;

impl Expr {
    /// The expression as one quasi-affine function. Every bare name counts as an integer variable.
    pub fn to_aff(&self) -> Option<Aff> {
        match self.kind() {
            _ if !budget::affords(2) => None,
            ExprKind::Int(value) => i64::try_from(*value).ok().map(Aff::from),
            ExprKind::Var(name) => Some(Aff::var(name)),
            ExprKind::Unary(UnaryOp::Neg, operand) => Some(-operand.to_aff()?),
            ExprKind::Binary(op, left, right) => {
                combine(*op, left.to_aff()?, right.to_aff()?).filter(|aff| !aff.overflowed())
            }
            _ => self.as_exact()?.1.to_aff(),
        }
    }

    /// The same integer with like terms collected, as far as it is quasi-affine.
    pub fn simplified(&self) -> Expr {
        match self.to_aff() {
            Some(aff) => Expr::from(&aff).at(self.span),
            None => self.clone(),
        }
    }
}

/// The operation on two quasi-affine functions, if its result is one.
pub fn combine(op: BinaryOp, left: Aff, right: Aff) -> Option<Aff> {
    let positive = right.as_constant().filter(|&value| value > 0);
    let power_of_two = right.as_constant().filter(|count| (0..31).contains(count)).map(|count| 1 << count);
    match op {
        BinaryOp::Add => Some(left + right),
        BinaryOp::Sub => Some(left - right),
        BinaryOp::Mul => match left.as_constant() {
            Some(factor) => Some(right * factor),
            None => Some(left * right.as_constant()?),
        },
        BinaryOp::FloorDiv => Some(left.floor_div(positive?)),
        BinaryOp::Mod => Some(left.modulo(positive?)),
        BinaryOp::Shl => Some(left * power_of_two?),
        BinaryOp::Shr => Some(left.floor_div(power_of_two?)),
        BinaryOp::Pow => {
            Some(left.as_constant()?.checked_pow(u32::try_from(right.as_constant()?).ok()?)?.into())
        }
        _ => None,
    }
}

impl From<&Aff> for Expr {
    /// Writes the sum as people do: large strides first, then what is subtracted, then the constant,
    /// with `x - 4*(x // 4)` as `x % 4`.
    fn from(aff: &Aff) -> Expr {
        if let Some(quotient) = as_one_quotient(aff) {
            return quotient;
        }
        let mut rest = aff.clone();
        let mut terms = Vec::new();
        for (atom, coefficient) in aff.terms() {
            let Atom::Floor(numerator, divisor) = atom else { continue };
            let times = -coefficient / divisor;
            let without = rest.clone() - numerator.modulo(*divisor) * times;
            if times != 0 && without.terms().len() + 1 + numerator.terms().len() <= rest.terms().len() {
                terms.push((
                    Expr::binary(BinaryOp::Mod, Expr::from(&**numerator), Expr::int(*divisor)),
                    times,
                ));
                rest = without;
            }
        }
        let plain = rest.terms().iter().map(|(atom, coefficient)| match atom {
            Atom::Var(name) => (Expr::var(name), *coefficient),
            Atom::Floor(numerator, divisor) => (
                Expr::binary(BinaryOp::FloorDiv, Expr::from(&**numerator), Expr::int(*divisor)),
                *coefficient,
            ),
        });
        terms.splice(0..0, plain);
        terms.order_by_key(|(_, coefficient)| {
            (*coefficient < 0, std::cmp::Reverse(coefficient.unsigned_abs()))
        });

        let scaled = |term: Expr, factor: u64| if factor == 1 { term } else { Expr::int(factor) * term };
        let mut constant = rest.constant();
        let mut sum = None;
        if constant > 0 && terms.first().is_some_and(|(_, coefficient)| *coefficient < 0) {
            sum = Some(Expr::int(std::mem::take(&mut constant)));
        }
        for (term, coefficient) in terms {
            sum = Some(match sum {
                None if coefficient == -1 => Expr::unary(UnaryOp::Neg, term),
                None if coefficient < 0 => Expr::int(coefficient) * term,
                None => scaled(term, coefficient.unsigned_abs()),
                Some(sum) if coefficient < 0 => sum - scaled(term, coefficient.unsigned_abs()),
                Some(sum) => sum + scaled(term, coefficient.unsigned_abs()),
            });
        }
        match sum {
            None => Expr::int(constant),
            Some(sum) if constant < 0 => sum - Expr::int(constant.unsigned_abs()),
            Some(sum) if constant > 0 => sum + Expr::int(constant),
            Some(sum) => sum,
        }
    }
}

/// `(n - 1) // 16 + 1` as `(n + 15) // 16`: a lone quotient takes in the terms beside it, if that adds no variable to it.
fn as_one_quotient(aff: &Aff) -> Option<Expr> {
    let (whole, divisor) = aff.as_quotient()?;
    let is_inside = |name: &Name| {
        aff.terms()
            .iter()
            .any(|(atom, _)| matches!(atom, Atom::Floor(numerator, _) if numerator.mentions(name)))
    };
    whole
        .vars()
        .iter()
        .all(is_inside)
        .then(|| Expr::binary(BinaryOp::FloorDiv, Expr::from(&whole), Expr::int(divisor)))
}

/// The expression as a piecewise quasi-affine function on `context`, if it is one. Only names that
/// are `is_index` may occur: the rest are data.
///
/// Beyond [`Expr::to_aff`] this takes `minimum`, `maximum`, `abs`, conditionals, and a product,
/// quotient or remainder in which a factor or the quotient has few values on `context`.
pub fn piecewise(expr: &Expr, context: &Set, is_index: &dyn Fn(&Name) -> bool) -> Option<Piecewise> {
    if let Some(aff) = expr.to_aff() {
        return aff.vars().iter().all(is_index).then(|| vec![(Set::universe(), aff)]);
    }
    let read = |expr| piecewise(expr, context, is_index);
    let mut pieces = Vec::new();
    match expr.kind() {
        _ if !budget::affords(1) => return None,
        _ if let Some((_, operand)) = expr.as_exact() => return read(operand),
        ExprKind::Unary(UnaryOp::Neg, operand) => {
            pieces.extend(read(operand)?.into_iter().map(|(case, aff)| (case, -aff)));
        }
        ExprKind::Binary(op, left, right) => {
            for (case, left, right) in pairs(read(left)?, read(right)?)? {
                let parts = split_binary(*op, left, right, &context.and(&case))?;
                pieces.extend(parts.into_iter().map(|(part, aff)| (case.and(&part), aff)));
            }
        }
        ExprKind::If { condition, then, otherwise } => {
            for (branch, taken) in [(then, true), (otherwise, false)] {
                let holds = affine_condition(condition, taken, context, is_index)?;
                let parts = piecewise(branch, &context.and(&holds), is_index)?;
                pieces.extend(parts.into_iter().map(|(part, aff)| (holds.and(&part), aff)));
            }
        }
        ExprKind::Call { function, args, .. } => {
            let (least, cases) = match (function.as_str(), args.as_slice()) {
                ("minimum" | "min", [a, b]) => (true, pairs(read(a)?, read(b)?)?),
                ("maximum" | "max", [a, b]) => (false, pairs(read(a)?, read(b)?)?),
                ("abs", [a]) => {
                    (false, read(a)?.into_iter().map(|(case, a)| (case, -a.clone(), a)).collect())
                }
                _ => return None,
            };
            for (case, a, b) in cases {
                let (below, above) = (Constraint::le(&a, &b), Constraint::gt(&a, &b));
                let (first, second) = if least { (a, b) } else { (b, a) };
                pieces.extend([(case.clone().with(below), first), (case.with(above), second)]);
            }
        }
        _ => return None,
    }
    pieces.retain(|(case, _)| context.and(case).is_empty() != Ok(true));
    (pieces.len() <= MAX_PIECES).then_some(pieces)
}

fn pairs(left: Piecewise, right: Piecewise) -> Option<Vec<(Set, Aff, Aff)>> {
    let all = left.iter().flat_map(|(p, a)| right.iter().map(move |(q, b)| (p.and(q), a.clone(), b.clone())));
    (left.len() * right.len() <= 4 * MAX_PIECES).then(|| all.collect())
}

fn split_binary(op: BinaryOp, left: Aff, right: Aff, context: &Set) -> Option<Piecewise> {
    if let Some(aff) = combine(op, left.clone(), right.clone()) {
        return Some(vec![(Set::universe(), aff)]);
    }
    let few_values = |aff: &Aff| {
        let (low, high) = (context.min(aff).ok()??, context.max(aff).ok()??);
        (high.checked_sub(low)? < MAX_PIECES as i64 / 2).then_some(low..=high)
    };
    let by_value = |fixed: &Aff, apply: &dyn Fn(Aff) -> Option<Aff>| -> Option<Piecewise> {
        few_values(fixed)?
            .map(|value| Some((Constraint::eq(fixed, value).into(), apply(value.into())?)))
            .collect()
    };
    if matches!(op, BinaryOp::FloorDiv | BinaryOp::Mod) {
        // A periodic index such as `(i - 1) % n` wraps once at most, or a few times if `n` may be 1.
        let wraps_within = |times: &i64| {
            let (least, beyond) = (right.clone() * -*times, right.clone() * (*times + 1));
            let near =
                [Constraint::gt(&right, 0), Constraint::ge(&left, least), Constraint::lt(&left, beyond)];
            near.iter().all(|bound| context.implies(bound) == Ok(true))
        };
        if let Some(times) = [2, 8].into_iter().find(wraps_within) {
            let wrapped = |quotient: i64| {
                let rest = left.clone() - right.clone() * quotient;
                let case = Set::from(Constraint::ge(&rest, 0)).with(Constraint::lt(&rest, &right));
                (case, if op == BinaryOp::Mod { rest } else { quotient.into() })
            };
            return Some((-times..=times).map(wrapped).collect());
        }
    }
    by_value(&right, &|value| combine(op, left.clone(), value))
        .or_else(|| by_value(&left, &|value| combine(op, value, right.clone())))
}

/// Exactly where `condition` has the truth value `holds`, if it is piecewise quasi-affine on `context`.
pub fn affine_condition(
    condition: &Expr,
    holds: bool,
    context: &Set,
    is_index: &dyn Fn(&Name) -> bool,
) -> Option<Set> {
    let read = |condition, holds| affine_condition(condition, holds, context, is_index);
    let zero = Expr::int(0);
    let (op, left, right) = match condition.kind() {
        _ if !budget::affords(1) => return None,
        ExprKind::Bool(value) => return Some(if *value == holds { Set::universe() } else { Set::empty() }),
        ExprKind::Unary(UnaryOp::Not, operand) => return read(operand, !holds),
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
            let (left, right) = (read(left, holds)?, read(right, holds)?);
            let small = left.pieces().len() * right.pieces().len() <= MAX_PIECES;
            return small
                .then(|| if (*op == BinaryOp::And) == holds { left.and(&right) } else { left.or(&right) });
        }
        ExprKind::Binary(op, left, right) if op.is_comparison() => (*op, left, right),
        _ => (BinaryOp::Ne, condition, &zero),
    };
    let cases = pairs(piecewise(left, context, is_index)?, piecewise(right, context, is_index)?)?;
    Some(
        cases
            .into_iter()
            .fold(Set::empty(), |all, (case, a, b)| all.or(&case.and(&comparison(op, holds, &a, &b)))),
    )
}

fn comparison(op: BinaryOp, holds: bool, a: &Aff, b: &Aff) -> Set {
    match (op, holds) {
        (BinaryOp::Lt, true) | (BinaryOp::Ge, false) => Constraint::lt(a, b).into(),
        (BinaryOp::Le, true) | (BinaryOp::Gt, false) => Constraint::le(a, b).into(),
        (BinaryOp::Gt, true) | (BinaryOp::Le, false) => Constraint::gt(a, b).into(),
        (BinaryOp::Ge, true) | (BinaryOp::Lt, false) => Constraint::ge(a, b).into(),
        (BinaryOp::Eq, true) | (BinaryOp::Ne, false) => Constraint::eq(a, b).into(),
        _ => Set::from(Constraint::lt(a, b)).or(&Constraint::gt(a, b).into()),
    }
}
