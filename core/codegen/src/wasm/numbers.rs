//! Terms that give one integer, float or bool. An integer narrower than 32 bits is held extended, and a
//! 16-bit float by its bits.

use ir::kernel::{BinaryOp, NumberClass, Precision, Scalar, UnaryOp};
use ir::typed::{Math, Term, TermKind};
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::{BlockType, ValType};

use super::function::FunctionWriter;
use super::host::HostOperation;
use crate::terms::fold::{cast, int_of};

pub(super) type Opcode = Instruction<'static>;

pub(super) fn kind_of(scalar: Scalar) -> ValType {
    match scalar.precision() {
        Some(Precision::Single) => ValType::F32,
        Some(Precision::Double) => ValType::F64,
        None if scalar.bytes() == 8 => ValType::I64,
        Some(Precision::Half | Precision::Brain) | None => ValType::I32,
    }
}

/// The first for a type of up to 32 bits, and the second for one of 64.
pub(super) fn pick(scalar: Scalar, narrow: Opcode, wide: Opcode) -> Opcode {
    if scalar.bytes() <= 4 { narrow } else { wide }
}

pub(super) fn float(value: f64, scalar: Scalar) -> Opcode {
    match scalar.precision() {
        Some(precision) if scalar.is_half() => I32Const(precision.encode(value) as i32),
        _ => pick(scalar, F32Const((value as f32).into()), F64Const(value.into())),
    }
}

fn integer(value: i128, scalar: Scalar) -> Opcode {
    pick(scalar, I32Const(value as i32), I64Const(value as i64))
}

/// The one instruction for an operator. On integers, `FloorDiv` and `Mod` truncate.
pub(super) fn arithmetic(op: BinaryOp, scalar: Scalar) -> Opcode {
    use BinaryOp::*;
    let (narrow, wide) = match (op, scalar.is_float(), scalar.is_signed()) {
        (Add, true, _) => (F32Add, F64Add),
        (Sub, true, _) => (F32Sub, F64Sub),
        (Mul, true, _) => (F32Mul, F64Mul),
        (Div, ..) => (F32Div, F64Div),
        (Eq, true, _) => (F32Eq, F64Eq),
        (Ne, true, _) => (F32Ne, F64Ne),
        (Lt, true, _) => (F32Lt, F64Lt),
        (Le, true, _) => (F32Le, F64Le),
        (Gt, true, _) => (F32Gt, F64Gt),
        (Ge, true, _) => (F32Ge, F64Ge),
        (Add, ..) => (I32Add, I64Add),
        (Sub, ..) => (I32Sub, I64Sub),
        (Mul | Pow, ..) => (I32Mul, I64Mul),
        (FloorDiv, _, true) => (I32DivS, I64DivS),
        (FloorDiv, ..) => (I32DivU, I64DivU),
        (Mod, _, true) => (I32RemS, I64RemS),
        (Mod, ..) => (I32RemU, I64RemU),
        (Shl, ..) => (I32Shl, I64Shl),
        (Shr, _, true) => (I32ShrS, I64ShrS),
        (Shr, ..) => (I32ShrU, I64ShrU),
        (BitAnd | And, ..) => (I32And, I64And),
        (BitOr | Or, ..) => (I32Or, I64Or),
        (BitXor, ..) => (I32Xor, I64Xor),
        (Eq, ..) => (I32Eq, I64Eq),
        (Ne, ..) => (I32Ne, I64Ne),
        (Lt, _, true) => (I32LtS, I64LtS),
        (Lt, ..) => (I32LtU, I64LtU),
        (Le, _, true) => (I32LeS, I64LeS),
        (Le, ..) => (I32LeU, I64LeU),
        (Gt, _, true) => (I32GtS, I64GtS),
        (Gt, ..) => (I32GtU, I64GtU),
        (Ge, _, true) => (I32GeS, I64GeS),
        (Ge, ..) => (I32GeU, I64GeU),
    };
    pick(scalar, narrow, wide)
}

