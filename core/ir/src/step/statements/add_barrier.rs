//! `add_barrier`.

use base::sets::Set;
use base::{Diagnostic, Name, Result};

use super::with_ids;
use crate::build::check_acyclic;
use crate::kernel::{Action, BarrierKind, Kernel, Role, Statement};
use crate::notation::{Match, Named};
use crate::step::names::{matching, optional_inames};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct AddBarrier {
        kernel: Kernel,
        insn_before: Option<Match> = None,
        insn_after: Option<Match> = None,
        /,
        id_based_on: Option<Named> = None,
        tags: Option<Names> = None,
        synchronization_kind: BarrierKind = BarrierKind::Global,
        _ mem_kind,
        within_inames: Option<Names> = None,
    }
}

impl Declared for AddBarrier {
    const NAME: &str = "lp.add_barrier";
    const HELP: &str = "Puts a barrier between two groups of statements. A global one ends a launch, and a \
        local one holds up a work-group. It runs in `within_inames`, or else in the loops that all those \
        statements share.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 16}", ["b[i] = 2*a[i] {id=fill}", "c[j] = b[15 - j] {id=flip}"])
knl = lp.add_barrier(knl, "id:fill", "id:flip")
knl = lp.tag_inames(knl, "i:g.0, j:g.0")"#;
}

impl Transform for AddBarrier {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let side = |pattern: &Option<Match>| {
            pattern.as_ref().map_or(Ok(Vec::new()), |pattern| matching(&kernel, pattern))
        };
        let (before, after) = (side(&self.insn_before)?, side(&self.insn_after)?);
        let kind = self.synchronization_kind;
        let id = match self.id_based_on {
            Some(base) => kernel.fresh_id(&base.name),
            None => kernel.fresh_id(if kind == BarrierKind::Global { "g_barrier" } else { "l_barrier" }),
        };
        let inames = match optional_inames(&kernel, &self.within_inames)? {
            Some(inames) => inames,
            None if before.is_empty() || after.is_empty() => Vec::new(),
            None => shared_inames(&kernel, &[before.as_slice(), &after].concat()),
        };
        let domain = if inames.is_empty() { Some(Set::universe()) } else { kernel.range_around(&inames)? };
        let domain = domain
            .ok_or_else(|| Diagnostic::error(call.span, "no statement runs in all of `within_inames`"))?;

        let position =
            |ids: &[Name]| kernel.statements.iter().rposition(|statement| ids.contains(&statement.id));
        let at = position(&before).map_or(0, |last| last + 1);
        let mut barrier = Statement::new(id, Action::Barrier(kind), inames, domain, Role::Written, call.span);
        barrier.depends_on = before;
        barrier.tags = self.tags.iter().flat_map(Names::iter).collect();
        with_ids(&mut kernel, &after).for_each(|statement| statement.depend_on(&id));
        kernel.statements.insert(at, barrier);
        check_acyclic(&kernel).map_err(|error| error.at(call.span))?;
        Ok(kernel)
    }
}

fn shared_inames(kernel: &Kernel, ids: &[Name]) -> Vec<Name> {
    let nests = ids.iter().filter_map(|id| Some(kernel.statement(id)?.inames.clone()));
    nests
        .reduce(|shared, nest| shared.into_iter().filter(|iname| nest.contains(iname)).collect())
        .unwrap_or_default()
}
