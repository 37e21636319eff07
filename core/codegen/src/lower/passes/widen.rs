//! Declaring arrays of scalars as arrays of vectors, where their wide accesses are proved to be aligned.

use std::collections::{BTreeMap, BTreeSet};

use base::sets::Constraint;
use base::sorting::Gathering;
use base::{Name, Span};
use ir::kernel::{BinaryOp, Dtype, Space, Swizzle, Tag};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::Setting;
use crate::lower::formula::{Facts, to_aff};
use crate::program::{Allocation, Routine, Sharing, Stmt};
use crate::terms::fold::{lane, made};
use crate::terms::integer::{Sum, add, int, math, times};

pub(super) fn widen(routine: &mut Routine, setting: &Setting) {
    if setting.kernel.inames.iter().all(|iname| !matches!(iname.tag, Tag::Vec | Tag::IlpSeq)) {
        return;
    }
    // A table stays as it is declared, so a wide load from it is taken apart.
    let tables =
        setting.tables.iter().chain(setting.buffered).filter(|table| table.dtype.as_scalar().is_some());
    let tables = tables.filter(|_| !setting.extends_vectors);
    let mut widener = Widener { setting, widths: tables.map(|table| (table.name, None)).gather() };
    let mut indexed = BTreeSet::new();
    let mut accesses = BTreeMap::<Name, Vec<_>>::new();
    Stmt::walk_places(&routine.body, &mut |place, dtype, is_store| {
        accesses.entry(place.variable).or_default().push((widener.aligned_width(place, dtype), is_store));
        indexed.extend(place.index.terms().iter().any(|it| it.as_int().is_none()).then_some(place.variable));
    });
    for array in routine.bindings.iter_mut().chain(&mut routine.temporaries) {
        let Dtype::Scalar(scalar) = array.dtype else { continue };
        let width = accesses.get(&array.name).and_then(|accesses| widener.width_of(array, accesses));
        let width = width.filter(|width| setting.target.abilities().vectors_of(scalar).contains(width));
        let width =
            width.filter(|&it| array.swizzle.is_none() || usize::from(it) * scalar.bytes() <= Swizzle::CHUNK);
        // C reaches vectors in any array of scalars, so only one that stands for registers is declared anew,
        // and one in which a swizzle parts neighbours.
        let is_in_memory = array.space != Space::Private || indexed.contains(&array.name);
        if setting.extends_vectors && array.swizzle.is_none() && (is_in_memory || width.is_none()) {
            continue;
        }
        if let Some(width) = width {
            array.dtype = Dtype::Vector(scalar, width);
            array.length = array.length.map(|length| length.div_ceil(width.into()));
        }
        widener.widths.insert(array.name, width);
    }
    widener.block(&mut routine.body);
}

struct Widener<'a> {
    setting: &'a Setting<'a>,
    /// The arrays of scalars, and the width with which each is now declared.
    widths: BTreeMap<Name, Option<u8>>,
}

/// What becomes of an access.
enum Widened {
    One(Place),
    /// Vectors of this many lanes each.
    Parts(Vec<Place>, u8),
    Lanes(Vec<Place>),
}

