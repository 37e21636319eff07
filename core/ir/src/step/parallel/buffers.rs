//! What the steps share that fetch a tile before the iteration that uses it.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Axis, Expr, Kernel, Layout, Statement};
use crate::notation::Named;
use crate::rewrite::realize::realize;
use crate::rewrite::sites::reindex_variable;

pub(super) fn check_sequential(kernel: &Kernel, named: &Named) -> Result<()> {
    let tag = kernel.find_iname(&named.name, named.span)?.tag;
    if tag.is_hardware() || tag.is_lane() {
        return Err(Diagnostic::error(
            named.span,
            format!("`{}` is tagged {tag}, but only a sequential loop has a next iteration", named.name),
        ));
    }
    Ok(())
}

/// The place of the tile's one writer, and the ids of its readers. Reductions that read it are realised first,
/// since the store must follow their terms and not their results.
pub(super) fn users(kernel: &mut Kernel, tile: &Name, iname: &Name) -> Result<(usize, Vec<Name>)> {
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

/// Puts an axis before the tile's own, whose `count` places the iterations take in turn from `first`.
pub(super) fn add_buffers(
    kernel: &mut Kernel,
    tile: &Name,
    iname: &Name,
    first: i64,
    count: i64,
) -> Result<()> {
    let turn = [Expr::from(&(Aff::var(iname) - first).modulo(count))];
    reindex_variable(kernel, tile, std::slice::from_ref(iname), &|indices| [&turn, indices].concat())?;
    if let Some(variable) = kernel.variable_mut(tile) {
        variable.axes.insert(0, Axis { length: Some(Expr::int(count)), layout: Layout::Sep, name: None });
        variable.former.clear();
    }
    Ok(())
}

/// The fetch's domain as the range of `iname` and what is left. Shifted to a later iteration, it then needs one
/// guard for the whole tile and none for each element.
pub(super) fn with_plain_range(kernel: &Kernel, fetch: &Statement, iname: &Name) -> Result<Set> {
    let mut others = fetch.inames.clone();
    others.retain(|other| other != iname);
    let range = fetch.domain.project_out(&others)?.hull(&kernel.assumptions)?;
    Ok(Set::from(range.clone()).and(&fetch.domain.gist(&range.and(&kernel.assumptions))?))
}
