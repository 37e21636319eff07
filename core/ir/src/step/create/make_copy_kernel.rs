//! `make_copy_kernel`.

use base::{Diagnostic, Result};

use crate::build::{Source, build, parse_dim_tags};
use crate::kernel::{Kernel, Layout, Tag};
use crate::step::{Call, Declared, DimTags, Make, Parents};

parameters! {
    pub struct MakeCopyKernel {
        new_dim_tags: DimTags,
        old_dim_tags: Option<DimTags> = None,
        /,
    }
}

impl Declared for MakeCopyKernel {
    const NAME: &str = "lp.make_copy_kernel";
    const HELP: &str = "Makes a kernel that copies `input` to `output` and changes its layout on the way. \
        The inames are `i0`, `i1`, … and the sizes `n0`, `n1`, …. Fix the size of an axis that is tagged \
        `sep` or `vec`.";
    const EXAMPLE: &str = r#"knl = lp.make_copy_kernel("f,f", "c,c")"#;
}

impl Make for MakeCopyKernel {
    fn make(&self, _: Parents, call: &mut Call) -> Result<Kernel> {
        let layouts = |given: &DimTags| parse_dim_tags(&given.tags);
        let new = layouts(&self.new_dim_tags)?;
        let old = match &self.old_dim_tags {
            Some(tags) if layouts(tags)?.len() != new.len() => {
                return Err(Diagnostic::error(
                    tags.span,
                    format!("this needs {} tags, as the new layout has", new.len()),
                ));
            }
            tags => tags.as_ref().map_or(Ok(Vec::new()), layouts)?,
        };
        let list = |item: fn(usize) -> String, separator| {
            (0..new.len()).map(item).collect::<Vec<_>>().join(separator)
        };
        let inames = list(|axis| format!("i{axis}"), ", ");
        let domain = format!("{{[{inames}]: {}}}", list(|axis| format!("0 <= i{axis} < n{axis}"), " and "));
        let source = Source::generated(&domain, &format!("output[{inames}] = input[{inames}]"), call.span)?;
        let mut kernel = build("loopy_kernel".into(), source, call.span, &mut Vec::new())?;
        for (name, layouts) in [("input", old), ("output", new)] {
            for (at, layout) in layouts.into_iter().enumerate() {
                if matches!(layout, Layout::Sep | Layout::Vec) {
                    kernel.inames[at].tag = Tag::Unroll;
                }
                if let Some(array) = kernel.variable_mut(&name.into()) {
                    array.axes[at].layout = layout;
                }
            }
        }
        Ok(kernel)
    }
}
