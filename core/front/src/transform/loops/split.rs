//! Strip mining.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Kernel, Tag};
use ir::notation::Named;
use ir::rewrite::split::{Split, split};

use crate::script::{Body, Call, Function, Value};
use crate::transform::{reading, within};

pub const SPLIT_INAME: Function = Function {
    name: "lp.split_iname",
    parameters: "kernel, split_iname, inner_length, *, outer_iname=None, inner_iname=None, outer_tag=None, \
                 inner_tag=None, slabs=(0, 0), do_tagged_check=True, within=None",
    help: "Splits a loop `i` into `i_outer` and `i_inner`, with `i = inner_length*i_outer + i_inner`. \
           The outer loop goes outside the inner, so the order of iterations stays as it was. \
           `slabs=(a, b)` peels the first `a` and the last `b` iterations of the outer loop, which frees \
           the rest of their guards. `within` limits the split to the statements that it matches.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")
"#,
    body: Body::Step(split_iname),
};

fn split_iname(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let length = reading::positive(&call.get("inner_length")?)?;
    let plan = of_call(&kernel, call)?;
    let ids = within(call, "within", &kernel)?;
    split(&mut kernel, plan, length, &ids)?;
    Ok(kernel)
}

/// The keyword arguments that [`read`] asks for.
pub const OPTIONS: [&str; 6] =
    ["outer_iname", "inner_iname", "outer_tag", "inner_tag", "slabs", "do_tagged_check"];

pub(super) fn of_call(kernel: &Kernel, call: &Call) -> Result<Split> {
    read(kernel, &call.get("split_iname")?.name()?, &|name| call.optional(name), call.span)
}

/// Reads the keyword arguments of `split_iname`, which `option` supplies.
pub fn read(
    kernel: &Kernel,
    old: &Named,
    option: &dyn Fn(&str) -> Result<Option<Value>>,
    span: Span,
) -> Result<Split> {
    let iname = kernel.find_iname(&old.name, old.span)?;
    let checked = option("do_tagged_check")?.map_or(Ok(true), |value| value.bool())?;
    if checked && !matches!(iname.tag, Tag::None | Tag::Sequential) {
        let message = format!("`{}` is tagged `{}`, so it cannot be split", iname.name, iname.tag);
        return Err(Diagnostic::error(old.span, message)
            .label(iname.span, "it is tagged here")
            .hint("split it first and tag its parts, or pass `do_tagged_check=False` to drop the tag"));
    }
    let mut plan = Split::plain(kernel, &old.name, span);
    for (part, new) in [("outer", &mut plan.outer), ("inner", &mut plan.inner)] {
        if let Some(value) = option(&format!("{part}_iname"))? {
            let named = value.name()?;
            new.name = if named.name == old.name { named.name } else { reading::unused(kernel, &named)? };
        }
        let inherited = if iname.tag == Tag::Sequential { Tag::Sequential } else { Tag::None };
        new.tag = option(&format!("{part}_tag"))?.map_or(Ok(inherited), |value| value.tag())?;
    }
    if plan.outer.name == plan.inner.name {
        let place = option("inner_iname")?.map_or(span, |value| value.span);
        return Err(Diagnostic::error(place, "the inner and the outer loop need different names"));
    }
    plan.outer.slabs = option("slabs")?.map_or(Ok((0, 0)), |value| slabs(&value))?;
    Ok(plan)
}

fn slabs(value: &Value) -> Result<(u32, u32)> {
    let count = |item: &Value| u32::try_from(item.int().ok()?).ok();
    let counts = match value.items().as_deref() {
        Ok([first, last]) => count(first).zip(count(last)),
        _ => None,
    };
    counts.ok_or_else(|| {
        Diagnostic::error(value.span, "`slabs` takes two counts that are not negative, such as `(0, 1)`")
    })
}
