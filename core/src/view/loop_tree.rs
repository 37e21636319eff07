//! A step's loops as a tree, with hardware axes drawn as the loops that the script put on them.

use base::sets::{Aff, Basic, Set, Solved};
use base::{Name, Result, Span};
use ir::kernel::{Axis, Expr, Layout, Tag, Variable};
use ir::schedule::{Launch, Loop, Node, Scheduled, statements_in};
use serde::{Deserialize, Serialize};

use crate::Document;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopTree {
    pub arrays: Vec<TreeArray>,
    pub body: Vec<TreeNode>,
}

/// An array, whether an argument or a temporary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TreeArray {
    pub name: Name,
    pub shape: Vec<String>,
    pub dtype: String,
    /// `global`, `local` or `private`.
    pub space: String,
    /// How it differs from packed rows: `padded to [32, 33]`. Empty if it does not.
    pub layout: String,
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
        iname: Name,
        /// Its first statement, which tells it from other loops with this iname. See [`optimize::Focus`].
        around: usize,
        /// As a script spells it; empty for a plain loop.
        tag: String,
        /// As a domain would give it: `0 <= k < n`. Empty if it cannot be worked out.
        range: String,
        /// Whether the iterations run at the same time.
        simultaneous: bool,
    },
    /// Iterations that are taken out of the loop beside it.
    Peeled {
        /// Which they are: `i = 0`.
        range: String,
    },
    Statement {
        text: String,
    },
    Barrier,
}

impl LoopTree {
    pub fn new(document: &Document, step: usize) -> Result<Self> {
        let scheduled = document.scheduled(step)?;
        let written = &document.script.steps[step].kernel;
        let span_of = |iname: &Name| written.iname(iname).map_or(Span::NONE, |iname| iname.span);
        let outside = TreePlace {
            scheduled: &scheduled,
            span_of: &span_of,
            axes: Vec::new(),
            around: Vec::new(),
            known: scheduled.kernel.assumptions.clone(),
            fixed: Vec::new(),
            is_peeled: false,
        };
        let arrays = scheduled.kernel.variables.iter().filter(|variable| !variable.axes.is_empty());
        let body = document
            .about_step(step, "listing the loops of this kernel", || Ok(outside.nodes(&scheduled.body)))?;
        Ok(Self { arrays: arrays.map(tree_array).collect(), body })
    }
}

fn tree_array(variable: &Variable) -> TreeArray {
    TreeArray {
        name: variable.name,
        shape: variable.axes.iter().flat_map(|axis| &axis.length).map(Expr::to_string).collect(),
        dtype: variable.dtype.iter().map(ToString::to_string).collect(),
        space: variable.space().name().to_owned(),
        layout: layout(variable).unwrap_or_default(),
        span: variable.span,
    }
}

fn layout(variable: &Variable) -> Option<String> {
    let strides = variable.strides()?.strides;
    let lengths: Vec<Option<Expr>> = variable.axes.iter().map(|axis| axis.length.clone()).collect();
    let packed = |lengths: Vec<Option<Expr>>| {
        Some(Variable { axes: Axis::packed(lengths, false), ..variable.clone() }.strides()?.strides)
    };
    let spelt = |exprs: &[Expr]| exprs.iter().map(Expr::to_string).collect::<Vec<_>>().join(", ");
    let has_lanes = variable.axes.iter().any(|axis| axis.layout == Layout::Vec);
    if has_lanes || packed(lengths.clone())? == strides {
        return None;
    }
    if let [.., row, _] = &strides[..] {
        let mut padded: Vec<Expr> = lengths.into_iter().flatten().collect();
        let is_shorter = row.as_int().zip(padded.pop()?.as_int()).is_some_and(|(new, old)| new < old);
        padded.push(row.clone());
        if !is_shorter && packed(padded.iter().cloned().map(Some).collect())? == strides {
            return Some(format!("padded to [{}]", spelt(&padded)));
        }
    }
    Some(format!("with strides {}", spelt(&strides)))
}

