//! The order of statements and loops, and the cut into launches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use base::sets::Set;
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span, budget, quoted};

use super::tree::{Launch, Loop, Node, statements_in};
use crate::kernel::{Action, BarrierKind, Kernel, Tag};

/// The loop tree, once each statement's inames are sorted.
pub fn launches(kernel: &Kernel) -> Result<Vec<Node>> {
    Ok(cut(kernel, loops(kernel)?, &mut Vec::new()))
}

/// The same before it is cut into launches.
pub fn loops(kernel: &Kernel) -> Result<Vec<Node>> {
    let tasks = kernel.statements.iter().map(|statement| {
        let mut loops: Vec<Name> =
            statement.inames.iter().filter(|iname| !kernel.tag(iname).is_hardware()).cloned().collect();
        let lanes = loops.split_off(
            loops.iter().rposition(|iname| !kernel.tag(iname).is_lane()).map_or(0, |last| last + 1),
        );
        let after = statement.depends_on.iter().filter_map(|id| kernel.statements.place(id)).collect();
        Task { loops, lanes, after, followers: Vec::new() }
    });
    let mut tasks: Vec<Task> = tasks.collect();
    for later in 0..tasks.len() {
        tasks[later].after.clone().into_iter().for_each(|earlier| tasks[earlier].followers.push(later));
    }
    Orderer { kernel, tasks }.nodes((0..kernel.statements.len()).collect(), 0)
}

struct Task {
    loops: Vec<Name>,
    /// Its innermost ilp and vec loops. These are wrapped around it alone.
    lanes: Vec<Name>,
    /// The statements that it depends on, and those that depend on it.
    after: Vec<usize>,
    followers: Vec<usize>,
}

struct Orderer<'a> {
    kernel: &'a Kernel,
    tasks: Vec<Task>,
}

/// The statements that still wait in one loop body, in groups that would each make one node.
#[derive(Default)]
struct Waiting {
    /// A loop's statements, or one statement by itself. Each is in text order.
    groups: Vec<Vec<usize>>,
    group_of: BTreeMap<usize, usize>,
}

/// The highest goes next: a loop that need not be entered again, then by priority, then in text order.
type Rank = (bool, Option<i64>, Reverse<usize>);

