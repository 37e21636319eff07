//! Building int32 and bool terms, with constants folded and like terms collected.

use base::sorting::Sorting;
use base::{Name, Span};
use ir::kernel::{BinaryOp, Dtype, UnaryOp};
use ir::typed::{Math, Term, TermKind};

pub fn int(value: i64) -> Term {
    // Index arithmetic wraps like any other, so a constant that is folded from it wraps too.
    index(TermKind::Int((value as i32).into()))
}

pub fn var(name: &Name) -> Term {
    index(TermKind::Var(*name))
}

pub fn index(kind: TermKind) -> Term {
    Term::new(kind, Dtype::I32, Span::NONE)
}

pub fn truth(value: bool) -> Term {
    Term::new(TermKind::Int(value.into()), Dtype::BOOL, Span::NONE)
}

/// A comparison, `and` or `or`.
pub fn test(op: BinaryOp, left: Term, right: Term) -> Term {
    folded(Term::new(TermKind::Binary(op, left, right), Dtype::BOOL, Span::NONE))
}

pub fn math(function: Math, left: Term, right: Term) -> Term {
    folded(index(TermKind::Math(function, vec![left, right])))
}

pub fn add(left: &Term, right: &Term) -> Term {
    Sum::of(left).plus(right, 1).term()
}

pub fn times(left: &Term, right: &Term) -> Term {
    folded(index(TermKind::Binary(BinaryOp::Mul, left.clone(), right.clone())))
}

pub fn mentions(term: &Term, name: &Name) -> bool {
    term.any(&|node| matches!(node.kind(), TermKind::Var(other) if other == name))
}

/// Multiples of terms that are no sums themselves, in the order in which they were met, and a constant.
#[derive(Clone, Default)]
pub struct Sum {
    pub parts: Vec<(Term, i32)>,
    pub constant: i32,
}

impl Sum {
    pub fn of(term: &Term) -> Sum {
        Sum::default().plus(term, 1)
    }

    pub fn plus(mut self, term: &Term, factor: i32) -> Sum {
        let constant = |term: &Term| term.as_int().map(|value| factor.wrapping_mul(value as i32));
        match term.kind() {
            TermKind::Int(value) => {
                self.constant = self.constant.wrapping_add(factor.wrapping_mul(*value as i32))
            }
            TermKind::Unary(UnaryOp::Neg, operand) => return self.plus(operand, factor.wrapping_neg()),
            TermKind::Binary(BinaryOp::Add, left, right) => {
                return self.plus(left, factor).plus(right, factor);
            }
            TermKind::Binary(BinaryOp::Sub, left, right) => {
                return self.plus(left, factor).plus(right, factor.wrapping_neg());
            }
            TermKind::Binary(BinaryOp::Mul, left, right) if let Some(factor) = constant(left) => {
                return self.plus(right, factor);
            }
            TermKind::Binary(BinaryOp::Mul, left, right) if let Some(factor) = constant(right) => {
                return self.plus(left, factor);
            }
            _ => match self.parts.iter_mut().find(|(other, _)| other == term) {
                Some((_, coefficient)) => *coefficient = coefficient.wrapping_add(factor),
                None => self.parts.push((term.clone(), factor)),
            },
        }
        self
    }

    /// What is added comes before what is subtracted, and the constant last unless it saves a minus sign.
    pub fn term(mut self) -> Term {
        self.parts.retain(|(_, coefficient)| *coefficient != 0);
        self.parts.order_by_key(|(_, coefficient)| *coefficient < 0);
        let binary = |op, left, right| index(TermKind::Binary(op, left, right));
        let scaled = |part: Term, factor: i32| match part.kind() {
            _ if factor == 1 => part,
            TermKind::Binary(BinaryOp::Mul, left, right) => {
                binary(BinaryOp::Mul, binary(BinaryOp::Mul, int(factor.into()), left.clone()), right.clone())
            }
            _ => binary(BinaryOp::Mul, int(factor.into()), part),
        };
        let leads = self.constant > 0 && self.parts.first().is_some_and(|(_, coefficient)| *coefficient < 0);
        let mut sum = leads.then(|| int(std::mem::take(&mut self.constant).into()));
        for (part, coefficient) in self.parts {
            sum = Some(match sum {
                None if coefficient == -1 => index(TermKind::Unary(UnaryOp::Neg, part)),
                None => scaled(part, coefficient),
                Some(sum) if coefficient < 0 => {
                    binary(BinaryOp::Sub, sum, scaled(part, coefficient.wrapping_neg()))
                }
                Some(sum) => binary(BinaryOp::Add, sum, scaled(part, coefficient)),
            });
        }
        match (sum, i64::from(self.constant)) {
            (None, constant) => int(constant),
            (Some(sum), 0) => sum,
            (Some(sum), constant @ ..0) => binary(BinaryOp::Sub, sum, int(-constant)),
            (Some(sum), constant) => binary(BinaryOp::Add, sum, int(constant)),
        }
    }
}

/// The term with values in place of variables, and simplified where that changed it.
pub fn substitute(term: &Term, value: &dyn Fn(&Name) -> Option<Term>) -> Term {
    replaced(term, value).unwrap_or_else(|| term.clone())
}

fn replaced(term: &Term, value: &dyn Fn(&Name) -> Option<Term>) -> Option<Term> {
    if let TermKind::Var(name) = term.kind() {
        return value(name).map(|new| Term::new(new.kind().clone(), term.dtype.clone(), term.span));
    }
    let mut changed = false;
    let new = term.map(&mut |child| {
        replaced(child, value).inspect(|_| changed = true).unwrap_or_else(|| child.clone())
    });
    changed.then(|| folded(new))
}

/// Simplifies the top of a term whose operands are simplified.
pub fn folded(term: Term) -> Term {
    let is_index = |term: &Term| term.dtype == Dtype::I32;
    match term.kind() {
        TermKind::Unary(UnaryOp::Neg, _)
        | TermKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..)
            if is_index(&term) =>
        {
            Sum::of(&term).term()
        }
        TermKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
            let decides = i64::from(*op == BinaryOp::Or);
            match (left.as_int(), right.as_int()) {
                (Some(value), _) => if value == decides { left } else { right }.clone(),
                (_, Some(value)) => if value == decides { right } else { left }.clone(),
                _ => term,
            }
        }
        TermKind::Binary(op, left, right) if op.is_comparison() && is_index(left) => {
            let same = left == right;
            let values = if same { Some((0, 0)) } else { left.as_int().zip(right.as_int()) };
            values.and_then(|(a, b)| op.on_integers(a, b)).map_or(term, |value| truth(value != 0))
        }
        TermKind::Unary(UnaryOp::Not, operand) => operand.as_int().map_or(term, |value| truth(value == 0)),
        TermKind::If { condition, then, otherwise } => match condition.as_int() {
            Some(value) => if value != 0 { then } else { otherwise }.clone(),
            None => term,
        },
        TermKind::Math(Math::Min | Math::Max, args) if is_index(&term) && args[0] == args[1] => {
            args[0].clone()
        }
        TermKind::Binary(..) | TermKind::Math(..) | TermKind::Cast(_)
            if term.children().iter().all(|operand| operand.as_int().is_some()) =>
        {
            Term::folded(term.kind().clone(), term.dtype.clone(), term.span)
        }
        _ => term,
    }
}
