//! The order of statements and loops, and the cut into launches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base::sets::Set;
use base::{Diagnostic, Name, Result, budget, quoted};

use super::tree::{Launch, Loop, Node, statements_in};
use crate::kernel::{Action, BarrierKind, Kernel, Tag};

/// The loop tree, once each statement's inames are sorted.
pub fn launches(kernel: &Kernel) -> Result<Vec<Node>> {
    let places: BTreeMap<&Name, usize> = kernel.statements.iter().map(|it| &it.id).zip(0..).collect();
    let index = |id: &Name| places.get(id).copied();
    let tasks = kernel.statements.iter().map(|statement| {
        let mut loops: Vec<Name> =
            statement.inames.iter().filter(|iname| !kernel.tag(iname).is_hardware()).cloned().collect();
        let lanes = loops.split_off(
            loops.iter().rposition(|iname| !kernel.tag(iname).is_lane()).map_or(0, |last| last + 1),
        );
        Task { loops, lanes, after: statement.depends_on.iter().filter_map(index).collect() }
    });
    let orderer = Orderer { kernel, tasks: tasks.collect() };
    let nodes = orderer.nodes((0..kernel.statements.len()).collect(), 0)?;
    Ok(cut(kernel, nodes, &mut Vec::new()))
}

struct Task {
    loops: Vec<Name>,
    /// Its innermost ilp and vec loops. These are wrapped around it alone.
    lanes: Vec<Name>,
    after: Vec<usize>,
}

struct Orderer<'a> {
    kernel: &'a Kernel,
    tasks: Vec<Task>,
}

/// A statement, or a loop and its statements, that could go next.
struct Candidate {
    members: Vec<usize>,
    /// It leaves none of the loop's statements for later.
    whole: bool,
}

impl Orderer<'_> {
    /// Orders statements that share their first `depth` loops. A loop is entered once, with all its statements,
    /// unless a dependency that passes outside it forces a second entry.
    fn nodes(&self, mut waiting: Vec<usize>, depth: usize) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        while !waiting.is_empty() {
            budget::spend(waiting.len().pow(2) / 32);
            let rank = |candidate: &Candidate| {
                let priority = candidate.members.iter().map(|&at| self.kernel.statements[at].priority).max();
                (candidate.whole, priority, Reverse(candidate.members[0]))
            };
            let next = self.candidates(&waiting, depth).into_iter().max_by_key(rank);
            budget::check()?;
            let Some(Candidate { members, .. }) = next else {
                let ids = quoted(waiting.iter().map(|&at| &self.kernel.statements[at].id));
                let message =
                    format!("the dependencies among {ids} form a cycle, so none of them can run first");
                return Err(Diagnostic::error(base::Span::NONE, message)
                    .label(self.kernel.statements[waiting[0]].span, "this is one of them"));
            };
            waiting.retain(|at| !members.contains(at));
            nodes.push(match self.tasks[members[0]].loops.get(depth) {
                Some(iname) => self.wrap(iname, self.nodes(members, depth + 1)?),
                None => self.leaf(members[0]),
            });
        }
        Ok(nodes)
    }

    fn candidates(&self, waiting: &[usize], depth: usize) -> Vec<Candidate> {
        let mut groups: Vec<(Option<&Name>, Vec<usize>)> = Vec::new();
        for &at in waiting {
            let head = self.tasks[at].loops.get(depth);
            match groups.iter_mut().find(|(other, _)| head.is_some() && *other == head) {
                Some((_, members)) => members.push(at),
                None => groups.push((head, vec![at])),
            }
        }
        let ready = groups.into_iter().filter_map(|(_, mut members)| {
            let all = members.len();
            let is_held = |at: usize, members: &[usize]| {
                self.tasks[at].after.iter().take_while(|_| budget::affords(3)).any(|earlier| {
                    waiting.binary_search(earlier).is_ok() && members.binary_search(earlier).is_err()
                })
            };
            while let Some(held) = members.iter().position(|&at| is_held(at, &members)) {
                members.remove(held);
            }
            (!members.is_empty()).then_some(Candidate { whole: members.len() == all, members })
        });
        ready.collect()
    }

    fn leaf(&self, at: usize) -> Node {
        let statement = &self.kernel.statements[at];
        let node = match statement.action {
            Action::Barrier(BarrierKind::Local) => Node::Barrier { written: Some(at), span: statement.span },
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
