//! Finding the subject of a script that has run, and what bears on it.

use std::collections::BTreeSet;

use base::sorting::Sorting;
use base::{Diagnostic, Span};

use super::evaluator::Evaluator;
use super::loop_orders::loop_orders;
use super::value::Kind;
use super::{Script, StepRecord};
use crate::python::ast::{PyExprKind, PyStmt, PyStmtKind, Suite};

impl Evaluator<'_> {
    /// `stopped` is the error that ended the script early.
    pub fn finish(self, module: &Suite, stopped: Option<Diagnostic>) -> Script {
        let subject = self.subject();
        let (last, failure) = match subject {
            Some(subject) => {
                (subject.value.steps(), subject.value.as_unknown().map(|unknown| unknown.error.clone()))
            }
            None => (Vec::from_iter(self.steps.len().checked_sub(1)), self.faults.first().cloned()),
        };
        let ancestry = self.ancestry(last);
        let mut script = Script { steps: self.renumbered(&ancestry), ..Script::default() };

        let reports = ancestry.iter().flat_map(|step| &self.steps[*step].reports).chain(&self.notes).cloned();
        let reports = reports.chain(loop_orders(&script.steps));
        let is_whole = failure.is_none() && stopped.is_none();
        let reports = reports.chain(if is_whole { self.left_aside(&ancestry) } else { Vec::new() });
        let aside = self.faults.iter().filter(|fault| Some(*fault) != failure.as_ref());
        let aside = aside.map(|fault| fault.clone().softened());
        let mut seen = BTreeSet::new();
        script.diagnostics.extend(failure.clone().into_iter().chain(stopped).chain(reports).chain(aside));
        script.diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));

        let roots = ancestry
            .iter()
            .map(|step| self.steps[*step].statement)
            .chain(subject.map(|subject| subject.statement));
        pass_over(module, &self.needed(roots.collect()), &mut script.passed_over);
        find_updates(module, &mut script.updates);
        self.give_arguments(&ancestry, &mut script);
        Script {
            choices: self.choices,
            output: self.output,
            extensions: self.extensions,
            lacks_extensions: self.lacks_extensions,
            ..script
        }
    }

    fn renumbered(&self, ancestry: &BTreeSet<usize>) -> Vec<StepRecord> {
        let renumber = |index: &usize| {
            let step = &self.steps[*index].record;
            StepRecord {
                parents: step.parents.iter().map(|parent| ancestry.range(..parent).count()).collect(),
                ..step.clone()
            }
        };
        ancestry.iter().map(renumber).collect()
    }

    fn needed(&self, mut pending: Vec<Span>) -> BTreeSet<Span> {
        let mut needed = BTreeSet::new();
        while let Some(statement) = pending.pop() {
            if needed.insert(statement) {
                pending.extend(self.needs.get(&statement).into_iter().flatten());
            }
        }
        needed
    }

    /// Takes the arguments of the first launch of the subject, and then of its relatives.
    fn give_arguments(&self, ancestry: &BTreeSet<usize>, script: &mut Script) {
        let mut related = ancestry.clone();
        for (index, tracked) in self.steps.iter().enumerate() {
            if tracked.record.parents.iter().any(|parent| related.contains(parent)) {
                related.insert(index);
            }
        }
        let mut launches: Vec<_> =
            self.launches.iter().filter(|launch| related.contains(&launch.step)).collect();
        launches.order_by_key(|launch| Some(&launch.step) != ancestry.last());
        let mut seen = BTreeSet::new();
        for (name, value) in
            launches.iter().flat_map(|launch| &launch.arguments).filter(|(name, _)| seen.insert(name))
        {
            if let Some(number) = value.as_number() {
                script.given_values.push((*name, number.literal().at(value.span)));
            }
            if let Kind::Array(array) = &value.kind {
                script.given_arrays.push((*name, array.dtype.clone(), array.shape.clone()));
            }
        }
    }
}

fn pass_over(block: &Suite, needed: &BTreeSet<Span>, passed_over: &mut Vec<Span>) {
    for statement in block {
        let steers =
            matches!(statement.kind, PyStmtKind::Break | PyStmtKind::Continue | PyStmtKind::Outer(_));
        if matches!(statement.kind, PyStmtKind::Import(_)) || !steers && !needed.contains(&statement.span) {
            passed_over.push(statement.span);
        }
        statement.blocks().into_iter().for_each(|inner| pass_over(inner, needed, passed_over));
    }
}

fn find_updates(block: &Suite, updates: &mut Vec<Span>) {
    for statement in block {
        updates.extend((block.len() > 1 && updates_a_variable(statement)).then_some(statement.span));
        statement.blocks().into_iter().for_each(|inner| find_updates(inner, updates));
    }
}

/// Whether it has the form `x = f(x, …)`, so that `x` has a value without it.
fn updates_a_variable(statement: &PyStmt) -> bool {
    let PyStmtKind::Assign { targets, value } = &statement.kind else { return false };
    let ([target], PyExprKind::Call(_, arguments)) = (&targets[..], &*value.kind) else { return false };
    let first = arguments.first().map(|argument| &*argument.value.kind);
    matches!((&*target.kind, first), (PyExprKind::Name(new), Some(PyExprKind::Name(old))) if new == old)
}
