//! Statements, with the labels and pragmas before them.

use base::Result;

use super::CParser;
use crate::import::c::syntax::{Kind, Node, Target};
use crate::import::c::tokens::{DOUBT, END_OF_PRAGMA, PRAGMA};
use crate::import::words::is_listed;

/// The directives of OpenMP and OpenACC that are about no statement.
const STANDALONE: &str =
    "barrier flush taskwait taskyield threadprivate declare end requires routine wait update enter exit";

impl CParser<'_> {
    /// Adds a statement or a label, or each variable of a declaration.
    pub(super) fn item(&mut self, items: &mut Vec<Node>) -> Result<()> {
        let start = self.here();
        let (kind, parts) = match self.peek() {
            "case" | "default" => {
                let value = if self.next() == "case" { vec![self.assignment()?] } else { Vec::new() };
                self.expect(":")?;
                (Kind::Case, value)
            }
            name if self.is_identifier(0) && self.ahead(1) == ":" => {
                self.at += 2;
                (Kind::Label(name), Vec::new())
            }
            text if text.starts_with(DOUBT) => (Kind::Unread(&self.next()[DOUBT.len()..]), Vec::new()),
            PRAGMA => self.pragma()?,
            _ if self.starts_declaration() => {
                return self.declaration(items)?.map_or(Ok(()), |_| Err(self.unexpected()));
            }
            _ => return self.nested(Self::plain_statement).map(|it| items.push(it)),
        };
        self.node(kind, parts, start).map(|it| items.push(it))
    }

    fn pragma(&mut self) -> Result<(Kind, Vec<Node>)> {
        let (mut words, line) = (Vec::new(), self.here());
        self.next();
        while !matches!(self.peek(), END_OF_PRAGMA | "") {
            words.push(self.next());
        }
        self.next();
        Ok(match words[..] {
            [mark @ ("scop" | "endscop"), ..] => (Kind::Scop { opens: mark == "scop" }, Vec::new()),
            [_, name, ..]
                if is_listed(STANDALONE, name) || words.contains(&"depend") && name == "ordered" =>
            {
                (Kind::Group, Vec::new())
            }
            _ => (Kind::Pragma(words, line), vec![self.nested(Self::statement)?]),
        })
    }

    /// With the marks before it, it becomes a block.
    pub(super) fn statement(&mut self) -> Result<Node> {
        let (start, mut items) = (self.here(), Vec::new());
        let is_mark =
            |it: &Node| matches!(it.kind, Kind::Case | Kind::Label(_) | Kind::Scop { .. } | Kind::Unread(_));
        while items.last().is_none_or(is_mark) {
            self.item(&mut items)?;
        }
        if items.len() == 1 { Ok(items.remove(0)) } else { self.node(Kind::Block, items, start) }
    }

    fn plain_statement(&mut self) -> Result<Node> {
        let (start, outer, at) = (self.here(), self.hidden.len(), self.at);
        let (kind, parts) = match self.next() {
            "{" => {
                let mut items = Vec::new();
                while !self.eat("}") {
                    self.item(&mut items)?;
                }
                (Kind::Block, items)
            }
            "if" => {
                let mut parts = vec![self.bracketed("(", ")")?, self.statement()?];
                if self.eat("else") {
                    parts.push(self.statement()?);
                }
                (Kind::If, parts)
            }
            "switch" => (Kind::Switch, vec![self.bracketed("(", ")")?, self.statement()?]),
            keyword @ ("for" | "while" | "do") => {
                (Kind::Loop { tests_last: keyword == "do" }, self.loop_parts(keyword)?)
            }
            "return" => (Kind::Jump(Target::Return), vec![self.expr_before(";")?]),
            keyword @ ("break" | "continue" | "goto") => {
                let target = match keyword {
                    "break" => Target::Break,
                    "continue" => Target::Continue,
                    _ => Target::Label(self.identifier()?),
                };
                self.expect(";")?;
                (Kind::Jump(target), Vec::new())
            }
            keyword @ ("asm" | "__asm__" | "_Static_assert" | "static_assert") => {
                while !matches!(self.next(), ";" | "") {}
                (
                    if keyword.contains("asm") { Kind::Unread("assembly is not read") } else { Kind::Group },
                    Vec::new(),
                )
            }
            _ => {
                self.at = at;
                return self.expr_before(";");
            }
        };
        self.close_scope(outer);
        self.node(kind, parts, start)
    }

    fn loop_parts(&mut self, keyword: &str) -> Result<Vec<Node>> {
        let place = self.tokens[self.at - 1].span;
        let [start, step] =
            [(); 2].map(|()| Node { kind: Kind::Group, parts: Vec::new(), span: place, depth: 1 });
        if keyword == "while" {
            return Ok(vec![start, self.bracketed("(", ")")?, step, self.statement()?]);
        } else if keyword == "do" {
            let body = self.statement()?;
            self.expect("while")?;
            let test = self.bracketed("(", ")")?;
            return self.expect(";").map(|()| vec![start, test, step, body]);
        }
        self.expect("(")?;
        let (place, mut declarations) = (self.here(), Vec::new());
        let start = match self.starts_declaration() {
            true => self
                .declaration(&mut declarations)
                .and_then(|_| self.node(Kind::Group, declarations, place))?,
            false => self.expr_before(";")?,
        };
        Ok(vec![start, self.expr_before(";")?, self.expr_before(")")?, self.statement()?])
    }

    /// It may be empty.
    fn expr_before(&mut self, end: &str) -> Result<Node> {
        let start = self.here();
        if self.eat(end) {
            return self.node(Kind::Group, Vec::new(), start);
        }
        let value = self.expr()?;
        self.expect(end).map(|()| value)
    }
}
