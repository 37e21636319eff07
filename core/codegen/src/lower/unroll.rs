//! Unrolling. A loop's body is lowered once, and each copy is a substitution in the result.

use base::{Cause, Diagnostic, Name, Result, Span, budget};
use ir::typed::Term;

use super::Lowering;
use crate::program::Stmt;
use crate::terms::integer::{add, int, substituted, var};

/// The most terms that unrolling may write for one kernel, counting each level of a nest.
const MAX_UNROLLED_TERMS: i64 = 2_000_000;

pub fn copies(
    lowering: &Lowering,
    body: &[Stmt],
    iname: &Name,
    first: &Term,
    count: i64,
    span: Span,
) -> Result<Vec<Stmt>> {
    let mut size: i64 = 1;
    Stmt::walk(body, &mut |stmt| {
        size += stmt.terms().iter().map(|term| i64::from(term.size().terms)).sum::<i64>()
    });
    lowering.unrolled.set(lowering.unrolled.get().saturating_add(size.saturating_mul(count)));
    if lowering.unrolled.get() > MAX_UNROLLED_TERMS {
        let error = Diagnostic::error(
            span,
            format!("unrolling `{iname}` {count} times takes the code past {MAX_UNROLLED_TERMS} terms"),
        );
        return Err(error
            .because(Cause::Limit)
            .hint("split the loop and unroll only its inner part, or tag it `unr_hint`"));
    }
    Ok((0..count).flat_map(|at| copy(lowering, body, iname, add(first, &int(at)))).collect())
}

/// The body with a value in place of `iname`.
pub fn copy(lowering: &Lowering, body: &[Stmt], iname: &Name, value: Term) -> Vec<Stmt> {
    let mut copied = body.to_vec();
    substitute_in(lowering, &mut copied, &mut vec![(*iname, value)]);
    copied
}

/// Copies may end up in one block, so each gives new names to its constants.
fn substitute_in(lowering: &Lowering, block: &mut Vec<Stmt>, values: &mut Vec<(Name, Term)>) {
    budget::hold(Stmt::WEIGHT * block.len());
    let (original, outer) = (std::mem::replace(block, Vec::with_capacity(block.len())), values.len());
    for mut stmt in original.into_iter().take_while(|_| budget::affords(1)) {
        let value =
            |name: &Name| values.iter().find(|(other, _)| other == name).map(|(_, value)| value.clone());
        stmt.revise(&mut |term| substituted(term, &value));
        match &mut stmt {
            Stmt::Let { name, .. } | Stmt::Atomic { result: Some(name), .. } => {
                let new = lowering.next_value();
                values.push((std::mem::replace(name, new), var(&new)));
            }
            Stmt::If { condition, then, otherwise, .. } if let Some(holds) = condition.as_int() => {
                let taken = if holds != 0 { then } else { otherwise };
                substitute_in(lowering, taken, values);
                block.append(taken);
                continue;
            }
            other => other.blocks_mut().for_each(|inner| substitute_in(lowering, inner, values)),
        }
        block.push(stmt);
    }
    values.truncate(outer);
}
