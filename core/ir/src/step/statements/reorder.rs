//! Statement reordering.

use base::{Diagnostic, Name, Result, budget};

use crate::kernel::{Kernel, Statement};
use crate::notation::Match;
use crate::step::names::matching;
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct Reorder {
        kernel: Kernel,
        insn_match: Match,
        before: Match,
    }
}

impl Declared for Reorder {
    const NAME: &str = "ls.reorder";
    const HELP: &str = "Moves the statements that `insn_match` picks in front of those that `before` picks, \
        and of all that follow those. It turns round just the dependencies that are in the way, which frees a \
        loop for fission where a later statement feeds an earlier one.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 1 <= i < n}",
    ["a[i] = b[i - 1] {id=use}", "b[i] = 2*c[i] {id=make}"], seq_dependencies=True)
knl = ls.reorder(knl, "id:make", before="id:use")
"#;
}

impl Transform for Reorder {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let (moved, fixed) = (matching(&kernel, &self.insn_match)?, matching(&kernel, &self.before)?);
        if let Some(id) = fixed.iter().find(|id| moved.contains(id)) {
            return Err(Diagnostic::error(
                self.before.text().span(),
                format!("`{id}` cannot go before itself"),
            ));
        }
        let old = kernel.clone();
        let mut passed = fixed.clone();
        for statement in old.statements.iter().filter(|it| !moved.contains(&it.id)) {
            passed.extend(fixed.iter().any(|id| old.depends_on(statement, id)).then_some(statement.id));
        }
        for statement in &mut kernel.statements {
            if moved.contains(&statement.id) {
                statement.depends_on = awaited_beyond(&old, statement, &passed);
            } else if passed.contains(&statement.id) {
                // What it followed by way of a moved statement, it still follows.
                let ahead = moved.iter().filter(|_| fixed.contains(&statement.id));
                let earlier = Vec::from_iter(ahead.copied().chain(awaited_beyond(&old, statement, &moved)));
                earlier.iter().for_each(|id| statement.depend_on(id));
            }
        }
        let first = old.statements.iter().take_while(|it| !fixed.contains(&it.id)).count();
        let (ahead, behind): (Vec<_>, Vec<_>) =
            kernel.statements.drain(first..).partition(|it| moved.contains(&it.id));
        kernel.statements.extend(ahead.into_iter().chain(behind));
        Ok(kernel)
    }
}

/// The dependencies of a statement, with each of `skipped` replaced by its own.
fn awaited_beyond(kernel: &Kernel, statement: &Statement, skipped: &[Name]) -> Vec<Name> {
    let (mut found, mut next) = (statement.depends_on.clone(), 0);
    while let Some(id) = found.get(next).filter(|_| budget::affords(found.len())) {
        let earlier = kernel.statement(id).filter(|_| skipped.contains(id));
        for id in earlier.into_iter().flat_map(|it| &it.depends_on) {
            found.extend((!found.contains(id)).then_some(*id));
        }
        next += 1;
    }
    found.retain(|id| !skipped.contains(id));
    found
}
