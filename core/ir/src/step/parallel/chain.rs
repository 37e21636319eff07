//! Running several launches as one.

use base::{Diagnostic, Result};

use crate::kernel::{Expr, Kernel, Tag, Turn};
use crate::notation::Named;
use crate::step::{Call, Declared, Dict, Spanned, Transform};

/// The greatest factor, and the greatest constant, in a turn.
const MAX_TURN: i64 = 1 << 20;

parameters! {
    pub struct ChainLaunches {
        kernel: Kernel,
        turns: Dict<Named, Spanned<Expr>>,
    }
}

impl Declared for ChainLaunches {
    const NAME: &str = "ls.chain_launches";
    const HELP: &str = "Runs successive launches as one, so that a later one finds in the cache what an earlier \
        one has read. For the `g.0` iname of each, `turns` says which group of the joint launch runs each of its \
        groups. Groups start in that order, and a read of what an earlier launch writes waits until it is there. \
        Where it is not proved that each such element is written once, and in no later turn, the launches stay \
        apart and a warning says why. So they do on a device that might starve a group.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel(["{[a, b]: 0 <= a, b < n}", "{[j]: 0 <= j <= b}"],
    ["<> square[a] = x[a]*x[a]", "... gbarrier", "y[b] = sum(j, square[j])"], seq_dependencies=True)
knl = lp.tag_inames(knl, "a:g.0, b:g.0")
knl = ls.chain_launches(knl, {"a": "a", "b": "b + 8"})"#;
}

impl Transform for ChainLaunches {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        if self.turns.0.len() < 2 {
            return Err(Diagnostic::error(
                call.span,
                "a chain takes the `g.0` inames of at least two launches",
            ));
        }
        kernel.turns.clear();
        for (Named { name, span }, turn) in &self.turns.0 {
            if kernel.find_iname(name, *span)?.tag != Tag::Group(0) {
                return Err(Diagnostic::error(*span, format!("`{name}` is not tagged g.0")));
            }
            let line = turn.to_aff().map(|aff| (aff.coefficient(name), aff.constant(), aff.terms().len()));
            let Some((scale @ 1..=MAX_TURN, shift @ 0..=MAX_TURN, 1)) = line else {
                let message = format!(
                    "a turn is a positive multiple of `{name}` plus a constant, both up to {MAX_TURN}"
                );
                return Err(
                    Diagnostic::error(turn.span, message).hint(format!("write one such as `4*{name} + 3`"))
                );
            };
            kernel.turns.push(Turn { iname: *name, scale, shift });
        }
        Ok(kernel)
    }
}
