//! Rolling buffers.

use base::{Diagnostic, Result};

use super::split::divided;
use super::{axis_number, find_reshapable};
use crate::kernel::{Expr, Kernel, Layout};
use crate::rewrite::sites::reindex_variable;
use crate::step::{Call, Declared, Factor, Names, Spanned, Transform};

parameters! {
    pub struct FoldArrayAxis {
        kernel: Kernel,
        temporaries: Names,
        axis_nr: Spanned<i64>,
        count: Factor,
    }
}

impl Declared for FoldArrayAxis {
    const NAME: &str = "ls.fold_array_axis";
    const HELP: &str = "Shortens an axis of some temporaries to `count`, so that `t[i]` becomes `t[i % count]`. \
        After fusion, such a rolling buffer holds just the rows that are still to be read.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["<> t[i] = 2*x[i]", "y[i] = t[i] - t[i - 1] if i > 0 else 0"])
knl = ls.fold_array_axis(knl, "t", 0, 2)
"#;
}

impl Transform for FoldArrayAxis {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let count = self.count.positive()?;
        self.temporaries.temporaries(&kernel)?;
        for named in self.temporaries.distinct()? {
            let (at, before) = (find_reshapable(&kernel, named)?, kernel.clone());
            let axis = axis_number(&before.variables[at], self.axis_nr)?;
            if !matches!(before.variables[at].axes[axis].layout, Layout::Nested { .. }) {
                let message = "an axis with a stride, or one that is tagged `vec` or `sep`, cannot be folded";
                return Err(Diagnostic::error(self.axis_nr.span, message));
            }
            reindex_variable(&mut kernel, &named.name, &[], &|indices| {
                let folded = |(own, index): (usize, &Expr)| match own == axis {
                    true => divided(&before, index, count).1,
                    false => index.clone(),
                };
                indices.iter().enumerate().map(folded).collect()
            })?;
            kernel.variables[at].axes[axis].length = Some(Expr::int(count));
            kernel.variables[at].former.clear();
        }
        Ok(kernel)
    }
}
