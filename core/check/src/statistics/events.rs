//! The operations and accesses of a statement, each with the iterations in which it happens.

use base::sets::Set;
use base::{Name, Result};
use ir::kernel::{
    Action, BinaryOp, Dtype, Expr, ExprKind, Kernel, Role, Scalar, Statement, UnaryOp, Variable,
    affine_condition,
};
use ir::rewrite::realize::EXTREMES;
use ir::typed::{Math, types_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    /// Conditions are taken to hold, both branches count, and types are those that loopy infers.
    Loopy { within_subscripts: bool },
    /// Only what is evaluated counts, apart from the arithmetic of subscripts and of literals.
    Run,
}

pub enum Deed<'k> {
    /// Under loopy's rules a negation is a `mul` that happens zero `times`.
    Operation { dtype: Dtype, name: Name, times: i128 },
    /// `dtype` is that of the field, if only one is touched.
    Access { variable: &'k Variable, element: &'k Expr, dtype: Dtype, is_write: bool },
}

#[derive(Clone)]
pub struct When {
    pub domain: Set,
    /// Otherwise a condition on data picks some of the domain.
    pub is_sure: bool,
}

/// The kernel has types, and no rules or reductions.
pub fn events<'k>(
    kernel: &'k Kernel,
    statement: &'k Statement,
    domain: Set,
    rules: Rules,
) -> Result<Vec<(Deed<'k>, When)>> {
    let Action::Assign { targets, value, .. } = &statement.action else { return Ok(Vec::new()) };
    let mut walk =
        Walk { kernel, rules, target: None, in_subscript: false, counted: Vec::new(), found: Vec::new() };
    let mut when = When { domain, is_sure: true };
    for predicate in statement.predicates.iter().filter(|_| rules == Rules::Run) {
        walk.value(predicate, &when)?;
        when = walk.narrowed(&when, predicate, true);
    }
    for target in targets {
        walk.access(target, true, &when)?;
    }
    if let ([target], Rules::Run) = (&targets[..], rules) {
        walk.target = walk.dtype(target)?;
    }
    if targets.len() > 1 && matches!(statement.role, Role::Accumulate | Role::Combine) {
        walk.choices(value, &when)?;
    }
    walk.value(value, &when)?;
    Ok(walk.found)
}

struct Walk<'k> {
    kernel: &'k Kernel,
    rules: Rules,
    /// The type that the value is stored in, which settles those of its literals.
    target: Option<Dtype>,
    in_subscript: bool,
    /// What is computed once, however often it is written.
    counted: Vec<&'k Expr>,
    found: Vec<(Deed<'k>, When)>,
}

impl<'k> Walk<'k> {
    fn dtype(&self, expr: &Expr) -> Result<Option<Dtype>> {
        Ok(types_of(self.kernel, expr, self.target.as_ref())?.and_then(|all| all.into_iter().next()))
    }

    fn narrowed(&self, when: &When, condition: &Expr, holds: bool) -> When {
        if self.rules != Rules::Run {
            return when.clone();
        }
        match affine_condition(condition, holds, &when.domain, &|name| self.kernel.is_index(name)) {
            Some(exactly) => When { domain: when.domain.and(&exactly), ..*when },
            None => When { domain: self.kernel.narrowed(&when.domain, condition, holds), is_sure: false },
        }
    }

    /// A reduction such as `argmin` is a choice for each accumulator, and those repeat its operands.
    fn choices(&mut self, tuple: &'k Expr, when: &When) -> Result<()> {
        for choice in tuple.children() {
            if let ExprKind::If { then: operand, .. } = choice.kind() {
                self.value(operand, when)?;
                self.counted.push(operand);
            }
        }
        Ok(())
    }

    fn value(&mut self, expr: &'k Expr, when: &When) -> Result<()> {
        match expr.kind() {
            _ if self.counted.iter().any(|it| it.span == expr.span && *it == expr) => Ok(()),
            _ if expr.variable().is_some() => self.access(expr, false, when),
            ExprKind::If { condition, then, otherwise } => {
                self.value(condition, when)?;
                self.value(then, &self.narrowed(when, condition, true))?;
                self.value(otherwise, &self.narrowed(when, condition, false))
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.value(left, when)?;
                self.value(right, &self.narrowed(when, left, *op == BinaryOp::And))
            }
            ExprKind::Call { function, .. } if EXTREMES.contains(&function.as_str()) => Ok(()),
            _ => {
                self.operation(expr, when)?;
                match expr.as_indexof() {
                    Some(element) => self.subscripts(element, when),
                    None => expr.children().into_iter().try_for_each(|child| self.value(child, when)),
                }
            }
        }
    }

