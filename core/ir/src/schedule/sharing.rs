//! Temporaries that name the same storage.

use base::{Diagnostic, Name};

use crate::kernel::{Expr, ExprKind, Kernel, Statement, Temporary, Variable};

/// Makes one flat array of the temporaries that name the same storage.
pub fn share(kernel: &mut Kernel, notes: &mut Vec<Diagnostic>) {
    let storage_of = |variable: &Variable| variable.temporary()?.storage;
    while let Some(storage) = kernel.variables.iter().find_map(storage_of) {
        let (mut sharing, others): (Vec<Variable>, Vec<Variable>) = std::mem::take(&mut kernel.variables)
            .into_iter()
            .partition(|variable| storage_of(variable).as_ref() == Some(&storage));
        kernel.variables = others.into();
        sharing.iter_mut().filter_map(Variable::temporary_mut).for_each(|temporary| temporary.storage = None);

        let is_bound = |it: &mut Variable| kernel.statements.iter().any(|own| own.domain.mentions(&it.name));
        for bound in sharing.extract_if(.., is_bound).collect::<Vec<_>>() {
            let message = format!("`{}` bounds a loop, so it gets memory of its own", bound.name);
            notes.push(Diagnostic::warning(bound.span, message));
            kernel.variables.push(bound);
        }
        if sharing.is_empty() {
            continue;
        }

        let space = sharing.iter().filter_map(|variable| variable.temporary()?.space).max();
        let sizes: Option<Vec<Expr>> =
            sharing.iter().map(|variable| Some(variable.strides()?.size)).collect();
        let alike = sharing.iter().all(|variable| {
            variable.dtype == sharing[0].dtype
                && variable.swizzle() == sharing[0].swizzle()
                && variable.temporary().is_some_and(|temporary| temporary.space == space)
        });
        let larger = |a: Expr, b: Expr| Expr::call("maximum", vec![a, b]);
        let Some(size) = sizes.filter(|_| alike).and_then(|sizes| sizes.into_iter().reduce(larger)) else {
            let swizzled = sharing.iter().any(|it| it.swizzle() != sharing[0].swizzle());
            let what = if swizzled { "their swizzles" } else { "type or address space" };
            let message =
                format!("the temporaries in `{storage}` differ in {what}, so each gets memory of its own");
            notes.push(Diagnostic::warning(sharing[0].span, message));
            kernel.variables.extend(sharing);
            continue;
        };
        let name = kernel.fresh_name(&storage);
        for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut) {
            *expr = expr.rewrite(&mut |node| Some(Expr::element(name, vec![offset_in(&sharing, node)?])));
        }
        let size = size.eval(&|_| None).map_or(size, Expr::int);
        let (swizzle, is_pipelined) = (sharing[0].swizzle(), sharing.iter().any(Variable::is_pipelined));
        let shared = Variable::new_temporary(
            name,
            vec![size],
            Temporary { space, swizzle, is_pipelined, ..Temporary::default() },
            sharing[0].span,
        );
        kernel.variables.push(Variable { dtype: sharing[0].dtype.clone(), ..shared });
    }
}

/// Where in memory an element of one of `variables` lies.
fn offset_in(variables: &[Variable], element: &Expr) -> Option<Expr> {
    let find = |name: &Name| variables.iter().find(|variable| variable.name == *name);
    if let ExprKind::Linear { array, index } = element.kind() {
        return find(array).map(|_| index.clone());
    }
    let (name, indices) = element.as_element()?;
    let variable = find(name)?;
    let start = variable.offset.clone().unwrap_or_else(|| Expr::int(0));
    let terms = variable.strides()?.strides.into_iter().zip(indices);
    Some(terms.fold(start, |sum, (stride, index)| sum + stride * index.clone()).simplified())
}
