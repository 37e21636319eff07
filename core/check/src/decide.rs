//! Whether two kernels that have no race compute the same: first by the cheapest proof, then by runs, then by a
//! proof that guesses.

use base::sets::{Aff, Basic, Constraint, Set, Solved, TooHard, with_budget};
use base::{Name, Span, budget};
use ir::kernel::{Iname, Kernel, Role, Tag};

use crate::chains::undone;
use crate::compare::{Contrast, Flip, Suspect, open_order};
use crate::explain::{self, Difference, Story};
use crate::form::MAX_STEP_WORK;
use crate::model::CellAccess;
use crate::prove::{Approach, Doubt, Doubts, Gap, Licence, Prover, Rounding, Shape};
use crate::refute::Runs;
use crate::report::{Counterexample, Values};
use crate::revision::Revision;
use crate::safety::{escapes, lengths_from};

/// How often a proof starts again after a guess has failed.
const MAX_RETRIES: usize = 24;

pub struct Question<'a> {
    pub revision: &'a Revision<'a>,
    /// The variables that race in either kernel, and so have no values to compare.
    pub racing: &'a [&'a Name],
    pub licence: Licence,
    /// The later kernel was made from the earlier by steps. Otherwise the two are on a par.
    pub is_step: bool,
    /// What may be assumed of the sizes, besides what the kernels assume.
    pub known: Basic,
    pub effort: Effort,
}

/// How far a question is pursued.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// To the end of the first proof, unless it is unlikely to succeed. A search that tries many steps has no use for witnesses.
    Proof,
    Full,
}

pub enum Decision {
    Same(Option<Rounding>),
    /// The earlier kernel left open what the later one does. With what that was.
    Settles(String),
    Differs(Box<Story>),
    Unknown(Unproved),
}

pub struct Unproved {
    pub reason: String,
    pub place: Span,
    pub agreed: Vec<Values>,
}

impl Unproved {
    pub fn new((reason, place): (String, Span)) -> Self {
        Self { reason, place, agreed: Vec::new() }
    }

    pub fn too_hard() -> Self {
        Self::new(("The sets here are too intricate to decide within the work budget.".into(), Span::NONE))
    }
}

fn budgeted<T>(job: impl FnOnce() -> T) -> T {
    with_budget(MAX_STEP_WORK, job)
}

