//! Putting a stored condition back into its branch, where the checker sees what it compares.

use std::collections::BTreeMap;

use base::Name;
use ir::kernel::{BinaryOp, Expr, ExprKind, UnaryOp};

use super::{NestBuilder, both, negation};
use crate::import::nest::{Construct, ConstructKind};

impl NestBuilder {
    /// Whether the innermost open block assigns to a variable that an expression reads.
    pub fn is_changed_in_block(&self, expr: &Expr) -> bool {
        self.block.iter().any(|construct| changes(construct, expr))
    }
}

pub(super) fn inline_conditions(body: &mut Vec<Construct>) {
    let mut reads = BTreeMap::<Name, usize>::new();
    for construct in body.iter() {
        construct.walk(&mut |it| {
            it.kind.names().into_iter().for_each(|name| *reads.entry(name).or_default() += 1)
        });
    }
    inline_in(body, &reads);
}

fn inline_in(block: &mut Vec<Construct>, reads: &BTreeMap<Name, usize>) {
    for mut construct in std::mem::take(block) {
        match &mut construct.kind {
            ConstructKind::Loop { body, .. } => inline_in(body, reads),
            ConstructKind::Branch { condition, then, otherwise } => {
                inline_in(then, reads);
                inline_in(otherwise, reads);
                if let Some(Construct { kind: ConstructKind::Keep { name, value }, .. }) = block.last()
                    && reads.get(name) == Some(&1)
                    && let Some(whole) = restored(condition, name, value)
                    && is_steady(&[then, otherwise], value)
                {
                    *condition = whole.at(condition.span);
                    block.pop();
                }
            }
            _ => {}
        }
        block.push(as_one_update(&construct).unwrap_or(construct));
    }
}

/// The condition as it was before [`NestBuilder::condition`] stored its `value` in `name`.
fn restored(condition: &Expr, name: &Name, value: &Expr) -> Option<Expr> {
    match condition.kind() {
        ExprKind::Unary(UnaryOp::Not, operand) => Some(negation(&restored(operand, name, value)?)),
        ExprKind::Binary(BinaryOp::And, guard, flag) if flag.as_var() == Some(name) => {
            Some(if is_conjunct(guard, value) { value.clone() } else { both(guard, value) })
        }
        _ => (condition.as_var() == Some(name)).then(|| value.clone()),
    }
}

fn is_conjunct(part: &Expr, whole: &Expr) -> bool {
    match (part.kind(), whole.kind()) {
        (ExprKind::Binary(BinaryOp::And, a, b), _) => is_conjunct(a, whole) && is_conjunct(b, whole),
        (_, ExprKind::Binary(BinaryOp::And, a, b)) => is_conjunct(part, a) || is_conjunct(part, b),
        _ => part == whole,
    }
}

/// Each statement of a script tests its conditions anew, so only the last may change them, and not in a loop.
fn is_steady(arms: &[&[Construct]; 2], condition: &Expr) -> bool {
    let mut all = arms.iter().copied().flatten().rev();
    let is_last_steady = all.next().is_none_or(|last| match &last.kind {
        ConstructKind::Loop { .. } => !changes(last, condition),
        kind => is_steady(&kind.blocks(), condition),
    });
    is_last_steady && !all.any(|construct| changes(construct, condition))
}

fn changes(construct: &Construct, expr: &Expr) -> bool {
    let mut written = Vec::new();
    construct.walk(&mut |it| written.extend(it.kind.targets()));
    base::budget::spend(written.len());
    expr.any(&|part| part.variable().is_some_and(|name| written.contains(name)))
}

/// `if (a > m) m = a` as one atomic update, of which the test is a part.
fn as_one_update(construct: &Construct) -> Option<Construct> {
    let ConstructKind::Branch { condition, then, otherwise } = &construct.kind else { return None };
    let ([only @ Construct { kind: ConstructKind::Assign { target, value }, is_atomic: true, .. }], []) =
        (&then[..], &otherwise[..])
    else {
        return None;
    };
    let value = Expr::select(condition.clone(), value.clone(), target.clone());
    let kind = ConstructKind::Assign { target: target.clone(), value };
    changes(only, condition).then_some(Construct { kind, span: construct.span, is_atomic: true })
}
