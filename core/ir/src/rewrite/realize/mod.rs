//! Turning reductions into statements on accumulators.

mod accumulator;
mod scan;
mod tree;

pub use accumulator::{EXTREMES, shift};

use base::sets::Set;
use base::{Cause, Diagnostic, Name, Result, Span};

use self::accumulator::{assign, combine, neutral, suffix, tuple};
use crate::kernel::{
    Action, BinaryOp, Dtype, Expr, ExprKind, Kernel, Reduction, Role, Space, Statement, Tag, Temporary,
    UnaryOp, Variable,
};
use crate::typed;

/// The ending of a coordinate that numbers the parts of a split reduction. The terms within a part do
/// without it, so that they keep the coordinates that they had before the split.
pub const PARTS: &str = "/part";

/// A request to make scans of the reductions that allow it.
pub struct Scans {
    pub sweep: Option<Name>,
    /// A reduction that allows no scan deserves a warning.
    pub forced: bool,
}

/// Realises the reductions of the `chosen` statements, and returns any warnings.
pub fn realize(
    kernel: &mut Kernel,
    chosen: &dyn Fn(&Statement) -> bool,
    scans: Option<&Scans>,
) -> Result<Vec<Diagnostic>> {
    let mut notes = Vec::new();
    let ids: Vec<Name> = kernel
        .statements
        .iter()
        .filter(|statement| chosen(statement))
        .map(|statement| statement.id)
        .collect();
    for id in ids {
        let Some(at) = kernel.statements.place(&id) else { continue };
        if kernel.rules.is_empty() && !kernel.statements[at].exprs().any(has_reduction) {
            continue;
        }
        let mut statement = kernel.statements[at].clone();
        for expr in statement.exprs_mut() {
            *expr = kernel.expand_rules(expr)?;
        }
        if !statement.exprs().any(has_reduction) {
            continue;
        }
        let target = statement.targets().first().and_then(|target| kernel.variable(target.variable()?));
        let target = target.map_or(Some(Dtype::BOOL), |variable| variable.dtype.clone());
        let mut realizer = Realizer { kernel, at, target, scans, notes: &mut notes };
        let mut site = Statement { action: Action::Nop, predicates: Vec::new(), ..statement.clone() };
        for predicate in &statement.predicates {
            let predicate = realizer.expr(predicate, &mut site)?;
            site.predicates.push(predicate);
        }
        if let Action::Assign { targets, value, atomic } = &statement.action {
            let value = realizer.expr(value, &mut site)?;
            let targets =
                targets.iter().map(|target| realizer.expr(target, &mut site)).collect::<Result<_>>()?;
            site.action = Action::Assign { targets, value, atomic: *atomic };
        } else {
            site.action = statement.action;
        }
        let at = realizer.at;
        kernel.statements[at] = site;
    }
    Ok(notes)
}

/// `acc_i_j`, for a reduction over `i` and `j`.
fn stem(prefix: &str, reduction: &Reduction) -> String {
    reduction.inames.iter().fold(prefix.to_owned(), |stem, iname| format!("{stem}_{iname}"))
}

fn has_reduction(expr: &Expr) -> bool {
    expr.any(&|node| matches!(node.kind(), ExprKind::Reduce(_)))
}

/// Adds statements before the one whose reductions it realises.
///
/// A *site* is a statement with no action yet. It holds the loops, conditions and dependencies under
/// which an expression is evaluated, and comes to depend on whatever computes that expression's reductions.
pub struct Realizer<'a> {
    pub kernel: &'a mut Kernel,
    /// Where the statement now stands.
    at: usize,
    /// The type of what the statement assigns to. While it is open, so are those of the accumulators.
    target: Option<Dtype>,
    scans: Option<&'a Scans>,
    notes: &'a mut Vec<Diagnostic>,
}

