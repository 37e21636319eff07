//! Calls that loopy needs on the way to code, and that leave a kernel as it is here.

use crate::script::{Body, Function, Value};

/// A step that changes nothing, with an example that calls it on a small kernel.
macro_rules! unchanged {
    ($name:literal, $parameters:literal, $help:literal, $call:literal) => {
        Function {
            name: $name,
            parameters: $parameters,
            help: $help,
            example: concat!("knl = lp.make_kernel(\"{[i]: 0 <= i < n}\", \"b[i] = 2*a[i]\")\n", $call),
            body: Body::Step(|call| call.kernel_to_tidy()),
        }
    };
}

pub const OPTIONS: Function = Function {
    name: "lp.Options",
    parameters: "**kwargs",
    help: "Options for `make_kernel` or `set_options`. They steer loopy's printing, checks and caches, and have no \
           effect here.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]", options=lp.Options(return_dict=True))"#,
    body: Body::Value(|call| Ok(Value::object("Options", (), call.span))),
};

pub const SET_OPTIONS: Function = unchanged!(
    "lp.set_options",
    "kernel, options=None, **kwargs",
    "Changes nothing. Options steer loopy's printing, checks and caches.",
    "knl = lp.set_options(knl, write_code=True)"
);

pub const INFER_ARG_DESCR: Function = unchanged!(
    "lp.infer_arg_descr",
    "t_unit",
    "Changes nothing, since a callee's arrays take their shapes from each call when it is inlined.",
    "knl = lp.infer_arg_descr(knl)"
);

pub const LINEARIZE: Function = unchanged!(
    "lp.linearize",
    "t_unit",
    "Changes nothing, since every step is scheduled when its code is generated.",
    "knl = lp.linearize(knl)"
);

pub const GET_ONE_LINEARIZED_KERNEL: Function = unchanged!(
    "lp.get_one_linearized_kernel",
    "kernel, callables_table=None",
    "Changes nothing, since every step is scheduled when its code is generated.",
    "knl = knl.with_kernel(lp.get_one_linearized_kernel(knl.default_entrypoint, knl.callables_table))"
);

pub const GET_ONE_SCHEDULED_KERNEL: Function = unchanged!(
    "lp.get_one_scheduled_kernel",
    "kernel, callables_table=None",
    "Another name for `get_one_linearized_kernel`.",
    "knl = knl.with_kernel(lp.get_one_scheduled_kernel(knl.default_entrypoint, knl.callables_table))"
);
