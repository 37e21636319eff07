//! Recognising online softmax in ordinary statements, whatever made them:
//!
//! ```text
//! top = -inf; total = 0
//! for block
//!     old = max(top, lowest); top = max(top, MAX); shift = max(top, lowest); scale = exp(old - shift)
//!     total = total*scale + SUM
//! end
//! ```
//!
//! `MAX` and `SUM` are reductions. Each `old` is the `shift` before it, so the scales after a block multiply to
//! `exp(its shift - the last shift)`.

use base::sets::{Aff, Set, Solved};
use base::{Name, Prime};
use ir::kernel::{BinaryOp, ReduceOp};
use ir::typed::{Math, Term, TermKind};

use super::Prover;
use super::folds::Fold;
use super::value::Value;
use crate::model::primes::WRITER;
use crate::model::{CellAccess, Instance, Model, Site, data_in};

/// What is read after the loop.
pub struct Recurrence<'a> {
    pub block: Name,
    /// The terms of `MAX` in all blocks.
    pub scores: Fold<'a>,
    /// `None` if it is `top` that is read.
    pub total: Option<Total<'a>>,
}

pub struct Total<'a> {
    /// The terms of `SUM` in all blocks.
    pub terms: Fold<'a>,
    pub function: Math,
    /// The write of `shift`.
    pub shift: &'a CellAccess,
}

/// A variable that is set before a loop, and updated once in each iteration.
struct Carried<'a> {
    start: &'a CellAccess,
    update: &'a CellAccess,
    block: Name,
}

/// Leaves the function with `Ok(None)` if the pattern does not match.
macro_rules! expect {
    ($pattern:pat = $value:expr) => {
        let $pattern = $value else { return Ok(None) };
    };
}

