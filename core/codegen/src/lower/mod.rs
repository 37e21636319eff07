//! From the loop tree to a program in which nothing is left to decide.
//!
//! The modules here make an outline: loops with bounds, guards, and statements with flat indices. Then [`passes`]
//! finish it for the target.

mod bounds;
mod chain;
mod copies;
mod dealing;
mod declare;
mod doubts;
pub mod drop_in;
mod extents;
mod fault_tests;
mod flatten;
mod formula;
mod nest;
mod overhang;
mod passes;
mod spans;
mod statement;
mod tiles;
mod unroll;
mod vectorize;

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

use base::sets::{Basic, Set};
use base::{Diagnostic, Name, Result, Span, budget};
use ir::Target;
use ir::kernel::{Dtype, Kernel, Space, Tag};
use ir::schedule::{GroupAxis, Launch, Node, Scheduled, group_var, local_var, statements_in};
use ir::typed::{Effect, Math};

use self::copies::Copies;
use self::declare::Variables;
use self::doubts::ForRun;
use self::extents::{Extents, Scale, SizeOf};
use self::formula::Quotients;
use self::tiles::Tiles;
use crate::Features;
use crate::program::{FaultTest, HostStep, Program, Routine};

const LOWERING: &str = "lowering this kernel";

/// The program for people to read, which suits all sizes and tests nothing.
pub fn lower(scheduled: &Scheduled, target: Target) -> Result<Program> {
    budget::stage(LOWERING, || Lowering::new(&*overhang::allow(scheduled, target)?, target, None).finished())
}

/// The program for a run at these sizes. No access leaves its array, and one that would is noted as a fault.
pub fn lower_for_run(
    scheduled: &Scheduled,
    target: Target,
    features: Features,
    sizes: SizeOf,
    unproved: &dyn Fn() -> Vec<Vec<Name>>,
) -> Result<Program> {
    budget::stage(LOWERING, || {
        let scheduled = &*overhang::allow(scheduled, target)?;
        let run = ForRun::new(scheduled, sizes, unproved);
        Lowering { features, ..Lowering::new(scheduled, target, Some(run)) }.finished()
    })
}

/// Fails if no target could have code for the kernel. It is quicker than making any.
pub fn try_lowering(scheduled: &Scheduled) -> Result<()> {
    budget::stage(LOWERING, || Lowering::new(scheduled, Target::OpenCl, None).outline().map(drop))
}

struct Lowering<'a> {
    scheduled: &'a Scheduled,
    /// Those of the statements, as the target runs them.
    effects: Cow<'a, [Arc<Effect>]>,
    target: Target,
    run: Option<ForRun<'a>>,
    variables: Variables<'a>,
    /// What holds of the sizes in every run.
    size_limits: Basic,
    numbering: Numbering,
    quotients: Quotients,
    tests: RefCell<Vec<FaultTest>>,
    /// Of the launch in hand.
    grid: Set,
    /// The launch in hand writes global memory, which its written barriers must then order.
    writes_global: bool,
    /// The terms that unrolling has written so far.
    unrolled: Cell<i64>,
    /// How many of the loops around the node in hand are in their first or last iterations, or at the edge of a tile.
    edges: Cell<u32>,
    tiles: Tiles,
    copies: Copies,
    /// See [`Program::extends_vectors`].
    extends_vectors: bool,
    features: Features,
}

/// Names the constants that lowering binds.
#[derive(Default)]
struct Numbering(Cell<u32>);

impl Numbering {
    fn fresh(&self, stem: &str) -> Name {
        Name::new(format!("{stem}.{}", self.0.replace(self.0.get() + 1)))
    }
}

fn has_launch(node: &Node) -> bool {
    matches!(node, Node::Launch(_)) || node.body().iter().any(has_launch)
}

/// Where the script put an iname on a hardware axis.
fn span_of_axis(kernel: &Kernel, axis: Tag) -> Span {
    kernel.inames.iter().find(|iname| iname.tag == axis).map_or(Span::NONE, |iname| iname.span)
}

impl<'a> Lowering<'a> {
    fn new(scheduled: &'a Scheduled, target: Target, run: Option<ForRun<'a>>) -> Self {
        Self {
            scheduled,
            effects: match target.abilities().has_groups {
                true => Cow::Borrowed(&scheduled.effects),
                false => Cow::Owned(tiles::with_choices(scheduled)),
            },
            target,
            run,
            variables: Variables::of(&scheduled.kernel),
            size_limits: extents::shape_limits(&scheduled.kernel),
            numbering: Numbering::default(),
            quotients: Quotients::default(),
            tests: RefCell::default(),
            grid: Set::universe(),
            writes_global: false,
            unrolled: Cell::new(0),
            edges: Cell::new(0),
            tiles: Tiles::default(),
            copies: Copies::default(),
            extends_vectors: target.abilities().extends_vectors
                && vectorize::has_only_loop_vectors(scheduled),
            features: Features::ALL,
        }
    }

