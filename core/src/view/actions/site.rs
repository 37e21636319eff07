//! The loop that was clicked, in its surroundings, and the calls that replace a loop by others.

use base::sets::Aff;
use base::sorting::Sorting;
use base::{Name, Result};
use ir::kernel::{Kernel, Statement, Tag};

use super::place::Place;
use super::{Call, Choices, Way, unnamed};
use crate::view::{LoopTree, NodeKind, TreeNode};

pub struct Site<'a> {
    pub place: &'a Place<'a>,
    pub kernel: &'a Kernel,
    pub choices: Choices,
    pub iname: &'a str,
    pub node: &'a TreeNode,
    /// The node that holds it.
    parent: Option<&'a TreeNode>,
    /// The nodes beside it, and itself.
    pub row: &'a [TreeNode],
}

/// A call of `split_iname`, and the two loops that it makes.
pub struct Split {
    pub call: Call,
    pub outer: Name,
    pub inner: Name,
}

impl<'a> Site<'a> {
    pub fn find(
        place: &'a Place<'a>,
        tree: &'a LoopTree,
        iname: &'a str,
        copy: usize,
        choices: Choices,
    ) -> Result<Self> {
        let kernel = place.kernel();
        let is_it = |node: &&TreeNode| matches!(&node.kind, NodeKind::Loop { iname: name, copy: number, .. } if name == iname && *number == copy);
        let parents = tree.body.iter().flat_map(descendants).map(|node| (Some(node), &node.children[..]));
        let mut rows = [(None, &tree.body[..])].into_iter().chain(parents);
        let found = rows.find_map(|(parent, row)| {
            Some(Self { place, kernel, choices, iname, node: row.iter().find(is_it)?, parent, row })
        });
        found.filter(|_| kernel.iname(&base::Name::new(iname)).is_some()).ok_or_else(|| unnamed(iname))
    }

    /// The iname of a loop that the script can name, if its tag `suits`.
    fn named(&self, node: &'a TreeNode, suits: fn(Tag) -> bool) -> Option<&'a str> {
        iname_of(node)
            .filter(|iname| self.kernel.iname(&base::Name::new(iname)).is_some_and(|iname| suits(iname.tag)))
    }

    fn own(&self, suits: fn(Tag) -> bool) -> Result<&'a str, String> {
        let tag = self.kernel.tag(&base::Name::new(self.iname));
        self.named(self.node, suits).ok_or_else(|| format!("`{}` is already tagged `{tag}`.", self.iname))
    }

