//! Whether two kernels compute the same.
//!
//! Iterations correspond when their origins are equal. Each variable is settled by the cheapest of
//! three tests that applies: its accesses are unchanged; they touch the same cells and every
//! dependence keeps its direction; or, in [`super::values`], every read sees the same write.

use base::sets::{Aff, Basic, Constraint, Point, Set, Solved, TooHard};
use base::{Name, budget};
use ir::kernel::{Role, Variable};

use crate::access::Access;
use crate::model::{Instance, Model, Site};
use crate::order::{Level, unequal};
use crate::values::{self, Difference};

pub struct Comparison<'a> {
    pub before: &'a Model,
    pub after: &'a Model,
    /// What both kernels may assume of the sizes.
    pub context: Basic,
}

pub enum Outcome<'a> {
    Same,
    /// These reads see other writes than they did.
    Differs(Vec<Difference<'a>>),
    /// An update whose order matters has changed places with another access.
    Flipped(Box<Flip<'a>>),
    /// It cannot be told, because of this access.
    Unknown(&'a Access),
}

/// Pairs of conflicting accesses, of which `first` used to run before `second` and no longer does.
#[derive(Clone)]
pub struct Flip<'a> {
    pub first: Instance<'a>,
    pub second: Instance<'a>,
    /// The same two in the later kernel.
    pub twins: [Instance<'a>; 2],
    /// The depth of the loop that used to order them.
    pub carrier: Option<usize>,
    pub pairs: Set,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Model, after: &'a Model) -> Self {
        let mut context = before.kernel().assumptions.and(&after.kernel().assumptions);
        let first_name = |value: &Variable| *value.former.first().map_or(&value.name, |former| &former.name);
        for old in before.kernel().variables.iter().filter(|variable| variable.is_value()) {
            let mut values = after.kernel().variables.iter().filter(|variable| variable.is_value());
            if let Some(new) = values.find(|new| first_name(new) == first_name(old)) {
                context = context.with(Constraint::eq(Aff::var(old.name), Aff::var(new.name)));
            }
        }
        Self { before, after, context }
    }

    /// The `racing` variables race in both kernels, so their reads see no write in particular.
    pub fn outcome(&self, racing: &[&Name]) -> Solved<Outcome<'a>> {
        let mut variables = self.before.variables();
        variables.extend(self.after.variables());
        let (mut open, mut flips) = (Vec::new(), Vec::new());
        for variable in variables.into_iter().filter(|variable| !self.trusts(variable)) {
            if self.is_untouched(variable) {
                continue;
            }
            if self.has_same_cells(variable)? {
                if racing.contains(&variable) {
                    continue;
                }
                // One flip sends a variable on to dataflow analysis. Where that is closed to it, any may decide.
                let wanted = if self.obstacle(variable).is_some() { usize::MAX } else { 1 };
                let flipped = self.flips(variable, &|_| true, wanted)?;
                if flipped.is_empty() {
                    continue;
                }
                flips.extend(flipped);
            }
            open.push(variable);
        }

        let (opaque, open): (Vec<_>, Vec<_>) = open.into_iter().partition(|v| self.obstacle(v).is_some());
        let mut outcome = self.by_values(&open);
        if let (Err(TooHard), Some(flip)) = (&outcome, flips.first()) {
            // One size is far easier than all, and is enough to show a change.
            let point = self.before.example(&flip.pairs, &[])?.ok_or(TooHard)?;
            let narrow = Self { context: self.context.and(&self.at_sizes(&point)), ..*self };
            outcome = narrow.by_values(&open).and_then(|found| match found {
                Outcome::Differs(_) => Ok(found),
                _ => Err(TooHard),
            });
        }
        let mut outcome = outcome?;
        if let Outcome::Differs(differences) = &mut outcome {
            differences.retain(|difference| !difference.passes_through(racing));
            if differences.is_empty() {
                outcome = Outcome::Same;
            }
        }
        let is_sure = |flip: &Flip| {
            opaque.contains(&&flip.first.access.variable) && flip.is_exact() && flip.is_atomic()
        };
        Ok(match (outcome, flips.into_iter().find(is_sure), opaque.first().and_then(|v| self.obstacle(v))) {
            (Outcome::Same | Outcome::Unknown(_), Some(flip), _) => Outcome::Flipped(Box::new(flip)),
            (Outcome::Same, None, Some(access)) => Outcome::Unknown(access),
            (outcome, ..) => outcome,
        })
    }

    /// A copy may carry along cells that nobody uses, so one that reads something else is followed to its uses.
    fn by_values(&self, open: &[&'a Name]) -> Solved<Outcome<'a>> {
        let mut open = open.to_vec();
        loop {
            let outcome = values::compare(self, &open)?;
            let Outcome::Differs(differences) = &outcome else { return Ok(outcome) };
            let filled = |difference: &Difference| {
                let (sight, _) = difference.old.as_ref().or(difference.new.as_ref())?;
                let copy = Some(sight.anchor.site).filter(|site| site.statement.role == Role::Staging)?;
                let mut writes = self.after.accesses.iter().filter(|access| access.is_write);
                let target = &writes.find(|write| self.after.site(write).root() == copy.root())?.variable;
                (!open.contains(&target) && self.obstacle(target).is_none()).then_some(target)
            };
            match differences.iter().map(filled).collect::<Option<Vec<_>>>() {
                Some(targets) => open.extend(targets),
                None => return Ok(outcome),
            }
        }
    }

    /// Fixes the sizes of both kernels to those in `point`.
    pub fn at_sizes(&self, point: &Point) -> Basic {
        let sizes = self.before.sizes.iter().chain(&self.after.sizes);
        sizes.filter_map(|size| Some(Constraint::eq(Aff::var(size), *point.get(size)?))).collect()
    }

    /// Whether this is an accumulator that scheduling made for one of the kernels. Its terms then
    /// count as reads of the statement that holds the reduction.
    pub fn trusts(&self, variable: &Name) -> bool {
        let models = [self.before, self.after];
        models.iter().any(|model| model.is_accumulator(variable))
            && models.iter().any(|model| model.written.variable(variable).is_none())
    }

    /// The statement that holds the reduction of which `site` is a part, or else the site itself.
    pub fn owner(&self, model: &Model, mut site: usize) -> usize {
        for _ in (0..model.sites.len()).take_while(|_| budget::affords(model.accesses.len() / 4)) {
            let result =
                model.accesses.iter().find(|a| a.site == site && a.is_write && self.trusts(&a.variable));
            let reader =
                result.and_then(|result| model.uses(&result.variable).filter(|a| !a.is_write).last());
            match reader {
                Some(reader) if reader.site > site => site = reader.site,
                _ => break,
            }
        }
        site
    }

    /// Whether two sites are the same statement, before and after.
    fn corresponds(&self, old: usize, new: usize) -> bool {
        let root = |model: &'a Model, site: usize| model.sites[site].root();
        root(self.before, old) == root(self.after, new)
            && (!self.before.sites[old].is_reduction()
                || root(self.before, self.owner(self.before, old))
                    == root(self.after, self.owner(self.after, new)))
    }

    fn are_twins(&self, old: &Access, new: &Access) -> bool {
        (old.ordinal, old.is_write) == (new.ordinal, new.is_write) && self.corresponds(old.site, new.site)
    }

    fn twins(&self, old: &'a Access) -> impl Iterator<Item = &'a Access> {
        self.after.uses(&old.variable).filter(move |new| self.are_twins(old, new))
    }

    /// Some access of the statement that `old` belongs to, in the later kernel.
    pub fn statement_twin(&self, old: &Access) -> Option<&'a Access> {
        self.after.accesses.iter().rfind(|new| self.corresponds(old.site, new.site))
    }

    /// An access that keeps dataflow analysis away from a variable that is written.
    pub fn obstacle(&self, variable: &'a Name) -> Option<&'a Access> {
        let mut uses = self.after.uses(variable).chain(self.before.uses(variable));
        let is_written = uses.clone().any(|access| access.is_write);
        uses.find(|access| is_written && (access.atomic || !access.has_known_cell()))
    }

    fn is_untouched(&self, variable: &Name) -> bool {
        let (old, new): (Vec<_>, Vec<_>) =
            (self.before.uses(variable).collect(), self.after.uses(variable).collect());
        let pairs = || old.iter().zip(&new).map(|(a, b)| (self.before.site(a), self.after.site(b)));
        let relation =
            |a: &Site, b: &Site| (a.place.shared(&b.place).len(), a.place.launch == b.place.launch);
        old.len() == new.len()
            && old
                .iter()
                .zip(&new)
                .all(|(a, b)| self.are_twins(a, b) && a.cell == b.cell && a.domain == b.domain)
            && pairs().all(|(a, b)| a.point == b.point && a.statement.inames == b.statement.inames)
            && budget::affords(old.len().saturating_mul(old.len()).saturating_mul(4).min(1 << 30))
            && pairs().all(|(a, b)| pairs().all(|(c, d)| relation(a, c) == relation(b, d)))
    }

    /// Whether corresponding iterations touch the same cells, and each write happens as often as it did.
    fn has_same_cells(&self, variable: &'a Name) -> Solved<bool> {
        if !self
            .after
            .uses(variable)
            .all(|new| self.before.uses(variable).any(|old| self.are_twins(old, new)))
        {
            return Ok(false);
        }
        for old in self.before.uses(variable) {
            let a = self.before.instance(old, "a");
            let mut twins = self.twins(old).peekable();
            if twins.peek().is_none() {
                return Ok(false);
            }
            for new in twins {
                let b = self.after.instance(new, "b");
                if !old.cell.iter().map(Option::is_some).eq(new.cell.iter().map(Option::is_some)) {
                    return Ok(false);
                }
                let cells = old.cell.iter().flatten().zip(new.cell.iter().flatten());
                let moved = unequal(cells.map(|(x, y)| (a.aff(x), b.aff(y))));
                let sets = [&self.link(&a, &b), &a.extent(), &b.extent(), &moved];
                if Set::overlap(&sets)? {
                    return Ok(false);
                }
            }
            if old.is_write && !self.runs_as_often(old)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn runs_as_often(&self, old: &'a Access) -> Solved<bool> {
        let siblings =
            self.before.uses(&old.variable).filter(|a| (a.site, a.ordinal) == (old.site, old.ordinal));
        let sides = [(self.before, siblings.collect::<Vec<_>>()), (self.after, self.twins(old).collect())];
        let mut names: Vec<&Name> = self.before.site(old).point.iter().map(|(name, _)| name).collect();
        names.retain(|name| sides[1].1.iter().all(|new| self.after.site(new).coordinate(name).is_some()));
        let mut points = [Set::empty(), Set::empty()];
        for ((model, accesses), points) in sides.iter().zip(&mut points) {
            for access in accesses {
                let (one, other) = (model.instance(access, "1"), model.instance(access, "2"));
                let own = one
                    .extent()
                    .and(&named_point(&one, &names, "p").into())
                    .and(&self.context.clone().into());
                let again = other.extent().and(&named_point(&other, &names, "p").into());
                if Set::overlap(&[&own, &again, &one.differ(&other, &one.site.statement.inames)])? {
                    return Ok(false);
                }
                *points = points.or(&own.project_out(&one.vars())?);
            }
        }
        Ok(points[0] == points[1] || (points[0].is_subset(&points[1])? && points[1].is_subset(&points[0])?))
    }

    /// Where the iterations of the two correspond.
    fn link(&self, old: &Instance, new: &Instance) -> Set {
        old.same_point(new).and(&self.context).into()
    }

    /// The dependences between `chosen` accesses to `variable` that the later kernel, with the same
    /// accesses, does not keep. The search ends once it has as many as are `wanted`.
    pub fn flips(
        &self,
        variable: &'a Name,
        chosen: &dyn Fn(&Access) -> bool,
        wanted: usize,
    ) -> Solved<Vec<Flip<'a>>> {
        let mut flips = Vec::new();
        for (a, b) in self.before.conflicts(variable).filter(|(a, b)| !self.before.commute(a, b)) {
            if flips.len() >= wanted || !chosen(a) || !chosen(b) {
                continue;
            }
            for twins in self.twins(a).flat_map(|x| self.twins(b).map(move |y| [x, y])) {
                let [x, y] = self.twin_instances(twins);
                flips.extend(self.reversals([a, b], twins, &x.same_cell(&y))?);
            }
        }
        Ok(flips)
    }

    fn twin_instances(&self, [first, second]: [&'a Access; 2]) -> [Instance<'a>; 2] {
        [self.after.instance(first, "1b"), self.after.instance(second, "2b")]
    }

    /// The dependences from one access to another, where `only` holds, whose twins do not run in that order.
    pub fn reversals(
        &self,
        old: [&'a Access; 2],
        new: [&'a Access; 2],
        only: &Basic,
    ) -> Solved<Vec<Flip<'a>>> {
        let (first, second) = (self.before.instance(old[0], "1"), self.before.instance(old[1], "2"));
        let (one, other) = (first.extent(), second.extent());
        let mut levels = Vec::new();
        for Level { carrier, when } in first.levels(&second) {
            let when = Set::from(first.same_cell(&second).and(&when));
            if Set::overlap(&[&when, &one, &other])? {
                levels.push((carrier, when));
            }
        }
        if levels.is_empty() {
            return Ok(Vec::new());
        }
        let twins @ [x, y] = self.twin_instances(new);
        let mut not_before = y.before(&x).or(&x.simultaneous(&y));
        if new.iter().all(|access| access.atomic) {
            not_before = not_before.or(&x.same_launch(&y).and(&x.differ(&y, x.site.place.axes())));
        }
        let linked = self.link(&first, &x).and(&self.link(&second, &y)).and(&only.clone().into());
        let (twin, other_twin) = (x.extent(), y.extent());
        let mut flips = Vec::new();
        for (carrier, when) in levels {
            let pairs = Set::intersection(&[&when, &linked, &one, &other, &twin, &other_twin, &not_before])?;
            flips.extend((!pairs.pieces().is_empty()).then_some(Flip {
                first,
                second,
                twins,
                carrier,
                pairs,
            }));
        }
        Ok(flips)
    }

    /// A reduction whose terms, or a variable whose atomic updates, now come in another order.
    pub fn reordered_sum(&self) -> Solved<Option<&'a Access>> {
        for old in self.before.accesses.iter().filter(|old| old.is_write && self.before.commute(old, old)) {
            let twin =
                self.after.accesses.iter().find(|new| new.is_write && self.corresponds(old.site, new.site));
            let Some(new) = twin.filter(|new| self.after.commute(new, new)) else { continue };
            let [one, other] = ["1", "2"].map(|tag| self.before.instance(old, tag));
            let owner = &self.before.sites[self.owner(self.before, old.site)];
            let names: Vec<&Name> =
                owner.point.iter().map(|(name, _)| name).filter(|_| !old.atomic).collect();
            let same_sum = named_point(&one, &names, "p").and(&named_point(&other, &names, "p"));
            if !self.is_untouched(&old.variable)
                && !self.reversals([old, old], [new, new], &same_sum)?.is_empty()
            {
                return Ok(Some(old));
            }
        }
        Ok(None)
    }
}

impl Flip<'_> {
    pub fn is_exact(&self) -> bool {
        self.first.access.exact && self.second.access.exact
    }

    fn is_atomic(&self) -> bool {
        self.first.access.atomic || self.second.access.atomic
    }
}

/// Equates the coordinates `names` of an instance's origin with variables of those names under `tag`.
pub fn named_point(instance: &Instance, names: &[&Name], tag: &str) -> Basic {
    let equation = |name: &&Name| {
        Some(Constraint::eq(
            Aff::var(super::model::tagged(name, tag)),
            instance.aff(instance.site.coordinate(name)?),
        ))
    };
    names.iter().filter_map(equation).collect()
}
