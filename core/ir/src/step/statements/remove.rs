//! Removing statements, and conditions from statements.

use base::{Diagnostic, Name, Result, quoted};

use super::with_ids;
use crate::kernel::{Expr, Kernel};
use crate::notation::Match;
use crate::step::names::matching;
use crate::step::{Call, Declared, Intent, Spanned, Transform};

parameters! {
    pub struct RemoveInstructions {
        kernel: Kernel,
        insn_ids: Vec<Match>,
    }
}

impl Declared for RemoveInstructions {
    const NAME: &str = "lp.remove_instructions";
    const HELP: &str = "Removes statements, given as a set of ids or as a match. What depended on one takes \
        over its dependencies. If it removes an assignment, the step becomes the baseline.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "trace[i] = a[i] {id=debug}"])
knl = lp.remove_instructions(knl, {"debug"})"#;
}

impl Transform for RemoveInstructions {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let mut ids = Vec::new();
        for pattern in &self.insn_ids {
            ids.extend(matching(&kernel, pattern)?);
        }
        let before = kernel.clone();
        for statement in before.statements.iter().filter(|statement| ids.contains(&statement.id)) {
            remove_statement(&mut kernel, &statement.id);
            // A barrier or a nop computes nothing, so the kernel must mean the same without it.
            if !statement.targets().is_empty() {
                call.intends(Intent::Defines);
            }
        }
        let used: Vec<Name> =
            kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).collect();
        for iname in kernel.inames.iter_mut().filter(|iname| !used.contains(&iname.name)) {
            iname.spare_range = before.range_of(std::slice::from_ref(&iname.name), &[])?;
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct RemovePredicatesFromInsn {
        kernel: Kernel,
        predicates: Vec<Spanned<Expr>>,
        insn_match: Match,
    }
}

impl Declared for RemovePredicatesFromInsn {
    const NAME: &str = "lp.remove_predicates_from_insn";
    const HELP: &str = "Takes the matching statements out from under some conditions, so that they run \
        whether those hold or not.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i] {id=double, if=i > 0}")
knl = lp.remove_predicates_from_insn(knl, frozenset(["i > 0"]), "id:double")"#;
}

impl Transform for RemovePredicatesFromInsn {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let ids = matching(&kernel, &self.insn_match)?;
        for Spanned { value: predicate, span } in &self.predicates {
            let predicate = predicate.with_constants(&|name| kernel.has_name(name));
            let known: Vec<&Expr> = with_ids(&mut kernel, &ids).flat_map(|it| &it.predicates).collect();
            if known.iter().all(|other| other.untyped() != predicate) {
                let hint = if known.is_empty() {
                    "they have no conditions".to_owned()
                } else {
                    format!("choose from {}", quoted(known.iter().map(ToString::to_string)))
                };
                return Err(Diagnostic::error(
                    *span,
                    "none of the matching statements is under this condition",
                )
                .hint(hint));
            }
            with_ids(&mut kernel, &ids)
                .for_each(|statement| statement.predicates.retain(|other| other.untyped() != predicate));
        }
        call.intends(Intent::Defines);
        Ok(kernel)
    }
}

/// Those that followed the statement come to follow what it followed.
pub(in crate::step) fn remove_statement(kernel: &mut Kernel, id: &Name) {
    let Some(at) = kernel.statements.iter().position(|statement| statement.id == *id) else { return };
    let removed = kernel.statements.remove(at);
    for statement in &mut kernel.statements {
        if statement.depends_on.contains(id) {
            statement.depends_on.retain(|other| other != id);
            removed.depends_on.iter().for_each(|earlier| statement.depend_on(earlier));
        }
        statement.no_sync_with.retain(|other| other != id);
    }
}
