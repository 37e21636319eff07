//! Tags, which say how a loop is run.

use base::{Diagnostic, Name, Result};

use crate::kernel::{Kernel, Tag};
use crate::notation::{Named, Text, glob};
use crate::step::vocabulary::one_of;
use crate::step::{Argument, Call, Datum, Declared, Dict, Names, Transform};

parameters! {
    pub struct TagInames {
        kernel: Kernel,
        iname_to_tag: Tags,
        force: bool = false,
        ignore_nonexistent: bool = false,
    }
}

impl Declared for TagInames {
    const NAME: &str = "lp.tag_inames";
    const HELP: &str = "Says how loops are run. `g.0` to `g.2` spread a loop over work-groups, and `l.0` to \
        `l.2` over the work-items of a group; `l.auto` picks the local axis. `unr` unrolls it, and \
        `unr_hint` asks the device's compiler to. `ilp` and `ilp.seq` interleave its iterations, and `vec` \
        makes them the lanes of a vector. `for` and `ord` keep it sequential.\n\n\
        Give a dict, a list of pairs or a string such as `\"i:g.0, j:l.0\"`. Names may hold `*` and `?`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 8}", "b[i, j] = 2*a[i, j]")
knl = lp.tag_inames(knl, {"i": "g.0", "j": "l.0"})
"#;
}

impl Transform for TagInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        for &(pattern, tag) in &self.iname_to_tag.0 {
            let mut matched = false;
            for iname in kernel.inames.iter_mut().filter(|iname| glob(&pattern.name, &iname.name)) {
                matched = true;
                if tag == Tag::None {
                    continue;
                }
                if !self.force && iname.tag != tag && !matches!(iname.tag, Tag::None | Tag::AutoLocal) {
                    let message = format!(
                        "`{tag}` replaces the tag `{}` of `{}`; loopy would ask for `untag_inames` first",
                        iname.tag, iname.name
                    );
                    call.report(Diagnostic::note(pattern.span, message));
                }
                (iname.tag, iname.span) = (tag, call.span);
            }
            if !matched && !self.ignore_nonexistent {
                kernel.find_iname(&pattern.name, pattern.span)?;
            }
        }
        Ok(kernel)
    }
}

/// Inames, whose names may hold wildcards, each with its tag.
#[derive(Clone, Debug)]
pub struct Tags(pub Vec<(Named, Tag)>);

impl FromIterator<(Name, Tag)> for Tags {
    fn from_iter<I: IntoIterator<Item = (Name, Tag)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, tag)| (name.into(), tag)).collect())
    }
}

impl From<(Name, Tag)> for Tags {
    fn from(pair: (Name, Tag)) -> Self {
        Self::from_iter([pair])
    }
}

impl Argument for Tags {
    fn read(datum: &Datum) -> Result<Self> {
        let pattern = |text: &Text| Named { name: text.as_str().into(), span: text.span() };
        let mut found = Vec::new();
        if let Some(text) = datum.as_text() {
            for field in text.fields(',') {
                let [name, tag] = &field.fields(':')[..] else {
                    return Err(Diagnostic::error(
                        field.span(),
                        "expected an iname and its tag, as in `i:g.0`",
                    ));
                };
                let tag =
                    if tag.as_str() == "None" { Tag::None } else { Tag::parse(tag.as_str(), tag.span())? };
                found.push((pattern(name), tag));
            }
            return Ok(Self(found));
        }
        for (names, tags) in Dict::<Text, Vec<Tag>>::read(datum)?.0 {
            for tag in tags {
                found.extend(names.fields(',').iter().map(|name| (pattern(name), tag)));
            }
        }
        Ok(Self(found))
    }

    fn write(&self) -> Datum {
        Datum::joined(self.0.iter().map(|(iname, tag)| match tag {
            Tag::None => format!("{}:None", iname.name),
            _ => format!("{}:{tag}", iname.name),
        }))
    }
}

type Covers = fn(Tag) -> bool;

/// loopy's classes of tags, and the tags that are their instances. Each comes after those that contain it.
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
    ("InOrderSequentialSequentialTag", |tag| tag == Tag::Sequential),
    ("ForceSequentialTag", |tag| tag == Tag::Sequential),
];

#[derive(Clone, Copy, Debug)]
pub struct TagClass {
    name: &'static str,
    covers: Covers,
}

impl TagClass {
    /// The narrowest class that holds `tag`.
    pub fn of(tag: Tag) -> Self {
        let (name, covers) = CLASSES[CLASSES.iter().rposition(|(_, covers)| covers(tag)).unwrap_or(0)];
        Self { name, covers }
    }
}

impl Argument for TagClass {
    fn read(datum: &Datum) -> Result<Self> {
        let Named { name, span } = Named::read(datum)?;
        Ok(Self { name: name.as_str(), covers: one_of(CLASSES, &name, "class of tags", span)? })
    }

    fn write(&self) -> Datum {
        self.name.into()
    }
}

parameters! {
    pub struct UntagInames {
        kernel: Kernel,
        iname_to_untag: Names,
        tag_type: TagClass,
    }
}

impl Declared for UntagInames {
    const NAME: &str = "lp.untag_inames";
    const HELP: &str = "Removes a loop's tag if it is of the class `tag_type`, such as `LocalInameTag` or \
        `UnrollTag`. The class may be given by its name in a string.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 8}", "y[i] = 2*x[i]")
knl = lp.tag_inames(knl, "i:unr")
knl = lp.untag_inames(knl, "i", "UnrollTag")
"#;
}

impl Transform for UntagInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let names = self.iname_to_untag.inames(&kernel)?;
        let covers = self.tag_type.covers;
        for iname in kernel.inames.iter_mut().filter(|iname| names.contains(&iname.name) && covers(iname.tag))
        {
            (iname.tag, iname.span) = (Tag::None, call.span);
        }
        Ok(kernel)
    }
}
