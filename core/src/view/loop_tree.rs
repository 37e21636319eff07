//! A step's loops as a tree, with hardware axes drawn as the loops that the script put on them.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::kernel::{Expr, Role, Space, Tag, Variable};
use crate::schedule::{Launch, Loop, Node, Scheduled, group_var, local_var, statements_in};
use crate::sets::{Aff, Basic, Set, Solved};
use crate::sorting::Sorting;
use crate::{Document, Name, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopTree {
    pub arrays: Vec<Storage>,
    pub body: Vec<TreeNode>,
}

/// An array, whether an argument or a temporary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub name: String,
    pub shape: Vec<String>,
    pub dtype: String,
    /// `global`, `local` or `private`.
    pub space: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TreeNode {
    pub kind: NodeKind,
    pub span: Span,
    pub children: Vec<TreeNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeKind {
    Launch {
        name: String,
    },
    Loop {
        iname: String,
        /// As a script spells it; empty for a plain loop.
        tag: String,
        /// As a domain would give it: `0 <= k < n`. Empty if it cannot be worked out.
        range: String,
        /// Whether the iterations run at the same time.
        simultaneous: bool,
    },
    Statement {
        id: String,
        text: String,
    },
    Barrier,
}

impl LoopTree {
    pub fn new(document: &Document, step: usize) -> Result<Self> {
        let scheduled = document.scheduled(step)?;
        let written = &document.script.steps[step].kernel;
        let span_of = |iname: &Name| written.iname(iname).map_or(Span::NONE, |iname| iname.span);
        let scope = Scope {
            scheduled: &scheduled,
            span_of: &span_of,
            axes: Vec::new(),
            around: Vec::new(),
            known: scheduled.kernel.assumptions.clone(),
        };
        let arrays = scheduled.kernel.variables.iter().filter(|variable| !variable.axes.is_empty());
        Ok(Self { arrays: arrays.map(storage).collect(), body: scope.nodes(&scheduled.body) })
    }
}

fn storage(variable: &Variable) -> Storage {
    let space = match variable.space() {
        Space::Private => "private",
        Space::Local => "local",
        Space::Global => "global",
    };
    Storage {
        name: variable.name.to_string(),
        shape: variable.axes.iter().flat_map(|axis| &axis.length).map(Expr::to_string).collect(),
        dtype: variable.dtype.iter().map(ToString::to_string).collect(),
        space: space.to_owned(),
        span: variable.span,
    }
}

/// A place in the tree.
#[derive(Clone)]
struct Scope<'a> {
    scheduled: &'a Scheduled,
    span_of: &'a dyn Fn(&Name) -> Span,
    /// The variable of each hardware axis, and the name to show for it.
    axes: Vec<(Name, Name)>,
    /// The variables of the axes and loops around this place.
    around: Vec<Name>,
    known: Basic,
}

impl Scope<'_> {
    fn nodes(&self, nodes: &[Node]) -> Vec<TreeNode> {
        let node = |node: &Node| match node {
            Node::Launch(launch) => self.launch(launch),
            Node::Loop(nest) => self.nest(nest),
            Node::Statement(index) => self.statement(*index),
            Node::Barrier { span, .. } => {
                TreeNode { kind: NodeKind::Barrier, span: *span, children: Vec::new() }
            }
        };
        nodes.iter().map(node).collect()
    }

    fn launch(&self, launch: &Launch) -> TreeNode {
        let groups = launch.groups.iter().enumerate().rev().map(|(axis, group)| {
            let counts = group.extent.iter().map(|counts| self.extreme("min", counts));
            (group_var(axis), Tag::Group(axis as u8), call_if_several("max", counts.collect()))
        });
        let items = launch.local.iter().enumerate().rev();
        let items = items.map(|(axis, count)| (local_var(axis), Tag::Local(axis as u8), count.to_string()));
        let axes: Vec<_> = groups.chain(items).collect();

        let mut inside = self.clone();
        inside.axes = axes.iter().map(|(var, ..)| (var.clone(), self.iname_on(var, launch))).collect();
        inside.around.extend(axes.iter().map(|(var, ..)| var.clone()));
        let mut children = inside.nodes(&launch.body);
        for ((_, tag, count), (_, iname)) in axes.iter().zip(&inside.axes).rev() {
            let kind = loop_kind(iname, *tag, format!("0 <= {iname} < {count}"));
            children = vec![TreeNode { kind, span: (self.span_of)(iname), children }];
        }
        TreeNode { kind: NodeKind::Launch { name: launch.name.to_string() }, span: Span::NONE, children }
    }

    /// The iname that equals an axis's variable, preferring the script's own statements to fetches.
    fn iname_on(&self, var: &Name, launch: &Launch) -> Name {
        let mut statements = statements_in(&launch.body);
        statements.order_by_key(|&index| self.scheduled.kernel.statements[index].role == Role::Staging);
        let mut coordinates = statements.iter().flat_map(|&index| &self.scheduled.coordinates[index]);
        coordinates.find(|(_, value)| value.as_var() == Some(var)).map_or(var, |(iname, _)| iname).clone()
    }

    fn nest(&self, nest: &Loop) -> TreeNode {
        let mut inside = self.clone();
        inside.around.push(nest.iname.clone());
        let hull = inside.hull(&nest.body).unwrap_or_default();
        inside.known = self.known.and(&hull);
        let bounds = hull.bounds(&nest.iname);
        let range = if bounds.lower.is_empty() || bounds.upper.is_empty() {
            String::new()
        } else {
            let ends: Vec<Aff> = bounds.upper.into_iter().map(|last| last + 1).collect();
            format!(
                "{} <= {} < {}",
                self.extreme("max", &bounds.lower),
                nest.iname,
                self.extreme("min", &ends)
            )
        };
        let kind = loop_kind(&nest.iname, nest.tag, range);
        TreeNode { kind, span: nest.span, children: inside.nodes(&nest.body) }
    }

    /// The values of the variables around this place at which something in `body` may run.
    fn hull(&self, body: &[Node]) -> Solved<Basic> {
        let mut union = Set::empty();
        for index in statements_in(body) {
            let statement = &self.scheduled.kernel.statements[index];
            let inner: Vec<Name> =
                statement.inames.iter().filter(|iname| !self.around.contains(iname)).cloned().collect();
            for piece in statement.domain.pieces() {
                union = union.or(&piece.shadow(&inner)?.into());
            }
        }
        union.hull(&self.known)?.gist(&self.known)
    }

    fn statement(&self, index: usize) -> TreeNode {
        let mut statement = self.scheduled.kernel.statements[index].clone();
        for expr in statement.exprs_mut() {
            *expr = expr.rewrite(&mut |part| self.shown(part.as_var()?).map(Expr::var));
        }
        let conditions: String = statement.predicates.iter().map(|test| format!("if {test}: ")).collect();
        let kind =
            NodeKind::Statement { id: statement.id.to_string(), text: format!("{conditions}{statement}") };
        TreeNode { kind, span: statement.span, children: Vec::new() }
    }

    fn shown(&self, var: &Name) -> Option<&Name> {
        self.axes.iter().find(|(axis, _)| axis == var).map(|(_, iname)| iname)
    }

    fn extreme(&self, function: &str, values: &[Aff]) -> String {
        let spell = |value: &Aff| {
            Expr::from(&value.substitute(&|name| self.shown(name).cloned().map(Aff::var))).to_string()
        };
        call_if_several(function, values.iter().map(spell).collect())
    }
}

