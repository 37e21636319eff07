//! Vectors as SIMD128 values. A longer vector is several of them, here called chunks.

use ir::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};
use ir::typed::{Math, Term, TermKind};
use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;

use super::function::FunctionWriter;
use super::numbers::{Opcode, kind_of};
use super::values::slots;
use crate::terms::fold::lane;

/// `None` for a type that is held lane by lane, or is no vector.
pub(super) fn lanes_per_chunk(dtype: &Dtype) -> Option<usize> {
    let Dtype::Vector(scalar, lanes) = dtype else { return None };
    let count = 16 / scalar.bytes();
    (count <= 4 && usize::from(*lanes) % count == 0).then_some(count)
}

/// One of the instructions for lanes of int32, int64, float32 and float64.
fn by_lanes<T>(scalar: Scalar, [i32x4, i64x2, f32x4, f64x2]: [T; 4]) -> T {
    match kind_of(scalar) {
        ValType::F32 => f32x4,
        ValType::F64 => f64x2,
        ValType::I64 => i64x2,
        ValType::I32 | ValType::V128 | ValType::Ref(_) => i32x4,
    }
}

pub(super) fn extract_lane(scalar: Scalar, lane: u8) -> Opcode {
    by_lanes(scalar, [I32x4ExtractLane, I64x2ExtractLane, F32x4ExtractLane, F64x2ExtractLane])(lane)
}

pub(super) fn replace_lane(scalar: Scalar, lane: u8) -> Opcode {
    by_lanes(scalar, [I32x4ReplaceLane, I64x2ReplaceLane, F32x4ReplaceLane, F64x2ReplaceLane])(lane)
}

impl FunctionWriter {
    pub fn chunk(&mut self, term: &Term, number: usize) {
        let slot = slots(&term.dtype)[number];
        let scalar = slot.scalar;
        let splat = by_lanes(scalar, [I32x4Splat, I64x2Splat, F32x4Splat, F64x2Splat]);
        match term.kind() {
            TermKind::Var(_) | TermKind::Load(_) | TermKind::Field(..) | TermKind::If { .. } => {
                let location = self.location_of(term);
                self.read_slot(&location, number, slot);
            }
            TermKind::Vector(lanes) if lanes.len() == 1 => {
                self.push(&lanes[0]);
                self.emit([splat]);
            }
            _ => match instruction(term, scalar) {
                Some(instruction) => {
                    term.children().into_iter().for_each(|operand| self.chunk(operand, number));
                    self.emit([instruction]);
                }
                None => {
                    let count = 16 / scalar.bytes();
                    for at in 0..count {
                        self.push(&lane(term, number * count + at));
                        self.emit([if at == 0 { splat.clone() } else { replace_lane(scalar, at as u8) }]);
                    }
                }
            },
        }
    }
}

/// The instruction that does a term's operation on whole chunks, if there is one.
fn instruction(term: &Term, scalar: Scalar) -> Option<Opcode> {
    Some(match (term.kind(), scalar) {
        (TermKind::Binary(op, ..), _) => return operator(*op, scalar),
        (TermKind::Unary(UnaryOp::Neg, _), _) => by_lanes(scalar, [I32x4Neg, I64x2Neg, F32x4Neg, F64x2Neg]),
        (TermKind::Unary(UnaryOp::BitNot, _), _) => V128Not,
        (TermKind::Math(Math::Abs, _), _) if !scalar.is_unsigned() => {
            by_lanes(scalar, [I32x4Abs, I64x2Abs, F32x4Abs, F64x2Abs])
        }
        (TermKind::Math(Math::Sqrt, _), Scalar::F32) => F32x4Sqrt,
        (TermKind::Math(Math::Sqrt, _), Scalar::F64) => F64x2Sqrt,
        (TermKind::Math(Math::Min, _), Scalar::I32) => I32x4MinS,
        (TermKind::Math(Math::Max, _), Scalar::I32) => I32x4MaxS,
        _ => return None,
    })
}

fn operator(op: BinaryOp, scalar: Scalar) -> Option<Opcode> {
    Some(match (op, scalar) {
        (BinaryOp::Add, _) => by_lanes(scalar, [I32x4Add, I64x2Add, F32x4Add, F64x2Add]),
        (BinaryOp::Sub, _) => by_lanes(scalar, [I32x4Sub, I64x2Sub, F32x4Sub, F64x2Sub]),
        (BinaryOp::Mul, _) => by_lanes(scalar, [I32x4Mul, I64x2Mul, F32x4Mul, F64x2Mul]),
        (BinaryOp::Div, Scalar::F32) => F32x4Div,
        (BinaryOp::Div, Scalar::F64) => F64x2Div,
        (BinaryOp::BitAnd, _) => V128And,
        (BinaryOp::BitOr, _) => V128Or,
        (BinaryOp::BitXor, _) => V128Xor,
        _ => return None,
    })
}
