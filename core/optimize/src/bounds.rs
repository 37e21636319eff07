//! Ruling out the sizes at which a kernel leaves an array, as a statement on a boundary does when the grid is too small.

use base::sets::{Basic, Constraint};
use base::{Diagnostic, Result};
use check::Version;
use ir::step::{Assume, Condition};

use crate::draft::{Draft, Stop, Tried};

/// Fails if the kernel is out of bounds at the sizes that it is optimised for.
pub fn rule_out_faults(draft: &mut Draft, start: &Version) -> Result<()> {
    let Some(error) = first_error(start) else { return Ok(()) };
    let purpose = "The kernel leaves an array at some sizes, so it has no meaning there. Rule those out.";
    draft.tactic(purpose, |draft| assume(draft, start)).map_err(|Stop| error.clone())
}

fn first_error(version: &Version) -> Option<&Diagnostic> {
    version.form.bounds().iter().find(|found| found.is_error())
}

fn assume(draft: &mut Draft, start: &Version) -> Tried {
    let (survey, faults) = (draft.survey()?, start.form.faulty_sizes()?);
    let known = &survey.scheduled.kernel.assumptions;
    let is_kept = |it: &Constraint| it.holds(&|name| survey.sizes.get(name)) == Some(true);
    let mut promise = Basic::default();
    for piece in faults.iter().flat_map(|(_, sizes)| sizes.pieces()) {
        if !piece.is_disjoint(&known.and(&promise))? {
            let piece = piece.gist(known)?;
            let mut ways_out = piece.constraints().iter().flat_map(Constraint::negations);
            promise = promise.with(ways_out.find(is_kept).ok_or(Stop)?);
        }
    }
    let (access, _) = faults.first().ok_or(Stop)?;
    let condition = Condition::parse(&promise.gist(known)?.to_string().as_str().into())?;
    let reason = format!("This keeps `{access}` in bounds. Call the new code only with such sizes.");
    draft.take(Assume::new(condition), reason)?;
    first_error(draft.version()).map_or(Ok(()), |_| Err(Stop))
}
