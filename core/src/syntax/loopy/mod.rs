//! The languages inside a script's strings: domains, statements and match expressions.

use super::Text;
use crate::diagnostic::Result;
use crate::kernel::{Expr, Kernel, Statement};
use crate::script::Named;
use crate::sets::Set;

/// A reduction in it has the universe for its domain.
pub fn parse_expr(text: &Text) -> Result<Expr> {
    todo!()
}

/// A condition in isl's notation with no braces: `n >= 1 and n mod 4 = 0`, or `d = i + j`.
pub fn parse_condition(text: &Text) -> Result<Set> {
    todo!()
}

/// `[n] -> {[i] -> [a, b]: …}`, as the inputs, the outputs and the condition on them.
pub fn parse_map(text: &Text) -> Result<(Vec<Named>, Vec<Named>, Set)> {
    todo!()
}

/// A match expression, such as `id:load* and not writes:a`. A stack match, `f < id:x`, also names rules.
#[derive(Clone, Debug)]
pub struct Match {}

pub fn parse_match(text: &Text) -> Result<Match> {
    todo!()
}

impl Match {
    pub fn accepts(&self, kernel: &Kernel, statement: &Statement) -> bool {
        todo!()
    }
}
