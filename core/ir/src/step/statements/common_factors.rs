//! `collect_common_factors_on_increment`.

use base::{Diagnostic, Name, Result};

use crate::kernel::{Action, BinaryOp, Expr, ExprKind, Former, Kernel, Statement};
use crate::step::{Call, Declared, Intent, Names, Transform};

parameters! {
    pub struct CollectCommonFactorsOnIncrement {
        kernel: Kernel,
        var_name: Names,
        _ vary_by_axes = (),
    }
}

impl Declared for CollectCommonFactorsOnIncrement {
    const NAME: &str = "lp.collect_common_factors_on_increment";
    const HELP: &str = "Takes the factors that all increments of a temporary share out of them, and \
        multiplies by those where the temporary is read. It must start from 0. A factor may vary along any \
        of its axes.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", """
    for i
        <float32> total = 0                  {id=start}
        total = total + w[i]*a[i, j]*x[j]    {id=add, dep=start}
        y[i] = total                         {dep=add}
    end""")
knl = lp.collect_common_factors_on_increment(knl, "total")"#;
}

impl Transform for CollectCommonFactorsOnIncrement {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        call.intends(Intent::Distributes);
        let names = self.var_name.temporaries(&kernel)?;
        let [name] = names.as_slice() else {
            return Err(Diagnostic::error(self.var_name.span, "name one temporary here"));
        };
        let original = kernel.clone();
        for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut) {
            if original.free_names(expr).contains(name) {
                *expr = original.expand_rules(expr)?;
            }
        }
        let mut increments = Vec::new();
        for (at, writer) in
            kernel.statements.iter().enumerate().filter(|(_, statement)| statement.writes(name))
        {
            if !writer.value().is_some_and(is_zero) {
                let increment = Increment::new(&kernel, writer, name).ok_or_else(|| {
                    Diagnostic::error(
                        self.var_name.span,
                        format!("`{name}` must only be set to 0 and added to"),
                    )
                    .label(writer.span, "this does something else")
                })?;
                increments.push((at, increment));
            }
        }
        let common = take_common(&kernel, name, &mut increments)?;
        if common.is_empty() {
            return Err(Diagnostic::error(
                self.var_name.span,
                format!("the increments of `{name}` share no factor that stays the same while it is summed"),
            ));
        }
        for statement in kernel.statements.iter_mut().filter(|statement| !statement.writes(name)) {
            for expr in statement.exprs_mut() {
                *expr = scaled(expr, name, &common)?;
            }
        }
        for (at, increment) in increments {
            if let Action::Assign { value, .. } = &mut kernel.statements[at].action {
                *value = increment.value().at(value.span);
            }
        }
        Ok(kernel)
    }
}

fn is_zero(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Int(0) | ExprKind::Real { value: 0.0, .. })
}

/// `target = target + a*b + c*d`, as the target and the factors of each term.
struct Increment {
    target: Expr,
    terms: Vec<Vec<Expr>>,
}

impl Increment {
    fn new(kernel: &Kernel, writer: &Statement, name: &Name) -> Option<Self> {
        let ([target], mut terms) = (writer.targets(), operands(writer.value()?, BinaryOp::Add)) else {
            return None;
        };
        terms.remove(terms.iter().position(|term| term == target)?);
        let is_plain =
            target.as_element().is_some() && terms.iter().all(|term| !kernel.free_names(term).contains(name));
        is_plain.then(|| Self {
            target: target.clone(),
            terms: terms.iter().map(|term| operands(term, BinaryOp::Mul)).collect(),
        })
    }

    /// A factor with the inames that subscript the target replaced by the names of their axes.
    fn by_axis(&self, factor: &Expr) -> Result<Expr> {
        let indices = self.target.children();
        factor.substitute(&|name| {
            indices
                .iter()
                .position(|index| index.as_var() == Some(name))
                .map(|axis| Expr::var(Former::axis(axis)))
        })
    }

    fn value(self) -> Expr {
        let products = self
            .terms
            .into_iter()
            .map(|factors| factors.into_iter().reduce(|a, b| a * b).unwrap_or_else(|| Expr::int(1)));
        products.fold(self.target, |sum, product| sum + product)
    }
}

fn operands(expr: &Expr, op: BinaryOp) -> Vec<Expr> {
    match expr.kind() {
        ExprKind::Binary(own, left, right) if *own == op => {
            [operands(left, op), operands(right, op)].concat()
        }
        _ => vec![expr.clone()],
    }
}

/// Removes the factors that every term has and that are fixed for an element from its reset to its last read.
fn take_common(kernel: &Kernel, name: &Name, increments: &mut [(usize, Increment)]) -> Result<Vec<Expr>> {
    let users: Vec<&Statement> =
        kernel.statements.iter().filter(|it| it.writes(name) || kernel.reads(it).contains(name)).collect();
    let is_fixed = |used: &Name| match kernel.iname(used) {
        Some(_) => users.iter().all(|user| user.inames.contains(used)),
        None => kernel.statements.iter().all(|statement| !statement.writes(used)),
    };
    let mut candidates = Vec::new();
    if let Some((_, first)) = increments.first() {
        candidates = first
            .terms
            .iter()
            .take(1)
            .flatten()
            .map(|factor| first.by_axis(factor))
            .collect::<Result<_>>()?;
    }
    let mut common = Vec::new();
    for candidate in candidates.into_iter().filter(|factor| kernel.free_names(factor).iter().all(is_fixed)) {
        let places = increments.iter().flat_map(|(_, increment)| {
            increment.terms.iter().map(|factors| {
                factors.iter().position(|factor| increment.by_axis(factor).is_ok_and(|it| it == candidate))
            })
        });
        if let Some(places) = places.collect::<Option<Vec<usize>>>() {
            for (factors, at) in
                increments.iter_mut().flat_map(|(_, increment)| &mut increment.terms).zip(places)
            {
                factors.remove(at);
            }
            common.push(candidate);
        }
    }
    Ok(common)
}

/// Multiplies each read of `name` by the factors for its element.
fn scaled(expr: &Expr, name: &Name, factors: &[Expr]) -> Result<Expr> {
    let expr = expr.try_map(&mut |child| scaled(child, name, factors))?;
    let Some((_, indices)) = expr.as_element().filter(|(array, _)| *array == name) else { return Ok(expr) };
    let index =
        |axis: &Name| (0..indices.len()).find(|&at| Former::axis(at) == *axis).map(|at| indices[at].clone());
    factors
        .iter()
        .try_rfold(expr.clone(), |product, factor| Ok((factor.substitute(&index)? * product).at(expr.span)))
}
