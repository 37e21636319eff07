//! Python values as the plain data that steps read, and back.

use base::budget;
use base::{Diagnostic, Name, Result, Span};
use ir::step::{Argument, Datum, DatumKind, Literals, Record};

use super::array::NumpyArray;
use super::budget::{MAX_ITEMS, MAX_TABLE, limit};
use super::modules::OWN_TAG;
use super::value::Kind;
use super::{Value, dtypes, library, modules};
use crate::python::ast::{Class, Number};

/// The deepest that any parameter looks into collections.
const MAX_DEPTH: usize = 4;
/// The most values in one argument, with eight bytes of a string as one. Collections may share their items,
/// or hold themselves.
const MAX_VALUES: usize = 4 * MAX_ITEMS;

impl Value {
    pub(super) fn read<T: Argument>(&self) -> Result<T> {
        T::read(&self.datum())
    }

    /// What cannot be converted becomes an error that waits until it is read.
    pub(super) fn datum(&self) -> Datum {
        self.datum_within(MAX_DEPTH, &mut { MAX_VALUES })
    }

    fn datum_within(&self, depth: usize, room: &mut usize) -> Datum {
        budget::spend(4);
        let foreign = |reason| DatumKind::Foreign { reason, class: None };
        let kind = match (&self.kind, self.known().err()) {
            (_, Some(reason)) => foreign(Some(reason)),
            (Kind::None, _) => DatumKind::None,
            (Kind::Ellipsis, _) => DatumKind::Ellipsis,
            (Kind::Auto, _) => DatumKind::Auto,
            (Kind::Number(number), _) => DatumKind::Number(number.literal()),
            (Kind::String(text) | Kind::Symbolic(text), _) if take(room, text.as_str().len() / 8) => {
                DatumKind::Text(text.clone())
            }
            (Kind::Dtype(dtype), _) => DatumKind::Dtype(dtype.clone()),
            (Kind::Array(array), _) if take(room, array.weight()) => {
                DatumKind::Table(table(array, self.span))
            }
            (Kind::Collection(_), _) if depth == 0 => foreign(None),
            (Kind::Collection(collection), _) if take(room, collection.len()) => {
                let mut convert = |values: Vec<Value>| -> Vec<Datum> {
                    values.iter().map(|value| value.datum_within(depth - 1, room)).collect()
                };
                let items = convert(collection.items());
                match collection.class {
                    Class::Dict => {
                        DatumKind::Dict(items.into_iter().zip(convert(collection.values())).collect())
                    }
                    Class::Tuple => DatumKind::Tuple(items),
                    Class::List | Class::Set => DatumKind::List(items),
                }
            }
            (Kind::String(_) | Kind::Symbolic(_) | Kind::Array(_) | Kind::Collection(_), _) => {
                foreign(Some(limit(self.span, format!("this argument holds more than {MAX_VALUES} values"))))
            }
            (Kind::Path(path), _) => {
                dtypes::read(self).map_or_else(|_| of_path(path, self.span), DatumKind::Dtype)
            }
            (Kind::Object(OWN_TAG, class), _) => {
                DatumKind::Foreign { reason: None, class: class.downcast_ref().copied() }
            }
            _ => self.as_record().cloned().map_or(foreign(None), DatumKind::Record),
        };
        Datum { kind, span: self.span, description: self.description() }
    }

    pub(super) fn as_record(&self) -> Option<&Record> {
        if let Kind::Object(_, object) = &self.kind { object.downcast_ref() } else { None }
    }

    /// What a script reads from a kernel.
    pub(super) fn answer(datum: &Datum, span: Span) -> Result<Value> {
        let value = |datum| Value::answer(datum, span);
        Ok(match &datum.kind {
            DatumKind::Text(text) => Value::string(text.as_str(), span),
            DatumKind::List(items) => Value::list(items.iter().map(value).collect::<Result<_>>()?, span),
            DatumKind::Tuple(items) => Value::tuple(items.iter().map(value).collect::<Result<_>>()?, span),
            DatumKind::None | DatumKind::Omitted => Kind::None.at(span),
            DatumKind::Auto => Kind::Auto.at(span),
            DatumKind::Dtype(dtype) => Kind::Dtype(dtype.clone()).at(span),
            DatumKind::Record(record) => library::record(record.clone(), span),
            DatumKind::Dict(entries) => {
                let entries = entries.iter().map(|(key, item)| Ok((value(key)?, value(item)?)));
                Value::dict(entries.collect::<Result<_>>()?, span)
            }
            DatumKind::Ellipsis => Kind::Ellipsis.at(span),
            DatumKind::Number(number) if let Some(number) = Number::of(number) => {
                Kind::Number(number).at(span)
            }
            DatumKind::Table(Ok(Literals { dtype, shape, literals })) => {
                NumpyArray::new(Some(dtype.clone()), Some(shape.clone()), |at| Number::of(&literals[at]))
                    .at(span)
            }
            _ => Value::integer(i64::read(datum)?, span),
        })
    }
}

fn take(room: &mut usize, count: usize) -> bool {
    room.checked_sub(count).map(|left| *room = left).is_some()
}

fn of_path(path: &str, span: Span) -> DatumKind {
    let class = path.strip_prefix("lp.").and_then(|path| path.rsplit('.').next()).map(Name::new);
    DatumKind::Foreign { reason: Some(modules::not_a_value(path, span)), class }
}

fn table(array: &NumpyArray, span: Span) -> Result<Literals> {
    let (Some(dtype), Some(shape), Some(numbers)) = (&array.dtype, &array.shape, &*array.numbers.borrow())
    else {
        return Err(Diagnostic::error(span, "the contents of this array are not known")
            .hint(format!("spell them out with `np.array([…])`, up to {MAX_TABLE} of them")));
    };
    let literals = numbers.iter().map(|number| number.literal().at(span)).collect();
    Ok(Literals { dtype: dtype.clone(), shape: shape.clone(), literals })
}
