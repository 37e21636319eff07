//! Binding a call's arguments to the parameters that a function of the library declares.

use base::{Result, Span};
use ir::step::{Datum, DatumKind, Function, Parameter, Spanned, Takes};

use super::Value;
use super::arguments::{Arguments, BoundArguments, ParameterList};
use super::kernels::Made;

pub struct BoundCall {
    parameters: Vec<Parameter>,
    bound: BoundArguments,
    span: Span,
}

impl BoundCall {
    pub fn new(function: &Function, arguments: &Arguments) -> Result<Self> {
        let mut parameters = (function.parameters)();
        parameters.retain(|parameter| !matches!(parameter.takes, Takes::NoNamesBefore));
        let stars = |parameter: &Parameter| match parameter.takes {
            Takes::OnlyNamesAfter => 1,
            Takes::Keywords => 2,
            _ => 0,
        };
        let starred = parameters.iter().map(|parameter| (parameter.name, stars(parameter))).collect();
        let signature = ParameterList { function: function.name, parameters: starred };
        let bound = signature.bind(arguments)?;
        for (parameter, value) in parameters.iter().zip(&bound.values) {
            if value.is_none() && matches!(parameter.takes, Takes::Kernel | Takes::Kernels | Takes::Required)
            {
                return Err(signature.missing(parameter.name, arguments.span));
            }
        }
        Ok(Self { parameters, bound, span: arguments.span })
    }

    /// The kernels among the arguments, and the place of them all.
    pub fn kernels(&self) -> Result<Spanned<Vec<Spanned<Made>>>> {
        let mut kernels = Spanned::from(Vec::new());
        for (parameter, value) in self.parameters.iter().zip(&self.bound.values) {
            let (items, span) = match (parameter.takes, value) {
                (Takes::Kernel, Some(value)) => (vec![value.clone()], value.span),
                (Takes::Kernels, Some(value)) => (value.items()?, value.span),
                _ => continue,
            };
            for item in items {
                kernels.value.push(Spanned::new(item.kernel()?.clone(), item.span));
            }
            kernels.span = kernels.span.join(span);
        }
        Ok(kernels)
    }

    /// As [`ir::step::Given`].
    pub fn given(&self, name: &str) -> Datum {
        let found =
            self.parameters.iter().zip(&self.bound.values).find(|(parameter, _)| parameter.name == name);
        match found {
            Some((Parameter { takes: Takes::Keywords, .. }, _)) => {
                self.bound.keywords_as_dict(self.span).datum()
            }
            Some((_, Some(value))) => Value::datum(value),
            _ => DatumKind::Omitted.into(),
        }
    }
}
