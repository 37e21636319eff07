//! Transformations that add or rearrange storage.

mod assignment_to_subst;
mod buffer;
mod extract_subst;
mod footprint;
mod mention;
mod pattern;
mod placement;
mod precompute;
mod prefetch;
mod privatize;
mod rename_temporary;
mod rules;
mod stage;
mod storage;
mod uses;

pub use assignment_to_subst::*;
pub use buffer::*;
pub use extract_subst::*;
pub use mention::*;
pub use precompute::*;
pub use prefetch::*;
pub use privatize::*;
pub use rename_temporary::*;
pub use rules::*;
pub use storage::*;

use crate::step::Function;

pub(super) const DATA: &[Function] = &[
    Function::step::<AddPrefetch>(),
    Function::step::<Precompute>(),
    Function::step::<BufferArray>(),
    Function::step::<ExtractSubst>(),
    Function::step::<ReductionArgToSubstRule>(),
    Function::step::<AssignmentToSubst>(),
    Function::step::<ExpandSubst>(),
    Function::query::<FindRulesMatching>(),
    Function::query::<FindOneRuleMatching>(),
    Function::step::<PrivatizeTemporariesWithInames>(),
    Function::step::<UnprivatizeTemporariesWithInames>(),
    Function::step::<RenameTemporary>(),
    Function::step::<SetTemporaryAddressSpace>(),
    storage::SET_TEMPORARY_SCOPE,
    Function::step::<AliasTemporaries>(),
    Function::step::<AllocateTemporariesForBaseStorage>(),
];
