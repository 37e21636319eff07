//! Where a script's tiles and work-groups lie, from which a picture takes its sizes and its window.

use std::sync::Arc;

use base::sets::{Aff, Constraint, Point, Set};
use base::sorting::Gathering;
use ir::kernel::Statement;
use ir::schedule::{Scheduled, group_var};

use super::trace::{Sizing, Wishes, is_work};
use super::window::{LoopRanges, domains};
use crate::Document;

/// While one size is measured against the tiles, the others are at most this.
const SMALL: i64 = 12;
/// No size is raised to show a tile that is longer than this.
const MAX_TILE: i64 = 1 << 16;

/// For each size that makes more tiles or work-groups in the script's kernel, how much of it the longest takes.
pub fn lengths(document: &Document) -> Wishes {
    let Some(last) = last_step(document) else { return Wishes::new() };
    let free = Sizing::new(last.clone(), &Wishes::new(), SMALL).free;
    let longest = |name: &String| {
        let others = free.iter().filter(|(other, _)| other != name);
        let small: Vec<_> =
            others.map(|(other, size)| Constraint::le(Aff::var(other.as_str()), *size)).collect();
        let length = |(statement, domain, counter): (&Statement, &Set, Aff)| {
            let domain = small.iter().cloned().fold(domain.clone(), Set::with);
            let least =
                |tile| domain.clone().with(Constraint::ge(&counter, tile)).min(&Aff::var(name.as_str()));
            statement
                .domain
                .mentions(&name.as_str().into())
                .then(|| least(2).ok()??.checked_sub(least(1).ok()??))?
        };
        let domains = domains(&last, &Point::new());
        let lengths = counters(&last, &domains).filter_map(length);
        Some((name.clone(), lengths.filter(|length| (2..=MAX_TILE).contains(length)).max()?))
    };
    free.iter().filter_map(|(name, _)| longest(name)).gather()
}

/// For each loop of the deepest nests as written, the two values between which the first of its longest tiles ends.
pub fn borders(document: &Document, wishes: &Wishes, usual: i64) -> LoopRanges {
    let mut borders = LoopRanges::new();
    let Some(last) = last_step(document) else { return borders };
    let domains = domains(&last, &Sizing::new(last.clone(), wishes, usual).values);
    let depth = |statement: &Statement| statement.origin.point.len();
    let deepest = last.kernel.statements.iter().filter(|it| is_work(it)).map(depth).max();
    for (statement, domain, counter) in counters(&last, &domains).filter(|it| Some(depth(it.0)) == deepest) {
        let later = domain.clone().with(Constraint::ge(&counter, 1));
        for (name, value) in &statement.origin.point {
            let moved = value.to_aff().filter(|value| counter.vars().iter().any(|it| value.mentions(it)));
            if let Some(start) = moved.and_then(|value| later.min(&value).ok()?) {
                let border = (start.saturating_sub(1), start);
                borders.entry(*name).and_modify(|old| *old = border.max(*old)).or_insert(border);
            }
        }
    }
    borders
}

/// The loops that count tiles, by their depth. They move the first loops only by leaps.
pub fn tile_loops(statement: &Statement) -> Vec<usize> {
    let first: Vec<_> = statement.origin.point.iter().filter_map(|(_, expr)| expr.to_aff()).collect();
    let leaps = |&depth: &usize| {
        let steps = first.iter().map(|aff| aff.coefficient(&statement.inames[depth]).unsigned_abs());
        steps.filter(|&step| step > 0).min().is_some_and(|step| step > 1)
    };
    (0..statement.inames.len()).filter(leaps).collect()
}

/// Each statement that does the script's work, with its domain, once for each counter of its tiles or groups.
fn counters<'a>(
    scheduled: &'a Scheduled,
    domains: &'a [Set],
) -> impl Iterator<Item = (&'a Statement, &'a Set, Aff)> {
    let work = scheduled.kernel.statements.iter().zip(domains).filter(|(statement, _)| is_work(statement));
    work.flat_map(|(statement, domain)| {
        let tiles = tile_loops(statement);
        let counts = move |(depth, name): &(usize, _)| {
            tiles.contains(depth) || (0..3).any(|axis| *name == &group_var(axis))
        };
        statement
            .inames
            .iter()
            .enumerate()
            .filter(counts)
            .map(move |(_, name)| (statement, domain, Aff::var(name)))
    })
}

/// Every step is drawn as the last one needs, so that their pictures can be compared.
fn last_step(document: &Document) -> Option<Arc<Scheduled>> {
    (0..document.script.steps.len()).rev().find_map(|step| document.scheduled(step).ok())
}
