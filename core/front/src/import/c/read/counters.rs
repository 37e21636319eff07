//! Finding the variables that change by the same amount in every iteration of a loop.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::CReader;
use super::names::Meaning;
use super::places::{Aim, Operand};
use crate::import::builder::{IntegerUse, SymbolId};
use crate::import::c::survey::{Use, Uses, step_of};
use crate::import::c::syntax::{Kind, Node, Target};
use crate::import::c::tokens::Word;

/// How many loops within one another are read ahead. Each doubles the work.
const MAX_PROBES: usize = 4;

/// The parts of a loop, and what all but its start do.
pub struct Repetition<'n> {
    pub start: &'n Node,
    pub test: &'n Node,
    pub step: &'n Node,
    pub body: &'n Node,
    pub tests_last: bool,
    pub uses: Uses,
}

#[derive(Clone)]
pub struct Induction {
    pub name: Word,
    /// The integer that holds it.
    pub object: usize,
    pub id: SymbolId,
    /// Unless data give it.
    pub start: Option<Expr>,
    pub step: Expr,
}

impl Induction {
    pub fn after(&self, trips: Expr) -> Option<Expr> {
        let moved = if self.step.as_int() == Some(1) { trips } else { trips * self.step.clone() };
        let start = self.start.clone()?;
        Some(if start.as_int() == Some(0) { moved } else { start + moved }.simplified())
    }
}

impl Repetition<'_> {
    pub fn is_tested(&self, name: Word) -> bool {
        self.test.any(&|it| it.name() == Some(name))
    }

    /// The updates that every iteration makes, unless it is the last.
    fn sure_updates(&self) -> Vec<&Node> {
        let mut pending = vec![self.test, self.step];
        pending.extend(self.body.statements().iter().take_while(|it| !skips(it)));
        let mut updates = Vec::new();
        while let Some(node) = pending.pop() {
            updates.extend(node.is_update().then_some(node));
            let sure = match node.kind {
                Kind::If | Kind::Switch | Kind::Choice | Kind::Infix("&&" | "||") => 1,
                Kind::Loop { .. } | Kind::Call(_) | Kind::Prefix("sizeof") => 0,
                _ => node.parts.len(),
            };
            pending.extend(&node.parts[..sure]);
        }
        updates
    }
}

/// Whether a statement may pass over the ones after it, and stay in their loop.
pub fn skips(statement: &Node) -> bool {
    match statement.kind {
        Kind::Jump(target) => matches!(target, Target::Continue | Target::Label(_)),
        Kind::Loop { .. } => statement.any(&|it| matches!(it.kind, Kind::Jump(Target::Label(_)))),
        _ => statement.parts.iter().any(skips),
    }
}

