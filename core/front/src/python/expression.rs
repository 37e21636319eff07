//! Reading expressions from pest's tree.
//!
//! `depth` grows with each operator of a chain as well as with each bracket, which bounds the height of
//! the tree that comes out.

use std::iter::Peekable;

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, UnaryOp};
use pest::iterators::Pairs;

use super::ast::{
    CallArgument, Class, Clause, Def, DefParameter, DisplayItem, Number, PyComparison, PyExpr, PyExprKind,
    PyStmt, PyStmtKind,
};
use super::{LogicalLine, MAX_CHAIN, ParseNode, Rule, child, string, too_deep};

type Children<'a> = Peekable<Pairs<'a, Rule>>;

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 11;

pub(super) fn read(line: &LogicalLine, node: ParseNode, depth: usize) -> Result<PyExpr> {
    ExpressionReader { line, depth }.read(node)
}

pub(super) fn parameter(line: &LogicalLine, node: ParseNode, depth: usize) -> Result<Option<DefParameter>> {
    let span = line.span(&node);
    let mut parts = node.into_inner().peekable();
    if parts.peek().is_none() {
        return Ok(None);
    }
    let stars = take(&mut parts, Rule::stars).map_or(0, |stars| stars.as_str().len());
    let name = take(&mut parts, Rule::name).map_or(Name::new(""), |name| line.name(&name));
    let default = parts.next().map(|default| read(line, default, depth + 1)).transpose()?;
    Ok(Some(DefParameter { name, stars, default, span }))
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

fn comparison(symbol: &str) -> Option<PyComparison> {
    let negated = symbol.contains("not");
    if symbol.starts_with("is") {
        Some(PyComparison::Is { negated })
    } else if symbol.ends_with("in") {
        Some(PyComparison::In { negated })
    } else {
        operator(symbol).filter(|op| op.is_comparison()).map(PyComparison::Order)
    }
}

fn precedence(symbol: &str) -> u8 {
    match operator(symbol) {
        Some(op) => op.python().1,
        None if symbol == "@" => BinaryOp::Mul.python().1,
        None => COMPARISON,
    }
}

fn take<'a>(children: &mut Children<'a>, rule: Rule) -> Option<ParseNode<'a>> {
    children.next_if(|node| node.as_rule() == rule)
}

#[derive(Clone, Copy)]
struct ExpressionReader<'a> {
    line: &'a LogicalLine,
    depth: usize,
}

