//! The statements of one unit. Every jump becomes one to a label, and `select case` becomes `if`.

use base::{Name, Result, Span};
use ir::kernel::BinaryOp;

use super::declarations::declaration;
use super::regions::grouped;
use super::{Cursor, MAX_DEPTH, MAX_NESTING, too_much};
use crate::import::fortran::lines::Line;
use crate::import::fortran::syntax::{Action, Form, Node, RETURN, STOP, Statement, Unit, UnitKind, Word};
use crate::import::words::refuse;

/// The statements that end a block.
const CLOSERS: &str = "enddo endif endselect endwhere endforall endassociate else case";

/// `last_label` is that of the unit's `end`.
pub fn read(unit: &mut Unit, lines: &[&Line], last_label: Option<u32>, folds_case: bool) {
    let mut parser = BodyParser {
        unit,
        lines,
        folds_case,
        around: Vec::new(),
        labels: STOP,
        last_label: None,
        has_begun: false,
    };
    let body = parser.block(None).and_then(|body| match parser.lines.first() {
        Some(stray) => refuse(stray.text.span(), "there is no construct that this belongs to"),
        None => Ok(body),
    });
    match body {
        Ok(body) => unit.body = body,
        Err(error) => drop(unit.fault.get_or_insert(error)),
    }
    unit.body.extend([last_label, Some(RETURN)].map(Statement::landing));
}

pub struct BodyParser<'a> {
    unit: &'a mut Unit,
    /// Those that are left.
    lines: &'a [&'a Line],
    folds_case: bool,
    around: Vec<Construct>,
    /// The last one that was made up.
    labels: u32,
    /// That of the line which was taken last.
    pub last_label: Option<u32>,
    /// An executable statement has come.
    has_begun: bool,
}

struct Construct {
    name: Option<Name>,
    is_loop: bool,
    /// The label after it. The one before that ends the body of a loop.
    exit: u32,
}

