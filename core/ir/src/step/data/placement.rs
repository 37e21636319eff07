//! Where a staging statement goes: the loops around it, and the statements that it follows.

use std::collections::BTreeSet;

use base::sets::Constraint;
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};

use super::uses::{RuleUse, Staged, StagedKind};
use crate::kernel::{Action, BarrierKind, Expr, Former, Kernel, Statement, Tag};

/// The uses that one piece of new storage serves.
pub struct Consumers<'a> {
    pub kernel: &'a Kernel,
    pub source: &'a Staged,
    pub uses: &'a [RuleUse],
    /// The inames over which the storage stays valid.
    pub sweep: &'a [Name],
}

pub struct Surroundings {
    /// The loops around the staging statement, outermost first.
    pub outer: Vec<Name>,
    /// The variables that it reads.
    pub read: BTreeSet<Name>,
}

impl Consumers<'_> {
    /// The loops `asked`, with those that cannot be done without. If `guess`, also those that are wise.
    pub fn place(&self, asked: &[Name], guess: bool) -> Result<Surroundings> {
        let (kernel, scope) = (self.kernel, self.scope());
        let rank = self.uses.first().map_or(0, |first| first.indices.len());
        let indices: Vec<Expr> = (0..rank).map(|axis| Expr::var(Former::axis(axis))).collect();
        let value = self.source.value(kernel, &indices)?;
        let mut outer: BTreeSet<Name> = asked.iter().cloned().gather();
        let mut read = BTreeSet::new();
        for expr in self.uses.iter().flat_map(|it| &it.indices).chain([&value]) {
            for name in kernel.free_names(expr).into_iter().filter(|name| !self.sweep.contains(name)) {
                if kernel.iname(&name).is_some() {
                    self.check_surrounds(&name)?;
                    outer.insert(name);
                } else if kernel.variable(&name).is_some() {
                    read.insert(name);
                }
            }
        }
        if guess {
            outer.extend(scope.iter().filter(|iname| self.cannot_be_left(iname)).cloned());
        }
        loop {
            let before = outer.len() + read.len();
            read.extend(self.linked_to(&outer).into_iter().filter(|name| kernel.variable(name).is_some()));
            outer.extend(self.loops_of_writers(&read, &scope, guess)?);
            let encloses =
                |around: &&Name| guess && outer.iter().any(|inner| self.must_enclose(around, inner));
            outer.extend(scope.iter().filter(encloses).cloned().collect::<Vec<_>>());
            if outer.len() + read.len() == before {
                break;
            }
        }
        let elsewhere = asked.iter().filter(|iname| !scope.contains(iname));
        let outer = scope.iter().filter(|iname| outer.contains(*iname)).chain(elsewhere).cloned().collect();
        Ok(Surroundings { outer, read })
    }

    /// The loops around all the uses, save the swept ones.
    pub fn scope(&self) -> Vec<Name> {
        let shared = |iname: &&Name| self.uses.iter().all(|it| it.inames.contains(iname));
        let first = self.uses.iter().take(1).flat_map(|first| &first.inames);
        first.filter(shared).filter(|iname| !self.sweep.contains(iname)).cloned().collect()
    }

    /// The names that stand in one bound together with one of `inames`.
    pub fn linked_to(&self, inames: &BTreeSet<Name>) -> Vec<Name> {
        let constraints =
            self.uses.iter().flat_map(|it| it.domain.pieces()).flat_map(|piece| piece.constraints());
        let linking = |constraint: &&Constraint| inames.iter().any(|iname| constraint.aff.mentions(iname));
        constraints.filter(linking).flat_map(|constraint| constraint.aff.vars()).collect()
    }

    fn includes(&self, statement: &Statement) -> bool {
        self.uses.iter().any(|it| it.statement == statement.id)
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.kernel.statements.iter().filter(|statement| self.includes(statement))
    }

    /// The writers of `read` and the barriers that some consumer follows, and that follow no consumer.
    pub fn predecessors(&self, read: &BTreeSet<Name>) -> Vec<Name> {
        let kernel = self.kernel;
        let writes = |statement: &Statement| read.iter().any(|name| statement.writes(name));
        let is_written = kernel.statements.iter().any(writes);
        let matters = |statement: &&Statement| match statement.action {
            Action::Barrier(kind) => is_written || kind == BarrierKind::Global,
            _ => writes(statement),
        };
        let precedes = |other: &&Statement| {
            !self.includes(other)
                && self.statements().any(|consumer| kernel.depends_on(consumer, &other.id))
                && !self.statements().any(|consumer| kernel.depends_on(other, &consumer.id))
        };
        kernel.statements.iter().filter(matters).filter(precedes).map(|other| other.id).collect()
    }

    fn check_surrounds(&self, iname: &Name) -> Result<()> {
        let Some(outside) = self.uses.iter().find(|it| !it.inames.contains(iname)) else { return Ok(()) };
        let name = &self.source.name;
        let message =
            format!("some uses of `{name}` change with `{iname}`, and others are outside that loop");
        Err(Diagnostic::error(self.source.span, message)
            .label(outside.span, format!("this use is outside `{iname}`"))
            .hint(format!("sweep `{iname}` too, or pick uses with `within` or a tag such as `{name}$tile`")))
    }

    /// Storage lasts for one work-group of one launch at most.
    fn cannot_be_left(&self, iname: &Name) -> bool {
        let launches =
            |it: &Statement| it.action == Action::Barrier(BarrierKind::Global) && it.inames.contains(iname);
        match self.kernel.tag(iname) {
            Tag::Group(_) => true,
            tag => !tag.is_hardware() && self.kernel.statements.iter().any(launches),
        }
    }

    /// The loops in which something that the staging statement reads may change.
    fn loops_of_writers(&self, read: &BTreeSet<Name>, scope: &[Name], arrays_too: bool) -> Result<Vec<Name>> {
        let kernel = self.kernel;
        let buffered = matches!(self.source.kind, StagedKind::ReadsAndWrites).then_some(&self.source.name);
        let mut loops = Vec::new();
        for variable in read.iter().filter_map(|name| kernel.variable(name)) {
            let is_scalar = variable.axes.is_empty() && variable.name != self.source.name;
            for writer in kernel.statements.iter().filter(|statement| statement.writes(&variable.name)) {
                if !(is_scalar || arrays_too) || (buffered == Some(&variable.name) && self.includes(writer)) {
                    continue;
                }
                let around_a_use = |iname: &Name| self.uses.iter().any(|it| it.inames.contains(iname));
                let swept =
                    writer.inames.iter().find(|iname| self.sweep.contains(iname) && around_a_use(iname));
                if let Some(iname) = swept.filter(|_| is_scalar) {
                    let name = &variable.name;
                    let message =
                        format!("`{name}` changes with the swept `{iname}`, so it is not known in advance");
                    return Err(Diagnostic::error(self.source.span, message)
                        .label(writer.span, "it is assigned here")
                        .hint(format!("make it a rule first: `lp.assignment_to_subst(knl, \"{name}\")`")));
                }
                // Work-items all see the same argument, but may each have their own temporary.
                let shared = |iname: &Name| variable.temporary().is_none() && kernel.tag(iname).is_hardware();
                loops.extend(
                    writer.inames.iter().filter(|iname| scope.contains(iname) && !shared(iname)).cloned(),
                );
            }
        }
        Ok(loops)
    }

    /// Whether a statement in the loop `inner` must be in `around` too, because the two cannot trade places.
    fn must_enclose(&self, around: &Name, inner: &Name) -> bool {
        let kernel = self.kernel;
        let is_loop = |iname: &Name| !kernel.tag(iname).is_hardware() && !kernel.tag(iname).is_lane();
        if around == inner || !is_loop(around) || !is_loop(inner) {
            return false;
        }
        let order = |nest: &Vec<Name>| {
            let depth = |iname: &Name| nest.iter().position(|other| other == iname);
            Some(depth(around)? < depth(inner)?)
        };
        let reduced = self.statements().any(|it| it.inames.contains(around) && !it.inames.contains(inner));
        // The point of a buffer is to outlast the loops that its subscripts do not need.
        if reduced || matches!(self.source.kind, StagedKind::ReadsAndWrites) {
            return reduced;
        }
        let mut asked =
            kernel.priorities.iter().rev().map(|priority| &priority.inames).chain(&kernel.nestings);
        let imperfect = |it: &Statement| it.inames.contains(around) && !it.inames.contains(inner);
        asked.find_map(order).unwrap_or_else(|| kernel.statements.iter().any(imperfect))
    }
}
