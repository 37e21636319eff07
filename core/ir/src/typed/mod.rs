//! Types: one pass infers those that a script leaves open, and one makes every conversion explicit.

mod arithmetic;
mod call;
mod check;
mod complex;
mod fold;
pub mod generators;
mod holders;
mod infer;
mod math;
mod operators;
mod overflow;
mod promote;
mod query;
mod range;
mod term;

pub use call::is_builtin;
pub use check::member;
pub use complex::Complex;
pub use infer::{infer, sizes};
pub use math::{FUNCTIONS, Math};
pub use overflow::OVERFLOW_HINT;
pub use range::{Interval, Known};
pub use term::{Index, Place, Term, TermKind, Terms};

use base::{Diagnostic, Result, Span};

use self::check::{Checker, Purpose, Stop, Typing};
use self::promote::{Freedom, Operand};
use crate::kernel::{Action, Dtype, Expr, ExprKind, Kernel, Scalar, Space, Statement};

/// A statement's effect. If the predicates hold, in order, all the values and indices are evaluated
/// and then stored. Each value has its place's type. A barrier or a nop has no stores.
#[derive(Clone, Debug)]
pub struct Effect {
    pub predicates: Vec<Term>,
    pub stores: Vec<(Place, Term)>,
    /// The last store happens at once with the loads of its place. If there is another, that is to a private place, which
    /// takes what the last one held.
    pub atomic: bool,
}

impl Effect {
    /// Whether it is an atomic update that gives the old value, which the order of all such updates decides.
    pub fn fetches(&self) -> bool {
        self.atomic && self.stores.len() > 1
    }
}

/// The types of an expression's results when it is (part of) a value assigned to a variable of type
/// `target`. `None` if a variable in it has no type yet. A reduction's types are those of its accumulators.
pub fn types_of(kernel: &Kernel, expr: &Expr, target: Option<&Dtype>) -> Result<Option<Vec<Dtype>>> {
    let mut checker = Checker::new(kernel, target.map_or(Purpose::Inference, Purpose::storing));
    let is_single = target.and_then(Dtype::element).is_some_and(Scalar::is_single);
    let dtype = |result: Operand| match result.term.dtype.element() {
        Some(scalar) if is_single && result.is_free_real() => {
            result.term.dtype.with_element(scalar.with_precision(false))
        }
        _ => result.settled().dtype,
    };
    match checker.results(&kernel.expand_rules(expr)?) {
        Ok(results) => Ok(Some(results.into_iter().map(dtype).collect())),
        Err(Stop::Open(_)) => Ok(None),
        Err(Stop::Error(error)) => Err(error.or_at(expr.span)),
    }
}

/// An expression that has, wherever it stands, the value and the type of a variable of type `dtype` to which
/// `expr` is assigned. It is `expr` itself if that is sure to do.
pub fn as_stored(kernel: &Kernel, expr: &Expr, dtype: &Dtype) -> Result<Expr> {
    let plain = kernel.expand_rules(expr)?;
    let stored = term_of(kernel, &plain, dtype).ok();
    let is_same = |purpose| {
        let own = Checker::new(kernel, purpose).operand(&plain);
        own.is_ok_and(|own| own.freedom == Freedom::Fixed && Some(own.term) == stored)
    };
    let purposes =
        [Purpose::Inference, Purpose::Other, Purpose::Store(Scalar::F64), Purpose::Store(Scalar::I32)];
    // A reduction's accumulator follows the statement's target, and its term does not show that.
    if !plain.any(&|node| matches!(node.kind(), ExprKind::Reduce(_))) && purposes.into_iter().all(is_same) {
        return Ok(expr.clone());
    }
    let formula = plain.to_aff().filter(|aff| aff.vars().iter().all(|name| kernel.is_index(name)));
    let keeps_value = match (dtype.as_scalar().filter(|scalar| scalar.is_integer()), formula) {
        (Some(scalar), Some(aff)) => match aff.as_constant() {
            Some(value) => scalar.holds(value.into()),
            None => scalar.holds(i32::MIN.into()) && kernel.is_int32_formula(&plain),
        },
        _ => false,
    };
    Ok(if keeps_value { expr.clone().exact(dtype.clone()) } else { expr.clone().cast(dtype.clone()) })
}

