//! Reference arithmetic: each value is computed in double precision, beside a bound on how far from it any
//! correct device may be. `docs/comparison.md` gives the rules; the analysis of sums is Higham's, in *Accuracy and
//! Stability of Numerical Algorithms*, chapter 4.

mod halves;

use ir::Target;
use ir::kernel::{BinaryOp, Scalar};
use ir::typed::Math;

use super::accuracy::Accuracy;
use super::{Arithmetic, ComplexFunction, Plain, ScalarOp};

/// For a target, or for the interpreter itself.
pub struct Bounded(pub Option<Target>);

/// A value and its error. An integer's error is zero, or infinite if it is in doubt.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub bits: u64,
    /// The error that it has apart from the additions that made it.
    inherited: f64,
    /// Those additions count as one sum, whose error has one bound in every order. This is the sum of the
    /// magnitudes of its terms.
    magnitude: f64,
    /// The relative error of the sum's longest chain of additions. It is zero for a value that is no sum.
    chain: f32,
    /// The sum's terms are all multiples of two to this power.
    grain: i16,
    /// Whether some order of the sum needs rounding.
    rounds: bool,
    /// It is made of multiples of `exp(a - b)`. Online softmax may rescale a sum of those at each addition.
    rescales: bool,
}

/// The ulps of an addition that comes with an exponential and a product.
const RESCALING: f64 = 8.0;

impl Estimate {
    fn new(value: f64, error: f64) -> Self {
        let inherited = if error.is_nan() { f64::INFINITY } else { error };
        Self {
            bits: value.to_bits(),
            inherited,
            magnitude: 0.0,
            chain: 0.0,
            grain: 0,
            rounds: false,
            rescales: false,
        }
    }

    fn integer(bits: u64, is_doubtful: bool) -> Self {
        Self { bits, ..Self::new(0.0, if is_doubtful { f64::INFINITY } else { 0.0 }) }
    }

    #[inline]
    fn value(&self) -> f64 {
        f64::from_bits(self.bits)
    }

    #[inline]
    pub fn error(&self) -> f64 {
        if self.rounds { self.inherited + f64::from(self.chain) * self.magnitude } else { self.inherited }
    }

    /// The error as an operation sees it, which may flush a subnormal operand to zero.
    #[inline]
    fn error_within(&self, accuracy: Accuracy) -> f64 {
        let size = self.value().abs();
        self.error() + if size < accuracy.smallest { size } else { 0.0 }
    }

    /// The value as a sum, of one term if it is none.
    #[inline]
    fn as_sum(&self, accuracy: Accuracy) -> Self {
        if self.chain > 0.0 {
            return *self;
        }
        let (value, inherited) = (self.value(), self.error_within(accuracy));
        Self { inherited, magnitude: value.abs() + inherited, grain: grain_of(value), ..*self }
    }

    /// The value as a multiple of these.
    #[inline]
    fn times(self, factors: [&Self; 2]) -> Self {
        Self { rescales: factors[0].rescales || factors[1].rescales, ..self }
    }

    fn negated(&self) -> Self {
        Self { bits: (-self.value()).to_bits(), ..*self }
    }
}

impl Arithmetic for Bounded {
    type Cell = Estimate;

    fn exactly(bits: u64) -> Estimate {
        Estimate::integer(bits, false)
    }
    fn bits(cell: Estimate) -> u64 {
        cell.bits
    }
    fn is_doubtful(cell: Estimate) -> bool {
        cell.inherited > 0.0
    }
    fn doubted(cell: Estimate) -> Estimate {
        Estimate::integer(cell.bits, true)
    }

    fn either(chosen: Estimate, other: Estimate, scalar: Scalar) -> Estimate {
        if !scalar.is_float() {
            return Estimate::integer(
                chosen.bits,
                chosen.bits != other.bits || chosen.error() + other.error() > 0.0,
            );
        }
        let apart = if chosen.bits == other.bits { 0.0 } else { (chosen.value() - other.value()).abs() };
        Estimate::new(chosen.value(), chosen.error() + apart + other.error()).times([&chosen, &other])
    }

