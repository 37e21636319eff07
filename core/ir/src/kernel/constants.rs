//! The names that stand for numbers.

use base::Name;

use super::{Expr, ExprKind};

/// As Python prints them, and as C spells them.
const CONSTANTS: [(&str, f64); 4] =
    [("nan", f64::NAN), ("inf", f64::INFINITY), ("NAN", f64::NAN), ("INFINITY", f64::INFINITY)];

impl Expr {
    /// The expression with a literal for each name of a constant, unless the name `is_taken` by something
    /// else.
    pub fn with_constants(&self, is_taken: &dyn Fn(&Name) -> bool) -> Expr {
        let constant = |node: &Expr| {
            let name = node.as_var()?;
            let (_, value) = CONSTANTS.iter().find(|(spelling, _)| name == *spelling)?;
            (!is_taken(name)).then(|| Expr::from(ExprKind::Real { value: *value, single: false }))
        };
        if self.any(&|node| constant(node).is_some()) {
            self.rewrite(&mut { constant })
        } else {
            self.clone()
        }
    }
}
