//! Transformations of loops, fusion included.

mod add_inames;
mod affine_map;
mod as_reduction;
mod chunk;
mod duplicate;
mod fusion_blocker;
mod join;
mod join_by_sizes;
mod kennedy;
mod online_softmax;
mod prioritize;
mod remove_inames;
mod rename;
mod softmax_passes;
mod split;
mod split_range;
mod split_reduction;
mod tag;
mod unique_reductions;

pub use add_inames::*;
pub use affine_map::*;
pub use as_reduction::*;
pub use chunk::*;
pub use duplicate::*;
pub use join::*;
pub use kennedy::*;
pub use online_softmax::*;
pub use prioritize::*;
pub use remove_inames::*;
pub use rename::*;
pub use split::*;
pub use split_range::*;
pub use split_reduction::*;
pub use tag::*;
pub use unique_reductions::*;

use crate::step::Function;

pub(super) const LOOPS: &[Function] = &[
    Function::step::<SplitIname>(),
    Function::step::<ChunkIname>(),
    Function::step::<SplitRange>(),
    Function::step::<JoinInames>(),
    Function::step::<TagInames>(),
    Function::step::<UntagInames>(),
    Function::step::<PrioritizeLoops>(),
    Function::step::<AffineMapInames>(),
    Function::step::<MapDomain>(),
    Function::step::<RenameIname>(),
    Function::step::<RenameInames>(),
    Function::step::<RenameInamesInBatch>(),
    Function::query::<GetKennedyUnweightedFusionCandidates>(),
    Function::step::<DuplicateInames>(),
    Function::step::<AddInamesToInsn>(),
    Function::step::<AddInamesForUnusedHwAxes>(),
    Function::step::<RemoveInamesFromInsn>(),
    Function::step::<RemoveUnusedInames>(),
    Function::step::<AsReduction>(),
    Function::step::<MakeReductionInamesUnique>(),
    Function::step::<SplitReductionInward>(),
    Function::step::<SplitReductionOutward>(),
    Function::step::<OnlineSoftmax>(),
];
