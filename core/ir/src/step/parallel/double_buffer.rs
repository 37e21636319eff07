//! Software pipelining of a fetch, with two copies of its tile.

use base::sets::{Aff, Constraint};
use base::{Diagnostic, Name, Result, Span};

use super::buffers::{add_buffers, check_sequential, users, with_plain_range};
use crate::kernel::{Action, Expr, Iname, Kernel, Origin, Role, Space, Statement, Temporary, Variable};
use crate::notation::Named;
use crate::rewrite::privatize::privatize;
use crate::rewrite::sites::check_reshapable;
use crate::step::loops::rename;
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct DoubleBuffer {
        kernel: Kernel,
        temporaries: Names,
        iname: Named,
    }
}

impl Declared for DoubleBuffer {
    const NAME: &str = "ls.double_buffer";
    const HELP: &str = "Fetches the next tile while the present one is in use. Each temporary gets two \
        halves, which the iterations of `iname` use in turn. An iteration loads the next tile into \
        registers, computes, and then stores the registers in the other half, so the loads' latency is \
        hidden and one barrier serves where two did. Each temporary must have one writer, as `add_prefetch` \
        and `precompute` make it.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, a[i, j]*x[j])")
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 16)
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")
knl = ls.double_buffer(knl, "x_fetch", "j_outer")"#;
}

impl Transform for DoubleBuffer {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let Self { temporaries: listed, iname: named } = self;
        check_sequential(&kernel, named)?;
        for tile in listed.temporaries(&kernel)? {
            check_reshapable(&kernel, &tile, listed.span)?;
            double(&mut kernel, &tile, &named.name, call.span).map_err(|error| error.or_at(listed.span))?;
        }
        Ok(kernel)
    }
}

fn double(kernel: &mut Kernel, tile: &Name, iname: &Name, span: Span) -> Result<()> {
    let (at, readers) = users(kernel, tile, iname)?;
    let step = Aff::var(iname);
    let Some(first) = kernel.statements[at].domain.and(&kernel.assumptions.clone().into()).min(&step)? else {
        return Err(Diagnostic::error(Span::NONE, format!("`{iname}` must start from a constant")));
    };
    add_buffers(kernel, tile, iname, first, 2)?;

    let mut fetch = kernel.statements[at].clone();
    fetch.domain = with_plain_range(kernel, &fetch, iname)?;
    for expr in fetch.exprs_mut() {
        *expr = kernel.expand_rules(expr)?;
    }
    let at_step = |value: Aff| -> Result<Statement> {
        let mut moved = fetch.clone();
        moved.substitute(&|name| (name == iname).then(|| kernel.as_iname(Expr::from(&value))))?;
        Ok(moved)
    };
    let mut prologue = at_step(first.into())?;
    prologue.inames.retain(|other| other != iname);
    prologue.origin = Origin::new(kernel.fresh_id(&format!("{tile}_first")), &prologue.inames);
    let mut store = at_step(step.clone() + 1)?;
    store.domain = store.domain.with(Constraint::ge(step, first));
    store.id = kernel.fresh_id(&format!("{tile}_store"));
    store.origin = Origin::new(store.id, &store.inames);

    let next = kernel.fresh_name(&format!("{tile}_next"));
    let registers = Temporary { space: Some(Space::Private), ..Temporary::default() };
    let dtype = kernel.variable(tile).and_then(|variable| variable.dtype.clone());
    kernel.variables.push(Variable { dtype, ..Variable::new_temporary(next, Vec::new(), registers, span) });
    let mut load = Statement {
        id: kernel.fresh_id(&format!("{tile}_load")),
        role: Role::Staging,
        span,
        ..store.clone()
    };
    load.origin = Origin::new(load.id, &load.inames);
    if let Action::Assign { value, .. } = &mut store.action {
        load.action = Action::assign(Expr::var(next), std::mem::replace(value, Expr::var(next)));
    }
    store.depends_on = readers.iter().chain([&load.id]).cloned().collect();

    let shares = |other: &Name| {
        kernel
            .statements
            .iter()
            .any(|reader| readers.contains(&reader.id) && kernel.all_inames(reader).contains(other))
    };
    let own: Vec<Name> = fetch
        .inames
        .iter()
        .filter(|other| !kernel.tag(other).is_hardware() && !shares(other))
        .cloned()
        .collect();
    let ids = [load.id, store.id];
    for reader in kernel.statements.iter_mut().filter(|statement| readers.contains(&statement.id)) {
        reader.depend_on(&load.id);
    }
    kernel.statements.splice(at..=at, [prologue, load, Statement { span, ..store }]);
    privatize(kernel, &next, &own, span)?;
    ids.iter().try_for_each(|id| separate_loops(kernel, id, &own, span))
}

/// Gives a statement its own copies of some loops.
fn separate_loops(kernel: &mut Kernel, id: &Name, inames: &[Name], span: Span) -> Result<()> {
    for old in inames {
        let new = Iname::new(kernel.fresh_name(old), kernel.tag(old), span);
        rename(kernel, old, new, std::slice::from_ref(id))?;
    }
    Ok(())
}
