//! Values that tuning may vary.

use base::{Diagnostic, Result};

use crate::script::{Body, Call, Function, Value};

pub const CHOOSE: Function = Function {
    name: "ls.choose",
    parameters: "*values",
    help: "Gives the first of its values, and marks the others as candidates for tuning. `loopscope tune`, and Tune \
           in the page, time every combination and move the winners to the front. A call that runs several times, \
           in a loop or a function, is one choice.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_iname(knl, "i", ls.choose(32, 64, 128), outer_tag="g.0", inner_tag="l.0")"#,
    body: Body::Value(choose),
};

fn choose(call: &mut Call) -> Result<Value> {
    let first = call.get("values")?.items()?.into_iter().next();
    first.ok_or_else(|| {
        Diagnostic::error(call.span, "there is nothing to choose from").hint("write `ls.choose(8, 16, 32)`")
    })
}
