//! Variables, and what their uses tell of them.

use base::sets::{Aff, Constraint};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Scalar, piecewise};

use super::{NestBuilder, no_sum, not_affine};
use crate::import::nest::{NestVariable, Visibility};

#[derive(Clone, Copy)]
pub struct SymbolId(usize);

/// Where a variable is declared.
#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Undeclared,
    /// Outside the routine and the loops.
    Outer,
    /// In the routine's heading. A scalar there is the routine's own copy.
    Parameter,
    Local,
}

pub(super) struct Symbol {
    spelling: Name,
    /// Its name in the script. `None` while it has given that up to a counter.
    name: Option<Name>,
    span: Span,
    life: Life,
    dtype: Option<Scalar>,
    /// `None` until a declaration or a use tells the number of axes.
    shape: Option<Vec<Option<Expr>>>,
    /// For a flat array that is indexed as `row*pitch + column`.
    pitch: Option<Name>,
    default: Option<i64>,
    /// It is a scalar that a loop sets before anything reads it.
    is_set_first: bool,
    is_read: bool,
    is_written: bool,
    /// Where it is first used in a bound or a subscript, which makes it a size.
    size: Option<Span>,
}

impl Symbol {
    pub(super) fn name(&self) -> Option<Name> {
        self.name
    }

    /// `None` if nothing uses it.
    pub(super) fn declared(&self, is_in_routine: bool) -> Option<NestVariable> {
        let (name, shape) = (self.name.filter(|_| self.is_used())?, self.shape.clone().unwrap_or_default());
        // Among bare statements, a declaration marks a scalar that loops set and then read as theirs.
        let is_unseen = match self.life {
            Life::Local => true,
            Life::Parameter => self.is_set_first,
            Life::Outer => self.is_set_first && self.is_read && !is_in_routine,
            Life::Undeclared => false,
        };
        let visibility = match self.is_written {
            true if is_unseen => Visibility::Scratch,
            false if shape.is_empty() => Visibility::Value,
            _ => Visibility::Argument,
        };
        let dtype = if self.size.is_some() { Some(Scalar::I32) } else { self.dtype };
        Some(NestVariable { name, visibility, dtype, shape, default: self.default, span: self.span })
    }

    fn is_used(&self) -> bool {
        self.is_read || self.is_written
    }
}

impl NestBuilder {
    /// An undeclared variable takes its number of axes from its first use.
    pub fn declare(
        &mut self,
        spelling: &str,
        life: Life,
        dtype: Option<Scalar>,
        shape: Vec<Option<Expr>>,
        span: Span,
    ) -> SymbolId {
        self.symbols.push(Symbol {
            spelling: Name::new(spelling),
            name: Some(self.fresh(spelling)),
            span,
            life,
            dtype,
            shape: (life != Life::Undeclared).then_some(shape),
            pitch: None,
            default: None,
            is_set_first: false,
            is_read: false,
            is_written: false,
            size: None,
        });
        SymbolId(self.symbols.len() - 1)
    }

    /// A whole number that the user can change.
    pub fn declare_size(&mut self, spelling: &str, default: i64, span: Span) -> SymbolId {
        let id = self.declare(spelling, Life::Outer, Some(Scalar::I32), Vec::new(), span);
        self.symbols[id.0].default = Some(default);
        id
    }

    pub fn life(&self, id: SymbolId) -> Life {
        self.symbols[id.0].life
    }

    /// Frees the name of a variable that nothing has used, for the counter that takes its place.
    pub fn give_way(&mut self, id: SymbolId) {
        let symbol = &mut self.symbols[id.0];
        symbol.name.take_if(|_| !(symbol.is_read || symbol.is_written));
    }

    /// Notes that a variable stands in a bound, a length or a subscript, before that is read: it decides how it divides.
    pub fn use_as_size(&mut self, id: SymbolId, is_subscripted: bool, span: Span) -> Result<()> {
        let symbol = &mut self.symbols[id.0];
        if is_subscripted || symbol.is_written || symbol.dtype.is_some_and(|dtype| !dtype.is_integer()) {
            return Err(not_affine(span, "it depends on data"));
        }
        symbol.size.get_or_insert(span);
        Ok(())
    }