    #[inline]
    fn apply(&self, operation: ScalarOp, operands: [&Estimate; 4]) -> Option<Estimate> {
        let [a, b, c, _] = operands;
        let on = |scalar| Accuracy::of(scalar, self.0);
        Some(match operation {
            ScalarOp::Float(BinaryOp::Add, scalar) => sum(on(scalar), a, b),
            // In a row of masked scores, online softmax has 0 for the exponential of this.
            ScalarOp::Float(BinaryOp::Sub, _) if [a, b].iter().all(|it| it.value() == f64::NEG_INFINITY) => {
                Estimate::new(f64::NAN, f64::INFINITY)
            }
            ScalarOp::Float(BinaryOp::Sub, scalar) => sum(on(scalar), a, &b.negated()),
            ScalarOp::Float(BinaryOp::Mul, scalar) => product(on(scalar), a, b).times([a, b]),
            ScalarOp::Float(BinaryOp::Div, scalar) => quotient(on(scalar), a, b).times([a, a]),
            ScalarOp::Float(op, scalar) => other_operator(on(scalar), op, a, b),
            ScalarOp::Negate => a.negated(),
            ScalarOp::Compare(op) => self.comparison(op, a, b),
            ScalarOp::Math(function @ (Math::Min | Math::Max), scalar) => extreme(on(scalar), function, a, b),
            // Rescaling cuts the difference into parts, each of which may be rounded.
            ScalarOp::Math(function @ (Math::Exp | Math::Exp2), scalar) if a.chain > 0.0 => {
                let parts = Estimate::new(a.value(), a.error() + on(scalar).epsilon * a.value().abs());
                Estimate { rescales: true, ..real_function(on(scalar), function, [&parts, b, c]) }
            }
            ScalarOp::Math(function, scalar) => real_function(on(scalar), function, [a, b, c]),
            ScalarOp::Complex { function, scalar, imaginary } => {
                complex_function(on(scalar), function, operands, imaginary)
            }
            ScalarOp::Cast { from, .. } if from.is_half() => self.widened(from, a),
            ScalarOp::Cast { from, to } if to.is_half() => self.rounded(from, to, a),
            ScalarOp::Update { from, to } => self.updated(from, to, a),
            ScalarOp::Cast { from, to } if from.is_float() || to.is_float() => {
                return self.cast(from, to, a).map(|it| it.times([a, a]));
            }
            _ => {
                let bits = Plain.apply(operation, [&a.bits, &b.bits, &c.bits, &0])?;
                Estimate::integer(bits, a.inherited + b.inherited + c.inherited > 0.0)
            }
        })
    }
}

impl Bounded {
    fn comparison(&self, op: BinaryOp, a: &Estimate, b: &Estimate) -> Estimate {
        let accuracy = Accuracy::of(Scalar::F32, self.0);
        let (x, y, error) = (a.value(), b.value(), a.error_within(accuracy) + b.error_within(accuracy));
        let is_near = error > 0.0 && ((x - y).abs() <= error || error.is_infinite());
        let is_undefined = (x.is_nan() || y.is_nan()) && !accuracy.has_special_values();
        Estimate::integer(op.holds(x.partial_cmp(&y)).into(), is_near || is_undefined)
    }

    fn cast(&self, from: Scalar, to: Scalar, operand: &Estimate) -> Option<Estimate> {
        if to.is_float() {
            let accuracy = Accuracy::of(to, self.0);
            let whole = from.exact(operand.bits as i64);
            let value = if from.is_float() { operand.value() } else { whole as f64 };
            let is_exact = fits(accuracy, value) && (from.is_float() || value as i128 == whole);
            let rounding = if is_exact { 0.0 } else { accuracy.ulps(1.0, value) };
            return Some(in_range(accuracy, value, operand.error() + rounding));
        }
        if to == Scalar::Bool {
            return Some(self.comparison(BinaryOp::Ne, operand, &Self::exactly(0)));
        }
        let convert = |value: f64| Plain.apply(ScalarOp::Cast { from, to }, [&value.to_bits(), &0, &0, &0]);
        let (value, error) = (operand.value(), operand.error());
        let [bits, low, high] = [value, value - error, value + error].map(convert);
        let is_doubtful = low != bits || high != bits || error.is_infinite();
        bits.or(is_doubtful.then_some(0)).map(|bits| Estimate::integer(bits, is_doubtful))
    }
}

