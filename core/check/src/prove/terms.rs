//! Comparing two values, operation by operation.

use base::budget;
use base::sets::{Solved, TooHard};
use base::sorting::Sorting;
use ir::kernel::{BinaryOp, Dtype, Scalar};
use ir::typed::{Complex, Math, Term, TermKind};

use super::value::{Scope, Shape, Value};
use super::{Doubts, Gap, Licence, Prover, Rounding, doubt};
use crate::model::Operator;

/// The most operations and loads, one inside another, that a comparison goes through.
const MAX_DEPTH: usize = 1_600;

type Rule<'c, 'a> = fn(&mut Prover<'c, 'a>, &Value<'a>, &Value<'a>, &Scope<'a>) -> Solved<Option<Doubts<'a>>>;

impl<'c, 'a> Prover<'c, 'a> {
    /// Where in `scope` the two are not proved equal.
    pub(super) fn unequal(&mut self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        if self.depth >= MAX_DEPTH || !budget::affords_solving(8) {
            return Err(TooHard);
        }
        self.depth += 1;
        let found = if a.side <= b.side { self.compare(a, b, scope) } else { self.compare(b, a, scope) };
        self.depth -= 1;
        found
    }

    fn compare(&mut self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        if a.dtype != b.dtype {
            return Ok(doubt(a, b, scope, Gap::Operations));
        }
        if (a.side, a.frame()) == (b.side, b.frame()) && a.term().is_some() && a.term() == b.term() {
            return Ok(Vec::new());
        }
        // A choice is made before the other value is followed, since one branch may be just that value.
        for (choice, other) in [(a, b), (b, a)] {
            if (other.load().is_some() || other.is_stored())
                && let Some(cases) = self.choices(choice, scope)?
            {
                let doubts = self.unequal_cases(&cases, other)?;
                if doubts.is_empty() || choice.term().and_then(Operator::of).is_none() {
                    return Ok(doubts);
                }
            }
        }
        // So is a conversion that undoes another, and a factor beside the sum that it has left.
        if [a, b].iter().any(|it| it.load().is_some() || it.is_stored()) {
            let rules: [Rule; 2] = [Self::by_conversions, Self::by_regrouping];
            let count = if self.approach.licence == Licence::Factors && a.load().is_some() { 2 } else { 1 };
            let rounding = self.rounding;
            if self.by_first_of(&rules[..count], a, b, scope)?.is_some_and(|it| it.is_empty()) {
                return Ok(Vec::new());
            }
            self.rounding = rounding;
        }
        if a.load().is_some() || b.load().is_some() {
            return self.unequal_loads(a, b, scope);
        }
        if matches!(a.shape, Shape::Unwritten) || matches!(b.shape, Shape::Unwritten) {
            return self.unequal_unwritten(a, b, scope);
        }
        if a.is_stored() || b.is_stored() {
            return self.unequal_stored(a, b, scope);
        }
        if let (Shape::Input(_), Shape::Input(_)) = (&a.shape, &b.shape) {
            return self.unequal_inputs(a, b, scope);
        }
        self.unequal_operations(a, b, scope)
    }

    fn unequal_operations(&mut self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        let rules: [Rule; 8] = [
            Self::by_counters,
            Self::by_operands,
            Self::by_branches,
            Self::by_quotients,
            Self::by_constants,
            Self::by_conversions,
            Self::by_identities,
            Self::by_regrouping,
        ];
        Ok(self.by_first_of(&rules, a, b, scope)?.unwrap_or_else(|| doubt(a, b, scope, Gap::Operations)))
    }

    /// Tries one rule after another. Each gives `None` if it does not apply.
    fn by_first_of(
        &mut self,
        rules: &[Rule<'c, 'a>],
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let (mut first, rounding) = (None, self.rounding);
        for rule in rules {
            match rule(self, a, b, scope)? {
                Some(doubts) if doubts.is_empty() => return Ok(Some(doubts)),
                found => (first, self.rounding) = (first.or(found.map(|it| (it, self.rounding))), rounding),
            }
        }
        Ok(first.map(|partial| self.kept(partial)))
    }

    /// What a try has left in doubt. The rest may be relied on, and with it any rounding that it needed.
    fn kept(&mut self, (doubts, rounding): (Doubts<'a>, Option<Rounding>)) -> Doubts<'a> {
        self.rounding = rounding;
        doubts
    }

    /// The same operation on equal operands, which may change places if it commutes.
    fn by_operands(&mut self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<Option<Doubts<'a>>> {
        let (Some(x), Some(y)) = (a.term(), b.term()) else { return Ok(None) };
        if let (TermKind::Var(p), TermKind::Var(q)) = (x.kind(), y.kind()) {
            let first = |side: usize, name| Some(self.model(side).kernel().variable(name)?.first_name());
            return Ok((first(a.side, p).is_some() && first(a.side, p) == first(b.side, q)).then(Vec::new));
        }
        let (x, y) = (&as_extreme(x), &as_extreme(y));
        // A factor that has left a sum stands right where the sum is read.
        let is_operand = self.approach.licence != Licence::Factors
            && Operator::of(x).is_some_and(|(it, _)| {
                matches!(it, Operator::Sum | Operator::Product) && !self.needs_licence(it, &a.dtype)
            });
        let scope = &*scope.of_operands(is_operand);
        let (mut best, rounding): (Option<(Doubts, _)>, _) = (None, self.rounding);
        for (ours, theirs) in alignments(x, y) {
            let mut doubts = Vec::new();
            self.rounding = rounding;
            for (p, q) in ours.iter().zip(&theirs) {
                doubts.extend(self.unequal(&a.with(p), &b.with(q), scope)?);
                if is_unlike(&doubts, scope) {
                    break;
                }
            }
            if doubts.is_empty() {
                return Ok(Some(doubts));
            }
            if best.as_ref().is_none_or(|(best, _)| is_unlike(best, scope) && !is_unlike(&doubts, scope)) {
                best = Some((doubts, self.rounding));
            }
        }
        Ok(best.map(|partial| self.kept(partial)))
    }

    /// A conversion that keeps every value may be left out, even if a temporary lies between it and the next.
    fn by_conversions(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        for (cast, other) in [(a, b), (b, a)] {
            let Some(TermKind::Cast(operand)) = cast.kind() else { continue };
            let mut cases = Vec::new();
            for (inner, scope) in self.opened(&cast.with(operand), scope)? {
                // The conversion of a choice is a choice of conversions.
                if let Some(TermKind::If { condition, then, otherwise }) = inner.kind() {
                    let [then, otherwise] = [then, otherwise]
                        .map(|it| Term::new(TermKind::Cast(it.clone()), cast.dtype.clone(), it.span));
                    let choice = Term::new(
                        TermKind::If { condition: condition.clone(), then, otherwise },
                        cast.dtype.clone(),
                        condition.span,
                    );
                    cases.push(Some((inner.with(&choice), scope)));
                    continue;
                }
                let first = inner
                    .kind()
                    .and_then(|kind| if let TermKind::Cast(first) = kind { Some(first) } else { None });
                let first = first.filter(|first| may_be_skipped(&first.dtype, &inner.dtype, &cast.dtype));
                cases.push(first.map(|first| (inner.with(&first.cast(&cast.dtype)), scope)));
            }
            if let Some(cases) = cases.into_iter().collect::<Option<Vec<_>>>() {
                return self.unequal_cases(&cases, other).map(Some);
            }
        }
        Ok(None)
    }

    /// `x + 0`, `x*1` and `x/4` have other spellings that give the same value.
    fn by_identities(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        if self.approach.guide.is_none() {
            return Ok(None);
        }
        for (value, other) in [(a, b), (b, a)] {
            let Some(term) = value.term() else { continue };
            if let Some(product) = as_product(term) {
                return self.unequal(&value.with(&product), other, scope).map(Some);
            }
            let Some((operator, [(left, _), (right, is_subtracted)])) = Operator::of(term) else { continue };
            // A float zero turns -0 into 0.
            if operator == Operator::Sum && operator.rounds(&value.dtype) && self.contrast.tells_zeros_apart()
            {
                continue;
            }
            for (neutral, kept) in
                [(&right, &left), (&left, &right)].into_iter().take(2 - usize::from(is_subtracted))
            {
                if self.constant(&value.with(neutral), scope)?.is_some_and(|it| operator.ignores(&it)) {
                    return self.unequal(&value.with(kept), other, scope).map(Some);
                }
            }
        }
        Ok(None)
    }

    pub(super) fn unequal_cases(
        &mut self,
        cases: &[(Value<'a>, Scope<'a>)],
        other: &Value<'a>,
    ) -> Solved<Doubts<'a>> {
        let mut doubts = Vec::new();
        for (value, scope) in cases {
            doubts.extend(self.unequal(value, other, scope)?);
        }
        Ok(doubts)
    }
}

/// Whether nothing is proved anywhere in the scope.
fn is_unlike(doubts: &Doubts, scope: &Scope) -> bool {
    doubts.iter().any(|doubt| doubt.set == scope.set)
}

/// The ways in which two terms are one operation, each as its operands in either.
fn alignments(x: &Term, y: &Term) -> Vec<(Vec<Term>, Vec<Term>)> {
    use BinaryOp::{Add, And, BitAnd, BitOr, BitXor, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or};
    let operands = |term: &Term| term.children().into_iter().cloned().collect::<Vec<_>>();
    let (is_straight, is_crossed) = match (x.kind(), y.kind()) {
        (TermKind::Int(_) | TermKind::Complex(..), _) => (x == y, false),
        (TermKind::Float(p), TermKind::Float(q)) => (p.to_bits() == q.to_bits(), false),
        (TermKind::Unary(p, _), TermKind::Unary(q, _)) => (p == q, false),
        (TermKind::Binary(p, ..), TermKind::Binary(q, ..)) => {
            let commutes = matches!(p, Add | Mul | BitAnd | BitOr | BitXor | And | Or | Eq | Ne);
            (p == q, (p == q && commutes) || matches!((p, q), (Lt, Gt) | (Gt, Lt) | (Le, Ge) | (Ge, Le)))
        }
        (TermKind::Math(p, _), TermKind::Math(q, _)) => {
            (p == q, p == q && matches!(p, Math::Min | Math::Max | Math::Fma))
        }
        (TermKind::Field(_, p), TermKind::Field(_, q)) => (p == q, false),
        (TermKind::Cast(_), TermKind::Cast(_)) | (TermKind::Vector(_), TermKind::Vector(_)) => (true, false),
        _ => (false, false),
    };
    let (ours, theirs) = (operands(x), operands(y));
    let mut ways = Vec::new();
    if ours.len() == theirs.len() {
        ways.extend(is_straight.then(|| (ours.clone(), theirs.clone())));
        ways.extend(is_crossed.then(|| {
            let mut crossed = theirs;
            crossed.swap(0, 1);
            (ours, crossed)
        }));
    }
    // To refute the wrong one can be dear, so operands of like size go first.
    ways.order_by_key(|(ours, theirs)| ours.iter().zip(theirs).filter(|(p, q)| p.size() != q.size()).count());
    ways
}

/// The term, with a choice of the lesser or greater of two integers as the function that it is.
fn as_extreme(term: &Term) -> Term {
    let (function, operands) = match Operator::of(term) {
        Some((Operator::Min, operands)) => (Math::Min, operands),
        Some((Operator::Max, operands)) => (Math::Max, operands),
        _ => return term.clone(),
    };
    Term::new(TermKind::Math(function, operands.map(|(it, _)| it).into()), term.dtype.clone(), term.span)
}

/// Whether a conversion by way of a type that holds every value is the same as a direct one.
fn may_be_skipped(from: &Dtype, through: &Dtype, to: &Dtype) -> bool {
    if !from.converts_directly(to) {
        return false;
    }
    let [Some(from), Some(through), Some(to)] = [from, through, to].map(Dtype::element) else { return false };
    let holds = |wide: Scalar| [from.range().0, from.range().1].iter().all(|&end| wide.holds(end));
    match (from.real().is_float(), through.real().is_float()) {
        (true, true) => from.is_complex() == through.is_complex() && from.bytes() <= through.bytes(),
        (false, false) => holds(through),
        // A float does not wrap on its way to a narrower integer.
        (false, true) => {
            through.is_float() && 2 * from.bytes() <= through.bytes() && (to.is_float() || holds(to))
        }
        (true, false) => false,
    }
}

/// A quotient by a power of two, whose reciprocal is exact.
fn as_product(term: &Term) -> Option<Term> {
    let TermKind::Binary(BinaryOp::Div, dividend, divisor) = term.kind() else { return None };
    let TermKind::Float(divisor) = *divisor.kind() else { return None };
    let is_exact = (-60..=60).any(|exponent| divisor.abs() == 2f64.powi(exponent));
    let reciprocal = Term::number(Complex::new(1.0 / divisor, 0.0), term.dtype.as_scalar()?, term.span);
    is_exact.then(|| {
        Term::new(
            TermKind::Binary(BinaryOp::Mul, dividend.clone(), reciprocal),
            term.dtype.clone(),
            term.span,
        )
    })
}
