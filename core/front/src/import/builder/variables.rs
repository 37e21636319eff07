//! Variables, and what their uses tell of them.
//!
//! Every assignment is kept, and the value of an integer scalar is followed too for as long as it is a function of
//! counters and sizes. That is how a bound that is held in a variable becomes part of a domain.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Scalar};

use super::NestBuilder;
use crate::import::nest::{ConstructKind, NestVariable, Visibility};

/// The most terms in the value that a variable is known to have. A larger one is data.
const MAX_KNOWN_TERMS: u32 = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SymbolId(usize);

/// Where a variable is declared.
#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Undeclared,
    /// Outside the routine and the loops.
    Outer,
    /// In the routine's heading. A scalar there is only read.
    Parameter,
    Local,
    /// It is what the routine returns.
    Result,
}

/// The most telling use that the source makes of an integer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntegerUse {
    /// Under an operator that takes only integers.
    Operand,
    /// In a subscript.
    Index,
    /// In the length of an array, or in the bounds of a loop.
    Size,
}

#[derive(Clone)]
pub(super) struct Symbol {
    pub name: Name,
    pub spelling: Name,
    pub span: Span,
    pub life: Life,
    dtype: Option<Scalar>,
    /// `None` until a declaration or a use tells the number of axes.
    pub shape: Option<Vec<Option<Expr>>>,
    pub default: Option<i64>,
    pub table: Vec<Expr>,
    /// It stays, with what is stored in it, even if nothing reads it.
    pub is_kept: bool,
    usage: Option<IntegerUse>,
    is_counter: bool,
    /// It is a scalar that a loop sets before anything reads it.
    is_set_first: bool,
    is_read: bool,
    is_initialised: bool,
    /// Other than by its initialiser.
    is_written: bool,
}

impl Symbol {
    pub fn declared(&self, is_in_routine: bool, is_index: bool) -> NestVariable {
        let shape = self.shape.clone().unwrap_or_default();
        let visibility = match self.is_written {
            _ if self.is_scratch(is_in_routine) => Visibility::Scratch,
            false if shape.is_empty() => Visibility::Value,
            _ => Visibility::Argument,
        };
        let dtype = if is_index { Some(Scalar::I32) } else { self.dtype };
        let (name, default, table) = (self.name, self.default, self.table.clone());
        NestVariable { name, symbol: name, visibility, dtype, shape, default, table, span: self.span }
    }

    pub fn is_scratch(&self, is_in_routine: bool) -> bool {
        match self.life {
            Life::Local => true,
            Life::Outer if self.is_initialised && !self.is_written => true,
            // Among bare statements, a declaration marks a scalar that loops set and then read as theirs.
            Life::Outer => self.is_set_first && self.is_read && !is_in_routine,
            Life::Parameter | Life::Undeclared | Life::Result => false,
        }
    }

    /// Whether it is an integer scalar that matters only where it is read.
    pub fn is_auxiliary(&self, is_in_routine: bool) -> bool {
        let is_address =
            self.usage >= Some(IntegerUse::Index) && (self.life == Life::Undeclared || !is_in_routine);
        self.is_followed()
            && !self.is_kept
            && (self.is_scratch(is_in_routine) || self.is_counter || is_address)
    }

    fn is_followed(&self) -> bool {
        let is_wide = self.dtype.is_some_and(|dtype| dtype.is_integer() && dtype.bytes() >= 4);
        is_wide && self.shape.as_ref().is_none_or(Vec::is_empty)
    }
}

