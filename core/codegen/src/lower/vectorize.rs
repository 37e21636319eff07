//! Loops tagged vec as operations on vectors.
//!
//! A load or store of neighbouring elements becomes a *wide* access: one of vector type whose index still
//! counts scalars. A pass later declares the memory as vectors, or takes such accesses apart.

use base::Name;
use ir::Abilities;
use ir::kernel::{BinaryOp, Dtype, Scalar, Tag, UnaryOp};
use ir::schedule::Scheduled;
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::tiles::each_load;
use super::{Lowering, unroll};
use crate::program::Stmt;
use crate::terms::fold::{fold, made, mask_type};
use crate::terms::integer::{Sum, add, int, substituted, var};

/// The loop as vector operations, if all its lanes do the same and store side by side.
pub fn lanes(
    lowering: &Lowering,
    body: &[Stmt],
    iname: &Name,
    first: &Term,
    count: i64,
) -> Option<Vec<Stmt>> {
    let (can, mut vectors) = (lowering.target.abilities(), Vec::new());
    if can.extends_vectors && !lowering.extends_vectors {
        return None;
    }
    for stmt in body {
        match stmt {
            Stmt::If { condition, then, otherwise, span }
                if otherwise.is_empty() && !condition.mentions(iname) =>
            {
                vectors.extend(Stmt::when(
                    condition.clone(),
                    lanes(lowering, then, iname, first, count)?,
                    *span,
                ));
            }
            Stmt::Store { place, value, span } if is_contiguous(place, iname) && count <= 256 => {
                let scalar = value.dtype.as_scalar()?;
                let longest = |scalar| can.vectors_of(scalar).iter().find(|&&it| count % i64::from(it) == 0);
                // A vector of 16-bit floats has more lanes than one of what is computed from them.
                let width = *longest(scalar)?.max(packed_half(value, can).and_then(longest).unwrap_or(&0));
                let value = Widening { can, iname, width }.stored(place, value, lowering)?;
                let wide = [Stmt::Store { place: place.clone(), value, span: *span }];
                for at in (0..count).step_by(width.into()) {
                    vectors.extend(unroll::copy(lowering, &wide, iname, add(first, &int(at))));
                }
            }
            _ => return None,
        }
    }
    Some(vectors)
}

/// Whether the kernel has a `vec` loop, and no vectors or structs of its own, whose layout a caller relies on.
pub fn has_only_loop_vectors(Scheduled { kernel, effects, .. }: &Scheduled) -> bool {
    let is_plain = |term: &Term| !term.any(&|part| part.dtype.as_scalar().is_none());
    kernel.inames.iter().any(|iname| iname.tag == Tag::Vec)
        && kernel.variables.iter().flat_map(|it| &it.dtype).all(|dtype| dtype.as_scalar().is_some())
        && effects.iter().all(|effect| {
            let stored =
                effect.stores.iter().flat_map(|(it, value)| it.index.terms().into_iter().chain([value]));
            stored.chain(&effect.predicates).all(is_plain)
        })
}

/// Whether the body touches each variable that it stores to at one place only. If [`lanes`] takes such a body,
/// no iteration depends on another.
pub fn are_apart(body: &[Stmt]) -> bool {
    let mut accesses = Vec::new();
    Stmt::walk_places(body, &mut |place, _, is_store| accesses.push((place, is_store)));
    let mut stored = accesses.iter().filter(|(_, is_store)| *is_store);
    stored.all(|(place, _)| {
        accesses.iter().all(|(other, _)| other.variable != place.variable || other == place)
    })
}

/// The type of a 16-bit float in a term, if the target has vectors of it.
fn packed_half(term: &Term, can: &Abilities) -> Option<Scalar> {
    let is_used = |half: &Scalar| term.any(&|part| part.dtype.as_scalar() == Some(*half));
    [Scalar::F16, Scalar::BF16].into_iter().find(|half| !can.vectors_of(*half).is_empty() && is_used(half))
}

fn is_contiguous(place: &Place, iname: &Name) -> bool {
    let Index::Flat(offset) = &place.index else { return false };
    let rest = Sum::of(offset).plus(&var(iname), -1);
    place.path.is_empty()
        && rest.parts.iter().all(|(part, coefficient)| *coefficient == 0 || !part.mentions(iname))
}

/// Makes one vector of the values of a term at `iname`, `iname + 1` and so on. Where the target extends its
/// language with vectors, this gives `None` if the compiler would do better with a loop.
struct Widening<'a> {
    can: &'a Abilities,
    iname: &'a Name,
    width: u8,
}

