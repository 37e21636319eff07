//! Inputs made from a seed. They are the same on every machine, and suit what the kernel does with them.

mod probes;
mod ranges;
pub mod sizes;
mod uses;

use std::collections::BTreeMap;
use std::rc::Rc;

use base::Name;
use base::random::Random;
use base::sorting::Gathering;
use ir::data::{Array, Placement};
use ir::kernel::{Dtype, Scalar, Variable, VariableKind};
use ir::schedule::Scheduled;

pub use self::probes::PROBES;
use self::ranges::{RangeFinder, Subscript, ValueRange, first_failing, subscripts};
use self::sizes::SizeValues;
use self::uses::{InputUse, InputUses};

/// The largest value of an index or loop bound that no array's length limits.
const LOOSE_INDEX: i64 = 40;
/// The greatest value that is tried as an index's least.
const LATEST_START: i64 = 4;

pub struct Inputs {
    seed: u64,
    uses: Rc<InputUses>,
    /// The values that keep subscripts in bounds, for the inputs that steer them.
    steering: BTreeMap<Name, ValueRange>,
}

impl Inputs {
    pub fn new(scheduled: &Scheduled, values: &SizeValues, seed: u64) -> Self {
        let uses = InputUses::of(scheduled);
        let steering = steering_ranges(scheduled, values, &uses);
        Self { seed, uses: Rc::new(uses), steering }
    }

    pub fn seeded(&self, seed: u64) -> Self {
        Self { seed, uses: self.uses.clone(), steering: self.steering.clone() }
    }

    /// An argument's first value. One that the kernel only writes is zeros.
    pub fn make(&self, variable: &Variable, dtype: Dtype, shape: Vec<usize>) -> Array {
        let name = &variable.name;
        let is_input = match variable.kind {
            VariableKind::Array { is_input: Some(false), .. } => false,
            _ => variable.is_value() || self.uses.has(name, InputUse::Read) || self.uses.steers(name),
        };
        if is_input { self.random(name, dtype, shape) } else { Array::zeros(dtype, shape) }
    }

    fn random(&self, name: &Name, dtype: Dtype, shape: Vec<usize>) -> Array {
        let mut random = generator(self.seed, name);
        if let Some(&range) = self.steering.get(name) {
            let indices = self.indices(name, range, shape.iter().product(), &mut random);
            return Array::from_scalars(dtype, shape, indices.into_iter().map(|index| index as u64));
        }
        let (floats, integers) = self.ranges(name);
        // A matrix that ends up in a divisor is being factored or solved, which a heavy diagonal keeps stable.
        let order = if let [rows, columns] = shape[..]
            && rows == columns
            && self.uses.has(name, InputUse::Positive)
        {
            rows
        } else {
            0
        };
        let parts = dtype.parts();
        let scalars = parts.iter().cycle().enumerate().map(|(at, part)| match part.scalar {
            Scalar::Bool => random.between(0, 1) as u64,
            float if float.is_float() => {
                let fraction = random.between(1, (1 << 53) - 1) as f64 / (1u64 << 53) as f64;
                let weight = if order > 0 && (at / parts.len()).is_multiple_of(order + 1) {
                    order as f64
                } else {
                    0.0
                };
                (floats.0 + (floats.1 - floats.0) * fraction + weight).to_bits()
            }
            integer => random.between(integers.0.max(integer.range().0 as i64), integers.1) as u64,
        });
        Array::from_scalars(dtype, shape, scalars)
    }

    /// The array with small whole numbers for its floats. None is zero, so every term of a sum counts.
    pub fn whole(&self, name: &Name, array: &Array) -> Array {
        let mut random = generator(self.seed, name);
        let keeps_sign = self.ranges(name).0.0 >= 0.0;
        let parts = array.dtype.parts();
        let scalars = array.scalars().zip(parts.iter().cycle()).map(|(bits, part)| {
            let size = random.between(1, 3) as f64;
            let is_negative = random.between(0, 1) == 0 && !keeps_sign;
            if part.scalar.is_float() { if is_negative { -size } else { size }.to_bits() } else { bits }
        });
        Array::from_scalars(array.dtype.clone(), array.shape.clone(), scalars)
    }

    /// Whether the kernel could fail on floats other than those that it was given.
    pub fn needs_its_floats(&self, name: &Name) -> bool {
        self.uses.has(name, InputUse::Truncated) || self.uses.steers(name)
    }