impl<'a> BodyParser<'a> {
    fn peek(&self) -> Option<Cursor<'a>> {
        self.lines.first().map(|line| Cursor::new(&line.text, self.folds_case))
    }

    fn advance(&mut self) {
        (self.last_label, self.lines) = (self.lines[0].label, &self.lines[1..]);
    }

    /// Takes the next line if it starts with this word.
    fn closer(&mut self, word: &str) -> Option<Cursor<'a>> {
        let mut cursor = self.peek()?;
        cursor.eat(word).then(|| self.advance())?;
        Some(cursor)
    }

    pub fn close(&mut self, word: &str, span: Span) -> Result<()> {
        match self.closer(&format!("end{word}")) {
            Some(_) => Ok(()),
            None => refuse(span, format!("this has no `end {word}`")),
        }
    }

    /// Up to a statement that ends a block, or through the one with the label `until`.
    pub fn block(&mut self, until: Option<u32>) -> Result<Vec<Statement>> {
        let mut block = Vec::new();
        while let Some(mut cursor) = self.peek() {
            let name = cursor.word_before(":").map(|word| word.key);
            let is_assignment = cursor.is_assignment();
            if !is_assignment && CLOSERS.split(' ').any(|word| cursor.sees(word)) {
                break;
            }
            self.advance();
            let (label, start) = (self.last_label, cursor.at);
            let declared = match is_assignment {
                true => Ok(self.statement_function(&mut cursor).is_some()),
                false if self.has_begun && !cursor.sees("format(") && !cursor.sees("data") => Ok(false),
                false => declaration(&mut cursor, self.unit),
            };
            match declared {
                Ok(false) => {
                    cursor.at = start;
                    block.extend(label.map(|label| Statement::landing(Some(label))));
                    self.statement(&mut cursor, name, &mut block)?;
                }
                Ok(true) => {}
                Err(error) => drop(self.unit.fault.get_or_insert(error)),
            }
            if until.is_some() && self.last_label == until {
                break;
            }
        }
        Ok(grouped(block))
    }

    /// It looks like an assignment to an element, but comes first, and its name is no array.
    fn statement_function(&mut self, cursor: &mut Cursor) -> Option<()> {
        let unit = &mut *self.unit;
        let head = cursor.primary().ok().filter(|_| !self.has_begun)?;
        let Form::Apply(word) = head.form else { return None };
        let is_function = match unit.declared.get(&word.key) {
            Some(declared) => declared.axes.is_empty() && !declared.is("dummy"),
            None => unit.host.is_none() && unit.uses.is_empty() && unit.kind != UnitKind::Bare,
        };
        let are_names = head.parts.iter().all(|part| matches!(part.form, Form::Name(_)));
        let value = (is_function && are_names && cursor.eat("=")).then(|| cursor.expr().ok())??;
        cursor.end().ok()?;
        let declared = unit.declare(word);
        (declared.parameters, declared.value) = (Some(head.parts), Some(value));
        Some(())
    }

    pub fn statement(
        &mut self,
        cursor: &mut Cursor,
        name: Option<Name>,
        block: &mut Vec<Statement>,
    ) -> Result<()> {
        let span = cursor.text.span();
        let keyword = match cursor.is_assignment() {
            true => None,
            false => cursor.eat_any("doconcurrent( dowhile( do if( selectcase( where( forall( associate("),
        };
        self.has_begun |= !cursor.sees("$");
        let Some(keyword) = keyword else {
            let refused = |error| Statement::new(Action::Refused(error), Vec::new(), Vec::new(), span);
            block.push(self.simple(cursor).unwrap_or_else(refused));
            return Ok(());
        };
        if self.around.len() == MAX_NESTING {
            return Err(too_much(span, MAX_NESTING, "levels of constructs"));
        }
        self.labels += 2;
        let exit = self.labels;
        self.around.push(Construct { name, is_loop: keyword.starts_with("do"), exit });
        match keyword {
            "if(" => self.branches(cursor, "if", block)?,
            "where(" => self.branches(cursor, "where", block)?,
            "selectcase(" => block.push(self.select(cursor)?),
            "forall(" => self.forall(cursor, block)?,
            "associate(" => {
                let (names, mut body) = (cursor.items_until(")")?, self.block(None)?);
                self.close("associate", span)?;
                body.push(Statement::landing(self.last_label));
                block.push(Statement::new(Action::Associate, names, vec![body], span));
            }
            _ => {
                cursor.at -= keyword.len() - 2;
                block.push(self.do_loop(cursor, exit)?)
            }
        }
        self.around.pop();
        block.push(Statement::landing(Some(exit)));
        Ok(())
    }

    fn simple(&mut self, cursor: &mut Cursor) -> Result<Statement> {
        let (start, span) = (cursor.at, cursor.text.span_of(cursor.at..usize::MAX / 2));
        let plain = |action| Ok(Statement::new(action, Vec::new(), Vec::new(), span));
        let words = "$ call continue cycle exit return stop errorstop goto allocate( deallocate( print write( flush open( close( rewind pause read";
        let (action, nodes) = match if cursor.is_assignment() { Some("=") } else { cursor.eat_any(words) } {
            Some("=") => {
                let target = cursor.primary()?;
                cursor.expect("=")?;
                if cursor.sees(">") {
                    return refuse(span, "a kernel has no pointers");
                }
                (Action::Assign, vec![target, cursor.expr()?])
            }
            Some("$") => return plain(Action::Directive(format!("${}", cursor.rest()))),
            Some("call") if cursor.eat("random_number") => (Action::Input, cursor.items()?),
            Some("call") if cursor.sees("random_seed") => return plain(Action::Nothing),
            Some("call") => (Action::Call, vec![cursor.primary()?]),
            Some("allocate(") => (Action::Allocate, cursor.items_until(")")?),
            Some("continue") => (Action::Nothing, Vec::new()),
            Some("return") => (Action::Jump(RETURN), Vec::new()),
            Some("stop" | "errorstop") => return plain(Action::Jump(STOP)),
            Some("goto") if cursor.eat("(") => {
                let labels = labels(cursor);
                cursor.expect(")")?;
                cursor.eat(",");
                let (selector, tests) =
                    (cursor.expr()?, Vec::from_iter((1..=labels.len()).map(|at| (BinaryOp::Eq, at))));
                return cursor.end().and_then(|()| jumps(selector, &tests, labels, span));
            }
            Some("goto") => match cursor.digits().filter(|label| *label < RETURN) {
                Some(label) => (Action::Jump(label), Vec::new()),
                None => return refuse(span, "`go to` must name a label"),
            },
            Some(word @ ("cycle" | "exit")) => {
                let name = cursor.word().ok().map(|name| name.key);
                let is_meant = |it: &&Construct| {
                    if name.is_some() {
                        it.name == name && (it.is_loop || word == "exit")
                    } else {
                        it.is_loop
                    }
                };
                let Some(construct) = self.around.iter().rfind(is_meant) else {
                    return refuse(span, "this is in no such loop");
                };
                (Action::Jump(construct.exit - u32::from(word == "cycle")), Vec::new())
            }
            Some(_) if ["stat=", "err=", "end="].iter().any(|it| cursor.rest().contains(it)) => {
                return refuse(
                    span,
                    "this sets a status or jumps, and a kernel has neither files nor a heap",
                );
            }
            Some("read") => {
                let mut items = Vec::new();
                _ = cursor.skip_brackets() || cursor.eat("*") || cursor.digits().is_some();
                while cursor.eat(",") || !cursor.rest().is_empty() {
                    items.push(cursor.primary()?);
                }
                (Action::Input, items)
            }
            Some("deallocate(") => return plain(Action::Nothing),
            Some(_) => return Ok(Statement::new(Action::Output, cursor.names(), Vec::new(), span)),
            None if cursor.rest() == "block" => {
                return refuse(
                    span,
                    "`block` is not understood; move its declarations to those of the routine",
                );
            }
            None if cursor.eat_any("inquire( backspace").is_some() => {
                return refuse(span, "a kernel reads no files; make the data an argument");
            }
            None if cursor.rest().contains(|letter: char| !letter.is_ascii() || letter == '&') => {
                cursor.at = start + cursor.rest().find(|it: char| !it.is_ascii() || it == '&').unwrap_or(0);
                return cursor.expected("a statement");
            }
            None => return refuse(span, "this statement is not understood"),
        };
        cursor.end()?;
        if matches!(action, Action::Assign | Action::Call) {
            self.unit.instructions.push(span);
        }
        Ok(Statement::new(action, nodes, Vec::new(), span))
    }

    /// An `if` or a `where`, from its first condition on.
    fn branches(&mut self, cursor: &mut Cursor, word: &str, block: &mut Vec<Statement>) -> Result<()> {
        let (span, is_if) = (cursor.text.span(), word == "if");
        let action = if is_if { Action::If } else { Action::Where };
        let mut whole = Statement::new(action, vec![self.condition(cursor)?], Vec::new(), span);
        if is_if && cursor.rest().starts_with(|first: char| first.is_ascii_digit()) {
            let tests = [(BinaryOp::Lt, 0), (BinaryOp::Eq, 0)];
            block.push(jumps(whole.nodes.remove(0), &tests, labels(cursor), span)?);
            return cursor.end();
        } else if cursor.rest() != if is_if { "then" } else { "" } {
            whole.blocks.push(Vec::new());
            self.statement(cursor, None, &mut whole.blocks[0])?;
            block.push(whole);
            return Ok(());
        }
        whole.blocks.push(self.block(None)?);
        while whole.blocks.len() == whole.nodes.len()
            && let Some(mut next) = self.closer(if is_if { "else" } else { "elsewhere" })
        {
            if next.eat(if is_if { "if(" } else { "(" }) {
                whole.nodes.push(self.condition(&mut next)?);
            }
            whole.blocks.push(self.block(None)?);
        }
        self.close(word, span)?;
        block.extend([whole, Statement::landing(self.last_label)]);
        Ok(())
    }

    fn condition(&mut self, cursor: &mut Cursor) -> Result<Node> {
        let condition = cursor.expr()?;
        self.unit.instructions.push(condition.span);
        cursor.expect(")").map(|()| condition)
    }

    fn select(&mut self, cursor: &mut Cursor) -> Result<Statement> {
        let (span, selector) = (cursor.text.span(), self.condition(cursor)?);
        let (mut choice, mut default) = (Statement::new(Action::If, Vec::new(), Vec::new(), span), None);
        while let Some(mut case) = self.closer("case") {
            if case.eat("default") {
                default = Some(self.block(None)?);
                continue;
            }
            let (items, span) = (case.items()?, case.text.span());
            if items.len() > MAX_DEPTH {
                return Err(too_much(span, MAX_DEPTH, "values"));
            }
            let test = |op, bound: &Node| {
                bound.given().map(|it| Node::binary(op, selected(span).into(), it.clone()))
            };
            let tests = items.iter().filter_map(|item| match item.form {
                Form::Range => {
                    let ends = test(BinaryOp::Ge, &item.parts[0])
                        .into_iter()
                        .chain(test(BinaryOp::Le, &item.parts[1]));
                    ends.reduce(|a, b| Node::binary(BinaryOp::And, a, b))
                }
                _ => test(BinaryOp::Eq, item),
            });
            choice.nodes.push(
                tests
                    .reduce(|a, b| Node::binary(BinaryOp::Or, a, b))
                    .unwrap_or(Node { span, ..Node::absent() }),
            );
            choice.blocks.push(self.block(None)?);
        }
        self.close("select", span)?;
        choice.blocks.extend(default);
        Ok(selecting(selector, vec![choice, Statement::landing(self.last_label)], span))
    }
}

