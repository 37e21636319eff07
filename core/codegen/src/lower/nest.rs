//! The body of a launch: guards around as much as they can cover, and loops.

use base::sets::{Aff, Basic, Constraint};
use base::{Diagnostic, Name, Result, Span, budget};
use ir::kernel::{BinaryOp, Role, Space, Tag};
use ir::schedule::{Launch, Loop, Node, group_var, statements_in};
use ir::typed::{Math, Place, Term, TermKind};

use super::bounds::{LoopRange, between};
use super::formula::Facts;
use super::{Lowering, unroll, vectorize};
use crate::program::{Stmt, Unrolling};
use crate::terms::integer::{add, index, int, math, test};

/// Inside the first or last iterations of this many loops, no loop is peeled. Otherwise each would triple the code.
const MAX_EDGES: u32 = 2;

pub(super) fn is_unrolled(tag: Tag) -> bool {
    matches!(tag, Tag::Unroll | Tag::Ilp | Tag::Vec)
}

pub(super) fn keeps_a_loop(nodes: &[Node]) -> bool {
    nodes
        .iter()
        .any(|node| matches!(node, Node::Loop(inner) if !is_unrolled(inner.tag) || keeps_a_loop(&inner.body)))
}

/// A guard that the loop needed may be needless in one of its copies.
fn without_needless_guard(stmt: Stmt, facts: Facts) -> Vec<Stmt> {
    match stmt {
        Stmt::If { condition, then, otherwise, span } if otherwise.is_empty() => {
            Stmt::when(facts.needed(&condition), then, span)
        }
        other => vec![other],
    }
}

/// `value + distance`, with no constant folded, so that it can be tested for overflow.
fn beyond(value: &Term, distance: i64) -> Term {
    index(TermKind::Binary(BinaryOp::Add, value.clone(), int(distance)))
}

/// A loop of the tree, between these bounds.
pub(super) fn repeated(node: &Loop, start: Term, end: Term, step: u32, body: Vec<Stmt>) -> Stmt {
    let unrolling = match node.tag {
        Tag::UnrollHint(count) => count.map_or(Unrolling::Whole, Unrolling::By),
        Tag::Unit(unit) => Unrolling::Unit(unit),
        _ => Unrolling::None,
    };
    Stmt::For { var: node.iname, start, end, step, unrolling, body, span: node.span }
}

/// A node, and what it needs that can be tested before it starts.
struct Guarded<'a> {
    node: &'a Node,
    needs: Basic,
    /// Those of the constraints that are still to be tested.
    guard: Vec<Constraint>,
}

/// What lies around a node.
#[derive(Default)]
pub(super) struct Around {
    /// The loops and axes.
    pub names: Vec<Name>,
    /// What the loops needed. It follows from what is known, though not always plainly, and need not be proved again.
    settled: Basic,
}

impl Around {
    /// What lies around the body of a loop that tests nothing before it starts.
    pub fn inside(&self, iname: Name) -> Around {
        Around { names: [&self.names[..], &[iname]].concat(), settled: self.settled.clone() }
    }
}

