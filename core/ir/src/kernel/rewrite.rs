//! The two rewrites that most transformations are made of: substitution, and a change of inames.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result, Span, budget};

use super::{Expr, ExprKind, Iname, Kernel, Origin, Reduction, Statement};

type Replacement<'a> = &'a dyn Fn(&Name) -> Option<Expr>;

/// The set with expressions in place of variables. They must be quasi-affine where the set uses them.
fn substitute_in_set(set: &Set, with: Replacement) -> Result<Set> {
    for name in set.vars() {
        if let Some(expr) = with(&name).filter(|expr| expr.to_aff().is_none()) {
            return Err(Diagnostic::error(
                expr.span,
                format!("`{name}` bounds a loop, so it cannot become `{expr}`, which is not affine"),
            ));
        }
    }
    Ok(set.substitute(&|name| with(name)?.to_aff()))
}

/// An expression of up to this many terms stays as substitution leaves it, in which the steps can be read.
const READABLE_TERMS: u32 = 48;

/// Writes a first iname that substitutions have spelt out at length as `point` has it, with like terms
/// collected. Otherwise steps that undo one another would double its length each time.
fn shortened(kernel: &Kernel, expr: &Expr, point: &[(Name, Expr)]) -> Expr {
    if expr.size().terms <= READABLE_TERMS {
        return expr.clone();
    }
    if let ExprKind::Reduce(reduction) = expr.kind() {
        let point = [point, &reduction.origin.point].concat();
        return expr.map(&mut |child| shortened(kernel, child, &point));
    }
    let short = expr.to_aff().filter(|_| kernel.is_int32_formula(expr)).and_then(|aff| {
        let mut values = point.iter().map(|(_, value)| value);
        values.find(|value| value.size().terms < expr.size().terms && value.to_aff().as_ref() == Some(&aff))
    });
    short.map_or_else(
        || expr.map(&mut |child| shortened(kernel, child, point)),
        |short| kernel.as_iname(short.clone().at(expr.span)),
    )
}

impl Origin {
    fn substitute(&self, with: Replacement) -> Result<Origin> {
        let with = &|name: &Name| Some(with(name)?.untyped());
        let point = self.point.iter().map(|(name, expr)| Ok((*name, expr.substitute(with)?.simplified())));
        Ok(Origin { point: point.collect::<Result<_>>()?, ..*self })
    }
}

impl Expr {
    /// Replaces bare names all at once, also in the domains of reductions; `None` keeps one. Inames that
    /// the expression binds are left alone. An array is renamed if its name is replaced by another.
    pub fn substitute(&self, with: Replacement) -> Result<Expr> {
        budget::check()?;
        let renamed = |array: &Name| with(array).and_then(|new| new.as_var().cloned()).unwrap_or(*array);
        let subscript = |index: &Expr| index.substitute(with).map(Expr::into_subscript);
        let kind = match self.kind() {
            ExprKind::Var(name) => {
                return Ok(
                    with(name).map_or_else(|| self.clone(), |new| new.clone().at(new.span.or(self.span)))
                );
            }
            ExprKind::Index { array, tag, indices } => ExprKind::Index {
                array: renamed(array),
                tag: *tag,
                indices: indices.iter().map(subscript).collect::<Result<_>>()?,
            },
            ExprKind::Linear { array, index } => {
                ExprKind::Linear { array: renamed(array), index: subscript(index)? }
            }
            ExprKind::Reduce(reduction) => {
                let with = &|name: &Name| with(name).filter(|_| !reduction.inames.contains(name));
                ExprKind::Reduce(Reduction {
                    domain: substitute_in_set(&reduction.domain, with)?,
                    args: reduction.args.iter().map(|arg| arg.substitute(with)).collect::<Result<_>>()?,
                    origin: reduction.origin.substitute(with)?,
                    ..reduction.clone()
                })
            }
            ExprKind::SubArray { swept, domain, element } => {
                let with = &|name: &Name| with(name).filter(|_| !swept.contains(name));
                ExprKind::SubArray {
                    swept: swept.clone(),
                    domain: substitute_in_set(domain, with)?,
                    element: element.substitute(with)?,
                }
            }
            _ => return self.try_map(&mut |child| child.substitute(with)),
        };
        Ok(Expr::new(kind, self.span))
    }
}

