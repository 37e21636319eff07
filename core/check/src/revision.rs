//! Which statements differ between two kernels, so that a verdict costs what its step touches.
//!
//! Two loop trees are a common beginning, a *region* in which they differ, and a common end. Outside the region
//! the same code runs in the same order on variables that are declared alike. An iteration inside the region keeps
//! its order with each one outside, since only the text and the loops around the region decide that, and it runs in
//! the same iteration of those loops as it did. So if the region touches the cells that it touched and keeps its own
//! dependences, then every read anywhere sees the write that it saw.
//!
//! Only lanes of one loop and work-items of one launch can race, and the region holds all of such a loop or launch
//! or none of it. So a race that the earlier kernel did not have lies within the region.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use base::sets::{Solved, TooHard};
use base::sorting::Gathering;
use base::{Name, budget};
use ir::kernel::{Kernel, Statement, Tag, Variable};
use ir::schedule::{Launch, Node, Scheduled, statements_in};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::form::Form;
use crate::model::{Model, may_be_spelt_out};
use crate::parts::cut_alike;

/// A kernel, whose model is made if one verdict needs it. To keep it would cost a whole model for each step.
pub struct Whole<'a> {
    form: &'a Form,
    /// What stands in for its schedule, so that its statements can be paired with another kernel's.
    stand_in: Option<Arc<Scheduled>>,
    model: OnceCell<Solved<Model>>,
}

impl<'a> Whole<'a> {
    pub fn new(form: &'a Form) -> Self {
        Self { form, stand_in: None, model: OnceCell::new() }
    }

    /// The same kernel under another schedule.
    pub fn rescheduled(&self, scheduled: Scheduled) -> Self {
        Self { stand_in: Some(Arc::new(scheduled)), ..Self::new(self.form) }
    }

    pub fn scheduled(&self) -> Solved<&Arc<Scheduled>> {
        self.stand_in.as_ref().map_or_else(|| self.form.scheduled().map_err(|_| TooHard), Ok)
    }

    pub fn model(&self) -> Solved<&Model> {
        let made = || Model::new(self.scheduled()?.clone(), self.form.written().clone());
        self.model.get_or_init(made).as_ref().map_err(|_| TooHard)
    }
}

/// What has become of an earlier kernel in a later one.
pub struct Revision<'a> {
    pub before: Whole<'a>,
    pub after: &'a Whole<'a>,
    /// The models of the region in each. `None` if it is everything.
    regions: Option<[Model; 2]>,
}

impl<'a> Revision<'a> {
    pub fn new(before: &'a Form, after: &'a Whole<'a>) -> Solved<Self> {
        let forms = [before, after.form];
        let mut before = Whole::new(before);
        before.stand_in = Some(cut_alike(before.scheduled()?, after.scheduled()?)?);
        let trees = [before.scheduled()?, after.scheduled()?];
        let model = |side: usize, region: &BTreeSet<usize>| {
            Model::of_statements(trees[side].clone(), forms[side].written().clone(), &|at| {
                region.contains(&at)
            })
        };
        let regions = match regions(trees.map(|it| &**it), forms.map(|it| &**it.written())) {
            Some([old, new]) => Some([model(0, &old)?, model(1, &new)?]),
            None => None,
        };
        Ok(Self { before, after, regions })
    }

    /// What has become of the same earlier kernel in another.
    pub fn towards<'b>(&'b self, after: &'b Whole<'b>) -> Solved<Revision<'b>> {
        Revision::new(self.before.form, after)
    }

    pub fn region_before(&self) -> Solved<&Model> {
        self.regions.as_ref().map_or_else(|| self.before.model(), |[before, _]| Ok(before))
    }

    pub fn region_after(&self) -> Solved<&Model> {
        self.regions.as_ref().map_or_else(|| self.after.model(), |[_, after]| Ok(after))
    }

    /// Whether the region is a part of the kernels, and no statement outside it uses any of these variables.
    pub fn confines(&self, variables: &[&Name]) -> bool {
        let is_confined = |region: &Model| {
            let inside: BTreeSet<usize> = region.sites.iter().filter_map(|site| site.index).gather();
            let statements = region.kernel().statements.iter().enumerate();
            let mut outside = statements.filter(|(at, it)| !inside.contains(at) && it.value().is_some());
            outside.all(|(_, statement)| !names_in(statement).iter().any(|name| variables.contains(&name)))
        };
        self.regions.as_ref().is_some_and(|regions| regions.iter().all(is_confined))
    }
}

