//! Declaring arrays of scalars as arrays of vectors, where their wide accesses are proved to be aligned.

use base::Name;
use base::sets::Constraint;
use ir::kernel::{BinaryOp, Dtype, Space, Tag};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::Lowering;
use super::formula::to_aff;
use super::integer::{Sum, add, int, math, times};
use super::program::{Memory, Stmt};
use super::vectorize::widths;

impl Lowering<'_> {
    pub(super) fn widen<'m>(&self, body: &mut Vec<Stmt>, memories: impl Iterator<Item = &'m mut Memory>) {
        if self.scheduled.kernel.inames.iter().all(|iname| !matches!(iname.tag, Tag::Vec | Tag::IlpSeq)) {
            return;
        }
        // A table stays as it is declared, so a wide load from it is taken apart.
        let tables = self.scheduled.kernel.variables.iter().filter(|variable| {
            variable.table().is_some() && matches!(variable.dtype, Some(Dtype::Scalar(_)))
        });
        let mut scalars: Vec<_> = tables.map(|table| (table.name, None)).collect();
        for memory in memories {
            let Dtype::Scalar(scalar) = memory.dtype else { continue };
            let width =
                self.width_of(memory, body).filter(|width| widths(self.target, scalar).contains(width));
            if let Some(width) = width {
                memory.dtype = Dtype::Vector(scalar, width);
                memory.length = memory.length.map(|length| length.div_ceil(width.into()));
            }
            scalars.push((memory.name, width));
        }
        Widener { lowering: self, scalars }.block(body);
    }

    /// Narrow loads may remain if no vector straddles the array's end. Narrow stores may remain only in
    /// private memory, since a store to one lane may rewrite the others.
    fn width_of(&self, memory: &Memory, body: &[Stmt]) -> Option<u8> {
        let mut accesses: Vec<(Option<u8>, bool)> = Vec::new();
        Stmt::walk_places(body, &mut |place, dtype, is_store| {
            if place.variable == memory.name {
                let aligned = |width: &u8| matches!(&place.index, Index::Flat(offset) if self.divided(offset, *width).is_some());
                accesses.push((
                    if let Dtype::Vector(_, width) = dtype { Some(*width).filter(aligned) } else { None },
                    is_store,
                ));
            }
        });
        let width = accesses.iter().find_map(|(width, _)| *width).filter(|_| !memory.atomic)?;
        let mut narrow = accesses.iter().filter(|(other, _)| *other != Some(width)).peekable();
        if narrow.peek().is_none() || memory.space == Space::Private {
            return Some(width);
        }
        let kernel = &self.scheduled.kernel;
        let size =
            self.facts(&kernel.assumptions).formula(&kernel.variable(&memory.name)?.strides()?.size).ok()?;
        let is_whole = memory.length.is_some() || self.divided(&size, width).is_some();
        (is_whole && narrow.all(|(_, is_store)| !is_store)).then_some(width)
    }

    /// `term / width`, if the division is exact.
    fn divided(&self, term: &Term, width: u8) -> Option<Term> {
        let (quotient, rest) = self.split(term, width);
        (rest.as_int() == Some(0)).then_some(quotient)
    }

    /// `term` as `width * quotient + rest`, with as little as can be in the rest.
    fn split(&self, term: &Term, width: u8) -> (Term, Term) {
        let (sum, lanes) = (Sum::of(term), i32::from(width));
        let mut quotient = Sum { parts: Vec::new(), constant: sum.constant.div_euclid(lanes) };
        let mut rest = Sum { parts: Vec::new(), constant: sum.constant.rem_euclid(lanes) };
        for (part, coefficient) in &sum.parts {
            let exact = || match part.kind() {
                TermKind::Binary(BinaryOp::Mul, left, right) => {
                    let first = self.divided(left, width).map(|left| times(&left, right));
                    first.or_else(|| Some(times(left, &self.divided(right, width)?)))
                }
                _ => {
                    let is_multiple = Constraint::eq(to_aff(part)?.modulo(width.into()), 0);
                    let assumed = self.scheduled.kernel.assumptions.implies(&is_multiple) == Ok(true);
                    assumed.then(|| math(Math::Quotient, part.clone(), int(width.into())))
                }
            };
            if coefficient % lanes == 0 {
                quotient = quotient.plus(part, coefficient / lanes);
            } else if let Some(part) = exact() {
                quotient = quotient.plus(&part, *coefficient);
            } else {
                rest = rest.plus(part, *coefficient);
            }
        }
        (quotient.term(), rest.term())
    }
}

struct Widener<'a> {
    lowering: &'a Lowering<'a>,
    /// The memories of scalars, and the width with which each is now declared.
    scalars: Vec<(Name, Option<u8>)>,
}

/// What becomes of an access.
enum Access {
    One(Place),
    Lanes(Vec<Place>),
}

impl Widener<'_> {
    fn block(&self, body: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(body) {
            stmt.map_terms(&mut |term| self.term(term));
            stmt.blocks_mut().into_iter().for_each(|block| self.block(block));
            let Stmt::Store { place, value, span } = stmt else {
                body.push(stmt);
                continue;
            };
            match self.access(place, &value.dtype) {
                Access::One(place) => body.push(Stmt::Store { place, value, span }),
                Access::Lanes(places) => {
                    let name = self.lowering.fresh("lanes");
                    let vector = Term::new(TermKind::Var(name), value.dtype.clone(), span);
                    let lane =
                        |at| Term::new(TermKind::Field(vector.clone(), at), element(&vector.dtype), span);
                    body.push(Stmt::Let { name, value, span });
                    body.extend(places.into_iter().enumerate().map(|(at, place)| Stmt::Store {
                        place,
                        value: lane(at),
                        span,
                    }));
                }
            }
        }
    }

    fn term(&self, term: &Term) -> Term {
        let term = term.map(&mut |child| self.term(child));
        let TermKind::Load(place) = term.kind() else { return term };
        let kind = match self.access(place.clone(), &term.dtype) {
            Access::One(place) => TermKind::Load(place),
            Access::Lanes(places) => TermKind::Vector(
                places
                    .into_iter()
                    .map(|place| Term::new(TermKind::Load(place), element(&term.dtype), term.span))
                    .collect(),
            ),
        };
        Term::new(kind, term.dtype.clone(), term.span)
    }

    fn access(&self, place: Place, dtype: &Dtype) -> Access {
        let declared = self.scalars.iter().find(|(name, _)| *name == place.variable);
        let (Some(&(_, declared)), Index::Flat(offset)) = (declared, &place.index) else {
            return Access::One(place);
        };
        let at = |index| Place { index, ..place.clone() };
        let scalar = |offset: Term| {
            let Some(width) = declared else { return at(Index::Flat(offset)) };
            let by_width = |function| math(function, offset.clone(), int(width.into()));
            at(match self.lowering.split(&offset, width) {
                (vector, lane) if lane.as_int().is_some() => Index::Lane { vector, lane },
                _ => Index::Lane { vector: by_width(Math::Quotient), lane: by_width(Math::Remainder) },
            })
        };
        let Dtype::Vector(_, width) = *dtype else { return Access::One(scalar(offset.clone())) };
        match self.lowering.divided(offset, width).filter(|_| declared == Some(width)) {
            Some(vector) => Access::One(at(Index::Flat(vector))),
            None => Access::Lanes((0..width).map(|lane| scalar(add(offset, &int(lane.into())))).collect()),
        }
    }
}

fn element(vector: &Dtype) -> Dtype {
    vector.element().map_or(vector.clone(), Dtype::from)
}
