//! Which loop goes inside which.

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::Sorting;
use base::{Cause, Diagnostic, Name, Result, budget};

use super::priorities::{Members, account_for, pairs};
use crate::kernel::{Action, Kernel, Tag};

/// The most inames that one statement may run in.
const MAX_DEPTH: usize = 48;

/// Sorts each statement's inames: hardware axes first, then its loops from the outside in.
///
/// One order holds for the whole kernel. It takes each of these wishes that the earlier ones leave open:
/// a loop is inside the loops that compute its bounds; vec is innermost; priorities, the latest first; ilp is
/// innermost; `for` blocks; a loop is outside one that holds only some of its statements; the order as written.
pub fn settle(kernel: &mut Kernel, notes: &mut Vec<Diagnostic>) -> Result<()> {
    if let Some(deep) = kernel.statements.iter().find(|statement| statement.inames.len() > MAX_DEPTH) {
        return Err(Diagnostic::error(
            deep.span,
            format!("this statement runs in more than {MAX_DEPTH} loops"),
        )
        .because(Cause::Limit));
    }
    let bounded = data_bounds(kernel);
    for (outer, inner) in &bounded {
        // Each lane would need a loop of its own length, so the lanes run one after another.
        if let Some(iname) = kernel.iname_mut(outer).filter(|iname| iname.tag.is_lane()) {
            let message =
                format!("`{outer}` is only unrolled, since the bounds of `{inner}` are computed in it");
            notes.push(Diagnostic::warning(iname.span, message));
            iname.tag = Tag::Unroll;
        }
    }
    widen_barriers(kernel)?;

    let mut members = Members::new();
    let (mut together, mut is_together) = (Vec::new(), BTreeSet::new());
    for (at, statement) in kernel.statements.iter().enumerate() {
        statement.inames.iter().for_each(|iname| members.entry(*iname).or_default().push(at));
        let loops: Vec<&Name> =
            statement.inames.iter().filter(|iname| !kernel.tag(iname).is_hardware()).collect();
        budget::spend(4 * loops.len().pow(2));
        budget::check()?;
        together.extend(pairs(&loops).map(|(a, b)| (*a, *b)).filter(|pair| is_together.insert(*pair)));
    }
    let is_loop = |iname: &Name| members.contains_key(iname) && !kernel.tag(iname).is_hardware();
    let either_way = || together.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    let is_vec = |iname: &Name| kernel.tag(iname) == Tag::Vec;
    let is_lane = |iname: &Name| kernel.tag(iname).is_lane();

    let mut order = Order::default();
    order.wish(bounded.iter().map(|(outer, inner)| (outer, inner)));
    refuse_contrary_priorities(kernel, &order)?;
    order.wish(either_way().filter(|(outer, inner)| !is_vec(outer) && is_vec(inner)));
    for priority in kernel.priorities.iter().rev() {
        order.wish(pairs(&priority.inames).filter(|(outer, inner)| is_loop(outer) && is_loop(inner)));
    }
    order.wish(either_way().filter(|(outer, inner)| !is_lane(outer) && is_lane(inner)));
    let written = kernel.nestings.iter().flat_map(|nest| pairs(nest));
    order.wish(
        written
            .take_while(|_| budget::affords(8))
            .filter(|&(a, b)| is_together.contains(&(a, b)) || is_together.contains(&(b, a))),
    );
    order.wish(either_way().filter(|(outer, inner)| {
        let (outer, inner) = (&members[*outer], &members[*inner]);
        outer.len() > inner.len() && inner.iter().all(|at| outer.binary_search(at).is_ok())
    }));
    order.wish(together.iter().copied());

    let sorted = |inames: &[Name]| {
        let depth = |iname: &Name| inames.iter().filter(|outer| order.has(outer, iname)).count();
        let mut sorted = inames.to_vec();
        sorted.order_by_key(|iname| (!kernel.tag(iname).is_hardware()).then(|| depth(iname)));
        sorted
    };
    let nests: Vec<Vec<Name>> = kernel.statements.iter().map(|statement| sorted(&statement.inames)).collect();
    kernel.statements.iter_mut().zip(nests).for_each(|(statement, nest)| statement.inames = nest);
    account_for(kernel, &members, notes)
}

/// A partial order, kept transitively closed.
#[derive(Default)]
struct Order {
    inside: BTreeMap<Name, BTreeSet<Name>>,
    outside: BTreeMap<Name, Vec<Name>>,
}

impl Order {
    fn has(&self, outer: &Name, inner: &Name) -> bool {
        self.inside.get(outer).is_some_and(|inside| inside.contains(inner))
    }

    /// Adds each pair, outer first, that does not contradict the order so far.
    fn wish<'a>(&mut self, pairs: impl Iterator<Item = (&'a Name, &'a Name)>) {
        for (outer, inner) in pairs.take_while(|_| budget::affords(16)) {
            if outer == inner || self.has(inner, outer) || self.has(outer, inner) {
                continue;
            }
            let below: Vec<Name> =
                self.inside.get(inner).into_iter().flatten().chain([inner]).copied().collect();
            let above: Vec<Name> =
                self.outside.get(outer).into_iter().flatten().chain([outer]).copied().collect();
            budget::spend(4 * above.len() * below.len());
            for high in above {
                let inside = self.inside.entry(high).or_default();
                for low in below.iter().filter(|low| inside.insert(**low)) {
                    self.outside.entry(*low).or_default().push(high);
                }
            }
        }
    }
}

/// Pairs of a loop that computes a bound, and a loop in which that bound is used.
fn data_bounds(kernel: &Kernel) -> BTreeSet<(Name, Name)> {
    let mut found = BTreeSet::new();
    for user in &kernel.statements {
        for bound in user
            .domain
            .vars()
            .iter()
            .filter(|name| kernel.variable(name).is_some_and(|variable| !variable.is_value()))
        {
            for writer in kernel.statements.iter().filter(|writer| writer.writes(bound)) {
                let (shared, own): (Vec<&Name>, Vec<&Name>) =
                    user.inames.iter().partition(|iname| writer.inames.contains(iname));
                let pairs = shared.iter().flat_map(|&outer| own.iter().map(move |&inner| (*outer, *inner)));
                found.extend(pairs.filter(|(outer, inner)| {
                    !kernel.tag(outer).is_hardware() && !kernel.tag(inner).is_hardware()
                }));
            }
        }
    }
    found
}

fn refuse_contrary_priorities(kernel: &Kernel, needed: &Order) -> Result<()> {
    for priority in &kernel.priorities {
        if let Some((outer, inner)) = pairs(&priority.inames).find(|(outer, inner)| needed.has(inner, outer))
        {
            let message = format!("`{outer}` cannot go outside `{inner}`, in which its bounds are computed");
            return Err(Diagnostic::error(priority.span, message));
        }
    }
    Ok(())
}

/// A barrier holds for all work-items and lanes at once, so it runs in none of their inames.
fn widen_barriers(kernel: &mut Kernel) -> Result<()> {
    let wide = |iname: &&crate::kernel::Iname| iname.tag.is_hardware() || iname.tag.is_lane();
    let wide: Vec<Name> = kernel.inames.iter().filter(wide).map(|iname| iname.name).collect();
    for barrier in
        kernel.statements.iter_mut().filter(|statement| matches!(statement.action, Action::Barrier(_)))
    {
        barrier.domain = barrier.domain.project_out(&wide)?;
        barrier.inames.retain(|iname| !wide.contains(iname));
        barrier
            .origin
            .point
            .retain(|(_, value)| !value.any(&|node| node.as_var().is_some_and(|name| wide.contains(name))));
    }
    Ok(())
}
