//! Making a model of some or all statements of a scheduled kernel.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::Name;
use base::budget::Held;
use base::sets::{Aff, Constraint, Set, Solved, TooHard};
use ir::kernel::{
    Action, Expr, Former, Iname, Kernel, Role, Space, Statement, Tag, Variable, VariableKind, piecewise,
};
use ir::schedule::Scheduled;

use super::collect::within;
use super::fields::Fields;
use super::order::{TreePlace, places};
use super::{CellAccess, Model, Site};

impl Model {
    pub fn new(scheduled: Arc<Scheduled>, written: Arc<Kernel>) -> Solved<Self> {
        let mut model = Self::of_statements(scheduled, written, &|_| true)?;
        let scheduled = Arc::clone(&model.scheduled);
        let known = Set::from(scheduled.kernel.assumptions.clone());
        for array in
            scheduled.kernel.variables.iter().filter(|it| matches!(it.kind, VariableKind::Array { .. }))
        {
            array.formers().iter().for_each(|former| model.add_output(array, former, &known));
        }
        model.sizes = model.used_sizes();
        Ok(model)
    }

    /// A model of the `wanted` statements alone, by their indices. It has no outputs and no sizes.
    pub fn of_statements(
        given: Arc<Scheduled>,
        written: Arc<Kernel>,
        wanted: &dyn Fn(usize) -> bool,
    ) -> Solved<Self> {
        let (placed, barriers) = places(&given.body, wanted);
        let scheduled = with_affine_origins(Arc::clone(&given), placed.iter().map(|(index, _)| *index))?;
        let (sites, accesses, conditions, sizes, uses, roots) = Default::default();
        let (fields, held) = (Fields::of(&scheduled.kernel), Held::default());
        let mut model = Self {
            given,
            scheduled,
            written,
            fields,
            sites,
            accesses,
            barriers,
            conditions,
            sizes,
            uses,
            roots,
            held,
        };
        model.add_statements(placed)?;
        Ok(model)
    }

    fn add_statements(&mut self, placed: Vec<(usize, TreePlace)>) -> Solved<()> {
        let scheduled = Arc::clone(&self.scheduled);
        let known = Set::from(scheduled.kernel.assumptions.clone());
        let mut formulas = BTreeMap::new();
        for (index, place) in placed {
            let original = &scheduled.kernel.statements[index];
            if original.targets().is_empty() {
                continue;
            }
            let statement = with_formulas(original, &formulas);
            let domain = statement.domain.and(&place.grid).and(&known);
            formulas.extend(formula(&scheduled.kernel, &statement, &domain));
            let point = statement.origin.point.iter().map(|(name, value)| Some((*name, value.to_aff()?)));
            let point = point.collect::<Option<_>>().ok_or(TooHard)?;
            let site = Site { index: Some(index), statement, place, domain, point, accesses: 0..0 };
            let accesses = self.collect(original, &site)?;
            for (at, access) in (self.accesses.len()..).zip(&accesses) {
                self.uses.entry(access.variable).or_default().push(at);
            }
            self.add(site, accesses);
        }
        Ok(())
    }

    fn add_output(&mut self, array: &Variable, former: &Former, known: &Set) {
        let axes: Vec<Name> = (0..former.shape.len()).map(Former::axis).collect();
        let point: Vec<(Name, Aff)> = axes.iter().map(|axis| (*axis, Aff::var(axis))).collect();
        let indices: Vec<Option<Aff>> = point.iter().map(|(_, index)| Some(index.clone())).collect();
        let domain =
            known.and(&within(self.kernel(), indices.iter().map(Option::as_ref), &former.shape).into());
        let of_part = |part: Option<i64>| CellAccess {
            site: self.sites.len(),
            expr: Expr::var(former.name).at(array.span),
            variable: former.name,
            space: Space::Global,
            number: 0,
            ordinal: (0, part),
            is_write: false,
            indices: indices.clone(),
            cell: indices.iter().cloned().chain(part.map(|part| Some(part.into()))).collect(),
            rank: indices.len(),
            domain: domain.clone(),
            extent: domain.clone(),
            guard: None,
            exact: true,
            atomic: false,
            update: None,
        };
        let accesses = self.fields.parts(&array.name, None).into_iter().map(of_part).collect();
        let id = Name::new(format!("{}/output", former.name));
        let statement = Statement::new(id, Action::Nop, axes, Set::universe(), Role::Written, array.span);
        self.add(
            Site { index: None, statement, place: TreePlace::last(), domain, point, accesses: 0..0 },
            accesses,
        );
    }

    fn add(&mut self, mut site: Site, accesses: Vec<CellAccess>) {
        site.accesses = self.accesses.len()..self.accesses.len() + accesses.len();
        self.roots.entry(*site.root()).or_default().push(self.sites.len());
        self.accesses.extend(accesses);
        self.sites.push(site);
    }

    fn used_sizes(&self) -> Vec<Name> {
        let is_used = |name: &Name| {
            let mentions = |a: &CellAccess| {
                a.domain.mentions(name) || a.cell.iter().flatten().any(|it| it.mentions(name))
            };
            self.accesses.iter().any(mentions)
        };
        let values = self.kernel().variables.iter().filter(|it| it.is_value()).map(|it| it.name);
        values.filter(|name| !self.is_data_length(name) && is_used(name)).collect()
    }
}

/// The kernel with a variable for each coordinate that is affine only case by case, as after `chunk_iname`.
fn with_affine_origins(
    mut scheduled: Arc<Scheduled>,
    statements: impl Iterator<Item = usize>,
) -> Solved<Arc<Scheduled>> {
    for at in statements {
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

/// The value of an integer scalar that is always the same function of its loops, such as `<> row = 2*i + 1`.
struct ScalarFormula {
    value: Expr,
    inames: Vec<Name>,
}

/// Whether a model may put the variable's value in its place, in the statements that read it.
pub fn may_be_spelt_out(variable: &Variable) -> bool {
    let scalar = variable.dtype.as_ref().and_then(|dtype| dtype.as_scalar());
    variable.temporary().is_some()
        && variable.space() == Space::Private
        && scalar.is_some_and(|scalar| scalar.is_integer() && scalar.bytes() >= 4)
}

fn formula(kernel: &Kernel, statement: &Statement, domain: &Set) -> Option<(Name, ScalarFormula)> {
    let ([target], Some(value)) = (statement.targets(), statement.value()) else { return None };
    let name = target.as_var()?;
    if !(may_be_spelt_out(kernel.variable(name)?) && statement.predicates.is_empty()) {
        return None;
    }
    let [(_, aff)] = piecewise(value, domain, &|name| kernel.is_index(name))?.try_into().ok()?;
    let is_only_writer = kernel.statements.iter().filter(|other| other.writes(name)).count() == 1;
    is_only_writer
        .then(|| (*name, ScalarFormula { value: Expr::from(&aff), inames: statement.inames.clone() }))
}

/// The statement with each such scalar spelt out, so that indices and bounds that use one are affine.
fn with_formulas(statement: &Statement, formulas: &BTreeMap<Name, ScalarFormula>) -> Statement {
    let in_scope =
        |formula: &&ScalarFormula| formula.inames.iter().all(|iname| statement.inames.contains(iname));
    let value = |name: &Name| Some(formulas.get(name).filter(in_scope)?.value.clone());
    let mut plain = statement.clone();
    if !formulas.is_empty() && plain.substitute(&value).is_err() { statement.clone() } else { plain }
}
