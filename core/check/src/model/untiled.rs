//! A tiled nest without its tiles.
//!
//! Following a read through the loops over tiles gives a case for each edge of a tile, and quotients that are hard
//! to eliminate. But a legal tiling runs the accesses to each cell in the order of the point loops. So those loops
//! are guessed from the shape of the domains, and the guess is used only once the two orders are proved to agree.

use base::sets::{Aff, Atom, Basic, Constraint, Set, Solved, common_factor};
use base::{Name, Prime, budget};

use super::{CellAccess, Instance, Model, Site};

/// A single loop over tiles costs less to follow than to remove.
const MIN_TILES: usize = 2;

/// A read and the writes to its variable, each at a site of its own. Only their loops, domains and cells are untiled.
pub struct Untiled<'a> {
    pub model: Model,
    /// What each of the model's accesses stands for. The read is the last.
    originals: Vec<Instance<'a>>,
    tiling: Tiling,
}

#[derive(Default)]
struct Tiling {
    /// The inames whose values follow from those of the loops inside them.
    tiles: Vec<Name>,
    /// For each loop that counts from the corner of its tile, that corner, in the inames around it.
    corners: Vec<(Name, Aff)>,
}

impl<'a> Untiled<'a> {
    /// `None` if there are no tiles, or they matter to which write comes last where `context` holds.
    pub fn new(
        model: &'a Model,
        writes: &[&'a CellAccess],
        read: &'a CellAccess,
        context: &Basic,
    ) -> Solved<Option<Self>> {
        let accesses = || writes.iter().copied().chain([read]);
        // A scalar, or an array of which work-groups have copies, is there to be used again by each tile.
        let is_buffer =
            read.rank == 0 || read.cell[read.rank..].iter().flatten().any(|it| it.as_constant().is_none());
        if is_buffer || accesses().any(|it| it.domain != it.extent) {
            return Ok(None);
        }
        let originals: Vec<Instance> = accesses().map(|it| model.instance(it, Prime::NONE)).collect();
        let (mut tiling, mut seen) = (Tiling::default(), Vec::new());
        originals.iter().for_each(|it| tiling.guess(it, &mut seen));
        if tiling.tiles.len() < MIN_TILES {
            return Ok(None);
        }
        let parts = originals.iter().enumerate().map(|(at, it)| tiling.in_point_loops(it, at));
        let Some((sites, accesses)) = parts.collect() else { return Ok(None) };
        let mut untiled = Self { model: model.with_sites(sites, accesses), originals, tiling };
        if !untiled.keeps_order(model, context)? {
            return Ok(None);
        }
        let mut last: Option<(Set, Set)> = None;
        for access in &mut untiled.model.accesses {
            let points = match last.take().filter(|(tiled, _)| *tiled == access.domain) {
                Some((_, points)) => points,
                None => untiled.tiling.points(&access.domain)?,
            };
            access.extent = points.clone();
            last = Some((std::mem::replace(&mut access.domain, points.clone()), points));
        }
        Ok(Some(untiled))
    }

    pub fn read(&self) -> &CellAccess {
        &self.model.accesses[self.originals.len() - 1]
    }

    /// The access of the tiled kernel that one of the model's stands for.
    pub fn original(&self, access: &CellAccess) -> &'a CellAccess {
        self.originals[access.site].access
    }

    /// A condition on the point loops of these instances of the tiled kernel, in their own variables.
    pub fn in_tiles(&self, set: &Set, instances: &[Instance]) -> Set {
        set.substitute(&|name| {
            let own = instances.iter().find(|it| it.prime == name.prime())?;
            let is_it =
                |iname: &Name| iname.primed(own.prime) == *name && own.site.statement.inames.contains(iname);
            let (iname, corner) = self.tiling.corners.iter().find(|(iname, _)| is_it(iname))?;
            Some(own.var(iname) + own.aff(corner))
        })
    }

