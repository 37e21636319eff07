//! C's branches and jumps. What follows a jump becomes a branch that is taken where the jump is not.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr};

use super::CReader;
use super::expr::MAX_TERMS;
use super::jumps::{Jumps, constant};
use super::places::CPlace;
use super::value::promoted;
use crate::import::builder::{Life, both, either, negation};
use crate::import::c::syntax::{CType, Kind, Node, Target};
use crate::import::c::tokens::too_much;
use crate::import::words::refuse;

/// A condition of more terms than this is stored, so that those which are made of it stay small.
const MAX_PLAIN_TERMS: u32 = 24;

impl CReader<'_> {
    /// The statements of a function. Only `return` may leave them.
    pub(super) fn body(&mut self, statements: &[Node]) -> Result<()> {
        let mut jumps = self.sequence(statements, None)?;
        jumps.take(Target::Return);
        let Some((target, _)) = jumps.to.first() else { return Ok(()) };
        let mut span = Span::NONE;
        for statement in statements {
            statement.walk(&mut |it| {
                span = if matches!(it.kind, Kind::Jump(own) if own == *target) { it.span } else { span }
            });
        }
        Err(match target {
            Target::Label(_) => Diagnostic::error(span, "a `goto` can only lead forwards, and into no block")
                .hint("write a loop that counts"),
            _ => Diagnostic::error(span, "this is in no loop"),
        })
    }

    /// `cases` are the ways into the body of a `switch`.
    fn sequence(&mut self, statements: &[Node], cases: Option<Jumps>) -> Result<Jumps> {
        let is_switch = cases.is_some();
        let (mut pending, mut reach, mut at) = (cases.unwrap_or_default(), constant(!is_switch), 0);
        for segment in statements.chunk_by(|_, next| !matches!(next.kind, Kind::Label(_) | Kind::Case)) {
            let span = segment[0].span;
            let arrived = match segment[0].kind {
                Kind::Label(name) => pending.take(Target::Label(name)),
                Kind::Case if is_switch => pending.take(Target::Case(at)),
                Kind::Case => return refuse(span, "this is not directly in a `switch`"),
                _ => constant(false),
            };
            reach = if pending.to.is_empty() { constant(true) } else { either(&reach, &arrived) };
            if reach.size().terms > MAX_PLAIN_TERMS {
                reach = self.builder.condition(reach, span);
            }
            let jumps = self.reached(&reach, segment, span)?;
            let goes_on = both(&reach, &jumps.goes_on());
            pending.add_within(&reach, jumps);
            (reach, at) = (goes_on, at + segment.len());
            if pending.to.iter().any(|(_, condition)| condition.size().terms as usize > MAX_TERMS) {
                return Err(too_much(span, MAX_TERMS, "terms in an expression"));
            }
        }
        pending.is_certain = reach == constant(false);
        Ok(pending)
    }

    /// Statements with no label among them, which run where `reach` holds.
    fn reached(&mut self, reach: &Expr, statements: &[Node], span: Span) -> Result<Jumps> {
        if statements.is_empty() || self.builder.decided(reach) == Some(false) {
            for statement in statements {
                statement
                    .declared()
                    .map_or(Ok(()), |declared| self.declaration(statement, declared, false))?;
            }
            return Ok(Jumps::default());
        }
        self.guarded(reach.clone(), span, |reader| {
            for (at, statement) in statements.iter().enumerate() {
                let mut jumps = reader.statement(statement)?;
                if !jumps.to.is_empty() {
                    let (reach, rest) = (jumps.goes_on(), &statements[at + 1..]);
                    jumps.add_later(reader.nested(span, |it| it.reached(&reach, rest, statement.span))?);
                    return Ok(jumps);
                }
            }
            Ok(Jumps::default())
        })
    }

    /// Reads what runs only where a condition holds.
    pub(super) fn guarded<T>(
        &mut self,
        condition: Expr,
        span: Span,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let open = (condition != constant(true)).then(|| self.builder.open_branch(condition));
        let block = open.as_ref().map(|_| (self.tick(), false));
        self.blocks.extend(block);
        let result = read(self)?;
        if let Some(open) = open {
            self.blocks.pop();
            self.builder.close_branch(open, span);
        }
        Ok(result)
    }

    pub(super) fn statement(&mut self, node: &Node) -> Result<Jumps> {
        self.nested(node.span, |reader| {
            match (&node.kind, &node.parts[..]) {
                (Kind::Block, parts) => return reader.scoped(|it| it.sequence(parts, None)),
                (Kind::If, [test, arms @ ..]) => return reader.branch(test, arms, node.span),
                (Kind::Switch, [value, body]) => {
                    return reader.scoped(|it| it.switch(value, body.statements()));
                }
                (Kind::Loop { tests_last }, _) => return reader.scoped(|it| it.repeat(node, *tests_last)),
                (Kind::Jump(target), value) => return reader.jump(*target, value.first(), node.span),
                (Kind::Pragma(words, line), [statement]) => return reader.pragma(words, statement, *line),
                (Kind::Declare(declared), _) => reader.declaration(node, declared, true)?,
                (Kind::Group, parts) => parts.iter().try_for_each(|it| reader.statement(it).map(drop))?,
                (Kind::Label(_) | Kind::Case | Kind::Scop { .. }, _) => {}
                _ => reader.effect(node)?,
            }
            Ok(Jumps::default())
        })
    }

    pub(super) fn branch(&mut self, test: &Node, arms: &[Node], span: Span) -> Result<Jumps> {
        let value = self.test(test)?;
        if let Some(holds) = self.builder.decided(&value.expr) {
            return arms.get(usize::from(!holds)).map_or(Ok(Jumps::default()), |arm| self.statement(arm));
        }
        let condition = self.builder.condition(value.expr, test.span);
        let (mut open, mut jumps) = (self.builder.open_branch(condition.clone()), Jumps::default());
        let mut certain = 0;
        for (at, arm) in arms.iter().enumerate() {
            if at > 0 {
                self.builder.turn_branch(&mut open);
            }
            let block = (self.tick(), false);
            self.blocks.push(block);
            let inner = self.statement(arm)?;
            self.blocks.pop();
            certain += usize::from(inner.is_certain);
            jumps.add_within(&if at == 0 { condition.clone() } else { negation(&condition) }, inner);
        }
        self.builder.close_branch(open, span);
        Ok(Jumps { is_certain: certain == 2, ..jumps })
    }

    fn switch(&mut self, value: &Node, statements: &[Node]) -> Result<Jumps> {
        let span = value.span;
        let value = self.number(value).and_then(|it| self.snapshot(it, span))?;
        let Some(dtype) = value.dtype.filter(|_| value.is_integer()).map(promoted) else {
            return refuse(span, "a `switch` takes an integer");
        };
        let (mut cases, mut default) = (Jumps::default(), Target::Break);
        for (at, label) in statements.iter().enumerate().filter(|(_, it)| matches!(it.kind, Kind::Case)) {
            match label.parts.first() {
                Some(own) => {
                    let own = self.number(own).map(|it| self.convert(it, Some(dtype)))?;
                    cases.add(
                        Target::Case(at),
                        self.binary(BinaryOp::Eq, value.clone(), own, label.span)?.expr,
                    );
                }
                None => default = Target::Case(at),
            }
        }
        cases.add(default, cases.goes_on());
        let mut jumps = self.sequence(statements, Some(cases))?;
        jumps.take(Target::Break);
        Ok(jumps)
    }

    fn jump(&mut self, target: Target, value: Option<&Node>, span: Span) -> Result<Jumps> {
        if let Some(value) = value.filter(|it| !it.is_empty()) {
            let is_own = self.frame.calls == 0;
            // A function that only ends with `return 0` has no result.
            let is_status = is_own
                && self.frame.result.is_none()
                && self.blocks.is_empty()
                && value.constant() == Some((0, false));
            if matches!(self.frame.returns, CType::Void) || is_status {
                self.effect(value)?;
            } else if let (CType::Pointer(pointee), true) = (self.frame.returns.clone(), is_own) {
                let target = self.pointer_to(value, &pointee, "result")?;
                target.into_iter().for_each(|it| self.observe_object(it.object, true));
            } else {
                let (ty, life) =
                    (self.frame.returns.clone(), if is_own { Life::Result } else { Life::Local });
                let object = self.frame.result.unwrap_or_else(|| self.add_object("result", ty, life, span));
                self.frame.result = Some(object);
                self.assign(&CPlace::whole(object), value, span)?;
            }
        }
        Ok(Jumps::always(target, span))
    }
}
