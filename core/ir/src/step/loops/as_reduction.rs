//! Making a reduction of an update that a loop repeats.

use base::{Diagnostic, Name, Result, quoted};

use crate::kernel::{Action, BinaryOp, Dtype, Expr, ExprKind, Kernel, ReduceOp, Reduction, Statement};
use crate::notation::Match;
use crate::step::create::with_inferred_types;
use crate::step::names::within;
use crate::step::{Call, Declared, Intent, Names, Transform};
use crate::typed;

parameters! {
    pub struct AsReduction {
        kernel: Kernel,
        inames: Names,
        within: Option<Match> = None,
    }
}

impl Declared for AsReduction {
    const NAME: &str = "ls.as_reduction";
    const HELP: &str = "Turns `s = s + x[k]` in the loop `k` into `s = s + sum(k, x[k])`, which sets the order \
        of its terms free for later steps. It takes each update of one element by `+`, `-`, `*`, `minimum` or \
        `maximum` that runs in all of `inames`, also under an `if`. For floats it is right up to rounding.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[k]: 0 <= k < n}", "total[0] = total[0] + x[k]*y[k]")
knl = ls.as_reduction(knl, "k")
"#;
}

impl Transform for AsReduction {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        call.intends(Intent::Regroups);
        let (inames, ids) = (self.inames.inames(&kernel)?, within(&kernel, &self.within)?);
        let old = with_inferred_types(kernel.clone(), true, &mut Vec::new())?;
        let is_inside = |statement: &Statement| statement.inames.iter().any(|iname| inames.contains(iname));
        let mut reduced = Vec::new();
        for (statement, new) in old.statements.iter().zip(&mut kernel.statements) {
            if ids.contains(&statement.id)
                && is_inside(statement)
                && inames.iter().all(|iname| statement.inames.contains(iname))
                && let Some(made) = reduce(&old, statement, &inames)?
            {
                *new = Statement { priority: lead(&old, statement, &is_inside), ..made };
                reduced.push(statement.id);
            }
        }
        if reduced.is_empty() {
            let message = format!("nothing here updates one element all through {}", quoted(&inames));
            let hint =
                "an update is such as `s = s + x[k]`, where neither `s` nor its index changes otherwise";
            return Err(Diagnostic::error(self.inames.span, message).hint(hint));
        }
        // An update now ends after its loops, so what runs in them cannot wait for it. What follows them must.
        for id in &reduced {
            let awaited = kernel.statement(id).map(|it| it.depends_on.clone()).unwrap_or_default();
            for (statement, new) in old.statements.iter().zip(&mut kernel.statements) {
                if !is_inside(statement) && old.depends_on(statement, id) {
                    new.depend_on(id);
                } else if new.depends_on.contains(id) {
                    new.depends_on.retain(|other| other != id);
                    awaited.iter().for_each(|earlier| new.depend_on(earlier));
                }
            }
        }
        Ok(kernel)
    }
}

/// A priority that keeps an update's terms ahead of the statements that waited for it and overwrite what it reads. No
/// dependency can name the terms, and with nothing to fix that order, a later step could turn it round unreported.
fn lead(kernel: &Kernel, update: &Statement, is_inside: &dyn Fn(&Statement) -> bool) -> i64 {
    let read = kernel.reads(update);
    let followers = kernel.statements.iter().filter(|it| {
        is_inside(it) && read.iter().any(|name| it.writes(name)) && kernel.depends_on(it, &update.id)
    });
    followers.map(|it| it.priority.saturating_add(1)).fold(update.priority, i64::max)
}

