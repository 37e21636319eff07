//! From the loop tree to one lowered program, which the emitters only spell.

mod bounds;
mod checks;
mod cpu;
mod declare;
mod doubts;
mod extents;
mod flatten;
mod formula;
mod integer;
mod nest;
mod program;
mod statement;
mod tidy;
mod uniform;
mod unroll;
mod vectorize;
mod walk;
mod widen;

use std::cell::{Cell, RefCell};

use base::sets::{Basic, Set};
use base::{Name, Result, Span, budget};
use ir::Target;
use ir::kernel::{Space, Tag};
use ir::schedule::{self, Node, Scheduled, group_var, local_var, statements_in};
use ir::typed::Math;

use self::doubts::ForRun;
use self::extents::{Extents, Sizes};

pub use integer::Sum;
pub use program::{Buffer, Check, FaultLog, Hint, Host, Launch, Memory, Program, Stmt, Table};
pub use tidy::tidy;

const LOWERING: &str = "lowering this kernel";

/// The code that people read, which suits all sizes and checks nothing.
pub fn lower(scheduled: &Scheduled, target: Target) -> Result<Program> {
    budget::stage(LOWERING, || program(scheduled, target, None))
}

/// The code for a run at these sizes. No access leaves its array, and one that would is noted as a fault.
pub fn lower_for_run(
    scheduled: &Scheduled,
    target: Target,
    sizes: Sizes,
    unproved: &dyn Fn() -> Vec<Vec<Name>>,
) -> Result<Program> {
    budget::stage(LOWERING, || program(scheduled, target, Some(ForRun::new(scheduled, sizes, unproved))))
}

fn program<'a>(scheduled: &'a Scheduled, target: Target, run: Option<ForRun<'a>>) -> Result<Program> {
    let kernel = &scheduled.kernel;
    let mut lowering = Lowering {
        scheduled,
        target,
        run,
        checks: RefCell::default(),
        grid: Set::universe(),
        writes_global: false,
        unrolled: Cell::new(0),
        names: Cell::new(0),
        edges: Cell::new(0),
    };
    let mut launches = Vec::new();
    let host = lowering.host(&scheduled.body, &[], &kernel.assumptions, &mut launches)?;
    let tables = declare::tables(kernel, launches.iter().map(|launch| launch.body.as_slice()))?;
    let mut program = Program {
        target,
        name: kernel.name,
        buffers: declare::buffers(kernel),
        scalars: declare::scalars(kernel),
        tables,
        launches,
        host,
        declarations: kernel.variables.iter().map(|it| (it.name, it.span)).collect(),
        faults: None,
    };
    lowering.declare_faults(&mut program);
    Ok(program)
}

struct Lowering<'a> {
    scheduled: &'a Scheduled,
    target: Target,
    run: Option<ForRun<'a>>,
    checks: RefCell<Vec<Check>>,
    /// Of the launch in hand.
    grid: Set,
    /// The launch in hand writes global memory, which its written barriers must then order.
    writes_global: bool,
    /// The terms that unrolling has written so far.
    unrolled: Cell<i64>,
    /// The constants that have been named so far.
    names: Cell<u32>,
    /// How many of the loops around the node in hand are in their first or last iterations.
    edges: Cell<u32>,
}

fn has_launch(node: &Node) -> bool {
    matches!(node, Node::Launch(_)) || node.body().iter().any(has_launch)
}

