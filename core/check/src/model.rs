//! A scheduled kernel as integer sets: where each statement runs, and which cells it touches.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::sets::{Aff, Basic, Constraint, Point, Set, Solved, TooHard};
use base::{Name, budget};
use ir::kernel::{
    Action, Expr, Former, Iname, Kernel, Role, Space, Statement, Tag, Variable, VariableKind, piecewise,
};
use ir::schedule::Scheduled;

use crate::access::{Access, Condition, collect};
use crate::order::{Barrier, Place, places};

pub struct Model {
    pub scheduled: Arc<Scheduled>,
    /// The kernel as the script has it, before scheduling.
    pub written: Arc<Kernel>,
    /// The assignments in the order of the loop tree, and then the outputs.
    pub sites: Vec<Site>,
    /// In the order of their sites, and reads first within each.
    pub accesses: Vec<Access>,
    pub barriers: Vec<Barrier>,
    pub conditions: Vec<Condition>,
    /// The value arguments that a loop bound, an index or a shape depends on.
    pub sizes: Vec<Name>,
}

/// An assignment in the loop tree, or an *output*: the caller reading every element of an argument at the end.
pub struct Site {
    /// Its index in the scheduled kernel. An output has none.
    pub index: Option<usize>,
    pub statement: Statement,
    pub place: Place,
    /// Its iterations, with the grid and the assumptions.
    pub domain: Set,
    /// The coordinates of its origin.
    pub point: Vec<(Name, Aff)>,
    /// The names that each coordinate is computed from. `point` hides them where it is affine only case by case.
    pub operands: Vec<BTreeSet<Name>>,
}

