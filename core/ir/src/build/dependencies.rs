//! The order of statements: written dependencies, the single-writer rule, and cycles.

use std::collections::BTreeMap;

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};

use super::Source;
use crate::kernel::{Expr, ExprKind, Kernel, Statement, UnaryOp};
use crate::notation::{Selector, glob};

pub(super) fn resolve(kernel: &mut Kernel, source: &Source, notes: &mut Vec<Diagnostic>) -> Result<()> {
    for (at, instruction) in source.listing.instructions.iter().enumerate() {
        let mut earlier = select(kernel, &instruction.attributes.depends_on)?;
        earlier.extend(
            at.checked_sub(1).filter(|_| source.in_sequence).map(|above| kernel.statements[above].id),
        );
        earlier.iter().for_each(|id| kernel.statements[at].depend_on(id));
        kernel.statements[at].no_sync_with = select(kernel, &instruction.attributes.no_sync_with)?;
    }
    check_acyclic(kernel)?;
    check_predicates(kernel, source)?;
    if source.in_sequence {
        return Ok(());
    }
    follow_single_writers(kernel, source, notes);
    check_acyclic(kernel).map_err(|error| {
        error.hint(
            "a statement runs after the only writer of a variable that it reads, wherever that stands; pass \
             `seq_dependencies=True` to keep the text's order, or give the first reader `{dep=*}`",
        )
    })
}

fn select(kernel: &Kernel, selectors: &[Selector]) -> Result<Vec<Name>> {
    let mut ids = Vec::new();
    for selector in selectors {
        let is_chosen = |statement: &&Statement| match selector {
            Selector::Id(pattern) => glob(pattern.as_str(), &statement.id),
            Selector::Query(query) => query.accepts(kernel, statement),
        };
        let before = ids.len();
        ids.extend(kernel.statements.iter().filter(is_chosen).map(|statement| statement.id));
        if let Selector::Id(pattern) = selector
            && ids.len() == before
        {
            let known = kernel.statements.iter().map(|statement| &statement.id);
            return Err(Diagnostic::unknown(
                pattern.span(),
                "statement with the id",
                pattern.as_str(),
                known,
            ));
        }
    }
    Ok(ids)
}

fn follow_single_writers(kernel: &mut Kernel, source: &Source, notes: &mut Vec<Diagnostic>) {
    let writers = super::inames::writers(kernel);
    for (at, instruction) in source.listing.instructions.iter().enumerate() {
        if instruction.attributes.dependencies_are_final {
            continue;
        }
        for name in kernel.reads(&kernel.statements[at]) {
            let Some(&[writer_at]) = writers.get(&name).map(Vec::as_slice) else { continue };
            let (reader, writer) = (&kernel.statements[at], &kernel.statements[writer_at]);
            let id = writer.id;
            if writer_at > at && !kernel.depends_on(reader, &id) {
                let message = format!(
                    "this reads `{name}` after the statement below has written it, as that is its only writer"
                );
                let warning = Diagnostic::warning(reader.span, message).label(writer.span, "this runs first");
                notes.push(warning.hint("to keep the text's order, pass `seq_dependencies=True`"));
            }
            kernel.statements[at].depend_on(&id);
        }
    }
}

/// Each statement tests its conditions anew, so a block must not change them for its own other statements.
fn check_predicates(kernel: &Kernel, source: &Source) -> Result<()> {
    // Two blocks may come from one place, as those of an imported macro do, so only the nodes tell them apart.
    fn affirmed(condition: &Expr) -> &Expr {
        if let ExprKind::Unary(UnaryOp::Not, operand) = condition.kind() {
            affirmed(operand)
        } else {
            condition
        }
    }
    let written = |at: usize| &source.listing.instructions[at].attributes.predicates;
    for (at, writer) in kernel.statements.iter().enumerate() {
        for predicate in written(at) {
            let Some(name) = kernel.free_names(predicate).into_iter().find(|name| writer.writes(name)) else {
                continue;
            };
            let shares =
                |other: &usize| written(*other).iter().any(|it| affirmed(it).is_copy_of(affirmed(predicate)));
            if let Some(other) = (at + 1..source.listing.instructions.len()).find(shares) {
                return Err(Diagnostic::error(
                    writer.span,
                    format!("this changes `{name}`, which the condition around it reads"),
                )
                .label(kernel.statements[other].span, "this would test the condition again, after the change")
                .hint("keep the condition in a temporary: `<> holds = …`, then `if holds`"));
            }
        }
    }
    Ok(())
}

/// Refuses statements that wait for each other, and names them.
pub fn check_acyclic(kernel: &Kernel) -> Result<()> {
    let mut waiting: BTreeMap<&Name, &Statement> =
        kernel.statements.iter().map(|statement| (&statement.id, statement)).gather();
    let awaited = |waiting: &BTreeMap<&Name, &Statement>, statement: &Statement| {
        statement.depends_on.iter().find(|id| waiting.contains_key(id)).cloned()
    };
    let mut before = usize::MAX;
    while waiting.len() < before {
        before = waiting.len();
        for statement in &kernel.statements {
            if awaited(&waiting, statement).is_none() {
                waiting.remove(&statement.id);
            }
        }
    }
    // Each statement that is left waits for another that is left, so following them leads into a cycle.
    let mut path: Vec<&Statement> = Vec::new();
    let mut next = kernel.statements.iter().find(|statement| waiting.contains_key(&statement.id));
    while let Some(statement) = next {
        if let Some(start) = path.iter().position(|seen| seen.id == statement.id) {
            let chain: Vec<String> =
                path[start + 1..].iter().chain([&statement]).map(|link| format!("`{}`", link.id)).collect();
            let message = format!(
                "the dependencies form a cycle: `{}` waits for {}",
                statement.id,
                chain.join(", which waits for ")
            );
            let error = Diagnostic::error(statement.span, message);
            return Err(path[start + 1..]
                .iter()
                .fold(error, |error, link| error.label(link.span, format!("`{}`", link.id))));
        }
        path.push(statement);
        next = awaited(&waiting, statement).and_then(|id| waiting.get(&id).copied());
    }
    Ok(())
}
