//! The arithmetic of a body, and how long its results take.

use ir::kernel::{BinaryOp, Expr};
use ir::typed::{Math, Term, TermKind};

use super::body::{Loop, Loops, Reference, is_same_element};
use crate::survey::{Link, Task};

pub struct Operation {
    pub unit: Unit,
    /// The loops in which its result changes.
    pub varies: Loops,
    /// The one reference that it is computed from, if all else in it is constant.
    pub only: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Adder,
    /// Of floats, which compilers take in vectors.
    Divider,
    /// A root, which compilers leave scalar for the sake of `errno`.
    Root,
    /// A call of the maths library, or a division of integers. It has no form for vectors.
    Library,
}

impl Unit {
    fn of(term: &Term) -> Option<Self> {
        match term.kind() {
            TermKind::Binary(BinaryOp::Div, ..) => Some(Self::Divider),
            TermKind::Math(Math::Sqrt | Math::Rsqrt, _) => Some(Self::Root),
            TermKind::Math(Math::Abs | Math::Min | Math::Max | Math::Clamp, _) => Some(Self::Adder),
            TermKind::Binary(BinaryOp::FloorDiv | BinaryOp::Mod | BinaryOp::Pow, ..) | TermKind::Math(..) => {
                Some(Self::Library)
            }
            TermKind::Unary(..) | TermKind::Binary(..) | TermKind::If { .. } | TermKind::Cast(_) => {
                Some(Self::Adder)
            }
            _ => None,
        }
    }

    fn latency(self, term: &Term) -> f64 {
        match self {
            Self::Adder if term.dtype.element().is_some_and(|it| it.real().is_float()) => 4.0,
            Self::Adder => 1.0,
            Self::Divider => 14.0,
            Self::Root => 18.0,
            Self::Library => 40.0,
        }
    }
}

/// The product that a sum takes in with it, as one multiply-add.
fn fused(term: &Term) -> Option<&Term> {
    let TermKind::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) = term.kind() else { return None };
    [b, a].into_iter().find(|it| matches!(it.kind(), TermKind::Binary(BinaryOp::Mul, ..)))
}

/// The operands of a term, with those of its fused product in that one's place.
fn operands(term: &Term) -> Vec<&Term> {
    let is_fused = |child: &Term| fused(term).is_some_and(|it| std::ptr::eq(it, child));
    let own = |child| if is_fused(child) { Term::children(child).to_vec() } else { vec![child] };
    term.children().into_iter().flat_map(own).collect()
}

/// What a value is computed from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Constants,
    One(usize),
    Several,
}

struct Counter<'a> {
    loops: &'a [Loop],
    references: &'a [Reference],
    found: Vec<Operation>,
}

pub fn operations(tasks: &[&Task], loops: &[Loop], references: &[Reference]) -> Vec<Operation> {
    let mut counter = Counter { loops, references, found: Vec::new() };
    for task @ Task { effect, .. } in tasks.iter().copied() {
        for term in effect.predicates.iter().chain(effect.stores.iter().map(|(_, value)| value)) {
            counter.count(term);
        }
        // A store under a condition costs a choice between its old value and the new.
        let targets = effect.stores.iter().filter(|_| task.is_conditional());
        let targets = targets
            .filter_map(|(place, _)| references.iter().find(|it| Some(&it.expr) == place.written.as_ref()));
        counter.found.extend(targets.map(|it| Operation {
            unit: Unit::Adder,
            varies: it.varies,
            only: None,
        }));
    }
    counter.found
}

impl Counter<'_> {
    fn count(&mut self, term: &Term) -> (Loops, Source) {
        let leaf = match term.kind() {
            TermKind::Load(place) => {
                let at = self.references.iter().position(|it| Some(&it.expr) == place.written.as_ref());
                at.map(|at| (self.references[at].varies, Source::One(at)))
            }
            TermKind::Var(name) => {
                self.loops.iter().position(|it| it.iname == *name).map(|it| (Loops::one(it), Source::Several))
            }
            _ => None,
        };
        let Some(unit) = Unit::of(term) else { return leaf.unwrap_or((Loops::default(), Source::Constants)) };
        let (mut varies, mut source) = (Loops::default(), Source::Constants);
        for operand in operands(term) {
            let (loops, own) = self.count(operand);
            varies = varies.or(loops);
            source = match (source, own) {
                (Source::Constants, other) | (other, Source::Constants) => other,
                _ => Source::Several,
            };
        }
        let only = if let Source::One(at) = source { Some(at) } else { None };
        self.found.push(Operation { unit, varies, only });
        (varies, source)
    }
}

/// The cycles from the load at a link's sink to the store at its source, within one iteration. `None` if the one does not
/// feed the other.
pub fn latency(link: &Link, tasks: &[&Task]) -> Option<f64> {
    let mut ready = vec![(link.sink.expr.clone(), 0.0)];
    for task in tasks.iter().skip_while(|task| task.index != link.sink.statement) {
        let (place, value) = task.effect.stores.first()?;
        let time = task
            .effect
            .predicates
            .iter()
            .chain([value])
            .filter_map(|it| arrival(it, &ready))
            .reduce(f64::max);
        if task.index == link.source.statement {
            return time;
        }
        ready.extend(place.written.clone().zip(time));
    }
    None
}

fn arrival(term: &Term, ready: &[(Expr, f64)]) -> Option<f64> {
    if let TermKind::Load(place) = term.kind() {
        let expr = place.written.as_ref()?;
        return ready.iter().rfind(|(own, _)| is_same_element(own, expr)).map(|(_, time)| *time);
    }
    let latest = operands(term).into_iter().filter_map(|operand| arrival(operand, ready)).reduce(f64::max)?;
    Some(latest + Unit::of(term).map_or(0.0, |unit| unit.latency(term)))
}
