//! Writing a step as a script that gives the same result under real loopy.
//!
//! The script is the scheduled kernel, not the steps that led to it. Every loop has a domain of its own
//! inside its parent's, and every statement follows the one before, so loopy has no choice left to make.

mod declarations;
mod terms;

use std::collections::BTreeSet;

use base::sets::{Aff, Basic, Constraint, Set};
use base::sorting::{Gathering, Sorting};
use base::{Cause, Diagnostic, Name, Result, Span};
use ir::kernel::{Kernel, Tag};
use ir::rewrite::shadow::shadow_of;
use ir::schedule::{Launch, Loop, Node, Scheduled, group_var, local_var, statements_in};
use ir::typed::{Effect, TermKind};

use self::terms::Speller;
use crate::print::string;

/// A script for real loopy that computes the same. It fails with [`Cause::Target`] if loopy cannot express the kernel.
pub fn for_loopy(scheduled: &Scheduled) -> Result<String> {
    base::budget::stage("exporting this kernel", || {
        let mut writer = Exporter::new(scheduled);
        writer.nodes(&scheduled.body, &OuterLoops::new(&scheduled.kernel))?;
        writer.script()
    })
}

fn beyond_loopy(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("loopy cannot express {what}")).because(Cause::Target)
}

struct Exporter<'a> {
    scheduled: &'a Scheduled,
    speller: Speller<'a>,
    domains: Vec<String>,
    /// The variables that the domains mention.
    parameters: BTreeSet<Name>,
    lines: Vec<String>,
    tags: Vec<String>,
    /// The sequential loops around each statement, outermost first.
    priorities: BTreeSet<String>,
}

/// The loops around a node.
#[derive(Clone)]
struct OuterLoops {
    inames: Vec<Name>,
    /// Which of `inames` are local axes.
    local: std::ops::Range<usize>,
    sequential: Vec<Name>,
    /// What their domains ensure.
    context: Basic,
    grid: Set,
}

impl OuterLoops {
    fn new(kernel: &Kernel) -> Self {
        Self {
            inames: Vec::new(),
            local: 0..0,
            sequential: Vec::new(),
            context: kernel.assumptions.clone(),
            grid: Set::universe(),
        }
    }
}

impl<'a> Exporter<'a> {
    fn new(scheduled: &'a Scheduled) -> Self {
        let (domains, parameters, lines, tags, priorities) = Default::default();
        Self {
            scheduled,
            speller: Speller::new(&scheduled.kernel),
            domains,
            parameters,
            lines,
            tags,
            priorities,
        }
    }

    fn script(mut self) -> Result<String> {
        let kernel = &self.scheduled.kernel;
        let variables = declarations::variables(&mut self.speller)?;
        let list =
            |items: &[String]| items.iter().map(|item| format!("        {item},\n")).collect::<String>();
        if self.domains.is_empty() {
            self.domains.push(string("{:}"));
        }
        let mut instructions = self.speller.cast_rules();
        instructions.push(format!(
            "\"\"\"\n{}        \"\"\"",
            self.lines.iter().map(|line| format!("        {line}\n")).collect::<String>()
        ));
        let (types, preambles) = declarations::types(&self.speller);
        // loopy takes assumptions only on the parameters of domains.
        let others: Vec<_> =
            kernel.assumptions.vars().into_iter().filter(|name| !self.parameters.contains(name)).collect();
        let assumed = kernel.assumptions.shadow(&others)?;
        let assumptions = if assumed.constraints().is_empty() {
            String::new()
        } else {
            format!("    assumptions={},\n", string(&assumed.to_string()))
        };

        let mut script = format!(
            "# Exported by loopscope {}. The order of loops and statements, barriers and conversions are all explicit.\n\
             import loopy as lp\nimport numpy as np\n{types}\n\
             knl = lp.make_kernel(\n    [\n{}    ],\n    [\n{}    ],\n    [\n{}    ],\n{assumptions}{preambles}    \
             seq_dependencies=True,\n    name=\"{}\",\n    lang_version=(2018, 2),\n)\n",
            env!("CARGO_PKG_VERSION"),
            list(&self.domains),
            list(&instructions),
            list(&variables),
            kernel.name,
        );
        if !self.tags.is_empty() {
            script += &format!("knl = lp.tag_inames(knl, \"{}\")\n", self.tags.join(", "));
        }
        script.extend(
            self.priorities.iter().map(|inames| format!("knl = lp.prioritize_loops(knl, \"{inames}\")\n")),
        );
        Ok(script
            + "# loopy's own checks would refuse some kernels whose guards and barriers are in order.\n\
                     knl = lp.set_options(knl, enforce_array_accesses_within_bounds=\"no_check\", disable_global_barriers=True)\n")
    }

