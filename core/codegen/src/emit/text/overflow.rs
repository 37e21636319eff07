//! Where signed arithmetic on data must be done in unsigned, since C leaves its overflow undefined.
//!
//! Lowering has seen to arithmetic on loop variables and sizes, for which it knows the bounds.

use ir::typed::{Term, TermKind};

use super::Printer;

impl Printer<'_> {
    pub(super) fn must_wrap(&self, term: &Term) -> bool {
        let is_data = |part: &Term| match part.kind() {
            TermKind::Var(name) => self.old.as_ref() == Some(name),
            kind => matches!(kind, TermKind::Load(_)),
        };
        !self.is_wgsl()
            && !self.in_index
            && term.any_in_nest(&|part| part.may_overflow(&|_| None))
            && term.any(&is_data)
    }
}
