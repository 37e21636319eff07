//! Loop coalescing.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result, Span};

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
    const HELP: &str = "Collapses several loops into one, in which the last of them varies fastest. All but \
        the first need a constant length. Joining `a` and `b` gives `b_and_a` unless `new_iname` says \
        otherwise.";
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
        let old = values(&kernel, &inames, &joined.name, self.inames.span)?;
        let change = Reindexing { old, new: vec![joined], constraints: Set::universe(), span: call.span };
        kernel.reindex(&change, &|statement| ids.contains(&statement.id))?;
        Ok(kernel)
    }
}

/// Each old iname as a digit of the joined one, in a mixed radix.
fn values(kernel: &Kernel, inames: &[Name], joined: &Name, place: Span) -> Result<Vec<(Name, Expr)>> {
    let Some(range) = kernel.range_of(inames, &[])? else {
        return Err(Diagnostic::error(place, "no statement runs in all of these loops")
            .hint("`rename_iname` with `existing_ok=True` fuses loops that follow each other"));
    };
    let mut rest = Aff::var(joined);
    let mut digits = Vec::new();
    for (at, iname) in inames.iter().enumerate().rev() {
        let extent = extent(kernel, &range, iname, &inames[..at])?;
        if at == 0 {
            digits.push(extent.map_or(Aff::from(0), |extent| extent.base) + &rest);
            break;
        }
        let constant = |Extent { base, length }| Some((base, length.as_constant()?));
        let Some((base, length)) = extent.and_then(constant) else {
            let message = format!("`{iname}` has no constant length, which all loops but the first need");
            return Err(Diagnostic::error(place, message)
                .hint(format!("fix its size with `fix_parameters`, or split it and join `{iname}_inner`")));
        };
        digits.push(base + rest.modulo(length));
        rest = rest.floor_div(length);
    }
    // The base of a digit may move with the slower ones.
    let mut values: Vec<(Name, Aff)> = Vec::new();
    for (iname, digit) in inames.iter().zip(digits.iter().rev()) {
        let slower = |name: &Name| values.iter().find(|(old, _)| old == name).map(|(_, value)| value.clone());
        values.push((*iname, digit.substitute(&slower)));
    }
    Ok(values.iter().map(|(iname, value)| (*iname, Expr::from(value))).collect())
}
