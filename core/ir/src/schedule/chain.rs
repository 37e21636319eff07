//! Whether launches may run as one, in which groups wait for each other's values.
//!
//! The groups of the joint launch take numbered turns as they start. In its turn each runs at most one group of every
//! launch, in the order of the launches. If each read of what passes between launches is of an element that an earlier
//! launch writes once, in no later turn, then the reader waits only for work that has begun, and gets the same value.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result, Span};

use super::tree::{Launch, Node, Scheduled, group_var, statements_in};
use crate::kernel::{Access, Dtype, Expr, Kernel, Scalar, Space, Statement, Tag, Turn, Variable};

#[derive(Clone, Debug)]
pub struct Chain {
    /// Successive launches by their names, each with the turns of its groups as they are counted from 0.
    pub links: Vec<(Name, Turn)>,
    /// The temporaries that one of them writes and later ones read. No other launch uses them.
    pub messages: Vec<Name>,
}

struct Link<'a> {
    launch: &'a Launch,
    turn: Turn,
}

/// An access, with its statement and the place of its launch in the chain.
struct Use<'a> {
    link: usize,
    statement: &'a Statement,
    access: Access,
}

/// Gives a kernel the chain that it asks for, or else a warning.
pub fn settle(scheduled: &mut Scheduled) -> Result<()> {
    if !scheduled.kernel.turns.is_empty() {
        match chain(scheduled)? {
            Ok(chain) => scheduled.chain = Some(chain),
            Err(why) => scheduled
                .notes
                .push(Diagnostic::warning(Span::NONE, format!("the launches stay apart, as {why}"))),
        }
    }
    Ok(())
}

fn chain(scheduled: &Scheduled) -> Result<std::result::Result<Chain, String>> {
    let kernel = &scheduled.kernel;
    let all: Vec<Option<Link>> = scheduled.body.iter().map(|node| link(scheduled, node)).collect();
    let links: Vec<Link> = all.into_iter().skip_while(Option::is_none).map_while(|link| link).collect();
    if let Some(Turn { iname, .. }) =
        kernel.turns.iter().find(|it| links.iter().all(|link| link.turn.iname != it.iname))
    {
        return Ok(Err(format!(
            "`{iname}` is not the only group axis of a launch that is next to the others, in no loop, and starts at a constant"
        )));
    }
    if links.iter().any(|link| link.launch.local != links[0].launch.local) {
        return Ok(Err("their groups differ in size".into()));
    }
    let (mut uses, mut inside) = (Vec::new(), Vec::new());
    for (link, Link { launch, .. }) in links.iter().enumerate() {
        for statement in statements_in(&launch.body).into_iter().map(|at| &kernel.statements[at]) {
            inside.push(statement.id);
            let bounds = statement.domain.vars();
            if let Some(bound) =
                bounds.iter().filter_map(|name| kernel.variable(name)).find(|it| !it.is_value())
            {
                return Ok(Err(format!("`{}` bounds a loop", bound.name)));
            }
            uses.extend(kernel.accesses(statement)?.into_iter().map(|access| Use {
                link,
                statement,
                access,
            }));
        }
    }
    let mut messages = Vec::new();
    for variable in kernel.variables.iter().filter(|it| it.space() == Space::Global) {
        let name = variable.name;
        let own: Vec<&Use> = uses.iter().filter(|it| it.access.variable == name).collect();
        if own.iter().all(|it| !it.access.is_write) || own.iter().all(|it| it.link == own[0].link) {
            continue;
        }
        let mut others = kernel.statements.iter().filter(|it| !inside.contains(&it.id));
        let is_confined = !others.any(|it| it.writes(&name) || kernel.reads(it).contains(&name));
        if let Some(why) = obstacle(kernel, variable, is_confined, &own, &links)? {
            return Ok(Err(format!("`{name}` passes between them and {why}")));
        }
        messages.push(name);
    }
    Ok(Ok(Chain { links: links.iter().map(|link| (link.launch.name, link.turn)).collect(), messages }))
}

fn link<'a>(scheduled: &Scheduled, node: &'a Node) -> Option<Link<'a>> {
    let Node::Launch(launch) = node else { return None };
    let (iname, first) =
        scheduled.iname_on(launch, group_var(0), Tag::Group(0)).filter(|_| launch.groups.len() == 1)?;
    let turn = scheduled.kernel.turns.iter().find(|turn| turn.iname == iname)?;
    let shift = turn.scale.checked_mul(first.as_constant()?)?.checked_add(turn.shift)?;
    (0..1 << 28).contains(&shift).then_some(Link { launch, turn: Turn { shift, ..*turn } })
}

/// Why a read of the variable might wait for ever, or get another value.
fn obstacle(
    kernel: &Kernel,
    variable: &Variable,
    is_confined: bool,
    uses: &[&Use],
    links: &[Link],
) -> Result<Option<&'static str>> {
    let is_word = matches!(variable.dtype, Some(Dtype::Scalar(Scalar::I32 | Scalar::U32 | Scalar::F32)));
    if variable.temporary().is_none() || !is_word || !is_confined {
        return Ok(Some("is no temporary of 32-bit numbers that only they use"));
    }
    let (writes, reads): (Vec<&Use>, Vec<&Use>) = uses.iter().partition(|it| it.access.is_write);
    let [write] = writes[..] else { return Ok(Some("has several writers")) };
    if !write.statement.predicates.is_empty() || write.statement.is_atomic() {
        return Ok(Some("is written under a condition, or atomically"));
    }
    if reads.iter().any(|read| read.link <= write.link) {
        return Ok(Some("is read before the launch that writes it has ended"));
    }
    let indices = |it: &Use| -> Option<Vec<Aff>> {
        let plain = |index: &Expr| {
            index.to_aff().filter(|aff| {
                kernel.is_int32_formula(index) && aff.vars().iter().all(|it| kernel.is_index(it))
            })
        };
        it.access.expr.as_element()?.1.iter().map(plain).collect()
    };
    let iterations =
        |it: &Use| it.access.domain.and(&links[it.link].launch.grid).and(&kernel.assumptions.clone().into());
    let turn = |it: &Use| Aff::var(group_var(0)) * links[it.link].turn.scale + links[it.link].turn.shift;
    let primed = |name: &Name| Name::new(format!("{name}'"));
    let writer = |name: &Name| write.access.inames.contains(name).then(|| Aff::var(primed(name)));
    // The iterations of the write, in names of their own, that reach an access's element.
    let sources = |it: &Use| {
        let same = indices(it)?
            .into_iter()
            .zip(indices(write)?)
            .map(|(a, b)| Constraint::eq(a, b.substitute(&writer)));
        Some(iterations(write).substitute(&writer).and(&same.collect::<Basic>().into()))
    };
    for it in uses {
        let Some(sources) = sources(it) else { return Ok(Some("has an index that is not affine")) };
        if it.access.is_write {
            let earlier =
                |name: &Name| Basic::default().with(Constraint::lt(Aff::var(name), Aff::var(primed(name))));
            if Set::overlap(&[&iterations(it), &sources, &write.access.inames.iter().map(earlier).collect()])?
            {
                return Ok(Some("an element may be written twice"));
            }
            continue;
        }
        let in_time = sources.with(Constraint::le(turn(write).substitute(&writer), turn(it)));
        let hidden: Vec<Name> = write.access.inames.iter().map(primed).collect();
        if !iterations(it).is_subset(&in_time.project_out(&hidden)?)? {
            return Ok(Some("an element may be read that is written in a later turn, or never"));
        }
    }
    Ok(None)
}
