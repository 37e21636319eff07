//! Counting by the rules of `loopy.statistics`.

use base::sets::{Aff, Formula, QuasiPolynomial, Set, with_budget};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Action, BarrierKind, Expr, ExprKind, Kernel, Space, Statement, Tag, Variable};
use ir::schedule::{Launch, Outline, launches_in, statements_in};
use ir::tally::{AccessKind, AxisStrides, Counted, Question, Tally, Topic};

use super::barriers::meetings;
use super::events::{Deed, Rules, events};
use super::{MAX_WORK, Points, element_bytes, entry, footprint};

/// Starts the tag by which a callee's statements are known once they are inlined. No script can spell it.
const CALLEE: &str = "in.";

pub fn tallies(kernel: &Kernel, question: &Question) -> Result<Vec<Tally>> {
    let mut kernel = kernel.clone();
    for callee in &mut kernel.callees {
        let tag = Name::new(format!("{CALLEE}{}", callee.name));
        callee.statements.iter_mut().for_each(|statement| statement.tags.push(tag));
    }
    let outline = Outline::new(&kernel)?;
    let mut counter = Counter { outline: &outline, question, points: Points::default(), found: Vec::new() };
    with_budget(MAX_WORK, || match question.topic {
        Topic::Operations | Topic::Accesses => counter.statements(),
        Topic::Synchronization => counter.synchronization(),
        Topic::Footprints | Topic::FootprintBytes => counter.footprints(),
    })?;
    Ok(counter.found.into_iter().map(|((kind, kernel), count)| Tally { kind, kernel, count }).collect())
}

struct Counter<'a> {
    outline: &'a Outline,
    question: &'a Question,
    points: Points,
    found: Vec<((Counted, Name), Formula)>,
}

