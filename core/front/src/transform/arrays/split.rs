//! Blocked layouts.

use base::sets::{Aff, Atom, Constraint};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Axis, BinaryOp, Expr, Former, Kernel, Layout, Variable};
use ir::notation::Named;
use ir::rewrite::sites::{all_ids, reindex_variable};
use ir::rewrite::split::split;

use super::{axis_number, find_reshapable, formers_after};
use crate::script::{Body, Call, Function, Value};
use crate::transform::reading;

pub const SPLIT_ARRAY_AXIS: Function = Function {
    name: "lp.split_array_axis",
    parameters: "kernel, array_names, axis_nr, count, order=\"C\"",
    help: "Splits an axis of some arrays into blocks of `count`, so that `a[i]` becomes \
           `a[i // count, i % count]`, or with `order=\"F\"` `a[i % count, i // count]`. The last block is \
           padded. `tag_array_axes` can then rearrange the parts.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_array_axis(knl, "x, y", 0, 4)
"#,
    body: Body::Step(split_array_axis),
};

pub const SPLIT_ARRAY_DIM: Function = Function {
    name: "lp.split_array_dim",
    parameters: "kernel, arrays_and_axes, count, auto_split_inames=True, split_kwargs=None",
    help: "Splits axes as `split_array_axis` does, and with them the loops that index them. \
           `arrays_and_axes` lists `(array, axis)` or `(array, axis, \"F\")`, and `split_kwargs` is passed \
           on to `split_iname`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_array_dim(knl, [("x", 0), ("y", 0)], 4, split_kwargs={"inner_tag": "unr"})
"#,
    body: Body::Step(split_array_dim),
};

/// One axis of one array.
struct Target {
    array: usize,
    axis: usize,
    fortran: bool,
    span: Span,
}

fn split_array_axis(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let count = reading::positive(&call.get("count")?)?;
    for named in reading::distinct(&call.get("array_names")?)? {
        let target = Target::read(&kernel, &named, &call.get("axis_nr")?, call.optional("order")?.as_ref())?;
        target.split(&mut kernel, count)?;
    }
    Ok(kernel)
}

fn split_array_dim(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let count = reading::positive(&call.get("count")?)?;
    let listed = call.get("arrays_and_axes")?;
    let is_single = listed.items()?.first().is_some_and(|first| first.text().is_ok());
    let options = call.optional("split_kwargs")?.map_or(Ok(Vec::new()), |value| value.entries())?;
    let options: Vec<(Named, Value)> =
        options.into_iter().map(|(key, value)| Ok((key.name()?, value))).collect::<Result<_>>()?;
    if let Some((key, _)) =
        options.iter().find(|(key, _)| !crate::transform::loops::split::OPTIONS.contains(&key.name.as_str()))
    {
        return Err(Diagnostic::unknown(
            key.span,
            "option of `split_iname`",
            &key.name,
            crate::transform::loops::split::OPTIONS,
        ));
    }
    let option = |name: &str| {
        Ok(options.iter().find(|(key, it)| key.name == *name && !it.is_none()).map(|it| it.1.clone()))
    };

    for item in if is_single { vec![listed.clone()] } else { listed.items()? } {
        let target = match &item.items()?[..] {
            [array, axis, order @ ..] if order.len() < 2 => {
                Target::read(&kernel, &array.name()?, axis, order.first())?
            }
            _ => {
                return Err(Diagnostic::error(
                    item.span,
                    "expected `(array, axis)` or `(array, axis, order)`",
                ));
            }
        };
        if call.flag("auto_split_inames", true)? {
            for name in target.inames(&kernel)? {
                let plan = crate::transform::loops::split::read(
                    &kernel,
                    &Named { name, span: item.span },
                    &option,
                    call.span,
                )?;
                let ids = all_ids(&kernel);
                split(&mut kernel, plan, count, &ids)?;
            }
        }
        target.split(&mut kernel, count)?;
    }
    Ok(kernel)
}

impl Target {
    fn read(kernel: &Kernel, named: &Named, axis: &Value, order: Option<&Value>) -> Result<Target> {
        let array = find_reshapable(kernel, named)?;
        let fortran = match order.map(Value::text).transpose()? {
            Some(text) if !matches!(text.as_str(), "C" | "F") => {
                return Err(Diagnostic::error(text.span(), "the order is `\"C\"` or `\"F\"`"));
            }
            order => order.is_some_and(|text| text.as_str() == "F"),
        };
        Ok(Target { array, axis: axis_number(&kernel.variables[array], axis)?, fortran, span: axis.span })
    }

