//! The list of a kernel's arguments.

use std::collections::BTreeSet;

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result};

use crate::kernel::{Kernel, Variable};
use crate::notation::Named;
use crate::rewrite::sites::rename_variable;
use crate::step::names::unused;
use crate::step::{Call, Declared, Intent, Names, Transform};

fn find_argument<'a>(kernel: &'a Kernel, named: &Named) -> Result<&'a Variable> {
    let arguments = || kernel.variables.iter().filter(|variable| variable.temporary().is_none());
    let found = arguments().find(|argument| argument.name == named.name);
    found.ok_or_else(|| {
        Diagnostic::unknown(named.span, "argument", &named.name, arguments().map(|it| &it.name))
    })
}

parameters! {
    pub struct RenameArgument {
        kernel: Kernel,
        old_name: Named,
        new_name: Named,
        existing_ok: bool = false,
    }
}

impl Declared for RenameArgument {
    const NAME: &str = "lp.rename_argument";
    const HELP: &str = "Renames an argument. With `existing_ok=True` it may take the name of another; the \
        two then become one, and the step becomes the baseline.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.rename_argument(knl, "n", "count")
"#;
}

impl Transform for RenameArgument {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let old = find_argument(&kernel, &self.old_name)?.clone();
        let new = self.new_name;
        if new.name == old.name {
            return Ok(kernel);
        }
        if self.existing_ok
            && let Ok(other) = find_argument(&kernel, &new)
        {
            if (other.is_value(), other.axes.len()) != (old.is_value(), old.axes.len()) {
                return Err(Diagnostic::error(
                    new.span,
                    format!(
                        "`{}` and `{}` differ in their axes, so they cannot become one",
                        old.name, new.name
                    ),
                ));
            }
            kernel.variables.retain(|variable| variable.name != old.name);
            call.intends(Intent::Defines);
        } else {
            let name = unused(&kernel, &new)?;
            if let Some(renamed) = kernel.variable_mut(&old.name) {
                (renamed.former, renamed.name) = (old.formers(), name);
            }
        }
        rename_variable(&mut kernel, &old.name, &new.name)?;
        Ok(kernel)
    }
}

parameters! {
    pub struct SetArgumentOrder {
        kernel: Kernel,
        arg_names: Names,
    }
}

impl Declared for SetArgumentOrder {
    const NAME: &str = "lp.set_argument_order";
    const HELP: &str = "Puts the arguments in the given order. Any that are not listed follow, as they were.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.set_argument_order(knl, "y, x, n")
"#;
}

impl Transform for SetArgumentOrder {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let order = self.arg_names.distinct()?;
        order.iter().try_for_each(|named| find_argument(&kernel, named).map(drop))?;
        kernel
            .variables
            .order_by_key(|it| order.iter().position(|named| named.name == it.name).unwrap_or(order.len()));
        Ok(kernel)
    }
}

parameters! {
    pub struct RemoveUnusedArguments {
        kernel: Kernel,
    }
}

impl Declared for RemoveUnusedArguments {
    const NAME: &str = "lp.remove_unused_arguments";
    const HELP: &str = "Drops the arguments that no statement, loop bound or shape uses.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]", [lp.ValueArg("spare", np.int32), ...])
knl = lp.remove_unused_arguments(knl)
"#;
}

impl Transform for RemoveUnusedArguments {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let mut used: BTreeSet<Name> = BTreeSet::new();
        for statement in &kernel.statements {
            used.extend(
                statement.exprs().flat_map(|expr| kernel.free_names(expr)).chain(statement.domain.vars()),
            );
        }
        for mut variable in kernel.variables.clone() {
            if variable.temporary().is_some() || used.contains(&variable.name) {
                used.insert(variable.name);
                used.extend(variable.exprs_mut().flat_map(|expr| kernel.free_names(expr)));
            }
        }
        let unused: Vec<Name> =
            kernel.variables.iter().map(|it| it.name).filter(|it| !used.contains(it)).collect();
        kernel.variables.retain(|variable| used.contains(&variable.name));
        kernel.assumptions = kernel.assumptions.shadow(&unused)?;
        Ok(kernel)
    }
}

parameters! {
    pub struct ChangeArgToImage {
        kernel: Kernel,
        name: Named,
    }
}

impl Declared for ChangeArgToImage {
    const NAME: &str = "lp.change_arg_to_image";
    const HELP: &str = "Changes nothing, since an image is an array in global memory here.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "b[i, j] = 2*a[i, j]")
knl = lp.change_arg_to_image(knl, "a")
"#;
}

impl Transform for ChangeArgToImage {
    const TIDIES: bool = true;

    fn transform(&self, kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        find_argument(&kernel, &self.name)?;
        super::find_array(&kernel, &self.name)?;
        Ok(kernel)
    }
}
