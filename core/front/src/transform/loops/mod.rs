//! Transformations of loops, fusion included.

mod add_inames;
mod affine_map;
mod chunk;
mod duplicate;
mod fusion_blocker;
mod join;
mod kennedy;
mod prioritize;
mod remove_inames;
mod rename;
pub mod split;
mod split_reduction;
mod tag;
mod unique_reductions;

pub use remove_inames::drop_unused_inames;

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    split::SPLIT_INAME,
    chunk::CHUNK_INAME,
    join::JOIN_INAMES,
    tag::TAG_INAMES,
    tag::UNTAG_INAMES,
    prioritize::PRIORITIZE_LOOPS,
    affine_map::AFFINE_MAP_INAMES,
    affine_map::MAP_DOMAIN,
    rename::RENAME_INAME,
    rename::RENAME_INAMES,
    rename::RENAME_INAMES_IN_BATCH,
    kennedy::GET_KENNEDY_UNWEIGHTED_FUSION_CANDIDATES,
    duplicate::DUPLICATE_INAMES,
    add_inames::ADD_INAMES_TO_INSN,
    add_inames::ADD_INAMES_FOR_UNUSED_HW_AXES,
    remove_inames::REMOVE_INAMES_FROM_INSN,
    remove_inames::REMOVE_UNUSED_INAMES,
    unique_reductions::MAKE_REDUCTION_INAMES_UNIQUE,
    split_reduction::SPLIT_REDUCTION_INWARD,
    split_reduction::SPLIT_REDUCTION_OUTWARD,
];
