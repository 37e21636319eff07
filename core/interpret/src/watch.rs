//! Finding, on one run's inputs, what analysis cannot when subscripts depend on data: races, and reads that see
//! another write than on the baseline. Each watcher reports the first that it meets.

use std::collections::BTreeMap;
use std::rc::Rc;

use base::{Diagnostic, Name, Span};
use ir::data::element_name;
use ir::kernel::{Role, Space};

use crate::machine::{ObservedAccess, ObservedInstance, Observer, listed};
use crate::resolved::AXES;

/// A variable and one of its cells.
type VariableCell = (usize, usize);

#[derive(Default)]
pub struct RaceWatch {
    /// Each cell's last write in this launch, and up to three of its other accesses.
    touches: BTreeMap<VariableCell, (Option<PastAccess>, Vec<PastAccess>)>,
    /// How many barriers have ordered local memory, and how many global.
    phases: (u64, u64),
    /// The race, and the statement that makes its later access.
    pub found: Option<(Diagnostic, usize)>,
}

#[derive(Clone)]
struct PastAccess {
    group: [i64; AXES],
    item: [i64; AXES],
    phase: u64,
    statement: usize,
    coordinates: Vec<(Name, i64)>,
    origin: Vec<Option<i64>>,
    is_write: bool,
    is_atomic: bool,
    span: Span,
}

impl PastAccess {
    /// Work-items that all run the same iteration store the same value, which is no race.
    fn races_with(&self, later: &PastAccess, space: Space) -> bool {
        let is_concurrent = match self.group == later.group {
            true => self.item != later.item && self.phase == later.phase,
            false => space == Space::Global,
        };
        let is_repeat = self.is_write
            && later.is_write
            && self.statement == later.statement
            && self.origin == later.origin;
        is_concurrent && !is_repeat && !(self.is_atomic && later.is_atomic)
    }

    fn describe(&self) -> String {
        format!("({}) {}", listed(&self.coordinates), if self.is_write { "writes" } else { "reads" })
    }
}

impl Observer for RaceWatch {
    fn access(&mut self, instance: &ObservedInstance, access: &ObservedAccess) {
        let variable = instance.variable(access);
        let space = variable.space();
        if space == Space::Private || self.found.is_some() {
            return;
        }
        let (group, item) = instance.work_item();
        let touch = PastAccess {
            group,
            item,
            phase: if space == Space::Local { self.phases.0 } else { self.phases.1 },
            statement: instance.statement,
            coordinates: instance.coordinates(),
            origin: instance
                .source()
                .origin
                .point
                .iter()
                .map(|(_, it)| it.eval(&|name| instance.value(name)))
                .collect(),
            is_write: access.is_write,
            is_atomic: instance.is_atomic(access),
            span: access.span,
        };
        for cell in access.cells.clone() {
            let (writer, others) = self.touches.entry((access.variable, cell)).or_default();
            let mut rivals = writer.iter().chain(others.iter().filter(|_| access.is_write));
            if let Some(rival) = rivals.find(|earlier| earlier.races_with(&touch, space)) {
                let element = element_name(&variable.name, access.indices);
                self.found =
                    Some((race(rival, &touch, &element).or_at(instance.source().span), touch.statement));
            }
            // What a write replaces is kept, since another work-item may repeat that write and race with no other.
            let other = if access.is_write { writer.replace(touch.clone()) } else { Some(touch.clone()) };
            let Some(other) = other else { continue };
            // The first stays, as a witness from another group.
            if others.len() > 1 && others.last().is_some_and(|last| (last.group, last.item) == (group, item))
            {
                others.pop();
            } else if others.len() == 3 {
                others.remove(1);
            }
            others.push(other);
        }
    }

    fn launch(&mut self) {
        self.touches.clear();
    }

    fn barrier(&mut self, global: bool) {
        self.phases = (self.phases.0 + 1, self.phases.1 + u64::from(global));
    }
}

fn race(first: &PastAccess, second: &PastAccess, element: &str) -> Diagnostic {
    let apart = if first.group == second.group {
        "work-items, with no barrier between"
    } else {
        "work-groups, which nothing orders"
    };
    let message = format!(
        "these inputs make a race: iteration {} {element}, which {}. They run in different {apart}.",
        first.describe(),
        second.describe()
    );
    Diagnostic::error(second.span, message).label(first.span, first.describe() + " it here")
}

