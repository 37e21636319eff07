//! `rename_callable`.

use base::{Diagnostic, Name, Result};
use ir::kernel::Kernel;
use ir::rewrite::inline::in_every_kernel;
use ir::rewrite::renaming::{Renaming, rename_functions, renamed};

use super::find_callee;
use crate::script::{Body, Call, Function};

pub const RENAME_CALLABLE: Function = Function {
    name: "lp.rename_callable",
    parameters: "t_unit, old_name, new_name=None, existing_ok=False",
    help: "Renames the kernel or one of its callees, in every call too. With `existing_ok` it replaces the callee \
           that has the new name.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]")
knl = lp.rename_callable(knl, "loopy_kernel", "twice")"#,
    body: Body::Step(rename_callable),
};

fn rename_callable(call: &mut Call) -> Result<Kernel> {
    let (mut kernel, old) = (call.kernel()?, call.get("old_name")?);
    let old = if old.name()?.name == kernel.name { kernel.name } else { find_callee(&kernel, &old)?.name };
    let is_taken =
        |name: &str| kernel.name == *name || kernel.callees.iter().any(|callee| callee.name == *name);
    let new = match call.optional("new_name")?.map(|name| name.name()).transpose()? {
        None => Name::fresh(&old, is_taken),
        Some(new) if new.name == old || !is_taken(&new.name) => new.name,
        Some(new) if new.name != kernel.name && call.flag("existing_ok", false)? => {
            kernel.callees.retain(|callee| callee.name != new.name);
            call.defines();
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
