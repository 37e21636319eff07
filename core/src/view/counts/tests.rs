//! The formulas, against what the interpreter does. `SEED` and `CASES` choose other and more scripts.

use std::collections::BTreeSet;

use base::random::Random;
use ir::kernel::{Layout, Variable};
use ir::typed::{Effect, TermKind};
use random_scripts::random_script;

use super::*;
use crate::STACK_BYTES;

#[derive(Debug, Default)]
struct Compared {
    exact: usize,
    bounded: usize,
    unknown: usize,
    faults: Vec<String>,
}

impl Compared {
    fn figure(&mut self, what: &str, figure: &Figure, sizes: &Point, observed: usize) {
        let (Some(value), Some(formula)) = (figure.value, &figure.formula) else { return self.unknown += 1 };
        *(if figure.doubt.is_some() { &mut self.bounded } else { &mut self.exact }) += 1;
        if value < observed as i128 || value > observed as i128 && figure.doubt.is_none() {
            self.faults.push(format!("{what}: {value} is counted and {observed} observed"));
        }
        let assignments: String = sizes.iter().map(|(name, size)| format!("{name} = {size}\n")).collect();
        let printed = Document::new(&format!("{assignments}print(round({formula}))")).printed();
        if printed.first().is_some_and(|it| it.text != value.to_string()) {
            self.faults.push(format!("{what}: {formula} gives {printed:?} and not {value}"));
        }
    }

    /// Nothing is compared if the step cannot be run.
    fn step(&mut self, document: &Document, step: usize, size: i64, seed: u64) -> Option<()> {
        let sizing = Sizing::new(document.scheduled(step).ok()?, &Wishes::new(), size);
        let (kernel, sizes) = (&sizing.scheduled.kernel, &sizing.values);
        let trace = sizing.trace(20_000).ok()?;
        let counts = Counts::at(document, step, sizes, true).unwrap();
        let has_own_strides =
            |it: &Variable| it.axes.iter().any(|axis| matches!(axis.layout, Layout::Stride(_)));
        // Such strides may give two elements one cell.
        if kernel.variables.iter().any(has_own_strides)
            || sizing.scheduled.effects.iter().any(|it| repeats_a_load(it))
        {
            return None;
        }
        for (is_footprint, all) in [(false, &counts.accesses), (true, &counts.footprints)] {
            for ArrayBytes { variable, direction, bytes, .. } in all {
                let at = kernel.variables.place(&Name::new(variable))?;
                let Some(scalar) = kernel.variables[at].dtype.as_ref()?.as_scalar() else { continue };
                let touches = trace
                    .touches
                    .iter()
                    .filter(|it| it.variable == at && it.is_write == (*direction == "write"));
                let cells = touches.map(|it| it.cells.start);
                let count = if is_footprint { cells.collect::<BTreeSet<_>>().len() } else { cells.count() };
                let what =
                    format!("seed {seed}, step {step}, {direction} {variable}, footprint {is_footprint}");
                self.figure(&what, bytes, sizes, count * scalar.bytes());
            }
        }
        Some(())
    }
}

/// Typing writes an operand twice for an `argmin`, a comparison of mixed signs and the like. It counts as written.
fn repeats_a_load(effect: &Effect) -> bool {
    let mut loads = Vec::new();
    for term in effect.predicates.iter().chain(effect.stores.iter().map(|(_, value)| value)) {
        term.walk(&mut |node| {
            loads.extend(matches!(node.kind(), TermKind::Load(_)).then_some((node.span, node)))
        });
    }
    (0..loads.len()).any(|at| loads[..at].contains(&loads[at]))
}

#[test]
fn bytes_and_footprints_match_runs_of_random_scripts() {
    let work = || {
        let mut compared = Compared::default();
        for mut random in Random::cases(30) {
            let document = Document::new(&random_script(&mut random));
            for step in [0, document.steps().len().saturating_sub(1)] {
                compared.step(&document, step, random.between(2, 9), random.seed);
            }
        }
        compared
    };
    let compared = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
    println!("{compared:?}");
    assert!(compared.faults.is_empty(), "{}", compared.faults.join("\n"));
    assert!(compared.exact > 2 * (compared.bounded + compared.unknown), "{compared:?}");
}

#[test]
fn operations_and_barriers_match_the_simulation_of_each_example() {
    let examples = [
        include_str!("../../../../examples/tiled_matmul.py"),
        include_str!("../../../../examples/row_sums.py"),
        include_str!("../../../../examples/skewed_tiles.py"),
        include_str!("../../../../examples/transpose.py"),
    ];
    let (wishes, cache) =
        ([("n".to_owned(), 19)].into(), crate::view::CacheShape { bytes: 1024, line: 32, ways: 8 });
    for document in examples.map(Document::new) {
        let step = document.last_step().unwrap();
        let seen = crate::view::MemoryUse::new(&document, step, &wishes, cache).unwrap().figures;
        let sizes = seen.sizes.iter().map(|(name, size)| (Name::new(name), *size)).collect();
        let counts = Counts::at(&document, step, &sizes, false).unwrap();
        assert!(seen.part.is_empty());
        assert_eq!(counts.flops.value, Some(seen.operations as i128));
        assert_eq!(counts.barriers.value, Some(seen.barriers as i128));
    }
}

#[test]
fn the_page_counts_every_step_at_the_same_sizes() {
    let script = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.assume(knl, "n mod 10 = 0")"#;
    let counted = CountedSteps::new(&Document::new(script), 0, &Wishes::new()).unwrap();
    let flops = counted.steps.iter().map(|(_, counts)| &counts.as_ref().unwrap().flops);
    let flops: Vec<_> = flops.map(|it| (it.value, it.formula.as_deref())).collect();
    assert_eq!(flops, [(Some(1030), Some("n")), (Some(1030), None)]);
}
