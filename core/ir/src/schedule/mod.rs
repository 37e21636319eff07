//! From a kernel to a loop tree: the one order in which its iterations run.

mod axes;
mod barriers;
mod chain;
mod crossing;
mod effects;
mod launches;
mod nesting;
mod order;
mod outline;
mod priorities;
mod sharing;
mod storage;
mod subgroups;
mod tree;

pub use chain::Chain;
pub use crossing::{Crossing, crossings};
pub use outline::Outline;
pub use subgroups::SUBGROUP;
pub use tree::{GroupAxis, Launch, Loop, Node, Scheduled, group_var, launches_in, local_var, statements_in};

use base::{Diagnostic, Name, Result};

use crate::kernel::{Action, Expr, ExprKind, Kernel, Roster, Statement, Variable};
use crate::rewrite::auto_axes::assign_auto_axes;
use crate::rewrite::inline::inline_all;
use crate::rewrite::realize::{EXTREMES, realize};
use crate::typed;

/// `earlier` is any kernel that is like this one, such as that of the step before. It only saves time and memory.
pub fn schedule(kernel: &Kernel, earlier: Option<&Scheduled>) -> Result<Scheduled> {
    let mut notes = Vec::new();
    let mut kernel = made_plain(kernel, &mut notes)?;
    let mut body = arrange(&mut kernel, &mut notes)?;
    crossing::settle(&mut kernel, &body)?;
    kernel.variables.iter().try_for_each(Variable::check_swizzle)?;
    sharing::share(&mut kernel, &mut notes);
    let data_lengths = storage::name_unknown_lengths(&mut kernel);
    let coordinates = axes::place(&mut kernel, &mut body)?;
    subgroups::settle(&mut kernel, &body, &mut notes)?;
    barriers::insert(&kernel, &mut body, barriers::Conflict::SameElement)?;
    order::join_lane_loops(&mut body);
    let (effects, effect_costs) = effects::effects(&kernel, earlier, &mut notes)?;
    notes.dedup();
    let mut scheduled =
        Scheduled { kernel, effects, effect_costs, coordinates, data_lengths, body, chain: None, notes };
    chain::settle(&mut scheduled)?;
    Ok(scheduled)
}

/// Statements by their ids, each with its inames from the outside in.
pub type Entry = Vec<(Name, Vec<Name>)>;

/// What runs in each entry of a sequential loop. It needs no types, so a step may ask.
pub fn entries(kernel: &Kernel, iname: &Name) -> Result<Vec<Entry>> {
    let mut plain = kernel.clone();
    realize(&mut plain, &|_| true, None)?;
    nesting::settle(&mut plain, &mut Vec::new())?;
    let (mut pending, mut entries) = (order::loops(&plain)?, Vec::new());
    while let Some(node) = pending.pop() {
        let Node::Loop(around) = node else { continue };
        if around.iname != *iname {
            pending.extend(around.body);
            continue;
        }
        let inside = statements_in(&around.body).into_iter().map(|at| &plain.statements[at]);
        let written = inside.filter(|it| kernel.statement(&it.id).is_some());
        entries.push(written.map(|it| (it.id, it.inames.clone())).collect());
    }
    Ok(entries)
}

/// The kernel with types, and with no callees, rules or reductions.
fn made_plain(kernel: &Kernel, notes: &mut Vec<Diagnostic>) -> Result<Kernel> {
    let mut kernel = kernel.clone();
    inline_all(&mut kernel)?;
    let mut statements = std::mem::take(&mut kernel.statements);
    for expr in statements.iter_mut().flat_map(Statement::exprs_mut) {
        *expr = kernel.expand_rules(expr)?;
    }
    (kernel.statements, kernel.rules) = (statements, Roster::default());
    typed::infer(&mut kernel, true, notes)?;
    assign_auto_axes(&mut kernel)?;
    realize(&mut kernel, &|_| true, None)?;
    type_extremes(&mut kernel);
    if kernel.inserts_global_barriers {
        launches::divide(&mut kernel)?;
    }
    Ok(kernel)
}

/// A minimum or maximum starts from the extreme of its accumulator's type, which is known only now.
fn type_extremes(kernel: &mut Kernel) {
    for statement in &mut kernel.statements {
        let Action::Assign { targets, value, .. } = &mut statement.action else { continue };
        let target = targets.first().and_then(Expr::variable);
        let accumulator =
            target.and_then(|name| kernel.variables.named(name)).filter(|it| it.is_accumulator());
        let Some(dtype) = accumulator.and_then(|variable| variable.dtype.as_ref()) else { continue };
        *value = value.rewrite(&mut |node| match node.kind() {
            ExprKind::Call { function, .. } if EXTREMES.contains(&function.as_str()) => {
                Some(Expr::call(function, vec![ExprKind::Cast(dtype.clone(), Expr::int(0)).into()]))
            }
            _ => None,
        });
    }
}

/// Settles the nesting of loops, the storage of temporaries and the order of statements. The launches have no axes yet.
fn arrange(kernel: &mut Kernel, notes: &mut Vec<Diagnostic>) -> Result<Vec<Node>> {
    nesting::settle(kernel, notes)?;
    let body = order::launches(kernel)?;
    storage::settle(kernel, &body)?;
    Ok(body)
}
