//! Atomic updates: the target's own operation where there is one, else a loop of compare-and-swap.

use base::{Cause, Diagnostic, Name, Result};
use ir::Target;
use ir::kernel::{BinaryOp, Dtype, Scalar, Space};
use ir::typed::{Math, Place, Term, TermKind};

use super::Printer;
use super::types::unsigned;
use crate::lower::Memory;

impl Printer<'_> {
    pub(super) fn atomic(&mut self, place: &Place, old: &Name, value: &Term, keeps_old: bool) -> Result<()> {
        let scalar = self.atomic_type(place, &value.dtype)?;
        let target = self.place(place);
        if !keeps_old {
            self.names.alias(old, "old.");
        }
        self.old = (!keeps_old).then_some(*old);
        let native = native_form(old, value)
            .and_then(|(operation, operand)| Some((self.native_atomic(operation, scalar)?, operand)));
        match native {
            Some((function, operand)) => {
                let call = format!("{function}(&{target}, {})", self.term(operand));
                if keeps_old { self.bind(old, &value.dtype, &call) } else { self.out.line(call + ";") }
            }
            None if self.is_wgsl() => self.wgsl_swap_loop(&target, old, value),
            None => self.c_swap_loop(place, &target, old, value, scalar),
        }
        Ok(())
    }

    fn atomic_type(&self, place: &Place, dtype: &Dtype) -> Result<Scalar> {
        let whole = self.memories[&place.variable].0.dtype.as_scalar().is_some();
        let supported = |scalar: &Scalar| match self.target {
            Target::Wgsl => whole && (scalar.is_integer() || scalar.is_float()),
            _ => matches!(scalar.bytes(), 4 | 8) && !(scalar.is_complex() && self.target == Target::Cuda),
        };
        dtype.as_scalar().filter(supported).ok_or_else(|| {
            let message = format!("this target cannot update the {dtype} in `{}` atomically", place.variable);
            let hint = "use a plain array of 32-bit integers or floats";
            Diagnostic::error(self.out.span, message).because(Cause::Target).hint(hint)
        })
    }

    fn native_atomic(&mut self, operation: &str, scalar: Scalar) -> Option<String> {
        use Scalar::*;
        match (self.target, scalar, operation) {
            (Target::OpenCl, I32 | U32, _) => Some(format!("atomic_{}", operation.to_lowercase())),
            (Target::OpenCl, I64 | U64, "Add" | "Sub") => {
                self.preamble.directives.insert(INT64_ATOMICS);
                Some(format!("atom_{}", operation.to_lowercase()))
            }
            (Target::Cuda, I32 | U32, _) | (Target::Cuda, U64 | F32 | F64, "Add") => {
                Some(format!("atomic{operation}"))
            }
            (Target::Wgsl, I32 | U32 | I64 | U64, _) => Some(format!("atomic{operation}")),
            _ => None,
        }
    }

    fn c_swap_loop(&mut self, place: &Place, target: &str, old: &Name, value: &Term, scalar: Scalar) {
        let [cell, seen, expected] =
            ["cell.", "seen.", "expected."].map(|name| self.names.variable(&name.into()));
        let word = unsigned(scalar);
        let memory = self.memories[&place.variable].0.clone();
        let (pointer, word_type) = (self.pointer_to(&memory, &word.into()), self.scalar_type(word));
        let (add, swap) = match (self.target, word) {
            (Target::OpenCl, Scalar::U32) => ("atomic_add", "atomic_cmpxchg"),
            (Target::OpenCl, _) => {
                self.preamble.directives.insert(INT64_ATOMICS);
                ("atom_add", "atom_cmpxchg")
            }
            _ => ("atomicAdd", "atomicCAS"),
        };
        let zero = self.integer(0, word);
        self.out.open("{");
        self.out.line("// Retry until no other update comes between the read and the write.");
        self.out.line(format!("{pointer}{cell} = ({pointer})&{target};"));
        self.out.line(format!("{word_type} {seen} = {add}({cell}, {zero}), {expected};"));
        self.out.open("do {");
        self.out.line(format!("{expected} = {seen};"));
        if mentions(value, old) {
            let content = self.reinterpret(&expected, word, scalar);
            self.bind(old, &value.dtype, &content);
        }
        let new = self.term(value).to_string();
        let new = self.reinterpret(&new, scalar, word);
        self.out.line(format!("{seen} = {swap}({cell}, {expected}, {new});"));
        self.out.close(&format!("}} while ({seen} != {expected});"));
        self.out.close("}");
    }

    fn wgsl_swap_loop(&mut self, target: &str, old: &Name, value: &Term) {
        let [seen, wanted] = ["seen.", "wanted."].map(|name| self.names.variable(&name.into()));
        self.out.line("// Retry until no other update comes between the read and the write.");
        self.out.open("loop {");
        self.out.line(format!("let {seen} = atomicLoad(&{target});"));
        self.bind(old, &value.dtype, &from_word(seen.clone(), &value.dtype));
        let new = self.word_of(value);
        self.out.line(format!("let {wanted} = {new};"));
        self.out.open(format!("if (atomicCompareExchangeWeak(&{target}, {seen}, {wanted}).exchanged) {{"));
        self.out.line("break;");
        self.out.close("}");
        self.out.close("}");
    }

    /// The same bits as another type.
    fn reinterpret(&mut self, text: &str, from: Scalar, to: Scalar) -> String {
        let name = self.scalar_type(to);
        match (self.target, from, to) {
            _ if from == to => text.into(),
            (Target::OpenCl, ..) => format!("as_{name}({text})"),
            (_, Scalar::F32, _) => format!("__float_as_uint({text})"),
            (_, _, Scalar::F32) => format!("__uint_as_float({text})"),
            (_, Scalar::F64, _) => format!("({name})__double_as_longlong({text})"),
            (_, _, Scalar::F64) => format!("__longlong_as_double((long long){text})"),
            _ => format!("({name})({text})"),
        }
    }

    /// WGSL reaches an atomic memory only through functions, and keeps a float there as its bits.
    pub(super) fn is_atomic(&self, place: &Place) -> bool {
        let memory = &self.memories[&place.variable].0;
        self.is_wgsl() && is_shared_atomic(memory)
    }

    pub(super) fn atomic_load(&self, target: &str, dtype: &Dtype) -> String {
        from_word(format!("atomicLoad(&{target})"), dtype)
    }

    pub(super) fn atomic_store(&mut self, target: &str, value: &Term) -> String {
        format!("atomicStore(&{target}, {});", self.word_of(value))
    }

    fn word_of(&mut self, value: &Term) -> String {
        let text = self.stored(value);
        if is_float(&value.dtype) { format!("bitcast<u32>({text})") } else { text }
    }
}

