//! Flat subscripts, such as `a[i*m + j]`, read as the digits `(i, j)` of a number with the radix `m`.
//!
//! Two subscripts are equal just when their digits are, provided that each digit but the first lies below its radix.
//! The radices are only a guess from the text. What makes a cell exact is the proof that its digits are in range.

use std::collections::BTreeMap;

use base::sets::{Aff, Basic, Constraint, Set, common_factor};
use base::sorting::{Gathering, Sorting};
use base::{Name, budget};
use ir::kernel::{BinaryOp, Expr, ExprKind, Former, Kernel, UnaryOp, Variable, piecewise};

use super::collect::{MAX_CASES, is_line};
use super::{CellAccess, Indices, may_be_spelt_out, unequal};
use crate::polynomial::Polynomial;

/// The most that one digit may carry into the next, or borrow from it.
const MAX_CARRY: i64 = 8;

/// The radices of a kernel's flat arrays, outermost first. They are found from all its statements when they are
/// first needed, so a model of a region has those of the whole.
#[derive(Default)]
pub(super) struct Radices(Option<BTreeMap<Name, Vec<Aff>>>);

impl Radices {
    pub fn of(&mut self, kernel: &Kernel, array: &Variable) -> &[Aff] {
        if !may_be_flat(kernel, array) {
            return &[];
        }
        self.0.get_or_insert_with(|| guess(kernel)).get(&array.name).map_or(&[], Vec::as_slice)
    }
}

/// Whether it was made with one axis, which is not plainly as long as a loop.
fn may_be_flat(kernel: &Kernel, array: &Variable) -> bool {
    let Some(length) = first_length(array) else { return false };
    let bounds_a_loop = |size: &Name| kernel.statements.iter().any(|it| it.domain.mentions(size));
    let sizes = length.as_ref().and_then(Expr::to_aff).map(|length| length.vars()).unwrap_or_default();
    sizes.is_empty() || !sizes.iter().all(bounds_a_loop)
}

/// The length of the one axis that it was made with.
fn first_length(array: &Variable) -> Option<&Option<Expr>> {
    match (&array.former[..], &array.axes[..]) {
        ([], [axis]) => Some(&axis.length),
        ([only], _) if let [length] = &only.shape[..] => Some(length),
        _ => None,
    }
}

/// The index along that axis. An axis that has been split has a quotient and a remainder of it.
fn first_index(array: &Variable, element: &Expr) -> Option<Expr> {
    let indices = element.children();
    if matches!(element.kind(), ExprKind::Linear { .. }) && !is_line(array)
        || indices.len() != array.axes.len()
    {
        return None;
    }
    let mut whole = *indices.first()?;
    let [former] = &array.former[..] else { return Some(whole.clone()) };
    while let ExprKind::Binary(BinaryOp::FloorDiv | BinaryOp::Mod, dividend, _) = whole.kind()
        && indices.len() > 1
    {
        whole = dividend;
    }
    let unknown = Name::new("flat.");
    let index = |name: &Name| {
        let at = (0..indices.len()).find(|&at| Former::axis(at) == *name)?;
        Some(indices[at].rewrite(&mut |node| (node == whole).then(|| Expr::var(unknown))))
    };
    let first = former.indices.first()?.substitute(&index).ok()?.to_aff()?;
    let apart = unequal([(first, Aff::var(unknown))]);
    apart.is_empty().ok()?.then(|| whole.clone())
}

/// A product by which a subscript multiplies a counter.
#[derive(Clone)]
struct Stride {
    constant: i64,
    /// Sums of sizes, the one that multiplies last first.
    factors: Vec<Aff>,
}

