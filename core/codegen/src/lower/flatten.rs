//! Terms with flat indices, in which signed arithmetic overflows only where the target defines that.

use base::Result;
use base::sets::{Aff, Atom, Basic};
use ir::data::Placement;
use ir::kernel::{BinaryOp, Dtype, Expr, Space, Variable};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::extents::Extents;
use super::formula::{Facts, to_aff};
use super::{ForRun, Lowering};
use crate::terms::integer::{Sum, add, folded, int, math, times};

pub struct Flattener<'a> {
    pub facts: Facts<'a>,
    pub extents: Extents<'a>,
    run: Option<&'a ForRun<'a>>,
    lowering: &'a Lowering<'a>,
    /// Of the statement at hand, if there is one.
    statement: Option<usize>,
}

/// Which signed arithmetic is done in unsigned, unless it is proved to fit.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrap {
    All,
    /// A later pass sees to arithmetic on data, which may yet become a vector operation or an atomic update.
    Formulas,
    /// Overflow in a subscript is a fault, so only the parts that ask for wrapping get it.
    Hashes,
}

impl Lowering<'_> {
    pub(super) fn flattener<'a>(&'a self, statement: Option<usize>, known: &'a Basic) -> Flattener<'a> {
        Flattener {
            facts: self.facts(known),
            extents: self.extents(known),
            run: self.run.as_ref(),
            lowering: self,
            statement,
        }
    }
}

