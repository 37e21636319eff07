//! The sizes of the tiles. Costs are per point and time step, and that of a sweep in the cache on one thread is 1.

use base::sorting::Sorting;

use super::slant::Slant;
use super::sweep::Sweep;
use crate::cpu::data::has_parallel_loop;
use crate::draft::{Stop, Tried};
use crate::goal::Processor;
use crate::survey::Survey;

/// Tiles must take less than this share of the time of plain sweeps.
const GAIN: f64 = 0.8;
/// The share of a cache that a tile may fill.
const FILL: f64 = 0.85;
/// Data of up to this many caches' worth mostly stays in them.
const RESIDENT: f64 = 2.0;
/// What it costs to start an innermost loop, and to make all threads wait for each other, in points.
const START: f64 = 24.0;
const BARRIER: f64 = 8000.0;
/// What rows lose if they are cut: the processor fetches less far ahead, and their ends fill no vectors.
const CUT_ROWS: f64 = 0.15;

const STEPS: [i64; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
const ROWS: [i64; 5] = [2, 4, 8, 16, 32];
const COLUMNS: [i64; 7] = [32, 64, 128, 256, 512, 1024, 2048];

#[derive(Clone)]
pub struct Plan {
    /// The time steps of a tile.
    pub steps: i64,
    /// Its length in each of the first dimensions. It takes the others whole.
    pub lengths: Vec<i64>,
    /// What it touches.
    pub bytes: f64,
    pub is_wavefront: bool,
}

pub struct Model<'a> {
    sweep: &'a Sweep<'a>,
    /// Those that this loop has to itself.
    threads: f64,
    cache: f64,
    /// The cost of bringing a point from beyond the cache.
    miss: f64,
    /// The cost of plain sweeps.
    plain: f64,
    /// A sweep is bound by memory.
    is_large: bool,
    has_parallel_sweeps: bool,
}

impl<'a> Model<'a> {
    /// Stops if no tiles can gain.
    pub fn new(survey: &Survey, sweep: &'a Sweep, processor: Processor) -> Tried<Self> {
        let [first, second] = processor.caches.map(f64::from);
        let cache = if sweep.dimensions.len() == 1 && !sweep.moves_on { first } else { second };
        // Where points take long, only the threads gain from these tiles.
        let is_large = sweep.bytes > RESIDENT * cache && sweep.work == 1.0;
        if !(is_large || processor.threads > 1) || survey.obstacle(&sweep.time)?.is_none() {
            return Err(Stop);
        }
        let is_parallel =
            |depths| Ok::<_, Stop>(processor.threads > 1 && has_parallel_loop(survey, sweep.main, depths)?);
        let threads = if is_parallel(0..sweep.depth)? { 1.0 } else { f64::from(processor.threads) };
        let has_parallel_sweeps = threads > 1.0 && is_parallel(sweep.depth + 1..sweep.main.loops.len())?;
        // Threads share the way to memory.
        let miss = 1.0 + (threads - 1.0) / 8.0;
        let cached = 1.0 + START / sweep.dimensions.last().ok_or(Stop)?.trips;
        let plain = match has_parallel_sweeps {
            true if is_large && sweep.bytes > RESIDENT * threads * second => (cached + miss) / threads,
            true => return Err(Stop),
            false if is_large => cached + 1.0,
            false if threads > 1.0 => cached,
            false => return Err(Stop),
        };
        Ok(Self { sweep, threads, cache, miss, plain, is_large, has_parallel_sweeps })
    }

    /// The tilings that gain, the best first.
    pub fn plans(&self, slants: &[Slant]) -> Vec<Plan> {
        let sweep = self.sweep;
        // Where nothing leans, a loop with a row of its own is a contraction's, which has better tiles.
        let leans = slants.iter().any(|slant| slant.by_time > 0);
        let is_wavefront = self.threads > 1.0;
        let is_wanted = match is_wavefront {
            true => leans || (sweep.is_pure && !self.has_parallel_sweeps),
            false => leans || (sweep.is_pure && !sweep.moves_on),
        };
        let (mut shapes, mut found) = (vec![Vec::new()], Vec::new());
        for (at, level) in
            sweep.dimensions.iter().enumerate().take(if is_wanted { slants.len().min(3) } else { 0 })
        {
            let lengths: &[i64] = if at + 1 == sweep.dimensions.len() { &COLUMNS } else { &ROWS };
            let lengths = || lengths.iter().filter(|length| (**length as f64) < level.trips);
            shapes =
                shapes.iter().flat_map(|shape| lengths().map(|it| [&shape[..], &[*it]].concat())).collect();
            for lengths in &shapes {
                for steps in STEPS.into_iter().filter(|steps| (*steps as f64) < 2.0 * sweep.time.trips) {
                    let mut plan = Plan { steps, lengths: lengths.clone(), bytes: 0.0, is_wavefront };
                    plan.bytes = self.bytes(&plan, slants);
                    found.extend(self.cost(&plan, slants).map(|cost| (cost, plan)));
                }
            }
        }
        found.retain(|(cost, _)| *cost < GAIN * self.plain);
        found.order_by(|a, b| a.0.total_cmp(&b.0));
        found.into_iter().map(|(_, plan)| plan).collect()
    }

