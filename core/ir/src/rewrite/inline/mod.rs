//! Inlining callees.

pub mod binding;
pub mod passing;
mod random;
pub mod view;

use std::collections::{BTreeMap, BTreeSet};

use base::sets::{Aff, Basic, Constraint, Set};
use base::sorting::Gathering;
use base::{Cause, Diagnostic, Name, Result};

use self::binding::bind;
use self::passing::{ArrayPassing, lend_type};
use self::random::generator;
use self::view::View;
use super::renaming::{Renaming, prefix_origins, rename_statements, rename_variables, substitute};
use crate::kernel::{
    Action, Expr, ExprKind, Former, Iname, Kernel, Origin, Reindexing, Statement, Temporary, Variable,
};
use crate::typed;
use crate::typed::generators::is_generator;

/// The most statements that a kernel may have once its callees are inlined.
const MAX_INLINED_STATEMENTS: usize = 2_000;

/// Replaces every call of a merged kernel by its statements. A call of a kernel that is not merged yet is
/// an error with [`base::Cause::Incomplete`].
pub fn inline_all(kernel: &mut Kernel) -> Result<()> {
    refuse_recursion(kernel)?;
    let callees = std::mem::take(&mut kernel.callees);
    while let Some(callee) = callees.iter().find(|callee| calls(kernel, &callee.name)) {
        inline_calls(kernel, callee)?;
    }
    let draws = |it: &Statement| Some((*called(it).filter(|name| is_generator(name))?, it.span));
    while let Some((name, span)) = kernel.statements.iter().find_map(draws) {
        inline_calls(kernel, &generator(&name, span)?)?;
    }
    kernel.statements.iter().try_for_each(|statement| refuse_other_calls(statement, &callees))
}

pub fn refuse_recursion(kernel: &Kernel) -> Result<()> {
    let mut left: Vec<&Kernel> = kernel.callees.iter().collect();
    while let Some(leaf) =
        left.iter().position(|caller| !left.iter().any(|callee| calls(caller, &callee.name)))
    {
        left.remove(leaf);
    }
    left.last().map_or(Ok(()), |caller| {
        Err(Diagnostic::error(caller.span, format!("calls from `{}` go round in a circle", caller.name))
            .hint("a kernel cannot call itself, even through another"))
    })
}

fn refuse_other_calls(statement: &Statement, callees: &[Kernel]) -> Result<()> {
    let is_callee = |node: &Expr| matches!(node.kind(), ExprKind::Call { function, .. } if is_generator(function) || callees.iter().any(|callee| callee.name == *function));
    if statement.exprs().any(|expr| expr.any(&is_callee)) {
        return Err(Diagnostic::error(
            statement.span,
            "a call of a kernel must be the whole right side of an assignment",
        )
        .hint("assign its result to a temporary first"));
    }
    if !statement.exprs().any(|expr| expr.any(&|node| matches!(node.kind(), ExprKind::SubArray { .. }))) {
        return Ok(());
    }
    Err(match called(statement).filter(|function| !typed::is_builtin(function)) {
        Some(function) => Diagnostic::error(
            statement.span,
            format!("this calls `{function}`, and no kernel of that name is merged"),
        )
        .because(Cause::Incomplete)
        .hint(format!(
            "make it with `lp.make_function(…, name=\"{function}\")`, and join the two with `lp.merge`"
        )),
        None => Diagnostic::error(
            statement.span,
            "only a callee kernel takes or gives a whole array or a sub-array",
        )
        .hint("a statement works on one element at a time, as in `b[i] = a[i]`"),
    })
}

pub fn inline_calls(kernel: &mut Kernel, callee: &Kernel) -> Result<()> {
    while let Some(at) =
        kernel.statements.iter().position(|statement| called(statement) == Some(&callee.name))
    {
        let call = kernel.statements[at].clone();
        if kernel.statements.len() + callee.statements.len() > MAX_INLINED_STATEMENTS {
            let message =
                format!("with its callees inlined, this kernel has over {MAX_INLINED_STATEMENTS} statements");
            return Err(Diagnostic::error(call.span, message).because(Cause::Limit));
        }
        let mut bound = kernel.all_inames(&call).split_off(call.inames.len());
        let mut inlining = Inlining::new(kernel, call, callee)?;
        inlining.pass_arguments(callee)?;
        inlining.take_assumptions()?;
        inlining.splice(at);
        let used: BTreeSet<Name> =
            kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).gather();
        bound.retain(|iname| !used.contains(iname));
        kernel.drop_inames(&bound)?;
    }
    Ok(())
}

