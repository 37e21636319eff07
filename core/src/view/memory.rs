//! What a step does to memory: its accesses in order, and what they cost on models of the hardware.

use std::collections::BTreeMap;
use std::ops::Range;

use base::sorting::{Gathering, Sorting};
use base::{Result, Span};
use check::Values;
use ir::data::{Part, Placement};
use ir::kernel::{Dtype, Expr, Space, Swizzle};
use optimize::hardware::{WARP, passes, transactions};
use serde::Serialize;

use super::cache::{Cache, CacheShape, Fill};
use super::holders::holders;
use super::tiles;
use super::trace::{Sizing, Touch, Trace, Visit, Wishes, as_written, group_sizes, unless_too_large};
use super::window::{Cuts, Window};
use crate::Document;
use crate::device::flops;

/// The most iterations in a simulation of memory, and about how many of a longer run are simulated.
const MAX_ITERATIONS: usize = 150_000;
const WINDOW_ITERATIONS: usize = 75_000;
/// The most steps whose figures are compared. They are the last ones.
const MAX_COMPARED_STEPS: usize = 16;
/// Sizes that the user has not set are the first of these at which the kernel takes at most `USUAL_COST` operations.
const USUAL_SIZES: [i64; 5] = [32, 16, 8, 4, 3];
const USUAL_COST: u64 = 300_000;
/// Each array starts at a multiple of this many bytes, as it does on a GPU.
const ALIGNMENT: u64 = 256;

#[derive(Serialize)]
pub struct MemoryUse {
    pub(super) figures: Figures,
    cache: CacheShape,
    /// Whether some work-group has several work-items.
    has_warps: bool,
    /// One for each of the kernel's variables.
    arrays: Vec<PlacedArray>,
    pub(super) sites: Vec<AccessTotals>,
    /// For each access in order, its site and the position of its element.
    accesses: (Vec<usize>, Vec<usize>),
    /// The first access of each moment. A moment is one warp's iteration of one statement.
    moments: Vec<usize>,
    /// Each access that brought a line into the cache, that line, and the line that left.
    fills: Vec<(usize, u64, Option<u64>)>,
    /// For each variable, the positions of the elements that one lane of a warp holds, each with that lane.
    pub(super) holders: Vec<Vec<(usize, usize)>>,
}

/// The totals of a step.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub(super) sizes: Values,
    /// Empty if the figures are those of the whole run.
    pub(crate) part: Cuts,
    /// Real floating-point operations.
    pub(super) operations: f64,
    /// Bytes read and written in private, local and global memory.
    pub(super) bytes: [u64; 3],
    /// Bytes of the lines that the cache brought in.
    pub(super) filled: u64,
    pub(super) barriers: usize,
}

#[derive(Serialize)]
struct PlacedArray {
    name: String,
    #[serde(skip)]
    space: Space,
    is_local: bool,
    shape: Vec<usize>,
    strides: Vec<i64>,
    offset: i64,
    address: u64,
    element_bytes: u64,
    /// [`Swizzle::mask`], or 0.
    swizzle_mask: usize,
    #[serde(skip)]
    swizzle: Option<Swizzle>,
    #[serde(skip)]
    parts: Vec<Part>,
}

/// A subscript in a statement, with the totals of its accesses.
#[derive(Default, Serialize)]
pub(super) struct AccessTotals {
    pub text: String,
    pub span: Span,
    pub array: usize,
    pub is_write: bool,
    pub accesses: usize,
    pub misses: usize,
    /// How many times a warp made the access.
    pub requests: usize,
    /// Transactions in global memory, or passes in local memory.
    pub cost: usize,
    /// What `cost` would be with the best layout.
    pub least: usize,
}

impl MemoryUse {
    pub fn new(document: &Document, step: usize, wishes: &Wishes, cache: CacheShape) -> Result<Self> {
        document.about_step(step, "drawing this picture", || Self::of(document, step, wishes, cache))
    }

