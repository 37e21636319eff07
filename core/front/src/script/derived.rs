//! Running Python that a script does not spell out itself, such as the translation of the C in one of its strings.

use std::cell::OnceCell;

use base::{Name, Result};
use ir::notation::Text;

use super::Value;
use super::evaluator::Evaluator;
use crate::python::ast::Suite;

/// Room for one more syntax tree, which lives as long as the evaluator does.
#[derive(Default)]
pub struct Modules(OnceCell<(Suite, Box<Modules>)>);

impl Evaluator<'_> {
    /// Runs `code` with only the variables `given`, and returns what it has assigned to `result`.
    ///
    /// The bytes of `code` say where in the script they came from, so all that it makes has its places there.
    pub fn run_derived(
        &mut self,
        code: &Text,
        given: &[(&str, Value)],
        result: &str,
    ) -> Result<Option<Value>> {
        let span = code.span();
        self.budget.spend(code.as_str().len(), span)?;
        let (module, syntax_error) = crate::python::parse_text(code);
        syntax_error.map_or(Ok(()), Err)?;
        let (module, rest) = self.modules.0.get_or_init(|| (module, Box::default()));
        self.modules = rest;
        self.scoped(None, |this| {
            given.iter().for_each(|(name, value)| this.assign(&Name::new(*name), value.clone(), value.span));
            this.nested(span, |this| this.block(module))?;
            this.binding(result).is_some().then(|| this.look_up(result, span)).transpose()
        })
    }
}