impl Statement {
    /// [`Expr::substitute`] in its expressions, domain and origin. The list of its inames is not changed.
    pub fn substitute(&mut self, with: Replacement) -> Result<()> {
        for expr in self.exprs_mut() {
            *expr = expr.substitute(with)?;
        }
        self.domain = substitute_in_set(&self.domain, with)?;
        self.origin = self.origin.substitute(with)?;
        Ok(())
    }
}

/// A change of loop variables: splitting, joining, skewing and renaming are each one of these.
#[derive(Clone)]
pub struct Reindexing {
    /// Each old iname, and its value in terms of the new inames and of those that stay.
    pub old: Vec<(Name, Expr)>,
    /// The inames that take their place, outermost first. One that the kernel has already is shared.
    pub new: Vec<Iname>,
    /// What else holds of the new inames, such as `0 <= i_inner < 16`. With it the change must be one to one.
    pub constraints: Set,
    pub span: Span,
}

impl Reindexing {
    /// Refuses a change that gives a reduction or a sub-array the iname of a loop around it.
    fn check_reductions(&self, statement: &Statement) -> Result<()> {
        let is_repeated = |name: &&Name| {
            let binds = |node: &Expr| match node.kind() {
                ExprKind::Reduce(Reduction { inames, .. }) | ExprKind::SubArray { swept: inames, .. } => {
                    inames.contains(name)
                }
                _ => false,
            };
            let is_outer = statement.inames.contains(name);
            let repeats =
                |node: &Expr| binds(node) && (is_outer || node.children().iter().any(|it| it.any(&binds)));
            statement.exprs().any(|expr| expr.any(&repeats))
        };
        let Some(name) = self.new.iter().map(|new| &new.name).find(is_repeated) else { return Ok(()) };
        let message = format!(
            "in `{}`, `{name}` would be both a loop and a reduction or a sweep inside it",
            statement.id
        );
        Err(Diagnostic::error(self.span, message).label(statement.span, "this statement"))
    }

    fn value(&self, name: &Name) -> Option<Expr> {
        self.old.iter().find(|(old, _)| old == name).map(|(_, value)| value.clone())
    }

    fn is_old(&self, name: &Name) -> bool {
        self.old.iter().any(|(old, _)| old == name)
    }

    fn touches(&self, inames: &[Name]) -> bool {
        inames.iter().any(|iname| self.is_old(iname))
    }

    /// The nest with the new inames where the old ones were: one for one if they are as many, else all
    /// at the place of the first.
    fn nest(&self, inames: &[Name]) -> Vec<Name> {
        let mut new = self.new.iter().map(|iname| iname.name);
        let one_for_one = inames.iter().filter(|iname| self.is_old(iname)).count() == self.new.len();
        let mut nest: Vec<Name> = Vec::new();
        for iname in inames {
            let placed: Vec<Name> = match self.is_old(iname) {
                true => new.by_ref().take(if one_for_one { 1 } else { usize::MAX }).collect(),
                false => vec![*iname],
            };
            nest.extend(placed.into_iter().filter(|name| !nest.contains(name)).collect::<Vec<_>>());
        }
        nest
    }

