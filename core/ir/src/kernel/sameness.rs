//! Whether a step has left a kernel as it was.

use base::{Name, Span};

use super::{Kernel, Layout, Variable};

impl Kernel {
    /// Whether the two differ at most in where things were written, in the spelling of layouts and priorities,
    /// and in new inames that nothing runs in.
    pub fn is_same_as(&self, earlier: &Kernel) -> bool {
        let is_new = |name: &Name| earlier.iname(name).is_none();
        let is_alike = self.statements.len() == earlier.statements.len()
            && self.variables.len() == earlier.variables.len()
            && self.statements.iter().zip(&earlier.statements).all(|(a, b)| a.inames == b.inames);
        // If the statements are the same too, they use no new iname.
        is_alike && self.plain(&is_new) == earlier.plain(&|_| false)
    }

    fn plain(&self, is_idle: &dyn Fn(&Name) -> bool) -> Kernel {
        let mut kernel = Kernel { span: Span::NONE, ..self.clone() };
        kernel.inames.retain(|iname| !is_idle(&iname.name) || iname.spare_range.is_some());
        kernel.nestings.retain(|nest| !nest.iter().any(is_idle));
        kernel
            .priorities
            .retain(|priority| priority.inames.len() > 1 && !priority.inames.iter().any(is_idle));
        kernel.priorities.dedup_by(|later, earlier| later.inames == earlier.inames);
        kernel.priorities.iter_mut().for_each(|priority| priority.span = Span::NONE);
        kernel.inames.iter_mut().for_each(|iname| iname.span = Span::NONE);
        kernel.statements.iter_mut().for_each(|statement| statement.span = Span::NONE);
        kernel.rules.iter_mut().for_each(|rule| rule.span = Span::NONE);
        kernel.variables.iter_mut().for_each(Variable::make_plain);
        kernel.callees = self.callees.iter().map(|callee| callee.plain(&|_| false)).collect();
        kernel
    }
}

impl Variable {
    fn make_plain(&mut self) {
        self.span = Span::NONE;
        let Some(layout) = self.strides() else { return };
        for (axis, stride) in self.axes.iter_mut().zip(layout.strides) {
            if !matches!(axis.layout, Layout::Vec | Layout::Sep) {
                axis.layout = Layout::Stride(stride.simplified());
            }
        }
    }
}