/// An iteration of a statement as it was first made, which is the same at every step.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FirstIteration {
    root: Name,
    point: Vec<(Name, i64)>,
}

/// Where a cell's value came from.
#[derive(Clone, Default, PartialEq)]
enum LastWriter {
    #[default]
    Input,
    Write(Rc<FirstIteration>),
    /// A copy, an accumulator or an atomic update, which steps may make and reorder freely.
    Other,
}

/// Watches a run of the baseline, and then one of a later step.
#[derive(Default)]
pub struct FlowWatch {
    sources: BTreeMap<VariableCell, LastWriter>,
    /// What each read saw on the baseline, by its iteration, its place in the script and its variable.
    seen: BTreeMap<(Rc<FirstIteration>, Span, Name), LastWriter>,
    is_comparing: bool,
    pub found: Option<Diagnostic>,
}

impl FlowWatch {
    pub fn start_comparing(&mut self) {
        self.sources.clear();
        self.is_comparing = true;
    }
}

impl Observer for FlowWatch {
    fn access(&mut self, instance: &ObservedInstance, access: &ObservedAccess) {
        let (statement, variable) = (instance.source(), instance.variable(access));
        // Work-items share the cells of private variables, and subscripts that matter are on arrays.
        if variable.space() != Space::Global || self.found.is_some() {
            return;
        }
        let coordinate =
            |(name, expr): &(Name, ir::kernel::Expr)| Some((*name, expr.eval(&|name| instance.value(name))?));
        let point: Option<Vec<(Name, i64)>> = statement.origin.point.iter().map(coordinate).collect();
        let is_tracked = matches!(statement.role, Role::Written | Role::Accumulate)
            && !statement.is_atomic()
            && !variable.is_accumulator();
        let identity = point
            .filter(|_| is_tracked)
            .map(|point| Rc::new(FirstIteration { root: statement.origin.first_root(), point }));
        if access.is_write {
            let source = identity.map_or(LastWriter::Other, LastWriter::Write);
            return self
                .sources
                .extend(access.cells.clone().map(|cell| ((access.variable, cell), source.clone())));
        }
        let Some(identity) = identity.filter(|_| !access.span.is_none()) else { return };
        let now = self.sources.get(&(access.variable, access.cells.start)).cloned().unwrap_or_default();
        let read = (identity, access.span, variable.name);
        if !self.is_comparing {
            // One place in a rule can be read several times in an iteration, and then it is not followed.
            self.seen.entry(read).and_modify(|before| *before = LastWriter::Other).or_insert(now);
        } else if let Some((before, now)) = self.seen.get(&read).and_then(|before| before.against(&now)) {
            let (iteration, element) = (listed(&read.0.point), element_name(&variable.name, access.indices));
            let message = format!(
                "on these inputs, iteration ({iteration}) reads {element}. It used to see {before} and now sees {now}."
            );
            self.found = Some(
                Diagnostic::error(access.span, message)
                    .hint("a step has reordered accesses that depend on data"),
            );
        }
    }
}

impl LastWriter {
    /// Both in words, if they are known to differ. A step may drop coordinates, so only shared ones count.
    fn against(&self, other: &LastWriter) -> Option<(String, String)> {
        let is_same = match (self, other) {
            (LastWriter::Write(a), LastWriter::Write(b)) => {
                let agrees = |(name, value): &(Name, i64)| {
                    b.point.iter().all(|(other, theirs)| other != name || theirs == value)
                };
                a.root == b.root && a.point.iter().all(agrees)
            }
            _ => self == other,
        };
        if is_same { None } else { self.describe().zip(other.describe()) }
    }

    fn describe(&self) -> Option<String> {
        match self {
            LastWriter::Input => Some("the input".to_owned()),
            LastWriter::Write(writer) => {
                Some(format!("what `{}` wrote in ({})", writer.root, listed(&writer.point)))
            }
            LastWriter::Other => None,
        }
    }
}
