//! What the user asks of a run, and the sizes and inputs that this settles.

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span};
use interpret::sizes::{self, AxisLengths, SizeValues, lengths_of};
use interpret::{arguments, conform, constant};
use ir::data::{Array, Arrays};
use ir::kernel::{Dtype, Expr, ExprKind, Kernel, Scalar, Variable};
use ir::schedule::Scheduled;
use serde::{Deserialize, Serialize};

use super::RunSizes;
use crate::Document;

/// What the user chooses for a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Values of sizes and other scalar arguments.
    pub params: BTreeMap<String, f64>,
    pub seed: u64,
}

impl Request {
    /// The same request, with these sizes where it gives none.
    pub fn or_at(mut self, sizes: &RunSizes) -> Self {
        for (name, &size) in sizes.iter() {
            self.params.entry(name.clone()).or_insert(size as f64);
        }
        self
    }

    /// Without the values that were meant for another script.
    pub fn known_to(mut self, document: &Document) -> Self {
        let known = argument_names(document);
        self.params.retain(|name, _| known.contains(name.as_str()));
        self
    }
}

/// numpy saves a Python integer as int64, which would needlessly widen a size.
pub fn offered_type(array: &Array) -> Dtype {
    let is_small = array.as_integer().is_some_and(|value| i32::try_from(value).is_ok());
    if is_small && array.dtype == Scalar::I64.into() { Dtype::I32 } else { array.dtype.clone() }
}

/// The arguments of any of the script's steps.
fn argument_names(document: &Document) -> BTreeSet<&'static str> {
    let variables = document.script.steps.iter().flat_map(|step| arguments(&step.kernel));
    variables.map(|variable| variable.name.as_str()).gather()
}

/// A name that only another step has is no mistake.
pub fn check_names<'a>(
    document: &Document,
    scheduled: &Scheduled,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let known = argument_names(document);
    match names
        .find(|name| !known.contains(name.as_str()) && !scheduled.data_lengths.contains_key(name.as_str()))
    {
        Some(name) => Err(Diagnostic::unknown(Span::NONE, "argument", name, known)),
        None => Ok(()),
    }
}

/// The integers and arrays that the request, the inputs and the script settle, in that order of authority,
/// and the lengths that the inputs' axes must have.
pub fn gather(
    document: &Document,
    scheduled: &Scheduled,
    request: &Request,
    mut given: Arrays,
) -> Result<(SizeValues, AxisLengths, Arrays)> {
    let kernel = &scheduled.kernel;
    let value_named = |name: &str| kernel.variable(&Name::new(name)).filter(|variable| variable.is_value());
    for (name, array) in &mut given {
        let Some(variable) = kernel.variable(&Name::new(name)) else { continue };
        if array.shape.len() != variable.axes.len() {
            return Err(wrong_rank(array, variable));
        }
        if variable.is_value() {
            *array = conform(array.clone(), variable, &[])?;
        }
    }
    for (name, &value) in &request.params {
        let Some(variable) = kernel.variable(&Name::new(name)) else {
            sizes::check_assumptions(kernel, &SizeValues::from([(Name::new(name), value as i64)]))?;
            continue;
        };
        if !variable.axes.is_empty() {
            return Err(Diagnostic::error(
                variable.span,
                format!("`{name}` is an array, so one number cannot be its value"),
            ));
        }
        let is_whole = value.fract() == 0.0 && value.abs() < 2f64.powi(63);
        let literal =
            if is_whole { Expr::int(value as i64) } else { ExprKind::Real { value, single: false }.into() };
        given.insert(name.clone(), constant(kernel, variable, &literal)?);
    }
    let integers = |given: &Arrays| -> SizeValues {
        let integer = |(name, array): (&String, &Array)| {
            Some((
                value_named(name).filter(|variable| kernel.is_index(&variable.name))?.name,
                array.as_integer()?,
            ))
        };
        given.iter().filter_map(integer).gather()
    };
    let shaped = given.iter().filter_map(|(name, array)| {
        Some(lengths_of(kernel.variable(&Name::new(name))?, array.shape.iter().map(|&length| length as i64)))
    });
    let lengths: AxisLengths = shaped.flatten().collect();
    let mut values = integers(&given);
    check_lengths(kernel, &values)?;
    sizes::solve(kernel, &mut values, &lengths);

    for (name, literal) in &document.script.given_values {
        if let Some(variable) =
            value_named(name).filter(|_| !values.contains_key(name) && !given.contains_key(name.as_str()))
        {
            given.insert(name.to_string(), constant(kernel, variable, literal)?);
        }
    }
    values.extend(integers(&given));
    sizes::solve(kernel, &mut values, &lengths);
    let passed = document
        .script
        .given_arrays
        .iter()
        .filter_map(|(name, _, shape)| Some(lengths_of(kernel.variable(name)?, shape.clone()?)));
    sizes::solve(kernel, &mut values, &passed.flatten().collect());
    Ok((values, lengths, given))
}

/// A size may be below zero, as a loop's first value may, unless an array's length then is.
fn check_lengths(kernel: &Kernel, values: &SizeValues) -> Result<()> {
    for variable in arguments(kernel) {
        for length in variable.axes.iter().flat_map(|axis| &axis.length) {
            let names = kernel.free_names(length);
            let negative = values.iter().find(|(name, value)| **value < 0 && names.contains(*name));
            let is_short = length.eval(&|name| values.get(name).copied()).is_some_and(|length| length < 0);
            if let Some((name, value)) = negative.filter(|_| is_short) {
                let message =
                    format!("`{name}` cannot be {value}, since it gives the length of `{}`", variable.name);
                return Err(Diagnostic::error(variable.span, message));
            }
        }
    }
    Ok(())
}

fn wrong_rank(array: &Array, variable: &Variable) -> Diagnostic {
    let described = |rank: usize| match rank {
        0 => "one number".to_owned(),
        1 => "an array with 1 axis".to_owned(),
        _ => format!("an array with {rank} axes"),
    };
    let (given, wanted) = (described(array.shape.len()), described(variable.axes.len()));
    let message = format!("the input `{}` is {given}, but the kernel takes {wanted}", variable.name);
    Diagnostic::error(variable.span, message).hint("give it that many axes with `reshape`")
}