    /// The ranges of a variable's floats and of its integers.
    fn ranges(&self, name: &Name) -> ((f64, f64), ValueRange) {
        let has = |kind| self.uses.has(name, kind);
        match () {
            _ if has(InputUse::AboveOne) => ((1.25, 3.0), (2, 9)),
            _ if has(InputUse::Positive) => ((0.25, 1.0), (1, 9)),
            _ if has(InputUse::Count) => ((0.0, 1.0), (0, 5)),
            _ if self.uses.steers(name) => ((0.0, 1.0), (0, 1)),
            _ => ((-1.0, 1.0), (-50, 100)),
        }
    }

    /// Loop bounds rise, and the indices of a scatter are distinct if there are enough of them.
    fn indices(&self, name: &Name, (low, high): ValueRange, count: usize, random: &mut Random) -> Vec<i64> {
        if self.uses.has(name, InputUse::Scatter) && high - low + 1 >= count as i64 {
            let mut all: Vec<i64> = (low..=high).collect();
            for at in 0..count {
                let other = random.between(at as i64, all.len() as i64 - 1);
                all.swap(at, other as usize);
            }
            return all;
        }
        let mut indices: Vec<i64> = (0..count).map(|_| random.between(low, high)).collect();
        if self.uses.has(name, InputUse::LoopBound) {
            indices.sort_unstable();
        }
        indices
    }
}

/// Each argument has its own stream, so that it keeps its values when others come and go.
fn generator(seed: u64, name: &str) -> Random {
    Random::new(
        name.bytes()
            .fold(seed, |mixed, byte| Random::new(mixed ^ u64::from(byte)).between(0, i64::MAX - 1) as u64),
    )
}

/// Widens the range of each steering input in turn, for as long as no further subscript leaves its bounds.
fn steering_ranges(
    scheduled: &Scheduled,
    values: &SizeValues,
    uses: &InputUses,
) -> BTreeMap<Name, ValueRange> {
    let (kernel, sizes) = (&scheduled.kernel, |name: &Name| values.get(name).copied());
    let steers = |variable: &&Variable| {
        variable.temporary().is_none() && uses.steers(&variable.name) && sizes(&variable.name).is_none()
    };
    let integer = |variable: &Variable| {
        Some((variable.name, variable.dtype.as_ref()?.as_scalar().filter(|scalar| scalar.is_integer())?))
    };
    let inputs: Vec<(Name, Scalar)> = kernel.variables.iter().filter(steers).filter_map(integer).collect();
    let least =
        |name: &Name| i64::from(uses.has(name, InputUse::Positive) && !uses.has(name, InputUse::LoopBound));
    let mut ranges: BTreeMap<Name, ValueRange> =
        inputs.iter().map(|(name, _)| (*name, (least(name), least(name)))).gather();
    if inputs.is_empty() {
        return ranges;
    }

    let length = |subscript: &Subscript| {
        let placement = Placement::of(kernel.variable(subscript.array)?, &sizes).ok()?;
        Some(subscript.axis.map_or(placement.size, |axis| placement.shape[axis]) as i64)
    };
    let accesses: Vec<(i64, Subscript)> = subscripts(scheduled)
        .into_iter()
        .filter_map(|subscript| Some((length(&subscript)?, subscript)))
        .collect();
    let escapes = |ranges: &BTreeMap<Name, ValueRange>| {
        let found = RangeFinder::new(scheduled, &sizes, ranges);
        let outside = |(length, subscript): &&(i64, Subscript)| {
            found
                .of(subscript.index, subscript.statement)
                .is_some_and(|(low, high)| low < 0 || high >= *length)
        };
        accesses.iter().filter(outside).count()
    };
    let longest = accesses.iter().map(|(length, _)| *length).max().unwrap_or(0);
    for (name, scalar) in inputs {
        // Indices may count from 1, or point at the middle of a stencil.
        let only = |value: i64| ranges.clone().into_iter().chain([(name, (value, value))]).gather();
        let starts = (least(&name)..=LATEST_START).map(|low| (escapes(&only(low)), low));
        let (before, low) = starts.min().unwrap_or_default();
        let up_to = |high: i64| ranges.clone().into_iter().chain([(name, (low, high))]).gather();
        let is_safe = |high: i64| escapes(&up_to(high)) <= before;
        let high = if uses.has(&name, InputUse::LoopBound) && accesses.iter().any(|(length, _)| *length == 0)
        {
            low
        } else if is_safe(longest + 2) {
            LOOSE_INDEX.min(longest)
        } else {
            first_failing(low, longest + 2, is_safe) - 1
        };
        ranges.insert(name, (low, high.max(low).min(scalar.range().1.min(i32::MAX.into()) as i64)));
    }
    ranges
}