fn guess(kernel: &Kernel) -> BTreeMap<Name, Vec<Aff>> {
    let scalars = kernel.statements.iter().filter_map(|statement| {
        let name = statement.targets().first()?.as_var()?;
        may_be_spelt_out(kernel.variable(name)?).then_some((*name, statement.value()?))
    });
    let mut reader = StrideReader { kernel, scalars: scalars.gather(), found: Vec::new() };
    let mut arrays: BTreeMap<Name, (&Variable, Vec<Stride>)> = BTreeMap::new();
    for statement in &kernel.statements {
        let mut visit = |node: &Expr| {
            let array = node.as_element().and_then(|(name, _)| kernel.variable(name));
            let Some(array) = array.filter(|it| first_length(it).is_some()) else { return };
            let Some(index) = first_index(array, node) else { return };
            reader.read(&index, &Stride { constant: 1, factors: Vec::new() }, &statement.domain);
            if !reader.found.is_empty() {
                arrays.entry(array.name).or_insert((array, Vec::new())).1.append(&mut reader.found);
            }
        };
        statement.exprs().for_each(|expr| expr.walk(&mut visit));
    }
    arrays.retain(|_, (array, _)| may_be_flat(kernel, array));
    arrays
        .into_iter()
        .map(|(name, (array, strides))| (name, chain(first_length(array).and_then(Option::as_ref), strides)))
        .gather()
}

/// The digits of an index such as `i*m + j`, which compare in turn as the index does.
pub fn lexicographic(kernel: &Kernel, index: &Expr, domain: &Set) -> Option<Vec<Aff>> {
    let mut reader = StrideReader { kernel, scalars: BTreeMap::new(), found: Vec::new() };
    reader.read(index, &Stride { constant: 1, factors: Vec::new() }, domain);
    let radices = (!reader.found.is_empty()).then(|| chain(None, reader.found))?;
    let [(_, digits)] = digits(kernel, index, &radices, domain)?.try_into().ok()?;
    Some(digits)
}

/// The radices that make each stride a multiple of the one before. A stride that fits no such chain is passed over.
fn chain(length: Option<&Expr>, mut strides: Vec<Stride>) -> Vec<Aff> {
    strides.order_by_key(|stride| (stride.factors.len(), stride.factors.clone()));
    let mut radices: Vec<Aff> = Vec::new();
    for stride in &strides {
        let mut rest = stride.factors.clone();
        if radices.iter().all(|it| rest.iter().position(|own| own == it).map(|at| rest.remove(at)).is_some())
        {
            radices.extend(rest);
        }
    }
    let length = length.and_then(Polynomial::of);
    let constants =
        strides.iter().map(|it| it.constant).chain(length.iter().flat_map(Polynomial::product_coefficients));
    radices[0] = radices[0].clone() * common_factor(constants).max(1);
    radices.reverse();
    radices
}

struct StrideReader<'a> {
    kernel: &'a Kernel,
    /// What an integer scalar is set to, as in `<> row = i*m`.
    scalars: BTreeMap<Name, &'a Expr>,
    found: Vec<Stride>,
}

impl StrideReader<'_> {
    /// `stride` multiplies this part of a subscript.
    fn read(&mut self, expr: &Expr, stride: &Stride, domain: &Set) {
        let kernel = self.kernel;
        let mut constant = stride.constant;
        match expr.kind() {
            _ if !budget::affords(4) => return,
            _ if let Some(aff) = expr.to_aff() => {
                if aff.vars().iter().all(|name| self.is_size(name)) {
                    return;
                }
                constant = constant.checked_mul(content(&aff)).unwrap_or(1);
                for name in aff.vars() {
                    let Some(value) = self.scalars.remove(&name) else { continue };
                    self.read(value, &Stride { constant, ..stride.clone() }, domain);
                    self.scalars.insert(name, value);
                }
            }
            ExprKind::Unary(UnaryOp::Neg, _) | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => {
                return expr.children().into_iter().for_each(|term| self.read(term, stride, domain));
            }
            // A product with few values, as `chunk_iname` makes, is affine case by case.
            ExprKind::Binary(BinaryOp::Mul, left, right)
                if piecewise(expr, &domain.and(&kernel.assumptions.clone().into()), &|it| {
                    kernel.is_index(it)
                })
                .is_none() =>
            {
                for (sizes, rest) in [(right, left), (left, right)] {
                    if let Some(stride) = self.times(stride, sizes) {
                        return self.read(rest, &stride, domain);
                    }
                }
            }
            _ => {}
        }
        self.found.extend((!stride.factors.is_empty()).then(|| Stride { constant, ..stride.clone() }));
    }

    /// The stride times `product`, if that is made of sizes.
    fn times(&self, stride: &Stride, product: &Expr) -> Option<Stride> {
        let mut stride = stride.clone();
        for factor in factors(product)?.into_iter().rev() {
            factor.vars().iter().all(|name| self.is_size(name)).then_some(())?;
            stride.constant = stride.constant.checked_mul(content(&factor))?;
            let sign = factor.terms().first().map(|(_, first)| first.signum());
            stride.factors.extend(sign.map(|sign| factor.floor_div(content(&factor)) * sign));
        }
        Some(stride)
    }

    fn is_size(&self, name: &Name) -> bool {
        self.kernel.is_index(name) && self.kernel.iname(name).is_none()
    }
}

