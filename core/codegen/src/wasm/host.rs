//! The one function that a module imports, and the codes that say what it is to compute.

use ir::kernel::BinaryOp;
use ir::typed::{Complex, FUNCTIONS, Math};

const OPERATORS: [BinaryOp; 3] = [BinaryOp::Div, BinaryOp::Mod, BinaryOp::Pow];

#[derive(Clone, Copy)]
pub(super) enum HostOperation {
    Function(Math),
    /// One of [`OPERATORS`].
    Operator(BinaryOp),
}

/// Real operands come one to an argument, and complex ones take two each.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Real,
    RealPart,
    ImaginaryPart,
}

pub(super) fn code(operation: HostOperation, wanted: Wanted) -> i32 {
    let number = match operation {
        HostOperation::Function(function) => OPERATORS.len() + function as usize,
        HostOperation::Operator(op) => OPERATORS.iter().position(|other| *other == op).unwrap_or(0),
    };
    4 * number as i32 + wanted as i32
}

pub(super) fn evaluate(code: i32, [a, b, c, d]: [f64; 4]) -> f64 {
    let (number, wanted) = (code as usize / 4, code % 4);
    let part = |z: Complex| if wanted == Wanted::RealPart as i32 { z.re } else { z.im };
    let function = FUNCTIONS.get(number.wrapping_sub(OPERATORS.len()));
    match (OPERATORS.get(number), function, wanted == Wanted::Real as i32) {
        (Some(op), _, true) => op.on_floats(a, b),
        (Some(op), _, false) => part(Complex::new(a, b).binary(*op, Complex::new(c, d))),
        (_, Some(function), true) => function.math.on_floats([a, b, c]),
        (_, Some(function), false) => part(Complex::new(a, b).apply(function.math)),
        _ => f64::NAN,
    }
}
