//! Comparing two kernels by which writes their reads see.
//!
//! A statement that both kernels have is an *anchor*. Any other, such as a prefetch or an inlined
//! assignment, is looked through: to read its result is to read what it read. If each iteration of
//! each anchor draws on the same anchors' iterations and the same input elements in both kernels,
//! then by induction it computes the same value. Outputs are anchors, so the results are equal too.

use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Basic, Constraint, Point, Set, Solved, TooHard};
use base::sorting::Sorting;
use ir::kernel::Role;

use crate::access::Access;
use crate::compare::{Comparison, Outcome, named_point};
use crate::flow::{Conditional, WRITER, last_writes, retagged};
use crate::model::{Instance, Model, Site, tagged};

/// The tags of the statements along a chain of copies, whose length this limits.
const LINKS: [(&str, &str); 8] = [
    ("w0", "t0"),
    ("w1", "t1"),
    ("w2", "t2"),
    ("w3", "t3"),
    ("w4", "t4"),
    ("w5", "t5"),
    ("w6", "t6"),
    ("w7", "t7"),
];

/// One way in which a value reaches an anchor.
#[derive(Clone)]
pub struct Sight<'a> {
    /// An access of the anchor itself.
    pub anchor: Instance<'a>,
    /// The anchor's read, then the read of each statement that is looked through.
    pub reads: Vec<Instance<'a>>,
    /// What the last of those sees. With none it is an input, or was never written.
    pub write: Option<Instance<'a>>,
    pub pairs: Set,
    /// The first read stands for the old value that a conditional write leaves in place.
    is_implicit: bool,
    exact: bool,
}

/// An iteration of an anchor that draws on something in one kernel and not in the other.
pub struct Difference<'a> {
    /// What it drew on before and does now, each with a point of its pairs. At least one is there.
    pub old: Option<(Sight<'a>, Point)>,
    pub new: Option<(Sight<'a>, Point)>,
    /// The sizes, and the anchor's coordinates under the tag `p`.
    pub point: Point,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source<'a> {
    Statement(&'a Name),
    Input(&'a Name),
    Unwritten,
}

/// Compares the reads of the `open` variables.
pub fn compare<'a>(comparison: &Comparison<'a>, open: &[&'a Name]) -> Solved<Outcome<'a>> {
    let models = [comparison.before, comparison.after];
    let mut rewritten = Vec::new();
    let sights = loop {
        let trace = |side: usize| {
            Tracer { comparison, model: models[side], other: models[1 - side], open, rewritten: &rewritten }
                .all()
        };
        match (trace(0), trace(1)) {
            (Ok(before), Ok(after)) => break [before, after],
            (Err(Stop::Conditional(variable)), _) | (_, Err(Stop::Conditional(variable))) => {
                rewritten.push(variable)
            }
            (Err(Stop::Opaque(access)), _) | (_, Err(Stop::Opaque(access))) => {
                return Ok(Outcome::Unknown(access));
            }
            _ => return Err(TooHard),
        }
    };
    let mut groups: BTreeMap<_, [Vec<&Sight>; 2]> = BTreeMap::new();
    for (side, sight) in (0..2).flat_map(|side| sights[side].iter().map(move |sight| (side, sight))) {
        groups.entry((sight.anchor.site.root(), sight.is_implicit, sight.source(models[side]))).or_default()
            [side]
            .push(sight);
    }

    let (mut differences, mut doubt) = (Vec::new(), None);
    for ((root, ..), group) in &groups {
        let anchor = Anchor::new(comparison, root);
        let Some((side, point)) = anchor.difference(group, &sights[0])? else { continue };
        let difference = anchor.explain(&sights, &group[side], side, point)?;
        let inexact = difference.old.iter().chain(&difference.new).find(|(sight, _)| !sight.exact);
        match inexact {
            Some((sight, _)) => doubt = Some(sight.reads[0].access),
            None => differences.push(difference),
        }
    }
    let data_bound = |variable: &&'a Name| {
        let mut uses = models.iter().flat_map(|model| model.uses(variable));
        uses.find(|access| access.is_write && access.domain != access.extent && !models[1].is_scratch(access))
    };
    Ok(match doubt.or(open.iter().find_map(data_bound)) {
        _ if !differences.is_empty() => Outcome::Differs(differences),
        Some(access) => Outcome::Unknown(access),
        None => Outcome::Same,
    })
}

impl Difference<'_> {
    pub fn passes_through(&self, variables: &[&Name]) -> bool {
        let mut reads = self.old.iter().chain(&self.new).flat_map(|(sight, _)| &sight.reads);
        reads.any(|read| variables.contains(&&read.access.variable))
    }
}

impl<'a> Sight<'a> {
    pub fn last_read(&self) -> &Instance<'a> {
        &self.reads[self.reads.len() - 1]
    }

    /// The first temporary that the value passes through, if any statement is looked through.
    pub fn copy(&self, model: &Model) -> Option<&'a Access> {
        let mut reads = self.reads.iter().map(|read| read.access);
        reads.find(|access| model.is_scratch(access)).filter(|_| self.reads.len() > 1)
    }

    pub fn is_unwritten(&self, model: &Model) -> bool {
        self.write.is_none() && model.is_scratch(self.last_read().access)
    }

    fn source(&self, model: &Model) -> Source<'a> {
        match self.write {
            Some(write) => Source::Statement(write.site.root()),
            None if self.is_unwritten(model) => Source::Unwritten,
            None => Source::Input(&self.last_read().access.variable),
        }
    }

    /// Which iteration or element of its source it sees.
    fn coordinates(&self) -> Vec<(Name, Aff)> {
        let read = self.last_read();
        match &self.write {
            Some(write) => write.site.point.iter().map(|(name, value)| (*name, write.aff(value))).collect(),
            None => {
                let first = read.access.cell.iter().take(read.access.rank).enumerate();
                first
                    .filter_map(|(axis, index)| {
                        Some((Name::new(axis.to_string()), read.aff(index.as_ref()?)))
                    })
                    .collect()
            }
        }
    }
}

