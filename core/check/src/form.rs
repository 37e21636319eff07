//! What is known of one kernel, whatever steps led to it.

use std::sync::{Arc, OnceLock};

use base::budget::{self, Cost};
use base::sets::{Set, Solved, with_budget};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Dtype, Expr, Kernel};
use ir::schedule::{Scheduled, schedule};

use crate::model::Model;
use crate::ordering::{Ordering, orderings};
use crate::report::{Arrow, Dependences};
use crate::statistics::Totals;
use crate::{compare, dependences, safety};

/// The most set work for one verdict, one table of dependences or one check of bounds.
pub const MAX_STEP_WORK: u64 = 30_000_000;

/// A kernel with all that follows from it alone. Each part is found when it is first needed, and then kept.
pub struct Form {
    written: Arc<Kernel>,
    /// For the variables whose types the kernel leaves open.
    types: Vec<(Name, Dtype)>,
    scheduled: OnceLock<(Result<Arc<Scheduled>>, Cost)>,
    model: OnceLock<Result<Model>>,
    bounds: OnceLock<Vec<Diagnostic>>,
    dependences: OnceLock<Result<Dependences>>,
    totals: OnceLock<(Result<Totals>, Cost)>,
}

impl Form {
    pub fn new(written: Arc<Kernel>, types: Vec<(Name, Dtype)>) -> Self {
        let (scheduled, model, bounds, dependences, totals) = Default::default();
        Self { written, types, scheduled, model, bounds, dependences, totals }
    }

    /// The kernel as its step made it.
    pub fn written(&self) -> &Arc<Kernel> {
        &self.written
    }

    pub fn types(&self) -> &[(Name, Dtype)] {
        &self.types
    }

    pub fn scheduled(&self) -> Result<&Arc<Scheduled>> {
        self.scheduled_after(None)
    }

    /// The same, sharing what it can with a form that has been scheduled.
    pub(crate) fn scheduled_after(&self, earlier: Option<&Form>) -> Result<&Arc<Scheduled>> {
        let earlier = earlier.and_then(|form| form.scheduled.get()?.0.as_deref().ok());
        let work = || {
            let mut kernel = Kernel::clone(&self.written);
            kernel.give_types(&self.types);
            let scheduled = schedule(&kernel, earlier)?;
            budget::hold(scheduled.kernel.weight());
            Ok(Arc::new(scheduled))
        };
        let (scheduled, _) =
            self.scheduled.get_or_init(|| budget::kept_stage("scheduling this kernel", work));
        scheduled.as_ref().map_err(Diagnostic::clone)
    }

    fn model(&self) -> Result<&Model> {
        let scheduled = self.scheduled()?;
        let work = || Ok(with_budget(MAX_STEP_WORK, || Model::new(scheduled.clone(), self.written.clone()))?);
        let model =
            self.model.get_or_init(|| budget::stage("finding what this kernel reads and writes", work));
        model.as_ref().map_err(Diagnostic::clone)
    }

    /// What its schedule has cost, if it has been asked for.
    pub fn cost(&self) -> Cost {
        self.scheduled.get().map_or_else(Cost::default, |(_, cost)| *cost)
    }

    /// An error for each access that is proved out of bounds, and a warning for each that may be.
    pub fn bounds(&self) -> &[Diagnostic] {
        let doubt = |error: Diagnostic| {
            vec![Diagnostic::warning(error.span, "the indices are too intricate to check their bounds")]
        };
        self.bounds.get_or_init(|| self.analyse(|model| Ok(safety::bounds(model))).unwrap_or_else(doubt))
    }

    /// The accesses that are out of bounds whatever the data, each with the sizes at which it is and no array is empty.
    pub fn faulty_sizes(&self) -> Result<Vec<(Expr, Set)>> {
        self.analyse(safety::faulty_sizes)
    }

    /// The reads of temporaries that nothing has written.
    pub fn unwritten_reads(&self) -> Vec<Diagnostic> {
        let message =
            "the kernel is too large to check that its temporaries are written before they are read";
        match self.analyse(|model| Ok(safety::unwritten_reads(model))) {
            Err(_) if self.model().is_ok() => vec![Diagnostic::warning(Span::NONE, message)],
            found => found.unwrap_or_default(),
        }
    }

    pub fn dependences(&self) -> Result<Dependences> {
        self.dependences.get_or_init(|| self.analyse(dependences::table)).clone()
    }

    /// The dependences among some statements, which go by their places in the scheduled kernel.
    pub fn orderings(&self, among: &[usize]) -> Result<Vec<Ordering>> {
        self.analyse(|model| orderings(model, among))
    }

    /// What a run does, as formulas in the sizes.
    pub fn totals(&self) -> Result<&Totals> {
        let scheduled = self.scheduled()?;
        let work = || budget::kept_stage("counting what this kernel does", || Totals::new(scheduled));
        self.totals.get_or_init(work).0.as_ref().map_err(Diagnostic::clone)
    }

    /// What its totals have cost, if they have been asked for.
    pub fn counting_cost(&self) -> Cost {
        self.totals.get().map_or_else(Cost::default, |(_, cost)| *cost)
    }

    /// The direct dependences between iterations at small sizes, at most `limit` of them.
    pub fn arrows(&self, sizes: &[(String, i64)], limit: usize) -> Result<Vec<Arrow>> {
        self.analyse(|model| dependences::arrows(model, sizes, limit))
    }

    /// Whether it surely has no order that matters and that a later step could settle.
    pub(crate) fn has_no_open_order(&self) -> bool {
        self.analyse(compare::has_no_open_order) == Ok(true)
    }

    fn analyse<T>(&self, job: impl FnOnce(&Model) -> Solved<T>) -> Result<T> {
        let model = self.model()?;
        budget::stage("analysing this kernel", || Ok(with_budget(MAX_STEP_WORK, || job(model))?))
    }
}
