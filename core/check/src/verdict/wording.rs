//! The explanations of `preserves` and `defines`.

use ir::step::Intent;

use super::{Judged, Unjudged};
use crate::hazard::Hazard;
use crate::prove::Rounding;
use crate::report::{Flaw, Inheritance};

impl Judged {
    /// What `preserves` says of this step.
    pub(super) fn preservation(&self, step: &Unjudged, repairs: bool, rounding: Option<Rounding>) -> String {
        let earlier = step.parents.iter().flat_map(|it| &it.hazards);
        let overlap = self.hazards.iter().chain(earlier).find(|it| it.is_sure && !it.is_race);
        let claim = match (self.sure_races().next(), self.judgement.inherits) {
            _ if step.intent == Intent::Equals
                && let Some(variable) = step.parents.iter().flat_map(|it| it.sure_races()).next() =>
            {
                format!(
                    "`{variable}` has a race, and so no one value. The two kernels are the same in all else."
                )
            }
            _ if step.intent == Intent::Equals && step.parents.iter().any(|it| !it.hazards.is_empty()) => {
                "Unless one of them has a race or an overlap, the two kernels give every output the same value.".into()
            }
            _ if step.intent == Intent::Equals => {
                "The two kernels give every output the same value, for all sizes.".into()
            }
            (Some(variable), _) if step.intent == Intent::Accepts => {
                format!("An earlier step made a race on `{variable}`, so there is no one result to accept.")
            }
            (Some(variable), _) => format!(
                "An earlier step made a race on `{variable}`. What this step does to `{variable}` is judged once that is \
                 mended, and it changes nothing else."
            ),
            _ if self.judgement.inherits.is_some() && let Some(Hazard { variable, .. }) = overlap => format!(
                "An earlier step gave two elements of `{variable}` one address. Apart from that, this step changes nothing."
            ),
            (_, Some(Inheritance { flaw, .. })) if repairs => {
                let rest = if flaw == Flaw::Doubt { "is not proved" } else { "changed the kernel's meaning" };
                format!("This undoes a change, but a step before that one {rest}.")
            }
            (_, Some(Inheritance { flaw: Flaw::Doubt, .. })) => {
                "This step changes nothing, but an earlier step is not proved.".into()
            }
            (_, Some(_)) => {
                "This step changes nothing further, but an earlier step changed the kernel's meaning.".into()
            }
            _ if repairs => {
                "This restores the kernel's meaning: every output gets the value that it first had.".into()
            }
            _ => String::from("Every output gets the same value, for all sizes."),
        };
        let remark = match rounding {
            None => return claim,
            Some(Rounding::Extreme) => {
                return format!("{claim} But a minimum or maximum of nothing but NaNs is now infinite.");
            }
            Some(Rounding::Rescaling) => {
                return format!(
                    "{claim} That rests on the identity `exp(a - c) = exp(a - b)*exp(b - c)`, which floats obey only \
                     up to rounding. Where every score is `-inf`, a sum that was NaN is now 0."
                );
            }
            Some(Rounding::Reduction) => "The terms of a reduction are combined in another order".into(),
            Some(Rounding::Atomic(variable)) => {
                format!("The atomic updates of `{variable}` may come in another order")
            }
            Some(Rounding::Unit) => "A matrix unit adds 16 products at once".into(),
            Some(Rounding::Algebra) => String::from("Sums and products are regrouped"),
        };
        format!("{claim} {remark}, which can change floating-point rounding.")
    }
}

/// Why a step that has nothing sound to be compared with is the baseline.
pub(super) fn reason(step: &Unjudged, state: &Judged) -> &'static str {
    match step {
        made if made.parents.is_empty() => "This is the kernel as created. Later steps are compared with it.",
        made if made.intent == Intent::Defines => {
            "This step asks for another computation. Later steps are compared with it."
        }
        _ if state.complete.is_some() => {
            "This is the first kernel without a race or an overlap. Later steps are compared with it."
        }
        _ => "This step completes the kernel. Later steps are compared with it.",
    }
}