impl Question<'_> {
    pub fn decide(&self) -> Solved<Decision> {
        Ok(match self.as_written()? {
            Decision::Same(None) if self.moves_a_unit()? => Decision::Same(Some(Rounding::Unit)),
            decision => decision,
        })
    }

    /// Whether the kernels may differ in the sums that a matrix unit takes, which rounds in a way of its own.
    fn moves_a_unit(&self) -> Solved<bool> {
        let (before, after) = (self.revision.before.scheduled()?, self.revision.after.scheduled()?);
        let (before, after) = (unit_loops(&before.kernel), unit_loops(&after.kernel));
        Ok(before != after || !self.is_step && !after.is_empty())
    }

    fn as_written(&self) -> Solved<Decision> {
        if self.is_step
            && self.licence == Licence::Any
            && let Ok(Some(same)) = budgeted(|| self.as_chains())
        {
            return Ok(same);
        }
        let revision = self.revision;
        let region = Contrast::new(revision.region_before()?, revision.region_after()?, &self.known);
        let kernels = [revision.before.scheduled()?.clone(), revision.after.scheduled()?.clone()];
        let runs = Runs::new(kernels, region.context.clone(), self.licence, !self.is_step);
        if !self.is_step
            && let Some(found) = runs.on_ladder(false)
        {
            return Ok(differs(explain::of_values(found, &[])));
        }
        let suspects = budgeted(|| region.suspects(self.racing));
        // A dependence on an argument that has turned round is nearly always a change, and dear to follow.
        let is_turned = |it: &Suspect| {
            it.has_same_cells && region.before.holder(&it.variable).is_some_and(|it| it.temporary().is_none())
        };
        if self.effort == Effort::Proof && suspects.as_ref().is_ok_and(|all| all.iter().any(is_turned)) {
            return Ok(Decision::Unknown(Unproved::too_hard()));
        }
        // To leave an array is a change, whatever the values are.
        if let Ok(leaving) = budgeted(|| self.leaving(&region, suspects.as_deref().ok()))
            && !leaving.is_empty()
        {
            if let Some(found) = runs.within(leaving.iter()).or_else(|| runs.on_more_inputs()) {
                return Ok(differs(explain::of_values(found, &[])));
            }
            if runs.has_skipped() || !self.is_step {
                let reason = ("An access leaves its array.".into(), Span::NONE);
                return Ok(Decision::Unknown(Unproved::new(reason)));
            }
        }
        if let Ok(suspects) = &suspects
            && self.is_confined(&region, suspects)
        {
            let mut prover = Prover::new(&region, self.approach(suspects));
            if let Ok(Some(same)) = budgeted(|| proof(&region, &mut prover).map(Result::ok)) {
                return Ok(same);
            }
        }
        let whole =
            budgeted(|| Ok(Contrast::new(revision.before.model()?, revision.after.model()?, &self.known)))?;
        let every = || {
            whole.variables().into_iter().map(|it| Suspect { variable: *it, has_same_cells: false }).collect()
        };
        self.decide_whole(&whole, &suspects.unwrap_or_else(|TooHard| every()), &runs)
    }

    /// The proof that new reductions take the terms of the updates that they replace, if it is a plain one.
    fn as_chains(&self) -> Solved<Option<Decision>> {
        let (before, after) = (self.revision.region_before()?, self.revision.after);
        let Some((scheduled, rounding)) = undone(before, after.model()?, after.scheduled()?)? else {
            return Ok(None);
        };
        let after = after.rescheduled(scheduled);
        let (revision, known) = (&self.revision.towards(&after)?, self.known.clone());
        let plain = Question { revision, known, licence: Licence::Declared, effort: Effort::Proof, ..*self };
        Ok(if let Decision::Same(own) = plain.decide()? {
            Some(Decision::Same(rounding.or(own)))
        } else {
            None
        })
    }

    fn decide_whole(&self, whole: &Contrast, suspects: &[Suspect], runs: &Runs) -> Solved<Decision> {
        let mut prover = Prover::new(whole, self.approach(suspects));
        let doubts = match budgeted(|| proof(whole, &mut prover)) {
            Ok(Ok(same)) => return Ok(same),
            Ok(Err(doubts)) if self.is_step => doubts,
            _ => Doubts::new(),
        };
        if self.effort == Effort::Proof {
            return Ok(Decision::Unknown(Unproved::too_hard()));
        }
        if let Ok(Some(open)) = budgeted(|| settled(whole, &doubts)) {
            return Ok(Decision::Settles(open));
        }
        // Where no write could be followed, a dependence that has turned round is the best lead.
        let is_followed = !doubts.is_empty() && !doubts.iter().any(|it| matches!(it.gap, Gap::Opaque(_)));
        let reordered = suspects.iter().filter(|it| it.has_same_cells && !is_followed && self.is_step);
        let flips: Vec<Flip> =
            budgeted(|| reordered.flat_map(|it| whole.flips(&it.variable, &|_| true, 4)).flatten().collect());
        let told = |found: Counterexample| differs(with_run(whole, &doubts, &flips, found));
        if let Some(found) =
            runs.within(flips.iter().map(|it| &it.pairs).chain(doubts.iter().map(|it| &it.set)))
        {
            return Ok(told(found));
        }
        let is_unrun = runs.has_skipped();

        prover.guided_by(runs);
        let mut last = None;
        let guessed = budgeted(|| {
            for _ in 0..MAX_RETRIES {
                let doubts = match proof(whole, &mut prover).ok()? {
                    Ok(same) => return Some(same),
                    Err(doubts) => doubts,
                };
                if let Some(found) = runs.within(doubts.iter().map(|it| &it.set)) {
                    return Some(told(found));
                }
                last = doubts.into_iter().next();
                prover.may_retry().then_some(())?;
            }
            None
        });
        let searched =
            || runs.on_ladder(false).or_else(|| runs.on_more_inputs()).or_else(|| runs.on_ladder(true));
        if let Some(decision) = guessed.or_else(|| searched().map(told)) {
            return Ok(decision);
        }
        // The step has given a meaning to a kernel that had none, as in a loop that works only in parallel.
        if let Some(reason) = doubts.iter().find_map(unwritten).filter(|_| runs.has_mended()) {
            return Ok(Decision::Settles(reason));
        }
        // No run can be made of a large kernel.
        let unrun = || story(whole, &doubts, &flips, &Basic::default()).filter(|_| is_unrun);
        let reason = last.iter().chain(&doubts).next().map(|it| Unproved::new(explain::of_doubt(whole, it)));
        let unproved = Unproved { agreed: runs.agreed(), ..reason.unwrap_or_else(Unproved::too_hard) };
        Ok(budgeted(unrun).map_or(Decision::Unknown(unproved), differs))
    }

    fn approach(&self, suspects: &[Suspect]) -> Approach<'_> {
        let open = suspects.iter().map(|suspect| suspect.variable).collect();
        Approach { open, waived: self.racing, licence: self.licence, refines: self.is_step, guide: None }
    }

    /// Whether the region alone holds all that a proof must follow.
    fn is_confined(&self, region: &Contrast, suspects: &[Suspect]) -> bool {
        let names = suspects.iter().map(|it| &it.variable).filter(|it| !region.is_never_written(it));
        let written: Vec<&Name> = names.collect();
        let is_temporary = |name: &&Name| {
            [region.before, region.after].iter().all(|it| it.uses(name).all(|access| it.is_scratch(access)))
        };
        written.is_empty() || (written.iter().all(is_temporary) && self.revision.confines(&written))
    }

    /// Where an access that the step may have moved leaves its array.
    fn leaving(&self, region: &Contrast, suspects: Option<&[Suspect]>) -> Solved<Vec<Set>> {
        let Some(suspects) = suspects.filter(|_| self.is_step) else {
            let models = [self.revision.before.model()?, self.revision.after.model()?];
            // C has no empty arrays.
            let sized = Set::from(lengths_from(models[0], 1).and(&lengths_from(models[1], 1)));
            let all = [escapes(models[0], &|_| true)?, escapes(models[1], &|_| true)?].concat();
            let mut found =
                all.iter().map(|it| Set::intersection(&[it, &sized])).collect::<Solved<Vec<_>>>()?;
            found.retain(|set| !set.pieces().is_empty());
            return Ok(found);
        };
        let (before, after) = (region.before, region.after);
        let is_suspect = |access: &CellAccess| suspects.iter().any(|it| it.variable == access.variable);
        let is_reshaped = |name: &Name| {
            before.kernel().variable(name).map(|it| &it.axes)
                != after.kernel().variable(name).map(|it| &it.axes)
        };
        escapes(after, &|access| {
            is_suspect(access)
                || access.expr.variable().is_some_and(is_reshaped)
                || (!suspects.is_empty() && after.accesses_at(access.site).last().is_some_and(is_suspect))
        })
    }
}