impl NestBuilder {
    /// An undeclared variable takes its number of axes from its first use. A length that changes with a counter is left
    /// to the subscripts.
    pub fn declare(
        &mut self,
        spelling: &str,
        life: Life,
        dtype: Option<Scalar>,
        shape: Vec<Option<Expr>>,
        span: Span,
    ) -> SymbolId {
        let is_counter = |part: &Expr| part.as_var().is_some_and(|name| !self.is_parameter(name));
        let shape =
            shape.into_iter().map(|length| length.filter(|length| !length.any(&is_counter))).collect();
        let symbol = Symbol {
            name: self.make_name(spelling),
            spelling: Name::new(spelling),
            span,
            life,
            dtype,
            shape: (life != Life::Undeclared).then_some(shape),
            default: None,
            table: Vec::new(),
            is_kept: false,
            usage: None,
            is_counter: false,
            is_set_first: false,
            is_read: false,
            is_initialised: false,
            is_written: false,
        };
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() - 1)
    }

    /// A whole number that the user can change.
    pub fn declare_size(&mut self, spelling: &str, default: i64, span: Span) -> SymbolId {
        let id = self.declare(spelling, Life::Outer, Some(Scalar::I32), Vec::new(), span);
        self.symbols[id.0].default = Some(default);
        self.foresee(id, Some(IntegerUse::Size), true);
        id
    }

    /// A constant array of these literals.
    pub fn declare_table(&mut self, spelling: &str, dtype: Scalar, table: Vec<Expr>, span: Span) -> SymbolId {
        let shape = vec![Some(Expr::int(table.len() as i64))];
        let id = self.declare(spelling, Life::Local, Some(dtype), shape, span);
        self.symbols[id.0].table = table;
        id
    }

    /// Stores an integer that is data in a variable of its own. The result can stand in the bounds of a loop.
    pub fn hold(&mut self, spelling: &str, value: Expr, span: Span) -> Result<Expr> {
        let id = self.declare(spelling, Life::Local, Some(Scalar::I32), Vec::new(), span);
        self.store(id, Vec::new(), value, None, span)?;
        self.indices.insert(self.symbols[id.0].name, false);
        self.held.push(self.symbols[id.0].name);
        self.load(id, Vec::new(), span)
    }

    /// The script has this variable, and what is stored in it, even if nothing reads it.
    pub fn keep(&mut self, id: SymbolId) {
        self.symbols[id.0].is_kept = true;
    }

    /// A call of another kernel of the script, which writes these parts of these variables.
    pub fn call(&mut self, targets: Vec<(SymbolId, Expr)>, value: Expr, span: Span) -> Result<()> {
        for (id, _) in &targets {
            self.writable(*id, span)?.is_written = true;
            self.know(*id, None);
        }
        let targets = targets.into_iter().map(|(_, target)| target).collect();
        self.add(ConstructKind::Call { targets, value }, span);
        Ok(())
    }

    /// Tells what the rest of the source does with a variable. An integer that never changes can stand in a domain, if
    /// it is an `int` or is used as an index. The script has it as an int32.
    pub fn foresee(&mut self, id: SymbolId, usage: Option<IntegerUse>, is_constant: bool) {
        let symbol = &mut self.symbols[id.0];
        symbol.usage = usage;
        if is_constant
            && symbol.is_followed()
            && (symbol.dtype == Some(Scalar::I32) || usage >= Some(IntegerUse::Index))
        {
            let is_size = usage == Some(IntegerUse::Size) || symbol.dtype.is_some_and(Scalar::is_unsigned);
            self.indices.insert(symbol.name, is_size);
        }
    }

    /// The value that a size has unless the user sets it.
    pub fn suggest(&mut self, id: SymbolId, default: i64) {
        let symbol = &mut self.symbols[id.0];
        symbol.default = (symbol.usage == Some(IntegerUse::Size) && self.indices.contains_key(&symbol.name))
            .then_some(default);
    }

    /// Something outside the nest sets or sees this local variable.
    pub fn expose(&mut self, id: SymbolId) {
        let life = &mut self.symbols[id.0].life;
        *life = if *life == Life::Local { Life::Outer } else { *life };
    }

    pub fn is_initialised(&self, id: SymbolId) -> bool {
        self.symbols[id.0].is_initialised
    }

    /// Other than by its initialiser.
    pub fn is_written(&self, id: SymbolId) -> bool {
        self.symbols[id.0].is_written
    }

    /// As [`NestVariable::symbol`].
    pub fn name_of(&self, id: SymbolId) -> Name {
        self.symbols[id.0].name
    }

    pub fn is_ever_set(&self, id: SymbolId) -> bool {
        self.symbols[id.0].is_written || self.symbols[id.0].is_initialised
    }

    /// Whether any argument is an array, and any is written.
    pub fn has_interface(&self) -> bool {
        let arguments = || self.symbols.iter().filter(|it| !it.is_scratch(true) && !it.is_auxiliary(true));
        arguments().any(|it| it.shape.as_ref().is_some_and(|shape| !shape.is_empty()))
            && arguments().any(|it| it.is_written)
    }

    /// Whether a name stands for a variable of the source, and not for a counter or for a bound that data give.
    pub(super) fn is_parameter(&self, name: &Name) -> bool {
        base::budget::spend(self.symbols.len() / 8);
        self.symbols.iter().any(|it| it.name == *name) && !self.held.contains(name)
    }

    /// It counts a loop, so what is stored in it matters only where it is read.
    pub fn mark_counter(&mut self, id: SymbolId) {
        self.symbols[id.0].is_counter = true;
    }

    /// Gives it a value that is like no other.
    pub fn make_unknown(&mut self, id: SymbolId) -> Expr {
        let name = self.make_name("unknown");
        self.indices.insert(name, false);
        self.know(id, Some(Expr::var(name)));
        Expr::var(name)
    }

    /// What has been stored in it so far was its initialiser, which does not make it an output.
    pub fn end_initialiser(&mut self, id: SymbolId) {
        (self.symbols[id.0].is_initialised, self.symbols[id.0].is_written) = (true, false);
    }

    /// Its type in the source.
    pub fn dtype(&self, id: SymbolId) -> Option<Scalar> {
        self.symbols[id.0].dtype
    }

    pub fn spelling(&self, id: SymbolId) -> Name {
        self.symbols[id.0].spelling
    }

    /// A scalar or an element as it is in memory.
    pub fn load(&mut self, id: SymbolId, indices: Vec<Expr>, span: Span) -> Result<Expr> {
        self.symbols[id.0].is_read = true;
        self.element(id, indices, span)
    }

    /// `known` is the value as a function of counters and sizes, if it is one.
    pub fn store(
        &mut self,
        id: SymbolId,
        indices: Vec<Expr>,
        value: Expr,
        known: Option<Expr>,
        span: Span,
    ) -> Result<()> {
        let is_nested_scalar = self.is_nested() && indices.is_empty();
        let target = self.element(id, indices, span)?;
        let symbol = self.writable(id, span)?;
        symbol.is_set_first |=
            is_nested_scalar && !(symbol.is_read || symbol.is_written || symbol.is_initialised);
        symbol.is_written = true;
        self.know(id, known);
        self.add(ConstructKind::Assign { target, value }, span);
        Ok(())
    }

    /// The value of an integer scalar here, if it is a function of counters and sizes.
    pub fn value_of(&mut self, id: SymbolId) -> Option<Expr> {
        let name = self.symbols[id.0].name;
        match self.values.get(&id).cloned() {
            Some(value) if value.to_aff().is_none() => Some(self.plainest(value)),
            value => value.or_else(|| self.indices.contains_key(&name).then(|| Expr::var(name))),
        }
    }

    /// From here on its value is data.
    pub fn forget(&mut self, id: SymbolId) {
        self.values.remove(&id);
    }

    pub fn can_count(&self, id: SymbolId) -> bool {
        self.symbols[id.0].is_followed()
    }

    /// From here on it has this value, whatever was stored in it.
    pub fn know(&mut self, id: SymbolId, value: Option<Expr>) {
        let symbol = &self.symbols[id.0];
        let is_small = |value: &Expr| value.size().terms <= MAX_KNOWN_TERMS;
        match value.filter(|value| symbol.is_followed() && is_small(value)) {
            Some(value) => self.values.insert(id, value),
            None => self.values.remove(&id),
        };
    }

    fn writable(&mut self, id: SymbolId, span: Span) -> Result<&mut Symbol> {
        let symbol = &mut self.symbols[id.0];
        if self.indices.contains_key(&symbol.name) {
            let message = format!("`{}` was taken to be a constant, so it can only be read", symbol.spelling);
            return Err(Diagnostic::error(span, message));
        }
        Ok(symbol)
    }

    fn element(&mut self, id: SymbolId, indices: Vec<Expr>, span: Span) -> Result<Expr> {
        let symbol = &mut self.symbols[id.0];
        if symbol.shape.get_or_insert_with(|| vec![None; indices.len()]).len() != indices.len() {
            let message = format!("`{}` has other axes where it is declared or first used", symbol.spelling);
            return Err(Diagnostic::error(span, message));
        }
        // Only now is an undeclared name known to be an array.
        if !indices.is_empty() {
            self.indices.remove(&symbol.name);
        }
        Ok(Expr::element(symbol.name, indices).at(span))
    }
}
