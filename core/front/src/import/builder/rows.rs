//! Flat subscripts such as `a[i*n + j]`, which are affine once the array has axes.

use std::collections::BTreeMap;

use base::sets::{Aff, Basic};
use base::{Name, budget};
use ir::kernel::{BinaryOp, Expr, ExprKind, UnaryOp, piecewise};

use super::NestBuilder;
use super::facts::within;
use crate::import::nest::{Construct, ConstructKind};

/// The most axes that are found in one flat array.
const MAX_AXES: usize = 5;

/// Changes the subscripts of an element of the named array, given what is known where it stands.
type Visitor<'a> = &'a mut dyn FnMut(Name, &mut Vec<Expr>, &Basic);

/// A subscript, and what is known where it stands.
type Subscript = (Expr, Basic);

/// The length of a row: a size and a constant.
#[derive(Clone, Copy, PartialEq)]
struct Pitch(Name, i64);

/// Terms, each a coefficient and its factors.
type Products = Vec<(i64, Vec<Expr>)>;

impl NestBuilder {
    /// Gives axes to each flat array in which every subscript is proved to stay in its row. Says which those are.
    pub(super) fn find_rows(&mut self, body: &mut [Construct]) -> Vec<Name> {
        let mut flat = BTreeMap::<Name, Vec<Subscript>>::new();
        self.visit_block(body, &self.assumed, &mut |array, indices, known| {
            if let [only] = &indices[..] {
                flat.entry(array).or_default().push((only.clone(), known.clone()));
            }
        });
        let mut split = BTreeMap::new();
        for (array, subscripts) in flat {
            let Some((pitches, indices)) = self.axes(&subscripts, MAX_AXES) else { continue };
            let lengths =
                pitches.iter().map(|Pitch(size, extra)| Some(Expr::from(&(Aff::var(size) + *extra))));
            let symbols = self.symbols.iter_mut().filter(|symbol| symbol.name == array);
            symbols
                .for_each(|symbol| symbol.shape = Some([None].into_iter().chain(lengths.clone()).collect()));
            split.insert(array, indices.into_iter());
        }
        self.visit_block(body, &self.assumed, &mut |array, indices, _| {
            if let Some(axes) = split.get_mut(&array).and_then(Iterator::next) {
                *indices = axes;
            }
        });
        split.into_keys().collect()
    }

    /// How many subscripts are not affine, and how many bounds.
    pub(super) fn irregularities(&self, body: &mut [Construct]) -> usize {
        let mut count = self.held.len();
        self.visit_block(body, &self.assumed, &mut |_, indices, known| {
            count +=
                indices.iter().filter(|index| !self.is_index(index) || !self.is_plain(index, known)).count();
        });
        count + self.doubts
    }

    fn is_plain(&self, index: &Expr, known: &Basic) -> bool {
        !self.is_index(index) || piecewise(index, &known.clone().into(), &|_| true).is_some()
    }

    /// The lengths of all axes but the first, and each subscript as indices. `None` if no size gives them rows.
    fn axes(&self, subscripts: &[Subscript], most: usize) -> Option<(Vec<Pitch>, Vec<Vec<Expr>>)> {
        self.pitches(subscripts).into_iter().filter(|_| most > 1).find_map(|pitch| {
            let parts = subscripts.iter().map(|(index, known)| self.divide(index, pitch, known));
            let (rows, columns): (Vec<Subscript>, Vec<Expr>) = parts.collect::<Option<_>>()?;
            let (mut pitches, mut indices) = self.axes(&rows, most - 1).or_else(|| {
                let is_plain = rows.iter().all(|(row, known)| self.is_plain(row, known));
                is_plain.then(|| (Vec::new(), rows.iter().map(|(row, _)| vec![row.clone()]).collect()))
            })?;
            pitches.push(pitch);
            indices.iter_mut().zip(columns).for_each(|(indices, column)| indices.push(column));
            Some((pitches, indices))
        })
    }

    /// Those that multiply something other than a constant in these subscripts.
    fn pitches(&self, subscripts: &[Subscript]) -> Vec<Pitch> {
        let pitch = |factor: &Expr| {
            let aff = factor.to_aff()?;
            let size = *(aff.clone() - aff.constant()).as_var()?;
            let is_size = self.indices.contains_key(&size) && self.is_parameter(&size);
            is_size.then_some(Pitch(size, aff.constant()))
        };
        let mut found = Vec::new();
        for (index, _) in subscripts {
            index.walk(&mut |part| {
                let ExprKind::Binary(BinaryOp::Mul, left, right) = part.kind() else { return };
                for (factor, other) in [(left, right), (right, left)] {
                    let new = pitch(factor).filter(|it| other.as_int().is_none() && !found.contains(it));
                    found.extend(new);
                }
            });
        }
        found
    }

