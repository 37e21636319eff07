//! Renaming loops. Giving two loops one name fuses them.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result};
use ir::kernel::{Expr, Iname, Kernel, Reindexing, Tag};
use ir::notation::Named;
use ir::rewrite::sites::all_ids;

use crate::script::{Body, Call, Function};
use crate::transform::{reading, within};

pub const RENAME_INAME: Function = Function {
    name: "lp.rename_iname",
    parameters: "kernel, old_iname, new_iname, existing_ok=False, within=None, preserve_tags=True, \
                 raise_on_domain_mismatch=None",
    help: "Renames a loop, or with `existing_ok=True` fuses it with the loop that has the new name. \
           Fused loops may have different bounds, and each statement keeps its own; \
           `raise_on_domain_mismatch=True` refuses that.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "y[j] = t[j] + 1"])
knl = lp.rename_iname(knl, "j", "i", existing_ok=True)
"#,
    body: Body::Step(rename_iname),
};

pub const RENAME_INAMES: Function = Function {
    name: "lp.rename_inames",
    parameters: "kernel, old_inames, new_iname, existing_ok=False, within=None, raise_on_domain_mismatch=None",
    help: "Gives several loops one name, which fuses them. Their tags are dropped.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "y[j] = t[j] + 1"])
knl = lp.rename_inames(knl, ["i", "j"], "k")
"#,
    body: Body::Step(rename_inames),
};

pub const RENAME_INAMES_IN_BATCH: Function = Function {
    name: "lp.rename_inames_in_batch",
    parameters: "kernel, batches",
    help: "Fuses several groups of loops. `batches` maps each new iname to the loops that take its name, \
           as `get_kennedy_unweighted_fusion_candidates` does.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "y[j] = t[j] + 1"])
knl = lp.rename_inames_in_batch(knl, {"k": ["i", "j"]})
"#,
    body: Body::Step(rename_inames_in_batch),
};

fn rename_iname(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let old = call.get("old_iname")?.name()?;
    let old = kernel.find_iname(&old.name, old.span)?.clone();
    let new = rename_as_asked(&mut kernel, call, std::slice::from_ref(&old.name))?;
    if call.flag("preserve_tags", true)?
        && let Some(new) = kernel.iname_mut(&new).filter(|new| new.tag == Tag::None)
    {
        (new.tag, new.slabs) = (old.tag, old.slabs.max(new.slabs));
    }
    Ok(kernel)
}

fn rename_inames(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let old = reading::inames(&kernel, &call.get("old_inames")?)?;
    rename_as_asked(&mut kernel, call, &old)?;
    Ok(kernel)
}

fn rename_inames_in_batch(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let ids = all_ids(&kernel);
    for (new, old) in call.get("batches")?.entries()? {
        let new = target(&kernel, &new.name()?, true)?;
        for old in reading::inames(&kernel, &old)? {
            rename(&mut kernel, &old, Iname::new(new, Tag::None, call.span), &ids)?;
        }
    }
    Ok(kernel)
}

fn rename_as_asked(kernel: &mut Kernel, call: &Call, old: &[Name]) -> Result<Name> {
    let named = call.get("new_iname")?.name()?;
    let new = target(kernel, &named, call.flag("existing_ok", false)?)?;
    let ids = within(call, "within", kernel)?;
    let strict = call.flag("raise_on_domain_mismatch", false)?;
    for old in old {
        if strict && !same_range(kernel, old, &new)? {
            return Err(Diagnostic::error(named.span, format!("`{old}` and `{new}` have different bounds"))
                .hint("without `raise_on_domain_mismatch`, each statement keeps its own bounds"));
        }
        rename(kernel, old, Iname::new(new, Tag::None, call.span), &ids)?;
    }
    Ok(new)
}

fn target(kernel: &Kernel, named: &Named, existing_ok: bool) -> Result<Name> {
    match kernel.iname(&named.name) {
        Some(_) if existing_ok => Ok(named.name),
        Some(_) => reading::unused(kernel, named)
            .map_err(|error| error.hint("to fuse the loops, pass `existing_ok=True`")),
        None => reading::unused(kernel, named),
    }
}

pub(super) fn same_range(kernel: &Kernel, a: &Name, b: &Name) -> Result<bool> {
    let range = |name: &Name| kernel.range_of(std::slice::from_ref(name), &[]);
    let (Some(of_a), Some(of_b)) = (range(a)?, range(b)?) else { return Ok(true) };
    let assumed = Set::from(kernel.assumptions.clone());
    let of_a = of_a.substitute(&|name| (name == a).then(|| Aff::var(b)));
    Ok(of_a.and(&assumed).is_subset(&of_b)? && of_b.and(&assumed).is_subset(&of_a)?)
}

/// Moves the statements `ids` from the loop `old` to the loop `new`, which may exist already.
pub(super) fn rename(kernel: &mut Kernel, old: &Name, new: Iname, ids: &[Name]) -> Result<()> {
    if *old == new.name {
        return Ok(());
    }
    let old = vec![(*old, Expr::var(new.name))];
    let change = Reindexing { old, span: new.span, new: vec![new], constraints: Set::universe() };
    kernel.reindex(&change, &|statement| ids.contains(&statement.id))
}
