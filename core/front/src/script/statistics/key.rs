//! `Op`, `MemAccess` and `Sync`: the keys of count maps.

use base::sets::{Notation, QuasiPolynomial};
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Dtype, Expr};
use ir::notation::Text;
use ir::tally::{AxisStrides, Counted};

use super::Given;
use crate::python::ast::Class;
use crate::script::Value;
use crate::script::arguments::Arguments;
use crate::script::behaviour::Behaviour;
use crate::script::collection::Collection;
use crate::script::evaluator::Evaluator;
use crate::script::value::Kind;

pub const GRANULARITIES: [&str; 3] = ["workitem", "subgroup", "workgroup"];

#[derive(Clone, PartialEq)]
pub struct Key {
    class: KeyClass,
    /// One for each of the class's fields.
    fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq)]
enum KeyClass {
    Op,
    MemAccess,
    Sync,
}

#[derive(Clone, PartialEq)]
pub enum Field {
    None,
    Text(String),
    Dtype(Dtype),
    Strides(AxisStrides),
    /// In order. No tags at all are `None`.
    Tags(Vec<Name>),
}

impl KeyClass {
    fn fields(self) -> impl Iterator<Item = &'static str> {
        let all = match self {
            Self::Op => "dtype name count_granularity kernel_name",
            Self::MemAccess => {
                "mtype dtype lid_strides gid_strides direction variable variable_tags count_granularity kernel_name"
            }
            Self::Sync => "kind kernel_name",
        };
        all.split(' ')
    }
}

impl Key {
    /// A call of the class.
    pub fn new(name: &str, arguments: &Arguments) -> Result<Self> {
        let class = match name {
            "Op" => KeyClass::Op,
            "Sync" => KeyClass::Sync,
            _ => KeyClass::MemAccess,
        };
        let given = Given::new(name, class.fields(), arguments)?;
        let field = |name| given.get(name).map_or(Ok(Field::None), |value| Field::read(name, value));
        Ok(Self { class, fields: class.fields().map(field).collect::<Result<_>>()? })
    }

    /// A footprint has no key of these classes.
    pub fn counted(kind: Counted, kernel: Name) -> Option<Self> {
        let text = |text: &str| Field::Text(text.into());
        let granularity = |is_per_item: bool| text(GRANULARITIES[usize::from(!is_per_item)]);
        let (class, mut fields) = match kind {
            Counted::Operation(dtype, name) => {
                (KeyClass::Op, vec![Field::Dtype(dtype), text(&name), granularity(false)])
            }
            Counted::Access(access) => {
                let fields = vec![
                    text(access.space.name()),
                    Field::Dtype(access.dtype),
                    Field::Strides(access.local_strides),
                    Field::Strides(access.group_strides),
                    text(if access.is_write { "store" } else { "load" }),
                    text(&access.variable),
                    access.tag.map_or(Field::None, |tag| Field::Tags(vec![tag])),
                    granularity(access.is_per_item),
                ];
                (KeyClass::MemAccess, fields)
            }
            Counted::Synchronization(kind) => (KeyClass::Sync, vec![text(kind)]),
            Counted::Footprint { .. } => return None,
        };
        fields.push(text(&kernel));
        Some(Self { class, fields })
    }

    pub fn of(value: &Value) -> Result<&Self> {
        value.downcast().ok_or_else(|| value.expected("an `lp.Op`, `lp.MemAccess` or `lp.Sync`"))
    }

    /// The place of a field that a script names at `span`.
    fn place(&self, name: &str, span: Span) -> Result<usize> {
        let place = self.class.fields().position(|own| own == name);
        place.ok_or_else(|| Diagnostic::unknown(span, "field", name, self.class.fields()))
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.class.fields().position(|own| own == name)?)
    }

    /// The same key with only the fields that are named.
    pub fn keeping(&self, names: &[Value]) -> Result<Self> {
        let mut fields = vec![Field::None; self.fields.len()];
        for name in names {
            let at = self.place(name.text()?.as_str(), name.span)?;
            fields[at] = self.fields[at].clone();
        }
        Ok(Self { class: self.class, fields })
    }

    /// The same key with the fields that the keywords give.
    pub fn changed(&self, arguments: &Arguments) -> Result<Self> {
        let mut key = self.clone();
        for (name, value) in &arguments.keywords {
            key.fields[self.place(&name.name, name.span)?] = Field::read(&name.name, value)?;
        }
        Ok(key)
    }
}

