//! The values that declarations and `data` give.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Scalar};

use super::FortranReader;
use super::expr::{MAX_TABLE, constant_positions};
use super::parse::too_much;
use super::passing::reshaped;
use super::syntax::{Declared, Form, Node, UnitKind};
use super::value::{Axis, Value, conforming, minus, plus, times};
use crate::import::words::refuse;

impl FortranReader<'_> {
    /// A main program starts with the initial values of all that it shares, and of its own variables.
    pub(super) fn initialise(&mut self) -> Result<()> {
        let (file, root) = (self.file, self.root);
        for (at, unit) in
            file.units.iter().enumerate().filter(|(at, _)| *at != root && !file.units[root].is_routine())
        {
            let is_shared =
                |it: &&Declared| it.common.is_some() || unit.kind == UnitKind::Module && !it.is("parameter");
            for declared in unit.declared.values().filter(is_shared).filter(|it| unit.initialises(it)) {
                let scope = self.outer_scope(at);
                if !self.scopes[scope].entities.contains_key(&declared.word.key) {
                    // One that is not understood is refused where it is used, but a common block has other names there.
                    self.make(scope, declared)
                        .err()
                        .filter(|_| declared.common.is_some())
                        .map_or(Ok(()), Err)?;
                }
            }
        }
        std::mem::take(&mut self.initials)
            .into_iter()
            .try_for_each(|(variable, value, span)| self.assign(&variable, value, None, span))
    }

    /// What a main program reads or draws at random, before it has set that in any way, is an input.
    pub(super) fn input(&mut self, nodes: &[Node], span: Span) -> Result<()> {
        for node in nodes {
            let id = self.named(node)?.place.filter(|_| node.parts.is_empty() && !self.unit().is_routine());
            if id.is_none_or(|id| {
                self.builder.is_ever_set(id) || self.builder.is_nested() || !self.inputs.insert(id)
            }) {
                return refuse(
                    span,
                    "a kernel reads no files and draws no numbers; make the data an argument",
                );
            }
        }
        self.warn_of(Diagnostic::note(span, "what this would fill is an input of the kernel"));
        Ok(())
    }

    /// From its declaration, or from `data`, which leaves zeros in the elements that it does not name.
    pub(super) fn initial_value(
        &mut self,
        declared: &Declared,
        dtype: Scalar,
        axes: &[Axis],
    ) -> Result<Option<Value>> {
        let (key, span) = (declared.word.key, declared.word.span);
        if let Some(node) = &declared.value {
            let value = self.value(node)?;
            let is_implied = axes.iter().any(|axis| axis.extent.is_none()) && axes.len() == value.axes.len();
            let extent = |(axis, own): (&Axis, &Axis)| Axis { extent: own.extent.clone(), ..axis.clone() };
            let axes =
                if is_implied { axes.iter().zip(&value.axes).map(extent).collect() } else { axes.to_vec() };
            let converted = converted(&value, dtype, node.span)?.with_axes(axes);
            let is_alike = conforming(&[&converted, &value], node.span)?.len() == converted.axes.len();
            return if is_alike {
                Ok(Some(converted))
            } else {
                refuse(node.span, "this must be a scalar, and is an array")
            };
        }
        let mut lists = self
            .unit()
            .data
            .iter()
            .filter(|(objects, _)| objects.iter().any(|it| it.mentions(key)))
            .peekable();
        if lists.peek().is_none() {
            return Ok(None);
        }
        let zero =
            if dtype == Scalar::Bool { Value::truth(false) } else { Value::whole(0, Scalar::I32).to(dtype) };
        let (mut elements, mut is_named) = (vec![zero; constant_positions(axes, span)?.len()], false);
        for (objects, values) in lists.filter(|(objects, _)| objects.iter().any(|it| sets(it, key))) {
            let mut values = self.data_values(values)?.into_iter();
            self.each_item(objects, &mut |this, object| {
                for at in this.offsets(object)? {
                    let Some(node) = values.next() else {
                        return refuse(object.span, "`data` has too few values for this");
                    };
                    if object.word().is_some_and(|word| word.key == key) {
                        let Some(element) = elements.get_mut(at) else {
                            return refuse(object.span, "this is outside the array");
                        };
                        (*element, is_named) = (converted(&this.scalar(node)?, dtype, node.span)?, true);
                    }
                }
                Ok(())
            })?;
        }
        match axes {
            _ if !is_named => Ok(None),
            [] => Ok(elements.pop()),
            _ => Ok(Some(reshaped(&self.array_of(elements, span)?, None, axes.to_vec(), span)?)),
        }
    }

    fn data_values<'n>(&mut self, values: &'n [Node]) -> Result<Vec<&'n Node>> {
        let mut all = Vec::new();
        for node in values {
            let (count, value) = match (node.form, &node.parts[..]) {
                (Form::List, [count, value]) => (self.constant(count)?.max(0) as u64, value),
                _ => (1, node),
            };
            if count > (MAX_TABLE - all.len()) as u64 {
                return Err(too_much(node.span, MAX_TABLE, "elements"));
            }
            all.resize(all.len() + count as usize, value);
        }
        Ok(all)
    }

    /// Of the elements that an object of `data` names, in its array.
    fn offsets(&mut self, object: &Node) -> Result<std::ops::Range<usize>> {
        let declared = object.word().and_then(|word| self.unit().declared.get(&word.key));
        let axes = declared.map_or(Ok(Vec::new()), |declared| self.axes(declared, &declared.axes, None))?;
        if object.parts.is_empty() {
            return Ok(0..constant_positions(&axes, object.span)?.len());
        }
        let mut offset = Expr::int(0);
        for (subscript, axis) in object.parts.iter().zip(&axes).rev() {
            let along = minus(&Expr::int(self.constant(subscript)?), &axis.lower);
            offset = plus(&times(&offset, &axis.length(object.span)?), &along);
        }
        match offset
            .as_int()
            .and_then(|it| usize::try_from(it).ok())
            .filter(|_| axes.len() == object.parts.len())
        {
            Some(offset) => Ok(offset..offset.saturating_add(1)),
            None => refuse(object.span, "this is outside the array"),
        }
    }
}

/// Whether an object of `data` gives this name a value.
fn sets(object: &Node, key: Name) -> bool {
    match object.form {
        Form::Implied => object.parts[4..].iter().any(|inner| sets(inner, key)),
        _ => object.word().is_some_and(|word| word.key == key),
    }
}

fn converted(value: &Value, dtype: Scalar, span: Span) -> Result<Value> {
    match value.dtype == dtype || value.is_number() && Value::whole(0, dtype).is_number() {
        true => Ok(value.to(dtype)),
        false => refuse(span, "only numbers are converted to another type"),
    }
}
