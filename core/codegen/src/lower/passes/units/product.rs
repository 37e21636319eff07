//! Reading a tagged loop as the product of two matrices in local memory.

use base::{Name, Result, budget};
use ir::kernel::{BinaryOp, Dtype, MatrixUnit, Scalar, Space};
use ir::schedule::local_var;
use ir::typed::{Index, Place, Term, TermKind};

use super::Site;
use crate::program::{Allocation, Routine, Stmt};
use crate::terms::integer::Sum;

pub const DEPTH: usize = MatrixUnit::DEPTH;

/// Lane `(t, g)` has a sum for the rows `8*r + g` and the columns `8*c + 2*t + e`, for each `r`, `c` and `e < 2`.
pub struct Product {
    pub site: Site,
    pub scalar: Scalar,
    pub rows: Matrix,
    pub columns: Matrix,
    /// By `r`, and then by `2*c + e`.
    sums: Vec<Vec<Term>>,
}

/// The rows or the columns of a product, here called *lines*, of [`DEPTH`] elements each.
pub struct Matrix {
    pub array: Allocation,
    /// The part of each address that the group shares.
    pub base: Sum,
    pub warps: usize,
    pub lines: usize,
    /// The other part, by warp, line and depth.
    offsets: Vec<i64>,
    /// If the array has become private: its elements, by the offsets that they had for the first work-item.
    pub registers: Option<Vec<i64>>,
}

/// An offset, as a part that the group shares and one that depends on the work-item and the tagged loop.
pub struct Address {
    pub base: Sum,
    own: Term,
    ids: [Name; 3],
}

impl Address {
    /// `None` if the two parts are tangled.
    pub fn of(place: &Place, iname: Option<Name>) -> Option<Address> {
        let (Index::Flat(offset), []) = (&place.index, &place.path[..]) else { return None };
        let ids = [0, 1, 2].map(local_var);
        let is_own = |name: &Name| ids.contains(name) || Some(*name) == iname;
        let reads =
            |part: &Term, own: bool| part.any(&|it| it.name_read().is_some_and(|it| is_own(&it) == own));
        let mut own = Sum::of(offset);
        let base = own.parts.extract_if(.., |(part, factor)| *factor == 0 || !reads(part, true));
        let base = Sum { parts: base.filter(|(_, factor)| *factor != 0).collect(), constant: 0 };
        let is_plain =
            |(part, _): &(Term, i32)| !reads(part, false) && !part.any(&|it| it.dtype != Dtype::I32);
        (!offset.has_load() && own.parts.iter().all(is_plain)).then(|| Address { base, own: own.term(), ids })
    }

    /// The second part, for a work-item and a value of the loop.
    pub fn at(&self, item: [usize; 3], depth: i64) -> Option<i64> {
        budget::affords(self.own.size().terms as usize / 4).then_some(())?;
        let value = |name: &Name| {
            Some(self.ids.iter().position(|id| id == name).map_or(depth, |axis| item[axis] as i64))
        };
        self.own.eval(&value).filter(|offset| i32::try_from(*offset).is_ok())
    }
}

impl Matrix {
    pub fn at(&self, warp: usize, line: usize, depth: usize) -> i64 {
        self.offsets[(warp * self.lines + line) * DEPTH + depth]
    }

    /// Whether the shared part of each address is a multiple of this.
    pub fn is_based_at(&self, multiple: i64) -> bool {
        self.base.parts.iter().all(|(_, factor)| i64::from(*factor) % multiple == 0)
    }

