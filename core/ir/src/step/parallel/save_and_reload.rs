//! Carrying private and local values from one launch to the next through global memory.

use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Access, Action, Expr, ExprKind, Kernel, Role, Space, Statement, Temporary, Variable};
use crate::rewrite::realize::realize;
use crate::schedule::{Crossing, crossings};
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct SaveAndReloadTemporaries {
        program: Kernel,
        _ entrypoint,
    }
}

impl Declared for SaveAndReloadTemporaries {
    const NAME: &str = "lp.save_and_reload_temporaries";
    const HELP: &str = "Lets private and local temporaries keep their values across a global barrier. Each \
        such temporary `t` gets a global array `t_save_slot` with a part for each work-item or group; \
        writes are saved there, and a later launch reloads what it reads.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", """
    for i
        <> other = a[n - 1 - i]
        ... gbarrier
        a[i] = other
    end
    """, seq_dependencies=True)
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.save_and_reload_temporaries(knl)"#;
}

impl Transform for SaveAndReloadTemporaries {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        realize(&mut kernel, &|_| true, None)?;
        for crossing in crossings(&kernel)? {
            carry(&mut kernel, &crossing, call.span)?;
        }
        Ok(kernel)
    }
}

/// Every write is saved at once, so a reload just before any read is always up to date.
fn carry(kernel: &mut Kernel, crossing: &Crossing, span: Span) -> Result<()> {
    let name = &crossing.temporary;
    let variable = kernel.find_variable(name, span)?;
    let lengths =
        crossing.slots.iter().cloned().map(Some).chain(variable.axes.iter().map(|axis| axis.length.clone()));
    let Some(lengths) = lengths.collect() else {
        return Err(Diagnostic::error(span, format!("`{name}` cannot be saved, since its shape is unknown")));
    };
    let slot = kernel.fresh_name(&format!("{name}_save_slot"));
    let global = Temporary { space: Some(Space::Global), ..Temporary::default() };
    let saved =
        Variable { dtype: variable.dtype.clone(), ..Variable::new_temporary(slot, lengths, global, span) };
    kernel.variables.push(saved);

    for user in &crossing.users {
        let Some(mut at) = kernel.statements.iter().position(|statement| statement.id == user.id) else {
            continue;
        };
        let original = kernel.statements[at].clone();
        let in_slot =
            |element: &Expr| Some(Expr::element(slot, [&user.slot, element.as_element()?.1].concat()));
        let mut accesses = kernel.accesses(&original)?;
        accesses.retain(|access| access.variable == *name && (access.is_write || user.reloads));
        for access in accesses {
            let Some(stored) = in_slot(&access.expr) else {
                return Err(Diagnostic::error(
                    access.expr.span,
                    format!("`{name}` cannot be saved, since it has a linear subscript"),
                ));
            };
            if access.is_write {
                let mut save = copy(
                    kernel,
                    &original,
                    &access,
                    "save",
                    Action::assign(stored, access.expr.clone()),
                    span,
                );
                save.depends_on = vec![user.id];
                for later in kernel.statements.iter_mut().filter(|later| later.depends_on.contains(&user.id))
                {
                    later.depend_on(&save.id);
                }
                kernel.statements.insert(at + 1, save);
            } else if user.reads_in_place
                || original.predicates.iter().any(|predicate| predicate.any(&|node| *node == access.expr))
            {
                let mut statement = kernel.statements[at].clone();
                read_in_place(kernel, &mut statement, &access.expr, &stored)?;
                kernel.statements[at] = statement;
            } else {
                let current = &kernel.statements[at];
                let reload = copy(
                    kernel,
                    current,
                    &access,
                    "reload",
                    Action::assign(access.expr.clone(), stored),
                    span,
                );
                kernel.statements[at].depend_on(&reload.id);
                kernel.statements.insert(at, reload);
                at += 1;
            }
        }
    }
    Ok(())
}

/// A statement that runs wherever `access` may happen.
fn copy(
    kernel: &Kernel,
    beside: &Statement,
    access: &Access,
    verb: &str,
    action: Action,
    span: Span,
) -> Statement {
    let id: Name = kernel.fresh_id(&format!("{}_{verb}", access.variable));
    let copy = Statement::new(id, action, access.inames.clone(), access.domain.clone(), Role::Staging, span);
    Statement { predicates: beside.predicates.clone(), depends_on: beside.depends_on.clone(), ..copy }
}

fn read_in_place(kernel: &Kernel, statement: &mut Statement, element: &Expr, stored: &Expr) -> Result<()> {
    let targets = statement.targets().to_vec();
    let predicates = statement.predicates.len();
    for (at, expr) in statement.exprs_mut().enumerate() {
        let replace = &mut |expr: &Expr| expr.rewrite(&mut |node| (node == element).then(|| stored.clone()));
        let expanded = kernel.expand_rules(expr)?;
        let is_target = (predicates..predicates + targets.len()).contains(&at);
        *expr = if is_target && !matches!(expanded.kind(), ExprKind::Field(..)) {
            expanded.map(replace)
        } else if is_target {
            expanded
        } else {
            replace(&expanded)
        };
    }
    Ok(())
}
