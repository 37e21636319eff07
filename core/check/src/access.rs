//! The reads and writes of a statement, as sets of iterations with the cell that each touches.

use base::sets::{Aff, Constraint, Set, Solved, TooHard};
use base::sorting::Sorting;
use base::{Name, budget};
use ir::kernel::{
    BinaryOp, Expr, ExprKind, Former, Kernel, Space, Statement, UnaryOp, Variable, affine_condition,
    piecewise,
};

use crate::model::{Site, within};

/// The most cases into which the indices of one access are split.
const MAX_CASES: usize = 256;

/// One case of one subscript in a statement.
#[derive(Clone)]
pub struct Access {
    pub site: usize,
    pub expr: Expr,
    /// An argument goes by the name that it was made with, so that renaming and reshaping do not show.
    pub variable: Name,
    pub space: Space,
    /// How many subscripts of the same variable come before this one in the statement, and which of its [`parts`] this is.
    pub ordinal: (usize, Option<i64>),
    pub is_write: bool,
    /// The indices as written. One that is not affine is `None`.
    pub indices: Vec<Option<Aff>>,
    /// What tells one cell of `variable` from another: its first indices, the field if fields are
    /// written apart, and whose copy it is.
    pub cell: Vec<Option<Aff>>,
    /// How many entries of `cell` are indices.
    pub rank: usize,
    /// The iterations in which it may happen. A loop bound that is loaded from memory stands in it like a size.
    pub domain: Set,
    /// `domain` for any values of such bounds.
    pub extent: Set,
    /// If it also hangs on conditions that are not affine, `domain` with those as the variables of [`Condition`]s.
    pub guard: Option<Set>,
    /// For suitable data it happens in all of `extent`, at a known cell.
    pub exact: bool,
    pub atomic: bool,
    /// It is the `x` on either side of an update such as `x = x + y`, with this commutative operation.
    pub update: Option<&'static str>,
}

/// A condition that is not affine. In a set it is a variable, positive where the condition holds.
pub struct Condition {
    pub var: Name,
    expr: Expr,
    /// The loops and axes along which its value can change.
    pub varies_with: Vec<Name>,
    reads_data: bool,
}

impl Access {
    pub fn has_known_cell(&self) -> bool {
        self.cell.iter().all(Option::is_some)
    }

    /// Whether some index is one constant here and another there.
    pub fn is_plainly_apart(&self, other: &Access) -> bool {
        let constant = |index: &Option<Aff>| index.as_ref()?.as_constant();
        let mut indices = self.cell.iter().zip(&other.cell).take(self.rank);
        indices.any(|(a, b)| constant(a).zip(constant(b)).is_some_and(|(a, b)| a != b))
    }

    pub fn of_output(
        kernel: &Kernel,
        array: &Variable,
        former: &Former,
        site: &Site,
        at: usize,
    ) -> Vec<Self> {
        let indices: Vec<Option<Aff>> = site.point.iter().map(|(_, index)| Some(index.clone())).collect();
        let of_part = |part: Option<i64>| Access {
            site: at,
            expr: Expr::var(former.name).at(array.span),
            variable: former.name,
            space: Space::Global,
            ordinal: (0, part),
            is_write: false,
            indices: indices.clone(),
            cell: indices.iter().cloned().chain(part.map(|part| Some(part.into()))).collect(),
            rank: indices.len(),
            domain: site.domain.clone(),
            extent: site.domain.clone(),
            guard: None,
            exact: true,
            atomic: false,
            update: None,
        };
        parts(kernel, &array.name, None).into_iter().map(of_part).collect()
    }
}

/// The accesses of a site. `original` is its statement with no scalar spelt out.
pub fn collect(
    kernel: &Kernel,
    original: &Statement,
    site: &Site,
    at: usize,
    conditions: &mut Vec<Condition>,
) -> Solved<Vec<Access>> {
    let statement = &site.statement;
    let mut collector = Collector { kernel, site, at, conditions, subscripts: Vec::new(), found: Vec::new() };
    let mut path = Path { domain: site.domain.clone(), guard: site.domain.clone() };
    let bounds = original.domain.vars().into_iter().filter(|name| !kernel.is_index(name));
    for name in bounds {
        collector.visit(&Expr::var(name).at(statement.span), None, false, &path)?;
    }
    let spelt_out = if original == statement {
        Default::default()
    } else {
        &kernel.reads(original) - &kernel.reads(statement)
    };
    for predicate in &statement.predicates {
        collector.visit(predicate, None, false, &path)?;
        path = collector.branch(&path, predicate, true);
    }
    for name in spelt_out {
        collector.visit(&Expr::var(name).at(statement.span), None, false, &path)?;
    }
    statement.value().into_iter().try_for_each(|value| collector.visit(value, None, false, &path))?;
    statement.targets().iter().try_for_each(|target| collector.visit(target, None, true, &path))?;
    Ok(collector.found)
}

/// Where a part of an expression is evaluated: as [`Access::domain`] and [`Access::guard`].
struct Path {
    domain: Set,
    guard: Set,
}