/// A place in the tree.
#[derive(Clone)]
struct TreePlace<'a> {
    scheduled: &'a Scheduled,
    span_of: &'a dyn Fn(&Name) -> Span,
    /// The variable of each hardware axis, and the name to show for it.
    axes: Vec<(Name, Name)>,
    /// The variables of the axes and loops around this place.
    around: Vec<Name>,
    known: Basic,
    /// The value of each variable that is not drawn: that of an unrolled loop of one iteration, or the position
    /// on an axis whose iname does not start at 0.
    fixed: Vec<(Name, Aff)>,
    /// Loops in a peeled iteration are drawn whole, or a nest would triple with each level.
    is_peeled: bool,
}

impl TreePlace<'_> {
    fn nodes(&self, nodes: &[Node]) -> Vec<TreeNode> {
        let node = |node: &Node| match node {
            Node::Launch(launch) => vec![self.launch(launch)],
            Node::Loop(nest) => self.nest(nest),
            Node::Statement(index) => vec![self.statement(*index)],
            Node::Barrier { span, .. } => {
                vec![TreeNode { kind: NodeKind::Barrier, span: *span, children: Vec::new() }]
            }
        };
        nodes.iter().flat_map(node).collect()
    }

    fn launch(&self, launch: &Launch) -> TreeNode {
        let (mut inside, mut axes) = (self.clone(), Vec::new());
        for (var, tag) in launch.axes() {
            let used = self.scheduled.iname_on(launch, var, tag);
            let (iname, first) = used.clone().unwrap_or((var, 0.into()));
            let last = |counts: &[Aff]| {
                inside.extreme("min", &counts.iter().map(|count| count.clone() + &first).collect::<Vec<_>>())
            };
            let extent = match tag {
                Tag::Group(axis) => launch.groups[usize::from(axis)].extent.clone(),
                Tag::Local(axis) => vec![vec![i64::from(launch.local[usize::from(axis)]).into()]],
                _ => continue,
            };
            let end = call_if_several("max", extent.iter().map(|counts| last(counts)).collect());
            let range = format!("{} <= {iname} < {end}", inside.extreme("max", std::slice::from_ref(&first)));
            // An axis below a used one exists, although the script has put no loop on it.
            if used.is_some() || extent != [[Aff::from(1)]] {
                axes.push((loop_kind(iname, &launch.body, tag, range), (self.span_of)(&iname)));
            }
            if first.as_constant() != Some(0) {
                let position = Aff::var(iname) - first.substitute(&|name| inside.value(name));
                inside.fixed.push((var, position));
            }
            inside.axes.push((var, iname));
            inside.around.push(var);
        }
        let wrap = |children, (kind, span)| vec![TreeNode { kind, span, children }];
        let children = axes.into_iter().rev().fold(inside.nodes(&launch.body), wrap);
        TreeNode { kind: NodeKind::Launch { name: launch.name.to_string() }, span: Span::NONE, children }
    }

    /// A loop, between the iterations that are peeled from it.
    fn nest(&self, nest: &Loop) -> Vec<TreeNode> {
        let (iname, mut inside) = (&nest.iname, self.clone());
        inside.around.push(*iname);
        let hull = inside.hull(&nest.body).unwrap_or_default();
        inside.known = self.known.and(&hull);
        let bounds = hull.bounds(iname);
        if let (Tag::Unroll, [first], [last]) = (nest.tag, &bounds.lower[..], &bounds.upper[..])
            && let Some(only) = first.as_constant().filter(|_| first == last)
        {
            inside.fixed.push((*iname, only.into()));
            return inside.nodes(&nest.body);
        }
        let is_bounded = !bounds.lower.is_empty() && !bounds.upper.is_empty();
        let is_written_out = matches!(nest.tag, Tag::Unroll | Tag::Ilp | Tag::Vec);
        let slabs = if is_bounded && !is_written_out && !self.is_peeled { nest.slabs } else { (0, 0) };
        let (before, after) = (i64::from(slabs.0), i64::from(slabs.1));
        let moved = |bounds: &[Aff], by: i64| bounds.iter().map(|it| it.clone() + by).collect::<Vec<_>>();
        let start = |by: i64| self.extreme("max", &moved(&bounds.lower, by));
        let end = |by: i64| self.extreme("min", &moved(&bounds.upper, 1 - by));
        let peeled = |count: i64, start: String, end: String| {
            let range = match count {
                0 => return None,
                1 => format!("{iname} = {start}"),
                _ => format!("{start} <= {iname} < {end}"),
            };
            let children = Self { is_peeled: true, ..inside.clone() }.nodes(&nest.body);
            Some(TreeNode { kind: NodeKind::Peeled { range }, span: nest.span, children })
        };
        let range =
            if is_bounded { format!("{} <= {iname} < {}", start(before), end(after)) } else { String::new() };
        let kind = loop_kind(*iname, &nest.body, nest.tag, range);
        let bulk = TreeNode { kind, span: nest.span, children: inside.nodes(&nest.body) };
        let (first, last) = (peeled(before, start(0), start(before)), peeled(after, end(after), end(0)));
        first.into_iter().chain([bulk]).chain(last).collect()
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
            *expr = self.settled(expr).rewrite(&mut |part| self.shown(part.as_var()?).map(Expr::var));
        }
        let conditions: String = statement.predicates.iter().map(|test| format!("if {test}: ")).collect();
        let kind = NodeKind::Statement { text: format!("{conditions}{statement}") };
        TreeNode { kind, span: statement.span, children: Vec::new() }
    }

    /// The expression without the variables that are not drawn.
    fn settled(&self, expr: &Expr) -> Expr {
        let value = |name: &Name| self.value(name);
        match expr.to_aff().filter(|aff| aff.vars().iter().any(|name| value(name).is_some())) {
            Some(aff) => Expr::from(&aff.substitute(&value)),
            None => expr.map(&mut |part| self.settled(part)),
        }
    }

    fn value(&self, var: &Name) -> Option<Aff> {
        self.fixed.iter().find(|(fixed, _)| fixed == var).map(|(_, value)| value.clone())
    }

    fn shown(&self, var: &Name) -> Option<&Name> {
        self.axes.iter().find(|(axis, _)| axis == var).map(|(_, iname)| iname)
    }

    fn extreme(&self, function: &str, values: &[Aff]) -> String {
        let spell = |value: &Aff| {
            let settled = value.substitute(&|name| self.value(name));
            Expr::from(&settled.substitute(&|name| self.shown(name).cloned().map(Aff::var))).to_string()
        };
        call_if_several(function, values.iter().map(spell).collect())
    }
}

