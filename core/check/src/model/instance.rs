//! Accesses in single iterations, and the conditions that relate two of them.

use base::sets::{Aff, Basic, Constraint, Point, Set};
use base::{Name, Prime};

use super::order::{Precedence, levels};
use super::{CellAccess, Site};

/// The primes that the checker's sets use. Sums are sorted by them, so their order steers the solver's choices.
pub mod primes {
    use base::Prime;

    /// The two ends of a dependence or a race, and the same iterations in a later kernel.
    pub const FIRST: Prime = Prime::new(1);
    pub const FIRST_TWIN: Prime = Prime::new(2);
    pub const SECOND: Prime = Prime::new(3);
    pub const SECOND_TWIN: Prime = Prime::new(4);
    pub const BARRIER: Prime = Prime::new(5);
    /// A write that may come after the [`WRITER`].
    pub const RIVAL: Prime = Prime::new(6);
    /// The coordinates of an origin.
    pub const POINT: Prime = Prime::new(7);
    pub const WRITER: Prime = Prime::new(8);
    /// A proof takes the primes from this number up, for the iterations that it follows.
    pub const FREE: u8 = 9;
}

/// An access in one iteration. Its loop variables carry a prime, so that a set can relate several iterations.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub access: &'a CellAccess,
    pub site: &'a Site,
    pub prime: Prime,
}

impl Instance<'_> {
    pub fn var(&self, name: &Name) -> Aff {
        Aff::var(name.primed(self.prime))
    }

    pub fn vars(&self) -> Vec<Name> {
        self.site.statement.inames.iter().map(|name| name.primed(self.prime)).collect()
    }

    fn own(&self, name: &Name) -> Name {
        if self.site.statement.inames.contains(name) { name.primed(self.prime) } else { *name }
    }

    pub fn aff(&self, aff: &Aff) -> Aff {
        aff.renamed(&|name| self.own(name))
    }

    pub fn set(&self, set: &Set) -> Set {
        if self.prime == Prime::NONE { set.clone() } else { set.renamed(&|name| self.own(name)) }
    }

    /// The set with this instance's variables in place of those that its site has under the prime `old`.
    pub fn in_place_of(&self, old: Prime, set: &Set) -> Set {
        let inames = &self.site.statement.inames;
        let bare = |name: &Name| inames.iter().find(|own| name.prime() == old && own.primed(old) == *name);
        set.renamed(&|name| bare(name).map_or(*name, |own| own.primed(self.prime)))
    }

    pub fn extent(&self) -> Set {
        self.set(&self.access.extent)
    }

    /// Where the two touch the same cell, as far as their indices are known.
    pub fn same_cell(&self, other: &Instance) -> Basic {
        let known =
            self.access.cell.iter().zip(&other.access.cell).filter_map(|(a, b)| a.as_ref().zip(b.as_ref()));
        known.map(|(a, b)| Constraint::eq(self.aff(a), other.aff(b))).collect()
    }

    /// The pairs of iterations in which both may happen and touch the same cell.
    pub fn meets(&self, other: &Instance) -> Set {
        self.extent().and(&other.extent()).and(&self.same_cell(other).into())
    }

    /// The pairs of coordinates that the two origins have in common.
    pub fn coordinates(&self, other: &Instance) -> Vec<(Aff, Aff)> {
        let both = |(name, own): &(Name, Aff)| Some((self.aff(own), other.aff(other.site.coordinate(name)?)));
        self.site.point.iter().filter_map(both).collect()
    }

    pub fn same_point(&self, other: &Instance) -> Basic {
        self.coordinates(other).into_iter().map(|(a, b)| Constraint::eq(a, b)).collect()
    }

    /// The value of one of the site's expressions at a point of a set that holds this instance.
    pub fn eval(&self, aff: &Aff, point: &Point) -> Option<i64> {
        self.aff(aff).eval(&|name| point.get(name).copied())
    }

    /// Equates the coordinates `names` of its origin with those names under [`primes::POINT`].
    pub fn named_point(&self, names: &[&Name]) -> Basic {
        let equation = |name: &&Name| {
            Some(Constraint::eq(Aff::var(name.primed(primes::POINT)), self.aff(self.site.coordinate(name)?)))
        };
        names.iter().filter_map(equation).collect()
    }

    pub fn levels(&self, later: &Instance) -> Vec<Precedence> {
        levels((&self.site.place, self.prime), (&later.site.place, later.prime))
    }

    pub fn before(&self, later: &Instance) -> Set {
        self.levels(later).into_iter().map(|level| level.when).collect()
    }

    /// Where the two are one statement in one iteration of its loops, though maybe not in one work-item.
    pub fn simultaneous(&self, other: &Instance) -> Set {
        if self.site.place.position != other.site.place.position {
            return Set::empty();
        }
        self.agree(other, self.site.place.loops.iter().map(|enclosing| &enclosing.iname)).into()
    }

    pub fn agree<'a>(&self, other: &Instance, names: impl IntoIterator<Item = &'a Name>) -> Basic {
        names.into_iter().map(|name| Constraint::eq(self.var(name), other.var(name))).collect()
    }

    pub fn differ<'a>(&self, other: &Instance, names: impl IntoIterator<Item = &'a Name>) -> Set {
        unequal(names.into_iter().map(|name| (self.var(name), other.var(name))))
    }

    /// Where the two run in the same launch, in the same iteration of the host's loops.
    pub fn same_launch(&self, other: &Instance) -> Set {
        if self.site.place.launch != other.site.place.launch {
            return Set::empty();
        }
        self.agree(other, self.site.place.hosts().iter().map(|host| &host.iname)).into()
    }
}

/// Where some pair differs.
pub fn unequal(pairs: impl IntoIterator<Item = (Aff, Aff)>) -> Set {
    pairs
        .into_iter()
        .flat_map(|(a, b)| Constraint::eq(a, b).negations())
        .map(|c| Basic::default().with(c))
        .collect()
}
