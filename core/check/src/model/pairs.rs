//! Which pairs of accesses are worth a question to the solver.
//!
//! A thousand statements on one array make a million pairs. Most are plainly apart, or else just like another pair.

use std::hash::Hash;

use base::sets::{Aff, Set, common_factor};
use base::{Name, budget};
use rustc_hash::FxHashMap;

use super::{CellAccess, Model, Operator};

/// The ordered pairs of these accesses to one variable that may meet, and of which at least one writes.
pub fn conflicts<'a>(
    uses: impl IntoIterator<Item = &'a CellAccess>,
) -> impl Iterator<Item = (&'a CellAccess, &'a CellAccess)> {
    let mut uses: Vec<&CellAccess> = uses.into_iter().collect();
    if uses.iter().all(|access| !access.is_write) {
        uses.clear();
    }
    let marks = marks(&uses);
    let all = Buckets::new(&marks, 0..uses.len());
    let writes = Buckets::new(&marks, (0..uses.len()).filter(|&at| uses[at].is_write));
    (0..uses.len()).take_while(|_| budget::affords(1)).flat_map(move |a| {
        let near = if uses[a].is_write { &all } else { &writes }.near(&marks[a]);
        let agrees =
            |&b: &usize| marks[a].iter().zip(&marks[b]).all(|(x, y)| x.zip(*y).is_none_or(|(x, y)| x == y));
        near.into_iter().filter(agrees).map(|b| (uses[a], uses[b])).collect::<Vec<_>>()
    })
}

/// Numbers that an access has in every iteration, where it has them. Two accesses that differ in one never meet.
type Marks = Vec<Option<i64>>;

/// Each axis gives two marks: the index, if it is constant, and its remainder by the common factor of all
/// coefficients along that axis. The second keeps `a[3*i]` from `a[3*j + 1]`.
fn marks(uses: &[&CellAccess]) -> Vec<Marks> {
    fn index(access: &CellAccess, axis: usize) -> Option<&Aff> {
        access.cell[..access.rank].get(axis)?.as_ref().filter(|index| !index.overflowed())
    }
    let mut marks = vec![Marks::new(); uses.len()];
    for axis in 0..uses.iter().map(|access| access.rank).max().unwrap_or(0) {
        let terms = uses.iter().filter_map(|access| index(access, axis)).flat_map(Aff::terms);
        let stride = common_factor(terms.map(|(_, coefficient)| *coefficient));
        for (access, marks) in uses.iter().zip(&mut marks) {
            let index = index(access, axis);
            marks.push(index.and_then(Aff::as_constant));
            marks.push(index.filter(|_| stride > 1).map(|index| index.constant().rem_euclid(stride)));
        }
    }
    marks
}

/// Accesses, by their indices, under each of their marks.
struct Buckets {
    all: Vec<usize>,
    by_mark: FxHashMap<(usize, Option<i64>), Vec<usize>>,
}

impl Buckets {
    fn new(marks: &[Marks], members: impl Iterator<Item = usize>) -> Self {
        let (all, mut by_mark): (Vec<usize>, FxHashMap<_, Vec<usize>>) =
            (members.collect(), Default::default());
        for &member in &all {
            for mark in marks[member].iter().copied().enumerate() {
                by_mark.entry(mark).or_default().push(member);
            }
        }
        Self { all, by_mark }
    }

    /// In order, the members that the most telling of these marks does not rule out.
    fn near(&self, marks: &Marks) -> Vec<usize> {
        let bucket = |mark| self.by_mark.get(&mark).map_or(&[][..], Vec::as_slice);
        let known = marks.iter().enumerate().filter(|(_, mark)| mark.is_some());
        let choices = known.map(|(at, mark)| [bucket((at, *mark)), bucket((at, None))]);
        let fewest = choices.min_by_key(|[same, open]| same.len() + open.len());
        let mut near = fewest.map_or_else(|| self.all.clone(), |buckets| buckets.concat());
        budget::spend(near.len());
        near.sort_unstable();
        near
    }
}

/// The accesses of each site in turn.
pub fn by_site<'s, 'a>(uses: &'s [&'a CellAccess]) -> Vec<&'s [&'a CellAccess]> {
    uses.chunk_by(|a, b| a.site == b.site).collect()
}

/// The first and the last of the sites that have each `key`.
///
/// Suppose that a question about two sites depends only on their keys and on which stands first, if either does.
/// Then each pair has the answer of a pair of samples: of the first site like its earlier one and the last site
/// like its later one, which stand in the same order.
pub fn samples<T: Copy, K: Hash + Eq>(sites: &[T], key: impl Fn(T) -> K) -> Vec<T> {
    if sites.len() <= 2 {
        return sites.to_vec();
    }
    let mut ends: FxHashMap<K, [usize; 2]> = FxHashMap::default();
    for (at, site) in sites.iter().enumerate() {
        ends.entry(key(*site)).or_insert([at; 2])[1] = at;
    }
    let mut kept: Vec<usize> = ends.into_values().flatten().collect();
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|at| sites[at]).collect()
}

/// A site's loops, launch, barriers and iterations: all that orders it, but for its position in the text.
#[derive(PartialEq, Eq, Hash)]
pub struct Stance<'a> {
    launch: usize,
    innermost_loop: Option<usize>,
    barriers: usize,
    inames: &'a [Name],
    domain: &'a Set,
    point: &'a [(Name, Aff)],
    is_reduction: bool,
}

/// All that the solver is told of a site's accesses to one variable, but for the site's position.
#[derive(PartialEq, Eq, Hash)]
pub struct Likeness<'a> {
    stance: Stance<'a>,
    accesses: Vec<AccessLikeness<'a>>,
}

#[derive(PartialEq, Eq, Hash)]
struct AccessLikeness<'a> {
    ordinal: (usize, Option<i64>),
    cell: &'a [Option<Aff>],
    domain: &'a Set,
    flags: [bool; 3],
    update: Option<Operator>,
}

impl Model {
    pub fn stance(&self, site: usize) -> Stance<'_> {
        let site = &self.sites[site];
        budget::spend(16);
        Stance {
            launch: site.place.launch,
            innermost_loop: site.place.loops.last().map(|innermost| innermost.position),
            barriers: site.place.barriers,
            inames: &site.statement.inames,
            domain: &site.domain,
            point: &site.point,
            is_reduction: site.is_reduction(),
        }
    }

    pub fn likeness<'a>(
        &'a self,
        site: usize,
        accesses: impl IntoIterator<Item = &'a CellAccess>,
    ) -> Likeness<'a> {
        let likeness = |it: &'a CellAccess| AccessLikeness {
            ordinal: it.ordinal,
            cell: &it.cell,
            domain: &it.domain,
            flags: [it.is_write, it.atomic, it.exact],
            update: it.update,
        };
        Likeness { stance: self.stance(site), accesses: accesses.into_iter().map(likeness).collect() }
    }

    /// Enough of these accesses to one variable for a question about any pair of them. See [`samples`].
    pub fn sampled<'a>(&'a self, uses: impl Iterator<Item = &'a CellAccess>) -> Vec<&'a CellAccess> {
        let uses: Vec<&CellAccess> = uses.collect();
        samples(&by_site(&uses), |own| self.likeness(own[0].site, own.iter().copied())).concat()
    }
}
