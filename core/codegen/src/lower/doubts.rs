//! Which accesses a run cannot take on trust.

use std::collections::BTreeMap;

use base::Name;
use ir::kernel::Dtype;
use ir::schedule::Scheduled;
use ir::typed::{Place, Term, TermKind};

use super::extents::{Extents, Scale, SizeOf};

/// The most terms in the formula of a scalar. Formulas that use one another could grow without end.
const MAX_FORMULA: u32 = 200;

/// What lowering knows of the run that its code is for.
pub struct ForRun<'a> {
    pub sizes: SizeOf<'a>,
    /// For each statement, the variables to which an access is not proved in bounds. `None` if no proof holds.
    unproved: Option<Vec<Vec<Name>>>,
}

impl<'a> ForRun<'a> {
    pub fn new(scheduled: &Scheduled, sizes: SizeOf<'a>, unproved: &dyn Fn() -> Vec<Vec<Name>>) -> Self {
        let unproved = is_exact(scheduled, sizes).then(unproved);
        Self { sizes, unproved }
    }

    pub fn doubts(&self, statement: usize, variable: &Name) -> bool {
        self.unproved.as_ref().is_none_or(|unproved| unproved[statement].contains(variable))
    }
}

/// Proofs take integers to be unbounded. They hold if nothing that they can rest on overflows at these sizes:
/// no formula in a subscript, in a condition or for a scalar.
fn is_exact(scheduled: &Scheduled, sizes: SizeOf) -> bool {
    let (kernel, formulas) = (&scheduled.kernel, scalar_formulas(scheduled));
    kernel.statements.iter().zip(&scheduled.effects).all(|(statement, effect)| {
        let extents = Extents::new(kernel, Scale::At(sizes), &statement.domain, &kernel.assumptions);
        let overflows = |term: &Term| extents.may_overflow(&spelt_out(term, &formulas));
        let stores_badly = |(place, value): &(Place, Term)| match &place.index.terms()[..] {
            [] if value.dtype == Dtype::I32 => overflows(value),
            indices => indices.iter().any(|index| overflows(index)) || any_steering(value, &overflows),
        };
        !effect.predicates.iter().any(overflows) && !effect.stores.iter().any(stores_badly)
    })
}

/// Whether `test` holds for one of the outermost loads and conditions in a term.
fn any_steering(term: &Term, test: &dyn Fn(&Term) -> bool) -> bool {
    if matches!(term.kind(), TermKind::Load(_)) || term.dtype == Dtype::BOOL {
        return test(term);
    }
    term.children().into_iter().any(|child| any_steering(child, test))
}

/// The value of each int32 scalar that has one store, which analysis may have put in its place.
fn scalar_formulas(scheduled: &Scheduled) -> BTreeMap<&Name, Term> {
    let stores = || scheduled.effects.iter().flat_map(|effect| &effect.stores);
    let (mut counts, mut formulas) = (BTreeMap::<&Name, usize>::new(), BTreeMap::new());
    stores().for_each(|(place, _)| *counts.entry(&place.variable).or_default() += 1);
    for (place, value) in stores().filter(|(place, _)| counts[&place.variable] == 1) {
        if place.index.terms().is_empty() && value.dtype == Dtype::I32 {
            let formula = spelt_out(value, &formulas);
            formulas.extend((formula.size().terms <= MAX_FORMULA).then_some((&place.variable, formula)));
        }
    }
    formulas
}

fn spelt_out(term: &Term, formulas: &BTreeMap<&Name, Term>) -> Term {
    match term.kind() {
        TermKind::Load(place) if let Some(formula) = formulas.get(&place.variable) => formula.clone(),
        _ => term.map(&mut |child| spelt_out(child, formulas)),
    }
}
