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
    /// Fortran is read as `lp.parse_fortran` does: every routine is a kernel, and statements have loopy's ids.
    pub is_loopy: bool,
    /// The form of Fortran, if its text is not to tell.
    pub is_fixed_form: Option<bool>,
    /// Macros with their values, as `-D NAME=VALUE` gives them. A bare `-D NAME` has the value `1`.
    pub defines: &'a [(String, String)],
    /// Without it, only the standard headers are known.
    pub headers: Option<Headers<'a>>,
}

/// Finds the header that is asked for.
pub type Headers<'a> = &'a dyn Fn(Include) -> Option<Header>;

/// A request for a header.
#[derive(Clone, Copy)]
pub struct Include<'a> {
    /// As it stands between the quotes or the angle brackets.
    pub name: &'a str,
    pub is_quoted: bool,
    /// The [`Header::path`] of the header that asks, unless the source itself does.
    pub includer: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// Tells it from every other header.
    pub path: String,
    pub text: String,
}
