//! Integers that are formulas of loop counters and sizes, which the solver can compare.

use base::Name;
use base::sets::{Aff, Atom, Set, Solved};
use ir::kernel::{BinaryOp, Dtype, Expr, Former, Kernel, Scalar, Variable, affine_condition, combine};
use ir::typed::{Index, Place, Term, TermKind};

use super::value::{Scope, Value};
use super::{Doubts, Gap, Prover, doubt};
use crate::model::{CellAccess, Indices, Reading, is_large, stays_in_range, unequal, within_types};

/// Counters and sizes are taken to leave this much room, so that a sum of a few does not overflow.
const MAX_COUNT: i64 = 1 << 28;
/// How the variables begin that stand for the other parts of an index.
const UNKNOWN: &str = "unknown.";

impl<'a> Prover<'_, 'a> {
    /// Sums of multiples of counters. If they are equal as whole numbers, they also wrap alike.
    pub(super) fn by_counters(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let (Some(x), Some(y)) = (self.linear(a), self.linear(b)) else { return Ok(None) };
        apart(a, b, scope, &unequal([(x, y)]), Gap::Operations).map(Some)
    }

    pub(super) fn linear(&self, value: &Value) -> Option<Aff> {
        let (term, kernel) = (value.term()?, self.model(value.side).kernel());
        term.dtype.as_scalar().filter(|scalar| scalar.is_integer() && !term.has_load())?;
        let aff = Reading::of(term).filter(|it| it.operands.is_empty())?.expr.to_aff()?;
        aff.vars().iter().all(|name| kernel.is_index(name)).then(|| value.at.aff(&aff))
    }

    /// Formulas with quotients, conditions or wider types too, if nothing that those take can have wrapped.
    pub(super) fn by_quotients(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let (Some(x), Some(y)) = (self.pieces(a, scope), self.pieces(b, scope)) else { return Ok(None) };
        let mut differing = Set::empty();
        for ((ours, x), (theirs, y)) in x.iter().flat_map(|x| y.iter().map(move |y| (x, y))) {
            differing = differing.or(&ours.and(theirs).and(&unequal([(x.clone(), y.clone())])));
        }
        apart(a, b, scope, &differing, Gap::Operations).map(Some)
    }

    /// An integer case by case, but for a multiple of its type's range.
    fn pieces(&self, value: &Value<'a>, scope: &Scope) -> Option<Vec<(Set, Aff)>> {
        let (kernel, site) = (self.model(value.side).kernel(), value.at.site);
        let term = value
            .term()
            .filter(|it| !it.has_load() && it.dtype.as_scalar().is_some_and(Scalar::is_integer))?;
        let reading = Reading::of(term)?;
        let primed = |(case, aff): &(Set, Aff)| (value.at.set(case), value.at.aff(aff));
        let pieces = |expr: &Expr| Some(site.pieces(kernel, expr)?.iter().map(primed).collect::<Vec<_>>());
        let sized =
            |names: &[Name]| within_types(&[0, 1].map(|side| self.model(side).kernel()), names, MAX_COUNT);
        let fits = |(operand, expr): &(Term, Expr)| {
            pieces(expr).is_some_and(|it| stays_in_range(operand, &it, &scope.set, &sized))
        };
        pieces(&reading.expr).filter(|_| reading.operands.iter().all(fits))
    }

    /// Where a condition on counters holds, and where it fails.
    pub(super) fn affine_truths(&self, condition: &Value) -> Option<[Set; 2]> {
        let (kernel, site) = (self.model(condition.side).kernel(), condition.at.site);
        let reading = Reading::of(condition.term()?)?;
        let expr = site.spelling.of(&reading.expr);
        let set = |holds| affine_condition(&expr, holds, &site.domain, &|name| kernel.is_index(name));
        let sets = [set(true)?, set(false)?].map(|set| condition.at.set(&set));
        reading.is_faithful(kernel, &site.spelling, &site.domain, false).then_some(sets)
    }

    /// The cells of the two, if both are known and can be compared.
    pub(super) fn known_cells(&self, x: &CellAccess, y: &CellAccess) -> Solved<Option<[Indices; 2]>> {
        if x.has_known_cell() && y.has_known_cell() { self.contrast.comparable_cells(x, y) } else { Ok(None) }
    }

    /// Compares the indices that the model does not know, of two accesses to one variable.
    pub(super) fn unequal_indices(
        &mut self,
        ends: [(&Value<'a>, &Place); 2],
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        let [(a, ours), (b, theirs)] = ends;
        let (x, y) = (a.at.access, b.at.access);
        if !self.is_unfollowed(&x.variable) && self.known_cells(x, y)?.is_some() {
            return Ok(Vec::new());
        }
        let unlike = doubt(a, b, scope, Gap::Opaque(if x.has_known_cell() { y } else { x }));
        let [Some(first), Some(second)] =
            ends.map(|(it, place)| self.model(it.side).kernel().variable(&place.variable))
        else {
            return Ok(unlike);
        };
        let mut unknowns = Vec::new();
        let mut indices = |prover: &mut Self, value: &Value<'a>, place: &Place| {
            let terms = place.index.terms().into_iter();
            terms
                .map(|term| prover.over_unknowns(&value.with(term), scope, &mut unknowns))
                .collect::<Solved<Vec<_>>>()
        };
        let (p, q) = (indices(self, a, ours)?, indices(self, b, theirs)?);
        let addresses = |value: &Value, variable| addressing(self.model(value.side).kernel(), variable);
        let (p, q) = match (&ours.index, &theirs.index) {
            (Index::Axes(_), Index::Axes(_)) => {
                (first_indices(first, &x.variable, &p), first_indices(second, &y.variable, &q))
            }
            (Index::Flat(_), Index::Flat(_))
                if are_alike([addresses(a, first), addresses(b, second)], &scope.set)? =>
            {
                (Some(p), Some(q))
            }
            _ => (None, None),
        };
        let Some((p, q)) = p.zip(q).filter(|(p, q)| p.len() == q.len()) else { return Ok(unlike) };
        Ok(if Set::overlap(&[&scope.set, &unequal(p.into_iter().zip(q))])? { unlike } else { Vec::new() })
    }

    /// An index as an affine function of counters and of `unknowns`, which are its other parts.
    fn over_unknowns(
        &mut self,
        index: &Value<'a>,
        scope: &Scope<'a>,
        unknowns: &mut Vec<Value<'a>>,
    ) -> Solved<Aff> {
        if let Some(aff) = self.linear(index) {
            return Ok(aff);
        }
        if let Some(TermKind::Binary(op, left, right)) = index.kind() {
            let left = self.over_unknowns(&index.with(left), scope, unknowns)?;
            let right = self.over_unknowns(&index.with(right), scope, unknowns)?;
            // A run reports an index that overflows, unless a remainder or a quotient brings it back.
            let is_scaled = |(atom, factor): &(Atom, i64)| {
                let is_data = matches!(atom, Atom::Var(name) if name.starts_with(UNKNOWN));
                if is_data { factor.abs() > 1 } else { is_large(*factor) }
            };
            let may_wrap = match op {
                BinaryOp::Mod => {
                    left.as_var().is_none() && right.as_constant().is_none_or(|it| it.count_ones() != 1)
                }
                BinaryOp::FloorDiv | BinaryOp::Shr => left.terms().iter().any(is_scaled),
                _ => false,
            };
            if let Some(aff) = combine(*op, left, right).filter(|_| !may_wrap && index.dtype == Dtype::I32) {
                return Ok(aff);
            }
        }
        let mut at = 0;
        while at < unknowns.len() && !self.is_equal(&unknowns[at], index, scope)? {
            at += 1;
        }
        unknowns.extend((at == unknowns.len()).then(|| index.clone()));
        Ok(Aff::var(Name::new(format!("{UNKNOWN}{at}"))))
    }
}