enum Stop<'a> {
    TooHard,
    /// The conditions of this variable's writes cannot be followed.
    Conditional(&'a Name),
    /// A copy reads a variable whose dataflow is not known.
    Opaque(&'a Access),
}

impl From<TooHard> for Stop<'_> {
    fn from(_: TooHard) -> Self {
        Stop::TooHard
    }
}

struct Tracer<'c, 'a> {
    comparison: &'c Comparison<'a>,
    model: &'a Model,
    other: &'a Model,
    open: &'c [&'a Name],
    /// The variables whose conditional writes are taken as [`Conditional::Rewrites`].
    rewritten: &'c [&'a Name],
}

impl<'a> Tracer<'_, 'a> {
    fn all(&self) -> Result<Vec<Sight<'a>>, Stop<'a>> {
        let mut sights = Vec::new();
        for access in self.model.accesses.iter().filter(|access| self.open.contains(&&access.variable)) {
            let is_implicit =
                access.is_write && access.guard.is_some() && self.rewritten.contains(&&access.variable);
            let owner = self.comparison.owner(self.model, access.site);
            let is_idle = self.model.site(access).is_output() && !self.is_written(&access.variable);
            if (access.is_write && !is_implicit) || is_idle || !self.is_anchor(owner) {
                continue;
            }
            let own = self.model.accesses.iter().find(|own| own.site == owner).unwrap_or(access);
            let anchor = self.model.instance(own, "r");
            let exact = !(is_implicit && self.model.is_scratch(access));
            let start =
                Sight { anchor, reads: Vec::new(), write: None, pairs: Set::universe(), is_implicit, exact };
            self.follow(start, &anchor, access, "t", &mut sights)?;
        }
        Ok(sights)
    }

    fn is_written(&self, variable: &Name) -> bool {
        self.model.is_written(variable) || self.other.is_written(variable)
    }

    fn is_anchor(&self, site: usize) -> bool {
        let site = &self.model.sites[site];
        // A step that changes what a copy writes may also change what its iterations stand for.
        let is_open_copy = |model: &Model| {
            let is_copy = |own: &Site| own.root() == site.root() && own.statement.role == Role::Staging;
            model
                .accesses
                .iter()
                .any(|a| a.is_write && is_copy(model.site(a)) && self.open.contains(&&a.variable))
        };
        self.other.sites.iter().any(|other| other.root() == site.root())
            && !is_open_copy(self.model)
            && !is_open_copy(self.other)
    }

    /// Extends `sight` by a read of `statement` or of one of its reductions, whose variables then take `tag`.
    fn follow(
        &self,
        mut sight: Sight<'a>,
        statement: &Instance<'a>,
        access: &'a Access,
        tag: &'a str,
        found: &mut Vec<Sight<'a>>,
    ) -> Result<(), Stop<'a>> {
        if self.comparison.obstacle(&access.variable).is_some() {
            return Err(Stop::Opaque(access));
        }
        let is_term = access.site != statement.access.site;
        let read = self.model.instance(access, if is_term { tag } else { statement.tag });
        if is_term {
            // The terms of a scan lack the coordinate of its sweep, so they cannot be told apart.
            sight.exact &= statement.coordinates(&read).len() == statement.site.point.len();
            sight.pairs = sight
                .pairs
                .and(&statement.set(&statement.site.domain))
                .and(&statement.same_point(&read).into());
        }
        let &(write_tag, term_tag) = LINKS.get(sight.reads.len()).ok_or(TooHard)?;
        sight.reads.push(read);
        sight.exact &= access.domain == access.extent;

        let rewrites = self.rewritten.contains(&&access.variable);
        let conditional = if rewrites { Conditional::Rewrites } else { Conditional::Followed };
        let flows = last_writes(self.model, access, conditional, &self.comparison.context)?;
        for flow in flows.ok_or(Stop::Conditional(&access.variable))? {
            let write = flow.write.map(|write| self.model.instance(write, write_tag));
            let mut pairs = read.set(&flow.pairs);
            if let Some(write) = &write {
                pairs = retagged(&pairs, &Instance { tag: WRITER, ..*write }, write);
            }
            let mut next =
                Sight { write, pairs: Set::intersection(&[&sight.pairs, &pairs])?, ..sight.clone() };
            next.exact &= flow.write.is_none_or(|write| write.domain == write.extent);
            match write {
                _ if next.pairs.pieces().is_empty() => {}
                Some(copy) if !self.is_anchor(copy.access.site) => {
                    next.exact &= !rewrites || copy.access.guard.is_none();
                    for input in self.inputs(copy.access.site) {
                        self.follow(next.clone(), &copy, input, term_tag, found)?;
                    }
                }
                _ => found.push(next),
            }
        }
        Ok(())
    }

    /// The reads of a statement and of its reductions.
    fn inputs(&self, site: usize) -> impl Iterator<Item = &'a Access> {
        let reads = self.model.accesses.iter().filter(|access| !access.is_write);
        reads.filter(move |read| {
            !self.comparison.trusts(&read.variable) && self.comparison.owner(self.model, read.site) == site
        })
    }
}

