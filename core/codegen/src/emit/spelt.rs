//! The text of an expression, with the parentheses that its meaning or a compiler's warnings call for.

use std::fmt;

use base::budget;
use ir::kernel::BinaryOp;

/// How tightly an expression binds. WGSL lets no bit operator mix with another operator, and C compilers
/// warn where one does, so they all share a level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tightness {
    Conditional,
    Or,
    And,
    Bits,
    Comparison,
    Sum,
    Product,
    Unary,
    Atom,
}

pub(super) struct Spelt {
    pub text: String,
    level: Tightness,
}

impl Spelt {
    pub fn new(text: String, level: Tightness) -> Self {
        budget::spend(text.len() / 32);
        Self { text, level }
    }

    pub fn atom(text: String) -> Self {
        Self::new(text, Tightness::Atom)
    }

    pub fn number(text: String) -> Self {
        let level = if text.starts_with('-') { Tightness::Unary } else { Tightness::Atom };
        Self::new(text, level)
    }

    /// The text for a position that needs at least this level.
    pub fn at(self, level: Tightness) -> String {
        if self.level >= level { self.text } else { ["(", &self.text, ")"].concat() }
    }

    /// `exact` says that the operands are integers whose sum may be regrouped with no fear of overflow.
    pub fn infix(op: BinaryOp, left: Spelt, right: Spelt, exact: bool) -> Spelt {
        use Tightness::*;
        let (symbol, level, _) = operator(op);
        let [left_needs, right_needs] = match level {
            Or | And => [&left, &right].map(|side| if side.level == level { level } else { Comparison }),
            Bits => [Unary, Unary],
            Comparison if left.text.starts_with('!') => [Atom, Sum],
            Comparison => [Sum, Sum],
            Sum if exact && op == BinaryOp::Add => [Sum, Sum],
            Sum => [Sum, Product],
            Conditional | Product | Unary | Atom => [level, Unary],
        };
        let (mut text, right) = (left.at(left_needs), right.at(right_needs));
        text.reserve(symbol.len() + right.len() + 2);
        text.extend([" ", symbol, " ", &right]);
        Spelt::new(text, level)
    }
}

impl fmt::Display for Spelt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// An operator's symbol and level, and the name of its helper where a target needs one.
pub(super) fn operator(op: BinaryOp) -> (&'static str, Tightness, &'static str) {
    match op {
        BinaryOp::Add => ("+", Tightness::Sum, "add"),
        BinaryOp::Sub => ("-", Tightness::Sum, "sub"),
        BinaryOp::Mul => ("*", Tightness::Product, "mul"),
        BinaryOp::Div => ("/", Tightness::Product, "div"),
        BinaryOp::FloorDiv => ("/", Tightness::Product, "floor_div"),
        BinaryOp::Mod => ("%", Tightness::Product, "floor_mod"),
        BinaryOp::Pow => ("", Tightness::Atom, "pow"),
        BinaryOp::Shl => ("<<", Tightness::Bits, ""),
        BinaryOp::Shr => (">>", Tightness::Bits, ""),
        BinaryOp::BitAnd => ("&", Tightness::Bits, ""),
        BinaryOp::BitOr => ("|", Tightness::Bits, ""),
        BinaryOp::BitXor => ("^", Tightness::Bits, ""),
        BinaryOp::And => ("&&", Tightness::And, ""),
        BinaryOp::Or => ("||", Tightness::Or, ""),
        BinaryOp::Eq => ("==", Tightness::Comparison, "equal"),
        BinaryOp::Ne => ("!=", Tightness::Comparison, "equal"),
        BinaryOp::Lt => ("<", Tightness::Comparison, ""),
        BinaryOp::Le => ("<=", Tightness::Comparison, ""),
        BinaryOp::Gt => (">", Tightness::Comparison, ""),
        BinaryOp::Ge => (">=", Tightness::Comparison, ""),
    }
}
