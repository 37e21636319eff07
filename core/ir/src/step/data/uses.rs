//! The places where a kernel uses what is to be held in new storage: an array, or a rule's values.

use base::sets::Set;
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Action, Expr, ExprKind, Kernel, Variable};
use crate::rewrite::renaming::exprs_mut;
use crate::rewrite::sites::Sites;

/// Stands for the source while its uses are sought, and for a target that must stay as it is.
const STAND_IN: &str = "staged.";

/// An array or a rule, seen as a table of values.
pub struct Staged {
    pub name: Name,
    /// Only the uses written `name$tag` count, unless this is empty.
    pub tags: Vec<Name>,
    pub kind: StagedKind,
    /// The statements whose uses count.
    pub ids: Vec<Name>,
    pub span: Span,
}

pub enum StagedKind {
    Reads,
    ReadsAndWrites,
    /// The table's first indices are these inames, which the rule's body uses directly.
    Rule(Vec<Name>),
}

#[derive(Clone)]
pub struct RuleUse {
    pub statement: Name,
    pub indices: Vec<Expr>,
    pub is_write: bool,
    /// The loops and reductions around it, outermost first.
    pub inames: Vec<Name>,
    pub domain: Set,
    pub span: Span,
}

impl Staged {
    /// The table's entry at `indices`, as it is computed without the new storage.
    pub fn value(&self, kernel: &Kernel, indices: &[Expr]) -> Result<Expr> {
        let (StagedKind::Rule(direct), Some(rule)) = (&self.kind, kernel.rule(&self.name)) else {
            return Ok(Expr::element(self.name, indices.to_vec()).at(self.span));
        };
        let uses_direct = |expr: &Expr| expr.as_var().is_some_and(|name| direct.contains(name));
        let hiding = Sites { ids: &[], test: &uses_direct }.rules(kernel);
        let body = kernel.expand_chosen_rules(&rule.body, &|inner, _| hiding.contains(&inner.name))?;
        let names: Vec<&Name> = direct.iter().chain(&rule.parameters).collect();
        body.substitute(&|name| indices.get(names.iter().position(|other| *other == name)?).cloned())
    }

    /// Every use, in text order. Having none is an error.
    pub fn uses(&self, kernel: &Kernel) -> Result<Vec<RuleUse>> {
        let mut marked = kernel.clone();
        self.redirect(&mut marked, &self.ids, &[], &|indices| {
            Some(Expr::element(STAND_IN, indices.to_vec()))
        })?;
        marked.variables.push(Variable::new_temporary(
            STAND_IN.into(),
            Vec::new(),
            Default::default(),
            self.span,
        ));
        let mut uses = Vec::new();
        for statement in marked.statements.iter().filter(|statement| self.ids.contains(&statement.id)) {
            for access in
                marked.accesses(statement)?.into_iter().filter(|access| access.variable == *STAND_IN)
            {
                let (indices, span) = (access.expr.as_element().map_or(&[][..], |it| it.1), access.expr.span);
                if indices
                    .iter()
                    .any(|index| index.any(&|node| node.variable().is_some_and(|it| it == STAND_IN)))
                {
                    let message = format!("`{}` is used within its own indices", self.name);
                    return Err(Diagnostic::error(self.span, message).label(span, "here"));
                }
                let (is_write, inames, domain) = (access.is_write, access.inames, access.domain);
                uses.push(RuleUse {
                    statement: statement.id,
                    indices: indices.to_vec(),
                    is_write,
                    inames,
                    domain,
                    span,
                });
            }
        }
        if uses.is_empty() {
            let verb = if matches!(self.kind, StagedKind::Reads) { "reads" } else { "uses" };
            let tag = self.tags.first().map_or(String::new(), |tag| format!("${tag}"));
            let chosen = if self.ids.len() < kernel.statements.len() { "matching " } else { "" };
            return Err(Diagnostic::error(
                self.span,
                format!("no {chosen}statement {verb} `{}{tag}`", self.name),
            ));
        }
        Ok(uses)
    }

