//! Sinking statements into loops.

use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Action, Kernel, Tag};
use crate::notation::Match;
use crate::rewrite::extent::concerning;
use crate::step::names::{matching, within};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct AddInamesToInsn {
        kernel: Kernel,
        inames: Names,
        insn_match: Match,
    }
}

impl Declared for AddInamesToInsn {
    const NAME: &str = "lp.add_inames_to_insn";
    const HELP: &str =
        "Sinks the matching statements into more loops, so that they run in each of their iterations.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["<> s = 2*d[i] {id=scale}", "b[i, j] = s*a[i, j]"])
knl = lp.add_inames_to_insn(knl, "j", "id:scale")
"#;
}

impl Transform for AddInamesToInsn {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let inames = self.inames.inames(&kernel)?;
        for id in matching(&kernel, &self.insn_match)? {
            add_inames(&mut kernel, &id, &inames, self.inames.span)?;
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct AddInamesForUnusedHwAxes {
        kernel: Kernel,
        within: Option<Match> = None,
    }
}

impl Declared for AddInamesForUnusedHwAxes {
    const NAME: &str = "lp.add_inames_for_unused_hw_axes";
    const HELP: &str = "Sinks each statement into the group and local axes that it does not use yet. An \
        axis that several inames share is passed over: a statement runs at every position of an axis that \
        it lacks.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", ["<> s = 2*d[i]", "b[i, j] = s*a[i, j]"])
knl = lp.tag_inames(knl, "i:g.0, j:l.0")
knl = lp.add_inames_for_unused_hw_axes(knl)
"#;
}

impl Transform for AddInamesForUnusedHwAxes {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let used: Vec<Name> =
            kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).collect();
        let on_axis = |tag: Tag| {
            let mut inames =
                kernel.inames.iter().filter(|iname| iname.tag == tag && used.contains(&iname.name));
            inames.next().filter(|_| inames.next().is_none()).map(|iname| (tag, iname.name))
        };
        let axes: Vec<(Tag, Name)> =
            (0..3).map(Tag::Group).chain((0..3).map(Tag::Local)).filter_map(on_axis).collect();
        for id in within(&kernel, &self.within)? {
            let Some(statement) =
                kernel.statement(&id).filter(|it| matches!(it.action, Action::Assign { .. }))
            else {
                continue;
            };
            let own: Vec<Tag> = kernel.all_inames(statement).iter().map(|iname| kernel.tag(iname)).collect();
            let lacks = |tag: &Tag| {
                !(own.contains(tag) || matches!(tag, Tag::Local(_)) && own.contains(&Tag::AutoLocal))
            };
            let missing: Vec<Name> =
                axes.iter().filter(|(tag, _)| lacks(tag)).map(|(_, name)| *name).collect();
            add_inames(&mut kernel, &id, &missing, call.span)?;
        }
        Ok(kernel)
    }
}

/// Repeats a statement over the values that `inames` take elsewhere. All the repeats have one origin.
fn add_inames(kernel: &mut Kernel, id: &Name, inames: &[Name], place: Span) -> Result<()> {
    let Some(at) = kernel.statements.iter().position(|statement| statement.id == *id) else { return Ok(()) };
    for iname in inames {
        let statement = &kernel.statements[at];
        if statement.inames.contains(iname) {
            continue;
        }
        if kernel.all_inames(statement).contains(iname) {
            return Err(Diagnostic::error(
                place,
                format!("`{id}` reduces over `{iname}`, so it cannot run inside it"),
            )
            .label(statement.span, "this statement"));
        }
        let added = std::slice::from_ref(iname);
        let Some(range) = kernel.range_of(added, &statement.inames)? else {
            return Err(Diagnostic::error(place, format!("nothing runs in `{iname}`, so it has no bounds")));
        };
        // The loop goes outside those that it is outside of in other statements.
        let peers = kernel.statements.iter().map(|other| &other.inames).chain(&kernel.nestings);
        let inside: Vec<&Name> =
            peers.flat_map(|nest| nest.iter().skip_while(|other| *other != iname)).collect();
        let depth = statement.inames.iter().take_while(|own| !inside.contains(own)).count();
        let statement = &mut kernel.statements[at];
        statement.inames.insert(depth, *iname);
        statement.domain = statement.domain.and(&concerning(&range, added));
    }
    Ok(())
}
