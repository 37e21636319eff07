//! Statements and the declarations of temporaries.

use base::{Name, Result, Span};
use ir::Target;
use ir::kernel::{BinaryOp, Dtype, Space};
use ir::typed::{Place, Term, TermKind};

use super::Printer;
use super::terms::{Level, operator};
use crate::emit::fold::{int_of, lanes_of, literal};
use crate::emit::unaligned;
use crate::lower::{Hint, Memory, Stmt};

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) -> Result<()> {
        let (entered, span) = (self.scopes.enter(), self.out.span);
        let mut rest = block;
        while !rest.is_empty() {
            rest = self.statement(rest)?;
        }
        self.scopes.leave(entered);
        self.out.span = span;
        Ok(())
    }

    /// Prints the first of some statements, or several as one, and gives those that remain.
    fn statement<'s>(&mut self, block: &'s [Stmt]) -> Result<&'s [Stmt]> {
        let stmt = &block[0];
        self.out.span = match stmt {
            Stmt::Store { span, .. } | Stmt::Atomic { span, .. } | Stmt::Let { span, .. } => *span,
            Stmt::For { span, .. } | Stmt::If { span, .. } | Stmt::Barrier { span, .. } => *span,
            Stmt::Comment(_) => Span::NONE,
        };
        if let (Target::OpenCl, Some((first, vector))) = (self.target, unaligned::store(block))
            && self.is_run_of_scalars(first)
        {
            let (lanes, first, vector) = (lanes_of(&vector.dtype), self.place(first), self.term(vector));
            self.out.line(format!("vstore{lanes}({vector}, 0, &{first});"));
            return Ok(&block[lanes..]);
        }
        match stmt {
            Stmt::Store { place, value, .. } => self.store(place, value),
            Stmt::Atomic { place, old, value, keeps_old, .. } => {
                self.atomic(place, old, value, *keeps_old)?
            }
            Stmt::Let { name, value, .. } => {
                let text = self.term(value).to_string();
                self.bind(name, &value.dtype, &text);
            }
            Stmt::For { var, start, end, step, hint, body, .. } => {
                if let Hint::Unroll(factor) = hint {
                    self.unroll(*factor, int_of(start).and(int_of(end)).is_some());
                }
                self.open_loop(var, start, end, *step);
                self.block(body)?;
                self.out.close("}");
            }
            Stmt::If { condition, then, otherwise, .. } => self.conditional(condition, then, otherwise)?,
            Stmt::Barrier { global, .. } => self.barrier(*global),
            Stmt::Comment(text) => self.out.line(format!("// {text}")),
        }
        Ok(&block[1..])
    }

    /// Declares a constant.
    pub(super) fn bind(&mut self, name: &Name, dtype: &Dtype, value: &str) {
        let name = self.names.variable(name);
        let keyword = if self.is_wgsl() { "let".into() } else { format!("const {}", self.value_type(dtype)) };
        self.out.line(format!("{keyword} {name} = {value};"));
    }

    fn store(&mut self, place: &Place, value: &Term) {
        let target = self.place(place);
        let line = if self.is_atomic(place) {
            self.atomic_store(&target, value)
        } else if self.scopes.declares(place) {
            self.function_bytes += self.layout(&value.dtype).0;
            let keyword = if self.is_wgsl() { "var".into() } else { self.value_type(&value.dtype) };
            format!("{keyword} {target} = {};", self.term(value))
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
        let whole = value.dtype.as_scalar().is_some() || self.is_native_vector(value);
        if !whole || self.must_wrap(value) || self.divides_by_zero(value) {
            return None;
        }
        let is_place = |term: &Term| matches!(term.kind(), TermKind::Load(loaded) if loaded == place);
        let [left, right] = self.infix_operands(*op, left, right)?;
        let symbol = operator(*op).0;
        is_place(&left).then_some((symbol, right))
    }

    pub(super) fn open_loop(&mut self, var: &Name, start: &Term, end: &Term, step: u32) {
        let (var, start) = (self.names.variable(var), self.index(start));
        self.function_bytes += 4;
        self.in_index = true;
        let end = self.term(end).at(Level::Sum);
        self.in_index = false;
        let (keyword, next) = match step {
            1 if self.is_wgsl() => ("var", format!("{var}++")),
            1 => ("int", format!("++{var}")),
            _ => (if self.is_wgsl() { "var" } else { "int" }, format!("{var} += {step}")),
        };
        self.out.open(format!("for ({keyword} {var} = {start}; {var} < {end}; {next}) {{"));
    }

    /// OpenCL compilers warn if they are told to unroll wholly a loop whose length they cannot know.
    fn unroll(&mut self, factor: Option<u32>, fixed_length: bool) {
        match (self.target, factor) {
            (Target::OpenCl | Target::Cuda, Some(factor)) => {
                self.out.line(format!("#pragma unroll {factor}"))
            }
            (Target::OpenCl | Target::Cuda, None) if fixed_length => self.out.line("#pragma unroll"),
            (Target::C, Some(factor @ ..65535)) => self.out.line(format!("#pragma GCC unroll {factor}")),
            _ => {}
        }
    }

    fn conditional(&mut self, condition: &Term, then: &[Stmt], mut otherwise: &[Stmt]) -> Result<()> {
        let condition = self.term(condition);
        self.out.open(format!("if ({condition}) {{"));
        self.block(then)?;
        while let [Stmt::If { condition, then, otherwise: rest, span }] = otherwise {
            let condition = self.term(condition);
            self.out.span = *span;
            self.out.reopen(&format!("}} else if ({condition}) {{"));
            self.block(then)?;
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.out.reopen("} else {");
            self.block(otherwise)?;
        }
        self.out.close("}");
        Ok(())
    }

    fn barrier(&mut self, global: bool) {
        let calls: &[&str] = match (self.target, global) {
            (Target::OpenCl, false) => &["barrier(CLK_LOCAL_MEM_FENCE);"],
            (Target::OpenCl, true) => &["barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"],
            (Target::Wgsl, false) => &["workgroupBarrier();"],
            (Target::Wgsl, true) => &["storageBarrier();", "workgroupBarrier();"],
            (Target::Cuda, _) => &["__syncthreads();"],
            (Target::C | Target::Wasm, _) => &[],
        };
        calls.iter().for_each(|call| self.out.line(call));
    }

    /// Declares a temporary at the top of a function, unless its first store will. Compilers cannot always
    /// tell that a variable is set before it is read, so it starts at zero wherever they would warn.
    pub(super) fn temporary(&mut self, memory: &Memory) {
        if self.scopes.is_late(&memory.name) {
            return;
        }
        let name = self.memories[&memory.name].1.clone();
        let is_local = memory.space == Space::Local;
        let element = if is_local { self.stored_type(&memory.dtype) } else { self.value_type(&memory.dtype) };
        let length = memory.length.map(|length| length.max(1));
        if self.is_wgsl() {
            self.function_bytes += self.bytes_of(memory);
            let whole = length.map_or(element.clone(), |length| format!("array<{element}, {length}>"));
            return self.out.line(format!("var {name}: {whole};"));
        }
        let qualifier = match self.target {
            Target::OpenCl if is_local => "__local ",
            Target::Cuda if is_local => "__shared__ ",
            _ => "",
        };
        let suffix = match (length, memory.dtype.as_scalar(), self.target) {
            // Without this, NVIDIA's OpenCL compiler will not join neighbouring loads into one.
            (Some(_), Some(_), Target::OpenCl) if is_local => " __attribute__((aligned(16)))".into(),
            _ if !qualifier.is_empty() => String::new(),
            (None, Some(scalar), _) => format!(" = {}", self.term(&literal(0, scalar))),
            (_, _, Target::C) => " = {0}".into(),
            _ => String::new(),
        };
        let length = length.map_or(String::new(), |length| format!("[{length}]"));
        self.out.line(format!("{qualifier}{element} {name}{length}{suffix};"));
    }
}
