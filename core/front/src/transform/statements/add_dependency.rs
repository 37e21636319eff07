//! `add_dependency`.

use base::Result;
use ir::build::check_acyclic;
use ir::kernel::Kernel;

use super::with_ids;
use crate::script::{Body, Call, Function};
use crate::transform::matching;

pub const ADD_DEPENDENCY: Function = Function {
    name: "lp.add_dependency",
    parameters: "kernel, insn_match, depends_on",
    help: "Makes the statements that `insn_match` picks run after those that `depends_on` picks, within each \
           iteration of the loops that they share.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["a[i] = i {id=fill}", "a[i] = 2*a[i] {id=double}"])
knl = lp.add_dependency(knl, "id:double", "id:fill")"#,
    body: Body::Step(add_dependency),
};

fn add_dependency(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let (later, earlier) =
        (matching(&kernel, &call.get("insn_match")?)?, matching(&kernel, &call.get("depends_on")?)?);
    for statement in with_ids(&mut kernel, &later) {
        earlier.iter().for_each(|id| statement.depend_on(id));
    }
    check_acyclic(&kernel).map_err(|error| error.at(call.span))?;
    Ok(kernel)
}
