//! How much a run computes, counted from its domains without running it.

use base::sets::{Aff, Set, with_budget};
use ir::kernel::{BinaryOp, Dtype};
use ir::schedule::{Node, statements_in};
use ir::typed::{Math, Term, TermKind};

use crate::host::Run;

/// Counting gives up after this much work in the set engine.
const MAX_SET_WORK: u64 = 20_000_000;

/// Every condition on data is taken to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// Real floating-point operations. A function such as `exp` is one, and `fma` is two.
    pub flops: f64,
}

impl Work {
    /// `None` if a loop's bounds are data, or the domains are too intricate.
    pub fn of(run: &Run) -> Option<Self> {
        let mut work = Self::default();
        with_budget(MAX_SET_WORK, || work.add(run, &run.scheduled().body))?;
        Some(work)
    }

    fn add(&mut self, run: &Run, nodes: &[Node]) -> Option<()> {
        let scheduled = run.scheduled();
        for node in nodes {
            let Node::Launch(launch) = node else {
                self.add(run, node.body())?;
                continue;
            };
            for index in statements_in(&launch.body) {
                let statement = &scheduled.kernel.statements[index];
                let sized = |set: &Set| set.substitute(&|name| run.value(name).map(Aff::from));
                let domain = sized(&statement.domain.and(&launch.grid));
                if !domain.vars().iter().all(|name| statement.inames.contains(name)) {
                    return None;
                }
                let each: f64 = scheduled.effects[index].stores.iter().map(|(_, it)| flops(it)).sum();
                self.flops += domain.count().ok().filter(|count| count.is_finite())? * each;
            }
        }
        Some(())
    }
}

pub fn flops(term: &Term) -> f64 {
    use BinaryOp::{Add, Div, Mul, Sub};
    let inside: f64 = term.children().into_iter().map(flops).sum();
    let Some(scalar) = term.dtype.element().filter(|scalar| scalar.real().is_float()) else { return inside };
    let own = match (term.kind(), scalar.is_complex()) {
        (TermKind::Binary(Add | Sub, ..), true) | (TermKind::Math(Math::Fma, _), _) => 2.0,
        (TermKind::Binary(Mul, ..), true) => 6.0,
        (TermKind::Binary(Div, ..), true) => 11.0,
        (TermKind::Math(Math::Real | Math::Imag | Math::Conj, _), _) => 0.0,
        (TermKind::Binary(..) | TermKind::Math(..), _) => 1.0,
        _ => 0.0,
    };
    inside + own * if let Dtype::Vector(_, lanes) = term.dtype { lanes.into() } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;
    use crate::host::Request;

    fn work(script: &str, n: f64) -> Option<Work> {
        let request = Request { params: [("n".to_owned(), n)].into(), seed: 0 };
        Work::of(&Run::new(&Document::new(script), None, &request, Default::default()).unwrap())
    }

    #[test]
    fn tiles_that_divide_nothing_leave_the_count_exact() {
        let script = r#"
knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k] * b[k, j])")
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 8)
"#;
        assert_eq!(work(script, 101.0), Some(Work { flops: 2.0 * 101f64.powi(3) }));
    }

    #[test]
    fn triangles_strides_and_unions_are_counted() {
        let flops = |domain: &str| {
            work(&format!(r#"knl = lp.make_kernel("{{[i, j]: {domain}}}", "c[i, j] = 2 * a[i]")"#), 10.0)
                .unwrap()
                .flops
        };
        assert_eq!(flops("0 <= j <= i < n"), 55.0);
        assert_eq!(flops("0 <= i, j < n and i mod 3 = 0"), 40.0);
        assert_eq!(flops("0 <= i, j < n and (i < 2 or j < 2)"), 36.0);
    }
}