    pub fn untagged(&self) -> Result<&'a str, String> {
        self.own(is_plain)
    }

    /// The loops directly in `node`, with the one that holds the deepest nest first.
    fn inside(&self, node: &'a TreeNode, suits: fn(Tag) -> bool) -> Vec<&'a TreeNode> {
        let mut loops: Vec<_> =
            node.children.iter().filter(|child| self.named(child, suits).is_some()).collect();
        loops.order_by_key(|child| std::cmp::Reverse(depth(child)));
        loops
    }

    /// This loop and the plain loops that nest directly in it, outermost first.
    pub fn band(&self) -> Vec<&'a str> {
        let inner = |node: &&'a TreeNode| self.inside(node, is_plain).first().copied();
        std::iter::successors(Some(self.node), inner).filter_map(iname_of).collect()
    }

    /// The outer and inner loop of each pair that this one is in, with the loops inside it first.
    pub fn pairs(&self, suits: fn(Tag) -> bool) -> Result<Vec<[&'a str; 2]>, String> {
        let (own, mut pairs) = (self.own(suits)?, Vec::new());
        for inner in self.inside(self.node, suits).into_iter().filter_map(iname_of) {
            pairs.extend(Some([own, inner]).filter(|pair| !pairs.contains(pair)));
        }
        pairs.extend(self.parent.and_then(|outer| self.named(outer, suits)).map(|outer| [outer, own]));
        if pairs.is_empty() {
            return Err(format!("No untagged loop is directly inside or around `{own}`."));
        }
        Ok(pairs)
    }

    pub fn other(&self, [outer, inner]: [&'a str; 2]) -> &'a str {
        if outer == self.iname { inner } else { outer }
    }

    pub fn holds_a_loop(&self) -> bool {
        self.node.children.iter().any(|child| iname_of(child).is_some())
    }

    /// Whether only reductions run in a loop.
    pub fn is_reduction(&self, iname: &str) -> bool {
        !self.kernel.statements.iter().any(|statement| statement.inames.iter().any(|it| it == iname))
    }

    /// The statements that run in this loop, or whose reductions do.
    pub fn statements(&self) -> impl Iterator<Item = &'a Statement> {
        let (kernel, iname) = (self.kernel, Name::new(self.iname));
        kernel.statements.iter().filter(move |statement| kernel.all_inames(statement).contains(&iname))
    }

    /// Where a later line names the loop, its outer part keeps the name. The inner then avoids the name that
    /// a later split would make.
    pub fn split(&self, iname: &str, size: i64, keywords: &str) -> Split {
        let part = |suffix: &str| self.kernel.fresh_name(&format!("{iname}_{suffix}"));
        let (mut outer, mut inner, mut names) = (part("outer"), part("inner"), String::new());
        if self.place.is_needed_later(iname) {
            (outer, inner) = (Name::new(iname), part("strip"));
            names = format!(r#", outer_iname="{outer}", inner_iname="{inner}""#);
        }
        Split { call: ("split_iname", format!(r#""{iname}", {size}{names}{keywords}"#)), outer, inner }
    }

    pub fn splitting(&self, manner: String, size: i64, keywords: &str) -> Way {
        Way { manner, calls: vec![self.split(self.iname, size, keywords).call] }
    }

    pub fn tagging(&self, manner: impl Into<String>, tag: &str) -> Way {
        Way::new(manner, "tag_inames", format!(r#""{}:{tag}""#, self.iname))
    }

    /// Replaces a loop by one whose variable has this value.
    pub fn remap(&self, manner: String, iname: &str, suffix: &str, value: &str) -> Way {
        let new = self.kernel.fresh_name(&format!("{iname}_{suffix}"));
        let way = Way::new(manner, "affine_map_inames", format!(r#""{iname}", "{new}", "{new} = {value}""#));
        self.keeping(&[iname], &new, way)
    }

    /// The way that makes `new` of the `old` loops, and then gives it the name that a later line needs.
    pub fn keeping(&self, old: &[&str], new: &str, mut way: Way) -> Way {
        let needed = old.iter().find(|iname| self.place.is_needed_later(iname));
        way.calls.extend(needed.map(|old| ("rename_iname", format!(r#""{new}", "{old}""#))));
        way
    }
}

/// Whether a loop has no tag to lose.
pub fn is_plain(tag: Tag) -> bool {
    matches!(tag, Tag::None | Tag::Sequential)
}

/// How many values an iname takes, if a constant bounds them.
pub fn length(kernel: &Kernel, iname: &str) -> Option<i64> {
    let range = kernel.range_of(&[Name::new(iname)], &[]).ok()??.and(&kernel.assumptions.clone().into());
    let value = Aff::var(iname);
    range.max(&value).ok()??.checked_sub(range.min(&value).ok()??)?.checked_add(1)
}

pub fn iname_of(node: &TreeNode) -> Option<&str> {
    match &node.kind {
        NodeKind::Loop { iname, .. } => Some(iname),
        _ => None,
    }
}

/// A node and all that it holds, in the order in which they run.
pub fn descendants(node: &TreeNode) -> Vec<&TreeNode> {
    [node].into_iter().chain(node.children.iter().flat_map(descendants)).collect()
}

fn depth(node: &TreeNode) -> usize {
    1 + node.children.iter().map(depth).max().unwrap_or(0)
}