fn labels(cursor: &mut Cursor) -> Vec<u32> {
    std::iter::from_fn(|| cursor.digits().filter(|label| *label < RETURN).inspect(|_| _ = cursor.eat(",")))
        .collect()
}

/// `body` knows the value of `selector` as [`selected`].
fn selecting(selector: Node, body: Vec<Statement>, span: Span) -> Statement {
    let named = Node::new(Form::Keyword(selected(selector.span)), vec![selector], span);
    Statement::new(Action::Associate, vec![named], vec![body], span)
}

fn selected(span: Span) -> Word {
    Word { key: Name::new("case."), spelling: Name::new("selector"), span }
}

/// To the label of the first test that `selector` passes against a number, or else to the one that is left over.
fn jumps(selector: Node, tests: &[(BinaryOp, usize)], labels: Vec<u32>, span: Span) -> Result<Statement> {
    if !(tests.len()..=tests.len() + 1).contains(&labels.len()) {
        return refuse(span, "this takes three labels");
    }
    let number = |value: usize| Node::new(Form::Number(Name::new(value.to_string())), Vec::new(), span);
    let tests = tests.iter().map(|(op, value)| Node::binary(*op, selected(span).into(), number(*value)));
    let arms =
        labels.into_iter().map(|it| vec![Statement::new(Action::Jump(it), Vec::new(), Vec::new(), span)]);
    Ok(selecting(selector, vec![Statement::new(Action::If, tests.collect(), arms.collect(), span)], span))
}
