//! Passing an array to a callee, which reads and writes the caller's memory in the parameter's type.

use base::{Name, Result};

use super::view::View;
use crate::kernel::{Action, Dtype, Expr, ExprKind, Kernel, Statement, Variable};
use crate::typed;

/// Gives the parameter's type to the variable that is passed for it, if nothing else would give that one.
pub fn lend_type(caller: &mut Kernel, parameter: &Variable, actual: &Expr) {
    let Some((name, _)) = actual.as_element() else { return };
    if caller.statements.iter().all(|statement| !statement.writes(name) || calls_kernel(caller, statement))
        && let Some(variable) = caller.variable_mut(name)
    {
        variable.dtype = variable.dtype.take().or(parameter.dtype.clone());
    }
}

/// Whether the statement calls a kernel, be that merged or not.
pub fn calls_kernel(kernel: &Kernel, statement: &Statement) -> bool {
    statement.value().is_some_and(|value| is_kernel_call(value, &|name| kernel.rule(name).is_some()))
}

fn is_kernel_call(value: &Expr, is_rule: &dyn Fn(&Name) -> bool) -> bool {
    let ExprKind::Call { function, .. } = value.kind() else { return false };
    let is_conversion = value.as_exact().is_some() || value.as_inferred().is_some();
    !is_conversion && !typed::is_builtin(function) && !is_rule(function)
}

pub struct ArrayPassing {
    /// The parameter, as the callee's body has it.
    array: Variable,
    view: View,
    lengths: Vec<Option<Expr>>,
    /// The parameter's type, unless what is passed is sure to have it.
    conversion: Option<Dtype>,
}

impl ArrayPassing {
    pub fn new(caller: &Kernel, array: Variable, view: View, lengths: Vec<Option<Expr>>) -> Result<Self> {
        let passed =
            array.dtype.as_ref().map(|dtype| typed::as_stored(caller, &view.element, dtype)).transpose()?;
        let conversion = array.dtype.clone().filter(|_| passed.is_some_and(|passed| passed != view.element));
        Ok(Self { array, view, lengths, conversion })
    }

    /// Replaces the parameter's elements by the caller's, in a statement that has no rules.
    pub fn apply(&self, statement: &mut Statement) -> Result<()> {
        for predicate in &mut statement.predicates {
            *predicate = self.value(predicate)?;
        }
        let Action::Assign { targets, value, .. } = &mut statement.action else { return Ok(()) };
        let is_own = |target: &Expr| target.as_element().is_some_and(|(name, _)| *name == self.array.name);
        let stored = |target: Option<&Expr>, value: &Expr| match target.is_some_and(is_own) {
            true => self.value(value).map(|value| self.converted(value)),
            false => self.value(value),
        };
        let mut each = targets.iter();
        *value = match value.kind() {
            // What is passed on may be written, so it must stay a place.
            _ if is_kernel_call(value, &|_| false) => value.try_map(&mut |argument| self.place(argument))?,
            ExprKind::Call { function, .. } if function == "make_tuple" => {
                value.try_map(&mut |item| stored(each.next(), item))?
            }
            _ => stored(each.next().filter(|_| targets.len() == 1), value)?,
        };
        targets.iter_mut().try_for_each(|target| self.place(target).map(|place| *target = place))
    }

    fn value(&self, expr: &Expr) -> Result<Expr> {
        if let Some((name, indices)) = expr.as_indexof().and_then(Expr::as_element)
            && let Some(offset) = self.array.offset_of(indices).filter(|_| *name == self.array.name)
        {
            return Ok(self.value(&offset)?.at(expr.span).exact(Dtype::I32));
        }
        match self.indices(expr) {
            Some(_) => self.place(expr).map(|element| self.converted(element)),
            None if expr.as_indexof().is_some() => expr.try_map(&mut |element| self.place(element)),
            None => expr.try_map(&mut |child| self.value(child)),
        }
    }

    fn place(&self, expr: &Expr) -> Result<Expr> {
        if matches!(expr.kind(), ExprKind::Field(..) | ExprKind::SubArray { .. }) {
            return expr.try_map(&mut |inner| self.place(inner));
        }
        let Some(indices) = self.indices(expr) else { return self.value(expr) };
        let indices = indices.iter().map(|index| self.value(index)).collect::<Result<Vec<_>>>()?;
        Ok(self.view.element(&indices, &self.lengths)?.at(expr.span))
    }

    /// The subscripts of an element of the parameter.
    fn indices<'e>(&self, expr: &'e Expr) -> Option<&'e [Expr]> {
        let (name, indices) = match expr.kind() {
            ExprKind::Linear { array, index } => (array, std::slice::from_ref(index)),
            _ => expr.as_element()?,
        };
        (*name == self.array.name).then_some(indices)
    }

    fn converted(&self, value: Expr) -> Expr {
        self.conversion.iter().fold(value, |value, dtype| value.cast(dtype.clone()))
    }
}
