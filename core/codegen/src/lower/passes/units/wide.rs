//! `wgmma`, with which four warps multiply 64 rows by up to 256 columns straight from local memory.

use base::Result;
use ir::typed::Term;

use super::fragments::{Fragments, start};
use super::product::{DEPTH, Matrix, Product};
use crate::program::{Descriptor, UnitOperation};
use crate::terms::integer::int;

const MAX_COLUMNS: usize = 256;
/// The offsets of a descriptor count up to this many 16-bit elements.
const REACH: i64 = 1 << 17;

/// Rows that no descriptor fits go through registers.
pub fn multiply(fragments: &mut Fragments, product: &Product) -> Result<()> {
    let Product { site, scalar, rows, columns, .. } = product;
    for row in (0..rows.lines).step_by(16) {
        let of_rows = |first, line: usize, depth| rows.at(first + line / 16, row + line % 16, depth);
        let (layout, left) = match described(rows, 64, &of_rows).filter(|_| rows.registers.is_none()) {
            Some((layout, first)) => (Some(layout), vec![first]),
            None => (None, fragments.rows(rows, row)?.to_vec()),
        };
        for column in (0..columns.lines).step_by(MAX_COLUMNS) {
            let count = MAX_COLUMNS.min(columns.lines - column);
            let of_columns = |first, line, depth| columns.at(first, column + line, depth);
            let is_shared = |warp| {
                everywhere(count, &|line, depth| {
                    of_columns(warp, line, depth) == of_columns(warp / 4 * 4, line, depth)
                })
            };
            if !(0..columns.warps).all(is_shared) {
                return Err(site.refusal("each four warps must have the same columns"));
            }
            let (descriptor, right) = described(columns, count, &of_columns).ok_or_else(|| {
                let name = columns.array.name;
                let condition = format!("`{name}` must lie in evenly spaced blocks of 8 rows, of 16 bytes each or as long as its swizzle");
                site.refusal(condition).hint(format!(
                    "give it rows of 64 elements, with `lp.split_array_axis` if need be, and add `ls.swizzle(knl, \"{name}\", 128)`"
                ))
            })?;
            let sums = (column..column + count).step_by(8).flat_map(|column| product.sums(row, column));
            let operands = sums.chain(left.iter().cloned()).chain([right]).collect();
            let operation = UnitOperation::WideProduct { scalar: *scalar, rows: layout, columns: descriptor };
            fragments.block.push(site.instruction(operation, operands));
        }
    }
    Ok(())
}

fn everywhere(lines: usize, holds: &dyn Fn(usize, usize) -> bool) -> bool {
    (0..lines).all(|line| (0..DEPTH).all(|depth| holds(line, depth)))
}

/// The descriptor and the first element of so many lines. `at` gives the offset of a line and a depth for the four
/// warps that start at one.
fn described(
    matrix: &Matrix,
    lines: usize,
    at: &dyn Fn(usize, usize, usize) -> i64,
) -> Option<(Descriptor, Term)> {
    let row = matrix.array.swizzle.map_or(8, |swizzle| swizzle.bytes as usize / 2);
    let transposed = at(0, 0, 1) != at(0, 0, 0) + 1;
    // The lines and the depths that lie in one block of 8 rows.
    let (across, down) = if transposed { (row, 8) } else { (8, row) };
    let step = |line, depth| if line < lines && depth < DEPTH { at(0, line, depth) - at(0, 0, 0) } else { 0 };
    let (by_line, by_depth) = (step(across, 0), step(0, down));
    let expected = |line: usize, depth: usize| {
        let within = if transposed { line % row + depth % 8 * row } else { line % 8 * row + depth % row };
        within as i64 + (line / across) as i64 * by_line + (depth / down) as i64 * by_depth
    };

    // A swizzle acts on addresses, so each block must start where its pattern does, or further along that row.
    let period = if row == 8 { 8 } else { 8 * row as i64 };
    let slack = if transposed { 0 } else { row.saturating_sub(DEPTH) as i64 };
    let fits = |first: usize| {
        let origin = at(first, 0, 0);
        origin % 8 == 0
            && origin.rem_euclid(period) <= slack
            && everywhere(lines, &|line, depth| at(first, line, depth) == origin + expected(line, depth))
    };
    let is_spaced = [by_line, by_depth].iter().all(|step| (0..REACH).contains(step) && step % period == 0);
    (is_spaced && matrix.is_based_at(period) && (0..matrix.warps).step_by(4).all(fits)).then_some(())?;

    let (leading, stride) = if transposed && row > 8 { (by_line, by_depth) } else { (by_depth, by_line) };
    let descriptor = Descriptor { transposed, leading: 2 * leading, stride: 2 * stride, row: 2 * row as i64 };
    Some((descriptor, start(matrix, &|warp| at(warp / 4 * 4, 0, 0), &int(0))?))
}
