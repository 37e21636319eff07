//! From a plan to steps, each of which leaves a kernel that is right.

use base::Name;
use base::sets::Aff;
use ir::kernel::{Expr, ExprKind, Kernel, Space, Tag};
use ir::notation::Match;
use ir::step::{
    AffineMapInames, AxisKey, Condition, Dict, ExtractSubst, Mention, Precompute, PrioritizeLoops, Reorder,
    SplitIname, TagInames,
};

use super::body::Body;
use super::plan::Plan;
use super::reasons::Reasons;
use super::traffic::panel_bytes;
use crate::draft::{Draft, Stop, Tried};
use crate::rewrite::{distribute, expand_for_lanes, peel};
use crate::survey::Task;

/// A larger panel does not go on the stack.
const MAX_PRIVATE_BYTES: f64 = 65_536.0;

struct Builder<'a> {
    body: &'a Body,
    plan: &'a Plan,
    /// The iname of each part of the plan.
    names: Vec<Name>,
}

pub fn take(draft: &mut Draft, body: &Body, plan: &Plan) -> Tried {
    let mut builder =
        Builder { body, plan, names: plan.parts.iter().map(|it| body.loops[it.of].iname).collect() };
    builder.clear_the_way(draft)?;
    let rules = plan.packed.iter().map(|at| builder.name_operand(draft, *at)).collect::<Tried<Vec<_>>>()?;
    for of in plan.loops() {
        builder.split(draft, of)?;
    }
    builder.skew(draft)?;
    if draft.attempt(|draft| builder.jam_together(draft)).is_err() {
        builder.arrange(draft, plan.parts.len())?;
        builder.tag(draft)?;
    }
    builder.names.iter().for_each(|iname| draft.pin(*iname));
    plan.packed.iter().zip(rules).try_for_each(|(at, rule)| builder.pack(draft, *at, rule))
}