struct Collector<'a> {
    kernel: &'a Kernel,
    site: &'a Site,
    at: usize,
    conditions: &'a mut Vec<Condition>,
    /// The variable of each subscript so far.
    subscripts: Vec<Name>,
    found: Vec<Access>,
}

impl Collector<'_> {
    fn visit(&mut self, expr: &Expr, field: Option<&Name>, is_write: bool, path: &Path) -> Solved<()> {
        let (condition, branches) = match expr.kind() {
            ExprKind::Field(inner, field) => return self.visit(inner, Some(field), is_write, path),
            ExprKind::If { condition, then, otherwise } => {
                (condition, vec![(then, true), (otherwise, false)])
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                (left, vec![(right, *op == BinaryOp::And)])
            }
            _ => {
                expr.children().into_iter().try_for_each(|child| self.visit(child, None, false, path))?;
                return match expr.variable().and_then(|name| self.kernel.variable(name)) {
                    Some(variable) if !variable.is_value() => self.add(variable, expr, field, is_write, path),
                    _ => Ok(()),
                };
            }
        };
        self.visit(condition, None, false, path)?;
        for (branch, holds) in branches {
            let taken = self.branch(path, condition, holds);
            self.visit(branch, None, false, &taken)?;
        }
        Ok(())
    }

    fn branch(&mut self, path: &Path, condition: &Expr, holds: bool) -> Path {
        let guard = path.guard.and(&self.truth(condition, holds, &path.domain));
        Path { domain: self.kernel.narrowed(&path.domain, condition, holds), guard }
    }

    fn truth(&mut self, condition: &Expr, holds: bool, context: &Set) -> Set {
        if let Some(set) = affine_condition(condition, holds, context, &|name| self.kernel.is_index(name)) {
            return set;
        }
        match condition.kind() {
            ExprKind::Unary(UnaryOp::Not, operand) => self.truth(operand, !holds, context),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (left, right) = (self.truth(left, holds, context), self.truth(right, holds, context));
                if (*op == BinaryOp::And) == holds { left.and(&right) } else { left.or(&right) }
            }
            _ if holds => Constraint::gt(self.condition(condition), 0).into(),
            _ => Constraint::le(self.condition(condition), 0).into(),
        }
    }

    fn condition(&mut self, expr: &Expr) -> Aff {
        if let Some(known) = self.conditions.iter().find(|known| known.expr == *expr) {
            return Aff::var(known.var);
        }
        let names = self.kernel.free_names(expr);
        let writers =
            self.kernel.statements.iter().filter(|writer| names.iter().any(|name| writer.writes(name)));
        let varies_with = writers.flat_map(|writer| &writer.inames).chain(&names).cloned().collect();
        let reads_data = names.iter().any(|name| !self.kernel.is_index(name));
        let var = Name::new(format!("?{}", self.conditions.len()));
        self.conditions.push(Condition { var, expr: expr.clone(), varies_with, reads_data });
        Aff::var(var)
    }

    fn add(
        &mut self,
        variable: &Variable,
        expr: &Expr,
        field: Option<&Name>,
        is_write: bool,
        path: &Path,
    ) -> Solved<()> {
        let (kernel, statement) = (self.kernel, &self.site.statement);
        if !budget::affords(self.subscripts.len() / 4 + kernel.statements.len()) {
            return Err(TooHard);
        }
        let ordinal = self.subscripts.iter().filter(|name| **name == variable.name).count();
        self.subscripts.push(variable.name);
        let conditions = || self.conditions.iter().filter(|condition| path.guard.mentions(&condition.var));
        let is_target = is_write || statement.targets().contains(expr);
        let update = statement.value().filter(|_| is_target).and_then(|value| update_of(expr, value));
        let mut bounds = path.domain.vars();
        // A fixed parameter lives on in the assumptions alone, and is no data.
        bounds.retain(|name| !kernel.is_index(name) && !kernel.assumptions.mentions(name));
        let (parts, copy) = (parts(kernel, &variable.name, field), self.copy(variable.space()));

        for (case, indices) in cases(kernel, variable, expr, &path.domain)? {
            for (name, case, first_indices) in identities(kernel, variable, &case, &indices) {
                let domain = path.domain.and(&case);
                let extent = domain.project_out(&bounds)?;
                let is_known = bounds.is_empty() && first_indices.iter().all(Option::is_some);
                budget::hold(parts.len() * (256 + 64 * (indices.len() + copy.len())));
                self.found.extend(parts.iter().map(|part| {
                    Access {
                        site: self.at,
                        expr: expr.clone().at(expr.span.or(statement.span)),
                        variable: name,
                        space: variable.space(),
                        ordinal: (ordinal, *part),
                        is_write,
                        indices: indices.clone(),
                        cell: first_indices
                            .iter()
                            .cloned()
                            .chain(part.map(Aff::from).into_iter().chain(copy.clone()).map(Some))
                            .collect(),
                        rank: first_indices.len(),
                        domain: domain.clone(),
                        extent: extent.clone(),
                        guard: conditions().next().map(|_| path.guard.and(&case)),
                        exact: is_known && conditions().all(|condition| condition.reads_data),
                        atomic: is_target && statement.is_atomic(),
                        update,
                    }
                }));
            }
        }
        Ok(())
    }

    /// Whose copy of a variable the site uses: the launch, then the work-group, then the work-item.
    fn copy(&self, space: Space) -> Vec<Aff> {
        let place = &self.site.place;
        let items = match space {
            Space::Global => return Vec::new(),
            Space::Local => &[][..],
            Space::Private => &place.items,
        };
        let owners = place.hosts().iter().map(|host| &host.iname).chain(&place.groups).chain(items);
        [Aff::from(place.launch as i64)].into_iter().chain(owners.map(Aff::var)).collect()
    }
}