    fn of(document: &Document, step: usize, wishes: &Wishes, cache: CacheShape) -> Result<Self> {
        let usual = Sizing::usual(document, &USUAL_SIZES, USUAL_COST);
        let mut sizes = tiled_sizes(document, usual);
        sizes.extend(wishes.clone());
        let sizing = Sizing::new(document.scheduled(step)?, &sizes, usual);
        let trace = match unless_too_large(sizing.trace(MAX_ITERATIONS))? {
            Some(whole) => whole,
            None => {
                let mut window = Window::at_start(&sizing.scheduled, &sizing.values);
                sizing.trace_part(&mut window, WINDOW_ITERATIONS, MAX_ITERATIONS)?
            }
        };
        let (sizes, part) = (sizing.free, trace.cuts.clone());
        let cache = Cache::new(cache);
        let memory = Self {
            figures: Figures { sizes, part, barriers: trace.barriers, ..Figures::default() },
            cache: cache.shape,
            has_warps: group_sizes(&trace.setup.scheduled).iter().flatten().any(|&size| size > 1),
            arrays: arrays(&trace)?,
            sites: Vec::new(),
            accesses: Default::default(),
            moments: Vec::new(),
            fills: Vec::new(),
            holders: Vec::new(),
        };
        let mut simulation = Simulation { trace: &trace, cache, numbers: BTreeMap::new(), memory };
        simulation.count();
        moments(&trace).iter().for_each(|visits| simulation.moment(visits));
        let mut memory = simulation.memory;
        if memory.has_warps {
            let position = |touch: &Touch| {
                let array = &memory.arrays[touch.variable];
                (array.space != Space::Private).then(|| array.locate(touch).0)
            };
            memory.holders = holders(&trace, &position);
        }
        Ok(memory)
    }

    /// Steps with their figures, or with why they have none.
    pub fn of_steps(
        document: &Document,
        wishes: &Wishes,
        cache: CacheShape,
    ) -> Vec<(usize, Result<Figures>)> {
        let count = document.script.steps.len();
        let figures = |step| (step, Self::new(document, step, wishes, cache).map(|memory| memory.figures));
        (count.saturating_sub(MAX_COMPARED_STEPS)..count).map(figures).collect()
    }
}

/// Two tiles or work-groups along each loop, or else one, if the kernel is then still simulated whole.
fn tiled_sizes(document: &Document, usual: i64) -> Wishes {
    let lengths = tiles::lengths(document);
    let with = |count: i64| lengths.iter().map(|(name, it)| (name.clone(), usual.max(count * it))).gather();
    let fits = |sizes: &Wishes| Sizing::is_within(document, sizes, usual, USUAL_COST);
    [2, 1].into_iter().map(with).find(fits).unwrap_or_default()
}

/// Arrays in global memory lie one after another, in the order of their declarations.
fn arrays(trace: &Trace) -> Result<Vec<PlacedArray>> {
    let (mut arrays, mut free) = (Vec::new(), 0);
    for variable in &trace.kernel().variables {
        let Placement { shape, strides, offset, size } =
            Placement::of(variable, &|it| trace.setup.value(it))?;
        let dtype = variable.dtype.clone().unwrap_or(Dtype::F32);
        let space = if variable.table().is_some() { Space::Global } else { variable.space() };
        let (name, element_bytes, parts) = (variable.name.to_string(), dtype.bytes() as u64, dtype.parts());
        let is_local = space == Space::Local;
        arrays.push(PlacedArray {
            name,
            space,
            is_local,
            shape,
            strides,
            offset,
            address: free,
            element_bytes,
            swizzle_mask: variable.swizzle().map_or(0, Swizzle::mask),
            swizzle: variable.swizzle(),
            parts,
        });
        if space == Space::Global {
            free = (free + size as u64 * element_bytes).next_multiple_of(ALIGNMENT);
        }
    }
    Ok(arrays)
}

/// The visits that run in lockstep. Warps take turns from one barrier to the next.
fn moments(trace: &Trace) -> Vec<Vec<&Visit>> {
    let warp = |visit: &Visit| (visit.place.stretch, visit.place.item / WARP);
    let mut moments: Vec<Vec<&Visit>> = Vec::new();
    for turn in trace.visits.chunk_by(|a, b| warp(a) == warp(b)) {
        let mut numbers = BTreeMap::new();
        for visit in turn {
            let number = *numbers.entry((visit.statement, &visit.trips)).or_insert(moments.len());
            moments.resize_with(moments.len().max(number + 1), Vec::new);
            moments[number].push(visit);
        }
    }
    moments
}

impl PlacedArray {
    /// The position of the element, and the addresses of the part of it that is touched.
    fn locate(&self, touch: &Touch) -> (usize, Range<u64>) {
        let width = self.parts.len().max(1);
        let (position, first) = (touch.cells.start / width, touch.cells.start % width);
        let offset = position as u64 * self.element_bytes;
        let start = self.address + self.swizzle.map_or(offset, |swizzle| swizzle.moved(offset));
        let parts = &self.parts[first..first + touch.cells.len()];
        let low = parts.iter().map(|part| part.offset).min().unwrap_or(0);
        let high = parts.iter().map(|part| part.offset + part.scalar.bytes()).fold(low, usize::max);
        (position, start + low as u64..start + high as u64)
    }
}