    /// Each of the `factors` gives a line for each lane along `axis`. Those of columns alternate in pairs.
    fn read(reader: &Reader, factors: &[&Place], axis: usize) -> Result<Matrix> {
        let (site, name) = (reader.site, factors[0].variable);
        let refusal = |condition: String| site.refusal(condition).label(factors[0].span, "this factor");
        let array = reader.tile(factors[0])?;
        let tangled = || {
            refusal(format!(
                "the indices of `{name}` must be a part that the group shares, plus one from the lanes"
            ))
        };
        let addresses: Option<Vec<_>> = factors.iter().map(|it| Address::of(it, Some(site.iname))).collect();
        let addresses = addresses.ok_or_else(tangled)?;
        let base = addresses[0].base.clone();
        let is_alike = |it: &Address| base.clone().plus(&it.base.clone().term(), -1).as_constant() == Some(0);
        if !factors.iter().all(|it| it.variable == name) || !addresses.iter().all(is_alike) {
            return Err(refusal("all rows must lie in one tile, and all columns in one".into()));
        }

        let lines = factors.len() * if axis == 0 { 4 } else { 8 };
        let varies = addresses.iter().any(|it| it.own.mentions(&local_var(2)));
        let mut offsets = Vec::new();
        for warp in 0..if varies { reader.warps } else { 1 } {
            for line in 0..lines {
                let (address, item) = match axis {
                    0 => (&addresses[line / 8 * 2 + line % 2], [line % 8 / 2, 0, warp]),
                    _ => (&addresses[line / 8], [0, line % 8, warp]),
                };
                offsets.extend((0..DEPTH as i64).filter_map(|depth| address.at(item, reader.first + depth)));
            }
            budget::check()?;
        }
        budget::hold(8 * reader.warps * lines * DEPTH);
        let offsets = offsets.repeat(if varies { 1 } else { reader.warps });
        if offsets.len() != reader.warps * lines * DEPTH {
            return Err(tangled());
        }
        Ok(Matrix { array: array.clone(), base, warps: reader.warps, lines, offsets, registers: None })
    }
}

struct Reader<'a> {
    site: Site,
    routine: &'a Routine,
    warps: usize,
    /// The first value of the loop.
    first: i64,
}

/// The factors of the rows, and those of the columns.
type Lines<'a> = [Vec<&'a Place>; 2];

/// `sum += row * column`.
struct Update<'a> {
    sum: &'a Term,
    factors: [&'a Place; 2],
    scalar: Scalar,
}

impl Product {
    pub fn read(site: Site, tagged: &Stmt, warps: usize, routine: &Routine) -> Result<Product> {
        let (first, body) = match tagged {
            Stmt::For { start, end, step: 1, body, .. }
                if let Some(first) = start.as_int()
                    && end.as_int() == Some(first + DEPTH as i64) =>
            {
                (first, body)
            }
            _ => {
                let refusal = site.refusal(format!("it must always have {DEPTH} iterations"));
                return Err(refusal.hint(format!("assume that the sum's length is a multiple of {DEPTH}, or peel its last tile with `slabs=(0, 1)`")));
            }
        };
        let reader = Reader { site, routine, warps, first };
        let updates = body.iter().map(|stmt| reader.update(stmt)).collect::<Result<Vec<_>>>()?;
        let ([rows, columns], sums) = reader.arranged(&updates)?;
        let (rows, columns) = (Matrix::read(&reader, &rows, 1)?, Matrix::read(&reader, &columns, 0)?);
        Ok(Product { site, scalar: updates[0].scalar, rows, columns, sums })
    }

    /// A lane's sums in the instructions' order, for the 16 rows from `row` and the 8 columns from `column`.
    pub fn sums(&self, row: usize, column: usize) -> [Term; 4] {
        [0, 1, 2, 3].map(|at| self.sums[row / 8 + at / 2][column / 4 + at % 2].clone())
    }
}

