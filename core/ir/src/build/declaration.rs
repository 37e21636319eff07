//! Variables as they are declared, before their uses are known.

use base::{Diagnostic, Name, Result};

use crate::kernel::{Axis, Expr, Layout, Variable, VariableKind};
use crate::notation::Named;

/// A variable as `kernel_data` gives it. Its axes wait until its uses show how many there are.
#[derive(Clone)]
pub struct Declaration {
    pub variable: Variable,
    /// A bare name, which only fixes the argument's position.
    pub is_only_named: bool,
    pub shape: Shape,
    pub base_indices: Option<Vec<Expr>>,
    pub arrangement: Arrangement,
    pub axis_names: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// `lp.auto`.
    Inferred,
    Omitted,
    /// An explicit `None`.
    Unknown,
    Given(Vec<Option<Expr>>),
}

#[derive(Clone)]
pub enum Arrangement {
    Default,
    Packed {
        fortran: bool,
    },
    /// The layouts, and the argument that gives them.
    ByAxis(Vec<Layout>, base::Span),
}

impl Declaration {
    pub fn new(name: Named, kind: VariableKind) -> Self {
        let (variable, arrangement) = (Variable::new(name.name, kind, name.span), Arrangement::Default);
        Self {
            variable,
            is_only_named: false,
            shape: Shape::Inferred,
            base_indices: None,
            arrangement,
            axis_names: Vec::new(),
        }
    }

    pub fn by_name(name: Named) -> Self {
        Self { is_only_named: true, ..Self::new(name, VariableKind::Value { approximately: None }) }
    }

    /// The variable with its axes. `used` is how many subscripts its uses have.
    pub fn with_rank(&self, used: usize, fortran: bool) -> Result<Variable> {
        let lengths = match (&self.shape, &self.arrangement) {
            (Shape::Given(lengths), _) => lengths.clone(),
            (_, Arrangement::ByAxis(layouts, _)) => vec![None; layouts.len()],
            _ => vec![None; used],
        };
        let fortran = if let Arrangement::Packed { fortran } = self.arrangement { fortran } else { fortran };
        let mut axes = Axis::packed(lengths, fortran);
        if let Arrangement::ByAxis(layouts, span) = &self.arrangement {
            if layouts.len() != axes.len() {
                let message = format!(
                    "this lays out {} axes, but `{}` has {}",
                    layouts.len(),
                    self.variable.name,
                    axes.len()
                );
                return Err(Diagnostic::error(*span, message));
            }
            axes.iter_mut().zip(layouts).for_each(|(axis, layout)| axis.layout = layout.clone());
        }
        axes.iter_mut().zip(&self.axis_names).for_each(|(axis, name)| axis.name = Some(*name));
        Ok(Variable { axes, ..self.variable.clone() })
    }

    /// The expressions in its shape, strides, offset and base indices.
    pub fn exprs(&self) -> Vec<Expr> {
        let mut exprs = self.base_indices.clone().unwrap_or_default();
        if let Ok(mut variable) = self.with_rank(0, false) {
            exprs.extend(variable.exprs_mut().map(|expr| expr.clone()));
        }
        exprs
    }
}
