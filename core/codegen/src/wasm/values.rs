//! Terms of any type. A value is one or more slots on the stack: two for a complex number, and those of its
//! parts for a struct or a vector.

use base::budget;
use ir::Target;
use ir::kernel::{BinaryOp, Dtype, Scalar};
use ir::typed::{Math, Term, TermKind};
use wasm_encoder::Instruction::*;
use wasm_encoder::{BlockType, ValType};

use super::function::FunctionWriter;
use super::host::{HostOperation, Wanted};
use super::numbers::{arithmetic, float, kind_of, pick};
use super::places::Location;
use super::simd::lanes_per_chunk;
use crate::layout::Bulk;
use crate::terms::fold::{cast, lane};

/// One number, or one SIMD value of numbers, and where it lies in its value's bytes.
#[derive(Clone, Copy)]
pub(super) struct StackSlot {
    pub scalar: Scalar,
    pub is_simd: bool,
    pub offset: usize,
}

impl StackSlot {
    pub fn kind(&self) -> ValType {
        if self.is_simd { ValType::V128 } else { kind_of(self.scalar) }
    }
}

pub(super) fn slots(dtype: &Dtype) -> Vec<StackSlot> {
    let row = |scalar: Scalar, count: usize, is_simd: bool| {
        let size = if is_simd { 16 } else { scalar.bytes() };
        (0..count).map(|at| StackSlot { scalar, is_simd, offset: at * size }).collect()
    };
    match (dtype, lanes_per_chunk(dtype)) {
        (Dtype::Scalar(scalar), _) => row(scalar.real(), 1 + usize::from(scalar.is_complex()), false),
        (Dtype::Vector(scalar, _), chunk) => {
            row(*scalar, dtype.lanes() / chunk.unwrap_or(1), chunk.is_some())
        }
        (Dtype::Struct(record), _) => {
            let of_field = |at: usize| {
                let start = part_offset(dtype, at);
                slots(&record.fields[at].dtype)
                    .into_iter()
                    .map(move |it| StackSlot { offset: start + it.offset, ..it })
            };
            (0..record.fields.len()).flat_map(of_field).collect()
        }
    }
}

pub(super) fn size_of(dtype: &Dtype) -> usize {
    Bulk::of(dtype, Target::Wasm).bytes
}

/// Where a field or a lane starts.
pub(super) fn part_offset(dtype: &Dtype, at: usize) -> usize {
    Bulk::offset(dtype, at, Target::Wasm)
}

impl FunctionWriter {
    pub fn push(&mut self, term: &Term) {
        if !budget::affords(8) {
            return;
        }
        match (term.kind(), &term.dtype) {
            (TermKind::Var(_) | TermKind::Load(_) | TermKind::Field(..), dtype) => {
                let location = self.location_of(term);
                self.read(&location, dtype);
            }
            (TermKind::If { condition, then, otherwise }, dtype) => {
                let results: Vec<_> = slots(dtype).iter().map(|slot| self.scratch(slot.kind())).collect();
                self.push(condition);
                for (start, branch) in [(If(BlockType::Empty), then), (Else, otherwise)] {
                    self.emit([start]);
                    self.push(branch);
                    self.emit(results.iter().rev().map(|local| LocalSet(*local)));
                }
                self.emit([End].into_iter().chain(results.into_iter().map(LocalGet)));
            }
            (_, Dtype::Scalar(scalar)) if scalar.is_complex() => self.complex(term, scalar.real()),
            (_, Dtype::Scalar(scalar)) => self.number(term, *scalar),
            (_, dtype) => match lanes_per_chunk(dtype) {
                Some(lanes) => (0..dtype.lanes() / lanes).for_each(|chunk| self.chunk(term, chunk)),
                None => (0..dtype.lanes()).for_each(|at| self.push(&lane(term, at))),
            },
        }
    }

