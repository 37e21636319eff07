//! Statements that fold values into their own target, such as `x = x + y`.

use ir::kernel::{BinaryOp, Dtype, Scalar};
use ir::typed::{Effect, Math, Place, Term, TermKind};

/// An operation that is commutative and associative, if floats are taken for real numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Sum,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// An operand, and whether it is subtracted.
pub type Summand = (Term, bool);

/// `target = target ⊕ a ⊕ b`.
#[derive(Clone)]
pub struct Update {
    pub operator: Operator,
    /// Those other than the target.
    pub operands: Vec<Summand>,
    /// Its condition is part of the operation, as in `if x > top: top = x`.
    pub is_choice: bool,
}

impl Operator {
    /// The operator at the top of a term, with its two operands.
    pub fn of(term: &Term) -> Option<(Self, [Summand; 2])> {
        use BinaryOp::{Add, And, BitAnd, BitOr, BitXor, Eq, Le, Lt, Mul, Ne, Or, Sub};
        let both = |operator, a: &Term, b: &Term| Some((operator, [(a.clone(), false), (b.clone(), false)]));
        match term.kind() {
            TermKind::Binary(Sub, a, b) => Some((Self::Sum, [(a.clone(), false), (b.clone(), true)])),
            TermKind::Binary(Add, a, b) => both(Self::Sum, a, b),
            TermKind::Binary(Mul, a, b) => both(Self::Product, a, b),
            TermKind::Binary(BitAnd | And, a, b) => both(Self::And, a, b),
            TermKind::Binary(BitOr | Or, a, b) => both(Self::Or, a, b),
            TermKind::Binary(BitXor, a, b) => both(Self::Xor, a, b),
            TermKind::Math(Math::Min, args) => both(Self::Min, args.first()?, args.get(1)?),
            TermKind::Math(Math::Max, args) => both(Self::Max, args.first()?, args.get(1)?),
            // With no NaN among integers, `a if a < b else b` is their minimum.
            TermKind::If { condition, then, otherwise } if term.dtype.as_scalar()?.is_integer() => {
                let TermKind::Binary(op, a, b) = condition.kind() else { return None };
                let is_less = matches!(op, Lt | Le);
                let is_ordering = op.is_comparison() && !matches!(op, Eq | Ne);
                let takes_left = (a, b) == (then, otherwise);
                if !is_ordering || !(takes_left || (b, a) == (then, otherwise)) {
                    return None;
                }
                both(if is_less == takes_left { Self::Min } else { Self::Max }, a, b)
            }
            _ => None,
        }
    }

    /// The operands of a nest of this operation, or else the term alone.
    pub fn operands(self, term: &Term) -> Vec<Summand> {
        let mut operands = Vec::new();
        flatten(self, (term.clone(), false), &mut operands);
        operands
    }

    /// Whether the order and grouping of its operands can alter a result of this type.
    pub fn rounds(self, dtype: &Dtype) -> bool {
        matches!(self, Self::Sum | Self::Product) && dtype.element().is_none_or(|it| it.real().is_float())
    }

    /// Whether an operand that is taken twice counts once.
    pub fn is_idempotent(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::And | Self::Or)
    }

    /// Whether it leaves any value as it is when this constant is its other operand.
    pub fn ignores(self, term: &Term) -> bool {
        let (Some(number), Some(scalar)) = (term.as_number(), term.dtype.as_scalar()) else { return false };
        let whole = if let TermKind::Int(value) = term.kind() { Some(*value) } else { None };
        let (least, greatest) = scalar.range();
        match self {
            Self::Sum | Self::Or | Self::Xor => (number.re, number.im) == (0.0, 0.0),
            // A complex product with an infinity has a NaN in it, and a minimum with an infinity drops one.
            Self::Product => number.re == 1.0 && !scalar.is_complex(),
            Self::Min => whole == Some(greatest),
            Self::Max => whole == Some(least),
            Self::And => whole == Some(if scalar.is_signed() { -1 } else { greatest }),
        }
    }
}

impl Update {
    /// The statement as an update, if any number of such may run in any order, rounding aside.
    pub fn of(effect: &Effect) -> Option<Self> {
        let [(target, value)] = &effect.stores[..] else { return None };
        let choice = as_choice(effect, target, value);
        let computed = choice.as_ref().unwrap_or(uncast(value));
        let (operator, _) = Operator::of(computed)?;
        let mut operands = operator.operands(computed);
        let own = operands
            .iter()
            .position(|(term, is_subtracted)| !is_subtracted && loads(uncast(term), target))?;
        operands.remove(own);
        let others = effect
            .predicates
            .iter()
            .filter(|_| choice.is_none())
            .chain(operands.iter().map(|(term, _)| term));
        let is_of_element = |it: &Term| matches!(it.kind(), TermKind::Load(own) if (own.variable, &own.index) == (target.variable, &target.index));
        let is_read_again = others.chain(target.index.terms()).any(|term| term.any(&is_of_element));
        let (stored, wide) = (value.dtype.element()?, computed.dtype.element()?);
        let fits = |(term, _): &Summand| {
            let range = uncast(term).dtype.element().filter(|it| it.is_integer()).map(Scalar::range);
            range.is_some_and(|(least, greatest)| {
                let wins_within = if operator == Operator::Min {
                    least >= stored.range().0
                } else {
                    greatest <= stored.range().1
                };
                wins_within && wide.holds(least) && wide.holds(greatest)
            })
        };
        let is_float = |scalar: Scalar| scalar.real().is_float();
        // A conversion after each update must not lose what a later one would use.
        let converts_freely = match operator {
            _ if stored == wide => true,
            _ if [stored, wide].contains(&Scalar::Bool)
                || is_float(stored) != is_float(wide)
                || stored.bytes() > wide.bytes() =>
            {
                false
            }
            Operator::Min | Operator::Max if !is_float(stored) => {
                wide.holds(stored.range().0) && wide.holds(stored.range().1) && operands.iter().all(fits)
            }
            _ => true,
        };
        (!is_read_again && converts_freely).then_some(Self {
            operator,
            operands,
            is_choice: choice.is_some(),
        })
    }
}

/// A conditional store as the minimum or maximum that it is. No device makes the test and the store at once.
fn as_choice(effect: &Effect, target: &Place, value: &Term) -> Option<Term> {
    let [condition] = &effect.predicates[..] else { return None };
    let held = condition.children().into_iter().find(|it| loads(it, target))?.clone();
    let kind = TermKind::If { condition: condition.clone(), then: value.clone(), otherwise: held };
    Some(Term::new(kind, value.dtype.clone(), value.span))
        .filter(|it| !effect.atomic && Operator::of(it).is_some())
}

fn uncast(term: &Term) -> &Term {
    if let TermKind::Cast(operand) = term.kind() { operand } else { term }
}

fn loads(term: &Term, place: &Place) -> bool {
    matches!(term.kind(), TermKind::Load(own) if own == place)
}

fn flatten(operator: Operator, (term, is_subtracted): Summand, operands: &mut Vec<Summand>) {
    match Operator::of(&term).filter(|(own, _)| *own == operator) {
        Some((_, both)) => both
            .into_iter()
            .for_each(|(term, sign)| flatten(operator, (term, sign != is_subtracted), operands)),
        None => operands.push((term, is_subtracted)),
    }
}
