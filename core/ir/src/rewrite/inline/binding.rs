//! Matching a call's arguments and targets with a callee's parameters.

use base::sets::{Aff, Basic, Set};
use base::{Diagnostic, Name, Result, quoted};

use crate::kernel::{BinaryOp, Expr, ExprKind, Kernel, Statement, Variable, VariableKind};

/// A parameter, and where the call gives it: an index into the call's arguments, its targets, or both.
pub struct Binding<'k> {
    pub parameter: &'k Variable,
    pub argument: Option<usize>,
    pub target: Option<usize>,
}

impl Binding<'_> {
    pub fn actual<'s>(&self, call: &'s Statement) -> Option<&'s Expr> {
        self.target.map(|at| &call.targets()[at]).or_else(|| Some(arguments(call)[self.argument?]))
    }
}

fn arguments(call: &Statement) -> Vec<&Expr> {
    call.value().map(Expr::children).unwrap_or_default()
}

/// Inputs take the arguments in order, and outputs the targets. An array that is both may be left out of
/// the arguments, if all such arrays are.
pub fn bind<'k>(callee: &'k Kernel, call: &Statement) -> Result<Vec<Binding<'k>>> {
    let read: Vec<Name> = callee.statements.iter().flat_map(|statement| callee.reads(statement)).collect();
    let directions = |parameter: &'k Variable| match parameter.kind {
        VariableKind::Temporary(_) => None,
        VariableKind::Value { .. } => Some((parameter, true, false)),
        VariableKind::Array { is_input, is_output } => {
            let is_written = callee.statements.iter().any(|statement| statement.writes(&parameter.name));
            let is_output = is_output.unwrap_or(is_written);
            Some((parameter, is_input.unwrap_or(!is_output || read.contains(&parameter.name)), is_output))
        }
    };
    let mut parameters: Vec<(&Variable, bool, bool)> =
        callee.variables.iter().filter_map(directions).collect();
    let (arguments, targets) = (arguments(call), call.targets());
    if parameters.iter().filter(|(_, is_input, is_output)| *is_input && !is_output).count() == arguments.len()
    {
        parameters.iter_mut().for_each(|(_, is_input, is_output)| *is_input &= !*is_output);
    }

    let (mut inputs, mut outputs) = (Vec::<&Name>::new(), Vec::<&Name>::new());
    let mut bindings = Vec::new();
    for (parameter, is_input, is_output) in parameters {
        bindings.push(Binding {
            parameter,
            argument: is_input.then_some(inputs.len()),
            target: is_output.then_some(outputs.len()),
        });
        inputs.extend(is_input.then_some(&parameter.name));
        outputs.extend(is_output.then_some(&parameter.name));
    }
    for (verb, wanted, given) in [("takes", inputs, arguments.len()), ("gives", outputs, targets.len())] {
        if wanted.len() != given {
            let list = if wanted.is_empty() { "nothing".to_owned() } else { quoted(&wanted) };
            return Err(Diagnostic::error(call.span, format!("`{}` {verb} {list}, but this call has {given} in that place", callee.name))
                .hint("a call passes the callee's inputs, sizes included, and assigns its outputs, in the order of its arguments"));
        }
    }
    for binding in &bindings {
        if let (Some(argument), Some(target)) = (binding.argument, binding.target)
            && arguments[argument].variable() != targets[target].variable()
        {
            let message = format!(
                "`{}` updates `{}` in place, so this must be the array that it is assigned to",
                callee.name, binding.parameter.name
            );
            return Err(Diagnostic::error(arguments[argument].span, message));
        }
    }
    Ok(bindings)
}

/// The part of a caller's array that a callee sees as a whole array.
pub struct View {
    pub element: Expr,
    pub axes: Vec<Sweep>,
}

pub struct Sweep {
    pub iname: Name,
    pub first: Aff,
    pub length: Option<Aff>,
}