/// One call while it is being inlined.
struct Inlining<'k> {
    caller: &'k mut Kernel,
    call: Statement,
    /// The callee, with names that the caller does not have.
    body: Kernel,
    prefix: String,
    /// The statements that compute arguments and conditions before the body runs.
    prologue: Vec<Statement>,
}

/// What a parameter is called until it is replaced. No caller has such a name, so none is captured.
fn hidden(parameter: &Name) -> Name {
    Name::new(format!("parameter.{parameter}"))
}

impl<'k> Inlining<'k> {
    fn new(caller: &'k mut Kernel, call: Statement, callee: &Kernel) -> Result<Self> {
        let mut body = callee.clone();
        for expr in body.statements.iter_mut().flat_map(Statement::exprs_mut) {
            *expr = callee.expand_rules(expr)?;
        }
        body.rules.clear();
        body.forget_fixed_sizes()?;
        body.inames.retain(|iname| iname.spare_range.is_none());
        let prefix = format!("{}_", callee.name.chars().take(4).collect::<String>());
        let mut site = Self { caller, call, body, prefix, prologue: Vec::new() };

        for iname in site.body.inames.clone() {
            let name = site.fresh_name(&iname.name);
            let (old, span) = (vec![(iname.name, Expr::var(name))], iname.span);
            site.body.reindex(
                &Reindexing { old, new: vec![Iname { name, ..iname }], constraints: Set::universe(), span },
                &|_| true,
            )?;
        }
        let mut names = Renaming::new();
        for variable in &callee.variables {
            let is_taken = |name: &Name| site.is_taken(name) || names.values().any(|taken| taken == name);
            let own = || Name::fresh(&format!("{}{}", site.prefix, variable.name), is_taken);
            let name = if variable.temporary().is_some() { own() } else { hidden(&variable.name) };
            names.insert(variable.name, name);
        }
        rename_variables(&mut site.body, &names)?;
        rename_statements(&mut site.body, site.caller, &|id| format!("{}{id}", site.prefix));
        prefix_origins(&mut site.body, &site.call.origin.root);
        Ok(site)
    }

    fn is_taken(&self, name: &Name) -> bool {
        self.caller.is_taken(name) || self.body.is_taken(name)
    }

    fn fresh_name(&self, base: &str) -> Name {
        Name::fresh(&format!("{}{base}", self.prefix), |name| self.is_taken(name))
    }

    fn pass_arguments(&mut self, callee: &Kernel) -> Result<()> {
        let call = self.call.clone();
        for (at, predicate) in call.predicates.iter().enumerate() {
            if self.caller.free_names(predicate).iter().any(|name| call.writes(name)) {
                let holds = Variable::new_temporary(
                    Name::new(format!("if{at}")),
                    Vec::new(),
                    Temporary::default(),
                    predicate.span,
                );
                self.call.predicates[at] = self.hold(&holds, predicate, 0..at);
            }
        }
        let (mut values, mut arrays, sizes) = (BTreeMap::new(), Vec::new(), typed::sizes(callee));
        for binding in bind(self.caller, callee, &call)? {
            let Some(actual) = binding.actual(&call) else { continue };
            if binding.parameter.is_value() {
                values
                    .insert(hidden(&binding.parameter.name), self.value(binding.parameter, actual, &sizes)?);
            } else {
                arrays.push((binding.parameter, actual));
            }
        }
        substitute(&mut self.body, &|name| values.get(name).cloned())?;
        arrays.into_iter().try_for_each(|(parameter, actual)| self.pass_array(parameter, actual))?;

        for temporary in self.body.variables.iter().filter(|variable| variable.temporary().is_some()).cloned()
        {
            let axes: Vec<Name> = (0..temporary.axes.len()).map(Former::axis).collect();
            let names: Vec<Name> = temporary.exprs().flat_map(|expr| self.caller.free_names(expr)).collect();
            if let Some(name) = names.iter().find(|name| {
                !axes.contains(name) && !self.caller.variable(name).is_some_and(Variable::is_value)
            }) {
                let message = format!(
                    "the size of the callee's temporary `{}` would change with `{name}`",
                    temporary.name
                );
                return Err(Diagnostic::error(call.span, message)
                    .label(temporary.span, "declare a fixed shape for it"));
            }
        }
        Ok(())
    }

