//! Making variables and constants of their declarations.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Scalar};

use super::FortranReader;
use super::parse::too_much;
use super::passing::Actual;
use super::scope::Entity;
use super::syntax::{Declared, Form, Node, UnitKind, Word};
use super::value::{Axis, Value, difference, minus, plus, position};
use crate::import::builder::{IntegerUse, Life};
use crate::import::words::refuse;

impl FortranReader<'_> {
    pub(super) fn entity(&mut self, declared: &Declared) -> Result<Entity> {
        let (Word { key, spelling, span }, scope) = (declared.word, &self.scopes[self.at]);
        let actual = scope.actuals.as_ref().filter(|_| declared.is("dummy")).map(|it| it.get(&key).cloned());
        if let Some(routine) =
            actual.iter().flatten().find(|actual| !matches!(actual.entity, Entity::Data(_)))
        {
            return Ok(routine.entity.clone());
        }
        let refusal = match declared {
            _ if declared.is("pointer") => "a pointer",
            _ if declared.is("generic") => "a generic name; call the specific routine",
            _ if declared.is("dummy") && declared.is("external") => "a routine that the caller supplies",
            _ if declared.is("external") => return Ok(Entity::External),
            _ if declared.is("intrinsic") => return Ok(Entity::Intrinsic),
            _ if declared.parameters.is_some() => return Ok(Entity::Formula(self.at)),
            _ if declared.axes.len() > 15 => return Err(too_much(span, 15, "axes")),
            _ if matches!(actual, Some(None)) => "not passed by this call",
            _ => return self.data_entity(declared, actual.flatten()).map(Entity::Data),
        };
        refuse(span, format!("`{spelling}` is {refusal}"))
    }

    fn data_entity(&mut self, declared: &Declared, actual: Option<Actual>) -> Result<Value> {
        let (word, is_outer) = (declared.word, self.scopes[self.at].is_outer);
        let dtype = self.type_of(declared)?;
        let is_shared = is_outer || declared.common.is_some();
        let own = self.scopes[self.at].routine.unit;
        let is_written =
            (0..self.file.units.len()).any(|at| (is_shared || at == own) && self.file.sets(at, declared));
        let is_deferred = declared.axes.iter().any(Node::is_deferred);
        if is_deferred && !is_outer && !declared.is("dummy") {
            return refuse(word.span, format!("`{}` has no shape before an `allocate`", word.spelling));
        }
        let mut variable = match actual {
            Some(actual) => self.passed(declared, dtype, actual)?,
            None => self.unpassed(declared, dtype, is_written)?,
        };
        self.allocatables.extend(variable.place.filter(|_| declared.is("allocatable")));
        if declared.is("value") && (is_written || self.scopes[self.at].actuals.is_some()) {
            let value = self.read(&variable, word.span)?;
            variable = if value.index.is_some() && !is_written {
                value
            } else {
                self.copy(&word.spelling, &value, None, word.span)?
            };
        }
        Ok(variable)
    }

    /// A variable that no caller passes, or the constant that its initial value makes of it.
    fn unpassed(&mut self, declared: &Declared, dtype: Scalar, is_written: bool) -> Result<Value> {
        let (Word { spelling, span, .. }, unit) = (declared.word, self.unit());
        let (is_outer, is_common) = (self.scopes[self.at].is_outer, declared.common.is_some());
        let axes = self.axes(declared, &declared.axes, None)?;
        let initial = self.initial_value(declared, dtype, &axes)?;
        let is_whole = !self.file.units[self.root].is_routine();
        match initial {
            Some(initial) if declared.is("parameter") => return Ok(initial),
            Some(initial) if !is_written && !is_common => {
                let message =
                    format!("nothing here sets `{spelling}`, so it is taken to keep its initial value");
                self.warnings.extend((is_outer && !is_whole).then(|| Diagnostic::note(span, message)));
                return Ok(initial);
            }
            Some(_) if unit.is_routine() && !is_outer && !is_common => {
                let message =
                    format!("`{spelling}` keeps its value from call to call, since it has an initial one");
                return Err(
                    Diagnostic::error(span, message).hint("set it by an assignment, or make it an argument")
                );
            }
            _ => {}
        }
        // A statement that is not understood may have said more of it.
        unit.fault.clone().map_or(Ok(()), Err)?;
        let variable = self.stored(declared, dtype, axes, is_written)?;
        if is_whole {
            self.initials.extend(initial.map(|initial| (variable.clone(), initial, span)));
        } else if self.file.has_initial_value(unit, declared) {
            let message =
                format!("`{spelling}` may have changed before this routine is called, so it is an input");
            self.warn_of(Diagnostic::warning(span, message).hint("its initial value is not used"));
        }
        Ok(variable)
    }

    /// Gives it memory, unless an earlier call or another routine has.
    fn stored(
        &mut self,
        declared: &Declared,
        dtype: Scalar,
        axes: Vec<Axis>,
        is_written: bool,
    ) -> Result<Value> {
        let (word, unit, is_outer) = (declared.word, self.unit(), self.scopes[self.at].is_outer);
        let (is_dummy, is_result) = (declared.is("dummy"), unit.result.is_some_and(|it| it.key == word.key));
        let is_saved = (declared.is("save") || unit.attributes.contains(&"save")) && !is_dummy && !is_result;
        let home = match declared.common {
            Some((block, place)) => {
                let mut members = unit.commons.iter().filter(|(other, _)| *other == block);
                place
                    .checked_sub(1)
                    .and_then(|before| members.nth(before))
                    .map(|it| self.look_up(it.1))
                    .transpose()?;
                Some(format!("{block}/{place}"))
            }
            None => is_saved.then(|| format!("{}.{}", self.scopes[self.at].routine.unit, word.key)),
        }
        .map(Name::new);
        if let Some(earlier) = home.and_then(|home| self.shared.get(&home)) {
            let is_same = |(a, b): (&Axis, &Axis)| {
                a.extent.as_ref().zip(b.extent.as_ref()).and_then(|(a, b)| difference(a, b)) == Some(0)
            };
            if earlier.dtype != dtype
                || earlier.axes.len() != axes.len()
                || !earlier.axes.iter().zip(&axes).all(is_same)
            {
                return refuse(
                    word.span,
                    "another routine has something of another type or shape at this place of the block",
                );
            }
            return Ok(earlier.clone().with_axes(axes));
        }
        let is_root = self.scopes[self.at].actuals.is_none();
        let is_input = self.file.surveys[self.root].inputs.contains(&word.key);
        let is_printed = self.file.surveys[self.root].printed.contains(&word.key);
        let life = match unit.kind {
            _ if is_dummy || is_outer || home.is_some() => Life::Parameter,
            UnitKind::Bare | UnitKind::Program if is_written && (is_printed || is_input) => Life::Result,
            UnitKind::Bare | UnitKind::Program => Life::Outer,
            _ if is_result && is_root => Life::Result,
            _ => Life::Local,
        };
        let is_nameless = is_result && is_root && unit.is_called(word.key);
        let mut shape = self.shape(&axes);
        // Older code declares an array of any length as `x(1)`.
        if let Some(last) =
            shape.last_mut().filter(|last| is_dummy && last.as_ref().and_then(Expr::as_int) == Some(1))
        {
            *last = None;
        }
        let variable = self.declare(
            if is_nameless { "result" } else { &word.spelling },
            life,
            dtype,
            axes,
            shape,
            word.span,
        );
        let Some(id) = variable.place else { return Ok(variable) };
        let is_initialised =
            !self.file.units[self.root].is_routine() && self.file.has_initial_value(unit, declared);
        let is_set = match is_outer || declared.common.is_some() {
            true => is_initialised || self.reached.iter().any(|unit| self.file.sets(*unit, declared)),
            false => is_written,
        };
        let usage = match word.key {
            _ if life == Life::Result => None,
            key if unit.declared.values().flat_map(|it| &it.axes).any(|axis| axis.is_name(key)) => {
                Some(IntegerUse::Size)
            }
            key => self.file.surveys[self.root].bounding.contains(&key).then_some(IntegerUse::Index),
        };
        self.builder.foresee(id, usage, life != Life::Local && !is_set);
        self.team.note_variable(id, if home.is_some() { 0 } else { self.at });
        self.shared.extend(home.map(|home| (home, variable.clone())));
        self.globals.extend((is_outer || home.is_some()).then_some(id));
        if !is_written
            && !is_input
            && (life == Life::Local || unit.kind == UnitKind::Program && life == Life::Outer)
        {
            self.unset.insert(id);
        } else if is_dummy && !is_outer {
            self.builder.keep(id);
        }
        Ok(variable)
    }

    /// A length that changes while the kernel runs is left to the subscripts.
    fn shape(&self, axes: &[Axis]) -> Vec<Option<Expr>> {
        let is_held = |part: &Expr| part.as_var().is_some_and(|name| self.held.contains(name));
        axes.iter()
            .map(|axis| axis.extent.clone().filter(|it| self.builder.is_index(it) && !it.any(&is_held)))
            .collect()
    }

    fn declare(
        &mut self,
        spelling: &str,
        life: Life,
        dtype: Scalar,
        axes: Vec<Axis>,
        shape: Vec<Option<Expr>>,
        span: Span,
    ) -> Value {
        let id = self.builder.declare(spelling, life, Some(dtype), shape, span);
        let element = Expr::element("", (0..axes.len()).map(position).collect());
        let variable = Value { place: Some(id), axes, ..Value::data(element, dtype) };
        self.wholes.insert(id, variable.clone());
        variable
    }

    pub(super) fn temporary(
        &mut self,
        spelling: &str,
        dtype: Scalar,
        axes: &[Axis],
        span: Span,
    ) -> Result<Value> {
        self.may_compute(span)?;
        Ok(self.declare(spelling, Life::Local, dtype, axes.to_vec(), self.shape(axes), span))
    }

    /// Among statements with no heading, a name with subscripts is an array.
    pub(super) fn undeclared_array(&mut self, word: Word, rank: usize) -> Result<Value> {
        let dtype = self.type_of(&Declared::new(word))?;
        let axes = vec![Axis { lower: Expr::int(1), extent: None }; rank];
        let array = self.declare(&word.spelling, Life::Outer, dtype, axes, vec![None; rank], word.span);
        self.scopes[self.at].entities.insert(word.key, Ok(Entity::Data(array.clone())));
        Ok(array)
    }

    pub(super) fn allocate(&mut self, item: &Node) -> Result<()> {
        let (keyword, node) = item.keyword();
        if keyword.is_some_and(|word| word.key == *"stat") {
            let status = self.named(node)?;
            return self.store(&status, &Value::whole(0, Scalar::I32), item.span);
        }
        if keyword.is_some() {
            return refuse(item.span, "give the bounds to `allocate`, and then assign to the array");
        }
        let declared = node.word().and_then(|word| self.unit().declared.get(&word.key));
        let is_new = |it: &&Declared| {
            it.is("allocatable")
                && !it.is("dummy")
                && !matches!(self.scopes[self.at].entities.get(&it.word.key), Some(Ok(_)))
        };
        let Some(declared) = declared.filter(|it| is_new(it) && it.axes.len() == node.parts.len()) else {
            return refuse(
                item.span,
                "only the routine's own arrays can be allocated, each once and with its bounds",
            );
        };
        let (dtype, axes) = (self.type_of(declared)?, self.axes(declared, &node.parts, None)?);
        let variable = self.stored(declared, dtype, axes, true)?;
        self.allocatables.extend(variable.place);
        self.scopes[self.at].entities.insert(declared.word.key, Ok(Entity::Data(variable)));
        Ok(())
    }

    /// An axis that is declared as `:` has the extent of what is `passed`, or else a size of its own.
    pub(super) fn axes(
        &mut self,
        declared: &Declared,
        bounds: &[Node],
        passed: Option<&Value>,
    ) -> Result<Vec<Axis>> {
        let (mut axes, word) = (Vec::new(), declared.word);
        for (at, bound) in bounds.iter().enumerate() {
            self.declare_sizes(bound)?;
            let (lower, upper) = match (bound.form, &bound.parts[..]) {
                (Form::Range, [lower, upper, _]) => (lower.given(), upper),
                _ => (None, bound),
            };
            let is_assumed = bound.is_deferred();
            let actual = passed.and_then(|it| it.axes.get(at)).filter(|_| is_assumed);
            let lower = match lower {
                Some(lower) => self.steady(lower, "first")?,
                None if !is_assumed || !declared.is("allocatable") => Expr::int(1),
                None => actual.map_or_else(|| self.new_size(word, "lower", at), |it| it.lower.clone()),
            };
            let extent = match (upper.given(), actual) {
                (Some(upper), _) => Some(plus(&minus(&self.steady(upper, "last")?, &lower), &Expr::int(1))),
                (_, Some(actual)) => Some(actual.length(bound.span)?),
                _ => is_assumed.then(|| self.new_size(word, "size", at)),
            };
            axes.push(Axis { lower, extent });
        }
        Ok(axes)
    }

    fn new_size(&mut self, array: Word, what: &str, axis: usize) -> Expr {
        let spelling = format!("{}_{what}{}", array.spelling, axis + 1);
        if what == "lower" {
            self.defaults.insert(Name::new(&spelling), 1);
        }
        let id = self.builder.declare(&spelling, Life::Parameter, Some(Scalar::I32), Vec::new(), array.span);
        self.builder.foresee(id, (what == "size").then_some(IntegerUse::Size), true);
        self.builder.value_of(id).unwrap_or_else(|| Expr::int(1))
    }

    /// loopy lets a bound hold a name that nothing declares, for `fix_parameters` to give it a value.
    fn declare_sizes(&mut self, bound: &Node) -> Result<()> {
        let (mut words, scope) = (Vec::new(), &self.scopes[self.at]);
        let (unit, is_kernel) = (scope.routine.unit, scope.actuals.is_none() && self.unit().is_routine());
        bound.walk(&mut |node| {
            words.extend(node.word().filter(|_| is_kernel && matches!(node.form, Form::Name(_))))
        });
        for word in words {
            if self.find(word)?.is_none() && self.missing_module(unit, word.key, 0).is_none() {
                let message = format!("nothing declares `{}`, so it is taken to be a size", word.spelling);
                self.warnings.push(Diagnostic::note(word.span, message));
                let size = self.declare(
                    &word.spelling,
                    Life::Parameter,
                    Scalar::I32,
                    Vec::new(),
                    Vec::new(),
                    word.span,
                );
                size.place.into_iter().for_each(|id| self.builder.foresee(id, Some(IntegerUse::Size), true));
                self.scopes[self.at].entities.insert(word.key, Ok(Entity::Data(size)));
            }
        }
        Ok(())
    }
}