fn content(aff: &Aff) -> i64 {
    common_factor(aff.terms().iter().map(|(_, coefficient)| *coefficient).chain([aff.constant()]))
}

/// The factors of a product of affine expressions.
pub fn factors(product: &Expr) -> Option<Vec<Aff>> {
    match (product.to_aff(), product.kind()) {
        (Some(aff), _) => Some(vec![aff]),
        (None, ExprKind::Binary(BinaryOp::Mul, left, right)) => {
            Some([factors(left)?, factors(right)?].concat())
        }
        _ => None,
    }
}

/// Where each digit but the first lies below its radix.
pub(super) fn in_range(digits: &[Aff], radices: &[Aff]) -> Basic {
    let lower = digits.iter().skip(1).zip(radices);
    lower.flat_map(|(digit, radix)| [Constraint::ge(digit, 0), Constraint::lt(digit, radix)]).collect()
}

/// The cells of an element of a flat array, in each part of `case`, with the name that the array was made with.
pub(super) fn cells(
    kernel: &Kernel,
    array: &Variable,
    element: &Expr,
    radices: &[Aff],
    [domain, case]: [&Set; 2],
) -> Vec<(Name, Set, Indices)> {
    let name = if array.temporary().is_some() { array.name } else { *array.first_name() };
    let found =
        first_index(array, element).and_then(|index| digits(kernel, &index, radices, &domain.and(case)));
    let Some(found) = found else { return vec![(name, case.clone(), vec![None; radices.len() + 1])] };
    found
        .into_iter()
        .map(|(part, digits)| (name, case.and(&part), digits.into_iter().map(Some).collect()))
        .collect()
}

/// The digits of `index`, in disjoint cases that cover `domain`. `None` unless all are proved in range.
fn digits(kernel: &Kernel, index: &Expr, radices: &[Aff], domain: &Set) -> Option<Vec<(Set, Vec<Aff>)>> {
    let whole = polynomials(kernel, index, radices, domain)?.into_iter();
    let mut cases: Vec<_> = whole.map(|(case, rest)| (case, rest, Vec::new())).collect();
    for radix in radices.iter().rev() {
        for (case, rest, lower) in std::mem::take(&mut cases) {
            let (quotient, remainder) = rest.divided(radix)?;
            let remainder = remainder.as_aff()?;
            for (carry, when) in carries(&remainder, radix, &domain.and(&case))? {
                let digits = [&[remainder.clone() - radix.clone() * carry][..], &lower].concat();
                cases.push((
                    case.and(&when),
                    quotient.clone().plus(&Polynomial::constant(carry), 1)?,
                    digits,
                ));
            }
            (cases.len() <= MAX_CASES).then_some(())?;
        }
    }
    cases
        .into_iter()
        .map(|(case, rest, lower)| Some((case, [vec![rest.as_aff()?], lower].concat())))
        .collect()
}