    /// A domain in the new inames, with their constraints. A bound that falls on the edge of a tile is stated
    /// of the tile alone, as `i_outer >= 0` for `16*i_outer + i_inner >= 0`, which keeps projections simple.
    fn constrained(&self, domain: &Set) -> Set {
        let [own] = self.constraints.pieces() else { return domain.and(&self.constraints) };
        let ends = |iname: &Iname| {
            let bounds = own.bounds(&iname.name);
            let constant = |bounds: &[Aff]| bounds.iter().find_map(Aff::as_constant);
            Some((iname.name, constant(&bounds.lower)?, constant(&bounds.upper)?))
        };
        let boxes: Vec<(Name, i64, i64)> = self.new.iter().filter_map(ends).collect();
        let coarsened = |constraint: &Constraint| {
            boxes.iter().fold(constraint.clone(), |constraint, (iname, first, last)| {
                let slope = constraint.aff.coefficient(iname);
                if slope == 0
                    || constraint.is_equality
                    || (constraint.aff.clone() - Aff::var(iname) * slope).mentions(iname)
                {
                    return constraint;
                }
                let at = |value: i64| constraint.substitute(&|name| (name == iname).then(|| value.into()));
                Some(at(*first)).filter(|at_first| *at_first == at(*last)).unwrap_or(constraint)
            })
        };
        domain
            .pieces()
            .iter()
            .map(|piece| piece.constraints().iter().map(coarsened).collect::<Basic>().and(own))
            .collect()
    }

    /// Checks that a statement or reduction whose own inames are `own` can take the change.
    fn check(&self, own: &[Name], around: &[Name], place: Span) -> Result<()> {
        let refuse = |message: String| Err(Diagnostic::error(self.span, message).label(place, "here"));
        if let Some((missing, _)) = self.old.iter().find(|(old, _)| !own.contains(old)) {
            return refuse(format!(
                "these inames change together, but something runs in the others and not in `{missing}`"
            ));
        }
        let in_scope = |name: &Name| own.contains(name) || around.contains(name);
        match self.new.iter().find(|new| in_scope(&new.name) && !self.is_old(&new.name)) {
            Some(new) => refuse(format!("a statement would run in `{}` twice over", new.name)),
            None => Ok(()),
        }
    }

    fn in_binders(&self, expr: &Expr, around: &[Name]) -> Result<Expr> {
        let (ExprKind::Reduce(Reduction { inames, domain, .. })
        | ExprKind::SubArray { swept: inames, domain, .. }) = expr.kind()
        else {
            return expr.try_map(&mut |child| self.in_binders(child, around));
        };
        if !self.touches(inames) {
            return expr.try_map(&mut |child| self.in_binders(child, &[around, inames].concat()));
        }
        self.check(inames, around, expr.span)?;
        let with = &|name: &Name| self.value(name);
        let (inames, domain) = (self.nest(inames), self.constrained(&substitute_in_set(domain, with)?));
        let kind = match expr.try_map(&mut |child| child.substitute(with))?.kind() {
            ExprKind::Reduce(old) => ExprKind::Reduce(Reduction {
                inames,
                domain,
                origin: old.origin.substitute(with)?,
                ..old.clone()
            }),
            ExprKind::SubArray { element, .. } => {
                ExprKind::SubArray { swept: inames, domain, element: element.clone() }
            }
            other => other.clone(),
        };
        Ok(Expr::new(kind, expr.span))
    }

    fn in_statement(&self, statement: &mut Statement) -> Result<()> {
        let around = statement.inames.clone();
        if self.touches(&around) {
            self.check(&around, &[], statement.span)?;
            statement.substitute(&|name| self.value(name))?;
            statement.domain = self.constrained(&statement.domain);
            statement.inames = self.nest(&around);
            return Ok(());
        }
        for expr in statement.exprs_mut() {
            *expr = self.in_binders(expr, &around)?;
        }
        Ok(())
    }
}

