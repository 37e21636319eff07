//! `merge`.

use base::{Diagnostic, Result};
use ir::kernel::Kernel;
use ir::rewrite::inline::binding::bind;
use ir::rewrite::inline::{called, calls, refuse_recursion};

use crate::script::{Body, Call, Function};

pub const MERGE: Function = Function {
    name: "lp.merge",
    parameters: "translation_units",
    help: "Puts kernels together, so that they can call each other by name. The one that is launched is the first \
           that no other calls.",
    example: r#"norm = lp.make_function("{[k]: 0 <= k < 3}", "length = sqrt(sum(k, v[k]**2))", name="norm")
knl = lp.make_kernel("{[i]: 0 <= i < n}", "speed[i] = norm(velocity[i, :])",
    [lp.GlobalArg("velocity", np.float32, shape=("n", 3)), ...])
knl = lp.merge([knl, norm])"#,
    body: Body::Step(merge),
};

fn merge(call: &mut Call) -> Result<Kernel> {
    let units = call.get("translation_units")?;
    let mut kernels: Vec<Kernel> = Vec::new();
    for value in units.items()? {
        let mut unit = call.kernel_in(&value)?;
        let callees = std::mem::take(&mut unit.callees);
        for kernel in [unit].into_iter().chain(callees) {
            match kernels.iter().find(|known| known.name == kernel.name) {
                None => kernels.push(kernel),
                Some(known) if *known == kernel => {}
                Some(_) => {
                    return Err(Diagnostic::error(
                        value.span,
                        format!("two different kernels are called `{}`", kernel.name),
                    )
                    .hint("give each a `name=` of its own"));
                }
            }
        }
    }
    for statement in kernels.iter().flat_map(|caller| &caller.statements) {
        if let Some(callee) = kernels.iter().find(|callee| called(statement) == Some(&callee.name)) {
            bind(callee, statement)?;
        }
    }
    let rank =
        |kernel: &Kernel| (kernel.is_function, kernels.iter().any(|caller| calls(caller, &kernel.name)));
    let entry = (0..kernels.len()).min_by_key(|&at| rank(&kernels[at]));
    let mut merged =
        kernels.remove(entry.ok_or_else(|| Diagnostic::error(units.span, "there are no kernels to merge"))?);
    // A kernel that is called as well as launched is among its own callees, where the circle is found.
    let is_called = kernels.iter().chain([&merged]).any(|caller| calls(caller, &merged.name));
    kernels.extend(is_called.then(|| merged.clone()));
    merged.callees = kernels;
    refuse_recursion(&merged)?;
    call.defines();
    Ok(merged)
}
