//! Notes where a kernel, as it is written, means something else to loopy.

use base::Diagnostic;

use crate::kernel::{BinaryOp, ExprKind, Kernel, Statement};
use crate::notation::{Departure, Listing};

pub fn departures(kernel: &Kernel, listing: &Listing, notes: &mut Vec<Diagnostic>) {
    for (at, departure) in &listing.departures {
        let statement = kernel
            .statements
            .get(*at)
            .filter(|statement| statement.span.join(departure.span) == statement.span);
        if !departure.only_for_integers
            || statement.is_some_and(|statement| assigns_an_integer(kernel, statement))
        {
            notes.push(grouping(departure));
        }
    }
    for span in listing.instructions.iter().filter_map(|instruction| instruction.attributes.conflicts) {
        notes.push(Diagnostic::note(span, "`conflicts` is ignored").hint("order the two groups with `dep=`"));
    }
}

fn assigns_an_integer(kernel: &Kernel, statement: &Statement) -> bool {
    let mut types = statement
        .targets()
        .iter()
        .filter_map(|target| kernel.variable(target.variable()?)?.dtype.as_ref()?.element());
    types.any(|scalar| scalar.is_integer())
}

fn grouping(departure: &Departure) -> Diagnostic {
    let message =
        format!("this is `{}`, as in Python; loopy reads it as `{}`", departure.ours, departure.loopys);
    let remedy = match departure.ours.kind() {
        ExprKind::Binary(BinaryOp::And, ..) => "write out the `and`",
        ExprKind::Binary(op, ..) if op.is_comparison() => "assign the bit operation to a temporary first",
        _ => "add brackets",
    };
    Diagnostic::note(departure.span, message).hint(format!("{remedy} to get the same result from both"))
}
