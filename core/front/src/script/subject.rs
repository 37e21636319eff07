//! Which of a script's kernels is its subject, and what is said of the others.

use std::collections::BTreeSet;

use base::sorting::Gathering;
use base::{Diagnostic, Span, nearest};
use ir::notation::Named;

use super::Value;
use super::evaluator::{Assigned, Evaluator};
use super::kernels::Tracked;
use super::value::Kind;

/// What the script does with a step's kernel, other than transform it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fate {
    #[default]
    None,
    /// It is measured, or is the reference for a test.
    Read,
    /// This call runs it, prints it or generates its code.
    Shown(Span),
    /// The statement that made it assigns it to nothing.
    ThrownAway,
}

impl Evaluator<'_> {
    /// Notes that the call at `span` runs or prints `value`, if that is a kernel.
    pub fn show(&mut self, value: &Value, span: Span) {
        let mut statement = self.statement;
        match &value.kind {
            Kind::Kernel(made) if made.unit.is_function => return self.read(made.step),
            Kind::Kernel(made) => {
                self.steps[made.step].usage = Fate::Shown(span);
                statement = self.steps[made.step].statement;
            }
            _ => {}
        }
        if value.stands_for_kernel() && self.doubt.is_none() {
            self.shown = Some(Assigned { value: value.clone(), statement });
        }
    }

    pub fn read(&mut self, step: usize) {
        if self.steps[step].usage == Fate::None {
            self.steps[step].usage = Fate::Read;
        }
    }

    /// Notes that a kernel is assigned to `target`, in place of `old`. Steps that follow the last run or print
    /// still count, if they keep its name or go by `knl`.
    pub fn follow(&mut self, target: Named, old: Option<&Value>, new: &Assigned) {
        if target.name == *"knl" {
            self.shown = None;
        } else if old.zip(self.shown.as_ref()).is_some_and(|(old, shown)| old.steps() == shown.value.steps())
        {
            self.shown = Some(new.clone());
        }
        if let Kind::Kernel(made) = &new.value.kind {
            self.steps[made.step].name.get_or_insert(target);
        }
    }

    /// The kernel that was last run or printed; or else `knl`, or else the last kernel assigned.
    pub fn subject(&self) -> Option<&Assigned> {
        let assigned = self.scopes[0].subject();
        let step = |binding: Option<&Assigned>| match &binding?.value.kind {
            Kind::Kernel(made) => Some(made.step),
            _ => None,
        };
        // A script that runs a kernel and then its first form, to compare them, is about the former.
        let is_included = step(assigned).zip(step(self.shown.as_ref())).is_some_and(|(assigned, shown)| {
            matches!(self.steps[assigned].usage, Fate::Shown(_)) && self.ancestry([assigned]).contains(&shown)
        });
        self.shown.as_ref().filter(|_| !is_included).or(assigned)
    }

    /// A warning for each other kernel that is run or printed, and for each step that leads nowhere.
    pub fn left_aside(&self, ancestry: &BTreeSet<usize>) -> Vec<Diagnostic> {
        let Some(subject) = ancestry.last().map(|step| &self.steps[*step]) else { return Vec::new() };
        let is_used = |step: &usize| self.steps[*step].usage != Fate::None;
        let used = self.ancestry((0..self.steps.len()).filter(is_used));
        let places: BTreeSet<Span> = ancestry.iter().map(|step| self.steps[*step].record.span).gather();
        // A function may be called for several kernels. But a line that branches off the subject's own history, as
        // in a loop that starts from one kernel each time, loses a step.
        let is_for_another = |tracked: &Tracked| {
            places.contains(&tracked.record.span)
                && !tracked.record.parents.iter().any(|it| ancestry.contains(it))
        };
        let called = |tracked: &Tracked, otherwise: &str| {
            tracked.name.as_ref().map_or(otherwise.to_owned(), |named| format!("`{}`", named.name))
        };
        let shown = called(subject, "another kernel");
        let others = self.steps.iter().enumerate().filter(|(step, _)| !ancestry.contains(step));
        let warning = |(step, tracked): (usize, &Tracked)| {
            let warning = match tracked.usage {
                Fate::Shown(span) => {
                    let other = called(tracked, "this kernel");
                    let instead = if other == shown { format!("another {shown}") } else { shown.clone() };
                    Diagnostic::warning(
                        span,
                        format!("{other} is passed over, since loopscope shows {instead}"),
                    )
                    .hint("run or print last the kernel that you want to see")
                }
                _ if used.contains(&step) || is_for_another(tracked) => return None,
                _ => unused(tracked, subject, &shown),
            };
            Some(warning.label(subject.record.span, "this is the last step of the kernel that is shown"))
        };
        others.filter_map(warning).collect()
    }
}

fn unused(tracked: &Tracked, subject: &Tracked, shown: &str) -> Diagnostic {
    let what = if tracked.record.parents.is_empty() { "this kernel" } else { "the result of this step" };
    let Some(Named { name, span }) = &tracked.name else {
        return Diagnostic::warning(tracked.record.span, format!("{what} is never used"))
            .hint("assign it to `knl`, or run or print it");
    };
    let message = format!("{what}, `{name}`, is never used");
    let meant = subject.name.as_ref().map(|named| named.name.as_str());
    if meant == Some(name) {
        return Diagnostic::warning(*span, message)
            .hint(format!("`{name}` is assigned again, from something else"));
    }
    match nearest(name, meant) {
        Some(meant) => Diagnostic::warning(*span, format!("{message}; did you mean `{meant}`?")),
        None => Diagnostic::warning(*span, format!("{message}, so loopscope shows {shown} without it"))
            .hint(format!("run or print `{name}` to see it")),
    }
}
