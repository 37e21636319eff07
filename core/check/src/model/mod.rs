//! A scheduled kernel as integer sets: where each statement runs, and which cells it touches.

mod access;
mod build;
mod collect;
mod fields;
mod flat;
mod foregone;
mod instance;
mod order;
mod pairs;
mod spelling;
mod untiled;
mod update;
mod wrapping;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use access::DataCondition;
use base::budget::{self, Held};
use base::sets::{Aff, Basic, Constraint, Point, Set, Solved};
use base::sorting::Gathering;
use base::{Name, Prime};
use fields::Fields;
use flat::Radices;
use ir::kernel::{Expr, Kernel, Role, Statement, Variable, piecewise};
use ir::schedule::Scheduled;
use ir::typed::{Effect, Place, Term};
use order::TreePlace;
use rustc_hash::FxHashMap;

pub use access::{CellAccess, Indices};
pub use collect::data_in;
pub use flat::{factors, lexicographic};
pub use foregone::foregone;
pub use instance::{Instance, primes, unequal};
pub use order::{Barrier, Precedence, levels};
pub use pairs::{by_site, conflicts, samples};
pub use spelling::{Spelling, may_be_spelt_out};
pub use untiled::Untiled;
pub use update::{Operator, Summand, Update};
pub use wrapping::{Reading, is_large, stays_in_range, within_types};

pub struct Model {
    /// It has a variable for each coordinate of an origin that is affine only case by case.
    scheduled: Arc<Scheduled>,
    /// The kernel as the script has it, before scheduling.
    pub written: Arc<Kernel>,
    /// The assignments in the order of the loop tree, and then the outputs.
    pub sites: Vec<Site>,
    /// In the order of their sites, and reads first within each.
    pub accesses: Vec<CellAccess>,
    pub barriers: Vec<Barrier>,
    pub conditions: Vec<DataCondition>,
    /// The value arguments that a loop bound, an index or a shape depends on.
    pub sizes: Vec<Name>,
    /// Indices into `accesses`, without those of outputs.
    uses: BTreeMap<Name, Vec<usize>>,
    /// Indices into `accesses`, by the site and the address of the node that a typed place keeps as `written`.
    subscripts: FxHashMap<(usize, usize), Vec<usize>>,
    roots: FxHashMap<Name, Vec<usize>>,
    fields: Fields,
    radices: Radices,
    held: Held,
}

/// An assignment in the loop tree, or an *output*: the caller reading every element of an argument at the end.
#[derive(Clone)]
pub struct Site {
    /// Its index in the scheduled kernel. An output has none.
    pub index: Option<usize>,
    pub statement: Statement,
    pub effect: Arc<Effect>,
    pub update: Option<Update>,
    /// It runs only under a condition that is not affine.
    pub is_conditional: bool,
    pub spelling: Spelling,
    pub place: TreePlace,
    /// Its iterations, with the grid and the assumptions.
    pub domain: Set,
    /// The coordinates of its origin.
    pub point: Vec<(Name, Aff)>,
    accesses: Range<usize>,
}

impl Model {
    /// Whether this stands for a length that only a run's data can tell.
    pub fn is_data_length(&self, name: &Name) -> bool {
        self.scheduled.data_lengths.contains_key(name)
    }

    pub fn kernel(&self) -> &Kernel {
        &self.scheduled.kernel
    }

    /// The variables that statements touch, by the names that they were made with.
    pub fn variables(&self) -> impl Iterator<Item = &Name> {
        self.uses.keys()
    }

    pub fn site(&self, access: &CellAccess) -> &Site {
        &self.sites[access.site]
    }

    /// The sites that have this root, by their indices.
    pub fn sites_of(&self, root: &Name) -> &[usize] {
        self.roots.get(root).map_or(&[], Vec::as_slice)
    }

    pub fn accesses_at(&self, site: usize) -> &[CellAccess] {
        let accesses = &self.accesses[self.sites[site].accesses.clone()];
        budget::spend(1 + accesses.len() / 2);
        accesses
    }

