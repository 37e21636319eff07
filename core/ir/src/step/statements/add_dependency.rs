//! `add_dependency`.

use base::Result;

use super::with_ids;
use crate::build::check_acyclic;
use crate::kernel::Kernel;
use crate::notation::Match;
use crate::step::names::matching;
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct AddDependency {
        kernel: Kernel,
        insn_match: Match,
        depends_on: Match,
    }
}

impl Declared for AddDependency {
    const NAME: &str = "lp.add_dependency";
    const HELP: &str = "Makes the statements that `insn_match` picks run after those that `depends_on` \
        picks, within each iteration of the loops that they share.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["a[i] = i {id=fill}", "a[i] = 2*a[i] {id=double}"])
knl = lp.add_dependency(knl, "id:double", "id:fill")"#;
}

impl Transform for AddDependency {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let (later, earlier) = (matching(&kernel, &self.insn_match)?, matching(&kernel, &self.depends_on)?);
        for statement in with_ids(&mut kernel, &later) {
            earlier.iter().for_each(|id| statement.depend_on(id));
        }
        check_acyclic(&kernel).map_err(|error| error.at(call.span))?;
        Ok(kernel)
    }
}
