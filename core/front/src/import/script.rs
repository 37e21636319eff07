//! Writing a nest as a script. Each loop gets a domain of its own, and each statement follows the one before.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use base::sets::{Basic, Set};
use base::{Diagnostic, Name, Span};
use ir::kernel::{Expr, Heading};
use ir::notation::{Text, TextBuilder};

use super::nest::{Construct, ConstructKind, NestVariable, ParallelLoop, SourceNest, Visibility};
use crate::print::{self, string, tuple};

/// A script that knows where its lines came from.
#[derive(Clone, Default)]
pub struct Translation {
    pub text: String,
    /// For each line, its place in the user's source.
    origins: Vec<Span>,
    /// About what was passed over.
    pub warnings: Vec<Diagnostic>,
    /// The arguments whose shapes the source leaves to their subscripts.
    pub open_arrays: Vec<Name>,
    /// As [`ir::kernel::Kernel::heading`]. No script can say it.
    pub(crate) heading: Option<Result<Heading, String>>,
}

/// The text of one line, and its place in the user's source.
type Sourced = (String, Span);

pub fn write(nest: &SourceNest) -> Translation {
    write_as(nest, "knl")
}

/// Several kernels in one unit. The one that is launched is the first that no other calls.
pub fn write_unit(nests: &[SourceNest]) -> Translation {
    if let [only] = nests {
        return write(only);
    }
    let (mut unit, mut variables) = (Translation::default(), Vec::new());
    for nest in nests {
        let variable = format!("{}_knl", nest.name.as_deref().unwrap_or_default());
        let part = write_as(nest, &variable);
        unit.text += &part.text;
        unit.origins.extend(part.origins);
        unit.warnings.extend(part.warnings);
        variables.push(variable);
    }
    unit.line(format_args!("knl = lp.merge([{}])", variables.join(", ")), Span::NONE);
    unit
}

fn write_as(nest: &SourceNest, variable: &str) -> Translation {
    let threaded = nest.parallel.iter().filter(|it| it.lanes.is_none()).cloned().collect();
    let mut body = Body { ids: nest.ids.clone(), tags: nest.tags.clone(), threaded, ..Body::default() };
    for construct in &nest.body {
        construct.walk(&mut |it| {
            if let ConstructKind::Loop { body: inner, .. } = &it.kind {
                inner.iter().for_each(|it| it.walk(&mut |it| body.set_in_loops.extend(it.kind.targets())));
            }
        });
    }
    body.block(&nest.body, 1, Some(false));
    let declarations =
        nest.variables.iter().filter_map(|it| Some((declaration(it, nest.is_column_major)?, it.span)));

    if body.domains.is_empty() {
        body.domains.push((string("{:}"), Span::NONE));
    }

    let open = nest.variables.iter().filter(|it| it.visibility == Visibility::Argument && it.is_open());
    let (warnings, open_arrays) = (nest.warnings.clone(), open.map(|it| it.name).collect());
    let mut script =
        Translation { warnings, open_arrays, heading: nest.heading.clone(), ..Translation::default() };
    script.line(format_args!("{variable} = lp.make_kernel("), Span::NONE);
    script.list(body.domains);
    script.line("    \"\"\"", Span::NONE);
    body.lines.into_iter().for_each(|(line, origin)| script.line(line, origin));
    script.line("    \"\"\",", Span::NONE);
    script.list(declarations.chain([("...".to_owned(), Span::NONE)]).collect());
    if !nest.assumptions.constraints().is_empty() {
        script.line(format_args!("    assumptions={},", string(&nest.assumptions.to_string())), Span::NONE);
    }
    let name = nest.name.map_or(String::new(), |name| format!(", name={}", string(&name)));
    script.line(format_args!("    seq_dependencies=True{name})"), Span::NONE);
    parallel_steps(nest).into_iter().for_each(|(step, origin)| {
        script.line(
            format_args!("{variable} = lp.{}", step.replacen('(', &format!("({variable}, "), 1)),
            origin,
        )
    });
    let default = |it: &NestVariable| Some(format!("{}: {}", string(&it.name), it.default?));
    let defaults: Vec<String> = nest.variables.iter().filter_map(default).collect();
    if !defaults.is_empty() {
        let defaults = defaults.join(", ");
        let call = format!("lp.auto_test_vs_ref({variable}, ctx, {variable}, parameters={{{defaults}}})");
        script.line(call, Span::NONE);
    }
    script
}

