//! What a plan and each of its steps are for, in words.

use base::Name;
use ir::kernel::Tag;

use super::body::{Body, Reference};
use super::plan::{Part, Plan};
use crate::rewrite::listed;
use crate::survey::Link;

pub struct Reasons<'a> {
    pub body: &'a Body,
    pub plan: &'a Plan,
    /// The iname of each part.
    pub names: &'a [Name],
}

/// The idea of a plan.
pub fn purpose(body: &Body, plan: &Plan) -> String {
    let target = body.references.iter().rfind(|it| it.is_written).map_or(body.ids[0], |it| it.variable);
    let inner = body.loops.last().map_or(target, |it| it.iname);
    let idea = match (plan.lanes(), accumulator(body, plan)) {
        _ if plan.skew != 0 => {
            "work on several rows at once, along a slant, since each point waits for the last".into()
        }
        ([], _) if plan.parts.len() > body.loops.len() => {
            "work block by block, on data that is still in the cache".into()
        }
        ([], _) => "walk along the rows of the arrays, and not down their columns".into(),
        ([only], _) if only.tag == Tag::Vec => "take several iterations at once, as a vector".into(),
        (_, Some(held)) => format!(
            "keep a tile of `{}` in registers, so that its updates overlap and share loads",
            held.variable
        ),
        (_, None) => {
            "work on several rows at once, so that they share loads and their delays overlap".to_string()
        }
    };
    format!("For `{target}` in the loop `{inner}`, {idea}.")
}

/// A result that stays in registers while the innermost sequential loop runs.
fn accumulator<'a>(body: &'a Body, plan: &Plan) -> Option<&'a Reference> {
    let inner = plan.sequential().last()?;
    body.references.iter().find(|it| it.is_written && !it.varies.has(inner.of))
}

/// The note for a part that a dependence forbids.
pub fn refusal(body: &Body, link: &Link, part: Part) -> String {
    let what = if part.tag == Tag::Vec { "is not vectorised" } else { "cannot move outward" };
    format!("`{}` {what}: {link}.", body.loops[part.of].iname)
}

impl Reasons<'_> {
    /// For the split that makes the parts at these two places.
    pub fn split(&self, outer: usize, inner: usize) -> String {
        let (length, part) = (self.plan.parts[outer].step, self.plan.parts[inner]);
        let (iname, arrays) = (self.body.loops[part.of].iname, || {
            self.body.references.iter().filter(|it| !it.varies.is_empty())
        });
        match part.tag {
            Tag::Vec => format!("A vector holds {length} values of `{iname}`."),
            Tag::Ilp if part.step > 1 => {
                format!("Take {length} values of `{iname}` at a time, which is {} vectors.", part.count)
            }
            Tag::Ilp => match arrays().find(|it| !it.varies.has(part.of)) {
                Some(shared) => format!(
                    "Take {length} values of `{iname}` at a time, to share each access to `{}`.",
                    shared.expr
                ),
                None => format!("Take {length} values of `{iname}` at a time, so that their delays overlap."),
            },
            _ => {
                let between = &self.plan.parts[outer + 1..inner];
                let reused = arrays()
                    .find(|it| it.varies.has(part.of) && between.iter().any(|own| !it.varies.has(own.of)));
                let what =
                    reused.map_or("their data".into(), |it| format!("their part of `{}`", it.variable));
                format!("Cut `{iname}` into blocks of {length}, so that {what} stays in the cache.")
            }
        }
    }

    /// For putting these loops in order.
    pub fn order(&self, inames: &[Name]) -> String {
        let (count, last) = (self.plan.sequential().len(), self.names[self.names.len() - 1]);
        if inames.last() != Some(&last) || !self.names.ends_with(inames) {
            return format!("Interchange: `{}` goes outside the loops of a tile.", inames[0]);
        }
        let inner = self.names[count - 1];
        if count == self.names.len() {
            let of = self.plan.parts[count - 1].of;
            let walked = self.body.references.iter().rfind(|it| it.strides[of].abs() == 1);
            let walk = walked
                .map_or(String::new(), |it| format!(", where it walks along the rows of `{}`", it.variable));
            return format!("Interchange: `{inner}` goes innermost{walk}.");
        }
        let lanes = listed(&self.names[count..]);
        match accumulator(self.body, self.plan) {
            Some(held) => format!(
                "Interchange: `{inner}` goes around {lanes}, whose `{}` stays in registers.",
                held.variable
            ),
            None => format!("Interchange: each iteration of `{inner}` now serves all of {lanes}."),
        }
    }

    pub fn tags(&self) -> String {
        let copies: f64 =
            self.plan.lanes().iter().filter(|it| it.tag == Tag::Ilp).map(|it| it.count).product();
        match self.plan.vector() {
            Some(vector) if copies > 1.0 => {
                format!("Unroll and vectorise: the body becomes {copies} vectors of {}.", vector.count)
            }
            Some(vector) => format!("Vectorise: no dependence joins these {} iterations.", vector.count),
            None => {
                format!("Unroll and jam: the body becomes {copies} copies, which the processor overlaps.")
            }
        }
    }

    pub fn pack(&self, reference: &Reference, depth: usize, bytes: f64) -> String {
        let (size, reader) = ((bytes / 1024.0).ceil(), self.names[depth]);
        format!(
            "Pack {size} KiB of `{}` in the order of use, for every `{reader}` to read again.",
            reference.variable
        )
    }
}
