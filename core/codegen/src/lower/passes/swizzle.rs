//! Applies swizzles to flat offsets. No access to a swizzled array is wider than its element as declared, and
//! that divides a chunk, so each access moves as a whole.

use base::Name;
use ir::kernel::{BinaryOp, Scalar, Swizzle};
use ir::typed::{Place, Term, TermKind};

use crate::program::{Allocation, Routine, Stmt};
use crate::terms::fold::{binary, literal, made};
use crate::terms::integer::{Sum, int};

pub fn apply(routine: &mut Routine) {
    let swizzled = |it: &Allocation| {
        let (swizzle, bytes) = (it.swizzle?, it.dtype.bytes().max(1));
        Some(Pattern {
            array: it.name,
            mask: (swizzle.mask() / bytes) as i32,
            period: (swizzle.period() / bytes) as i32,
        })
    };
    for pattern in routine.temporaries.iter().filter_map(swizzled) {
        Stmt::walk_mut(&mut routine.body, &mut |stmt| {
            stmt.revise(&mut |term| pattern.term(term));
            if let Some(place) = stmt.place_mut().filter(|place| place.variable == pattern.array) {
                pattern.shuffle(place);
            }
        });
    }
}

/// A swizzle in the elements of one array.
struct Pattern {
    array: Name,
    mask: i32,
    period: i32,
}

impl Pattern {
    fn term(&self, term: &Term) -> Option<Term> {
        let revised = term.revised(&mut |child| self.term(child));
        self.load(revised.as_ref().unwrap_or(term)).or(revised)
    }

    #[inline(never)]
    fn load(&self, term: &Term) -> Option<Term> {
        let TermKind::Load(place) = term.kind() else { return None };
        let mut place = (place.variable == self.array).then(|| place.clone())?;
        self.shuffle(&mut place);
        Some(made(TermKind::Load(place), term.dtype.clone()))
    }

    /// Whole periods stay outside the XOR, so that buffers and unrolled copies share it.
    fn shuffle(&self, place: &mut Place) {
        let Some(offset) = place.index.terms_mut().next() else { return };
        let Sum { parts, constant } = Sum::of(offset);
        let (outer, inner) = parts.into_iter().partition(|(_, factor)| factor % self.period == 0);
        let rest = constant.rem_euclid(self.period);
        let plain = Sum { parts: inner, constant: rest }.term();
        let line = binary(BinaryOp::Shr, plain.clone(), literal(Swizzle::SHIFT.into(), Scalar::U32));
        let moved = binary(BinaryOp::BitXor, plain, binary(BinaryOp::BitAnd, line, int(self.mask.into())));
        *offset = Sum { parts: outer, constant: constant - rest }.plus(&moved, 1).term();
    }
}
