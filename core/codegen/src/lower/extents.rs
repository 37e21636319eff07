//! Whether integers stay within their types, and indices within their axes, at some point of a program.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Atom, Basic, Constraint, Set};
use base::sorting::Gathering;
use ir::kernel::{BinaryOp, Dtype, Kernel, Scalar, UnaryOp, Variable, VariableKind, combine};
use ir::typed::{Interval, Math, Term, TermKind};

/// Stands for no bound at all. Sums of its products with coefficients still fit an `i128`.
const UNBOUNDED: i128 = 1 << 48;
/// Bounds pass from one variable to the next at most this many times.
const ROUNDS: usize = 8;
/// The longest side of a square array whose elements an int32 can count.
const LONGEST_SIDE: i64 = 46_340;

/// The values of a run's integer arguments.
pub type SizeOf<'a> = &'a dyn Fn(&Name) -> Option<i64>;

/// The sizes for which answers must hold.
#[derive(Clone, Copy)]
pub enum Scale<'a> {
    At(SizeOf<'a>),
    /// All that satisfy these [`shape_limits`].
    Within(&'a Basic),
}

/// Intervals settle nearly every question, and the set engine is asked the rest.
pub struct Extents<'a> {
    kernel: &'a Kernel,
    scale: Scale<'a>,
    region: (&'a Set, &'a Basic),
    solved: OnceCell<(Set, BTreeMap<Name, Interval>)>,
}

impl<'a> Extents<'a> {
    /// For the points of `within` at which `known` holds.
    pub fn new(kernel: &'a Kernel, scale: Scale<'a>, within: &'a Set, known: &'a Basic) -> Self {
        Self { kernel, scale, region: (within, known), solved: OnceCell::new() }
    }

    /// Whether this one operation is proved to give a result that its type holds.
    pub fn fits(&self, term: &Term) -> bool {
        !term.may_overflow(&|name| self.interval(name)) || self.is_between(term, Scalar::I32.range())
    }

    /// Whether an index is proved to lie within an axis.
    pub fn is_within(&self, index: &Term, length: i64) -> bool {
        // A target may narrow 64-bit types, and their ranges with them.
        if index.any(&|part| part.dtype.element().is_some_and(|scalar| scalar.bytes() == 8)) {
            return false;
        }
        let last = i128::from(length) - 1;
        index.range(&|name| self.interval(name)).is_some_and(|(low, high)| low >= 0 && high <= last)
            || self.is_between(index, (0, last)) && !self.may_overflow(index)
    }

    /// Whether some int32 operation in the term that loads nothing is not proved to fit.
    pub fn may_overflow(&self, term: &Term) -> bool {
        term.any(&|part| is_formula(part) && !self.fits(part))
    }

    /// The same, but only for operations on variables whose ranges are known, so that overflow does occur.
    pub fn overflows(&self, term: &Term) -> bool {
        term.any(&|part| is_formula(part) && !self.is_from_data(part) && !self.fits(part))
    }

    /// Whether the term loads something, or has a variable whose range only data can tell.
    pub fn is_from_data(&self, term: &Term) -> bool {
        term.any(&|part| match part.kind() {
            TermKind::Load(_) => true,
            TermKind::Var(name) if self.size(name).is_none() => {
                self.solved().1.get(name).is_none_or(|(low, high)| *low <= -UNBOUNDED || *high >= UNBOUNDED)
            }
            _ => false,
        })
    }

    fn size(&self, name: &Name) -> Option<i64> {
        match self.scale {
            Scale::At(sizes) => sizes(name),
            Scale::Within(_) => None,
        }
    }

    fn interval(&self, name: &Name) -> Option<Interval> {
        let size = self.size(name).map(|size| (size.into(), size.into()));
        size.or_else(|| self.solved().1.get(name).copied())
    }

    fn is_between(&self, term: &Term, (least, greatest): Interval) -> bool {
        let Some(value) = self.affine(term).filter(|value| !value.overflowed()) else { return false };
        let mut region = self.solved().0.clone();
        for name in [region.vars(), value.vars()].concat() {
            if self.kernel.variable(&name).is_some_and(|variable| variable.dtype == Some(Dtype::I32)) {
                let name = Aff::var(name);
                region = region.with(Constraint::ge(&name, i64::from(i32::MIN)));
                region = region.with(Constraint::le(&name, i64::from(i32::MAX)));
            }
        }
        [Constraint::ge(&value, least as i64), Constraint::le(&value, greatest as i64)]
            .iter()
            .all(|side| region.implies(side) == Ok(true))
    }

    fn affine(&self, term: &Term) -> Option<Aff> {
        let of = |op, left, right| combine(op, self.affine(left)?, self.affine(right)?);
        match term.kind() {
            _ if term.dtype != Dtype::I32 => None,
            TermKind::Int(_) => term.as_int().map(Aff::from),
            TermKind::Var(name) => Some(self.size(name).map_or_else(|| Aff::var(name), Aff::from)),
            TermKind::Cast(operand) if let TermKind::Var(name) = operand.kind() => {
                self.size(name).map(Aff::from)
            }
            TermKind::Unary(UnaryOp::Neg, operand) => Some(-self.affine(operand)?),
            TermKind::Binary(op, left, right) => of(*op, left, right),
            TermKind::Math(Math::Quotient, args) => of(BinaryOp::FloorDiv, &args[0], &args[1]),
            TermKind::Math(Math::Remainder, args) => of(BinaryOp::Mod, &args[0], &args[1]),
            _ => None,
        }
    }

