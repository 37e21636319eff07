//! Whether the items of a bag cancel: each operand of one kernel is matched with exactly one of the other.

use base::sets::{Aff, Basic, Constraint, Set, Solved};
use base::sorting::Sorting;
use base::{Name, Prime};

use super::value::{Scope, Value, prime};
use super::{Gap, Prover};
use crate::model::{Instance, Operator, unequal};

/// The most factors whose orders are all tried.
const MAX_FACTORS: usize = 4;

/// `weight` times the product of `factors`, once for each iteration of `ranges`.
#[derive(Clone)]
pub struct Item<'a> {
    pub scope: Scope<'a>,
    pub weight: Weight,
    /// 1 for an item of the first value, -1 for one of the second, and 0 for what is left of one of each.
    sign: i64,
    /// Each with whether it divides.
    factors: Vec<(Value<'a>, bool)>,
    ranges: Vec<Instance<'a>>,
}

#[derive(Clone)]
pub enum Weight {
    Real(f64),
    Whole(Aff),
}

impl Weight {
    pub fn of(value: i64, is_real: bool) -> Self {
        if is_real { Self::Real(value as f64) } else { Self::Whole(value.into()) }
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Real(a), Self::Real(b)) => {
                Some(Self::Real(a * b)).filter(|_| (a * b).is_normal() || *b == 0.0)
            }
            (Self::Whole(a), Self::Whole(b)) => match a.as_constant() {
                Some(factor) => Some(b.clone() * factor),
                None => b.as_constant().map(|factor| a.clone() * factor),
            }
            .filter(|it| !it.overflowed())
            .map(Self::Whole),
            _ => None,
        }
    }

    fn plus(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Real(a), Self::Real(b)) => Some(Self::Real(a + b)),
            (Self::Whole(a), Self::Whole(b)) => Some(Self::Whole(a.clone() + b)),
            _ => None,
        }
    }

    fn opposes(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Real(a), Self::Real(b)) if a * b <= 0.0)
    }

    fn is_zero_on(&self, set: &Set) -> Solved<bool> {
        match self {
            Self::Real(value) => Ok(*value == 0.0),
            Self::Whole(aff) => Ok(!Set::overlap(&[set, &unequal([(aff.clone(), 0.into())])])?),
        }
    }
}

impl<'a> Item<'a> {
    pub fn new(scope: &Scope<'a>, weight: Weight, sign: i64) -> Self {
        Self { scope: scope.clone(), weight, sign, factors: Vec::new(), ranges: Vec::new() }
    }

    pub fn on(&self, scope: Scope<'a>) -> Self {
        Self {
            scope,
            weight: self.weight.clone(),
            sign: self.sign,
            factors: self.factors.clone(),
            ranges: self.ranges.clone(),
        }
    }

    pub fn signed(&self, is_subtracted: bool) -> Self {
        let weight = match &self.weight {
            Weight::Real(value) if is_subtracted => Weight::Real(-value),
            Weight::Whole(aff) if is_subtracted => Weight::Whole(-aff.clone()),
            weight => weight.clone(),
        };
        Self { weight, ..self.clone() }
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }

    pub fn with(mut self, factor: Value<'a>, divides: bool) -> Self {
        self.factors.push((factor, divides));
        self
    }

    pub fn over(mut self, update: Instance<'a>, scope: Scope<'a>) -> Self {
        self.ranges.push(update);
        Self { scope, ..self }
    }

    pub fn ranges_over(&self, update: &Instance) -> bool {
        self.ranges.iter().any(|own| own.access.site == update.access.site)
    }

    /// The same with its primes from the number `old` up moved, to start at `new`.
    fn moved(&self, old: u8, new: u8) -> Solved<Self> {
        let next = new + (self.scope.next - old);
        prime(next)?;
        let moved = |own: Prime| own.number().checked_sub(old).map_or(own, |by| Prime::new(new + by));
        let name = |name: &Name| name.bare().primed(moved(name.prime()));
        let instance = |it: &Instance<'a>| Instance { prime: moved(it.prime), ..*it };
        let factor = |(value, divides): &(Value<'a>, bool)| {
            (
                Value {
                    at: instance(&value.at),
                    reads: value.reads.iter().map(instance).collect(),
                    ..value.clone()
                },
                *divides,
            )
        };
        Ok(Self {
            scope: Scope { set: self.scope.set.renamed(&name), next, ..self.scope.clone() },
            weight: if let Weight::Whole(aff) = &self.weight {
                Weight::Whole(aff.renamed(&name))
            } else {
                self.weight.clone()
            },
            sign: self.sign,
            factors: self.factors.iter().map(factor).collect(),
            ranges: self.ranges.iter().map(instance).collect(),
        })
    }

