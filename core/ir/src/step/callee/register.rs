//! `register_callable`.

use base::{Diagnostic, Result};

use super::Merge;
use crate::kernel::Kernel;
use crate::notation::Named;
use crate::step::{Call, Declared, Make, Parents};

parameters! {
    pub struct RegisterCallable {
        translation_unit: Kernel,
        function_identifier: Named,
        callable_: Kernel,
        redefining_not_ok: bool = true,
    }
}

impl Declared for RegisterCallable {
    const NAME: &str = "lp.register_callable";
    const HELP: &str = "Makes a kernel callable under a name, as `merge` does under its own. It may be wrapped in \
        `lp.CallableKernel`. A callable that is a Python class is refused, since its methods would write the code.";
    const EXAMPLE: &str = r#"double = lp.make_function("{[j]: 0 <= j < 4}", "y[j] = 2*x[j]", name="double")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 4}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = lp.register_callable(knl, "twice", lp.CallableKernel(double["double"]))"#;
}

impl Make for RegisterCallable {
    fn make(&self, mut parents: Parents, call: &mut Call) -> Result<Kernel> {
        let [unit, callee] = &mut parents.value[..] else {
            return Err(Diagnostic::internal("`register_callable` takes two kernels"));
        };
        let name = self.function_identifier.name;
        (callee.value.name, callee.value.is_function) = (name, true);
        if !self.redefining_not_ok {
            unit.value.callees.retain(|known| known.name != name);
        }
        Merge::new().make(parents, call)
    }
}
