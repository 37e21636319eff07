//! Nests of `ilp` and `vec` loops, here called lanes, on a target that runs one work-item at a time.
//!
//! A *full* tile, whose lanes all pass their guards, gets code without guards. At an *edge*, the lane that reaches
//! farthest becomes a plain loop with bounds, and the same is asked of the lanes that are left. So an edge is short,
//! and keeps the vectors and rows that are whole.

mod bulk;
mod held;
mod pieces;
mod predicates;
mod touches;

use std::cell::{Cell, OnceCell, RefCell};

use base::sets::{Aff, Basic, Constraint};
use base::{Name, Result, Span};
use ir::kernel::Tag;
use ir::schedule::{Loop, Node};
use ir::typed::Term;
use rustc_hash::FxHashMap;

use self::held::{Held, Use};
pub use self::predicates::with_choices;
pub use self::touches::each_load;
use super::Lowering;
use super::nest::{Around, is_unrolled, keeps_a_loop};
use crate::program::{Allocation, Stmt};

/// Inside this many edges, no tile is tested for being full. Otherwise each lane would double the code.
const MAX_EDGES: u32 = 3;
/// The most values of a lane in a tile.
const MAX_LANES: i64 = 256;
/// A loop this short, as over the taps of a filter, is tested for all its iterations at once.
const FEW_ITERATIONS: i64 = 8;
/// A nest with more statements is left as it is, since they are compared in pairs.
const MAX_STATEMENTS: usize = 48;

/// The first value of a loop variable, and how many it has.
type Extent = (Aff, i64);

/// What lowering keeps about tiles.
#[derive(Default)]
pub struct Tiles {
    /// By statement and iname.
    extents: RefCell<FxHashMap<(usize, Name), Option<Extent>>>,
    uses: OnceCell<FxHashMap<Name, Use>>,
    /// The lane of which the node in hand runs only a piece, and its first value there.
    piece: RefCell<Option<(Name, Aff)>>,
    /// The predicates that have been tested around the node in hand.
    passed: RefCell<Vec<Term>>,
    /// The elements that the nests around the node in hand keep in registers.
    held: RefCell<Vec<Held>>,
    /// The arrays that stand for those registers, in the launch in hand.
    pub registers: RefCell<Vec<Allocation>>,
    /// The node in hand lies in one of several versions of a tile.
    has_versions: Cell<bool>,
}

/// A statement of a nest, with the nest's loops around it, outermost first.
struct Member<'a> {
    at: usize,
    loops: Vec<&'a Loop>,
}

/// A constraint as all the lanes of a tile must meet it.
struct Demand {
    constraint: Constraint,
    /// The lane that moves it most, and how far.
    lane: Option<(Name, i64)>,
}

fn is_lane(tag: Tag) -> bool {
    matches!(tag, Tag::Ilp | Tag::Vec)
}

impl Member<'_> {
    fn lanes(&self) -> impl Iterator<Item = &Loop> {
        self.loops.iter().copied().filter(|it| is_lane(it.tag))
    }

    /// The variables of its other loops.
    fn counters(&self) -> Vec<Name> {
        self.loops.iter().filter(|it| !is_lane(it.tag)).map(|it| it.iname).collect()
    }
}

fn collect_members<'a>(nest: &'a Loop, around: &[&'a Loop], members: &mut Vec<Member<'a>>) {
    let loops = [around, &[nest]].concat();
    for node in &nest.body {
        match node {
            Node::Loop(inner) => collect_members(inner, &loops, members),
            Node::Statement(at) => members.push(Member { at: *at, loops: loops.clone() }),
            Node::Barrier { .. } | Node::Launch(_) => {}
        }
    }
}

/// The nodes with the body of each loop over `lane` in the loop's place.
fn without(nodes: &[Node], lane: &Name) -> Vec<Node> {
    let mut left = Vec::new();
    for node in nodes {
        match node {
            Node::Loop(inner) if inner.iname == *lane => left.extend(inner.body.iter().cloned()),
            Node::Loop(inner) => left.push(Node::Loop(Loop { body: without(&inner.body, lane), ..*inner })),
            other => left.push(other.clone()),
        }
    }
    left
}