impl FunctionWriter {
    pub fn number(&mut self, term: &Term, scalar: Scalar) {
        match term.kind() {
            TermKind::Int(value) => self.emit([integer(*value, scalar)]),
            TermKind::Float(value) => self.emit([float(*value, scalar)]),
            TermKind::Unary(op, operand) => {
                self.push(operand);
                match op {
                    UnaryOp::Not => self.emit([I32Eqz]),
                    UnaryOp::Neg if scalar.is_float() => self.emit([pick(scalar, F32Neg, F64Neg)]),
                    UnaryOp::Neg => self.emit([integer(-1, scalar), arithmetic(BinaryOp::Mul, scalar)]),
                    UnaryOp::BitNot => self.emit([integer(-1, scalar), arithmetic(BinaryOp::BitXor, scalar)]),
                }
            }
            TermKind::Binary(op, left, right) => self.binary(*op, left, right),
            TermKind::Cast(operand) => {
                self.push(operand);
                self.convert(operand.dtype.as_scalar().unwrap_or(scalar), scalar);
            }
            TermKind::Math(function, args) => self.function(*function, args, scalar),
            _ => {}
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Term, right: &Term) {
        use BinaryOp::*;
        let scalar = left.dtype.as_scalar().unwrap_or(Scalar::I32);
        match op {
            Eq | Ne if scalar.is_complex() => {
                let ((a, b), (c, d)) = (self.parts(left), self.parts(right));
                let compare = |x, y| [LocalGet(x), LocalGet(y), arithmetic(op, scalar.real())];
                self.emit(compare(a, c).into_iter().chain(compare(b, d)));
                self.emit([if op == Eq { I32And } else { I32Or }]);
            }
            And | Or => {
                self.push(left);
                self.emit(
                    (op == Or).then_some(I32Eqz).into_iter().chain([If(BlockType::Result(ValType::I32))]),
                );
                self.push(right);
                self.emit([Else, I32Const((op == Or).into()), End]);
            }
            Pow if scalar.is_float() && int_of(right) == Some(2) => {
                let base = self.spill(left)[0];
                self.emit([LocalGet(base), LocalGet(base), arithmetic(Mul, scalar)]);
            }
            Mod | Pow if scalar.is_float() => {
                self.import(HostOperation::Operator(op), &[left.clone(), right.clone()], &left.dtype);
            }
            FloorDiv | Mod => self.floored(op, left, right, scalar),
            Pow => self.power(left, &cast(right.clone(), scalar), scalar),
            _ => {
                self.push(left);
                self.push(&cast(right.clone(), scalar));
                self.emit([arithmetic(op, scalar)]);
            }
        }
    }

    /// Python's `//` or `%`. The instructions trap on a divisor of 0, and can on one of -1; a product serves there.
    fn floored(&mut self, op: BinaryOp, left: &Term, right: &Term, scalar: Scalar) {
        use BinaryOp::*;
        let (a, b) = (self.spill(left)[0], self.spill(right)[0]);
        let (with, constant) = (|op| arithmetic(op, scalar), |value| integer(value, scalar));
        let result = BlockType::Result(kind_of(scalar));
        self.emit([LocalGet(b), constant(scalar.is_signed().into()), with(Add)]);
        self.emit([constant(scalar.is_signed().into()), pick(scalar, I32LeU, I64LeU), If(result)]);
        self.emit([LocalGet(a), if op == Mod { constant(0) } else { LocalGet(b) }, with(Mul), Else]);
        self.emit([LocalGet(a), LocalGet(b), with(op)]);
        if scalar.is_signed() {
            // Truncation has rounded up if there is a remainder and the signs differ.
            self.emit([if op == Mod { LocalGet(b) } else { constant(-1) }, constant(0)]);
            self.emit([LocalGet(a), LocalGet(b), with(Mod), constant(0), with(Ne)]);
            self.emit([
                LocalGet(a),
                LocalGet(b),
                with(BitXor),
                constant(0),
                with(Lt),
                I32And,
                Select,
                with(Add),
            ]);
        }
        self.emit([End]);
    }

    /// By squaring. A negative power truncates to 0, unless the base is 1 or -1.
    fn power(&mut self, base: &Term, exponent: &Term, scalar: Scalar) {
        use BinaryOp::*;
        let (base, rest) = (self.spill(base)[0], self.spill(exponent)[0]);
        let (with, constant) = (|op| arithmetic(op, scalar), |value| integer(value, scalar));
        let result = self.scratch(kind_of(scalar));
        self.emit([constant(1), constant(0), LocalGet(rest), constant(0), with(Ge)]);
        self.emit([
            LocalGet(base),
            constant(1),
            with(Eq),
            LocalGet(base),
            constant(-1),
            with(Eq),
            I32Or,
            I32Or,
        ]);
        self.emit([Select, LocalSet(result), Loop(BlockType::Empty)]);
        self.emit([
            LocalGet(base),
            constant(1),
            LocalGet(rest),
            constant(1),
            with(BitAnd),
            constant(0),
            with(Ne),
        ]);
        self.emit([Select, LocalGet(result), with(Mul), LocalSet(result)]);
        self.emit([LocalGet(base), LocalGet(base), with(Mul), LocalSet(base)]);
        self.emit([LocalGet(rest), constant(1), pick(scalar, I32ShrU, I64ShrU), LocalTee(rest)]);
        self.emit([constant(0), with(Ne), BrIf(0), End, LocalGet(result)]);
    }

    /// Converts the number on the stack. A float that is out of an integer's range saturates.
    pub fn convert(&mut self, from: Scalar, to: Scalar) {
        use ValType::{F32, F64, I32, I64};
        if from.is_half() || to.is_half() {
            return self.convert_half(from, to);
        }
        let by_sign =
            |scalar: Scalar, signed, unsigned| Some(if scalar.is_signed() { signed } else { unsigned });
        self.emit(match (kind_of(from), kind_of(to)) {
            (I32, I64) => by_sign(from, I64ExtendI32S, I64ExtendI32U),
            (I32, F32) => by_sign(from, F32ConvertI32S, F32ConvertI32U),
            (I32, F64) => by_sign(from, F64ConvertI32S, F64ConvertI32U),
            (I64, F32) => by_sign(from, F32ConvertI64S, F32ConvertI64U),
            (I64, F64) => by_sign(from, F64ConvertI64S, F64ConvertI64U),
            (F32, I32) => by_sign(to, I32TruncSatF32S, I32TruncSatF32U),
            (F64, I32) => by_sign(to, I32TruncSatF64S, I32TruncSatF64U),
            (F32, I64) => by_sign(to, I64TruncSatF32S, I64TruncSatF32U),
            (F64, I64) => by_sign(to, I64TruncSatF64S, I64TruncSatF64U),
            (I64, I32) => Some(I32WrapI64),
            (F32, F64) => Some(F64PromoteF32),
            (F64, F32) => Some(F32DemoteF64),
            _ => None,
        });
        match to.class() {
            NumberClass::Signed if to.bytes() < 4 => {
                self.emit([if to.bytes() == 1 { I32Extend8S } else { I32Extend16S }])
            }
            NumberClass::Unsigned if to.bytes() < 4 => self.emit([I32Const(to.range().1 as i32), I32And]),
            NumberClass::Truth | NumberClass::Signed | NumberClass::Unsigned => {}
            NumberClass::Float(_) | NumberClass::Complex(_) => {}
        }
    }

    fn function(&mut self, function: Math, args: &[Term], scalar: Scalar) {
        use BinaryOp::{FloorDiv, Ge, Le, Mod, Ne, Sub};
        let is_complex = args[0].dtype.as_scalar().is_some_and(Scalar::is_complex);
        let instruction = match function {
            Math::Real | Math::Imag if is_complex => {
                let (re, im) = self.parts(&args[0]);
                return self.emit([LocalGet(if function == Math::Real { re } else { im })]);
            }
            _ if is_complex => return self.import(HostOperation::Function(function), args, &scalar.into()),
            Math::Min | Math::Max => {
                let (a, b) = (self.spill(&args[0])[0], self.spill(&args[1])[0]);
                let order = arithmetic(if function == Math::Min { Le } else { Ge }, scalar);
                self.emit([LocalGet(a), LocalGet(b), LocalGet(a), LocalGet(b), order]);
                if scalar.is_float() {
                    // As in C, a number is preferred to NaN.
                    self.emit([LocalGet(b), LocalGet(b), arithmetic(Ne, scalar), I32Or]);
                }
                return self.emit([Select]);
            }
            Math::Abs if scalar.is_integer() => {
                let (a, zero) = (self.spill(&args[0])[0], integer(0, scalar));
                self.emit([LocalGet(a), zero.clone(), LocalGet(a), arithmetic(Sub, scalar)]);
                return self.emit([LocalGet(a), zero, arithmetic(Ge, scalar), Select]);
            }
            Math::Quotient => arithmetic(FloorDiv, scalar),
            Math::Remainder => arithmetic(Mod, scalar),
            Math::Abs => pick(scalar, F32Abs, F64Abs),
            Math::Sqrt => pick(scalar, F32Sqrt, F64Sqrt),
            Math::Floor => pick(scalar, F32Floor, F64Floor),
            Math::Ceil => pick(scalar, F32Ceil, F64Ceil),
            Math::Trunc => pick(scalar, F32Trunc, F64Trunc),
            Math::Rint => pick(scalar, F32Nearest, F64Nearest),
            Math::Copysign => pick(scalar, F32Copysign, F64Copysign),
            Math::Rsqrt => {
                self.emit([float(1.0, scalar)]);
                self.function(Math::Sqrt, args, scalar);
                return self.emit([arithmetic(BinaryOp::Div, scalar)]);
            }
            _ => return self.import(HostOperation::Function(function), args, &scalar.into()),
        };
        args.iter().for_each(|arg| self.push(arg));
        self.emit([instruction]);
    }
}