/// One anchor in both kernels.
struct Anchor<'c, 'a> {
    comparison: &'c Comparison<'a>,
    root: &'a Name,
    /// The coordinates that it has in both.
    names: Vec<&'a Name>,
}

impl<'c, 'a> Anchor<'c, 'a> {
    fn new(comparison: &'c Comparison<'a>, root: &'a Name) -> Self {
        let sites = || {
            comparison.before.sites.iter().chain(&comparison.after.sites).filter(|site| site.root() == root)
        };
        let names = sites().take(1).flat_map(|site| &site.point).map(|(name, _)| name);
        let names = names.filter(|name| sites().all(|site| site.coordinate(name).is_some())).collect();
        Self { comparison, root, names }
    }

    /// The side, 0 or 1, on which some iteration draws on more of one source than on the other side, and where.
    fn difference(&self, group: &[Vec<&Sight<'a>>; 2], old: &[Sight]) -> Solved<Option<(usize, Point)>> {
        let models = [self.comparison.before, self.comparison.after];
        let all = || group.iter().flatten();
        let mut source: Vec<Name> =
            all().take(1).flat_map(|sight| sight.coordinates()).map(|(name, _)| name).collect();
        source.retain(|name| all().all(|sight| sight.coordinates().iter().any(|(own, _)| own == name)));
        let mut relations = [Set::empty(), Set::empty()];
        for (side, sight) in (0..2).flat_map(|side| group[side].iter().map(move |sight| (side, sight))) {
            let names = if sight.is_unwritten(models[side]) { &[][..] } else { &source };
            relations[side] = relations[side].or(&self.relation(sight, names)?);
        }
        for side in 0..2 {
            let extra = relations[side].subtract(&relations[1 - side])?;
            if extra.pieces().is_empty() {
                continue;
            }
            // An iteration that only one kernel has shows in what reads its result, if anything does.
            let mut extra = extra.and(&self.iterations(models[1 - side])?);
            // Where an empty loop leaves a temporary unwritten, any value will do.
            for sight in old
                .iter()
                .filter(|sight| sight.anchor.site.root() == self.root && sight.is_unwritten(models[0]))
            {
                extra =
                    extra.subtract(&self.relation(sight, &[])?.subtract(&models[0].sizes_from(1).into())?)?;
            }
            let coordinates: Vec<Name> = self.names.iter().map(|name| tagged(name, "p")).collect();
            if let Some(point) = models[0].example(&extra, &coordinates)? {
                return Ok(Some((side, point)));
            }
        }
        Ok(None)
    }

    /// The sight's pairs, with the anchor's coordinates under the tag `p` and those of `source` under `s`.
    fn named(&self, sight: &Sight, source: &[Name]) -> Set {
        let coordinates = sight.coordinates().into_iter().filter(|(name, _)| source.contains(name));
        let equations: Basic =
            coordinates.map(|(name, value)| Constraint::eq(Aff::var(tagged(&name, "s")), value)).collect();
        sight.pairs.and(&equations.and(&named_point(&sight.anchor, &self.names, "p")).into())
    }

    /// [`Self::named`] without the variables of the statements along the way.
    fn relation(&self, sight: &Sight, source: &[Name]) -> Solved<Set> {
        let named = self.named(sight, source);
        let mut hidden = named.vars();
        hidden.retain(|name| name.rsplit_once('\'').is_some_and(|(_, tag)| tag != "p" && tag != "s"));
        named.project_out(&hidden)
    }

    fn iterations(&self, model: &Model) -> Solved<Set> {
        let mut points = Set::empty();
        for access in &model.accesses {
            let instance = model.instance(access, "r");
            if instance.site.root() == self.root && (access.is_write || instance.site.is_output()) {
                let named = instance.extent().and(&named_point(&instance, &self.names, "p").into());
                points = points.or(&named.project_out(&instance.vars())?);
            }
        }
        Ok(points)
    }

    /// Finds the sight among `extra` that has `point`, and what the same read sees on the other side.
    fn explain(
        &self,
        sights: &[Vec<Sight<'a>>; 2],
        extra: &[&Sight<'a>],
        side: usize,
        point: Point,
    ) -> Solved<Difference<'a>> {
        let fixed = |keep: &dyn Fn(&Name) -> bool| -> Set {
            let kept = point.iter().filter(|(name, _)| keep(name));
            kept.map(|(name, value)| Constraint::eq(Aff::var(name), *value)).collect::<Basic>().into()
        };
        let locate = |sights: &[&Sight<'a>], at: &Set| -> Solved<Option<(Sight<'a>, Point)>> {
            for sight in sights {
                let source: Vec<Name> = sight.coordinates().into_iter().map(|(name, _)| name).collect();
                if let Some(point) = self.named(sight, &source).and(at).sample(&[])? {
                    return Ok(Some(((*sight).clone(), point)));
                }
            }
            Ok(None)
        };
        let own = locate(extra, &fixed(&|_| true))?.ok_or(TooHard)?;
        let read = own.0.reads[0].access;
        let mut others: Vec<&Sight> = sights[1 - side].iter().collect();
        others
            .retain(|sight| sight.anchor.site.root() == self.root && sight.is_implicit == own.0.is_implicit);
        others.order_by_key(|sight| {
            let other = sight.reads[0].access;
            (
                other.expr.span != read.expr.span,
                other.variable != read.variable,
                other.ordinal != read.ordinal,
            )
        });
        let other = locate(&others, &fixed(&|name| !name.ends_with("'s")))?;
        let (old, new) = if side == 0 { (Some(own), other) } else { (other, Some(own)) };
        Ok(Difference { old, new, point })
    }
}