impl Realizer<'_> {
    fn expr(&mut self, expr: &Expr, site: &mut Statement) -> Result<Expr> {
        if !has_reduction(expr) {
            return Ok(expr.clone());
        }
        let kind = match expr.kind() {
            ExprKind::Reduce(reduction) => {
                return Ok(tuple(self.reduction(reduction, expr.span, site)?).at(expr.span));
            }
            ExprKind::If { condition, then, otherwise } => {
                let condition = self.expr(condition, site)?;
                let (then, otherwise) = (
                    self.branch(then, &condition, true, site)?,
                    self.branch(otherwise, &condition, false, site)?,
                );
                ExprKind::If { condition, then, otherwise }
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let left = self.expr(left, site)?;
                let right = self.branch(right, &left, *op == BinaryOp::And, site)?;
                ExprKind::Binary(*op, left, right)
            }
            _ => return expr.try_map(&mut |child| self.expr(child, site)),
        };
        Ok(Expr::new(kind, expr.span))
    }

    /// A reduction in a branch runs only if the branch is taken, since its reads may be in bounds only then.
    fn branch(&mut self, expr: &Expr, condition: &Expr, holds: bool, site: &mut Statement) -> Result<Expr> {
        site.predicates.push(if holds {
            condition.clone()
        } else {
            Expr::unary(UnaryOp::Not, condition.clone())
        });
        let realized = self.expr(expr, site);
        site.predicates.pop();
        realized
    }

    /// The places that hold the reduction's results once the site's dependencies have run.
    fn reduction(&mut self, reduction: &Reduction, span: Span, site: &mut Statement) -> Result<Vec<Expr>> {
        let tagged = |test: fn(Tag) -> bool| {
            reduction.inames.iter().find(|iname| test(self.kernel.tag(iname))).cloned()
        };
        let lane = tagged(|tag| matches!(tag, Tag::Local(_)));
        if let Some(iname) = tagged(|tag| matches!(tag, Tag::Group(_))) {
            let error = Diagnostic::error(
                span,
                format!(
                    "this reduction runs over `{iname}`, a group axis, but work-groups cannot wait for each other"
                ),
            );
            let hint = "reduce within each group into an array, and combine the parts after a `... gbarrier` or with an atomic update";
            return Err(error.because(Cause::Incomplete).hint(hint));
        }
        if let Some(scans) = self.scans {
            if let Some(results) = self.scan(reduction, scans.sweep.as_ref(), span, site)? {
                return Ok(results);
            }
            let hint = "a scan's range only grows along one loop around it, and its terms do not depend on that loop";
            let warning =
                Diagnostic::warning(span, "this is no scan, so it stays a plain reduction").hint(hint);
            self.notes.extend(scans.forced.then_some(warning));
        }
        if let Some(lane) = lane {
            return self.across_group(reduction, &lane, span, site);
        }
        let names = self.accumulators(reduction, "acc", Vec::new(), None, span)?;
        let results: Vec<Expr> = names.iter().map(Expr::var).collect();
        let start = self.start(reduction, results.clone(), site.clone());
        let update = self.accumulate(reduction, &results, &start, site)?;
        site.depend_on(&update);
        Ok(results)
    }

    /// Declares a temporary for each of the reduction's results.
    pub fn accumulators(
        &mut self,
        reduction: &Reduction,
        prefix: &str,
        lengths: Vec<Expr>,
        space: Option<Space>,
        span: Span,
    ) -> Result<Vec<Name>> {
        let whole = Expr::new(ExprKind::Reduce(reduction.clone()), span);
        let types = typed::types_of(self.kernel, &whole, self.target.as_ref())?;
        let types = types.filter(|_| self.target.is_some()).unwrap_or_default();
        let mut names = Vec::new();
        for at in 0..reduction.results() {
            let name = self.kernel.fresh_name(&(stem(prefix, reduction) + suffix(reduction.op, at)));
            let temporary = Temporary { space, accumulator: Some(reduction.op), ..Temporary::default() };
            let variable = Variable::new_temporary(name, lengths.clone(), temporary, span);
            self.kernel.variables.push(Variable { dtype: types.get(at).cloned(), ..variable });
            names.push(name);
        }
        Ok(names)
    }

    /// Adds the statement that sets `targets` to the neutral element at `site`.
    pub fn start(&mut self, reduction: &Reduction, targets: Vec<Expr>, mut site: Statement) -> Name {
        // It runs before the reduction's loops, so it cannot wait for what runs inside them.
        let mut pending = std::mem::take(&mut site.depends_on);
        let mut seen = Vec::new();
        while let Some(id) = pending.pop() {
            let Some(earlier) = self.kernel.statement(&id).filter(|_| !seen.contains(&id)) else { continue };
            if earlier
                .inames
                .iter()
                .any(|iname| reduction.inames.contains(iname) && !self.kernel.tag(iname).is_hardware())
            {
                pending.extend(earlier.depends_on.iter().cloned());
            } else {
                site.depend_on(&id);
            }
            seen.push(id);
        }
        site.predicates.clear();
        self.combining(reduction, "init", assign(targets, neutral(reduction.op, reduction.results())), site)
    }

    /// Adds the statement that takes each term into `targets`, after the statement `start`.
    pub fn accumulate(
        &mut self,
        reduction: &Reduction,
        targets: &[Expr],
        start: &Name,
        site: &Statement,
    ) -> Result<Name> {
        let mut update = site.clone();
        update.inames.extend(reduction.inames.iter().cloned());
        update.domain = site.domain.and(&reduction.domain);
        update.origin.point.extend(reduction.origin.point.iter().cloned());
        update.depends_on.push(*start);

        let (terms, partial) = match reduction.args.as_slice() {
            [only]
                if let ExprKind::Reduce(inner) = only.kind()
                    && inner.op == reduction.op =>
            {
                (self.reduction(inner, only.span, &mut update)?, true)
            }
            args => (args.iter().map(|arg| self.expr(arg, &mut update)).collect::<Result<_>>()?, false),
        };
        if terms.len() != targets.len() {
            let message = format!(
                "`{}` takes {} values after its inames, not {}",
                reduction.op.name(),
                targets.len(),
                terms.len()
            );
            return Err(Diagnostic::error(site.span, message));
        }
        update.action = assign(targets.to_vec(), combine(reduction.op, targets, &terms, partial));
        if !partial {
            update.origin.point.retain(|it| !it.0.ends_with(PARTS) || reduction.origin.point.contains(it));
        }
        update.role = if partial { Role::Combine } else { Role::Accumulate };
        Ok(self.add(reduction, "update", reduction.origin.root, update))
    }

    /// Adds a statement that only moves partial results.
    pub fn combining(&mut self, reduction: &Reduction, stage: &str, action: Action, site: Statement) -> Name {
        let root = reduction.origin.part(stage, &[]).root;
        self.add(reduction, stage, root, Statement { action, role: Role::Combine, ..site })
    }

    fn add(&mut self, reduction: &Reduction, stage: &str, root: Name, mut statement: Statement) -> Name {
        let owner = &self.kernel.statements[self.at].id;
        let id = self.kernel.fresh_id(&format!("{}_{stage}", stem(owner, reduction)));
        // A rule that is used twice brings its reduction twice.
        statement.origin.root = self.kernel.fresh_id(&root);
        statement.origin.owner = reduction.origin.owner;
        statement.id = id;
        self.kernel.statements.insert(self.at, statement);
        self.at += 1;
        id
    }
}

/// The reduction as one over `outer` of one over its other inames.
pub fn nested(reduction: &Reduction, outer: &Name, span: Span) -> Result<Reduction> {
    let others: Vec<Name> = reduction.inames.iter().filter(|iname| *iname != outer).cloned().collect();
    if others.is_empty() {
        return Ok(reduction.clone());
    }
    let domain: Set = reduction.domain.project_out(&others)?;
    let inner = Expr::new(ExprKind::Reduce(Reduction { inames: others, ..reduction.clone() }), span);
    let origin = reduction.origin.part("outer", &[]);
    Ok(Reduction { inames: vec![*outer], domain, args: vec![inner], origin, ..reduction.clone() })
}
