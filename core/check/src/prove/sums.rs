//! A sum, or any operation whose order is free, as a bag of operands.
//!
//! A variable that is updated in a loop holds what it was last set to and the operands of all updates since. So a
//! bag has items that range over iterations, and its size does not depend on the sizes.

use base::sets::{Set, Solved, TooHard};
use base::sorting::Sorting;
use ir::kernel::{BinaryOp, Dtype, Role, Scalar, UnaryOp};
use ir::typed::{Term, TermKind};

use super::cancel::{Item, Weight};
use super::value::{Regrouping, Scope, Value};
use super::{Doubts, Licence, Prover, Rounding};
use crate::model::{CellAccess, Operator, Summand, Update};

/// The most items in one bag.
const MAX_ITEMS: usize = 2_048;
/// The operations that take as much of the stack as the cancelling of one bag.
const BAG_DEPTH: usize = 64;

/// How far loads are replaced by what they see. Both kernels must stop at values that are equal, so each is tried.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    Statement,
    /// Temporaries of the same iteration.
    Scalars,
    /// Updates too, and what they start from.
    Updates,
    /// Any statement that has not been passed, even in a factor.
    All,
}

struct Bag<'a> {
    operator: Operator,
    reach: Reach,
    /// It is one whose order the script has set free, and its terms stay as they are.
    is_declared: bool,
    /// The type of the values that are compared.
    dtype: Dtype,
    items: Vec<Item<'a>>,
    /// For either kernel, the least size of float in which anything is computed.
    precisions: [usize; 2],
    /// The least reach at which it would be another bag.
    further: Option<Reach>,
}

