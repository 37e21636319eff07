//! Comparing kernels, and where their parts were written.

use base::{Name, Span};

use super::{Expr, ExprKind, Iname, Kernel, Layout, Origin, Priority, Rule, Statement, Variable};

/// Every field must be listed, so one that is added cannot be forgotten.
macro_rules! equal_but_for_span {
    ($($part:ident { $($field:ident),* })*) => {$(
        impl PartialEq for $part {
            fn eq(&self, other: &Self) -> bool {
                let Self { $($field,)* span: _ } = self;
                $(*$field == other.$field)&&*
            }
        }
    )*};
}

equal_but_for_span! {
    Kernel { name, inames, variables, statements, rules, assumptions, nestings, priorities, callees, is_function, inserts_global_barriers, uses_subgroups, turns, heading }
    Iname { name, tag, slabs, spare_range }
    Variable { name, kind, dtype, has_default_type, axes, offset, atomic, former }
    Statement { id, inames, action, domain, predicates, depends_on, no_sync_with, priority, tags, role, origin }
    Rule { name, parameters, body }
    Priority { inames, given }
}

impl Kernel {
    /// All its spans. Equal kernels list those of the same parts in the same order.
    pub fn spans(&self) -> Vec<Span> {
        let mut spans = vec![self.span];
        spans.extend(self.inames.iter().map(|iname| iname.span));
        spans.extend(self.priorities.iter().map(|priority| priority.span));
        for variable in &self.variables {
            spans.push(variable.span);
            let table = variable.table().unwrap_or_default();
            variable.exprs().chain(table).for_each(|expr| add_spans(expr, &mut spans));
        }
        for statement in &self.statements {
            spans.push(statement.span);
            statement.exprs().for_each(|expr| add_spans(expr, &mut spans));
            add_origin(&statement.origin, &mut spans);
        }
        for rule in &self.rules {
            spans.push(rule.span);
            add_spans(&rule.body, &mut spans);
        }
        spans.extend(self.callees.iter().flat_map(Kernel::spans));
        spans
    }

    /// Whether the two differ at most in the spelling of layouts and priorities, and in new inames that
    /// nothing runs in.
    pub fn is_same_as(&self, earlier: &Kernel) -> bool {
        let is_new = |name: &Name| earlier.iname(name).is_none();
        // If the statements are the same, they use no new iname.
        if self.statements != earlier.statements {
            return false;
        }
        let (mut own, mut other) = (self.plain(&is_new), earlier.plain(&|_| false));
        if own.variables != other.variables {
            own.variables.iter_mut().chain(&mut other.variables).for_each(spell_out_strides);
        }
        own == other
    }

    fn plain(&self, is_idle: &dyn Fn(&Name) -> bool) -> Kernel {
        let mut kernel = self.clone();
        kernel.inames.retain(|iname| !is_idle(&iname.name) || iname.spare_range.is_some());
        kernel.nestings.retain(|nest| !nest.iter().any(is_idle));
        kernel
            .priorities
            .retain(|priority| priority.inames.len() > 1 && !priority.inames.iter().any(is_idle));
        kernel.priorities.dedup_by(|later, earlier| later.inames == earlier.inames);
        kernel
    }
}

fn add_spans(expr: &Expr, spans: &mut Vec<Span>) {
    expr.walk(&mut |node| {
        spans.push(node.span);
        if let ExprKind::Reduce(reduction) = node.kind() {
            add_origin(&reduction.origin, spans);
        }
    });
}

fn add_origin(origin: &Origin, spans: &mut Vec<Span>) {
    origin.point.iter().for_each(|(_, value)| add_spans(value, spans));
}

fn spell_out_strides(variable: &mut Variable) {
    let Some(layout) = variable.strides() else { return };
    for (axis, stride) in variable.axes.iter_mut().zip(layout.strides) {
        if !matches!(axis.layout, Layout::Vec | Layout::Sep) {
            axis.layout = Layout::Stride(stride.simplified());
        }
    }
}
