//! `collect_common_factors_on_increment`.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::{Action, BinaryOp, Dtype, Expr, ExprKind, Former, Kernel, Statement};
use crate::step::create::with_inferred_types;
use crate::step::{Call, Declared, Intent, Names, Transform};
use crate::typed;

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
        of its axes, and along the loops in which it starts anew. A float stays in a sum of integers.";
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
        let span = self.var_name.span;
        let [name] = self.var_name.temporaries(&kernel)?[..] else {
            return Err(Diagnostic::error(span, "name one temporary here"));
        };
        let typed = with_inferred_types(kernel.clone(), true, &mut Vec::new())?;
        for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut) {
            if typed.free_names(expr).contains(&name) {
                *expr = typed.expand_rules(expr)?;
            }
        }
        let sum = Sum {
            kernel: &typed,
            name,
            dtype: typed.variable(&name).and_then(|it| it.dtype.clone()).unwrap_or(Dtype::F32),
        };
        let mut increments = Vec::new();
        for (at, statement) in kernel.statements.iter().enumerate() {
            let refuse = |what: &str| {
                Diagnostic::error(span, format!("`{name}` must only be {what}"))
                    .label(statement.span, "this does something else")
            };
            if sum.is_used_whole(statement) {
                return Err(refuse("read element by element"));
            }
            if statement.writes(&name) && !statement.value().is_some_and(is_zero) {
                let increment =
                    Increment::new(&sum, statement).ok_or_else(|| refuse("set to 0 and added to"))?;
                increments.push((at, increment));
            }
        }
        let common = take_common(&sum, &mut increments)?;
        if common.is_empty() {
            let message =
                format!("the increments of `{name}` share no factor that stays the same while it is summed");
            return Err(Diagnostic::error(span, message).hint(format!(
                "a factor also stays in a product that is cut or wraps otherwise than the {} sum",
                sum.dtype
            )));
        }
        for statement in &mut kernel.statements {
            let reads = if statement.writes(&name) { statement.predicates.len() } else { usize::MAX };
            for expr in statement.exprs_mut().take(reads) {
                *expr = sum.scaled(expr, &common)?;
            }
        }
        for (at, increment) in increments {
            if let Action::Assign { value, .. } = &mut kernel.statements[at].action {
                *value = increment.value(&sum).at(value.span);
            }
        }
        Ok(kernel)
    }
}

fn is_zero(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Int(0) | ExprKind::Real { value: 0.0, .. })
}

/// The temporary that is summed into.
struct Sum<'k> {
    /// With a type for every variable.
    kernel: &'k Kernel,
    name: Name,
    dtype: Dtype,
}