impl<'a> Prover<'_, 'a> {
    /// Integers wrap, so they obey the laws of a ring exactly. Floats need a licence.
    pub(super) fn by_regrouping(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let mut operators: Vec<Operator> =
            [a, b].iter().filter_map(|it| it.term()).flat_map(operators_of).collect();
        operators.retain(|operator| match scope.regrouping {
            Regrouping::All => self.approach.guide.is_some(),
            Regrouping::Others => {
                self.approach.guide.is_some() && !matches!(operator, Operator::Sum | Operator::Product)
            }
            Regrouping::Nothing => false,
        });
        operators.order_by_key(|it| *it as u8);
        operators.dedup();
        for operator in operators {
            let rounds = operator.rounds(&a.dtype);
            let is_declared = self.needs_licence(operator, &a.dtype);
            let scope = &*scope.of_operands(matches!(operator, Operator::Sum | Operator::Product));
            let mut reach = Some(Reach::Statement)
                .filter(|_| !is_declared || a.at.site.is_reduction() || b.at.site.is_reduction());
            let rounding = self.rounding;
            while let Some(own) = reach {
                let mut bag = Bag {
                    operator,
                    reach: own,
                    is_declared,
                    dtype: a.dtype.clone(),
                    items: Vec::new(),
                    precisions: [usize::MAX; 2],
                    further: None,
                };
                for (value, sign) in [(a, 1), (b, -1)] {
                    let start = Item::new(scope, Weight::of(sign, operator == Operator::Sum && rounds), sign);
                    let items = self.expand(value, start, &mut bag, false)?;
                    bag.items.extend(items);
                }
                self.depth += BAG_DEPTH;
                let is_as_precise =
                    self.approach.licence != Licence::Factors || bag.precisions[0] <= bag.precisions[1];
                let cancels =
                    if is_as_precise { self.cancels(bag.items, operator, scope) } else { Ok(false) };
                self.depth -= BAG_DEPTH;
                if cancels? {
                    let kind = if is_declared { Rounding::Reduction } else { Rounding::Algebra };
                    self.rounding = self.rounding.or(rounds.then_some(kind));
                    return Ok(Some(Vec::new()));
                }
                (reach, self.rounding) = (bag.further, rounding);
            }
        }
        Ok(None)
    }

    /// Whether the operator may be regrouped only where the script has set its order free.
    pub(super) fn needs_licence(&self, operator: Operator, dtype: &Dtype) -> bool {
        operator.rounds(dtype) && self.approach.licence == Licence::Declared
    }

    /// The items of `item` times `value`.
    fn expand(
        &mut self,
        value: &Value<'a>,
        item: Item<'a>,
        bag: &mut Bag<'a>,
        in_product: bool,
    ) -> Solved<Vec<Item<'a>>> {
        let Some(term) = value.term().filter(|_| value.load().is_none()) else {
            return self.expand_load(value, item, bag, in_product);
        };
        let is_sum = bag.operator == Operator::Sum;
        bag.note_precision(value);
        // A float that is infinite leaves its mark on a product with zero.
        if bag.operator.ignores(term) && !(in_product && bag.operator.rounds(&value.dtype)) {
            return Ok(Vec::new());
        }
        if is_sum && let Some(weight) = self.weight(value).and_then(|it| item.weight.times(&it)) {
            return Ok(vec![item.weighing(weight)]);
        }
        let mut items = Vec::new();
        let moves_factors = is_sum && self.approach.licence == Licence::Factors;
        match (Operator::of(term), term.kind()) {
            _ if let Some(operands) = bag.operands_of(value, term) => {
                for (operand, is_subtracted) in operands {
                    items.extend(self.expand(
                        &value.with(&operand),
                        item.signed(is_subtracted),
                        bag,
                        in_product,
                    )?);
                }
            }
            // A factor that leaves a sum is applied in the type of another operation.
            (_, TermKind::Cast(operand)) if moves_factors && are_inexact([term, operand]) => {
                items = self.expand(&value.with(operand), item, bag, in_product)?
            }
            (_, TermKind::Cast(operand)) if moves_factors && Operator::Sum.rounds(&term.dtype) => {
                items.push(item.with(value.with(operand), false))
            }
            (_, TermKind::Cast(operand)) if is_sum && widens_a_load(term, operand) => {
                items.push(item.with(value.with(operand), false))
            }
            // The low bits of a sum follow from those of its operands, in whatever wider type it is made.
            (_, TermKind::Cast(operand))
                if is_sum && [term, operand].iter().all(|it| keeps_low_bits(it, &bag.dtype)) =>
            {
                items = self.expand(&value.with(operand), item, bag, in_product)?
            }
            (_, TermKind::Unary(UnaryOp::Neg, operand)) if is_sum => {
                items = self.expand(&value.with(operand), item.signed(true), bag, in_product)?
            }
            (Some((Operator::Product, [(left, _), (right, _)])), _) if is_sum && !bag.is_declared => {
                for item in self.expand(&value.with(&left), item, bag, true)? {
                    items.extend(self.expand(&value.with(&right), item, bag, true)?);
                }
            }
            (_, TermKind::Binary(BinaryOp::Div, left, right)) if is_sum && !bag.is_declared => {
                let divisor = value.with(right);
                let constant = self.constant(&divisor, &item.scope)?.and_then(|it| it.as_number());
                let item = match constant
                    .filter(|it| it.im == 0.0)
                    .and_then(|it| item.weight.times(&Weight::Real(1.0 / it.re)))
                {
                    Some(weight) => item.weighing(weight),
                    None => item.with(divisor, true),
                };
                items = self.expand(&value.with(left), item, bag, true)?;
            }
            _ => match self.choices(value, &item.scope)? {
                // Only a condition that is decided by the counters, or by what is known, divides an item.
                Some(cases) if cases.iter().all(|(_, scope)| scope.facts.len() == item.scope.facts.len()) => {
                    for (value, scope) in cases {
                        items.extend(self.expand(&value, item.on(scope), bag, in_product)?);
                    }
                }
                _ => items.push(item.with(value.clone(), false)),
            },
        }
        if items.len() > MAX_ITEMS { Err(TooHard) } else { Ok(items) }
    }

    fn weight(&self, value: &Value) -> Option<Weight> {
        match value.dtype.as_scalar()? {
            scalar if scalar.is_integer() => self.linear(value).map(Weight::Whole),
            _ => value
                .term()?
                .as_number()
                .filter(|it| it.im == 0.0 && it.re.is_finite())
                .map(|it| Weight::Real(it.re)),
        }
    }

    /// A load, or what one has been found to see.
    fn expand_load(
        &mut self,
        load: &Value<'a>,
        item: Item<'a>,
        bag: &mut Bag<'a>,
        in_product: bool,
    ) -> Solved<Vec<Item<'a>>> {
        bag.note_precision(load);
        let is_updated = self.updates(load, bag).next().is_some();
        // A sum of no terms vanishes from a product, as a zero does not.
        if !(is_updated && in_product)
            && let Some(constant) = self.constant(load, &item.scope)?
        {
            return self.expand(&load.with(&constant), item, bag, in_product);
        }
        if is_updated
            && bag.reaches(if in_product { Reach::All } else { Reach::Updates })
            && let Some(items) = self.expand_updates(load, &item, bag, in_product)?
        {
            return Ok(items);
        }
        let cases = self.sources(load, &item.scope, None)?.unwrap_or_default();
        let opens: Vec<bool> = cases.iter().map(|(source, _)| self.opens(source, bag, in_product)).collect();
        if !opens.contains(&true) {
            return Ok(vec![item.with(load.clone(), false)]);
        }
        let mut items = Vec::new();
        for ((source, scope), opens) in cases.into_iter().zip(opens) {
            match opens {
                true => items.extend(self.expand(
                    &source.unfolded(self.model(source.side)),
                    item.on(scope),
                    bag,
                    in_product,
                )?),
                false => items.push(item.on(scope).with(source, false)),
            }
        }
        Ok(items)
    }

    fn opens(&self, source: &Value<'a>, bag: &mut Bag, in_product: bool) -> bool {
        let (site, write) = (source.at.site, source.at.access);
        if !source.is_stored()
            || source.visits() > 0
            || (write.update.is_some() && !source.is_near && in_product)
        {
            return false;
        }
        let is_scalar = source.is_near && self.model(source.side).is_scratch(write) && write.update.is_none();
        let is_free = !bag.is_declared || site.is_reduction() || site.statement.role == Role::Staging;
        is_free && bag.reaches(if is_scalar { Reach::Scalars } else { Reach::All })
    }

    /// The writes to a load's variable that are updates with the bag's operator.
    fn updates(&self, load: &Value<'a>, bag: &Bag) -> impl Iterator<Item = &'a CellAccess> + use<'a> {
        let (model, operator) = (self.model(load.side), bag.operator);
        let variable = self.accesses(load).next().map(|read| read.variable);
        let uses = variable.into_iter().flat_map(move |variable| model.uses(&variable));
        uses.filter(move |it| it.is_write && it.update == Some(operator))
    }

    /// What a variable was last set to, and the operands of its updates since. `None` if those lead back to it.
    fn expand_updates(
        &mut self,
        load: &Value<'a>,
        item: &Item<'a>,
        bag: &mut Bag<'a>,
        in_product: bool,
    ) -> Solved<Option<Vec<Item<'a>>>> {
        let model = self.model(load.side);
        let Ok(starts) = self.sources(load, &item.scope, Some(bag.operator))? else { return Ok(None) };
        let mut items = Vec::new();
        for (start, scope) in starts {
            let Some(&read) = start.reads.last() else { return Ok(None) };
            for write in self.updates(load, bag).filter(|it| it.variable == read.access.variable) {
                let (inner, prime) = scope.fresh()?;
                let at = model.instance(write, prime);
                let since = if start.is_stored() { start.at.before(&at) } else { Set::universe() };
                let sets = [
                    &inner.set,
                    &at.same_cell(&read).into(),
                    &at.set(&write.domain),
                    &at.before(&read),
                    &since,
                ];
                let inner = inner.on(Set::intersection(&sets)?);
                if inner.set.pieces().is_empty() {
                    continue;
                }
                let has_bounds = write.domain != write.extent;
                let is_followed = !has_bounds
                    || (start.is_near
                        && self.flows(load.side, read.access, None)?.is_some()
                        && self.may_share_bounds(load, &write.domain, &inner));
                let is_free = !bag.is_declared || at.site.is_reduction();
                let is_whole = load.load().is_some_and(|it| it.path == model.store(write).0.path);
                if !(is_followed && is_free && is_whole) || item.ranges_over(&at) {
                    return Ok(None);
                }
                let update = Value { at, is_near: start.is_near && has_bounds, ..start.clone() };
                let Some(operands) = operands(&update) else { return Ok(None) };
                for (operand, is_subtracted) in operands {
                    items.extend(self.expand(
                        &update.with(&operand),
                        item.signed(is_subtracted).over(at, inner.clone()),
                        bag,
                        in_product,
                    )?);
                }
            }
            let is_free = !bag.is_declared || start.at.site.is_reduction();
            let first = start.unfolded(model);
            if !(start.is_stored() && start.visits() == 0 && is_free) {
                items.push(item.on(scope).with(start, false));
            } else if !first.term().is_some_and(|it| bag.operator.ignores(it)) {
                items.extend(self.expand(&first, item.on(scope), bag, in_product)?);
            }
        }
        Ok(Some(items))
    }
}

