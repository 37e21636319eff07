//! OpenMP. The nest means what it does on one thread, and each loop that is shared out becomes a step.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Expr};

use super::CReader;
use super::jumps::Jumps;
use super::names::Meaning;
use super::operators::operator;
use super::places::CPlace;
use crate::import::builder::{Life, OpenLoop, SymbolId, lanes, unjudged};
use crate::import::c::pragma::{Pragma, counters_of, extreme_of, is_update, only_shares_out, operator_of};
use crate::import::c::syntax::{CType, Kind, Node};
use crate::import::c::tokens::Word;
use crate::import::nest::ParallelLoop;
use crate::import::words::{is_listed, refuse};

const DIRECTIVES: &str = "target teams distribute parallel for simd loop taskloop data";
/// The clauses that have no bearing on whether iterations may run together, or that are read below.
const CLAUSES: &str = "private firstprivate lastprivate shared reduction collapse nowait schedule default num_threads if \
    proc_bind safelen simdlen aligned order map device num_teams thread_limit dist_schedule grainsize num_tasks";

/// What the pragmas around this point say.
#[derive(Clone, Default)]
pub struct Team {
    region: Option<Region>,
    /// The loops that are being shared out, innermost last.
    works: Vec<Work>,
    pub is_atomic: bool,
    /// Those of the loops that [`CReader::each`] has opened last.
    pub counters_of_each: Vec<Name>,
}

/// The block of an `omp parallel`.
#[derive(Clone)]
struct Region {
    clauses: Pragma,
    /// The objects from this one on belong to one thread.
    first_object: usize,
    last_statement: Span,
    /// Its threads do nothing but share out loops.
    is_plain: bool,
}

#[derive(Clone)]
struct Work {
    clauses: Pragma,
    is_simd: bool,
    /// How many calls it is inside.
    calls: usize,
    first_object: usize,
    /// How many more loops it takes in, and the counters of those that it has.
    wanted: usize,
    counters: Vec<Name>,
    /// A variable and its private copy, and whether the copy is set from it first, and sets it last.
    copies: Vec<(usize, usize, [bool; 2])>,
    /// Why it gets no verdict.
    objection: Option<Word>,
}

impl Team {
    /// Whether the loop that begins now is shared out.
    pub fn takes_loop(&mut self) -> bool {
        self.works.last_mut().filter(|it| it.wanted > 0).map(|it| it.wanted -= 1).is_some()
    }

    fn object(&mut self, why: Word) {
        self.works.iter_mut().for_each(|work| work.objection = work.objection.or(Some(why)));
    }
}

