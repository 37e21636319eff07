//! Reading statements from pest's tree, and nesting them by their indentation.

use base::{Diagnostic, Name, Result, Span};

use super::ast::{CallArgument, Def, PyExpr, PyExprKind, PyStmt, PyStmtKind, Suite};
use super::{LogicalLine, MAX_NESTING, ParseNode, Rule, child, expression, too_deep};

/// The statements before the first error, and that error. `is_cut` says that more lines were meant to follow.
pub(super) fn module(lines: &[LogicalLine], is_cut: bool) -> (Suite, Option<Diagnostic>) {
    let mut reader = SuiteReader { lines, is_cut, error: None };
    let block = reader.block(None, 0);
    (block, reader.error)
}

struct SuiteReader<'a> {
    /// Those not yet read.
    lines: &'a [LogicalLine],
    is_cut: bool,
    error: Option<Diagnostic>,
}

impl<'a> SuiteReader<'a> {
    /// The lines that are indented more than `outer`. At the top any indentation will do, since a pasted
    /// body often loses that of its first line.
    fn block(&mut self, outer: Option<usize>, depth: usize) -> Suite {
        let (mut block, mut decorators) = (Vec::new(), Vec::new());
        let indent = self.lines.first().map(|line| line.indent);
        while let Some(line) = self.next_inside(outer) {
            let read = if outer.is_some() && Some(line.indent) != indent {
                Err(Diagnostic::error(
                    line.text.span(),
                    "this line is not indented like the others in its block",
                ))
            } else {
                self.line(line, &mut block, &mut decorators, depth)
            };
            if let Err(error) = read {
                self.error.get_or_insert(error);
                self.lines = &[];
            }
        }
        block
    }

    fn next_inside(&mut self, outer: Option<usize>) -> Option<&'a LogicalLine> {
        let (line, rest) = self.lines.split_first().filter(|(line, _)| Some(line.indent) > outer)?;
        self.lines = rest;
        Some(line)
    }

    fn line(
        &mut self,
        line: &LogicalLine,
        block: &mut Suite,
        decorators: &mut Vec<PyExpr>,
        depth: usize,
    ) -> Result<()> {
        let mut nodes = line.parse(Rule::line)?.filter(|node| node.as_rule() != Rule::EOI).peekable();
        if let Some(decorator) = nodes.next_if(|node| node.as_rule() == Rule::decorator) {
            decorators.push(read(line, child(&mut decorator.into_inner())?)?);
            return Ok(());
        }
        let header = nodes.next_if(|node| is_header(node.as_rule()));
        let mut body = nodes.map(|node| simple(line, node)).collect::<Result<Suite>>()?;
        let Some(header) = header else {
            block.append(&mut body);
            return Ok(());
        };
        let span = if body.is_empty() {
            line.text.span_of(0..line.masked.trim_end().len())
        } else {
            line.span(&header)
        };
        if header.as_rule() == Rule::class_ {
            while self.next_inside(Some(line.indent)).is_some() {}
        } else if body.is_empty() {
            body = self.body(line, span, depth)?;
        }
        compound(line, header, span, body, std::mem::take(decorators), block)
    }

    fn body(&mut self, header: &LogicalLine, span: Span, depth: usize) -> Result<Suite> {
        if depth == MAX_NESTING {
            return Err(too_deep(span, "blocks are nested", MAX_NESTING));
        }
        if !self.lines.first().map_or(self.is_cut, |next| next.indent > header.indent) {
            return Err(Diagnostic::error(span, "an indented block must follow this line"));
        }
        Ok(self.block(Some(header.indent), depth + 1))
    }
}

fn is_header(rule: Rule) -> bool {
    use Rule::*;
    matches!(
        rule,
        if_ | elif_ | else_ | while_ | for_ | with_ | try_ | except_ | finally_ | def_ | class_ | match_
    )
}

fn read(line: &LogicalLine, node: ParseNode) -> Result<PyExpr> {
    expression::read(line, node, 0)
}

/// Adds a compound statement to `block`, or a clause to its last statement.
fn compound(
    line: &LogicalLine,
    header: ParseNode,
    span: Span,
    body: Suite,
    decorators: Vec<PyExpr>,
    block: &mut Suite,
) -> Result<()> {
    let rule = header.as_rule();
    let mut parts = header.into_inner();
    let mut next = || read(line, child(&mut parts)?);
    let kind = match rule {
        Rule::if_ => PyStmtKind::If { branches: vec![(next()?, body)], otherwise: Vec::new() },
        Rule::while_ => PyStmtKind::Loop { target: None, source: next()?, body, otherwise: Vec::new() },
        Rule::for_ => {
            PyStmtKind::Loop { target: Some(next()?), source: next()?, body, otherwise: Vec::new() }
        }
        Rule::try_ => {
            PyStmtKind::Try { body, handlers: Vec::new(), otherwise: Vec::new(), finally: Vec::new() }
        }
        Rule::with_ => {
            PyStmtKind::With { managers: parts.map(|node| manager(line, node)).collect::<Result<_>>()?, body }
        }
        Rule::match_ => PyStmtKind::Match(body),
        Rule::class_ => {
            let name = child(&mut parts)?;
            let bases = line.masked[name.as_span().end()..].split(':').next().unwrap_or_default();
            PyStmtKind::Class { name: line.name(&name), is_tag: bases.trim_end().ends_with("Tag)") }
        }
        Rule::def_ => {
            let name = line.name(&child(&mut parts)?);
            let parameters = child(&mut parts)?
                .into_inner()
                .filter_map(|node| expression::parameter(line, node, 0).transpose());
            PyStmtKind::Def {
                function: Def { name, parameters: parameters.collect::<Result<_>>()?, body },
                decorators,
            }
        }
        _ => {
            use PyStmtKind::{If, Loop, Try};
            match (rule, block.last_mut().map(|last| &mut last.kind)) {
                (Rule::elif_, Some(If { branches, otherwise })) if otherwise.is_empty() => {
                    branches.push((next()?, body))
                }
                (
                    Rule::else_,
                    Some(If { otherwise, .. } | Loop { otherwise, .. } | Try { otherwise, .. }),
                ) if otherwise.is_empty() => *otherwise = body,
                (Rule::except_, Some(Try { handlers, .. })) => handlers.push(body),
                (Rule::finally_, Some(Try { finally, .. })) => *finally = body,
                _ => {
                    return Err(Diagnostic::error(span, "this clause belongs to no statement")
                        .hint("indent it like the line that it continues"));
                }
            }
            return Ok(());
        }
    };
    block.push(PyStmt { kind, span });
    Ok(())
}

