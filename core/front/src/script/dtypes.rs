//! The ways in which numpy and PyOpenCL name a type.

use std::sync::Arc;

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Dtype, Field, Scalar, Struct};

use super::Value;
use super::arguments::Arguments;
use super::array::NumpyArray;
use super::behaviour::Behaviour;
use super::budget::limit;
use super::value::{Kind, unevaluated};
use crate::python::ast::Number;

/// The most bytes in a struct.
const MAX_STRUCT_BYTES: usize = 4096;
/// The deepest nesting of structs.
const MAX_STRUCT_DEPTH: usize = 4;

pub fn read(value: &Value) -> Result<Dtype> {
    match &value.kind {
        Kind::Dtype(dtype) => Ok(dtype.clone()),
        Kind::Path(builtin) if matches!(builtin.as_str(), "bool" | "int" | "float" | "complex") => {
            Scalar::from_numpy(builtin).map(Dtype::from).ok_or_else(|| value.expected("a dtype"))
        }
        Kind::String(text) => Dtype::parse(text.as_str(), text.span()),
        _ => Err(value.expected("a dtype such as `np.float32`")),
    }
}

/// `cl.cltypes.vec_types[dtype, lanes]`.
pub fn vector_of(index: &Value) -> Result<Value> {
    let dtype = match index.items()?.as_slice() {
        [dtype, lanes] => dtype
            .dtype()?
            .as_scalar()
            .zip(Some(lanes.int()?))
            .and_then(|(scalar, lanes)| Dtype::vector(scalar, lanes)),
        _ => None,
    };
    Ok(Kind::Dtype(dtype.ok_or_else(|| Diagnostic::error(index.span, "OpenCL has no such vector type"))?)
        .at(index.span))
}

pub fn attribute(dtype: &Dtype, name: &str, span: Span) -> Option<Value> {
    Some(match (name, dtype) {
        ("type" | "dtype" | "numpy_dtype", _) => Kind::Dtype(dtype.clone()).at(span),
        ("itemsize", _) => Value::integer(dtype.bytes(), span),
        ("name" | "__name__", _) => Value::string(&dtype.to_string(), span),
        ("kind", _) => Value::string(dtype.as_scalar().map_or("V", Scalar::kind), span),
        ("names", Dtype::Struct(record)) => {
            Value::tuple(record.fields.iter().map(|field| Value::string(&field.name, span)).collect(), span)
        }
        _ => return None,
    })
}

/// numpy's abstract types, each with the kinds that it covers.
const FAMILIES: [(&str, &str); 7] = [
    ("np.number", "iufc"),
    ("np.integer", "iu"),
    ("np.signedinteger", "i"),
    ("np.unsignedinteger", "u"),
    ("np.inexact", "fc"),
    ("np.floating", "f"),
    ("np.complexfloating", "c"),
];

/// `np.finfo`, `np.iinfo`, `np.issubdtype`, and the promotion of two types.
pub fn question(name: &str, arguments: &Arguments) -> Result<Value> {
    let scalar = |index: usize| {
        let value = arguments.get(index)?;
        read(value)?.as_scalar().ok_or_else(|| value.expected("the dtype of a number"))
    };
    let (first, span) = (scalar(0)?, arguments.span);
    Ok(match (name, arguments.positional.as_slice()) {
        ("finfo", [_]) if first.precision().is_some() => Value::behaving(Limits(first.real()), span),
        ("iinfo", [_]) if first.is_signed() || first.is_unsigned() => Value::behaving(Limits(first), span),
        ("issubdtype", [_, Value { kind, .. }]) => {
            let family = FAMILIES.iter().find(|it| matches!(kind, Kind::Path(path) if *path == *it.0));
            let answer = match family {
                Some((_, kinds)) => kinds.contains(first.kind()),
                None => first == scalar(1)?,
            };
            Value::boolean(answer, span)
        }
        ("result_type" | "promote_types", [_, _]) => {
            let second = scalar(1)?;
            let joint = first.promote(second);
            // Here numpy differs from a kernel.
            let widens = joint.precision().is_some() && [first, second].contains(&Scalar::I32);
            Kind::Dtype(if widens { joint.with_precision(true) } else { joint }.into()).at(span)
        }
        _ => return Err(unevaluated(span, format_args!("this call of `np.{name}`"))),
    })
}

