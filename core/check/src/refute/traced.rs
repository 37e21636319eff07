//! An arithmetic that knows how each value came about.
//!
//! Beside its bits, a float has a *residue*: what it would be if nothing that may be regrouped were rounded, modulo
//! a prime. Two floats whose bits differ and whose residues agree differ by rounding alone (Schwartz, 1980).

use std::cell::{Ref, RefCell};
use std::hash::{BuildHasher, Hash};

use interpret::{Arithmetic, ObservedAccess, ObservedInstance, Observer, Plain, ScalarOp, Setup};
use ir::kernel::{BinaryOp, Role, Scalar};
use ir::typed::Math;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::{Operator, Update};
use crate::prove::Licence;

const PRIME: u64 = (1 << 61) - 1;

/// The residues that each iteration of each statement has stored.
pub type Fingerprints = FxHashMap<(usize, Vec<i64>), Vec<u64>>;

#[derive(Clone, Copy)]
pub struct TracedCell {
    pub bits: u64,
    /// With none, it is that of the bits.
    residue: Option<u64>,
    /// A bit for each precision that it has been rounded to, the least lowest.
    pub roundings: u8,
    /// It depends on an input.
    varies: bool,
    /// An index into the trace's nodes. A constant that has not been stored has none.
    pub node: Option<u32>,
}

pub enum TraceNode {
    Input { variable: usize, position: usize },
    Apply { operation: ScalarOp, operands: Vec<TracedCell> },
    Stored { statement: usize, value: TracedCell },
}

pub struct Trace<'a> {
    pub setup: &'a Setup,
    licence: Licence,
    /// For each statement, the operator whose order the script has set free.
    free: Vec<Option<Operator>>,
    /// It keeps nodes, and otherwise fingerprints.
    keeps_nodes: bool,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    statement: usize,
    iteration: Vec<i64>,
    nodes: Vec<TraceNode>,
    fingerprints: Fingerprints,
}

impl<'a> Trace<'a> {
    pub fn new(setup: &'a Setup, licence: Licence, keeps_nodes: bool) -> Self {
        let (kernel, effects) = (&setup.scheduled.kernel, &setup.scheduled.effects);
        let free = kernel.statements.iter().zip(effects).map(|(statement, effect)| match statement.role {
            Role::Accumulate | Role::Combine => effect.stores.iter().find_map(|(_, value)| {
                let mut found = None;
                value.walk(&mut |term| {
                    found = found.or(Operator::of(term).map(|(it, _)| it).filter(|it| it.rounds(&term.dtype)))
                });
                found
            }),
            _ => Update::of(effect).filter(|_| effect.atomic).map(|update| update.operator),
        });
        Self { setup, licence, free: free.collect(), keeps_nodes, state: RefCell::default() }
    }

    pub fn into_fingerprints(self) -> Fingerprints {
        self.state.into_inner().fingerprints
    }

    pub fn nodes(&self) -> Ref<'_, [TraceNode]> {
        Ref::map(self.state.borrow(), |state| &state.nodes[..])
    }

    fn node(&self, made: impl FnOnce(&State) -> TraceNode) -> Option<u32> {
        self.keeps_nodes.then(|| {
            let mut state = self.state.borrow_mut();
            let node = made(&state);
            state.nodes.push(node);
            state.nodes.len() as u32 - 1
        })
    }

    fn residue(&self, operation: ScalarOp, operands: &[&TracedCell], bits: u64) -> Option<u64> {
        let [x, y, z] = [0, 1, 2].map(|at| operands.get(at).map_or(0, |it| it.residue()));
        let free = self.free.get(self.state.borrow().statement).copied().flatten();
        let is_any = self.licence != Licence::Declared;
        let number = |at: usize| f64::from_bits(operands[at].bits);
        Some(match operation {
            // A complex product holds sums too.
            ScalarOp::Float(BinaryOp::Add, _) if is_any || free.is_some() => (x + y) % PRIME,
            ScalarOp::Float(BinaryOp::Sub, _) if is_any || free.is_some() => (x + PRIME - y) % PRIME,
            ScalarOp::Float(BinaryOp::Mul, _) if is_any || free == Some(Operator::Product) => times(x, y),
            ScalarOp::Float(BinaryOp::Div, scalar) if is_any => match operands[1].varies {
                true => times(x, power(y, PRIME - 2)),
                false => times(x, of_float(scalar.round(1.0 / number(1)))),
            },
            ScalarOp::Float(BinaryOp::Pow, _) if is_any && !operands[1].varies && number(1) == 2.0 => {
                times(x, x)
            }
            ScalarOp::Math(Math::Fma, _) if is_any => (times(x, y) + z) % PRIME,
            ScalarOp::Negate => (PRIME - x) % PRIME,
            ScalarOp::Cast { from, to } | ScalarOp::Update { from, to }
                if from.is_float() && to.is_float() =>
            {
                if is_any || free.is_some() || bits == operands[0].bits { x } else { mixed((to, x)) }
            }
            ScalarOp::Math(Math::Min | Math::Max, _) => {
                if bits == operands[0].bits {
                    x
                } else {
                    y
                }
            }
            ScalarOp::Float(op @ (BinaryOp::Add | BinaryOp::Mul), _) => mixed((op, x.min(y), x.max(y))),
            ScalarOp::Float(op, _) => mixed((op, x, y)),
            ScalarOp::Math(function, _) if !function.gives_integer() => mixed((function, x, y, z)),
            ScalarOp::Complex { imaginary, .. } => mixed((imaginary, x, y, z, operands[3].residue())),
            _ => return None,
        })
    }
}