impl Counter<'_> {
    fn add(&mut self, kind: Counted, kernel: Name, count: &Formula, times: i128) -> Result<()> {
        let sum = entry(&mut self.found, (kind, kernel), Formula::default());
        *sum = std::mem::take(sum).plus(count, times)?;
        Ok(())
    }

    fn statements(&mut self) -> Result<()> {
        let (Outline { kernel, body }, question) = (self.outline, self.question);
        let rules = Rules::Loopy { within_subscripts: question.within_subscripts };
        for (host, launch) in launches_in(body) {
            let axes = self.outline.axes(&host, launch);
            for statement in statements_in(&launch.body).into_iter().map(|at| &kernel.statements[at]) {
                let owner = statement.tags.iter().find_map(|tag| tag.strip_prefix(CALLEE));
                let owner = owner.map_or(kernel.name, Name::new);
                if question.within.as_ref().is_some_and(|within| !within.accepts(kernel, statement)) {
                    continue;
                }
                let mut counts = [None, None];
                for (deed, _) in events(kernel, statement, statement.domain.clone(), rules)? {
                    let Some((kind, times)) = self.kind_of(statement, deed) else { continue };
                    let is_per_item = matches!(kind, Counted::Access(AccessKind { is_per_item: true, .. }));
                    let count = match &mut counts[usize::from(is_per_item)] {
                        Some(count) => count,
                        none => none.insert(self.runs(statement, &axes, is_per_item)?),
                    };
                    self.add(kind, owner, count, times)?;
                }
            }
        }
        Ok(())
    }

    /// What an event counts as and how many times, if it is of the topic.
    fn kind_of(&self, statement: &Statement, deed: Deed) -> Option<(Counted, i128)> {
        match (deed, self.question.topic) {
            (Deed::Operation { dtype, name, times }, Topic::Operations) => {
                Some((Counted::Operation(dtype, name), times))
            }
            (Deed::Access { variable, element, dtype, is_write }, Topic::Accesses) => {
                let space = Some(variable.space()).filter(|space| *space != Space::Private)?;
                let along = |axis| strides(&self.outline.kernel, statement, variable, element, axis);
                let local_strides = along(Tag::Local);
                let is_uniform =
                    !matches!(local_strides.first(), Some((0, stride)) if *stride != Some(0.into()));
                let kind = AccessKind {
                    variable: variable.name,
                    tag: if let ExprKind::Index { tag, .. } = element.kind() { *tag } else { None },
                    space,
                    dtype,
                    is_write,
                    local_strides,
                    group_strides: along(Tag::Group),
                    is_per_item: space == Space::Global && !is_uniform,
                };
                Some((Counted::Access(kind), 1))
            }
            _ => None,
        }
    }

    /// How often a statement runs, on each work-item or else on each subgroup of a group in which it runs at all.
    fn runs(&mut self, statement: &Statement, axes: &Result<Launch>, is_per_item: bool) -> Result<Formula> {
        let kernel = &self.outline.kernel;
        let (mut domain, mut vars, mut subgroups) = (statement.domain.clone(), statement.inames.clone(), 1);
        if self.question.is_redundant {
            let launch = axes.as_ref().map_err(Diagnostic::clone)?;
            let is_used = |tag: Tag| statement.inames.iter().any(|iname| kernel.tag(iname) == tag);
            let is_left_out = |tag: Tag| is_used(tag) || !is_per_item && matches!(tag, Tag::Local(_));
            let left_out: Vec<Name> = launch.axes().filter(|it| is_left_out(it.1)).map(|it| it.0).collect();
            domain = domain.and(&launch.grid.project_out(&left_out)?);
            vars.extend(launch.axes().map(|(var, _)| var));
        }
        if !is_per_item {
            let items = axes.as_ref().map_err(Diagnostic::clone)?.local.iter().product::<u32>();
            subgroups = items.div_ceil(self.question.subgroup_size);
            let local: Vec<Name> = statement
                .inames
                .iter()
                .copied()
                .filter(|it| matches!(kernel.tag(it), Tag::Local(_)))
                .collect();
            domain = domain.project_out(&local)?;
        }
        Ok(Formula::default().plus(&self.points.count(&domain, &vars)?, subgroups.into())?)
    }

    fn synchronization(&mut self) -> Result<()> {
        let Outline { kernel, body } = self.outline;
        for meeting in meetings(body) {
            let count = self.points.count(&meeting.iterations(kernel, &[])?, &meeting.loops)?;
            let name = if meeting.is_launch { "kernel_launch" } else { "barrier_local" };
            self.add(Counted::Synchronization(name), kernel.name, &count, 1)?;
        }
        for barrier in kernel.statements.iter().filter(|it| it.action == Action::Barrier(BarrierKind::Global))
        {
            let parallel: Vec<Name> =
                barrier.inames.iter().copied().filter(|it| kernel.tag(it).is_hardware()).collect();
            let count = self.points.count(&barrier.domain.project_out(&parallel)?, &barrier.inames)?;
            self.add(Counted::Synchronization("barrier_global"), kernel.name, &count, 1)?;
        }
        Ok(())
    }

    fn footprints(&mut self) -> Result<()> {
        let (kernel, rules) = (&self.outline.kernel, Rules::Loopy { within_subscripts: false });
        let mut touched: Vec<((Name, bool), Set)> = Vec::new();
        for statement in &kernel.statements {
            for (deed, when) in events(kernel, statement, statement.domain.clone(), rules)? {
                let Deed::Access { variable, element, is_write, .. } = deed else { continue };
                let axes = footprint::axes(kernel, variable);
                if axes.is_empty() {
                    continue;
                }
                match footprint::elements(kernel, element, &axes, &statement.inames, &when.domain)? {
                    Some(more) => {
                        let all = entry(&mut touched, (variable.name, is_write), Set::empty());
                        *all = footprint::joined(kernel, all, &more)?;
                    }
                    None if self.question.ignores_uncountable => {}
                    None => {
                        let message =
                            format!("the footprint of `{element}` depends on data, or is not affine");
                        let error = Diagnostic::error(Span::NONE, message).label(element.span, "this access");
                        return Err(error.hint("pass `ignore_uncountable=True` to leave it out"));
                    }
                }
            }
        }
        for ((name, is_write), elements) in touched {
            let variable = kernel.find_variable(&name, Span::NONE)?;
            let axes = footprint::axes(kernel, variable);
            let is_asked = self.question.topic == Topic::FootprintBytes;
            let count = if is_asked { self.points.count(&elements, &axes)? } else { Formula::default() };
            let kind = Counted::Footprint { variable: name, is_write, axes, elements };
            self.add(kind, kernel.name, &count, element_bytes(variable))?;
        }
        Ok(())
    }
}

/// How far apart the elements lie that neighbours touch, along each axis of one kind that the subscript uses.
fn strides(
    kernel: &Kernel,
    statement: &Statement,
    variable: &Variable,
    element: &Expr,
    tag: fn(u8) -> Tag,
) -> AxisStrides {
    let indices = element.children();
    let steps = match element.kind() {
        ExprKind::Linear { .. } => vec![Expr::int(1)],
        _ => variable.strides().map_or(Vec::new(), |it| it.strides),
    };
    let stride = |iname: &Name| {
        let mut place = QuasiPolynomial::from(0);
        for (at, index) in indices.iter().enumerate().filter(|(_, it)| kernel.free_names(it).contains(iname))
        {
            place =
                place.plus(&index.to_polynomial()?.times(&steps.get(at)?.to_polynomial()?).ok()?, 1).ok()?;
        }
        let stride = place.substitute(iname, &(Aff::var(iname) + 1)).ok()?.plus(&place, -1).ok()?;
        (!statement.inames.iter().any(|iname| stride.mentions(iname))).then_some(stride)
    };
    let used = kernel.free_names(element);
    let on = |axis: u8| used.iter().find(|name| kernel.tag(name) == tag(axis));
    (0..3).filter_map(|axis| Some((axis, stride(on(axis)?)))).collect()
}
