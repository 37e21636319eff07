//! The fusion-preventing edges of a loop dependence graph.

use base::sets::{Aff, Constraint, Set};
use base::{Name, Result};

use crate::kernel::{Access, DependenceKind, Kernel, Statement, piecewise};

/// A dependence that fusion would turn round, in words such as "the flow dependence from `b[q]` to `b[12 - r]`".
/// `earlier` runs in `first` and `later` in `second`, and fusion would make those one loop.
pub fn fusion_blocker(
    kernel: &Kernel,
    (earlier, first): (&Statement, &Name),
    (later, second): (&Statement, &Name),
) -> Result<Option<String>> {
    let sinks = kernel.accesses(later)?;
    for source in kernel.accesses(earlier)? {
        for sink in sinks.iter().filter(|sink| sink.variable == source.variable) {
            let Some(kind) = DependenceKind::between(source.is_write, sink.is_write) else { continue };
            let is_shared = |name: &Name| match kernel.iname(name) {
                Some(_) => earlier.inames.contains(name) && later.inames.contains(name) && name != second,
                None => kernel.is_index(name),
            };
            let primed = |name: &Name| (!is_shared(name)).then(|| Aff::var(Name::new(format!("{name}'"))));
            let overtakes = Constraint::lt(Aff::var(second).substitute(&primed), Aff::var(first));
            let pairs = meetings(kernel, &source, sink, &primed).with(overtakes);
            if pairs.and(&kernel.assumptions.clone().into()).is_empty() != Ok(true) {
                return Ok(Some(format!("the {kind} dependence from `{}` to `{}`", source.expr, sink.expr)));
            }
        }
    }
    Ok(None)
}

/// Where the accesses may touch one element, with the sink's variables renamed by `primed`.
fn meetings(kernel: &Kernel, source: &Access, sink: &Access, primed: &dyn Fn(&Name) -> Option<Aff>) -> Set {
    let mut pairs = source.domain.and(&sink.domain.substitute(primed));
    let indices = |access: &Access| {
        let indices = access.expr.as_element().map_or(&[][..], |(_, indices)| indices).iter();
        indices
            .map(|index| piecewise(index, &access.domain, &|name| kernel.is_index(name)))
            .collect::<Vec<_>>()
    };
    for (own, theirs) in indices(source).into_iter().zip(indices(sink)) {
        let (Some(own), Some(theirs)) = (own, theirs) else { continue };
        let cases = own.iter().flat_map(|(p, a)| {
            theirs
                .iter()
                .map(move |(q, b)| p.and(&q.substitute(primed)).with(Constraint::eq(a, b.substitute(primed))))
        });
        pairs = pairs.and(&cases.fold(Set::empty(), |all, case| all.or(&case)));
    }
    pairs
}
