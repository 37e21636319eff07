//! Blocked layouts.

use base::sets::{Aff, Atom, Constraint};
use base::{Diagnostic, Name, Result, Span};

use super::{axis_number, find_reshapable, formers_after};
use crate::kernel::{Axis, BinaryOp, Expr, Former, Kernel, Layout, Variable};
use crate::notation::Named;
use crate::rewrite::sites::{all_ids, reindex_variable};
use crate::rewrite::split::split;
use crate::step::{
    Argument, Call, Datum, Declared, Factor, Function, Names, Order, Spanned, SplitParts, Transform,
};

parameters! {
    pub struct SplitArrayAxis {
        kernel: Kernel,
        array_names: Names,
        axis_nr: Spanned<i64>,
        count: Factor,
        order: Order = Order::C,
    }
}

impl Declared for SplitArrayAxis {
    const NAME: &str = "lp.split_array_axis";
    const HELP: &str = "Splits an axis of some arrays into blocks of `count`, so that `a[i]` becomes `a[i \
        // count, i % count]`, or with `order=\"F\"` `a[i % count, i // count]`. The last block is padded. \
        `tag_array_axes` can then rearrange the parts.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_array_axis(knl, "x, y", 0, 4)
"#;
}

impl Transform for SplitArrayAxis {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let count = self.count.positive()?;
        for &array in self.array_names.distinct()? {
            ArrayAxis { array, axis: self.axis_nr, order: self.order }
                .find(&kernel)?
                .split(&mut kernel, count)?;
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct SplitArrayDim {
        kernel: Kernel,
        arrays_and_axes: ArrayAxes,
        count: Factor,
        auto_split_inames: bool = true,
        split_kwargs: Option<SplitParts> = None,
    }
}

impl Declared for SplitArrayDim {
    const NAME: &str = "lp.split_array_dim";
    const HELP: &str = "Splits axes as `split_array_axis` does, and with them the loops that index them. \
        `arrays_and_axes` lists `(array, axis)` or `(array, axis, \"F\")`, and `split_kwargs` is passed on \
        to `split_iname`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_array_dim(knl, [("x", 0), ("y", 0)], 4, split_kwargs={"inner_tag": "unr"})
"#;
}

pub(super) const SPLIT_ARG_AXIS: Function = Function {
    name: "lp.split_arg_axis",
    help: "The older name of `split_array_dim`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < 16}", "b[i] = 2*a[i]")
knl = lp.split_arg_axis(knl, [("a", 0), ("b", 0)], 4)"#,
    ..Function::step::<SplitArrayDim>()
};

impl Transform for SplitArrayDim {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let count = self.count.positive()?;
        let parts = self.split_kwargs.clone().unwrap_or_else(SplitParts::new);
        for item in &self.arrays_and_axes.0 {
            let target = item.find(&kernel)?;
            if self.auto_split_inames {
                for name in target.inames(&kernel)? {
                    let plan = parts.plan(&kernel, &Named { name, span: item.span }, call.span)?;
                    let ids = all_ids(&kernel);
                    split(&mut kernel, plan, count, &ids)?;
                }
            }
            target.split(&mut kernel, count)?;
        }
        Ok(kernel)
    }
}

/// An axis to split, and the order of its two parts.
#[derive(Clone, Copy, Debug)]
pub struct ArrayAxis {
    pub array: Named,
    pub axis: Spanned<i64>,
    pub order: Order,
}

impl ArrayAxis {
    fn find(&self, kernel: &Kernel) -> Result<Blocking> {
        let array = find_reshapable(kernel, &self.array)?;
        let axis = axis_number(&kernel.variables[array], self.axis)?;
        Ok(Blocking { array, axis, fortran: self.order == Order::F, span: self.axis.span })
    }
}

impl Argument for ArrayAxis {
    fn read(datum: &Datum) -> Result<Self> {
        let (array, axis, order) = match datum.items()?[..] {
            [array, axis] => (array, axis, Order::C),
            [array, axis, order] => (array, axis, Order::read(order)?),
            _ => return Err(datum.refused("expected `(array, axis)` or `(array, axis, order)`")),
        };
        Ok(Self { array: Argument::read(array)?, axis: Argument::read(axis)?, order })
    }

    fn write(&self) -> Datum {
        Datum::tuple(
            [self.array.write(), self.axis.write()].into_iter().chain(self.order.write_unless(&Order::C)),
        )
    }
}

#[derive(Clone, Debug)]
pub struct ArrayAxes(pub Vec<Spanned<ArrayAxis>>);

/// A list of tuples, or one tuple by itself.
impl Argument for ArrayAxes {
    fn read(datum: &Datum) -> Result<Self> {
        let is_single = datum.items()?.first().is_some_and(|first| first.as_text().is_some());
        Ok(Self(if is_single { vec![Argument::read(datum)?] } else { Argument::read(datum)? }))
    }

    fn write(&self) -> Datum {
        self.0.write()
    }
}

/// An [`ArrayAxis`] as it is found in a kernel.
struct Blocking {
    array: usize,
    axis: usize,
    fortran: bool,
    span: Span,
}

impl Blocking {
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
pub(super) fn divided(kernel: &Kernel, index: &Expr, count: i64) -> (Expr, Expr) {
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