    /// A scalar as the target of the value that it is declared with.
    pub fn initialised(&mut self, id: SymbolId) -> Expr {
        self.symbols[id.0].is_written = true;
        Expr::var(self.name_of(id)).at(self.symbols[id.0].span)
    }

    /// A read or a write of a scalar, or of an element of an array.
    pub fn element(&mut self, id: SymbolId, indices: Vec<Expr>, is_write: bool, span: Span) -> Result<Expr> {
        let rows = match indices.as_slice() {
            [flat] if flat.to_aff().is_none() => self.as_rows(flat),
            _ => None,
        };
        let (pitch, indices) = rows.map_or((None, indices), |(pitch, indices)| (Some(pitch), indices));
        let known = self.known.clone().into();
        if let Some(index) = indices.iter().find(|index| piecewise(index, &known, &|_| true).is_none()) {
            return no_sum(index);
        }

        let (name, is_nested) = (self.name_of(id), self.is_nested());
        let symbol = &mut self.symbols[id.0];
        let is_new = !symbol.is_used();
        if is_new
            && let Some(pitch) = pitch
            && symbol.shape.as_ref().is_none_or(|shape| shape.len() == 1)
        {
            (symbol.shape, symbol.pitch) = (Some(vec![None, Some(Expr::var(pitch))]), Some(pitch));
        }
        if symbol.shape.get_or_insert_with(|| vec![None; indices.len()]).len() != indices.len()
            || symbol.pitch != pitch
        {
            let message = format!("`{}` has other axes where it is declared or first used", symbol.spelling);
            return Err(Diagnostic::error(span, message));
        }
        if let Some(size) = symbol.size.filter(|_| is_write) {
            return Err(not_affine(size, "it changes as the nest runs").label(span, "it is written here"));
        }
        symbol.is_set_first |= is_new && is_write && is_nested && indices.is_empty();
        *(if is_write { &mut symbol.is_written } else { &mut symbol.is_read }) = true;
        Ok(Expr::element(name, indices).at(span))
    }

    /// Whether the expression is affine in counters and in sizes.
    pub fn is_fixed(&self, value: &Expr) -> bool {
        value.to_aff().is_some_and(|aff| !aff.vars().iter().any(|name| self.is_data(name)))
    }

    /// Whether it is a variable that no bound or subscript has made a size.
    pub(super) fn is_data(&self, name: &Name) -> bool {
        self.symbol(name).is_some_and(|symbol| symbol.size.is_none())
    }

    /// Counters and sizes hold integers, and an open type is taken for a float.
    pub(super) fn holds_integers(&self, name: &Name) -> bool {
        self.symbol(name).is_none_or(|symbol| symbol.dtype.map_or(symbol.size.is_some(), Scalar::is_integer))
    }

    pub(super) fn sizes(&self) -> impl Iterator<Item = Name> {
        self.symbols.iter().filter(|symbol| symbol.size.is_some()).filter_map(Symbol::name)
    }

    fn symbol(&self, name: &Name) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == Some(*name))
    }

    /// A variable that gave way to a counter, and is used after all, takes another name.
    fn name_of(&mut self, id: SymbolId) -> Name {
        let name = self.symbols[id.0].name.unwrap_or_else(|| self.fresh(&self.symbols[id.0].spelling));
        *self.symbols[id.0].name.insert(name)
    }

    /// The pitch, row and column of `row*pitch + column`, where the pitch is a size and the column is proved below it.
    fn as_rows(&self, flat: &Expr) -> Option<(Name, Vec<Expr>)> {
        self.sizes().find_map(|pitch| {
            let at = |value: i64| {
                flat.substitute(&|name| (*name == pitch).then(|| Expr::int(value))).ok()?.to_aff()
            };
            let (column, row) = (at(0)?, at(1)? - at(0)?);
            let fits = [Constraint::ge(&column, 0), Constraint::lt(&column, Aff::var(pitch))];
            let is_linear = (2..5).all(|value| at(value) == Some(row.clone() * value + &column));
            (is_linear && fits.iter().all(|bound| self.known.implies(bound) == Ok(true)))
                .then(|| (pitch, vec![Expr::from(&row), Expr::from(&column)]))
        })
    }
}
