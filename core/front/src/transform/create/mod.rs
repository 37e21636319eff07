//! Making kernels, and settling their types, sizes and assumptions.

mod assume;
mod choose;
mod declarations;
mod dtypes;
mod fix_parameters;
mod instructions;
mod make_copy_kernel;
mod make_einsum;
mod make_kernel;
mod options;
#[cfg(test)]
pub mod tests;

pub use instructions::barrier_kind;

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
