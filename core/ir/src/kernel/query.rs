//! Questions about a kernel.

use std::collections::BTreeSet;

use base::sets::{Set, Solved};
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span, budget};

use super::{Expr, ExprKind, Iname, Kernel, Reduction, Rule, Statement, Tag, Variable, affine_condition};

/// One place where a statement touches a variable, with rules expanded.
#[derive(Clone, Debug)]
pub struct Access {
    pub variable: Name,
    /// A `Var`, `Index` or `Linear`.
    pub expr: Expr,
    pub is_write: bool,
    /// The statement's inames, then those of the reductions and sub-arrays around the access.
    pub inames: Vec<Name>,
    /// The iterations in which it may happen: the domains of those, and the affine conditions around it.
    pub domain: Set,
}

impl Kernel {
    pub fn iname(&self, name: &Name) -> Option<&Iname> {
        self.inames.named(name)
    }
    pub fn iname_mut(&mut self, name: &Name) -> Option<&mut Iname> {
        self.inames.named_mut(name)
    }
    pub fn variable(&self, name: &Name) -> Option<&Variable> {
        self.variables.named(name)
    }
    pub fn variable_mut(&mut self, name: &Name) -> Option<&mut Variable> {
        self.variables.named_mut(name)
    }
    pub fn statement(&self, id: &Name) -> Option<&Statement> {
        self.statements.named(id)
    }
    pub fn rule(&self, name: &Name) -> Option<&Rule> {
        self.rules.named(name)
    }
    pub fn tag(&self, iname: &Name) -> Tag {
        self.iname(iname).map_or(Tag::None, |iname| iname.tag)
    }

    /// The iname that a script names at `span`, or an error with a suggestion.
    pub fn find_iname(&self, name: &Name, span: Span) -> Result<&Iname> {
        self.iname(name).ok_or_else(|| {
            Diagnostic::unknown(span, "iname", name, self.inames.iter().map(|iname| &iname.name))
        })
    }

    /// The variable that a script names at `span`, or an error with a suggestion.
    pub fn find_variable(&self, name: &Name, span: Span) -> Result<&Variable> {
        let known = self.variables.iter().map(|variable| &variable.name);
        self.variable(name).ok_or_else(|| Diagnostic::unknown(span, "variable", name, known))
    }

    /// Whether an iname, variable or rule has this name.
    pub fn has_name(&self, name: &Name) -> bool {
        self.iname(name).is_some() || self.variable(name).is_some() || self.rule(name).is_some()
    }

    /// Whether nothing new may have this name. A size that has been fixed keeps its own, for the assumptions.
    pub fn is_taken(&self, name: &Name) -> bool {
        self.has_name(name) || self.assumptions.mentions(name)
    }

    pub fn fresh_name(&self, base: &str) -> Name {
        Name::fresh(base, |name| self.is_taken(name))
    }

    /// An id that no statement has, or had as its root.
    pub fn fresh_id(&self, base: &str) -> Name {
        Name::fresh(base, |id| {
            budget::affords(self.statements.len() / 4)
                && self.statements.iter().any(|statement| statement.id == *id || statement.origin.root == *id)
        })
    }

    /// Whether the name is an iname or a value argument that may be an integer, and so may stand in a set.
    pub fn is_index(&self, name: &Name) -> bool {
        let may_be_integer = |variable: &Variable| variable.dtype.is_none() || variable.is_integer();
        self.iname(name).is_some()
            || self.variable(name).is_some_and(|variable| variable.is_value() && may_be_integer(variable))
    }

    /// Every name that `expr` uses, through rules and the domains of reductions, except the inames that it binds.
    pub fn free_names(&self, expr: &Expr) -> BTreeSet<Name> {
        let mut names = BTreeSet::new();
        self.collect_names(expr, &mut Vec::new(), &mut Vec::new(), &mut names);
        names
    }

    fn collect_names(
        &self,
        expr: &Expr,
        bound: &mut Vec<Name>,
        seen: &mut Vec<Name>,
        names: &mut BTreeSet<Name>,
    ) {
        let depth = bound.len();
        match expr.kind() {
            ExprKind::Var(name)
            | ExprKind::Index { array: name, .. }
            | ExprKind::Linear { array: name, .. }
                if !bound.contains(name) =>
            {
                names.insert(*name);
            }
            ExprKind::Reduce(Reduction { inames, domain, .. })
            | ExprKind::SubArray { swept: inames, domain, .. } => {
                bound.extend_from_slice(inames);
                names.extend(domain.vars().into_iter().filter(|name| !bound.contains(name)));
            }
            ExprKind::Call { function, .. } if !seen.contains(function) => {
                if let Some(rule) = self.rule(function) {
                    // A rule is read once at each depth of binding, which keeps chains of rules linear.
                    let mut inner = [bound.as_slice(), &rule.parameters].concat();
                    seen.push(*function);
                    self.collect_names(&rule.body, &mut inner, seen, names);
                }
            }
            _ => {}
        }
        let mut inner_seen = (bound.len() > depth).then(|| seen.clone());
        for child in expr.children() {
            self.collect_names(child, bound, inner_seen.as_mut().unwrap_or(seen), names);
        }
        bound.truncate(depth);
    }