/// An expression with no rules or reductions, such as a table's literal or a stride, as a value of type `dtype`.
pub fn term_of(kernel: &Kernel, expr: &Expr, dtype: &Dtype) -> Result<Term> {
    Ok(Checker::new(kernel, Purpose::Other).converted(expr, dtype)?)
}

/// Types a statement with no rules, reductions or callees, in a kernel whose variables all have types.
/// Several targets take `make_tuple(…)`, `frexp(…)` or `modf(…)`.
///
/// Reductions start from `largest.(x)` and `smallest.(x)`, calls that no script can spell. They stand for
/// the extreme value of `x`'s type, infinite for a float, and `x` is not evaluated. `lowest.(x)` is the
/// least value that is finite.
pub fn effect(kernel: &Kernel, statement: &Statement, notes: &mut Vec<Diagnostic>) -> Result<Effect> {
    let mut checker = Checker::new(kernel, Purpose::Other);
    let effect = checker.effect(statement).map_err(|stop| Diagnostic::from(stop).or_at(statement.span))?;
    if effect.fetches() && !is_fetch(kernel, &effect.stores) {
        let message =
            "an atomic statement updates one element, and may first give a private variable its old value";
        let hint = "write it as `<> old, count[0] = count[0], count[0] + 1 {atomic}`";
        return Err(Diagnostic::error(statement.span, message).hint(hint));
    }
    notes.extend(checker.notes.into_iter().map(|note| note.or_at(statement.span)));
    Ok(effect)
}

fn is_fetch(kernel: &Kernel, stores: &[(Place, Term)]) -> bool {
    let [(holder, old), (updated, _)] = stores else { return false };
    let old = if let TermKind::Cast(operand) = old.kind() { operand } else { old };
    matches!(old.kind(), TermKind::Load(place) if place == updated)
        && holder.variable != updated.variable
        && !holder.index.terms().iter().any(|index| index.loads(&updated.variable))
        && kernel.variable(&holder.variable).is_some_and(|it| it.space() == Space::Private)
}

impl Checker<'_> {
    fn effect(&mut self, statement: &Statement) -> Typing<Effect> {
        let predicates =
            statement.predicates.iter().map(|predicate| self.condition(predicate)).collect::<Typing<_>>()?;
        let Action::Assign { targets, value, atomic } = &statement.action else {
            return Ok(Effect { predicates, stores: Vec::new(), atomic: false });
        };
        let places = targets.iter().map(|target| self.place(target)).collect::<Typing<Vec<_>>>()?;
        let values: Vec<Term> = match (value.kind(), places.as_slice()) {
            (ExprKind::Call { function, args, .. }, _) if function == "make_tuple" => {
                require_results(args.len(), places.len(), statement.span)?;
                args.iter()
                    .zip(&places)
                    .map(|(arg, (_, dtype))| self.converted(arg, dtype))
                    .collect::<Typing<_>>()?
            }
            (_, [(_, dtype)]) => vec![self.converted(value, dtype)?],
            _ => {
                let results = self.results(value)?;
                require_results(results.len(), places.len(), statement.span)?;
                results
                    .iter()
                    .zip(&places)
                    .map(|(result, (_, dtype))| result.convert(dtype))
                    .collect::<Result<_>>()?
            }
        };
        let stores = places.into_iter().map(|(place, _)| place).zip(values).collect();
        Ok(Effect { predicates, stores, atomic: *atomic })
    }
}

fn require_results(results: usize, targets: usize, span: Span) -> Result<()> {
    if results == targets {
        return Ok(());
    }
    let message = format!("the numbers of targets and of results differ: {targets} and {results}");
    Err(Diagnostic::error(span, message).hint("`argmin`, `argmax`, `frexp` and `modf` have two results"))
}