impl ExpressionReader<'_> {
    fn deeper(self, levels: usize, node: &ParseNode) -> Result<Self> {
        if self.depth + levels > MAX_CHAIN {
            return Err(too_deep(self.line.span(node), "operations are chained", MAX_CHAIN));
        }
        Ok(Self { depth: self.depth + levels, ..self })
    }

    fn read(self, mut node: ParseNode) -> Result<PyExpr> {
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
                PyExprKind::Starred(child(&mut children)?.as_str().len(), inner.read(child(&mut children)?)?)
            }
            list => inner.collection(Class::List, children)?,
            braces => inner.collection(Class::Set, children)?,
            index => inner.slice(children)?,
            strings => inner.strings(children)?,
            name => PyExprKind::Name(self.line.name(&node)),
            number | constant => literal(node.as_str()),
            _ => PyExprKind::Opaque("`yield`"),
        };
        Ok(PyExpr::new(kind, span))
    }

    fn conditional(self, children: &mut Children) -> Result<PyExpr> {
        let first = child(children)?;
        let start = self.line.span(&first);
        match first.as_rule() {
            Rule::walrus => {
                let (target, value) =
                    (self.read(child(&mut first.into_inner())?)?, self.conditional(children)?);
                let span = start.join(value.span);
                Ok(PyExpr::new(PyExprKind::Walrus(target, value), span))
            }
            Rule::lambda => {
                let parameters =
                    first.into_inner().filter_map(|node| parameter(self.line, node, self.depth).transpose());
                let (parameters, result) = (parameters.collect::<Result<_>>()?, self.conditional(children)?);
                let span = start.join(result.span);
                let body = vec![PyStmt { span, kind: PyStmtKind::Return(Some(result)) }];
                Ok(PyExpr::new(PyExprKind::Lambda(Def { name: "lambda".into(), parameters, body }), span))
            }
            _ => {
                let then = self.read(first)?;
                let Some(condition) = children.next() else { return Ok(then) };
                let (condition, otherwise) = (self.read(condition)?, self.conditional(children)?);
                let span = start.join(otherwise.span);
                Ok(PyExpr::new(PyExprKind::If { condition, then, otherwise }, span))
            }
        }
    }

    /// Precedence climbing, over the operators that bind at least as tightly as `level`.
    fn operation(self, children: &mut Children, level: u8) -> Result<PyExpr> {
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
                PyExprKind::Compare(left, links)
            } else {
                operator(symbol).map_or(PyExprKind::Opaque("`@`"), |op| PyExprKind::Binary(op, left, right))
            };
            left = PyExpr::new(kind, span);
        }
        Ok(left)
    }

    fn operand(self, children: &mut Children) -> Result<PyExpr> {
        let Some(prefix) = take(children, Rule::prefix) else { return self.read(child(children)?) };
        let operand = self.operation(children, if prefix.as_str() == "not" { NOT } else { SIGN })?;
        let span = self.line.span(&prefix).join(operand.span);
        let kind = match prefix.as_str() {
            "not" => PyExprKind::Unary(UnaryOp::Not, operand),
            "-" => PyExprKind::Unary(UnaryOp::Neg, operand),
            "~" => PyExprKind::Unary(UnaryOp::BitNot, operand),
            "+" => *operand.kind,
            _ => PyExprKind::Opaque("`await`"),
        };
        Ok(PyExpr::new(kind, span))
    }

    fn primary(self, mut children: Children) -> Result<PyExpr> {
        let atom = child(&mut children)?;
        let start = self.line.span(&atom);
        let mut result = self.read(atom)?;
        for trailer in children {
            let span = start.join(self.line.span(&trailer));
            let kind = match trailer.as_rule() {
                Rule::call => PyExprKind::Call(
                    result,
                    trailer.into_inner().map(|node| self.argument(node)).collect::<Result<_>>()?,
                ),
                Rule::subscript => PyExprKind::Subscript(result, self.read(trailer)?),
                _ => PyExprKind::Attribute(result, self.line.name(&child(&mut trailer.into_inner())?)),
            };
            result = PyExpr::new(kind, span);
        }
        Ok(result)
    }

    fn argument(self, node: ParseNode) -> Result<CallArgument> {
        let span = self.line.span(&node);
        let mut parts = node.into_inner().peekable();
        let stars = take(&mut parts, Rule::stars);
        let keyword = take(&mut parts, Rule::name).map(|name| (self.line.name(&name), self.line.span(&name)));
        let mut value = self.read(child(&mut parts)?)?;
        if let Some(clauses) = parts.next() {
            value = PyExpr::new(
                PyExprKind::Comprehension(Class::List, (value, None), self.clauses(clauses)?),
                span,
            );
        }
        if let Some(stars) = stars {
            value = PyExpr::new(PyExprKind::Starred(stars.as_str().len(), value), span);
        }
        Ok(CallArgument { keyword, value })
    }

    fn tuple(self, mut children: Children, span: Span) -> Result<PyExpr> {
        if children.len() == 1 {
            return self.read(child(&mut children)?);
        }
        Ok(PyExpr::new(self.collection(Class::Tuple, children)?, span))
    }

    /// Braces come as a set, and make a dict unless they hold plain items.
    fn collection(self, mut class: Class, children: Children) -> Result<PyExprKind> {
        let (mut entries, mut clauses) = (Vec::<DisplayItem>::new(), None);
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
        let is_entry =
            |(key, value): &DisplayItem| value.is_some() || matches!(*key.kind, PyExprKind::Starred(2, _));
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
            Some(clauses) => PyExprKind::Comprehension(class, entries.remove(0), clauses),
            None => PyExprKind::Collection(class, entries),
        })
    }

    fn clauses(self, node: ParseNode) -> Result<Vec<Clause>> {
        let clause = |node: ParseNode| {
            let mut parts = node.into_inner();
            let first = self.read(child(&mut parts)?)?;
            Ok(match parts.next() {
                Some(source) => Clause::For(first, self.read(source)?),
                None => Clause::If(first),
            })
        };
        node.into_inner().map(clause).collect()
    }

    fn slice(self, children: Children) -> Result<PyExprKind> {
        let (mut parts, mut place) = ([None, None, None], 0);
        for node in children {
            match node.as_rule() {
                Rule::colon if place == 2 => return Err(self.line.unexpected(node.as_span().start())),
                Rule::colon => place += 1,
                _ => parts[place] = Some(self.read(node)?),
            }
        }
        Ok(PyExprKind::Slice(parts))
    }

    fn strings(self, children: Children) -> Result<PyExprKind> {
        let mut pieces = Vec::new();
        for node in children {
            pieces.extend(string::literal(self.line, &node, self.depth)?);
        }
        Ok(PyExprKind::String(pieces))
    }
}

fn literal(spelling: &str) -> PyExprKind {
    let digits = spelling.replace('_', "").to_ascii_lowercase();
    let whole = |digits: &str, radix: u32| i128::from_str_radix(digits, radix).ok().map(Number::Int);
    let number = match digits.split_at_checked(2).unwrap_or_default() {
        _ if spelling == "None" => return PyExprKind::None,
        _ if spelling == "..." => return PyExprKind::Ellipsis,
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
    number.map_or(PyExprKind::Opaque("this number"), PyExprKind::Number)
}
