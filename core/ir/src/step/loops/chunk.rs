//! Splitting a loop into a fixed number of parts.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Expr, ExprKind, Kernel, Reduction, Reindexing, piecewise};
use crate::notation::{Match, Named};
use crate::rewrite::extent::bounds_of;
use crate::rewrite::sites::Sites;
use crate::rewrite::split::Split;
use crate::step::names::within;
use crate::step::{Call, Declared, Factor, SplitParts, Transform};

parameters! {
    pub struct ChunkIname {
        kernel: Kernel,
        split_iname: Named,
        num_chunks: Factor,
        ..parts: SplitParts,
        within: Option<Match> = None,
    }
}

impl Declared for ChunkIname {
    const NAME: &str = "lp.chunk_iname";
    const HELP: &str = "Splits a loop `i` into `num_chunks` consecutive chunks, which `i_outer` counts and \
        `i_inner` runs through. Their lengths differ by one at most and the longer come first: 10 \
        iterations in 4 chunks are 3, 3, 2 and 2.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.chunk_iname(knl, "i", 4, outer_tag="g.0")
"#;
}

impl Transform for ChunkIname {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let chunks = self.num_chunks.positive()?;
        let Split { old, outer, inner } = self.parts.plan(&kernel, &self.split_iname, call.span)?;
        let ids = within(&kernel, &self.within)?;
        let place = self.split_iname.span;
        if outer.name == old || inner.name == old {
            return Err(Diagnostic::error(
                place,
                format!("the parts of `{old}` need names other than `{old}`"),
            ));
        }
        let (first, last) = ends(&kernel, &old, place)?;
        let count = last.clone() - &first + 1;

        let (chunk, position) = (Aff::var(outer.name), Aff::var(inner.name));
        let constraints = Basic::from_iter([
            Constraint::ge(&chunk, 0),
            Constraint::lt(&chunk, chunks),
            Constraint::ge(&position, 0),
            Constraint::lt(position.clone() * chunks + &chunk, &count),
        ]);
        let chunking = Chunking {
            range: Basic::from_iter([
                Constraint::ge(Aff::var(old), &first),
                Constraint::le(Aff::var(old), last),
            ]),
            value: value(&(first + position), &chunk, &count, chunks),
            constraints: constraints.into(),
            old,
            place,
        };
        chunking.rewrite_domains(&mut kernel, &ids)?;
        let Chunking { old, value, constraints, .. } = chunking;
        let change =
            Reindexing { old: vec![(old, value)], new: vec![outer, inner], constraints, span: call.span };
        kernel.reindex(&change, &|statement| ids.contains(&statement.id))?;
        Ok(kernel)
    }
}

/// The first and the last value of a loop, or bounds on them, in terms of the value arguments.
fn ends(kernel: &Kernel, iname: &Name, place: Span) -> Result<(Aff, Aff)> {
    let range = kernel.range_of(std::slice::from_ref(iname), &[])?.unwrap_or_else(Set::universe);
    let bounds = bounds_of(kernel, &range, iname, &[])?;
    bounds.lower.into_iter().next().zip(bounds.upper.into_iter().next()).ok_or_else(|| {
        Diagnostic::error(
            place,
            format!("the sizes do not bound `{iname}`, so its chunks have no known length"),
        )
        .hint("`split_iname` also takes a loop whose bounds depend on data")
    })
}

/// The old iname: `start`, after `chunk` whole chunks, of which the first `count % chunks` are one longer.
fn value(start: &Aff, chunk: &Aff, count: &Aff, chunks: i64) -> Expr {
    let (short, longer) = (count.floor_div(chunks), count.modulo(chunks));
    let even = match short.as_constant() {
        Some(short) => Expr::from(&(chunk.clone() * short + start)),
        None => Expr::from(&short) * Expr::from(chunk) + Expr::from(start),
    };
    if longer.as_constant() == Some(0) {
        return even;
    }
    even + Expr::call("minimum", vec![Expr::from(chunk), Expr::from(&longer)])
}

struct Chunking {
    old: Name,
    value: Expr,
    /// The stretch of the old iname that the chunks share out.
    range: Basic,
    constraints: Set,
    place: Span,
}

impl Chunking {
    /// The old iname's value is not affine, so it must leave the domains before it is substituted.
    fn rewrite_domains(&self, kernel: &mut Kernel, ids: &[Name]) -> Result<()> {
        let bounded =
            |expr: &Expr| matches!(expr.kind(), ExprKind::Reduce(it) if it.domain.mentions(&self.old));
        Sites { ids, test: &bounded }.rewrite(kernel, &[], &mut |expr| match expr.kind() {
            ExprKind::Reduce(reduction) => {
                let domain = self.rewritten(&reduction.domain)?;
                Ok(ExprKind::Reduce(Reduction { domain, ..reduction.clone() }).into())
            }
            _ => Ok(expr.clone()),
        })?;
        for statement in kernel.statements.iter_mut().filter(|statement| ids.contains(&statement.id)) {
            if statement.domain.mentions(&self.old) {
                statement.domain = self.rewritten(&statement.domain)?;
            }
        }
        for range in kernel.inames.iter_mut().filter_map(|iname| iname.spare_range.as_mut()) {
            *range = range.project_out(std::slice::from_ref(&self.old))?;
        }
        Ok(())
    }

    fn rewritten(&self, domain: &Set) -> Result<Set> {
        let rest = domain.gist(&self.range)?;
        if !rest.mentions(&self.old) {
            return Ok(rest);
        }
        let cases = piecewise(&self.value, &self.constraints, &|_| true).ok_or_else(|| {
            let message =
                format!("other bounds depend on `{}`, which allows only a few dozen chunks", self.old);
            Diagnostic::error(self.place, message).hint("use fewer chunks, or `split_iname`")
        })?;
        Ok(cases.iter().fold(Set::empty(), |all, (case, value)| {
            all.or(&case.and(&rest.substitute(&|name| (*name == self.old).then(|| value.clone()))))
        }))
    }
}
