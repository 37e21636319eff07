//! Making kernels, and settling their types, sizes and assumptions.

mod arguments;
mod assume;
mod binders;
mod build;
mod choose;
mod declarations;
mod dependencies;
mod dim_tags;
mod domains;
mod dtypes;
mod fix_parameters;
mod inames;
mod instructions;
mod make_copy_kernel;
mod make_einsum;
mod make_kernel;
mod notes;
mod options;
mod shapes;
mod slices;
mod spelling;
#[cfg(test)]
pub mod tests;

pub use build::{Source, build};
pub use dependencies::check_acyclic;
pub use dim_tags::parse_dim_tags;
pub use instructions::barrier_kind;
pub use notes::loop_orders;
pub use shapes::extent;

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    make_kernel::MAKE_KERNEL,
    make_kernel::MAKE_FUNCTION,
    make_einsum::MAKE_EINSUM,
    make_copy_kernel::MAKE_COPY_KERNEL,
    declarations::GLOBAL_ARG,
    declarations::ARRAY_ARG,
    declarations::CONSTANT_ARG,
    declarations::VALUE_ARG,
    declarations::TEMPORARY_VARIABLE,
    instructions::ASSIGNMENT,
    instructions::CALL_INSTRUCTION,
    instructions::NO_OP_INSTRUCTION,
    instructions::BARRIER_INSTRUCTION,
    instructions::SUBSTITUTION_RULE,
    instructions::OPTIONAL,
    dtypes::ADD_DTYPES,
    dtypes::ADD_AND_INFER_DTYPES,
    dtypes::INFER_UNKNOWN_TYPES,
    assume::ASSUME,
    fix_parameters::FIX_PARAMETERS,
    choose::CHOOSE,
    options::OPTIONS,
    options::SET_OPTIONS,
    options::INFER_ARG_DESCR,
    options::LINEARIZE,
    options::GET_ONE_LINEARIZED_KERNEL,
    options::GET_ONE_SCHEDULED_KERNEL,
];