/// Each value that `sum / radix` takes on `domain`, and where, if the radix is proved positive and they are few.
fn carries(sum: &Aff, radix: &Aff, domain: &Set) -> Option<Vec<(i64, Set)>> {
    let between = |least: i64, most: i64| -> Set {
        let low = Constraint::ge(sum, radix.clone() * least);
        Set::from(low).with(Constraint::lt(sum, radix.clone() * (most + 1)))
    };
    if domain.is_subset(&between(0, 0)).ok()? {
        return Some(vec![(0, Set::universe())]);
    }
    domain.is_subset(&between(-MAX_CARRY, MAX_CARRY)).ok()?.then_some(())?;
    let mut found = Vec::new();
    for carry in -MAX_CARRY..=MAX_CARRY {
        let when = between(carry, carry);
        found.extend(Set::overlap(&[domain, &when]).ok()?.then_some((carry, when)));
    }
    if let [(_, everywhere)] = &mut found[..] {
        *everywhere = Set::universe();
    }
    Some(found)
}

/// As [`piecewise`], with products left standing.
fn polynomials(
    kernel: &Kernel,
    expr: &Expr,
    radices: &[Aff],
    domain: &Set,
) -> Option<Vec<(Set, Polynomial)>> {
    let read = |expr| polynomials(kernel, expr, radices, domain);
    let is_radix = |it: &Expr| it.to_aff().is_some_and(|aff| radices.contains(&aff));
    let has_radix = expr.any(
        &|node| matches!(node.kind(), ExprKind::Binary(BinaryOp::Mul, a, b) if is_radix(a) || is_radix(b)),
    );
    let affine = || {
        let cases = piecewise(expr, domain, &|name| kernel.is_index(name))?.into_iter();
        cases.map(|(case, aff)| Some((case, Polynomial::affine(&aff)?))).collect()
    };
    if !has_radix && let Some(cases) = affine() {
        return Some(cases);
    }
    let (op, left, right) = match expr.kind() {
        ExprKind::Unary(UnaryOp::Neg, operand) => (BinaryOp::Sub, read(&Expr::int(0))?, read(operand)?),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
            (*op, read(a)?, read(b)?)
        }
        _ => return has_radix.then(affine)?,
    };
    (left.len() * right.len() <= MAX_CASES).then_some(())?;
    let apply = |a: &Polynomial, b: &Polynomial| match op {
        BinaryOp::Mul => a.times(b),
        _ => a.clone().plus(b, if op == BinaryOp::Add { 1 } else { -1 }),
    };
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    pairs.map(|((one, a), (other, b))| Some((one.and(other), apply(a, b)?))).collect()
}

impl CellAccess {
    /// The digits of its subscript, if that is flat and they are known.
    fn digits(&self) -> Option<Vec<&Aff>> {
        let digits = self.cell[..self.rank].iter().map(Option::as_ref);
        digits.collect::<Option<_>>().filter(|_| !self.radices.is_empty())
    }

    /// Its cell with one index in place of any digits, if `value` gives each radix as a number.
    pub fn flat_cell(&self, value: &dyn Fn(&Aff) -> Option<i64>) -> Option<Indices> {
        if self.radices.is_empty() {
            return Some(self.cell.clone());
        }
        let digits = self.digits()?;
        let next = |sum: Aff, (radix, digit): (&Aff, &&Aff)| Some(sum * value(radix)? + *digit);
        let index = self.radices.iter().zip(&digits[1..]).try_fold(digits[0].clone(), next)?;
        Some([&[Some(index)], &self.cell[self.rank..]].concat())
    }

    /// Where its flat subscript is not in an array of this length, if the digits of both are known.
    pub fn flat_outside(&self, kernel: &Kernel, length: &Expr) -> Option<Set> {
        let (own, last) = (self.digits()?, Expr::binary(BinaryOp::Sub, length.clone(), Expr::int(1)));
        let mut outside = Set::from(Constraint::lt(own[0], 0));
        for (mut equal, limits) in digits(kernel, &last, &self.radices, &self.extent)? {
            for (&digit, limit) in own.iter().zip(limits) {
                outside = outside.or(&equal.clone().with(Constraint::gt(digit, &limit)));
                equal = equal.with(Constraint::eq(digit, limit));
            }
        }
        Some(outside)
    }
}
