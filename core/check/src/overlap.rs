//! Layouts in which two elements share an address.
//!
//! All other analysis tells cells apart by their indices, so it holds only where there is no such pair.

use base::Name;
use base::sets::{Aff, Constraint, Point, Set, Solved};
use base::sorting::{Gathering, Sorting};
use ir::kernel::{Expr, Kernel, Layout, Variable};

use crate::polynomial::Polynomial;

/// Strides that depend on the sizes are tried at a few sizes from each of these up.
const TRIED_FROM: [i64; 6] = [1, 4, 32, 256, 2048, 32_768];
const TRIED_EACH: usize = 32;

pub struct Overlap<'a> {
    pub variable: &'a Variable,
    /// `None` if the elements are neither proved apart nor found to meet.
    pub pair: Option<Pair>,
}

pub struct Pair {
    pub sizes: Point,
    pub elements: [Vec<i64>; 2],
}

/// `cleared` is a kernel with the same `roots` in which none was found.
pub fn overlaps<'a>(
    roots: &[&Kernel],
    kernel: &'a Kernel,
    cleared: Option<&Kernel>,
) -> Solved<Vec<Overlap<'a>>> {
    let mut found = Vec::new();
    let cleared = cleared.filter(|cleared| cleared.assumptions == kernel.assumptions);
    for variable in kernel.variables.iter().filter(|variable| given_strides(variable).next().is_some()) {
        let is_cleared = cleared.is_some_and(|cleared| {
            let old = cleared.variable(&variable.name).filter(|old| *old == variable);
            old.is_some_and(|old| promise(cleared, old) == promise(kernel, variable))
        });
        if is_cleared || is_apart(kernel, variable)? {
            continue;
        }
        let (promised, mut declared) = (promise(kernel, variable), None);
        for made in roots.iter().filter(|_| promised.is_some()) {
            if let Some(first) = made.variable(variable.first_name())
                && promise(made, first) == promised
                && !is_apart(made, first)?
            {
                declared = axes(first);
            }
        }
        if !declared.as_ref().is_some_and(|declared| is_laid_out_as(kernel, variable, declared)) {
            found.extend(overlap(kernel, variable, declared.as_deref())?);
        }
    }
    Ok(found)
}

/// Whether the array's axes are proved to be these, in some order.
fn is_laid_out_as(kernel: &Kernel, array: &Variable, declared: &[(Expr, Expr)]) -> bool {
    let (mut left, context) = (axes(array).unwrap_or_default(), Set::from(kernel.assumptions.clone()));
    let is_at_least = |a: &Expr, b: &Expr| {
        Polynomial::of(a)
            .and_then(|a| a.plus(&Polynomial::of(b)?, -1))
            .is_some_and(|gap| gap.is_natural(&context))
    };
    let is_same = |a: &Expr, b: &Expr| a == b || is_at_least(a, b) && is_at_least(b, a);
    left.len() == declared.len()
        && declared.iter().all(|(length, stride)| {
            let same = left.iter().position(|own| is_same(&own.0, length) && is_same(&own.1, stride));
            same.map(|at| left.remove(at)).is_some()
        })
}

/// Why an argument may be declared with strides that can overlap.
#[derive(PartialEq)]
enum Promise {
    /// A stride is an argument of its own, such as BLAS's `lda`, which the caller must give rightly.
    Stride,
    /// It is only read, as a broadcast or a sliding window is.
    ReadOnly,
}

fn promise(kernel: &Kernel, array: &Variable) -> Option<Promise> {
    let is_length = |name: &Name| {
        let mut lengths = kernel.variables.iter().flat_map(|it| &it.axes).filter_map(|it| it.length.as_ref());
        lengths.any(|length| kernel.free_names(length).contains(name))
            || kernel.statements.iter().any(|statement| statement.domain.mentions(name))
    };
    let mut names = given_strides(array).flat_map(|stride| kernel.free_names(stride));
    if array.temporary().is_some() {
        None
    } else if names.any(|name| !is_length(&name)) {
        Some(Promise::Stride)
    } else {
        kernel.statements.iter().all(|statement| !statement.writes(&array.name)).then_some(Promise::ReadOnly)
    }
}

fn given_strides(array: &Variable) -> impl Iterator<Item = &Expr> {
    array.axes.iter().filter_map(|axis| if let Layout::Stride(it) = &axis.layout { Some(it) } else { None })
}

/// The length and the stride of each axis.
pub fn axes(array: &Variable) -> Option<Vec<(Expr, Expr)>> {
    Some(array.axes.iter().filter_map(|axis| axis.length.clone()).zip(array.strides()?.strides).collect())
}

/// The sizes at which the array has elements.
fn inhabited(kernel: &Kernel, axes: &[(Expr, Expr)]) -> Set {
    let lengths = axes.iter().filter_map(|(length, _)| length.to_aff());
    lengths.fold(kernel.assumptions.clone().into(), |set: Set, length| set.with(Constraint::ge(length, 1)))
}

