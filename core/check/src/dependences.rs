//! The dependences of one kernel, and which of its loops are parallel.

use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Basic, Constraint, Point, Set, Solved};
use base::sorting::Sorting;
use ir::kernel::{DependenceKind, Space};

use crate::flow::{Conditional, last_writes};
use crate::model::primes::WRITER;
use crate::model::{CellAccess, Instance, Model, Precedence, Site, conflicts};
use crate::race::races;
use crate::report::{Arrow, Dependence, Dependences, Distance, LoopSummary, Parallelism, Reference, Values};

/// The pairs of two subscripts that one loop carries.
pub struct Relation<'a> {
    pub source: Instance<'a>,
    pub sink: Instance<'a>,
    pub kind: DependenceKind,
    /// The variable of the loop or axis.
    pub carrier: Option<&'a Name>,
    pub pairs: Set,
}

pub fn table(model: &Model) -> Solved<Dependences> {
    let relations = relations(model)?;
    let dependences = relations.iter().map(|relation| describe(model, relation)).collect::<Solved<_>>()?;
    Ok(Dependences { dependences, loops: summarize(model, &relations)? })
}

pub fn loop_summaries(model: &Model) -> Solved<Vec<LoopSummary>> {
    summarize(model, &relations_among(model, |variable| model.sampled(model.uses(variable)))?)
}

fn relations(model: &Model) -> Solved<Vec<Relation<'_>>> {
    relations_among(model, |variable| model.uses(variable).collect())
}

pub fn relations_among<'a>(
    model: &'a Model,
    uses: impl Fn(&Name) -> Vec<&'a CellAccess>,
) -> Solved<Vec<Relation<'a>>> {
    let mut relations: Vec<Relation> = Vec::new();
    let mut known: BTreeMap<_, usize> = BTreeMap::new();
    for (a, b) in model.variables().flat_map(|variable| conflicts(uses(variable))) {
        let [source, sink] = model.pair(a, b);
        let Some(kind) = DependenceKind::between(a.is_write, b.is_write) else { continue };
        // Of the scheduler's accumulators only the step from one term to the next is worth showing.
        let mut outside = 0;
        if model.is_hidden(&a.variable) {
            if a.site != b.site || kind != DependenceKind::Flow {
                continue;
            }
            let result = model.uses(&a.variable).next_back().map_or(source.site, |last| model.site(last));
            outside = source.site.place.shared(&result.place).len();
        }
        let meetings = source.meets(&sink);
        for (carrier, when) in orders(&source, &sink).into_iter().skip(outside) {
            let pairs = meetings.and(&when).pruned()?;
            if pairs.pieces().is_empty() {
                continue;
            }
            let at = *known.entry((carrier, subscript(a), subscript(b))).or_insert(relations.len());
            match relations.get_mut(at) {
                Some(old) => old.pairs = old.pairs.or(&pairs),
                None => relations.push(Relation { source, sink, kind, carrier, pairs }),
            }
        }
    }
    relations
        .order_by_key(|relation| (relation.kind, relation.source.access.site, relation.sink.access.site));
    Ok(relations)
}

/// What the cases and the parts of one subscript have in common.
fn subscript(access: &CellAccess) -> (usize, usize, Name) {
    (access.site, access.ordinal.0, access.variable)
}

/// The ways in which `source` comes first, the most distant first. Work-items that run one statement
/// at once are taken in the order of their positions.
fn orders<'a>(source: &Instance<'a>, sink: &Instance) -> Vec<(Option<&'a Name>, Set)> {
    let place = &source.site.place;
    let carried =
        |level: Precedence| (level.carrier.map(|depth| &place.loops[depth].iname), level.when.into());
    let mut orders: Vec<_> = source.levels(sink).into_iter().map(carried).collect();
    let mut equal = source.simultaneous(sink);
    for axis in place.axes() {
        orders.push((Some(axis), equal.clone().with(Constraint::lt(source.var(axis), sink.var(axis)))));
        equal = equal.with(Constraint::eq(source.var(axis), sink.var(axis)));
    }
    orders
}

fn describe(model: &Model, relation: &Relation) -> Solved<Dependence> {
    let Relation { source, sink, .. } = relation;
    let shared = source.site.place.shared(&sink.site.place);
    let mut vector = Vec::new();
    for var in source.site.statement.inames.iter().filter(|var| sink.site.statement.inames.contains(var)) {
        let iname = model.iname_on(source.site, var);
        let is_axis = source.site.place.launch == sink.site.place.launch && iname != *var;
        if (is_axis && iname == model.iname_on(sink.site, var))
            || shared.iter().any(|enclosing| enclosing.iname == *var)
        {
            let distance = sink.var(var) - source.var(var);
            let (min, max) = (relation.pairs.min(&distance)?, relation.pairs.max(&distance)?);
            vector.push(Distance { iname: iname.to_string(), min, max });
        }
    }
    let reference = |Instance { access, site, .. }: &Instance| Reference {
        statement: site.statement.id.to_string(),
        text: model.as_written(access).to_string(),
        span: access.expr.span,
    };
    Ok(Dependence {
        kind: relation.kind,
        variable: source.access.expr.variable().unwrap_or(&source.access.variable).to_string(),
        source: reference(source),
        sink: reference(sink),
        vector,
        carrier: relation.carrier.map(|var| model.iname_on(source.site, var).to_string()),
        exact: source.access.exact && sink.access.exact,
        reduction: model.commute(source.access, sink.access),
    })
}