    /// Its variables in a set, from the prime `first` up.
    fn own_in(&self, set: &Set, first: u8) -> Vec<Name> {
        let mut own = set.vars();
        own.retain(|name| (first..self.scope.next).contains(&name.prime().number()));
        own
    }

    fn without(&self, matched: &Set) -> Solved<Option<Self>> {
        let set = self.scope.set.subtract(matched)?;
        Ok((!set.pieces().is_empty()).then(|| self.on(self.scope.on(set))))
    }
}

impl<'a> Prover<'_, 'a> {
    pub(super) fn cancels(
        &mut self,
        mut items: Vec<Item<'a>>,
        operator: Operator,
        outer: &Scope<'a>,
    ) -> Solved<bool> {
        if operator.is_idempotent() {
            return self.are_all_covered(&items, outer);
        }
        // What is met once goes first, so that it is taken out of what ranges over iterations.
        items.order_by_key(|item| std::cmp::Reverse(item.ranges.len()));
        while let Some(item) = items.pop() {
            let is_real = matches!(item.weight, Weight::Real(_)) && !item.factors.is_empty();
            if !is_real && item.weight.is_zero_on(&item.scope.set)? {
                continue;
            }
            let mut others: Vec<usize> = (0..items.len()).rev().collect();
            // `x - x` is no zero if `x` is infinite.
            others.retain(|&at| {
                !is_real || items[at].sign * item.sign <= 0 || !item.weight.opposes(&items[at].weight)
            });
            others.order_by_key(|&at| {
                let sum = item.weight.plus(&items[at].weight);
                (
                    !sum.is_some_and(|it| it.is_zero_on(&Set::universe()) == Ok(true)),
                    items[at].sign == item.sign,
                )
            });
            let mut found = None;
            for at in others {
                let other = items[at].moved(outer.next, item.scope.next)?;
                if let Some(matched) = self.matched(&item, &other, outer, true)? {
                    found = Some((at, other, matched));
                    break;
                }
            }
            let Some((at, other, matched)) = found else { return Ok(false) };
            let Some(weight) = item.weight.plus(&other.weight) else { return Ok(false) };
            let theirs = matched.project_out(&item.own_in(&matched, outer.next))?;
            let rest =
                other.without(&theirs)?.map(|rest| rest.moved(item.scope.next, outer.next)).transpose()?;
            items.splice(at..=at, rest);
            items.extend(item.without(&item.scope.shadow(&matched)?)?);
            if !weight.is_zero_on(&matched)? {
                items.push(Item {
                    weight,
                    sign: if other.sign == item.sign { item.sign } else { 0 },
                    ..item.on(other.scope.on(matched))
                });
            }
        }
        Ok(true)
    }

    /// Under a minimum and its like it is enough that each operand of either is one of the other.
    fn are_all_covered(&mut self, items: &[Item<'a>], outer: &Scope<'a>) -> Solved<bool> {
        for item in items {
            let mut left = Some(item.clone());
            for other in items.iter().filter(|other| other.sign != item.sign) {
                let Some(own) = &left else { break };
                if let Some(matched) =
                    self.matched(own, &other.moved(outer.next, own.scope.next)?, outer, false)?
                {
                    left = own.without(&own.scope.shadow(&matched)?)?;
                }
            }
            if left.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Some pairs of the two items' iterations in which their factors are equal.
    fn matched(&mut self, a: &Item<'a>, b: &Item<'a>, outer: &Scope<'a>, once: bool) -> Solved<Option<Set>> {
        if a.factors.len() != b.factors.len() {
            return Ok(None);
        }
        let Some(both) = b.scope.within(&a.scope.set)? else { return Ok(None) };
        for order in orders(a.factors.len()) {
            let mut pairs: Vec<_> = a.factors.iter().zip(order.iter().map(|&at| &b.factors[at])).collect();
            if pairs.iter().any(|(x, y)| x.1 != y.1 || x.0.dtype != y.0.dtype) {
                continue;
            }
            // An input is quick to compare, and tells which iterations of the rest to compare.
            pairs.order_by_key(|(x, _)| {
                !self.accesses(&x.0).all(|it| self.contrast.is_never_written(&it.variable))
            });
            let pairs: Vec<[&Value; 2]> = pairs.into_iter().map(|(x, y)| [&x.0, &y.0]).collect();
            for hunch in self.hunches(a, b, &pairs) {
                let Some(scope) = both.within(&hunch.into())? else { continue };
                let Some(matched) = self.where_equal(&pairs, scope)? else { continue };
                if !once || is_one_to_one(&matched, a, b, outer)? {
                    return Ok(Some(matched));
                }
            }
        }
        Ok(None)
    }

    /// Ways to pair the iterations of two items: by their indices, by their counters, or as their inputs say.
    fn hunches(&self, a: &Item<'a>, b: &Item<'a>, pairs: &[[&Value<'a>; 2]]) -> Vec<Basic> {
        let mut hunches = Vec::new();
        if !(a.ranges.is_empty() && b.ranges.is_empty()) {
            let read = |value: &Value<'a>| match self.accesses(value).next() {
                Some(access) => Some(Instance { access, ..value.at }),
                None => value.reads.last().copied().filter(|_| value.term().is_none()),
            };
            let reads = pairs.iter().filter_map(|[x, y]| read(x).zip(read(y)));
            let indices = reads.filter(|(x, y)| x.access.rank == y.access.rank).flat_map(|(x, y)| {
                let known = x.access.cell[..x.access.rank].iter().zip(&y.access.cell);
                known.filter_map(move |(p, q)| Some(Constraint::eq(x.aff(p.as_ref()?), y.aff(q.as_ref()?))))
            });
            hunches.push(indices.collect());
            hunches.extend(a.ranges.last().zip(b.ranges.last()).map(|(x, y)| x.same_point(y)));
        }
        hunches.push(Basic::default());
        hunches.dedup();
        hunches
    }

    fn where_equal(&mut self, pairs: &[[&Value<'a>; 2]], mut scope: Scope<'a>) -> Solved<Option<Set>> {
        for [x, y] in pairs {
            for doubt in self.unequal(x, y, &scope)? {
                if matches!(doubt.gap, Gap::Opaque(_)) {
                    return Ok(None);
                }
                scope.set = scope.set.subtract(&scope.shadow(&doubt.set)?)?;
                if scope.set.pieces().is_empty() {
                    return Ok(None);
                }
            }
        }
        Ok(Some(scope.set))
    }
}

/// Whether no iteration of either item is paired with two of the other.
fn is_one_to_one(matched: &Set, a: &Item, b: &Item, outer: &Scope) -> Solved<bool> {
    for (item, first) in
        [(a, outer.next), (b, a.scope.next)].into_iter().filter(|(it, _)| !it.ranges.is_empty())
    {
        let by = b.scope.next - first;
        prime(item.scope.next + by)?;
        let again = |name: &Name| match (first..item.scope.next).contains(&name.prime().number()) {
            true => name.bare().primed(Prime::new(name.prime().number() + by)),
            false => *name,
        };
        let counters =
            item.ranges.iter().flat_map(Instance::vars).map(|name| (Aff::var(name), Aff::var(again(&name))));
        if Set::overlap(&[matched, &matched.renamed(&again), &unequal(counters)])? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The orders of some factors that are tried: all, if they are few.
fn orders(count: usize) -> Vec<Vec<usize>> {
    if count == 0 || count > MAX_FACTORS {
        return vec![(0..count).collect()];
    }
    let with_last = |order: Vec<usize>| {
        (0..count).rev().map(move |at| [&order[..at], &[count - 1], &order[at..]].concat())
    };
    orders(count - 1).into_iter().flat_map(with_last).collect()
}
