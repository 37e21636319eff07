//! A kernel's loops, accesses and dependences, measured at the sizes that it is optimised for.

mod link;
mod sizes;
mod task;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use base::{Name, Result};
use check::Version;
use ir::schedule::{Node, Scheduled};

pub use link::{Distance, Link};
pub use sizes::Sizes;
pub use task::{Level, Task, Touch};

pub struct Survey {
    version: Arc<Version>,
    pub scheduled: Arc<Scheduled>,
    pub sizes: Sizes,
    /// The assignments, in the order of the loop tree.
    pub tasks: Vec<Task>,
    /// The dependences that have been asked for.
    links: RefCell<Vec<Among>>,
}

/// Some statements, and all the dependences among them.
type Among = (Vec<usize>, Vec<Rc<Link>>);

impl Survey {
    pub fn new(version: Arc<Version>, sizes: Sizes) -> Result<Self> {
        let scheduled = version.form.scheduled()?.clone();
        let mut survey = Self { version, scheduled, sizes, tasks: Vec::new(), links: RefCell::default() };
        survey.collect(&survey.scheduled.clone().body, &mut Vec::new(), false, &mut 0)?;
        Ok(survey)
    }

    fn collect(
        &mut self,
        nodes: &[Node],
        around: &mut Vec<Level>,
        is_placed: bool,
        entries: &mut usize,
    ) -> Result<()> {
        for node in nodes {
            let (depth, mut is_placed) = (around.len(), is_placed);
            match node {
                Node::Launch(launch) => is_placed = launch.axes().next().is_some(),
                Node::Loop(nest) => {
                    *entries += 1;
                    around.push(Level { iname: nest.iname, tag: nest.tag, entry: *entries, trips: 0.0 });
                }
                Node::Statement(at) if self.scheduled.kernel.statements[*at].value().is_some() => {
                    self.tasks.push(Task::new(&self.scheduled, *at, around.clone(), is_placed, &self.sizes)?);
                }
                Node::Statement(_) | Node::Barrier { .. } => {}
            }
            self.collect(node.body(), around, is_placed, entries)?;
            around.truncate(depth);
        }
        Ok(())
    }

    pub fn task(&self, id: Name) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// The tasks in this entry of a loop.
    pub fn inside(&self, level: &Level) -> Vec<&Task> {
        self.tasks.iter().filter(|task| task.is_in(level)).collect()
    }

    /// What stands directly in a loop, or at the top of the kernel: the tasks of each inner loop, or one task alone.
    pub fn parts(&self, level: Option<&Level>) -> Vec<Vec<&Task>> {
        let tasks = level.map_or_else(|| self.tasks.iter().collect(), |level| self.inside(level));
        let depth = level.and_then(|level| tasks.first()?.depth_of(level.iname)).map_or(0, |depth| depth + 1);
        let together = |a: &&Task, b: &&Task| a.loops.get(depth).is_some_and(|level| b.is_in(level));
        tasks.chunk_by(together).map(<[_]>::to_vec).collect()
    }

    /// The dependences among these tasks.
    pub fn links(&self, tasks: &[&Task]) -> Result<Vec<Rc<Link>>> {
        let among: Vec<usize> = tasks.iter().map(|task| task.index).collect();
        let is_among = |link: &&Rc<Link>| link.ends().iter().all(|end| among.contains(end));
        let mut known = self.links.borrow_mut();
        if let Some((_, links)) = known.iter().find(|(own, _)| among.iter().all(|at| own.contains(at))) {
            return Ok(links.iter().filter(is_among).cloned().collect());
        }
        let orderings = self.version.form.orderings(&among)?;
        let links: Vec<_> =
            orderings.into_iter().filter_map(|it| Link::new(it, tasks).map(Rc::new)).collect();
        known.push((among, links.clone()));
        Ok(links)
    }

    /// A dependence that keeps the iterations of a loop from running at the same time, even with temporaries of their own.
    pub fn obstacle(&self, level: &Level) -> Result<Option<Rc<Link>>> {
        let links = self.links(&self.inside(level))?;
        Ok(links.into_iter().find(|link| link.carrier == Some(level.iname) && !link.is_reuse))
    }
}
