//! Puts off the last `mma.sync` products of a pipelined loop until its next iteration.
//!
//! They need only registers, so they can run after the barrier, while the unit would wait for the first loads.

use ir::kernel::{Dtype, Scalar, Space};
use ir::typed::{Index, Place, Term, TermKind};

use super::fragments::loaded;
use crate::lower::Numbering;
use crate::program::{Allocation, Stmt, UnitOperation};
use crate::terms::fold::{literal, made};

const FRAGMENTS: Dtype = Dtype::Vector(Scalar::U32, 4);

/// `temporaries` gains the variables that carry fragments from one iteration to the next. They start as zeros, whose
/// products add nothing, and the last products follow the loop.
pub fn defer(block: &mut Vec<Stmt>, temporaries: &mut Vec<Allocation>, numbering: &Numbering) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| defer(inner, temporaries, numbering));
        let mut late = Vec::new();
        if let Stmt::For { body, span, .. } = &mut stmt
            && let Some([first, start, end]) = movable(body)
        {
            late = body.drain(start..end).collect();
            let mut keeping = Vec::new();
            for name in
                body[..start].iter().filter_map(loaded).filter(|it| Stmt::names_read(&late).contains(it))
            {
                let place = Place::new(numbering.fresh("kept"), Index::Axes(Vec::new()));
                let store =
                    |kind| Stmt::Store { place: place.clone(), value: made(kind, FRAGMENTS), span: *span };
                temporaries.push(Allocation::new(place.variable, Space::Private, FRAGMENTS));
                block.push(store(TermKind::Vector(vec![literal(0, Scalar::U32)])));
                keeping.push((name, place.clone(), store(TermKind::Var(name))));
            }
            Stmt::revise_all(&mut late, &mut |operand| {
                let TermKind::Field(all, at) = operand.kind() else { return None };
                let (_, place, _) = keeping.iter().find(|(name, ..)| all.name_read() == Some(*name))?;
                let kept = made(TermKind::Load(place.clone()), FRAGMENTS);
                Some(made(TermKind::Field(kept, *at), Scalar::U32))
            });
            body.splice(start..start, keeping.into_iter().map(|(.., store)| store));
            body.splice(first..first, late.clone());
        }
        block.push(stmt);
        block.append(&mut late);
    }
}

fn sums(stmt: &Stmt) -> Option<&[Term]> {
    let Stmt::Unit { operation: UnitOperation::Product(_), operands, .. } = stmt else { return None };
    operands.get(..4)
}

/// The place of a body's first product, and the ends of its last run of them. There must be several runs, and nothing
/// but those may touch the last one's sums, so that each sum keeps the order of its terms.
fn movable(body: &[Stmt]) -> Option<[usize; 3]> {
    let first = body.iter().position(|stmt| sums(stmt).is_some())?;
    let end = body.iter().rposition(|stmt| sums(stmt).is_some())? + 1;
    let start = body[..end].iter().rposition(|stmt| sums(stmt).is_none())? + 1;
    let arrays =
        Vec::from_iter(body[start..end].iter().filter_map(sums).flatten().filter_map(Term::name_read));
    let mut is_clear = first < start && body[..first].iter().any(|stmt| matches!(stmt, Stmt::Await { .. }));
    for other in body.chunks(1).filter(|other| sums(&other[0]).is_none()) {
        Stmt::walk_places(other, &mut |place, _, _| is_clear &= !arrays.contains(&place.variable));
    }
    is_clear.then_some([first, start, end])
}
