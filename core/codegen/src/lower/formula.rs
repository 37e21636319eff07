//! Bounds, guards and indices as terms, made as simple as what is known allows.

use std::cell::RefCell;

use base::sets::{Aff, Atom, Basic, Constraint, Set};
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Dtype, Expr, ExprKind, Kernel, Space, Tag, UnaryOp, combine};
use ir::rewrite::shadow::linked;
use ir::typed::{Index, Math, Place, Term, TermKind};
use rustc_hash::FxHashMap;

use crate::terms::integer::{Sum, folded, index, int, math, substituted, test, truth, var};

/// A point in the program, and what is known of the integers there.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub kernel: &'a Kernel,
    pub known: &'a Basic,
    pub quotients: &'a Quotients,
}

/// The one value of a quotient under some constraints, if it has only one. Neighbouring subscripts ask alike.
pub type Quotients = RefCell<FxHashMap<(Aff, Basic), Option<i64>>>;

impl Facts<'_> {
    fn holds(self, constraint: &Constraint) -> bool {
        self.known.implies(constraint) == Ok(true)
    }

    pub fn aff(self, aff: &Aff) -> Result<Term> {
        Ok(self.sum(aff)?.term())
    }

    /// Loop variables come first.
    fn sum(self, aff: &Aff) -> Result<Sum> {
        let mut sum = self.plus(Sum::default(), &Expr::from(&self.without_fixed_quotients(aff)), 1)?;
        sum.parts.order_by_key(|(part, _)| !self.varies(part));
        Ok(sum)
    }

    /// `sum + factor * expr`, with no term made for the sums within `expr`.
    fn plus(self, sum: Sum, expr: &Expr, factor: i32) -> Result<Sum> {
        match expr.kind() {
            ExprKind::Unary(UnaryOp::Neg, operand) => self.plus(sum, operand, factor.wrapping_neg()),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
                let signed = if *op == BinaryOp::Add { factor } else { factor.wrapping_neg() };
                self.plus(self.plus(sum, left, factor)?, right, signed)
            }
            ExprKind::Binary(BinaryOp::Mul, left, right)
                if let Some(Ok(times)) = left.as_int().map(i32::try_from) =>
            {
                self.plus(sum, right, factor.wrapping_mul(times))
            }
            _ => Ok(sum.plus(&self.formula(expr)?, factor)),
        }
    }

    fn varies(self, term: &Term) -> bool {
        term.any(&|node| matches!(node.kind(), TermKind::Var(name) if self.kernel.iname(name).is_some()))
    }

    /// A bound that matters only if it is positive, as the end of a loop from 0 does. C's division then serves.
    pub fn count(self, aff: &Aff) -> Result<Term> {
        let aff = self.without_fixed_quotients(aff);
        match aff.as_quotient() {
            Some((numerator, divisor)) => Ok(math(Math::Quotient, self.aff(&numerator)?, int(divisor))),
            None => self.aff(&aff),
        }
    }

    /// Replaces each quotient that has one value here, as `i // 4` has for `0 <= i < 4`.
    fn without_fixed_quotients(self, aff: &Aff) -> Aff {
        let mut simpler = aff.clone();
        for (atom, coefficient) in aff.terms() {
            let Atom::Floor(numerator, divisor) = atom else { continue };
            let quotient = numerator.floor_div(*divisor);
            let new = (self.only_value(&quotient).map(Aff::from))
                .or_else(|| self.of_whole_vector(numerator, *divisor))
                .unwrap_or_else(|| self.without_fixed_quotients(numerator).floor_div(*divisor));
            simpler = simpler + (new - quotient) * *coefficient;
        }
        simpler
    }

    /// A quotient that all the lanes of a vector share, without their variable: `(8*i + lane) // 64` is `i // 8`.
    fn of_whole_vector(self, numerator: &Aff, divisor: i64) -> Option<Aff> {
        let lane = numerator.vars().into_iter().find(|name| self.kernel.tag(name) == Tag::Vec)?;
        let first = numerator.substitute(&|name| (*name == lane).then(|| 0.into())).floor_div(divisor);
        let is_shared = self.only_value(&(numerator.floor_div(divisor) - &first)) == Some(0);
        is_shared.then(|| self.without_fixed_quotients(&first))
    }

    fn only_value(self, quotient: &Aff) -> Option<i64> {
        let question = (quotient.clone(), linked(self.known, quotient.vars(), &|_| true));
        *self.quotients.borrow_mut().entry(question).or_insert_with_key(|(quotient, known)| {
            let greatest = Set::from(known.clone()).max(quotient).ok()??;
            (known.implies(&Constraint::ge(quotient, greatest)) == Ok(true)).then_some(greatest)
        })
    }

    /// A length, stride or other integer formula.
    pub fn formula(self, expr: &Expr) -> Result<Term> {
        let refuse =
            || Diagnostic::error(expr.span, format!("`{expr}` is no integer formula that fits in 32 bits"));
        Ok(match expr.kind() {
            ExprKind::Int(value) => int(i32::try_from(*value).map_err(|_| refuse())?.into()),
            ExprKind::Var(name) => self.variable(name),
            ExprKind::Unary(UnaryOp::Neg, operand) => Sum::default().plus(&self.formula(operand)?, -1).term(),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.formula(left)?, self.formula(right)?);
                match op {
                    BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Pow => {
                        folded(index(TermKind::Binary(*op, left, right)))
                    }
                    BinaryOp::FloorDiv | BinaryOp::Mod => self.division(*op, left, right),
                    _ if op.is_comparison() => test(*op, left, right),
                    _ => return Err(refuse()),
                }
            }
            ExprKind::If { condition, then, otherwise } => folded(index(TermKind::If {
                condition: self.formula(condition)?,
                then: self.formula(then)?,
                otherwise: self.formula(otherwise)?,
            })),
            ExprKind::Call { function, args, .. } => match (function.as_str(), args.as_slice()) {
                ("minimum" | "min", [a, b]) => math(Math::Min, self.formula(a)?, self.formula(b)?),
                ("maximum" | "max", [a, b]) => math(Math::Max, self.formula(a)?, self.formula(b)?),
                _ => return Err(refuse()),
            },
            _ => return Err(refuse()),
        })
    }

    /// A loop variable, a value argument, or a scalar in memory that bounds a loop.
    fn variable(self, name: &Name) -> Term {
        let Some(variable) = self.kernel.variable(name) else { return var(name) };
        let kind = if variable.is_value() {
            TermKind::Var(*name)
        } else {
            let index = if variable.space() == Space::Private {
                Index::Axes(Vec::new())
            } else {
                Index::Flat(int(0))
            };
            TermKind::Load(Place::new(*name, index))
        };
        let term = Term::new(kind, variable.dtype.clone().unwrap_or(Dtype::I32), Span::NONE);
        if term.dtype == Dtype::I32 { term } else { index(TermKind::Cast(term)) }
    }

    /// `//` or `%` on int32, by C's operator where the signs allow it.
    pub fn division(self, op: BinaryOp, left: Term, right: Term) -> Term {
        let at_least =
            |term: &Term, least: i64| to_aff(term).is_some_and(|aff| self.holds(&Constraint::ge(aff, least)));
        if at_least(&right, 1) && at_least(&left, 0) {
            return math(if op == BinaryOp::Mod { Math::Remainder } else { Math::Quotient }, left, right);
        }
        folded(index(TermKind::Binary(op, left, right)))
    }

    /// The guard without the comparisons that are known to hold.
    pub fn needed(self, guard: &Term) -> Term {
        each_conjunct(guard, &|part| as_constraint(part).filter(|it| self.holds(it)).map(|_| truth(true)))
    }

    /// The guard with `first` for `iname` in each comparison that is known to go the same way for both.
    pub fn as_at_first(self, guard: &Term, iname: &Name, first: &Term) -> Term {
        let follows = |from: &Constraint, to: &Constraint| {
            self.known.clone().with(from.clone()).implies(to) == Ok(true)
        };
        each_conjunct(guard, &|part| {
            let shared = substituted(part, &|name| (name == iname).then(|| first.clone()))?;
            let (own, other) = (as_constraint(part)?, as_constraint(&shared)?);
            (follows(&own, &other) && follows(&other, &own)).then_some(shared)
        })
    }

    pub fn any_of(self, set: &Set) -> Result<Term> {
        set.pieces().iter().try_fold(truth(false), |any, piece| {
            Ok(test(BinaryOp::Or, any, self.all_of(piece.constraints())?))
        })
    }

    pub fn all_of(self, constraints: &[Constraint]) -> Result<Term> {
        constraints.iter().try_fold(truth(true), |all, constraint| {
            Ok(test(BinaryOp::And, all, self.comparison(constraint)?))
        })
    }

    /// Loop variables go on the left and nothing is negated: `16 * gid0 + lid0 < n`.
    fn comparison(self, constraint: &Constraint) -> Result<Term> {
        if let Some((multiple, modulus)) = constraint.as_congruence() {
            return Ok(test(BinaryOp::Eq, math(Math::Remainder, self.aff(&multiple)?, int(modulus)), int(0)));
        }
        let whole = self.sum(&constraint.aff)?;
        let side = |sign: i32| {
            let parts = whole.parts.iter().filter(|(_, coefficient)| coefficient.signum() == sign);
            Sum {
                parts: parts.map(|(part, coefficient)| (part.clone(), coefficient.wrapping_abs())).collect(),
                constant: 0,
            }
        };
        let (more, less, constant) = (side(1), side(-1), whole.constant);
        let has_loop = less.parts.iter().any(|(part, _)| self.varies(part));

        let (op, left, right) = if more.parts.is_empty() || has_loop {
            match constant {
                _ if constraint.is_equality => (BinaryOp::Eq, less, Sum { constant, ..more }),
                0.. if !more.parts.is_empty() || !has_loop => (BinaryOp::Le, less, Sum { constant, ..more }),
                _ => (BinaryOp::Lt, less, Sum { constant: constant.wrapping_add(1), ..more }),
            }
        } else {
            match constant {
                _ if constraint.is_equality => {
                    (BinaryOp::Eq, more, Sum { constant: constant.wrapping_neg(), ..less })
                }
                -1 if !less.parts.is_empty() => (BinaryOp::Gt, more, less),
                _ => (BinaryOp::Ge, more, Sum { constant: constant.wrapping_neg(), ..less }),
            }
        };
        Ok(test(op, left.term(), right.term()))
    }
}