    /// The row and the column of a flat subscript.
    fn divide(&self, index: &Expr, Pitch(size, extra): Pitch, known: &Basic) -> Option<(Subscript, Expr)> {
        let (pitch, length) = (Expr::var("pitch."), Expr::from(&(Aff::var(size) + extra)));
        let (mut row, mut column) = (Products::new(), Products::new());
        for (coefficient, mut factors) in products(index, size, &(pitch.clone() - Expr::int(extra)))? {
            match factors.iter().position(|factor| *factor == pitch) {
                Some(at) => {
                    factors.remove(at);
                    factors.iter_mut().filter(|it| **it == pitch).for_each(|it| *it = length.clone());
                    row.push((coefficient, factors));
                }
                None => column.push((coefficient, factors)),
            }
        }
        // A column such as `n - 1 - j` has just given a whole row away.
        [0, -1, 1].into_iter().find_map(|carry| {
            let column = sum([&column[..], &[(-carry, vec![length.clone()])]].concat());
            let is_never = |op, bound: &Expr| {
                let outside = self.exactly(known, &Expr::binary(op, column.clone(), bound.clone()), true);
                outside.is_some_and(|set| set.and(&known.clone().into()).is_empty() == Ok(true))
            };
            let fits = is_never(BinaryOp::Lt, &Expr::int(0)) && is_never(BinaryOp::Ge, &length);
            fits.then(|| {
                (
                    (sum([&row[..], &[(carry, Vec::new())]].concat()).at(index.span), known.clone()),
                    column.at(index.span),
                )
            })
        })
    }

    pub(super) fn visit_block(&self, block: &mut [Construct], known: &Basic, visit: Visitor) {
        for Construct { kind, .. } in block {
            match kind {
                ConstructKind::Loop { domain, body, .. } => {
                    self.visit_block(body, &within(known, domain), visit)
                }
                ConstructKind::Branch { condition, then, otherwise } => {
                    self.visit_block(then, &self.narrowed(known, condition, true), visit);
                    self.visit_block(otherwise, &self.narrowed(known, condition, false), visit);
                }
                _ => {
                    kind.exprs_mut().into_iter().for_each(|expr| *expr = self.visit_expr(expr, known, visit))
                }
            }
        }
    }

    fn visit_expr(&self, expr: &Expr, known: &Basic, visit: Visitor) -> Expr {
        let mut guarded = |part: &Expr, condition: &Expr, holds| {
            self.visit_expr(part, &self.narrowed(known, condition, holds), visit)
        };
        let always = &ExprKind::Bool(true).into();
        match expr.kind() {
            _ if self.is_index(expr) => expr.clone(),
            ExprKind::If { condition, then, otherwise } => Expr::select(
                guarded(condition, always, true),
                guarded(then, condition, true),
                guarded(otherwise, condition, false),
            ),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                Expr::binary(*op, guarded(left, always, true), guarded(right, left, *op == BinaryOp::And))
            }
            ExprKind::Index { array, indices, .. } => {
                let mut indices = indices.iter().map(|index| self.visit_expr(index, known, visit)).collect();
                visit(*array, &mut indices, known);
                Expr::element(*array, indices).at(expr.span)
            }
            _ => expr.map(&mut |child| self.visit_expr(child, known, visit)),
        }
    }
}

/// An index multiplied out, with `value` in the place of `size`. `None` if that overflows.
fn products(index: &Expr, size: Name, value: &Expr) -> Option<Products> {
    let of = |part| products(part, size, value);
    let negated =
        |terms: Products| terms.into_iter().map(|(it, factors)| Some((it.checked_neg()?, factors))).collect();
    match index.kind() {
        ExprKind::Int(_) => {
            Some(Vec::from_iter(Some((index.as_int()?, Vec::new())).filter(|(it, _)| *it != 0)))
        }
        ExprKind::Var(name) if *name == size => of(value),
        ExprKind::Unary(UnaryOp::Neg, operand) => negated(of(operand)?),
        ExprKind::Binary(BinaryOp::Add, left, right) => Some([of(left)?, of(right)?].concat()),
        ExprKind::Binary(BinaryOp::Sub, left, right) => Some([of(left)?, negated(of(right)?)?].concat()),
        ExprKind::Binary(BinaryOp::Mul, left, right) => {
            let (left, right) = (of(left)?, of(right)?);
            budget::hold(64 * left.len().saturating_mul(right.len()).min(1 << 24));
            budget::check().ok()?;
            let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
            pairs
                .map(|((a, these), (b, those))| Some((a.checked_mul(*b)?, [&these[..], those].concat())))
                .collect()
        }
        _ => Some(vec![(1, vec![index.clone()])]),
    }
}

/// Like terms are collected, so that those that cancel leave no product behind.
fn sum(terms: Products) -> Expr {
    let (mut affine, mut others) = (Aff::default(), Vec::<(i64, Expr)>::new());
    for (coefficient, factors) in &terms {
        let product = factors.iter().cloned().reduce(|a, b| a * b).unwrap_or_else(|| Expr::int(1));
        match (product.to_aff(), others.iter_mut().find(|(_, other)| *other == product)) {
            (Some(aff), _) => affine = affine + aff * *coefficient,
            (None, Some((total, _))) => *total = total.saturating_add(*coefficient),
            (None, None) => others.push((*coefficient, product)),
        }
    }
    let scaled =
        |(coefficient, product)| if coefficient == 1 { product } else { Expr::int(coefficient) * product };
    let rest = (affine != Aff::default()).then(|| Expr::from(&affine));
    let parts = others.into_iter().filter(|(coefficient, _)| *coefficient != 0).map(scaled).chain(rest);
    parts.reduce(|a, b| a + b).unwrap_or_else(|| Expr::int(0))
}
