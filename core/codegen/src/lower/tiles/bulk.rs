//! Splits the range of an innermost loop, so that its bulk tests no guard that hangs on the loop's variable.

use base::sets::{Basic, Constraint};
use base::{Name, Result};
use ir::kernel::Tag;
use ir::schedule::{Loop, Node};
use ir::typed::{Math, Term};

use super::{Demand, MAX_EDGES, Member, failing, farthest};
use crate::lower::Lowering;
use crate::lower::bounds::LoopRange;
use crate::lower::nest::{Around, keeps_a_loop, repeated};
use crate::program::Stmt;
use crate::terms::integer::math;

impl Lowering<'_> {
    /// The loop as up to three: before its bulk, the bulk, and after it. `None` if it is all bulk, or has none.
    pub(in crate::lower) fn around_bulk(
        &self,
        nest: &Loop,
        range: &LoopRange,
        around: &Around,
        known: &Basic,
    ) -> Result<Option<Vec<Stmt>>> {
        let is_plain = matches!(nest.tag, Tag::None | Tag::Sequential) && nest.slabs == (0, 0);
        let is_open = is_plain && range.is_interval() && self.edges.get() < MAX_EDGES;
        let members = self.members(nest).filter(|_| is_open && !keeps_a_loop(&nest.body));
        let Some(members) = members.filter(|it| it.len() > 1 || it.iter().any(|it| it.loops.len() > 1))
        else {
            return Ok(None);
        };
        let (iname, facts, inside) = (&nest.iname, self.facts(known), known.and(&range.holds));
        let whole = Node::Loop(nest.clone());
        let demands = self.bulk_demands(&members, iname, &self.visible(&whole, &around.names), &inside);
        let (lower, upper): (Vec<_>, Vec<_>) =
            demands.into_iter().partition(|it| it.constraint.aff.coefficient(iname) > 0);
        if lower.is_empty() && upper.is_empty() {
            return Ok(None);
        }

        let [from, until] =
            [&lower, &upper].map(|side| side.iter().map(|it| it.constraint.clone()).collect::<Basic>());
        let bulk = range.narrowed(iname, &from.and(&until), known)?;
        let ((start, end), (bulk_start, bulk_end)) = (range.terms(facts)?, bulk.terms(facts)?);
        let bounds = [self.fitting(bulk_start.clone(), known, nest.span)?, bulk_end.clone()];
        self.fitting(bulk_end.clone(), known, nest.span)?;
        let edge = |demands: &[Demand], unmet: &Basic, remark, start: Term, end: Term| -> Result<Vec<Stmt>> {
            if demands.is_empty() {
                return Ok(Vec::new());
            }
            let body = farthest(demands).map_or(nest.body.clone(), |lane| self.rolled(&nest.body, &lane));
            let body = self.version(&body, 1, around, &inside.and(&failing(unmet)))?;
            Ok(vec![Stmt::Comment(remark), repeated(nest, start, end, 1, body)])
        };

        let head_end = math(Math::Min, bulk_start.clone(), end.clone());
        let mut parts = edge(&lower, &from, "The first iterations.", start, head_end)?;
        parts.push(Stmt::Comment("The bulk of the loop."));
        let outer = self.tiles.has_versions.replace(true);
        parts.extend(self.holding(nest, &bulk.holds, around, known, &|| {
            let body = self.nodes(&nest.body, around, &known.and(&bulk.holds))?;
            Ok(vec![repeated(nest, bulk_start.clone(), bulk_end.clone(), 1, body)])
        })?);
        self.tiles.has_versions.set(outer);
        parts.extend(edge(
            &upper,
            &until,
            "The last iterations.",
            math(Math::Max, bulk_start, bulk_end),
            end,
        )?);
        Ok(Some(self.unless_overflowing(&[&bounds[0], &bounds[1]], known, nest.span, parts)))
    }

    /// The bounds on `iname` within which each statement runs in all its lanes. One that runs only at an end of the
    /// loop, as the start of a sum does, is left out of the bulk instead.
    fn bulk_demands(
        &self,
        members: &[Member],
        iname: &Name,
        visible: &dyn Fn(&Name) -> bool,
        inside: &Basic,
    ) -> Vec<Demand> {
        let (mut demands, mut bulk) = (Vec::<Demand>::new(), inside.clone());
        for member in members {
            for constraint in self.constraints(member).iter().filter(|it| it.aff.mentions(iname)) {
                let ways: Vec<Constraint> = if constraint.is_equality {
                    constraint.negations().collect()
                } else {
                    vec![constraint.clone()]
                };
                let mut possible = ways.iter().map(|way| self.demand(member, way, false)).filter(|demand| {
                    LoopRange::is_bound(&demand.constraint, iname)
                        && demand.constraint.aff.vars().iter().all(visible)
                        && bulk.implies(&demand.constraint) == Ok(false)
                        && bulk.clone().with(demand.constraint.clone()).is_empty() == Ok(false)
                });
                if let (Some(demand), None) = (possible.next(), possible.next()) {
                    bulk = bulk.with(demand.constraint.clone());
                    demands.push(demand);
                }
            }
        }
        demands
    }
}
