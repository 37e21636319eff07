//! Reading expressions from pest's tree.
//!
//! `depth` grows with each operator of a chain as well as with each bracket, which bounds the height of
//! the tree that comes out.

use std::iter::Peekable;

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, UnaryOp};
use pest::iterators::Pairs;

use super::ast::{
    Argument, Class, Clause, Comparison, Def, Entry, Expr, ExprKind, Number, Parameter, Stmt, StmtKind,
};
use super::{Line, MAX_CHAIN, Node, Rule, child, string, too_deep};

type Children<'a> = Peekable<Pairs<'a, Rule>>;

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 11;

pub(super) fn read(line: &Line, node: Node, depth: usize) -> Result<Expr> {
    Reader { line, depth }.read(node)
}

pub(super) fn parameter(line: &Line, node: Node, depth: usize) -> Result<Option<Parameter>> {
    let span = line.span(&node);
    let mut parts = node.into_inner().peekable();
    if parts.peek().is_none() {
        return Ok(None);
    }
    let stars = take(&mut parts, Rule::stars).map_or(0, |stars| stars.as_str().len());
    let name = take(&mut parts, Rule::name).map_or(Name::new(""), |name| line.name(&name));
    let default = parts.next().map(|default| read(line, default, depth + 1)).transpose()?;
    Ok(Some(Parameter { name, stars, default, span }))
}

/// `@` has no counterpart among a kernel's operators.
pub(super) fn operator(symbol: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let all = [
        Add, Sub, Mul, Div, FloorDiv, Mod, Pow, Shl, Shr, BitAnd, BitOr, BitXor, And, Or, Eq, Ne, Lt, Le, Gt,
        Ge,
    ];
    all.into_iter().find(|op| op.python().0 == symbol)
}

fn comparison(symbol: &str) -> Option<Comparison> {
    let negated = symbol.contains("not");
    if symbol.starts_with("is") {
        Some(Comparison::Is { negated })
    } else if symbol.ends_with("in") {
        Some(Comparison::In { negated })
    } else {
        operator(symbol).filter(|op| op.is_comparison()).map(Comparison::Order)
    }
}

fn precedence(symbol: &str) -> u8 {
    match operator(symbol) {
        Some(op) => op.python().1,
        None if symbol == "@" => BinaryOp::Mul.python().1,
        None => COMPARISON,
    }
}

fn take<'a>(children: &mut Children<'a>, rule: Rule) -> Option<Node<'a>> {
    children.next_if(|node| node.as_rule() == rule)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    line: &'a Line,
    depth: usize,
}

