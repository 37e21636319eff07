//! Types: one pass infers those that a script leaves open, and one makes every conversion explicit.

mod math;
mod term;

pub use math::Math;
pub use term::{Index, Place, Term, TermKind};

use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::kernel::{Dtype, Expr, Kernel, Statement};

/// A statement's effect. If the predicates hold, in order, all the values and indices are evaluated
/// and then stored. Each value has its place's type. A barrier or a nop has no stores.
#[derive(Clone, Debug)]
pub struct Effect {
    pub predicates: Vec<Term>,
    pub stores: Vec<(Place, Term)>,
    /// The one store happens at once with the loads of the same place in its value.
    pub atomic: bool,
}

/// Gives a type to every variable whose writers or uses settle one. Rules and reductions may be present.
/// With `assume_float32`, inputs that are still open become float32, with a note, so that none is left.
pub fn infer(kernel: &mut Kernel, assume_float32: bool, notes: &mut Vec<Diagnostic>) -> Result<()> {
    todo!()
}

/// The types of an expression's results when it is (part of) a value assigned to a variable of type
/// `target`. `None` if a variable in it has no type yet. A reduction's types are those of its accumulators.
pub fn types_of(kernel: &Kernel, expr: &Expr, target: Option<&Dtype>) -> Result<Option<Vec<Dtype>>> {
    todo!()
}

/// Types a statement with no rules, reductions or callees, in a kernel whose variables all have types.
/// Several targets take `make_tuple(…)`, `frexp(…)` or `modf(…)`.
///
/// Reductions start from `largest.(x)` and `smallest.(x)`, calls that no script can spell. They stand for
/// the extreme value of `x`'s type, infinite for a float, and `x` is not evaluated.
pub fn effect(kernel: &Kernel, statement: &Statement, notes: &mut Vec<Diagnostic>) -> Result<Effect> {
    todo!()
}
