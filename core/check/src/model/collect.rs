//! Finding the reads and writes of a site.

use base::Name;
use base::budget::{self, Held};
use base::sets::{Aff, Basic, Constraint, Set, Solved, TooHard};
use ir::kernel::{
    BinaryOp, Dtype, Expr, ExprKind, Former, Kernel, Space, UnaryOp, Variable, affine_condition, piecewise,
};
use ir::typed;

use super::access::DataCondition;
use super::fields::{Fields, position};
use super::flat::{self, Radices};
use super::wrapping::is_plain;
use super::{CellAccess, Indices, Model, Site, foregone};

/// The most cases into which the indices of one access are split.
pub(super) const MAX_CASES: usize = 256;

impl Model {
    /// The accesses of the site that is to be added next.
    pub(super) fn collect(&mut self, site: &Site) -> Solved<Vec<CellAccess>> {
        let Self { scheduled, fields, radices, conditions, held, .. } = self;
        let (kernel, statement, at) = (&scheduled.kernel, &site.statement, self.sites.len());
        let (subscripts, found) = Default::default();
        let mut collector =
            Collector { kernel, fields, radices, site, at, conditions, held, subscripts, found };
        let mut path = Path { domain: site.domain.clone(), guard: site.domain.clone() };
        let bounds = statement.domain.vars().into_iter().filter(|name| !kernel.is_index(name));
        for name in bounds {
            collector.visit(&Expr::var(name).at(statement.span), None, false, &path)?;
        }
        for predicate in &statement.predicates {
            collector.visit(predicate, None, false, &path)?;
            path = collector.branch(&path, predicate, true);
        }
        statement.value().into_iter().try_for_each(|value| collector.visit(value, None, false, &path))?;
        statement.targets().iter().try_for_each(|target| collector.visit(target, None, true, &path))?;
        Ok(collector.found)
    }
}

/// Where a part of an expression is evaluated: as [`CellAccess::domain`] and [`CellAccess::guard`].
struct Path {
    domain: Set,
    guard: Set,
}

