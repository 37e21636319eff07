//! Software pipelining of a fetch, with two copies of its tile.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{
    Action, Axis, Expr, Iname, Kernel, Layout, Origin, Role, Space, Statement, Temporary, Variable,
};
use crate::notation::Named;
use crate::rewrite::privatize::privatize;
use crate::rewrite::realize::realize;
use crate::rewrite::sites::{check_reshapable, reindex_variable};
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
        let tag = kernel.find_iname(&named.name, named.span)?.tag;
        if tag.is_hardware() || tag.is_lane() {
            return Err(Diagnostic::error(
                named.span,
                format!("`{}` is tagged {tag}, but only a sequential loop has a next iteration", named.name),
            ));
        }
        for tile in listed.temporaries(&kernel)? {
            check_reshapable(&kernel, &tile, listed.span)?;
            pipeline(&mut kernel, &tile, &named.name, call.span).map_err(|error| error.or_at(listed.span))?;
        }
        Ok(kernel)
    }
}

fn pipeline(kernel: &mut Kernel, tile: &Name, iname: &Name, span: Span) -> Result<()> {
    let (at, readers) = users(kernel, tile, iname)?;
    let step = Aff::var(iname);
    let Some(first) = kernel.statements[at].domain.and(&kernel.assumptions.clone().into()).min(&step)? else {
        return Err(Diagnostic::error(Span::NONE, format!("`{iname}` must start from a constant")));
    };
    add_halves(kernel, tile, iname, first)?;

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

/// The place of the tile's one writer, and the ids of its readers. Reductions that read it are realised first,
/// since the store must follow their terms and not their results.
fn users(kernel: &mut Kernel, tile: &Name, iname: &Name) -> Result<(usize, Vec<Name>)> {
    let reading = |kernel: &Kernel| -> Vec<Name> {
        kernel
            .statements
            .iter()
            .filter(|statement| kernel.reads(statement).contains(tile))
            .map(|statement| statement.id)
            .collect()
    };
    let reducing = reading(kernel);
    realize(kernel, &|statement| reducing.contains(&statement.id), None)?;
    let readers = reading(kernel);
    let writers: Vec<usize> =
        (0..kernel.statements.len()).filter(|&at| kernel.statements[at].writes(tile)).collect();
    let &[writer] = writers.as_slice() else {
        return Err(Diagnostic::error(
            Span::NONE,
            format!("`{tile}` needs one statement that fills it, but it has {}", writers.len()),
        ));
    };
    let fetch = &kernel.statements[writer];
    if readers.contains(&fetch.id) || fetch.targets().len() != 1 {
        return Err(Diagnostic::error(
            Span::NONE,
            format!("the statement that fills `{tile}` may not read it, or write anything else"),
        )
        .label(fetch.span, "this one"));
    }
    let mut all = kernel
        .statements
        .iter()
        .filter(|statement| statement.id == fetch.id || readers.contains(&statement.id));
    match all.find(|statement| !statement.inames.contains(iname)) {
        Some(outside) => {
            Err(Diagnostic::error(Span::NONE, format!("`{tile}` is also used outside `{iname}`"))
                .label(outside.span, "here"))
        }
        None => Ok((writer, readers)),
    }
}

/// Puts an axis of length 2 before the tile's own.
fn add_halves(kernel: &mut Kernel, tile: &Name, iname: &Name, first: i64) -> Result<()> {
    let half = [Expr::from(&(Aff::var(iname) - first).modulo(2))];
    reindex_variable(kernel, tile, std::slice::from_ref(iname), &|indices| [&half, indices].concat())?;
    if let Some(variable) = kernel.variable_mut(tile) {
        variable.axes.insert(0, Axis { length: Some(Expr::int(2)), layout: Layout::Sep, name: None });
        variable.former.clear();
    }
    Ok(())
}

/// The fetch's domain as the range of `iname` and what is left. Shifted by one iteration, it then needs one
/// guard for the whole tile and none for each element.
fn with_plain_range(kernel: &Kernel, fetch: &Statement, iname: &Name) -> Result<Set> {
    let mut others = fetch.inames.clone();
    others.retain(|other| other != iname);
    let range = fetch.domain.project_out(&others)?.hull(&kernel.assumptions)?;
    Ok(Set::from(range.clone()).and(&fetch.domain.gist(&range.and(&kernel.assumptions))?))
}

/// Gives a statement its own copies of some loops.
fn separate_loops(kernel: &mut Kernel, id: &Name, inames: &[Name], span: Span) -> Result<()> {
    for old in inames {
        let new = Iname::new(kernel.fresh_name(old), kernel.tag(old), span);
        rename(kernel, old, new, std::slice::from_ref(id))?;
    }
    Ok(())
}
