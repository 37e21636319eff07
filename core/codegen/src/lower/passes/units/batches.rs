//! The fences and waits of `wgmma`, which runs beside the code that follows it.

use std::collections::BTreeSet;

use base::{Name, Result};
use ir::kernel::Kernel;
use ir::typed::Term;

use super::fragments::loaded;
use crate::lower::spans::{least_distance, shared_uses};
use crate::program::{Stmt, UnitOperation};

/// Makes a batch of each run of wide products, and waits for it at once unless it may overlap the next iteration.
pub fn synchronize(block: &mut Vec<Stmt>, kernel: &Kernel) -> Result<()> {
    let mut rest = std::mem::take(block).into_iter().peekable();
    while let Some(mut stmt) = rest.next() {
        if matches!(stmt, Stmt::Unit { .. }) {
            let run = std::iter::from_fn(|| rest.next_if(|it| matches!(it, Stmt::Unit { .. })));
            add_run(block, [stmt].into_iter().chain(run).collect());
            continue;
        }
        stmt.blocks_mut().try_for_each(|inner| synchronize(inner, kernel))?;
        if let Stmt::Barrier { is_narrow, span, .. } = &mut stmt {
            // Four warps read a tile as one.
            *is_narrow = false;
            block.push(Stmt::Unit { operation: UnitOperation::Publish, operands: Vec::new(), span: *span });
        }
        match overlapped(&mut stmt, kernel)? {
            Some([open, wait, barrier]) => block.extend([open, stmt, wait, barrier]),
            None => block.push(stmt),
        }
    }
    Ok(())
}

/// The sums that a statement updates, if it is a wide product, and its other operands.
pub fn wide(stmt: &Stmt) -> Option<(&[Term], &[Term])> {
    let Stmt::Unit { operation: UnitOperation::WideProduct { rows, .. }, operands, .. } = stmt else {
        return None;
    };
    operands.split_at_checked(operands.len().checked_sub(if rows.is_some() { 2 } else { 5 })?)
}

/// The loads of a run come first, as nothing in it writes local memory. Products follow one another without a wait
/// only if their sums are the same, in one order, or have none in common.
fn add_run(block: &mut Vec<Stmt>, run: Vec<Stmt>) {
    let (loads, products): (Vec<_>, Vec<_>) = run.into_iter().partition(|stmt| loaded(stmt).is_some());
    block.extend(loads);
    let mut batch = Vec::new();
    for product in products {
        let sums = wide(&product).map(|(sums, _)| sums);
        let may_follow = |earlier: &Stmt| {
            let both = sums.zip(wide(earlier));
            both.is_some_and(|(own, (theirs, _))| own == theirs || own.iter().all(|it| !theirs.contains(it)))
        };
        if !batch.iter().all(may_follow) {
            add_batch(block, std::mem::take(&mut batch));
        }
        if sums.is_some() { &mut batch } else { &mut *block }.push(product);
    }
    add_batch(block, batch);
}

fn add_batch(block: &mut Vec<Stmt>, batch: Vec<Stmt>) {
    let Some(span) = batch.first().map(Stmt::span) else { return };
    let mut seen = BTreeSet::new();
    let sums = batch.iter().filter_map(wide).flat_map(|(sums, _)| sums);
    let arrays: Vec<Term> = sums.filter(|sum| seen.insert(sum.name_read())).cloned().collect();
    let unit = |operation, operands| Stmt::Unit { operation, operands, span };
    block.push(unit(UnitOperation::Open, arrays.clone()));
    block.extend(batch);
    block.extend([unit(UnitOperation::Close, Vec::new()), unit(UnitOperation::Wait(0), arrays)]);
}

/// Lets the batch that ends a loop's body run until the end of the next iteration, if that is proved safe. Gives what
/// must then go before the loop, so that the sums are set before any batch starts, and the two that must follow it.
///
/// The batch must read no registers but its sums, which nothing else in the loop may touch. No store of its own
/// iteration or the next may meet what it reads, and a barrier must come before the stores of the one after those.
fn overlapped(stmt: &mut Stmt, kernel: &Kernel) -> Result<Option<[Stmt; 3]>> {
    let Stmt::For { var, step: 1, body, .. } = stmt else { return Ok(None) };
    let is_open = |stmt: &Stmt| matches!(stmt, Stmt::Unit { operation: UnitOperation::Open, .. });
    let (before, batch) = body.split_at(body.iter().position(is_open).unwrap_or(0));
    let [open, products @ .., _, wait @ Stmt::Unit { operation: UnitOperation::Wait(0), operands: sums, .. }] =
        batch
    else {
        return Ok(None);
    };
    let Some(barrier) = before.iter().position(Stmt::has_barrier) else { return Ok(None) };
    let mut is_clear = products.iter().all(|it| wide(it).is_some_and(|(_, others)| others.len() == 2))
        && matches!(before[barrier], Stmt::Barrier { .. });
    Stmt::walk_places(&before[..barrier], &mut |_, _, is_store| is_clear &= !is_store);
    Stmt::walk_places(before, &mut |place, _, _| {
        is_clear &= !sums.iter().any(|it| it.loads(&place.variable))
    });
    if !is_clear || distance_to_stores(kernel, var)? < 2 {
        return Ok(None);
    }
    // A warp that leaves the loop knows only that the others have reached its last barrier.
    let around = [open, wait, &before[barrier]].map(Stmt::clone);
    if let Some(Stmt::Unit { operation, operands, .. }) = body.last_mut() {
        (*operation, *operands) = (UnitOperation::Wait(1), Vec::new());
    }
    Ok(Some(around))
}

/// The fewest iterations of a loop from a unit's read of an element to a store to it.
fn distance_to_stores(kernel: &Kernel, iname: &Name) -> Result<i64> {
    let inames = |at: &usize| &kernel.statements[*at].inames;
    let all: Vec<usize> = (0..kernel.statements.len()).filter(|at| inames(at).contains(iname)).collect();
    let mut products = all.clone();
    products.retain(|at| inames(at).iter().any(|it| kernel.tag(it).is_unit()));
    Ok(least_distance(kernel, &shared_uses(kernel, &products)?, &shared_uses(kernel, &all)?, iname))
}
