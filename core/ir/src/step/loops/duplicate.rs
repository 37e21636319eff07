//! Loop fission.

use base::{Diagnostic, Result};

use super::rename::rename;
use crate::kernel::{Iname, Kernel, Tag};
use crate::notation::{Match, Named, Text};
use crate::step::names::{unused, within};
use crate::step::{Argument, Call, Datum, Declared, Dict, Names, Spanned, Transform};

parameters! {
    pub struct DuplicateInames {
        kernel: Kernel,
        inames: Names,
        within: Option<Match> = None,
        new_inames: Option<Spanned<NewNames>> = None,
        suffix: Option<Spanned<Text>> = None,
        tags: Option<Dict<Named, Tag>> = None,
    }
}

impl Declared for DuplicateInames {
    const NAME: &str = "lp.duplicate_inames";
    const HELP: &str = "Gives the statements that `within` matches their own copies of some loops, which is \
        loop fission. The copy of `i` is `i_0`, unless `new_inames` or `suffix` says otherwise. Copies are \
        untagged; `tags` maps the old names to tags for them.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["t[i] = 2*x[i]", "y[i] = t[i] + 1 {id=use}"])
knl = lp.duplicate_inames(knl, "i", within="id:use")
"#;
}

impl Transform for DuplicateInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let inames = self.inames.inames(&kernel)?;
        let ids = within(&kernel, &self.within)?;
        let suffix = self.suffix.as_ref().map_or(Ok(""), Spanned::suffix)?;
        let tags = Dict::entries(&self.tags);
        let ranges = inames.iter().map(|iname| kernel.range_of(std::slice::from_ref(iname), &[]));
        let ranges: Vec<_> = ranges.collect::<Result<_>>()?;
        for ((old, new), spare_range) in inames.iter().zip(self.new_names(inames.len())?).zip(ranges) {
            let name = match new {
                Some(named) => unused(&kernel, &named)?,
                None => kernel.fresh_name(&format!("{old}{suffix}")),
            };
            let tag = tags
                .iter()
                .find(|(key, _)| key.name == *old || key.name == name)
                .map_or(Tag::None, |(_, tag)| *tag);
            let original = kernel.find_iname(old, call.span)?.clone();
            rename(&mut kernel, old, Iname::new(name, tag, call.span), &ids)?;
            if kernel.iname(old).is_none() {
                // Later steps may still name the original, although no statement is left in it.
                kernel.inames.push(Iname { spare_range, ..original });
            }
        }
        Ok(kernel)
    }
}

impl DuplicateInames {
    fn new_names(&self, count: usize) -> Result<Vec<Option<Named>>> {
        let Some(Spanned { value: NewNames(names), span }) = &self.new_inames else {
            return Ok(vec![None; count]);
        };
        if names.len() != count {
            let message =
                format!("expected one new name for each of the {count} inames, not {}", names.len());
            return Err(Diagnostic::error(*span, message));
        }
        Ok(names.clone())
    }
}

/// A name for each loop, or `None` to leave it to the step.
#[derive(Clone, Debug)]
pub struct NewNames(pub Vec<Option<Named>>);

impl Argument for NewNames {
    fn read(datum: &Datum) -> Result<Self> {
        Ok(Self(match datum.as_items() {
            Some(_) => Argument::read(datum)?,
            None => Names::read(datum)?.items.into_iter().map(Some).collect(),
        }))
    }

    fn write(&self) -> Datum {
        self.0.write()
    }
}