struct Collector<'a> {
    kernel: &'a Kernel,
    fields: &'a Fields,
    radices: &'a mut Radices,
    site: &'a Site,
    at: usize,
    conditions: &'a mut Vec<DataCondition>,
    held: &'a mut Held,
    /// The variable of each subscript so far.
    subscripts: Vec<Name>,
    found: Vec<CellAccess>,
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
        let [domain, guard] = self.truth(condition, holds, &path.domain);
        Path { domain: path.domain.and(&domain), guard: path.guard.and(&guard) }
    }

    /// Where a condition may have this truth value, and the same with a variable for each part that is not affine.
    fn truth(&mut self, condition: &Expr, holds: bool, context: &Set) -> [Set; 2] {
        let (kernel, spelling) = (self.kernel, &self.site.spelling);
        let set = affine_condition(&spelling.of(condition), holds, context, &|name| kernel.is_index(name));
        if let Some(set) = set.filter(|_| is_plain(kernel, condition, &Dtype::BOOL, spelling, context)) {
            return [set.clone(), set];
        }
        match condition.kind() {
            ExprKind::Unary(UnaryOp::Not, operand) => self.truth(operand, !holds, context),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (left, right) = (self.truth(left, holds, context), self.truth(right, holds, context));
                let join = if (*op == BinaryOp::And) == holds { Set::and } else { Set::or };
                [0, 1].map(|at| join(&left[at], &right[at]))
            }
            _ if let Some(truth) =
                typed::term_of(kernel, condition, &Dtype::BOOL).ok().as_ref().and_then(foregone) =>
            {
                [(); 2].map(|()| if truth == holds { Set::universe() } else { Set::empty() })
            }
            _ => {
                let relation = if holds { Constraint::gt } else { Constraint::le };
                [Set::universe(), relation(self.condition(&spelling.of(condition)), 0).into()]
            }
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
        self.conditions.push(DataCondition { var, expr: expr.clone(), varies_with, reads_data });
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
        if !budget::affords(self.subscripts.len() / 4 + 1) {
            return Err(TooHard);
        }
        let number = self.subscripts.len();
        let ordinal = self.subscripts.iter().filter(|name| **name == variable.name).count();
        self.subscripts.push(variable.name);
        let conditions = || self.conditions.iter().filter(|condition| path.guard.mentions(&condition.var));
        let is_target = is_write || statement.targets().contains(expr);
        // The target before the last is private, and only takes the old value.
        let is_updated = statement.is_atomic()
            && statement.targets().last().and_then(Expr::variable) == Some(&variable.name);
        let update = self.site.update.as_ref().filter(|_| is_target).map(|update| update.operator);
        let bounds = data_in(kernel, &path.domain);
        let (parts, copy) = (
            self.fields.parts(&variable.name, field.and_then(|it| position(variable, it))),
            self.copy(variable.space()),
        );

        // For an index that wraps stands the element itself, which is data.
        let spelt = expr.map(&mut |index| match is_plain(
            kernel,
            index,
            &Dtype::I32,
            &self.site.spelling,
            &path.domain,
        ) {
            true => self.site.spelling.of(index),
            false => expr.clone(),
        });
        let radices = self.radices.of(kernel, variable);

        for (case, indices) in cases(kernel, variable, &spelt, &path.domain)? {
            for (name, case, first_indices) in match radices {
                [] => identities(kernel, variable, [&path.domain, &case], &indices)?,
                _ => flat::cells(kernel, variable, &spelt, radices, [&path.domain, &case]),
            } {
                let domain = path.domain.and(&case);
                let extent = domain.project_out(&bounds)?;
                let is_known = bounds.is_empty() && first_indices.iter().all(Option::is_some);
                self.held.grow(parts.len() * (256 + 64 * (indices.len() + copy.len())));
                self.found.extend(parts.iter().map(|part| {
                    CellAccess {
                        site: self.at,
                        expr: expr.clone().at(expr.span.or(statement.span)),
                        variable: name,
                        space: variable.space(),
                        number,
                        ordinal: (ordinal, *part),
                        is_write,
                        indices: indices.clone(),
                        cell: first_indices
                            .iter()
                            .cloned()
                            .chain(part.map(Aff::from).into_iter().chain(copy.clone()).map(Some))
                            .collect(),
                        rank: first_indices.len(),
                        radices: radices.to_vec(),
                        domain: domain.clone(),
                        extent: extent.clone(),
                        guard: conditions().next().map(|_| path.guard.and(&case)),
                        exact: is_known && conditions().all(|condition| condition.reads_data),
                        atomic: is_target && is_updated,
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

/// The indices of an element, case by case.
fn cases(kernel: &Kernel, variable: &Variable, element: &Expr, domain: &Set) -> Solved<Vec<(Set, Indices)>> {
    let indices = element.children();
    if indices.len() != variable.axes.len()
        || !is_line(variable) && matches!(element.kind(), ExprKind::Linear { .. })
    {
        return Ok(vec![(Set::universe(), vec![None; variable.axes.len()])]);
    }
    by_cases(kernel, indices.into_iter().map(|index| Some(index.clone())), domain)
}

/// Some integers, case by case.
fn by_cases(
    kernel: &Kernel,
    exprs: impl Iterator<Item = Option<Expr>>,
    domain: &Set,
) -> Solved<Vec<(Set, Indices)>> {
    let mut cases = vec![(Set::universe(), Vec::new())];
    for expr in exprs {
        let pieces: Vec<(Set, Option<Aff>)> =
            match expr.and_then(|expr| piecewise(&expr, domain, &|name| kernel.is_index(name))) {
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

/// Whether an offset into the variable's memory is its one index.
pub(super) fn is_line(variable: &Variable) -> bool {
    variable.offset.is_none() && variable.strides().is_some_and(|it| it.strides == [Expr::int(1)])
}

/// What an element was called when the kernel was made, and in which part of `case`.
fn identities(
    kernel: &Kernel,
    variable: &Variable,
    [domain, case]: [&Set; 2],
    indices: &Indices,
) -> Solved<Vec<(Name, Set, Indices)>> {
    if variable.former.is_empty() || variable.temporary().is_some() {
        return Ok(vec![(variable.name, case.clone(), indices.clone())]);
    }
    let axes: Vec<Name> = (0..indices.len()).map(Former::axis).collect();
    let index = |name: &Name| indices[axes.iter().position(|axis| axis == name)?].as_ref().map(Expr::from);
    let (domain, is_shared, mut found) = (domain.and(case), variable.former.len() > 1, Vec::new());
    for former in &variable.former {
        // An axis whose index is not known stays in the formula, which is then not known either.
        let formulas = former.indices.iter().map(|formula| formula.substitute(&index).ok());
        let lengths = former.shape.iter().filter(|_| is_shared).cloned();
        for (part, mut first) in by_cases(kernel, formulas.chain(lengths), &domain)? {
            let (lengths, mut part) = (first.split_off(former.indices.len()), case.and(&part));
            if is_shared {
                part = part.and(&within(first.iter().map(Option::as_ref), lengths).into());
            }
            if !is_shared || Set::overlap(&[&domain, &part])? {
                found.push((former.name, part, first));
            }
        }
    }
    // An element that is in none of the parts is out of bounds, which must not go unseen.
    if is_shared {
        let rest = found.iter().try_fold(domain, |rest, (_, part, _)| rest.subtract(part))?;
        let Former { name, indices, .. } = &variable.former[0];
        found.extend(
            (found.is_empty() || !rest.pieces().is_empty()).then(|| (*name, rest, vec![None; indices.len()])),
        );
    }
    Ok(found)
}

/// The loop bounds in a domain that are loaded from memory.
pub fn data_in(kernel: &Kernel, domain: &Set) -> Vec<Name> {
    let mut bounds = domain.vars();
    // A fixed parameter lives on in the assumptions alone, and is no data.
    bounds.retain(|name| !kernel.is_index(name) && !kernel.assumptions.mentions(name));
    bounds
}

/// Where the known indices lie within the known lengths.
pub fn within<'a>(
    indices: impl Iterator<Item = Option<&'a Aff>>,
    lengths: impl IntoIterator<Item = Option<Aff>>,
) -> Basic {
    let known = indices.zip(lengths).filter_map(|(index, length)| Some((index?, length)));
    let bounds = |(index, length): (&Aff, Option<Aff>)| {
        [Some(Constraint::ge(index, 0)), length.map(|length| Constraint::lt(index, length))]
    };
    known.flat_map(bounds).flatten().collect()
}
