//! Reductions that no step has touched since they were realised. Their loops, trees and scans are trusted to fold
//! each term once, so two are equal if they have the same terms, in an order that their operation allows.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set, Solved};
use base::sorting::Sorting;
use ir::kernel::{ReduceOp, Role, Space, Variable};
use ir::typed::TermKind;

use super::counters::apart;
use super::value::{Scope, Value};
use super::{Doubts, Gap, Prover, Rounding, doubt, iterations};
use crate::model::{CellAccess, Instance, Model, Operator, Reading, Site, data_in, lexicographic, unequal};

/// A reduction, with those of the same kind that are nested in it.
#[derive(Clone)]
pub(super) struct Fold<'a> {
    pub op: ReduceOp,
    /// The write by which the innermost takes in a term. It is to the result that is asked for.
    pub leaf: &'a CellAccess,
    /// Outermost first.
    levels: Vec<Level>,
    /// The terms' own coordinates.
    point: &'a [(Name, Aff)],
    /// The iname along which it is a scan. A result then takes the terms of that one's earlier iterations too.
    sweep: Option<Name>,
}

#[derive(Clone, PartialEq)]
struct Level {
    /// What orders its operands, in the variables of the leaf.
    key: Vec<Aff>,
    /// The length of the axis along which work-items combine them as a tree.
    tree: Option<i64>,
}

