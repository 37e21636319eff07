//! Hoisting statements out of loops, and dropping empty loops.

use base::{Diagnostic, Name, Result};

use crate::kernel::{Expr, Kernel};
use crate::notation::Match;
use crate::step::names::matching;
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct RemoveInamesFromInsn {
        kernel: Kernel,
        inames: Names,
        insn_match: Match,
    }
}

impl Declared for RemoveInamesFromInsn {
    const NAME: &str = "lp.remove_inames_from_insn";
    const HELP: &str = "Hoists the matching statements out of loops whose variables they do not use.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", """
    for i, j
        <> s = 2*d[i]  {id=scale}
        b[i, j] = s*a[i, j]
    end
    """)
knl = lp.remove_inames_from_insn(knl, "j", "id:scale")
"#;
}

impl Transform for RemoveInamesFromInsn {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let inames = self.inames.inames(&kernel)?;
        let ids = matching(&kernel, &self.insn_match)?;
        for iname in &inames {
            let range = kernel.range_of(std::slice::from_ref(iname), &[])?;
            if let Some(iname) = kernel.iname_mut(iname) {
                iname.spare_range = range;
            }
        }
        for at in 0..kernel.statements.len() {
            let mut statement = kernel.statements[at].clone();
            if !ids.contains(&statement.id) {
                continue;
            }
            let used = |expr: &Expr| kernel.free_names(expr).into_iter().find(|name| inames.contains(name));
            if let Some(iname) = statement.exprs().find_map(used) {
                let message = format!("`{}` uses `{iname}`, so it must run inside that loop", statement.id);
                return Err(
                    Diagnostic::error(self.inames.span, message).label(statement.span, "this statement")
                );
            }
            statement.inames.retain(|iname| !inames.contains(iname));
            statement.domain = statement.domain.project_out(&inames)?;
            statement.origin.point.retain(|(_, coordinate)| used(coordinate).is_none());
            kernel.statements[at] = statement;
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct RemoveUnusedInames {
        kernel: Kernel,
        inames: Option<Names> = None,
        /,
    }
}

impl Declared for RemoveUnusedInames {
    const NAME: &str = "lp.remove_unused_inames";
    const HELP: &str = "Drops the inames in which nothing runs, or those of them that `inames` lists.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel(["{[i]: 0 <= i < n}", "{[spare]: 0 <= spare < 4}"], "y[i] = 2*x[i]")
knl = lp.remove_unused_inames(knl)
"#;
}

impl Transform for RemoveUnusedInames {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        // Steps that replace a loop drop it at once, so a name that is gone already is no mistake.
        let is_listed = |name: &Name| self.inames.as_ref().is_none_or(|names| names.contains(name));
        drop_unused_inames(&mut kernel, &is_listed)?;
        Ok(kernel)
    }
}

/// Drops the inames that are `chosen` and that nothing uses.
pub(in crate::step) fn drop_unused_inames(kernel: &mut Kernel, chosen: &dyn Fn(&Name) -> bool) -> Result<()> {
    let mut used: Vec<Name> =
        kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).collect();
    used.extend(kernel.rules.iter().flat_map(|rule| {
        kernel.free_names(&rule.body).into_iter().filter(|name| !rule.parameters.contains(name))
    }));
    let names = kernel.inames.iter().map(|iname| iname.name);
    let unused: Vec<Name> = names.filter(|name| !used.contains(name) && chosen(name)).collect();
    kernel.drop_inames(&unused)
}