impl Lowering<'_> {
    pub(super) fn facts<'a>(&'a self, known: &'a Basic) -> Facts<'a> {
        Facts { kernel: &self.scheduled.kernel, known, quotients: &self.quotients }
    }

    /// Lowers nodes where `known` holds.
    pub(super) fn nodes(&self, nodes: &[Node], around: &Around, known: &Basic) -> Result<Vec<Stmt>> {
        let mut guarded: Vec<Guarded> = Vec::new();
        for node in nodes {
            let needs = self.needs(node, &around.names);
            let guard = match guarded.last() {
                Some(neighbour) if neighbour.needs == needs => neighbour.guard.clone(),
                _ => {
                    let open =
                        needs.constraints().iter().filter(|it| !around.settled.constraints().contains(it));
                    open.cloned().collect::<Basic>().gist(known)?.constraints().to_vec()
                }
            };
            if guard.iter().all(|constraint| constraint.truth() != Some(false)) {
                guarded.push(Guarded { node, needs, guard });
            }
        }
        self.runs(&mut guarded, around, known)
    }

    /// The constraints that every statement in the node has, as far as they can be tested outside it.
    fn needs(&self, node: &Node, scope: &[Name]) -> Basic {
        if matches!(node, Node::Barrier { .. }) {
            return Basic::default();
        }
        let statements = statements_in(std::slice::from_ref(node));
        let mut pieces =
            statements.iter().flat_map(|&at| self.scheduled.kernel.statements[at].domain.pieces());
        let Some(first) = pieces.next() else { return Basic::default().with(Constraint::ge(-1, 0)) };
        let visible = self.visible(node, scope);
        let is_common =
            |constraint: &&Constraint| pieces.clone().all(|piece| piece.constraints().contains(constraint));
        first
            .constraints()
            .iter()
            .filter(is_common)
            .filter(|constraint| constraint.aff.vars().iter().all(&visible))
            .cloned()
            .collect()
    }

    /// The variables that may decide whether, and how often, the node runs. Around a barrier they must
    /// be the same for the whole group.
    pub(super) fn visible<'a>(&'a self, node: &Node, scope: &'a [Name]) -> impl Fn(&Name) -> bool + 'a {
        let kernel = &self.scheduled.kernel;
        let (inside, uniform, on_host) =
            (statements_in(node.body()), node.has_barrier(), super::has_launch(node));
        let is_item = move |name: &Name| matches!(kernel.tag(name), Tag::Local(_));
        move |name| match kernel.variable(name) {
            None => scope.contains(name) && !(uniform && is_item(name)),
            Some(variable) if variable.is_value() => true,
            Some(_) => {
                let mut writers =
                    kernel.statements.iter().enumerate().filter(|(_, writer)| writer.writes(name));
                let varies =
                    |at: usize| self.scheduled.coordinates[at].iter().any(|(iname, _)| is_item(iname));
                !on_host && !writers.any(|(at, _)| inside.contains(&at) || uniform && varies(at))
            }
        }
    }

    /// Puts one `if` around each run of neighbours that need the same constraints.
    fn runs(&self, mut nodes: &mut [Guarded], around: &Around, known: &Basic) -> Result<Vec<Stmt>> {
        let mut body = Vec::new();
        while let Some(first @ Guarded { node, guard, .. }) = nodes.first() {
            let reach = |constraint: &Constraint| {
                nodes.iter().take_while(|other| other.guard.contains(constraint)).count()
            };
            let Some(length) = guard.iter().map(reach).max() else {
                body.extend(self.node(first, around, known)?);
                nodes = &mut nodes[1..];
                continue;
            };
            let common: Vec<Constraint> =
                guard.iter().filter(|constraint| reach(constraint) == length).cloned().collect();
            let span = self.span_of(node);
            let (run, rest) = nodes.split_at_mut(length);
            run.iter_mut().for_each(|it| it.guard.retain(|constraint| !common.contains(constraint)));
            if run.iter().all(|it| self.is_harmless(it.node)) {
                body.extend(self.runs(run, around, known)?);
                nodes = rest;
                continue;
            }
            let then = self.runs(run, around, &common.iter().cloned().fold(known.clone(), Basic::with))?;
            body.extend(self.guarded(self.facts(known).all_of(&common)?, known, span, then)?);
            nodes = rest;
        }
        Ok(body)
    }

    /// Whether the node only starts a private scalar accumulator, which needs no guard.
    fn is_harmless(&self, node: &Node) -> bool {
        let (Node::Statement(at), kernel) = (node, &self.scheduled.kernel) else { return false };
        let is_start = |(place, value): &(Place, Term)| {
            let variable = kernel.variable(&place.variable).filter(|variable| variable.is_accumulator());
            value.children().is_empty()
                && !matches!(value.kind(), TermKind::Load(_) | TermKind::Var(_))
                && variable
                    .is_some_and(|variable| variable.space() == Space::Private && variable.axes.is_empty())
        };
        kernel.statements[*at].role == Role::Combine
            && self.scheduled.effects[*at].stores.iter().all(is_start)
    }

    fn span_of(&self, node: &Node) -> Span {
        statements_in(std::slice::from_ref(node))
            .first()
            .map(|&at| self.scheduled.kernel.statements[at].span)
            .unwrap_or_default()
    }

    fn node(
        &self,
        Guarded { node, needs, .. }: &Guarded,
        around: &Around,
        known: &Basic,
    ) -> Result<Vec<Stmt>> {
        budget::hold(Stmt::WEIGHT);
        budget::check()?;
        match node {
            Node::Statement(at) => {
                let (statement, stores) =
                    (&self.scheduled.kernel.statements[*at], self.statement(*at, known)?);
                if statement.domain.pieces().len() == 1 {
                    return Ok(stores);
                }
                let guard = self.facts(known).any_of(&statement.domain.gist(known)?)?;
                self.guarded(guard, known, statement.span, stores)
            }
            Node::Barrier { written, is_narrow, span } => {
                let global = written.is_some() && self.writes_global;
                let barrier = Stmt::Barrier { global, is_narrow: *is_narrow, span: *span };
                Ok(self.wait_before(node).into_iter().chain([barrier]).collect())
            }
            Node::Loop(_) if let Some(tested) = self.under_predicate(node, around, known)? => Ok(tested),
            Node::Loop(_) if let Some(versions) = self.versions(node, around, known)? => Ok(versions),
            Node::Loop(inner) => match self.range(node, inner, &around.names, known)? {
                Some(range) => {
                    let around = Around { settled: needs.clone(), ..around.inside(inner.iname) };
                    let lower = || self.a_loop(inner, &range, &around, known);
                    match inner.tag {
                        Tag::Ilp => self.holding(inner, &Basic::default(), &around, known, &lower),
                        _ => self.awaiting(inner, range.step(), &lower),
                    }
                }
                None => Ok(Vec::new()),
            },
            Node::Launch(_) => Err(Diagnostic::internal("a launch lies inside a launch")),
        }
    }

    fn a_loop(&self, node: &Loop, range: &LoopRange, around: &Around, known: &Basic) -> Result<Vec<Stmt>> {
        let (iname, facts) = (&node.iname, self.facts(known));
        let copies = match node.tag {
            _ if let Some(piece) = self.piece(iname) => Some(piece),
            tag if is_unrolled(tag) => range.constant_span(iname, known)?,
            Tag::UnrollHint(None)
                if let Some(most) = self.target.abilities().hinted_copies
                    && !keeps_a_loop(&node.body) =>
            {
                range.constant_span(iname, known)?.filter(|(_, count)| *count <= most)
            }
            _ => range.only_value(),
        };
        if let Some(span) = copies
            && let Some(copies) = self.written_out(node, span, around, known)?
        {
            return Ok(copies);
        }
        if let Some(vectors) = self.as_vectors(node, range, around, known)? {
            return Ok(vectors);
        }
        // A few iterations under a guard read better, and run faster, than a bound that each work-item works out.
        let boxed = range
            .divides(&|name| matches!(facts.kernel.tag(name), Tag::Local(_)))
            .then(|| range.boxed(iname, known))
            .transpose()?
            .flatten();
        let range = boxed.as_ref().unwrap_or(range);

        let (start, end) = range.terms(facts)?;
        let mut bounds = vec![start.clone(), beyond(&end, i64::from(range.step()) - 1)];
        let is_peeled = node.slabs != (0, 0) && range.step() == 1 && self.edges.get() < MAX_EDGES;
        let (before, after) = if is_peeled { (node.slabs.0.into(), node.slabs.1.into()) } else { (0, 0) };
        bounds.extend(
            is_peeled.then(|| [add(&start, &int(before)), add(&end, &int(-after))]).into_iter().flatten(),
        );
        for bound in &bounds {
            self.fitting(bound.clone(), known, node.span)?;
        }
        let whole = || self.slabs(node, range, [start.clone(), end.clone()], (before, after), around, known);
        let parts = match self.around_bulk(node, range, around, known)? {
            Some(parts) => parts,
            None if is_unrolled(node.tag) => whole()?,
            None => self.holding(node, &range.holds, around, known, &whole)?,
        };
        Ok(self.unless_overflowing(&bounds.iter().collect::<Vec<_>>(), known, node.span, parts))
    }

    /// So many iterations of a loop as vectors or as copies. `None` if a C compiler does better with the loop.
    fn written_out(
        &self,
        node: &Loop,
        (first, count): (Aff, i64),
        around: &Around,
        known: &Basic,
    ) -> Result<Option<Vec<Stmt>>> {
        let (iname, facts) = (&node.iname, self.facts(known));
        let inside = known.and(&between(iname, &first, count));
        let (mut body, first) = (self.nodes(&node.body, around, &inside)?, facts.aff(&first)?);
        let first = self.fitting(first, known, node.span)?;
        let last = self.fitting(beyond(&first, count - 1), known, node.span)?;
        // An edge that falls between vectors need not take them apart.
        if node.tag == Tag::Vec && self.target.abilities().has_groups {
            Stmt::walk_mut(&mut body, &mut |stmt| {
                if let Stmt::If { condition, .. } = stmt {
                    *condition = self.facts(&inside).as_at_first(condition, iname, &first);
                }
            });
        }
        let is_in_unit = self.target.abilities().has_matrix_units
            && around.names.iter().any(|outer| facts.kernel.tag(outer).is_unit());
        let copies = match node.tag {
            Tag::Vec
                if !is_in_unit && let Some(vectors) = vectorize::lanes(self, &body, iname, &first, count) =>
            {
                vectors
            }
            Tag::Vec
                if self.target.abilities().extends_vectors && count > 1 && self.piece(iname).is_none() =>
            {
                return Ok(None);
            }
            _ => unroll::copies(self, &body, iname, &first, count, node.span)?,
        };
        let copies = copies.into_iter().flat_map(|stmt| without_needless_guard(stmt, facts)).collect();
        Ok(Some(self.unless_overflowing(&[&last], known, node.span, copies)))
    }

    /// The loop from `start` to `end`, with so many iterations peeled before and after its bulk.
    fn slabs(
        &self,
        node: &Loop,
        range: &LoopRange,
        [start, end]: [Term; 2],
        (before, after): (i64, i64),
        around: &Around,
        known: &Basic,
    ) -> Result<Vec<Stmt>> {
        let (iname, facts, mut parts) = (&node.iname, self.facts(known), Vec::new());
        let part = |start: Term, end: Term, holds: &Basic| -> Result<Stmt> {
            let body = self.nodes(&node.body, around, &known.and(holds))?;
            Ok(repeated(node, start, end, range.step(), body))
        };
        if (before, after) == (0, 0) {
            return Ok(vec![part(start, end, &range.holds)?]);
        }
        let (bulk_start, bulk_end) = (add(&start, &int(before)), add(&end, &int(-after)));
        // A slab of one iteration is no loop.
        let once = |value: &Term, exists: Term, holds: &Basic| -> Result<Vec<Stmt>> {
            let body = self.nodes(&node.body, around, &known.and(holds))?;
            let copy = unroll::copy(self, &body, iname, value.clone());
            Ok(Stmt::when(facts.needed(&exists), copy, node.span))
        };
        let below_bulk = bulk_start.as_int().map(|bulk| Constraint::lt(Aff::var(iname), bulk));
        let head = below_bulk.into_iter().fold(range.holds.clone(), Basic::with);
        let edges = self.edges.replace(self.edges.get() + 1);
        if before == 1 {
            parts.push(Stmt::Comment("The first iteration."));
            parts.extend(once(&start, test(BinaryOp::Lt, start.clone(), end.clone()), &head)?);
        } else if before > 0 {
            let head_end = math(Math::Min, bulk_start.clone(), end.clone());
            parts.extend([Stmt::Comment("The first iterations."), part(start, head_end, &head)?]);
        }
        self.edges.set(edges);
        parts.extend([
            Stmt::Comment("The bulk of the loop."),
            part(bulk_start.clone(), bulk_end.clone(), &range.inside(iname, before, after))?,
        ]);
        self.edges.set(edges + 1);
        if after == 1 {
            parts.push(Stmt::Comment("The last iteration."));
            parts.extend(once(&bulk_end, test(BinaryOp::Lt, bulk_start, end), &range.holds)?);
        } else if after > 0 {
            let tail_start = math(Math::Max, bulk_start, bulk_end);
            parts.extend([Stmt::Comment("The last iterations."), part(tail_start, end, &range.holds)?]);
        }
        self.edges.set(edges);
        Ok(parts)
    }

    /// C compilers make vector operations of a short `ilp.seq` loop, but a target that does not optimise leaves that to us.
    fn as_vectors(
        &self,
        node: &Loop,
        range: &LoopRange,
        around: &Around,
        known: &Basic,
    ) -> Result<Option<Vec<Stmt>>> {
        let is_innermost = node.body.iter().all(|inner| matches!(inner, Node::Statement(_)));
        if self.target.abilities().optimizes || node.tag != Tag::IlpSeq || !is_innermost {
            return Ok(None);
        }
        let Some((first, count)) = range.constant_span(&node.iname, known)? else { return Ok(None) };
        let body = self.nodes(&node.body, around, &known.and(&between(&node.iname, &first, count)))?;
        let first = self.fitting(self.facts(known).aff(&first)?, known, node.span)?;
        let lanes =
            vectorize::are_apart(&body).then(|| vectorize::lanes(self, &body, &node.iname, &first, count));
        let last = beyond(&first, count - 1);
        Ok(lanes.flatten().map(|lanes| self.unless_overflowing(&[&last], known, node.span, lanes)))
    }

    /// The body of a launch. With slabs on its group axes, the groups away from the edges get a copy of their own.
    pub(super) fn launch_body(&self, launch: &Launch, scope: &[Name], known: &Basic) -> Result<Vec<Stmt>> {
        let mut bulk = Basic::default();
        for (at, axis) in launch.groups.iter().enumerate() {
            if let [limits] = axis.extent.as_slice() {
                let group = Aff::var(group_var(at));
                let below =
                    limits.iter().map(|limit| Constraint::lt(group.clone() + i64::from(axis.slabs.1), limit));
                bulk = below.fold(bulk.with(Constraint::ge(&group, i64::from(axis.slabs.0))), Basic::with);
            }
        }
        let around = Around { names: scope.to_vec(), ..Around::default() };
        let general = self.nodes(&launch.body, &around, known)?;
        if launch.groups.iter().all(|axis| axis.slabs == (0, 0)) || known.and(&bulk).is_empty()? {
            return Ok(general);
        }
        let condition = self.facts(known).all_of(bulk.gist(known)?.constraints())?;
        let then = [
            vec![Stmt::Comment("The groups away from the edges.")],
            self.nodes(&launch.body, &around, &known.and(&bulk))?,
        ]
        .concat();
        Ok(vec![Stmt::If { condition, then, otherwise: general, span: Span::NONE }])
    }
}
