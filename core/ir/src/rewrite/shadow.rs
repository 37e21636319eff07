//! What a domain says of one loop variable.

use base::sets::{Aff, Atom, Basic, Constraint, Solved};
use base::{Name, budget};

/// The constraints on `iname` that follow from `piece` and mention only `visible` variables besides.
/// Apart from congruences they hold `iname` outside quotients, so that they can be solved for it.
pub fn shadow_of(piece: &Basic, iname: &Name, visible: &dyn Fn(&Name) -> bool) -> Solved<Basic> {
    let hidden = |set: &Basic| {
        set.vars().into_iter().filter(|name| name != iname && !visible(name)).collect::<Vec<_>>()
    };
    let own = |set: Basic| -> Basic {
        set.constraints().iter().filter(|constraint| constraint.aff.mentions(iname)).cloned().collect()
    };
    let piece = linked(piece, vec![*iname], &|name| !visible(name));
    let shadow = own(piece.shadow(&hidden(&piece))?);

    let mut pending = shadow.constraints().to_vec();
    pending.retain(|constraint| constraint.as_congruence().is_none());
    let (mut relaxed, mut quotients) = (Vec::new(), Vec::new());
    while let Some(mut constraint) = pending.pop() {
        for (atom, coefficient) in constraint.aff.clone().terms() {
            let Atom::Floor(numerator, divisor) = atom else { continue };
            if numerator.mentions(iname) {
                let known = quotients.iter().position(|other| other == atom);
                let quotient = Aff::var(quotient_name(known.unwrap_or(quotients.len())));
                constraint.aff =
                    constraint.aff + (quotient.clone() - numerator.floor_div(*divisor)) * *coefficient;
                if known.is_none() {
                    let rest = Aff::clone(numerator) - quotient * *divisor;
                    pending.extend([Constraint::ge(&rest, 0), Constraint::lt(&rest, *divisor)]);
                    quotients.push(atom.clone());
                }
            }
        }
        relaxed.push(constraint);
    }
    if quotients.is_empty() {
        return Ok(shadow);
    }
    let relaxed: Basic = relaxed.into_iter().rev().flat_map(|constraint| constraint.inequalities()).collect();
    let relaxed = own(relaxed.shadow(&(0..quotients.len()).map(quotient_name).collect::<Vec<_>>())?);
    let congruences = shadow.constraints().iter().filter(|constraint| constraint.as_congruence().is_some());
    Ok(congruences.cloned().fold(relaxed, Basic::with))
}

/// The constraints that mention one of `names`, or are tied to one through variables that pass `ties`.
pub fn linked(set: &Basic, mut names: Vec<Name>, ties: &dyn Fn(&Name) -> bool) -> Basic {
    let constraints = set.constraints();
    let mut is_linked = vec![false; constraints.len()];
    let mut next = 0;
    while let Some(&name) = names.get(next) {
        budget::spend(constraints.len());
        for (constraint, is_linked) in constraints.iter().zip(&mut is_linked) {
            if !*is_linked && constraint.aff.mentions(&name) {
                *is_linked = true;
                for other in constraint.aff.vars() {
                    if !names.contains(&other) && ties(&other) {
                        names.push(other);
                    }
                }
            }
        }
        next += 1;
    }
    constraints.iter().zip(is_linked).filter(|(_, is_linked)| *is_linked).map(|(it, _)| it.clone()).collect()
}

fn quotient_name(number: usize) -> Name {
    Name::new(format!("quotient.{number}"))
}