    /// The inames that index this axis by themselves.
    fn inames(&self, kernel: &Kernel) -> Result<Vec<Name>> {
        let mut inames = Vec::new();
        for statement in &kernel.statements {
            for access in kernel
                .accesses(statement)?
                .iter()
                .filter(|it| it.variable == kernel.variables[self.array].name)
            {
                let index =
                    access.expr.as_element().and_then(|(_, indices)| indices.get(self.axis)?.as_var());
                inames.extend(
                    index.filter(|name| kernel.iname(name).is_some() && !inames.contains(*name)).cloned(),
                );
            }
        }
        Ok(inames)
    }

    fn arranged<T>(&self, block: T, offset: T) -> [T; 2] {
        if self.fortran { [offset, block] } else { [block, offset] }
    }

    fn split(&self, kernel: &mut Kernel, count: i64) -> Result<()> {
        let (before, array) = (kernel.clone(), kernel.variables[self.array].clone());
        reindex_variable(kernel, &array.name, &[], &|indices| {
            let parts = |(axis, index): (usize, &Expr)| match axis == self.axis {
                true => {
                    let (block, offset) = divided(&before, index, count);
                    self.arranged(block, offset).to_vec()
                }
                false => vec![index.clone()],
            };
            indices.iter().enumerate().flat_map(parts).collect()
        })?;
        let present = |axis: usize| Expr::var(Former::axis(axis));
        let [block, offset] = self.arranged(present(self.axis), present(self.axis + 1));
        let former = formers_after(&array, &|axis| match axis == self.axis {
            true => Expr::int(count) * block.clone() + offset.clone(),
            false => present(axis + usize::from(axis > self.axis)),
        })?;
        kernel.variables[self.array] = Variable { axes: self.axes(&array, count)?, former, ..array };
        Ok(())
    }

    fn axes(&self, array: &Variable, count: i64) -> Result<Vec<Axis>> {
        let mut axes = array.axes.clone();
        if axes.iter().any(|axis| matches!(axis.layout, Layout::Stride(_))) {
            // Under the old strides, the padding of the last block could lie on top of other elements.
            let packed =
                axes.iter_mut().rev().filter(|axis| !matches!(axis.layout, Layout::Vec | Layout::Sep));
            packed.zip(0..).for_each(|(axis, level)| axis.layout = Layout::Nested { level, pad_to: 1 });
        }
        let old = axes[self.axis].clone();
        let Layout::Nested { level, .. } = old.layout else {
            return Err(Diagnostic::error(
                self.span,
                "an axis that is tagged `vec` or `sep` cannot be split",
            ));
        };
        for axis in &mut axes {
            if let Layout::Nested { level: other, .. } = &mut axis.layout {
                *other += u32::from(*other > level);
            }
        }
        let blocks = |length: &Expr| {
            Expr::binary(BinaryOp::FloorDiv, length.clone() + Expr::int(count - 1), Expr::int(count))
                .simplified()
        };
        let name = |part: &str| old.name.as_ref().map(|name| Name::new(format!("{name}_{part}")));
        let layout = Layout::Nested { level: level + 1, pad_to: 1 };
        let block = Axis { length: old.length.as_ref().map(blocks), layout, name: name("outer") };
        let offset = Axis { length: Some(Expr::int(count)), layout: old.layout.clone(), name: name("inner") };
        axes.splice(self.axis..=self.axis, self.arranged(block, offset));
        Ok(axes)
    }
}

/// The quotient and the remainder of an index. `4*i_outer + i_inner` gives just the two inames.
fn divided(kernel: &Kernel, index: &Expr, count: i64) -> (Expr, Expr) {
    let Some(aff) = index.to_aff() else {
        let part = |op| Expr::binary(op, index.clone(), Expr::int(count)).at(index.span);
        return (part(BinaryOp::FloorDiv), part(BinaryOp::Mod));
    };
    let mut quotient = aff.floor_div(count);
    for (atom, coefficient) in quotient.clone().terms() {
        if let Atom::Floor(numerator, divisor) = atom
            && let Ok(Some(range)) = kernel.range_of(&numerator.vars(), &[])
            && [Constraint::ge(&**numerator, 0), Constraint::lt(&**numerator, *divisor)]
                .iter()
                .all(|it| range.implies(it) == Ok(true))
        {
            quotient = quotient - Aff::floor_div(numerator, *divisor) * *coefficient;
        }
    }
    (Expr::from(&quotient).at(index.span), Expr::from(&(aff - quotient.clone() * count)).at(index.span))
}
