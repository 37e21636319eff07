//! The domains that a script lists, and their projections onto the inames of a statement.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::Kernel;
use crate::notation::{Domain, Named};

pub struct Domains {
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
        let mut owners = BTreeMap::new();
        for (at, iname) in
            list.iter().enumerate().flat_map(|(at, it)| it.inames.iter().map(move |own| (at, own)))
        {
            if owners.insert(iname.name, at).is_some() {
                return Err(Diagnostic::error(
                    iname.span,
                    format!("the iname `{}` is defined twice", iname.name),
                )
                .hint("a domain can use another's iname in its bounds without listing it in its brackets"));
            }
        }
        Ok(Self { list, owners, assumptions, temporaries: Vec::new(), projections: RefCell::default() })
    }

    pub fn inames(&self) -> impl Iterator<Item = &Named> {
        self.list.iter().flat_map(|domain| &domain.inames)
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
        let kept: BTreeSet<Name> = inames.iter().cloned().collect();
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

fn are_linked(set: &Set, a: &Name, b: &Name) -> bool {
    let mut constraints = set.pieces().iter().flat_map(Basic::constraints);
    constraints.any(|constraint| constraint.aff.mentions(a) && constraint.aff.mentions(b))
}