fn summarize(model: &Model, relations: &[Relation]) -> Solved<Vec<LoopSummary>> {
    let mut loops: Vec<LoopSummary> = Vec::new();
    let mut note = |iname: Name, parallelism| match loops.iter_mut().find(|summary| summary.iname == *iname) {
        Some(summary) => summary.parallelism = summary.parallelism.max(parallelism),
        None if model.written.iname(&iname).is_some() => {
            loops.push(LoopSummary { iname: iname.to_string(), parallelism })
        }
        None => {}
    };
    for site in model.sites.iter().filter(|site| !site.is_output()) {
        site.statement.inames.iter().for_each(|var| note(model.iname_on(site, var), Parallelism::Parallel));
    }
    let obstacle = |exact: bool| if exact { Parallelism::Sequential } else { Parallelism::Unknown };
    for Relation { source, sink, carrier, .. } in relations {
        let Some(var) = carrier else { continue };
        let is_hidden = model.is_hidden(&source.access.variable);
        if source.access.space == Space::Private
            && !is_hidden
            && is_reuse(model, source.access, var, Conditional::Followed)?
        {
            continue;
        }
        let exact = source.access.exact && sink.access.exact;
        let kind =
            if model.commute(source.access, sink.access) { Parallelism::Reduction } else { obstacle(exact) };
        note(model.iname_on(source.site, var), kind);
    }
    for race in races(model)? {
        let value = |instance: &Instance, axis| instance.eval(&Aff::var(axis), &race.point);
        let axis =
            race.write.site.place.axes().find(|axis| value(&race.write, *axis) != value(&race.other, *axis));
        axis.into_iter()
            .for_each(|axis| note(model.iname_on(race.write.site, axis), obstacle(race.is_exact())));
    }
    Ok(loops)
}

/// Whether every value that the loop `iname` puts in a temporary is used only in the iteration that made it.
pub fn is_reuse(model: &Model, access: &CellAccess, iname: &Name, conditional: Conditional) -> Solved<bool> {
    let place = &model.site(access).place;
    let around = &place.loops
        [..place.loops.iter().position(|enclosing| enclosing.iname == *iname).map_or(0, |at| at + 1)];
    let is_inside = |site: &Site| site.place.loops.starts_with(around);
    if !model.uses(&access.variable).all(CellAccess::has_known_cell) {
        return Ok(false);
    }
    for read in model.uses(&access.variable).filter(|access| !access.is_write) {
        let Some(flows) = last_writes(model, read, conditional, &|_| true, &Basic::default())? else {
            return Ok(false);
        };
        for flow in flows {
            let Some(write) = flow.write.filter(|write| is_inside(model.site(write))) else { continue };
            let same_iteration = Constraint::eq(model.instance(write, WRITER).var(iname), Aff::var(iname));
            if !is_inside(model.site(read)) || !flow.pairs.implies(&same_iteration)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// For each iteration, its dependence on the nearest iteration of each other subscript.
pub fn arrows(model: &Model, sizes: &[(String, i64)], limit: usize) -> Solved<Vec<Arrow>> {
    let size = |name: &Name| sizes.iter().find(|(own, _)| **name == *own).map(|(_, value)| Aff::from(*value));
    let relations = relations(model)?;
    let mut arrows = Vec::new();
    let mut first = 0;
    let same_pair = |a: &Relation, b: &Relation| {
        subscript(a.source.access) == subscript(b.source.access)
            && subscript(a.sink.access) == subscript(b.sink.access)
    };
    for levels in relations.chunk_by(same_pair) {
        // A read is tied to the nearest write on either side, and a write to the one before it.
        let Relation { source, sink, kind, .. } = &levels[0];
        let (fixed, sought) = if *kind == DependenceKind::Anti { (source, sink) } else { (sink, source) };
        let iterations = fixed.set(&fixed.site.domain).substitute(&size).points(&fixed.vars(), limit)?;
        for mut point in iterations.into_iter().filter(|_| source.access.exact && sink.access.exact) {
            point.extend(sizes.iter().map(|(name, value)| (Name::new(name), *value)));
            for (at, relation) in levels.iter().enumerate().rev() {
                let pairs = relation.pairs.substitute(&|name| point.get(name).map(|value| Aff::from(*value)));
                if let Some(other) = extreme(pairs, sought, *kind != DependenceKind::Anti)? {
                    point.extend(other);
                    let (from, to) = (coordinates(model, source, &point), coordinates(model, sink, &point));
                    arrows.push(Arrow { dependence: first + at, from, to });
                    break;
                }
            }
            if arrows.len() >= limit {
                return Ok(arrows);
            }
        }
        first += levels.len();
    }
    Ok(arrows)
}

/// The last or the first iteration of `instance` in a set.
fn extreme(mut set: Set, instance: &Instance, last: bool) -> Solved<Option<Point>> {
    let (place, mut point) = (&instance.site.place, Point::new());
    for name in place.loops.iter().map(|enclosing| &enclosing.iname).chain(place.axes()) {
        let var = instance.var(name);
        let Some(value) = (if last { set.max(&var)? } else { set.min(&var)? }) else { return Ok(None) };
        point.extend(var.as_var().map(|name| (*name, value)));
        set = set.with(Constraint::eq(var, value));
    }
    Ok((!set.is_empty()?).then_some(point))
}

fn coordinates(model: &Model, instance: &Instance, point: &Point) -> Values {
    let own = model.coordinates(instance.site).iter();
    own.filter_map(|(name, value)| Some((name.to_string(), instance.eval(value, point)?))).collect()
}