impl CReader<'_> {
    /// Whether it has the same value in every iteration, as far as names tell.
    pub(super) fn is_invariant(&self, node: &Node, repetition: &Repetition) -> bool {
        let is_changed =
            |name: &Word| repetition.uses.of(name).is_changed() || self.frame.uses.of(name).is_addressed;
        !self.has_effects(node) && !self.program.surveyor.uses(&[node]).names.keys().any(is_changed)
    }

    /// Forgets the values of all that the loop assigns to, and gives those of them that it steps.
    pub(super) fn inductions(&mut self, repetition: &Repetition) -> Result<Vec<Induction>> {
        let (mut candidates, updates) = (Vec::new(), repetition.sure_updates());
        for (name, used) in &repetition.uses.names {
            let is_free = used.usage >= Some(IntegerUse::Index) && used.number.is_none() && !used.is_declared;
            if self.program.function.is_none()
                && is_free
                && !used.is_subscripted
                && self.meaning(name).is_none()
            {
                // A copy that reads ahead must find the same symbol.
                if let Ok(Operand::Place(place)) = self.resolve(name, repetition.test.span) {
                    self.symbol(place.object, repetition.test.span)?;
                }
            }
            if used.assignments > 0 {
                candidates.extend(self.forget(name, *used));
            }
        }
        candidates.retain(|it| it.start.is_some() || repetition.is_tested(it.name));
        let (mut found, mut unsure) = (Vec::new(), Vec::new());
        for candidate in candidates {
            match self.written_step(candidate.name, &updates, repetition)? {
                Some(step) => found.push(Induction { step, ..candidate }),
                None => unsure.push(candidate),
            }
        }
        if !unsure.is_empty() && self.probes < MAX_PROBES {
            found.extend(self.probe(unsure, repetition));
        }
        found.retain(|it| it.step.as_int() != Some(0));
        Ok(found)
    }

    /// If its value is carried from one iteration to the next, this gives the integer that the name stands for.
    fn forget(&mut self, name: Word, used: Use) -> Option<Induction> {
        let own = self.object_named(name);
        let counted = own
            .and_then(|it| self.counted(it))
            .filter(|it| !used.is_set_first && !self.objects[*it].is_aliased);
        let id =
            counted.and_then(|it| self.symbol(it, Span::NONE).ok()).filter(|id| self.builder.can_count(*id));
        let start = id.and_then(|id| self.builder.value_of(id));
        // A function that the loop calls may assign to a global of that name.
        let global =
            if let Some(Meaning::Object(object)) = self.globals.get(name) { Some(*object) } else { None };
        for object in own.into_iter().chain(global) {
            // A pointer that only takes steps stays in its row.
            let rows =
                |aim: &Aim| if used.steps == used.assignments { aim.axes.saturating_sub(1) } else { 0 };
            let offsets = self.objects[object].aim.iter().flat_map(|aim| &aim.offsets[rows(aim)..]);
            let symbols = offsets.chain([&object]).filter_map(|it| self.objects[*it].symbol);
            symbols.for_each(|id| self.builder.forget(id));
        }
        Some(Induction { name, object: counted?, id: id?, start, step: Expr::int(0) })
    }

    /// The sum of a variable's steps, if those are all the assignments to it.
    fn written_step(
        &mut self,
        name: Word,
        updates: &[&Node],
        repetition: &Repetition,
    ) -> Result<Option<Expr>> {
        let steps =
            Vec::from_iter(updates.iter().filter_map(|it| step_of(it)).filter(|(other, ..)| *other == name));
        let used = repetition.uses.of(name);
        if steps.len() != used.assignments || used.is_declared {
            return Ok(None);
        }
        let mut sum = None;
        for (_, is_added, by) in steps {
            let by = match by {
                Some(by) if !self.is_invariant(by, repetition) => None,
                Some(by) => {
                    let value = self.number(by)?;
                    self.convert(value, Some(Scalar::I64)).index
                }
                None => Some(Expr::int(1)),
            };
            let Some(by) = by else { return Ok(None) };
            sum = Some(match (sum, is_added) {
                (None, true) => by,
                (sum, _) => Expr::binary(
                    if is_added { BinaryOp::Add } else { BinaryOp::Sub },
                    sum.unwrap_or(Expr::int(0)),
                    by,
                ),
            });
        }
        Ok(sum.map(|sum| sum.simplified()))
    }

    /// Reads one iteration ahead with an unknown in each variable, to see what it adds to them.
    fn probe(&mut self, mut candidates: Vec<Induction>, repetition: &Repetition) -> Vec<Induction> {
        let mut ahead = self.ahead();
        ahead.probes += 1;
        let unknowns = Vec::from_iter(candidates.iter().map(|it| ahead.builder.make_unknown(it.id)));
        if ahead.iteration(repetition).is_err() {
            return Vec::new();
        }
        let mut unknowns = unknowns.into_iter();
        candidates.retain_mut(|it| {
            let step = unknowns.next().zip(ahead.builder.value_of(it.id)).and_then(|(before, after)| {
                match after.kind() {
                    ExprKind::Binary(BinaryOp::Add, first, rest) if *first == before => Some(rest.clone()),
                    _ => Some(Expr::from(&(after.clone() - before).to_aff()?)),
                }
            });
            step.filter(|step| self.builder.is_index(step)).map(|step| it.step = step).is_some()
        });
        if !candidates.is_empty() {
            self.builder.adopt_assumptions(&ahead.builder);
        }
        candidates
    }

    /// One iteration, as it runs if it does not leave the loop.
    fn iteration(&mut self, repetition: &Repetition) -> Result<()> {
        let Repetition { test, step, body, tests_last, .. } = *repetition;
        let (before, after) = if tests_last { (step, test) } else { (test, step) };
        self.statement(before)?;
        let statements = body.statements();
        if skips(body) {
            self.statement(body)?;
        } else {
            self.scoped(|reader| statements.iter().try_for_each(|it| reader.statement(it).map(drop)))?;
        }
        self.statement(after).map(drop)
    }
}
