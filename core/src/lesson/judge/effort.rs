//! The goals about how much a kernel does, and what it waits for.

use base::sets::Point;
use base::{Diagnostic, Name, Result, Span};
use ir::Target;
use ir::kernel::{DependenceKind, Expr, Role, Space, Tag};
use ir::schedule::Node;
use optimize::nest::Nest;

use super::memory::counted_sizes;
use super::{Shortfall, Submission};

impl Submission<'_> {
    /// A statement loads an element once, however often it names it.
    pub(super) fn loads(&self, array: &str, most: i64) -> Result<Shortfall> {
        let kernel = &self.scheduled.kernel;
        let (variable, sizes) =
            (kernel.find_variable(&Name::new(array), Span::NONE)?, counted_sizes(kernel)?);
        let lengths =
            variable.axes.iter().map(|axis| axis.length.as_ref()?.eval(&|it| sizes.get(it).copied()));
        let elements: Option<f64> = lengths.map(|length| Some(length? as f64)).product();
        let times = (count(self.nests.iter().filter(|nest| nest.reads(array)), &sizes)?
            / elements.ok_or_else(uncounted)?)
        .round();
        Ok((times > most as f64).then(|| format!("It is loaded {times} times.")))
    }

    pub(super) fn atomics(&self, computing: &[&Nest], least: i64) -> Result<Shortfall> {
        let (kernel, sizes) = (&self.scheduled.kernel, counted_sizes(&self.scheduled.kernel)?);
        let is_global = |it: &Expr| {
            it.variable().and_then(|it| kernel.variable(it)).map(|it| it.space()) == Some(Space::Global)
        };
        let is_queued = |it: &&Nest| it.statement.is_atomic() && it.statement.targets().iter().any(is_global);
        let updates = count(self.nests.iter().filter(is_queued), &sizes)?;
        let served = (count(computing.iter().copied(), &sizes)? / updates).round();
        Ok((served < least as f64).then(|| format!("There is one for each {}.", served.max(1.0))))
    }

    pub(super) fn less_work(&self, factor: i64) -> Result<Shortfall> {
        let Some(given) = self.given else { return Ok(Some(String::new())) };
        let sizes = counted_sizes(&self.scheduled.kernel)?;
        let share = self.flops(self.step, &sizes)? / self.flops(given, &sizes)?;
        Ok((share * factor as f64 > 1.0).then(|| format!("It does {:.0}% of that.", 100.0 * share)))
    }

    fn flops(&self, step: usize, sizes: &Point) -> Result<f64> {
        let formula = self.document.version(step)?.form.totals()?.flops().formula;
        Ok(formula.and_then(|it| it.value(&|name| sizes.get(name).copied())).ok_or_else(uncounted)? as f64)
    }

    pub(super) fn no_scratch(&self) -> Shortfall {
        let mut temporaries = self.scheduled.kernel.variables.iter().filter(|it| it.temporary().is_some());
        let scratch = temporaries.find(|it| it.space() == Space::Global && it.table().is_none())?;
        Some(format!("`{}` is in global memory.", scratch.name))
    }

    /// The iterations of a loop from the write of a copy to its first use.
    pub(super) fn ahead(&self, array: &str, copies: &[Name], least: i64) -> Result<Shortfall> {
        let kernel = &self.scheduled.kernel;
        let is_use = |id: &str| kernel.statement(&Name::new(id)).is_some_and(|it| it.role != Role::Staging);
        let all = self.document.dependences(self.step)?.dependences;
        let flows = all.iter().filter(|it| it.kind == DependenceKind::Flow && is_use(&it.sink.statement));
        let leads =
            flows.filter(|flow| copies.iter().any(|copy| *copy == *flow.variable)).filter_map(|flow| {
                let loops = flow.vector.iter().filter(|it| !kernel.tag(&Name::new(&it.iname)).is_hardware());
                loops.map(|it| it.min.unwrap_or(0)).max()
            });
        Ok(match leads.min() {
            None => Some(format!("No loop fetches a copy of `{array}` yet.")),
            Some(lead) => (lead < least).then(|| format!("It is fetched {lead} ahead.")),
        })
    }

    pub(super) fn no_meetings(&self) -> Shortfall {
        fn barriers(node: &Node) -> usize {
            usize::from(matches!(node, Node::Barrier { is_narrow: false, .. }))
                + node.body().iter().map(barriers).sum::<usize>()
        }
        match self.scheduled.body.iter().map(barriers).sum() {
            0 => None,
            1 => Some("The code has a barrier for the whole group.".into()),
            count => Some(format!("The code has {count} barriers for the whole group.")),
        }
    }

    /// CUDA has the instruction wherever a loop asks for it, or else has no code.
    pub(super) fn matrix_unit(&self, computing: &[&Nest]) -> Shortfall {
        if !computing.iter().any(|nest| nest.loops.iter().any(|it| matches!(it.tag, Tag::Unit(_)))) {
            return Some("No loop is given to one yet.".into());
        }
        let refusal = self.document.generate(self.step, Target::Cuda).err()?;
        Some(format!("There is no CUDA code: {}.", refusal.message))
    }
}

fn count<'a>(nests: impl Iterator<Item = &'a Nest<'a>>, sizes: &Point) -> Result<f64> {
    nests.map(|nest| nest.exact_runs(sizes)?.ok_or_else(uncounted)).sum()
}

fn uncounted() -> Diagnostic {
    Diagnostic::error(Span::NONE, "the count depends on data")
}
