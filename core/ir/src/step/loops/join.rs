//! Loop coalescing.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result, Span};

use super::join_by_sizes::join_by_sizes;
use crate::kernel::{Expr, Iname, Kernel, Reindexing, Tag};
use crate::notation::{Match, Named};
use crate::rewrite::extent::{Extent, extent};
use crate::step::names::{new_name, within};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct JoinInames {
        kernel: Kernel,
        inames: Names,
        new_iname: Option<Named> = None,
        /,
        tag: Tag = Tag::None,
        within: Option<Match> = None,
    }
}

impl Declared for JoinInames {
    const NAME: &str = "lp.join_inames";
    const HELP: &str = "Collapses several loops into one, in which the last of them varies fastest. Joining `a` and \
        `b` gives `b_and_a` unless `new_iname` says otherwise.\n\n\
        If a size gives the length of any loop but the first, the result is not affine. The kernel then computes the \
        new loop's length into a temporary, so that loop cannot be spread over work-groups, and the verdict is at best \
        `unknown`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, c]: 0 <= i < n and 0 <= c < 3}", "b[i, c] = 2*a[i, c]")
knl = lp.join_inames(knl, ["i", "c"], "flat")
"#;
}

impl Transform for JoinInames {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let inames = self.inames.inames(&kernel)?;
        if inames.is_empty() {
            return Err(Diagnostic::error(self.inames.span, "name the loops to join, fastest last"));
        }
        let default: Vec<&str> = inames.iter().rev().map(Name::as_str).collect();
        let name = new_name(&kernel, &self.new_iname, &default.join("_and_"))?;
        let joined = Iname::new(name, self.tag, call.span);
        let ids = within(&kernel, &self.within)?;
        let extents = extents(&kernel, &inames, self.inames.span)?;
        complete_nests(&mut kernel, &inames, &ids)?;
        let Some(old) = values(&inames, &extents, &joined.name) else {
            let extents = extents.into_iter().collect::<Option<Vec<_>>>().ok_or_else(|| {
                Diagnostic::error(
                    self.inames.span,
                    "neither a constant nor a size bounds the length of each of these loops",
                )
            })?;
            join_by_sizes(&mut kernel, &inames, &extents, joined, &ids)?;
            return Ok(kernel);
        };
        let change = Reindexing { old, new: vec![joined], constraints: Set::universe(), span: call.span };
        kernel.reindex(&change, &|statement| ids.contains(&statement.id))?;
        Ok(kernel)
    }
}

/// A statement that is in only some of the loops runs in every iteration of the joined one, as it does in loopy.
fn complete_nests(kernel: &mut Kernel, inames: &[Name], ids: &[Name]) -> Result<()> {
    let before = kernel.clone();
    for statement in kernel.statements.iter_mut().filter(|statement| ids.contains(&statement.id)) {
        let own = before.all_inames(statement);
        let missing = Vec::from_iter(inames.iter().copied().filter(|iname| !own.contains(iname)));
        if !missing.is_empty()
            && inames.iter().any(|iname| statement.inames.contains(iname))
            && let Some(range) = before.range_of(inames, &statement.inames)?
        {
            statement.domain = statement.domain.and(&range);
            statement.inames.extend(missing);
        }
    }
    Ok(())
}

/// The extent of each iname, whose base may move with those before it.
fn extents(kernel: &Kernel, inames: &[Name], place: Span) -> Result<Vec<Option<Extent>>> {
    let Some(range) = kernel.range_of(inames, &[])? else {
        return Err(Diagnostic::error(place, "no statement runs in all of these loops")
            .hint("`rename_iname` with `existing_ok=True` fuses loops that follow each other"));
    };
    inames.iter().enumerate().map(|(at, iname)| extent(kernel, &range, iname, &inames[..at])).collect()
}

/// Each old iname as a digit of the joined one, in a mixed radix, if all but the first have constant lengths.
fn values(inames: &[Name], extents: &[Option<Extent>], joined: &Name) -> Option<Vec<(Name, Expr)>> {
    let (first, others) = extents.split_first()?;
    let mut rest = Aff::var(joined);
    let mut digits = Vec::new();
    for extent in others.iter().rev() {
        let Extent { base, length } = extent.clone()?;
        digits.push(base + rest.modulo(length.as_constant()?));
        rest = rest.floor_div(length.as_constant()?);
    }
    digits.push(first.clone().map_or(Aff::from(0), |extent| extent.base) + &rest);
    // The base of a digit may move with the slower ones.
    let mut values: Vec<(Name, Aff)> = Vec::new();
    for (iname, digit) in inames.iter().zip(digits.iter().rev()) {
        let slower = |name: &Name| values.iter().find(|(old, _)| old == name).map(|(_, value)| value.clone());
        values.push((*iname, digit.substitute(&slower)));
    }
    Some(values.iter().map(|(iname, value)| (*iname, Expr::from(value))).collect())
}
