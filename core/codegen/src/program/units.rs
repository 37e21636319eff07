//! The instructions of matrix units. Sums and addresses are given as loads, so that passes treat them as any access.

use base::Name;
use ir::kernel::Scalar;

/// A *fragment* is a uint32 that holds two 16-bit values.
#[derive(Clone, Debug)]
pub enum UnitOperation {
    /// `ldmatrix`. The operand is the first of the 8 values that this lane points at, and `result` is bound to a
    /// vector of 4 fragments.
    Load { result: Name, transposed: bool },
    /// Binds `result` in the same way. The operands are the 8 values themselves.
    Pack { result: Name },
    /// `mma.sync`. The operands are 4 sums, which it updates, 4 fragments of rows and 2 of columns.
    Product(Scalar),
    /// `wgmma`. The operands are the sums, then the first element of the rows or else 4 fragments, then the first
    /// element of the columns. It runs until a wait ends it.
    WideProduct { scalar: Scalar, rows: Option<Descriptor>, columns: Descriptor },
    /// Comes before a batch of wide products. The operands are an element of each array of sums.
    Open,
    /// Ends the batch.
    Close,
    /// Waits until so many batches are left running. The operands are as for `Open`.
    Wait(u32),
    /// Makes the work-item's stores to local memory visible to wide products.
    Publish,
}

/// How `wgmma` finds a matrix in local memory, given its first element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Neighbours in memory belong to different sums, and not to different terms of one.
    pub transposed: bool,
    /// In bytes, as the instruction's manual names them. Rows are 16 bytes long if nothing is swizzled.
    pub leading: i64,
    pub stride: i64,
    pub row: i64,
}
