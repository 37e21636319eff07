//! `merge`.

use base::{Diagnostic, Result};

use crate::kernel::Kernel;
use crate::rewrite::inline::binding::bind;
use crate::rewrite::inline::{called, calls, refuse_recursion};
use crate::step::{Call, Declared, Intent, Make, Parents, Spanned};

parameters! {
    pub struct Merge {
        translation_units: [Kernel],
    }
}

impl Declared for Merge {
    const NAME: &str = "lp.merge";
    const HELP: &str = "Puts kernels together, so that they can call each other by name. The one that is \
        launched is the first that no other calls.";
    const EXAMPLE: &str = r#"norm = lp.make_function("{[k]: 0 <= k < 3}", "length = sqrt(sum(k, v[k]**2))", name="norm")
knl = lp.make_kernel("{[i]: 0 <= i < n}", "speed[i] = norm(velocity[i, :])",
    [lp.GlobalArg("velocity", np.float32, shape=("n", 3)), ...])
knl = lp.merge([knl, norm])"#;
}

impl Make for Merge {
    fn make(&self, parents: Parents, call: &mut Call) -> Result<Kernel> {
        let mut kernels: Vec<Kernel> = Vec::new();
        for Spanned { value: mut unit, span } in parents.value {
            let callees = std::mem::take(&mut unit.callees);
            for kernel in [unit].into_iter().chain(callees) {
                match kernels.iter().find(|known| known.name == kernel.name) {
                    None => kernels.push(kernel),
                    Some(known) if *known == kernel => {}
                    Some(_) => {
                        return Err(Diagnostic::error(
                            span,
                            format!("two different kernels are called `{}`", kernel.name),
                        )
                        .hint("give each a `name=` of its own"));
                    }
                }
            }
        }
        for (caller, statement) in
            kernels.iter().flat_map(|caller| caller.statements.iter().map(move |it| (caller, it)))
        {
            if let Some(callee) = kernels.iter().find(|callee| called(statement) == Some(&callee.name)) {
                bind(caller, callee, statement)?;
            }
        }
        let rank =
            |kernel: &Kernel| (kernel.is_function, kernels.iter().any(|caller| calls(caller, &kernel.name)));
        let entry = (0..kernels.len()).min_by_key(|&at| rank(&kernels[at]));
        let mut merged = kernels
            .remove(entry.ok_or_else(|| Diagnostic::error(parents.span, "there are no kernels to merge"))?);
        // A kernel that is called as well as launched is among its own callees, where the circle is found.
        let is_called = kernels.iter().chain([&merged]).any(|caller| calls(caller, &merged.name));
        kernels.extend(is_called.then(|| merged.clone()));
        merged.callees = kernels;
        refuse_recursion(&merged)?;
        call.intends(Intent::Defines);
        Ok(merged)
    }
}