impl Kernel {
    /// Applies `change` to the statements that `within` accepts, and to their reductions. Provenance,
    /// nestings and priorities follow. An old iname that nothing uses any more is dropped.
    pub fn reindex(&mut self, change: &Reindexing, within: &dyn Fn(&Statement) -> bool) -> Result<()> {
        let old = change.old.iter().map(|(old, value)| (*old, self.as_iname(value.clone()))).collect();
        let change = &Reindexing { old, ..change.clone() };
        let uses_old: Vec<bool> =
            self.statements.iter().map(|statement| change.touches(&self.all_inames(statement))).collect();
        let chosen: Vec<bool> = self
            .statements
            .iter()
            .zip(&uses_old)
            .map(|(statement, used)| *used && within(statement))
            .collect();
        let everywhere = chosen == uses_old;
        let needed: Vec<Name> = change.old.iter().flat_map(|(_, value)| self.free_names(value)).collect();

        for at in (0..self.statements.len()).filter(|&at| chosen[at]) {
            let mut statement = self.statements[at].clone();
            if !everywhere && !self.rules.is_empty() {
                // The other statements still need the rules as they are.
                for expr in statement.exprs_mut() {
                    *expr = self.expand_chosen_rules(expr, &|rule, _| self.rule_uses(rule, change))?;
                }
            }
            change.in_statement(&mut statement)?;
            change.check_reductions(&statement)?;
            let point = statement.origin.point.clone();
            statement.exprs_mut().for_each(|expr| *expr = shortened(self, expr, &point));
            // A loop cannot depend on one that only a reduction inside it runs.
            let is_outer = change.touches(&self.statements[at].inames);
            let is_bound = |name: &Name| {
                !is_outer
                    && self.all_inames(&statement).contains(name)
                    && statement.exprs().all(|expr| !self.free_names(expr).contains(name))
            };
            let is_missing = |name: &&Name| {
                self.iname(name).is_some()
                    && !statement.inames.contains(name)
                    && change.new.iter().all(|new| new.name != **name)
                    && !is_bound(name)
            };
            if let Some(missing) = needed.iter().find(is_missing) {
                let message = format!(
                    "the new inames depend on `{missing}`, which is not a loop around `{}`",
                    statement.id
                );
                return Err(Diagnostic::error(change.span, message).label(statement.span, "this statement"));
            }
            self.statements[at] = statement;
        }
        if everywhere {
            for rule in &mut self.rules {
                let body = rule
                    .body
                    .substitute(&|name| change.value(name).filter(|_| !rule.parameters.contains(name)))?;
                rule.body = change.in_binders(&body, &[])?;
            }
        }
        self.reorder_inames(change, everywhere)
    }

    fn rule_uses(&self, rule: &super::Rule, change: &Reindexing) -> bool {
        let action = super::Action::Assign { targets: Vec::new(), value: rule.body.clone(), atomic: false };
        let free =
            self.free_names(&rule.body).into_iter().filter(|name| !rule.parameters.contains(name)).collect();
        change.touches(&self.all_inames(&Statement::new(
            rule.name,
            action,
            free,
            Set::universe(),
            super::Role::Written,
            rule.span,
        )))
    }

    fn reorder_inames(&mut self, change: &Reindexing, everywhere: bool) -> Result<()> {
        let nests: Vec<Vec<Name>> =
            self.nestings.iter().filter(|nest| change.touches(nest)).map(|nest| change.nest(nest)).collect();
        self.nestings.retain(|nest| !everywhere || !change.touches(nest));
        self.nestings.extend(nests);
        for old in std::mem::take(&mut self.priorities) {
            let new = change
                .touches(&old.inames)
                .then(|| super::Priority { inames: change.nest(&old.inames), ..old.clone() });
            self.priorities.extend((new.is_none() || !everywhere).then_some(old).into_iter().chain(new));
        }

        let mut spare = None;
        for iname in self.inames.iter_mut().filter(|_| everywhere) {
            if let Some(range) = iname.spare_range.as_mut().filter(|range| change.touches(&range.vars())) {
                *range = substitute_in_set(range, &|name| change.value(name))?.and(&change.constraints);
                spare = spare.or(change.is_old(&iname.name).then(|| range.clone()));
            }
        }
        let place =
            self.inames.iter().position(|iname| change.is_old(&iname.name)).unwrap_or(self.inames.len());
        self.inames.retain(|iname| !everywhere || !change.is_old(&iname.name));
        let new = change.new.iter().filter(|new| self.iname(&new.name).is_none());
        let new: Vec<Iname> = new.map(|new| Iname { spare_range: spare.clone(), ..new.clone() }).collect();
        self.inames.splice(place..place, new);
        Ok(())
    }
}
