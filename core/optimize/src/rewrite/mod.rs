//! Short runs of steps that several strategies need.

mod distribute;
mod peel;

use base::Name;

pub use distribute::{distribute, expand_for_lanes, expand_temporaries};
pub use peel::peel;

/// Loops as a reason names them: "`i, j`".
pub fn listed(inames: &[Name]) -> String {
    format!("`{}`", inames.iter().map(Name::as_str).collect::<Vec<_>>().join(", "))
}
