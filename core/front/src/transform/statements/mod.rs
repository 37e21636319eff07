//! Transformations of statements and their order.

mod add_barrier;
mod add_dependency;
mod add_nosync;
mod common_factors;
mod labels;
mod remove;
mod simplify;
#[cfg(test)]
mod tests;

use base::Name;
use ir::kernel::{Kernel, Statement};

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    add_dependency::ADD_DEPENDENCY,
    add_barrier::ADD_BARRIER,
    add_nosync::ADD_NOSYNC,
    labels::SET_INSTRUCTION_PRIORITY,
    labels::TAG_INSTRUCTIONS,
    labels::REPLACE_INSTRUCTION_IDS,
    labels::FIND_INSTRUCTIONS,
    remove::REMOVE_INSTRUCTIONS,
    remove::REMOVE_PREDICATES_FROM_INSN,
    simplify::SIMPLIFY_INDICES,
    simplify::FOLD_CONSTANTS,
    common_factors::COLLECT_COMMON_FACTORS_ON_INCREMENT,
];

fn with_ids<'k>(kernel: &'k mut Kernel, ids: &'k [Name]) -> impl Iterator<Item = &'k mut Statement> {
    kernel.statements.iter_mut().filter(|statement| ids.contains(&statement.id))
}
