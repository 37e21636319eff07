//! Telling of a run in which two kernels differ, and of a proof that has failed.

use std::collections::{BTreeMap, BTreeSet};

use base::Span;
use ir::kernel::ReduceOp;

use super::occurrence::{listed, opening};
use super::witness::{Story, doubt};
use crate::compare::Contrast;
use crate::prove::{Doubt, Gap};
use crate::report::{Counterexample, Derivation, Divergence, Event, Fault, Values, Witness};

/// A change that only its values show.
pub fn of_values(found: Counterexample, doubts: &[Doubt]) -> Story {
    let Counterexample { sizes, probe, inputs, divergence } = found;
    let [old, new] = &divergence.sides;
    let is_formula = |it: &&Derivation| it.formula != it.value;
    let told = |it: &Derivation| {
        Some(it)
            .filter(is_formula)
            .map_or(it.value.clone(), |it| format!("`{}`, which is {}", it.formula, it.value))
    };
    let mut text = match divergence.is_fault() {
        true if new.value == Divergence::FAULT => {
            format!("the kernel used to run to its end, and now stops: {}.", new.formula)
        }
        true => format!("the kernel runs to its end, but the other stops: {}.", old.formula),
        false => format!("{} used to be {}, and is now {}.", divergence.element, told(old), told(new)),
    };
    if let Some(op) =
        doubts.iter().find_map(|doubt| if let Gap::Order(op) = doubt.gap { Some(op) } else { None })
    {
        let effect = if matches!(op, ReduceOp::ArgMin | ReduceOp::ArgMax) {
            "another wins a tie"
        } else {
            "others follow a flag"
        };
        text += &format!(" The terms of `{}` come in another order, so {effect}.", op.name());
    }
    let first = Event { statement: String::new(), iteration: Values::new(), writes: true, span: new.span };
    let (text, element) = (opening(&sizes, text), divergence.element.clone());
    let witness = Witness {
        fault: Fault::Value,
        sizes,
        element,
        first,
        second: None,
        probe,
        inputs,
        divergence: Some(divergence),
    };
    Story { witness, text, remedies: Vec::new() }
}

/// How two kernels that share no steps differ.
pub fn of_counterexample(Counterexample { sizes, divergence, .. }: &Counterexample) -> String {
    let Divergence { element, sides: [first, second] } = divergence;
    let text = match divergence.is_fault() {
        true if second.value == Divergence::FAULT => {
            format!("the first kernel runs to its end, and the second stops: {}.", second.formula)
        }
        true => format!("the second kernel runs to its end, and the first stops: {}.", first.formula),
        false => format!(
            "{element} ends as {} in the first kernel and as {} in the second.",
            first.value, second.value
        ),
    };
    opening(sizes, text)
}

/// Why a doubt leaves the verdict open, and where it is.
pub fn of_doubt(contrast: &Contrast, found: &Doubt) -> (String, Span) {
    let (value, models) = (&found.values[1], [contrast.before, contrast.after]);
    let statement = &value.reads.first().unwrap_or(&value.at).site.statement;
    match found.gap {
        Gap::Opaque(access) => {
            let is_old = contrast.before.accesses.as_ptr_range().contains(&std::ptr::from_ref(access));
            doubt(models[usize::from(!is_old)], access, None)
        }
        Gap::Order(op) => {
            (format!("The terms of `{}` come in another order, which may matter.", op.name()), statement.span)
        }
        Gap::Sources | Gap::Operations => {
            let target =
                value.reads.first().filter(|read| read.site.is_output()).map(|read| &read.access.variable);
            let target = target.or(statement.targets().first().and_then(|it| it.variable()));
            let what = target.map_or("The results".into(), |name| format!("The values of `{name}`"));
            (format!("{what} are not proved to be the same."), statement.span)
        }
    }
}

/// The sentence, with a space before it, that says which runs agreed.
pub fn of_agreement(agreed: &[Values]) -> String {
    let mut tried: BTreeMap<&str, BTreeSet<i64>> = BTreeMap::new();
    agreed.iter().flatten().for_each(|(name, value)| _ = tried.entry(name).or_default().insert(*value));
    let each = |(name, values): (&&str, &BTreeSet<i64>)| {
        format!("{name} = {}", values.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
    };
    match agreed {
        [] => String::new(),
        _ if tried.is_empty() => " Runs on several inputs agreed.".into(),
        [only] => format!(" Runs agreed at {}.", listed(only, " = ", false)),
        _ => format!(" Runs agreed at {}.", tried.iter().map(each).collect::<Vec<_>>().join(" and at ")),
    }
}