fn plain(lane: &Loop, body: Vec<Node>) -> Node {
    Node::Loop(Loop { tag: Tag::None, slabs: (0, 0), body, ..*lane })
}

/// The lane that reaches farthest in any of the demands.
fn farthest(demands: &[Demand]) -> Option<Name> {
    demands.iter().filter_map(|demand| demand.lane).max_by_key(|(_, reach)| *reach).map(|(lane, _)| lane)
}

impl Lowering<'_> {
    /// `None` if the nest is not for this module.
    fn members<'n>(&self, nest: &'n Loop) -> Option<Vec<Member<'n>>> {
        if self.target.abilities().has_groups || nest.body.iter().any(Node::has_barrier) {
            return None;
        }
        let mut members = Vec::new();
        collect_members(nest, &[], &mut members);
        (members.len() <= MAX_STATEMENTS).then_some(members)
    }

    /// The nest for full tiles and for edges, if this is the place to choose between them. That is outside the
    /// loops that accumulate, and outside the innermost loop.
    pub(super) fn versions(&self, node: &Node, around: &Around, known: &Basic) -> Result<Option<Vec<Stmt>>> {
        let Node::Loop(nest) = node else { return Ok(None) };
        let Some(members) = self.members(nest) else { return Ok(None) };
        let accumulates = members.iter().any(|member| self.accumulates(member));
        if !accumulates && !is_lane(nest.tag) && keeps_a_loop(&nest.body) {
            return Ok(None);
        }
        let demands = self.open_demands(&members, &self.visible(node, &around.names), known);
        let Some(lane) = farthest(&demands) else { return Ok(None) };
        let own = demands.into_iter().filter(|it| it.lane.is_some_and(|(other, _)| other == lane));
        let Ok(full) = own.map(|it| it.constraint).collect::<Basic>().gist(known) else { return Ok(None) };

        let nodes = std::slice::from_ref(node);
        let leaving = members[0].lanes().find(|it| it.iname == lane);
        let leaving = leaving.filter(|_| accumulates && self.are_independent(&members, &lane, known));
        let edge = |known: &Basic| match leaving {
            Some(lane) if let Some(pieces) = self.in_pieces(node, &members, lane, around, known)? => {
                Ok(pieces)
            }
            Some(lane) => self.version(&[plain(lane, without(nodes, &lane.iname))], 1, around, known),
            None => self.version(&self.rolled(nodes, &lane), 1, around, known),
        };
        if is_impossible(&full) || self.edges.get() >= MAX_EDGES {
            return edge(known).map(Some);
        }
        let then = self.version(nodes, 0, around, &known.and(&full))?;
        let otherwise = [vec![Stmt::Comment("The tile is not full.")], edge(&known.and(&failing(&full)))?];
        self.either(&full, [then, otherwise.concat()], known, nest.span).map(Some)
    }

    fn either(
        &self,
        full: &Basic,
        [then, otherwise]: [Vec<Stmt>; 2],
        known: &Basic,
        span: Span,
    ) -> Result<Vec<Stmt>> {
        let condition = self.fitting(self.facts(known).all_of(full.constraints())?, known, span)?;
        let choice = Stmt::If { condition: condition.clone(), then, otherwise, span };
        Ok(self.unless_overflowing(&[&condition], known, span, vec![choice]))
    }

    /// The nodes with each loop over `lane` made a plain one where it stands. If that was the vector, so is every
    /// lane, since copies of a loop would gain nothing.
    fn rolled(&self, nodes: &[Node], lane: &Name) -> Vec<Node> {
        let is_vector = self.scheduled.kernel.tag(lane) == Tag::Vec && self.tiles.piece.borrow().is_none();
        let roll = |node: &Node| match node {
            Node::Loop(inner) if inner.iname == *lane || is_vector && is_lane(inner.tag) => {
                plain(inner, self.rolled(&inner.body, lane))
            }
            Node::Loop(inner) => Node::Loop(Loop { body: self.rolled(&inner.body, lane), ..*inner }),
            other => other.clone(),
        };
        nodes.iter().map(roll).collect()
    }

    /// Lowers one version of some nodes, which lies in so many more edges.
    fn version(&self, nodes: &[Node], edges: u32, around: &Around, known: &Basic) -> Result<Vec<Stmt>> {
        let outer = (self.edges.replace(self.edges.get() + edges), self.tiles.has_versions.replace(true));
        let body = self.nodes(nodes, around, known);
        self.edges.set(outer.0);
        self.tiles.has_versions.set(outer.1);
        body
    }

    /// Whether a statement has lanes, and stores to the same elements in each iteration of its other loops.
    fn accumulates(&self, member: &Member) -> bool {
        let counters = member.counters();
        let moves = |index: &&Term| index.has_load() || counters.iter().any(|it| index.mentions(it));
        let mut stores = self.effects[member.at].stores.iter();
        (1..member.loops.len()).contains(&counters.len())
            && stores.any(|(place, _)| !place.index.terms().iter().any(moves))
    }

    /// What full tiles need that is not known, and can be tested outside the nest.
    fn open_demands(
        &self,
        members: &[Member],
        visible: &dyn Fn(&Name) -> bool,
        known: &Basic,
    ) -> Vec<Demand> {
        let mut demands: Vec<Demand> = Vec::new();
        for member in members.iter().filter(|member| member.lanes().next().is_some()) {
            let with_short_loops = self.accumulates(member);
            for constraint in self.constraints(member).iter().filter(|it| !it.is_equality) {
                let demand = self.demand(member, constraint, with_short_loops);
                // Unrolling settles a guard on lanes alone, but a vector has no guard for each of its lanes.
                let is_settled = demand.constraint.truth().is_some()
                    && !member.lanes().any(|it| it.tag == Tag::Vec && constraint.aff.mentions(&it.iname));
                if demand.lane.is_some()
                    && !is_settled
                    && demand.constraint.aff.vars().iter().all(visible)
                    && demands.iter().all(|other| other.constraint != demand.constraint)
                    && known.implies(&demand.constraint) == Ok(false)
                {
                    demands.push(demand);
                }
            }
        }
        demands
    }

    /// An inequality at the values of a statement's lanes that suit it least.
    fn demand(&self, member: &Member, constraint: &Constraint, with_short_loops: bool) -> Demand {
        let (mut aff, mut lane) = (constraint.aff.clone(), None);
        for Loop { iname, tag, .. } in &member.loops {
            let coefficient = aff.coefficient(iname);
            if coefficient == 0 || !is_unrolled(*tag) && !with_short_loops {
                continue;
            }
            let Some((first, count)) = self.extent(member, iname) else { continue };
            let reach = coefficient.saturating_abs().saturating_mul(count - 1);
            if is_lane(*tag) && self.piece(iname).is_none() && lane.is_none_or(|(_, other)| reach > other) {
                lane = Some((*iname, reach));
            }
            if is_unrolled(*tag) || count <= FEW_ITERATIONS {
                let worst = if coefficient > 0 { first } else { first + (count - 1) };
                aff = aff + (worst - Aff::var(iname)) * coefficient;
            }
        }
        Demand { constraint: Constraint::ge(aff, 0), lane }
    }

    /// Those of a statement's domain, or none if that has several pieces.
    fn constraints(&self, member: &Member) -> &[Constraint] {
        match self.scheduled.kernel.statements[member.at].domain.pieces() {
            [only] => only.constraints(),
            _ => &[],
        }
    }

    /// That of an iname in a statement's whole domain, if it is constant and short, or that of its piece.
    fn extent(&self, member: &Member, iname: &Name) -> Option<Extent> {
        let measure = || {
            let (domain, value) = (&self.scheduled.kernel.statements[member.at].domain, Aff::var(iname));
            let (least, greatest) = (domain.min(&value).ok()??, domain.max(&value).ok()??);
            (greatest.checked_sub(least)? < MAX_LANES).then(|| (least.into(), greatest - least + 1))
        };
        let mut extents = self.tiles.extents.borrow_mut();
        self.piece(iname).or_else(|| extents.entry((member.at, *iname)).or_insert_with(measure).clone())
    }
}

fn is_impossible(simplified: &Basic) -> bool {
    simplified.constraints().iter().any(|it| it.truth() == Some(false))
}

/// What is known where some of these inequalities fail: nothing, unless there is only one.
fn failing(inequalities: &Basic) -> Basic {
    match inequalities.constraints() {
        [only] => only.negations().collect(),
        _ => Basic::default(),
    }
}
