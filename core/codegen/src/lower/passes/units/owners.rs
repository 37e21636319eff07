//! Keeps a local array of rows in registers, if each work-item stores just the fragments that it needs.
//!
//! That is so where one product's sums, narrowed, are the rows of the next, as in attention.

use std::collections::{BTreeMap, BTreeSet};

use base::Name;
use base::sorting::Gathering;
use ir::kernel::Space;
use ir::typed::{Index, Place, Term, TermKind};

use super::product::{Address, Matrix, Product};
use crate::program::{Routine, Sharing, Stmt};
use crate::terms::fold::made;
use crate::terms::integer::int;

/// `products` have been taken out of the routine.
pub fn keep_in_registers(routine: &mut Routine, products: &mut [Product]) {
    let arrays: BTreeSet<Name> = products.iter().map(|product| product.rows.array.name).gather();
    for name in arrays {
        let Some(registers) = registers(&routine.body, name, products) else { continue };
        let moved = |place: &Place| {
            let first = Address::of(place, None).filter(|_| place.variable == name)?.at([0; 3], 0)?;
            Some(Place::new(name, Index::Flat(int(registers.partition_point(|it| *it < first) as i64))))
        };
        Stmt::walk_mut(&mut routine.body, &mut |stmt| {
            stmt.revise(&mut |term| with_places(term, &moved));
            if let Some(place) = stmt.place_mut()
                && let Some(new) = moved(place)
            {
                *place = new;
            }
        });
        for array in routine.temporaries.iter_mut().filter(|it| it.name == name) {
            (array.space, array.length, array.swizzle) = (Space::Private, Some(registers.len() as u32), None);
        }
        for product in products.iter_mut().filter(|product| product.rows.array.name == name) {
            product.rows.registers = Some(registers.clone());
        }
    }
}

fn with_places(term: &Term, moved: &dyn Fn(&Place) -> Option<Place>) -> Option<Term> {
    match term.kind() {
        TermKind::Load(place) if let Some(new) = moved(place) => {
            Some(made(TermKind::Load(new), term.dtype.clone()))
        }
        _ => term.revised(&mut |child| with_places(child, moved)),
    }
}

/// The first work-item's offsets in their order, if no two work-items meet at an element, and two accesses that meet
/// for one work-item do so for all.
fn registers(body: &[Stmt], name: Name, products: &[Product]) -> Option<Vec<i64>> {
    let mut owners = Owners { warps: products.first()?.rows.warps, by_offset: BTreeMap::new() };
    for Product { rows, columns, .. } in products {
        (columns.array.name != name).then_some(())?;
        if rows.array.name == name {
            owners.claim_fragments(rows)?;
        }
    }
    let mut accesses = Vec::new();
    Stmt::walk_places(body, &mut |place, dtype, _| {
        accesses.extend((place.variable == name).then_some((place, dtype.lanes() as i64)))
    });
    for (place, lanes) in accesses {
        let address = Address::of(place, None).filter(|address| address.base.parts.is_empty())?;
        (0..lanes).try_for_each(|lane| owners.claim(&|item| Some(address.at(item, 0)? + lane)))?;
    }
    let own = owners.by_offset.iter().filter(|(_, (item, _))| *item == 0);
    let registers = Vec::from_iter(own.map(|(offset, _)| *offset));
    // Accesses that meet only for the first work-item give the others more elements than it has.
    (owners.by_offset.len() == 32 * owners.warps * registers.len()).then_some(registers)
}

struct Owners {
    warps: usize,
    /// The work-item that has each element, and the offset that the same access has for the first work-item.
    by_offset: BTreeMap<i64, (usize, i64)>,
}

impl Owners {
    fn claim_fragments(&mut self, rows: &Matrix) -> Option<()> {
        (rows.base.parts.is_empty() && rows.array.sharing == Sharing::Plain).then_some(())?;
        for line in (0..rows.lines).step_by(8) {
            for depth in [0, 1, 8, 9] {
                self.claim(&|[t, g, warp]| Some(rows.at(warp, line + g, depth + 2 * t)))?;
            }
        }
        Some(())
    }

    fn claim(&mut self, offset: &dyn Fn([usize; 3]) -> Option<i64>) -> Option<()> {
        let first = offset([0; 3])?;
        (0..32 * self.warps).try_for_each(|item| {
            let owner =
                self.by_offset.entry(offset([item % 4, item / 4 % 8, item / 32])?).or_insert((item, first));
            (*owner == (item, first)).then_some(())
        })
    }
}
