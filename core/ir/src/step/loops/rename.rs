//! Renaming loops. Giving two loops one name fuses them.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::{Expr, Iname, Kernel, Reindexing, Tag};
use crate::notation::{Match, Named};
use crate::rewrite::sites::all_ids;
use crate::step::names::{unused, within};
use crate::step::{Call, Declared, Dict, Names, Transform};

parameters! {
    pub struct RenameIname {
        kernel: Kernel,
        old_iname: Named,
        new_iname: Named,
        existing_ok: bool = false,
        within: Option<Match> = None,
        preserve_tags: bool = true,
        raise_on_domain_mismatch: Option<bool> = None,
    }
}

impl Declared for RenameIname {
    const NAME: &str = "lp.rename_iname";
    const HELP: &str = "Renames a loop, or with `existing_ok=True` fuses it with the loop that has the new \
        name. Fused loops may have different bounds, and each statement keeps its own; \
        `raise_on_domain_mismatch=True` refuses that.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "y[j] = t[j] + 1"])
knl = lp.rename_iname(knl, "j", "i", existing_ok=True)
"#;
}

impl Transform for RenameIname {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let old = kernel.find_iname(&self.old_iname.name, self.old_iname.span)?.clone();
        let renaming = RenameInames {
            old_inames: old.name.into(),
            new_iname: self.new_iname,
            existing_ok: self.existing_ok,
            within: self.within.clone(),
            raise_on_domain_mismatch: self.raise_on_domain_mismatch,
        };
        kernel = renaming.transform(kernel, call)?;
        if self.preserve_tags
            && let Some(new) = kernel.iname_mut(&self.new_iname.name).filter(|new| new.tag == Tag::None)
        {
            (new.tag, new.slabs) = (old.tag, old.slabs.max(new.slabs));
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct RenameInames {
        kernel: Kernel,
        old_inames: Names,
        new_iname: Named,
        existing_ok: bool = false,
        within: Option<Match> = None,
        raise_on_domain_mismatch: Option<bool> = None,
    }
}

impl Declared for RenameInames {
    const NAME: &str = "lp.rename_inames";
    const HELP: &str = "Gives several loops one name, which fuses them. Their tags are dropped.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "y[j] = t[j] + 1"])
knl = lp.rename_inames(knl, ["i", "j"], "k")
"#;
}

impl Transform for RenameInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let old = self.old_inames.inames(&kernel)?;
        let new = target(&kernel, &self.new_iname, self.existing_ok)?;
        let ids = within(&kernel, &self.within)?;
        for old in &old {
            if self.raise_on_domain_mismatch == Some(true) && !same_range(&kernel, old, &new)? {
                return Err(Diagnostic::error(
                    self.new_iname.span,
                    format!("`{old}` and `{new}` have different bounds"),
                )
                .hint("without `raise_on_domain_mismatch`, each statement keeps its own bounds"));
            }
            rename(&mut kernel, old, Iname::new(new, Tag::None, call.span), &ids)?;
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct RenameInamesInBatch {
        kernel: Kernel,
        batches: Dict<Named, Names>,
    }
}

impl Declared for RenameInamesInBatch {
    const NAME: &str = "lp.rename_inames_in_batch";
    const HELP: &str = "Fuses several groups of loops. `batches` maps each new iname to the loops that take \
        its name, as `get_kennedy_unweighted_fusion_candidates` does.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["t[i] = 2*x[i]", "y[j] = t[j] + 1"])
knl = lp.rename_inames_in_batch(knl, {"k": ["i", "j"]})
"#;
}

impl Transform for RenameInamesInBatch {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let ids = all_ids(&kernel);
        for (new, old) in &self.batches.0 {
            let new = target(&kernel, new, true)?;
            for old in old.inames(&kernel)? {
                rename(&mut kernel, &old, Iname::new(new, Tag::None, call.span), &ids)?;
            }
        }
        Ok(kernel)
    }
}

fn target(kernel: &Kernel, named: &Named, existing_ok: bool) -> Result<Name> {
    match kernel.iname(&named.name) {
        Some(_) if existing_ok => Ok(named.name),
        Some(_) => {
            unused(kernel, named).map_err(|error| error.hint("to fuse the loops, pass `existing_ok=True`"))
        }
        None => unused(kernel, named),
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
pub(in crate::step) fn rename(kernel: &mut Kernel, old: &Name, new: Iname, ids: &[Name]) -> Result<()> {
    if *old == new.name {
        return Ok(());
    }
    let old = vec![(*old, Expr::var(new.name))];
    let change = Reindexing { old, span: new.span, new: vec![new], constraints: Set::universe() };
    kernel.reindex(&change, &|statement| ids.contains(&statement.id))
}
