//! The loop in focus, in its surroundings, and the steps that replace a loop by others.

use std::sync::Arc;

use base::Name;
use base::sets::Aff;
use base::sorting::Sorting;
use check::Version;
use ir::kernel::{Kernel, Statement, Tag};
use ir::schedule::Scheduled;
use ir::step::{AffineMapInames, Condition, RenameIname, SplitIname, TagInames};

use super::outline::Branch;
use super::{Knobs, Move};
use crate::History;

pub struct AtLoop<'a> {
    pub history: &'a History,
    pub version: &'a Arc<Version>,
    pub kernel: &'a Kernel,
    pub scheduled: &'a Scheduled,
    pub knobs: Knobs,
    pub iname: Name,
    pub own: &'a Branch,
    pub parent: &'a Branch,
}

/// A split, and the two loops that it makes.
pub struct Strips {
    pub step: SplitIname,
    pub outer: Name,
    pub inner: Name,
}

impl<'a> AtLoop<'a> {
    /// The iname of a loop that the script can name, if its tag `suits`.
    fn named(&self, branch: &Branch, suits: fn(Tag) -> bool) -> Option<Name> {
        branch.iname.filter(|iname| self.kernel.iname(iname).is_some_and(|iname| suits(iname.tag)))
    }

    fn suiting(&self, suits: fn(Tag) -> bool) -> Result<Name, String> {
        let tag = self.kernel.tag(&self.iname);
        self.named(self.own, suits).ok_or_else(|| format!("`{}` is already tagged `{tag}`.", self.iname))
    }

    pub fn untagged(&self) -> Result<Name, String> {
        self.suiting(is_plain)
    }

    /// The loops directly in `branch`, with the one that holds the deepest nest first.
    fn inside(&self, branch: &'a Branch, suits: fn(Tag) -> bool) -> Vec<&'a Branch> {
        let mut loops: Vec<_> =
            branch.children.iter().filter(|child| self.named(child, suits).is_some()).collect();
        loops.order_by_key(|child| std::cmp::Reverse(child.depth()));
        loops
    }

    /// This loop and the plain loops that nest directly in it, outermost first.
    pub fn band(&self) -> Vec<Name> {
        let inner = |branch: &&'a Branch| self.inside(branch, is_plain).first().copied();
        std::iter::successors(Some(self.own), inner).filter_map(|branch| branch.iname).collect()
    }

    /// The outer and inner loop of each pair that this one is in, with the loops inside it first.
    pub fn pairs(&self, suits: fn(Tag) -> bool) -> Result<Vec<[Name; 2]>, String> {
        let (own, mut pairs) = (self.suiting(suits)?, Vec::new());
        for inner in self.inside(self.own, suits).into_iter().filter_map(|branch| branch.iname) {
            pairs.extend(Some([own, inner]).filter(|pair| !pairs.contains(pair)));
        }
        pairs.extend(self.named(self.parent, suits).map(|outer| [outer, own]));
        if pairs.is_empty() {
            return Err(format!("No untagged loop is directly inside or around `{own}`."));
        }
        Ok(pairs)
    }

    /// The manner of a move on a pair that this loop is in.
    pub fn with_other(&self, [first, second]: [Name; 2]) -> String {
        format!("with `{}`", if first == self.iname { second } else { first })
    }

    pub fn holds_a_loop(&self) -> bool {
        self.own.children.iter().any(|child| child.iname.is_some())
    }

    /// Whether only reductions run in a loop.
    pub fn is_reduction(&self, iname: Name) -> bool {
        !self.kernel.statements.iter().any(|statement| statement.inames.contains(&iname))
    }

    /// The statements that run in this loop, or whose reductions do.
    pub fn statements(&self) -> impl Iterator<Item = &'a Statement> {
        let (kernel, iname) = (self.kernel, self.iname);
        kernel.statements.iter().filter(move |statement| kernel.all_inames(statement).contains(&iname))
    }

    pub fn is_needed_later(&self, iname: Name) -> bool {
        self.history.needs(self.version, iname)
    }

    /// An unused name for a loop that is made of `iname`.
    pub fn derived(&self, iname: Name, ending: &str) -> Name {
        self.kernel.fresh_name(&format!("{iname}_{ending}"))
    }

    /// Where a later step names the loop, its outer part keeps the name. The inner then avoids the name that
    /// a later split would make.
    pub fn strips(&self, iname: Name, size: i64) -> Strips {
        let step = SplitIname::new(iname, size);
        if !self.is_needed_later(iname) {
            return Strips { step, outer: self.derived(iname, "outer"), inner: self.derived(iname, "inner") };
        }
        let (outer, inner) = (iname, self.derived(iname, "strip"));
        let step = SplitIname { outer_iname: Some(outer.into()), inner_iname: Some(inner.into()), ..step };
        Strips { step, outer, inner }
    }

    pub fn splitting(&self, manner: String, size: i64, outer_tag: Tag, inner_tag: Tag) -> Move {
        Move::new(manner, SplitIname { outer_tag, inner_tag, ..self.strips(self.iname, size).step })
    }

    pub fn tagging(&self, manner: impl Into<String>, tag: Tag) -> Move {
        Move::new(manner, TagInames::new((self.iname, tag)))
    }

    /// Replaces a loop by one whose variable has this value.
    pub fn remap(&self, manner: String, iname: Name, ending: &str, value: &Aff) -> Move {
        let new = self.derived(iname, ending);
        let step = AffineMapInames::new(iname, new, vec![Condition::equation(&Aff::var(new), value)]);
        self.keeping(&[iname], new, Move::new(manner, step))
    }

    /// The move that makes `new` of the `old` loops, and then gives it the name that a later step needs.
    pub fn keeping(&self, old: &[Name], new: Name, mut making: Move) -> Move {
        let needed = old.iter().find(|iname| self.is_needed_later(**iname));
        making.steps.extend(needed.map(|old| RenameIname::new(new, *old).into()));
        making
    }
}

/// Whether a loop has no tag to lose.
pub fn is_plain(tag: Tag) -> bool {
    matches!(tag, Tag::None | Tag::Sequential)
}
