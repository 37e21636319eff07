//! Notes where loopy would nest the loops of a script to another result.

use base::sets::{Aff, Constraint, Set};
use base::sorting::Sorting;
use base::{Diagnostic, Name, budget};
use ir::kernel::{Expr, Kernel, Statement};

use super::StepRecord;

/// A note for each kernel whose loops, as it was made, loopy would nest to another result, unless a
/// later step says how they nest.
pub fn loop_orders(steps: &[StepRecord]) -> Vec<Diagnostic> {
    let is_settled = |statement: &Statement| {
        let mut priorities = steps.iter().flat_map(|step| &step.kernel.priorities);
        priorities.any(|priority| {
            !budget::affords(8) || statement.inames.iter().all(|iname| priority.inames.contains(iname))
        })
    };
    let note = |kernel: &Kernel| {
        let mut open = kernel.statements.iter().filter(|statement| !is_settled(statement));
        open.find_map(|statement| loop_order(kernel, statement))
    };
    steps.iter().filter(|step| step.parents.is_empty()).filter_map(|step| note(&step.kernel)).collect()
}

/// A note if the statement reads what it writes in iterations that loopy's alphabetical nesting would run
/// in the other order.
fn loop_order(kernel: &Kernel, statement: &Statement) -> Option<Diagnostic> {
    let (array, written) = statement.targets().first()?.as_element()?;
    let mut alphabetical = statement.inames.clone();
    alphabetical.order_by(Ord::cmp);
    // A loop that holds fewer statements goes inside in loopy too.
    let is_perfect = kernel.statements.iter().all(|other| {
        let shared = other.inames.iter().filter(|iname| statement.inames.contains(iname)).count();
        shared == 0 || shared == statement.inames.len()
    });
    if alphabetical == statement.inames || !is_perfect {
        return None;
    }
    let in_other =
        |name: &Name| statement.inames.contains(name).then(|| Aff::var(Name::new(format!("{name}'"))));
    let precedes = |order: &[Name], forwards: bool| {
        order.iter().rev().fold(Set::empty(), |inner, iname| {
            let ahead =
                (in_other(iname).unwrap_or_default() - Aff::var(iname)) * if forwards { 1 } else { -1 };
            inner.with(Constraint::eq(&ahead, 0)).or(&Constraint::gt(&ahead, 0).into())
        })
    };
    let both = statement.domain.and(&statement.domain.substitute(&in_other));
    let is_swapped = |read: &[Expr]| {
        let mut same = both.clone();
        for (write, read) in written.iter().zip(read) {
            same = same.with(Constraint::eq(write.to_aff()?, read.to_aff()?.substitute(&in_other)));
        }
        let swapped = |forwards| {
            same.and(&precedes(&statement.inames, forwards)).and(&precedes(&alphabetical, !forwards))
        };
        Some(swapped(true).or(&swapped(false)).is_empty() == Ok(false))
    };
    let matters = statement.value()?.any(&|node| {
        node.as_element()
            .is_some_and(|(name, read)| name == array && read != written && is_swapped(read) == Some(true))
    });
    let message = format!(
        "these loops nest as written ({}); with no priority, loopy nests them in alphabetical order and gets another result",
        statement.inames.join(", ")
    );
    let hint = format!("`lp.prioritize_loops(knl, \"{}\")` makes the two agree", statement.inames.join(","));
    matters.then(|| Diagnostic::note(statement.span, message).hint(hint))
}