struct Limits(Scalar);

impl Behaviour for Limits {
    fn description(&self) -> &'static str {
        "the limits of a type"
    }

    fn attribute(&self, name: &str, span: Span) -> Option<Value> {
        let number = match (name, self.0.precision().map(|precision| precision.limits())) {
            ("dtype", _) => return Some(Kind::Dtype(self.0.into()).at(span)),
            ("bits", _) => return Some(Value::integer(self.0.bits(), span)),
            ("min", None) => return Some(Value::integer(self.0.range().0, span)),
            ("max", None) => return Some(Value::integer(self.0.range().1, span)),
            ("eps", Some([gap, ..])) => gap,
            ("tiny" | "smallest_normal", Some([_, least, _])) => least,
            ("min", Some([.., greatest])) => -greatest,
            ("max", Some([.., greatest])) => greatest,
            _ => return None,
        };
        Some(NumpyArray::new(Some(self.0.into()), Some(Vec::new()), |_| Some(Number::Float(number))).at(span))
    }
}

/// The struct of `np.dtype([("x", np.float32), …])`, or of the dict with `names` and `formats`.
pub fn record(name: Name, description: &Value, align: bool) -> Result<Dtype> {
    let mut entries = description.entries()?;
    let column = |key: &str| {
        entries
            .iter()
            .find(|(name, _)| name.as_str() == Some(key))
            .and_then(|(_, column)| column.items().ok())
    };
    if let (Some(names), Some(formats)) = (column("names"), column("formats")) {
        if entries.len() > 2 {
            return Err(unevaluated(description.span, "a struct with explicit offsets"));
        }
        entries = names.into_iter().zip(formats).collect();
    }
    let mut fields: Vec<(Name, Dtype)> = Vec::new();
    for (key, dtype) in entries {
        let (key, dtype) = (key.name()?, dtype.dtype()?);
        if fields.iter().any(|(other, _)| *other == key.name) {
            return Err(Diagnostic::error(
                key.span,
                format!("the struct already has a field `{}`", key.name),
            ));
        }
        fields.push((key.name, dtype));
        if fields.iter().map(|(_, dtype)| dtype.bytes()).sum::<usize>() > MAX_STRUCT_BYTES {
            return Err(limit(
                description.span,
                format!("this struct is larger than {MAX_STRUCT_BYTES} bytes"),
            ));
        }
    }
    if fields.is_empty() {
        return Err(Diagnostic::error(description.span, "a struct needs a field"));
    }
    let dtype = lay_out(name, fields, align);
    if depth(&dtype) > MAX_STRUCT_DEPTH {
        return Err(limit(description.span, format!("structs are nested more than {MAX_STRUCT_DEPTH} deep")));
    }
    Ok(dtype)
}

/// A struct under another name, and with C's padding if `align`.
pub fn renamed(dtype: Dtype, name: Name, align: bool) -> Dtype {
    match dtype {
        Dtype::Struct(record) if align => {
            lay_out(name, record.fields.iter().map(|field| (field.name, field.dtype.clone())).collect(), true)
        }
        Dtype::Struct(record) => Dtype::Struct(Arc::new(Struct { name, ..Struct::clone(&record) })),
        other => other,
    }
}

fn lay_out(name: Name, members: Vec<(Name, Dtype)>, align: bool) -> Dtype {
    let (mut fields, mut end, mut widest) = (Vec::new(), 0_usize, 1);
    for (name, dtype) in members {
        let unit = if align { alignment(&dtype) } else { 1 };
        let offset = end.next_multiple_of(unit);
        (end, widest) = (offset + dtype.bytes(), widest.max(unit));
        fields.push(Field { name, dtype, offset });
    }
    Dtype::Struct(Arc::new(Struct { name, fields, bytes: end.next_multiple_of(widest) }))
}

fn alignment(dtype: &Dtype) -> usize {
    match dtype {
        Dtype::Scalar(scalar) | Dtype::Vector(scalar, _) => scalar.real().bytes(),
        Dtype::Struct(record) => record.fields.iter().map(|field| alignment(&field.dtype)).max().unwrap_or(1),
    }
}

fn depth(dtype: &Dtype) -> usize {
    let Dtype::Struct(record) = dtype else { return 0 };
    1 + record.fields.iter().map(|field| depth(&field.dtype)).max().unwrap_or(0)
}
