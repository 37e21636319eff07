//! Which local temporaries only the work-items of one subgroup share.

use base::sets::{Aff, Constraint};
use base::{Diagnostic, Name, Result, Span};

use super::barriers::{meetings, other_item};
use super::tree::{Launch, Node, group_var, launches_in, local_var, statements_in};
use crate::kernel::{Access, Kernel, Space, Variable};

/// A subgroup is at most this many neighbouring work-items, counted with `l.0` fastest, from a multiple of it.
pub const SUBGROUP: u32 = 32;

/// Leaves `is_shuffled` on the temporaries that ask for it and are proved to stay within subgroups.
pub fn settle(kernel: &mut Kernel, body: &[Node], notes: &mut Vec<Diagnostic>) -> Result<()> {
    let (mut is_used, mut refusal) = (false, None);
    for at in 0..kernel.variables.len() {
        let variable = &kernel.variables[at];
        let is_named = variable.temporary().is_some_and(|it| it.is_shuffled);
        let is_tree = kernel.uses_subgroups && variable.is_accumulator() && variable.space() == Space::Local;
        if !is_named && !is_tree {
            continue;
        }
        let obstacle = obstacle(kernel, variable, body)?;
        kernel.variables[at].temporary_mut().into_iter().for_each(|it| it.is_shuffled = obstacle.is_none());
        is_used |= obstacle.is_none();
        // The outer level of a tree over a whole group is meant to stay.
        if is_named { notes.extend(obstacle) } else { refusal = refusal.or(obstacle) }
    }
    if kernel.uses_subgroups && !is_used {
        let idle = Diagnostic::warning(
            Span::NONE,
            "no reduction or scan runs over a local axis, so none uses subgroups",
        );
        notes.push(refusal.unwrap_or(idle));
    }
    Ok(())
}

fn obstacle(kernel: &Kernel, variable: &Variable, body: &[Node]) -> Result<Option<Diagnostic>> {
    let name = variable.name;
    let warning =
        |why: &str| Diagnostic::warning(variable.span, format!("`{name}` is not shuffled, as {why}"));
    if variable.space() != Space::Local {
        return Ok(Some(warning(&format!("it is in {} memory and not in local", variable.space().name()))));
    }
    if variable.is_pipelined() {
        return Ok(Some(warning("it is pipelined")));
    }
    for (host, launch) in launches_in(body) {
        let mut accesses = Vec::new();
        for statement in statements_in(&launch.body).into_iter().map(|at| &kernel.statements[at]) {
            if statement.domain.mentions(&name) || statement.is_atomic() && statement.writes(&name) {
                return Ok(Some(warning("it bounds a loop or is updated atomically")));
            }
            accesses.extend(kernel.accesses(statement)?.into_iter().filter(|it| it.variable == name));
        }
        let same: Vec<Name> = host.into_iter().chain((0..launch.groups.len()).map(group_var)).collect();
        let mut writes = accesses.iter().filter(|it| it.is_write);
        if writes.any(|write| accesses.iter().any(|other| may_cross(kernel, launch, [write, other], &same))) {
            let why = format!("work-items that are not among the same {SUBGROUP} may share an element");
            let hint = format!(
                "give `l.0` at most {SUBGROUP} work-items, a power of two, and the rest to `l.1`; \
                 `lp.split_reduction_outward` then makes a tree for each"
            );
            return Ok(Some(warning(&why).hint(hint)));
        }
    }
    Ok(None)
}

/// Whether work-items of two subgroups may touch one element. In doubt, they may.
fn may_cross(kernel: &Kernel, launch: &Launch, [a, b]: [&Access; 2], same: &[Name]) -> bool {
    let axes = launch.local.iter().enumerate().rev();
    let item =
        axes.fold(Aff::default(), |outer, (axis, &size)| outer * i64::from(size) + Aff::var(local_var(axis)));
    let other = |name: &Name| other_item(kernel, name, same);
    let meet = meetings(kernel, a, b, same).and(&launch.grid).and(&launch.grid.substitute(&other));
    let mine = item.floor_div(SUBGROUP.into());
    let theirs = mine.substitute(&other);
    [Constraint::lt(&mine, &theirs), Constraint::lt(&theirs, &mine)]
        .into_iter()
        .any(|apart| meet.clone().with(apart).is_empty() != Ok(true))
}
