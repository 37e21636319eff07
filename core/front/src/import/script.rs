//! Writing a nest as a script. Each loop gets a domain of its own, and each statement follows the one before.

use std::fmt::Display;

use base::{Diagnostic, Span};
use ir::kernel::{BinaryOp, Expr};

use super::nest::{Construct, ConstructKind, Inequality, LoopCounter, NestVariable, SourceNest, Visibility};
use crate::print::{self, string, tuple};

/// A script that knows where its lines came from.
#[derive(Clone, Default)]
pub struct Translation {
    pub text: String,
    /// For each line, its place in the user's source.
    origins: Vec<Span>,
}

/// The text of one line, and its place in the user's source.
type Sourced = (String, Span);

pub fn write(nest: &SourceNest) -> Translation {
    let mut body = Body::default();
    body.block(&nest.body, 1);
    let declarations = nest.variables.iter().filter_map(|it| Some((declaration(it)?, it.span)));

    let mut script = Translation::default();
    script.line("knl = lp.make_kernel(", Span::NONE);
    script.list(body.domains);
    script.line("    \"\"\"", Span::NONE);
    body.lines.into_iter().for_each(|(line, origin)| script.line(line, origin));
    script.line("    \"\"\",", Span::NONE);
    script.list(declarations.chain([("...".to_owned(), Span::NONE)]).collect());
    let name = nest.name.map_or(String::new(), |name| format!(", name={}", string(&name)));
    script.line(format_args!("    seq_dependencies=True{name})"), Span::NONE);
    let default = |it: &NestVariable| Some(format!("{}: {}", string(&it.name), it.default?));
    let defaults: Vec<String> = nest.variables.iter().filter_map(default).collect();
    if !defaults.is_empty() {
        let defaults = defaults.join(", ");
        script
            .line(format_args!("lp.auto_test_vs_ref(knl, ctx, knl, parameters={{{defaults}}})"), Span::NONE);
    }
    script
}

impl Translation {
    /// The place in the user's source of a place in the script.
    pub fn origin(&self, span: Span) -> Span {
        if span.is_none() {
            span
        } else {
            self.origins.get(span.line(&self.text) - 1).copied().unwrap_or(Span::NONE)
        }
    }

    /// A diagnostic about the script, as one about the user's source. Its hint would speak of the script, and goes.
    pub fn placed(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.spans_mut().for_each(|span| *span = self.origin(*span));
        diagnostic.with(|it| {
            it.related.retain(|label| !label.span.is_none());
            it.hint = None;
        })
    }

    fn line(&mut self, text: impl Display, origin: Span) {
        self.text += &format!("{text}\n");
        self.origins.push(origin);
    }

    /// An argument that is a list, with a line for each item.
    fn list(&mut self, items: Vec<Sourced>) {
        let count = items.len();
        for (at, (item, origin)) in items.into_iter().enumerate() {
            let (open, close) = (if at == 0 { "[" } else { " " }, if at + 1 == count { "]" } else { "" });
            self.line(format_args!("    {open}{item}{close},"), origin);
        }
    }
}

#[derive(Default)]
struct Body {
    domains: Vec<Sourced>,
    lines: Vec<Sourced>,
}

impl Body {
    fn block(&mut self, constructs: &[Construct], depth: usize) {
        for Construct { kind, span } in constructs {
            let line = |text: String| (format!("{}{text}", "    ".repeat(depth)), *span);
            match kind {
                ConstructKind::Assign { target, value } => {
                    self.lines.push(line(format!("{target} = {value}")))
                }
                ConstructKind::Keep { name, value } => self.lines.push(line(format!("<> {name} = {value}"))),
                ConstructKind::Loop { counter, body } => {
                    self.domains.push((string(&domain(counter)), *span));
                    self.lines.push(line(format!("for {}", counter.name)));
                    self.block(body, depth + 1);
                    self.lines.push(line("end".to_owned()));
                }
                ConstructKind::Branch { condition, then, otherwise } => {
                    self.lines.push(line(format!("if {condition}")));
                    self.block(then, depth + 1);
                    if let Some(otherwise) = otherwise {
                        self.lines.push(line("else".to_owned()));
                        self.block(otherwise, depth + 1);
                    }
                    self.lines.push(line("end".to_owned()));
                }
            }
        }
    }
}

fn domain(LoopCounter { name, starts, limits, stride }: &LoopCounter) -> String {
    let mut text = starts.iter().map(|start| format!("{start} <= {name}")).collect::<Vec<_>>().join(" and ");
    for (at, Inequality { small, op, large }) in limits.iter().enumerate() {
        // The first limit may go on from the last start, as in `0 <= i < n`.
        if at > 0 || small.as_var() != Some(name) {
            text += &format!(" and {small}");
        }
        text += &format!(" {} {large}", op.python().0);
    }
    if let Some((distance, step)) = stride {
        text += &format!(" and {} = 0", Expr::binary(BinaryOp::Mod, distance.clone(), Expr::int(*step)));
    }
    format!("{{[{name}]: {text}}}")
}

/// `None` where loopy would infer the same.
fn declaration(NestVariable { name, visibility, dtype, shape, .. }: &NestVariable) -> Option<String> {
    let is_open = !shape.is_empty() && shape.iter().all(Option::is_none);
    let length =
        |length: &Option<Expr>| length.as_ref().map_or("lp.auto".to_owned(), |it| string(&it.to_string()));
    let shape = if is_open { "lp.auto".to_owned() } else { tuple(shape.iter().map(length).collect()) };
    let head =
        format!("{}, {}", string(name), dtype.map_or("None".to_owned(), |it| print::dtype(&it.into())));
    match visibility {
        Visibility::Scratch => Some(format!("lp.TemporaryVariable({head}, shape={shape})")),
        Visibility::Value => dtype.map(|_| format!("lp.ValueArg({head})")),
        Visibility::Argument => {
            (dtype.is_some() || !is_open).then(|| format!("lp.GlobalArg({head}, shape={shape})"))
        }
    }
}
