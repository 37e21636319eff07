//! Expressions, with the parentheses that their meaning or a compiler's warnings call for.

use std::fmt;

use ir::Target;
use ir::kernel::{BinaryOp, Dtype, Scalar, Space, UnaryOp};
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::Printer;
use super::library::math_name;
use super::types::unsigned;
use super::wgsl_limits::CONSTRUCTOR_ELEMENTS;
use crate::emit::fold::{binary, bits, cast, expand_dot, int_of, lane, lanes_of, literal, made};
use crate::emit::prepare::part_type;
use crate::lower::Memory;

/// How tightly an expression binds. WGSL lets no bit operator mix with another operator, and C compilers
/// warn where one does, so they all share a level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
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

pub(super) struct Text {
    text: String,
    level: Level,
}

impl Text {
    pub fn new(text: String, level: Level) -> Self {
        base::budget::spend(text.len() / 32);
        Self { text, level }
    }

    pub fn atom(text: String) -> Self {
        Self::new(text, Level::Atom)
    }

    pub fn number(text: String) -> Self {
        let level = if text.starts_with('-') { Level::Unary } else { Level::Atom };
        Self::new(text, level)
    }

    /// The text for a position that needs at least this level.
    pub fn at(self, level: Level) -> String {
        if self.level >= level { self.text } else { format!("({})", self.text) }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// An operator's symbol and level, and the name of its helper where a target needs one.
pub(super) fn operator(op: BinaryOp) -> (&'static str, Level, &'static str) {
    match op {
        BinaryOp::Add => ("+", Level::Sum, "add"),
        BinaryOp::Sub => ("-", Level::Sum, "sub"),
        BinaryOp::Mul => ("*", Level::Product, "mul"),
        BinaryOp::Div => ("/", Level::Product, "div"),
        BinaryOp::FloorDiv => ("/", Level::Product, "floor_div"),
        BinaryOp::Mod => ("%", Level::Product, "floor_mod"),
        BinaryOp::Pow => ("", Level::Atom, "pow"),
        BinaryOp::Shl => ("<<", Level::Bits, ""),
        BinaryOp::Shr => (">>", Level::Bits, ""),
        BinaryOp::BitAnd => ("&", Level::Bits, ""),
        BinaryOp::BitOr => ("|", Level::Bits, ""),
        BinaryOp::BitXor => ("^", Level::Bits, ""),
        BinaryOp::And => ("&&", Level::And, ""),
        BinaryOp::Or => ("||", Level::Or, ""),
        BinaryOp::Eq => ("==", Level::Comparison, "equal"),
        BinaryOp::Ne => ("!=", Level::Comparison, "equal"),
        BinaryOp::Lt => ("<", Level::Comparison, ""),
        BinaryOp::Le => ("<=", Level::Comparison, ""),
        BinaryOp::Gt => (">", Level::Comparison, ""),
        BinaryOp::Ge => (">=", Level::Comparison, ""),
    }
}

impl Printer<'_> {
    pub(super) fn term(&mut self, term: &Term) -> Text {
        if !base::budget::affords(16) {
            return Text::atom(String::new());
        }
        let Some(scalar) = term.dtype.element() else { return self.selection(term) };
        if matches!(term.dtype, Dtype::Vector(..)) && !self.is_native_vector(term) {
            let lanes: Vec<_> = (0..lanes_of(&term.dtype)).map(|at| lane(term, at)).collect();
            return self.vector(&lanes, &term.dtype);
        }
        match term.kind() {
            _ if self.must_wrap(term) => self.term(&term.wrapping()),
            TermKind::Int(value) => self.integer(*value, scalar),
            TermKind::Float(value) => self.real(*value, scalar),
            TermKind::Complex(re, im) => self.complex(*re, *im, scalar),
            TermKind::Unary(op, operand) => self.unary(*op, operand, scalar),
            TermKind::Binary(op, left, right) => self.binary(term, *op, left, right),
            TermKind::Cast(operand) => self.conversion(operand, &term.dtype),
            TermKind::Math(function, args) => self.math(term, *function, args),
            TermKind::Vector(lanes) => self.vector(lanes, &term.dtype),
            _ => self.selection(term),
        }
    }

    /// An index or a loop bound.
    pub(super) fn index(&mut self, term: &Term) -> String {
        let outer = std::mem::replace(&mut self.in_index, true);
        let text = self.term(term).text;
        self.in_index = outer;
        text
    }

    /// The terms that only pick a value, and so may be of any type.
    fn selection(&mut self, term: &Term) -> Text {
        match term.kind() {
            TermKind::Var(name) => Text::atom(self.names.variable(name)),
            TermKind::Load(place) if place.variable == *Memory::AGREED => {
                Text::atom(format!("workgroupUniformLoad(&{})", self.place(place)))
            }
            TermKind::Load(place) => {
                let text = self.place(place);
                let text = if self.is_atomic(place) { self.atomic_load(&text, &term.dtype) } else { text };
                self.as_value(text, &term.dtype, self.is_stored(place))
            }
            TermKind::Field(inner, at) => {
                let text = self.term(inner).at(Level::Atom) + &self.selector(&inner.dtype, *at);
                self.as_value(text, &term.dtype, true)
            }
            TermKind::If { condition, then, otherwise } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|part| self.term(part));
                if self.is_wgsl() {
                    // WGSL would take `a < b, c > d` for a template.
                    let (otherwise, then) = (otherwise.at(Level::Sum), then.at(Level::Sum));
                    return Text::atom(format!("select({otherwise}, {then}, {condition})"));
                }
                let condition =
                    condition.at(if term.dtype == Dtype::BOOL { Level::Comparison } else { Level::Or });
                Text::new(format!("{condition} ? {} : {otherwise}", then.at(Level::Or)), Level::Conditional)
            }
            _ => Text::atom(String::new()),
        }
    }

    /// WGSL stores a bool as a number.
    fn as_value(&self, text: String, dtype: &Dtype, stored: bool) -> Text {
        let is_number = stored && self.is_wgsl() && *dtype == Dtype::BOOL;
        Text::atom(if is_number { format!("bool({text})") } else { text })
    }

    /// A value as it is kept in a buffer, a struct or a vector.
    pub(super) fn stored(&mut self, value: &Term) -> String {
        let is_number = self.is_wgsl() && value.dtype == Dtype::BOOL;
        self.term(&if is_number { cast(value.clone(), Scalar::U32) } else { value.clone() }).text
    }

    /// Whether a place has its type's stored form.
    pub(super) fn is_stored(&self, place: &Place) -> bool {
        let (memory, _) = &self.memories[&place.variable];
        memory.space != Space::Private || memory.dtype.as_scalar().is_none()
    }

    pub(super) fn place(&mut self, place: &Place) -> String {
        let (memory, name) = self.memories[&place.variable].clone();
        let element = |this: &mut Self, index| match memory.length {
            None if memory.space != Space::Global => name.clone(),
            Some(length)
                if this.is_wgsl()
                    && memory.space == Space::Global
                    && length as usize > CONSTRUCTOR_ELEMENTS =>
            {
                format!("{name}({})", this.index(index))
            }
            _ => format!("{name}[{}]", this.index(index)),
        };
        let (mut text, mut dtype) = match &place.index {
            Index::Axes(_) => (name.clone(), memory.dtype.clone()),
            Index::Flat(index) => (element(self, index), memory.dtype.clone()),
            Index::Lane { vector, lane } => {
                let (vector, scalar) = (element(self, vector), part_type(&memory.dtype, 0));
                let text = match int_of(lane) {
                    Some(at) => vector + &self.selector(&memory.dtype, at as usize),
                    None if self.is_wgsl() => format!("{vector}[{}]", self.index(lane)),
                    None => {
                        format!("(({})&{vector})[{}]", self.pointer_to(&memory, &scalar), self.index(lane))
                    }
                };
                (text, scalar)
            }
        };
        for at in &place.path {
            text += &self.selector(&dtype, *at);
            dtype = part_type(&dtype, *at);
        }
        text
    }

    fn unary(&mut self, op: UnaryOp, operand: &Term, scalar: Scalar) -> Text {
        let symbol = match op {
            UnaryOp::Neg if self.has_helper("neg", scalar) => return self.call("neg", scalar, &[operand]),
            UnaryOp::Neg => '-',
            UnaryOp::Not => '!',
            UnaryOp::BitNot => '~',
        };
        let operand = self.term(operand);
        let level = if operand.text.starts_with(symbol) { Level::Atom } else { Level::Unary };
        Text::new(format!("{symbol}{}", operand.at(level)), Level::Unary)
    }

    fn binary(&mut self, term: &Term, op: BinaryOp, left: &Term, right: &Term) -> Text {
        let scalar = left.dtype.element().unwrap_or(Scalar::I32);
        let name = operator(op).2;
        match op {
            BinaryOp::Pow => self.power(left, right, scalar),
            BinaryOp::Shl | BinaryOp::Shr => self.shift(op, left, right, scalar),
            BinaryOp::FloorDiv | BinaryOp::Mod if int_of(right).is_some_and(|divisor| divisor > 0) => {
                self.call(&format!("{name}_positive"), scalar, &[left, right])
            }
            _ => match self.infix_operands(op, left, right) {
                Some([left, right]) => {
                    let left = self.term(&left);
                    let right = if self.divides_by_zero(term) {
                        self.call("opaque", scalar, &[&right])
                    } else {
                        self.term(&right)
                    };
                    let wraps = self.is_wgsl() || self.in_index || scalar.is_unsigned();
                    infix(op, left, right, scalar.is_integer() && wraps)
                }
                None if op == BinaryOp::Ne => {
                    Text::new(format!("!{}", self.call(name, scalar, &[left, right])), Level::Unary)
                }
                None => self.call(name, scalar, &[left, right]),
            },
        }
    }

    /// The operands to print around an operator, or `None` if it takes a function. Where a target lets a scalar
    /// stand for a vector of it, or a real number for a complex one, it does.
    pub(super) fn infix_operands(&self, op: BinaryOp, left: &Term, right: &Term) -> Option<[Term; 2]> {
        use BinaryOp::*;
        let scalar = left.dtype.element()?;
        let plain = |term: &Term, is_left: bool| match (term.kind(), self.target, op) {
            (TermKind::Vector(lanes), _, Add | Sub | Mul | Div) if lanes.len() == 1 => Some(lanes[0].clone()),
            (_, Target::C, Add | Sub | Mul | Div) | (_, Target::OpenCl | Target::Wgsl, Mul) => real_of(term),
            (_, Target::OpenCl | Target::Wgsl, Div) if !is_left => real_of(term),
            _ => None,
        };
        match (plain(left, true), plain(right, false)) {
            (_, Some(right)) => Some([left.clone(), right]),
            (Some(left), None) => Some([left, right.clone()]),
            _ if self.has_helper(operator(op).2, scalar) => None,
            _ => Some([left.clone(), right.clone()]),
        }
    }

    fn power(&mut self, base: &Term, exponent: &Term, scalar: Scalar) -> Text {
        match exponent.dtype.as_scalar() {
            _ if scalar.is_integer() => self.call("pow", scalar, &[base, &cast(exponent.clone(), scalar)]),
            _ if scalar.is_float() && int_of(exponent) == Some(2) => self.call("square", scalar, &[base]),
            Some(Scalar::I32) => self.call("pown", scalar, &[base, exponent]),
            _ => self.call("pow", scalar, &[base, exponent]),
        }
    }

    fn shift(&mut self, op: BinaryOp, value: &Term, count: &Term, scalar: Scalar) -> Text {
        if op == BinaryOp::Shl && scalar.is_signed() && !self.is_wgsl() {
            let shifted = binary(op, cast(value.clone(), unsigned(scalar)), count.clone());
            return self.conversion(&shifted, &value.dtype);
        }
        let count = if int_of(count).is_none() && matches!(self.target, Target::OpenCl | Target::Wgsl) {
            count.clone()
        } else {
            let mask = literal((bits(self.held_as(scalar)) - 1).into(), Scalar::U32);
            binary(BinaryOp::BitAnd, cast(count.clone(), Scalar::U32), mask)
        };
        let mut value = self.term(value);
        if self.is_wgsl() && value.text.parse::<i64>().is_ok() {
            value.text.push('i');
        }
        let count = match int_of(&count) {
            Some(count) if !self.is_wgsl() => Text::atom(count.to_string()),
            _ => self.term(&count),
        };
        infix(op, value, count, true)
    }

    fn conversion(&mut self, operand: &Term, dtype: &Dtype) -> Text {
        let (Some(from), Some(to)) = (operand.dtype.element(), dtype.element()) else {
            return self.term(operand);
        };
        if to.is_complex() && self.target != Target::C && !(from.is_complex() && self.is_wgsl()) {
            let part = |function| made(TermKind::Math(function, vec![operand.clone()]), from.real());
            let parts = match from.is_complex() {
                true => [part(Math::Real), part(Math::Imag)],
                false => [operand.clone(), literal(0, from)],
            };
            let [re, im] = parts.map(|part| self.term(&cast(part, to.real())));
            return Text::atom(format!("{}({re}, {im})", self.complex_constructor(to)));
        }
        let (name, text) = (self.value_type(dtype), self.term(operand));
        match self.target {
            Target::Wgsl => {
                let same = self.held_as(from) == self.held_as(to);
                let text = if same { text } else { Text::atom(format!("{name}({text})")) };
                if to.bytes() < 4 {
                    Text::atom(format!("extractBits({text}, 0u, {}u)", bits(to)))
                } else {
                    text
                }
            }
            Target::OpenCl if lanes_of(dtype) > 1 => Text::atom(format!("convert_{name}({text})")),
            _ => Text::new(format!("({name}){}", text.at(Level::Unary)), Level::Unary),
        }
    }

    fn math(&mut self, term: &Term, function: Math, args: &[Term]) -> Text {
        let scalar = args.first().and_then(|first| first.dtype.element()).unwrap_or(Scalar::F32);
        match (function, args) {
            (Math::Quotient | Math::Remainder, [left, right]) => {
                let op = if function == Math::Quotient { BinaryOp::FloorDiv } else { BinaryOp::Mod };
                match self.term(right) {
                    // Narrowing can make a divisor zero, which WGSL refuses of a constant.
                    divisor if matches!(divisor.text.as_str(), "0" | "0u") => {
                        self.call(operator(op).2, scalar, &[left, right])
                    }
                    divisor => infix(op, self.term(left), divisor, false),
                }
            }
            (Math::Real | Math::Imag, [number]) if self.target != Target::C => {
                let part = if function == Math::Real { ".x" } else { ".y" };
                Text::atom(self.term(number).at(Level::Atom) + part)
            }
            (Math::Dot, [left, right])
                if !(self.is_native_vector(left) && self.has_vectors(&left.dtype, 4)) =>
            {
                self.term(&expand_dot(left, right))
            }
            _ => {
                let name = math_name(function);
                let args: Vec<_> = args.iter().map(|arg| self.term(arg).text).collect();
                let text = format!("{}({})", self.function(&name, scalar), args.join(", "));
                // C's tests may give any number but zero for true.
                if term.dtype == Dtype::BOOL && self.target == Target::C {
                    return Text::new(text + " != 0", Level::Comparison);
                }
                Text::atom(text)
            }
        }
    }

    fn call(&mut self, name: &str, scalar: Scalar, args: &[&Term]) -> Text {
        let args: Vec<_> = args.iter().map(|arg| self.term(arg).text).collect();
        Text::atom(format!("{}({})", self.function(name, scalar), args.join(", ")))
    }
}

