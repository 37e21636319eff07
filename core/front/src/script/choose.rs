//! `ls.choose`, which the evaluator has itself since it passes on a value of any kind.

use base::{Diagnostic, Result, Span};
use serde::{Deserialize, Serialize};

use super::Value;
use super::arguments::{Arguments, ParameterList};
use super::described::Described;

pub const NAME: &str = "ls.choose";
pub const FUNCTION: Described = Described {
    name: NAME,
    group: "Tuning",
    parameters: "*values",
    help: "Gives the first of its values, and marks the others as candidates for tuning. \
        `loopscope tune`, and Tune in the page, time every combination and move the winners to the front. A \
        call that runs several times, in a loop or a function, is one choice.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_iname(knl, "i", ls.choose(32, 64, 128), outer_tag="g.0", inner_tag="l.0")"#,
};

/// A value of one call, to be given in place of its first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub first: Span,
    pub chosen: Span,
}

pub(super) fn call(arguments: &Arguments) -> Result<Value> {
    ParameterList { function: NAME, parameters: vec![("values", 1)] }.bind(arguments)?;
    arguments.positional.first().cloned().ok_or_else(|| {
        Diagnostic::error(arguments.span, "there is nothing to choose from")
            .hint("write `ls.choose(8, 16, 32)`")
    })
}
