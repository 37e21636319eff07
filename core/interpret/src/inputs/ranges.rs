//! Interval arithmetic on subscripts. It finds lengths for arrays that have none, and values for arrays of indices.

use std::cell::RefCell;
use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Constraint, Set};
use ir::kernel::BinaryOp;
use ir::schedule::Scheduled;
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::uses::terms_of;

/// The least and the greatest value.
pub type ValueRange = (i64, i64);

pub struct RangeFinder<'a> {
    scheduled: &'a Scheduled,
    sizes: &'a dyn Fn(&Name) -> Option<i64>,
    /// What is known of variables' values. One whose writers are being looked at counts as unknown.
    known: RefCell<BTreeMap<Name, Option<ValueRange>>>,
}

/// One subscript of one access.
pub struct Subscript<'a> {
    pub statement: usize,
    pub array: &'a Name,
    /// `None` for a linear subscript.
    pub axis: Option<usize>,
    pub index: &'a Term,
}

pub fn subscripts(scheduled: &Scheduled) -> Vec<Subscript<'_>> {
    let mut found = Vec::new();
    for (statement, effect) in scheduled.effects.iter().enumerate() {
        let mut places: Vec<&Place> = effect.stores.iter().map(|(place, _)| place).collect();
        for term in terms_of(effect) {
            term.walk(&mut |node| {
                places.extend(if let TermKind::Load(place) = node.kind() { Some(place) } else { None })
            });
        }
        for place in places {
            let axis = |axis| matches!(place.index, Index::Axes(_)).then_some(axis);
            let indices = place.index.terms().into_iter().enumerate();
            found.extend(indices.map(|(at, index)| Subscript {
                statement,
                array: &place.variable,
                axis: axis(at),
                index,
            }));
        }
    }
    found
}

impl<'a> RangeFinder<'a> {
    pub fn new(
        scheduled: &'a Scheduled,
        sizes: &'a dyn Fn(&Name) -> Option<i64>,
        inputs: &BTreeMap<Name, ValueRange>,
    ) -> Self {
        let known = inputs.iter().map(|(name, interval)| (*name, Some(*interval))).collect();
        Self { scheduled, sizes, known: RefCell::new(known) }
    }

    /// The values of an integer term in a statement, if they can be bounded.
    pub fn of(&self, term: &Term, statement: usize) -> Option<ValueRange> {
        let of = |term| self.of(term, statement);
        match term.kind() {
            TermKind::Int(_) => term.as_int().map(|value| (value, value)),
            TermKind::Var(name) if self.scheduled.kernel.variable(name).is_none() => {
                self.of_loop(name, statement)
            }
            TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) => self.of_variable(name),
            TermKind::Cast(operand) => of(operand),
            TermKind::If { then, otherwise, .. } => {
                of(then).zip(of(otherwise)).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))
            }
            TermKind::Binary(BinaryOp::Mod, _, divisor) => Some((0, of(divisor)?.1.saturating_sub(1))),
            TermKind::Binary(BinaryOp::BitAnd, _, mask) => Some((0, of(mask)?.1)),
            TermKind::Binary(BinaryOp::BitOr | BinaryOp::BitXor, left, right) => {
                Some((0, of(left)?.1.saturating_add(of(right)?.1)))
            }
            TermKind::Binary(op, left, right) => {
                at_corners(of(left)?, of(right)?, |a, b| op.on_integers(a, b))
            }
            TermKind::Math(Math::Min, args) => {
                at_corners(of(&args[0])?, of(&args[1])?, |a, b| Some(a.min(b)))
            }
            TermKind::Math(Math::Max, args) => {
                at_corners(of(&args[0])?, of(&args[1])?, |a, b| Some(a.max(b)))
            }
            TermKind::Math(Math::Abs, args) => {
                of(&args[0]).map(|(low, high)| (0, high.max(low.saturating_neg())))
            }
            _ => None,
        }
    }

    fn of_variable(&self, name: &Name) -> Option<ValueRange> {
        if let Some(size) = (self.sizes)(name) {
            return Some((size, size));
        }
        if let Some(known) = self.known.borrow().get(name) {
            return *known;
        }
        self.known.borrow_mut().insert(*name, None);
        let mut written = Vec::new();
        for (statement, effect) in self.scheduled.effects.iter().enumerate() {
            let stores = effect.stores.iter().filter(|(place, _)| place.variable == *name);
            written.extend(stores.map(|(_, value)| self.of(value, statement)));
        }
        let interval = written.into_iter().reduce(|a, b| Some((a?.0.min(b?.0), a?.1.max(b?.1)))).flatten();
        self.known.borrow_mut().insert(*name, interval);
        interval
    }

    fn of_loop(&self, iname: &Name, statement: usize) -> Option<ValueRange> {
        let kernel = &self.scheduled.kernel;
        let mut domain: Set =
            kernel.statements[statement].domain.substitute(&|name| (self.sizes)(name).map(Aff::from));
        for name in domain.vars().iter().filter(|name| kernel.variable(name).is_some()) {
            let (low, high) = self.of_variable(name)?;
            domain =
                domain.with(Constraint::ge(Aff::var(name), low)).with(Constraint::le(Aff::var(name), high));
        }
        if domain.is_empty().ok()? {
            return Some((0, 0));
        }
        domain.min(&Aff::var(iname)).ok()?.zip(domain.max(&Aff::var(iname)).ok()?)
    }
}

/// The range of an operation that is monotone in each operand.
fn at_corners(a: ValueRange, b: ValueRange, apply: impl Fn(i64, i64) -> Option<i64>) -> Option<ValueRange> {
    let corners = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
    corners.into_iter().min().zip(corners.into_iter().max())
}

/// The first of `low..high` for which `test` fails, given that it holds up to some point and not beyond.
pub fn first_failing(mut low: i64, mut high: i64, test: impl Fn(i64) -> bool) -> i64 {
    while low < high {
        let middle = low + (high - low) / 2;
        if test(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