/// The real number that a complex term was made from.
fn real_of(term: &Term) -> Option<Term> {
    let real = term.dtype.as_scalar().filter(|scalar| scalar.is_complex())?.real();
    match term.kind() {
        TermKind::Cast(operand) if operand.dtype == real.into() => Some(operand.clone()),
        TermKind::Complex(re, 0.0) => Some(made(TermKind::Float(*re), real)),
        _ => None,
    }
}

/// `exact` says that the operands are integers whose sum may be regrouped with no fear of overflow.
fn infix(op: BinaryOp, left: Text, right: Text, exact: bool) -> Text {
    let (symbol, level, _) = operator(op);
    let (left, right) = match level {
        Level::Or | Level::And => {
            let side = |text: Text| if text.level == level { text.text } else { text.at(Level::Comparison) };
            (side(left), side(right))
        }
        Level::Bits => (left.at(Level::Unary), right.at(Level::Unary)),
        Level::Comparison if left.text.starts_with('!') => (left.at(Level::Atom), right.at(Level::Sum)),
        Level::Comparison => (left.at(Level::Sum), right.at(Level::Sum)),
        Level::Sum if exact && op == BinaryOp::Add => (left.at(level), right.at(level)),
        Level::Sum => (left.at(level), right.at(Level::Product)),
        _ => (left.at(level), right.at(Level::Unary)),
    };
    Text::new(format!("{left} {symbol} {right}"), level)
}
