//! Loops tagged vec as operations on vectors.
//!
//! A load or store of neighbouring elements becomes a *wide* access: one of vector type whose index still
//! counts scalars. A pass later declares the memory as vectors, or takes such accesses apart.

use base::Name;
use ir::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::{Lowering, unroll};
use crate::program::Stmt;
use crate::terms::integer::{Sum, add, int, substituted, var};

/// The loop as vector operations, if all its lanes do the same and store side by side.
pub fn lanes(
    lowering: &Lowering,
    body: &[Stmt],
    iname: &Name,
    first: &Term,
    count: i64,
) -> Option<Vec<Stmt>> {
    let mut vectors = Vec::new();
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
                let widths = lowering.target.abilities().vectors_of(scalar);
                let width = *widths.iter().find(|&&width| count % i64::from(width) == 0)?;
                let wide = [Stmt::Store {
                    place: place.clone(),
                    value: widened(value, iname, scalar, width),
                    span: *span,
                }];
                for at in (0..count).step_by(width.into()) {
                    vectors.extend(unroll::copy(lowering, &wide, iname, add(first, &int(at))));
                }
            }
            _ => return None,
        }
    }
    Some(vectors)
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

fn is_contiguous(place: &Place, iname: &Name) -> bool {
    let Index::Flat(offset) = &place.index else { return false };
    let rest = Sum::of(offset).plus(&var(iname), -1);
    place.path.is_empty()
        && rest.parts.iter().all(|(part, coefficient)| *coefficient == 0 || !part.mentions(iname))
}

/// The values of `term` at `iname`, `iname + 1` and so on, as one vector.
fn widened(term: &Term, iname: &Name, scalar: Scalar, width: u8) -> Term {
    let operands = || term.map(&mut |operand| widened(operand, iname, scalar, width)).kind().clone();
    let kind = match term.kind() {
        _ if !term.mentions(iname) => TermKind::Vector(vec![term.clone()]),
        TermKind::Load(place) if is_contiguous(place, iname) => term.kind().clone(),
        TermKind::Unary(UnaryOp::Neg, _) if !scalar.is_unsigned() => operands(),
        TermKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div, ..) => operands(),
        TermKind::Math(Math::Min | Math::Max | Math::Fma | Math::Sqrt, _) => operands(),
        _ => {
            let lane = |at: u8| {
                let shifted = |name: &Name| (name == iname).then(|| add(&var(iname), &int(at.into())));
                substituted(term, &shifted).unwrap_or_else(|| term.clone())
            };
            TermKind::Vector((0..width).map(lane).collect())
        }
    };
    Term::new(kind, Dtype::Vector(scalar, width), term.span)
}