    /// Whether a write comes before another access to its cell just when it does in the point loops.
    fn keeps_order(&self, tiled: &'a Model, context: &Basic) -> Solved<bool> {
        let not_before = |a: &Instance, b: &Instance| b.before(a).or(&a.simultaneous(b));
        let accesses = &self.model.accesses;
        let writes = accesses.iter().filter(|it| it.is_write);
        for (write, other) in writes.flat_map(|write| accesses.iter().map(move |other| (write, other))) {
            let pair @ [a, b] = tiled.pair(self.original(write), self.original(other));
            let sets = [&a.same_cell(&b).and(context).into(), &a.extent(), &b.extent()];
            if !Set::overlap(&sets)? {
                continue;
            }
            let [x, y] = self.model.pair(write, other);
            // Two writes are also taken the other way round.
            let late = if other.is_write { a.simultaneous(&b) } else { not_before(&a, &b) };
            for (real, guessed) in [(a.before(&b), not_before(&x, &y)), (late, x.before(&y))] {
                if Set::overlap(&[&sets[..], &[&self.in_tiles(&guessed, &pair), &real]].concat())? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// The inames of a site, outermost first.
fn nest(site: &Site) -> Vec<Name> {
    let loops = || site.place.loops.iter().map(|it| it.iname);
    site.statement.inames.iter().copied().filter(|it| loops().all(|own| own != *it)).chain(loops()).collect()
}

impl Tiling {
    /// Takes the inames of an access that have not been `seen`, from the innermost outwards.
    fn guess(&mut self, instance: &Instance, seen: &mut Vec<Name>) {
        let nest = nest(instance.site);
        let Some(mut domain) = instance.access.domain.pieces().first().cloned() else { return };
        let mut cell: Vec<Aff> = instance.access.cell.iter().flatten().cloned().collect();
        for (depth, iname) in nest.iter().enumerate().skip(1).rev() {
            if seen.contains(iname) {
                continue;
            }
            seen.push(*iname);
            let (outer, inner) = (&nest[..depth], &nest[depth + 1..]);
            let is_own = |aff: &&Aff| aff.coefficient(iname) != 0 && inner.iter().all(|it| !aff.mentions(it));
            let rows = || domain.constraints().iter().map(|it| &it.aff).filter(is_own);
            // An equation between tiles, as of a wavefront, makes one more of them.
            let equations =
                domain.constraints().iter().filter(|it| it.is_equality && it.as_congruence().is_none());
            let equations = equations.map(|it| &it.aff).filter(|it| is_own(it) && self.tiles.contains(iname));
            let slabs = rows().filter_map(|row| Some((row, width(row, &domain)?)));
            let slabs = slabs.chain(equations.map(|row| (row, 1)));
            let Some((slab, width)) = slabs.min_by_key(|(_, width)| *width) else { continue };
            let mut corner = around(slab, iname, outer);
            if corner.terms().is_empty() && !self.tiles.contains(iname) {
                let corners = cell.iter().filter(is_own).chain(rows()).map(|it| around(it, iname, outer));
                corner = corners.rev().max_by_key(|it| it.terms().len()).unwrap_or_default();
                let from_corner = |name: &Name| (name == iname).then(|| Aff::var(iname) - &corner);
                cell.iter_mut().for_each(|index| *index = index.substitute(&from_corner));
                domain = domain.substitute(&from_corner);
                self.corners.extend((!corner.terms().is_empty()).then(|| (*iname, corner.clone())));
            }
            let is_tile = |name: &&Name| {
                let step = corner.coefficient(name).abs().saturating_mul(stride(name, &domain));
                step >= width && cell.iter().all(|index| !index.mentions(name)) && !self.tiles.contains(name)
            };
            self.tiles.extend(outer.iter().filter(is_tile).collect::<Vec<_>>());
        }
    }

    /// The access at the site of this number, in loops that count from zero. Its domain still holds the tiles.
    fn in_point_loops(&self, instance: &Instance, at: usize) -> Option<(Site, CellAccess)> {
        let mut site = Site { accesses: at..at + 1, ..instance.site.clone() };
        let (mut access, nest) = (CellAccess { site: at, ..instance.access.clone() }, nest(&site));
        budget::spend(16 * nest.len());
        for (depth, iname) in nest.iter().enumerate().rev() {
            let Some((_, corner)) = self.corners.iter().find(|(own, _)| own == iname) else { continue };
            corner.vars().iter().all(|it| nest[..depth].contains(it)).then_some(())?;
            let from_corner = |name: &Name| (name == iname).then(|| Aff::var(iname) - corner);
            access.cell.iter_mut().flatten().for_each(|index| *index = index.substitute(&from_corner));
            access.domain = access.domain.substitute(&from_corner);
        }
        site.statement.inames.retain(|it| !self.tiles.contains(it));
        site.place.loops.retain(|it| !self.tiles.contains(&it.iname));
        let is_free = |index: &Aff| self.tiles.iter().all(|tile| !index.mentions(tile));
        access.cell.iter().flatten().all(is_free).then_some((site, access))
    }

    fn points(&self, domain: &Set) -> Solved<Set> {
        // The bounds of the tiles mostly follow from those of the points, and would only get in the way.
        let pieces = domain.pieces().iter().map(|piece| piece.gist(&Basic::default()));
        pieces.collect::<Solved<Set>>()?.project_out(&self.tiles)
    }
}

/// How many values the domain leaves the sum in one of its rows, if an opposite row says.
fn width(row: &Aff, domain: &Basic) -> Option<i64> {
    budget::spend(domain.constraints().len() / 4);
    let opposite = -row.clone();
    let gaps = domain.constraints().iter().filter_map(|it| it.aff.offset_from(&opposite));
    gaps.min()?.checked_add(1).filter(|width| *width > 0)
}

/// The multiples of the `outer` inames that a sum adds to `iname`.
fn around(sum: &Aff, iname: &Name, outer: &[Name]) -> Aff {
    let own = sum.coefficient(iname);
    let terms =
        sum.terms().iter().filter(|(atom, _)| matches!(atom, Atom::Var(name) if outer.contains(name)));
    match common_factor(terms.clone().map(|(_, times)| *times)) % own {
        0 => terms.fold(Aff::default(), |all, (atom, times)| all + Aff::from(atom.clone()) * (times / own)),
        _ => Aff::default(),
    }
}

/// The step of a loop, as far as a congruence tells it.
fn stride(iname: &Name, domain: &Basic) -> i64 {
    let congruences =
        domain.constraints().iter().filter(|it| it.is_equality).filter_map(Constraint::as_congruence);
    congruences.filter(|(aff, _)| aff.mentions(iname)).map(|(_, modulus)| modulus).fold(1, i64::max)
}