fn proof<'a>(contrast: &Contrast<'a>, prover: &mut Prover<'_, 'a>) -> Solved<Result<Decision, Doubts<'a>>> {
    let doubts = prover.doubts()?;
    if !doubts.is_empty() {
        return Ok(Err(doubts));
    }
    let mut rounding = prover.rounding;
    for variable in contrast.variables() {
        if rounding.is_none() && prover.is_settled(variable) {
            let kind =
                |it: &CellAccess| if it.atomic { Rounding::Atomic(it.variable) } else { Rounding::Reduction };
            rounding = contrast.reordered_update(variable)?.map(kind);
        }
    }
    Ok(Ok(Decision::Same(rounding)))
}

/// The loops that are tagged for a matrix unit, once for each statement in them.
fn unit_loops(kernel: &Kernel) -> Vec<(Name, Tag)> {
    let loops = kernel.inames.iter().filter(|iname| iname.tag.is_unit());
    let members =
        |iname: &Iname| kernel.statements.iter().filter(|it| it.inames.contains(&iname.name)).count();
    loops.flat_map(|iname| vec![(iname.name, iname.tag); members(iname)]).collect()
}

fn differs(story: Story) -> Decision {
    Decision::Differs(Box::new(story))
}

/// What the later kernel settles, if every doubt is about what the earlier left open.
fn settled(contrast: &Contrast, doubts: &[Doubt]) -> Solved<Option<String>> {
    let (mut reason, mut seen) = (None, Vec::new());
    for doubt in doubts {
        let Some(variable) = doubted(doubt) else { return Ok(None) };
        if matches!(doubt.values[0].shape, Shape::Unwritten) {
            let Some(why) = unwritten(doubt) else { return Ok(None) };
            reason = Some(why);
        } else if !seen.contains(&variable) {
            seen.push(variable);
            let Some(open) = open_order(contrast, &variable)? else { return Ok(None) };
            reason = Some(open);
        }
    }
    Ok(reason)
}

