//! Making a model of some or all statements of a scheduled kernel.

use std::sync::Arc;

use base::Name;
use base::budget::Held;
use base::sets::{Aff, Set, Solved, TooHard};
use base::sorting::Gathering;
use ir::kernel::{Action, Expr, Former, Kernel, Role, Space, Statement, Variable, VariableKind};
use ir::schedule::Scheduled;
use ir::typed::Effect;

use super::collect::within;
use super::fields::Fields;
use super::flat::{Radices, in_range};
use super::order::{TreePlace, places};
use super::spelling::Formulas;
use super::{CellAccess, Model, Site, Spelling, Update, address};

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
        let mut scheduled = Arc::clone(&given);
        let spelt = |(index, place)| Ok((index, place, Spelling::naming_origin(&mut scheduled, index)?));
        let placed = placed.into_iter().map(spelt).collect::<Solved<_>>()?;
        let (sites, accesses, conditions, sizes, uses, subscripts, roots) = Default::default();
        let (fields, radices, held) = (Fields::of(&scheduled.kernel), Radices::default(), Held::default());
        let mut model = Self {
            scheduled,
            written,
            fields,
            radices,
            sites,
            accesses,
            barriers,
            conditions,
            sizes,
            uses,
            subscripts,
            roots,
            held,
        };
        model.add_statements(placed)?;
        Ok(model)
    }

    /// A model of the same kernel that has only these accesses, which are to one variable.
    pub(super) fn with_sites(&self, sites: Vec<Site>, accesses: Vec<CellAccess>) -> Self {
        let uses = accesses.iter().take(1).map(|it| (it.variable, (0..accesses.len()).collect())).gather();
        let (scheduled, written) = (Arc::clone(&self.scheduled), Arc::clone(&self.written));
        let (barriers, conditions, sizes, subscripts, roots, fields, radices, held) = Default::default();
        Self {
            scheduled,
            written,
            sites,
            accesses,
            barriers,
            conditions,
            sizes,
            uses,
            subscripts,
            roots,
            fields,
            radices,
            held,
        }
    }

    fn add_statements(&mut self, placed: Vec<(usize, TreePlace, Spelling)>) -> Solved<()> {
        let scheduled = Arc::clone(&self.scheduled);
        let known = Set::from(scheduled.kernel.assumptions.clone());
        let mut formulas = Formulas::default();
        for (index, place, mut spelling) in placed {
            let statement = scheduled.kernel.statements[index].clone();
            if statement.targets().is_empty() {
                continue;
            }
            let mut domain = statement.domain.and(&place.grid).and(&known);
            formulas.spell(&scheduled.kernel, &statement, &place, &mut spelling, &mut domain)?;
            formulas.note(
                &scheduled.kernel,
                (&statement, &scheduled.effects[index]),
                &spelling,
                &domain,
                &place,
            );
            let point = statement
                .origin
                .point
                .iter()
                .map(|(name, value)| Some((*name, spelling.of(value).to_aff()?)));
            let point = point.collect::<Option<_>>().ok_or(TooHard)?;
            let effect = scheduled.effects[index].clone();
            let update = Update::of(&effect);
            let mut site = Site {
                index: Some(index),
                statement,
                effect,
                update,
                is_conditional: false,
                spelling,
                place,
                domain,
                point,
                accesses: 0..0,
            };
            let accesses = self.collect(&site)?;
            site.is_conditional = accesses.last().is_some_and(|write| write.guard.is_some());
            for (at, access) in (self.accesses.len()..).zip(&accesses) {
                self.uses.entry(access.variable).or_default().push(at);
            }
            self.add(site, accesses);
        }
        Ok(())
    }

    fn add_output(&mut self, array: &Variable, former: &Former, known: &Set) {
        let radices = self.radices.of(&self.scheduled.kernel, array).to_vec();
        let axes: Vec<Name> = (0..former.shape.len() + radices.len()).map(Former::axis).collect();
        let point: Vec<(Name, Aff)> = axes.iter().map(|axis| (*axis, Aff::var(axis))).collect();
        let cell: Vec<Aff> = axes.iter().map(Aff::var).collect();
        let length = |length: &Option<Expr>| {
            length.as_ref()?.to_aff().filter(|it| it.vars().iter().all(|name| self.kernel().is_index(name)))
        };
        let (indices, inside) = match radices.is_empty() {
            true => (
                cell.iter().cloned().map(Some).collect(),
                within(cell.iter().map(Some), former.shape.iter().map(length)),
            ),
            false => (vec![None], in_range(&cell, &radices)),
        };
        let domain = known.and(&inside.into());
        let expr = Expr::var(former.name).at(array.span);
        let of_part = |part: Option<i64>| CellAccess {
            site: self.sites.len(),
            expr: expr.clone(),
            variable: former.name,
            space: Space::Global,
            number: 0,
            ordinal: (0, part),
            is_write: false,
            indices: indices.clone(),
            cell: cell.iter().cloned().chain(part.map(Aff::from)).map(Some).collect(),
            rank: cell.len(),
            radices: radices.clone(),
            // A write beyond the shape counts too.
            domain: known.clone(),
            extent: known.clone(),
            guard: None,
            exact: true,
            atomic: false,
            update: None,
        };
        let accesses = self.fields.parts(&array.name, None).into_iter().map(of_part).collect();
        let id = Name::new(format!("{}/output", former.name));
        let statement = Statement::new(id, Action::Nop, axes, Set::universe(), Role::Written, array.span);
        let effect = Arc::new(Effect { predicates: Vec::new(), stores: Vec::new(), atomic: false });
        let (update, spelling, place) = (None, Spelling::default(), TreePlace::last());
        self.add(
            Site {
                index: None,
                statement,
                effect,
                update,
                is_conditional: false,
                spelling,
                place,
                domain,
                point,
                accesses: 0..0,
            },
            accesses,
        );
    }

    fn add(&mut self, mut site: Site, accesses: Vec<CellAccess>) {
        site.accesses = self.accesses.len()..self.accesses.len() + accesses.len();
        self.roots.entry(*site.root()).or_default().push(self.sites.len());
        for (at, access) in site.accesses.clone().zip(&accesses) {
            self.subscripts.entry((access.site, address(&access.expr))).or_default().push(at);
        }
        self.accesses.extend(accesses);
        self.sites.push(site);
    }

    fn used_sizes(&self) -> Vec<Name> {
        let is_used = |name: &Name| {
            let mentions = |a: &CellAccess| {
                a.domain.mentions(name)
                    || a.cell.iter().flatten().chain(&a.radices).any(|it| it.mentions(name))
            };
            self.sites.iter().any(|site| site.domain.mentions(name)) || self.accesses.iter().any(mentions)
        };
        let values = self.kernel().variables.iter().filter(|it| it.is_value()).map(|it| it.name);
        values.filter(|name| !self.is_data_length(name) && is_used(name)).collect()
    }
}
