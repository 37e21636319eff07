//! A maximum and a later sum of exponentials, against one pass that rescales the sum as the maximum grows.
//!
//! The one identity that is trusted is `exp(a - c) = exp(a - b)*exp(b - c)`. It makes the pass's result the sum of
//! `weight*exp(score - maximum)`. That the scores, the weights, their ranges and the maximum are those of the
//! earlier kernel is proved like anything else.

use base::Name;
use base::sets::Solved;
use ir::kernel::{BinaryOp, Dtype, ReduceOp, UnaryOp};
use ir::typed::{Math, Term, TermKind};

use super::counters::apart;
use super::folds::Fold;
use super::recurrence::{Recurrence, Total};
use super::value::{Scope, Value};
use super::{Doubts, Gap, Licence, Prover, Rounding, doubt};

/// A result of one pass.
struct OnePass<'a> {
    reader: Value<'a>,
    /// The reduction of the scores, with the score that its leaf takes.
    scores: (Fold<'a>, Term),
    /// The same for the sum, unless the result is the maximum.
    sum: Option<(Fold<'a>, Product)>,
    /// If the two reductions are apart, the loop that holds both.
    block: Option<Name>,
}

/// A term as `weight*function(score - shift)`.
#[derive(Clone)]
struct Product {
    function: Math,
    score: Term,
    shift: Term,
    weight: Term,
    /// The narrower types through which the exponential goes.
    roundings: Vec<Dtype>,
}

impl<'a> Prover<'_, 'a> {
    /// `None` unless `a` is a load of a maximum or a sum, and `b` of a result of one pass.
    pub(super) fn unequal_rescaled(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        if self.approach.licence != Licence::Rescaling || (a.side, b.side) != (0, 1) {
            return Ok(None);
        }
        let Some(fold) = self.plain_fold(a) else { return Ok(None) };
        if let Some(recurrence) = self.recurrence(b)? {
            let Some(pass) = self.by_blocks(b, recurrence)? else { return Ok(None) };
            return self.unequal_passes(a, &fold, &pass, scope).map(Some);
        }
        let mut doubts = Vec::new();
        for (held, scope) in self.held(b, scope)? {
            let Some(pass) = self.as_tuple(&held) else { return Ok(None) };
            doubts.extend(self.unequal_passes(a, &fold, &pass, &scope)?);
        }
        Ok(Some(doubts))
    }

    fn plain_fold(&self, load: &Value<'a>) -> Option<Fold<'a>> {
        self.fold(load).filter(|it| it.is_plain(self.model(load.side)))
    }

    /// What the statements that a load sees have stored, or else the load.
    fn held(&mut self, load: &Value<'a>, scope: &Scope<'a>) -> Solved<Vec<(Value<'a>, Scope<'a>)>> {
        let cases = self.sources(load, scope, None)?.ok().filter(|it| !it.is_empty());
        let cases = cases.unwrap_or_else(|| vec![(load.clone(), scope.clone())]).into_iter();
        Ok(cases.map(|(value, scope)| (value.unfolded(self.model(load.side)), scope)).collect())
    }

    /// What is subtracted from the scores. Their maximum may have been kept in the narrower type that they all have.
    fn shifts(&mut self, shift: &Value<'a>, scope: &Scope<'a>) -> Solved<Vec<(Value<'a>, Scope<'a>)>> {
        let Some(TermKind::Cast(kept)) = shift.kind() else { return self.held(shift, scope) };
        let mut cases = self.held(&shift.with(kept), scope)?;
        for (value, _) in &mut cases {
            let Some(top) = self.narrowed_maximum(value).filter(|it| it.dtype == shift.dtype) else {
                return Ok(vec![(shift.clone(), scope.clone())]);
            };
            *value = top;
        }
        Ok(cases)
    }

    /// The maximum that a value converts to the 16-bit type from which its terms were widened, and so exactly.
    fn narrowed_maximum(&self, value: &Value<'a>) -> Option<Value<'a>> {
        let TermKind::Cast(top) = value.kind()? else { return None };
        let top = value.with(top);
        let term = self.term_of(top.side, &self.plain_fold(&top).filter(|it| it.op == ReduceOp::Max)?)?;
        let is_widened = matches!(term.kind(), TermKind::Cast(score) if score.dtype == value.dtype);
        (is_widened && value.dtype.as_scalar()?.is_half()).then_some(top)
    }

    /// What the leaf of a maximum or a sum takes in.
    fn term_of(&self, side: usize, fold: &Fold) -> Option<Term> {
        self.model(side).store(fold.leaf).1.children().get(1).map(|&term| term.clone())
    }

    fn as_tuple(&self, load: &Value<'a>) -> Option<OnePass<'a>> {
        let (model, fold) =
            (self.model(1), self.plain_fold(load).filter(|it| it.op == ReduceOp::RescaledSum)?);
        let ((top, raised), (own, update)) =
            (model.site(fold.leaf).effect.stores.first()?, model.store(fold.leaf));
        let sum = match own == top {
            true => None,
            // The new term comes first, and in it the weight.
            false => Some((fold.clone(), products(update.children().first()?).pop()?)),
        };
        let score = (*raised.children().get(1)?).clone();
        Some(OnePass { reader: load.clone(), scores: (fold, score), sum, block: None })
    }

    fn by_blocks(&mut self, load: &Value<'a>, recurrence: Recurrence<'a>) -> Solved<Option<OnePass<'a>>> {
        let Recurrence { block, scores, total } = recurrence;
        let Some(score) = self.term_of(1, &scores) else { return Ok(None) };
        let mut pass =
            OnePass { reader: load.clone(), scores: (scores, score), sum: None, block: Some(block) };
        let Some(Total { terms, function, shift }) = total else { return Ok(Some(pass)) };
        let leaf = Value { at: self.model(1).instance(terms.leaf, load.at.prime), ..load.clone() };
        for product in self.term_of(1, &terms).iter().flat_map(products) {
            let seen = self.seen(&leaf.with(&product.shift))?;
            if product.function == function && seen.is_some_and(|it| it.at.access.site == shift.site) {
                pass.sum = Some((terms, product));
                return Ok(Some(pass));
            }
        }
        Ok(None)
    }

    fn unequal_passes(
        &mut self,
        a: &Value<'a>,
        fold: &Fold<'a>,
        pass: &OnePass<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        let Some((terms, theirs)) = &pass.sum else { return self.unequal_maxima(a, pass, scope) };
        let mut best = None;
        for ours in self.term_of(0, fold).iter().filter(|_| fold.op == ReduceOp::Sum).flat_map(products) {
            if (ours.function, &ours.roundings) != (theirs.function, &theirs.roundings) {
                continue;
            }
            let (mut doubts, inner, [x, y]) = self.paired_terms([(a, fold), (&pass.reader, terms)], scope)?;
            doubts.extend(self.unequal(&x.with(&ours.score), &y.with(&theirs.score), &inner)?);
            doubts.extend(self.unequal(&x.with(&ours.weight), &y.with(&theirs.weight), &inner)?);
            for (top, inner) in self.shifts(&x.with(&ours.shift), &inner)? {
                doubts.extend(self.unequal_maxima(&top, pass, &inner)?);
            }
            doubts.extend(self.uncovered_scores(pass, scope)?);
            if doubts.is_empty() {
                self.rounding = Some(Rounding::Rescaling);
                return Ok(doubts);
            }
            best.get_or_insert(doubts);
        }
        Ok(best.unwrap_or_else(|| doubt(a, &pass.reader, scope, Gap::Operations)))
    }

    /// Where `a` may not be the pass's maximum.
    fn unequal_maxima(&mut self, a: &Value<'a>, pass: &OnePass<'a>, scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        let (fold, (scores, theirs)) = (self.plain_fold(a).filter(|it| it.op == ReduceOp::Max), &pass.scores);
        let Some((ours, fold)) = fold.and_then(|it| Some((self.term_of(0, &it)?, it))) else {
            return Ok(doubt(a, &pass.reader, scope, Gap::Operations));
        };
        let (mut doubts, inner, [x, y]) = self.paired_terms([(a, &fold), (&pass.reader, scores)], scope)?;
        doubts.extend(self.unequal(&x.with(&ours), &y.with(theirs), &inner)?);
        Ok(doubts)
    }

    /// Where a block's maximum may leave out a score of its sum. The exponential of that could overflow.
    fn uncovered_scores(&mut self, pass: &OnePass<'a>, scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        let OnePass { reader, scores: (scores, score), sum: Some((terms, product)), block: Some(block) } =
            pass
        else {
            return Ok(Vec::new());
        };
        let (mut doubts, inner, [x, y]) = self.paired_terms([(reader, scores), (reader, terms)], scope)?;
        doubts.extend(apart(&x, &y, &inner, &x.at.differ(&y.at, [block]), Gap::Operations)?);
        doubts.extend(self.unequal(&x.with(score), &y.with(&product.score), &inner)?);
        Ok(doubts)
    }
}

/// The ways in which a term is proportional to the exponential of a difference, from left to right.
fn products(term: &Term) -> Vec<Product> {
    let Some(scalar) = term.dtype.as_scalar().filter(|it| it.is_float()) else { return Vec::new() };
    let one = Term::whole(1, scalar, term.span);
    let is_one = |it: &Term| matches!(it.kind(), TermKind::Float(1.0));
    // The products of one operand, each with the term that its weight makes in that operand's place.
    let through = |operand: &Term, kind: &dyn Fn(Term) -> TermKind, with_one: Option<&Term>| {
        let mut all = products(operand);
        for Product { weight, .. } in &mut all {
            let plain = with_one.filter(|_| is_one(weight)).cloned();
            *weight = plain.unwrap_or_else(|| Term::new(kind(weight.clone()), term.dtype.clone(), term.span));
        }
        all
    };
    match term.kind() {
        TermKind::Math(function @ (Math::Exp | Math::Exp2), args) => match args.first().map(Term::kind) {
            Some(TermKind::Binary(BinaryOp::Sub, score, shift)) => {
                let (score, shift) = (score.clone(), shift.clone());
                vec![Product { function: *function, score, shift, weight: one, roundings: Vec::new() }]
            }
            _ => Vec::new(),
        },
        TermKind::Binary(BinaryOp::Mul, left, right) => [(left, right), (right, left)]
            .into_iter()
            .flat_map(|(own, other)| {
                through(own, &|it| TermKind::Binary(BinaryOp::Mul, it, other.clone()), Some(other))
            })
            .collect(),
        TermKind::Binary(BinaryOp::Div, left, right) => {
            through(left, &|it| TermKind::Binary(BinaryOp::Div, it, right.clone()), None)
        }
        TermKind::Unary(UnaryOp::Neg, operand) => {
            through(operand, &|it| TermKind::Unary(UnaryOp::Neg, it), None)
        }
        TermKind::If { condition, then, otherwise } if matches!(otherwise.kind(), TermKind::Float(0.0)) => {
            through(
                then,
                &|then| TermKind::If { condition: condition.clone(), then, otherwise: otherwise.clone() },
                None,
            )
        }
        TermKind::Cast(operand) => {
            let mut all = through(operand, &TermKind::Cast, Some(&one));
            if term.dtype.bytes() <= operand.dtype.bytes() {
                all.iter_mut().for_each(|it| it.roundings.push(term.dtype.clone()));
            }
            all
        }
        _ => Vec::new(),
    }
}
