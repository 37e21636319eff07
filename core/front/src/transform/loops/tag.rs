//! Tags, which say how a loop is run.

use base::{Diagnostic, Name, Result};
use ir::kernel::{Kernel, Tag};
use ir::notation::{Text, glob};

use crate::script::{Body, Call, Function, Value};
use crate::transform::reading;

pub const TAG_INAMES: Function = Function {
    name: "lp.tag_inames",
    parameters: "kernel, iname_to_tag, force=False, ignore_nonexistent=False",
    help: "Says how loops are run. `g.0` to `g.2` spread a loop over work-groups, and `l.0` to `l.2` over \
           the work-items of a group; `l.auto` picks the local axis. `unr` unrolls it, and `unr_hint` asks \
           the device's compiler to. `ilp` and `ilp.seq` interleave its iterations, and `vec` makes them the \
           lanes of a vector. `for` and `ord` keep it sequential.\n\n\
           Give a dict, a list of pairs or a string such as `\"i:g.0, j:l.0\"`. Names may hold `*` and `?`.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 8}", "b[i, j] = 2*a[i, j]")
knl = lp.tag_inames(knl, {"i": "g.0", "j": "l.0"})
"#,
    body: Body::Step(tag_inames),
};

pub const UNTAG_INAMES: Function = Function {
    name: "lp.untag_inames",
    parameters: "kernel, iname_to_untag, tag_type",
    help: "Removes a loop's tag if it is of the class `tag_type`, such as `LocalInameTag` or `UnrollTag`. \
           The class may be given by its name in a string.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < 8}", "y[i] = 2*x[i]")
knl = lp.tag_inames(knl, "i:unr")
knl = lp.untag_inames(knl, "i", "UnrollTag")
"#,
    body: Body::Step(untag_inames),
};

fn tag_inames(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let (forced, lenient) = (call.flag("force", false)?, call.flag("ignore_nonexistent", false)?);
    for (pattern, tag) in requests(&call.get("iname_to_tag")?)? {
        let mut matched = false;
        for iname in kernel.inames.iter_mut().filter(|iname| glob(pattern.as_str(), &iname.name)) {
            matched = true;
            if tag == Tag::None {
                continue;
            }
            if !forced && iname.tag != tag && !matches!(iname.tag, Tag::None | Tag::AutoLocal) {
                let message = format!(
                    "`{tag}` replaces the tag `{}` of `{}`; loopy would ask for `untag_inames` first",
                    iname.tag, iname.name
                );
                call.report(Diagnostic::note(pattern.span(), message));
            }
            (iname.tag, iname.span) = (tag, call.span);
        }
        if !matched && !lenient {
            kernel.find_iname(pattern.as_str(), pattern.span())?;
        }
    }
    Ok(kernel)
}

/// Each pattern of inames with its tag, in any of the ways to spell them.
fn requests(value: &Value) -> Result<Vec<(Text, Tag)>> {
    let mut found = Vec::new();
    if let Ok(text) = value.text() {
        for field in text.fields(',') {
            let [name, tag] = &field.fields(':')[..] else {
                return Err(Diagnostic::error(field.span(), "expected an iname and its tag, as in `i:g.0`"));
            };
            let tag = if tag.as_str() == "None" { Tag::None } else { Tag::parse(tag.as_str(), tag.span())? };
            found.push((name.clone(), tag));
        }
        return Ok(found);
    }
    for (names, tags) in value.entries()? {
        for tag in reading::one_or_many(&tags) {
            let tag = tag.tag()?;
            found.extend(names.text()?.fields(',').into_iter().map(|name| (name, tag)));
        }
    }
    Ok(found)
}

type Covers = fn(Tag) -> bool;

/// loopy's classes of tags, and the tags that are their instances.
const CLASSES: &[(&str, Covers)] = &[
    ("Tag", |_| true),
    ("InameImplementationTag", |_| true),
    ("ConcurrentTag", |tag| tag.is_hardware() || tag.is_lane()),
    ("HardwareConcurrentTag", |tag| tag.is_hardware() || tag == Tag::Vec),
    ("AxisTag", |tag| matches!(tag, Tag::Group(_) | Tag::Local(_))),
    ("GroupInameTag", |tag| matches!(tag, Tag::Group(_))),
    ("LocalInameTagBase", |tag| matches!(tag, Tag::Local(_) | Tag::AutoLocal)),
    ("LocalInameTag", |tag| matches!(tag, Tag::Local(_))),
    ("AutoLocalInameTagBase", |tag| tag == Tag::AutoLocal),
    ("AutoFitLocalInameTag", |tag| tag == Tag::AutoLocal),
    ("IlpBaseTag", |tag| matches!(tag, Tag::Ilp | Tag::IlpSeq)),
    ("UnrolledIlpTag", |tag| tag == Tag::Ilp),
    ("LoopedIlpTag", |tag| tag == Tag::IlpSeq),
    ("VectorizeTag", |tag| tag == Tag::Vec),
    ("UnrollTag", |tag| tag == Tag::Unroll),
    ("UnrollHintTag", |tag| matches!(tag, Tag::UnrollHint(_))),
    ("ForceSequentialTag", |tag| tag == Tag::Sequential),
    ("InOrderSequentialSequentialTag", |tag| tag == Tag::Sequential),
];

fn untag_inames(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let names: Vec<Name> = reading::inames(&kernel, &call.get("iname_to_untag")?)?;
    let class = call.get("tag_type")?.name()?;
    let Some((_, covers)) = CLASSES.iter().find(|(name, _)| class.name == **name) else {
        let known = CLASSES.iter().map(|(name, _)| name);
        return Err(Diagnostic::unknown(class.span, "class of tags", &class.name, known));
    };
    for iname in kernel.inames.iter_mut().filter(|iname| names.contains(&iname.name) && covers(iname.tag)) {
        (iname.tag, iname.span) = (Tag::None, call.span);
    }
    Ok(kernel)
}
