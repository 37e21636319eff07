//! `mma.sync`, and the loads that bring its operands into registers.
//!
//! Of 8 lines and 8 steps of depth, lane `(t, g)` must hold the *fragment* of line `g` at the depths `2*t` and
//! `2*t + 1`. `ldmatrix` gives it four such at once, if the lanes point at the rows of four blocks of 8 x 8.

use base::{Name, Result};
use ir::kernel::{Dtype, Scalar};
use ir::schedule::local_var;
use ir::typed::{Index, Math, Place, Term, TermKind};

use super::Site;
use super::product::{Matrix, Product};
use crate::lower::Numbering;
use crate::program::{Stmt, UnitOperation};
use crate::terms::fold::made;
use crate::terms::integer::{Sum, int, math, var};

/// Writes the instructions of one tagged loop.
pub struct Fragments<'a> {
    pub site: Site,
    pub numbering: &'a Numbering,
    pub block: &'a mut Vec<Stmt>,
}

/// The first line and the first depth of four blocks.
type Blocks = [(usize, usize); 4];

impl Fragments<'_> {
    pub fn multiply(&mut self, product: &Product) -> Result<()> {
        let rows = (0..product.rows.lines).step_by(16).map(|row| self.rows(&product.rows, row));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let (mut columns, count) = (Vec::new(), product.columns.lines);
        for first in (0..count).step_by(16) {
            let second = (first + 8).min(count - 8);
            columns.extend(self.load(&product.columns, [(first, 0), (first, 8), (second, 0), (second, 8)])?);
        }
        for (at, rows) in rows.iter().enumerate() {
            for column in (0..count).step_by(8) {
                let operands =
                    [&product.sums(16 * at, column)[..], rows, &columns[column / 4..][..2]].concat();
                self.block.push(self.site.instruction(UnitOperation::Product(product.scalar), operands));
            }
        }
        Ok(())
    }

    /// The fragments of 16 rows.
    pub fn rows(&mut self, matrix: &Matrix, first: usize) -> Result<[Term; 4]> {
        let blocks = [(first, 0), (first + 8, 0), (first, 8), (first + 8, 8)];
        let Some(registers) = &matrix.registers else { return self.load(matrix, blocks) };
        let held = |line, depth| {
            let register = registers.partition_point(|it| *it < matrix.at(0, line, depth));
            element(matrix, int(register as i64))
        };
        let values = blocks.iter().flat_map(|&(line, depth)| [held(line, depth), held(line, depth + 1)]);
        Ok(self.bind(matrix, &|result| UnitOperation::Pack { result }, values.collect()))
    }

    fn load(&mut self, matrix: &Matrix, blocks: Blocks) -> Result<[Term; 4]> {
        let found = [false, true].into_iter().find_map(|it| Some((it, pointers(matrix, blocks, it)?)));
        let Some((transposed, address)) = found else {
            let name = matrix.array.name;
            return Err(self.site.refusal(format!(
                "`{name}` must lie in runs of 8 neighbours along one axis, which are evenly spaced and start at \
                 multiples of 16 bytes"
            )));
        };
        Ok(self.bind(matrix, &|result| UnitOperation::Load { result, transposed }, vec![address]))
    }

    fn bind(
        &mut self,
        matrix: &Matrix,
        operation: &dyn Fn(Name) -> UnitOperation,
        operands: Vec<Term>,
    ) -> [Term; 4] {
        let result = self.numbering.fresh(&format!("{}_part", matrix.array.name));
        self.block.push(self.site.instruction(operation(result), operands));
        let all = made(TermKind::Var(result), Dtype::Vector(Scalar::U32, 4));
        [0, 1, 2, 3].map(|at| made(TermKind::Field(all.clone(), at), Scalar::U32))
    }
}

/// The name that a load of fragments binds.
pub fn loaded(stmt: &Stmt) -> Option<Name> {
    match stmt {
        Stmt::Unit {
            operation: UnitOperation::Load { result, .. } | UnitOperation::Pack { result }, ..
        } => Some(*result),
        _ => None,
    }
}

/// The element at which each lane points, if it starts an aligned run of the 8 that the instruction reads there.
fn pointers(matrix: &Matrix, blocks: Blocks, transposed: bool) -> Option<Term> {
    let run = |warp, lane: usize, step| {
        let (line, depth) = blocks[lane / 8];
        let (down, across) = if transposed { (step, lane % 8) } else { (lane % 8, step) };
        matrix.at(warp, line + down, depth + across)
    };
    let fits = |warp, lane| {
        let first = run(warp, lane, 0);
        first % 8 == 0
            && first - run(warp, 0, 0) == run(0, lane, 0) - run(0, 0, 0)
            && (1..8).all(|step| run(warp, lane, step) == first + step as i64)
    };
    (matrix.is_based_at(8) && (0..matrix.warps).all(|warp| (0..32).all(|lane| fits(warp, lane))))
        .then_some(())?;
    let lane = Sum::of(&var(&local_var(0))).plus(&var(&local_var(1)), 4).term();
    let by_lane = formula(&Vec::from_iter((0..32).map(|lane| run(0, lane, 0))), &lane)?;
    start(matrix, &|warp| run(warp, 0, 0), &by_lane)
}

/// The element that lies `further` than the offset that `first` gives for each warp.
pub fn start(matrix: &Matrix, first: &dyn Fn(usize) -> i64, further: &Term) -> Option<Term> {
    let by_warp = formula(&Vec::from_iter((0..matrix.warps).map(first)), &var(&local_var(2)))?;
    let offset = matrix.base.clone().plus(&by_warp, 1).plus(further, 1).plus(&int(first(0)), 1);
    Some(element(matrix, offset.term()))
}

fn element(matrix: &Matrix, offset: Term) -> Term {
    made(TermKind::Load(Place::new(matrix.array.name, Index::Flat(offset))), matrix.array.dtype.clone())
}

/// `values[index] - values[0]`, as multiples of the digits of `index` in some mixed radix.
fn formula(values: &[i64], index: &Term) -> Option<Term> {
    let (mut sum, mut weight) = (Sum::default(), 1);
    while weight < values.len() {
        let (stride, left) = (values[weight] - values[0], values.len() / weight);
        let is_digit = |radix: &usize| {
            let digit = |at: usize| at / weight % radix;
            let follows =
                |at: usize| values[at] == values[at - digit(at) * weight] + digit(at) as i64 * stride;
            left % radix == 0 && (0..values.len()).all(follows)
        };
        let radix = (2..=left).rev().find(is_digit)?;
        let above =
            if weight == 1 { index.clone() } else { math(Math::Quotient, index.clone(), int(weight as i64)) };
        let digit = if radix == left { above } else { math(Math::Remainder, above, int(radix as i64)) };
        (sum, weight) = (sum.plus(&digit, i32::try_from(stride).ok()?), weight * radix);
    }
    Some(sum.term())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_gives_its_values_or_is_refused() {
        let index = var(&Name::new("w"));
        let tables: [&[i64]; 5] =
            [&[7], &[3, 5, 7], &[0, 8, 16, 100, 108, 116], &[0, 0, 0, 0, 64, 64, 64, 64], &[9, 1, 25, 17]];
        for values in tables {
            let found = formula(values, &index)
                .map(|term| Vec::from_iter((0..values.len() as i64).flat_map(|at| term.eval(&|_| Some(at)))));
            assert_eq!(found, Some(values.iter().map(|value| value - values[0]).collect()));
        }
        assert!(formula(&[0, 1, 3], &index).is_none() && formula(&[0, 1, 2, 4], &index).is_none());
    }
}