impl CReader<'_> {
    pub(super) fn pragma(&mut self, words: &[Word], statement: &Node, span: Span) -> Result<Jumps> {
        let (clauses, is_working) = (Pragma::of(words), !self.team.works.is_empty());
        let directive = clauses.0.first().filter(|_| words[0] == "omp").map_or("", |(name, _)| name);
        let is_known =
            clauses.0.iter().all(|(name, _)| is_listed(DIRECTIVES, name) || is_listed(CLAUSES, name));
        let why = match directive {
            "atomic" | "critical"
                if is_update(statement)
                    && !clauses.has("read write capture")
                    && clauses.0[0].1.is_empty() =>
            {
                let outside = std::mem::replace(&mut self.team.is_atomic, true);
                return self.statement(statement).inspect(|_| self.team.is_atomic = outside);
            }
            "single" if !is_working && !clauses.has("nowait") => return self.statement(statement),
            _ if !is_listed(DIRECTIVES, directive) || !is_known => {
                self.team.object("it holds a pragma that is not understood");
                "it is not understood"
            }
            _ if clauses.has("for simd loop taskloop distribute") => {
                return self.share_out(clauses, statement, span);
            }
            _ if !clauses.has("parallel") => return self.statement(statement),
            _ if self.team.region.is_some() || is_working => "it is inside another",
            _ => return self.region(clauses, statement, span),
        };
        self.warn(unjudged(span, why));
        self.statement(statement)
    }

    fn region(&mut self, clauses: Pragma, body: &Node, span: Span) -> Result<Jumps> {
        let own = self.program.surveyor.uses(&[body]);
        let is_private = |name: Word| own.of(name).is_declared || clauses.lists("private firstprivate", name);
        // Between its loops, each thread has only its own part of a reduction.
        let is_one_loop = matches!(
            body.statements().iter().filter(|it| it.declared().is_none()).collect::<Vec<_>>()[..],
            [Node { kind: Kind::Pragma(..), .. }]
        );
        let is_plain = only_shares_out(body, &is_private) && (is_one_loop || !clauses.has("reduction"));
        if !is_plain {
            self.warn(unjudged(span, "its threads do more than share out loops"));
        }
        let last_statement = body.statements().last().map_or(Span::NONE, |it| it.span);
        self.team.region =
            Some(Region { clauses, first_object: self.objects.len(), last_statement, is_plain });
        self.statement(body).inspect(|_| self.team.region = None)
    }

    fn share_out(&mut self, mut clauses: Pragma, statement: &Node, span: Span) -> Result<Jumps> {
        let is_simd = !clauses.has("for loop taskloop distribute");
        let is_bound = !is_simd && !clauses.has("parallel teams taskloop");
        let wanted = clauses.number("collapse").unwrap_or(1).clamp(1, 8) as usize;
        let counters = counters_of(statement, wanted);
        let lanes = lanes(clauses.number("safelen"));
        let is_static = !clauses.has("schedule") || clauses.lists("schedule", "static");
        let why = match &self.team.region {
            Some(region) if is_bound && !region.is_plain => return self.statement(statement),
            None if is_bound => Some("it is in no `omp parallel`"),
            _ if clauses.number("collapse") == Some(0) || is_simd && lanes.is_none() => {
                Some("a number in it is no plain and small one")
            }
            _ if clauses.has("nowait") && !is_static => {
                Some("its `nowait` leaves open which thread runs what")
            }
            _ if counters.len() < wanted => {
                Some("it is not followed by as many plain `for` loops as it takes")
            }
            _ if self.team.works.iter().any(|it| it.is_simd || !is_simd) => Some("it is inside another"),
            Some(_) if !is_bound && !is_simd => Some("it is inside another"),
            _ => None,
        };
        if let Some(why) = why {
            self.warn(unjudged(span, why));
            return self.statement(statement);
        }
        let region = self.team.region.clone().filter(|_| is_bound);
        let waits = !clauses.has("nowait")
            || region.as_ref().is_none_or(|it| it.last_statement.end == statement.span.end);
        clauses.0.extend(region.iter().flat_map(|it| it.clauses.0.clone()));
        // A search for the greatest is no reduction to the least.
        for (name, inside) in &mut clauses.0 {
            if let [extreme @ ("min" | "max"), ":", variables @ ..] = &inside[..]
                && statement.any(&|it| {
                    variables
                        .iter()
                        .any(|variable| extreme_of(it, variable).is_some_and(|own| own != *extreme))
                })
            {
                *name = "shared";
            }
        }
        let mut work = Work {
            clauses,
            is_simd,
            calls: self.frame.calls,
            first_object: self.objects.len(),
            wanted,
            counters: Vec::new(),
            copies: Vec::new(),
            objection: None,
        };
        let jumps = self.scoped(|reader| {
            let first = region.map(|it| it.first_object);
            let left = if is_simd {
                Vec::new()
            } else {
                reader.privatise(&mut work, statement, &counters, first)?
            };
            reader.team.works.push(work);
            let jumps = reader.statement(statement);
            left.into_iter().for_each(|outer| reader.objects[outer].is_left_behind = true);
            jumps
        })?;
        match self.team.works.pop() {
            Some(Work { objection: Some(why), .. }) => self.warn(unjudged(span, why)),
            Some(Work { counters, .. }) => self.builder.run_in_parallel(ParallelLoop {
                counters,
                lanes: lanes.filter(|_| is_simd),
                waits,
                span,
            }),
            None => {}
        }
        Ok(jumps)
    }

    /// Gives the loop a variable of its own for each private one that it changes. The result is those that it leaves as they were.
    fn privatise(
        &mut self,
        work: &mut Work,
        statement: &Node,
        counters: &[Word],
        region_start: Option<usize>,
    ) -> Result<Vec<usize>> {
        let mut left = Vec::new();
        for (name, used) in &self.program.surveyor.uses(&[statement]).names {
            let Some(outer) = self.object_named(name).filter(|_| !used.is_declared) else { continue };
            let (ty, span) = (self.objects[outer].ty.clone(), self.objects[outer].span);
            let is_scalar = matches!(ty, CType::Number(_) | CType::Undeclared) && !used.is_subscripted;
            let is_regional = region_start.is_some_and(|start| self.objects[outer].birth >= start);
            let is_private = counters.contains(name)
                || work.clauses.lists("private firstprivate lastprivate", name)
                || is_regional && used.is_set_first;
            let is_filled = used.is_stored || work.clauses.lists("private", name);
            let is_changed =
                used.is_assigned() || matches!(ty, CType::Array(..) | CType::Struct(_)) && is_filled;
            if !is_changed && work.clauses.lists("private", name) {
                return Err(Diagnostic::error(
                    statement.span,
                    format!("`{name}` is private, so it has no value in this loop"),
                )
                .hint("make it `firstprivate`, or leave it shared"));
            } else if !is_private || !is_changed {
                continue;
            }
            let is_read_first =
                work.clauses.lists("firstprivate", name) || used.is_assigned() && !used.is_set_first;
            let copies = [is_read_first, work.clauses.lists("lastprivate", name)];
            if copies != [false; 2] && (!is_scalar || work.wanted > 1) {
                work.objection = Some("it copies more than a scalar of one loop to or from its threads");
                continue;
            }
            let ty = if is_scalar {
                CType::Number(self.symbol(outer, span).map(|id| self.builder.dtype(id))?)
            } else {
                ty
            };
            let ty = self.narrow_type(outer).map_or(ty, |narrow| CType::Number(Some(narrow)));
            let inner = self.add_object(name, ty, Life::Local, span);
            self.objects[outer]
                .symbol
                .into_iter()
                .filter(|_| copies[1])
                .for_each(|id| self.builder.forget(id));
            self.bind(name, Meaning::Object(inner));
            work.copies.extend((copies != [false; 2]).then_some((outer, inner, copies)));
            left.extend((is_scalar && !copies[1]).then_some(outer));
        }
        Ok(left)
    }

    /// Notes the counter of a loop that is shared out, and sets the private variables in its first iteration.
    pub(super) fn enter_iteration(&mut self, is_shared_out: bool, open: Option<&OpenLoop>) -> Result<()> {
        let counters = open.map_or(self.team.counters_of_each.clone(), |open| vec![open.counter()]);
        let Some(work) = self.team.works.last_mut().filter(|_| is_shared_out) else { return Ok(()) };
        work.counters.extend(counters);
        let is_first = open.map(|open| Expr::binary(BinaryOp::Eq, open.trips.clone(), Expr::int(0)));
        self.copy_privates(0, is_first)
    }

    pub(super) fn leave_iteration(&mut self, is_shared_out: bool, open: &OpenLoop) -> Result<()> {
        if is_shared_out { self.copy_privates(1, open.is_last()) } else { Ok(()) }
    }

    /// Copies in at the `end` 0, and out at the end 1.
    fn copy_privates(&mut self, end: usize, condition: Option<Expr>) -> Result<()> {
        for (outer, inner, copies) in self.team.works.last().map(|it| it.copies.clone()).unwrap_or_default() {
            let span = self.objects[outer].span;
            let Some(condition) = condition.clone() else {
                return refuse(span, "this private variable needs a plainer loop to be copied in");
            };
            if copies[end] {
                let [target, source] =
                    if end == 0 { [inner, outer] } else { [outer, inner] }.map(CPlace::whole);
                self.guarded(condition, span, |reader| reader.fill(target, Some(source), span))?;
            }
        }
        Ok(())
    }

    /// A variable that the threads share keeps every store, so that a race on it is seen.
    pub(super) fn note_store(&mut self, object: usize, id: SymbolId) {
        let Some(work) = self.team.works.first().filter(|it| !it.is_simd) else { return };
        let birth = self.objects[object].birth;
        if birth >= work.first_object {
            return;
        } else if self.team.region.as_ref().is_some_and(|it| birth >= it.first_object && birth > 0) {
            return self.team.object("each thread carries a variable of its own through it");
        }
        self.builder.keep(id);
    }

    /// Makes the statement just added atomic, if a pragma says so or it is the update of a reduction.
    pub(super) fn note_update(&mut self, update: &Node) {
        let target = update.parts[0].root().unwrap_or_default();
        let is_outer = |work: &Work| {
            work.calls == self.frame.calls
                && self.object_named(target).is_none_or(|it| self.objects[it].birth < work.first_object)
        };
        let is_reduction = |work: &Work| match (
            work.clauses.reduction(target).filter(|_| is_outer(work)),
            operator_of(update),
        ) {
            (Some("+" | "-"), own) => matches!(own, "+" | "-"),
            (Some("min" | "max"), own) => operator(own).is_none() && !matches!(own, "&&" | "||"),
            (reduced, own) => reduced == Some(own),
        };
        if self.team.is_atomic || self.team.works.iter().any(is_reduction) {
            self.builder.make_atomic();
        }
    }
}
