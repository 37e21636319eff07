//! Transformations of statements and their order.

mod add_barrier;
mod add_dependency;
mod add_nosync;
mod common_factors;
mod labels;
mod remove;
mod reorder;
mod simplify;

pub use add_barrier::*;
pub use add_dependency::*;
pub use add_nosync::*;
pub use common_factors::*;
pub use labels::*;
pub use remove::*;
pub use reorder::*;
pub use simplify::*;

use crate::kernel::{Kernel, Statement};
use base::Name;

use crate::step::Function;

pub(super) const STATEMENTS: &[Function] = &[
    Function::step::<AddDependency>(),
    Function::step::<Reorder>(),
    Function::step::<AddBarrier>(),
    Function::step::<AddNosync>(),
    Function::step::<SetInstructionPriority>(),
    Function::step::<TagInstructions>(),
    Function::step::<ReplaceInstructionIds>(),
    Function::query::<FindInstructions>(),
    Function::step::<RemoveInstructions>(),
    Function::step::<RemovePredicatesFromInsn>(),
    Function::step::<SimplifyIndices>(),
    Function::step::<FoldConstants>(),
    Function::step::<CollectCommonFactorsOnIncrement>(),
];

fn with_ids<'k>(kernel: &'k mut Kernel, ids: &'k [Name]) -> impl Iterator<Item = &'k mut Statement> {
    kernel.statements.iter_mut().filter(|statement| ids.contains(&statement.id))
}
