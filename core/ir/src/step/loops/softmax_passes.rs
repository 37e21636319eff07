//! Finding the passes of a softmax: a maximum of scores, and sums of their exponentials less that maximum.

use base::{Name, Result};

use crate::kernel::{BinaryOp, Expr, ExprKind, Kernel, ReduceOp, Reduction, Statement, UnaryOp};
use crate::rewrite::sites::{Sites, calls_any};

pub struct Passes {
    /// Its value is the reduction.
    pub maximum: Pass,
    pub sums: Vec<Sum>,
}

/// A reduction, and the statement that holds it, without the rules that hid it.
pub struct Pass {
    pub statement: Statement,
    pub whole: Expr,
    pub reduction: Reduction,
}

pub struct Sum {
    pub pass: Pass,
    /// The call of `exp` or `exp2` in its term.
    pub exponential: Expr,
    /// What multiplies that. `None` if a conversion comes between them.
    pub weight: Option<Expr>,
}

/// The passes that start with this statement, if it takes a maximum on which sums depend.
pub fn passes(kernel: &Kernel, statement: &Statement) -> Result<Option<Passes>> {
    let ([top], Some(whole)) = (statement.targets(), statement.value()) else { return Ok(None) };
    let (ExprKind::Reduce(reduction), Some(name)) = (whole.kind(), top.variable()) else { return Ok(None) };
    if reduction.op != ReduceOp::Max || reduction.args.len() != 1 || !statement.predicates.is_empty() {
        return Ok(None);
    }
    let maximum = Pass { statement: statement.clone(), whole: whole.clone(), reduction: reduction.clone() };
    let score = kernel.expand_rules(&reduction.args[0])?.to_string();
    let search = Search { kernel, maximum: &maximum, top, score };
    let hiding = Sites { ids: &[], test: &|expr| expr.variable() == Some(name) }.rules(kernel);
    let mut sums = Vec::new();
    for later in kernel.statements.iter().filter(|it| kernel.depends_on(it, &statement.id)) {
        if !later.predicates.is_empty() || !statement.inames.iter().all(|it| later.inames.contains(it)) {
            continue;
        }
        let mut later = later.clone();
        for expr in later.exprs_mut().filter(|it| calls_any(it, &hiding)) {
            *expr = kernel.expand_chosen_rules(expr, &|rule, _| hiding.contains(&rule.name))?;
        }
        later.value().map_or(Ok(()), |value| search.sums_in(value, &later, &mut sums))?;
    }
    Ok((!sums.is_empty()).then_some(Passes { maximum, sums }))
}

struct Search<'a> {
    kernel: &'a Kernel,
    maximum: &'a Pass,
    /// Where the maximum is kept.
    top: &'a Expr,
    /// As text, since each copy of a reduction has an origin of its own.
    score: String,
}

impl Search<'_> {
    /// A sum in a branch is left, since its reads may be in bounds only there.
    fn sums_in(&self, expr: &Expr, statement: &Statement, sums: &mut Vec<Sum>) -> Result<()> {
        let reduction = match expr.kind() {
            ExprKind::Reduce(reduction) => reduction,
            ExprKind::If { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => return Ok(()),
            _ => return expr.children().into_iter().try_for_each(|it| self.sums_in(it, statement, sums)),
        };
        let scores = &self.maximum.reduction;
        let ([term], ReduceOp::Sum) = (&reduction.args[..], reduction.op) else { return Ok(()) };
        let Some((exponential, weight)) = self.factors(term) else { return Ok(()) };
        let rest = term.rewrite(&mut |node| (*node == exponential).then(|| Expr::int(1)));
        let mut count = 0;
        term.walk(&mut |node| count += usize::from(*node == exponential));
        let [own, theirs] = [reduction, scores].map(|it| statement.domain.and(&it.domain));
        if reduction.inames == scores.inames
            && count == 1
            && !self.kernel.free_names(&rest).iter().any(|name| self.comes_after(name))
            && own.is_subset(&theirs)?
            && theirs.is_subset(&own)?
            && sums.iter().all(|it| it.pass.statement.id != statement.id || it.pass.whole != *expr)
        {
            let pass =
                Pass { statement: statement.clone(), whole: expr.clone(), reduction: reduction.clone() };
            sums.push(Sum { pass, exponential, weight });
        }
        Ok(())
    }

    /// Whether a variable is computed from the maximum, and so is not there in time.
    fn comes_after(&self, variable: &Name) -> bool {
        let mut pending = vec![*variable];
        let mut next = 0;
        while let Some(&name) = pending.get(next) {
            for writer in self.kernel.statements.iter().filter(|it| it.writes(&name)) {
                let new = self.kernel.reads(writer).into_iter().filter(|it| !pending.contains(it));
                pending.extend(new.collect::<Vec<_>>());
            }
            next += 1;
        }
        // A result may go back into the array that the terms come from.
        let is_input = self.kernel.variable(variable).is_some_and(|it| it.temporary().is_none());
        self.top.variable().is_some_and(|top| top == variable || (!is_input && pending.contains(top)))
    }

    /// The exponential to which a term is proportional, and the weight.
    fn factors(&self, term: &Expr) -> Option<(Expr, Option<Expr>)> {
        let (inner, rebuilt): (&Expr, &dyn Fn(Expr) -> Option<Expr>) = match term.kind() {
            ExprKind::Call { function, args, .. } if function == "exp" || function == "exp2" => {
                let ExprKind::Binary(BinaryOp::Sub, score, top) = args.first()?.kind() else { return None };
                let is_score = self.kernel.expand_rules(score).is_ok_and(|it| it.to_string() == self.score);
                return (is_score && top == self.top).then(|| (term.clone(), Some(Expr::int(1))));
            }
            ExprKind::Binary(BinaryOp::Mul, left, right) => {
                let times = |own: &Expr, other: &Expr| {
                    let (exponential, weight) = self.factors(own)?;
                    let product =
                        |it: Expr| if it.as_int() == Some(1) { other.clone() } else { it * other.clone() };
                    Some((exponential, weight.map(product)))
                };
                return times(left, right).or_else(|| times(right, left));
            }
            ExprKind::Binary(BinaryOp::Div, left, right) => {
                (left, &|weight| Some(Expr::binary(BinaryOp::Div, weight, right.clone())))
            }
            ExprKind::Unary(UnaryOp::Neg, operand) => {
                (operand, &|weight| Some(Expr::unary(UnaryOp::Neg, weight)))
            }
            ExprKind::If { condition, then, otherwise } if is_zero(otherwise) => {
                (then, &|weight| Some(Expr::select(condition.clone(), weight, otherwise.clone())))
            }
            ExprKind::Cast(dtype, operand) if dtype.as_scalar()?.is_float() => (operand, &|_| None),
            _ => return None,
        };
        self.factors(inner).map(|(exponential, weight)| (exponential, weight.and_then(rebuilt)))
    }
}

fn is_zero(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Int(0) | ExprKind::Real { value: 0.0, .. })
}
