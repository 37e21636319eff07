//! The nests in a time loop, placed on the grid that they sweep.

use base::Name;
use base::sets::Aff;

use crate::cpu::data::{SHORT, footprint, walkers, widest};
use crate::survey::{Level, Survey, Task, Touch};

/// Fewer time steps than this leave too little to use again.
const MIN_STEPS: f64 = 3.0;

pub struct Sweep<'a> {
    pub time: Level,
    /// How many loops lie outside the time loop.
    pub depth: usize,
    /// In their order.
    pub tasks: Vec<Placed<'a>>,
    /// The first of those that cover the grid.
    pub main: &'a Task,
    /// Its loop along each dimension of the grid. The last walks along memory.
    pub dimensions: Vec<Level>,
    /// What one time step touches.
    pub bytes: f64,
    /// The iterations of the further long loops at each point, as over a row and a column of a table. A stencil has 1.
    pub work: f64,
    /// Each time step writes to a place of its own, as each row of a table does.
    pub moves_on: bool,
    /// No time step has an array's row to itself, as that of a product or an elimination has.
    pub is_pure: bool,
}

pub struct Placed<'a> {
    pub task: &'a Task,
    /// Where it is along each dimension, as far as that can be told.
    pub place: Vec<Coordinate>,
}

#[derive(Clone, PartialEq)]
pub enum Coordinate {
    Loop(Name),
    /// A statement for the boundary has no loop across it.
    At(Aff),
}

/// Neighbouring tasks that move as one.
pub struct Unit<'a> {
    pub tasks: Vec<&'a Task>,
    pub place: Vec<Coordinate>,
}

impl Coordinate {
    pub fn value(&self) -> Aff {
        match self {
            Self::Loop(iname) => Aff::var(iname),
            Self::At(position) => position.clone(),
        }
    }
}

impl<'a> Sweep<'a> {
    /// `None` unless the loop is long enough, and writes to an array in a long loop.
    pub fn new(survey: &'a Survey, time: &Level) -> Option<Self> {
        let tasks = survey.inside(time);
        let depth = tasks.first()?.depth_of(time.iname)?;
        let (main, grid) = widest(&tasks, depth + 1, |touch| touch.is_write)?;
        let dimensions = walkers(main, grid, depth + 1);
        if time.trips < MIN_STEPS || dimensions.is_empty() || !tasks.iter().all(|task| task.is_plain()) {
            return None;
        }
        let beyond_the_grid = |task: &&Task| {
            let long = task.loops[depth + 1..].iter().map(|level| level.trips).filter(|trips| *trips > SHORT);
            long.skip(dimensions.len()).product::<f64>()
        };

        let axes = Vec::from_iter(dimensions.iter().map(|level| axis_of(grid, level.iname)));
        let own = |task: &&Task| {
            let write = task.writes().next().filter(|write| !write.axes.is_empty())?;
            Some(match axes.iter().all(Option::is_some) && write.axes.len() == grid.axes.len() {
                true => axes.iter().map_while(|axis| along(task, write, (*axis)?, depth)).collect(),
                false => Some(walkers(task, write, depth + 1))
                    .filter(|levels| levels.len() == axes.len())?
                    .iter()
                    .map(|level| Coordinate::Loop(level.iname))
                    .collect(),
            })
        };
        let known: Vec<Option<Vec<Coordinate>>> = tasks.iter().map(own).collect();
        // A task that sets a scalar is where the others in its loops are.
        let borrowed = |task: &Task| {
            let shared = |(other, place): (&&Task, &Option<Vec<Coordinate>>)| {
                let is_shared = |it: &&Coordinate| matches!(it, Coordinate::Loop(iname) if task.level(*iname).is_some_and(|it| other.is_in(it)));
                Vec::from_iter(place.iter().flatten().take_while(is_shared).cloned())
            };
            tasks.iter().zip(&known).map(shared).max_by_key(Vec::len).unwrap_or_default()
        };
        let placed = |(&task, place): (&&'a Task, &Option<Vec<Coordinate>>)| Placed {
            task,
            place: place.clone().unwrap_or_else(|| borrowed(task)),
        };

        let is_stepped = |variable: Name| {
            let mut writes = tasks.iter().flat_map(|task| task.writes());
            writes.any(|write| write.variable == variable && write.varies_with(time.iname))
        };
        let has_own_row = |task: &&Task| {
            let mut moving = task.touches.iter().filter(|touch| touch.varies_with(time.iname));
            moving.any(|touch| !is_stepped(touch.variable) && !walkers(task, touch, depth + 1).is_empty())
        };
        // An array with an axis for time has at least an old and a new layer.
        let layers = if grid.varies_with(time.iname) { 2.0 } else { 1.0 };
        Some(Self {
            time: *time,
            depth,
            main,
            bytes: layers * footprint(&tasks, depth + 1),
            moves_on: grid.stride(time.iname).is_some_and(|stride| stride != 0),
            work: tasks.iter().map(beyond_the_grid).fold(1.0, f64::max),
            is_pure: !tasks.iter().any(has_own_row),
            tasks: tasks.iter().zip(&known).map(placed).collect(),
            dimensions,
        })
    }

    /// The units for tiles over the first `rank` dimensions. `None` if some task has no place in one of them.
    pub fn units(&self, rank: usize) -> Option<Vec<Unit<'a>>> {
        let together = |a: &Placed, b: &Placed| {
            let shares_a_loop = a.task.loops.get(self.depth + 1).map(|level| b.task.is_in(level));
            a.place.get(..rank) == b.place.get(..rank)
                && shares_a_loop.unwrap_or(b.task.loops.len() == self.depth + 1)
        };
        let unit = |run: &[Placed<'a>]| {
            Some(Unit {
                tasks: run.iter().map(|it| it.task).collect(),
                place: run[0].place.get(..rank)?.to_vec(),
            })
        };
        self.tasks.chunk_by(together).map(unit).collect()
    }
}

/// The one axis along which a loop moves an access.
fn axis_of(touch: &Touch, iname: Name) -> Option<usize> {
    let moves = |at: &usize| touch.axes[*at].0.as_ref().is_some_and(|index| index.mentions(&iname));
    let mut axes = (0..touch.axes.len()).filter(moves);
    axes.next().filter(|_| axes.next().is_none())
}

/// Where a task's write puts it along one axis.
fn along(task: &Task, write: &Touch, axis: usize, depth: usize) -> Option<Coordinate> {
    let index = write.expr.as_element()?.1.get(axis)?.to_aff().filter(|_| write.axes[axis].0.is_some())?;
    let moving = task.loops[depth + 1..].iter().filter(|level| index.mentions(&level.iname));
    let longest = moving.reduce(|a, b| if b.trips > a.trips { b } else { a });
    Some(longest.map_or(Coordinate::At(index), |level| Coordinate::Loop(level.iname)))
}
