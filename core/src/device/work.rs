//! How much a run computes, counted from its domains without running it.

use base::Name;
use base::sets::{Aff, Basic, Set, with_budget};
use ir::kernel::{BinaryOp, Dtype};
use ir::schedule::{Node, statements_in};
use ir::typed::{Math, Term, TermKind};

use super::Run;

/// Counting gives up after this many slices of domains, or this much work in the set engine.
const MAX_SLICES: u32 = 200_000;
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
        with_budget(MAX_SET_WORK, || work.add(run, &run.scheduled().body, &mut Counter { slices: 0 }))?;
        Some(work)
    }

    fn add(&mut self, run: &Run, nodes: &[Node], counter: &mut Counter) -> Option<()> {
        let scheduled = run.scheduled();
        for node in nodes {
            let Node::Launch(launch) = node else {
                self.add(run, node.body(), counter)?;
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
                self.flops += counter.set(&domain)? * each;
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

/// Counts points. Variables that no constraint links are counted apart and multiplied, so a tiled nest
/// of billions of iterations takes a few slices for each tile's edge.
struct Counter {
    slices: u32,
}

impl Counter {
    fn set(&mut self, set: &Set) -> Option<f64> {
        let (mut counted, mut total) = (Set::empty(), 0.0);
        for piece in set.pieces() {
            let piece = Set::from(piece.clone());
            for part in piece.subtract(&counted).ok()?.pieces() {
                total += self.basic(part)?;
            }
            counted = counted.or(&piece);
        }
        Some(total)
    }

    fn basic(&mut self, basic: &Basic) -> Option<f64> {
        self.slices = Some(self.slices + 1).filter(|&slices| slices < MAX_SLICES)?;
        let mut parts: Vec<Basic> = Vec::new();
        for constraint in basic.constraints() {
            let vars = constraint.aff.vars();
            let linked = parts.extract_if(.., |part| vars.iter().any(|var| part.mentions(var)));
            let joined = linked.fold(Basic::default().with(constraint.clone()), |all, part| all.and(&part));
            parts.push(joined);
        }
        parts.iter().map(|part| self.linked(part)).product()
    }

    fn linked(&mut self, basic: &Basic) -> Option<f64> {
        let (set, vars) = (Set::from(basic.clone()), basic.vars());
        if basic.is_empty().ok()? {
            return Some(0.0);
        }
        let range = |var: &Name| Some((set.min(&Aff::var(var)).ok()??, set.max(&Aff::var(var)).ok()??));
        let ranges: Option<Vec<_>> = vars.iter().map(|var| Some((var, range(var)?))).collect();
        let (var, (first, last)) =
            ranges?.into_iter().min_by_key(|(_, (first, last))| last.abs_diff(*first))?;
        if vars.len() == 1
            && basic.constraints().iter().all(|it| it.aff.terms().len() == 1 && it.aff.coefficient(var) != 0)
        {
            return Some(last.abs_diff(first) as f64 + 1.0);
        }
        (first..=last)
            .map(|value| self.basic(&basic.substitute(&|name| (name == var).then(|| value.into()))))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Request;

    fn work(script: &str, n: f64) -> Option<Work> {
        let request = Request { params: [("n".to_owned(), n)].into(), seed: 0 };
        Work::of(&Run::new(script, None, &request, Default::default()).unwrap())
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
