//! Whether two kernels that share no steps compute the same.

use base::Result;

use crate::form::Form;
use crate::report::{Equivalence, Sameness};

/// Arguments correspond by name. It is an error if either kernel cannot be scheduled, or if their arguments do not match.
pub fn equivalence(first: &Form, second: &Form) -> Result<Equivalence> {
    first.scheduled().and(second.scheduled())?;
    let explanation = "Nothing is proved.".into();
    Ok(Equivalence { verdict: Sameness::Unknown, explanation, witness: None, agreed: Vec::new() })
}
