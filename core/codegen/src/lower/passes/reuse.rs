//! Loads a value once for all the neighbouring statements that use it. WebAssembly engines would load it for each,
//! and the vectors of C read better so.

use base::{Name, Span};
use ir::Abilities;
use ir::kernel::{BinaryOp, Dtype};
use ir::typed::{Term, TermKind};

use crate::program::Stmt;
use crate::terms::fold::made;

/// The most statements that share their loads, which bounds the search and the number of locals.
const WINDOW: usize = 128;

/// `named` counts the constants that the blocks around this one have bound.
pub fn share_loads(block: &mut Vec<Stmt>, can: &Abilities, mut named: usize) {
    let old = std::mem::take(block);
    let runs = old.chunk_by(|a, b| a.blocks().chain(b.blocks()).next().is_none());
    for run in runs.flat_map(|run| run.chunks(WINDOW)) {
        let mut stored = Vec::new();
        Stmt::walk(run, &mut |stmt| stored.extend(stmt.stored().map(|(place, _)| &place.variable)));
        stored.dedup();
        let mut loads = Vec::new();
        run.iter().flat_map(Stmt::terms).for_each(|term| shareable(term, can, &mut loads));
        loads.truncate(4 * WINDOW);
        loads.retain(|load| !stored.iter().any(|variable| load.loads(variable)));

        let mut bound: Vec<(&Term, Term)> = Vec::new();
        for stmt in run {
            let mut own = Vec::new();
            stmt.terms().into_iter().for_each(|term| shareable(term, can, &mut own));
            for load in own {
                let is_repeated = loads.iter().filter(|other| **other == load).nth(1).is_some();
                if is_repeated && bound.iter().all(|(other, _)| *other != load) {
                    let name =
                        Name::new(format!("{}.{named}.", source(load).as_ref().map_or("", Name::as_str)));
                    named += 1;
                    block.push(Stmt::Let { name, value: load.clone(), span: Span::NONE });
                    bound.push((load, made(TermKind::Var(name), load.dtype.clone())));
                }
            }
            let mut stmt = stmt.clone();
            if !bound.is_empty() {
                stmt.revise(&mut |term| replaced(term, &bound));
            }
            stmt.blocks_mut().for_each(|inner| share_loads(inner, can, named));
            block.push(stmt);
        }
    }
}

/// Collects the vectors that are loaded or made of loads whenever the term is evaluated, and the elements of
/// arrays too where no compiler shares those.
fn shareable<'a>(term: &'a Term, can: &Abilities, found: &mut Vec<&'a Term>) {
    let is_vector = |term: &Term| matches!(term.dtype, Dtype::Vector(..));
    match term.kind() {
        TermKind::Load(place) if is_vector(term) || !can.optimizes && !place.index.terms().is_empty() => {
            found.push(term)
        }
        // C takes a scalar for a vector of it.
        TermKind::Vector(lanes) if lanes.iter().all(Term::has_load) => {
            found.push(if can.extends_vectors && lanes.len() == 1 { &lanes[0] } else { term })
        }
        TermKind::If { condition, .. } if !is_vector(condition) => {}
        TermKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {}
        _ => term.children().into_iter().for_each(|child| shareable(child, can, found)),
    }
}

/// The first variable that a term loads.
fn source(term: &Term) -> Option<Name> {
    match term.kind() {
        TermKind::Load(place) => Some(place.variable),
        _ => term.children().into_iter().find_map(source),
    }
}

fn replaced(term: &Term, bound: &[(&Term, Term)]) -> Option<Term> {
    let known = bound.iter().find(|(load, _)| *load == term).map(|(_, variable)| variable.clone());
    known.or_else(|| term.revised(&mut |child| replaced(child, bound)))
}
