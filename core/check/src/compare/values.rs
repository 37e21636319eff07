//! Comparing two kernels by which writes their reads see.
//!
//! A statement that both kernels have is an *anchor*. Any other, such as a prefetch or an inlined
//! assignment, is looked through: to read its result is to read what it read. If each iteration of
//! each anchor draws on the same anchors' iterations and the same input elements in both kernels,
//! then by induction it computes the same value. Outputs are anchors, so the results are equal too.

use std::collections::BTreeMap;

use base::Name;
use base::sets::{Solved, TooHard};

use super::anchor::Anchor;
use super::sights::{Impasse, Sight, Tracer};
use super::{Conclusion, Contrast};

/// Compares the reads of the `open` variables.
pub fn compare<'a>(comparison: &Contrast<'a>, open: &[&'a Name]) -> Solved<Conclusion<'a>> {
    let models = [comparison.before, comparison.after];
    let mut rewritten = Vec::new();
    let sights = loop {
        let trace = |side: usize| {
            Tracer { comparison, model: models[side], other: models[1 - side], open, rewritten: &rewritten }
                .all()
        };
        match (trace(0), trace(1)) {
            (Ok(before), Ok(after)) => break [before, after],
            (Err(Impasse::Conditional(variable)), _) | (_, Err(Impasse::Conditional(variable))) => {
                rewritten.push(variable)
            }
            (Err(Impasse::Opaque(access)), _) | (_, Err(Impasse::Opaque(access))) => {
                return Ok(Conclusion::Unknown(access));
            }
            _ => return Err(TooHard),
        }
    };
    let mut groups: BTreeMap<_, [Vec<&Sight>; 2]> = BTreeMap::new();
    for (side, sight) in (0..2).flat_map(|side| sights[side].iter().map(move |sight| (side, sight))) {
        groups.entry((sight.anchor.site.root(), sight.is_implicit, sight.source(models[side]))).or_default()
            [side]
            .push(sight);
    }

    let (mut differences, mut doubt) = (Vec::new(), None);
    for ((root, ..), group) in &groups {
        let anchor = Anchor::new(comparison, root);
        let Some((side, point)) = anchor.difference(group, &sights[0])? else { continue };
        let difference = anchor.explain(&sights, &group[side], side, point)?;
        let inexact = difference.old.iter().chain(&difference.new).find(|(sight, _)| !sight.exact);
        match inexact {
            Some((sight, _)) => doubt = Some(sight.reads[0].access),
            None => differences.push(difference),
        }
    }
    let data_bound = |variable: &&'a Name| {
        let mut uses = models.iter().flat_map(|model| model.uses(variable));
        uses.find(|access| access.is_write && access.domain != access.extent && !models[1].is_scratch(access))
    };
    Ok(match doubt.or(open.iter().find_map(data_bound)) {
        _ if !differences.is_empty() => Conclusion::Differs(differences),
        Some(access) => Conclusion::Unknown(access),
        None => Conclusion::Same,
    })
}