/// The calls that run its parallel loops as the source says, without their first argument.
fn parallel_steps(nest: &SourceNest) -> Vec<Sourced> {
    let mut steps = Vec::new();
    if let Some(first) = nest.parallel.iter().find(|it| it.lanes.is_none() && !nest.shared.is_empty()) {
        let names: Vec<&str> = nest.shared.iter().map(Name::as_str).collect();
        steps.push((
            format!("set_temporary_address_space({}, \"global\")", string(&names.join(","))),
            first.span,
        ));
    }
    for ParallelLoop { counters, lanes, span, .. } in &nest.parallel {
        let step = match lanes.zip(counters.last()) {
            Some((lanes, counter)) => format!("split_iname({}, {lanes}, inner_tag=\"vec\")", string(counter)),
            None => {
                let tag = |(axis, counter): (usize, &Name)| format!("{}: \"g.{axis}\"", string(counter));
                format!(
                    "tag_inames({{{}}})",
                    counters.iter().enumerate().map(tag).collect::<Vec<_>>().join(", ")
                )
            }
        };
        steps.push((step, *span));
    }
    steps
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

    /// Its text, of which each line points into `source`, or at `call` if it comes from nowhere in it.
    pub(crate) fn text_within(&self, source: &Text, call: Span) -> Text {
        let mut text = TextBuilder::default();
        for (line, origin) in self.text.split_inclusive('\n').zip(&self.origins) {
            text.push_synthetic(line, source.place_of(*origin).or(call));
        }
        text.finish(call)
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
    /// Those that no statement has taken yet.
    ids: BTreeMap<Span, Name>,
    tags: Vec<(Span, Name)>,
    /// Each of these is a launch of its own.
    threaded: Vec<ParallelLoop>,
    set_in_loops: BTreeSet<Name>,
}

impl Body {
    /// A statement with its id, its tags and any `other` attribute.
    fn statement(&mut self, (text, span): Sourced, other: Option<&str>) {
        let around =
            self.tags.iter().filter(|(region, _)| region.start <= span.start && span.end <= region.end);
        let tags: Vec<&str> = around.map(|(_, tag)| tag.as_str()).collect();
        let mut attributes = Vec::from_iter(self.ids.remove(&span).map(|id| format!("id={id}")));
        attributes.extend((!tags.is_empty()).then(|| format!("tags={}", tags.join(":"))));
        attributes.extend(other.map(str::to_owned));
        let text =
            if attributes.is_empty() { text } else { format!("{text}  {{{}}}", attributes.join(", ")) };
        self.lines.push((text, span));
    }

    /// Outside all loops, a statement would inherit those of the writers of what it reads, unless it says otherwise.
    /// There `inherits` says whether the conditions around it read any such variable.
    fn block(&mut self, constructs: &[Construct], depth: usize, inherits: Option<bool>) {
        let mut was_threaded = false;
        for (at, Construct { kind, span, is_atomic }) in constructs.iter().enumerate() {
            let own = usize::from(matches!(kind, ConstructKind::Assign { .. }));
            let reads = || kind.names().iter().skip(own).any(|name| self.set_in_loops.contains(name));
            let barrier = if inherits == Some(true) { "... gbarrier  {inames=}" } else { "... gbarrier" };
            let inherits = inherits.map(|inherits| inherits || reads());
            let attribute =
                if inherits == Some(true) { Some("inames=") } else { is_atomic.then_some("atomic") };
            let is_own = |it: &&ParallelLoop| matches!(kind, ConstructKind::Loop { counter, .. } if *counter == it.counters[0]);
            let threads = self.threaded.iter().find(is_own).map(|it| (it.waits, it.span));
            let barrier = threads.map(|(_, span)| (format!("{}{barrier}", "    ".repeat(depth)), span));
            self.lines.extend(barrier.clone().filter(|_| !was_threaded && (at > 0 || depth > 1)));
            let line = |text: String| (format!("{}{text}", "    ".repeat(depth)), *span);
            match kind {
                ConstructKind::Assign { target, value } => {
                    self.statement(line(format!("{target} = {value}")), attribute)
                }
                ConstructKind::Keep { name, value } => {
                    self.statement(line(format!("<> {name} = {value}")), attribute)
                }
                ConstructKind::Call { targets, value } => {
                    let targets: Vec<String> = targets.iter().map(Expr::to_string).collect();
                    self.statement(line(format!("{} = {value}", targets.join(", "))), attribute)
                }
                ConstructKind::Loop { counter, domain, body } => {
                    self.domains.push((string(&domain_text(counter, domain)), *span));
                    self.lines.push(line(format!("for {counter}")));
                    self.block(body, depth + 1, None);
                    self.lines.push(line("end".to_owned()));
                }
                ConstructKind::Branch { condition, then, otherwise } => {
                    self.lines.push(line(format!("if {condition}")));
                    self.block(then, depth + 1, inherits);
                    if !otherwise.is_empty() {
                        self.lines.push(line("else".to_owned()));
                        self.block(otherwise, depth + 1, inherits);
                    }
                    self.lines.push(line("end".to_owned()));
                }
            }
            let is_awaited =
                threads.is_some_and(|(waits, _)| waits) && (at + 1 < constructs.len() || depth > 1);
            self.lines.extend(barrier.filter(|_| is_awaited));
            was_threaded = threads.is_some();
        }
    }
}

/// The counter's bounds are written as people write them, the first two in a chain: `0 <= i < n`.
fn conjunction(counter: &Name, piece: &Basic) -> String {
    let (mut starts, mut ends, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for constraint in piece.constraints() {
        let bounds = Basic::default().with(constraint.clone()).bounds(counter);
        match (&bounds.lower[..], &bounds.upper[..]) {
            _ if constraint.aff.coefficient(counter).abs() != 1 => others.push(constraint.to_string()),
            ([first], []) => starts.push(format!("{first} <= {counter}")),
            ([], [last]) if last.constant() == 0 && last.as_constant().is_none() => {
                ends.push(format!("<= {last}"))
            }
            ([], [last]) => ends.push(format!("< {}", last.clone() + 1)),
            _ => others.push(constraint.to_string()),
        }
    }
    let mut ends = ends.into_iter();
    if let Some(start) = starts.last_mut() {
        start.extend(ends.next().map(|end| format!(" {end}")));
    }
    starts
        .into_iter()
        .chain(ends.map(|end| format!("{counter} {end}")))
        .chain(others)
        .collect::<Vec<_>>()
        .join(" and ")
}

fn domain_text(counter: &Name, domain: &Set) -> String {
    let pieces: Vec<String> = domain.pieces().iter().map(|piece| conjunction(counter, piece)).collect();
    let condition = match &pieces[..] {
        [] => format!("0 <= {counter} < 0"),
        [only] => only.clone(),
        several => format!("({})", several.join(") or (")),
    };
    format!("{{[{counter}]: {condition}}}")
}

/// `None` where loopy would infer the same.
fn declaration(variable: &NestVariable, is_column_major: bool) -> Option<String> {
    let (NestVariable { name, visibility, dtype, shape, .. }, is_open) = (variable, variable.is_open());
    let length =
        |length: &Option<Expr>| length.as_ref().map_or("lp.auto".to_owned(), |it| string(&it.to_string()));
    let order = if is_column_major && shape.len() > 1 { ", order=\"F\"" } else { "" };
    let shape =
        if is_open { "lp.auto".to_owned() } else { tuple(shape.iter().map(length).collect()) } + order;
    let head =
        format!("{}, {}", string(name), dtype.map_or("None".to_owned(), |it| print::dtype(&it.into())));
    match visibility {
        _ if !variable.table.is_empty() => {
            let literals: Vec<String> = variable.table.iter().map(print::number).collect();
            let dtype = dtype.map_or("None".to_owned(), |it| print::dtype(&it.into()));
            let table = format!("np.array([{}], dtype={dtype})", literals.join(", "));
            Some(format!("lp.TemporaryVariable({}, initializer={table}, read_only=True)", string(name)))
        }
        Visibility::Scratch => Some(format!("lp.TemporaryVariable({head}, shape={shape})")),
        Visibility::Value => dtype.map(|_| format!("lp.ValueArg({head})")),
        Visibility::Argument => {
            (dtype.is_some() || !is_open).then(|| format!("lp.GlobalArg({head}, shape={shape})"))
        }
    }
}