    /// What stands for a value parameter: the argument itself if it is plain and cannot change, else a copy.
    fn value(&mut self, parameter: &Variable, actual: &Expr, sizes: &BTreeSet<Name>) -> Result<Expr> {
        let view = View::new(self.caller, &self.call, actual)?;
        if !view.axes.is_empty() {
            return Err(Diagnostic::error(
                actual.span,
                format!("the callee's `{}` is a scalar, and this is an array", parameter.name),
            ));
        }
        let actual = view.element;
        let is_fixed = |name: &Name| self.caller.variable(name).is_none_or(Variable::is_value);
        let is_plain = self.caller.free_names(&actual).iter().all(is_fixed)
            && (actual.to_aff().is_some() || actual.children().is_empty());
        if !is_plain {
            return Ok(self.hold(parameter, &actual, 0..self.call.predicates.len()));
        }
        let Some(dtype) = &parameter.dtype else { return Ok(actual) };
        lend_type(self.caller, parameter, &actual);
        let passed = typed::as_stored(self.caller, &actual, dtype)?;
        let formula = actual.to_aff().filter(|aff| aff.vars().iter().all(|name| self.caller.is_index(name)));
        let (Some(formula), Some(scalar), None) =
            (formula, dtype.as_scalar().filter(|scalar| scalar.is_integer()), passed.to_aff())
        else {
            return Ok(passed);
        };
        // A formula stays one if the parameter's type holds its values, as that of a size must.
        let (runs, (least, greatest)) = (self.runs(), scalar.range());
        let is_within = |limit: i128, side: fn(Aff, i64) -> Constraint| match i32::try_from(limit) {
            Ok(limit) if limit != i32::MIN && limit != i32::MAX => {
                runs.implies(&side(formula.clone(), limit.into())) == Ok(true)
            }
            _ => true,
        };
        let fits = sizes.contains(&parameter.name)
            || is_within(least, Constraint::ge) && is_within(greatest, Constraint::le);
        Ok(if fits { actual.exact(dtype.clone()) } else { passed })
    }

    /// The iterations and sizes for which the call may run.
    fn runs(&self) -> Set {
        let domain = self.call.domain.and(&self.caller.assumptions.clone().into());
        self.call
            .predicates
            .iter()
            .fold(domain, |domain, predicate| self.caller.narrowed(&domain, predicate, true))
    }

    /// A new temporary like `model` that is set to `value` before the body runs, under some of the call's predicates.
    fn hold(&mut self, model: &Variable, value: &Expr, predicates: std::ops::Range<usize>) -> Expr {
        let name = self.fresh_name(&model.name);
        let temporary = Variable::new_temporary(name, Vec::new(), Temporary::default(), value.span);
        self.caller.variables.push(Variable { dtype: model.dtype.clone(), ..temporary });
        let is_taken = |id: &Name| self.caller.statement(id).or(self.body.statement(id)).is_some();
        let root = Name::new(format!("{}({})", self.call.origin.root, model.name));
        let statement = Statement {
            id: Name::fresh(&format!("set_{name}"), is_taken),
            action: Action::assign(Expr::var(name).at(value.span), value.clone()),
            predicates: self.call.predicates[predicates].to_vec(),
            origin: Origin { root, owner: root, ..self.call.origin.clone() },
            ..self.call.clone()
        };
        self.call.depend_on(&statement.id);
        self.prologue.push(statement);
        Expr::var(name).at(value.span)
    }

    fn pass_array(&mut self, parameter: &Variable, actual: &Expr) -> Result<()> {
        let Some(array) = self.body.variable(&hidden(&parameter.name)).cloned() else { return Ok(()) };
        let view = View::new(self.caller, &self.call, actual)?;
        let lengths: Vec<Option<Expr>> = array.axes.iter().map(|axis| axis.length.clone()).collect();
        view.check_fits(parameter, &lengths)?;
        lend_type(self.caller, parameter, &view.element);
        if let Some(variable) = view.element.variable().and_then(|array| self.caller.variable_mut(array)) {
            variable.atomic |= parameter.atomic;
        }
        let passing = ArrayPassing::new(self.caller, array, view, lengths)?;
        self.body.statements.iter_mut().try_for_each(|statement| passing.apply(statement))
    }