impl Lowering<'_> {
    fn fresh(&self, stem: &str) -> Name {
        Name::new(format!("{stem}.{}", self.names.replace(self.names.get() + 1)))
    }

    fn extents<'a>(&'a self, known: &'a Basic) -> Extents<'a> {
        Extents::new(&self.scheduled.kernel, self.run.as_ref().map(|run| run.sizes), &self.grid, known)
    }

    fn host(
        &mut self,
        nodes: &[Node],
        scope: &[Name],
        known: &Basic,
        launches: &mut Vec<Launch>,
    ) -> Result<Vec<Host>> {
        let mut host = Vec::new();
        for node in nodes {
            match node {
                Node::Launch(launch) => {
                    host.push(Host::Launch(launches.len()));
                    launches.push(self.launch(launch, scope, known)?);
                }
                Node::Loop(around) => {
                    let Some(range) = self.range(node, around, scope, known)? else { continue };
                    let range = range.without_step(&around.iname);
                    let (start, end) = range.terms(self.facts(known))?;
                    let body = self.host(
                        &around.body,
                        &[scope, std::slice::from_ref(&around.iname)].concat(),
                        &known.and(&range.holds),
                        launches,
                    )?;
                    host.push(Host::Loop { var: around.iname, start, end, body });
                }
                Node::Statement(_) | Node::Barrier { .. } => {
                    return Err(base::Diagnostic::internal("a statement lies outside every launch"));
                }
            }
        }
        Ok(host)
    }

    fn launch(&mut self, launch: &schedule::Launch, host: &[Name], known: &Basic) -> Result<Launch> {
        let kernel = &self.scheduled.kernel;
        let space = |name: &Name| kernel.variable(name).map(|variable| variable.space());
        let mut written =
            statements_in(&launch.body).into_iter().flat_map(|at| &self.scheduled.effects[at].stores);
        self.writes_global = written.any(|(place, _)| space(&place.variable) == Some(Space::Global));

        let facts = self.facts(known);
        let count = |axis: &schedule::GroupAxis| {
            bounds::extreme(
                Math::Max,
                axis.extent
                    .iter()
                    .map(|limits| bounds::extreme(Math::Min, limits.iter().map(|limit| facts.count(limit)))),
            )
        };
        let tagged = |tag: Tag| {
            kernel.inames.iter().find(|iname| iname.tag == tag).map_or(Span::NONE, |iname| iname.span)
        };
        let groups: Vec<_> = launch.groups.iter().map(count).collect::<Result<_>>()?;
        self.grid = launch.grid.clone();
        let fitting = |(axis, count)| self.fitting(count, known, tagged(Tag::Group(axis)));
        let groups = (0..).zip(groups).map(fitting).collect::<Result<_>>()?;
        let axes = (0..launch.groups.len()).map(group_var).chain((0..launch.local.len()).map(local_var));
        let scope: Vec<Name> = host.iter().cloned().chain(axes).collect();
        let is_common = |constraint: &&_| {
            launch.grid.pieces().iter().all(|piece| piece.constraints().contains(constraint))
        };
        let grid = launch.grid.pieces().iter().take(1).flat_map(Basic::constraints).filter(is_common);

        let mut body = self.launch_body(launch, &scope, &grid.cloned().fold(known.clone(), Basic::with))?;
        budget::check()?;
        tidy::tidy(&mut body, &|name| space(name).is_some_and(|space| space != Space::Global));
        let (bindings, temporaries) = declare::memories(kernel, &body);
        let mut lowered = Launch {
            name: launch.name,
            groups,
            local: launch.local.clone(),
            bindings,
            scalars: Vec::new(),
            temporaries,
            body,
        };
        declare::refuse_large(kernel, &lowered.temporaries)?;
        self.report_faults(&mut lowered);
        if self.target == Target::Wgsl {
            self.make_uniform(&mut lowered);
        }
        if self.target.is_cpu() {
            cpu::into_loops(&mut lowered, &|position| tagged(kernel.tag(position)));
            tidy::tidy(&mut lowered.body, &|_| false);
            declare::refuse_large(kernel, &lowered.temporaries)?;
        }
        self.widen(&mut lowered.body, lowered.bindings.iter_mut().chain(&mut lowered.temporaries));
        let counters = [host, &[FaultLog::DISPATCH.into()]].concat();
        lowered.scalars = declare::used_scalars(kernel, &counters, &lowered.body);
        Ok(lowered)
    }
}
