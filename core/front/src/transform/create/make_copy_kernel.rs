//! `make_copy_kernel`.

use base::{Diagnostic, Result};
use ir::build::{Source, build, parse_dim_tags};
use ir::kernel::{Kernel, Layout, Tag};

use crate::script::{Body, Call, Function, Value};
use crate::transform::reading::one_or_many;

pub const MAKE_COPY_KERNEL: Function = Function {
    name: "lp.make_copy_kernel",
    parameters: "new_dim_tags, old_dim_tags=None",
    help: "Makes a kernel that copies `input` to `output` and changes its layout on the way. The inames are `i0`, \
           `i1`, … and the sizes `n0`, `n1`, …. Fix the size of an axis that is tagged `sep` or `vec`.",
    example: r#"knl = lp.make_copy_kernel("f,f", "c,c")"#,
    body: Body::Step(make_copy_kernel),
};

fn make_copy_kernel(call: &mut Call) -> Result<Kernel> {
    let layouts = |tags: &Value| {
        parse_dim_tags(&one_or_many(tags).iter().map(Value::text).collect::<Result<Vec<_>>>()?)
    };
    let new = layouts(&call.get("new_dim_tags")?)?;
    let old = match call.optional("old_dim_tags")? {
        Some(tags) if layouts(&tags)?.len() != new.len() => {
            return Err(Diagnostic::error(
                tags.span,
                format!("this needs {} tags, as the new layout has", new.len()),
            ));
        }
        tags => tags.as_ref().map_or(Ok(Vec::new()), layouts)?,
    };
    let list =
        |item: fn(usize) -> String, separator| (0..new.len()).map(item).collect::<Vec<_>>().join(separator);
    let inames = list(|axis| format!("i{axis}"), ", ");
    let domain = format!("{{[{inames}]: {}}}", list(|axis| format!("0 <= i{axis} < n{axis}"), " and "));
    let source = Source::generated(&domain, &format!("output[{inames}] = input[{inames}]"), call.span)?;
    let mut kernel = build("loopy_kernel".into(), source, call.span, &mut Vec::new())?;
    for (name, layouts) in [("input", old), ("output", new)] {
        for (at, layout) in layouts.into_iter().enumerate() {
            if matches!(layout, Layout::Sep | Layout::Vec) {
                kernel.inames[at].tag = Tag::Unroll;
            }
            if let Some(array) = kernel.variable_mut(name) {
                array.axes[at].layout = layout;
            }
        }
    }
    Ok(kernel)
}
