//! Holding what is said of two kernels that share no steps to the same truth as a verdict.

use check::{Counterexample, Equivalence, Sameness, Version};

use super::witness::probe;
use super::{Allowance, Audit, Oracle, kernel_of};

impl Oracle {
    pub fn audit_equivalence(&mut self, first: &Version, second: &Version, said: &Equivalence) -> Audit {
        let (first, second) = (kernel_of(first), kernel_of(second));
        match said.verdict {
            Sameness::Unknown => Ok(false),
            Sameness::Differs => {
                let Counterexample { sizes, probe: number, divergence, .. } =
                    said.witness.as_ref().ok_or("there is no witness")?;
                self.diverge(first, &probe(second, sizes, *number)?, *number, divergence)
            }
            Sameness::Equal | Sameness::EqualUpToRounding => {
                self.has_no_race(first)?;
                self.agree(first, second, Allowance::rounding_if(said.verdict != Sameness::Equal))
            }
        }
    }
}