/// Terms that share a grain add exactly, in any order, while their magnitudes sum to few enough grains.
#[inline]
fn sum(accuracy: Accuracy, a: &Estimate, b: &Estimate) -> Estimate {
    let (a, b) = (a.as_sum(accuracy), b.as_sum(accuracy));
    let (value, magnitude, grain) = (a.value() + b.value(), a.magnitude + b.magnitude, a.grain.min(b.grain));
    let inherited = a.inherited + b.inherited;
    let (rescales, longest) = (a.rescales || b.rescales, f64::from(a.chain.max(b.chain)));
    let chain = (1.0 + longest) * accuracy.epsilon * if rescales { RESCALING } else { 1.0 } + longest;
    if magnitude.is_nan() || magnitude > accuracy.largest {
        let may_overflow = a.value().is_finite() && b.value().is_finite() && value.abs() <= accuracy.largest;
        return in_range(accuracy, value, if may_overflow { f64::INFINITY } else { inherited });
    }
    let unit = f64::from_bits(((grain.clamp(-1022, 1023) + 1023) as u64) << 52);
    let rounds = inherited > 0.0 || magnitude * accuracy.epsilon > 2.0 * unit;
    let flushed = if unit < accuracy.smallest || grain < -1022 { accuracy.smallest } else { 0.0 };
    Estimate {
        bits: value.to_bits(),
        inherited: inherited + flushed,
        magnitude,
        chain: (chain as f32).next_up(),
        grain,
        rounds,
        rescales,
    }
}

/// The exponent of the lowest set bit. Zero has every grain.
#[inline]
fn grain_of(value: f64) -> i16 {
    let bits = value.to_bits();
    if value == 0.0 {
        i16::MAX
    } else {
        ((bits >> 52) & 0x7ff) as i16 - 1075 + (bits | 1 << 52).trailing_zeros() as i16
    }
}

/// Whether the target holds this number exactly.
#[inline]
fn fits(accuracy: Accuracy, value: f64) -> bool {
    let is_single = accuracy.epsilon > f64::EPSILON;
    value == 0.0 || value.abs() >= accuracy.smallest && (!is_single || Scalar::F32.round(value) == value)
}

#[inline]
fn product(accuracy: Accuracy, a: &Estimate, b: &Estimate) -> Estimate {
    let (x, y, dx, dy) = (a.value(), b.value(), a.error_within(accuracy), b.error_within(accuracy));
    let value = x * y;
    if dx + dy > 0.0 {
        let spread = x.abs() * dy + y.abs() * dx + dx * dy;
        return in_range(accuracy, value, spread + accuracy.ulps(1.0, value.abs() + spread));
    }
    let width = |factor: f64| 53 - (factor.to_bits() | 1 << 52).trailing_zeros();
    let has_room = width(x) + width(y) <= 53 || width(x).min(width(y)) == 1;
    let is_exact = x == 0.0 || y == 0.0 || value != 0.0 && has_room && fits(accuracy, value);
    in_range(accuracy, value, if is_exact { 0.0 } else { accuracy.ulps(1.0, value) })
}

fn quotient(accuracy: Accuracy, a: &Estimate, b: &Estimate) -> Estimate {
    let (x, y, dx, dy) = (a.value(), b.value(), a.error_within(accuracy), b.error_within(accuracy));
    let value = x / y;
    let spread = match dx + dy > 0.0 {
        true if y.abs() <= dy => f64::INFINITY,
        true => (dx + value.abs() * dy) / (y.abs() - dy),
        false => 0.0,
    };
    let rounding = if value.is_finite() { accuracy.quotient(y, value.abs() + spread) } else { 0.0 };
    in_range(accuracy, value, spread + rounding)
}

fn other_operator(accuracy: Accuracy, op: BinaryOp, a: &Estimate, b: &Estimate) -> Estimate {
    let (x, y) = (a.value(), b.value());
    let value = op.on_floats(x, y);
    let spread = spread_of(accuracy, [a, b], |[p, q]| (op.on_floats(p, q) - value).abs());
    let rounding = match op {
        _ if !value.is_finite() => 0.0,
        BinaryOp::Pow if y == 2.0 && b.error() == 0.0 => return product(accuracy, a, a),
        BinaryOp::Pow if y < 0.0 && x.abs() <= a.error() && a.error() > 0.0 => f64::INFINITY,
        BinaryOp::Pow => accuracy.power(x, y, value),
        _ => accuracy.ulps(1.0, value) + wrapped_around(a, b),
    };
    in_range(accuracy, value, spread + rounding)
}

/// A remainder's error if its dividend is so unsure that sampling at the ends could miss a jump.
fn wrapped_around(dividend: &Estimate, divisor: &Estimate) -> f64 {
    let drift = dividend.error() + (dividend.value() / divisor.value()).abs() * divisor.error();
    if 4.0 * drift > divisor.value().abs() { 2.0 * divisor.value().abs() } else { 0.0 }
}

