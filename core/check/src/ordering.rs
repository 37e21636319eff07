//! Dependences as sets of pairs, from which a search can plan its steps. No verdict rests on them.

use base::sets::{Aff, Set, Solved};
use base::{Name, Prime};
use ir::kernel::{DependenceKind, Expr};

use crate::dependences::{Relation, is_reuse, relations_among};
use crate::flow::Conditional;
use crate::model::{CellAccess, Instance, Model};

/// The pairs of iterations in which two accesses touch one element, and that one loop puts in order.
#[derive(Clone)]
pub struct Ordering {
    pub variable: Name,
    pub kind: DependenceKind,
    pub source: End,
    pub sink: End,
    /// `None` if the two lie in the same iteration of every loop that they share.
    pub carrier: Option<Name>,
    /// A condition on the sizes and on the variables that [`End::var`] gives.
    pub pairs: Set,
    /// Data decides neither whether the accesses happen nor what they touch.
    pub is_exact: bool,
    /// The variable is a temporary that each iteration of the carrier fills anew, so copies of it would lift the order.
    pub is_reuse: bool,
    /// Both are updates that may change places: of integers, or in a reduction or atomic.
    pub may_swap: bool,
    /// Both are updates by one commutative operation, though their order may show in rounding.
    pub is_update: bool,
}

/// One of the two accesses.
#[derive(Clone)]
pub struct End {
    /// Its statement's place in the scheduled kernel.
    pub statement: usize,
    pub expr: Expr,
    prime: Prime,
}

impl End {
    /// The value that one of its statement's loops has at this end.
    pub fn var(&self, iname: Name) -> Aff {
        Aff::var(iname.primed(self.prime))
    }
}

pub fn orderings(model: &Model, among: &[usize]) -> Solved<Vec<Ordering>> {
    let is_wanted = |access: &&CellAccess| model.site(access).index.is_some_and(|at| among.contains(&at));
    let relations = relations_among(model, |variable| model.uses(variable).filter(is_wanted).collect())?;
    let (mut found, mut reuses) = (Vec::new(), Vec::new());
    for Relation { source, sink, kind, carrier, pairs } in relations {
        let end = |it: &Instance| {
            Some(End { statement: it.site.index?, expr: model.as_written(it.access), prime: it.prime })
        };
        let (Some(first), Some(second)) = (end(&source), end(&sink)) else { continue };
        let variable = *source.access.expr.variable().unwrap_or(&source.access.variable);
        let is_temporary = model.kernel().variable(&variable).is_some_and(|it| it.temporary().is_some());
        let key = (variable, carrier);
        let is_reuse = match (carrier.filter(|_| is_temporary), reuses.iter().find(|(own, _)| *own == key)) {
            (None, _) => false,
            (_, Some((_, known))) => *known,
            (Some(iname), None) => {
                let answer = is_reuse(model, source.access, iname, Conditional::Rewrites)?;
                reuses.push((key, answer));
                answer
            }
        };
        found.push(Ordering {
            variable,
            kind,
            source: first,
            sink: second,
            carrier: carrier.copied(),
            pairs,
            is_exact: source.access.exact && sink.access.exact,
            is_reuse,
            may_swap: model.may_swap(source.access, sink.access),
            is_update: source.access.update.is_some() && source.access.update == sink.access.update,
        });
    }
    Ok(found)
}