struct Simulation<'a> {
    trace: &'a Trace,
    cache: Cache,
    /// The number of each site, by its statement, its variable, whether it writes, its span, and how many
    /// such accesses come before it in an iteration.
    numbers: BTreeMap<(usize, usize, bool, Span, usize), usize>,
    memory: MemoryUse,
}

impl Simulation<'_> {
    fn count(&mut self) {
        let (trace, MemoryUse { figures, arrays, .. }) = (self.trace, &mut self.memory);
        let effects = trace.setup.scheduled.effects.iter();
        let each: Vec<f64> =
            effects.map(|it| it.stores.iter().map(|(_, value)| flops(value)).sum()).collect();
        let stores = |visit: &&Visit| trace.touches(visit).iter().any(|touch| touch.is_write);
        figures.operations = trace.visits.iter().filter(stores).fold(0.0, |sum, it| sum + each[it.statement]);
        for touch in &trace.touches {
            let array = &arrays[touch.variable];
            let (_, bytes) = array.locate(touch);
            figures.bytes[array.space as usize] += bytes.end - bytes.start;
        }
    }

    fn moment(&mut self, visits: &[&Visit]) {
        let mut accesses = Vec::new();
        for visit in visits {
            let touches = self.trace.touches(visit);
            for (at, touch) in touches.iter().enumerate() {
                if self.memory.arrays[touch.variable].space != Space::Private {
                    accesses.push((touch.is_write, self.site(visit.statement, touch, &touches[..at]), touch));
                }
            }
        }
        accesses.order_by_key(|&(is_write, site, _)| (is_write, site));
        if !accesses.is_empty() {
            self.memory.moments.push(self.memory.accesses.0.len());
        }
        for request in accesses.chunk_by(|a, b| a.1 == b.1) {
            let lanes: Vec<Range<u64>> =
                request.iter().map(|&(_, site, touch)| self.access(site, touch)).collect();
            let site = &mut self.memory.sites[request[0].1];
            let model = if self.memory.arrays[site.array].is_local { passes } else { transactions };
            let (cost, least) = if self.memory.has_warps { model(&lanes) } else { (0, 0) };
            site.requests += 1;
            site.cost += cost;
            site.least += least;
        }
    }

    fn access(&mut self, site: usize, touch: &Touch) -> Range<u64> {
        let MemoryUse { arrays, accesses, sites, fills, figures, .. } = &mut self.memory;
        let (position, bytes) = arrays[touch.variable].locate(touch);
        let filled = if arrays[touch.variable].is_local { Vec::new() } else { self.cache.access(&bytes) };
        sites[site].accesses += 1;
        sites[site].misses += usize::from(!filled.is_empty());
        figures.filled += filled.len() as u64 * self.cache.shape.line;
        fills.extend(filled.into_iter().map(|Fill(line, evicted)| (accesses.0.len(), line, evicted)));
        accesses.0.push(site);
        accesses.1.push(position);
        bytes
    }

    fn site(&mut self, statement: usize, touch: &Touch, before: &[Touch]) -> usize {
        let Touch { variable, is_write, span, .. } = *touch;
        let twins =
            before.iter().filter(|it| (it.variable, it.is_write, it.span) == (variable, is_write, span));
        let (twins, sites) = (twins.count(), &mut self.memory.sites);
        *self.numbers.entry((statement, variable, is_write, span, twins)).or_insert_with(|| {
            let text = subscript(self.trace, statement, touch, twins);
            let span = span.or(self.trace.kernel().statements[statement].span);
            sites.push(AccessTotals { text, span, array: variable, is_write, ..AccessTotals::default() });
            sites.len() - 1
        })
    }
}

/// The text of an access. `twins` others from the same place in the script come before it.
fn subscript(trace: &Trace, at: usize, touch: &Touch, twins: usize) -> String {
    let (statement, name) =
        (as_written(&trace.setup.scheduled, at), &trace.kernel().variables[touch.variable].name);
    let searched: Vec<_> = match touch.is_write {
        true => statement.targets().iter().collect(),
        false => statement.predicates.iter().chain(statement.value()).collect(),
    };
    let mut found: Vec<&Expr> = Vec::new();
    for expr in searched {
        expr.walk(&mut |part| found.extend(part.as_element().filter(|(it, _)| *it == name).map(|_| part)));
    }
    if found.iter().any(|expr| expr.span == touch.span) {
        found.retain(|expr| expr.span == touch.span);
    }
    found.get(twins).map_or_else(|| name.to_string(), |expr| expr.map(&mut |it| it.simplified()).to_string())
}
