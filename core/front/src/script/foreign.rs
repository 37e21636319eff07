//! The functions that make a kernel of the C or Fortran in a string.

use std::sync::Arc;

use base::{Diagnostic, Result};
use ir::kernel::Heading;
use ir::notation::Text;

use super::arguments::{Arguments, ParameterList};
use super::described::Described;
use super::evaluator::Evaluator;
use super::subject::Fate;
use super::value::Kind;
use super::{Value, format, fortran, kernels};
use crate::import::{Import, Language, Translation};
use crate::python::ast::Number;

pub const FUNCTIONS: &[Described] = &[C, FORTRAN, TRANSFORMED_FORTRAN, PREPROCESS];

const C: Described = Described {
    name: "ls.parse_c",
    group: "C and Fortran",
    parameters: "source, *, function=None, defines={}, headers={}",
    help: "Makes a kernel of C: a whole file, one function or bare loops. It computes what the C does, and code, \
        pictures and witnesses point at the C's own lines. Each OpenMP pragma becomes a further step. `function` picks \
        one of several, `defines` has the macros of `-D`, and `headers` has the text of each file that is included.",
    example: r#"knl = ls.parse_c("""
    void scale(int n, float *y, const float *x) {
      for (int i = 0; i < n; i++)
        y[i] = FACTOR * x[i];
    }""", defines={"FACTOR": 2})
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")"#,
};

const FORTRAN: Described = Described {
    name: fortran::PARSE,
    group: "C and Fortran",
    parameters: "source, filename=None, free_form=None, *, function=None, defines={}, headers={}",
    help: "Makes a kernel of Fortran, in free or fixed form. It computes what gfortran does. Inames count from 0, and \
        the second loop over `i` is `i_1`. Each routine becomes a kernel of the unit, unless `function` picks one.",
    example: r#"knl = lp.parse_fortran("""
    subroutine scale(n, y, x)
      real x(n), y(n)
      do i = 1, n
        y(i) = 2*x(i)
      end do
    end""")
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")"#,
};

const TRANSFORMED_FORTRAN: Described = Described {
    name: fortran::PARSE_TRANSFORMED,
    group: "C and Fortran",
    parameters: "source, *, pre_transform_code=None, transform_code_context=None",
    help: "Runs the script in the comments between `!$loopy begin` and `!$loopy end`, and gives its `RESULT`. That \
        script has the Fortran as `SOURCE`, and the variables of `transform_code_context`.",
    example: r#"knl = lp.parse_transformed_fortran("""
    subroutine fill(n, y)
      real y(n)
      y = 1
    end
    !$loopy begin
    ! RESULT = lp.split_iname(lp.parse_fortran(SOURCE), "e1", 4)
    !$loopy end""")"#,
};

const PREPROCESS: Described = Described {
    name: fortran::PREPROCESS,
    group: "C and Fortran",
    parameters: "source, defines=None, *, headers={}",
    help: "Gives Fortran with its macros replaced. Each of `defines` is what would follow `#define`.",
    example: r#"source = lp.c_preprocess("real y(n); y = VALUE", ["VALUE 4.0"])
knl = lp.parse_fortran(source)"#,
};

/// `function` is the name of one of [`FUNCTIONS`].
pub fn call(evaluator: &mut Evaluator, function: &'static str, arguments: &Arguments) -> Result<Value> {
    if function != C.name {
        return fortran::call(evaluator, function, arguments);
    }
    let parameters = vec![("source", 0), ("", 1), ("function", 0), ("defines", 0), ("headers", 0)];
    let signature = ParameterList { function, parameters };
    let bound = signature.bind(arguments)?;
    let source =
        bound.values[0].as_ref().ok_or_else(|| signature.missing("source", arguments.span))?.text()?;
    let import = import(Language::C, arguments)?;
    let translation = evaluator.translate(&source, |text| import.translate(text))?;
    evaluator.run_translation(&translation, &source, function, arguments)
}

/// What the keywords `function`, `defines` and `headers` say.
pub fn import(language: Language, arguments: &Arguments) -> Result<Import> {
    let given = |name| arguments.keyword(name).filter(|value| !value.is_none());
    let text = |value: &Value| match value.as_number() {
        Some(Number::Bool(holds)) => Ok(u8::from(holds).to_string()),
        Some(_) => Ok(format::brief(value)),
        None => value.text().map(|text| text.as_str().to_owned()),
    };
    let pairs = |name| -> Result<Vec<_>> {
        let entries = given(name).map_or(Ok(Vec::new()), Value::entries)?;
        entries.iter().map(|(key, value)| Ok((text(key)?, text(value)?))).collect()
    };
    Ok(Import {
        language,
        function: given("function").map(text).transpose()?,
        is_fixed_form: None,
        defines: pairs("defines")?,
        headers: pairs("headers")?,
    })
}

impl Evaluator<'_> {
    /// What `reader` makes of `source`. It is not called again while the script is edited further down.
    pub fn translate(
        &mut self,
        source: &Text,
        reader: impl FnOnce(&str) -> Result<Translation>,
    ) -> Result<Arc<Translation>> {
        self.recorder.apply(|| reader(source.as_str()).map(Arc::new)).map_err(|error| within(source, error))
    }

    /// The `knl` of a translation, as the result of the call of `function`.
    pub fn run_translation(
        &mut self,
        translation: &Translation,
        source: &Text,
        function: &'static str,
        arguments: &Arguments,
    ) -> Result<Value> {
        let (first, shown, faults, span) =
            (self.steps.len(), self.shown.take(), self.faults.len(), arguments.span);
        let notes = self.notes.len();
        let result = self.run_derived(&translation.text_within(source, span), &[], "knl");
        // The translation's own variables and test runs are none of the script's.
        self.shown = shown;
        self.faults.truncate(faults);
        self.notes.splice(notes.., translation.warnings.iter().map(|it| within(source, it.clone())));
        let heading = translation.heading.clone().zip(self.steps.get(first)).map(|(heading, made)| {
            let arguments = made.record.kernel.variables.iter().filter(|it| it.temporary().is_none());
            Arc::new(heading.map(|heading| Heading { imported: arguments.cloned().collect(), ..heading }))
        });
        for step in &mut self.steps[first..] {
            if heading.is_some() {
                Arc::make_mut(&mut step.record.kernel).heading.clone_from(&heading);
            }
            (step.name, step.usage) = (None, Fate::None);
            if step.record.parents.is_empty() {
                let name = Arguments::new(vec![Value::string(&step.record.kernel.name, span)], span);
                (step.record.function, step.record.title) = (function, kernels::title(function, &name));
            }
        }
        let mut kernel = result?.ok_or_else(|| Diagnostic::internal("a translation makes no kernel"))?;
        // A hint would speak of a script that the user does not see.
        kernel.known().map_err(|error| error.with(|it| it.hint = None))?;
        if let Kind::Kernel(made) = &mut kernel.kind {
            made.unit = self.steps[made.step].record.kernel.clone();
        }
        Ok(Value { span, ..kernel })
    }
}

/// A diagnostic about the text of a string, as one about the script.
fn within(source: &Text, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.spans_mut().for_each(|span| *span = source.place_of(*span));
    diagnostic
}
