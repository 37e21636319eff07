//! Making a [`SourceNest`] of what a reader finds, in the order of its source. What no affine nest can hold is refused here.

mod arithmetic;
mod branches;
mod conditions;
mod facts;
mod finish;
mod lengths;
mod loops;
mod parallel;
mod rows;
mod variables;

use std::collections::BTreeMap;

use base::sets::Basic;
use base::{Diagnostic, Name, Span};
use ir::kernel::Expr;

pub use self::arithmetic::{both, choice, either, negation, truncating};
pub use self::branches::OpenBranch;
pub use self::facts::entailed;
pub use self::loops::OpenLoop;
pub use self::parallel::{lanes, unjudged};
use self::variables::Symbol;
pub use self::variables::{IntegerUse, Life, SymbolId};
use super::nest::{Construct, ConstructKind, ParallelLoop};

/// Until it finishes, everything has a name that no source can spell, since only then is it known what needs one.
#[derive(Clone, Default)]
pub struct NestBuilder {
    /// The routine's name, once the reader has met it.
    pub name: Option<Name>,
    /// Arrays keep the axes that they are declared with, even under a subscript that is not affine.
    pub keeps_axes: bool,
    /// The rows of flat arrays are counted, and sizes are assumed to keep within fixed lengths. A comparison of two
    /// kernels wants neither, since it must find the same shapes and sizes in both.
    pub settles_shapes: bool,
    symbols: Vec<Symbol>,
    /// Each name so far, in order, with the one that it would like in the script.
    names: Vec<(Name, Name)>,
    /// The names that stand for counters and for integers that never change, and whether each is a size.
    indices: BTreeMap<Name, bool>,
    /// Those of them that hold data. See [`Self::hold`].
    held: Vec<Name>,
    /// The integer scalars that hold a known function of `indices` at this point.
    values: BTreeMap<SymbolId, Expr>,

    /// What the loops and branches around this point ensure.
    known: Basic,
    /// The sizes that had to be taken as not negative.
    assumed: Basic,
    /// What has been added since the innermost open block began.
    block: Vec<Construct>,
    /// The same for each block around that one.
    outer: Vec<Vec<Construct>>,
    /// How many of those blocks are loops.
    loops: usize,
    parallel: Vec<ParallelLoop>,
    /// How many conditions on counters and sizes are not affine, and how many subscripts may pass a fixed length.
    doubts: usize,
}

impl NestBuilder {
    /// Whether this point is inside a loop or a branch.
    pub fn is_nested(&self) -> bool {
        !self.outer.is_empty()
    }

    pub fn is_in_loop(&self) -> bool {
        self.loops > 0
    }

    /// What is added from here on belongs to a block, which [`Self::close_block`] gives.
    fn open_block(&mut self) {
        self.outer.push(std::mem::take(&mut self.block));
    }

    fn close_block(&mut self) -> Vec<Construct> {
        std::mem::replace(&mut self.block, self.outer.pop().unwrap_or_default())
    }

    fn add(&mut self, kind: ConstructKind, span: Span) {
        self.block.push(Construct { kind, span, is_atomic: false });
    }

    fn make_name(&mut self, wanted: &str) -> Name {
        let name = Name::new(format!("{wanted}.{}", self.names.len()));
        self.names.push((name, Name::new(wanted)));
        name
    }
}

pub fn not_affine(span: Span, why: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this is not affine: {why}"))
        .hint("bounds and subscripts may hold loop counters, sizes that do not change, and constant factors")
}

fn no_sum(span: Span) -> Diagnostic {
    not_affine(span, "it is no sum of multiples of loop counters and sizes")
}