    /// What the callee assumes holds only where it is called. If the call makes sure of it, it is known to
    /// the callee's statements alone. If not, the caller must assume it too, unless a condition guards the
    /// call.
    fn take_assumptions(&mut self) -> Result<()> {
        let runs = self.runs();
        let is_size = |name: &Name| self.caller.variable(name).is_some_and(Variable::is_value);
        let (mut sure, mut assumed) = (Basic::default(), self.caller.assumptions.clone());
        for promise in self.body.assumptions.constraints() {
            if runs.implies(promise)? {
                sure = sure.with(promise.clone());
            } else if self.call.predicates.is_empty() && promise.aff.vars().iter().all(is_size) {
                assumed = assumed.with(promise.clone());
            }
        }
        if assumed.is_empty() == Ok(false) {
            self.caller.assumptions = assumed;
        }
        if !sure.constraints().is_empty() {
            let news = Set::from(sure.gist(&self.caller.assumptions)?);
            self.body
                .statements
                .iter_mut()
                .for_each(|statement| statement.domain = statement.domain.and(&news));
        }
        Ok(())
    }

    /// Puts the body where the call was. A nop with the call's id follows it, for others to depend on.
    fn splice(self, at: usize) {
        let Self { caller, call, mut body, mut prologue, .. } = self;
        for statement in &mut body.statements {
            statement.inames.splice(0..0, call.inames.iter().cloned());
            statement.domain = call.domain.and(&statement.domain);
            statement.origin.point.splice(0..0, call.origin.point.iter().cloned());
            statement.predicates.splice(0..0, call.predicates.iter().cloned());
            statement.depends_on.extend_from_slice(&call.depends_on);
            statement.no_sync_with.extend_from_slice(&call.no_sync_with);
            statement.tags.extend_from_slice(&call.tags);
        }
        let ids: Vec<Name> = body.statements.iter().map(|statement| statement.id).collect();
        for other in caller.statements.iter_mut().filter(|other| other.no_sync_with.contains(&call.id)) {
            other.no_sync_with.extend_from_slice(&ids);
        }
        for outer in &call.inames {
            caller.nestings.extend(body.inames.iter().map(|inner| vec![*outer, inner.name]));
        }
        for storage in
            body.variables.iter_mut().filter_map(|variable| variable.temporary_mut()?.storage.as_mut())
        {
            *storage = Name::new(format!("{}_{storage}", call.id));
        }
        caller.variables.extend(body.variables.into_iter().filter(|variable| variable.temporary().is_some()));
        caller.inames.extend(body.inames);
        caller.nestings.extend(body.nestings);
        caller.priorities.extend(body.priorities);
        let depends_on = [call.depends_on.as_slice(), &ids].concat();
        prologue.extend(body.statements);
        prologue.push(Statement { action: Action::Nop, predicates: Vec::new(), depends_on, ..call });
        caller.statements.splice(at..=at, prologue);
    }
}

/// The function that is a statement's whole value.
pub fn called(statement: &Statement) -> Option<&Name> {
    match statement.value()?.kind() {
        ExprKind::Call { function, .. } => Some(function),
        _ => None,
    }
}

pub fn calls(kernel: &Kernel, function: &Name) -> bool {
    kernel.statements.iter().any(|statement| called(statement) == Some(function))
}

/// Whether running `unit` can lead to a call of `function`.
pub fn reaches(unit: &Kernel, function: &Name) -> bool {
    let (mut pending, mut unseen) = (vec![unit], Vec::from_iter(&unit.callees));
    while let Some(caller) = pending.pop() {
        pending.extend(unseen.extract_if(.., |callee| calls(caller, &callee.name)));
    }
    unseen.iter().all(|callee| callee.name != *function)
}

/// Changes the kernel and each of its callees.
pub fn in_every_kernel(kernel: &mut Kernel, change: &dyn Fn(&mut Kernel) -> Result<()>) -> Result<()> {
    change(kernel)?;
    kernel.callees.iter_mut().try_for_each(change)
}