impl TracedCell {
    fn residue(&self) -> u64 {
        self.residue.unwrap_or_else(|| of_float(f64::from_bits(self.bits)))
    }

    /// Grows with the least precision that it has been rounded to.
    pub fn least_precision(&self) -> u32 {
        self.roundings.trailing_zeros()
    }

    /// Whether the two are floats that would be equal if no free operation rounded.
    pub fn has_residue_of(&self, scalar: Scalar, other: &Self, theirs: Scalar) -> bool {
        scalar.is_float() && theirs.is_float() && self.residue() == other.residue()
    }
}

impl Arithmetic for &Trace<'_> {
    type Cell = TracedCell;

    fn exactly(bits: u64) -> TracedCell {
        TracedCell { bits, residue: None, roundings: 0, varies: false, node: None }
    }

    fn bits(cell: TracedCell) -> u64 {
        cell.bits
    }

    fn apply(&self, operation: ScalarOp, operands: [&TracedCell; 4]) -> Option<TracedCell> {
        let bits = Plain.apply(operation, operands.map(|it| &it.bits))?;
        let operands = &operands[..operation.arity()];
        if !operands.iter().any(|it| it.varies) {
            return Some(Self::exactly(bits));
        }
        let rounded = match operation {
            ScalarOp::Math(Math::Min | Math::Max | Math::Abs, _) => 0,
            ScalarOp::Float(_, scalar) | ScalarOp::Math(_, scalar) | ScalarOp::Complex { scalar, .. } => {
                scalar.bytes() as u8
            }
            ScalarOp::Cast { from, to } | ScalarOp::Update { from, to }
                if to.is_float() && to.bytes() < from.bytes() =>
            {
                if to == Scalar::BF16 {
                    1
                } else {
                    to.bytes() as u8
                }
            }
            _ => 0,
        };
        Some(TracedCell {
            bits,
            residue: self.residue(operation, operands, bits),
            roundings: operands.iter().fold(rounded, |all, it| all | it.roundings),
            varies: true,
            node: self
                .node(|_| TraceNode::Apply { operation, operands: operands.iter().map(|it| **it).collect() }),
        })
    }

    fn given(&self, variable: usize, position: usize, bits: u64) -> TracedCell {
        let declared = &self.setup.scheduled.kernel.variables[variable];
        if declared.table().is_some() || self.setup.value(&declared.name).is_some() {
            return Self::exactly(bits);
        }
        TracedCell {
            varies: true,
            node: self.node(|_| TraceNode::Input { variable, position }),
            ..Self::exactly(bits)
        }
    }

    fn stored(&self, value: TracedCell, scalar: Scalar) -> TracedCell {
        if !self.keeps_nodes {
            let mut state = self.state.borrow_mut();
            let key = (state.statement, state.iteration.clone());
            state.fingerprints.entry(key).or_default().push(if scalar.is_float() {
                value.residue()
            } else {
                value.bits
            });
        }
        TracedCell {
            node: self.node(|state| TraceNode::Stored { statement: state.statement, value }),
            ..value
        }
    }
}

impl Observer for &Trace<'_> {
    fn instance(&mut self, instance: &ObservedInstance) {
        let mut state = self.state.borrow_mut();
        state.statement = instance.statement;
        if !self.keeps_nodes {
            state.iteration =
                instance.source().inames.iter().map(|it| instance.value(it).unwrap_or(0)).collect();
        }
    }

    fn access(&mut self, _: &ObservedInstance, _: &ObservedAccess) {}
}

/// A float is a whole number times a power of two, and 2 to the 61 is 1.
fn of_float(value: f64) -> u64 {
    let (bits, fraction) = (value.to_bits(), (1 << 52) - 1);
    let exponent = (bits >> 52 & 0x7ff) as i64;
    let whole = (bits & fraction) | u64::from(exponent > 0) << 52;
    let size = times(whole, 1 << (exponent.max(1) - 1075).rem_euclid(61));
    if value < 0.0 { (PRIME - size) % PRIME } else { size }
}

fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    ((product as u64 & PRIME) + (product >> 61) as u64) % PRIME
}

fn power(base: u64, exponent: u64) -> u64 {
    (0..61)
        .rev()
        .fold(1, |result, bit| times(times(result, result), if exponent >> bit & 1 == 1 { base } else { 1 }))
}

/// The result of a function of which nothing is known. The hasher is nearly linear, so its result is cubed.
fn mixed(parts: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(parts) % PRIME;
    times(hash, times(hash, hash))
}
