//! C's statements: each loop gets an iname and a domain of its own.

use base::sets::{Aff, Constraint};
use base::{Diagnostic, Result};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::expr::{dtype, not_affine, number, operator};
use super::parse::{Pair, Rule, part, parts, span};
use super::{Importer, Life, Meaning};

impl Importer {
    pub(super) fn statement(&mut self, pair: Pair) -> Result<()> {
        match pair.as_rule() {
            Rule::define => self.define(&pair),
            Rule::function => self.function(&pair),
            Rule::block | Rule::body => {
                let outer = self.scope.len();
                pair.into_inner().try_for_each(|inner| self.statement(inner))?;
                self.leave(outer);
                Ok(())
            }
            Rule::declaration => {
                let is_local = self.function.is_some() || self.depth > 0;
                self.declaration(&pair, if is_local { Life::Local } else { Life::Outer })
            }
            Rule::for_loop => self.for_loop(&pair),
            Rule::branch => self.branch(&pair),
            Rule::update => {
                let value = self.new_value(&pair)?;
                let target = self.place(&part(&pair, Rule::place)?, true)?;
                self.line(format_args!("{target} = {value}"));
                Ok(())
            }
            Rule::result => self.result(&pair),
            _ => Ok(()),
        }
    }

    /// A whole number stays a size that the user can change.
    fn define(&mut self, pair: &Pair) -> Result<()> {
        let (name, value) = (part(pair, Rule::name)?, number(&part(pair, Rule::number)?)?);
        match value.as_int() {
            Some(size) => {
                let at = self.add_variable(name.as_str(), Some(Scalar::I32), true);
                self.defined.push((self.variables[at].name, size));
            }
            None => self.scope.push((name.as_str().to_owned(), Meaning::Value(value))),
        }
        Ok(())
    }

    fn function(&mut self, pair: &Pair) -> Result<()> {
        let name = part(pair, Rule::name)?;
        if self.function.replace(name.as_str().into()).is_some() {
            return Err(Diagnostic::error(span(&name), "this is a second function")
                .hint("paste one function at a time"));
        }
        parts(pair, Rule::parameter)
            .try_for_each(|parameter| self.declaration(&parameter, Life::Parameter))?;
        let body = part(pair, Rule::block)?;
        let statements = body.clone().into_inner().filter(|inner| inner.as_rule() != Rule::directive);
        match statements.rev().skip(1).find(|inner| inner.as_rule() == Rule::result) {
            Some(early) => Err(early_return(&early)),
            None => self.statement(body),
        }
    }

    fn result(&mut self, pair: &Pair) -> Result<()> {
        if self.depth > 0 {
            return Err(early_return(pair));
        }
        for value in parts(pair, Rule::expr) {
            let value = self.expr(value)?;
            if value.as_int().is_none() {
                let at = self.add_variable("result", None, true);
                (self.variables[at].written, self.variables[at].shape) = (Some(span(pair)), Some(Vec::new()));
                self.line(format_args!("{} = {value}", self.variables[at].name.clone()));
            }
        }
        Ok(())
    }

