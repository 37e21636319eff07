//! Interval arithmetic on subscripts. It finds lengths for arrays that have none, and values for arrays of indices.

use std::cell::RefCell;
use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Constraint, Set};
use base::sorting::Gathering;
use ir::kernel::BinaryOp;
use ir::schedule::Scheduled;
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::uses::terms_of;
use crate::resolved::hull;

/// The least and the greatest value.
pub type ValueRange = (i64, i64);

pub struct RangeFinder<'a> {
    scheduled: &'a Scheduled,
    sizes: &'a dyn Fn(&Name) -> Option<i64>,
    /// What is known of variables' values. One whose writers are being looked at counts as unknown.
    known: RefCell<BTreeMap<Name, Option<ValueRange>>>,
}

/// Why a range is not known.
enum Gap {
    Unbounded,
    /// That of this variable must be found first.
    Awaits(Name),
}

type Found = Result<ValueRange, Gap>;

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
        let known = inputs.iter().map(|(name, interval)| (*name, Some(*interval))).gather();
        Self { scheduled, sizes, known: RefCell::new(known) }
    }

    /// The values of an integer term in a statement, if they can be bounded.
    pub fn of(&self, term: &Term, statement: usize) -> Option<ValueRange> {
        // Each awaits the next. A chain of temporaries is far too long to follow by recursion.
        let mut pending: Vec<Name> = Vec::new();
        loop {
            let found =
                pending.last().map_or_else(|| self.of_term(term, statement), |name| self.of_writes(name));
            if let Err(Gap::Awaits(name)) = found {
                self.known.borrow_mut().insert(name, None);
                pending.push(name);
            } else if let Some(name) = pending.pop() {
                self.known.borrow_mut().insert(name, found.ok());
            } else {
                return found.ok();
            }
        }
    }

    fn of_term(&self, term: &Term, statement: usize) -> Found {
        let of = |term| self.of_term(term, statement);
        match term.kind() {
            TermKind::Int(_) => term.as_int().map(|value| (value, value)).ok_or(Gap::Unbounded),
            TermKind::Var(name) if self.scheduled.kernel.variable(name).is_none() => {
                self.of_loop(name, statement)
            }
            TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) => self.of_variable(name),
            TermKind::Cast(operand) => of(operand),
            TermKind::If { then, otherwise, .. } => Ok(hull(of(then)?, of(otherwise)?)),
            TermKind::Binary(BinaryOp::Mod, _, divisor) => Ok((0, of(divisor)?.1.saturating_sub(1))),
            TermKind::Binary(BinaryOp::BitAnd, _, mask) => Ok((0, of(mask)?.1)),
            TermKind::Binary(BinaryOp::BitOr | BinaryOp::BitXor, left, right) => {
                Ok((0, of(left)?.1.saturating_add(of(right)?.1)))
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
            _ => Err(Gap::Unbounded),
        }
    }

    fn of_variable(&self, name: &Name) -> Found {
        match (self.sizes)(name) {
            Some(size) => Ok((size, size)),
            None => self.known.borrow().get(name).ok_or(Gap::Awaits(*name))?.ok_or(Gap::Unbounded),
        }
    }

    /// All that is stored in a variable.
    fn of_writes(&self, name: &Name) -> Found {
        let mut range = None;
        for (statement, effect) in self.scheduled.effects.iter().enumerate() {
            for (_, value) in effect.stores.iter().filter(|(place, _)| place.variable == *name) {
                let stored = self.of_term(value, statement)?;
                range = Some(hull(stored, range.unwrap_or(stored)));
            }
        }
        range.ok_or(Gap::Unbounded)
    }

    fn of_loop(&self, iname: &Name, statement: usize) -> Found {
        let kernel = &self.scheduled.kernel;
        let mut domain: Set =
            kernel.statements[statement].domain.substitute(&|name| (self.sizes)(name).map(Aff::from));
        for name in domain.vars().iter().filter(|name| kernel.variable(name).is_some()) {
            let (low, high) = self.of_variable(name)?;
            domain =
                domain.with(Constraint::ge(Aff::var(name), low)).with(Constraint::le(Aff::var(name), high));
        }
        let ends = || match domain.is_empty().ok()? {
            true => Some((0, 0)),
            false => domain.min(&Aff::var(iname)).ok()?.zip(domain.max(&Aff::var(iname)).ok()?),
        };
        ends().ok_or(Gap::Unbounded)
    }
}

/// The range of an operation that is monotone in each operand.
fn at_corners(a: ValueRange, b: ValueRange, apply: impl Fn(i64, i64) -> Option<i64>) -> Found {
    let at = |x, y| apply(x, y).map(|value| (value, value)).ok_or(Gap::Unbounded);
    Ok(hull(hull(at(a.0, b.0)?, at(a.0, b.1)?), hull(at(a.1, b.0)?, at(a.1, b.1)?)))
}

/// The first of `low..high` for which `test` fails, given that it holds up to some point and not beyond.
pub fn first_failing(mut low: i64, mut high: i64, test: impl Fn(i64) -> bool) -> i64 {
    while low < high {
        let middle = low + (high - low) / 2;
        if test(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