/// The statement outside `inames`, if it is an update. The kernel has a type for every variable.
fn reduce(kernel: &Kernel, statement: &Statement, inames: &[Name]) -> Result<Option<Statement>> {
    let mut new = statement.clone();
    for expr in new.exprs_mut() {
        *expr = kernel.expand_rules(expr)?;
    }
    let Action::Assign { targets, value, atomic } = new.action.clone() else { return Ok(None) };
    let [target] = &targets[..] else { return Ok(None) };
    let in_loops = || kernel.statements.iter().filter(|it| inames.iter().any(|own| it.inames.contains(own)));
    let varies = |expr: &Expr| {
        kernel
            .free_names(expr)
            .iter()
            .any(|name| inames.contains(name) || in_loops().any(|it| it.writes(name)))
    };
    let Some((array, _)) = target.as_element().filter(|(_, indices)| !indices.iter().any(varies)) else {
        return Ok(None);
    };
    let stored = kernel.variable(array).and_then(|it| it.dtype.as_ref());
    let type_of = |expr: &Expr| typed::types_of(kernel, expr, stored).ok()??.pop();
    // `if x > top: top = x` is the choice between the two.
    let test =
        new.predicates.pop_if(|it| !value.any(&|node| node == target) && it.children().contains(&target));
    let value = test.map_or(value.clone(), |test| Expr::select(test, value, target.clone()));
    let Some(dtype) = type_of(&value) else { return Ok(None) };
    let Some((op, terms)) = operands(&value, target, &dtype) else { return Ok(None) };

    let (first, is_subtracted) = terms[0].clone();
    let first = if type_of(&first).as_ref() == Some(&dtype) { first } else { first.cast(dtype.clone()) };
    let mut term =
        terms[1..].iter().fold(first, |all, (term, sign)| join(op, all, term, *sign != is_subtracted));
    let steady = new.predicates.iter().take_while(|it| !varies(it)).count();
    let guard = new.predicates.drain(steady..).reduce(|a, b| Expr::binary(BinaryOp::And, a, b));
    if guard.iter().chain([&term]).any(|expr| expr.any(&|node| node == target)) {
        return Ok(None);
    }
    if let Some(guard) = guard {
        term = Expr::select(guard, term, neutral(op, &dtype));
    }

    let mut origin = statement.origin.part(inames[0], &[]);
    let is_own = |value: &Expr| kernel.free_names(value).iter().any(|name| inames.contains(name));
    (origin.point, new.origin.point) = statement.origin.point.iter().cloned().partition(|it| is_own(&it.1));
    let own;
    (own, new.inames) = statement.inames.iter().partition(|iname| inames.contains(iname));
    // A loop over tiles has lost its coordinate with the loop inside it, and becomes one itself.
    for iname in &new.inames {
        let is_told = new.origin.point.iter().any(|(_, value)| kernel.free_names(value).contains(iname));
        if !is_told && statement.origin.point.iter().all(|(name, _)| name != iname) {
            new.origin.point.push((*iname, Expr::var(iname)));
        }
    }
    let mut inner = statement.domain.vars();
    inner.retain(|name| varies(&Expr::var(name)));
    new.domain = statement.domain.project_out(&inner)?.gist(&kernel.assumptions)?;
    let domain = statement.domain.clone();
    let reduction = Reduction { op, inames: own, domain, args: vec![term], simultaneous: false, origin };
    let total = join(op, target.clone(), &Expr::new(ExprKind::Reduce(reduction), value.span), is_subtracted);
    new.action = Action::Assign { value: total.at(value.span), targets, atomic };
    Ok(Some(new))
}

/// The operation by which `value` updates `target`, and its other operands, each with whether it is subtracted.
fn operands(value: &Expr, target: &Expr, dtype: &Dtype) -> Option<(ReduceOp, Vec<(Expr, bool)>)> {
    use BinaryOp::{Add, Ge, Gt, Le, Lt, Mul, Sub};
    let (op, left, right) = match value.kind() {
        ExprKind::Binary(Add | Sub, left, right) => (ReduceOp::Sum, left, right),
        ExprKind::Binary(Mul, left, right) => (ReduceOp::Product, left, right),
        ExprKind::Call { function, args, .. } => match (function.as_str(), &args[..]) {
            ("minimum" | "min" | "fmin", [left, right]) => (ReduceOp::Min, left, right),
            ("maximum" | "max" | "fmax", [left, right]) => (ReduceOp::Max, left, right),
            _ => return None,
        },
        // A NaN would make a choice between floats depend on their order.
        ExprKind::If { condition, then, otherwise } if dtype.as_scalar()?.is_integer() => {
            let ExprKind::Binary(test @ (Lt | Le | Gt | Ge), a, b) = condition.kind() else { return None };
            [(a, b), (b, a)].contains(&(then, otherwise)).then_some(())?;
            (if matches!(test, Lt | Le) == (a == then) { ReduceOp::Min } else { ReduceOp::Max }, a, b)
        }
        _ => return None,
    };
    let is_subtracted = matches!(value.kind(), ExprKind::Binary(Sub, ..));
    if right == target && !is_subtracted {
        return Some((op, vec![(left.clone(), false)]));
    }
    let mut terms = match left == target {
        true => Vec::new(),
        false => operands(left, target, dtype).filter(|(inner, _)| *inner == op)?.1,
    };
    terms.push((right.clone(), is_subtracted));
    Some((op, terms))
}

fn join(op: ReduceOp, left: Expr, right: &Expr, is_subtracted: bool) -> Expr {
    match op {
        ReduceOp::Sum if is_subtracted => left - right.clone(),
        ReduceOp::Sum => left + right.clone(),
        ReduceOp::Product => left * right.clone(),
        _ => Expr::call(if op == ReduceOp::Min { "minimum" } else { "maximum" }, vec![left, right.clone()]),
    }
}

/// What stands for a term whose condition fails.
fn neutral(op: ReduceOp, dtype: &Dtype) -> Expr {
    let range = dtype.element().filter(|it| it.is_integer()).map(|it| it.range());
    let infinite = |value| ExprKind::Real { value, single: false }.into();
    match op {
        ReduceOp::Min => range.map_or(infinite(f64::INFINITY), |it| Expr::int(it.1)),
        ReduceOp::Max => range.map_or(infinite(f64::NEG_INFINITY), |it| Expr::int(it.0)),
        _ => Expr::int(u8::from(op == ReduceOp::Product)),
    }
}