/// The variable whose read a doubt is about.
fn doubted(Doubt { values: [old, _], gap, .. }: &Doubt) -> Option<Name> {
    match (gap, old.reads.last()) {
        (Gap::Sources, Some(read)) => Some(read.access.variable),
        (Gap::Opaque(access), _) => Some(access.variable),
        _ => None,
    }
}

/// Why the earlier kernel had no meaning, if the doubt is about a read of the script's that comes before any write.
fn unwritten(doubt: &Doubt) -> Option<String> {
    let (variable, old) = (doubted(doubt)?, &doubt.values[0]);
    // A copy may take along what nothing has written.
    let is_copy = old.reads.first().is_some_and(|read| read.site.statement.role == Role::Staging);
    (matches!(old.shape, Shape::Unwritten) && !is_copy).then(|| {
        format!("Until now `{variable}` was read before it was written, so the kernel had no meaning.")
    })
}

/// The change that a run has shown, told by the two accesses behind it if there are such.
fn with_run(contrast: &Contrast, doubts: &[Doubt], flips: &[Flip], found: Counterexample) -> Story {
    let sizes =
        found.sizes.iter().map(|(name, value)| Constraint::eq(Aff::var(Name::new(name)), *value)).collect();
    let told =
        budget::stage("telling of this change", || Ok(budgeted(|| story(contrast, doubts, flips, &sizes))));
    let Ok(Some(mut story)) = told else { return explain::of_values(found, doubts) };
    let witness = &mut story.witness;
    (witness.sizes, witness.probe, witness.inputs) = (found.sizes, found.probe, found.inputs);
    witness.divergence = Some(found.divergence);
    story
}

fn story<'a>(
    contrast: &Contrast<'a>,
    doubts: &[Doubt<'a>],
    flips: &[Flip<'a>],
    sizes: &Basic,
) -> Option<Story> {
    let differences: Vec<Difference> =
        doubts.iter().filter_map(|it| Difference::of(it, contrast.before, sizes).ok()?).collect();
    let at_sizes = |flip: &Flip<'a>| {
        let pairs = flip.pairs.and(&sizes.clone().into());
        explain::of_flip(contrast, &Flip { pairs, ..flip.clone() }).ok()
    };
    explain::of_differences(contrast, &differences)
        .ok()
        .or_else(|| flips.iter().filter(|it| it.is_exact()).find_map(at_sizes))
}
