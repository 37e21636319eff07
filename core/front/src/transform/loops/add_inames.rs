//! Sinking statements into loops.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Action, Kernel, Tag};
use ir::rewrite::extent::concerning;

use crate::script::{Body, Call, Function};
use crate::transform::{matching, reading, within};

pub const ADD_INAMES_TO_INSN: Function = Function {
    name: "lp.add_inames_to_insn",
    parameters: "kernel, inames, insn_match",
    help: "Sinks the matching statements into more loops, so that they run in each of their iterations.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", ["<> s = 2*d[i] {id=scale}", "b[i, j] = s*a[i, j]"])
knl = lp.add_inames_to_insn(knl, "j", "id:scale")
"#,
    body: Body::Step(add_inames_to_insn),
};

pub const ADD_INAMES_FOR_UNUSED_HW_AXES: Function = Function {
    name: "lp.add_inames_for_unused_hw_axes",
    parameters: "kernel, within=None",
    help: "Sinks each statement into the group and local axes that it does not use yet. An axis that \
           several inames share is passed over: a statement runs at every position of an axis that it lacks.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}", ["<> s = 2*d[i]", "b[i, j] = s*a[i, j]"])
knl = lp.tag_inames(knl, "i:g.0, j:l.0")
knl = lp.add_inames_for_unused_hw_axes(knl)
"#,
    body: Body::Step(add_inames_for_unused_hw_axes),
};

fn add_inames_to_insn(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let listed = call.get("inames")?;
    let inames = reading::inames(&kernel, &listed)?;
    for id in matching(&kernel, &call.get("insn_match")?)? {
        add_inames(&mut kernel, &id, &inames, listed.span)?;
    }
    Ok(kernel)
}

fn add_inames_for_unused_hw_axes(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let used: Vec<Name> =
        kernel.statements.iter().flat_map(|statement| kernel.all_inames(statement)).collect();
    let on_axis = |tag: Tag| {
        let mut inames = kernel.inames.iter().filter(|iname| iname.tag == tag && used.contains(&iname.name));
        inames.next().filter(|_| inames.next().is_none()).map(|iname| (tag, iname.name))
    };
    let axes: Vec<(Tag, Name)> =
        (0..3).map(Tag::Group).chain((0..3).map(Tag::Local)).filter_map(on_axis).collect();
    for id in within(call, "within", &kernel)? {
        let Some(statement) = kernel.statement(&id).filter(|it| matches!(it.action, Action::Assign { .. }))
        else {
            continue;
        };
        let own: Vec<Tag> = kernel.all_inames(statement).iter().map(|iname| kernel.tag(iname)).collect();
        let lacks =
            |tag: &Tag| !(own.contains(tag) || matches!(tag, Tag::Local(_)) && own.contains(&Tag::AutoLocal));
        let missing: Vec<Name> = axes.iter().filter(|(tag, _)| lacks(tag)).map(|(_, name)| *name).collect();
        add_inames(&mut kernel, &id, &missing, call.span)?;
    }
    Ok(kernel)
}

/// Repeats a statement over the values that `inames` take elsewhere. All the repeats have one origin.
pub fn add_inames(kernel: &mut Kernel, id: &Name, inames: &[Name], place: Span) -> Result<()> {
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
