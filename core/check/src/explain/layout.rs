//! Telling of two elements that share an address.

use base::sets::{Aff, Constraint, Point, Set, Solved};
use base::sorting::Sorting;
use ir::kernel::Variable;

use super::{Occurrence, Story, opening, sizes};
use crate::model::primes::{FIRST, SECOND};
use crate::model::{Instance, Model};
use crate::overlap::{Pair, axes};
use crate::remedy::Remedy;
use crate::report::{Event, Fault, Witness};

/// Tells of the two elements, with iterations that touch them if there are such.
pub fn of_overlap(model: &Model, array: &Variable, pair: &Pair) -> Solved<Story> {
    let [one, other] = pair.elements.each_ref().map(|indices| {
        format!("{}[{}]", array.name, indices.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
    });
    let unseen = Event { statement: String::new(), iteration: Vec::new(), writes: true, span: array.span };
    let (point, first, second) = match visits(model, array, pair)? {
        Some((point, [first, second])) => (point, first, Some(second)),
        None => {
            let fixed = pair.sizes.iter().map(|(size, value)| Constraint::eq(Aff::var(size), *value));
            let allowed = fixed.fold(Set::from(model.kernel().assumptions.clone()), Set::with);
            (model.example(&allowed, &[])?.unwrap_or_else(|| pair.sizes.clone()), unseen, None)
        }
    };
    let mut sizes = sizes(&[model], &point);
    let others = pair.sizes.iter().filter(|(size, _)| !model.sizes.contains(size));
    sizes.extend(others.map(|(size, value)| (size.to_string(), *value)));
    let strides: Vec<String> = axes(array).into_iter().flatten().map(|(_, it)| it.to_string()).collect();
    let text = format!(
        "{one} and {other} share an address under the strides ({}), so one overwrites the other.",
        strides.join(", ")
    );
    let fact =
        "elements stay apart if each stride is at least the length times the stride of the next faster axis";
    Ok(Story {
        text: opening(&sizes, text),
        witness: Witness {
            fault: Fault::Storage,
            sizes,
            element: format!("{one} or {other}"),
            first,
            second,
            probe: 0,
            inputs: Vec::new(),
            divergence: None,
        },
        remedies: vec![Remedy::fact(fact)],
    })
}

/// An access to each of the elements, writes if that can be, at the least sizes.
fn visits(model: &Model, array: &Variable, pair: &Pair) -> Solved<Option<(Point, [Event; 2])>> {
    let mut accesses: Vec<_> =
        model.accesses.iter().filter(|it| it.expr.variable() == Some(&array.name)).collect();
    accesses.retain(|access| !model.site(access).is_output());
    accesses.order_by_key(|access| !access.is_write);
    let sizes = pair.sizes.iter().map(|(size, value)| Constraint::eq(Aff::var(size), *value));
    let mut set = sizes.fold(Set::universe(), Set::with);
    let mut found: Vec<Instance> = Vec::new();
    for (element, prime) in pair.elements.iter().zip([FIRST, SECOND]) {
        for instance in accesses.iter().map(|access| model.instance(access, prime)) {
            let indices = instance.access.indices.iter().zip(element);
            let at = indices
                .filter_map(|(index, value)| Some(Constraint::eq(instance.aff(index.as_ref()?), *value)));
            let narrowed = at.fold(set.and(&instance.extent()), Set::with);
            if !narrowed.is_empty()? {
                found.push(instance);
                set = narrowed;
                break;
            }
        }
    }
    let [first, second] = found[..] else { return Ok(None) };
    Ok(model.example(&set, &[first.vars(), second.vars()].concat())?.map(|point| {
        let events = [first, second].map(|instance| Occurrence::new(instance, &point).event);
        (point, events)
    }))
}