    /// The region at these sizes, and a box around it.
    fn solved(&self) -> &(Set, BTreeMap<Name, Interval>) {
        self.solved.get_or_init(|| {
            let (within, known) = self.region;
            let region = match self.scale {
                Scale::At(sizes) => {
                    within.and(&known.clone().into()).substitute(&|name| sizes(name).map(Aff::from))
                }
                Scale::Within(limits) => within.and(&known.and(limits).into()),
            };
            let widest = |name: &Name| match self.kernel.variable(name) {
                Some(variable) if variable.is_value() && variable.dtype == Some(Dtype::I32) => {
                    Scalar::I32.range()
                }
                _ => (-UNBOUNDED, UNBOUNDED),
            };
            let start: BTreeMap<_, _> = region.vars().into_iter().map(|it| (it, widest(&it))).gather();
            let boxes = region.pieces().iter().filter_map(|piece| narrowed(start.clone(), piece));
            let hull = boxes.reduce(|mut hull, other| {
                hull.values_mut().zip(other.values()).for_each(|(a, b)| *a = (a.0.min(b.0), a.1.max(b.1)));
                hull
            });
            // Nothing is evaluated in an empty region, so any box will do.
            let hull = hull.unwrap_or_else(|| start.into_keys().map(|name| (name, (0, 0))).gather());
            (region, hull)
        })
    }
}

/// Whether this is int32 arithmetic, or a conversion to int32, on no data.
fn is_formula(term: &Term) -> bool {
    let can_overflow = term.is_signed_arithmetic()
        || matches!(term.kind(), TermKind::Cast(_) | TermKind::Binary(BinaryOp::Shl, ..));
    term.dtype == Dtype::I32 && can_overflow && !term.has_load()
}

/// What follows for the sizes from the rule that an int32 counts each array's elements.
pub fn shape_limits(kernel: &Kernel) -> Basic {
    let limit = |array: &Variable| {
        let lengths = array.axes.iter().map(|axis| axis.length.as_ref()?.to_aff());
        match &lengths.collect::<Option<Vec<_>>>()?[..] {
            [first, rest @ ..] if !rest.is_empty() && rest.iter().all(|other| other == first) => {
                Some(Constraint::le(first, LONGEST_SIDE))
            }
            [only] => Some(Constraint::le(only, i64::from(i32::MAX))),
            [rows, columns] => Some(Constraint::le(rows.clone() + columns, 1_i64 << 31)),
            _ => None,
        }
    };
    let arrays = kernel.variables.iter().filter(|it| matches!(it.kind, VariableKind::Array { .. }));
    arrays.filter_map(limit).collect()
}

/// Narrows a box by each constraint in turn. `None` if it becomes empty.
fn narrowed(mut ranges: BTreeMap<Name, Interval>, piece: &Basic) -> Option<BTreeMap<Name, Interval>> {
    let inequalities: Vec<_> = piece.constraints().iter().flat_map(Constraint::inequalities).collect();
    for _ in 0..ROUNDS {
        let mut changed = false;
        for Constraint { aff, .. } in inequalities.iter().filter(|it| !it.aff.overflowed()) {
            for (at, (atom, coefficient)) in aff.terms().iter().enumerate() {
                let (Atom::Var(name), Some(rest)) = (atom, extreme(aff, Some(at), true, &ranges)) else {
                    continue;
                };
                let (range, slack) = (ranges.get_mut(name)?, rest.div_euclid(i128::from(*coefficient).abs()));
                let new = if *coefficient > 0 {
                    (range.0.max(-slack), range.1)
                } else {
                    (range.0, range.1.min(slack))
                };
                changed |= std::mem::replace(range, new) != new;
                if new.0 > new.1 {
                    return None;
                }
            }
        }
        if !changed {
            break;
        }
    }
    Some(ranges)
}

/// The greatest or least value in a box of a sum, less one of its terms.
fn extreme(
    aff: &Aff,
    except: Option<usize>,
    greatest: bool,
    ranges: &BTreeMap<Name, Interval>,
) -> Option<i128> {
    let mut terms = aff.terms().iter().enumerate().filter(|(at, _)| Some(*at) != except);
    terms.try_fold(i128::from(aff.constant()), |sum, (_, (atom, coefficient))| {
        let greatest = greatest == (*coefficient > 0);
        let value = match atom {
            Atom::Var(name) => {
                let (low, high) = *ranges.get(name)?;
                Some(if greatest { high } else { low }).filter(|end| end.abs() < UNBOUNDED)?
            }
            Atom::Floor(numerator, divisor) => {
                extreme(numerator, None, greatest, ranges)?.div_euclid((*divisor).into())
            }
        };
        sum.checked_add(value.checked_mul((*coefficient).into())?)
    })
}