    fn line(&mut self, indent: usize, line: impl std::fmt::Display) {
        self.lines.push(format!("{}{line}", "    ".repeat(indent)));
    }

    fn nodes(&mut self, nodes: &[Node], nest: &OuterLoops) -> Result<()> {
        let is_last_of_all = |index: usize| nest.inames.is_empty() && index + 1 == nodes.len();
        for (index, node) in nodes.iter().enumerate() {
            match node {
                Node::Launch(launch) => {
                    self.launch(launch, nest)?;
                    if !is_last_of_all(index) {
                        self.line(nest.inames.len(), "... gbarrier");
                    }
                }
                Node::Loop(inner) => self.sequential(inner, nest)?,
                Node::Statement(at) => self.statement(*at, nest)?,
                Node::Barrier { written: None, .. } => self.line(nest.inames.len(), "... lbarrier"),
                Node::Barrier { .. } => {
                    self.line(nest.inames.len(), "... lbarrier");
                    self.line(nest.inames.len(), "... lbarrier {mem_kind=global}");
                }
            }
        }
        Ok(())
    }

    fn launch(&mut self, launch: &Launch, outer: &OuterLoops) -> Result<()> {
        let mut nest = OuterLoops { grid: launch.grid.clone(), ..outer.clone() };
        let below = |iname: &Name, ends: &[Aff]| -> Basic {
            ends.iter()
                .map(|end| Constraint::lt(Aff::var(iname), end))
                .chain([Constraint::ge(Aff::var(iname), 0)])
                .collect()
        };
        for (axis, groups) in launch.groups.iter().enumerate() {
            let iname = group_var(axis);
            let range = groups.extent.iter().map(|ends| below(&iname, ends)).collect();
            self.open(&iname, Tag::Group(axis as u8), &range, &mut nest, Span::NONE)?;
        }
        nest.local = nest.inames.len()..nest.inames.len() + launch.local.len();
        for (axis, size) in launch.local.iter().enumerate() {
            let iname = local_var(axis);
            let range = Set::from_iter([below(&iname, &[i64::from(*size).into()])]);
            self.open(&iname, Tag::Local(axis as u8), &range, &mut nest, Span::NONE)?;
        }
        self.nodes(&launch.body, &nest)?;
        (outer.inames.len()..nest.inames.len()).rev().for_each(|indent| self.line(indent, "end"));
        Ok(())
    }

    fn sequential(&mut self, inner: &Loop, outer: &OuterLoops) -> Result<()> {
        let kernel = &self.scheduled.kernel;
        let statements: Vec<_> =
            statements_in(&inner.body).into_iter().map(|at| &kernel.statements[at]).collect();
        // All the work-items of a group must reach a barrier, and a bound must be known before the loop starts.
        let has_barrier = inner.body.iter().any(Node::has_barrier);
        let is_visible = |name: &Name| match outer.inames.iter().position(|iname| iname == name) {
            Some(depth) => !(has_barrier && outer.local.contains(&depth)),
            None => {
                kernel.variable(name).is_some() && !statements.iter().any(|statement| statement.writes(name))
            }
        };
        let mut range = Vec::new();
        for piece in statements.iter().flat_map(|statement| statement.domain.pieces()) {
            range.push(shadow_of(&piece.and(&outer.context), &inner.iname, &is_visible)?);
        }
        if range.is_empty() {
            return Ok(());
        }
        let mut nest = outer.clone();
        let is_unrolled = matches!(inner.tag, Tag::Unroll | Tag::Ilp | Tag::Vec);
        self.open(
            &inner.iname,
            if is_unrolled { Tag::Unroll } else { Tag::None },
            &range.into_iter().collect(),
            &mut nest,
            inner.span,
        )?;
        self.nodes(&inner.body, &nest)?;
        self.line(outer.inames.len(), "end");
        Ok(())
    }