impl<'a> Prover<'_, 'a> {
    pub(super) fn recurrence(&mut self, load: &Value<'a>) -> Solved<Option<Recurrence<'a>>> {
        let (model, reader) = (self.model(1), load.at.site);
        expect!(Some(read) = self.only_access(load));
        expect!(Some(own) = carried(model, read)?);
        expect!(true = own.ends_before(model, read)?);
        let (top, total) = match self.total(&own, reader)? {
            Some((top, total)) => (top, Some(total)),
            None => (own, None),
        };
        let (raised, least) = (self.stored(top.update), model.store(top.start).1.as_number());
        expect!(true = least.is_some_and(|it| it.re == f64::NEG_INFINITY));
        expect!(Some(TermKind::Math(Math::Max, args)) = raised.kind());
        expect!([held, block] = &args[..]);
        expect!(true = self.reads_own(&raised.with(held), &top));
        expect!(Some(scores) = self.blocks(&raised.with(block), ReduceOp::Max, top.block, reader));
        Ok(Some(Recurrence { block: top.block, scores, total }))
    }

    /// The maximum that rescales a sum, if `own` is such a sum.
    fn total(&mut self, own: &Carried<'a>, reader: &Site) -> Solved<Option<(Carried<'a>, Total<'a>)>> {
        let (model, update) = (self.model(1), self.stored(own.update));
        expect!(true = model.store(own.start).1.as_number().is_some_and(|it| (it.re, it.im) == (0.0, 0.0)));
        expect!(Some(TermKind::Binary(BinaryOp::Add, earlier, block)) = update.kind());
        expect!(TermKind::Binary(BinaryOp::Mul, held, factor) = earlier.kind());
        expect!(true = self.reads_own(&update.with(held), own));
        expect!(Some(terms) = self.blocks(&update.with(block), ReduceOp::Sum, own.block, reader));

        let factor = match factor.kind() {
            TermKind::Cast(narrower) if narrower.dtype.bytes() < factor.dtype.bytes() => narrower,
            _ => factor,
        };
        expect!(Some(scale) = self.seen(&update.with(factor))?);
        expect!(Some(TermKind::Math(function @ (Math::Exp | Math::Exp2), args)) = scale.kind());
        expect!(Some(TermKind::Binary(BinaryOp::Sub, old, shift)) = args.first().map(Term::kind));
        expect!((Some(old), Some(shift)) = (self.seen(&scale.with(old))?, self.seen(&scale.with(shift))?));
        expect!((Some(before), Some(after)) = (clamped(&old), clamped(&shift)));
        expect!((Some(read), Some(raised)) = (self.only_access(&before), self.seen(&after)?));
        expect!(Some(top) = carried(model, read)?);

        // All run in the maximum's iterations. `old` reads what `top` is updated from, and no scale is left out.
        let site = raised.at.site;
        let is_alongside = |it: &&Value| has_same(&it.at.site.statement.inames, &site.statement.inames);
        let in_loop = old.at.site.place.shared(&site.place).iter().any(|it| it.iname == top.block);
        let is_whole = top.block == own.block
            && top.update.site == raised.at.access.site
            && [&old, &shift, &scale].iter().all(is_alongside)
            && in_loop
            && old.at.site.place.position < site.place.position
            && reader.domain.and(&site.domain).is_subset(&update.at.site.domain)?;
        Ok(is_whole.then_some((top, Total { terms, function: *function, shift: shift.at.access })))
    }

    /// The reduction that an update takes in, with its terms from all blocks.
    fn blocks(&self, load: &Value<'a>, op: ReduceOp, block: Name, reader: &Site) -> Option<Fold<'a>> {
        let model = self.model(1);
        let fold = self.fold(load).filter(|it| it.op == op && it.is_plain(model))?;
        // The reader picks its terms by the inames that it shares with them, so those must be the update's.
        let [terms, update, read] =
            [model.site(fold.leaf), load.at.site, reader].map(|it| model.coordinates(it));
        let is_shared = |it: &&(Name, Aff)| read.iter().any(|(iname, _)| *iname == it.0);
        let is_around = terms.iter().filter(is_shared).all(|it| update.contains(it) && read.contains(it))
            && update.iter().all(|it| it.0 == block || read.contains(it));
        fold.throughout(block).filter(|_| is_around)
    }

    fn reads_own(&self, load: &Value<'a>, carried: &Carried) -> bool {
        let is_own =
            |it: &CellAccess| (it.variable, &it.cell) == (carried.update.variable, &carried.update.cell);
        self.only_access(load).is_some_and(is_own)
    }

    /// The read that a load is, if it has one case. A statement may hold it several times.
    fn only_access(&self, load: &Value) -> Option<&'a CellAccess> {
        let mut all = self.accesses(load).filter(|it| !it.is_write);
        let first = all.next().filter(|_| load.load().is_some_and(|it| it.path.is_empty()))?;
        all.all(|it| (&it.cell, &it.domain) == (&first.cell, &first.domain)).then_some(first)
    }

    /// What a write of the later kernel stores.
    fn stored(&self, write: &'a CellAccess) -> Value<'a> {
        let model = self.model(1);
        Value::new(1, model.instance(write, Prime::NONE), model.store(write).1.clone())
    }

    /// What a load of the later kernel sees, if that is always one statement's value in the load's own iteration.
    pub(super) fn seen(&mut self, load: &Value<'a>) -> Solved<Option<Value<'a>>> {
        let model = self.model(1);
        expect!(Some(read) = self.only_access(load).filter(|it| model.obstacle(&it.variable).is_none()));
        expect!(Some(flows) = self.flows(1, read, None)?);
        expect!(Some(write) = flows.first().and_then(|it| it.write).filter(|it| is_plain(model, it)));
        let (writer, reader) = (model.instance(write, WRITER), model.instance(read, Prime::NONE));
        let inames = &writer.site.statement.inames;
        expect!(true = inames.iter().all(|it| reader.site.statement.inames.contains(it)));
        let together = Set::from(writer.agree(&reader, inames));
        for flow in flows.iter() {
            expect!(true = flow.write.is_some_and(|it| std::ptr::eq(it, write)));
            expect!(true = flow.pairs.is_subset(&together)?);
        }
        Ok(Some(self.stored(write)))
    }
}

impl Carried<'_> {
    /// Whether a read sees the value after the last iteration, or the first value if there is none.
    fn ends_before(&self, model: &Model, read: &CellAccess) -> Solved<bool> {
        let [start, update, reader] = [self.start, self.update, read].map(|it| model.site(it));
        Ok(has_same(&reader.statement.inames, &start.statement.inames)
            && update.place.position < reader.place.position
            && update.place.shared(&reader.place) == start.place.shared(&update.place)
            && reader.domain.is_subset(&start.domain)?)
    }
}

/// The variable of a read, if it has a start and an update, in each iteration of the start a cell of its own, and that
/// cell is read.
fn carried<'a>(model: &'a Model, read: &CellAccess) -> Solved<Option<Carried<'a>>> {
    let writes: Vec<&CellAccess> = model.uses(&read.variable).filter(|it| it.is_write).collect();
    expect!(&[start, update] = &writes[..]);
    let (first, each) = (model.site(start), model.site(update));
    let (own, outer): (Vec<Name>, Vec<Name>) =
        each.statement.inames.iter().partition(|it| !first.statement.inames.contains(it));
    expect!(&[block] = &own[..]);
    let around: Vec<Name> = first.place.shared(&each.place).iter().map(|it| it.iname).collect();
    let [one, other]: [Instance; 2] = model.pair(update, update);
    let shares =
        one.differ(&other, &outer).and(&one.same_cell(&other).and(&one.agree(&other, &around)).into());
    let is_carried = writes.iter().all(|it| is_plain(model, it) && it.cell == read.cell)
        && model.is_scratch(read)
        && has_same(&outer, &first.statement.inames)
        && each.place.loops.iter().any(|it| it.iname == block && !it.tag.is_lane())
        && (first.place.launch, first.place.position) < (each.place.launch, each.place.position)
        && each.domain.is_subset(&first.domain)?
        && shares.is_empty()?;
    Ok(is_carried.then_some(Carried { start, update, block }))
}

/// Whether a write is all that its statement does, in each of its iterations and at a known cell.
fn is_plain(model: &Model, write: &CellAccess) -> bool {
    let site = model.site(write);
    site.effect.predicates.is_empty()
        && matches!(&site.effect.stores[..], [(target, _)] if target.path.is_empty())
        && !write.atomic
        && write.has_known_cell()
        && write.domain == site.domain
        && data_in(model.kernel(), &site.domain).is_empty()
}

/// The `top` of `max(top, lowest)`.
fn clamped<'a>(value: &Value<'a>) -> Option<Value<'a>> {
    let TermKind::Math(Math::Max, args) = value.kind()? else { return None };
    let lowest = -value.dtype.as_scalar()?.precision()?.limits()[2];
    (args.get(1)?.as_number()?.re == lowest).then(|| value.with(&args[0]))
}

fn has_same(ours: &[Name], theirs: &[Name]) -> bool {
    ours.len() == theirs.len() && ours.iter().all(|it| theirs.contains(it))
}