    /// The accesses of statements to `variable`.
    pub fn uses(&self, variable: &Name) -> impl DoubleEndedIterator<Item = &CellAccess> + Clone + use<'_> {
        let uses = self.uses.get(variable).map_or(&[][..], Vec::as_slice);
        uses.iter().map(|&at| &self.accesses[at]).inspect(|_| budget::spend(1))
    }

    /// The accesses of a site that a load or a target may be. A step can have put one subscript in several places.
    pub fn accesses_of(&self, site: usize, place: &Place) -> Vec<&CellAccess> {
        let found = place.written.as_ref().and_then(|expr| self.subscripts.get(&(site, address(expr))));
        let parts = self.fields.parts(&place.variable, place.path.first().copied());
        let accesses = found.into_iter().flatten().map(|&at| &self.accesses[at]);
        accesses.filter(|access| parts.contains(&access.ordinal.1)).collect()
    }

    /// The target and the value of a write.
    pub fn store(&self, write: &CellAccess) -> &(Place, Term) {
        let writes =
            self.accesses[self.site(write).accesses.clone()].iter().rev().take_while(|it| it.is_write);
        let mut later: Vec<usize> =
            writes.map(|it| it.number).filter(|&number| number > write.number).collect();
        later.dedup();
        let stores = &self.site(write).effect.stores;
        &stores[stores.len() - 1 - later.len()]
    }

    /// The variable that has the elements of one that was made with this name.
    pub fn holder(&self, name: &Name) -> Option<&Variable> {
        let variables = &self.kernel().variables;
        let own = variables.named(name).filter(|it| it.former.is_empty() || it.temporary().is_some());
        own.or_else(|| variables.iter().find(|it| it.former.iter().any(|former| former.name == *name)))
    }

    /// An access that keeps dataflow analysis away from a variable that is written.
    pub fn obstacle(&self, variable: &Name) -> Option<&CellAccess> {
        self.uses(variable)
            .find(|it| !it.has_known_cell() || (it.atomic && self.site(it).place.axes().next().is_some()))
            .filter(|_| self.is_written(variable))
    }

    pub fn is_written(&self, variable: &Name) -> bool {
        self.uses(variable).any(|access| access.is_write)
    }

    pub fn is_accumulator(&self, variable: &Name) -> bool {
        self.kernel().variable(variable).is_some_and(Variable::is_accumulator)
    }

    /// Whether scheduling made this accumulator, so that no step can have disturbed it.
    pub fn is_hidden(&self, variable: &Name) -> bool {
        self.is_accumulator(variable) && self.written.variable(variable).is_none()
    }

    /// Whether the access is to a temporary that starts with no value.
    pub fn is_scratch(&self, access: &CellAccess) -> bool {
        let temporary = self.kernel().variable(&access.variable).and_then(Variable::temporary);
        temporary.is_some_and(|temporary| temporary.initializer.is_none())
    }

    /// The site's inames as the script knows them, in terms of its variables.
    pub fn coordinates(&self, site: &Site) -> &[(Name, Aff)] {
        site.index.map_or(&[], |index| &self.scheduled.coordinates[index])
    }

    /// The script's name for one of a site's variables. An axis on which it has no iname keeps its own.
    pub fn iname_on(&self, site: &Site, var: &Name) -> Name {
        let tag = self.kernel().tag(var);
        let on_axis = self
            .coordinates(site)
            .iter()
            .find(|(iname, _)| tag.is_hardware() && self.kernel().tag(iname) == tag);
        *on_axis.map_or(var, |(iname, _)| iname)
    }

    /// An access with the script's inames in place of the positions along axes.
    pub fn as_written(&self, access: &CellAccess) -> Expr {
        let (site, expr) = (self.site(access), &access.expr);
        let position = |var: &Name| {
            let iname = self.iname_on(site, var);
            let (_, value) = self.coordinates(site).iter().find(|(own, _)| *own == iname && iname != *var)?;
            Some(Expr::from(&(Aff::var(iname) + Aff::var(var) - value)))
        };
        let spelt = expr.substitute(&position).and_then(|expr| expr.substitute(&position));
        spelt.map_or_else(
            |_| expr.clone(),
            |expr| expr.rewrite(&mut |node| node.as_element().map(|_| node.map(&mut Expr::simplified))),
        )
    }

    /// Whether the script has set the order of the two free.
    pub fn commute(&self, a: &CellAccess, b: &CellAccess) -> bool {
        let is_term = a.site == b.site && self.site(a).is_reduction() && self.is_accumulator(&a.variable);
        is_term || (a.atomic && b.atomic && a.update.is_some() && a.update == b.update)
    }

    /// Whether the two are updates that may change places: the script has set their order free, or it cannot show.
    pub fn may_swap(&self, a: &CellAccess, b: &CellAccess) -> bool {
        a.update.is_some() && a.update == b.update && (self.commute(a, b) || !self.rounds(a))
    }

    /// Whether the access belongs to an update whose order shows in rounding.
    pub fn rounds(&self, access: &CellAccess) -> bool {
        let stored = self.site(access).effect.stores.first();
        access.update.zip(stored).is_some_and(|(operator, (_, value))| operator.rounds(&value.dtype))
    }

    /// Where no size that is the length of an argument is negative.
    pub fn real_lengths(&self) -> Basic {
        let arguments = self.kernel().variables.iter().filter(|it| it.temporary().is_none());
        let lengths = arguments.flat_map(|it| &it.axes).filter_map(|axis| axis.length.as_ref()?.as_var());
        let lengths: BTreeSet<&Name> = lengths.filter(|it| !self.is_data_length(it)).gather();
        lengths.into_iter().map(|length| Constraint::ge(Aff::var(length), 0)).collect()
    }

    pub fn instance<'a>(&'a self, access: &'a CellAccess, prime: Prime) -> Instance<'a> {
        Instance { access, site: self.site(access), prime }
    }

    /// The two as the ends of a dependence or a race.
    pub fn pair<'a>(&'a self, first: &'a CellAccess, second: &'a CellAccess) -> [Instance<'a>; 2] {
        [self.instance(first, primes::FIRST), self.instance(second, primes::SECOND)]
    }

    /// A point of `set` at the least sizes, none of them zero if that can be. `then` are kept small next.
    pub fn example(&self, set: &Set, then: &[Name]) -> Solved<Option<Point>> {
        let small: Vec<Name> = [&self.sizes, then].concat();
        match set.and(&self.sizes_from(1).into()).sample(&small)? {
            None => set.sample(&small),
            found => Ok(found),
        }
    }

    pub fn sizes_from(&self, least: i64) -> Basic {
        self.sizes.iter().map(|size| Constraint::ge(Aff::var(size), least)).collect()
    }
}

fn address(expr: &Expr) -> usize {
    std::ptr::from_ref(expr.kind()).addr()
}

impl Site {
    pub fn is_output(&self) -> bool {
        self.index.is_none()
    }

    pub fn is_reduction(&self) -> bool {
        matches!(self.statement.role, Role::Accumulate | Role::Combine)
    }

    /// One of its integer expressions, case by case.
    pub fn pieces(&self, kernel: &Kernel, expr: &Expr) -> Option<Vec<(Set, Aff)>> {
        piecewise(&self.spelling.of(expr), &self.domain, &|name| kernel.is_index(name))
    }

    pub fn root(&self) -> &Name {
        &self.statement.origin.root
    }

    pub fn coordinate(&self, name: &Name) -> Option<&Aff> {
        self.point.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }
}
