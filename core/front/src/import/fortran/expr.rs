//! Expressions: literals, elements, sections and constructors, and reading and writing what they name.

use base::{Name, Result, Span, budget};
use ir::kernel::{BinaryOp, Expr, NumberClass, Scalar, UnaryOp};

use super::FortranReader;
use super::loops::Foresight;
use super::operators::{negated, not};
use super::parse::too_much;
use super::passing::settled;
use super::scope::Entity;
use super::syntax::{Class, Form, Node, Word};
use super::value::{Axis, CHARACTER, Value, cast, conforming, minus, plus, position, times};
use crate::import::words::refuse;

/// The most elements in a constant array.
pub const MAX_TABLE: usize = 8192;

impl FortranReader<'_> {
    pub(super) fn value(&mut self, node: &Node) -> Result<Value> {
        let named = self.named(node)?;
        self.read(&named, node.span)
    }

    /// A variable, or a part of one, is not read yet.
    pub(super) fn named(&mut self, node: &Node) -> Result<Value> {
        self.descend(node.span)?;
        let value = self.evaluate(node)?;
        self.depth -= 1;
        Ok(Value { expr: value.expr.at(node.span), ..value })
    }

    fn evaluate(&mut self, node: &Node) -> Result<Value> {
        match (node.form, &node.parts[..]) {
            (Form::Number(digits), kind) => self.number(&digits, kind.first(), node.span),
            (Form::Logical(truth), _) => Ok(Value::truth(truth)),
            (Form::Letters(letter, true), _) => Ok(Value::whole(letter.into(), CHARACTER)),
            (Form::Name(word), _) => self.variable(word),
            (Form::Apply(word), _) => self.apply(word, node),
            (Form::Binary(op), [left, right]) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let axes = conforming(&[&left, &right], node.span)?;
                Ok(self.binary(op, &left, &right, node.span)?.with_axes(axes))
            }
            (Form::Group, [inner]) => self.value(inner),
            (Form::List, items) => self.constructor(items, node.span),
            _ => self.rarer(node),
        }
    }

    fn rarer(&mut self, node: &Node) -> Result<Value> {
        match (node.form, &node.parts[..]) {
            (Form::Unary(op), [operand]) => match (op, self.value(operand)?) {
                (UnaryOp::Not, it) if it.dtype == Scalar::Bool => Ok(not(&it).with_axes(it.axes)),
                (UnaryOp::Neg, it) if it.is_number() => Ok(negated(&it).with_axes(it.axes)),
                _ => refuse(node.span, "this operator takes a value of another type"),
            },
            (Form::Group, [real, imaginary]) => {
                let (real, imaginary) = (self.scalar(real)?, self.scalar(imaginary)?);
                let is_double = [real.dtype, imaginary.dtype].contains(&Scalar::F64);
                Ok(Value::complex(&real, &imaginary, Scalar::C64.with_precision(is_double)))
            }
            (Form::Letters(..), _) => refuse(node.span, "a kernel has single characters, and no strings"),
            _ => refuse(node.span, "this is not understood as a value"),
        }
    }

    pub(super) fn scalar(&mut self, node: &Node) -> Result<Value> {
        let value = self.value(node)?;
        if value.axes.is_empty() {
            Ok(value)
        } else {
            refuse(node.span, "this must be a scalar, and is an array")
        }
    }

    /// A scalar integer, as a function of counters and sizes if it is one.
    pub(super) fn integer(&mut self, node: &Node) -> Result<Expr> {
        match self.scalar(node)? {
            value if value.is_integer() && value.is_literal() && value.index.is_none() => {
                refuse(node.span, "a bound must fit in 32 bits")
            }
            value if value.is_integer() => Ok(value.index.unwrap_or(value.expr).at(node.span)),
            _ => refuse(node.span, "this must be an integer"),
        }
    }

    pub(super) fn constant(&mut self, node: &Node) -> Result<i64> {
        self.integer(node)?.as_int().map_or_else(|| refuse(node.span, "this must be a constant"), Ok)
    }

    pub(super) fn logical(&mut self, node: &Node) -> Result<Value> {
        let value = self.value(node)?;
        if value.dtype == Scalar::Bool {
            Ok(value)
        } else {
            refuse(node.span, "this must be a logical value")
        }
    }

    /// gfortran's kinds count the bytes of a number, or of one part of it.
    pub(super) fn of_kind(&mut self, class: Class, kind: i64, span: Span) -> Result<Scalar> {
        let dtype = match (class, kind) {
            (Class::Integer, 1..=8) => Scalar::of(NumberClass::Signed, kind as usize),
            (Class::Real, 4 | 8) => Some(Scalar::F32.with_precision(kind == 8)),
            (Class::Complex, 4 | 8) => Some(Scalar::C64.with_precision(kind == 8)),
            (Class::Logical, _) => Some(Scalar::Bool),
            (Class::Character, 1) => Some(CHARACTER),
            (Class::Character, _) => return refuse(span, "a kernel has single characters, and no strings"),
            (Class::Derived, _) => return refuse(span, "a kernel has no derived types; pass the components"),
            _ => None,
        };
        dtype.map_or_else(|| refuse(span, format!("a kernel has no numbers of kind {kind}")), Ok)
    }

    fn number(&mut self, digits: &str, kind: Option<&Node>, span: Span) -> Result<Value> {
        let class = if digits.contains(['.', 'e', 'd']) { Class::Real } else { Class::Integer };
        let kind = kind.map_or(Ok(if digits.contains('d') { 8 } else { 4 }), |kind| self.constant(kind))?;
        let (dtype, digits) = (self.of_kind(class, kind, span)?, digits.replace('d', "e"));
        let real = |value: f64| value.is_finite().then(|| Value::real(value, dtype));
        let value = match dtype {
            Scalar::F32 => digits.parse::<f32>().ok().map(f64::from).and_then(real),
            Scalar::F64 => digits.parse().ok().and_then(real),
            _ => digits
                .parse::<i64>()
                .ok()
                .filter(|it| dtype.holds((*it).into()))
                .map(|it| Value::whole(it, dtype)),
        };
        value.map_or_else(|| refuse(span, "this number is too large for its kind"), Ok)
    }

    pub(super) fn variable(&mut self, word: Word) -> Result<Value> {
        match self.look_up(word)? {
            Entity::Data(value) => Ok(value),
            _ => refuse(word.span, format!("`{}` is a routine, and no variable", word.spelling)),
        }
    }

    /// The element or the section of `array` that `node` names.
    pub(super) fn select(&mut self, array: &Value, node: &Node) -> Result<Value> {
        if node.parts.len() != array.axes.len() {
            let count = array.axes.len();
            return refuse(
                node.span,
                format!("this array takes {count} subscript{}", if count == 1 { "" } else { "s" }),
            );
        }
        let is_section = node.parts.iter().any(|part| matches!(part.form, Form::Range));
        let (mut positions, mut axes) = (Vec::new(), Vec::new());
        for (part, axis) in node.parts.iter().zip(&array.axes) {
            let along = position(axes.len());
            let subscript = if let (Form::Range, [first, last, step]) = (part.form, &part.parts[..]) {
                let first = first.given().map_or(Ok(axis.lower.clone()), |it| self.steady(it, "first"))?;
                let last = match last.given() {
                    Some(last) => self.steady(last, "last")?,
                    None => plus(&plus(&axis.length(part.span)?, &axis.lower), &Expr::int(-1)),
                };
                let step = step.given().map_or(Ok(Expr::int(1)), |it| self.steady(it, "step"))?;
                axes.push(Axis::of(self.trips(&first, &last, &step, part.span)?));
                plus(&times(&step, &along), &first)
            } else {
                let value = self.value(part)?;
                match &value.axes[..] {
                    _ if !value.is_integer() => return refuse(part.span, "a subscript must be an integer"),
                    [] if is_section => self.steadied(value.index.unwrap_or(value.expr), "at", part.span)?,
                    [] => value.index.unwrap_or(value.expr),
                    [only] => {
                        axes.push(Axis::of(only.length(part.span)?));
                        value.at(&[along]).expr
                    }
                    _ => return refuse(part.span, "an array of subscripts must have one axis"),
                }
            };
            positions.push(minus(&subscript, &axis.lower).at(part.span));
        }
        Ok(self.looked_up(array.at(&positions)).with_axes(axes))
    }

    /// The literal, if it is an element of a table at a constant place.
    pub(super) fn looked_up(&self, value: Value) -> Value {
        let entry = |(name, at): (&Name, &[Expr])| {
            self.tables.get(name)?.get(usize::try_from(at.first()?.as_int()?).ok()?)
        };
        value.expr.as_element().and_then(entry).cloned().unwrap_or(value)
    }

    /// An integer that keeps the value which it has here, whatever is stored later.
    pub(super) fn steady(&mut self, node: &Node, spelling: &str) -> Result<Expr> {
        let integer = self.integer(node)?;
        self.steadied(integer, spelling, node.span)
    }

    pub(super) fn steadied(&mut self, integer: Expr, spelling: &str, span: Span) -> Result<Expr> {
        if self.builder.is_index(&integer) { Ok(integer) } else { self.hold(integer, spelling, span) }
    }

    pub(super) fn hold(&mut self, integer: Expr, spelling: &str, span: Span) -> Result<Expr> {
        self.may_compute(span)?;
        let held = self.builder.hold(spelling, integer, span)?;
        self.held.extend(held.as_var());
        Ok(held)
    }

    pub(super) fn read(&mut self, value: &Value, span: Span) -> Result<Value> {
        let Some(id) = value.place else { return Ok(value.clone()) };
        if let Some((_, count)) = self.counters.iter().rfind(|(counter, _)| *counter == id) {
            return Ok(count.clone());
        }
        if self.unset.contains(&id) {
            let message =
                format!("`{}` is no argument, and nothing gives it a value", self.builder.spelling(id));
            return refuse(span, &message);
        }
        let source = self.snapshot.filter(|(original, _)| *original == id).map_or(id, |(_, copy)| copy);
        let loaded = self.builder.load(source, settled(&self.builder, value.subscripts()), span)?;
        let index = self.builder.value_of(id).filter(|_| value.subscripts().is_empty());
        // A size is an int32 in the script, whatever its kind.
        let expr = if index.as_ref() == Some(&loaded) { cast(value.dtype, loaded) } else { loaded };
        Ok(Value::known(expr, value.dtype, index).with_axes(value.axes.clone()))
    }

    /// Assigns to a scalar or to one element.
    pub(super) fn store(&mut self, target: &Value, value: &Value, span: Span) -> Result<()> {
        let Some(id) = target.place else {
            return refuse(target.expr.span.or(span), "this is no variable, so it cannot be set");
        };
        if value.dtype != target.dtype && !(value.is_number() && target.is_number()) {
            return refuse(span, "only numbers are converted to another type");
        }
        let is_unforeseen = |it: &Foresight| Some(id) <= it.latest && !it.written.contains(&id);
        if self.counters.iter().any(|(counter, _)| *counter == id) {
            return refuse(span, "this sets the counter of a loop around it");
        } else if target.is_integer()
            && target.subscripts().is_empty()
            && self.loops.iter().any(is_unforeseen)
        {
            return refuse(span, "this sets an integer that a loop around it knows by another name");
        }
        // A variable that threads share keeps every store, so that a race on it is seen.
        if self.team.shares(id) {
            self.builder.keep(id);
        }
        let converted = value.to(target.dtype);
        let is_plain = value.dtype == Scalar::I32 && !target.is_integer() && !value.is_literal();
        let stored = if is_plain { value.expr.clone() } else { converted.expr };
        self.builder.store(id, settled(&self.builder, target.subscripts()), stored, converted.index, span)
    }

    fn constructor(&mut self, items: &[Node], span: Span) -> Result<Value> {
        if let [only @ Node { form: Form::Implied, parts, .. }] = items
            && let [_, first, last, _, item] = &parts[..]
            && (self.integer(first)?.as_int().is_none() || self.integer(last)?.as_int().is_none())
        {
            return self.generated(only, item);
        }
        let mut elements = Vec::new();
        self.each_item(items, &mut |this, item| {
            let value = this.value(item)?;
            for at in constant_positions(&value.axes, item.span)? {
                elements.push(this.looked_up(value.at(&at)));
            }
            if elements.len() > MAX_TABLE { Err(too_much(span, MAX_TABLE, "elements")) } else { Ok(()) }
        })?;
        self.array_of(elements, span)
    }

    /// Visits the items of a list, with its implied loops unrolled.
    pub(super) fn each_item(
        &mut self,
        items: &[Node],
        visit: &mut dyn FnMut(&mut Self, &Node) -> Result<()>,
    ) -> Result<()> {
        for item in items {
            let (Form::Implied, [counter, first, last, step, inner @ ..]) = (item.form, &item.parts[..])
            else {
                visit(self, item)?;
                continue;
            };
            let (first, last) = (self.constant(first)?, self.constant(last)?);
            let step = step.given().map_or(Ok(1), |step| self.constant(step))?;
            let trips = self.trips(&Expr::int(first), &Expr::int(last), &Expr::int(step), item.span)?;
            for trip in 0..trips.as_int().unwrap_or(0) {
                budget::spend(1000);
                budget::check()?;
                let count = Value::whole(first.wrapping_add(trip.wrapping_mul(step)), Scalar::I32);
                self.naming(vec![(counter.word(), count)], &mut |this| this.each_item(inner, visit))?;
            }
        }
        Ok(())
    }

    /// `[(item, i = first, last, step)]`, for any number of elements.
    fn generated(&mut self, implied: &Node, item: &Node) -> Result<Value> {
        let (parts, span) = (&implied.parts, implied.span);
        let (first, last) = (self.steady(&parts[1], "first")?, self.steady(&parts[2], "last")?);
        let step = parts[3].given().map_or(Ok(Expr::int(1)), |step| self.steady(step, "step"))?;
        let (axes, mut array) = (vec![Axis::of(self.trips(&first, &last, &step, span)?)], None::<Value>);
        self.sweep(&axes, span, &mut |this, at| {
            let count = Value::of_index(plus(&times(&step, &at[0]), &first));
            this.naming(vec![(parts[0].word(), count)], &mut |this| {
                let element = this.scalar(item)?;
                let target = array.insert(this.temporary("items", element.dtype, &axes, span)?).at(at);
                this.store(&target, &element, span)
            })
        })?;
        array.map_or_else(|| refuse(span, "this has no elements"), |array| self.read(&array, span))
    }

    /// A table if all are literals, and else a temporary.
    pub(super) fn array_of(&mut self, elements: Vec<Value>, span: Span) -> Result<Value> {
        let axes = vec![Axis::of(Expr::int(elements.len() as i64))];
        let Some(dtype) = elements.first().map(|first| first.dtype) else {
            return refuse(span, "this has no elements");
        };
        if elements.iter().any(|element| element.dtype != dtype) {
            return refuse(span, "the elements of an array must have one type and kind");
        }
        if elements.iter().all(Value::is_literal) {
            let id = self.builder.declare_table(
                &self.defining,
                dtype,
                elements.iter().map(|it| it.expr.clone()).collect(),
                span,
            );
            let element = self.builder.load(id, vec![position(0)], span)?;
            self.tables.extend(element.variable().map(|name| (*name, elements)));
            return Ok(Value::data(element, dtype).with_axes(axes));
        }
        let array = self.temporary("items", dtype, &axes, span)?;
        for (at, element) in (0..).zip(&elements) {
            self.store(&array.at(&[Expr::int(at)]), element, span)?;
        }
        self.read(&array, span)
    }

    /// How often a counter is stepped. For never, that may be negative.
    pub(super) fn trips(&mut self, first: &Expr, last: &Expr, step: &Expr, span: Span) -> Result<Expr> {
        let (distance, stride) = match step.as_int() {
            Some(0) => return refuse(span, "a step cannot be zero"),
            Some(down @ ..0) => (minus(first, last), Expr::int(down.unsigned_abs())),
            _ => (minus(last, first), step.clone()),
        };
        let whole = plus(&distance, &stride);
        Ok(if stride.as_int() == Some(1) {
            whole
        } else {
            Expr::binary(BinaryOp::FloorDiv, whole, stride).simplified()
        })
    }
}

/// Every place in an array of constant shape, in the order of its elements.
pub fn constant_positions(axes: &[Axis], span: Span) -> Result<Vec<Vec<Expr>>> {
    let mut all = vec![Vec::new()];
    for axis in axes {
        let Some(extent) = axis.length(span)?.as_int() else {
            return refuse(span, "this must have a constant shape");
        };
        if (all.len() as i64).saturating_mul(extent) > MAX_TABLE as i64 || extent > MAX_TABLE as i64 {
            return Err(too_much(span, MAX_TABLE, "elements"));
        }
        all = (0..extent)
            .flat_map(|at| all.iter().map(move |it| [&it[..], &[Expr::int(at)]].concat()))
            .collect();
    }
    Ok(all)
}
