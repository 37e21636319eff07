//! Unrolling. A loop's body is lowered once, and each copy is a substitution in the result.

use base::{Cause, Diagnostic, Name, Result, Span, budget};
use ir::typed::Term;

use super::Lowering;
use super::integer::{add, int, substitute, var};
use super::program::Stmt;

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
    Stmt::walk_terms(body, &mut |_| size += 1);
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
    Ok((0..count).flat_map(|at| copy(lowering, body, vec![(*iname, add(first, &int(at)))])).collect())
}

/// Copies may end up in one block, so each gives new names to its constants.
pub fn copy(lowering: &Lowering, body: &[Stmt], mut values: Vec<(Name, Term)>) -> Vec<Stmt> {
    budget::hold(Stmt::WEIGHT * body.len());
    if budget::check().is_err() {
        return Vec::new();
    }
    let mut copied = Vec::with_capacity(body.len());
    for stmt in body {
        let value =
            |name: &Name| values.iter().find(|(other, _)| other == name).map(|(_, value)| value.clone());
        let term = &mut |term: &Term| substitute(term, &value);
        let inner = |body: &[Stmt]| copy(lowering, body, values.clone());
        match stmt {
            Stmt::Let { name, value, span } => {
                let new = lowering.fresh(name.split('.').next().unwrap_or_default());
                copied.push(Stmt::Let { name: new, value: term(value), span: *span });
                values.push((*name, var(&new)));
            }
            Stmt::If { condition, then, otherwise, span } => {
                let condition = term(condition);
                match condition.as_int() {
                    Some(holds) => copied.extend(inner(if holds != 0 { then } else { otherwise })),
                    None => copied.push(Stmt::If {
                        condition,
                        then: inner(then),
                        otherwise: inner(otherwise),
                        span: *span,
                    }),
                }
            }
            Stmt::For { var, start, end, step, hint, body, span } => {
                copied.push(Stmt::For {
                    var: *var,
                    start: term(start),
                    end: term(end),
                    step: *step,
                    hint: *hint,
                    body: inner(body),
                    span: *span,
                });
            }
            Stmt::Store { place, value, span } => {
                copied.push(Stmt::Store { place: place.map(term), value: term(value), span: *span })
            }
            Stmt::Atomic { place, old, value, keeps_old, span } => copied.push(Stmt::Atomic {
                place: place.map(term),
                old: *old,
                value: term(value),
                keeps_old: *keeps_old,
                span: *span,
            }),
            Stmt::Barrier { .. } | Stmt::Comment(_) => copied.push(stmt.clone()),
        }
    }
    copied
}
