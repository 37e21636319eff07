//! Integers that are formulas of loop counters and sizes, which the solver can compare.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set, Solved};
use ir::kernel::{
    BinaryOp, Expr, Former, Kernel, Scalar, UnaryOp, Variable, affine_condition, combine, piecewise,
};
use ir::typed::{self, Index, Math, Place, Term, TermKind};

use super::value::{Scope, Value};
use super::{Doubts, Gap, Prover, doubt};
use crate::model::{CellAccess, Indices, unequal};

/// Counters and sizes are taken to leave this much room, so that a sum of a few does not overflow.
const MAX_COUNT: i64 = 1 << 28;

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
        let aff = formula(term, &mut |_| false)?.to_aff()?;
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
    pub(super) fn pieces(&self, value: &Value<'a>, scope: &Scope) -> Option<Vec<(Set, Aff)>> {
        let (kernel, site) = (self.model(value.side).kernel(), value.at.site);
        let read = |expr: &Expr| {
            let pieces = piecewise(&site.spelling.of(expr), &site.domain, &|name| kernel.is_index(name))?;
            Some(pieces.iter().map(|(case, aff)| (value.at.set(case), value.at.aff(aff))).collect::<Vec<_>>())
        };
        let mut exact = Vec::new();
        let pieces = read(&formula(value.term()?, &mut |operand| {
            exact.push(operand.clone());
            true
        })?)?;
        for operand in exact.iter().filter(|it| !it.children().is_empty()) {
            let (least, greatest) = bounds(operand.dtype.as_scalar()?);
            for (case, aff) in read(&formula(operand, &mut |_| true)?)? {
                let outside =
                    Set::from(Constraint::lt(&aff, least)).or(&Constraint::gt(&aff, greatest).into());
                let held = self.held_ranges(&[scope.set.vars(), aff.vars()].concat());
                (!Set::overlap(&[&case, &held.into(), &scope.set, &outside]).ok()?).then_some(())?;
            }
        }
        Some(pieces)
    }

    /// What is known of how large these variables are.
    fn held_ranges(&self, names: &[Name]) -> Basic {
        let sizes = [0, 1]
            .map(|side| typed::sizes(self.model(side).kernel()))
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        let scalar = |name: &Name| match (0..2).find_map(|side| self.model(side).kernel().variable(name)) {
            // An integer that bounds no loop may be anything, such as a seed.
            Some(value) => value.dtype.as_ref()?.as_scalar().filter(|_| sizes.contains(name)),
            None => Some(Scalar::I32),
        };
        let range = |name: &Name| {
            let (least, greatest) = bounds(scalar(name)?);
            Some([
                Constraint::ge(Aff::var(name), least.max(-MAX_COUNT)),
                Constraint::le(Aff::var(name), greatest.min(MAX_COUNT)),
            ])
        };
        names.iter().filter_map(range).flatten().collect()
    }

    /// Where a condition on counters holds, and where it fails.
    pub(super) fn affine_truths(&self, condition: &Value) -> Option<[Set; 2]> {
        let (kernel, site) = (self.model(condition.side).kernel(), condition.at.site);
        let expr = site.spelling.of(&written(condition.term()?, &mut |_| true, true)?);
        let set = |holds| affine_condition(&expr, holds, &site.domain, &|name| kernel.is_index(name));
        Some([set(true)?, set(false)?].map(|set| condition.at.set(&set)))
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
        if self.known_cells(x, y)?.is_some() {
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
                if addresses(a, first).is_some() && addresses(a, first) == addresses(b, second) =>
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
            if let Some(aff) = combine(*op, left, self.over_unknowns(&index.with(right), scope, unknowns)?) {
                return Ok(aff);
            }
        }
        let mut at = 0;
        while at < unknowns.len() && !self.is_equal(&unknowns[at], index, scope)? {
            at += 1;
        }
        unknowns.extend((at == unknowns.len()).then(|| index.clone()));
        Ok(Aff::var(Name::new(format!("unknown.{at}"))))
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

/// The range of an integer type, or as much of it as the solver can work with.
fn bounds(scalar: Scalar) -> (i64, i64) {
    let (least, greatest) = scalar.range();
    (least.max(-(1 << 48)) as i64, greatest.min(1 << 48) as i64)
}

/// A term that loads nothing, as an expression of whole numbers. The two agree but for a multiple of the type's
/// range, provided that each operand that is given to `needs` has not wrapped. That may refuse.
fn formula(term: &Term, needs: &mut dyn FnMut(&Term) -> bool) -> Option<Expr> {
    term.dtype.as_scalar().filter(|scalar| scalar.is_integer())?;
    written(term, needs, false)
}

fn written(term: &Term, needs: &mut dyn FnMut(&Term) -> bool, with_loads: bool) -> Option<Expr> {
    let scalar = term.dtype.as_scalar().filter(|it| it.is_integer() || *it == Scalar::Bool)?;
    let wraps_alike = match term.kind() {
        TermKind::Binary(op, ..) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul),
        TermKind::Cast(operand) => scalar != Scalar::Bool && scalar.bytes() <= operand.dtype.bytes(),
        TermKind::Math(..) => false,
        _ => true,
    };
    let mut operand = |it: &Term| {
        let is_usable = wraps_alike || it.dtype.as_scalar() == Some(Scalar::Bool) || needs(it);
        written(it, needs, with_loads).filter(|_| is_usable)
    };
    Some(match term.kind() {
        TermKind::Int(value) => Expr::int(*value),
        TermKind::Var(name) => Expr::var(name),
        TermKind::Load(place) if with_loads && place.path.is_empty() => place.written.clone()?,
        TermKind::Unary(op @ (UnaryOp::Neg | UnaryOp::Not), only) => Expr::unary(*op, operand(only)?),
        TermKind::Binary(op, left, right) => Expr::binary(*op, operand(left)?, operand(right)?),
        TermKind::Cast(only) if scalar == Scalar::Bool => {
            Expr::binary(BinaryOp::Ne, operand(only)?, Expr::int(0))
        }
        // A condition is taken not to overflow, but a narrow type is meant to wrap.
        TermKind::Cast(only) if !with_loads || scalar.bytes() >= 4 => operand(only)?,
        TermKind::If { condition, then, otherwise } => {
            Expr::select(operand(condition)?, operand(then)?, operand(otherwise)?)
        }
        TermKind::Math(function @ (Math::Min | Math::Max | Math::Abs), args) => {
            Expr::call(function.function().names[0], args.iter().map(operand).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