/// The statements of the region in each kernel, unless that is all of them.
fn regions(trees: [&Scheduled; 2], written: [&Kernel; 2]) -> Option<[BTreeSet<usize>; 2]> {
    let kernels = trees.map(|tree| &tree.kernel);
    let redeclared = redeclared(kernels, written)?;
    let nodes = Trees { kernels, redeclared }.region(trees.map(|tree| &tree.body[..]));
    let mut regions = nodes.map(|nodes| BTreeSet::from_iter(statements_in(nodes)));
    add_linked(&mut regions, kernels);
    let is_outside = |at: &usize| !regions[1].contains(at) && kernels[1].statements[*at].value().is_some();
    (0..kernels[1].statements.len()).any(|at| is_outside(&at)).then_some(regions)
}

/// A model reads some statements together: a reduction's terms count as reads of the statement that takes its
/// result, and a scalar's formula stands in the indices that use it. This adds all that are so linked to a region.
fn add_linked(regions: &mut [BTreeSet<usize>; 2], kernels: [&Kernel; 2]) {
    let is_link = |it: &&Variable| it.is_accumulator() || may_be_spelt_out(it);
    let mut links: FxHashSet<Name> =
        kernels.iter().flat_map(|it| &it.variables).filter(is_link).map(|it| it.name).collect();
    let mut pending: Vec<&Statement> =
        (0..2).flat_map(|side| regions[side].iter().map(move |&at| &kernels[side].statements[at])).collect();
    let mut users = None;
    while let Some(statement) = pending.pop().filter(|_| !links.is_empty()) {
        for name in names_in(statement) {
            if !links.contains(&name) {
                continue;
            }
            let users = users.get_or_insert_with(|| kernels.map(|kernel| users_of(&links, kernel)));
            for side in 0..2 {
                let new =
                    users[side].get(&name).into_iter().flatten().filter(|&&at| regions[side].insert(at));
                pending.extend(new.map(|&at| &kernels[side].statements[at]));
            }
            links.remove(&name);
        }
    }
}

fn users_of(variables: &FxHashSet<Name>, kernel: &Kernel) -> FxHashMap<Name, Vec<usize>> {
    let mut users: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
    for (at, statement) in kernel.statements.iter().enumerate() {
        for name in names_in(statement).into_iter().filter(|name| variables.contains(name)) {
            users.entry(name).or_default().push(at);
        }
    }
    users
}

fn names_in(statement: &Statement) -> Vec<Name> {
    let mut names = statement.domain.vars();
    statement.exprs().for_each(|expr| expr.walk(&mut |node| names.extend(node.variable())));
    budget::spend(names.len());
    names
}

/// The variables that only one kernel has, or that the two declare differently. `None` if the sizes or what is
/// known of them differ, since they may enter any set.
fn redeclared(kernels: [&Kernel; 2], written: [&Kernel; 2]) -> Option<FxHashSet<Name>> {
    budget::spend(kernels[0].variables.len() + kernels[1].variables.len());
    let [old, new] = middles(kernels.map(|kernel| &kernel.variables[..]), Variable::eq);
    let is_redeclared = |name: &Name| kernels[0].variable(name) != kernels[1].variable(name);
    let mut redeclared: FxHashSet<Name> =
        old.iter().chain(new).map(|it| it.name).filter(is_redeclared).collect();
    // An accumulator is checked for races from the step on that makes it the script's own.
    let [own_before, own_after] = written.map(|kernel| {
        kernel.variables.iter().filter(|it| it.is_accumulator()).map(|it| it.name).collect::<FxHashSet<_>>()
    });
    redeclared.extend(own_before.symmetric_difference(&own_after));
    let has_other_sizes = old.iter().chain(new).any(|it| it.is_value() && redeclared.contains(&it.name));
    (!has_other_sizes && kernels[0].assumptions == kernels[1].assumptions).then_some(redeclared)
}