    /// The variables that a statement reads: in its value, predicates, subscripts and loop bounds.
    pub fn reads(&self, statement: &Statement) -> BTreeSet<Name> {
        let mut read: Vec<&Expr> = statement.predicates.iter().chain(statement.value()).collect();
        for target in statement.targets() {
            read.extend(element_of(target).children());
        }
        let names = read.into_iter().flat_map(|expr| self.free_names(expr)).chain(statement.domain.vars());
        names.filter(|name| self.variable(name).is_some()).gather()
    }

    /// The statement's inames, then those of its reductions and sub-arrays, through rules.
    pub fn all_inames(&self, statement: &Statement) -> Vec<Name> {
        let mut inames = statement.inames.clone();
        let mut pending: Vec<&Expr> = statement.exprs().collect();
        let mut seen = Vec::new();
        while let Some(expr) = pending.pop() {
            expr.walk(&mut |node| match node.kind() {
                ExprKind::Reduce(Reduction { inames: bound, .. })
                | ExprKind::SubArray { swept: bound, .. } => {
                    let new: Vec<Name> =
                        bound.iter().filter(|iname| !inames.contains(iname)).cloned().collect();
                    inames.extend(new);
                }
                ExprKind::Call { function, .. } if !seen.contains(&function) => {
                    seen.push(function);
                    pending.extend(self.rule(function).map(|rule| &rule.body));
                }
                _ => {}
            });
        }
        inames
    }

    /// Every access of a statement to an array or a temporary, reads first.
    pub fn accesses(&self, statement: &Statement) -> Result<Vec<Access>> {
        budget::check()?;
        let mut found = Vec::new();
        let (inames, mut domain) = (&statement.inames, statement.domain.clone());
        for predicate in &statement.predicates {
            let predicate = self.expand_rules(predicate)?;
            self.collect_accesses(&predicate, false, inames, &domain, &mut found);
            domain = self.narrowed(&domain, &predicate, true);
        }
        if let Some(value) = statement.value() {
            self.collect_accesses(&self.expand_rules(value)?, false, inames, &domain, &mut found);
        }
        for target in statement.targets() {
            self.collect_accesses(&self.expand_rules(target)?, true, inames, &domain, &mut found);
        }
        Ok(found)
    }

    /// The part of `domain` where `condition` may have the truth value `holds`.
    pub fn narrowed(&self, domain: &Set, condition: &Expr, holds: bool) -> Set {
        if let Some(set) = affine_condition(condition, holds, domain, &|name| self.is_index(name)) {
            return domain.and(&set);
        }
        match (condition.kind(), holds) {
            (ExprKind::Unary(super::UnaryOp::Not, operand), _) => self.narrowed(domain, operand, !holds),
            (ExprKind::Binary(super::BinaryOp::And, left, right), true)
            | (ExprKind::Binary(super::BinaryOp::Or, left, right), false) => {
                self.narrowed(&self.narrowed(domain, left, holds), right, holds)
            }
            _ => domain.clone(),
        }
    }

    fn collect_accesses(
        &self,
        expr: &Expr,
        is_write: bool,
        inames: &[Name],
        domain: &Set,
        found: &mut Vec<Access>,
    ) {
        match expr.kind() {
            ExprKind::Reduce(Reduction { inames: bound, domain: inner, .. })
            | ExprKind::SubArray { swept: bound, domain: inner, .. } => {
                let (inames, domain) = ([inames, bound].concat(), domain.and(inner));
                for child in expr.children() {
                    self.collect_accesses(child, is_write, &inames, &domain, found);
                }
            }
            ExprKind::If { condition, then, otherwise } => {
                self.collect_accesses(condition, false, inames, domain, found);
                self.collect_accesses(then, false, inames, &self.narrowed(domain, condition, true), found);
                self.collect_accesses(
                    otherwise,
                    false,
                    inames,
                    &self.narrowed(domain, condition, false),
                    found,
                );
            }
            ExprKind::Binary(op @ (super::BinaryOp::And | super::BinaryOp::Or), left, right) => {
                self.collect_accesses(left, false, inames, domain, found);
                self.collect_accesses(
                    right,
                    false,
                    inames,
                    &self.narrowed(domain, left, *op == super::BinaryOp::And),
                    found,
                );
            }
            ExprKind::Field(inner, _) => self.collect_accesses(inner, is_write, inames, domain, found),
            _ => {
                for child in expr.children() {
                    self.collect_accesses(child, false, inames, domain, found);
                }
                if let Some(name) = expr.variable()
                    && self.variable(name).is_some_and(|variable| !variable.is_value())
                {
                    let (inames, domain) = (inames.to_vec(), domain.clone());
                    found.push(Access { variable: *name, expr: expr.clone(), is_write, inames, domain });
                }
            }
        }
    }

