//! `rename_callable`.

use base::{Diagnostic, Name, Result};

use super::find_callee;
use crate::kernel::Kernel;
use crate::notation::Named;
use crate::rewrite::inline::{calls, in_every_kernel};
use crate::rewrite::renaming::{Renaming, rename_functions, renamed};
use crate::step::{Call, Declared, Intent, Transform};

parameters! {
    pub struct RenameCallable {
        t_unit: Kernel,
        old_name: Named,
        new_name: Option<Named> = None,
        /,
        existing_ok: bool = false,
    }
}

impl Declared for RenameCallable {
    const NAME: &str = "lp.rename_callable";
    const HELP: &str = "Renames the kernel or one of its callees, in every call too. With `existing_ok` it \
        replaces the callee that has the new name.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]")
knl = lp.rename_callable(knl, "loopy_kernel", "twice")"#;
}

impl Transform for RenameCallable {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let old = if self.old_name.name == kernel.name {
            kernel.name
        } else {
            find_callee(&kernel, &self.old_name)?.name
        };
        let is_taken =
            |name: &Name| kernel.name == *name || kernel.callees.iter().any(|callee| callee.name == *name);
        let new = match self.new_name {
            None => Name::fresh(&old, is_taken),
            Some(new) if new.name == old || !is_taken(&new.name) => new.name,
            Some(new) if new.name != kernel.name && self.existing_ok => {
                kernel.callees.retain(|callee| callee.name != new.name);
                if [&kernel].into_iter().chain(&kernel.callees).any(|caller| calls(caller, &new.name)) {
                    call.intends(Intent::Defines);
                }
                new.name
            }
            Some(new) => {
                return Err(Diagnostic::error(
                    new.span,
                    format!("there is a kernel called `{}` already", new.name),
                ));
            }
        };
        let names = Renaming::from([(old, new)]);
        in_every_kernel(&mut kernel, &|each| {
            each.name = renamed(&names, &each.name);
            rename_functions(each, &names);
            Ok(())
        })?;
        Ok(kernel)
    }
}