/// An operand that loses by more than both errors passes on none of its own.
fn extreme(accuracy: Accuracy, function: Math, a: &Estimate, b: &Estimate) -> Estimate {
    let value = function.on_floats([a.value(), b.value(), 0.0]);
    let (winner, loser) = if value == a.value() { (a, b) } else { (b, a) };
    let lead = (winner.value() - loser.value()).abs();
    let error = match loser.error() {
        _ if loser.value().is_nan() && !accuracy.has_special_values() => f64::INFINITY,
        unknown if unknown.is_infinite() => unknown,
        error => winner.error_within(accuracy).max(error - lead),
    };
    Estimate::new(value, error)
}

fn real_function(accuracy: Accuracy, function: Math, operands: [&Estimate; 3]) -> Estimate {
    let args = operands.map(Estimate::value);
    let value = function.on_floats(args);
    let spread = spread_of(accuracy, operands, |moved| (function.on_floats(moved) - value).abs());
    if function.gives_integer() {
        // Targets differ on the exponent of zero, of an infinity and of NaN.
        let is_special = !args[0].is_finite() && !accuracy.has_special_values()
            || matches!(function, Math::Ilogb) && args[0] == 0.0
            || matches!(function, Math::Ilogb | Math::FrexpExponent) && !args[0].is_finite();
        return Estimate::integer(value as i64 as u64, spread > 0.0 || is_special);
    }
    let unsure = operands[0].error();
    let spread = match function {
        Math::Sin | Math::Cos => unsure.max(spread.min(2.0)),
        Math::Fmod => spread + wrapped_around(operands[0], operands[1]),
        // The ends of a long interval say nothing of a function that turns or jumps within it.
        Math::Tan
        | Math::Sinpi
        | Math::Cospi
        | Math::Tanpi
        | Math::Tgamma
        | Math::Lgamma
        | Math::ModfFraction
            if unsure > 0.125 =>
        {
            f64::INFINITY
        }
        _ => spread,
    };
    let is_undefined = !accuracy.has_special_values() && args.iter().any(|arg| !arg.is_finite());
    let rounding =
        if value.is_finite() { accuracy.function(function, args, value.abs() + spread) } else { 0.0 };
    in_range(accuracy, value, if is_undefined { f64::INFINITY } else { spread + rounding })
}

fn complex_function(
    accuracy: Accuracy,
    function: ComplexFunction,
    operands: [&Estimate; 4],
    imaginary: bool,
) -> Estimate {
    let args = operands.map(Estimate::value);
    let value = function.apply(args);
    let spread = spread_of(accuracy, operands, |moved| (function.apply(moved) - value).abs());
    // Formulas differ in which parts they make infinite or NaN.
    let error = if value.abs() < accuracy.largest {
        2.0 * spread + accuracy.complex(function, args, value)
    } else {
        f64::INFINITY
    };
    in_range(accuracy, if imaginary { value.im } else { value.re }, error)
}

/// How much a result changes as each operand in turn moves to the ends of its interval.
fn spread_of<const N: usize>(
    accuracy: Accuracy,
    operands: [&Estimate; N],
    change: impl Fn([f64; N]) -> f64,
) -> f64 {
    let values = operands.map(Estimate::value);
    let mut spread = 0.0;
    for (at, operand) in operands.into_iter().enumerate() {
        let error = operand.error_within(accuracy);
        if error == 0.0 {
            continue;
        }
        let [down, up] = [(values[at] - error).next_down(), (values[at] + error).next_up()].map(|end| {
            let mut moved = values;
            moved[at] = end;
            change(moved)
        });
        spread +=
            if error.is_infinite() || down.is_nan() || up.is_nan() { f64::INFINITY } else { down.max(up) };
    }
    spread
}

/// The result, with overflow and NaN taken into account.
#[inline]
fn in_range(accuracy: Accuracy, value: f64, error: f64) -> Estimate {
    if value.abs() + error <= accuracy.largest {
        return Estimate::new(value, error);
    }
    let overflows = value.abs() > accuracy.largest;
    let is_certain = match value.is_finite() {
        true => value.abs() - error > accuracy.largest,
        false => error.is_finite(),
    };
    let error = if is_certain && accuracy.has_special_values() { 0.0 } else { f64::INFINITY };
    Estimate::new(if overflows { value * f64::INFINITY } else { value }, error)
}