    fn operation(&mut self, expr: &Expr, when: &When) -> Result<()> {
        let counts = match self.rules {
            Rules::Loopy { within_subscripts } => within_subscripts || !self.in_subscript,
            Rules::Run => !self.in_subscript && expr.any(&|node| node.variable().is_some()),
        };
        if !counts {
            return Ok(());
        }
        let is_loopy = self.rules != Rules::Run;
        let own = operation_name(expr).filter(|_| !is_loopy || !is_sign_change(expr)).map(|name| (name, 1));
        let negation =
            (is_loopy && (is_sign_change(expr) || subtracts_variable(expr))).then(|| (Name::new("mul"), 0));
        for (name, times) in own.into_iter().chain(negation) {
            let is_stored_only = |dtype: &Dtype| !is_loopy && dtype.element().is_some_and(Scalar::is_half);
            let computed = self.dtype(expr)?.map(|it| if is_stored_only(&it) { Dtype::F32 } else { it });
            let deed = computed.map(|dtype| Deed::Operation { dtype, name, times });
            self.found.extend(deed.map(|deed| (deed, when.clone())));
        }
        Ok(())
    }

    fn access(&mut self, expr: &'k Expr, is_write: bool, when: &When) -> Result<()> {
        let mut element = expr;
        while let ExprKind::Field(inner, _) = element.kind() {
            element = inner;
        }
        let variable = expr.variable().and_then(|name| self.kernel.variable(name));
        if let Some(variable) = variable.filter(|it| !it.is_value())
            && let Some(dtype) = self.dtype(expr)?
        {
            self.found.push((Deed::Access { variable, element, dtype, is_write }, when.clone()));
        }
        self.subscripts(element, when)
    }

    fn subscripts(&mut self, element: &'k Expr, when: &When) -> Result<()> {
        let outer = (std::mem::replace(&mut self.in_subscript, true), self.target.take());
        element.children().into_iter().try_for_each(|index| self.value(index, when))?;
        (self.in_subscript, self.target) = outer;
        Ok(())
    }
}

/// As loopy names it. Comparisons, logic and conversions are no operations.
fn operation_name(expr: &Expr) -> Option<Name> {
    use BinaryOp::*;
    Some(Name::new(match expr.kind() {
        ExprKind::Binary(Add | Sub, ..) => "add",
        ExprKind::Binary(Mul, ..) => "mul",
        ExprKind::Binary(Div | FloorDiv | Mod, ..) => "div",
        ExprKind::Binary(Pow, ..) => "pow",
        ExprKind::Binary(Shl | Shr, ..) => "shift",
        ExprKind::Binary(BitAnd | BitOr | BitXor, ..) | ExprKind::Unary(UnaryOp::BitNot, _) => "bw",
        ExprKind::Call { function, .. } => match function.as_str() {
            "minimum" => "func:min",
            "maximum" => "func:max",
            "pow" | "power" | "frexp" | "modf" | "indexof" => {
                return Some(Name::new(format!("func:{function}")));
            }
            _ => return Math::named(function).map(|_| Name::new(format!("func:{function}"))),
        },
        _ => return None,
    }))
}

fn is_literal(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Unary(UnaryOp::Neg, operand) => is_literal(operand),
        kind => matches!(kind, ExprKind::Int(_) | ExprKind::Real { .. } | ExprKind::Imaginary(_)),
    }
}

fn is_sign_change(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Unary(UnaryOp::Neg, operand) => !is_literal(operand),
        ExprKind::Binary(BinaryOp::Mul, left, right) => {
            left.as_int() == Some(-1) || right.as_int() == Some(-1)
        }
        _ => false,
    }
}

fn subtracts_variable(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Binary(BinaryOp::Sub, _, right) if !is_literal(right))
}
