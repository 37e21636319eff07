//! The list of a kernel's arguments.

use std::collections::BTreeSet;

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result};
use ir::kernel::{Kernel, Variable};
use ir::notation::Named;
use ir::rewrite::sites::rename_variable;

use crate::script::{Body, Call, Function};
use crate::transform::reading;

pub const RENAME_ARGUMENT: Function = Function {
    name: "lp.rename_argument",
    parameters: "kernel, old_name, new_name, existing_ok=False",
    help: "Renames an argument. With `existing_ok=True` it may take the name of another; the two then \
           become one, and the step becomes the baseline.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.rename_argument(knl, "n", "count")
"#,
    body: Body::Step(rename_argument),
};

pub const SET_ARGUMENT_ORDER: Function = Function {
    name: "lp.set_argument_order",
    parameters: "kernel, arg_names",
    help: "Puts the arguments in the given order. Any that are not listed follow, as they were.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.set_argument_order(knl, "y, x, n")
"#,
    body: Body::Step(set_argument_order),
};

pub const REMOVE_UNUSED_ARGUMENTS: Function = Function {
    name: "lp.remove_unused_arguments",
    parameters: "kernel",
    help: "Drops the arguments that no statement, loop bound or shape uses.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]", [lp.ValueArg("spare", np.int32), ...])
knl = lp.remove_unused_arguments(knl)
"#,
    body: Body::Step(remove_unused_arguments),
};

fn find_argument<'a>(kernel: &'a Kernel, named: &Named) -> Result<&'a Variable> {
    let arguments = || kernel.variables.iter().filter(|variable| variable.temporary().is_none());
    let found = arguments().find(|argument| argument.name == named.name);
    found.ok_or_else(|| {
        Diagnostic::unknown(named.span, "argument", &named.name, arguments().map(|it| &it.name))
    })
}

fn rename_argument(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let old = find_argument(&kernel, &call.get("old_name")?.name()?)?.clone();
    let new = call.get("new_name")?.name()?;
    if new.name == old.name {
        return Ok(kernel);
    }
    if call.flag("existing_ok", false)?
        && let Ok(other) = find_argument(&kernel, &new)
    {
        if (other.is_value(), other.axes.len()) != (old.is_value(), old.axes.len()) {
            return Err(Diagnostic::error(
                new.span,
                format!("`{}` and `{}` differ in their axes, so they cannot become one", old.name, new.name),
            ));
        }
        kernel.variables.retain(|variable| variable.name != old.name);
        call.defines();
    } else {
        let name = reading::unused(&kernel, &new)?;
        if let Some(renamed) = kernel.variable_mut(&old.name) {
            (renamed.former, renamed.name) = (old.formers(), name);
        }
    }
    rename_variable(&mut kernel, &old.name, &new.name)?;
    Ok(kernel)
}

fn set_argument_order(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let order = reading::distinct(&call.get("arg_names")?)?;
    order.iter().try_for_each(|named| find_argument(&kernel, named).map(drop))?;
    kernel
        .variables
        .order_by_key(|it| order.iter().position(|named| named.name == it.name).unwrap_or(order.len()));
    Ok(kernel)
}

fn remove_unused_arguments(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel_to_tidy()?;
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
