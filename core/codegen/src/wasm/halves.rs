//! Conversions from and to 16-bit floats, by the methods of `library/halves.c`.

use ir::kernel::Scalar;
use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;

use super::function::FunctionWriter;
use super::numbers::float;

const INFINITY: i32 = 0x7f80_0000;

impl FunctionWriter {
    /// Converts the number on the stack.
    pub fn convert_half(&mut self, from: Scalar, to: Scalar) {
        match (from, to) {
            (Scalar::F16, _) => self.widen_f16(),
            (Scalar::BF16, _) => self.emit([I32Const(16), I32Shl, F32ReinterpretI32]),
            _ => {
                if from == Scalar::F64 {
                    self.round_to_odd();
                } else {
                    self.emit([I32ReinterpretF32]);
                }
                self.round_bits(to);
            }
        }
    }

    fn widen_f16(&mut self) {
        let [bits, size] = [(); 2].map(|()| self.scratch(ValType::I32));
        self.emit([LocalTee(bits), I32Const(0x7fff), I32And, LocalTee(size)]);
        self.emit([F32ConvertI32U, float(1.0 / f64::from(1 << 24), Scalar::F32), F32Mul, I32ReinterpretF32]);
        self.emit([LocalGet(size), I32Const(13), I32Shl, I32Const(0x3800_0000), I32Const(0x7000_0000)]);
        self.emit([LocalGet(size), I32Const(0x7c00), I32LtU, Select, I32Add]);
        self.emit([LocalGet(size), I32Const(0x400), I32LtU, Select]);
        self.emit([LocalGet(bits), I32Const(15), I32ShrU, I32Const(31), I32Shl, I32Or, F32ReinterpretI32]);
    }

    /// From a float64 to the bits of a float32 whose last bit tells whether any were lost.
    fn round_to_odd(&mut self) {
        let [exact, cut] = [(); 2].map(|()| self.scratch(ValType::F64));
        self.emit([LocalTee(exact), F32DemoteF64, I32ReinterpretF32]);
        self.emit([LocalGet(exact), F32DemoteF64, F64PromoteF32, LocalTee(cut)]);
        self.emit([F64Abs, LocalGet(exact), F64Abs, F64Gt, I32Sub]);
        self.emit([LocalGet(cut), LocalGet(exact), F64Ne, I32Or]);
    }

    /// From the bits of a float32 to those of the nearest 16-bit float.
    fn round_bits(&mut self, half: Scalar) {
        let [bits, size] = [(); 2].map(|()| self.scratch(ValType::I32));
        let (dropped, rebias, nan) =
            if half == Scalar::F16 { (13, 0x3800_0000, 0x7e00) } else { (16, 0, 0x7fc0) };
        // Replaces the result so far, unless the size passes a test.
        let unless = |test, limit| [LocalGet(size), I32Const(limit), test, Select];
        self.emit([LocalTee(bits), I32Const(i32::MAX), I32And, LocalTee(size)]);
        self.emit([I32Const((1 << (dropped - 1)) - 1 - rebias), I32Add]);
        self.emit([LocalGet(size), I32Const(dropped), I32ShrU, I32Const(1), I32And, I32Add]);
        self.emit([I32Const(dropped), I32ShrU]);
        if half == Scalar::F16 {
            self.emit([
                LocalGet(size),
                F32ReinterpretI32,
                float(0.5, Scalar::F32),
                F32Add,
                I32ReinterpretF32,
            ]);
            self.emit([I32Const(0x3f00_0000), I32Sub].into_iter().chain(unless(I32GeU, 0x3880_0000)));
            self.emit([I32Const(0x7c00)].into_iter().chain(unless(I32LtU, 0x4780_0000)));
        }
        self.emit([I32Const(nan)].into_iter().chain(unless(I32LeU, INFINITY)));
        self.emit([LocalGet(bits), I32Const(31), I32ShrU, I32Const(15), I32Shl, I32Or]);
    }
}
