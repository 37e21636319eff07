//! The domains that a script lists, and their projections onto the inames of a statement.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use base::sets::{Aff, Basic, Constraint, Set};
use base::sorting::Gathering;
use base::{Cause, Diagnostic, Name, Result, budget};

use crate::kernel::Kernel;
use crate::notation::{Domain, Named};

/// The most inames in a domain that is taken as a whole. A wider one is first cut into its unrelated nests.
const MAX_WHOLE: usize = 48;
/// The most inames that constraints may tie together, since each statement must project out all but its own.
const MAX_TIED: usize = 256;

pub struct Domains {
    /// As the script lists them.
    inames: Vec<Named>,
    list: Vec<Domain>,
    /// The place in `list` of the domain that defines each iname.
    owners: BTreeMap<Name, usize>,
    assumptions: Basic,
    /// The variables that bound loops and that statements write.
    temporaries: Vec<Name>,
    projections: RefCell<BTreeMap<BTreeSet<Name>, Set>>,
}

impl Domains {
    pub fn new(list: Vec<Domain>, assumptions: Basic) -> Result<Self> {
        let inames: Vec<Named> = list.iter().flat_map(|domain| &domain.inames).copied().collect();
        let mut known = BTreeSet::new();
        if let Some(Named { name, span }) = inames.iter().find(|iname| !known.insert(iname.name)) {
            return Err(Diagnostic::error(*span, format!("the iname `{name}` is defined twice"))
                .hint("a domain can use another's iname in its bounds without listing it in its brackets"));
        }
        let nests = list.into_iter().map(|domain| into_nests(domain, &known)).collect::<Result<Vec<_>>>()?;
        let list: Vec<Domain> = nests.into_iter().flatten().collect();
        if let Some(extra) = list.iter().find_map(|domain| domain.inames.get(MAX_TIED)) {
            let message = format!("this domain ties more than {MAX_TIED} inames together");
            return Err(Diagnostic::error(extra.span, message).because(Cause::Limit));
        }
        let owned =
            list.iter().enumerate().flat_map(|(at, it)| it.inames.iter().map(move |own| (own.name, at)));
        let (owners, temporaries, projections) = (owned.gather(), Vec::new(), RefCell::default());
        Ok(Self { inames, list, owners, assumptions, temporaries, projections })
    }

    pub fn inames(&self) -> impl Iterator<Item = &Named> {
        self.inames.iter()
    }

    /// The names in the domains that are no inames, each at its domain.
    pub fn parameters(&self) -> impl Iterator<Item = Named> {
        let names = self.list.iter().flat_map(|domain| {
            let listed = domain.parameters.iter().map(|parameter| parameter.name);
            listed.chain(domain.set.vars()).map(|name| Named { name, span: domain.span })
        });
        names.filter(|parameter| self.owner(&parameter.name).is_none())
    }

    /// Learns which parameters are computed by the kernel, and checks that all of them are scalars.
    pub fn find_temporaries(&mut self, kernel: &Kernel) -> Result<()> {
        let mut temporaries = Vec::new();
        for Named { name, span } in self.parameters() {
            let Some(variable) = kernel.variable(&name) else { continue };
            if !variable.axes.is_empty() || variable.dtype.is_some() && !variable.is_integer() {
                return Err(Diagnostic::error(
                    span,
                    format!("`{name}` bounds a loop, so it must be one integer"),
                )
                .label(variable.span, "it is something else here"));
            }
            temporaries.extend((!variable.is_value()).then_some(name));
        }
        self.temporaries = temporaries;
        Ok(())
    }

    fn owner(&self, iname: &Name) -> Option<usize> {
        self.owners.get(iname).copied()
    }

    /// The inames of other domains that the domain of `iname` uses.
    pub fn parents(&self, iname: &Name) -> Vec<Name> {
        let Some(at) = self.owner(iname) else { return Vec::new() };
        let mut names = self.list[at].set.vars();
        names.retain(|name| self.owner(name).is_some_and(|owner| owner != at));
        names
    }

    /// The temporaries that bound the loop over `iname`.
    pub fn bounding(&self, iname: &Name) -> Vec<Name> {
        let Some(at) = self.owner(iname) else { return Vec::new() };
        let set = &self.list[at].set;
        self.temporaries.iter().filter(|name| are_linked(set, name, iname)).cloned().collect()
    }

    /// Adds new inames that range over what the old ones do.
    pub fn duplicate(&mut self, pairs: &[(Name, Named)]) {
        let renamed = |name: &Name| pairs.iter().find(|(old, _)| old == name).map(|(_, new)| new);
        for (at, domain) in self.list.iter_mut().enumerate() {
            let new: Vec<Named> =
                domain.inames.iter().filter_map(|old| renamed(&old.name)).cloned().collect();
            if !new.is_empty() {
                domain.set =
                    domain.set.and(&domain.set.substitute(&|name| Some(Aff::var(renamed(name)?.name))));
                self.owners.extend(new.iter().map(|iname| (iname.name, at)));
                domain.inames.extend(new);
            }
        }
    }

