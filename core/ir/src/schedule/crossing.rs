//! Private and local values that one launch writes and a later one reads.

use base::sets::Aff;
use base::{Cause, Diagnostic, Name, Result};

use super::axes::measure;
use super::tree::{Launch, Node, launches_in, statements_in};
use crate::kernel::{Expr, Kernel, Space, Statement, Tag, Variable};

/// A temporary whose value must outlast a launch.
pub struct Crossing {
    pub temporary: Name,
    /// How many copies of it there are along each hardware axis that its writers use.
    pub slots: Vec<Expr>,
    pub users: Vec<User>,
}

/// A statement that reads or writes such a temporary.
pub struct User {
    pub id: Name,
    /// Which copy it uses.
    pub slot: Vec<Expr>,
    /// Its launch needs a value from an earlier one.
    pub reloads: bool,
    /// The temporary is local and its launch only reads it, so a reload would be work for nothing.
    pub reads_in_place: bool,
}

type Launches<'a> = [(Vec<Name>, &'a Launch)];

fn statements<'a>(kernel: &'a Kernel, launch: &Launch) -> impl Iterator<Item = &'a Statement> + use<'a> {
    statements_in(&launch.body).into_iter().map(|at| &kernel.statements[at])
}

fn writes(kernel: &Kernel, launch: &Launch, name: &Name) -> bool {
    statements(kernel, launch).any(|statement| statement.writes(name))
}

/// The statement that reads the variable before its launch has written it, if there is one.
fn early_reader<'a>(kernel: &'a Kernel, launch: &Launch, name: &Name) -> Option<&'a Statement> {
    let reads = |statement: &Statement| kernel.reads(statement).contains(name);
    statements(kernel, launch)
        .find(|statement| statement.writes(name) || reads(statement))
        .filter(|first| reads(first))
}

/// A statement that needs the temporary's value from another launch.
fn late_reader<'a>(kernel: &'a Kernel, launches: &Launches, variable: &Variable) -> Option<&'a Statement> {
    if launches.len() < 2 || variable.temporary().is_none() || variable.space() == Space::Global {
        return None;
    }
    launches.iter().find_map(|(_, launch)| {
        let elsewhere = launches
            .iter()
            .any(|(_, other)| other.name != launch.name && writes(kernel, other, &variable.name));
        early_reader(kernel, launch, &variable.name).filter(|_| elsewhere)
    })
}

/// A value that a launch of one work-item writes simply moves to global memory. Any other must be saved.
pub(super) fn settle(kernel: &mut Kernel, body: &[Node]) -> Result<()> {
    let launches = launches_in(body);
    for at in 0..kernel.variables.len() {
        let Some(reader) = late_reader(kernel, &launches, &kernel.variables[at]) else { continue };
        let name = kernel.variables[at].name;
        let is_parallel = |launch| {
            statements(kernel, launch)
                .flat_map(|statement| &statement.inames)
                .any(|iname| kernel.tag(iname).is_hardware())
        };
        if launches.iter().any(|(_, launch)| writes(kernel, launch, &name) && is_parallel(launch)) {
            let error = Diagnostic::error(
                reader.span,
                format!(
                    "`{name}` is written before a global barrier and read after it, but only global memory outlasts a launch"
                ),
            );
            return Err(error
                .because(Cause::Incomplete)
                .hint("add `knl = lp.save_and_reload_temporaries(knl)`"));
        }
        kernel.variables[at].temporary_mut().into_iter().for_each(|it| it.space = Some(Space::Global));
    }
    Ok(())
}

/// The temporaries that cross launches in a kernel with no reductions.
pub fn crossings(kernel: &Kernel) -> Result<Vec<Crossing>> {
    let mut kernel = kernel.clone();
    let body = super::arrange(&mut kernel, &mut Vec::new())?;
    let launches = launches_in(&body);
    let crossing =
        kernel.variables.iter().filter(|variable| late_reader(&kernel, &launches, variable).is_some());
    crossing.map(|variable| describe(&kernel, &launches, variable)).collect()
}

fn describe(kernel: &Kernel, launches: &Launches, variable: &Variable) -> Result<Crossing> {
    let name = &variable.name;
    let is_local = variable.space() == Space::Local;
    let on_axis = |statement: &Statement, tag: Tag| {
        statement.inames.iter().find(|iname| kernel.tag(iname) == tag).cloned()
    };
    let mut tags: Vec<Tag> =
        (0..3).rev().map(Tag::Group).chain((0..3).rev().map(Tag::Local).filter(|_| !is_local)).collect();
    tags.retain(|&tag| {
        kernel
            .statements
            .iter()
            .filter(|writer| writer.writes(name))
            .all(|writer| on_axis(writer, tag).is_some())
    });

    let mut lengths: Vec<Vec<Expr>> = vec![Vec::new(); tags.len()];
    let mut users = Vec::new();
    for (host, launch) in launches {
        let (axes, written) = (measure(kernel, host, launch)?, writes(kernel, launch, name));
        for (tag, lengths) in tags.iter().zip(&mut lengths).filter(|_| written) {
            let own = match *tag {
                Tag::Group(axis) => {
                    let fixed = |limits: &Vec<Aff>| {
                        limits
                            .iter()
                            .find(|limit| host.iter().all(|iname| !limit.mentions(iname)))
                            .map(Expr::from)
                    };
                    axes.groups[usize::from(axis)].extent.iter().map(fixed).collect()
                }
                Tag::Local(axis) => Some(vec![Expr::int(axes.local[usize::from(axis)])]),
                _ => None,
            };
            let unknown = || {
                Diagnostic::error(
                    variable.span,
                    format!(
                        "`{name}` cannot be saved, since the number of groups changes from launch to launch"
                    ),
                )
            };
            lengths.extend(own.ok_or_else(unknown)?);
            lengths.dedup();
        }
        let reloads = early_reader(kernel, launch, name).is_some();
        for user in
            statements(kernel, launch).filter(|user| user.writes(name) || kernel.reads(user).contains(name))
        {
            let position = |&tag: &Tag| {
                let based =
                    on_axis(user, tag).and_then(|iname| axes.bases.iter().find(|(other, _)| *other == iname));
                based.map_or(Expr::int(0), |(iname, base)| Expr::from(&(Aff::var(iname) - base)))
            };
            users.push(User {
                id: user.id,
                slot: tags.iter().map(position).collect(),
                reloads,
                reads_in_place: is_local && !written,
            });
        }
    }
    let longest = |lengths: Vec<Expr>| {
        lengths.into_iter().reduce(|a, b| Expr::call("maximum", vec![a, b])).unwrap_or(Expr::int(1))
    };
    Ok(Crossing { temporary: *name, slots: lengths.into_iter().map(longest).collect(), users })
}
