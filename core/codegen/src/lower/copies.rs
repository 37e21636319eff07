//! The waits that let the copies into a pipelined tile be asynchronous.
//!
//! Such a copy reads and writes at any time from its start until its work-item has waited for it, and other
//! work-items know of that only after a barrier. So a wait goes before the first barrier of the loop's body, and
//! closes one batch in every iteration, whatever the guards of the copies say. If it leaves `n` batches pending, a
//! copy of iteration `k` is over for the whole group at that barrier in iteration `k + n + 1`. So `n + 1` is the
//! least distance to a conflicting access. A last wait and barrier after the loop settle all that follows it.

use std::cell::RefCell;

use base::{Diagnostic, Name, Result};
use ir::kernel::{Space, Variable};
use ir::schedule::{Loop, Node, statements_in};

use super::Lowering;
use super::spans::{least_distance, may_clash, shared_uses};
use crate::program::{Allocation, Sharing, Stmt};

/// How many batches may stay pending, or why none may.
type Slack = std::result::Result<u32, &'static str>;

const NO_LOOP: &str = "no loop holds them all, after a barrier at the start of each iteration";

#[derive(Default)]
pub struct Copies {
    /// The barriers that take a wait, in the loops around the node in hand.
    waits: RefCell<Vec<(*const Node, Stmt)>>,
    /// The tiles that some loop of the launch in hand fills.
    tiles: RefCell<Vec<(Name, Slack)>>,
    pub notes: Vec<Diagnostic>,
}

pub fn synchronous(tile: &Allocation, reason: &str) -> Diagnostic {
    Diagnostic::note(tile.span, format!("copies into `{}` are not asynchronous, since {reason}", tile.name))
}

impl Lowering<'_> {
    /// What `lower` makes of a loop, with the waits for the tiles that it fills.
    pub(super) fn awaiting(
        &self,
        node: &Loop,
        step: u32,
        lower: &dyn Fn() -> Result<Vec<Stmt>>,
    ) -> Result<Vec<Stmt>> {
        let first =
            node.body.iter().position(|inner| matches!(inner, Node::Barrier { is_narrow: false, .. }));
        let Some(first) = first.filter(|_| self.target.abilities().has_async_copies) else { return lower() };
        let mut least = None;
        for tile in self.scheduled.kernel.variables.iter().filter(|it| it.is_pipelined()) {
            let Some(slack) = self.slack(tile, node, first)? else { continue };
            self.copies.tiles.borrow_mut().push((tile.name, slack));
            least = least.into_iter().chain(slack.ok()).min();
        }
        let Some(least) = least else { return lower() };
        // Distances count values of the variable, and waits count iterations.
        let (pending, span) = (least / step.max(1), node.span);
        self.copies.waits.borrow_mut().push((&node.body[first], Stmt::Await { pending, span }));
        let body = lower();
        self.copies.waits.borrow_mut().pop();
        let end = [Stmt::Await { pending: 0, span }, Stmt::Barrier { global: false, is_narrow: false, span }];
        Ok(body?.into_iter().chain(end).collect())
    }

    /// `None` unless this is the innermost loop with a barrier around all the tile's writers, and they follow the
    /// barrier at `first`.
    fn slack(&self, tile: &Variable, node: &Loop, first: usize) -> Result<Option<Slack>> {
        let (kernel, (before, after)) = (&self.scheduled.kernel, node.body.split_at(first));
        let writes = |at: &usize| kernel.statements[*at].writes(&tile.name);
        let plain = after.iter().filter(|inner| !inner.has_barrier());
        let writers: Vec<usize> =
            plain.flat_map(|inner| statements_in(std::slice::from_ref(inner))).filter(writes).collect();
        if writers.len() < (0..kernel.statements.len()).filter(writes).count().max(1) {
            return Ok(None);
        }
        let mut copying = shared_uses(kernel, &writers)?;
        copying.retain(|(_, access)| match access.is_write {
            true => access.variable == tile.name,
            false => self.variables.space(&access.variable) == Some(Space::Global),
        });
        let early = shared_uses(kernel, &statements_in(before))?;
        if early.iter().any(|(_, other)| copying.iter().any(|(_, own)| may_clash(own, other))) {
            return Ok(Some(Err("the loop uses the tile, or writes its source, before its first barrier")));
        }
        let others = shared_uses(kernel, &statements_in(after))?;
        Ok(Some(match least_distance(kernel, &copying, &others, &node.iname) {
            0 => Err("the iteration that starts one may also use its place, or write its source"),
            distance => Ok(distance as u32 - 1),
        }))
    }

    pub(super) fn wait_before(&self, barrier: &Node) -> Option<Stmt> {
        let waits = self.copies.waits.borrow();
        waits.iter().find(|(node, _)| std::ptr::eq(*node, barrier)).map(|(_, wait)| wait.clone())
    }

    /// Marks those of a launch's temporaries for which its loops wait.
    pub(super) fn mark_awaited(&mut self, temporaries: &mut [Allocation]) {
        let (kernel, tiles) = (&self.scheduled.kernel, self.copies.tiles.take());
        let is_meant = |it: &&mut Allocation| {
            self.target.abilities().has_async_copies
                && it.space == Space::Local
                && kernel.variable(&it.name).is_some_and(Variable::is_pipelined)
        };
        for tile in temporaries.iter_mut().filter(is_meant) {
            match tiles.iter().find(|(name, _)| *name == tile.name).map_or(Err(NO_LOOP), |(_, slack)| *slack)
            {
                Ok(_) if tile.sharing == Sharing::Plain => tile.sharing = Sharing::Awaited,
                Ok(_) => self.copies.notes.push(synchronous(tile, "it is updated atomically")),
                Err(reason) => self.copies.notes.push(synchronous(tile, reason)),
            }
        }
    }
}
