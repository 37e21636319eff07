//! Several arrays as one.

use base::{Diagnostic, Result};

use super::{axis_number, find_reshapable, formers_after};
use crate::kernel::{Axis, Expr, Former, Kernel, Layout, Variable, VariableKind};
use crate::notation::Named;
use crate::rewrite::sites::{reindex_variable, rename_variable};
use crate::step::names::new_name;
use crate::step::{Call, Declared, Names, Spanned, Transform};

parameters! {
    pub struct ConcatenateArrays {
        kernel: Kernel,
        array_names: Names,
        new_name: Option<Named> = None,
        /,
        axis_nr: Spanned<i64> = 0.into(),
    }
}

impl Declared for ConcatenateArrays {
    const NAME: &str = "lp.concatenate_arrays";
    const HELP: &str = "Lays several temporaries, or several arguments, end to end along one axis of a new \
        array, `concatenated_array` by default. Their types and their other axes must agree.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 8}", ["<> s[i] = 2*x[i]", "<> t[i] = 3*x[i]", "y[i] = s[i]*t[i]"])
knl = lp.concatenate_arrays(knl, ["s", "t"], "both")
"#;
}

impl Transform for ConcatenateArrays {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let names = self.array_names.distinct()?;
        let places = names.iter().map(|named| find_reshapable(&kernel, named)).collect::<Result<Vec<_>>>()?;
        let &first = places
            .first()
            .ok_or_else(|| Diagnostic::error(self.array_names.span, "name the arrays to concatenate"))?;
        let name = new_name(&kernel, &self.new_name, "concatenated_array")?;
        let mut whole = Variable {
            name,
            offset: None,
            former: Vec::new(),
            span: call.span,
            ..kernel.variables[first].clone()
        };
        let axis = axis_number(&kernel.variables[first], self.axis_nr)?;

        let mut start = Expr::int(0);
        for (named, &at) in names.iter().zip(&places) {
            let part = kernel.variables[at].clone();
            let length = absorb(&mut whole, &part, axis, named)?;
            let shifted = |at: usize, index: Expr, by: &dyn Fn(Expr, Expr) -> Expr| match at == axis {
                true => by(index.clone(), start.clone()).at(index.span).simplified(),
                false => index,
            };
            whole
                .former
                .extend(formers_after(&part, &|at| shifted(at, Expr::var(Former::axis(at)), &|a, b| a - b))?);
            reindex_variable(&mut kernel, &part.name, &[], &|indices| {
                indices
                    .iter()
                    .enumerate()
                    .map(|(at, index)| shifted(at, index.clone(), &|a, b| a + b))
                    .collect()
            })?;
            rename_variable(&mut kernel, &part.name, &whole.name)?;
            start = (start + length).simplified();
        }
        whole.axes[axis].length = Some(start);
        if whole.axes.iter().any(|it| matches!(it.layout, Layout::Stride(_)))
            || whole.axes[axis].layout == Layout::Vec
        {
            whole.axes = Axis::packed(whole.axes.iter().map(|axis| axis.length.clone()).collect(), false);
        }
        kernel.variables[first] = whole;
        kernel.variables.retain(|variable| names.iter().all(|named| named.name != variable.name));
        Ok(kernel)
    }
}

/// Makes `whole` fit to hold `part` too, and gives the length of `part` along `axis`.
fn absorb(whole: &mut Variable, part: &Variable, axis: usize, named: &Named) -> Result<Expr> {
    let refuse = |how: &str| Diagnostic::error(named.span, format!("`{}` {how}", part.name));
    let others = |array: &Variable| -> Vec<Option<Expr>> {
        let lengths = array.axes.iter().map(|axis| axis.length.as_ref().map(Expr::simplified));
        lengths.enumerate().map(|(at, length)| length.filter(|_| at != axis)).collect()
    };
    if others(whole) != others(part) {
        return Err(refuse("differs from the first array in its other axes"));
    }
    if whole.dtype.is_some() && part.dtype.is_some() && whole.dtype != part.dtype {
        return Err(refuse("differs in type from the arrays before it"));
    }
    whole.dtype = whole.dtype.take().or(part.dtype.clone());
    whole.atomic |= part.atomic;
    match (&mut whole.kind, &part.kind) {
        (
            VariableKind::Array { is_input, is_output },
            VariableKind::Array { is_input: reads, is_output: writes },
        ) => {
            *is_input = (*is_input).max(*reads).filter(|stated| *stated);
            *is_output = (*is_output).max(*writes).filter(|stated| *stated);
        }
        (VariableKind::Temporary(own), VariableKind::Temporary(other)) => {
            own.space = own.space.max(other.space)
        }
        _ => return Err(refuse("cannot join the others: all must be arguments, or all temporaries")),
    }
    part.axes
        .get(axis)
        .and_then(|axis| axis.length.clone())
        .ok_or_else(|| refuse("has no known length along this axis"))
}