/// Whether the axes are proved to have an order in which each stride passes all the axes before it.
fn is_apart(kernel: &Kernel, array: &Variable) -> Solved<bool> {
    if given_strides(array).next().is_none() {
        return Ok(true);
    }
    let Some(mut axes) = axes(array) else { return Ok(false) };
    let context = inhabited(kernel, &axes);
    let names = names_in(kernel, axes.iter().flat_map(|(length, stride)| [length, stride]));
    let large =
        names.iter().fold(context.clone(), |set, name| set.with(Constraint::ge(Aff::var(name), 1024)));
    let Some(point) = large.sample(&names)?.map_or_else(|| context.sample(&names), |it| Ok(Some(it)))? else {
        return Ok(true);
    };
    let value = |stride: &Expr| stride.eval(&|name| point.get(name).copied()).unwrap_or(i64::MAX);
    axes.order_by_key(|(_, stride)| value(stride).unsigned_abs());
    let proof = axes.iter().enumerate().try_fold(Polynomial::constant(1), |span, (at, (length, stride))| {
        let last = || Polynomial::of(length)?.plus(&Polynomial::constant(1), -1);
        if last()
            .and_then(|last| Polynomial::default().plus(&last, -1))
            .is_some_and(|it| it.is_natural(&context))
        {
            return Some(span);
        }
        let stride = Polynomial::default().plus(&Polynomial::of(stride)?, value(stride).signum())?;
        stride.clone().plus(&span, -1)?.is_natural(&context).then_some(())?;
        // No stride has to pass the outermost axis, so its length may be anything.
        if at + 1 == axes.len() { Some(span) } else { span.plus(&stride.times(&last()?)?, 1) }
    });
    Ok(proof.is_some())
}

fn names_in<'a>(kernel: &Kernel, exprs: impl Iterator<Item = &'a Expr>) -> Vec<Name> {
    let mut names: Vec<Name> = exprs.flat_map(|expr| kernel.free_names(expr)).collect();
    names.order_by(Ord::cmp);
    names.dedup();
    names
}

/// Sizes at which the `declared` axes overlap too are the caller's fault, and so are no witness.
fn overlap<'a>(
    kernel: &Kernel,
    variable: &'a Variable,
    declared: Option<&[(Expr, Expr)]>,
) -> Solved<Option<Overlap<'a>>> {
    let mut is_passed_over = false;
    let axes = axes(variable).unwrap_or_default();
    let context = inhabited(kernel, &axes);
    // With these sizes fixed, the question is affine.
    let strides = axes.iter().map(|(_, stride)| stride);
    let open =
        names_in(kernel, strides.chain(axes.iter().map(|it| &it.0).filter(|it| it.to_aff().is_none())));
    for least in TRIED_FROM {
        let mut near = context.clone();
        for size in open.iter().map(Aff::var) {
            let from = near.max(&size)?.map_or(least, |most| least.min(most));
            near = near.with(Constraint::ge(&size, from));
            let first = near.min(&size)?.unwrap_or(from);
            near = near.with(Constraint::le(
                &size,
                first.saturating_mul(2).saturating_add(2).min(first.saturating_add(64)),
            ));
        }
        for fixed in near.points(&open, TRIED_EACH)? {
            let Some(pair) = pair_at(kernel, &axes, &context, &fixed)? else { continue };
            if declared
                .map(|axes| pair_at(kernel, axes, &context, &pair.sizes))
                .transpose()?
                .flatten()
                .is_none()
            {
                return Ok(Some(Overlap { variable, pair: Some(pair) }));
            }
            is_passed_over = true;
        }
        if open.is_empty() && !is_passed_over {
            return Ok(None);
        }
    }
    Ok(Some(Overlap { variable, pair: None }))
}

/// Two elements with one address, at sizes that extend `fixed`.
fn pair_at(kernel: &Kernel, axes: &[(Expr, Expr)], context: &Set, fixed: &Point) -> Solved<Option<Pair>> {
    let value = |expr: &Expr| expr.eval(&|name| fixed.get(name).copied());
    let mut set =
        fixed.iter().fold(context.clone(), |set, (size, it)| set.with(Constraint::eq(Aff::var(size), *it)));
    let distances: Vec<Name> = (0..axes.len()).map(|axis| Name::new(format!("distance.{axis}"))).collect();
    let (mut gap, mut distinct) = (Aff::default(), Set::empty());
    for ((length, stride), distance) in axes.iter().zip(distances.iter().map(Aff::var)) {
        let (Some(length), Some(stride)) = (length.to_aff().or(value(length).map(Aff::from)), value(stride))
        else {
            return Ok(None);
        };
        set = set.with(Constraint::lt(&distance, &length)).with(Constraint::lt(-distance.clone(), length));
        distinct = distinct.or(&Constraint::gt(&distance, 0).into());
        gap = gap + distance * stride;
    }
    let sizes = names_in(kernel, axes.iter().flat_map(|(length, stride)| [length, stride]));
    let point = set.with(Constraint::eq(gap, 0)).and(&distinct).sample(&[&sizes[..], &distances].concat())?;
    Ok(point.map(|point| {
        let mut elements =
            [1, -1].map(|sign| distances.iter().map(|it| (sign * point[it]).max(0)).collect::<Vec<_>>());
        elements.order_by(Ord::cmp);
        Pair { sizes: sizes.into_iter().map(|size| (size, point[&size])).gather(), elements }
    }))
}
