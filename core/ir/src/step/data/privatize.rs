//! Scalar and array expansion, and contraction.

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Access, Expr, Kernel, Variable};
use crate::rewrite::privatize::{accesses_to, privatize};
use crate::rewrite::sites::{check_reshapable, reindex_variable};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct PrivatizeTemporariesWithInames {
        kernel: Kernel,
        privatizing_inames: Names,
        only_var_names: Option<Names> = None,
    }
}

impl Declared for PrivatizeTemporariesWithInames {
    const NAME: &str = "lp.privatize_temporaries_with_inames";
    const HELP: &str = "Gives each iteration of some loops its own copy of the temporaries that it writes, \
        by adding an axis for each loop. This is scalar expansion, which frees the loops for fission or \
        interchange. Loops that use a temporary in turn share an axis.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 8}", ["<> t = 2*x[i]", "y[i] = t*t"])
knl = lp.privatize_temporaries_with_inames(knl, "i")
"#;
}

impl Transform for PrivatizeTemporariesWithInames {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let mut inames = self.privatizing_inames.inames(&kernel)?;
        inames.order_by(Ord::cmp);
        for temporary in chosen(&kernel, &self.only_var_names)? {
            let accesses = accesses_to(&kernel, &temporary)?;
            let shares = |iname: &&Name| {
                let mut writes =
                    accesses.iter().filter(|access| access.is_write && access.inames.contains(iname));
                writes.any(|write| !kernel.free_names(&write.expr).contains(*iname))
            };
            let sharing: Vec<Name> = inames.iter().filter(shares).cloned().collect();
            privatize(&mut kernel, &temporary, &sharing, self.privatizing_inames.span)?;
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct UnprivatizeTemporariesWithInames {
        kernel: Kernel,
        privatizing_inames: Names,
        only_var_names: Option<Names> = None,
    }
}

impl Declared for UnprivatizeTemporariesWithInames {
    const NAME: &str = "lp.unprivatize_temporaries_with_inames";
    const HELP: &str = "Removes the axes of temporaries that some loops index, so that their iterations \
        share one copy. This is array contraction, which often follows fusion.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 8}", ["<> t[i] = 2*x[i]", "y[i] = t[i]*t[i]"])
knl = lp.unprivatize_temporaries_with_inames(knl, "i")
"#;
}

impl Transform for UnprivatizeTemporariesWithInames {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let inames = self.privatizing_inames.inames(&kernel)?;
        for temporary in chosen(&kernel, &self.only_var_names)? {
            let accesses = accesses_to(&kernel, &temporary)?;
            let dropped = contracted_axes(&kernel, &accesses, &inames, self.privatizing_inames.span)?;
            let is_table =
                |variable: &Variable| variable.temporary().is_some_and(|it| it.initializer.is_some());
            if dropped.is_empty() || kernel.variable(&temporary).is_some_and(is_table) {
                continue;
            }
            check_reshapable(&kernel, &temporary, self.privatizing_inames.span)?;
            reindex_variable(&mut kernel, &temporary, &[], &|indices| without(indices, &dropped))?;
            if let Some(variable) = kernel.variable_mut(&temporary) {
                variable.axes = without(&variable.axes, &dropped);
                variable.former.clear();
            }
        }
        Ok(kernel)
    }
}

fn without<T: Clone>(items: &[T], dropped: &[usize]) -> Vec<T> {
    items.iter().enumerate().filter(|(at, _)| !dropped.contains(at)).map(|(_, item)| item.clone()).collect()
}

/// The axes whose index is a function of `inames` alone. It must be the same in every access.
fn contracted_axes(kernel: &Kernel, accesses: &[Access], inames: &[Name], span: Span) -> Result<Vec<usize>> {
    let follows = |index: &Expr| {
        let mut names = kernel.free_names(index);
        names.retain(|name| kernel.variable(name).is_none_or(|variable| !variable.is_value()));
        !names.is_empty() && names.iter().all(|name| inames.contains(name))
    };
    let index = |access: &Access, axis: usize| Some(access.expr.as_element()?.1.get(axis)?.simplified());
    let rank = accesses.iter().map(|access| access.expr.children().len()).max().unwrap_or(0);
    let mut axes = Vec::new();
    for axis in 0..rank {
        let Some(model) = accesses.iter().find(|it| index(it, axis).is_some_and(|index| follows(&index)))
        else {
            continue;
        };
        if let Some(other) = accesses.iter().find(|other| index(other, axis) != index(model, axis)) {
            let message = format!(
                "`{}` and `{}` differ along axis {axis}, so it cannot be removed",
                model.expr, other.expr
            );
            return Err(Diagnostic::error(span, message)
                .label(other.expr.span, "this use")
                .hint("fuse the loops first, or leave this temporary out with `only_var_names`"));
        }
        axes.push(axis);
    }
    Ok(axes)
}

/// The temporaries that `only_var_names` lists, or else all of them.
fn chosen(kernel: &Kernel, only: &Option<Names>) -> Result<Vec<Name>> {
    match only {
        Some(listed) => listed.temporaries(kernel),
        None => Ok(kernel.variables.iter().filter(|it| it.temporary().is_some()).map(|it| it.name).collect()),
    }
}