impl Flattener<'_> {
    pub fn term(&self, term: &Term, wrap: Wrap) -> Result<Term> {
        if let TermKind::Load(place) = term.kind() {
            return Ok(Term::new(TermKind::Load(self.place(place)?), term.dtype.clone(), term.span));
        }
        // Away from an edge, a load that is guarded against it needs no branch.
        if let TermKind::If { condition, then, .. } = term.kind()
            && self.facts.needed(condition).as_int() == Some(1)
            && !self.extents.may_overflow(condition)
        {
            return self.term(then, wrap);
        }
        let wrap = if wrap == Wrap::Hashes && term.wraps_in_index() { Wrap::All } else { wrap };
        if term.is_signed_arithmetic() && (wrap == Wrap::All || wrap == Wrap::Formulas && !is_on_data(term)) {
            return Ok(self.wrapped(self.nest(term, wrap)?));
        }
        let mapped = try_map(term, &|child| self.term(child, wrap))?;
        Ok(match mapped.kind() {
            TermKind::Binary(op @ (BinaryOp::FloorDiv | BinaryOp::Mod), left, right)
                if term.dtype == Dtype::I32
                    && (wrap == Wrap::Hashes || !self.extents.may_overflow(&mapped)) =>
            {
                self.facts.division(*op, left.clone(), right.clone())
            }
            _ => mapped,
        })
    }

    /// Lowers the operands of a nest of signed arithmetic.
    fn nest(&self, term: &Term, wrap: Wrap) -> Result<Term> {
        if term.is_signed_arithmetic() {
            try_map(term, &|it| self.nest(it, wrap))
        } else {
            self.term(term, wrap)
        }
    }

    fn wrapped(&self, nest: Term) -> Term {
        if nest.any_in_nest(&|part| !self.extents.fits(part)) { nest.wrapping() } else { nest }
    }

    /// A term that is lowered already, with all its arithmetic made to wrap.
    pub fn all_wrapped(&self, term: &Term) -> Term {
        match term.kind() {
            TermKind::Load(_) => term.clone(),
            _ => self.wrapped(term.map(&mut |child| self.all_wrapped(child))),
        }
    }

    /// In a run, the lengths of the axes of an access that analysis has not proved in bounds.
    pub fn unproved(&self, place: &Place) -> Result<Option<Vec<i64>>> {
        let run = self.run.filter(|run| self.statement.is_some_and(|at| run.doubts(at, &place.variable)));
        let Some(run) = run else { return Ok(None) };
        let placement =
            Placement::of(self.facts.kernel.find_variable(&place.variable, place.span)?, run.sizes)?;
        Ok(Some(match place.index {
            Index::Axes(_) => placement.shape.iter().map(|&length| length as i64).collect(),
            _ => vec![placement.size as i64 - placement.offset],
        }))
    }

    pub fn place(&self, place: &Place) -> Result<Place> {
        if let Some(register) = self.lowering.register(place) {
            return Ok(register);
        }
        let variable = self.facts.kernel.find_variable(&place.variable, place.span)?;
        let indices = place.index.terms();
        if indices.is_empty() && variable.space() == Space::Private && variable.table().is_none() {
            return Ok(place.clone());
        }
        let at = |offset| Place { index: Index::Flat(offset), ..place.clone() };
        let lengths = self.unproved(place)?;
        let has_data = indices.iter().any(|index| index.has_load());
        if lengths.is_none() || !has_data && self.is_inside(&indices, lengths.as_deref()) {
            let offset = self.offset(place, variable, Wrap::Hashes)?;
            if self.run.is_none() || has_data || !self.extents.may_overflow(&offset) {
                return Ok(at(offset));
            }
        }
        let offset = self.wrapped(self.offset(place, variable, Wrap::All)?);
        Ok(at(match self.run {
            Some(run) if !self.is_inside(&indices, lengths.as_deref()) => {
                let last = Placement::of(variable, run.sizes)?.size as i64 - 1;
                math(Math::Max, math(Math::Min, offset, int(last)), int(0))
            }
            _ => offset,
        }))
    }

    fn is_inside(&self, indices: &[&Term], lengths: Option<&[i64]>) -> bool {
        indices
            .iter()
            .zip(lengths.unwrap_or_default())
            .all(|(it, length)| self.extents.is_within(it, *length))
    }

    fn offset(&self, place: &Place, variable: &Variable, wrap: Wrap) -> Result<Term> {
        let layout = self.lowering.variables.strides(&variable.name)?;
        let index = |term: &Term| match to_aff(term).filter(|_| wrap == Wrap::Hashes) {
            Some(aff) => self.facts.aff(&aff),
            None => self.term(term, wrap).map(folded),
        };
        let offset = match &place.index {
            Index::Axes(indices)
                if wrap == Wrap::Hashes
                    && let Some(offset) = affine_offset(&layout.strides, indices) =>
            {
                self.facts.aff(&offset)?
            }
            Index::Axes(indices) => {
                let part = |(stride, term)| Ok(times(&self.facts.formula(stride)?, &index(term)?));
                let parts: Vec<Term> = layout.strides.iter().zip(indices).map(part).collect::<Result<_>>()?;
                parts.iter().fold(Sum::default(), |sum, part| sum.plus(part, 1)).term()
            }
            Index::Flat(term) | Index::Lane { vector: term, .. } => index(term)?,
        };
        variable.offset.iter().try_fold(offset, |offset, start| Ok(add(&offset, &self.facts.formula(start)?)))
    }
}

/// Whether a load is an operand of this nest of arithmetic, and so stays whatever is substituted in it.
fn is_on_data(nest: &Term) -> bool {
    match nest.kind() {
        TermKind::Load(_) => true,
        TermKind::Cast(operand) => is_on_data(operand),
        _ => nest.is_signed_arithmetic() && nest.children().into_iter().any(is_on_data),
    }
}

fn try_map(term: &Term, change: &dyn Fn(&Term) -> Result<Term>) -> Result<Term> {
    let mut failure = None;
    let mapped =
        term.map(&mut |child| change(child).unwrap_or_else(|error| (failure = Some(error), child.clone()).1));
    failure.map_or(Ok(mapped), Err)
}

/// The offset as one affine function, if the strides are constants and any quotients and remainders cancel.
fn affine_offset(strides: &[Expr], indices: &[Term]) -> Option<Aff> {
    let add = |sum: Aff, (stride, index): (&Expr, _)| Some(sum + to_aff(index)? * stride.as_int()?);
    let offset = strides.iter().zip(indices).try_fold(Aff::default(), add)?;
    offset.terms().iter().all(|(atom, _)| matches!(atom, Atom::Var(_))).then_some(offset)
}
