//! The priorities, tags and ids of statements.

use base::{Diagnostic, Name, Result};

use super::with_ids;
use crate::build::check_acyclic;
use crate::kernel::{Kernel, Statement};
use crate::notation::{Match, Named};
use crate::step::names::{matching, within};
use crate::step::{Argument, Call, Datum, Declared, Dict, InstructionItem, Names, Query, Spanned, Transform};

parameters! {
    pub struct SetInstructionPriority {
        kernel: Kernel,
        insn_match: Match,
        priority: i64,
    }
}

impl Declared for SetInstructionPriority {
    const NAME: &str = "lp.set_instruction_priority";
    const HELP: &str = "Sets the priority of statements. Of those that are ready to run, the one with the \
        highest goes first. A priority never overrides a dependency.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "c[i] = 3*a[i] {id=urgent}"])
knl = lp.set_instruction_priority(knl, "id:urgent", 5)"#;
}

impl Transform for SetInstructionPriority {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let ids = matching(&kernel, &self.insn_match)?;
        with_ids(&mut kernel, &ids).for_each(|statement| statement.priority = self.priority);
        Ok(kernel)
    }
}

parameters! {
    pub struct TagInstructions {
        kernel: Kernel,
        new_tag: Named,
        within: Option<Match> = None,
    }
}

impl Declared for TagInstructions {
    const NAME: &str = "lp.tag_instructions";
    const HELP: &str = "Gives statements a tag, by which a later match can pick them: `tag:name`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "c[i] = 3*a[i]"])
knl = lp.tag_instructions(knl, "triple", "writes:c")
knl = lp.duplicate_inames(knl, "i", within="tag:triple")"#;
}

impl Transform for TagInstructions {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let ids = within(&kernel, &self.within)?;
        with_ids(&mut kernel, &ids).for_each(|statement| statement.tags.push(self.new_tag.name));
        Ok(kernel)
    }
}

parameters! {
    pub struct ReplaceInstructionIds {
        kernel: Kernel,
        replacements: Spanned<Dict<Named, Names>>,
    }
}

impl Declared for ReplaceInstructionIds {
    const NAME: &str = "lp.replace_instruction_ids";
    const HELP: &str = "Renames statements, in dependencies too. Each id maps to a list: the first entry is \
        its new id, and what depended on it depends on the others as well.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["<> t = 2*a[i]", "b[i] = t*t"])
knl = lp.replace_instruction_ids(knl, {"insn": ["load"]})"#;
}

impl Transform for ReplaceInstructionIds {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let given = &self.replacements;
        let mut replacements: Vec<(Name, Vec<Name>)> = Vec::new();
        for (old, new) in &given.0 {
            if kernel.statement(&old.name).is_none() {
                return Err(Diagnostic::unknown(
                    old.span,
                    "statement",
                    &old.name,
                    kernel.statements.iter().map(|it| &it.id),
                ));
            }
            if new.items.is_empty() {
                return Err(Diagnostic::error(new.span, "this needs at least the statement's new id"));
            }
            replacements.push((old.name, new.iter().collect()));
        }
        let replaced = |id: &Name| {
            replacements.iter().find(|(old, _)| old == id).map_or(vec![*id], |(_, new)| new.clone())
        };
        for Statement { id, depends_on, no_sync_with, .. } in &mut kernel.statements {
            *id = replaced(id).swap_remove(0);
            *depends_on = depends_on.iter().flat_map(replaced).filter(|other| other != id).collect();
            *no_sync_with = no_sync_with.iter().flat_map(replaced).collect();
        }
        for id in replacements.iter().flat_map(|(_, new)| new) {
            let count = kernel.statements.iter().filter(|statement| statement.id == *id).count();
            if count != 1 {
                return Err(Diagnostic::error(
                    given.span,
                    format!("{count} statements would have the id `{id}`, and exactly one must"),
                ));
            }
        }
        check_acyclic(&kernel).map_err(|error| error.at(given.span))?;
        Ok(kernel)
    }
}

parameters! {
    pub struct FindInstructions {
        program: Kernel,
        insn_match: Match,
    }
}

impl Declared for FindInstructions {
    const NAME: &str = "lp.find_instructions";
    const HELP: &str = "Lists the statements that match, as `knl.instructions` has them. Each can stand for its id in a match.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i]", "trace[i] = a[i]"])
knl = lp.remove_instructions(knl, lp.find_instructions(knl, "writes:trace"))"#;
}

impl Query for FindInstructions {
    fn answer(&self, kernel: &Kernel, _: &mut Call) -> Result<Datum> {
        let found = kernel.statements.iter().filter(|statement| self.insn_match.accepts(kernel, statement));
        Ok(Datum::list(found.map(|statement| InstructionItem::of(statement).write())))
    }
}
