//! Calls that loopy needs on the way to code, and that leave a kernel as it is here.

use base::Result;

use crate::kernel::Kernel;
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct Options {
        _ **kwargs,
    }
}

impl Declared for Options {
    const NAME: &str = "lp.Options";
    const HELP: &str = "Options for `make_kernel` or `set_options`. They steer loopy's printing, checks and \
        caches, and have no effect here.";
    const EXAMPLE: &str =
        r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]", options=lp.Options(return_dict=True))"#;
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
    SetOptions { kernel: Kernel, _ options, _ **kwargs, },
    "lp.set_options",
    "Changes nothing. Options steer loopy's printing, checks and caches.",
    "knl = lp.set_options(knl, write_code=True)"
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
