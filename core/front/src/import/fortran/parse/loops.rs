//! `do` in all its forms, and `forall`.

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, UnaryOp};

use super::body::BodyParser;
use super::{Cursor, too_much};
use crate::import::fortran::syntax::{Action, Form, Node, Statement};
use crate::import::words::refuse;

impl BodyParser<'_> {
    /// From just after `do`.
    pub fn do_loop(&mut self, cursor: &mut Cursor, exit: u32) -> Result<Statement> {
        let (span, until) = (cursor.text.span(), cursor.digits());
        cursor.eat(",");
        let kind = cursor.eat_any("concurrent( while(");
        let nodes = match kind {
            Some(_) => header(cursor)?,
            None if cursor.rest().is_empty() => vec![Node::new(Form::Logical(true), Vec::new(), span)],
            None => {
                let mut nodes = vec![cursor.word()?.into()];
                for mark in ["=", ",", ","] {
                    let is_absent = nodes.len() == 3 && cursor.rest().is_empty();
                    nodes.push(if is_absent {
                        Node::absent()
                    } else {
                        cursor.expect(mark).and_then(|()| cursor.expr())?
                    });
                }
                nodes
            }
        };
        while kind == Some("concurrent(") && cursor.eat_any("shared default").is_some() {
            cursor.skip_brackets();
        }
        cursor.end()?;
        self.last_label = None;
        let mut body = self.block(until)?;
        if until.is_none() || self.last_label != until {
            self.close("do", span)?;
            body.push(Statement::landing(self.last_label));
        }
        body.push(Statement::landing(Some(exit - 1)));
        if kind == Some("concurrent(") {
            return concurrent(&nodes, body, span);
        }
        if nodes.len() != 1 && kind.is_none() {
            return Ok(Statement::new(Action::Do { is_own: false }, nodes, vec![body], span));
        }
        // One part of a conjunction counts. The others leave the loop from inside.
        let mut tests = Vec::new();
        nodes.into_iter().for_each(|node| conjuncts(node, &mut tests));
        let counts = |test: &Node| {
            body.iter().filter_map(stepped).any(|key| test.parts.iter().any(|side| side.is_name(key)))
        };
        let nodes = Vec::from_iter(
            (!tests.is_empty()).then(|| tests.remove(tests.iter().position(counts).unwrap_or(0))),
        );
        for test in tests.into_iter().rev() {
            let span = test.span;
            let leave = vec![Statement::new(Action::Jump(exit), Vec::new(), Vec::new(), span)];
            let fails = Node::new(Form::Unary(UnaryOp::Not), vec![test], span);
            body.insert(0, Statement::new(Action::If, vec![fails], vec![leave], span));
        }
        Ok(Statement::new(Action::While, nodes, vec![body], span))
    }

    /// Each assignment in it gets loops of its own.
    pub fn forall(&mut self, cursor: &mut Cursor, block: &mut Vec<Statement>) -> Result<()> {
        let (span, header, mut body) = (cursor.text.span(), header(cursor)?, Vec::new());
        if cursor.rest().is_empty() {
            body = self.block(None)?;
            self.close("forall", span)?;
        } else {
            self.statement(cursor, None, &mut body)?;
        }
        body.retain(|statement| !matches!(statement.action, Action::Nothing));
        let count = body.len();
        for (at, mut statement) in body.into_iter().enumerate() {
            let target = statement.nodes.first().cloned().unwrap_or_else(Node::absent);
            let is_nested = matches!(statement.action, Action::Forall);
            let inner_heading = if is_nested { statement.nodes.split_off(1) } else { Vec::new() };
            let inner = match statement.action {
                Action::Assign | Action::Refused(_) => vec![statement],
                Action::Forall => statement.blocks.remove(0),
                _ => return refuse(statement.span, "only assignments are understood in `forall`"),
            };
            let mut nodes = vec![target];
            nodes.extend(inner_heading.into_iter().chain(header.iter().filter(|_| at + 1 < count).cloned()));
            block.push(Statement::new(
                Action::Forall,
                nodes,
                vec![vec![concurrent(&header, inner, span)?]],
                span,
            ));
        }
        Ok(())
    }
}

fn conjuncts(node: Node, all: &mut Vec<Node>) {
    match node.form {
        Form::Binary(BinaryOp::And) | Form::Group => {
            node.parts.into_iter().for_each(|part| conjuncts(part, all))
        }
        _ => all.push(node),
    }
}

/// The variable to which a statement such as `k = k + 1` adds a whole number.
fn stepped(statement: &Statement) -> Option<Name> {
    let (Action::Assign, [target, sum]) = (&statement.action, &statement.nodes[..]) else { return None };
    let is_whole =
        |part: &Node| matches!(part.form, Form::Number(digits) if !digits.contains(['.', 'e', 'd']));
    let key = target.word()?.key;
    (sum.parts.iter().any(|part| part.is_name(key)) && sum.parts.iter().any(is_whole)).then_some(key)
}

fn header(cursor: &mut Cursor) -> Result<Vec<Node>> {
    cursor.eat("integer::");
    cursor.items_until(")")
}

/// Loops over `i = first:last:step`, the first outermost, and a test of the mask.
fn concurrent(header: &[Node], mut body: Vec<Statement>, span: Span) -> Result<Statement> {
    if header.len() > 8 {
        return Err(too_much(span, 8, "counters"));
    }
    for item in header.iter().rev() {
        item.walk(&mut |_| base::budget::hold(64));
        let (action, nodes) = match item.keyword() {
            (Some(counter), range @ Node { form: Form::Range, .. }) => {
                (Action::Do { is_own: true }, [&[counter.into()], &range.parts[..]].concat())
            }
            _ => (Action::If, vec![item.clone()]),
        };
        body = vec![Statement::new(action, nodes, vec![body], span)];
    }
    base::budget::check()?;
    body.pop().filter(|_| !header.is_empty()).map_or_else(|| refuse(span, "this has no counter"), Ok)
}
