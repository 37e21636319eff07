//! Padded strides.

use base::{Diagnostic, Result};

use super::{axis_number, find_array};
use crate::kernel::{BinaryOp, Expr, ExprKind, Kernel, Layout};
use crate::notation::Named;
use crate::step::{Argument, Call, Datum, Declared, Query, Spanned, Transform};

/// The most rows that `find_padding_multiple` tries to put in one block.
const MAX_PADDING_MULTIPLE: i64 = 1 << 16;

parameters! {
    pub struct AddPadding {
        kernel: Kernel,
        variable: Named,
        axis: Spanned<i64>,
        align_bytes: Spanned<i64>,
    }
}

impl Declared for AddPadding {
    const NAME: &str = "lp.add_padding";
    const HELP: &str = "Rounds the stride of an axis up to a multiple of `align_bytes`, to align rows or to \
        avoid bank conflicts. As in loopy, and despite its name, `align_bytes` counts elements.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 5}", "y[i] = sum(j, a[i, j])")
knl = lp.add_padding(knl, "a", 0, 8)
"#;
}

impl Transform for AddPadding {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let array = find_array(&kernel, &self.variable)?;
        let axis = axis_number(&kernel.variables[array], self.axis)?;
        let alignment = self.align_bytes.positive()?;
        match &mut kernel.variables[array].axes[axis].layout {
            Layout::Nested { pad_to, .. } => *pad_to = alignment as u32,
            Layout::Stride(stride) => {
                let blocks = Expr::binary(
                    BinaryOp::FloorDiv,
                    stride.clone() + Expr::int(alignment - 1),
                    Expr::int(alignment),
                );
                *stride = (Expr::int(alignment) * blocks).simplified();
            }
            Layout::Vec | Layout::Sep => {
                return Err(Diagnostic::error(
                    self.axis.span,
                    "an axis that is tagged `vec` or `sep` has no stride to pad",
                ));
            }
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct FindPaddingMultiple {
        kernel: Kernel,
        variable: Named,
        axis: Spanned<i64>,
        align_bytes: Spanned<i64>,
        allowed_waste: Share = Share(0.1),
    }
}

impl Declared for FindPaddingMultiple {
    const NAME: &str = "lp.find_padding_multiple";
    const HELP: &str = "Gives the fewest steps along an axis that can be padded together to a multiple of \
        `align_bytes` elements with no more than `allowed_waste`. Split the axis by that count, then pad \
        the blocks.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 10}", "y[i] = sum(j, a[i, j])")
knl = lp.split_array_axis(knl, "a", 0, lp.find_padding_multiple(knl, "a", 0, 32))
knl = lp.add_padding(knl, "a", 0, 32)
"#;
}

impl Query for FindPaddingMultiple {
    fn answer(&self, kernel: &Kernel, call: &mut Call) -> Result<Datum> {
        let array = find_array(kernel, &self.variable)?;
        let axis = axis_number(&kernel.variables[array], self.axis)?;
        let alignment = self.align_bytes.positive()?;
        let Share(allowed) = self.allowed_waste;
        let stride = kernel.variables[array].strides().and_then(|all| all.strides[axis].eval(&|_| None));
        let Some(stride) = stride.filter(|stride| (1..=i64::from(i32::MAX)).contains(stride)) else {
            return Err(Diagnostic::error(self.axis.span, "the stride of this axis is not a constant")
                .hint("fix the sizes first with `fix_parameters`"));
        };
        let fits =
            |count: &i64| (-count * stride).rem_euclid(alignment) as f64 <= allowed * (count * stride) as f64;
        let count = (1..=MAX_PADDING_MULTIPLE).find(fits).ok_or_else(|| {
            let message = format!("no block of up to {MAX_PADDING_MULTIPLE} steps wastes so little");
            Diagnostic::error(call.span, message).because(base::Cause::Limit)
        })?;
        Ok(count.into())
    }
}

/// A fraction of a whole.
#[derive(Clone, Copy, Debug)]
pub struct Share(pub f64);

impl Argument for Share {
    fn read(datum: &Datum) -> Result<Self> {
        match Expr::read(datum)?.kind() {
            ExprKind::Real { value, .. } => Ok(Self(*value)),
            ExprKind::Int(whole) => Ok(Self(*whole as f64)),
            _ => Err(datum.expected("a share that is not negative, such as 0.1")),
        }
    }

    fn write(&self) -> Datum {
        Expr::from(ExprKind::Real { value: self.0, single: false }).write()
    }
}
