//! Typing a plain kernel's statements. A step leaves most as they were, so they share the effects that they had.

use std::sync::Arc;

use base::budget::{self, Cost};
use base::{Diagnostic, Result};

use super::Scheduled;
use crate::kernel::{Kernel, Statement};
use crate::typed::{self, Effect};

/// For each statement, what typing it has cost, unless that made a note and so must be done again.
#[derive(Clone, Debug)]
pub struct EffectCosts(Vec<Option<Cost>>);

/// The result, and what it is charged, are the same whatever `earlier` is.
pub fn effects(
    kernel: &Kernel,
    earlier: Option<&Scheduled>,
    notes: &mut Vec<Diagnostic>,
) -> Result<(Vec<Arc<Effect>>, EffectCosts)> {
    let known = budget::stage("comparing two kernels", || Ok(earlier.and_then(|it| kept(kernel, it))));
    let mut known = known.ok().flatten().unwrap_or_default().into_iter();
    let (mut effects, mut costs) = (Vec::new(), Vec::new());
    for statement in &kernel.statements {
        let noted = notes.len();
        let (effect, cost) = match known.next().flatten() {
            Some((effect, cost)) => {
                budget::charge(cost);
                (Ok(effect), cost)
            }
            None => budget::metered(|| typed::effect(kernel, statement, notes).map(Arc::new)),
        };
        effects.push(effect?);
        costs.push((notes.len() == noted).then_some(cost));
    }
    Ok((effects, EffectCosts(costs)))
}

/// A statement's earlier effect, if that still holds.
type Kept = Option<(Arc<Effect>, Cost)>;

fn kept(kernel: &Kernel, earlier: &Scheduled) -> Option<Vec<Kept>> {
    let of = |statement: &Statement| {
        let at = earlier.kernel.statements.place(&statement.id)?;
        let old = &earlier.kernel.statements[at];
        let is_same = old.action == statement.action
            && old.predicates.len() == statement.predicates.len()
            && old.exprs().zip(statement.exprs()).all(|(old, new)| old.is_copy_of(new));
        Some((earlier.effects[at].clone(), earlier.effect_costs.0[at].filter(|_| is_same)?))
    };
    (kernel.variables == earlier.kernel.variables).then(|| kernel.statements.iter().map(of).collect())
}