    fn declaration(&mut self, pair: &Pair, life: Life) -> Result<()> {
        let dtype = dtype(&part(pair, Rule::type_name)?);
        for declarator in parts(pair, Rule::declarator) {
            let (name, shape) = match parts(&declarator, Rule::polybench).next() {
                Some(array) => {
                    // The macro lists the largest sizes first, then the actual ones.
                    let sizes: Vec<Pair> = parts(&array, Rule::expr).collect();
                    (part(&array, Rule::name)?, sizes[sizes.len() / 2..].iter().cloned().map(Some).collect())
                }
                None => {
                    let lengths =
                        parts(&declarator, Rule::dimension).map(|axis| parts(&axis, Rule::expr).next());
                    (
                        part(&declarator, Rule::name)?,
                        parts(&declarator, Rule::pointer).map(|_| None).chain(lengths).collect::<Vec<_>>(),
                    )
                }
            };
            let shape = shape
                .into_iter()
                .map(|length| length.map(|length| self.index(length)).transpose())
                .collect::<Result<Vec<_>>>()?;
            let value = parts(&declarator, Rule::expr).next().map(|value| self.expr(value)).transpose()?;
            if value.is_some() && !shape.is_empty() {
                return Err(not_affine(span(&declarator), "a pointer hides which array is meant"));
            }
            let at = self.add_variable(name.as_str(), dtype, true);
            let variable = &mut self.variables[at];
            (variable.shape, variable.life) = (Some(shape), life);
            match value {
                // A name for an affine function of the counters and sizes can stand in a subscript.
                Some(value)
                    if dtype.is_some_and(Scalar::is_signed)
                        && self.is_fixed(&value)
                        && !is_assigned(pair, name.as_str()) =>
                {
                    self.variables.pop();
                    self.scope
                        .splice(self.scope.len() - 1.., [(name.as_str().to_owned(), Meaning::Value(value))]);
                }
                Some(value) => {
                    self.variables[at].written = Some(span(&name));
                    self.line(format_args!("{} = {value}", self.variables[at].name.clone()));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Whether the expression is affine in counters and in sizes.
    fn is_fixed(&self, value: &Expr) -> bool {
        let is_data =
            |name| self.variables.iter().any(|variable| variable.name == name && variable.size.is_none());
        value.to_aff().is_some_and(|aff| !aff.vars().into_iter().any(is_data))
    }

    /// The value that an assignment, `++` or `--` stores.
    fn new_value(&mut self, update: &Pair) -> Result<Expr> {
        let (symbol, operand) = match parts(update, Rule::step).next() {
            Some(step) => (&step.as_str()[1..], Expr::int(1)),
            None => (
                part(update, Rule::assign)?.as_str().trim_end_matches('='),
                self.expr(part(update, Rule::expr)?)?,
            ),
        };
        let Some(op) = operator(symbol) else { return Ok(operand) };
        let old = self.place(&part(update, Rule::place)?, false)?;
        self.binary(op, old, operand, span(update))
    }

    /// A loop that counts down gets an iname that counts its steps, since loopy's loops all count up.
    fn for_loop(&mut self, pair: &Pair) -> Result<()> {
        let (counter, update) = (part(pair, Rule::name)?.as_str(), part(pair, Rule::update)?);
        let [start, test] = <[Pair; 2]>::try_from(parts(pair, Rule::expr).collect::<Vec<_>>())
            .map_err(|_| Diagnostic::internal("a loop lacks a part"))?;
        if matches!(self.meaning(counter), Some(Meaning::Value(_)))
            && parts(pair, Rule::type_name).next().is_none()
        {
            return Err(Diagnostic::error(
                span(&part(pair, Rule::name)?),
                format!("`{counter}` already counts a loop around this one"),
            ));
        }
        // The counter's own declaration gives way to it.
        if let Some(&Meaning::Variable(at)) = self.meaning(counter)
            && self.variables[at].read.is_none()
            && self.variables[at].written.is_none()
        {
            self.variables[at].name = format!("{counter}.").as_str().into();
        }
        let start = self.index(start)?;
        let outer = (self.scope.len(), self.known.clone());

        let probe = Aff::var("counter.");
        self.scope.push((counter.to_owned(), Meaning::Value(Expr::from(&probe))));
        let counts = part(&update, Rule::place)?.as_str().trim() == counter;
        let step = self
            .new_value(&update)?
            .to_aff()
            .and_then(|next| (next - probe).as_constant())
            .filter(|step| counts && *step != 0);
        let step = step
            .filter(|step| step.unsigned_abs() < 1 << 31)
            .ok_or_else(|| not_affine(span(&update), "a loop's counter must change by a constant"))?;

        let iname = self.fresh(&if step > 0 { counter.to_owned() } else { format!("{counter}_down") });
        self.inames.push(iname);
        let first = || {
            start.to_aff().ok_or_else(|| {
                not_affine(start.span, "this loop must start from a sum of multiples of counters and sizes")
            })
        };
        let (value, mut conditions) = match step {
            1.. => (Expr::var(iname), self.bounds(BinaryOp::Le, &start, &Expr::var(iname))?),
            _ => (
                Expr::from(&(first()? + Aff::var(iname) * step)),
                self.bounds(BinaryOp::Le, &Expr::int(0), &Expr::var(iname))?,
            ),
        };
        self.scope.push((counter.to_owned(), Meaning::Value(value)));
        let test = self.index(test)?;
        conditions.extend(self.test(&test, &iname)?);
        if step > 1 {
            let offset = Expr::from(&(Aff::var(iname) - first()?));
            conditions.push(format!("{} = 0", Expr::binary(BinaryOp::Mod, offset, Expr::int(step))));
        }
        self.domains.push(format!(
            "{{[{iname}]: {}}}",
            conditions.join(" and ").replacen(&format!(" {iname} and {iname} <"), &format!(" {iname} <"), 1)
        ));

        self.line(format_args!("for {iname}"));
        self.nested(part(pair, Rule::body)?)?;
        self.line("end");
        self.leave(outer.0);
        self.known = outer.1;
        self.scope.extend(
            parts(pair, Rule::type_name).next().is_none().then(|| (counter.to_owned(), Meaning::Spent)),
        );
        Ok(())
    }

    /// A loop's condition. C stops at its first failure, so each part must be an upper bound of the iname.
    fn test(&mut self, test: &Expr, iname: &str) -> Result<Vec<String>> {
        let (op, small, large) = match test.kind() {
            ExprKind::Binary(BinaryOp::And, left, right) => {
                return Ok([self.test(left, iname)?, self.test(right, iname)?].concat());
            }
            ExprKind::Binary(op @ (BinaryOp::Lt | BinaryOp::Le), left, right) => (*op, left, right),
            ExprKind::Binary(BinaryOp::Gt, left, right) => (BinaryOp::Lt, right, left),
            ExprKind::Binary(BinaryOp::Ge, left, right) => (BinaryOp::Le, right, left),
            _ => {
                return Err(not_affine(
                    test.span,
                    "a loop's condition must compare with `<`, `<=`, `>` or `>=`",
                ));
            }
        };
        let before = self.known.clone();
        let bounds = self.bounds(op, small, large)?;
        let mut added = self.known.constraints().iter().filter(|bound| !before.constraints().contains(bound));
        match added.any(|bound| bound.aff.coefficient(&iname.into()) > 0) {
            true => {
                Err(not_affine(test.span, "the counter moves away from this bound, so the loop never ends"))
            }
            false => Ok(bounds),
        }
    }

    /// `small op large` as affine comparisons, with a minimum or maximum taken apart. They are known from here on.
    fn bounds(&mut self, op: BinaryOp, small: &Expr, large: &Expr) -> Result<Vec<String>> {
        match (small.kind(), large.kind()) {
            (ExprKind::Call { function, args, .. }, _) if function == "maximum" && args.len() == 2 => {
                Ok([self.bounds(op, &args[0], large)?, self.bounds(op, &args[1], large)?].concat())
            }
            (_, ExprKind::Call { function, args, .. }) if function == "minimum" && args.len() == 2 => {
                Ok([self.bounds(op, small, &args[0])?, self.bounds(op, small, &args[1])?].concat())
            }
            _ => {
                let affine = |side: &Expr| {
                    side.to_aff().ok_or_else(|| {
                        not_affine(side.span, "it is no sum of multiples of loop counters and sizes")
                    })
                };
                let bound = Constraint::le(affine(small)? + i64::from(op == BinaryOp::Lt), affine(large)?);
                self.known = std::mem::take(&mut self.known).with(bound);
                Ok(vec![Expr::binary(op, small.clone(), large.clone()).to_string()])
            }
        }
    }

    /// loopy tests a condition anew for each statement, so one that reads data is evaluated once, into a temporary.
    fn branch(&mut self, pair: &Pair) -> Result<()> {
        let mut condition = self.expr(part(pair, Rule::expr)?)?;
        let is_data = |node: &Expr| {
            node.variable().is_some_and(|name| {
                self.variables.iter().any(|variable| variable.name == *name && variable.size.is_none())
            })
        };
        if condition.any(&is_data) {
            let name = self.fresh("taken");
            let is_truth = matches!(condition.kind(), ExprKind::Binary(op, ..) if op.is_comparison());
            self.line(format_args!(
                "<> {name} = {}",
                if is_truth { condition } else { Expr::binary(BinaryOp::Ne, condition, Expr::int(0)) }
            ));
            self.inames.push(name);
            condition = Expr::var(name);
        }
        for (body, head) in parts(pair, Rule::body).zip([format!("if {condition}"), "else".to_owned()]) {
            self.line(head);
            self.nested(body)?;
        }
        self.line("end");
        Ok(())
    }

    fn nested(&mut self, body: Pair) -> Result<()> {
        self.depth += 1;
        self.statement(body)?;
        self.depth -= 1;
        Ok(())
    }
}

fn early_return(pair: &Pair) -> Diagnostic {
    Diagnostic::error(span(pair), "`return` can only end the function")
}

/// Whether the text after a declaration may assign to the name.
fn is_assigned(declaration: &Pair, name: &str) -> bool {
    let rest = &declaration.get_input()[declaration.as_span().end()..];
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    rest.match_indices(name).any(|(at, _)| {
        let (before, after) = (&rest[..at], &rest[at + name.len()..]);
        let next = after.trim_start();
        let assigns = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"]
            .iter()
            .any(|op| next.starts_with(op))
            && !next.starts_with("==");
        !before.ends_with(is_letter)
            && !after.starts_with(is_letter)
            && (assigns || before.trim_end().ends_with("++") || before.trim_end().ends_with("--"))
    })
}
