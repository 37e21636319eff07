//! Control around barriers that is uniform by WGSL's rule, which looks at where a value comes from.
//!
//! Whatever steers a barrier is the same for the whole group. WGSL does not believe that of anything that
//! passed through writable memory, so the first work-item hands such a value to all, by `workgroupUniformLoad`.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use ir::kernel::{BinaryOp, Dtype, Space};
use ir::schedule::local_var;
use ir::typed::{Index, Place, Term};

use crate::lower::Numbering;
use crate::program::{Allocation, Routine, Sharing, Stmt};
use crate::terms::integer::{int, load, test, truth, var};

pub(super) fn make_uniform(routine: &mut Routine, numbering: &Numbering) {
    let shared =
        routine.temporaries.iter().filter(|it| it.space == Space::Local && it.sharing != Sharing::Uniform);
    let writable = shared.chain(routine.bindings.iter().filter(|binding| binding.written));
    let items: Vec<Name> = (0..routine.local.len()).map(local_var).collect();
    let mut varying: BTreeSet<Name> = writable.map(|it| it.name).chain(items.clone()).gather();
    while spread(&routine.body, false, &mut varying) {}

    let at_start = |name| test(BinaryOp::Eq, var(name), int(0));
    let is_first = items.iter().map(at_start).fold(truth(true), |a, b| test(BinaryOp::And, a, b));
    let cell = Allocation {
        sharing: Sharing::Uniform,
        ..Allocation::new("agreed.".into(), Space::Local, Dtype::I32)
    };
    let agreement =
        Agreement { varying, is_first, cell: Place::new(cell.name, Index::Flat(int(0))), numbering };
    if agreement.reach(&mut routine.body) {
        routine.temporaries.push(cell);
    }
}

struct Agreement<'a> {
    varying: BTreeSet<Name>,
    /// Whether this work-item is the one that hands values round, and where it puts them.
    is_first: Term,
    cell: Place,
    numbering: &'a Numbering,
}

impl Agreement<'_> {
    /// Returns whether any value had to be handed round.
    fn reach(&self, body: &mut Vec<Stmt>) -> bool {
        let mut changed = false;
        for mut stmt in std::mem::take(body) {
            if stmt.has_barrier() {
                let span = stmt.span();
                stmt.revise(&mut |term| {
                    varies(term, &self.varying).then(|| {
                        let name = self.numbering.fresh("uniform");
                        let store =
                            Stmt::Store { place: self.cell.clone(), value: term.cast(&Dtype::I32), span };
                        body.extend(Stmt::when(self.is_first.clone(), vec![store], span));
                        body.push(Stmt::Let { name, value: load(self.cell.clone()), span });
                        changed = true;
                        var(&name).cast(&term.dtype)
                    })
                });
                stmt.blocks_mut().for_each(|block| changed |= self.reach(block));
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
        if let Stmt::Atomic { result: Some(name), .. } = stmt {
            grew |= varying.insert(*name);
        }
        stmt.blocks().for_each(|block| grew |= spread(block, differs, varying));
    }
    grew
}

fn varies(term: &Term, varying: &BTreeSet<Name>) -> bool {
    term.any(&|part| part.name_read().is_some_and(|name| varying.contains(&name)))
}
