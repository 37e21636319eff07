//! Matching a call's arguments and targets with a callee's parameters.

use base::{Diagnostic, Name, Result, quoted};

use super::view::View;
use crate::kernel::{Expr, Kernel, Statement, Variable, VariableKind};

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
pub fn bind<'k>(caller: &Kernel, callee: &'k Kernel, call: &Statement) -> Result<Vec<Binding<'k>>> {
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
    let view = |actual| View::new(caller, call, actual);
    for binding in &bindings {
        if let (Some(argument), Some(target)) = (binding.argument, binding.target)
            && !view(arguments[argument])?.is_same_as(&view(&targets[target])?)?
        {
            let message = format!(
                "`{}` updates `{}` in place, so this must be the very elements that it is assigned to",
                callee.name, binding.parameter.name
            );
            return Err(Diagnostic::error(arguments[argument].span, message));
        }
    }
    Ok(bindings)
}