impl Sum<'_> {
    /// Whether it is used where no product can stand in its place.
    fn is_used_whole(&self, statement: &Statement) -> bool {
        let is_whole = |node: &Expr| match node.kind() {
            ExprKind::Linear { .. } | ExprKind::SubArray { .. } => node.variable() == Some(&self.name),
            ExprKind::Reduce(reduction) => reduction.domain.mentions(&self.name),
            _ => false,
        };
        statement.domain.mentions(&self.name) || statement.exprs().any(|expr| expr.any(&is_whole))
    }

    fn type_of(&self, expr: &Expr) -> Option<Dtype> {
        typed::types_of(self.kernel, expr, Some(&self.dtype)).ok()??.pop()
    }

    /// Whether the expression is computed in arithmetic that the sum's distributes over: in floats for a
    /// float, and for an integer in integers that wrap no sooner.
    fn is_alike(&self, expr: &Expr) -> bool {
        match (self.dtype.element(), self.type_of(expr).and_then(|dtype| dtype.element())) {
            (Some(sum), Some(own)) if sum.is_integer() => {
                own.is_integer() && own.bytes().max(4) >= sum.bytes()
            }
            (Some(sum), Some(own)) => sum.real().is_float() && own.real().is_float(),
            _ => false,
        }
    }

    /// The operands of a nest of `op`, as far as that may be regrouped.
    fn operands(&self, expr: &Expr, op: BinaryOp) -> Vec<Expr> {
        match expr.kind() {
            ExprKind::Binary(own, left, right) if *own == op && self.is_alike(expr) => {
                [self.operands(left, op), self.operands(right, op)].concat()
            }
            _ => vec![expr.clone()],
        }
    }

    /// Whether each iteration of `iname` starts a sum of its own: before it uses an element, it sets that to
    /// 0.
    fn starts_anew_in(&self, iname: &Name) -> Result<bool> {
        let is_user = |it: &&Statement| it.writes(&self.name) || self.kernel.reads(it).contains(&self.name);
        let (resets, others): (Vec<&Statement>, Vec<&Statement>) = self
            .kernel
            .statements
            .iter()
            .filter(is_user)
            .partition(|it| it.writes(&self.name) && it.value().is_some_and(is_zero));
        for user in others {
            let mut cleared = Set::empty();
            for reset in resets.iter().filter(|reset| {
                self.kernel.depends_on(user, &reset.id)
                    && reset.predicates.iter().all(|it| user.predicates.contains(it))
            }) {
                cleared = cleared.or(&self.elements(reset, iname)?.unwrap_or_else(Set::empty));
            }
            let used = self.elements(user, iname)?.unwrap_or_else(Set::universe);
            if !user.inames.contains(iname)
                || !used.and(&self.kernel.assumptions.clone().into()).is_subset(&cleared)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The elements that a statement touches in each iteration of `iname`, if it runs in that and they are
    /// known.
    fn elements(&self, statement: &Statement, iname: &Name) -> Result<Option<Set>> {
        let mut all = Set::empty();
        for access in self.kernel.accesses(statement)?.iter().filter(|access| access.variable == self.name) {
            let mut touched = access.domain.clone();
            for (axis, index) in access.expr.children().into_iter().enumerate() {
                let is_known = |aff: &Aff| aff.vars().iter().all(|name| self.kernel.is_index(name));
                let Some(index) = index.to_aff().filter(is_known) else { return Ok(None) };
                touched = touched.with(Constraint::eq(Aff::var(Former::axis(axis)), index));
            }
            let others: Vec<Name> = access.inames.iter().filter(|other| *other != iname).copied().collect();
            all = all.or(&touched.project_out(&others)?);
        }
        Ok(statement.inames.contains(iname).then_some(all))
    }

    /// Multiplies each read of the sum by the factors for its element, in the type that the sum had.
    fn scaled(&self, expr: &Expr, factors: &[Expr]) -> Result<Expr> {
        let expr = expr.try_map(&mut |child| self.scaled(child, factors))?;
        let Some((_, indices)) = expr.as_element().filter(|(array, _)| **array == self.name) else {
            return Ok(expr);
        };
        let index = |axis: &Name| {
            let at = (0..indices.len()).find(|&at| Former::axis(at) == *axis)?;
            Some(self.kernel.as_iname(indices[at].clone()))
        };
        let times = |product, factor: &Expr| {
            Ok::<_, Diagnostic>((factor.substitute(&index)? * product).at(expr.span))
        };
        let product = factors.iter().try_rfold(expr.clone(), times)?;
        Ok(if self.type_of(&product).as_ref() == Some(&self.dtype) {
            product
        } else {
            product.cast(self.dtype.clone())
        })
    }
}

/// `target = target + a*b + c*d`, as the target and the factors of each term.
struct Increment {
    target: Expr,
    terms: Vec<Vec<Expr>>,
    /// Every term is computed as the sum is, so that a factor may leave it.
    is_alike: bool,
}

impl Increment {
    fn new(sum: &Sum, writer: &Statement) -> Option<Self> {
        let ([target], value) = (writer.targets(), writer.value()?) else { return None };
        let mut terms = match value.kind() {
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                [left, right].map(|side| sum.operands(side, BinaryOp::Add)).concat()
            }
            _ => return None,
        };
        terms.remove(terms.iter().position(|term| term == target)?);
        let is_plain = target.as_element().is_some()
            && terms.iter().all(|term| !sum.kernel.free_names(term).contains(&sum.name));
        is_plain.then(|| Self {
            target: target.clone(),
            is_alike: terms.iter().all(|term| sum.is_alike(term)),
            terms: terms.iter().map(|term| sum.operands(term, BinaryOp::Mul)).collect(),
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

    fn value(self, sum: &Sum) -> Expr {
        let product = |mut factors: Vec<Expr>| {
            if factors.is_empty() {
                factors.push(Expr::int(1));
            }
            // The factor that has left may be the one that gave the product its type.
            if factors.iter().take(2).all(|factor| !sum.is_alike(factor)) {
                factors[0] = factors[0].clone().cast(sum.dtype.clone());
            }
            factors.into_iter().reduce(|a, b| a * b)
        };
        self.terms.into_iter().filter_map(product).fold(self.target, |sum, product| sum + product)
    }
}

/// Removes the factors that every term has and that are fixed for an element from its reset to its last read.
fn take_common(sum: &Sum, increments: &mut [(usize, Increment)]) -> Result<Vec<Expr>> {
    let kernel = sum.kernel;
    let is_fixed = |used: &Name| match kernel.iname(used) {
        Some(_) => sum.starts_anew_in(used) == Ok(true),
        None => kernel.statements.iter().all(|statement| !statement.writes(used)),
    };
    let mut candidates = Vec::new();
    if let Some((_, first)) = increments.first().filter(|_| increments.iter().all(|(_, it)| it.is_alike)) {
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
