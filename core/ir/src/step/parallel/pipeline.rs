//! A fetch that runs some iterations ahead of its readers, into several copies of its tile.

use base::sets::Aff;
use base::{Diagnostic, Name, Result};

use super::buffers::{add_buffers, check_sequential, users, with_plain_range};
use crate::kernel::{Expr, Kernel, Variable};
use crate::notation::Named;
use crate::rewrite::sites::check_reshapable;
use crate::step::{Call, Declared, Names, Spanned, Transform};

parameters! {
    pub struct Pipeline {
        kernel: Kernel,
        temporaries: Names,
        iname: Named,
        buffers: Spanned<i64> = 3.into(),
        ahead: Option<Spanned<i64>> = None,
        fetch_last: bool = false,
    }
}

impl Declared for Pipeline {
    const NAME: &str = "ls.pipeline";
    const HELP: &str = "Fetches tiles several iterations before their use. Each temporary gets `buffers` copies, \
        which the iterations of `iname` use in turn. Its one writer runs `ahead` iterations early, by default \
        `buffers - 1`, so the loop starts that much sooner and needs one barrier an iteration. In each, the \
        fetch comes before the readers, or after them with `fetch_last`. In CUDA, copies from global to \
        local memory become asynchronous.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, a[i, j]*x[j])")
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 16)
knl = lp.add_prefetch(knl, "x", "j_inner", default_tag="l.0")
knl = ls.pipeline(knl, "x_fetch", "j_outer", buffers=3)"#;
}

impl Transform for Pipeline {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let Self { temporaries: listed, iname: named, .. } = self;
        check_sequential(&kernel, named)?;
        let buffers = counted(self.buffers, "`buffers`", 2)?;
        let ahead = self.ahead.map_or(Ok(buffers - 1), |ahead| counted(ahead, "`ahead`", 1))?;
        for tile in listed.temporaries(&kernel)? {
            check_reshapable(&kernel, &tile, listed.span)?;
            self.run_ahead(&mut kernel, &tile, ahead).map_err(|error| error.or_at(listed.span))?;
        }
        // The iterations that only fetch are peeled, so that the readers need no guard.
        for iname in kernel.inames.iter_mut().filter(|iname| iname.name == named.name) {
            iname.slabs.0 = iname.slabs.0.max(ahead as u32);
        }
        Ok(kernel)
    }
}

fn counted(count: Spanned<i64>, what: &str, least: i64) -> Result<i64> {
    let (most, value) = (Pipeline::MAX_BUFFERS, count.value);
    let refusal =
        || Diagnostic::error(count.span, format!("{what} must be from {least} to {most}, not {value}"));
    (least..=most).contains(&value).then_some(value).ok_or_else(refusal)
}

impl Pipeline {
    pub const MAX_BUFFERS: i64 = 16;

    fn run_ahead(&self, kernel: &mut Kernel, tile: &Name, ahead: i64) -> Result<()> {
        let iname = &self.iname.name;
        let (at, readers) = users(kernel, tile, iname)?;
        add_buffers(kernel, tile, iname, 0, self.buffers.value)?;
        let mut fetch = kernel.statements[at].clone();
        fetch.domain = with_plain_range(kernel, &fetch, iname)?;
        for expr in fetch.exprs_mut() {
            *expr = kernel.expand_rules(expr)?;
        }
        let later = kernel.as_iname(Expr::from(&(Aff::var(iname) + ahead)));
        fetch.substitute(&|name| (name == iname).then(|| later.clone()))?;
        if self.fetch_last {
            for follower in kernel.statements.iter_mut().filter(|it| it.depends_on.contains(&fetch.id)) {
                follower.depends_on.retain(|id| *id != fetch.id);
                fetch.depends_on.iter().for_each(|id| follower.depend_on(id));
            }
            readers.iter().for_each(|id| fetch.depend_on(id));
        }
        kernel.statements[at] = fetch;
        if let Some(temporary) = kernel.variable_mut(tile).and_then(Variable::temporary_mut) {
            temporary.is_pipelined = true;
        }
        crate::build::check_acyclic(kernel)
    }
}
