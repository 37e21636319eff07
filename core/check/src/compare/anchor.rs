//! Whether each iteration of one anchor draws on the same sources in two kernels. See [`super::values`].

use base::sets::{Aff, Basic, Constraint, Point, Set, Solved, TooHard};
use base::sorting::Sorting;
use base::{Name, Prime};

use super::{Contrast, Sight};
use crate::model::primes::{POINT, READER, SOURCE};
use crate::model::{Instance, Model};

/// An iteration of an anchor that draws on something in one kernel and not in the other.
pub struct Difference<'a> {
    /// What it drew on before and does now, each with a point of its pairs. At least one is there.
    pub old: Option<(Sight<'a>, Point)>,
    pub new: Option<(Sight<'a>, Point)>,
    /// The sizes, and the anchor's coordinates under [`POINT`].
    pub point: Point,
}

impl Difference<'_> {
    pub fn passes_through(&self, variables: &[&Name]) -> bool {
        let mut reads = self.old.iter().chain(&self.new).flat_map(|(sight, _)| &sight.reads);
        reads.any(|read| variables.contains(&&read.access.variable))
    }
}

/// One anchor in both kernels.
pub struct Anchor<'c, 'a> {
    comparison: &'c Contrast<'a>,
    root: &'a Name,
    /// The coordinates that it has in both.
    names: Vec<&'a Name>,
}

impl<'c, 'a> Anchor<'c, 'a> {
    pub fn new(comparison: &'c Contrast<'a>, root: &'a Name) -> Self {
        let sites = || {
            let of = |model: &'a Model| model.sites_of(root).iter().map(|&at| &model.sites[at]);
            [comparison.before, comparison.after].into_iter().flat_map(of)
        };
        let names = sites().take(1).flat_map(|site| &site.point).map(|(name, _)| name);
        let names = names.filter(|name| sites().all(|site| site.coordinate(name).is_some())).collect();
        Self { comparison, root, names }
    }

    /// The side, 0 or 1, on which some iteration draws on more of one source than on the other side, and where.
    pub fn difference(&self, group: &[Vec<&Sight<'a>>; 2], old: &[Sight]) -> Solved<Option<(usize, Point)>> {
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
            let coordinates: Vec<Name> = self.names.iter().map(|name| name.primed(POINT)).collect();
            if let Some(point) = models[0].example(&extra, &coordinates)? {
                return Ok(Some((side, point)));
            }
        }
        Ok(None)
    }

    /// The sight's pairs, with the anchor's coordinates under [`POINT`] and those of `source` under [`SOURCE`].
    fn named(&self, sight: &Sight, source: &[Name]) -> Set {
        let coordinates = sight.coordinates().into_iter().filter(|(name, _)| source.contains(name));
        let equations: Basic =
            coordinates.map(|(name, value)| Constraint::eq(Aff::var(name.primed(SOURCE)), value)).collect();
        sight.pairs.and(&equations.and(&sight.anchor.named_point(&self.names)).into())
    }

    /// [`Self::named`] without the variables of the statements along the way.
    fn relation(&self, sight: &Sight, source: &[Name]) -> Solved<Set> {
        let named = self.named(sight, source);
        let mut hidden = named.vars();
        hidden.retain(|name| ![Prime::NONE, POINT, SOURCE].contains(&name.prime()));
        named.project_out(&hidden)
    }

    fn iterations(&self, model: &Model) -> Solved<Set> {
        let mut points = Set::empty();
        for access in model.sites_of(self.root).iter().flat_map(|&at| model.accesses_at(at)) {
            let instance = model.instance(access, READER);
            if access.is_write || instance.site.is_output() {
                let named = instance.extent().and(&instance.named_point(&self.names).into());
                points = points.or(&named.project_out(&instance.vars())?);
            }
        }
        Ok(points)
    }

    /// Finds the sight among `extra` that has `point`, and what the same read sees on the other side.
    pub fn explain(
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
        let Instance { access: read, site, .. } = own.0.reads[0];
        let mut others: Vec<&Sight> = sights[1 - side].iter().collect();
        others
            .retain(|sight| sight.anchor.site.root() == self.root && sight.is_implicit == own.0.is_implicit);
        others.order_by_key(|sight| {
            let Instance { access: other, site: theirs, .. } = sight.reads[0];
            (
                (theirs.root(), other.number) != (site.root(), read.number),
                other.variable != read.variable,
                other.ordinal != read.ordinal,
            )
        });
        let other = locate(&others, &fixed(&|name| name.prime() != SOURCE))?;
        let (old, new) = if side == 0 { (Some(own), other) } else { (other, Some(own)) };
        Ok(Difference { old, new, point })
    }
}
