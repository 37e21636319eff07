//! Inputs that are made to tell two kernels apart.

use ir::data::Array;
use ir::kernel::{Dtype, Scalar, Variable, VariableKind};

use super::uses::InputUse;
use super::{Inputs, generator};

/// How many kinds of probe there are. Later numbers take the same kinds in turn, with other values.
pub const PROBES: u64 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Probe {
    /// As for a run, so that the order of operations and each rounding show.
    Ordinary,
    /// Two or three values, so that there are ties and indices repeat.
    Few,
    /// Integers over their whole range, which overflow, and floats of many magnitudes.
    Wide,
    /// Every element is the same.
    Level,
    /// Every other element or so is 0 or a whole number next to it, as conditions often ask.
    Small,
    /// Numbers of every magnitude, even if the kernel converts them to a type that may not hold them.
    Wild,
}

impl Inputs {
    /// An argument's value in the probe whose number is the seed. Even an array that is only written has values, so
    /// that a write which is missing shows.
    pub fn probe(&self, variable: &Variable, dtype: Dtype, shape: Vec<usize>) -> Array {
        let name = &variable.name;
        let kind = [Probe::Ordinary, Probe::Few, Probe::Wide, Probe::Level, Probe::Small, Probe::Wild]
            [(self.seed % PROBES) as usize];
        if let VariableKind::Array { is_input: Some(false), .. } = variable.kind {
            return Array::zeros(dtype, shape);
        }
        let ordinary = self.random(name, dtype.clone(), shape.clone());
        let (mut random, parts) = (generator(!self.seed, name), dtype.parts());
        let scalars: Vec<u64> = ordinary.scalars().collect();
        let is_index = self.uses.steers(name) || self.uses.has(name, InputUse::Count);
        let is_limited = is_index || self.needs_its_floats(name);
        let keeps_sign = self.ranges(name).0.0 >= 0.0;
        let (count, width) = (ordinary.count() as i64, parts.len());
        let mut element = 0;
        let probed = parts.iter().cycle().zip(&scalars).enumerate().map(|(at, (part, &bits))| {
            if at % width == 0 {
                element = if kind == Probe::Level { 0 } else { random.between(0, count.min(3) - 1) as usize };
            }
            match kind {
                Probe::Few | Probe::Level if self.uses.has(name, InputUse::LoopBound) => bits,
                // A flag or a mask must be clear as often as it is set.
                Probe::Few if part.scalar.is_integer() && !is_limited && !keeps_sign => {
                    random.pick(&[0, 0, 0, 1, 2, -i64::from(part.scalar.is_signed())]).cast_unsigned()
                }
                Probe::Few | Probe::Level => scalars[element * width + at % width],
                Probe::Wide if is_limited || part.scalar == Scalar::Bool => bits,
                Probe::Wide if part.scalar.is_float() => {
                    let scale = f64::from(1 << random.between(0, 12));
                    part.scalar.round(f64::from_bits(bits) * scale).to_bits()
                }
                Probe::Wide => {
                    let wide = part.scalar.wrap(random.between(0, i64::MAX - 1).wrapping_mul(3));
                    (if keeps_sign { part.scalar.wrap(wide >> 1).max(1) } else { wide }) as u64
                }
                Probe::Wild if is_index || part.scalar == Scalar::Bool => bits,
                Probe::Wild if part.scalar.is_float() => {
                    let most = if part.scalar == Scalar::F16 { 24 } else { 32 };
                    let scale = (1u64 << random.between(0, most)) as f64 / 4096.0;
                    part.scalar.round(f64::from_bits(bits) * scale).to_bits()
                }
                Probe::Wild => {
                    let width = random.between(1, 8 * part.scalar.bytes() as i64 - 1);
                    let size = random.between(1, i64::MAX - 1) >> (63 - width) | 1;
                    (if part.number(bits) < 0.0 { -size } else { size }) as u64
                }
                Probe::Small if !is_limited && part.scalar != Scalar::Bool && random.one_in(2) => {
                    let small = random.between(if keeps_sign { 1 } else { -1 }, 2);
                    if part.scalar.is_float() {
                        (small as f64).to_bits()
                    } else {
                        part.scalar.wrap(small) as u64
                    }
                }
                Probe::Ordinary | Probe::Small => bits,
            }
        });
        Array::from_scalars(dtype, shape, probed)
    }
}