/// A doubt about the part of the scope that lies in `differing`, if there is one.
pub fn apart<'a>(
    a: &Value<'a>,
    b: &Value<'a>,
    scope: &Scope<'a>,
    differing: &Set,
    gap: Gap<'a>,
) -> Solved<Doubts<'a>> {
    if differing.pieces().is_empty() {
        return Ok(Vec::new());
    }
    Ok(scope.within(differing)?.map_or_else(Vec::new, |scope| doubt(a, b, &scope, gap)))
}

/// The indices that an element had when its variable was made as `name`.
fn first_indices(variable: &Variable, name: &Name, indices: &[Aff]) -> Option<Vec<Aff>> {
    if variable.former.is_empty() || variable.temporary().is_some() {
        return Some(indices.to_vec());
    }
    let axes: Vec<Name> = (0..indices.len()).map(Former::axis).collect();
    let index = |name: &Name| Some(indices[axes.iter().position(|axis| axis == name)?].clone());
    let former = variable.former.iter().find(|former| former.name == *name)?;
    former.indices.iter().map(|formula| Some(formula.to_aff()?.substitute(&index))).collect()
}

/// Whether two lists of sizes are known to be equal on a set.
fn are_alike(lists: [Option<Vec<Expr>>; 2], set: &Set) -> Solved<bool> {
    let [Some(ours), Some(theirs)] = lists else { return Ok(false) };
    let differing = ours.iter().zip(&theirs).filter(|(a, b)| a != b).map(|(a, b)| a.to_aff().zip(b.to_aff()));
    let Some(differing) = differing.collect::<Option<Vec<_>>>() else { return Ok(false) };
    Ok(ours.len() == theirs.len() && !Set::overlap(&[set, &unequal(differing)])?)
}

/// All that says which element an offset into memory is, with sizes by the names that they were made with.
fn addressing(kernel: &Kernel, variable: &Variable) -> Option<Vec<Expr>> {
    let lengths = variable.axes.iter().filter_map(|axis| axis.length.clone());
    let formers = variable.formers().into_iter().flat_map(|former| former.indices);
    let exprs =
        variable.strides()?.strides.into_iter().chain(lengths).chain(formers).chain(variable.offset.clone());
    exprs
        .map(|expr| expr.substitute(&|name| Some(Expr::var(kernel.variable(name)?.first_name()))).ok())
        .collect()
}