impl Behaviour for Key {
    fn description(&self) -> &'static str {
        "a key of a count map"
    }

    fn attribute(&self, name: &str, span: Span) -> Option<Value> {
        let tags = |tags: &[Name]| {
            Collection::new(Class::Set, tags.iter().map(|it| Value::string(it, span)).collect(), Vec::new())
                .at(span)
        };
        Some(match self.field(name)? {
            Field::None if name == "variable_tags" => tags(&[]),
            Field::None => Kind::None.at(span),
            Field::Text(text) => Value::string(text, span),
            Field::Dtype(dtype) => Kind::Dtype(dtype.clone()).at(span),
            Field::Tags(all) => tags(all),
            Field::Strides(strides) => {
                let entry = |(axis, stride): &(u8, Option<QuasiPolynomial>)| {
                    let stride = match stride.as_ref().map(|it| (it.as_integer(), it)) {
                        None => Kind::None.at(span),
                        Some((Some(number), _)) => Value::integer(number, span),
                        Some((_, it)) => {
                            Kind::Symbolic(Text::synthetic(&it.text(Notation::Python), span)).at(span)
                        }
                    };
                    (Value::integer(*axis, span), stride)
                };
                Value::dict(strides.iter().map(entry).collect(), span)
            }
        })
    }

    fn call(&self, _: &mut Evaluator, method: &str, arguments: &Arguments) -> Result<Value> {
        match method {
            "copy" => Ok(Value::behaving(self.changed(arguments)?, arguments.span)),
            _ => Err(self.lacks(&format!("the method `{method}`"), arguments.span)),
        }
    }

    fn text(&self, _: bool, _: Span) -> Result<String> {
        let mut fields: Vec<String> = self.fields.iter().map(Field::text).collect();
        let (class, quote) = match self.class {
            KeyClass::Op => ("Op", "\""),
            KeyClass::MemAccess => ("MemAccess", "'"),
            KeyClass::Sync => ("Sync", ""),
        };
        let kernel = fields.pop().filter(|_| self.fields.last() != Some(&Field::None));
        let absent = (self.class != KeyClass::Op).then(|| "None".into());
        fields.extend(kernel.map(|name| format!("{quote}{name}{quote}")).or(absent));
        Ok(format!("{class}({})", fields.join(", ")))
    }

    fn equals(&self, other: &Value) -> Result<bool> {
        Ok(other.downcast() == Some(self))
    }
}

impl Field {
    /// The value of the field `name`.
    pub fn read(name: &str, value: &Value) -> Result<Self> {
        Ok(match name {
            _ if value.is_none() => Self::None,
            "dtype" => Self::Dtype(value.dtype()?),
            "lid_strides" | "gid_strides" => {
                let mut strides = value.entries()?.iter().map(stride).collect::<Result<AxisStrides>>()?;
                strides.order_by_key(|(axis, _)| *axis);
                Self::Strides(strides)
            }
            "variable_tags" => {
                let mut tags: Vec<Name> = value.names()?.iter().map(|it| it.name).collect();
                tags.order_by(Ord::cmp);
                if tags.is_empty() { Self::None } else { Self::Tags(tags) }
            }
            "count_granularity" if !GRANULARITIES.contains(&value.text()?.as_str()) => {
                return Err(Diagnostic::unknown(
                    value.span,
                    "granularity",
                    value.text()?.as_str(),
                    GRANULARITIES,
                ));
            }
            _ => Self::Text(value.text()?.as_str().into()),
        })
    }

    fn text(&self) -> String {
        let braced = |items: Vec<String>| format!("{{{}}}", items.join(", "));
        match self {
            Self::None => "None".into(),
            Self::Text(text) => text.clone(),
            Self::Dtype(dtype) => format!("np:dtype('{dtype}')"),
            Self::Tags(tags) => braced(tags.iter().map(|tag| format!("'{tag}'")).collect()),
            Self::Strides(strides) => {
                let entry = |(axis, stride): &(u8, Option<QuasiPolynomial>)| {
                    format!(
                        "{axis}: {}",
                        stride.as_ref().map_or("None".into(), |it| it.text(Notation::Python))
                    )
                };
                braced(strides.iter().map(entry).collect())
            }
        }
    }
}

/// Strides that multiply out to the same polynomial are one.
fn stride((axis, stride): &(Value, Value)) -> Result<(u8, Option<QuasiPolynomial>)> {
    let axis =
        u8::try_from(axis.int()?).map_err(|_| Diagnostic::error(axis.span, "there is no such axis"))?;
    if stride.is_none() {
        return Ok((axis, None));
    }
    let polynomial = stride.read::<Expr>()?.to_polynomial();
    Ok((
        axis,
        Some(polynomial.ok_or_else(|| Diagnostic::error(stride.span, "a stride must be a polynomial"))?),
    ))
}
