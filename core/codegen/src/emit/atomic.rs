//! Atomic updates: one instruction, or a loop of compare-and-swap.

use base::Name;
use ir::AtomicOp;
use ir::kernel::{Dialect, Dtype, NumberClass, Precision, Scalar};
use ir::typed::{Place, Term};

use super::Emitter;
use super::names::Identifier;
use crate::program::{Sharing, Stmt};

const RETRY: &str = "// Retry until no other update comes between the read and the write.";

impl Emitter<'_> {
    pub(super) fn fetch(
        &mut self,
        place: &Place,
        operation: AtomicOp,
        operand: &Term,
        result: Option<&Name>,
    ) {
        if self.dialect == Dialect::C {
            let result = self.declare_result(result, &operand.dtype);
            return self.openmp_atomic(place, operation, operand, result);
        }
        let target = self.place(place);
        let function = self.atomic_function(&format!("{operation:?}"), operand.dtype.bytes());
        let call = format!("{function}(&{target}, {})", self.term(operand));
        match result {
            Some(name) => self.bind(name, &operand.dtype, &call),
            None => self.out.line(call + ";"),
        }
    }

    /// Declares the variable that takes the old content from within a block.
    fn declare_result(&mut self, result: Option<&Name>, dtype: &Dtype) -> Option<Identifier> {
        let (name, dtype) = (self.names.variable(result?), self.value_type(dtype));
        self.out.line(match self.dialect {
            Dialect::Wgsl => format!("var {name}: {dtype};"),
            Dialect::C | Dialect::OpenCl | Dialect::Cuda => format!("{dtype} {name};"),
        });
        Some(name)
    }

    /// Binds [`Stmt::old`] for the new value, if that needs it, and sets the result.
    pub(super) fn take_old(&mut self, content: &str, value: &Term, result: Option<Identifier>) {
        if value.mentions(&Stmt::old()) {
            self.bind(&Stmt::old(), &value.dtype, content);
        }
        result.into_iter().for_each(|result| self.out.line(format!("{result} = {content};")));
    }

    pub(super) fn swap_loop(&mut self, place: &Place, value: &Term, result: Option<&Name>) {
        let (target, result) = (self.place(place), self.declare_result(result, &value.dtype));
        self.preamble.has_loops = true;
        match self.dialect {
            Dialect::C => self.openmp_critical(place, value, result),
            Dialect::OpenCl | Dialect::Cuda => self.c_swap_loop(place, &target, value, result),
            Dialect::Wgsl => self.wgsl_swap_loop(&target, value, result),
        }
    }

    /// `operation` is spelt as CUDA spells it.
    fn atomic_function(&mut self, operation: &str, bytes: usize) -> String {
        match self.dialect {
            Dialect::OpenCl => {
                self.preamble.extensions.extend((bytes == 8).then_some("cl_khr_int64_base_atomics"));
                let operation = if operation == "CAS" { "cmpxchg".into() } else { operation.to_lowercase() };
                format!("{}_{operation}", if bytes == 8 { "atom" } else { "atomic" })
            }
            Dialect::C | Dialect::Cuda | Dialect::Wgsl => format!("atomic{operation}"),
        }
    }

    fn c_swap_loop(&mut self, place: &Place, target: &str, value: &Term, result: Option<Identifier>) {
        let [cell, seen, expected] =
            ["cell.", "seen.", "expected."].map(|name| self.names.variable(&name.into()));
        let scalar = value.dtype.as_scalar().unwrap_or(Scalar::U32);
        let (word, array) = (scalar.unsigned(), self.allocation(place).clone());
        let (pointer, word_type) = (self.pointer_to(&array, &word.into()), self.scalar_type(word));
        let [add, swap] = ["Add", "CAS"].map(|operation| self.atomic_function(operation, word.bytes()));
        let zero = self.integer(0, word);
        self.out.open("{");
        self.out.line(RETRY);
        self.out.line(format!("{pointer}{cell} = ({pointer})&{target};"));
        self.out.line(format!("{word_type} {seen} = {add}({cell}, {zero}), {expected};"));
        self.out.open("do {");
        self.out.line(format!("{expected} = {seen};"));
        let content = self.reinterpret(&expected, word, scalar);
        self.take_old(&content, value, result);
        let new = self.term(value).text;
        let new = self.reinterpret(&new, scalar, word);
        self.out.line(format!("{seen} = {swap}({cell}, {expected}, {new});"));
        self.out.close(&format!("}} while ({seen} != {expected});"));
        self.out.close("}");
    }

    /// What was seen is carried in a variable. lavapipe would give a lane the constant of another's later pass.
    fn wgsl_swap_loop(&mut self, target: &str, value: &Term, result: Option<Identifier>) {
        let [seen, swap] = ["seen.", "swap."].map(|name| self.names.variable(&name.into()));
        let content = from_word(seen.to_string(), &value.dtype);
        self.out.open("{");
        self.out.line(RETRY);
        self.out.line(format!("var {seen} = atomicLoad(&{target});"));
        self.out.open("loop {");
        self.take_old(&content, value, None);
        let new = self.word_of(value);
        self.out.line(format!("let {swap} = atomicCompareExchangeWeak(&{target}, {seen}, {new});"));
        self.out.open(format!("if ({swap}.exchanged) {{"));
        self.out.line("break;");
        self.out.close("}");
        self.out.line(format!("{seen} = {swap}.old_value;"));
        self.out.close("}");
        result.into_iter().for_each(|result| self.out.line(format!("{result} = {content};")));
        self.out.close("}");
    }

    /// The same bits as another type, in OpenCL or CUDA.
    fn reinterpret(&mut self, text: &str, from: Scalar, to: Scalar) -> String {
        use NumberClass::Float;
        let name = self.scalar_type(to);
        match (from.class(), to.class()) {
            _ if from == to => text.into(),
            _ if self.dialect == Dialect::OpenCl => format!("as_{name}({text})"),
            (Float(Precision::Single), _) => format!("__float_as_uint({text})"),
            (Float(Precision::Double), _) => format!("({name})__double_as_longlong({text})"),
            (_, Float(Precision::Single)) => format!("__uint_as_float({text})"),
            (_, Float(Precision::Double)) => format!("__longlong_as_double((long long){text})"),
            _ => format!("({name})({text})"),
        }
    }

    /// WGSL reaches an atomic variable only through functions, and keeps a float there as its bits.
    pub(super) fn is_atomic(&self, place: &Place) -> bool {
        self.dialect == Dialect::Wgsl && self.allocation(place).sharing == Sharing::Atomic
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

fn is_float(dtype: &Dtype) -> bool {
    dtype.as_scalar().is_some_and(Scalar::is_float)
}

fn from_word(text: String, dtype: &Dtype) -> String {
    if is_float(dtype) { format!("bitcast<f32>({text})") } else { text }
}
