//! A call's arguments, and binding them to parameters as Python does.

use base::{Diagnostic, Result, Span};
use ir::notation::Named;

use super::Value;

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Named, Value)>,
    /// The whole call.
    pub span: Span,
}

impl Arguments {
    pub fn new(positional: Vec<Value>, span: Span) -> Self {
        Self { positional, keywords: Vec::new(), span }
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|(key, _)| key.name == *name).map(|(_, value)| value)
    }

    /// An argument by its place or its name, unless it is `None`.
    pub fn optional(&self, index: usize, name: &str) -> Option<&Value> {
        self.positional.get(index).or_else(|| self.keyword(name)).filter(|value| !value.is_none())
    }

    /// An argument by its place or its name.
    pub fn required(&self, index: usize, name: &str) -> Result<&Value> {
        self.keyword(name).map_or_else(|| self.get(index), Ok)
    }

    pub fn get(&self, index: usize) -> Result<&Value> {
        self.positional
            .get(index)
            .ok_or_else(|| Diagnostic::error(self.span, "this call has too few arguments"))
    }
}

pub struct ParameterList<'a> {
    pub function: &'a str,
    /// Each name with the number of stars before it. A bare `*` has an empty name.
    pub parameters: Vec<(&'a str, usize)>,
}

pub struct BoundArguments {
    /// One for each parameter. `*rest` gets a tuple.
    pub values: Vec<Option<Value>>,
    /// What `**keywords` takes.
    pub keywords: Vec<(Named, Value)>,
}

impl BoundArguments {
    pub fn keywords_as_dict(&self, span: Span) -> Value {
        let entry = |(key, value): &(Named, Value)| (Value::string(&key.name, key.span), value.clone());
        Value::dict(self.keywords.iter().map(entry).collect(), span)
    }
}

impl ParameterList<'_> {
    pub fn bind(&self, arguments: &Arguments) -> Result<BoundArguments> {
        let mut bound = BoundArguments { values: vec![None; self.parameters.len()], keywords: Vec::new() };
        let places = self.parameters.iter().take_while(|(_, stars)| *stars == 0).count();
        let (placed, rest) = arguments.positional.split_at(places.min(arguments.positional.len()));
        for (slot, value) in bound.values.iter_mut().zip(placed) {
            *slot = Some(value.clone());
        }
        if self.parameters.get(places).is_some_and(|(name, stars)| *stars == 1 && !name.is_empty()) {
            bound.values[places] = Some(Value::tuple(rest.to_vec(), arguments.span));
        } else if let Some(extra) = rest.first() {
            let error = Diagnostic::error(
                extra.span,
                format!("`{}` takes at most {places} arguments by position", self.function),
            );
            return Err(match self.names().nth(places) {
                Some(name) => error.hint(format!("pass the others by name, as in `{name}=…`")),
                None => error,
            });
        }
        for (key, value) in &arguments.keywords {
            let twice = || Diagnostic::error(key.span, format!("the argument `{}` is given twice", key.name));
            match self.parameters.iter().position(|parameter| *parameter == (&key.name, 0)) {
                Some(index) if bound.values[index].is_some() => return Err(twice()),
                Some(index) => bound.values[index] = Some(value.clone()),
                None if bound.keywords.iter().any(|(other, _)| other.name == key.name) => return Err(twice()),
                None if self.parameters.iter().any(|(_, stars)| *stars == 2) => {
                    bound.keywords.push((*key, value.clone()))
                }
                None => return Err(Diagnostic::unknown(key.span, "parameter", &key.name, self.names())),
            }
        }
        Ok(bound)
    }

    pub fn missing(&self, parameter: &str, call: Span) -> Diagnostic {
        Diagnostic::error(call, format!("`{}` needs the argument `{parameter}`", self.function))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().filter(|(_, stars)| *stars == 0).map(|(name, _)| *name)
    }
}