impl Bag<'_> {
    /// The operands of a term that is the bag's own operation, if it may be taken apart.
    fn operands_of(&self, value: &Value, term: &Term) -> Option<Vec<Summand>> {
        let may_split = !self.is_declared || value.at.site.is_reduction();
        match (Operator::of(term), term.kind()) {
            (Some((operator, operands)), _) if operator == self.operator && may_split => {
                Some(operands.into())
            }
            // An update that is made in a wider float than it is stored in rounds once more, and no operand changes.
            (_, TermKind::Cast(_)) if self.operator == Operator::Sum => float_update(value, term),
            _ => None,
        }
    }

    fn note_precision(&mut self, value: &Value) {
        if let Some(float) = value.dtype.element().map(Scalar::real).filter(|it| it.is_float()) {
            self.precisions[value.side] = self.precisions[value.side].min(float.bytes());
        }
    }

    fn reaches(&mut self, needed: Reach) -> bool {
        if needed > self.reach && self.further.is_none_or(|further| needed < further) {
            self.further = Some(needed);
        }
        needed <= self.reach
    }
}

/// The operators under which a term is more than one item, or has a weight.
fn operators_of(term: &Term) -> Vec<Operator> {
    match (Operator::of(term), term.kind()) {
        (Some((Operator::Product, _)), _) => vec![Operator::Sum, Operator::Product],
        (Some((operator, _)), _) => vec![operator],
        (_, TermKind::Unary(UnaryOp::Neg, _) | TermKind::Binary(BinaryOp::Div, ..)) => vec![Operator::Sum],
        (_, TermKind::Cast(operand)) if [term, operand].iter().all(|it| keeps_low_bits(it, &term.dtype)) => {
            vec![Operator::Sum]
        }
        (_, TermKind::Cast(operand)) if are_inexact([term, operand]) => operators_of(operand),
        _ => Vec::new(),
    }
}

