//! Counting what a run does.

use base::sets::{Formula, Set, Solved, TooHard, with_budget};
use base::{Name, Result};
use ir::kernel::{Dtype, Kernel, Space, Statement, Tag, Variable};
use ir::schedule::{Scheduled, launches_in, statements_in};

use super::barriers::meetings;
use super::events::{Deed, Rules, When, events};
use super::{MAX_WORK, Points, data_bound, element_bytes, entry, footprint};

/// A count, as far as a formula in the sizes can give it.
#[derive(Clone, Debug)]
pub struct Amount {
    /// An upper bound if there is a doubt. `None` if not even that is known.
    pub formula: Option<Formula>,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// It depends on a condition that is on data, or is not affine.
    Condition,
    /// It depends on a subscript that is data, or is not affine.
    Subscript,
    /// This temporary bounds a loop.
    Bound(Name),
    TooHard,
}

/// All work-items together. An array comes with whether it is written or read.
#[derive(Default)]
pub struct Totals {
    pub operations: Vec<((Dtype, Name), Amount)>,
    /// In bytes, of global and local memory.
    pub accesses: Vec<((Name, Space, bool), Amount)>,
    /// The bytes of the elements of global memory that are touched at all.
    pub footprints: Vec<((Name, Space, bool), Amount)>,
    /// One for each time that a work-group meets.
    pub barriers: Amount,
    pub launches: Amount,
}

impl Default for Amount {
    fn default() -> Self {
        Ok(Formula::default()).into()
    }
}

impl From<Solved<Formula>> for Amount {
    fn from(formula: Solved<Formula>) -> Self {
        Self { doubt: formula.is_err().then_some(Doubt::TooHard), formula: formula.ok() }
    }
}

impl Amount {
    fn unknown(doubt: Doubt) -> Self {
        Self { formula: None, doubt: Some(doubt) }
    }

    /// Adds `times * other`.
    pub fn add(&mut self, other: &Amount, times: i128) {
        match (self.formula.take(), &other.formula) {
            (None, _) => {}
            (_, None) => self.doubt = other.doubt,
            (Some(own), Some(more)) => {
                let sum = Amount::from(own.plus(more, times));
                *self = Amount { doubt: sum.doubt.or(self.doubt).or(other.doubt), ..sum };
            }
        }
    }
}

/// The elements of an array that are touched, or why they are not known.
type Touched = Result<Set, Doubt>;

struct Counter<'a> {
    kernel: &'a Kernel,
    points: Points,
    totals: Totals,
    /// Each access of global memory.
    touches: Vec<(&'a Statement, Deed<'a>, When)>,
}

impl Totals {
    pub fn new(scheduled: &Scheduled) -> Result<Self> {
        let (kernel, (points, totals, touches)) = (&scheduled.kernel, Default::default());
        let mut counter = Counter { kernel, points, totals, touches };
        with_budget(MAX_WORK, || {
            for (_, launch) in launches_in(&scheduled.body) {
                for statement in statements_in(&launch.body).into_iter().map(|at| &kernel.statements[at]) {
                    counter.statement(statement, &launch.grid)?;
                }
            }
            counter.meetings(scheduled);
            // These take the most work, so they come last and leave the rest whole if they run out of it.
            counter.footprints(scheduled)
        })?;
        Ok(counter.totals)
    }

    /// Real floating-point operations. A function such as `exp` is one, and `fma` is two.
    pub fn flops(&self) -> Amount {
        let mut sum = Amount::default();
        for ((dtype, name), amount) in &self.operations {
            let Some(scalar) = dtype.element().filter(|scalar| scalar.real().is_float()) else { continue };
            let each = match (name.as_str(), scalar.is_complex()) {
                ("func:real" | "func:imag" | "func:conj", _) => continue,
                ("add", true) | ("func:fma", _) => 2,
                ("mul", true) => 6,
                ("div", true) => 11,
                _ => 1,
            };
            sum.add(amount, each * if let Dtype::Vector(_, lanes) = dtype { (*lanes).into() } else { 1 });
        }
        sum
    }
}

impl<'a> Counter<'a> {
    fn amount(&mut self, when: &When, vars: &[Name]) -> Amount {
        if let Some(bound) = data_bound(self.kernel, &when.domain) {
            return Amount::unknown(Doubt::Bound(bound));
        }
        let amount = Amount::from(self.points.count(&when.domain, vars));
        Amount { doubt: amount.doubt.or((!when.is_sure).then_some(Doubt::Condition)), ..amount }
    }