impl Model {
    pub fn new(scheduled: Arc<Scheduled>, written: Arc<Kernel>) -> Solved<Self> {
        let given = Arc::clone(&scheduled);
        let scheduled = with_affine_origins(scheduled)?;
        let kernel = &scheduled.kernel;
        let (placed, barriers) = places(&scheduled.body);
        let known = Set::from(kernel.assumptions.clone());
        let (mut sites, mut accesses, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        let mut formulas = Vec::new();
        for (index, place) in placed {
            let original = &kernel.statements[index];
            if original.targets().is_empty() {
                continue;
            }
            let statement = with_formulas(original, &formulas);
            let domain = statement.domain.and(&place.grid).and(&known);
            formulas.extend(formula(kernel, &statement, &domain));
            let point = statement.origin.point.iter().map(|(name, value)| Some((*name, value.to_aff()?)));
            let point = point.collect::<Option<_>>().ok_or(TooHard)?;
            let origin = given.kernel.statements[index].origin.point.iter();
            let operands = origin.map(|(_, value)| given.kernel.free_names(value)).collect();
            let site = Site { index: Some(index), statement, place, domain, point, operands };
            accesses.extend(collect(kernel, original, &site, sites.len(), &mut conditions)?);
            sites.push(site);
        }
        let arrays = kernel.variables.iter().filter(|array| matches!(array.kind, VariableKind::Array { .. }));
        for (array, former) in arrays.flat_map(|array| array.formers().into_iter().map(move |f| (array, f))) {
            let site = output(kernel, array, &former, &known);
            accesses.extend(Access::of_output(kernel, array, &former, &site, sites.len()));
            sites.push(site);
        }
        let sizes = sizes(kernel, &accesses);
        Ok(Self { scheduled, written, sites, accesses, barriers, conditions, sizes })
    }

    pub fn kernel(&self) -> &Kernel {
        &self.scheduled.kernel
    }

    /// The variables that statements touch, by the names that they were made with.
    pub fn variables(&self) -> BTreeSet<&Name> {
        self.accesses.iter().filter(|access| !self.site(access).is_output()).map(|a| &a.variable).collect()
    }

    pub fn site(&self, access: &Access) -> &Site {
        &self.sites[access.site]
    }

    /// The accesses of statements to `variable`.
    pub fn uses<'a>(&'a self, variable: &'a Name) -> impl Iterator<Item = &'a Access> + Clone {
        budget::spend(self.accesses.len() / 2);
        self.accesses
            .iter()
            .filter(move |access| access.variable == *variable && !self.site(access).is_output())
    }

    /// The ordered pairs of accesses to `variable` that may meet, and of which at least one writes.
    pub fn conflicts<'a>(&'a self, variable: &'a Name) -> impl Iterator<Item = (&'a Access, &'a Access)> {
        let uses: Vec<&Access> = self.uses(variable).collect();
        let pairs = uses.clone().into_iter().flat_map(move |a| uses.clone().into_iter().map(move |b| (a, b)));
        pairs
            .take_while(|_| budget::affords(1))
            .filter(|(a, b)| (a.is_write || b.is_write) && !a.is_plainly_apart(b))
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
    pub fn is_scratch(&self, access: &Access) -> bool {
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
    pub fn as_written(&self, access: &Access) -> Expr {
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

    /// Whether the order of the two makes no difference, rounding aside.
    pub fn commute(&self, a: &Access, b: &Access) -> bool {
        let is_term = a.site == b.site && self.site(a).is_reduction() && self.is_accumulator(&a.variable);
        is_term || (a.atomic && b.atomic && a.update.is_some() && a.update == b.update)
    }

    pub fn instance<'a>(&'a self, access: &'a Access, tag: &'a str) -> Instance<'a> {
        Instance { access, site: self.site(access), tag }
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

impl Site {
    pub fn is_output(&self) -> bool {
        self.index.is_none()
    }

    pub fn is_reduction(&self) -> bool {
        matches!(self.statement.role, Role::Accumulate | Role::Combine)
    }

    pub fn root(&self) -> &Name {
        &self.statement.origin.root
    }

    pub fn coordinate(&self, name: &Name) -> Option<&Aff> {
        self.point.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }
}

/// An access in one iteration. Its loop variables carry a tag, so that a set can relate several iterations.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub access: &'a Access,
    pub site: &'a Site,
    pub tag: &'a str,
}

pub fn tagged(name: &Name, tag: &str) -> Name {
    if tag.is_empty() { *name } else { Name::new([name.as_str(), "'", tag].concat()) }
}

impl Instance<'_> {
    pub fn var(&self, name: &Name) -> Aff {
        Aff::var(tagged(name, self.tag))
    }

    pub fn vars(&self) -> Vec<Name> {
        self.site.statement.inames.iter().map(|name| tagged(name, self.tag)).collect()
    }

    fn rename(&self, name: &Name) -> Option<Aff> {
        (!self.tag.is_empty() && self.site.statement.inames.contains(name)).then(|| self.var(name))
    }

    pub fn aff(&self, aff: &Aff) -> Aff {
        aff.substitute(&|name| self.rename(name))
    }

    pub fn set(&self, set: &Set) -> Set {
        let inames = &self.site.statement.inames;
        let vars: Vec<Aff> = inames.iter().map(|name| self.var(name)).collect();
        set.substitute(&|name| Some(vars[inames.iter().position(|own| own == name)?].clone()))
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
}

/// The kernel with a variable for each coordinate that is affine only case by case, as after `chunk_iname`.
fn with_affine_origins(mut scheduled: Arc<Scheduled>) -> Solved<Arc<Scheduled>> {
    for at in 0..scheduled.kernel.statements.len() {
        for (name, value) in scheduled.kernel.statements[at].origin.point.clone() {
            if value.to_aff().is_some() {
                continue;
            }
            let kernel = &mut Arc::make_mut(&mut scheduled).kernel;
            let var = kernel.fresh_name(&name);
            let cases = piecewise(&value, &kernel.statements[at].domain, &|name| kernel.is_index(name));
            let cases = cases
                .ok_or(TooHard)?
                .into_iter()
                .map(|(case, aff)| case.with(Constraint::eq(Aff::var(var), aff)));
            let statement = &mut kernel.statements[at];
            statement.domain = statement.domain.and(&cases.fold(Set::empty(), |all, case| all.or(&case)));
            let named =
                |expr: &mut Expr| *expr = expr.rewrite(&mut |node| (*node == value).then(|| Expr::var(var)));
            statement.exprs_mut().for_each(named);
            statement.origin.point.iter_mut().for_each(|(_, coordinate)| named(coordinate));
            statement.inames.push(var);
            kernel.inames.push(Iname::new(var, Tag::None, value.span));
        }
    }
    Ok(scheduled)
}

/// An integer scalar that is always the same function of its loops, such as `<> row = 2*i + 1`.
struct Formula {
    name: Name,
    value: Expr,
    inames: Vec<Name>,
}

fn formula(kernel: &Kernel, statement: &Statement, domain: &Set) -> Option<Formula> {
    let ([target], Some(value)) = (statement.targets(), statement.value()) else { return None };
    let variable = kernel.variable(target.as_var()?)?;
    let is_wide = variable.dtype.as_ref()?.as_scalar().is_some_and(|s| s.is_integer() && s.bytes() >= 4);
    let is_only_writer = kernel.statements.iter().filter(|other| other.writes(&variable.name)).count() == 1;
    if !(is_wide && is_only_writer && variable.space() == Space::Private && statement.predicates.is_empty()) {
        return None;
    }
    let [(_, aff)] = piecewise(value, domain, &|name| kernel.is_index(name))?.try_into().ok()?;
    Some(Formula { name: variable.name, value: Expr::from(&aff), inames: statement.inames.clone() })
}

/// The statement with each such scalar spelt out, so that indices and bounds that use one are affine.
fn with_formulas(statement: &Statement, formulas: &[Formula]) -> Statement {
    let in_scope = |formula: &&Formula| formula.inames.iter().all(|iname| statement.inames.contains(iname));
    let value = |name: &Name| Some(formulas.iter().filter(in_scope).find(|f| f.name == *name)?.value.clone());
    let mut plain = statement.clone();
    if formulas.is_empty() || plain.substitute(&value).is_err() { statement.clone() } else { plain }
}

fn output(kernel: &Kernel, array: &Variable, former: &Former, known: &Set) -> Site {
    let axes: Vec<Name> = (0..former.shape.len()).map(Former::axis).collect();
    let point: Vec<(Name, Aff)> = axes.iter().map(|axis| (*axis, Aff::var(axis))).collect();
    let domain = known.and(&within(kernel, point.iter().map(|(_, index)| Some(index)), &former.shape).into());
    let id = Name::new(format!("{}/output", former.name));
    let statement = Statement::new(id, Action::Nop, axes, Set::universe(), Role::Written, array.span);
    Site { index: None, statement, place: Place::last(), domain, point, operands: Vec::new() }
}

/// Where the known indices lie within the known lengths.
pub fn within<'a>(
    kernel: &Kernel,
    indices: impl Iterator<Item = Option<&'a Aff>>,
    shape: &[Option<Expr>],
) -> Basic {
    let mut inside = Basic::default();
    for (index, length) in indices.zip(shape).filter_map(|(index, length)| Some((index?, length))) {
        inside = inside.with(Constraint::ge(index, 0));
        let length = length.as_ref().and_then(Expr::to_aff);
        if let Some(length) = length.filter(|length| length.vars().iter().all(|name| kernel.is_index(name))) {
            inside = inside.with(Constraint::lt(index, length));
        }
    }
    inside
}

fn sizes(kernel: &Kernel, accesses: &[Access]) -> Vec<Name> {
    let is_used = |name: &Name| {
        accesses
            .iter()
            .any(|a| a.domain.mentions(name) || a.cell.iter().flatten().any(|index| index.mentions(name)))
    };
    let values =
        kernel.variables.iter().filter(|variable| variable.is_value()).map(|variable| &variable.name);
    values.filter(|name| !name.contains('.') && is_used(name)).cloned().collect()
}
