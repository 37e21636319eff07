//! Building int32 and bool terms, with constants folded and like terms collected.

use base::sorting::Sorting;
use base::{Name, Span};
use ir::kernel::{BinaryOp, Dtype, UnaryOp};
use ir::typed::{Math, Place, Term, TermKind};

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

pub fn load(place: Place) -> Term {
    index(TermKind::Load(place))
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
        self.add(term, factor, &mut |_| None);
        self
    }

    /// Adds a multiple of a term, with what `change` gives in place of each part. Returns whether it gave any.
    fn add(&mut self, term: &Term, factor: i32, change: &mut dyn FnMut(&Term) -> Option<Term>) -> bool {
        let constant = |term: &Term| term.as_int().map(|value| factor.wrapping_mul(value as i32));
        match term.kind() {
            TermKind::Int(value) => {
                self.constant = self.constant.wrapping_add(factor.wrapping_mul(*value as i32))
            }
            TermKind::Unary(UnaryOp::Neg, operand) => {
                return self.add(operand, factor.wrapping_neg(), change);
            }
            TermKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
                let signed = if *op == BinaryOp::Add { factor } else { factor.wrapping_neg() };
                return self.add(left, factor, change) | self.add(right, signed, change);
            }
            TermKind::Binary(BinaryOp::Mul, left, right) if let Some(factor) = constant(left) => {
                return self.add(right, factor, change);
            }
            TermKind::Binary(BinaryOp::Mul, left, right) if let Some(factor) = constant(right) => {
                return self.add(left, factor, change);
            }
            _ if let Some(new) = change(term) => {
                self.add(&new, factor, &mut |_| None);
                return true;
            }
            _ => match self.parts.iter_mut().find(|(other, _)| other == term) {
                Some((_, coefficient)) => *coefficient = coefficient.wrapping_add(factor),
                None => self.parts.push((term.clone(), factor)),
            },
        }
        false
    }

    pub fn as_constant(&self) -> Option<i32> {
        self.parts.iter().all(|(_, coefficient)| *coefficient == 0).then_some(self.constant)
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

/// The term with values in place of variables, and simplified where that changed it. `None` if it has none of them.
pub fn substituted(term: &Term, value: &dyn Fn(&Name) -> Option<Term>) -> Option<Term> {
    match term.kind() {
        TermKind::Var(name) => value(name).map(|mut new| {
            (new.dtype, new.span) = (term.dtype.clone(), term.span);
            new
        }),
        _ if is_sum(term) => {
            let mut sum = Sum::default();
            sum.add(term, 1, &mut |part| in_part(part, value)).then(|| sum.term())
        }
        _ => in_part(term, value),
    }
}

/// The same for a part of a sum, so that the sum is built once and not at each of its levels.
fn in_part(part: &Term, value: &dyn Fn(&Name) -> Option<Term>) -> Option<Term> {
    match part.kind() {
        TermKind::Var(name) => value(name),
        _ => part.revised(&mut |child| substituted(child, value)).map(folded),
    }
}

fn is_sum(term: &Term) -> bool {
    use BinaryOp::{Add, Mul, Sub};
    term.dtype == Dtype::I32
        && matches!(term.kind(), TermKind::Unary(UnaryOp::Neg, _) | TermKind::Binary(Add | Sub | Mul, ..))
}

/// Simplifies the top of a term whose operands are simplified.
pub fn folded(term: Term) -> Term {
    let is_index = |term: &Term| term.dtype == Dtype::I32;
    match term.kind() {
        _ if is_sum(&term) => Sum::of(&term).term(),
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
            term.simpler().unwrap_or(term)
        }
        _ => term,
    }
}
