//! The exact counts of a step, for `loopscope count` and for the page. Their JSON is documented.

#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::BTreeMap;

use base::sets::{Aff, Basic, Constraint, Formula, Notation, Point, with_budget};
use base::sorting::{Gathering, Sorting};
use base::{Name, Result, budget};
use check::Values;
use check::statistics::{Amount, Doubt, Totals};
use interpret::sizes::{check_assumptions, size_names};
use ir::kernel::{Kernel, Space};
use serde::Serialize;

use super::trace::{Sizing, Wishes};
use crate::Document;
use crate::host::{Request, check_names, gather};

/// The size that the page counts at, unless another is wished for.
const USUAL_SIZE: i64 = 1024;
/// The most work for putting a step's formulas into their simplest words, of which one may take a sixteenth.
/// After that they are given as plain sums.
const MAX_WORDING_WORK: i64 = 32_000_000;
/// The work after which the page counts no further step but the chosen one.
const MAX_STEPS_WORK: i64 = 200_000_000;

#[derive(Serialize)]
pub struct Counts {
    /// Counted from 1.
    pub step: usize,
    pub sizes: BTreeMap<String, i64>,
    pub flops: Figure,
    pub global_bytes: Figure,
    pub local_bytes: Figure,
    pub footprint_bytes: Figure,
    pub barriers: Figure,
    pub launches: Figure,
    /// `flops` for each of `global_bytes`, if both are exact and have values.
    pub intensity: Option<f64>,
    /// The same for `footprint_bytes`.
    pub footprint_intensity: Option<f64>,
    pub operations: Vec<OperationCount>,
    pub accesses: Vec<ArrayBytes>,
    pub footprints: Vec<ArrayBytes>,
}

#[derive(Serialize)]
pub struct Figure {
    /// A Python expression, right for all sizes of at least 1 that the assumptions allow.
    pub formula: Option<String>,
    pub value: Option<i128>,
    /// Why the formula is only an upper bound, or is missing.
    pub doubt: Option<String>,
}

#[derive(Serialize)]
pub struct OperationCount {
    pub dtype: String,
    pub name: &'static str,
    pub count: Figure,
}

#[derive(Serialize)]
pub struct ArrayBytes {
    pub variable: &'static str,
    pub space: &'static str,
    pub direction: &'static str,
    pub bytes: Figure,
}

/// Every step at the same sizes. Only the chosen one has formulas.
#[derive(Serialize)]
pub struct CountedSteps {
    /// Those that can be set.
    sizes: Values,
    steps: Vec<(String, Result<Counts>)>,
}

impl Counts {
    /// With values where the request, or the script's own run of the kernel, gives the sizes.
    pub fn new(document: &Document, step: usize, request: &Request) -> Result<Self> {
        let scheduled = document.scheduled(step)?;
        let sizes = document.about_step(step, "finding the sizes", || {
            check_names(document, &scheduled, request.params.keys())?;
            let (sizes, ..) = gather(document, &scheduled, request, Default::default())?;
            check_assumptions(&scheduled.kernel, &sizes).map(|()| sizes)
        })?;
        Self::at(document, step, &sizes, true)
    }

    fn at(document: &Document, step: usize, sizes: &Point, has_formulas: bool) -> Result<Self> {
        let (scheduled, version) = (document.scheduled(step)?, document.version(step)?);
        let totals = version.form.totals().map_err(|error| error.or_at(version.span))?;
        document.about_step(step, "writing this kernel's counts", || {
            let context = has_formulas.then(|| positive_sizes(&scheduled.kernel));
            Ok(Writer { sizes, context, room: Cell::new(MAX_WORDING_WORK) }.counts(step, totals))
        })
    }
}

impl CountedSteps {
    pub fn new(document: &Document, chosen: usize, wishes: &Wishes) -> Result<Self> {
        let sizing = |step| {
            let scheduled = document.scheduled(step)?;
            document.about_step(step, "finding the sizes", || Ok(Sizing::new(scheduled, wishes, USUAL_SIZE)))
        };
        // A later step may assume more of the sizes, and the steps are to be compared.
        let shared = sizing(document.script.steps.len().saturating_sub(1)).or_else(|_| sizing(chosen))?;
        let (mut steps, mut work) = (Vec::new(), 0);
        for (step, record) in document.script.steps.iter().enumerate() {
            let mut counts = || {
                if work > MAX_STEPS_WORK && step != chosen {
                    return Err(base::Diagnostic::error(record.span, "choose this step to count it"));
                }
                let scheduled = document.scheduled(step)?;
                let sized = document
                    .about_step(step, "finding the sizes", || Ok(shared.earlier(scheduled, USUAL_SIZE)))?;
                let counts = Counts::at(document, step, &sized.values, step == chosen);
                work += document.version(step)?.form.counting_cost().work;
                counts
            };
            steps.push((record.title.clone(), counts()));
        }
        Ok(Self { sizes: shared.free, steps })
    }
}

