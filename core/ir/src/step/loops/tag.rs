//! Tags, which say how a loop is run.

use base::{Diagnostic, Name, Result};

use crate::kernel::{Kernel, Tag};
use crate::notation::{Named, Text, glob};
use crate::step::vocabulary::one_of;
use crate::step::{Argument, Call, Datum, Declared, Names, Transform};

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
        makes them the lanes of a vector. `for` and `ord` keep it sequential. `like.i` is the tag of `i`, and \
        `unused.g` or `unused.l` the first free axis. A tag of the script's own class is ignored.\n\n\
        Give a dict, a list of pairs or a string such as `\"i:g.0, j:l.0\"`. Names may hold `*` and `?`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 8}", "b[i, j] = 2*a[i, j]")
knl = lp.tag_inames(knl, {"i": "g.0", "j": "l.0"})
"#;
}

impl Transform for TagInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let Tags(plain, relative) = &self.iname_to_tag;
        let plain = plain.iter().map(|(pattern, tag)| (pattern, Ok(*tag)));
        for (pattern, tag) in plain.chain(relative.iter().map(|(pattern, text)| (pattern, Err(text)))) {
            let tag = tag.or_else(|text| relative_tag(&kernel, text))?;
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

/// The tag that `like.i`, `unused.g` or `unused.l` stands for.
fn relative_tag(kernel: &Kernel, text: &Text) -> Result<Tag> {
    if let Some(other) = text.as_str().strip_prefix("like.") {
        return Ok(kernel.find_iname(&Name::new(other), text.span())?.tag);
    }
    let used = Vec::from_iter(kernel.inames.iter().map(|iname| iname.tag));
    Tag::first_unused(text.as_str().ends_with('g'), &used, text.span())
}

/// Inames, whose names may hold wildcards, each with its tag; and those whose tags follow from other inames'.
#[derive(Clone, Debug, Default)]
pub struct Tags(pub Vec<(Named, Tag)>, Vec<(Named, Text)>);

impl Tags {
    fn add(&mut self, name: &Text, tag: &Datum) -> Result<()> {
        let pattern = Named { name: name.as_str().into(), span: name.span() };
        let is_relative = |tag: &str| tag.starts_with("like.") || matches!(tag, "unused.g" | "unused.l");
        match tag.as_text().map(Text::trim) {
            Some(text) if is_relative(text.as_str()) => self.1.push((pattern, text)),
            Some(text) if text.as_str() == "None" => self.0.push((pattern, Tag::None)),
            _ => self.0.push((pattern, Tag::read(tag)?)),
        }
        Ok(())
    }
}

impl FromIterator<(Name, Tag)> for Tags {
    fn from_iter<I: IntoIterator<Item = (Name, Tag)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, tag)| (name.into(), tag)).collect(), Vec::new())
    }
}

impl From<(Name, Tag)> for Tags {
    fn from(pair: (Name, Tag)) -> Self {
        Self::from_iter([pair])
    }
}

impl Argument for Tags {
    fn read(datum: &Datum) -> Result<Self> {
        let mut found = Self::default();
        if let Some(text) = datum.as_text() {
            for field in text.fields(',') {
                let [name, tag] = &field.fields(':')[..] else {
                    return Err(Diagnostic::error(
                        field.span(),
                        "expected an iname and its tag, as in `i:g.0`",
                    ));
                };
                found.add(name, &tag.write())?;
            }
            return Ok(found);
        }
        for (names, tags) in datum.entries()? {
            for tag in tags.one_or_many() {
                Text::read(names)?.fields(',').iter().try_for_each(|name| found.add(name, tag))?;
            }
        }
        Ok(found)
    }

    fn write(&self) -> Datum {
        let plain = self.0.iter().map(|(iname, tag)| match tag {
            Tag::None => format!("{}:None", iname.name),
            _ => format!("{}:{tag}", iname.name),
        });
        Datum::joined(
            plain.chain(self.1.iter().map(|(iname, tag)| format!("{}:{}", iname.name, tag.as_str()))),
        )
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
    pub fn covers(self, tag: Tag) -> bool {
        (self.covers)(tag)
    }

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
