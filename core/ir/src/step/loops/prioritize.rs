//! Loop interchange.

use base::Result;

use crate::kernel::Kernel;
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct PrioritizeLoops {
        kernel: Kernel,
        loop_priority: Names,
    }
}

impl Declared for PrioritizeLoops {
    const NAME: &str = "lp.prioritize_loops";
    const HELP: &str = "Nests the named loops in the given order, outermost first. The order takes effect \
        or is refused on this line. A later call overrides an earlier one only where the two conflict.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "b[j, i] = 2*a[j, i]")
knl = lp.prioritize_loops(knl, "j, i")
"#;
}

impl Transform for PrioritizeLoops {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        kernel.prioritize(self.loop_priority.inames(&kernel)?, call.span);
        Ok(kernel)
    }
}