type Indices = Vec<Option<Aff>>;

/// The indices of an element, case by case.
fn cases(kernel: &Kernel, variable: &Variable, element: &Expr, domain: &Set) -> Solved<Vec<(Set, Indices)>> {
    let indices = element.children();
    if indices.len() != variable.axes.len() {
        return Ok(vec![(Set::universe(), vec![None; variable.axes.len()])]);
    }
    let mut cases = vec![(Set::universe(), Vec::new())];
    for index in indices {
        let pieces: Vec<(Set, Option<Aff>)> = match piecewise(index, domain, &|name| kernel.is_index(name)) {
            Some(pieces) => pieces.into_iter().map(|(case, value)| (case, Some(value))).collect(),
            None => vec![(Set::universe(), None)],
        };
        if cases.len() * pieces.len() > MAX_CASES {
            return Err(TooHard);
        }
        let extended = cases.iter().flat_map(|(case, known): &(Set, Indices)| {
            pieces
                .iter()
                .map(move |(piece, value)| (case.and(piece), [known, std::slice::from_ref(value)].concat()))
        });
        cases = extended.collect();
    }
    Ok(cases)
}

/// What an element was called when the kernel was made, and in which part of `case`.
fn identities(
    kernel: &Kernel,
    variable: &Variable,
    case: &Set,
    indices: &Indices,
) -> Vec<(Name, Set, Indices)> {
    if variable.former.is_empty() || variable.temporary().is_some() {
        return vec![(variable.name, case.clone(), indices.clone())];
    }
    let axes: Vec<Name> = (0..indices.len()).map(Former::axis).collect();
    let first_index = |formula: &Expr| {
        let formula = formula.to_aff()?;
        let is_known =
            axes.iter().zip(indices).all(|(axis, index)| index.is_some() || !formula.mentions(axis));
        is_known
            .then(|| formula.substitute(&|name| indices[axes.iter().position(|axis| axis == name)?].clone()))
    };
    let identity = |former: &Former| {
        let first: Indices = former.indices.iter().map(first_index).collect();
        let case = match variable.former.len() {
            1 => case.clone(),
            _ => case.and(&within(kernel, first.iter().map(Option::as_ref), &former.shape).into()),
        };
        (former.name, case, first)
    };
    variable.former.iter().map(identity).collect()
}

/// The parts of an element that an access to `field`, or to all of it, touches. Each field that is
/// written on its own is a part, and part -1 is the rest. Where there is no such field, the one part is `None`.
fn parts(kernel: &Kernel, variable: &Name, field: Option<&Name>) -> Vec<Option<i64>> {
    let targets = kernel.statements.iter().flat_map(Statement::targets);
    let mut written: Vec<&Name> =
        targets.filter(|t| t.variable() == Some(variable)).filter_map(field_of).collect();
    written.order_by(Ord::cmp);
    written.dedup();
    match field {
        _ if written.is_empty() => vec![None],
        Some(field) => vec![Some(written.binary_search(&field).map_or(-1, |at| at as i64))],
        None => (-1..written.len() as i64).map(Some).collect(),
    }
}

fn field_of(target: &Expr) -> Option<&Name> {
    let ExprKind::Field(inner, field) = target.kind() else { return None };
    field_of(inner).or(Some(field))
}

/// The operation by which `value` updates `target`, if such updates may run in any order.
fn update_of(target: &Expr, value: &Expr) -> Option<&'static str> {
    let (operation, either_side) = match value.kind() {
        ExprKind::Binary(op, ..) => match op {
            BinaryOp::Add | BinaryOp::Sub => ("sum", *op == BinaryOp::Add),
            BinaryOp::Mul => ("product", true),
            BinaryOp::BitAnd => ("&", true),
            BinaryOp::BitOr => ("|", true),
            BinaryOp::BitXor => ("^", true),
            _ => return None,
        },
        ExprKind::Call { function, .. } => match function.as_str() {
            "min" | "minimum" | "fmin" => ("min", true),
            "max" | "maximum" | "fmax" => ("max", true),
            _ => return None,
        },
        _ => return None,
    };
    let uses_target = |operand: &Expr| operand.any(&|node| node == target);
    let operand = match value.children()[..] {
        [left, right] if !uses_target(right) => left,
        [left, right] if either_side && !uses_target(left) => right,
        _ => return None,
    };
    (operand == target || update_of(target, operand) == Some(operation)).then_some(operation)
}