    /// How far a tile reaches along a dimension in all its time steps.
    fn extent(&self, plan: &Plan, slant: &Slant, at: usize) -> f64 {
        let outer = at.checked_sub(1).map_or(0, |outer| plan.lengths[outer]);
        let lean = slant.by_time * plan.steps + slant.by_outer * outer;
        ((plan.lengths[at] + lean + 1) as f64).min(self.sweep.dimensions[at].trips)
    }

    fn bytes(&self, plan: &Plan, slants: &[Slant]) -> f64 {
        let share = |at: usize| self.extent(plan, &slants[at], at) / self.sweep.dimensions[at].trips;
        self.sweep.bytes * (0..plan.lengths.len()).map(share).product::<f64>()
    }

    fn cost(&self, plan: &Plan, slants: &[Slant]) -> Option<f64> {
        let (sweep, rank) = (self.sweep, plan.lengths.len());
        if self.is_large && plan.bytes > FILL * self.cache {
            return None;
        }
        // The next tile along the first dimension finds what it shares with this one in the cache, if it follows at once.
        let first = usize::from(!plan.is_wavefront || rank > 1);
        let overlap = |at: usize| self.extent(plan, &slants[at], at) / plan.lengths[at] as f64;
        let steps = (plan.steps as f64).min(sweep.time.trips);
        let traffic = (first..rank).map(overlap).product::<f64>() / steps;

        let last = sweep.dimensions.len() - 1;
        let row = plan.lengths.get(last).map_or(sweep.dimensions[last].trips, |length| *length as f64);
        // Few rows leave little to jam, and each further loop over tiles makes the script longer.
        let rows = plan.lengths.iter().take(last).next_back().map_or(0.0, |rows| 0.5 / *rows as f64);
        let cuts = 0.05 * (rank - 1) as f64 + if rank > last && last > 0 { CUT_ROWS } else { 0.0 };
        let rest = 1.0 + START / row + rows + cuts;
        // Points that take long gain from register tiles, which need several steps.
        let alone = if sweep.work > 1.0 { 1.0 + 8.0 / steps + 8.0 / row } else { rest + self.miss * traffic };
        Some(if plan.is_wavefront { alone * self.share_of_time(plan, slants) } else { alone })
    }

    /// The time that threads take for the wavefronts, as a share of one thread's.
    fn share_of_time(&self, plan: &Plan, slants: &[Slant]) -> f64 {
        let (sweep, at) = (self.sweep, plan.outermost());
        let (steps, length) = (plan.steps as f64, plan.lengths[at] as f64);
        let (across, along) =
            ((sweep.time.trips / steps).ceil(), (sweep.dimensions[at].trips / length).ceil());
        // Each row of tiles starts this many waves after the one before.
        let delay = 1.0 + slants[at].by_time as f64 * steps / length;
        let (waves, width) = (along + across * delay, across.min(along / delay).max(1.0));
        // Waves grow to their full width, and shrink again at the end.
        let (full, ramps) = ((waves - 2.0 * width * delay).max(0.0), (2.0 * width * delay).min(waves));
        let ramp_rounds = (width / self.threads / 2.0 + 0.5).max(1.0);
        let rounds = full * (width / self.threads).ceil() + ramps * ramp_rounds;
        let points = sweep.time.trips * sweep.dimensions.iter().map(|level| level.trips).product::<f64>();
        rounds / (across * along) + waves * BARRIER / (points * sweep.work)
    }
}

impl Plan {
    /// The dimension of the outermost loop over tiles. The first dimension's goes inside any others, since its tiles
    /// are the thinnest and share the most.
    pub fn outermost(&self) -> usize {
        usize::from(self.lengths.len() > 1)
    }
}