    /// Where a term's value is, once it has been evaluated if need be.
    pub fn location_of(&mut self, term: &Term) -> Location {
        match term.kind() {
            TermKind::Var(name) => Location::Locals(self.variable(name)),
            TermKind::Load(place) => self.locate(place),
            TermKind::Field(inner, at) => self.location_of(inner).part(&inner.dtype, *at),
            _ => Location::Locals(self.spill(term)),
        }
    }

    /// The locals that hold the two parts of a complex number.
    pub fn parts(&mut self, term: &Term) -> (u32, u32) {
        let locals = self.spill(term);
        (locals[0], locals[1])
    }

    /// Pushes a complex number whose parts are of type `real`.
    fn complex(&mut self, term: &Term, real: Scalar) {
        let op = |op| arithmetic(op, real);
        let negate = || pick(real, F32Neg, F64Neg);
        match term.kind() {
            TermKind::Complex(re, im) => self.emit([float(*re, real), float(*im, real)]),
            TermKind::Unary(_, operand) => {
                let (re, im) = self.parts(operand);
                self.emit([LocalGet(re), negate(), LocalGet(im), negate()]);
            }
            TermKind::Cast(operand) if operand.dtype.as_scalar().is_some_and(Scalar::is_complex) => {
                let (re, im) = self.parts(operand);
                let convert = || pick(real, F32DemoteF64, F64PromoteF32);
                self.emit([LocalGet(re), convert(), LocalGet(im), convert()]);
            }
            TermKind::Cast(operand) => {
                self.push(&cast(operand.clone(), real));
                self.emit([float(0.0, real)]);
            }
            TermKind::Binary(sum @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
                let ((a, b), (c, d)) = (self.parts(left), self.parts(right));
                self.emit([LocalGet(a), LocalGet(c), op(*sum), LocalGet(b), LocalGet(d), op(*sum)]);
            }
            TermKind::Binary(BinaryOp::Mul, left, right) => {
                let ((a, b), (c, d)) = (self.parts(left), self.parts(right));
                let product = |x, y| [LocalGet(x), LocalGet(y), op(BinaryOp::Mul)];
                self.emit(product(a, c).into_iter().chain(product(b, d)).chain([op(BinaryOp::Sub)]));
                self.emit(product(a, d).into_iter().chain(product(b, c)).chain([op(BinaryOp::Add)]));
            }
            TermKind::Math(Math::Conj, args) => {
                self.push(&args[0]);
                self.emit([negate()]);
            }
            TermKind::Binary(op, left, right) => {
                self.import(HostOperation::Operator(*op), &[left.clone(), right.clone()], &term.dtype);
            }
            TermKind::Math(function, args) => {
                self.import(HostOperation::Function(*function), args, &term.dtype)
            }
            _ => {}
        }
    }

    /// Has the host compute an operation in double precision.
    pub fn import(&mut self, operation: HostOperation, args: &[Term], result: &Dtype) {
        let is_complex = |dtype: &Dtype| dtype.as_scalar().is_some_and(Scalar::is_complex);
        let (double, wanted): (_, &[Wanted]) = match is_complex(&args[0].dtype) {
            true if is_complex(result) => (Scalar::C128, &[Wanted::RealPart, Wanted::ImaginaryPart]),
            true => (Scalar::C128, &[Wanted::RealPart]),
            false => (Scalar::F64, &[Wanted::Real]),
        };
        let held: Vec<_> = args.iter().flat_map(|arg| self.spill(&cast(arg.clone(), double))).collect();
        for wanted in wanted {
            self.emit([I32Const(super::host::code(operation, *wanted))]);
            self.emit(
                (0..4).map(|at| held.get(at).map_or(float(0.0, Scalar::F64), |local| LocalGet(*local))),
            );
            self.emit([Call(super::MATH)]);
            self.convert(Scalar::F64, result.as_scalar().map_or(Scalar::F64, Scalar::real));
        }
    }
}
