//! Statements.

use base::Name;
use ir::kernel::{BinaryOp, Dialect, Dtype};
use ir::typed::{Place, Term, TermKind};

use super::Emitter;
use super::spelt::{Tightness, operator};
use crate::program::{Sharing, Stmt, Unrolling};
use crate::terms::fold::int_of;

impl Emitter<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        let span = self.out.span;
        block.iter().for_each(|stmt| self.statement(stmt));
        self.out.span = span;
    }

    fn statement(&mut self, stmt: &Stmt) {
        self.out.span = stmt.span();
        match stmt {
            Stmt::Store { place, value, .. } => self.store(place, value),
            Stmt::Atomic { place, value, result, .. } => self.swap_loop(place, value, result.as_ref()),
            Stmt::Fetch { place, operation, operand, result, .. } => {
                self.fetch(place, *operation, operand, result.as_ref())
            }
            Stmt::Copy { place, value, .. } => self.start_copy(place, value),
            Stmt::Await { pending, .. } => self.await_copies(*pending),
            Stmt::Let { name, value, .. } => {
                let text = self.term(value).text;
                self.bind(name, &value.dtype, &text);
            }
            Stmt::Declare { name, value, .. } => {
                let (keyword, name) = (self.variable_keyword(&value.dtype), self.names.variable(name));
                let line = format!("{keyword} {name} = {};", self.term(value));
                self.out.line(line);
            }
            Stmt::For { var, start, end, step, unrolling, body, .. } => {
                self.unroll(*unrolling, int_of(start).and(int_of(end)).is_some());
                self.open_loop(var, start, end, *step);
                self.block(body);
                self.out.close("}");
            }
            Stmt::If { condition, then, otherwise, .. } => self.conditional(condition, then, otherwise),
            Stmt::Shuffle { name, value, source, .. } => self.shuffle(name, value, source),
            Stmt::Barrier { is_narrow: true, .. } if self.dialect == Dialect::Cuda => {
                self.out.line("__syncwarp();")
            }
            Stmt::Barrier { global, .. } => self.barrier(*global),
            Stmt::Unit { operation, operands, .. } => self.unit(operation, operands),
            Stmt::Comment(text) => self.out.line(format!("// {text}")),
        }
    }

    /// What starts the declaration of a variable that is given a value.
    fn variable_keyword(&mut self, dtype: &Dtype) -> String {
        if self.dialect == Dialect::Wgsl { "var".into() } else { self.value_type(dtype) }
    }

    /// Declares a constant.
    pub(super) fn bind(&mut self, name: &Name, dtype: &Dtype, value: &str) {
        let name = self.names.variable(name);
        let keyword = if self.dialect == Dialect::Wgsl {
            "let".into()
        } else {
            format!("const {}", self.value_type(dtype))
        };
        self.out.line(format!("{keyword} {name} = {value};"));
    }

    pub(super) fn store(&mut self, place: &Place, value: &Term) {
        let mut target = self.place(place);
        let is_unaligned = self.is_unaligned(place, &value.dtype);
        if is_unaligned && self.is_extended(&value.dtype) {
            target = self.as_vector(place, &target, &value.dtype);
        }
        let line = if self.allocation(place).sharing == Sharing::Message {
            self.message(place, Some(value)) + ";"
        } else if self.is_atomic(place) {
            self.atomic_store(&target, value)
        } else if self.is_f16(place) {
            format!("{target} = {};", self.as_f16(value))
        } else if is_unaligned && self.dialect == Dialect::OpenCl {
            format!("vstore{}({}, 0, &{target});", value.dtype.lanes(), self.term(value))
        } else if let Some((symbol, operand)) = self.update(place, value) {
            format!("{target} {symbol}= {};", self.term(&operand))
        } else if self.is_stored(place) {
            format!("{target} = {};", self.stored(value))
        } else {
            format!("{target} = {};", self.term(value))
        };
        self.out.line(line);
    }

    /// The operator and the operand, if a store can be written as `x += y` is.
    fn update(&self, place: &Place, value: &Term) -> Option<(&'static str, Term)> {
        use BinaryOp::*;
        let TermKind::Binary(op @ (Add | Sub | Mul | Div | BitAnd | BitOr | BitXor), left, right) =
            value.kind()
        else {
            return None;
        };
        if self.divides_by_zero(value) {
            return None;
        }
        let is_place = |term: &Term| matches!(term.kind(), TermKind::Load(loaded) if loaded == place);
        let [left, right] = self.infix_operands(*op, left, right)?;
        is_place(&left).then(|| (operator(*op).0, right.into_owned()))
    }

    pub(super) fn open_loop(&mut self, var: &Name, start: &Term, end: &Term, step: u32) {
        let (var, start, end) =
            (self.names.variable(var), self.index(start), self.index(end).at(Tightness::Sum));
        let next = match step {
            1 if self.dialect == Dialect::Wgsl => format!("{var}++"),
            1 => format!("++{var}"),
            _ => format!("{var} += {step}"),
        };
        let keyword = self.variable_keyword(&Dtype::I32);
        self.preamble.has_loops = true;
        self.out.open(format!("for ({keyword} {var} = {start}; {var} < {end}; {next}) {{"));
    }

    /// OpenCL compilers warn if they are told to unroll wholly a loop whose length they cannot know.
    fn unroll(&mut self, unrolling: Unrolling, fixed_length: bool) {
        match (self.dialect, unrolling) {
            (Dialect::OpenCl | Dialect::Cuda, Unrolling::By(factor)) => {
                self.out.line(format!("#pragma unroll {factor}"))
            }
            (Dialect::OpenCl | Dialect::Cuda, Unrolling::Whole) if fixed_length => {
                self.out.line("#pragma unroll")
            }
            (Dialect::C, Unrolling::By(factor @ ..65535)) => {
                self.out.line(format!("#pragma GCC unroll {factor}"))
            }
            (Dialect::C | Dialect::OpenCl | Dialect::Cuda | Dialect::Wgsl, _) => {}
        }
    }

    fn conditional(&mut self, condition: &Term, then: &[Stmt], mut otherwise: &[Stmt]) {
        let condition = self.term(condition);
        self.out.open(format!("if ({condition}) {{"));
        self.block(then);
        while let [Stmt::If { condition, then, otherwise: rest, span }] = otherwise {
            let condition = self.term(condition);
            self.out.span = *span;
            self.out.reopen(&format!("}} else if ({condition}) {{"));
            self.block(then);
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.out.reopen("} else {");
            self.block(otherwise);
        }
        self.out.close("}");
    }

    fn barrier(&mut self, global: bool) {
        let calls: &[&str] = match (self.dialect, global) {
            (Dialect::OpenCl, false) => &["barrier(CLK_LOCAL_MEM_FENCE);"],
            (Dialect::OpenCl, true) => &["barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"],
            (Dialect::Wgsl, false) => &["workgroupBarrier();"],
            (Dialect::Wgsl, true) => &["storageBarrier();", "workgroupBarrier();"],
            (Dialect::Cuda, _) => &["__syncthreads();"],
            (Dialect::C, _) => &[],
        };
        calls.iter().for_each(|call| self.out.line(call));
    }
}
