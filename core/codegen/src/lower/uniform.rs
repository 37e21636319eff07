//! Control around barriers that is uniform by WGSL's rule, which looks at where a value comes from.
//!
//! Whatever steers a barrier is the same for the whole group. WGSL does not believe that of anything that
//! passed through writable memory, so the first work-item hands such a value to all, by `workgroupUniformLoad`.

use std::collections::BTreeSet;

use base::{Name, Span};
use ir::kernel::{BinaryOp, Dtype, Space};
use ir::schedule::local_var;
use ir::typed::{Index, Place, Term, TermKind};

use super::Lowering;
use super::integer::{index, int, test, truth, var};
use super::program::{Launch, Memory, Stmt};

impl Lowering<'_> {
    pub(super) fn make_uniform(&self, launch: &mut Launch) {
        let shared = launch.temporaries.iter().filter(|memory| memory.space == Space::Local);
        let writable = shared.chain(launch.bindings.iter().filter(|memory| memory.written));
        let items: Vec<Name> = (0..launch.local.len()).map(local_var).collect();
        let mut varying: BTreeSet<Name> = writable.map(|it| it.name).chain(items.clone()).collect();
        while spread(&launch.body, false, &mut varying) {}

        let at_start = |name| test(BinaryOp::Eq, var(name), int(0));
        let is_first = items.iter().map(at_start).fold(truth(true), |a, b| test(BinaryOp::And, a, b));
        if self.agree(&mut launch.body, &varying, &is_first) {
            let (name, dtype, space) = (Memory::AGREED.into(), Dtype::I32, Space::Local);
            launch.temporaries.push(Memory {
                name,
                space,
                dtype,
                length: None,
                written: true,
                atomic: false,
            });
        }
    }

    /// Returns whether any value had to be handed round.
    fn agree(&self, body: &mut Vec<Stmt>, varying: &BTreeSet<Name>, is_first: &Term) -> bool {
        let mut changed = false;
        for mut stmt in std::mem::take(body) {
            if let Stmt::For { span, .. } | Stmt::If { span, .. } = stmt
                && stmt.has_barrier()
            {
                stmt.map_terms(&mut |term| {
                    if !varies(term, varying) {
                        return term.clone();
                    }
                    let (variable, name) = (Memory::AGREED.into(), self.fresh("uniform"));
                    let place =
                        Place { variable, index: Index::Flat(int(0)), path: Vec::new(), span: Span::NONE };
                    let store = Stmt::Store { place: place.clone(), value: term.cast(&Dtype::I32), span };
                    body.extend(Stmt::when(is_first.clone(), vec![store], span));
                    body.push(Stmt::Let { name, value: index(TermKind::Load(place)), span });
                    changed = true;
                    var(&name).cast(&term.dtype)
                });
                stmt.blocks_mut()
                    .into_iter()
                    .for_each(|block| changed |= self.agree(block, varying, is_first));
            }
            body.push(stmt);
        }
        changed
    }
}

/// Adds the variables that get a varying value, or get theirs on a varying path. Returns whether any is new.
fn spread(body: &[Stmt], is_apart: bool, varying: &mut BTreeSet<Name>) -> bool {
    let mut grew = false;
    for stmt in body {
        let differs =
            !stmt.has_barrier() && (is_apart || stmt.terms().iter().any(|term| varies(term, varying)));
        if let Stmt::Store { place: Place { variable: name, .. }, .. }
        | Stmt::Let { name, .. }
        | Stmt::For { var: name, .. } = stmt
        {
            grew |= differs && varying.insert(*name);
        }
        stmt.blocks().into_iter().for_each(|block| grew |= spread(block, differs, varying));
    }
    grew
}

fn varies(term: &Term, varying: &BTreeSet<Name>) -> bool {
    term.any(&|part| match part.kind() {
        TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) => varying.contains(name),
        _ => false,
    })
}
