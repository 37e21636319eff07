//! Transformations that add or rearrange storage.

mod assignment_to_subst;
mod buffer;
mod extract_subst;
mod footprint;
mod pattern;
mod placement;
mod precompute;
mod prefetch;
mod privatize;
mod rules;
mod stage;
mod storage;
mod uses;

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    prefetch::ADD_PREFETCH,
    precompute::PRECOMPUTE,
    buffer::BUFFER_ARRAY,
    extract_subst::EXTRACT_SUBST,
    extract_subst::REDUCTION_ARG_TO_SUBST_RULE,
    assignment_to_subst::ASSIGNMENT_TO_SUBST,
    rules::EXPAND_SUBST,
    rules::FIND_RULES_MATCHING,
    rules::FIND_ONE_RULE_MATCHING,
    privatize::PRIVATIZE_TEMPORARIES_WITH_INAMES,
    privatize::UNPRIVATIZE_TEMPORARIES_WITH_INAMES,
    storage::SET_TEMPORARY_ADDRESS_SPACE,
    storage::SET_TEMPORARY_SCOPE,
    storage::ALIAS_TEMPORARIES,
    storage::ALLOCATE_TEMPORARIES_FOR_BASE_STORAGE,
];
