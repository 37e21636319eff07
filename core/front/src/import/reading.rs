//! What a source does not say of itself.

use base::Name;
use ir::kernel::{Expr, Scalar};

/// How to read a source.
#[derive(Clone, Copy, Default)]
pub struct Reading<'a> {
    /// The function that is meant, among several.
    pub function: Option<&'a str>,
    /// For the arguments whose types it leaves open.
    pub types: &'a [(Name, Scalar)],
    /// For some of its [open arrays](super::Translation::open_arrays).
    pub shapes: &'a [(Name, Vec<Option<Expr>>)],
    /// A named number becomes a size that the user can change, where the nest stays affine with that.
    pub defines_sizes: bool,
}
