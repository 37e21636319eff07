//! Finding the sizes of a run: from the shapes of arrays, or by choice.

use std::collections::BTreeMap;

use base::sets::{Aff, Basic, Constraint, Set};
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result};
use ir::kernel::{Expr, Kernel, Layout, Variable};
use ir::schedule::Scheduled;
use ir::typed;

use super::ranges::{RangeFinder, first_failing, subscripts};

pub type SizeValues = BTreeMap<Name, i64>;

/// Formulas for the lengths of axes, and the lengths that they should give.
pub type AxisLengths = Vec<(Expr, i64)>;

/// The integer value arguments that bound loops or give shapes, in their order.
pub fn size_names(kernel: &Kernel) -> Vec<Name> {
    let used = typed::sizes(kernel);
    let values =
        kernel.variables.iter().filter(|variable| variable.is_value() && kernel.is_index(&variable.name));
    values.map(|variable| variable.name).filter(|name| used.contains(name)).collect()
}

pub fn lengths_of(variable: &Variable, shape: impl IntoIterator<Item = i64>) -> AxisLengths {
    variable
        .axes
        .iter()
        .zip(shape)
        .filter_map(|(axis, length)| Some((axis.length.clone()?, length)))
        .collect()
}

/// Adds the sizes that the lengths settle. A formula with several solutions is heard last, and gives its largest.
pub fn solve(kernel: &Kernel, values: &mut SizeValues, lengths: &AxisLengths) {
    loop {
        let solutions =
            lengths.iter().filter_map(|(formula, length)| solution(kernel, values, formula, *length));
        let Some((name, value, _)) = solutions.min_by_key(|(_, _, is_unique)| !is_unique) else { return };
        values.insert(name, value);
    }
}

/// Solves a formula with one unknown, in which it does not decrease.
fn solution(kernel: &Kernel, values: &SizeValues, formula: &Expr, length: i64) -> Option<(Name, i64, bool)> {
    let unknown: Vec<Name> =
        kernel.free_names(formula).into_iter().filter(|name| !values.contains_key(name)).collect();
    let [name] = <[Name; 1]>::try_from(unknown).ok()?;
    let at = |value: i64| {
        formula.eval(&|other| if *other == name { Some(value) } else { values.get(other).copied() })
    };
    let limit = i64::from(i32::MAX);
    let value = first_failing(0, limit, |value| at(value).is_some_and(|found| found <= length)) - 1;
    let is_unique = length > 0 && (value == 0 || at(value - 1) != Some(length));
    (value >= 0 && value < limit - 1 && at(value)?.max(0) == length).then_some((name, value, is_unique))
}

/// Gives each size that is still open a value: the one `wished` for, or the nearest that the assumptions allow.
pub fn choose(
    scheduled: &Scheduled,
    values: &mut SizeValues,
    lengths: &AxisLengths,
    wished: &dyn Fn(&Name, usize) -> i64,
) {
    let kernel = &scheduled.kernel;
    let (derived, free): (Vec<Name>, Vec<Name>) = size_names(kernel)
        .into_iter()
        .partition(|name| scheduled.data_lengths.contains_key(name) || stride_of(kernel, name).is_some());
    // An earlier name is the larger, so an m by n matrix is tall and has full column rank.
    let mut ranked = free.clone();
    ranked.order_by(|a, b| b.cmp(a));
    for name in free.iter().chain(&derived) {
        solve(kernel, values, lengths);
        if values.contains_key(name) {
            continue;
        }
        let wish = needed_length(scheduled, values, name).or_else(|| packed_stride(kernel, values, name));
        let rank = ranked.iter().position(|other| other == name).unwrap_or(ranked.len());
        let value =
            nearest_allowed(&kernel.assumptions, values, name, wish.unwrap_or_else(|| wished(name, rank)));
        values.insert(*name, value);
    }
}

/// The length that covers every index along an axis that only the data can tell, if those can be bounded.
fn needed_length(scheduled: &Scheduled, values: &SizeValues, name: &Name) -> Option<i64> {
    let &(array, axis) = scheduled.data_lengths.get(name)?;
    let sizes = |name: &Name| values.get(name).copied();
    let ranges = RangeFinder::new(scheduled, &sizes, &BTreeMap::new());
    let mut found = subscripts(scheduled);
    found.retain(|subscript| *subscript.array == array && subscript.axis.unwrap_or(0) == axis);
    let highest = found.iter().filter_map(|subscript| ranges.of(subscript.index, subscript.statement));
    highest.map(|(_, high)| high.saturating_add(1)).max()
}

/// The sizes that are only strides, and so follow from the others.
pub fn stride_names(kernel: &Kernel) -> Vec<Name> {
    size_names(kernel).into_iter().filter(|name| stride_of(kernel, name).is_some()).collect()
}

fn stride_of<'a>(kernel: &'a Kernel, name: &Name) -> Option<(&'a Variable, usize)> {
    let is_stride =
        |layout: &Layout| matches!(layout, Layout::Stride(stride) if stride.as_var() == Some(name));
    let is_length = |variable: &Variable| {
        variable
            .axes
            .iter()
            .flat_map(|axis| &axis.length)
            .any(|length| kernel.free_names(length).contains(name))
    };
    let found = kernel.variables.iter().find_map(|variable| {
        Some((variable, variable.axes.iter().position(|axis| is_stride(&axis.layout))?))
    });
    found.filter(|_| !kernel.variables.iter().any(is_length))
}

/// A stride that is an argument takes its row-major value, so that elements do not overlap.
fn packed_stride(kernel: &Kernel, values: &SizeValues, name: &Name) -> Option<i64> {
    let (variable, axis) = stride_of(kernel, name)?;
    let mut inner = variable.axes[axis + 1..].iter();
    inner.try_fold(1i64, |stride, axis| {
        stride.checked_mul(axis.length.as_ref()?.eval(&|name| values.get(name).copied())?)
    })
}

pub fn nearest_allowed(assumptions: &Basic, values: &SizeValues, name: &Name, wish: i64) -> i64 {
    let allowed = Set::from(assumptions.substitute(&|name| values.get(name).copied().map(Aff::from)));
    let size = Aff::var(name);
    let above = allowed.clone().with(Constraint::ge(&size, wish)).min(&size).ok().flatten();
    above.or_else(|| allowed.max(&size).ok().flatten()).unwrap_or(wish)
}

pub fn check_assumptions(kernel: &Kernel, values: &SizeValues) -> Result<()> {
    let value = |name: &Name| values.get(name).copied();
    let Some(broken) =
        kernel.assumptions.constraints().iter().find(|constraint| constraint.holds(&value) == Some(false))
    else {
        return Ok(());
    };
    let given: Vec<String> =
        broken.aff.vars().iter().filter_map(|name| Some(format!("{name} = {}", value(name)?))).collect();
    let message = format!("the kernel assumes {broken}, but this run has {}", given.join(" and "));
    Err(Diagnostic::error(kernel.span, message).hint("choose other sizes, or drop the assumption"))
}

/// Primes divide into no tile evenly. Each size of a run takes the next, so that swapped axes show.
pub fn prime_from(start: i64, rank: usize) -> i64 {
    let is_prime = |n: &i64| (2..).take_while(|factor| factor * factor <= *n).all(|factor| n % factor != 0);
    (start.max(2)..).filter(is_prime).nth(rank).unwrap_or(start)
}
