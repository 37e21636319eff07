//! Expressions and initialisers.

use base::Result;

use super::{Binding, CParser};
use crate::import::c::syntax::{Kind, Node};

/// How tightly an operator binds.
fn level(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | "<=" | ">" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

impl CParser<'_> {
    pub(super) fn expr(&mut self) -> Result<Node> {
        let (start, mut left) = (self.here(), self.assignment()?);
        while self.eat(",") {
            let right = self.assignment()?;
            left = self.node(Kind::Infix(","), vec![left, right], start)?;
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Result<Node> {
        self.nested(|parser| {
            let (start, left) = (parser.here(), parser.binary(1)?);
            if parser.eat("?") {
                let then = parser.expr()?;
                parser.expect(":")?;
                let otherwise = parser.assignment()?;
                return parser.node(Kind::Choice, vec![left, then, otherwise], start);
            }
            let found = parser.peek();
            let Some(operator) = found.strip_suffix('=').filter(|it| it.is_empty() || level(it).is_some())
            else {
                return Ok(left);
            };
            parser.next();
            let right = parser.assignment()?;
            parser.node(Kind::Assign(operator), vec![left, right], start)
        })
    }

    fn binary(&mut self, least: u8) -> Result<Node> {
        let (start, mut left) = (self.here(), self.unary()?);
        while let Some(own) = level(self.peek()).filter(|own| *own >= least) {
            let (operator, right) = (self.next(), self.nested(|parser| parser.binary(own + 1))?);
            left = self.node(Kind::Infix(operator), vec![left, right], start)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node> {
        let start = self.here();
        let kind = match self.peek() {
            "sizeof" if self.ahead(1) == "(" && self.starts_type(2) => {
                self.next();
                let ty = self.bracketed_type()?;
                return self.node(Kind::SizeOf(ty), Vec::new(), start);
            }
            "-" | "+" | "!" | "~" | "*" | "&" | "++" | "--" | "sizeof" => Kind::Prefix(self.next()),
            "(" if self.starts_cast() => Kind::Cast(self.bracketed_type()?),
            _ => return self.postfix(),
        };
        let operand = if self.peek() == "{" { self.initialiser()? } else { self.nested(Self::unary)? };
        self.node(kind, vec![operand], start)
    }

    fn postfix(&mut self) -> Result<Node> {
        let (start, mut node) = (self.here(), self.primary()?);
        loop {
            let (kind, parts) = match self.peek() {
                "++" | "--" => (Kind::Postfix(self.next()), vec![node]),
                "[" => (Kind::Index, vec![node, self.bracketed("[", "]")?]),
                "." | "->" => {
                    if self.next() == "->" {
                        node = self.node(Kind::Prefix("*"), vec![node], start)?;
                    }
                    (Kind::Member(self.identifier()?), vec![node])
                }
                "(" => (Kind::Call(node.name().unwrap_or_default()), self.listed(")", Self::argument)?),
                _ => return Ok(node),
            };
            node = self.node(kind, parts, start)?;
        }
    }

    /// A macro of a standard header, such as `va_arg`, may take a type.
    fn argument(&mut self) -> Result<Node> {
        if !self.starts_type(0) {
            return self.assignment();
        }
        let start = self.here();
        self.type_name()?;
        self.node(Kind::Unread("a type is no value"), Vec::new(), start)
    }

    fn primary(&mut self) -> Result<Node> {
        let (start, text) = (self.here(), self.peek());
        let is_number = text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit() || c == '\'');
        let kind = match text {
            "(" if self.ahead(1) == "{" => {
                self.at = self.after_brackets(self.at);
                Kind::Unread("a block cannot stand in an expression")
            }
            "(" => return self.bracketed("(", ")"),
            _ if text.starts_with('"') => {
                // A name between strings is a macro of `inttypes.h`.
                while self.peek().starts_with('"') || self.is_identifier(0) {
                    self.next();
                }
                Kind::Unread("a string is no number")
            }
            _ if is_number => {
                let named = self.tokens[self.at].named;
                Kind::Number(self.next(), named)
            }
            _ => match (self.identifier()?, self.names.get(text)) {
                (_, Some(Binding::Enumerator(value))) => Kind::Enumerator(*value),
                (name, _) => Kind::Name(name),
            },
        };
        self.node(kind, Vec::new(), start)
    }

    pub(super) fn bracketed(&mut self, opening: &str, closing: &str) -> Result<Node> {
        self.expect(opening)?;
        let inside = self.expr()?;
        self.expect(closing).map(|()| inside)
    }

    /// The items between the bracket that comes next and `closing`.
    pub(super) fn listed(&mut self, closing: &str, item: fn(&mut Self) -> Result<Node>) -> Result<Vec<Node>> {
        let mut items = Vec::new();
        self.next();
        while !self.eat(closing) {
            items.push(self.nested(item)?);
            if self.peek() != closing {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    pub(super) fn initialiser(&mut self) -> Result<Node> {
        let start = self.here();
        let (kind, mut parts) = match self.peek() {
            "{" => {
                let items = self.listed("}", Self::initialiser)?;
                return self.node(Kind::List, items, start);
            }
            "[" => (Kind::Designated(""), vec![self.bracketed("[", "]")?]),
            "." => {
                self.next();
                (Kind::Designated(self.identifier()?), Vec::new())
            }
            _ => return self.assignment(),
        };
        self.eat("=");
        parts.insert(0, self.nested(Self::initialiser)?);
        self.node(kind, parts, start)
    }
}