    /// Replaces each use in the statements `ids` by what `replacement` makes of its indices, if anything.
    /// Replacements may bring in the inames `introduced`.
    pub fn redirect(
        &self,
        kernel: &mut Kernel,
        ids: &[Name],
        introduced: &[Name],
        replacement: &dyn Fn(&[Expr]) -> Option<Expr>,
    ) -> Result<()> {
        let spare_targets = matches!(self.kind, StagedKind::Reads);
        if spare_targets {
            rename_targets(kernel, &self.name, "target.");
        }
        // The offset of an element is that in its own array, wherever its value is held.
        rename_in_indexof(kernel, &self.name, "unread.");
        let mut introduced = introduced.to_vec();
        if let StagedKind::Rule(direct) = &self.kind {
            introduced.extend_from_slice(direct);
        }
        Sites { ids, test: &|expr| self.indices_at(expr).is_some() }.rewrite(
            kernel,
            &introduced,
            &mut |site| {
                Ok(self
                    .indices_at(site)
                    .and_then(|indices| replacement(&indices))
                    .unwrap_or_else(|| site.clone()))
            },
        )?;
        rename_in_indexof(kernel, "unread.", &self.name);
        if spare_targets {
            rename_targets(kernel, "target.", &self.name);
        }
        Ok(())
    }

    /// Makes the uses that rules hide stand in the statements themselves.
    pub fn expose(&self, kernel: &mut Kernel) -> Result<()> {
        Sites { ids: &self.ids, test: &|expr| self.indices_at(expr).is_some() }.expand(kernel)
    }

    fn indices_at(&self, expr: &Expr) -> Option<Vec<Expr>> {
        let (name, tag, direct, indices): (_, _, &[Name], &[Expr]) = match (expr.kind(), &self.kind) {
            (ExprKind::Call { function, tag, args }, StagedKind::Rule(direct)) => {
                (function, tag, direct, args)
            }
            (_, StagedKind::Rule(_)) => return None,
            (ExprKind::Index { array, tag, indices }, _) => (array, tag, &[], indices),
            (ExprKind::Var(name), _) => (name, &None, &[], &[]),
            _ => return None,
        };
        let tagged = self.tags.is_empty() || tag.as_ref().is_some_and(|tag| self.tags.contains(tag));
        (*name == self.name && tagged)
            .then(|| direct.iter().map(Expr::var).chain(indices.iter().cloned()).collect())
    }
}

/// The same place in another variable.
fn renamed(place: &Expr, new: &str) -> Expr {
    let kind = match place.kind() {
        ExprKind::Var(_) => ExprKind::Var(new.into()),
        ExprKind::Index { tag, indices, .. } => {
            ExprKind::Index { array: new.into(), tag: *tag, indices: indices.clone() }
        }
        ExprKind::Field(..) | ExprKind::SubArray { .. } => {
            return place.map(&mut |inner| renamed(inner, new));
        }
        _ => return place.clone(),
    };
    Expr::new(kind, place.span)
}

/// Renames a variable where `indexof` takes its element, and nowhere else.
pub fn rename_in_indexof(kernel: &mut Kernel, old: &str, new: &str) {
    rename_inside(kernel, old, new, Expr::as_indexof);
}

/// Renames a variable where a callee is given a part of it, and nowhere else.
pub fn rename_in_sub_arrays(kernel: &mut Kernel, old: &str, new: &str) {
    rename_inside(kernel, old, new, |node| match node.kind() {
        ExprKind::SubArray { element, .. } => Some(element),
        _ => None,
    });
}

/// `element` gives the one operand of each node in which the variable is to be renamed.
fn rename_inside(kernel: &mut Kernel, old: &str, new: &str, element: fn(&Expr) -> Option<&Expr>) {
    let is_chosen = |node: &Expr| element(node).and_then(Expr::variable).is_some_and(|name| name == old);
    for expr in exprs_mut(kernel).filter(|expr| expr.any(&is_chosen)) {
        *expr =
            expr.rewrite(&mut |node| is_chosen(node).then(|| node.map(&mut |element| renamed(element, new))));
    }
}

/// Renames a variable where it is assigned to, and nowhere else.
pub fn rename_targets(kernel: &mut Kernel, old: &str, new: &str) {
    for statement in &mut kernel.statements {
        if let Action::Assign { targets, .. } = &mut statement.action {
            for target in
                targets.iter_mut().filter(|target| target.variable().is_some_and(|name| name == old))
            {
                *target = renamed(target, new);
            }
        }
    }
}
