//! Padding the rows of an array. In local memory the pad is found by trying each on the model of the banks.

use base::sets::{Point, Solved};
use base::sorting::Sorting;
use ir::kernel::{Expr, Layout, Space, Variable};
use ir::rewrite::auto_axes::TYPICAL_SIZE;
use ir::step::AddPadding;

use super::arrays::AtArray;
use super::{Move, Moves};
use crate::hardware::{BANKS, passes};
use crate::nest::{Neighbours, addresses, nests};

/// The elements of float32 in a cache line.
const LINE: i64 = 16;

pub fn pad(array: &AtArray) -> Moves {
    let name = &array.variable.name;
    let (across, row) = rows(array.variable).ok_or_else(|| format!("`{name}` has no packed rows."))?;
    let padding = |manner: String, multiple: i64| {
        Ok(vec![Move::new(manner, AddPadding::new(*name, across as i64, multiple))])
    };
    let row = row.eval(&|_| None);
    if let (Some(row), Space::Local, None) = (row, array.space(), array.knobs.size) {
        let (best, left) = best_row(array, across, row)?;
        let remark = if left > 0 { ", which leaves some conflicts" } else { "" };
        return padding(format!("rows from {row} to {best}{remark}"), best);
    }
    let multiple = array.knobs.size_or(LINE);
    let padded_to = match array.variable.axes[across].layout {
        Layout::Nested { pad_to, .. } => i64::from(pad_to),
        _ => 1,
    };
    if row.unwrap_or(padded_to).checked_rem(multiple) == Some(0) {
        return Err(format!("The rows of `{name}` are a multiple of {multiple} already."));
    }
    padding(format!("rows to a multiple of {multiple}"), multiple)
}

/// The axis that counts the rows, and its stride.
fn rows(variable: &Variable) -> Option<(usize, Expr)> {
    let mut axes: Vec<(usize, Expr)> = variable.strides()?.strides.into_iter().enumerate().collect();
    axes.retain(|(axis, _)| !matches!(variable.axes[*axis].layout, Layout::Vec | Layout::Sep));
    axes.order_by_key(|(axis, stride)| (stride.eval(&|_| Some(TYPICAL_SIZE)), std::cmp::Reverse(*axis)));
    axes.into_iter().nth(1)
}

/// The shortest row with the fewest passes that conflicts add, and those passes.
fn best_row(array: &AtArray, across: usize, row: i64) -> Result<(i64, usize), String> {
    let name = &array.variable.name;
    let unknown = || format!("The banks that the accesses to `{name}` use cannot be worked out.");
    let stored =
        array.stored().filter(|it| it.axes.len() == array.variable.axes.len()).ok_or_else(unknown)?;
    let requests = requests(array).map_err(|_| unknown())?;
    let excess = |row: i64| {
        let mut padded = stored.clone();
        match &mut padded.axes[across].layout {
            Layout::Nested { pad_to, .. } => *pad_to = u32::try_from(row).ok()?,
            layout => *layout = Layout::Stride(Expr::int(row)),
        }
        let costs = requests.iter().map(|(indices, warp)| Some(passes(&addresses(&padded, indices, warp)?)));
        costs.map(|cost| cost.map(|(passes, least)| passes - least)).sum::<Option<usize>>()
    };
    let tried = (row..row.saturating_add(BANKS as i64)).map(|row| Some((row, excess(row)?)));
    let tried: Vec<(i64, usize)> = tried.collect::<Option<_>>().ok_or_else(unknown)?;
    match tried.into_iter().min_by_key(|(_, excess)| *excess).ok_or_else(unknown)? {
        (best, 0) if best == row => Err(format!("With rows of {row}, `{name}` has no bank conflicts.")),
        (best, _) if best == row => {
            Err(format!("No pad of `{name}` has fewer conflicts than its rows of {row}."))
        }
        found => Ok(found),
    }
}

/// Each subscript of the array, with the iterations in which one warp evaluates it.
fn requests<'a>(array: &AtArray<'a>) -> Solved<Vec<(&'a [Expr], Vec<Point>)>> {
    let mut found = Vec::new();
    for nest in nests(array.scheduled)? {
        for (_, indices) in nest.elements().into_iter().filter(|(it, _)| it.name == array.variable.name) {
            found.push((indices, nest.lockstep(Neighbours::Warp)?));
        }
    }
    Ok(found)
}