impl<'a> Prover<'_, 'a> {
    /// `None` unless both are loads of such reductions' results.
    pub(super) fn unequal_folds(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let (Some(x), Some(y)) = (self.fold(a), self.fold(b)) else { return Ok(None) };
        let models = [a, b].map(|it| self.model(it.side));
        // A loop bound from data is one variable, so it must not stand for that of another iteration already.
        let is_taken = |side: usize, fold: &Fold| {
            data_in(models[side].kernel(), &fold.leaf.domain).iter().any(|it| scope.set.mentions(it))
        };
        if (!a.is_near && is_taken(0, &x)) || (!b.is_near && is_taken(1, &y)) {
            return Ok(None);
        }
        let names = |fold: &Fold| fold.point.iter().map(|(name, _)| *name).collect::<Vec<_>>();
        let results = |side: usize, fold: &Fold| {
            models[side].site(fold.leaf).effect.stores.iter().map(|it| it.0.variable).collect::<Vec<_>>()
        };
        let (ours, theirs) = (results(0, &x), results(1, &y));
        let place = |results: &[Name], fold: &Fold| results.iter().position(|it| *it == fold.leaf.variable);
        if (x.op, names(&x), place(&ours, &x)) != (y.op, names(&y), place(&theirs, &y)) {
            return Ok(Some(doubt(a, b, scope, Gap::Operations)));
        }
        let (inner, first) = scope.fresh()?;
        let (mut inner, second) = inner.fresh()?;
        let leaves = [models[0].instance(x.leaf, first), models[1].instance(y.leaf, second)];
        let terms = [x.terms(models[0], &a.at, &leaves[0]), y.terms(models[1], &b.at, &leaves[1])];
        let matched = Set::from(x.matches(&leaves[0], &y, &leaves[1]));
        inner.set = scope.set.and(&matched).and(&terms[0]).and(&terms[1]);

        let is_kept = a.at.prime == b.at.prime
            && self.contrast.has_same_iterations(leaves[0].site, leaves[1].site)
            && self.contrast.has_same_iterations(a.at.site, b.at.site)
            && (&x.levels, &x.leaf.domain) == (&y.levels, &y.leaf.domain);
        let mut doubts = Vec::new();
        if !is_kept {
            let folds = [
                Side { reader: a, fold: &x, leaf: leaves[0], model: models[0] },
                Side { reader: b, fold: &y, leaf: leaves[1], model: models[1] },
            ];
            doubts = unmatched(&folds, scope, &inner)?;
            doubts.extend(self.misordered(&folds, &inner)?);
        }
        let values = [(a, leaves[0]), (b, leaves[1])].map(|(reader, at)| Value { at, ..reader.clone() });
        if a.side != b.side && self.are_tied(&values[0], &values[1], &inner)? {
            inner.ties.push([values[0].frame(), values[1].frame()]);
            inner.shares_bounds = true;
        }
        doubts.extend(self.unequal_bounds(&values, &inner)?);
        let [first, second] = values.each_ref().map(Value::frame);
        inner
            .holes
            .extend(ours.iter().zip(&theirs).map(|(ours, theirs)| [(*ours, first), (*theirs, second)]));
        for results in ours.iter().zip(&theirs) {
            let write = |value: &Value<'a>, result: &Name| {
                let mut accesses = self.model(value.side).accesses_at(value.at.access.site).iter();
                let access =
                    accesses.find(|it| it.is_write && it.variable == *result).unwrap_or(value.at.access);
                Value { at: Instance { access, ..value.at }, ..value.clone() }
            };
            doubts.extend(
                self.unequal_effects(&[write(&values[0], results.0), write(&values[1], results.1)], &inner)?,
            );
        }
        Ok(Some(doubts))
    }

    /// Pairs the terms of two reductions by their coordinates. Gives the terms that have no one partner, and the
    /// scope of a pair with its two iterations.
    pub(super) fn paired_terms(
        &self,
        ends: [(&Value<'a>, &Fold<'a>); 2],
        scope: &Scope<'a>,
    ) -> Solved<(Doubts<'a>, Scope<'a>, [Value<'a>; 2])> {
        let (inner, first) = scope.fresh()?;
        let (mut inner, second) = inner.fresh()?;
        let sides = [(ends[0], first), (ends[1], second)].map(|((reader, fold), prime)| {
            let model = self.model(reader.side);
            Side { reader, fold, leaf: model.instance(fold.leaf, prime), model }
        });
        inner.set =
            inner.set.and(&sides[0].fold.matches(&sides[0].leaf, sides[1].fold, &sides[1].leaf).into());
        for side in &sides {
            inner.set = inner.set.and(&side.fold.terms(side.model, &side.reader.at, &side.leaf));
        }
        let doubts = unmatched(&sides, scope, &inner)?;
        Ok((doubts, inner, sides.map(|side| Value { at: side.leaf, ..side.reader.clone() })))
    }

    pub(super) fn fold(&self, load: &Value<'a>) -> Option<Fold<'a>> {
        let (model, mut result) =
            (self.model(load.side), load.load().filter(|it| it.path.is_empty())?.variable);
        let kind = |name: &Name| model.kernel().variable(name)?.temporary()?.accumulator;
        let is_scan = |name: &Name| {
            model.kernel().variable(name).and_then(Variable::temporary).is_some_and(|it| it.is_scan)
        };
        let op = kind(&result).filter(|_| self.contrast.is_folded(&result))?;
        // Only the statement that holds a reduction sees its whole result.
        (!load.at.site.statement.writes(&result)).then_some(())?;
        let (mut updates, mut reader) = (Vec::new(), load.at.site);
        let leaf = loop {
            let takes = |write: &&CellAccess| {
                let statement = &model.site(write).statement;
                let mut inner = None;
                model.store(write).1.walk(&mut |term| {
                    inner =
                        inner.or(term.name_read().filter(|it| kind(it).is_some() && !statement.writes(it)))
                });
                statement.role == Role::Accumulate || inner.is_some_and(|it| !is_scan(&it))
            };
            let update = model.uses(&result).filter(|it| it.is_write).find(takes)?;
            let site = model.site(update);
            (model.store(update).1.dtype == load.dtype).then_some(())?;
            updates.push((reader, site, model.kernel().variable(&result)?));
            if site.statement.role == Role::Accumulate {
                break update;
            }
            // The inner reduction's results come in the order of the outer one's.
            let place = site.effect.stores.iter().position(|it| it.0.variable == result)?;
            let mut reads = model.accesses_at(update.site).iter().filter(|it| kind(&it.variable) == Some(op));
            let inner = reads.rfind(|it| !it.is_write && !site.statement.writes(&it.variable))?;
            let start = model.site(model.uses(&inner.variable).find(|it| it.is_write)?);
            (result, reader) = (start.effect.stores.get(place)?.0.variable, site);
        };
        let site = model.site(leaf);
        let level = |(reader, update, accumulator): &(&Site, &Site, &Variable)| {
            let has = |site: &Site, iname: &Name| model.coordinates(site).iter().any(|(own, _)| own == iname);
            let mut own: Vec<_> = model
                .coordinates(site)
                .iter()
                .filter(|(it, _)| has(update, it) && !has(reader, it))
                .collect();
            own.order_by_key(|(iname, _)| site.place.loops.iter().position(|it| it.iname == *iname));
            let length = accumulator.axes.last().and_then(|axis| axis.length.as_ref()?.as_int());
            let is_tree = own.iter().any(|(iname, _)| model.kernel().tag(iname).is_hardware());
            Level {
                key: own.into_iter().map(|(_, value)| value.clone()).collect(),
                tree: length.filter(|_| is_tree),
            }
        };
        let mut levels: Vec<Level> = updates.iter().map(level).collect();
        let (_, outermost, accumulator) = *updates.first()?;
        let mut sweep = None;
        if accumulator.temporary()?.is_scan {
            let write = model
                .uses(&accumulator.name)
                .find(|it| it.is_write && std::ptr::eq(model.site(it), outermost))?;
            let axis = write
                .indices
                .last()?
                .as_ref()?
                .vars()
                .into_iter()
                .find(|it| site.place.items.contains(it))?;
            sweep = Some(model.iname_on(site, &axis));
            levels.insert(
                0,
                Level { key: vec![Aff::var(axis)], tree: accumulator.axes.last()?.length.as_ref()?.as_int() },
            );
        }
        // The coordinates of the statement that holds it come first, but for those along a sweep.
        let around = site.point.iter().take(load.at.site.point.len());
        let point =
            &site.point[around.take_while(|(name, _)| load.at.site.coordinate(name).is_some()).count()..];
        Some(Fold { op, leaf, levels, point, sweep })
    }

    /// Finds whether the terms are combined as they were, and if not, whether the operation allows that.
    fn misordered(&mut self, sides: &[Side<'_, 'a>; 2], scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        let [x, y] = sides.each_ref().map(|side| side.fold);
        let (a, b) = (sides[0].reader, sides[1].reader);
        let leaf_type = &sides[0].leaf.site.effect.stores[0].1.dtype;
        let is_float = Operator::Sum.rounds(leaf_type);
        let is_arithmetic = matches!(x.op, ReduceOp::Sum | ReduceOp::Product);
        if matches!(x.op, ReduceOp::Min | ReduceOp::Max | ReduceOp::Any | ReduceOp::All)
            || (is_arithmetic && !is_float)
        {
            return Ok(Vec::new());
        }
        let (both, later) = second_terms(sides, scope)?;
        let keys = |side: usize, levels: &[Level]| -> Vec<(Aff, Aff)> {
            levels
                .iter()
                .flat_map(|it| &it.key)
                .map(|key| (sides[side].leaf.aff(key), later[side].aff(key)))
                .collect()
        };
        let mut is_regrouped = x.levels.iter().map(|it| it.tree).ne(y.levels.iter().map(|it| it.tree));
        for at in 0..x.levels.len() {
            if is_regrouped {
                break;
            }
            let [(outer, own), (their_outer, theirs)] = [(0, x), (1, y)]
                .map(|(side, fold)| (keys(side, &fold.levels[..at]), keys(side, &fold.levels[at..=at])));
            let together: Basic = outer.into_iter().map(|(p, q)| Constraint::eq(p, q)).collect();
            let moved = match x.levels[at].tree {
                Some(_) => unequal(own.iter().zip(&theirs).map(|(p, q)| (p.0.clone(), q.0.clone()))),
                None => Set::empty(),
            };
            let otherwise = unequal(their_outer).or(&not_ascending(&theirs));
            is_regrouped = Set::overlap(&[&scope.set, &moved])?
                || Set::overlap(&[&together.into(), &both.set, &ascending(&own), &otherwise])?;
        }
        if !is_regrouped {
            return Ok(Vec::new());
        }
        let mut doubts = Vec::new();
        match x.op {
            // A tie goes to the later term, and between partial results to the greater index. So order is free if
            // the index never falls, and is no less than the -1 that a result starts with.
            ReduceOp::ArgMin | ReduceOp::ArgMax => {
                for (side, later) in sides.iter().zip(later) {
                    let Some(index) = Self::index_of_term(side) else {
                        return Ok(doubt(a, b, scope, Gap::Order(x.op)));
                    };
                    let (outer, own) = side.fold.levels.split_at(side.fold.levels.len() - 1);
                    let pair = |key: &Aff| (side.leaf.aff(key), later.aff(key));
                    let together: Basic = outer
                        .iter()
                        .flat_map(|it| &it.key)
                        .map(pair)
                        .map(|(p, q)| Constraint::eq(p, q))
                        .collect();
                    let own: Vec<_> =
                        own.iter().filter(|it| it.tree.is_none()).flat_map(|it| &it.key).map(pair).collect();
                    let next = |digit: &Aff| {
                        digit.renamed(&|it| {
                            if it.prime() == side.leaf.prime { it.bare().primed(later.prime) } else { *it }
                        })
                    };
                    let steps: Vec<_> = index.iter().map(|digit| (next(digit), digit.clone())).collect();
                    let falls = ascending(&own).and(&together.into()).and(&ascending(&steps));
                    let least = if index.len() == 1 { -1 } else { 0 };
                    doubts.extend(apart(a, b, &both, &falls, Gap::Order(x.op))?);
                    doubts.extend(apart(
                        a,
                        b,
                        scope,
                        &Constraint::lt(&index[0], least).into(),
                        Gap::Order(x.op),
                    )?);
                }
            }
            ReduceOp::SegmentedSum | ReduceOp::SegmentedProduct => {
                let reversed = ascending(&keys(0, &x.levels)).and(&not_ascending(&keys(1, &y.levels)));
                doubts = apart(a, b, &both, &reversed, Gap::Order(x.op))?;
            }
            _ => {}
        }
        if is_float && !matches!(x.op, ReduceOp::ArgMin | ReduceOp::ArgMax) {
            self.rounding = self.rounding.or(Some(Rounding::Reduction));
        }
        Ok(doubts)
    }

    /// The index that `argmin` or `argmax` takes with each value, as one affine function or as digits.
    fn index_of_term(side: &Side) -> Option<Vec<Aff>> {
        let TermKind::If { then, .. } = side.leaf.site.effect.stores.get(1)?.1.kind() else { return None };
        then.dtype.as_scalar().filter(|it| it.is_signed() && it.bytes() >= 4)?;
        let (kernel, site) = (side.model.kernel(), side.leaf.site);
        let reading = Reading::of_stored(then)
            .filter(|it| !then.has_load() && it.is_faithful(kernel, &site.spelling, &site.domain, true))?;
        if let Some([(_, index)]) = site.pieces(kernel, &reading.expr).as_deref() {
            return Some(vec![side.leaf.aff(index)]);
        }
        let digits = lexicographic(kernel, &site.spelling.of(&reading.expr), &site.domain)?;
        Some(digits.iter().map(|digit| side.leaf.aff(digit)).collect())
    }
}

/// One of the two reductions, with an iteration of its leaf.
struct Side<'s, 'a> {
    reader: &'s Value<'a>,
    fold: &'s Fold<'a>,
    leaf: Instance<'a>,
    model: &'a Model,
}

impl Fold<'_> {
    /// Whether it is no scan, and takes each term whatever the data.
    pub fn is_plain(&self, model: &Model) -> bool {
        let site = model.site(self.leaf);
        self.sweep.is_none() && !site.is_conditional && data_in(model.kernel(), &site.domain).is_empty()
    }

    /// Its terms in all iterations of a loop around it. `None` if work-items share them.
    pub fn throughout(mut self, iname: Name) -> Option<Self> {
        self.levels.insert(0, Level { key: vec![Aff::var(iname)], tree: None });
        self.levels.iter().all(|it| it.tree.is_none()).then_some(self)
    }

    /// The iterations of the leaf that make up what `reader` gets.
    fn terms(&self, model: &Model, reader: &Instance, leaf: &Instance) -> Set {
        let around = model.coordinates(reader.site).iter().filter_map(|(iname, value)| {
            let (_, own) = model.coordinates(leaf.site).iter().find(|(own, _)| own == iname)?;
            let relation = if self.sweep == Some(*iname) { Constraint::ge } else { Constraint::eq };
            Some(relation(reader.aff(value), leaf.aff(own)))
        });
        let is_private = self.leaf.space == Space::Private && self.levels.iter().all(|it| it.tree.is_none());
        let place = &leaf.site.place;
        let copy = reader.agree(leaf, place.groups.iter().chain(place.items.iter().filter(|_| is_private)));
        leaf.set(&iterations(model, self.leaf)).and(&copy.and(&around.collect()).into())
    }

    fn matches(&self, leaf: &Instance, other: &Fold, theirs: &Instance) -> Basic {
        self.point
            .iter()
            .zip(other.point)
            .map(|((_, p), (_, q))| Constraint::eq(leaf.aff(p), theirs.aff(q)))
            .collect()
    }
}

