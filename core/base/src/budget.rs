//! The budget of work and memory that every stage runs under.
//!
//! Costs are charged where all growth passes: making or visiting a node of an expression, copying a set
//! or a kernel, solving, and writing code. They are counted, not timed or weighed, so every machine gives
//! up alike. Once a stage has overspent, walks over expressions end early and set queries fail. That
//! brings it to a quick end, and what it made is thrown away.

use std::cell::Cell;

use crate::{Cause, Diagnostic, Result, Span};

/// The most work for one stage. A unit is about one visit to a constraint or to a node of an expression.
const MAX_WORK: i64 = 100_000_000;
/// The work after which no further step of a script is judged.
const MAX_SCRIPT_WORK: i64 = 1_500_000_000;
/// The most bytes that one stage may hold at a time.
const MAX_MEMORY: i64 = 512 << 20;
/// The most bytes that one stage may keep, and those after which no further step of a script is judged.
const MAX_KEPT: i64 = 256 << 20;
/// The most terms and levels in an expression, whatever made it.
pub const MAX_EXPRESSION: Size = Size { terms: 100_000, depth: 600 };
/// The same once it is typed and its indices are flat.
pub const MAX_TERM: Size = Size { terms: 1_000_000, depth: 1_500 };

struct Meter {
    /// What is left of each. Outside a stage there is more than can be spent.
    work: Cell<i64>,
    memory: Cell<i64>,
    /// The work that set queries may still do. See [`with_budget`].
    solving: Cell<u64>,
    excess: Cell<Option<Excess>>,
    stage: Cell<Option<Stage>>,
    /// What each new stage starts with.
    allowance: Cell<i64>,
}

thread_local! {
    static METER: Meter = const {
        Meter {
            work: Cell::new(i64::MAX),
            memory: Cell::new(i64::MAX / 2),
            solving: Cell::new(u64::MAX),
            excess: Cell::new(None),
            stage: Cell::new(None),
            allowance: Cell::new(MAX_WORK),
        }
    };
}

#[derive(Clone, Copy)]
enum Excess {
    Work,
    Memory(i64),
    Terms(u32),
    Depth(u32),
}

#[derive(Clone, Copy)]
struct Stage {
    doing: &'static str,
    work: i64,
}

/// What a stage has spent, and what its result keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub work: i64,
    pub bytes: i64,
}

impl Cost {
    /// Whether a script whose steps have cost this much may have another judged.
    pub fn leaves_room(self) -> bool {
        self.work < MAX_SCRIPT_WORK && self.bytes < MAX_KEPT
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        *self = Cost { work: self.work + other.work, bytes: self.bytes + other.bytes };
    }
}

/// Runs `job` on a budget of its own. `doing` is the subject of a refusal: "generating this kernel's code".
///
/// Nothing is charged to a stage around it, so a result that is cached costs the same whoever asks first.
pub fn stage<T>(doing: &'static str, job: impl FnOnce() -> Result<T>) -> Result<T> {
    in_parts(doing, || part(job))
}

/// As [`stage`], for a result that is kept with a step of a script.
pub fn kept_stage<T>(doing: &'static str, job: impl FnOnce() -> Result<T>) -> (Result<T>, Cost) {
    in_parts(doing, || {
        let (result, Cost { work, bytes }) = metered(|| part(|| job().inspect(|_| keep_within(MAX_KEPT))));
        let bytes = if result.is_ok() { bytes.max(0) } else { 0 };
        (result, Cost { work, bytes })
    })
}

/// The result of `job`, and what it has cost the stage at hand.
pub fn metered<T>(job: impl FnOnce() -> T) -> (T, Cost) {
    let left = || METER.with(|meter| (meter.work.get(), meter.memory.get()));
    let (before, result, after) = (left(), job(), left());
    (result, Cost { work: before.0 - after.0, bytes: before.1 - after.1 })
}

/// Charges for a result that is taken from a cache as if it had been computed.
pub fn charge(cost: Cost) {
    METER.with(|meter| {
        meter.spend(cost.work as usize);
        meter.memory.set(meter.memory.get() - cost.bytes);
    });
}

/// Gives each later stage on this thread `work` units, or the documented number.
pub fn allow(work: Option<i64>) {
    METER.with(|meter| meter.allowance.set(work.unwrap_or(MAX_WORK)));
}

/// Opens a stage that goes on after a refusal. All its work belongs in a [`part`].
pub fn in_parts<T>(doing: &'static str, job: impl FnOnce() -> T) -> T {
    METER.with(|meter| {
        let stage = Stage { doing, work: meter.allowance.get() };
        let (work, memory) = (meter.work.replace(stage.work), meter.memory.replace(MAX_MEMORY));
        let (solving, excess) = (meter.solving.replace(u64::MAX), meter.excess.take());
        let around = meter.stage.replace(Some(stage));
        let result = job();
        meter.work.set(work);
        meter.memory.set(memory);
        meter.solving.set(solving);
        meter.excess.set(excess);
        meter.stage.set(around);
        result
    })
}

