//! The intrinsic functions of whole arrays. A reduction becomes loops that take the elements in their order.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::FortranReader;
use super::expr::constant_positions;
use super::intrinsics::{extreme, inquiry, math};
use super::operators::{arithmetic, choose, compare, connect, negated, not};
use super::passing::reshaped;
use super::syntax::{Class, Form, Node};
use super::value::{Axis, Value, conforming, minus, plus, position};
use crate::import::words::{is_listed, refuse};

const REDUCTIONS: &str = "sum product maxval minval maxloc minloc count any all";

impl FortranReader<'_> {
    /// `None` if none has this name.
    pub(super) fn array_intrinsic(&mut self, name: &str, node: &Node) -> Result<Option<Value>> {
        Ok(Some(match name {
            "size" | "shape" | "lbound" | "ubound" => self.bounds(name, node)?,
            "norm2" => {
                let [array] = self.arguments(node, ["x"])?;
                let array = self.array(array, node.span)?;
                let squares =
                    arithmetic(BinaryOp::Mul, &array, &array).with_axes(conforming(&[&array], node.span)?);
                math("sqrt", &[self.reduce("sum", &squares, None, None, node.span)?])
            }
            "dot_product" | "matmul" => self.product(name, node)?,
            "transpose" | "spread" | "reshape" | "cshift" | "eoshift" => self.rearranged(name, node)?,
            _ if is_listed(REDUCTIONS, name) => self.reduction(name, node)?,
            _ => return Ok(None),
        }))
    }

    fn array(&mut self, node: Option<&Node>, span: Span) -> Result<Value> {
        match node.map(|node| self.value(node)).transpose()? {
            Some(array) if !array.axes.is_empty() => Ok(array),
            _ => refuse(node.map_or(span, |node| node.span), "an array is needed here"),
        }
    }

    /// `dim`, counted from 0.
    fn axis(&mut self, dim: &Node, rank: usize) -> Result<usize> {
        let dim = (self.constant(dim)?, dim.span);
        if (1..=rank as i64).contains(&dim.0) {
            Ok(dim.0 as usize - 1)
        } else {
            refuse(dim.1, "the array has no such axis")
        }
    }

    fn bounds(&mut self, name: &str, node: &Node) -> Result<Value> {
        let [array, dim, kind] =
            self.arguments(node, ["array", if name == "shape" { "" } else { "dim" }, "kind"])?;
        let is_whole = array.is_some_and(|it| matches!(it.form, Form::Name(_)));
        let mut axes = array.map(|it| self.named(it)).transpose()?.map_or(Vec::new(), |it| it.axes);
        if let Some(dim) = dim {
            axes = vec![axes.remove(self.axis(dim, axes.len())?)];
        }
        let kind = kind.map_or(Ok(4), |kind| self.constant(kind))?;
        let (dtype, mut all) = (self.of_kind(Class::Integer, kind, node.span)?, Vec::new());
        for axis in &axes {
            let lower = Value::of_index(if is_whole { axis.lower.clone() } else { Expr::int(1) });
            if name == "lbound" && axis.extent.is_none() {
                all.push(lower.to(dtype));
                continue;
            }
            // The bounds of an empty axis are 1 and 0, whatever it is declared with.
            let (extent, zero) = (axis.length(node.span)?, Value::whole(0, Scalar::I32));
            let is_plain = lower.expr.as_int() == Some(1) || name.starts_with('s');
            let is_filled = !is_plain && self.builder.is_natural(&minus(&extent, &Expr::int(1)));
            let count = match self.builder.is_natural(&extent) {
                true => Value::of_index(extent),
                false => extreme("maximum", &zero, &Value::of_index(extent)),
            };
            let has_any = if is_filled { Value::truth(true) } else { compare(BinaryOp::Gt, &count, &zero) };
            let upper = Value::of_index(plus(&plus(&axis.length(node.span)?, &lower.expr), &Expr::int(-1)));
            let bound = match name {
                "lbound" if is_plain => lower,
                "lbound" => choose(&has_any, &lower, &Value::whole(1, Scalar::I32)),
                _ if is_plain => count,
                _ => choose(&has_any, &upper, &zero),
            };
            all.push(bound.to(dtype));
        }
        match all.split_first() {
            Some((first, rest)) if name == "size" || dim.is_some() => {
                Ok(rest.iter().fold(first.clone(), |a, b| arithmetic(BinaryOp::Mul, &a, b)))
            }
            Some(_) => self.array_of(all, node.span),
            None => refuse(node.span, "an array is needed here"),
        }
    }

    fn reduction(&mut self, name: &str, node: &Node) -> Result<Value> {
        let (span, takes_truth) = (node.span, is_listed("count any all", name));
        let names = if takes_truth { ["mask", "dim", ""] } else { ["array", "dim", "mask"] };
        let [array, second, third] = self.arguments(node, names)?;
        let (array, mut dim, mut mask) = (self.array(array, span)?, None, None);
        for node in [second, third].into_iter().flatten() {
            match self.value(node)? {
                value if value.dtype == Scalar::Bool => mask = Some(value),
                _ => dim = Some(self.axis(node, array.axes.len())?),
            }
        }
        let is_ordered = name.starts_with('m');
        if (array.dtype == Scalar::Bool) != takes_truth
            || is_ordered && inquiry("huge", array.dtype).is_none()
            || is_ordered && array.dtype.is_complex()
        {
            return refuse(span, format!("`{name}` takes an array of another type"));
        }
        let array = array.clone().with_axes(conforming(&[&array, mask.as_ref().unwrap_or(&array)], span)?);
        if name.ends_with("loc") {
            self.locate(name, &array, dim, mask, span)
        } else {
            self.reduce(name, &array, dim, mask, span)
        }
    }

    fn reduce(
        &mut self,
        name: &str,
        array: &Value,
        dim: Option<usize>,
        mask: Option<Value>,
        span: Span,
    ) -> Result<Value> {
        let whole = |value| Value::whole(value, Scalar::I32);
        let huge = inquiry("huge", array.dtype).unwrap_or(whole(0));
        let start = match name {
            "any" | "all" => Value::truth(name == "all"),
            "count" => whole(0),
            "minval" => huge,
            "maxval" if huge.is_integer() => {
                arithmetic(BinaryOp::Sub, &negated(&huge), &whole(1).to(huge.dtype))
            }
            "maxval" => negated(&huge),
            _ => whole((name == "product").into()).to(array.dtype),
        };
        let combine = |total: &Value, element: &Value| match name {
            "any" | "all" => {
                connect(if name == "all" { BinaryOp::And } else { BinaryOp::Or }, total, element)
            }
            "count" => arithmetic(BinaryOp::Add, total, &choose(element, &whole(1), &whole(0))),
            "minval" | "maxval" => {
                extreme(if name == "minval" { "minimum" } else { "maximum" }, total, element)
            }
            _ => arithmetic(if name == "sum" { BinaryOp::Add } else { BinaryOp::Mul }, total, element),
        };
        let (kept, swept) = parted(array, dim);
        let result = self.temporary("total", start.dtype, &kept, span)?;
        self.sweep(&kept, span, &mut |this, outer| {
            let total = result.at(outer);
            this.start(&total, &start, span)?;
            this.sweep(&swept, span, &mut |this, inner| {
                let at = joined(outer, inner, dim);
                this.when(mask.as_ref().map(|mask| mask.at(&at)), span, &mut |this| {
                    let new = combine(&this.read(&total, span)?, &array.at(&at));
                    this.store(&total, &new, span)
                })
            })
        })?;
        self.read(&result, span)
    }

    /// Sets a variable that the loops which follow will change.
    fn start(&mut self, variable: &Value, value: &Value, span: Span) -> Result<()> {
        self.store(variable, value, span)?;
        variable.place.into_iter().for_each(|id| self.builder.forget(id));
        Ok(())
    }

    /// The place of the first extreme element, or 0 if there is none.
    fn locate(
        &mut self,
        name: &str,
        array: &Value,
        dim: Option<usize>,
        mask: Option<Value>,
        span: Span,
    ) -> Result<Value> {
        let ((kept, swept), zero) = (parted(array, dim), Value::whole(0, Scalar::I32));
        let shape = if dim.is_some() { kept.clone() } else { vec![Axis::of(Expr::int(swept.len() as i64))] };
        let (result, best) = (
            self.temporary("place", Scalar::I32, &shape, span)?,
            self.temporary("best", array.dtype, &[], span)?,
        );
        self.sweep(&kept, span, &mut |this, outer| {
            let place = |axis: usize| {
                if dim.is_some() { result.at(outer) } else { result.at(&[Expr::int(axis as i64)]) }
            };
            (0..swept.len()).try_for_each(|axis| this.start(&place(axis), &zero, span))?;
            this.start(&best, &zero, span)?;
            this.sweep(&swept, span, &mut |this, inner| {
                let (at, op) =
                    (joined(outer, inner, dim), if name == "maxloc" { BinaryOp::Gt } else { BinaryOp::Lt });
                let is_first = compare(BinaryOp::Eq, &this.read(&place(0), span)?, &zero);
                let wins =
                    connect(BinaryOp::Or, &is_first, &compare(op, &array.at(&at), &this.read(&best, span)?));
                let wins = mask.iter().fold(wins, |wins, mask| connect(BinaryOp::And, &mask.at(&at), &wins));
                this.when(Some(wins), span, &mut |this| {
                    let counted = |axis: usize| Value::of_index(plus(&inner[axis], &Expr::int(1)));
                    (0..inner.len()).try_for_each(|axis| this.store(&place(axis), &counted(axis), span))?;
                    this.store(&best, &array.at(&at), span)
                })
            })
        })?;
        self.read(&result, span)
    }

    /// A sum along the last axis of the first array and the first of the second.
    fn product(&mut self, name: &str, node: &Node) -> Result<Value> {
        let (is_dot, span) = (name == "dot_product", node.span);
        let [left, right] =
            self.arguments(node, if is_dot { ["vector_a", "vector_b"] } else { ["matrix_a", "matrix_b"] })?;
        let (mut left, right) = (self.array(left, span)?, self.array(right, span)?);
        let (inner, ranks) = (left.axes.len() - 1, [left.axes.len(), right.axes.len()]);
        if (ranks == [1, 1]) != is_dot
            || ranks.iter().any(|rank| *rank > 2)
            || !left.is_number()
            || !right.is_number()
        {
            return refuse(span, format!("`{name}` takes arrays of other types or shapes"));
        }
        let along = |axis: &Axis| Value::truth(true).with_axes(vec![axis.clone()]);
        conforming(&[&along(&left.axes[inner]), &along(&right.axes[0])], span)?;
        let axes = [&left.axes[..], &right.axes[1..]].concat();
        if is_dot && left.dtype.is_complex() {
            left = math("conj", &[left]);
        }
        let terms = arithmetic(BinaryOp::Mul, &left, &right.at(&[position(inner), position(inner + 1)]));
        self.reduce("sum", &terms.with_axes(axes), Some(inner), None, span)
    }

    fn rearranged(&mut self, name: &str, node: &Node) -> Result<Value> {
        let names = match name {
            "transpose" => ["matrix", "", "", ""],
            "spread" => ["source", "dim", "ncopies", ""],
            "reshape" => ["source", "shape", "", ""],
            "cshift" => ["array", "shift", "dim", ""],
            _ => ["array", "shift", "boundary", "dim"],
        };
        let ([first, second, third, fourth], span) = (self.arguments(node, names)?, node.span);
        let array = match first {
            Some(source) if name == "spread" => self.value(source)?,
            _ => self.array(first, span)?,
        };
        let mut axes = conforming(&[&array], span)?;
        let mut at: Vec<Expr> = (0..axes.len()).map(position).collect();
        match (name, second, third) {
            ("transpose", ..) if axes.len() == 2 => (axes.reverse(), at.reverse()).0,
            ("spread", Some(dim), Some(copies)) if axes.len() < 15 => {
                let dim = self.axis(dim, axes.len() + 1)?;
                axes.insert(dim, Axis::of(self.steady(copies, "copies")?));
                at = (0..axes.len()).filter(|axis| *axis != dim).map(position).collect();
            }
            ("reshape", Some(shape), _) => return reshaped(&array, None, self.extents(shape)?, span),
            ("cshift" | "eoshift", Some(shift), _) => {
                let dim = if name == "cshift" { third } else { fourth }
                    .map_or(Ok(0), |dim| self.axis(dim, axes.len()))?;
                let (moved, extent) =
                    (plus(&at[dim], &self.steady(shift, "shift")?), axes[dim].length(span)?);
                if name == "eoshift" {
                    let test = |op, bound| Value::data(Expr::binary(op, moved.clone(), bound), Scalar::Bool);
                    let is_inside = connect(
                        BinaryOp::And,
                        &test(BinaryOp::Ge, Expr::int(0)),
                        &test(BinaryOp::Lt, extent),
                    );
                    let blank = if array.is_number() {
                        Value::whole(0, Scalar::I32)
                    } else {
                        not(&Value::truth(true))
                    };
                    let boundary = third.map_or(Ok(blank), |it| self.scalar(it))?.to(array.dtype);
                    at[dim] = moved;
                    return Ok(choose(&is_inside, &array.at(&at), &boundary).with_axes(axes));
                }
                at[dim] = Expr::binary(BinaryOp::Mod, moved, extent);
            }
            _ => return refuse(span, format!("`{name}` takes other arguments")),
        }
        Ok(array.at(&at).with_axes(axes))
    }

    /// The axes that the `shape` of `reshape` lists.
    fn extents(&mut self, shape: &Node) -> Result<Vec<Axis>> {
        let mut axes = Vec::new();
        match (shape.form, &shape.parts[..]) {
            (Form::Apply(word), [array]) if word.key == *"shape" => {
                axes = conforming(&[&self.named(array)?], shape.span)?
            }
            (Form::List, items) => {
                items.iter().try_for_each(|it| self.steady(it, "extent").map(|it| axes.push(Axis::of(it))))?
            }
            _ => {
                let extents = self.array(Some(shape), shape.span)?;
                for at in constant_positions(&extents.axes, shape.span)? {
                    let extent = self.looked_up(extents.at(&at)).to(Scalar::I32).expr;
                    axes.push(Axis::of(self.steadied(extent, "extent", shape.span)?));
                }
            }
        }
        if (1..16).contains(&axes.len()) {
            Ok(axes)
        } else {
            refuse(shape.span, "a shape has from 1 to 15 extents")
        }
    }
}

/// The axes that a reduction keeps, and those that it sweeps.
fn parted(array: &Value, dim: Option<usize>) -> (Vec<Axis>, Vec<Axis>) {
    let mut kept = array.axes.clone();
    let swept = kept.drain(dim.map_or(0..array.axes.len(), |dim| dim..dim + 1)).collect();
    (kept, swept)
}

fn joined(outer: &[Expr], inner: &[Expr], dim: Option<usize>) -> Vec<Expr> {
    let (before, after) = outer.split_at(dim.unwrap_or(0));
    [before, inner, after].concat()
}
