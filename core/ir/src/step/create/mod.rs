//! Making kernels, and settling their types, sizes and assumptions.

mod assume;
mod copy;
mod declarations;
mod dtypes;
mod fix_parameters;
mod instructions;
mod make_copy_kernel;
mod make_einsum;
mod make_kernel;
mod options;
mod restate;
mod shapes;

pub use assume::*;
pub use copy::*;
pub use declarations::*;
pub use dtypes::*;
pub use fix_parameters::*;
pub use instructions::*;
pub use make_copy_kernel::*;
pub use make_einsum::*;
pub use make_kernel::*;
pub use options::*;
pub use restate::*;
pub use shapes::*;

use crate::step::Function;

pub(super) const CREATE: &[Function] = &[
    Function::step::<MakeKernel>(),
    Function::step::<MakeFunction>(),
    Function::step::<MakeEinsum>(),
    Function::step::<MakeCopyKernel>(),
    Function::record::<GlobalArg>(),
    declarations::ARRAY_ARG,
    declarations::CONSTANT_ARG,
    declarations::IMAGE_ARG,
    Function::record::<ValueArg>(),
    Function::record::<TemporaryVariable>(),
    Function::record::<Assignment>(),
    Function::record::<CallInstruction>(),
    Function::record::<NoOpInstruction>(),
    Function::record::<BarrierInstruction>(),
    Function::record::<SubstitutionRule>(),
    Function::record::<Optional>(),
    Function::record::<UniqueName>(),
    Function::step::<AddDtypes>(),
    Function::step::<AddAndInferDtypes>(),
    Function::step::<InferUnknownTypes>(),
    Function::step::<Assume>(),
    Function::step::<FixParameters>(),
    Function::record::<Options>(),
    Function::step::<SetOptions>(),
    Function::step::<InferArgDescr>(),
    Function::step::<Linearize>(),
    Function::step::<GetOneLinearizedKernel>(),
    Function::step::<GetOneScheduledKernel>(),
];
