//! What a model reads in place of some expressions, so that the indices and bounds that hold them are affine.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::Name;
use base::sets::{Aff, Constraint, Set, Solved, TooHard};
use ir::kernel::{Expr, Iname, Kernel, Space, Statement, Tag, Variable, piecewise};
use ir::schedule::Scheduled;
use ir::typed::Effect;

use super::Reading;
use super::order::TreePlace;
use crate::polynomial::Polynomial;

/// Expressions of one statement, each with what stands for it.
#[derive(Clone, Default)]
pub struct Spelling(Vec<(Expr, Expr)>);

impl Spelling {
    pub fn of(&self, expr: &Expr) -> Expr {
        let replace = |expr: Expr, (old, new): &(Expr, Expr)| {
            expr.rewrite(&mut |node| (node == old).then(|| new.clone()))
        };
        self.0.iter().fold(expr.clone(), replace)
    }

    /// Gives a statement a variable for each coordinate of its origin that is affine only case by case, as after
    /// `chunk_iname`.
    pub(super) fn naming_origin(scheduled: &mut Arc<Scheduled>, at: usize) -> Solved<Self> {
        let mut spelling = Self::default();
        for coordinate in 0..scheduled.kernel.statements[at].origin.point.len() {
            let (name, value) = &scheduled.kernel.statements[at].origin.point[coordinate];
            let (name, value) = (*name, spelling.of(value));
            if value.to_aff().is_none() {
                let kernel = &mut Arc::make_mut(scheduled).kernel;
                let var = kernel.fresh_name(&name);
                let cases = piecewise(&value, &kernel.statements[at].domain, &|name| kernel.is_index(name));
                let equation = |(case, aff): (Set, Aff)| case.with(Constraint::eq(Aff::var(var), aff));
                let cases = cases.ok_or(TooHard)?.into_iter().map(equation);
                let statement = &mut kernel.statements[at];
                statement.domain = statement.domain.and(&cases.fold(Set::empty(), |all, case| all.or(&case)));
                statement.inames.push(var);
                kernel.inames.push(Iname::new(var, Tag::None, value.span));
                spelling.0.push((value, Expr::var(var)));
            }
        }
        Ok(spelling)
    }
}

/// Whether a model may put the variable's value in its place, in the statements that read it.
pub fn may_be_spelt_out(variable: &Variable) -> bool {
    let scalar = variable.dtype.as_ref().and_then(|dtype| dtype.as_scalar());
    variable.temporary().is_some()
        && variable.space() == Space::Private
        && scalar.is_some_and(|scalar| scalar.is_integer() && scalar.bytes() >= 4)
}

/// The integer temporaries so far that are always the same function of their loops, such as `<> row = 2*i + 1`.
#[derive(Default)]
pub(super) struct Formulas(BTreeMap<Name, Formula>);

struct Formula {
    target: Expr,
    /// It is affine, or else a polynomial as `i*m + j` is.
    value: Expr,
    /// Those of the one statement that writes it.
    inames: Vec<Name>,
    domain: Set,
    place: TreePlace,
}

impl Formulas {
    pub fn note(
        &mut self,
        kernel: &Kernel,
        (statement, effect): (&Statement, &Effect),
        spelling: &Spelling,
        domain: &Set,
        place: &TreePlace,
    ) {
        let formula = || {
            let ([target], Some(value)) = (statement.targets(), statement.value()) else { return None };
            let (name, indices) = target.as_element()?;
            let is_counted = |index: &Expr| kernel.free_names(index).iter().all(|it| kernel.is_index(it));
            if !(may_be_spelt_out(kernel.variable(name)?)
                && statement.predicates.is_empty()
                && indices.iter().all(is_counted))
            {
                return None;
            }
            let (_, stored) = effect.stores.first()?;
            let reading = Reading::of_stored(stored)?;
            let value = spelling.of(value);
            let value = match piecewise(&value, domain, &|name| kernel.is_index(name)).as_deref() {
                Some([(_, aff)]) => Expr::from(aff),
                _ if kernel.free_names(&value).iter().all(|it| kernel.is_index(it)) => {
                    Polynomial::of(&value).map(|_| value)?
                }
                _ => return None,
            };
            reading.is_faithful(kernel, spelling, domain, true).then_some(())?;
            let is_only_writer = kernel.statements.iter().filter(|other| other.writes(name)).count() == 1;
            let (target, inames) = (target.clone(), statement.inames.clone());
            is_only_writer.then(|| {
                (*name, Formula { target, value, inames, domain: domain.clone(), place: place.clone() })
            })
        };
        self.0.extend(formula());
    }

    /// Adds those that a later statement reads while they are fresh, and spells them out in its `domain`.
    pub fn spell(
        &self,
        kernel: &Kernel,
        statement: &Statement,
        place: &TreePlace,
        spelling: &mut Spelling,
        domain: &mut Set,
    ) -> Solved<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        for (name, formula) in kernel.reads(statement).iter().filter_map(|name| self.0.get_key_value(name)) {
            let spelt = domain.substitute(&|own| formula.value.to_aff().filter(|_| own == name));
            if formula.reaches(statement, place) && spelt.is_subset(&formula.domain)? {
                spelling.0.push((formula.target.clone(), formula.value.clone()));
                *domain = spelt;
            }
        }
        Ok(())
    }
}

impl Formula {
    /// Whether each iname that the value depends on is the same for the last write as for this reader: it is a loop
    /// around both, or an axis, or else the index says which value it had.
    fn reaches(&self, reader: &Statement, place: &TreePlace) -> bool {
        let indices: Vec<Aff> = self.target.children().into_iter().filter_map(Expr::to_aff).collect();
        let is_fixed = |iname: &Name| {
            let is_index = |index: &Aff| index.terms().len() == 1 && index.coefficient(iname) != 0;
            self.place.shared(place).iter().any(|enclosing| enclosing.iname == *iname)
                || place.axes().any(|axis| axis == iname)
                || indices.iter().any(is_index)
        };
        self.place.launch == place.launch
            && self.inames.iter().all(|it| {
                reader.inames.contains(it)
                    && (!self.value.any(&|node| node.as_var() == Some(it)) || is_fixed(it))
            })
    }
}