/// The target and the operands of a sum of floats, if this is all that its statement stores.
fn float_update(value: &Value, term: &Term) -> Option<Vec<Summand>> {
    let site = value.at.site;
    let (update, (target, stored)) = (site.update.as_ref()?, site.effect.stores.first()?);
    let own = Term::new(TermKind::Load(target.clone()), stored.dtype.clone(), stored.span);
    let is_float_sum = update.operator == Operator::Sum && update.operator.rounds(&stored.dtype);
    (is_float_sum && stored == term)
        .then(|| [(own, false)].into_iter().chain(update.operands.clone()).collect())
}

/// Whether a conversion is between floats, and at most rounds.
fn are_inexact([cast, operand]: [&Term; 2]) -> bool {
    let [Some(to), Some(from)] = [cast, operand].map(|it| it.dtype.as_scalar()) else { return false };
    to.real().is_float() && from.real().is_float() && (to.is_complex() || !from.is_complex())
}

fn widens_a_load(cast: &Term, operand: &Term) -> bool {
    [cast, operand].iter().all(|it| it.dtype.as_scalar().is_some_and(Scalar::is_float))
        && cast.dtype.bytes() > operand.dtype.bytes()
        && matches!(operand.kind(), TermKind::Load(_) | TermKind::Var(_))
}

fn keeps_low_bits(term: &Term, dtype: &Dtype) -> bool {
    let is_integer = |dtype: &Dtype| dtype.as_scalar().is_some_and(Scalar::is_integer);
    is_integer(&term.dtype) && is_integer(dtype) && term.dtype.bytes() >= dtype.bytes()
}

/// What an update takes in. A sum takes in zero where a condition on data fails.
fn operands(update: &Value) -> Option<Vec<Summand>> {
    let Update { operator, operands, is_choice } = update.at.site.update.as_ref()?;
    let Some(condition) = update.condition().filter(|_| !is_choice) else { return Some(operands.clone()) };
    let guarded = |(then, is_subtracted): &Summand| {
        let otherwise = Term::whole(0, then.dtype.as_scalar()?, then.span);
        let kind = TermKind::If { condition: condition.clone(), then: then.clone(), otherwise };
        Some((Term::new(kind, then.dtype.clone(), then.span), *is_subtracted))
    };
    operands.iter().map(guarded).collect::<Option<_>>().filter(|_| *operator == Operator::Sum)
}
