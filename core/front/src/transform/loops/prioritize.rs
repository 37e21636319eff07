//! Loop interchange.

use base::Result;
use ir::kernel::{Kernel, Priority};

use crate::script::{Body, Call, Function};
use crate::transform::reading;

pub const PRIORITIZE_LOOPS: Function = Function {
    name: "lp.prioritize_loops",
    parameters: "kernel, loop_priority",
    help: "Nests the named loops in the given order, outermost first. The order takes effect or is refused \
           on this line. A later call overrides an earlier one only where the two conflict.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "b[j, i] = 2*a[j, i]")
knl = lp.prioritize_loops(knl, "j, i")
"#,
    body: Body::Step(prioritize_loops),
};

fn prioritize_loops(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let inames = reading::inames(&kernel, &call.get("loop_priority")?)?;
    kernel.priorities.push(Priority { inames, span: call.span });
    Ok(kernel)
}
