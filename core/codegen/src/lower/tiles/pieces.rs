//! A long vector at an edge, as short ones. Otherwise each of its lanes would take as long as the whole of it.

use base::sets::{Aff, Basic};
use base::{Name, Result};
use ir::kernel::Tag;
use ir::schedule::{Loop, Node};

use super::{Member, without};
use crate::lower::Lowering;
use crate::lower::bounds::between;
use crate::lower::nest::{Around, repeated};
use crate::program::Stmt;
use crate::terms::integer::{add, int};

/// The lanes of a short vector.
pub(super) const PIECE: i64 = 4;

impl Lowering<'_> {
    /// The first value and the count of a lane, if the node in hand runs only a piece of it.
    pub(in crate::lower) fn piece(&self, lane: &Name) -> Option<(Aff, i64)> {
        let piece = self.tiles.piece.borrow();
        piece.as_ref().filter(|(name, _)| name == lane).map(|(_, first)| (first.clone(), PIECE))
    }

    /// A loop around the nest over the pieces of a lane whose iterations are independent. A piece is a vector if
    /// it is whole, and otherwise a loop. `None` unless the lane is a long vector.
    pub(super) fn in_pieces(
        &self,
        node: &Node,
        members: &[Member],
        lane: &Loop,
        around: &Around,
        known: &Basic,
    ) -> Result<Option<Vec<Stmt>>> {
        let is_vector = lane.tag == Tag::Vec && self.extends_vectors && self.tiles.piece.borrow().is_none();
        let Some(extent) = self.extent(&members[0], &lane.iname).filter(|_| is_vector) else {
            return Ok(None);
        };
        let is_shared = members.iter().all(|it| self.extent(it, &lane.iname).as_ref() == Some(&extent));
        let (start, count) = extent;
        if !is_shared || count < 2 * PIECE || count % PIECE != 0 {
            return Ok(None);
        }
        let counter =
            |iname| Loop { iname, tag: Tag::None, slabs: (0, 0), body: Vec::new(), span: lane.span };
        let (pieces, lanes) = (counter(Name::new(format!("{}_piece.", lane.iname))), counter(lane.iname));
        let around = around.inside(pieces.iname);
        let known = known.and(&between(&pieces.iname, &0.into(), count / PIECE));
        let (first, nodes) = (start + Aff::var(pieces.iname) * PIECE, std::slice::from_ref(node));

        self.tiles.piece.replace(Some((lane.iname, first.clone())));
        let visible = self.visible(node, &around.names);
        let constraints = members.iter().flat_map(|member| {
            let own = self.constraints(member).iter().filter(|it| it.aff.mentions(&lane.iname));
            own.filter(|it| !it.is_equality).map(move |it| self.demand(member, it, true).constraint)
        });
        let whole =
            constraints.filter(|it| it.aff.vars().iter().all(&visible)).collect::<Basic>().gist(&known)?;
        let vector = self.version(nodes, 1, &around, &known.and(&whole))?;
        self.tiles.piece.take();

        let (inner, inside) = (around.inside(lane.iname), known.and(&between(&lane.iname, &first, PIECE)));
        let body = self.version(&without(nodes, &lane.iname), 1, &inner, &inside)?;
        let first = self.facts(&known).aff(&first)?;
        let by_lanes = vec![repeated(&lanes, first.clone(), add(&first, &int(PIECE)), 1, body)];
        let body = self.either(&whole, [vector, by_lanes], &known, lane.span)?;
        Ok(Some(vec![repeated(&pieces, int(0), int(count / PIECE), 1, body)]))
    }
}