impl Orderer<'_> {
    /// Orders statements that share their first `depth` loops. A loop is entered once, with all its statements,
    /// unless a dependency that passes outside it forces a second entry.
    fn nodes(&self, statements: Vec<usize>, depth: usize) -> Result<Vec<Node>> {
        let mut waiting = self.grouped(statements, depth);
        let mut ready: BTreeMap<Rank, (usize, Vec<usize>)> = BTreeMap::new();
        let mut ranks: Vec<Option<Rank>> = vec![None; waiting.groups.len()];
        let mut stale: BTreeSet<usize> = (0..waiting.groups.len()).gather();
        let mut nodes = Vec::new();
        loop {
            for group in std::mem::take(&mut stale) {
                ranks[group].and_then(|rank| ready.remove(&rank));
                let members = self.free_members(&waiting, group);
                let priority = members.iter().map(|&at| self.kernel.statements[at].priority).max();
                let is_whole = members.len() == waiting.groups[group].len();
                ranks[group] = members.first().map(|&first| (is_whole, priority, Reverse(first)));
                ready.extend(ranks[group].map(|rank| (rank, (group, members))));
            }
            budget::check()?;
            let Some((_, (group, members))) = ready.pop_last() else { break };
            waiting.groups[group].retain(|at| members.binary_search(at).is_err());
            members.iter().for_each(|at| _ = waiting.group_of.remove(at));
            let followers = members.iter().flat_map(|&at| &self.tasks[at].followers);
            stale.extend(followers.filter_map(|follower| waiting.group_of.get(follower)).chain([&group]));
            nodes.push(match self.tasks[members[0]].loops.get(depth) {
                Some(iname) => self.wrap(iname, self.nodes(members, depth + 1)?),
                None => self.leaf(members[0]),
            });
        }
        let stuck = || waiting.group_of.keys().map(|&at| &self.kernel.statements[at]);
        let Some(first) = stuck().next() else { return Ok(nodes) };
        let ids = quoted(stuck().map(|statement| &statement.id));
        let message = format!("the dependencies among {ids} form a cycle, so none of them can run first");
        Err(Diagnostic::error(Span::NONE, message).label(first.span, "this is one of them"))
    }

    fn grouped(&self, statements: Vec<usize>, depth: usize) -> Waiting {
        let (mut waiting, mut of_loop) = (Waiting::default(), BTreeMap::new());
        for at in statements {
            let new = waiting.groups.len();
            let group = self.tasks[at].loops.get(depth).map_or(new, |it| *of_loop.entry(it).or_insert(new));
            waiting.groups.resize(new.max(group + 1), Vec::new());
            waiting.groups[group].push(at);
            waiting.group_of.insert(at, group);
        }
        waiting
    }

    /// The members of a group that wait for nothing outside it, not even through other members.
    fn free_members(&self, waiting: &Waiting, group: usize) -> Vec<usize> {
        let members = &waiting.groups[group];
        let is_own = |at: &usize| Some(*waiting.group_of.get(at).filter(|_| budget::affords(4))? == group);
        let waits = |at: &&usize| self.tasks[**at].after.iter().any(|earlier| is_own(earlier) == Some(false));
        budget::spend(4 * members.len());
        let (mut pending, mut held) = (Vec::from_iter(members.iter().filter(waits)), BTreeSet::new());
        while let Some(at) = pending.pop() {
            if held.insert(at) {
                pending.extend(self.tasks[*at].followers.iter().filter(|it| is_own(it) == Some(true)));
            }
        }
        members.iter().filter(|at| !held.contains(at)).copied().collect()
    }

    fn leaf(&self, at: usize) -> Node {
        let statement = &self.kernel.statements[at];
        let node = match statement.action {
            Action::Barrier(BarrierKind::Local) => {
                Node::Barrier { written: Some(at), is_narrow: false, span: statement.span }
            }
            _ => Node::Statement(at),
        };
        self.tasks[at].lanes.iter().rev().fold(node, |node, lane| self.wrap(lane, vec![node]))
    }

    fn wrap(&self, name: &Name, body: Vec<Node>) -> Node {
        let (tag, slabs, span) =
            self.kernel.iname(name).map(|iname| (iname.tag, iname.slabs, iname.span)).unwrap_or_default();
        Node::Loop(Loop { iname: *name, tag, slabs, body, span })
    }
}

/// Ends a launch at each global barrier. A loop around one runs on the host.
fn cut(kernel: &Kernel, nodes: Vec<Node>, names: &mut Vec<Name>) -> Vec<Node> {
    let mut host = Vec::new();
    let mut open = false;
    for node in nodes {
        let is_global = |at: &usize| kernel.statements[*at].action == Action::Barrier(BarrierKind::Global);
        if statements_in(std::slice::from_ref(&node)).iter().any(is_global) {
            open = false;
            if let Node::Loop(mut around) = node {
                around.body = cut(kernel, around.body, names);
                host.extend((!around.body.is_empty()).then_some(Node::Loop(around)));
            }
        } else if let (true, Some(Node::Launch(launch))) = (open, host.last_mut()) {
            launch.body.push(node);
        } else {
            open = true;
            let name = Name::fresh(&kernel.name, |name| names.iter().any(|taken| taken == name));
            names.push(name);
            host.push(Node::Launch(Launch {
                name,
                groups: Vec::new(),
                local: Vec::new(),
                grid: Set::universe(),
                body: vec![node],
            }));
        }
    }
    host
}

/// Lets neighbouring statements share an ilp loop, which keeps more of their written order.
pub fn join_lane_loops(nodes: &mut Vec<Node>) {
    nodes.dedup_by(|second, first| match (first, second) {
        (Node::Loop(first), Node::Loop(second))
            if first.iname == second.iname && matches!(first.tag, Tag::Ilp | Tag::IlpSeq) =>
        {
            first.body.append(&mut second.body);
            true
        }
        _ => false,
    });
    for node in nodes {
        if let Node::Launch(Launch { body, .. }) | Node::Loop(Loop { body, .. }) = node {
            join_lane_loops(body);
        }
    }
}
