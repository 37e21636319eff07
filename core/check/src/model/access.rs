//! A read or a write, as a set of iterations with the cell that each touches.

use base::Name;
use base::sets::{Aff, Set};
use ir::kernel::{Expr, Space};

use super::Operator;

/// Those that are not affine are `None`.
pub type Indices = Vec<Option<Aff>>;

/// One case of one subscript in a statement.
#[derive(Clone)]
pub struct CellAccess {
    pub site: usize,
    pub expr: Expr,
    /// An argument goes by the name that it was made with, so that renaming and reshaping do not show.
    pub variable: Name,
    pub space: Space,
    /// How many subscripts come before this one in the statement.
    pub number: usize,
    /// How many of those are of the same variable, and which part of a struct this is, if its fields are
    /// written apart.
    pub ordinal: (usize, Option<i64>),
    pub is_write: bool,
    /// The indices as written.
    pub indices: Indices,
    /// What tells one cell of `variable` from another: its first indices, the field if fields are
    /// written apart, and whose copy it is.
    pub cell: Indices,
    /// How many entries of `cell` are indices.
    pub rank: usize,
    /// If the variable's subscripts are flat, those entries are their digits in these radices, outermost first.
    /// The cells of two kernels mean the same only under equal radices.
    pub radices: Vec<Aff>,
    /// The iterations in which it may happen. A loop bound that is loaded from memory stands in it like a size.
    pub domain: Set,
    /// `domain` for any values of such bounds.
    pub extent: Set,
    /// If it also hangs on conditions that are not affine, `domain` with those as the variables of [`DataCondition`]s.
    pub guard: Option<Set>,
    /// For suitable data it happens in all of `extent`, at a known cell.
    pub exact: bool,
    pub atomic: bool,
    /// It is the `x` on either side of an update such as `x = x + y`, with this commutative operation.
    pub update: Option<Operator>,
}

/// A condition that is not affine. In a set it is a variable, positive where the condition holds.
pub struct DataCondition {
    pub var: Name,
    pub(super) expr: Expr,
    /// The loops and axes along which its value can change.
    pub varies_with: Vec<Name>,
    pub(super) reads_data: bool,
}

impl CellAccess {
    pub fn has_known_cell(&self) -> bool {
        self.cell.iter().all(Option::is_some)
    }
}