/// What is left of two lists without their common beginning and their common end.
fn middles<T>([old, new]: [&[T]; 2], is_same: impl Fn(&T, &T) -> bool) -> [&[T]; 2] {
    let start = old.iter().zip(new).take_while(|(a, b)| is_same(a, b)).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| is_same(a, b)).count();
    [old, new].map(|list| &list[..list.len() - end])
}

struct Trees<'a> {
    kernels: [&'a Kernel; 2],
    redeclared: FxHashSet<Name>,
}

impl Trees<'_> {
    fn region<'n>(&self, nodes: [&'n [Node]; 2]) -> [&'n [Node]; 2] {
        let middles = middles(nodes, |old, new| self.is_same(old, new));
        let [[old], [new]] = middles else { return middles };
        if !has_same_head(old, new) {
            return middles;
        }
        let inside = || self.region([old.body(), new.body()]);
        match old {
            Node::Launch(Launch { groups, local, .. }) if groups.is_empty() && local.is_empty() => inside(),
            Node::Loop(around) if around.tag != Tag::Vec => {
                Some(inside()).filter(|inside| self.stays_put(*inside, &around.iname)).unwrap_or(middles)
            }
            _ => middles,
        }
    }

    /// Whether corresponding iterations of these nodes run in the same iteration of the loop over `iname`.
    /// They do if it is one and the same coordinate of all their origins.
    fn stays_put(&self, nodes: [&[Node]; 2], iname: &Name) -> bool {
        let of = |side: usize| {
            statements_in(nodes[side]).into_iter().map(move |at| &self.kernels[side].statements[at])
        };
        let mut coordinates = (0..2).flat_map(of).filter(|it| it.value().is_some()).map(|statement| {
            statement
                .origin
                .point
                .iter()
                .find(|(_, value)| value.as_var() == Some(iname))
                .map(|(name, _)| name)
        });
        coordinates.next().is_none_or(|first| first.is_some() && coordinates.all(|other| other == first))
    }

    fn is_same(&self, old: &Node, new: &Node) -> bool {
        budget::spend(4);
        if let (Node::Statement(old), Node::Statement(new)) = (old, new) {
            return self
                .is_same_statement(&self.kernels[0].statements[*old], &self.kernels[1].statements[*new]);
        }
        has_same_head(old, new)
            && old.body().len() == new.body().len()
            && old.body().iter().zip(new.body()).all(|(old, new)| self.is_same(old, new))
    }

    /// What only steers the scheduler has had its effect on the tree.
    fn is_same_statement(&self, old: &Statement, new: &Statement) -> bool {
        (&old.inames, &old.domain, &old.origin, old.role) == (&new.inames, &new.domain, &new.origin, new.role)
            && (&old.predicates, &old.action) == (&new.predicates, &new.action)
            && (self.redeclared.is_empty()
                || !names_in(new).iter().any(|name| self.redeclared.contains(name)))
    }
}

/// Whether the two are the same loop, launch or barrier, whatever is in them.
fn has_same_head(old: &Node, new: &Node) -> bool {
    match (old, new) {
        (Node::Loop(old), Node::Loop(new)) => (old.iname, old.tag) == (new.iname, new.tag),
        (Node::Launch(old), Node::Launch(new)) => {
            (old.groups.len(), &old.local, &old.grid) == (new.groups.len(), &new.local, &new.grid)
        }
        (Node::Barrier { written: old, .. }, Node::Barrier { written: new, .. }) => {
            old.is_some() == new.is_some()
        }
        _ => false,
    }
}