const INT64_ATOMICS: &str = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable";

pub(super) fn is_shared_atomic(memory: &Memory) -> bool {
    memory.atomic && memory.space != Space::Private
}

fn is_float(dtype: &Dtype) -> bool {
    dtype.as_scalar().is_some_and(Scalar::is_float)
}

fn from_word(text: String, dtype: &Dtype) -> String {
    if is_float(dtype) { format!("bitcast<f32>({text})") } else { text }
}

fn mentions(term: &Term, name: &Name) -> bool {
    term.any(&|part| matches!(part.kind(), TermKind::Var(used) if used == name))
}

/// The operation and the operand, if the value is one operation on the old content.
fn native_form<'a>(old: &Name, value: &'a Term) -> Option<(&'static str, &'a Term)> {
    let operation = match value.kind() {
        TermKind::Binary(BinaryOp::Add, ..) => "Add",
        TermKind::Binary(BinaryOp::Sub, ..) => "Sub",
        TermKind::Binary(BinaryOp::BitAnd, ..) => "And",
        TermKind::Binary(BinaryOp::BitOr, ..) => "Or",
        TermKind::Binary(BinaryOp::BitXor, ..) => "Xor",
        TermKind::Math(Math::Min, _) => "Min",
        TermKind::Math(Math::Max, _) => "Max",
        _ => return None,
    };
    let is_old = |term: &Term| matches!(term.kind(), TermKind::Var(name) if name == old);
    let operand = match value.children()[..] {
        [left, right] if is_old(left) => right,
        [left, right] if is_old(right) && operation != "Sub" => left,
        _ => return None,
    };
    (!mentions(operand, old)).then_some((operation, operand))
}