fn loop_kind(iname: Name, body: &[Node], tag: Tag, range: String) -> NodeKind {
    let simultaneous = tag.is_hardware() || tag == Tag::Vec;
    let around = statements_in(body).first().copied().unwrap_or_default();
    NodeKind::Loop { iname, around, tag: tag.to_string(), range, simultaneous }
}

fn call_if_several(function: &str, values: Vec<String>) -> String {
    match values.as_slice() {
        [] => "0".to_owned(),
        [only] => only.clone(),
        several => format!("{function}({})", several.join(", ")),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn outline(nodes: &[TreeNode], depth: usize) -> Vec<String> {
        let lines = |node: &TreeNode| {
            let text = match &node.kind {
                NodeKind::Launch { name } => name.clone(),
                NodeKind::Loop { range, tag, .. } => format!("{range} [{tag}]"),
                NodeKind::Peeled { range: text } | NodeKind::Statement { text } => text.clone(),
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

    #[test]
    fn an_axis_keeps_its_first_value_and_an_unused_one_is_not_drawn() {
        let document = Document::new(
            "knl = lp.make_kernel('{[i]: 1 <= i < n}', 'a[i] = b[i - 1]')\nknl = lp.tag_inames(knl, 'i:g.1')",
        );
        let tree = LoopTree::new(&document, 1).unwrap();
        assert_eq!(outline(&tree.body[0].children, 0), ["1 <= i < n [g.1]", " a[i] = b[i - 1]"]);
    }
}