/// The result of `job`, or a refusal if the stage overspends in it. A limit that the job names itself stands.
pub fn part<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = match job() {
        Err(error) if error.cause == Cause::Limit => Err(error),
        result => check().and(result),
    };
    // What was too large has been dropped by now. Work that is spent stays spent.
    METER.with(|meter| meter.excess.set((meter.work.get() < 0).then_some(Excess::Work)));
    result
}

/// Fails if the stage at hand has overspent.
pub fn check() -> Result<()> {
    let (Some(excess), Some(Stage { doing, work })) = METER.with(|it| (it.excess.get(), it.stage.get()))
    else {
        return Ok(());
    };
    let message = match excess {
        Excess::Work => format!("{doing} takes more than its budget of {work} units of work"),
        Excess::Memory(bytes) => format!("{doing} takes more than its budget of {} KiB", bytes >> 10),
        Excess::Terms(terms) => format!("{doing} makes an expression of over {terms} terms"),
        Excess::Depth(depth) => format!("{doing} makes an expression of over {depth} levels"),
    };
    Err(Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint(
        "use fewer steps or a smaller kernel; slabs, unrolling, rules and repeated steps multiply its size",
    ))
}

impl Meter {
    #[cold]
    fn exceed(&self, excess: Excess) {
        if self.stage.get().is_some() && self.excess.get().is_none() {
            self.excess.set(Some(excess));
        }
    }

    #[inline]
    fn spend(&self, work: usize) -> bool {
        self.work.set(self.work.get() - work as i64);
        if self.work.get() < 0 {
            self.exceed(Excess::Work);
        }
        self.excess.get().is_none()
    }
}

/// Charges for work that is about to be done, and says whether it is worth doing.
#[inline]
pub fn affords(work: usize) -> bool {
    METER.with(|meter| meter.spend(work))
}

#[inline]
pub fn spend(work: usize) {
    affords(work);
}

/// Charges for memory that stays until the stage ends, and for the work of filling it.
pub fn hold(bytes: usize) {
    METER.with(|meter| {
        meter.spend(bytes / 64);
        meter.memory.set(meter.memory.get() - bytes as i64);
        if meter.memory.get() < 0 {
            meter.exceed(Excess::Memory(MAX_MEMORY));
        }
    });
}

/// Charges for memory that stays for as long as the document does.
pub fn keep(bytes: usize) {
    hold(bytes);
    keep_within(MAX_KEPT);
}

fn keep_within(bytes: i64) {
    METER.with(|meter| {
        if MAX_MEMORY - meter.memory.get() > bytes {
            meter.exceed(Excess::Memory(bytes));
        }
    });
}

/// Memory that is charged for as long as this lives. It is no part of the value that holds it.
#[derive(Debug, Default)]
pub struct Held(u32);

impl Held {
    pub fn new(bytes: usize) -> Self {
        let mut held = Self(0);
        held.grow(bytes);
        held
    }

    pub fn grow(&mut self, bytes: usize) {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX).min(u32::MAX - self.0);
        self.0 += bytes;
        hold(bytes as usize);
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(self.0 as usize)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        METER.with(|meter| meter.memory.set(meter.memory.get() + i64::from(self.0)));
    }
}

impl PartialEq for Held {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Held {}

impl std::hash::Hash for Held {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

/// The size of an expression as a tree, however much of it is shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub terms: u32,
    pub depth: u32,
}

impl Size {
    pub const LEAF: Size = Size { terms: 1, depth: 1 };

    /// The size of this node with one more child.
    pub fn with(self, child: Size) -> Size {
        Size { terms: self.terms.saturating_add(child.terms), depth: self.depth.max(child.depth + 1) }
    }

    /// Charges for a new node of this size.
    pub fn charge(self, limit: Size, children: usize) -> Held {
        if self.terms > limit.terms {
            METER.with(|meter| meter.exceed(Excess::Terms(limit.terms)));
        } else if self.depth > limit.depth {
            METER.with(|meter| meter.exceed(Excess::Depth(limit.depth)));
        }
        Held::new(160 + 16 * children)
    }
}

/// Runs `job` with `work` units for all its set queries together. Calls nest. Running out of these fails
/// the queries, but not the stage.
pub fn with_budget<T>(work: u64, job: impl FnOnce() -> T) -> T {
    METER.with(|Meter { solving, .. }| {
        let before = solving.get();
        let granted = work.min(before);
        solving.set(granted);
        let result = job();
        solving.set(before - (granted - solving.get()));
        result
    })
}

/// As [`affords`], for a set query.
#[inline]
pub fn affords_solving(work: usize) -> bool {
    METER.with(|meter| {
        let left = meter.solving.get().checked_sub(work as u64);
        meter.solving.set(left.unwrap_or(0));
        meter.spend(work) && left.is_some()
    })
}