impl Builder<'_> {
    fn reasons(&self) -> Reasons<'_> {
        Reasons { body: self.body, plan: self.plan, names: &self.names }
    }

    fn id(&self) -> Name {
        self.body.ids[0]
    }

    /// Distributes the loops that the first one to move must cross, before a split cuts them for all their statements.
    fn clear_the_way(&self, draft: &mut Draft) -> Tried {
        let Some((place, of)) = self.plan.loops().into_iter().enumerate().find(|(place, of)| place != of)
        else {
            return Ok(());
        };
        let crossed = &self.body.loops[place..of];
        if crossed.iter().all(|it| it.length.is_some()) {
            return Ok(());
        }
        distribute(
            draft,
            self.id(),
            &Vec::from_iter(crossed.iter().map(|it| it.iname)),
            self.body.loops[of].iname,
        )
    }

    /// Makes a rule of an operand while its subscript is still as it was written.
    fn name_operand(&self, draft: &mut Draft, at: usize) -> Tried<Name> {
        let (reference, kernel) = (&self.body.references[at], draft.kernel().clone());
        let values = self.body.ids.iter().filter_map(|id| kernel.statement(id)?.value());
        let operands: Vec<&Expr> =
            values.flat_map(|value| operands(&kernel, value, &reference.expr)).collect();
        let template = match operands[..] {
            [first, ..] if operands.iter().all(|it| *it == first) => first.clone(),
            _ => reference.expr.clone(),
        };
        let (rule, reason) =
            (draft.name(reference.variable, "pack"), format!("Name `{template}`, to pack it below."));
        let within = Some(Match::ids(&self.body.ids));
        draft.take(ExtractSubst { within, ..ExtractSubst::new(rule, template) }, reason).map(|()| rule)
    }

    fn split(&mut self, draft: &mut Draft, of: usize) -> Tried {
        let places: Vec<usize> = (0..self.names.len()).filter(|at| self.plan.parts[*at].of == of).collect();
        let (stem, mut rest) = (self.body.loops[of].iname, self.body.loops[of].iname);
        let tag = |at: &usize| self.plan.parts[*at].tag;
        let mut endings = vec!["band", "block", "outer"];
        endings.extend(
            (places.iter().all(|at| tag(at) != Tag::Vec) || places.iter().any(|at| tag(at) == Tag::Ilp))
                .then_some("inner"),
        );
        endings.extend(places.iter().any(|at| tag(at) == Tag::Vec).then_some("lane"));
        let endings = &endings[endings.len().checked_sub(places.len()).ok_or(Stop)?..];
        for (at, pair) in places.windows(2).enumerate() {
            let outer = if at == 0 { draft.name(stem, endings[0]) } else { rest };
            let inner = draft.name(stem, endings[at + 1]);
            (self.names[pair[0]], self.names[pair[1]]) = (outer, inner);
            let given = |name: Name, usual: &str| (name != draft.name(rest, usual)).then(|| name.into());
            let step = SplitIname {
                outer_iname: given(outer, "outer"),
                inner_iname: given(inner, "inner"),
                ..SplitIname::new(rest, self.plan.parts[pair[0]].step)
            };
            draft.take(step, self.reasons().split(pair[0], pair[1]))?;
            rest = inner;
        }
        Ok(())
    }

    fn skew(&mut self, draft: &mut Draft) -> Tried {
        if self.plan.skew == 0 {
            return Ok(());
        }
        let place = self.plan.sequential().len() - 1;
        let (old, jam) = (self.names[place], self.names[place + 1]);
        let new = draft.name(old, "skewed");
        let equation = Condition::equation(&Aff::var(new), &(Aff::var(old) + Aff::var(jam) * self.plan.skew));
        let reason = format!(
            "Skew: each `{jam}` starts {} later in `{old}`, so none waits for the one before.",
            self.plan.skew
        );
        self.names[place] = new;
        draft.take(AffineMapInames::new(old, new, vec![equation]), reason)
    }

    /// Takes the statements before and after the body's own loops into its register tile, so that a sum starts and ends
    /// in registers.
    fn jam_together(&self, draft: &mut Draft) -> Tried {
        let (survey, count) = (draft.survey()?, self.plan.sequential().len());
        let task = survey.task(self.id()).ok_or(Stop)?;
        let (lanes, inner) = (&self.names[count..], self.names[count - 1]);
        let is_jammed =
            |other: &&Task| lanes.iter().any(|it| other.level(*it).is_some()) && other.level(inner).is_none();
        let others: Vec<&Task> = survey.tasks.iter().filter(is_jammed).collect();
        let is_beside = |other: &&Task| other.loops.iter().all(|it| task.is_in(it));
        let around = self.names[..count]
            .iter()
            .take_while(|it| others.iter().all(|other| other.level(**it).is_some()))
            .count();
        let is_own = |place: usize| {
            !self.must_peel(lanes, place) && others.iter().all(|it| it.level(self.names[place]).is_none())
        };
        if others.is_empty()
            || !others.iter().all(is_beside)
            || !(around..count).all(is_own)
            || self.plan.skew != 0
        {
            return Err(Stop);
        }
        self.arrange(draft, around)?;
        self.tag(draft)
    }

    /// Brings the parts into their order, from the outside in. The first `count` get loops of their own if they need any.
    fn arrange(&self, draft: &mut Draft, count: usize) -> Tried {
        let mut order = self.present_order(draft)?;
        for (place, wanted) in self.names.iter().enumerate() {
            let at = order.iter().position(|iname| iname == wanted).ok_or(Stop)?;
            if place == count {
                expand_for_lanes(draft, self.id(), &self.names[self.plan.sequential().len()..])?;
            }
            if at > place && place < count && self.meets_anything(draft, &order[place..at], place)? {
                self.prioritize(draft, &order)?;
                self.make_way(draft, &order[place..at], place)?;
            }
            order[place..=at].rotate_right(1);
        }
        self.prioritize(draft, &order)
    }

    fn present_order(&self, draft: &mut Draft) -> Tried<Vec<Name>> {
        Ok(draft.survey()?.task(self.id()).ok_or(Stop)?.loops.iter().map(|level| level.iname).collect())
    }

    fn prioritize(&self, draft: &mut Draft, order: &[Name]) -> Tried {
        let present = self.present_order(draft)?;
        let Some(first) = present.iter().zip(order).position(|(old, new)| old != new) else { return Ok(()) };
        let last = present.iter().zip(order).rposition(|(old, new)| old != new).unwrap_or(first);
        let moved = &order[first..if order == self.names { order.len() } else { last + 1 }];
        draft.take(PrioritizeLoops::new(moved), self.reasons().order(moved))?;
        (self.present_order(draft)? == order).then_some(()).ok_or(Stop)
    }

    /// Whether the part at `place` cannot simply move outside the loops `crossed`.
    fn meets_anything(&self, draft: &mut Draft, crossed: &[Name], place: usize) -> Tried<bool> {
        let is_stranger = |task: &Task| {
            task.level(self.names[place]).is_none() && crossed.iter().any(|it| task.level(*it).is_some())
        };
        Ok(self.must_peel(crossed, place) || draft.survey()?.tasks.iter().any(is_stranger))
    }

    /// Whether the loop runs inside the register tile's edge test, and its range differs among the lanes.
    fn must_peel(&self, crossed: &[Name], place: usize) -> bool {
        let part = self.plan.parts[place];
        let leans = self.plan.lanes().iter().any(|lane| self.body.loops[part.of].leans_on.has(lane.of));
        leans && part.tag == Tag::None && part.step == 1 && self.plan.skew == 0 && self.are_lanes(crossed)
    }

    fn are_lanes(&self, inames: &[Name]) -> bool {
        inames.iter().all(|iname| self.names[self.plan.sequential().len()..].contains(iname))
    }

    /// Distributes the loops `crossed`. Where that breaks a dependence, the part that all their iterations have in common
    /// may still be free to leave, and if its updates commute it may go first.
    fn make_way(&self, draft: &mut Draft, crossed: &[Name], place: usize) -> Tried {
        let (id, iname) = (self.id(), self.names[place]);
        let apart = |draft: &mut Draft| draft.attempt(|draft| distribute(draft, id, crossed, iname));
        if !self.must_peel(crossed, place) && apart(draft).is_ok() {
            return Ok(());
        }
        if (peel(draft, id, iname, crossed)? || self.must_peel(crossed, place)) && apart(draft).is_ok() {
            return Ok(());
        }
        let survey = draft.survey()?;
        let task = survey.task(id).ok_or(Stop)?;
        let around = survey.inside(task.level(*crossed.last().ok_or(Stop)?).ok_or(Stop)?);
        let first = around.first().filter(|it| it.level(iname).is_none()).ok_or(Stop)?;
        let moved: Vec<Name> = around.iter().filter(|it| it.level(iname).is_some()).map(|it| it.id).collect();
        let reason =
            format!("Reorder: the loop `{iname}` goes first, since it needs nothing from its own tile.");
        draft.take(Reorder::new(Match::ids(&moved), Match::ids(&[first.id])), reason)?;
        apart(draft)
    }

    fn tag(&self, draft: &mut Draft) -> Tried {
        let lanes = &self.names[self.plan.sequential().len()..];
        if lanes.is_empty() {
            return Ok(());
        }
        expand_for_lanes(draft, self.id(), lanes)?;
        let tags = lanes.iter().zip(self.plan.lanes()).map(|(iname, part)| (*iname, part.tag));
        draft.take(TagInames::new(tags.collect::<ir::step::Tags>()), self.reasons().tags())
    }

    fn pack(&self, draft: &mut Draft, at: usize, rule: Name) -> Tried {
        let reference = &self.body.references[at];
        let depth = self.plan.panel_depth(reference.varies).ok_or(Stop)?;
        let swept =
            (depth..self.names.len()).filter(|place| reference.varies.has(self.plan.parts[*place].of));
        let swept: Vec<Name> = swept.map(|place| self.names[place]).collect();
        let survey = draft.survey()?;
        let domain = &survey.task(self.id()).ok_or(Stop)?.domain;
        let bytes = panel_bytes(reference, self.plan).ok_or(Stop)?;
        let is_small = bytes <= MAX_PRIVATE_BYTES
            && swept.iter().all(|it| domain.max(&Aff::var(*it)).is_ok_and(|it| it.is_some()));
        let is_along = self.plan.vector().is_some_and(|it| reference.strides[it.of] == 1);
        let lane = self.names.last().copied().filter(|_| is_along);
        let step = Precompute {
            sweep_inames: Some(swept.into()),
            within: (draft.kernel().statements.len() > self.body.ids.len())
                .then(|| Match::ids(&self.body.ids)),
            temporary_name: Some(draft.name(reference.variable, "panel").into()),
            precompute_outer_inames: Some(self.names[..depth].into()),
            storage_axis_to_tag: lane.map(|iname| Dict(vec![(AxisKey::Name(iname), Tag::Vec)])),
            temporary_address_space: is_small.then_some(Space::Private),
            ..Precompute::new(vec![Mention::from(rule)])
        };
        draft.take(step, self.reasons().pack(reference, depth, bytes))?;
        (self.present_order(draft)? == self.names).then_some(()).ok_or(Stop)
    }
}

/// The largest parts of `value` that hold `element` and otherwise only constants.
fn operands<'a>(kernel: &Kernel, value: &'a Expr, element: &Expr) -> Vec<&'a Expr> {
    fn is_made_of(kernel: &Kernel, expr: &Expr, element: &Expr) -> bool {
        match expr.kind() {
            _ if expr == element => true,
            ExprKind::Int(_) | ExprKind::Real { .. } => true,
            ExprKind::Var(name) => kernel.variable(name).is_some_and(|it| it.is_value()),
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Cast(..) => {
                expr.children().into_iter().all(|it| is_made_of(kernel, it, element))
            }
            _ => false,
        }
    }
    if is_made_of(kernel, value, element) && value.any(&|part| part == element) {
        return vec![value];
    }
    value.children().into_iter().flat_map(|child| operands(kernel, child, element)).collect()
}
