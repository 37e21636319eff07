//! Transformations that add or rearrange storage.

mod auto_axes;
mod buffer;
mod footprint;
mod pattern;
mod placement;
mod precompute;
mod prefetch;
mod privatize;
mod rules;
mod stage;
mod uses;

pub use auto_axes::assign_auto_axes;
pub use privatize::privatize;

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    prefetch::ADD_PREFETCH,
    precompute::PRECOMPUTE,
    buffer::BUFFER_ARRAY,
    rules::EXPAND_SUBST,
    rules::FIND_RULES_MATCHING,
    rules::FIND_ONE_RULE_MATCHING,
    privatize::PRIVATIZE_TEMPORARIES_WITH_INAMES,
    privatize::UNPRIVATIZE_TEMPORARIES_WITH_INAMES,
];
