//! Loop fission.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Iname, Kernel, Tag};
use ir::notation::Named;

use super::rename::rename;
use crate::script::{Body, Call, Function};
use crate::transform::{reading, within};

pub const DUPLICATE_INAMES: Function = Function {
    name: "lp.duplicate_inames",
    parameters: "kernel, inames, within, new_inames=None, suffix=None, tags=None",
    help: "Gives the statements that `within` matches their own copies of some loops, which is loop fission. \
           The copy of `i` is `i_0`, unless `new_inames` or `suffix` says otherwise. Copies are untagged; \
           `tags` maps the old names to tags for them.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["t[i] = 2*x[i]", "y[i] = t[i] + 1 {id=use}"])
knl = lp.duplicate_inames(knl, "i", within="id:use")
"#,
    body: Body::Step(duplicate_inames),
};

fn duplicate_inames(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let inames = reading::inames(&kernel, &call.get("inames")?)?;
    let ids = within(call, "within", &kernel)?;
    let suffix = call.optional("suffix")?.map(|value| value.text()).transpose()?;
    let suffix = suffix.as_ref().map_or("", |text| text.as_str());
    if !suffix.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        return Err(Diagnostic::error(
            call.get("suffix")?.span,
            "a suffix takes letters, digits and `_` only",
        ));
    }
    let tags = tags(call)?;
    let ranges = inames.iter().map(|iname| kernel.range_of(std::slice::from_ref(iname), &[]));
    let ranges: Vec<_> = ranges.collect::<Result<_>>()?;
    for ((old, new), spare_range) in inames.iter().zip(new_names(call, inames.len())?).zip(ranges) {
        let name = match new {
            Some(named) => reading::unused(&kernel, &named)?,
            None => kernel.fresh_name(&format!("{old}{suffix}")),
        };
        let tag = tags.iter().find(|(key, _)| key == old || *key == name).map_or(Tag::None, |(_, tag)| *tag);
        let original = kernel.find_iname(old, call.span)?.clone();
        rename(&mut kernel, old, Iname::new(name, tag, call.span), &ids)?;
        if kernel.iname(old).is_none() {
            // Later steps may still name the original, although no statement is left in it.
            kernel.inames.push(Iname { spare_range, ..original });
        }
    }
    Ok(kernel)
}

/// A name or `None` for each of the `count` loops.
fn new_names(call: &Call, count: usize) -> Result<Vec<Option<Named>>> {
    let Some(value) = call.optional("new_inames")? else { return Ok(vec![None; count]) };
    let names: Vec<Option<Named>> = match value.items() {
        Ok(items) => items
            .iter()
            .map(|item| (!item.is_none()).then(|| item.name()).transpose())
            .collect::<Result<_>>()?,
        Err(_) => value.names()?.into_iter().map(Some).collect(),
    };
    if names.len() != count {
        let message = format!("expected one new name for each of the {count} inames, not {}", names.len());
        return Err(Diagnostic::error(value.span, message));
    }
    Ok(names)
}

fn tags(call: &Call) -> Result<Vec<(Name, Tag)>> {
    let entries = call.optional("tags")?.map_or(Ok(Vec::new()), |value| value.entries())?;
    entries.iter().map(|(name, tag)| Ok((name.name()?.name, tag.tag()?))).collect()
}