impl Reader<'_> {
    fn deeper(self, levels: usize, node: &Node) -> Result<Self> {
        if self.depth + levels > MAX_CHAIN {
            return Err(too_deep(self.line.span(node), "operations are chained", MAX_CHAIN));
        }
        Ok(Self { depth: self.depth + levels, ..self })
    }

    fn read(self, mut node: Node) -> Result<Expr> {
        use Rule::*;
        // Most of these only wrap one child, and recursing through them would waste the stack.
        while matches!(node.as_rule(), exprs | targets | target | item | expr | operation | primary | index) {
            let mut children = node.clone().into_inner();
            match children.next() {
                Some(only) if children.peek().is_none() && only.as_rule() != colon => node = only,
                _ => break,
            }
        }
        let span = self.line.span(&node);
        let mut children = node.clone().into_inner().peekable();
        let is_chain = matches!(node.as_rule(), expr | operation | primary);
        let inner = self.deeper(if is_chain { children.len().div_ceil(2) } else { 1 }, &node)?;
        let kind = match node.as_rule() {
            expr => return inner.conditional(&mut children),
            operation => return inner.operation(&mut children, 0),
            primary => return inner.primary(children),
            exprs | targets | parenthesized | subscript => return inner.tuple(children, span),
            item | target => {
                ExprKind::Starred(child(&mut children)?.as_str().len(), inner.read(child(&mut children)?)?)
            }
            list => inner.collection(Class::List, children)?,
            braces => inner.collection(Class::Set, children)?,
            index => inner.slice(children)?,
            strings => inner.strings(children)?,
            name => ExprKind::Name(self.line.name(&node)),
            number | constant => literal(node.as_str()),
            _ => ExprKind::Opaque("`yield`"),
        };
        Ok(Expr::new(kind, span))
    }

    fn conditional(self, children: &mut Children) -> Result<Expr> {
        let first = child(children)?;
        let start = self.line.span(&first);
        match first.as_rule() {
            Rule::walrus => {
                let (target, value) =
                    (self.read(child(&mut first.into_inner())?)?, self.conditional(children)?);
                let span = start.join(value.span);
                Ok(Expr::new(ExprKind::Walrus(target, value), span))
            }
            Rule::lambda => {
                let parameters =
                    first.into_inner().filter_map(|node| parameter(self.line, node, self.depth).transpose());
                let (parameters, result) = (parameters.collect::<Result<_>>()?, self.conditional(children)?);
                let span = start.join(result.span);
                let body = vec![Stmt { span, kind: StmtKind::Return(Some(result)) }];
                Ok(Expr::new(ExprKind::Lambda(Def { name: "lambda".into(), parameters, body }), span))
            }
            _ => {
                let then = self.read(first)?;
                let Some(condition) = children.next() else { return Ok(then) };
                let (condition, otherwise) = (self.read(condition)?, self.conditional(children)?);
                let span = start.join(otherwise.span);
                Ok(Expr::new(ExprKind::If { condition, then, otherwise }, span))
            }
        }
    }

    /// Precedence climbing, over the operators that bind at least as tightly as `level`.
    fn operation(self, children: &mut Children, level: u8) -> Result<Expr> {
        let mut left = self.operand(children)?;
        while let Some(infix) = children.next_if(|infix| precedence(infix.as_str()) >= level) {
            let symbol = infix.as_str();
            let right =
                self.operation(children, if symbol == "**" { SIGN } else { precedence(symbol) + 1 })?;
            let mut span = left.span.join(right.span);
            let kind = if let Some(first) = comparison(symbol) {
                let mut links = vec![(first, right)];
                while let Some(next) = children.peek().and_then(|infix| comparison(infix.as_str())) {
                    children.next();
                    let operand = self.operation(children, COMPARISON + 1)?;
                    span = span.join(operand.span);
                    links.push((next, operand));
                }
                ExprKind::Compare(left, links)
            } else {
                operator(symbol).map_or(ExprKind::Opaque("`@`"), |op| ExprKind::Binary(op, left, right))
            };
            left = Expr::new(kind, span);
        }
        Ok(left)
    }

    fn operand(self, children: &mut Children) -> Result<Expr> {
        let Some(prefix) = take(children, Rule::prefix) else { return self.read(child(children)?) };
        let operand = self.operation(children, if prefix.as_str() == "not" { NOT } else { SIGN })?;
        let span = self.line.span(&prefix).join(operand.span);
        let kind = match prefix.as_str() {
            "not" => ExprKind::Unary(UnaryOp::Not, operand),
            "-" => ExprKind::Unary(UnaryOp::Neg, operand),
            "~" => ExprKind::Unary(UnaryOp::BitNot, operand),
            "+" => *operand.kind,
            _ => ExprKind::Opaque("`await`"),
        };
        Ok(Expr::new(kind, span))
    }

    fn primary(self, mut children: Children) -> Result<Expr> {
        let atom = child(&mut children)?;
        let start = self.line.span(&atom);
        let mut result = self.read(atom)?;
        for trailer in children {
            let span = start.join(self.line.span(&trailer));
            let kind = match trailer.as_rule() {
                Rule::call => ExprKind::Call(
                    result,
                    trailer.into_inner().map(|node| self.argument(node)).collect::<Result<_>>()?,
                ),
                Rule::subscript => ExprKind::Subscript(result, self.read(trailer)?),
                _ => ExprKind::Attribute(result, self.line.name(&child(&mut trailer.into_inner())?)),
            };
            result = Expr::new(kind, span);
        }
        Ok(result)
    }

    fn argument(self, node: Node) -> Result<Argument> {
        let span = self.line.span(&node);
        let mut parts = node.into_inner().peekable();
        let stars = take(&mut parts, Rule::stars);
        let keyword = take(&mut parts, Rule::name).map(|name| (self.line.name(&name), self.line.span(&name)));
        let mut value = self.read(child(&mut parts)?)?;
        if let Some(clauses) = parts.next() {
            value =
                Expr::new(ExprKind::Comprehension(Class::List, (value, None), self.clauses(clauses)?), span);
        }
        if let Some(stars) = stars {
            value = Expr::new(ExprKind::Starred(stars.as_str().len(), value), span);
        }
        Ok(Argument { keyword, value })
    }

    fn tuple(self, mut children: Children, span: Span) -> Result<Expr> {
        if children.len() == 1 {
            return self.read(child(&mut children)?);
        }
        Ok(Expr::new(self.collection(Class::Tuple, children)?, span))
    }

    /// Braces come as a set, and make a dict unless they hold plain items.
    fn collection(self, mut class: Class, children: Children) -> Result<ExprKind> {
        let (mut entries, mut clauses) = (Vec::<Entry>::new(), None);
        for node in children {
            match node.as_rule() {
                Rule::comma => {}
                Rule::clauses => clauses = Some(self.clauses(node)?),
                Rule::entry => {
                    let mut parts = node.into_inner();
                    entries.push((
                        self.read(child(&mut parts)?)?,
                        parts.next().map(|value| self.read(value)).transpose()?,
                    ));
                }
                _ => entries.push((self.read(node)?, None)),
            }
        }
        let is_entry = |(key, value): &Entry| value.is_some() || matches!(*key.kind, ExprKind::Starred(2, _));
        if class == Class::Set && entries.first().is_none_or(is_entry) {
            class = Class::Dict;
        }
        if let Some((item, _)) = entries.iter().find(|entry| is_entry(entry) != (class == Class::Dict)) {
            return Err(base::Diagnostic::error(
                item.span,
                "plain items and `key: value` entries cannot be mixed",
            ));
        }
        Ok(match clauses {
            Some(clauses) => ExprKind::Comprehension(class, entries.remove(0), clauses),
            None => ExprKind::Collection(class, entries),
        })
    }

    fn clauses(self, node: Node) -> Result<Vec<Clause>> {
        let clause = |node: Node| {
            let mut parts = node.into_inner();
            let first = self.read(child(&mut parts)?)?;
            Ok(match parts.next() {
                Some(source) => Clause::For(first, self.read(source)?),
                None => Clause::If(first),
            })
        };
        node.into_inner().map(clause).collect()
    }

    fn slice(self, children: Children) -> Result<ExprKind> {
        let (mut parts, mut place) = ([None, None, None], 0);
        for node in children {
            match node.as_rule() {
                Rule::colon if place == 2 => return Err(self.line.unexpected(node.as_span().start())),
                Rule::colon => place += 1,
                _ => parts[place] = Some(self.read(node)?),
            }
        }
        Ok(ExprKind::Slice(parts))
    }

    fn strings(self, children: Children) -> Result<ExprKind> {
        let mut pieces = Vec::new();
        for node in children {
            pieces.extend(string::literal(self.line, &node, self.depth)?);
        }
        Ok(ExprKind::String(pieces))
    }
}

fn literal(spelling: &str) -> ExprKind {
    let digits = spelling.replace('_', "").to_ascii_lowercase();
    let whole = |digits: &str, radix: u32| i128::from_str_radix(digits, radix).ok().map(Number::Int);
    let number = match digits.split_at_checked(2).unwrap_or_default() {
        _ if spelling == "None" => return ExprKind::None,
        _ if spelling == "..." => return ExprKind::Ellipsis,
        _ if spelling == "True" || spelling == "False" => Some(Number::Bool(spelling == "True")),
        ("0x", rest) => whole(rest, 16),
        ("0o", rest) => whole(rest, 8),
        ("0b", rest) => whole(rest, 2),
        _ if digits.ends_with('j') => {
            digits.trim_end_matches('j').parse().ok().map(|part| Number::Complex(0.0, part))
        }
        _ if digits.contains(['.', 'e']) => digits.parse().ok().map(Number::Float),
        _ => whole(&digits, 10),
    };
    number.map_or(ExprKind::Opaque("this number"), ExprKind::Number)
}
