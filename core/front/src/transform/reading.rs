//! Reading the kinds of argument that many transformations take.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Kernel, Tag};
use ir::notation::Named;

use crate::script::{Call, Value};

/// Names of which none is given twice.
pub fn distinct(value: &Value) -> Result<Vec<Named>> {
    let names = value.names()?;
    for (at, named) in names.iter().enumerate() {
        if names[..at].iter().any(|earlier| earlier.name == named.name) {
            return Err(Diagnostic::error(named.span, format!("`{}` is named twice", named.name)));
        }
    }
    Ok(names)
}

/// Distinct inames of the kernel.
pub fn inames(kernel: &Kernel, value: &Value) -> Result<Vec<Name>> {
    distinct(value)?.iter().map(|named| Ok(kernel.find_iname(&named.name, named.span)?.name)).collect()
}

pub fn optional_inames(kernel: &Kernel, call: &Call, parameter: &str) -> Result<Option<Vec<Name>>> {
    call.optional(parameter)?.map(|value| inames(kernel, &value)).transpose()
}

/// Distinct temporaries of the kernel.
pub fn temporaries(kernel: &Kernel, value: &Value) -> Result<Vec<Name>> {
    let known = || kernel.variables.iter().filter(|it| it.temporary().is_some()).map(|it| &it.name);
    let find = |named: Named| match known().any(|name| *name == named.name) {
        true => Ok(named.name),
        false => Err(Diagnostic::unknown(named.span, "temporary", &named.name, known())),
    };
    distinct(value)?.into_iter().map(find).collect()
}

/// A name that the kernel does not have yet.
pub fn unused(kernel: &Kernel, named: &Named) -> Result<Name> {
    if kernel.has_name(&named.name) {
        let error = Diagnostic::error(named.span, format!("the kernel already has a `{}`", named.name));
        return Err(error.hint(format!("choose a new name, such as `{}`", kernel.fresh_name(&named.name))));
    }
    Ok(named.name)
}

/// The unused name that an optional argument gives, or else one made from `default`.
pub fn new_name(kernel: &Kernel, call: &Call, parameter: &str, default: &str) -> Result<Name> {
    match call.optional(parameter)? {
        Some(value) => unused(kernel, &value.name()?),
        None => Ok(kernel.fresh_name(default)),
    }
}

pub fn tag(call: &Call, parameter: &str) -> Result<Tag> {
    call.optional(parameter)?.map_or(Ok(Tag::None), |value| value.tag())
}

/// A length or a count. Loop variables are 32 bits wide, so it must fit them.
pub fn positive(value: &Value) -> Result<i64> {
    match value.int()? {
        count @ 1..=0x7fff_ffff => Ok(count),
        other => {
            Err(Diagnostic::error(value.span, format!("expected a positive 32-bit integer, not {other}")))
        }
    }
}

/// The items of a list or tuple, or else the value by itself.
pub fn one_or_many(value: &Value) -> Vec<Value> {
    value.items().unwrap_or_else(|_| vec![value.clone()])
}
