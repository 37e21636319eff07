//! Exchanging values by shuffles.

use base::{Diagnostic, Result};

use crate::kernel::{Kernel, Variable};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct UseSubgroups {
        kernel: Kernel,
        temporaries: Option<Names> = None,
    }
}

impl Declared for UseSubgroups {
    const NAME: &str = "ls.use_subgroups";
    const HELP: &str = "Lets the work-items of a subgroup, or warp, exchange values by shuffles, with no local \
        memory and no barrier. It applies to the reductions and scans over local axes, or else to these local \
        `temporaries`. Each element must have one work-item that writes it, and be read only within that \
        one's 32 neighbours. What fails this stays in local memory, and a warning says why.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, a[i, j])")
knl = lp.split_iname(knl, "i", 8, outer_tag="g.0", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 32, inner_tag="l.0")
knl = ls.use_subgroups(knl)"#;
}

impl Transform for UseSubgroups {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let Some(listed) = &self.temporaries else { return Ok(Kernel { uses_subgroups: true, ..kernel }) };
        for name in listed.temporaries(&kernel)? {
            let temporary = kernel.variable_mut(&name).and_then(Variable::temporary_mut);
            let Some(temporary) = temporary.filter(|it| it.initializer.is_none()) else {
                return Err(Diagnostic::error(
                    listed.span,
                    format!("`{name}` is a table, which nothing writes"),
                ));
            };
            temporary.is_shuffled = true;
        }
        Ok(kernel)
    }
}