    /// The values that the inames `wanted` take together in the statements and reductions that run in
    /// all of them, as a condition on them, the value arguments and the inames `given`.
    /// `None` if nothing runs in them all.
    pub fn range_of(&self, wanted: &[Name], given: &[Name]) -> Result<Option<Set>> {
        self.range_by(wanted, given, &Set::project_out)
    }

    /// As [`Self::range_of`] with no inames given, but it may hold further values. That keeps it simple where the
    /// exact range has many cases, as that of a wavefront of tiles has.
    pub fn range_around(&self, wanted: &[Name]) -> Result<Option<Set>> {
        self.range_by(wanted, &[], &|range, others| {
            range.pieces().iter().map(|it| it.shadow(others)).collect()
        })
    }

    fn range_by(
        &self,
        wanted: &[Name],
        given: &[Name],
        project: &dyn Fn(&Set, &[Name]) -> Solved<Set>,
    ) -> Result<Option<Set>> {
        let mut ranges = Vec::new();
        for statement in &self.statements {
            if wanted.iter().all(|iname| statement.inames.contains(iname)) {
                ranges.push(statement.domain.clone());
            } else {
                for expr in statement.exprs() {
                    bound_ranges(
                        &self.expand_rules(expr)?,
                        wanted,
                        &statement.inames,
                        &statement.domain,
                        &mut ranges,
                    );
                }
            }
        }
        if ranges.is_empty() {
            let spare: Option<Vec<&Set>> =
                wanted.iter().map(|name| self.iname(name)?.spare_range.as_ref()).collect();
            ranges.extend(
                spare.map(|spare| spare.into_iter().fold(Set::universe(), |all, range| all.and(range))),
            );
        }
        let mut union: Option<Set> = None;
        for range in ranges {
            let mut others = range.vars();
            others
                .retain(|name| self.iname(name).is_some() && !wanted.contains(name) && !given.contains(name));
            let range = project(&range, &others)?;
            union = Some(union.map_or(range.clone(), |union| union.or(&range)));
        }
        Ok(union.map(|union| union.gist(&self.assumptions)).transpose()?)
    }

    /// Whether `later` depends on `earlier`, directly or through other statements.
    pub fn depends_on(&self, later: &Statement, earlier: &Name) -> bool {
        let mut pending: Vec<&Name> = later.depends_on.iter().collect();
        let mut seen = BTreeSet::new();
        while let Some(id) = pending.pop().filter(|_| budget::affords(4)) {
            if id == earlier {
                return true;
            }
            if seen.insert(id) {
                pending.extend(self.statement(id).into_iter().flat_map(|statement| &statement.depends_on));
            }
        }
        false
    }
}

/// The array element under any fields and sub-array brackets of an assignment's target.
fn element_of(target: &Expr) -> &Expr {
    match target.kind() {
        ExprKind::Field(inner, _) | ExprKind::SubArray { element: inner, .. } => element_of(inner),
        _ => target,
    }
}

/// Collects the domain at each outermost binder in `expr` inside which all of `wanted` are in scope.
fn bound_ranges(expr: &Expr, wanted: &[Name], inames: &[Name], domain: &Set, ranges: &mut Vec<Set>) {
    let (ExprKind::Reduce(Reduction { inames: bound, domain: inner, .. })
    | ExprKind::SubArray { swept: bound, domain: inner, .. }) = expr.kind()
    else {
        return expr
            .children()
            .into_iter()
            .for_each(|child| bound_ranges(child, wanted, inames, domain, ranges));
    };
    let (inames, domain) = ([inames, bound].concat(), domain.and(inner));
    if wanted.iter().all(|iname| inames.contains(iname)) {
        ranges.push(domain);
    } else {
        expr.children().into_iter().for_each(|child| bound_ranges(child, wanted, &inames, &domain, ranges));
    }
}
