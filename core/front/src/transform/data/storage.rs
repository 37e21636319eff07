//! Where temporaries live, and which of them share memory.

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Kernel, Statement, Temporary};

use crate::script::{Body, Call, Function};
use crate::transform::reading;

pub const SET_TEMPORARY_ADDRESS_SPACE: Function = Function {
    name: "lp.set_temporary_address_space",
    parameters: "kernel, temp_var_names, address_space",
    help: "Puts temporaries in `\"private\"`, `\"local\"` or `\"global\"` memory: one copy for each work-item, \
           for each work-group, or for all. `lp.auto` leaves it to the subscripts again.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", ["<> t[i] = 2*x[i]", "y[j] = t[7 - j]"])
knl = lp.set_temporary_address_space(knl, "t", "local")
"#,
    body: Body::Step(set_temporary_address_space),
};

pub const SET_TEMPORARY_SCOPE: Function = Function {
    name: "lp.set_temporary_scope",
    help: "The older name of `set_temporary_address_space`.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", ["<> t[i] = 2*x[i]", "y[j] = t[7 - j]"])
knl = lp.set_temporary_scope(knl, "t", "local")
"#,
    ..SET_TEMPORARY_ADDRESS_SPACE
};

const ALIASING_EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j, k, l]: 0 <= i, j, k, l < 8}", """
    <> s[i] = 2*x[i]
    y[j] = s[7 - j]
    <> t[k] = 3*x[k]
    z[l] = t[7 - l]
    """)
knl = lp.alias_temporaries(knl, ["s", "t"])
knl = lp.allocate_temporaries_for_base_storage(knl)
"#;

pub const ALIAS_TEMPORARIES: Function = Function {
    name: "lp.alias_temporaries",
    parameters: "kernel, names, base_name_prefix=None, synchronize_for_exclusive_use=True",
    help: "Makes temporaries share one piece of memory. Unless `synchronize_for_exclusive_use` is `False`, \
           it also orders their statements, so that each is done with before the next is written.",
    example: ALIASING_EXAMPLE,
    body: Body::Step(alias_temporaries),
};

pub const ALLOCATE_TEMPORARIES_FOR_BASE_STORAGE: Function = Function {
    name: "lp.allocate_temporaries_for_base_storage",
    parameters: "kernel, only_address_space=None, aliased=True, max_nbytes=None",
    help: "Settles the memory of temporaries that name the same base storage. They share it whether or not \
           this is called; with `aliased=False` each gets memory of its own.",
    example: ALIASING_EXAMPLE,
    body: Body::Step(allocate_temporaries_for_base_storage),
};

fn set_temporary_address_space(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let names = reading::temporaries(&kernel, &call.get("temp_var_names")?)?;
    let space = call.get("address_space")?.space()?;
    temporaries(&mut kernel, &names).for_each(|temporary| temporary.space = space);
    Ok(kernel)
}

fn temporaries<'a>(kernel: &'a mut Kernel, names: &'a [Name]) -> impl Iterator<Item = &'a mut Temporary> {
    kernel.variables.iter_mut().filter(|it| names.contains(&it.name)).filter_map(|it| it.temporary_mut())
}

fn alias_temporaries(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let listed = call.get("names")?;
    let mut names = reading::temporaries(&kernel, &listed)?;
    if let Some(table) =
        names.iter().find(|name| kernel.variable(name).is_some_and(|it| it.table().is_some()))
    {
        return Err(Diagnostic::error(
            listed.span,
            format!("`{table}` is a read-only table, so it cannot share memory"),
        ));
    }
    let prefix = call
        .optional("base_name_prefix")?
        .map_or(Ok(base::Name::new("temp_storage")), |it| it.name().map(|it| it.name))?;
    let is_storage = |name: &str| {
        kernel
            .variables
            .iter()
            .filter_map(|it| it.temporary()?.storage.as_ref())
            .any(|storage| storage == name)
    };
    let storage = Name::fresh(&prefix, |name| kernel.has_name(name) || is_storage(name));
    temporaries(&mut kernel, &names).for_each(|temporary| temporary.storage = Some(storage));

    if call.flag("synchronize_for_exclusive_use", true)? {
        names.order_by_key(|name| kernel.statements.iter().position(|statement| statement.writes(name)));
        for (at, later) in names.iter().enumerate() {
            for earlier in &names[..at] {
                keep_apart(&mut kernel, earlier, later, listed.span)?;
            }
        }
    }
    Ok(kernel)
}

/// Makes the writers of one temporary wait for all the users of the other, `a` first if it can be.
fn keep_apart(kernel: &mut Kernel, a: &Name, b: &Name, place: Span) -> Result<()> {
    let users = |name: &Name| -> Vec<&Statement> {
        kernel.statements.iter().filter(|it| it.writes(name) || kernel.reads(it).contains(name)).collect()
    };
    let can_precede = |(first, second): &(&Name, &Name)| {
        let later = users(second);
        users(first)
            .iter()
            .all(|it| later.iter().all(|other| it.id != other.id && !kernel.depends_on(it, &other.id)))
    };
    let Some((first, second)) = [(a, b), (b, a)].into_iter().find(can_precede) else {
        return Err(Diagnostic::error(
            place,
            format!("`{a}` and `{b}` are needed at the same time, so they cannot take turns"),
        )
        .hint("`synchronize_for_exclusive_use=False` shares the memory all the same"));
    };
    let ids: Vec<Name> = users(first).iter().map(|statement| statement.id).collect();
    for writer in kernel.statements.iter_mut().filter(|statement| statement.writes(second)) {
        ids.iter().for_each(|id| writer.depend_on(id));
    }
    Ok(())
}

fn allocate_temporaries_for_base_storage(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel_to_tidy()?;
    let only = call.optional("only_address_space")?.map_or(Ok(None), |value| value.space())?;
    if !call.flag("aliased", true)? {
        let all = kernel.variables.iter_mut().filter_map(|variable| variable.temporary_mut());
        all.filter(|it| only.is_none() || it.space == only).for_each(|temporary| temporary.storage = None);
    }
    Ok(kernel)
}
