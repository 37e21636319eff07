//! Options, and calls that loopy needs on the way to code, and that leave a kernel as it is here.

use base::Result;

use crate::kernel::Kernel;
use crate::step::{Argument, Call, Datum, DatumKind, Declared, Transform};

parameters! {
    pub struct Options {
        *,
        insert_gbarriers: bool = false,
        _ **kwargs,
    }
}

impl Declared for Options {
    const NAME: &str = "lp.Options";
    const HELP: &str = "Options for `make_kernel` or `set_options`. With `insert_gbarriers`, a launch ends \
        wherever a statement depends on what another work-item does in global memory. The others steer loopy's \
        printing, checks and caches, and have no effect here.";
    const EXAMPLE: &str =
        r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]", options=lp.Options(return_dict=True))"#;
}

/// An `Options`, or the names of those that are on. Anything else has none that matters.
impl Argument for Options {
    fn read(datum: &Datum) -> Result<Self> {
        let is_named = datum
            .as_text()
            .is_some_and(|text| text.fields(',').iter().any(|it| it.as_str() == "insert_gbarriers"));
        Ok(datum.record().map_or(Self { insert_gbarriers: is_named }, |record| record.value))
    }

    fn write(&self) -> Datum {
        if self.insert_gbarriers { Datum::of_record(self) } else { DatumKind::None.into() }
    }
}

parameters! {
    pub struct SetOptions {
        kernel: Kernel,
        options: Options = Options::new(),
        *,
        insert_gbarriers: Option<bool> = None,
        _ **kwargs,
    }
}

impl Declared for SetOptions {
    const NAME: &str = "lp.set_options";
    const HELP: &str = "Sets the options of `Options`, of which only `insert_gbarriers` has an effect.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["b[i] = 2*a[i]", "c[j] = b[n - 1 - j]"])
knl = lp.set_options(knl, insert_gbarriers=True, write_code=True)
knl = lp.tag_inames(knl, "i:g.0, j:g.0")"#;
}

impl Transform for SetOptions {
    const TIDIES: bool = true;

    fn transform(&self, kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let was_asked = kernel.inserts_global_barriers || self.options.insert_gbarriers;
        Ok(Kernel { inserts_global_barriers: self.insert_gbarriers.unwrap_or(was_asked), ..kernel })
    }
}

/// A step that changes nothing, with an example that calls it on a small kernel.
macro_rules! unchanged {
    ($type:ident { $($parameters:tt)* }, $name:literal, $help:literal, $call:literal) => {
        parameters! { pub struct $type { $($parameters)* } }

        impl Declared for $type {
            const NAME: &str = $name;
            const HELP: &str = $help;
            const EXAMPLE: &str = concat!("knl = lp.make_kernel(\"{[i]: 0 <= i < n}\", \"b[i] = 2*a[i]\")\n", $call);
        }

        impl Transform for $type {
            const TIDIES: bool = true;

            fn transform(&self, kernel: Kernel, _: &mut Call) -> Result<Kernel> {
                Ok(kernel)
            }
        }
    };
}

unchanged! {
    InferArgDescr { t_unit: Kernel, },
    "lp.infer_arg_descr",
    "Changes nothing, since a callee's arrays take their shapes from each call when it is inlined.",
    "knl = lp.infer_arg_descr(knl)"
}

unchanged! {
    Linearize { t_unit: Kernel, },
    "lp.linearize",
    "Changes nothing, since every step is scheduled when its code is generated.",
    "knl = lp.linearize(knl)"
}

unchanged! {
    GetOneLinearizedKernel { kernel: Kernel, _ callables_table, },
    "lp.get_one_linearized_kernel",
    "Changes nothing, since every step is scheduled when its code is generated.",
    "knl = knl.with_kernel(lp.get_one_linearized_kernel(knl.default_entrypoint, knl.callables_table))"
}

unchanged! {
    GetOneScheduledKernel { kernel: Kernel, _ callables_table, },
    "lp.get_one_scheduled_kernel",
    "Another name for `get_one_linearized_kernel`.",
    "knl = knl.with_kernel(lp.get_one_scheduled_kernel(knl.default_entrypoint, knl.callables_table))"
}
