//! What a kernel costs to copy and to keep.

use base::{Cause, Diagnostic, Name, Result, Span};

use super::Kernel;

/// The most bytes in a name. Steps make names out of other names, and code spells them at every use.
const MAX_NAME: usize = 1_000;
/// The most statements that steps may bring a kernel to.
const MAX_STATEMENTS: usize = 2_000;

impl Kernel {
    /// About the bytes of a copy, without its expressions and sets, which are charged for themselves.
    pub fn weight(&self) -> usize {
        let statements = self.statements.iter().map(|it| {
            let names = it.inames.len() + it.depends_on.len() + it.no_sync_with.len() + it.tags.len();
            320 + 16 * (names + 2 * it.origin.point.len() + it.exprs().count())
        });
        let variables = self.variables.iter().map(|it| {
            let formers = it.former.iter().map(|former| {
                64 + 16 * (former.shape.len() + former.indices.len() + 2 * former.interim.len())
            });
            192 + 64 * it.axes.len() + formers.sum::<usize>()
        });
        let nests = self.nestings.iter().chain(self.priorities.iter().map(|it| &it.inames));
        let nests =
            nests.chain(self.rules.iter().map(|it| &it.parameters)).map(|names| 64 + 16 * names.len());
        let callees = self.callees.iter().map(Kernel::weight);
        256 + 80 * self.inames.len() + statements.chain(variables).chain(nests).chain(callees).sum::<usize>()
    }

    /// Refuses a kernel that steps have grown past what later stages are made for.
    pub fn check_size(&self) -> Result<()> {
        let refuse = |message: String| Err(Diagnostic::error(Span::NONE, message).because(Cause::Limit));
        if self.statements.len() + self.rules.len() > MAX_STATEMENTS {
            return refuse(format!("this step gives the kernel over {MAX_STATEMENTS} statements and rules"));
        }
        if let Some(name) = self.names().find(|name| name.len() > MAX_NAME) {
            return refuse(format!("the name `{:.24}…` is longer than {MAX_NAME} characters", name.as_str()));
        }
        self.callees.iter().try_for_each(Kernel::check_size)
    }

    fn names(&self) -> impl Iterator<Item = &Name> {
        let (inames, variables) =
            (self.inames.iter().map(|it| &it.name), self.variables.iter().map(|it| &it.name));
        let (ids, rules) = (self.statements.iter().map(|it| &it.id), self.rules.iter().map(|it| &it.name));
        inames.chain(variables).chain(ids).chain(rules).chain([&self.name])
    }
}