    fn finished(mut self) -> Result<Program> {
        let mut program = self.outline()?;
        // A fault may keep a group from writing what another waits for.
        let is_fair = self.target.abilities().has_fair_groups || self.features.has_fair_groups;
        if let Some(chain) = self.scheduled.chain.as_ref().filter(|_| is_fair && program.faults.is_none()) {
            self.join_launches(&mut program, chain)?;
        }
        passes::finish(&mut program, &self.scheduled.kernel, &self.numbering, self.run.is_some())?;
        Ok(program)
    }

    fn outline(&mut self) -> Result<Program> {
        let (kernel, mut routines) = (&self.scheduled.kernel, Vec::new());
        let host = self.host(&self.scheduled.body, &[], &kernel.assumptions, &mut routines)?;
        Ok(Program {
            target: self.target,
            name: kernel.name,
            globals: declare::globals(kernel),
            scalars: self.variables.scalars.clone(),
            tables: declare::tables(kernel, &routines)?,
            routines,
            host,
            faults: self.fault_log(),
            extends_vectors: self.extends_vectors,
            features: self.features,
            notes: std::mem::take(&mut self.copies.notes),
        })
    }

    fn extents<'s>(&'s self, known: &'s Basic) -> Extents<'s> {
        let scale = self.run.as_ref().map_or(Scale::Within(&self.size_limits), |run| Scale::At(run.sizes));
        Extents::new(&self.scheduled.kernel, scale, &self.grid, known)
    }

    fn host(
        &mut self,
        nodes: &[Node],
        scope: &[Name],
        known: &Basic,
        routines: &mut Vec<Routine>,
    ) -> Result<Vec<HostStep>> {
        let mut host = Vec::new();
        for node in nodes {
            match node {
                Node::Launch(launch) => {
                    host.push(HostStep::Launch(routines.len()));
                    routines.push(self.routine(launch, scope, known)?);
                }
                Node::Loop(around) => {
                    let Some(range) = self.range(node, around, scope, known)? else { continue };
                    let range = range.without_step(&around.iname);
                    let (start, end) = range.terms(self.facts(known))?;
                    let inner = [scope, &[around.iname]].concat();
                    let body = self.host(&around.body, &inner, &known.and(&range.holds), routines)?;
                    host.push(HostStep::Loop { var: around.iname, start, end, body });
                }
                Node::Statement(_) | Node::Barrier { .. } => {
                    return Err(Diagnostic::internal("a statement lies outside every launch"));
                }
            }
        }
        Ok(host)
    }

    /// Its scalars are all that it might use.
    fn routine(&mut self, launch: &Launch, host: &[Name], known: &Basic) -> Result<Routine> {
        let kernel = &self.scheduled.kernel;
        let mut written =
            statements_in(&launch.body).into_iter().flat_map(|at| &self.scheduled.effects[at].stores);
        self.writes_global =
            written.any(|(place, _)| self.variables.space(&place.variable) == Some(Space::Global));

        let facts = self.facts(known);
        let count = |axis: &GroupAxis| {
            let least =
                |limits: &Vec<_>| bounds::extreme(Math::Min, limits.iter().map(|limit| facts.count(limit)));
            bounds::extreme(Math::Max, axis.extent.iter().map(least))
        };
        let groups: Vec<_> = launch.groups.iter().map(count).collect::<Result<_>>()?;
        self.grid = launch.grid.clone();
        let fitting = |(axis, count)| self.fitting(count, known, span_of_axis(kernel, Tag::Group(axis)));
        let groups = (0..).zip(groups).map(fitting).collect::<Result<_>>()?;
        let axes = (0..launch.groups.len()).map(group_var).chain((0..launch.local.len()).map(local_var));
        let scope: Vec<Name> = host.iter().copied().chain(axes).collect();
        let is_common = |constraint: &&_| {
            launch.grid.pieces().iter().all(|piece| piece.constraints().contains(constraint))
        };
        let grid = launch.grid.pieces().iter().take(1).flat_map(Basic::constraints).filter(is_common);

        let mut body = self.launch_body(launch, &scope, &grid.cloned().fold(known.clone(), Basic::with))?;
        budget::check()?;
        let is_temporary =
            |name: &Name| self.variables.space(name).is_some_and(|space| space != Space::Global);
        let read = passes::tidy(&mut body, &is_temporary);
        let (bindings, mut temporaries) = self.variables.allocations(&body, read);
        temporaries.extend(self.tiles.registers.take());
        declare::refuse_large(&temporaries)?;
        self.mark_awaited(&mut temporaries);
        let counters = host.iter().map(|name| (*name, Dtype::I32));
        let scalars = self.variables.scalars.iter().cloned().chain(counters).collect();
        Ok(Routine {
            name: launch.name,
            groups,
            local: launch.local.clone(),
            dealing: self.dealing(launch, host),
            bindings,
            scalars,
            temporaries,
            body,
        })
    }
}