impl Widening<'_> {
    fn stored(&self, place: &Place, value: &Term, lowering: &Lowering) -> Option<Term> {
        let mut safe = vec![place];
        each_load(value, true, &mut |place, _, is_certain| {
            let is_register = lowering.variables.space(&place.variable).is_none();
            safe.extend((is_certain || is_register).then_some(place))
        });
        let vector = self.term(value, &safe)?;
        let is_by_lanes = matches!(vector.kind(), TermKind::Vector(lanes) if lanes.len() > 1);
        (!is_by_lanes || !self.can.extends_vectors).then_some(vector)
    }

    /// The places that are `safe` are registers, or are touched whichever way the statement's conditions go.
    fn term(&self, term: &Term, safe: &[&Place]) -> Option<Term> {
        use BinaryOp::{Add, Div, Mul, Sub};
        let scalar = term.dtype.as_scalar()?;
        let kind = match term.kind() {
            _ if self.can.extends_vectors && self.can.vectors_of(scalar).is_empty() => return None,
            _ if !term.mentions(self.iname) => TermKind::Vector(vec![term.clone()]),
            TermKind::Load(place) if is_contiguous(place, self.iname) => term.kind().clone(),
            TermKind::Unary(UnaryOp::Neg, _) if !scalar.is_unsigned() => self.on_vectors(term, safe)?,
            TermKind::Binary(Add | Sub | Mul | Div, ..)
            | TermKind::Math(Math::Min | Math::Max | Math::Fma | Math::Sqrt, _) => {
                self.on_vectors(term, safe)?
            }
            _ if self.can.extends_vectors => return self.extended(term, safe),
            // These are taken apart later, when their loads are wide.
            TermKind::Cast(_) | TermKind::Math(..) | TermKind::Binary(BinaryOp::Pow, ..)
                if packed_half(term, self.can).is_some() =>
            {
                self.on_vectors(term, safe)?
            }
            _ => self.by_lanes(term),
        };
        Some(Term::new(kind, Dtype::Vector(scalar, self.width), term.span))
    }

    /// The operations that only the vectors of C compilers are given.
    fn extended(&self, term: &Term, safe: &[&Place]) -> Option<Term> {
        use BinaryOp::{BitAnd, BitOr, BitXor, Pow, Shl, Shr};
        let scalar = term.dtype.as_scalar()?;
        let dtype = Dtype::Vector(scalar, self.width);
        let kind = match term.kind() {
            TermKind::If { condition, then, otherwise } => {
                let condition = match condition.mentions(self.iname) {
                    true if is_safe(term, safe) => self.mask(condition, &mask_type(&dtype), safe)?,
                    true => return None,
                    false => condition.clone(),
                };
                TermKind::If {
                    condition,
                    then: self.term(then, safe)?,
                    otherwise: self.term(otherwise, safe)?,
                }
            }
            TermKind::Cast(_)
            | TermKind::Unary(UnaryOp::BitNot, _)
            | TermKind::Binary(BitAnd | BitOr | BitXor, ..) => self.on_vectors(term, safe)?,
            TermKind::Binary(op @ (Shl | Shr), value, count)
                if count.as_int().is_some_and(|it| (0..scalar.bits().into()).contains(&it))
                    && (*op == Shr || scalar.is_unsigned()) =>
            {
                TermKind::Binary(*op, self.term(value, safe)?, count.clone())
            }
            TermKind::Binary(Pow, ..)
                if let product = fold(term.clone())
                    && product != *term =>
            {
                return self.term(&product, safe);
            }
            TermKind::Math(function, args)
                if scalar.is_float()
                    && args.iter().all(|it| it.dtype == term.dtype)
                    && !matches!(function, Math::Asinpi | Math::Acospi | Math::Atanpi | Math::Atan2pi) =>
            {
                self.on_vectors(term, safe)?
            }
            _ => self.by_lanes(term),
        };
        Some(Term::new(kind, dtype, term.span))
    }

    /// A condition as a vector of this type.
    fn mask(&self, condition: &Term, dtype: &Dtype, safe: &[&Place]) -> Option<Term> {
        let of = |part| self.mask(part, dtype, safe);
        let kind = match condition.kind() {
            TermKind::Unary(UnaryOp::Not, operand) => TermKind::Unary(UnaryOp::BitNot, of(operand)?),
            TermKind::Binary(BinaryOp::And, a, b) => TermKind::Binary(BinaryOp::BitAnd, of(a)?, of(b)?),
            TermKind::Binary(BinaryOp::Or, a, b) => TermKind::Binary(BinaryOp::BitOr, of(a)?, of(b)?),
            TermKind::Binary(op, left, right) if op.is_comparison() && left != right => {
                let (left, right) = (self.term(left, safe)?, self.term(right, safe)?);
                let own = mask_type(&left.dtype);
                return Some(made(TermKind::Binary(*op, left, right), own).cast(dtype));
            }
            _ => return None,
        };
        Some(made(kind, dtype.clone()))
    }

    fn on_vectors(&self, term: &Term, safe: &[&Place]) -> Option<TermKind> {
        let mut is_whole = true;
        let wide = term.map(&mut |operand| {
            self.term(operand, safe).unwrap_or_else(|| (is_whole = false, operand.clone()).1)
        });
        is_whole.then(|| wide.kind().clone())
    }

    fn by_lanes(&self, term: &Term) -> TermKind {
        let lane = |at: u8| {
            let shifted = |name: &Name| (name == self.iname).then(|| add(&var(name), &int(at.into())));
            substituted(term, &shifted).unwrap_or_else(|| term.clone())
        };
        TermKind::Vector((0..self.width).map(lane).collect())
    }
}

/// Whether all of a conditional may be evaluated, whichever way it goes.
fn is_safe(conditional: &Term, safe: &[&Place]) -> bool {
    let (mut certain, mut others) = (safe.to_vec(), Vec::new());
    each_load(conditional, true, &mut |place, _, is_certain| {
        if is_certain { &mut certain } else { &mut others }.push(place);
    });
    others.iter().all(|place| place.index.terms().is_empty() || certain.contains(place))
}