impl Reader<'_> {
    fn update<'s>(&self, stmt: &'s Stmt) -> Result<Update<'s>> {
        let refusal = |condition: &str| self.site.refusal(condition).label(stmt.span(), "here");
        let (place, value) = match stmt {
            Stmt::Store { place, value, .. } => (place, value),
            Stmt::If { then, .. } => {
                // A tile runs past its edge by itself once the other conditions hold.
                then.iter().try_for_each(|inner| self.update(inner).map(drop))?;
                return Err(refusal("its tile must be full, but a statement in it has a condition"));
            }
            _ => return Err(refusal("it may hold only plain assignments, in loops that are unrolled")),
        };
        let is_sum = |term: &Term| matches!(term.kind(), TermKind::Load(loaded) if loaded == place);
        let found = operands(value, BinaryOp::Add).and_then(|[left, right]| {
            let (sum, added) = if is_sum(left) { (left, right) } else { (right, left) };
            Some((sum, operands(added, BinaryOp::Mul).filter(|_| is_sum(sum))?))
        });
        let (sum, factors) =
            found.ok_or_else(|| refusal("each statement in it must add one product to a sum"))?;
        let [Some((left, scalar)), Some((right, other))] = factors.map(half_element) else {
            return Err(refusal(
                "each factor must be an element of a `float16` or `bfloat16` array, and each sum a `float32`",
            ));
        };
        if scalar != other {
            return Err(refusal("both factors must have one type"));
        }
        let is_private = |it: &Allocation| it.name == place.variable && it.space == Space::Private;
        let is_register = place.index.terms().iter().all(|index| index.as_int().is_some());
        if !is_register || !self.routine.temporaries.iter().any(|it| is_private(it) && it.dtype == Dtype::F32)
        {
            return Err(refusal("each sum must be a private `float32`, with constant indices"));
        }
        let uses = |factor: &Place, axis| factor.index.terms().iter().any(|it| it.mentions(&local_var(axis)));
        let mut orders = [[left, right], [right, left]].into_iter();
        let factors = orders.find(|[row, column]| !uses(row, 0) && !uses(column, 1));
        let factors = factors
            .ok_or_else(|| refusal("one factor must be the same along `l.0`, and the other along `l.1`"))?;
        factors.iter().try_for_each(|factor| self.tile(factor).map(drop))?;
        Ok(Update { sum, factors, scalar })
    }

    fn tile(&self, factor: &Place) -> Result<&Allocation> {
        let name = factor.variable;
        let array = self.routine.temporaries.iter().find(|it| it.name == name && it.space == Space::Local);
        array.ok_or_else(|| {
            let refusal = self.site.refusal(format!("`{name}` must be in local memory"));
            refusal.label(factor.span, "this factor").hint("fetch a tile with `lp.add_prefetch`")
        })
    }

    /// The distinct rows and columns as they first occur, and the sum of each pair.
    fn arranged<'s>(&self, updates: &[Update<'s>]) -> Result<(Lines<'s>, Vec<Vec<Term>>)> {
        let (mut lines, mut cells) = ([Vec::new(), Vec::new()], Vec::new());
        for (at, update) in updates.iter().enumerate() {
            let cell = [0, 1].map(|side| {
                let (known, factor): (&mut Vec<&Place>, _) = (&mut lines[side], update.factors[side]);
                known
                    .iter()
                    .position(|it| *it == factor)
                    .unwrap_or_else(|| (known.len(), known.push(factor)).0)
            });
            if cells.contains(&cell) || updates[..at].iter().any(|earlier| earlier.sum == update.sum) {
                return Err(self
                    .site
                    .refusal("each sum must take one product in an iteration, and no other sum that one"));
            }
            cells.push(cell);
            budget::check()?;
        }
        let [rows, columns] = [lines[0].len(), lines[1].len()];
        if cells.is_empty() || cells.len() != rows * columns || rows % 2 != 0 || columns % 2 != 0 {
            return Err(self.site.refusal(format!(
                "a work-item needs a sum for each of an even number of rows and of columns, but it has {} for {rows} x {columns}",
                cells.len()
            )));
        }
        let mut sums = vec![vec![updates[0].sum.clone(); columns]; rows];
        updates.iter().zip(cells).for_each(|(update, [row, column])| sums[row][column] = update.sum.clone());
        Ok((lines, sums))
    }
}

fn operands(term: &Term, wanted: BinaryOp) -> Option<[&Term; 2]> {
    match term.kind() {
        TermKind::Binary(op, left, right) if *op == wanted => Some([left, right]),
        _ => None,
    }
}

fn half_element(factor: &Term) -> Option<(&Place, Scalar)> {
    let TermKind::Cast(element) = factor.kind() else { return None };
    let TermKind::Load(place) = element.kind() else { return None };
    Some((place, element.dtype.as_scalar().filter(|scalar| scalar.is_half() && factor.dtype == Dtype::F32)?))
}
