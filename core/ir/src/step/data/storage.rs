//! Where temporaries live, and which of them share memory.

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Kernel, Space, Statement, Temporary};
use crate::notation::Named;
use crate::step::{Call, Declared, Function, Names, Transform};

parameters! {
    pub struct SetTemporaryAddressSpace {
        kernel: Kernel,
        temp_var_names: Names,
        address_space: Option<Space>,
    }
}

impl Declared for SetTemporaryAddressSpace {
    const NAME: &str = "lp.set_temporary_address_space";
    const HELP: &str = "Puts temporaries in `\"private\"`, `\"local\"` or `\"global\"` memory: one copy for \
        each work-item, for each work-group, or for all. `lp.auto` leaves it to the subscripts again.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", ["<> t[i] = 2*x[i]", "y[j] = t[7 - j]"])
knl = lp.set_temporary_address_space(knl, "t", "local")
"#;
}

pub(super) const SET_TEMPORARY_SCOPE: Function = Function {
    name: "lp.set_temporary_scope",
    help: "The older name of `set_temporary_address_space`.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", ["<> t[i] = 2*x[i]", "y[j] = t[7 - j]"])
knl = lp.set_temporary_scope(knl, "t", "local")
"#,
    ..Function::step::<SetTemporaryAddressSpace>()
};

impl Transform for SetTemporaryAddressSpace {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let names = self.temp_var_names.temporaries(&kernel)?;

        temporaries(&mut kernel, &names).for_each(|temporary| temporary.space = self.address_space);
        Ok(kernel)
    }
}

fn temporaries<'a>(kernel: &'a mut Kernel, names: &'a [Name]) -> impl Iterator<Item = &'a mut Temporary> {
    kernel.variables.iter_mut().filter(|it| names.contains(&it.name)).filter_map(|it| it.temporary_mut())
}

const ALIASING_EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j, k, l]: 0 <= i, j, k, l < 8}", """
    <> s[i] = 2*x[i]
    y[j] = s[7 - j]
    <> t[k] = 3*x[k]
    z[l] = t[7 - l]
    """)
knl = lp.alias_temporaries(knl, ["s", "t"])
knl = lp.allocate_temporaries_for_base_storage(knl)
"#;

parameters! {
    pub struct AliasTemporaries {
        kernel: Kernel,
        names: Names,
        base_name_prefix: Option<Named> = None,
        synchronize_for_exclusive_use: bool = true,
    }
}

impl Declared for AliasTemporaries {
    const NAME: &str = "lp.alias_temporaries";
    const HELP: &str = "Makes temporaries share one piece of memory. Unless `synchronize_for_exclusive_use` \
        is `False`, it also orders their statements, so that each is done with before the next is written.";
    const EXAMPLE: &str = ALIASING_EXAMPLE;
}

impl Transform for AliasTemporaries {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let mut names = self.names.temporaries(&kernel)?;
        if let Some(table) =
            names.iter().find(|name| kernel.variable(name).is_some_and(|it| it.table().is_some()))
        {
            return Err(Diagnostic::error(
                self.names.span,
                format!("`{table}` is a read-only table, so it cannot share memory"),
            ));
        }
        let prefix = self.base_name_prefix.map_or("temp_storage", |named| named.name.as_str());
        let is_storage = |name: &str| {
            kernel
                .variables
                .iter()
                .filter_map(|it| it.temporary()?.storage.as_ref())
                .any(|storage| storage == name)
        };
        let storage = Name::fresh(prefix, |name| kernel.is_taken(name) || is_storage(name));
        temporaries(&mut kernel, &names).for_each(|temporary| temporary.storage = Some(storage));

        if self.synchronize_for_exclusive_use {
            names.order_by_key(|name| kernel.statements.iter().position(|statement| statement.writes(name)));
            for (at, later) in names.iter().enumerate() {
                for earlier in &names[..at] {
                    keep_apart(&mut kernel, earlier, later, self.names.span)?;
                }
            }
        }
        Ok(kernel)
    }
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

parameters! {
    pub struct AllocateTemporariesForBaseStorage {
        kernel: Kernel,
        only_address_space: Option<Space> = None,
        aliased: bool = true,
        _ max_nbytes,
    }
}

impl Declared for AllocateTemporariesForBaseStorage {
    const NAME: &str = "lp.allocate_temporaries_for_base_storage";
    const HELP: &str = "Settles the memory of temporaries that name the same base storage. They share it \
        whether or not this is called; with `aliased=False` each gets memory of its own.";
    const EXAMPLE: &str = ALIASING_EXAMPLE;
}

impl Transform for AllocateTemporariesForBaseStorage {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let only = self.only_address_space;
        if !self.aliased {
            let all = kernel.variables.iter_mut().filter_map(|variable| variable.temporary_mut());
            all.filter(|it| only.is_none() || it.space == only)
                .for_each(|temporary| temporary.storage = None);
        }
        Ok(kernel)
    }
}
