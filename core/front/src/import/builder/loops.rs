//! Counted loops. Each gets a counter of its own, which counts up.

use base::sets::{Aff, Basic, Constraint};
use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind};

use super::{NestBuilder, no_sum, not_affine};
use crate::import::nest::{ConstructKind, Inequality, LoopCounter};

/// A loop between [`NestBuilder::open_loop`] and [`NestBuilder::close_loop`].
pub struct OpenLoop {
    /// The value of the source's counter, in terms of this loop's.
    pub value: Expr,
    counter: LoopCounter,
    known_outside: Basic,
}

impl NestBuilder {
    /// Starts a loop whose counter changes by `step`, which is not zero. One that counts down gets a counter of its steps.
    pub fn open_loop(&mut self, spelling: &str, start: &Expr, step: i64) -> Result<OpenLoop> {
        let name = self.make_name(&if step > 0 { spelling.to_owned() } else { format!("{spelling}_down") });
        let (count, known_outside) = (Expr::var(name), self.known.clone());
        let first = || {
            let why = "this loop must start from a sum of multiples of counters and sizes";
            start.to_aff().ok_or_else(|| not_affine(start.span, why))
        };
        let (value, lowest) = match step {
            1.. => (count.clone(), start.clone()),
            _ => (Expr::from(&(first()? + Aff::var(name) * step)), Expr::int(0)),
        };
        let starts =
            self.assume(&lowest, BinaryOp::Le, &count)?.into_iter().map(|bound| bound.small).collect();
        let stride = if step > 1 { Some((Expr::from(&(Aff::var(name) - first()?)), step)) } else { None };
        self.open_block();
        Ok(OpenLoop {
            value,
            counter: LoopCounter { name, starts, limits: Vec::new(), stride },
            known_outside,
        })
    }

    /// The loop ends at the first failure of `test`, so each part of that must bound its counter from above.
    pub fn limit_loop(&mut self, open: &mut OpenLoop, test: &Expr) -> Result<()> {
        let (small, op, large) = match test.kind() {
            ExprKind::Binary(BinaryOp::And, left, right) => {
                return self.limit_loop(open, left).and_then(|()| self.limit_loop(open, right));
            }
            ExprKind::Binary(op @ (BinaryOp::Lt | BinaryOp::Le), left, right) => (left, *op, right),
            ExprKind::Binary(BinaryOp::Gt, left, right) => (right, BinaryOp::Lt, left),
            ExprKind::Binary(BinaryOp::Ge, left, right) => (right, BinaryOp::Le, left),
            _ => {
                return Err(not_affine(
                    test.span,
                    "a loop's condition must compare with `<`, `<=`, `>` or `>=`",
                ));
            }
        };
        let before = self.known.clone();
        open.counter.limits.extend(self.assume(small, op, large)?);
        let mut added = self.known.constraints().iter().filter(|bound| !before.constraints().contains(bound));
        if added.any(|bound| bound.aff.coefficient(&open.counter.name) > 0) {
            return Err(not_affine(
                test.span,
                "the counter moves away from this bound, so the loop never ends",
            ));
        }
        Ok(())
    }

    pub fn close_loop(&mut self, OpenLoop { counter, known_outside, .. }: OpenLoop, span: Span) {
        let body = self.close_block();
        self.known = known_outside;
        self.add(ConstructKind::Loop { counter, body }, span);
    }

    /// `small op large` as affine comparisons, with a minimum or maximum taken apart. They are known from here on.
    fn assume(&mut self, small: &Expr, op: BinaryOp, large: &Expr) -> Result<Vec<Inequality>> {
        let sides = match (operands(small, "maximum"), operands(large, "minimum")) {
            (Some([a, b]), _) => [(a, large), (b, large)],
            (_, Some([a, b])) => [(small, a), (small, b)],
            (None, None) => {
                let affine = |side: &Expr| side.to_aff().map_or_else(|| no_sum(side), Ok);
                let bound = Constraint::le(affine(small)? + i64::from(op == BinaryOp::Lt), affine(large)?);
                self.known = std::mem::take(&mut self.known).with(bound);
                return Ok(vec![Inequality { small: small.clone(), op, large: large.clone() }]);
            }
        };
        let mut all = Vec::new();
        for (small, large) in sides {
            all.extend(self.assume(small, op, large)?);
        }
        Ok(all)
    }
}

/// The two arguments, if the expression calls this function.
fn operands<'a>(expr: &'a Expr, called: &str) -> Option<&'a [Expr; 2]> {
    match expr.kind() {
        ExprKind::Call { function, args, .. } if function == called => args[..].try_into().ok(),
        _ => None,
    }
}
