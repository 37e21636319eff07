//! loopy's `parse_fortran`, `parse_transformed_fortran` and `c_preprocess`.

use base::{Diagnostic, Result};
use ir::notation::Text;

use super::Value;
use super::arguments::{Arguments, ParameterList};
use super::evaluator::Evaluator;
use super::foreign::import;
use super::value::Kind;
use crate::import::{self, Import, Language, Reading};

pub const PARSE: &str = "lp.parse_fortran";
pub const PARSE_TRANSFORMED: &str = "lp.parse_transformed_fortran";
pub const PREPROCESS: &str = "lp.c_preprocess";

/// `function` is one of the three.
pub fn call(evaluator: &mut Evaluator, function: &'static str, arguments: &Arguments) -> Result<Value> {
    let names = match function {
        PARSE => {
            "source filename free_form strict seq_dependencies auto_dependencies target * function defines headers"
        }
        PREPROCESS => "source defines filename include_paths * headers",
        _ => "source free_form strict pre_transform_code transform_code_context filename * defines headers",
    };
    let parameters = names.split(' ').map(|name| if name == "*" { ("", 1) } else { (name, 0) }).collect();
    let (signature, span) = (ParameterList { function, parameters }, arguments.span);
    let bound = signature.bind(arguments)?;
    let given = |name| {
        let value = names.split(' ').zip(&bound.values).find(|(other, _)| *other == name)?.1;
        value.as_ref().filter(|value| !value.is_none())
    };
    let source = given("source").ok_or_else(|| signature.missing("source", span))?.text()?;
    match function {
        PARSE => {
            let is_fixed_form = given("free_form").map(Value::bool).transpose()?.map(|is_free| !is_free);
            let import = Import { is_fixed_form, ..import(Language::Fortran, arguments)? };
            let reading = Reading { is_loopy: true, ..Reading::default() };
            let translation = evaluator.translate(&source, |text| import.translate_as(text, reading))?;
            evaluator.run_translation(&translation, &source, function, arguments)
        }
        PREPROCESS => {
            let defines = given("defines").map_or(Ok(Vec::new()), Value::items)?;
            let defines = defines.iter().map(Value::text).collect::<Result<Vec<_>>>()?;
            let headers =
                arguments.keywords.iter().filter(|(key, _)| key.name == *"headers").cloned().collect();
            let headers = Arguments { keywords: headers, ..Arguments::new(Vec::new(), span) };
            let text = import(Language::Fortran, &headers)?.preprocess(&source, &defines)?;
            evaluator.budget.spend(text.as_str().len(), span)?;
            Ok(Kind::String(text).at(span))
        }
        _ => {
            let (mut fortran, code) =
                import::transformations(&source, given("pre_transform_code").map(Value::text).transpose()?)?;
            if given("defines").or(given("headers")).is_some() {
                fortran = import(Language::Fortran, arguments)?.preprocess(&fortran, &[])?;
            }
            let context = given("transform_code_context").map_or(Ok(Vec::new()), Value::entries)?;
            transformed(evaluator, fortran, &code, context, arguments)
        }
    }
}

fn transformed(
    evaluator: &mut Evaluator,
    fortran: Text,
    code: &Text,
    context: Vec<(Value, Value)>,
    arguments: &Arguments,
) -> Result<Value> {
    let span = arguments.span;
    let mut variables = context
        .into_iter()
        .map(|(key, value)| Ok((key.name()?.name.as_str(), value)))
        .collect::<Result<Vec<_>>>()?;
    variables.extend([
        ("SOURCE", Kind::String(fortran).at(span)),
        ("FILENAME", Value::string("<floopy code>", span)),
    ]);
    let unset = || Diagnostic::error(code.span(), "the `!$loopy` block must assign its kernel to `RESULT`");
    let result = evaluator.run_derived(code, &variables, "RESULT")?.ok_or_else(unset)?;
    // Older blocks give a list, which no later line need take apart.
    if let Kind::Collection(list) = &result.kind {
        list.items.borrow().iter().take(1).for_each(|kernel| evaluator.show(kernel, span));
    }
    Ok(result)
}
