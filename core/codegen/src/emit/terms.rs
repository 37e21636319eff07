//! Expressions.

use std::borrow::Cow;

use base::budget;
use ir::kernel::{BinaryOp, Dialect, Dtype, Scalar, UnaryOp};
use ir::typed::{Math, Term, TermKind};

use super::Emitter;
use super::spelt::{Spelt, Tightness, operator};
use super::vectors::VectorMacro;
use crate::library::math_name;
use crate::terms::fold::{cast, int_of, literal, made};

/// Terms may be 1,500 levels deep, so each kind has a function that is not inlined, and its own frame.
impl Emitter<'_> {
    pub(super) fn term(&mut self, term: &Term) -> Spelt {
        if !budget::affords(16) {
            return Spelt::atom(String::new());
        }
        // Only terms that pick a value may be structs, and those do not ask.
        let scalar = term.dtype.element().unwrap_or(Scalar::I32);
        match term.kind() {
            TermKind::Int(value) => self.integer(*value, scalar),
            TermKind::Float(value) => self.real(*value, scalar),
            TermKind::Complex(re, im) => self.complex(*re, *im, scalar),
            TermKind::Var(name) => Spelt::atom(String::from(&*self.names.variable(name))),
            TermKind::Load(place) => self.load(place, &term.dtype),
            TermKind::Unary(op, operand) => self.unary(*op, operand, scalar),
            TermKind::Binary(op, left, right) => self.binary(term, *op, left, right),
            TermKind::If { condition, then, otherwise } => self.choice([condition, then, otherwise]),
            TermKind::Cast(operand) => self.conversion(operand, &term.dtype),
            TermKind::Math(function, args) => self.math(term, *function, args),
            TermKind::Field(inner, at) => self.field(inner, *at, &term.dtype),
            TermKind::Vector(lanes) => self.vector(lanes, &term.dtype),
        }
    }

    /// An index or a loop bound.
    pub(super) fn index(&mut self, term: &Term) -> Spelt {
        let outer = std::mem::replace(&mut self.in_index, true);
        let text = self.term(term);
        self.in_index = outer;
        text
    }

    #[inline(never)]
    fn field(&mut self, inner: &Term, at: usize, dtype: &Dtype) -> Spelt {
        let text = self.term(inner).at(Tightness::Atom) + &self.selector(&inner.dtype, at);
        self.as_value(text, dtype, true)
    }

    #[inline(never)]
    fn choice(&mut self, parts: [&Term; 3]) -> Spelt {
        if self.is_extended(&parts[0].dtype) {
            return self.vector_call(VectorMacro::Select, &parts[1].dtype, &parts);
        }
        let is_truth = parts[1].dtype == Dtype::BOOL;
        let [condition, mut then, mut otherwise] = parts.map(|part| self.term(part));
        if self.is_extended(&parts[1].dtype) {
            // To gcc, a vector that is loaded and one that is computed have different types.
            let name = self.value_type(&parts[1].dtype);
            [then, otherwise] = [then, otherwise]
                .map(|it| Spelt::new(format!("({name}){}", it.at(Tightness::Unary)), Tightness::Unary));
        }
        if self.dialect == Dialect::Wgsl {
            // WGSL would take `a < b, c > d` for a template.
            let (otherwise, then) = (otherwise.at(Tightness::Sum), then.at(Tightness::Sum));
            return Spelt::atom(format!("select({otherwise}, {then}, {condition})"));
        }
        let condition = condition.at(if is_truth { Tightness::Comparison } else { Tightness::Or });
        Spelt::new(format!("{condition} ? {} : {otherwise}", then.at(Tightness::Or)), Tightness::Conditional)
    }

    #[inline(never)]
    fn vector(&mut self, lanes: &[Term], dtype: &Dtype) -> Spelt {
        if let ([only], true) = (lanes, self.is_extended(dtype)) {
            return self.vector_call(VectorMacro::Splat, dtype, &[only]);
        }
        if let Some(half) = dtype.element().filter(|scalar| scalar.is_half()) {
            return self.half_vector(lanes, dtype, half);
        }
        let mut parts: Vec<_> = lanes.iter().map(|lane| self.stored(lane)).collect();
        // Without arithmetic on it, a vector is a struct or an array, which takes a value for every member.
        if dtype.lanes() > self.target.abilities().operator_lanes {
            parts = parts.iter().cycle().take(dtype.lanes()).cloned().collect();
            parts.extend((dtype.lanes() == 3).then(|| "0".into()));
        }
        let (name, parts) = (self.value_type(dtype), parts.join(", "));
        match self.dialect {
            Dialect::C => Spelt::atom(format!("({name}){{{parts}}}")),
            Dialect::OpenCl => Spelt::new(format!("({name})({parts})"), Tightness::Unary),
            Dialect::Cuda if self.has_vector_type(dtype) => Spelt::atom(format!("make_{name}({parts})")),
            Dialect::Cuda => Spelt::atom(format!("{name}{{{parts}}}")),
            Dialect::Wgsl => Spelt::atom(format!("{name}({parts})")),
        }
    }

    #[inline(never)]
    fn unary(&mut self, op: UnaryOp, operand: &Term, scalar: Scalar) -> Spelt {
        let symbol = match op {
            UnaryOp::Neg if self.has_helper("neg", scalar) => return self.call("neg", scalar, &[operand]),
            UnaryOp::Neg => '-',
            UnaryOp::Not => '!',
            UnaryOp::BitNot => '~',
        };
        let operand = self.term(operand);
        let level = if operand.text.starts_with(symbol) { Tightness::Atom } else { Tightness::Unary };
        Spelt::new(format!("{symbol}{}", operand.at(level)), Tightness::Unary)
    }

    #[inline(never)]
    fn binary(&mut self, term: &Term, op: BinaryOp, left: &Term, right: &Term) -> Spelt {
        let scalar = left.dtype.element().unwrap_or(Scalar::I32);
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            return self.shift(op, left, right);
        }
        let Some([left, right]) = self.infix_operands(op, left, right) else {
            return self.operator_call(op, left, right, scalar);
        };
        let left = self.term(&left);
        let right = if self.divides_by_zero(term) {
            self.call("opaque", scalar, &[&right])
        } else {
            self.term(&right)
        };
        let wraps = self.target.abilities().wraps || self.in_index || scalar.is_unsigned();
        Spelt::infix(op, left, right, scalar.is_integer() && wraps)
    }

    /// The operands to print around an operator, or `None` if it takes a function. Where a target lets a scalar
    /// stand for a vector of it, or a real number for a complex one, it does.
    pub(super) fn infix_operands<'t>(
        &self,
        op: BinaryOp,
        left: &'t Term,
        right: &'t Term,
    ) -> Option<[Cow<'t, Term>; 2]> {
        use BinaryOp::*;
        let (scalar, unchanged) = (left.dtype.element()?, [left, right].map(Cow::Borrowed));
        match op {
            FloorDiv | Mod | Pow => return None,
            _ if left.dtype.lanes() == 1 && !scalar.is_complex() => return Some(unchanged),
            _ => {}
        }
        let plain = |term: &Term, is_left: bool| {
            let takes_real = match self.dialect {
                Dialect::C => matches!(op, Add | Sub | Mul | Div),
                Dialect::OpenCl | Dialect::Wgsl => op == Mul || op == Div && !is_left,
                Dialect::Cuda => false,
            };
            match (term.kind(), op) {
                (TermKind::Vector(lanes), Add | Sub | Mul | Div) if lanes.len() == 1 => {
                    Some(lanes[0].clone())
                }
                _ => real_of(term).filter(|_| takes_real),
            }
        };
        match (plain(left, true), plain(right, false)) {
            (_, Some(right)) => Some([Cow::Borrowed(left), Cow::Owned(right)]),
            (Some(left), None) => Some([Cow::Owned(left), Cow::Borrowed(right)]),
            (None, None) => (!self.has_helper(operator(op).2, scalar)).then_some(unchanged),
        }
    }

    #[inline(never)]
    fn operator_call(&mut self, op: BinaryOp, left: &Term, right: &Term, scalar: Scalar) -> Spelt {
        let name = operator(op).2;
        match op {
            BinaryOp::Pow if scalar.is_integer() => {
                self.call(name, scalar, &[left, &cast(right.clone(), scalar)])
            }
            BinaryOp::Pow if scalar.is_float() && int_of(right) == Some(2) => {
                self.call("square", scalar, &[left])
            }
            BinaryOp::Pow if right.dtype == Dtype::I32 => self.call("pown", scalar, &[left, right]),
            BinaryOp::FloorDiv | BinaryOp::Mod if int_of(right).is_some_and(|divisor| divisor > 0) => {
                self.call(&format!("{name}_positive"), scalar, &[left, right])
            }
            BinaryOp::Ne => {
                Spelt::new(format!("!{}", self.call(name, scalar, &[left, right])), Tightness::Unary)
            }
            _ => self.call(name, scalar, &[left, right]),
        }
    }

    #[inline(never)]
    fn shift(&mut self, op: BinaryOp, value: &Term, count: &Term) -> Spelt {
        let (mut value, is_wgsl) = (self.term(value), self.dialect == Dialect::Wgsl);
        if is_wgsl && value.text.parse::<i64>().is_ok() {
            value.text.push('i');
        }
        let count = match int_of(count) {
            Some(count) if !is_wgsl => Spelt::atom(count.to_string()),
            _ => self.term(count),
        };
        Spelt::infix(op, value, count, true)
    }

    #[inline(never)]
    fn conversion(&mut self, operand: &Term, dtype: &Dtype) -> Spelt {
        let (Some(from), Some(to)) = (operand.dtype.element(), dtype.element()) else {
            return self.term(operand);
        };
        if from.is_half() || to.is_half() {
            return self.half_conversion(operand, from, to);
        }
        let is_cast = self.dialect == Dialect::C || self.dialect == Dialect::Wgsl && from.is_complex();
        if to.is_complex() && !is_cast {
            return self.complex_from_parts(operand, from, to);
        }
        let (name, text) = (self.value_type(dtype), self.term(operand));
        let keeps_bits = from.is_integer() && to.is_integer() && from.bytes() == to.bytes();
        match self.dialect {
            Dialect::Wgsl => {
                let same = self.held_as(from) == self.held_as(to);
                let text = if same { text } else { Spelt::atom(format!("{name}({text})")) };
                if to.is_integer() && to.bytes() < 4 {
                    Spelt::atom(format!("extractBits({text}, 0u, {}u)", to.bits()))
                } else {
                    text
                }
            }
            Dialect::C if self.is_extended(dtype) && !keeps_bits => {
                Spelt::atom(format!("__builtin_convertvector({text}, {name})"))
            }
            Dialect::OpenCl if dtype.lanes() > 1 => Spelt::atom(format!("convert_{name}({text})")),
            Dialect::C | Dialect::OpenCl | Dialect::Cuda => {
                Spelt::new(format!("({name}){}", text.at(Tightness::Unary)), Tightness::Unary)
            }
        }
    }

    #[inline(never)]
    fn complex_from_parts(&mut self, operand: &Term, from: Scalar, to: Scalar) -> Spelt {
        let part = |function| made(TermKind::Math(function, vec![operand.clone()]), from.real());
        let parts = match from.is_complex() {
            true => [part(Math::Real), part(Math::Imag)],
            false => [operand.clone(), literal(0, from)],
        };
        let [re, im] = parts.map(|part| self.term(&cast(part, to.real())));
        Spelt::atom(format!("{}({re}, {im})", self.complex_constructor(to)))
    }

    #[inline(never)]
    fn math(&mut self, term: &Term, function: Math, args: &[Term]) -> Spelt {
        let scalar = args.first().and_then(|first| first.dtype.element()).unwrap_or(Scalar::F32);
        match (function, args) {
            _ if self.is_extended(&term.dtype) => {
                self.vector_call(VectorMacro::Function(function), &term.dtype, &term.children())
            }
            (Math::Quotient | Math::Remainder, [left, right]) => {
                let op = if function == Math::Quotient { BinaryOp::FloorDiv } else { BinaryOp::Mod };
                match self.term(right) {
                    // Narrowing can make a divisor zero, which WGSL refuses of a constant.
                    divisor if matches!(divisor.text.as_str(), "0" | "0u") => {
                        self.call(operator(op).2, scalar, &[left, right])
                    }
                    divisor => Spelt::infix(op, self.term(left), divisor, false),
                }
            }
            (Math::Real | Math::Imag, [number]) if self.dialect != Dialect::C => {
                let part = if function == Math::Real { ".x" } else { ".y" };
                Spelt::atom(self.term(number).at(Tightness::Atom) + part)
            }
            _ => {
                let call = self.call(&math_name(function), scalar, &term.children());
                // C's tests may give any number but zero for true.
                if term.dtype == Dtype::BOOL && self.dialect == Dialect::C {
                    return Spelt::new(call.text + " != 0", Tightness::Comparison);
                }
                call
            }
        }
    }

    #[inline(never)]
    pub(super) fn call(&mut self, name: &str, scalar: Scalar, args: &[&Term]) -> Spelt {
        let args: Vec<_> = args.iter().map(|arg| self.term(arg).text).collect();
        Spelt::atom(format!("{}({})", self.function(name, scalar), args.join(", ")))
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