impl Widener<'_> {
    /// The lanes of an access, or of each part of one that is too long for the target, if it is proved to be aligned.
    fn aligned_width(&self, place: &Place, dtype: &Dtype) -> Option<u8> {
        let (&Dtype::Vector(scalar, lanes), Index::Flat(offset)) = (dtype, &place.index) else { return None };
        let longest = self.setting.target.abilities().vectors_of(scalar).first();
        let width = longest.filter(|_| !self.setting.extends_vectors).map_or(lanes, |most| lanes.min(*most));
        (self.split(offset, width).1.as_constant() == Some(0)).then_some(width)
    }

    /// Narrow loads may remain if no vector straddles the array's end. Outside private memory, narrow stores
    /// may remain only if a store to one lane cannot rewrite the others.
    fn width_of(&self, array: &Allocation, accesses: &[(Option<u8>, bool)]) -> Option<u8> {
        let width = accesses
            .iter()
            .find_map(|(width, _)| *width)
            .filter(|_| !matches!(array.sharing, Sharing::Atomic | Sharing::Message))?;
        let mut narrow = accesses.iter().filter(|(other, _)| *other != Some(width)).peekable();
        if narrow.peek().is_none() || array.space == Space::Private {
            return Some(width);
        }
        let kernel = self.setting.kernel;
        let facts = Facts { kernel, known: &kernel.assumptions, quotients: &Default::default() };
        let size = facts.formula(&kernel.variable(&array.name)?.strides()?.size).ok()?;
        let is_whole = array.length.is_some() || self.divided(&size, width).is_some();
        let has_lane_stores = self.setting.target.abilities().has_lane_stores;
        (is_whole && (has_lane_stores || narrow.all(|(_, is_store)| !is_store))).then_some(width)
    }

    /// `term / width`, if the division is exact.
    fn divided(&self, term: &Term, width: u8) -> Option<Term> {
        let (quotient, rest) = self.split(term, width);
        (rest.as_constant() == Some(0)).then(|| quotient.term())
    }

    /// `term` as `width * quotient + rest`, with as little as can be in the rest.
    fn split(&self, term: &Term, width: u8) -> (Sum, Sum) {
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
                    let assumed = self.setting.kernel.assumptions.implies(&is_multiple) == Ok(true);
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
        (quotient, rest)
    }

    fn block(&self, body: &mut Vec<Stmt>) {
        for mut stmt in std::mem::replace(body, Vec::with_capacity(body.len())) {
            stmt.revise(&mut |term| self.term(term));
            stmt.blocks_mut().for_each(|block| self.block(block));
            let Stmt::Store { place, value, span } = stmt else {
                body.push(stmt);
                continue;
            };
            let value = self.with_whole_loads(value, span, body);
            match self.access(&place, &value.dtype).unwrap_or(Widened::One(place)) {
                Widened::One(place) => body.push(Stmt::Store { place, value, span }),
                Widened::Parts(places, width) => {
                    body.extend(places.into_iter().enumerate().map(|(part, place)| {
                        let lanes = (0..width.into()).map(|at| lane(&value, part * usize::from(width) + at));
                        let value = made(TermKind::Vector(lanes.collect()), with_lanes(&value.dtype, width));
                        Stmt::Store { place, value, span }
                    }))
                }
                Widened::Lanes(places) => {
                    let name = self.setting.numbering.fresh("lanes");
                    let vector = made(TermKind::Var(name), value.dtype.clone());
                    let store = |(at, place)| {
                        let value = made(TermKind::Field(vector.clone(), at), vector.dtype.member_type(at));
                        Stmt::Store { place, value, span }
                    };
                    body.push(Stmt::Let { name, value, span });
                    body.extend(places.into_iter().enumerate().map(store));
                }
            }
        }
    }

    /// Binds each vector that a computation on 16-bit floats loads. NVRTC would load their lanes one by one.
    fn with_whole_loads(&self, value: Term, span: Span, body: &mut Vec<Stmt>) -> Term {
        let is_packed = |term: &Term| matches!(term.dtype, Dtype::Vector(scalar, _) if scalar.is_half());
        if matches!(value.kind(), TermKind::Load(_)) || !value.any(&is_packed) {
            return value;
        }
        let mut bound = Vec::new();
        let value = self.bind_loads(&value, &mut bound).unwrap_or(value);
        body.extend(bound.into_iter().map(|(name, value)| Stmt::Let { name, value, span }));
        value
    }

    fn bind_loads(&self, term: &Term, bound: &mut Vec<(Name, Term)>) -> Option<Term> {
        let (TermKind::Load(place), Dtype::Vector(..)) = (term.kind(), &term.dtype) else {
            // A branch that is not taken must read nothing.
            let is_lazy = matches!(
                term.kind(),
                TermKind::If { .. } | TermKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
            );
            return term.revised(&mut |child| if is_lazy { None } else { self.bind_loads(child, bound) });
        };
        self.setting.kernel.variable(&place.variable).filter(|it| it.space() != Space::Private)?;
        let name = bound.iter().find(|(_, load)| load == term).map(|(name, _)| *name).unwrap_or_else(|| {
            let name = self.setting.numbering.fresh(&place.variable);
            bound.push((name, term.clone()));
            name
        });
        Some(made(TermKind::Var(name), term.dtype.clone()))
    }

    fn term(&self, term: &Term) -> Option<Term> {
        let revised = term.revised(&mut |child| self.term(child));
        self.load(revised.as_ref().unwrap_or(term)).or(revised)
    }

    #[inline(never)]
    fn load(&self, term: &Term) -> Option<Term> {
        let TermKind::Load(place) = term.kind() else { return None };
        let lane = |place| made(TermKind::Load(place), term.dtype.member_type(0));
        let kind = match self.access(place, &term.dtype)? {
            Widened::One(place) => TermKind::Load(place),
            Widened::Parts(places, width) => {
                let parts =
                    places.into_iter().map(|it| made(TermKind::Load(it), with_lanes(&term.dtype, width)));
                let field =
                    |part: &Term, at| made(TermKind::Field(part.clone(), at), part.dtype.member_type(0));
                TermKind::Vector(
                    parts.flat_map(|part| (0..width.into()).map(move |at| field(&part, at))).collect(),
                )
            }
            Widened::Lanes(places) => TermKind::Vector(places.into_iter().map(lane).collect()),
        };
        Some(made(kind, term.dtype.clone()))
    }

    /// `None` if the access stays as it is.
    fn access(&self, place: &Place, dtype: &Dtype) -> Option<Widened> {
        let (declared, Index::Flat(offset)) = (*self.widths.get(&place.variable)?, &place.index) else {
            return None;
        };
        let at = |index| Place { index, ..place.clone() };
        let scalar = |offset: Term| {
            let Some(width) = declared else { return at(Index::Flat(offset)) };
            let by_width = |function| math(function, offset.clone(), int(width.into()));
            let (vector, rest) = self.split(&offset, width);
            at(match rest.as_constant() {
                Some(lane) => Index::Lane { vector: vector.term(), lane: int(lane.into()) },
                None => Index::Lane { vector: by_width(Math::Quotient), lane: by_width(Math::Remainder) },
            })
        };
        let Dtype::Vector(_, width) = *dtype else {
            return declared.map(|_| Widened::One(scalar(offset.clone())));
        };
        let part = declared.filter(|own| *own == width || Some(*own) == self.aligned_width(place, dtype));
        Some(match part.and_then(|part| Some((self.divided(offset, part)?, part))) {
            Some((vector, part)) if part == width => Widened::One(at(Index::Flat(vector))),
            Some((first, part)) => {
                let places = (0..width / part).map(|next| at(Index::Flat(add(&first, &int(next.into())))));
                Widened::Parts(places.collect(), part)
            }
            None => Widened::Lanes((0..width).map(|lane| scalar(add(offset, &int(lane.into())))).collect()),
        })
    }
}

fn with_lanes(vector: &Dtype, lanes: u8) -> Dtype {
    vector.element().map_or_else(|| vector.clone(), |scalar| Dtype::Vector(scalar, lanes))
}
