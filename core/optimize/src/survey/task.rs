//! One assignment, with its loops and its accesses.

use std::sync::Arc;

use base::Name;
use base::sets::{Aff, Constraint, Set, Solved};
use ir::kernel::{Expr, Kernel, Role, Tag};
use ir::schedule::Scheduled;
use ir::typed::{Effect, Place, Term, TermKind};

use super::Sizes;

/// The iterations of a loop whose bounds come from data.
const UNKNOWN_TRIPS: f64 = 24.0;

pub struct Task {
    /// Its place in the scheduled kernel.
    pub index: usize,
    pub id: Name,
    pub role: Role,
    /// Outermost first. Hardware axes are not among them.
    pub loops: Vec<Level>,
    /// Its launch has hardware axes.
    pub is_placed: bool,
    /// Its iterations, under the kernel's assumptions.
    pub domain: Set,
    pub effect: Arc<Effect>,
    /// Its loads, each once, and then its stores.
    pub touches: Vec<Touch>,
}

/// A loop around a task.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub iname: Name,
    pub tag: Tag,
    /// It tells this entry of the loop from every other in the kernel.
    pub entry: usize,
    /// How many iterations the task takes of it, halfway through the loops around it.
    pub trips: f64,
}

/// A load or a store.
#[derive(Clone, Debug)]
pub struct Touch {
    pub variable: Name,
    pub expr: Expr,
    pub is_write: bool,
    pub is_temporary: bool,
    /// Of one element.
    pub bytes: i64,
    /// Each index at the sizes, unless it is not affine, with the stride of its axis in elements.
    pub axes: Vec<(Option<Aff>, i64)>,
}

impl Task {
    pub(super) fn new(
        scheduled: &Scheduled,
        index: usize,
        mut loops: Vec<Level>,
        is_placed: bool,
        sizes: &Sizes,
    ) -> Solved<Self> {
        let (kernel, effect) = (&scheduled.kernel, scheduled.effects[index].clone());
        let statement = &kernel.statements[index];
        let domain = statement.domain.and(&kernel.assumptions.clone().into());
        let mut slice = sizes.fix(&domain);
        for level in &mut loops {
            let var = Aff::var(level.iname);
            let (Some(first), Some(last)) = (slice.min(&var)?, slice.max(&var)?) else {
                level.trips = if slice.is_empty()? { 0.0 } else { UNKNOWN_TRIPS };
                continue;
            };
            level.trips = last as f64 - first as f64 + 1.0;
            let middle = slice.clone().with(Constraint::ge(&var, first.midpoint(last))).min(&var)?;
            slice = slice.substitute(&|name| (*name == level.iname).then(|| middle.unwrap_or(first).into()));
        }

        let mut touches: Vec<Touch> = Vec::new();
        let mut note = |place: &Place, is_write: bool| {
            let touch = Touch::new(kernel, place, is_write, sizes);
            touches.extend(
                touch.filter(|new| !touches.iter().any(|it| it.is_write == is_write && it.expr == new.expr)),
            );
        };
        let indices = effect.stores.iter().flat_map(|(place, _)| place.index.terms());
        for term in
            effect.predicates.iter().chain(effect.stores.iter().map(|(_, value)| value)).chain(indices)
        {
            term.walk(&mut |part| {
                if let TermKind::Load(place) = part.kind() {
                    note(place, false);
                }
            });
        }
        effect.stores.iter().for_each(|(place, _)| note(place, true));
        Ok(Self { index, id: statement.id, role: statement.role, loops, is_placed, domain, effect, touches })
    }

    pub fn is_in(&self, level: &Level) -> bool {
        self.loops.iter().any(|own| own.entry == level.entry)
    }

    /// How many loops lie outside this one.
    pub fn depth_of(&self, iname: Name) -> Option<usize> {
        self.loops.iter().position(|level| level.iname == iname)
    }

    pub fn level(&self, iname: Name) -> Option<&Level> {
        self.loops.iter().find(|level| level.iname == iname)
    }

    /// About how often it runs.
    pub fn runs(&self) -> f64 {
        self.loops.iter().map(|level| level.trips).product()
    }

    /// Whether a script has said nothing yet of how its loops are run.
    pub fn is_plain(&self) -> bool {
        !self.is_placed && self.loops.iter().all(|level| level.tag == Tag::None)
    }

    /// Whether it has a condition that a compiler cannot take out of its loops.
    pub fn is_conditional(&self) -> bool {
        let moves = |term: &Term| match term.kind() {
            TermKind::Var(name) => self.level(*name).is_some(),
            kind => matches!(kind, TermKind::Load(_)),
        };
        self.effect.predicates.iter().any(|it| it.any(&moves))
    }

    pub fn writes(&self) -> impl Iterator<Item = &Touch> {
        self.touches.iter().filter(|touch| touch.is_write)
    }
}

impl Touch {
    fn new(kernel: &Kernel, place: &Place, is_write: bool, sizes: &Sizes) -> Option<Self> {
        let (variable, expr) = (kernel.variable(&place.variable)?, place.written.clone()?);
        let index = |index: &Expr| {
            let aff = index.to_aff().filter(|aff| {
                aff.vars().iter().all(|name| kernel.variable(name).is_none_or(|it| it.is_value()))
            })?;
            Some(aff.substitute(&|name| sizes.get(name).map(Aff::from)))
        };
        let axes = match expr.as_element() {
            Some((_, indices)) => {
                let strides = variable.strides()?.strides;
                indices
                    .iter()
                    .zip(&strides)
                    .map(|(it, stride)| (index(it), sizes.eval(stride).unwrap_or(1)))
                    .collect()
            }
            None => expr.children().into_iter().map(|offset| (index(offset), 1)).collect(),
        };
        let (bytes, is_temporary) = (variable.dtype.as_ref()?.bytes() as i64, variable.temporary().is_some());
        Some(Self { variable: variable.name, expr, is_write, is_temporary, bytes, axes })
    }

    /// Whether the element may change from one iteration of a loop to the next.
    pub fn varies_with(&self, iname: Name) -> bool {
        self.expr.any(&|part| part.as_var() == Some(&iname))
    }

    /// How many elements it moves in one iteration of a loop. `None` if that is not constant.
    pub fn stride(&self, iname: Name) -> Option<i64> {
        if !self.varies_with(iname) {
            return Some(0);
        }
        self.axes.iter().try_fold(0_i64, |sum, (index, stride)| {
            let index = index.as_ref()?;
            let next = index.substitute(&|name| (*name == iname).then(|| Aff::var(iname) + 1));
            sum.checked_add(next.offset_from(index)?.checked_mul(*stride)?)
        })
    }

    /// How far it lies from another access along each axis, if that is constant.
    pub fn offsets_from(&self, other: &Touch) -> Option<Vec<i64>> {
        self.axes
            .iter()
            .zip(&other.axes)
            .map(|((own, _), (theirs, _))| own.as_ref()?.offset_from(theirs.as_ref()?))
            .collect::<Option<_>>()
            .filter(|_| self.variable == other.variable)
    }
}
