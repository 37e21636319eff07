//! Strip mining.

use base::{Diagnostic, Result, Span};

use crate::kernel::{Kernel, Tag};
use crate::notation::{Match, Named};
use crate::rewrite::split::{Split, split};
use crate::step::names::{unused, within};
use crate::step::{Argument, Call, Datum, DatumKind, Declared, Factor, Parameters, Transform};

parameters! {
    pub struct SplitIname {
        kernel: Kernel,
        split_iname: Named,
        inner_length: Factor,
        *,
        outer_iname: Option<Named> = None,
        inner_iname: Option<Named> = None,
        outer_tag: Tag = Tag::None,
        inner_tag: Tag = Tag::None,
        slabs: (u32, u32) = (0, 0),
        do_tagged_check: bool = true,
        within: Option<Match> = None,
    }
}

impl Declared for SplitIname {
    const NAME: &str = "lp.split_iname";
    const HELP: &str = "Splits a loop `i` into `i_outer` and `i_inner`, with `i = inner_length*i_outer + \
        i_inner`. The outer loop goes outside the inner, so the order of iterations stays as it was. \
        `slabs=(a, b)` peels the first `a` and the last `b` iterations of the outer loop, which frees the \
        rest of their guards. `within` limits the split to the statements that it matches.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")
"#;
}

impl Transform for SplitIname {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let length = self.inner_length.positive()?;
        let Self { outer_iname, inner_iname, outer_tag, inner_tag, slabs, do_tagged_check, .. } = *self;
        let parts = SplitParts { outer_iname, inner_iname, outer_tag, inner_tag, slabs, do_tagged_check };
        let plan = parts.plan(&kernel, &self.split_iname, call.span)?;
        let ids = within(&kernel, &self.within)?;
        split(&mut kernel, plan, length, &ids)?;
        Ok(kernel)
    }
}

parameters! {
    /// The keywords of `split_iname` that other steps take too.
    pub struct SplitParts {
        outer_iname: Option<Named> = None,
        inner_iname: Option<Named> = None,
        outer_tag: Tag = Tag::None,
        inner_tag: Tag = Tag::None,
        slabs: (u32, u32) = (0, 0),
        do_tagged_check: bool = true,
    }
}

impl SplitParts {
    pub(in crate::step) fn plan(&self, kernel: &Kernel, old: &Named, span: Span) -> Result<Split> {
        let iname = kernel.find_iname(&old.name, old.span)?;
        if self.do_tagged_check && !matches!(iname.tag, Tag::None | Tag::Sequential) {
            let message = format!("`{}` is tagged `{}`, so it cannot be split", iname.name, iname.tag);
            return Err(Diagnostic::error(old.span, message)
                .label(iname.span, "it is tagged here")
                .hint("split it first and tag its parts, or pass `do_tagged_check=False` to drop the tag"));
        }
        let mut plan = Split::plain(kernel, &old.name, span);
        for (new, given, tag) in [
            (&mut plan.outer, self.outer_iname, self.outer_tag),
            (&mut plan.inner, self.inner_iname, self.inner_tag),
        ] {
            if let Some(named) = given {
                new.name = if named.name == old.name { named.name } else { unused(kernel, &named)? };
            }
            new.tag = if tag == Tag::None && iname.tag == Tag::Sequential { Tag::Sequential } else { tag };
        }
        if plan.outer.name == plan.inner.name {
            let place = self.inner_iname.map_or(span, |named| named.span);
            return Err(Diagnostic::error(place, "the inner and the outer loop need different names"));
        }
        plan.outer.slabs = self.slabs;
        Ok(plan)
    }
}

/// A dict of the keywords.
impl Argument for SplitParts {
    fn read(datum: &Datum) -> Result<Self> {
        let mut options = Vec::new();
        let known: Vec<&str> = Self::parameters().iter().map(|parameter| parameter.name).collect();
        for (key, value) in datum.entries()? {
            let Named { name, span } = Named::read(key)?;
            if !known.contains(&name.as_str()) {
                return Err(Diagnostic::unknown(span, "option of `split_iname`", &name, known));
            }
            options.push((name, value));
        }
        Self::bind(&|name| {
            let found = options.iter().find(|(key, _)| key == name);
            found.map_or(DatumKind::Omitted.into(), |(_, value)| Datum::clone(value))
        })
    }

    fn write(&self) -> Datum {
        let mut options = Vec::new();
        self.arguments(&mut options);
        DatumKind::Dict(options.into_iter().map(|(key, value)| (key.into(), value)).collect()).into()
    }
}