/// The assumptions, and that each size which they allow to be is at least 1.
fn positive_sizes(kernel: &Kernel) -> Basic {
    size_names(kernel).into_iter().fold(kernel.assumptions.clone(), |context, size| {
        let narrower = context.clone().with(Constraint::gt(Aff::var(size), 0));
        if narrower.is_empty() == Ok(false) { narrower } else { context }
    })
}

struct Writer<'a> {
    sizes: &'a Point,
    /// Where formulas must hold, if any are wanted.
    context: Option<Basic>,
    /// The work that is left for wording.
    room: Cell<i64>,
}

impl Writer<'_> {
    fn counts(&self, step: usize, totals: &Totals) -> Counts {
        let sum = |amounts: &mut dyn Iterator<Item = &Amount>| {
            let mut sum = Amount::default();
            amounts.for_each(|amount| sum.add(amount, 1));
            self.figure(&sum)
        };
        let bytes =
            |space| sum(&mut totals.accesses.iter().filter(|(key, _)| key.1 == space).map(|it| &it.1));
        let (flops, global_bytes) = (self.figure(&totals.flops()), bytes(Space::Global));
        let footprint_bytes = sum(&mut totals.footprints.iter().map(|it| &it.1));
        let operation = |((dtype, name), amount): &((ir::kernel::Dtype, Name), Amount)| OperationCount {
            dtype: dtype.to_string(),
            name: name.as_str(),
            count: self.figure(amount),
        };
        let mut counts = Counts {
            step: step + 1,
            sizes: self.sizes.iter().map(|(name, size)| (name.to_string(), *size)).gather(),
            intensity: flops.per(&global_bytes),
            footprint_intensity: flops.per(&footprint_bytes),
            flops,
            global_bytes,
            local_bytes: bytes(Space::Local),
            footprint_bytes,
            barriers: self.figure(&totals.barriers),
            launches: self.figure(&totals.launches),
            operations: totals.operations.iter().map(operation).collect(),
            accesses: totals.accesses.iter().map(|(key, amount)| self.array(*key, amount)).collect(),
            footprints: totals.footprints.iter().map(|(key, amount)| self.array(*key, amount)).collect(),
        };
        counts.operations.order_by(|a, b| (&a.dtype, a.name).cmp(&(&b.dtype, b.name)));
        for arrays in [&mut counts.accesses, &mut counts.footprints] {
            arrays.order_by_key(|it| (it.space, it.variable, it.direction));
        }
        counts
    }

    fn array(&self, (variable, space, is_write): (Name, Space, bool), amount: &Amount) -> ArrayBytes {
        let direction = if is_write { "write" } else { "read" };
        ArrayBytes { variable: variable.as_str(), space: space.name(), direction, bytes: self.figure(amount) }
    }

    fn figure(&self, Amount { formula, doubt }: &Amount) -> Figure {
        let text = |(formula, context): (&Formula, &Basic)| {
            let allowed = self.room.get().clamp(0, MAX_WORDING_WORK / 16) as u64;
            let (text, cost) =
                budget::metered(|| with_budget(allowed, || formula.text(context, Notation::Python)));
            self.room.set(self.room.get() - cost.work);
            text
        };
        Figure {
            formula: formula.as_ref().zip(self.context.as_ref()).map(text),
            value: formula.as_ref().and_then(|it| it.value(&|name| self.sizes.get(name).copied())),
            doubt: doubt.map(|doubt| match doubt {
                Doubt::Condition => "a condition depends on data or is not affine".into(),
                Doubt::Subscript => "a subscript depends on data or is not affine".into(),
                Doubt::Bound(name) => format!("the loop bound `{name}` is data"),
                Doubt::TooHard => "the loop bounds or subscripts are too intricate to count".into(),
            }),
        }
    }
}

impl Figure {
    fn per(&self, bytes: &Figure) -> Option<f64> {
        let exact = |figure: &Figure| figure.value.filter(|_| figure.doubt.is_none());
        Some(exact(self)? as f64 / exact(bytes).filter(|bytes| *bytes > 0)? as f64)
    }
}