/// The guard with what `change` gives in place of each of its conjuncts.
fn each_conjunct(guard: &Term, change: &dyn Fn(&Term) -> Option<Term>) -> Term {
    match guard.kind() {
        TermKind::Binary(BinaryOp::And, left, right) => {
            test(BinaryOp::And, each_conjunct(left, change), each_conjunct(right, change))
        }
        _ => change(guard).unwrap_or_else(|| guard.clone()),
    }
}

fn as_constraint(comparison: &Term) -> Option<Constraint> {
    let TermKind::Binary(op, left, right) = comparison.kind() else { return None };
    let relation = match op {
        BinaryOp::Lt => Constraint::lt,
        BinaryOp::Le => Constraint::le,
        BinaryOp::Gt => Constraint::gt,
        BinaryOp::Ge => Constraint::ge,
        _ => return None,
    };
    Some(relation(to_aff(left)?, to_aff(right)?))
}

/// An int32 term as a quasi-affine function of loop variables and value arguments, if it is one. It must not
/// come from [`Facts::count`].
pub fn to_aff(term: &Term) -> Option<Aff> {
    if term.dtype != Dtype::I32 {
        return None;
    }
    match term.kind() {
        TermKind::Int(_) => term.as_int().map(Aff::from),
        TermKind::Var(name) => Some(Aff::var(name)),
        TermKind::Unary(UnaryOp::Neg, operand) => Some(-to_aff(operand)?),
        TermKind::Binary(op, left, right) => combine(*op, to_aff(left)?, to_aff(right)?),
        TermKind::Math(Math::Quotient, args) => {
            combine(BinaryOp::FloorDiv, to_aff(&args[0])?, to_aff(&args[1])?)
        }
        TermKind::Math(Math::Remainder, args) => combine(BinaryOp::Mod, to_aff(&args[0])?, to_aff(&args[1])?),
        _ => None,
    }
}