    fn statement(&mut self, statement: &'a Statement, grid: &Set) -> Result<()> {
        for (deed, when) in events(self.kernel, statement, statement.domain.and(grid), Rules::Run)? {
            if matches!(deed, Deed::Access { variable, .. } if variable.space() == Space::Private) {
                continue;
            }
            let (amount, none) = (self.amount(&when, &statement.inames), Amount::default());
            match &deed {
                Deed::Operation { dtype, name, times } => {
                    entry(&mut self.totals.operations, (dtype.clone(), *name), none).add(&amount, *times);
                }
                Deed::Access { variable, dtype, is_write, .. } => {
                    let key = (variable.name, variable.space(), *is_write);
                    entry(&mut self.totals.accesses, key, none).add(&amount, dtype.bytes() as i128);
                    self.touches.extend((key.1 == Space::Global).then_some((statement, deed, when)));
                }
            }
        }
        Ok(())
    }

    fn meetings(&mut self, scheduled: &Scheduled) {
        for meeting in meetings(&scheduled.body) {
            let (groups, items): (Vec<_>, Vec<_>) = meeting
                .launch
                .axes()
                .partition(|(_, tag)| matches!(tag, Tag::Group(_)) && !meeting.is_launch);
            let [groups, items] = [groups, items].map(|axes| Vec::from_iter(axes.into_iter().map(|it| it.0)));
            let places = || {
                let grid = if meeting.is_launch {
                    Set::universe()
                } else {
                    meeting.launch.grid.project_out(&items)?
                };
                Ok(When { domain: meeting.iterations(self.kernel, &groups)?.and(&grid), is_sure: true })
            };
            let amount = match places() {
                Ok(when) => self.amount(&when, &[&meeting.loops[..], &groups].concat()),
                Err(TooHard) => Amount::unknown(Doubt::TooHard),
            };
            if meeting.is_launch { &mut self.totals.launches } else { &mut self.totals.barriers }
                .add(&amount, 1);
        }
    }

    fn footprints(&mut self, scheduled: &Scheduled) -> Result<()> {
        let (kernel, mut touched) = (self.kernel, Vec::<((Name, Space, bool), [Touched; 2])>::new());
        let none = || Ok(Set::empty());
        for (statement, deed, when) in &self.touches {
            let Deed::Access { variable, element, is_write, .. } = deed else { continue };
            // What is surely touched is kept apart, since it may hold all that only may be.
            let all = &mut entry(&mut touched, (variable.name, Space::Global, *is_write), [none(), none()])
                [usize::from(when.is_sure)];
            let Ok(known) = all else { continue };
            let axes = footprint::axes(kernel, variable);
            *all = match footprint::elements(kernel, element, &axes, &statement.inames, &when.domain) {
                Ok(Some(more)) => footprint::joined(kernel, known, &more).map_err(|_| Doubt::TooHard),
                Ok(None) => Err(data_bound(kernel, &when.domain).map_or(Doubt::Subscript, Doubt::Bound)),
                Err(_) => Err(Doubt::TooHard),
            };
        }
        for (key, [maybe, sure]) in touched {
            let variable = kernel.find_variable(&key.0, base::Span::NONE)?;
            let both = maybe.and_then(|maybe| {
                let sure = sure?;
                let is_sure = maybe.is_subset(&sure) == Ok(true);
                Ok(When {
                    domain: footprint::joined(kernel, &sure, &maybe).map_err(|_| Doubt::TooHard)?,
                    is_sure,
                })
            });
            let mut elements =
                both.map_or_else(Amount::unknown, |it| self.amount(&it, &footprint::axes(kernel, variable)));
            elements.formula = elements.formula.or_else(|| size(scheduled, variable));
            entry(&mut self.totals.footprints, key, Amount::default())
                .add(&elements, element_bytes(variable));
        }
        Ok(())
    }
}

/// How many elements an array has, unless only the data can tell.
fn size(scheduled: &Scheduled, variable: &Variable) -> Option<Formula> {
    let size = variable.axes.iter().try_fold(Formula::from(1), |size, axis| {
        size.times(&axis.length.as_ref()?.to_polynomial()?.into()).ok()
    });
    size.filter(|size| !size.vars().iter().any(|name| scheduled.data_lengths.contains_key(name)))
}