/// The terms that one reduction has and the other lacks, or that it takes twice.
fn unmatched<'a>(sides: &[Side<'_, 'a>; 2], scope: &Scope<'a>, inner: &Scope<'a>) -> Solved<Doubts<'a>> {
    let (a, b, mut doubts) = (sides[0].reader, sides[1].reader, Vec::new());
    let (wider, prime) = inner.fresh()?;
    for (own, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
        let terms = wider.on(scope.set.and(&own.fold.terms(own.model, &own.reader.at, &own.leaf)));
        let partners = other.fold.terms(other.model, &other.reader.at, &other.leaf);
        let partners = partners.and(&own.fold.matches(&own.leaf, other.fold, &other.leaf).into());
        let lacking = terms.set.subtract(&partners.project_out(&other.leaf.vars())?)?;
        doubts.extend(apart(a, b, &terms, &lacking, Gap::Operations)?);

        let again = Instance { prime, ..own.leaf };
        let keys =
            own.fold.levels.iter().flat_map(|it| &it.key).map(|key| (own.leaf.aff(key), again.aff(key)));
        let twice = own
            .fold
            .terms(own.model, &own.reader.at, &again)
            .and(&own.fold.matches(&own.leaf, own.fold, &again).into());
        doubts.extend(apart(
            a,
            b,
            &terms,
            &twice.and(&ascending(&keys.collect::<Vec<_>>())),
            Gap::Operations,
        )?);
    }
    Ok(doubts)
}

