//! Operations on scalars. An integer is held by its bits and a float as a double; a complex number is two floats.

mod accuracy;
mod bounded;

pub use bounded::{Bounded, Estimate};
use ir::kernel::{BinaryOp, Scalar};
use ir::typed::{Complex, Math};

/// Each takes up to four operands, whose type is the `Scalar`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScalarOp {
    /// Arithmetic or a comparison.
    Integer(BinaryOp, Scalar),
    IntegerMath(Math, Scalar),
    Float(BinaryOp, Scalar),
    Negate,
    Compare(BinaryOp),
    Math(Math, Scalar),
    Cast {
        from: Scalar,
        to: Scalar,
    },
    /// The conversion from a float that ends an update of a 16-bit one. Steps may reorder such updates.
    Update {
        from: Scalar,
        to: Scalar,
    },
    /// One part of a function of one or two complex numbers.
    Complex {
        function: ComplexFunction,
        scalar: Scalar,
        imaginary: bool,
    },
}

impl ScalarOp {
    pub fn arity(self) -> usize {
        match self {
            Self::Negate | Self::Cast { .. } | Self::Update { .. } => 1,
            Self::Integer(..) | Self::Float(..) | Self::Compare(_) => 2,
            Self::IntegerMath(function, _) | Self::Math(function, _) => function.function().signature.arity(),
            Self::Complex { .. } => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ComplexFunction {
    Binary(BinaryOp),
    Math(Math),
}

/// What the interpreter computes with.
pub trait Arithmetic {
    type Cell: Copy;

    fn exactly(bits: u64) -> Self::Cell;
    fn bits(cell: Self::Cell) -> u64;
    /// `None` if the result is undefined.
    fn apply(&self, operation: ScalarOp, operands: [&Self::Cell; 4]) -> Option<Self::Cell>;

    /// A scalar of an input or a table, by its variable and its row-major position among that one's scalars.
    fn given(&self, _variable: usize, _position: usize, bits: u64) -> Self::Cell {
        Self::exactly(bits)
    }
    /// What memory holds once the statement at hand has stored this scalar.
    fn stored(&self, cell: Self::Cell, _: Scalar) -> Self::Cell {
        cell
    }

    /// Whether a correct device may hold another integer or truth value here.
    fn is_doubtful(_: Self::Cell) -> bool {
        false
    }
    /// The same value, of which nothing is known on a device.
    fn doubted(cell: Self::Cell) -> Self::Cell {
        cell
    }
    /// The value `chosen`, where a device may have chosen `other`.
    fn either(chosen: Self::Cell, _other: Self::Cell, _: Scalar) -> Self::Cell {
        chosen
    }
}

/// Every result is rounded to its declared type.
pub struct Plain;

impl Arithmetic for Plain {
    type Cell = u64;

    fn exactly(bits: u64) -> u64 {
        bits
    }
    fn bits(cell: u64) -> u64 {
        cell
    }

    #[inline]
    fn apply(&self, operation: ScalarOp, [a, b, c, d]: [&u64; 4]) -> Option<u64> {
        let (x, y) = (f64::from_bits(*a), f64::from_bits(*b));
        let float = |scalar: Scalar, value: f64| scalar.round(value).to_bits();
        Some(match operation {
            ScalarOp::Integer(op, scalar) => op.wrapping(scalar, *a as i64, *b as i64) as u64,
            ScalarOp::IntegerMath(function, scalar) => {
                function.on_integers(scalar, [*a as i64, *b as i64, *c as i64]) as u64
            }
            ScalarOp::Float(op, scalar) => float(scalar, op.on_floats(x, y)),
            ScalarOp::Negate => (-x).to_bits(),
            ScalarOp::Compare(op) => op.holds(x.partial_cmp(&y)).into(),
            ScalarOp::Math(function, scalar) => {
                let value = function.on_floats([x, y, f64::from_bits(*c)]);
                if function.gives_integer() { value as i64 as u64 } else { float(scalar, value) }
            }
            ScalarOp::Cast { from, to } | ScalarOp::Update { from, to } => return cast(from, to, *a),
            ScalarOp::Complex { function, scalar, imaginary } => {
                let value = function.apply([x, y, f64::from_bits(*c), f64::from_bits(*d)]);
                float(scalar, if imaginary { value.im } else { value.re })
            }
        })
    }
}

/// A float that an integer type cannot hold has no defined conversion to it.
fn cast(from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    let float = f64::from_bits(bits);
    Some(match (from.is_float(), to.is_float()) {
        (true, true) => to.round(float).to_bits(),
        (false, true) => to.round_integer(from.exact(bits as i64)).to_bits(),
        (false, false) => to.wrap(bits as i64) as u64,
        (true, false) if to == Scalar::Bool => (float != 0.0).into(),
        (true, false) => (!float.is_nan() && to.holds(float as i128)).then_some(float as i128 as u64)?,
    })
}

impl ComplexFunction {
    pub fn apply(self, [a, b, c, d]: [f64; 4]) -> Complex {
        match self {
            Self::Binary(op) => Complex::new(a, b).binary(op, Complex::new(c, d)),
            Self::Math(function) => Complex::new(a, b).apply(function),
        }
    }
}