fn manager(line: &LogicalLine, node: ParseNode) -> Result<(PyExpr, Option<PyExpr>)> {
    let mut parts = node.into_inner();
    Ok((read(line, child(&mut parts)?)?, parts.next().map(|target| read(line, target)).transpose()?))
}

fn simple(line: &LogicalLine, node: ParseNode) -> Result<PyStmt> {
    let (rule, span) = (node.as_rule(), line.span(&node));
    let mut parts = node.into_inner();
    let kind = match rule {
        Rule::assignment => assignment(line, parts.collect())?,
        Rule::import_ => {
            PyStmtKind::Import(parts.map(|node| alias(line, None, node)).collect::<Result<_>>()?)
        }
        Rule::from_ => {
            let module = line.name(&child(&mut parts)?);
            PyStmtKind::Import(parts.map(|node| alias(line, Some(&module), node)).collect::<Result<_>>()?)
        }
        Rule::return_ => PyStmtKind::Return(parts.next().map(|value| read(line, value)).transpose()?),
        Rule::print_ => {
            let word = line.span(&child(&mut parts)?);
            let arguments = parts.map(|node| Ok(CallArgument { keyword: None, value: read(line, node)? }));
            let call = PyExprKind::Call(
                PyExpr::new(PyExprKind::Name("print".into()), word),
                arguments.collect::<Result<_>>()?,
            );
            PyStmtKind::Assign { targets: Vec::new(), value: PyExpr::new(call, span) }
        }
        Rule::raise_ => PyStmtKind::Raise,
        Rule::break_ => PyStmtKind::Break,
        Rule::continue_ => PyStmtKind::Continue,
        Rule::outer_ => PyStmtKind::Outer(parts.map(|name| line.name(&name)).collect()),
        Rule::del_ => PyStmtKind::Delete(read(line, child(&mut parts)?)?),
        _ => PyStmtKind::Idle,
    };
    Ok(PyStmt { kind, span })
}

fn assignment(line: &LogicalLine, mut parts: Vec<ParseNode>) -> Result<PyStmtKind> {
    let update = parts.extract_if(.., |node| node.as_rule() == Rule::update).next();
    let value = read(line, child(&mut parts.pop().into_iter())?)?;
    let mut targets = parts.into_iter().map(|node| read(line, node)).collect::<Result<Vec<_>>>()?;
    targets.iter().try_for_each(check_target)?;
    Ok(match update.map(|update| expression::operator(update.as_str().trim_end_matches('='))) {
        None => PyStmtKind::Assign { targets, value },
        Some(Some(op)) => PyStmtKind::Update { target: targets.remove(0), op, value },
        Some(None) => {
            PyStmtKind::Assign { targets, value: PyExpr::new(PyExprKind::Opaque("`@`"), value.span) }
        }
    })
}

fn check_target(target: &PyExpr) -> Result<()> {
    match &*target.kind {
        PyExprKind::Name(_) | PyExprKind::Attribute(..) | PyExprKind::Subscript(..) => Ok(()),
        PyExprKind::Starred(_, inner) => check_target(inner),
        PyExprKind::Collection(_, entries) => entries.iter().try_for_each(|(item, _)| check_target(item)),
        _ => Err(Diagnostic::error(target.span, "nothing can be assigned to this")),
    }
}

/// The name that an import binds, and its path.
fn alias(line: &LogicalLine, module: Option<&str>, node: ParseNode) -> Result<(Name, String)> {
    if node.as_rule() == Rule::stars {
        return Ok(("*".into(), module.unwrap_or_default().to_owned()));
    }
    let mut parts = node.into_inner();
    let (path, name) = (line.name(&child(&mut parts)?), parts.next().map(|name| line.name(&name)));
    let root = path.split('.').next().unwrap_or_default();
    Ok(match (module, name) {
        (Some(module), name) => (name.unwrap_or(path), format!("{module}.{path}")),
        (None, Some(name)) => (name, path.to_string()),
        (None, None) => (root.into(), root.to_owned()),
    })
}