/// The scope with a second term of the same two results, and that term's iteration in each.
fn second_terms<'a>(sides: &[Side<'_, 'a>; 2], scope: &Scope<'a>) -> Solved<(Scope<'a>, [Instance<'a>; 2])> {
    let (both, first) = scope.fresh()?;
    let (mut both, second) = both.fresh()?;
    let later = [Instance { prime: first, ..sides[0].leaf }, Instance { prime: second, ..sides[1].leaf }];
    both.set = both.set.and(&sides[0].fold.matches(&later[0], sides[1].fold, &later[1]).into());
    for (side, leaf) in sides.iter().zip(&later) {
        both.set = both.set.and(&side.fold.terms(side.model, &side.reader.at, leaf));
    }
    Ok((both, later))
}

/// Where the first of each pair come before the second, lexicographically.
fn ascending(keys: &[(Aff, Aff)]) -> Set {
    let case = |at: usize| {
        let equal = keys[..at].iter().map(|(p, q)| Constraint::eq(p, q));
        equal.chain([Constraint::lt(&keys[at].0, &keys[at].1)]).collect()
    };
    (0..keys.len()).map(case).collect()
}

fn not_ascending(keys: &[(Aff, Aff)]) -> Set {
    let reversed: Vec<_> = keys.iter().map(|(p, q)| (q.clone(), p.clone())).collect();
    ascending(&reversed).or(&keys.iter().map(|(p, q)| Constraint::eq(p, q)).collect::<Basic>().into())
}