fn loop_kind(iname: &Name, tag: Tag, range: String) -> NodeKind {
    let simultaneous = tag.is_hardware() || tag == Tag::Vec;
    NodeKind::Loop { iname: iname.to_string(), tag: tag.to_string(), range, simultaneous }
}

fn call_if_several(function: &str, values: Vec<String>) -> String {
    match values.as_slice() {
        [] => "0".to_owned(),
        [only] => only.clone(),
        several => format!("{function}({})", several.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(nodes: &[TreeNode], depth: usize) -> Vec<String> {
        let lines = |node: &TreeNode| {
            let text = match &node.kind {
                NodeKind::Launch { name } => name.clone(),
                NodeKind::Loop { range, tag, .. } => format!("{range} [{tag}]"),
                NodeKind::Statement { text, .. } => text.clone(),
                NodeKind::Barrier => "barrier".to_owned(),
            };
            [vec![" ".repeat(depth) + &text], outline(&node.children, depth + 1)].concat()
        };
        nodes.iter().flat_map(lines).collect()
    }

    #[test]
    fn hardware_axes_keep_their_inames() {
        let document = Document::new(
            "knl = lp.make_kernel('{[i, j]: 0 <= i < 8 and 0 <= j <= i}', 'a[i, j] = 1', name='fill')\n\
             knl = lp.tag_inames(knl, 'i:l.0')",
        );
        let tree = LoopTree::new(&document, 1).unwrap();
        let want = ["fill", " 0 <= i < 8 [l.0]", "  0 <= j < i + 1 []", "   a[i, j] = 1"];
        assert_eq!(outline(&tree.body, 0), want);
        assert_eq!(tree.arrays[0].shape, ["8", "8"]);
    }
}
