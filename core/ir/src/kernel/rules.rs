//! Expanding substitution rules.

use base::{Cause, Diagnostic, Name, Result, budget};

use super::{Expr, ExprKind, Kernel, Rule};

/// The most nodes that one expression may have once its rules are expanded.
const MAX_EXPANDED_NODES: usize = 20_000;
/// The deepest that an expression may nest once its rules are expanded.
const MAX_EXPANDED_DEPTH: usize = 400;

impl Kernel {
    /// The expression with every use of a rule replaced by the rule's body.
    pub fn expand_rules(&self, expr: &Expr) -> Result<Expr> {
        self.expand_chosen_rules(expr, &|_, _| true)
    }

    /// Expands the uses that `chosen` accepts, given the rule and the use's tag.
    pub fn expand_chosen_rules(
        &self,
        expr: &Expr,
        chosen: &dyn Fn(&Rule, Option<&Name>) -> bool,
    ) -> Result<Expr> {
        if self.rules.is_empty() {
            return Ok(expr.clone());
        }
        self.expand(expr, chosen, 0, &mut 0).map_err(|error| error.or_at(expr.span))
    }

    /// Expands from the outside in, so that the count of nodes is that of the result.
    fn expand(
        &self,
        expr: &Expr,
        chosen: &dyn Fn(&Rule, Option<&Name>) -> bool,
        depth: usize,
        nodes: &mut usize,
    ) -> Result<Expr> {
        budget::check()?;
        *nodes += 1;
        if *nodes > MAX_EXPANDED_NODES || depth > MAX_EXPANDED_DEPTH {
            let message = match depth > MAX_EXPANDED_DEPTH {
                true => format!(
                    "with its rules expanded, this has over {MAX_EXPANDED_DEPTH} levels of operations"
                ),
                false => format!("with its rules expanded, this has over {MAX_EXPANDED_NODES} terms"),
            };
            let error = Diagnostic::error(base::Span::NONE, message).because(Cause::Limit);
            return Err(error.hint("a rule may not use itself; put a large shared part in a temporary"));
        }
        let ExprKind::Call { function, tag, args } = expr.kind() else {
            return expr.try_map(&mut |child| self.expand(child, chosen, depth + 1, nodes));
        };
        let Some(rule) = self.rule(function).filter(|rule| chosen(rule, tag.as_ref())) else {
            return expr.try_map(&mut |child| self.expand(child, chosen, depth + 1, nodes));
        };
        let args =
            args.iter().map(|arg| self.expand(arg, chosen, depth + 1, nodes)).collect::<Result<Vec<_>>>()?;
        self.expand(&rule.applied(&args).map_err(|error| error.or_at(expr.span))?, chosen, depth + 1, nodes)
    }
}

impl Rule {
    /// The body with `args` in place of the parameters.
    pub fn applied(&self, args: &[Expr]) -> Result<Expr> {
        if args.len() != self.parameters.len() {
            let message = format!(
                "the rule `{}` takes {} arguments, not {}",
                self.name,
                self.parameters.len(),
                args.len()
            );
            return Err(Diagnostic::error(base::Span::NONE, message).label(self.span, "it is defined here"));
        }
        self.body.substitute(&|name| {
            self.parameters.iter().position(|parameter| parameter == name).map(|at| args[at].clone())
        })
    }
}