impl View {
    /// Anything but a sub-array is a view of one element.
    pub fn new(actual: &Expr, context: &Basic) -> Result<Self> {
        let ExprKind::SubArray { swept, domain, element } = actual.kind() else {
            return Ok(Self { element: actual.clone(), axes: Vec::new() });
        };
        let axes = swept.iter().map(|iname| {
            sweep(iname, swept, domain, context)?.ok_or_else(|| {
                Diagnostic::error(
                    actual.span,
                    format!("this sub-array has no one first element along `{iname}`"),
                )
                .hint("give the iname a single lower bound")
            })
        });
        Ok(Self { element: element.clone(), axes: axes.collect::<Result<_>>()? })
    }

    /// Refuses a parameter that is certainly longer than the view.
    pub fn check_fits(&self, parameter: &Variable, lengths: &[Option<Expr>]) -> Result<()> {
        let wanted: Vec<Option<i64>> =
            lengths.iter().map(|length| length.as_ref()?.eval(&|_| None)).collect();
        let given: Vec<Option<i64>> =
            self.axes.iter().map(|axis| axis.length.as_ref()?.as_constant()).collect();
        let total = |lengths: &[Option<i64>]| {
            lengths.iter().try_fold(1i64, |product, length| product.checked_mul((*length)?))
        };
        let pairs: Vec<_> = match wanted.len() == given.len() {
            true => wanted.into_iter().zip(given).collect(),
            false => vec![(total(&wanted), total(&given))],
        };
        match pairs
            .into_iter()
            .filter_map(|(wanted, given)| wanted.zip(given))
            .find(|(wanted, given)| wanted > given)
        {
            Some((wanted, given)) => {
                let message =
                    format!("the callee's `{}` has {wanted} elements where this has {given}", parameter.name);
                Err(Diagnostic::error(self.element.span, message).label(parameter.span, "the parameter"))
            }
            None => Ok(()),
        }
    }

    /// The caller's element for the callee's `indices` into an array of `lengths`. If the two have different
    /// numbers of axes, elements correspond in row-major order.
    pub fn element(&self, indices: &[Expr], lengths: &[Option<Expr>]) -> Result<Expr> {
        let reshaped = if indices.len() == self.axes.len() {
            Some(indices.to_vec())
        } else {
            self.reshape(indices, lengths)
        };
        let indices = reshaped.ok_or_else(|| {
            let message = format!(
                "this has {} axes and the callee uses {}, of lengths that are not known",
                self.axes.len(),
                indices.len()
            );
            Diagnostic::error(self.element.span, message)
        })?;
        let value = |name: &Name| {
            let (axis, index) = self.axes.iter().zip(&indices).find(|(axis, _)| axis.iname == *name)?;
            Some(if axis.first == Aff::from(0) {
                index.clone()
            } else {
                Expr::from(&axis.first) + index.clone()
            })
        };
        let element = self.element.substitute(&value)?;
        Ok(if self.axes.is_empty() { element } else { element.map(&mut Expr::simplified) })
    }

    fn reshape(&self, indices: &[Expr], lengths: &[Option<Expr>]) -> Option<Vec<Expr>> {
        let mut flat = indices.first().cloned().unwrap_or_else(|| Expr::int(0));
        for (index, length) in indices.iter().zip(lengths).skip(1) {
            flat = (flat * length.clone()? + index.clone()).simplified();
        }
        let mut spread = Vec::new();
        for axis in self.axes.iter().skip(1).rev() {
            let length = Expr::from(axis.length.as_ref()?);
            spread.insert(0, Expr::binary(BinaryOp::Mod, flat.clone(), length.clone()));
            flat = Expr::binary(BinaryOp::FloorDiv, flat, length);
        }
        spread.insert(0, flat);
        Some(spread)
    }
}

fn sweep(iname: &Name, swept: &[Name], domain: &Set, context: &Basic) -> Result<Option<Sweep>> {
    let others: Vec<Name> = swept.iter().filter(|other| *other != iname).cloned().collect();
    let range = domain.hull(context)?.shadow(&others)?;
    let mut bounds = range.bounds(iname);
    if bounds.lower.len() > 1 || bounds.upper.len() > 1 {
        bounds = range.gist(context)?.bounds(iname);
    }
    let [first] = bounds.lower.as_slice() else { return Ok(None) };
    let length =
        bounds.upper.first().filter(|_| bounds.upper.len() == 1).map(|last| last.clone() - first + 1);
    Ok(Some(Sweep { iname: *iname, first: first.clone(), length }))
}