    /// The values that `inames` take together: the domains that own them and the ancestors of those,
    /// with every other iname projected out.
    pub fn project(&self, inames: &[Name]) -> Result<Set> {
        let kept: BTreeSet<Name> = inames.iter().cloned().gather();
        if let Some(known) = self.projections.borrow().get(&kept) {
            return Ok(known.clone());
        }
        let (mut owners, mut pending) = (BTreeSet::new(), inames.to_vec());
        while let Some(iname) = pending.pop() {
            if self.owner(&iname).is_some_and(|owner| owners.insert(owner)) {
                pending.extend(self.parents(&iname));
            }
        }
        let whole = owners.iter().fold(Set::universe(), |all, &at| all.and(&self.list[at].set));
        let bounds: Vec<Name> = inames.iter().flat_map(|iname| self.bounding(iname)).collect();
        let mut others = whole.vars();
        others.retain(|name| match self.owner(name) {
            Some(_) => !kept.contains(name),
            None => self.temporaries.contains(name) && !bounds.contains(name),
        });
        let projection = whole.project_out(&others)?.gist(&self.assumptions)?;
        self.projections.borrow_mut().insert(kept, projection.clone());
        Ok(projection)
    }

    /// The values of a reduction's or sub-array's `own` inames inside the loops `around` it.
    pub fn project_within(&self, own: &[Name], around: &[Name]) -> Result<Set> {
        let context = self.project(around)?.hull(&self.assumptions)?.and(&self.assumptions);
        let mut pieces = Vec::new();
        for piece in self.project(&[around, own].concat())?.pieces() {
            let is_own = |constraint: &&Constraint| own.iter().any(|iname| constraint.aff.mentions(iname));
            let bounds: Basic = piece.constraints().iter().filter(is_own).cloned().collect();
            pieces.push(bounds.and(&piece.gist(&context.and(&bounds))?));
        }
        Ok(pieces.into_iter().collect())
    }
}

/// Domains that mean what one does, with its inames apart where no constraint ties them. A statement runs
/// only where the whole domain has a point, so each takes that condition on the sizes. `inames` are all of
/// the kernel's.
fn into_nests(domain: Domain, inames: &BTreeSet<Name>) -> Result<Vec<Domain>> {
    let [whole] = domain.set.pieces() else { return Ok(vec![domain]) };
    let mut nest_of: BTreeMap<Name, usize> = domain.inames.iter().map(|iname| iname.name).zip(0..).gather();
    let has_parent = || whole.vars().iter().any(|name| inames.contains(name) && !nest_of.contains_key(name));
    if domain.inames.len() <= MAX_WHOLE || has_parent() {
        return Ok(vec![domain]);
    }
    for constraint in whole.constraints() {
        let tied: BTreeSet<usize> =
            constraint.aff.vars().iter().filter_map(|name| nest_of.get(name).copied()).gather();
        if let Some(&first) = tied.first().filter(|_| tied.len() > 1) {
            budget::spend(nest_of.len());
            nest_of.values_mut().filter(|nest| tied.contains(nest)).for_each(|nest| *nest = first);
        }
    }
    let mut nests: BTreeMap<Option<usize>, (Vec<Named>, Basic)> = BTreeMap::new();
    for iname in &domain.inames {
        nests.entry(nest_of.get(&iname.name).copied()).or_default().0.push(*iname);
    }
    for constraint in whole.constraints() {
        let nest = constraint.aff.vars().iter().find_map(|name| nest_of.get(name).copied());
        let (_, bounds) = nests.entry(nest).or_default();
        *bounds = std::mem::take(bounds).with(constraint.clone());
    }
    let mut has_point = Set::universe();
    for (own, bounds) in nests.values() {
        let own: Vec<Name> = own.iter().map(|iname| iname.name).collect();
        has_point = has_point.and(&Set::from(bounds.clone()).project_out(&own)?);
    }
    let nest = |(inames, bounds): (Vec<Named>, Basic)| Domain {
        inames,
        set: Set::from(bounds).and(&has_point),
        parameters: domain.parameters.clone(),
        span: domain.span,
    };
    Ok(nests.into_values().map(nest).collect())
}

fn are_linked(set: &Set, a: &Name, b: &Name) -> bool {
    let mut constraints = set.pieces().iter().flat_map(Basic::constraints);
    constraints.any(|constraint| constraint.aff.mentions(a) && constraint.aff.mentions(b))
}