    /// Starts a loop over a box around `range`, under a name of its own.
    fn open(&mut self, iname: &Name, tag: Tag, range: &Set, nest: &mut OuterLoops, span: Span) -> Result<()> {
        let hull = range.hull(&nest.context)?;
        let is_bound = |constraint: &&Constraint| {
            constraint.aff.coefficient(iname) != 0 && constraint.as_congruence().is_none()
        };
        let mut bounds: Basic = hull.constraints().iter().filter(is_bound).cloned().collect();
        if let Some(simpler) = Some(bounds.gist(&nest.context)?).filter(|simpler| simpler.mentions(iname)) {
            bounds = simpler;
        }
        let sides: BTreeSet<i64> = bounds
            .constraints()
            .iter()
            .flat_map(Constraint::inequalities)
            .map(|side| side.aff.coefficient(iname).signum())
            .gather();
        if !sides.contains(&1) || !sides.contains(&-1) {
            return Err(beyond_loopy(
                span,
                &format!("the bounds of `{iname}`, which differ between statements"),
            ));
        }
        let mut lower_first = bounds.constraints().to_vec();
        lower_first.order_by_key(|constraint| constraint.aff.coefficient(iname) < 0);
        let bounds: Basic = lower_first.into_iter().collect();
        let name = self.speller.rename(iname);
        self.parameters.extend(bounds.vars());
        // An outer loop among the parameters makes its domain the parent of this one.
        let others = bounds.vars().into_iter().filter(|other| other != iname && !nest.inames.contains(other));
        let parameters: Vec<_> = others
            .chain(nest.inames.iter().cloned())
            .map(|other| self.speller.name(&other).to_string())
            .collect();
        let arrow =
            if parameters.is_empty() { String::new() } else { format!("[{}] -> ", parameters.join(", ")) };
        let range = self.speller.renamed(&Set::from_iter([bounds.clone()]));
        self.domains.push(string(&format!("{arrow}{{[{name}]: {range}}}")));
        self.line(nest.inames.len(), format_args!("for {name}"));
        if tag != Tag::None {
            self.tags.push(format!("{name}:{tag}"));
        }
        nest.sequential.extend((!tag.is_hardware()).then_some(name));
        nest.inames.push(*iname);
        nest.context = nest.context.and(&bounds);
        Ok(())
    }

    fn statement(&mut self, at: usize, nest: &OuterLoops) -> Result<()> {
        let (statement, effect) = (&self.scheduled.kernel.statements[at], &self.scheduled.effects[at]);
        let guard = statement.domain.and(&nest.grid).gist(&nest.context)?;
        if effect.stores.is_empty() || guard.pieces().is_empty() {
            return Ok(());
        }
        if nest.sequential.len() > 1 {
            self.priorities.insert(nest.sequential.iter().map(Name::as_str).collect::<Vec<_>>().join(", "));
        }
        let mut conditions = Vec::from_iter(self.speller.condition(&guard));
        for predicate in &effect.predicates {
            conditions.push(self.speller.operand(predicate)?);
        }
        let mut indent = nest.inames.len();
        if !conditions.is_empty() {
            let mut condition = conditions.join(" and ");
            // loopy lets no statement write what its condition reads.
            let reads_target = |term: &ir::typed::Term| matches!(term.kind(), TermKind::Load(place) if statement.writes(&place.variable));
            if effect.predicates.iter().any(|predicate| predicate.any(&reads_target)) {
                let flag = self.speller.fresh("holds");
                self.line(indent, format_args!("<int32> {flag} = {condition}"));
                condition = flag.to_string();
            }
            self.line(indent, format_args!("if {condition}"));
            indent += 1;
        }
        self.stores(effect, indent)?;
        if !conditions.is_empty() {
            self.line(indent - 1, "end");
        }
        Ok(())
    }

    fn stores(&mut self, effect: &Effect, indent: usize) -> Result<()> {
        if effect.fetches() {
            return Err(beyond_loopy(effect.stores[0].0.span, "an atomic update that gives the old value"));
        }
        let mut assignments = Vec::new();
        for (place, value) in &effect.stores {
            let mut spelled = self.speller.term(value)?;
            // All values are computed before any is stored.
            if effect.stores.len() > 1 {
                let held = self.speller.fresh("value");
                self.line(
                    indent,
                    format_args!(
                        "<{}> {held} = {spelled}",
                        value.dtype.as_scalar().map_or("", |scalar| scalar.name())
                    ),
                );
                spelled = held.to_string();
            }
            assignments.push(format!(
                "{} = {spelled}{}",
                self.speller.place(place)?,
                if effect.atomic { " {atomic}" } else { "" }
            ));
        }
        assignments.into_iter().for_each(|assignment| self.line(indent, assignment));
        Ok(())
    }
}
