//! Transformations of the layout, shape, names and order of arrays and arguments.

mod arguments;
mod concatenate;
mod fold;
mod padding;
mod split;
mod swizzle;
mod tag;

pub use arguments::*;
pub use concatenate::*;
pub use fold::*;
pub use padding::*;
pub use split::*;
pub use swizzle::*;
pub use tag::*;

use crate::kernel::{Axis, Expr, Former, Kernel, Variable};
use crate::notation::Named;
use crate::rewrite::sites::check_reshapable;
use base::{Diagnostic, Result};

use crate::step::{Function, Spanned};

pub(super) const ARRAYS: &[Function] = &[
    Function::step::<TagArrayAxes>(),
    tag::TAG_DATA_AXES,
    Function::step::<SetArrayAxisNames>(),
    tag::SET_ARRAY_DIM_NAMES,
    Function::step::<SplitArrayAxis>(),
    Function::step::<SplitArrayDim>(),
    split::SPLIT_ARG_AXIS,
    Function::step::<FoldArrayAxis>(),
    Function::step::<AddPadding>(),
    Function::query::<FindPaddingMultiple>(),
    Function::step::<SwizzleArray>(),
    Function::step::<ConcatenateArrays>(),
    Function::step::<RenameArgument>(),
    Function::step::<SetArgumentOrder>(),
    Function::step::<RemoveUnusedArguments>(),
    Function::step::<ChangeArgToImage>(),
];

/// Where the array argument or temporary of this name stands among the kernel's variables.
fn find_array(kernel: &Kernel, named: &Named) -> Result<usize> {
    let arrays = kernel.variables.iter().filter(|variable| !variable.is_value());
    let found = kernel.variables.iter().position(|it| it.name == named.name && !it.is_value());
    found
        .ok_or_else(|| Diagnostic::unknown(named.span, "array", &named.name, arrays.map(|array| &array.name)))
}

/// As [`find_array`], for an array whose shape is to change.
fn find_reshapable(kernel: &Kernel, named: &Named) -> Result<usize> {
    let at = find_array(kernel, named)?;
    if kernel.variables[at].table().is_some() {
        return Err(Diagnostic::error(
            named.span,
            format!("`{}` has an initializer, which fixes its shape", named.name),
        ));
    }
    check_reshapable(kernel, &named.name, named.span)?;
    Ok(at)
}

fn axis_number(array: &Variable, axis: Spanned<i64>) -> Result<usize> {
    let (number, rank) = (axis.value, array.axes.len());
    usize::try_from(number).ok().filter(|axis| *axis < rank).ok_or_else(|| {
        Diagnostic::error(axis.span, format!("`{}` has no axis {number}", array.name))
            .hint(format!("it has {rank}, counted from 0"))
    })
}

/// What the array was, once each of its present indices has become `index(axis)`.
fn formers_after(array: &Variable, index: &dyn Fn(usize) -> Expr) -> Result<Vec<Former>> {
    let with = |name: &base::Name| (0..array.axes.len()).find(|&axis| Former::axis(axis) == *name).map(index);
    let mut formers = array.formers();
    let limit = |(at, axis): (usize, &Axis)| Some([Expr::var(Former::axis(at)), axis.length.clone()?]);
    let present: Vec<[Expr; 2]> = array.axes.iter().enumerate().filter_map(limit).collect();
    for Former { indices, interim, .. } in &mut formers {
        interim.extend(present.iter().filter(|_| !array.former.is_empty()).cloned());
        for former in indices.iter_mut().chain(interim.iter_mut().map(|[index, _]| index)) {
            *former = former.substitute(&with)?.simplified();
        }
    }
    Ok(formers)
}
