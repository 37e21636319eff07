//! Inferring the types that a script leaves open.

use std::collections::BTreeSet;

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span, quoted};

use super::call::stand_in;
use super::check::{Checker, Purpose, Stop, Typing};
use super::holders::{self, Holder};
use super::promote::{Freedom, Operand, common};
use super::{Math, TermKind};
use crate::kernel::{BinaryOp, Dtype, Expr, ExprKind, Kernel, Scalar, UnaryOp, Variable};

/// Gives a type to every variable whose writers or uses settle one. Rules and reductions may be present.
/// With `assume_float32`, inputs that are still open become float32, with a note, so that none is left.
pub fn infer(kernel: &mut Kernel, assume_float32: bool, notes: &mut Vec<Diagnostic>) -> Result<()> {
    if open_names(kernel).is_empty() {
        return Ok(());
    }
    let sizes = sizes(kernel);
    for size in kernel.variables.iter_mut().filter(|it| it.is_value() && sizes.contains(&it.name)) {
        size.dtype.get_or_insert(Dtype::I32);
    }
    let holders = holders::open_holders(kernel)?;
    holders::type_buffers(kernel, &holders);
    let open = open_names(kernel);
    let writers = writers(kernel, &open, &holders)?;
    let (naturals, assumed) = Default::default();
    let mut inference = Inference { kernel, open, writers, naturals, assumed, notes: Vec::new() };
    if assume_float32 {
        inference.complete()?;
        notes.extend(inference.into_notes());
        return holders::retype(kernel, &holders);
    }
    inference.as_far_as_settled();
    // A holder's type depends on all that its values meet, some of which may still be open.
    holders.iter().for_each(|holder| inference.set(&holder.name, None));
    Ok(())
}

/// An assignment to variables of open type, with rules expanded.
struct Writer {
    /// `None` for a target whose type is declared.
    targets: Vec<Option<Name>>,
    value: Expr,
    span: Span,
}

struct Inference<'a> {
    /// The types of the open variables only widen, as their writers are seen.
    kernel: &'a mut Kernel,
    open: Vec<Name>,
    writers: Vec<Writer>,
    naturals: Vec<Name>,
    /// The inputs whose types are a guess.
    assumed: Vec<Name>,
    notes: Vec<Diagnostic>,
}

impl Inference<'_> {
    /// A fault in a statement leaves its targets open, and is reported when the kernel is scheduled.
    fn as_far_as_settled(&mut self) {
        while self.propagate().is_ok() && self.break_cycle() {}
        loop {
            let stuck = self.writers.iter().filter(|writer| self.results(writer).is_err());
            let mut unsettled: Vec<Name> =
                stuck.flat_map(|writer| writer.targets.iter().flatten().cloned()).collect();
            unsettled.retain(|name| self.dtype(name).is_some());
            if unsettled.is_empty() {
                return;
            }
            unsettled.iter().for_each(|name| self.set(name, None));
        }
    }

    fn complete(&mut self) -> Result<()> {
        let integers = integer_uses(self.kernel)?;
        let guess = |name: &Name| if integers.contains(name) { Dtype::I32 } else { Dtype::F32 };
        let inputs: Vec<Name> =
            self.open.iter().filter(|name| self.writers_of(name).next().is_none()).cloned().collect();
        for name in inputs {
            self.set(&name, Some(guess(&name)));
            self.assumed.push(name);
        }
        loop {
            self.propagate()?;
            if self.break_cycle() {
                continue;
            }
            let untyped = self.kernel.variables.iter().filter(|variable| variable.dtype.is_none());
            let next = untyped
                .min_by_key(|variable| (variable.temporary().is_some(), !self.is_read(&variable.name)));
            let Some(name) = next.map(|variable| variable.name) else { return Ok(()) };
            self.set(&name, Some(guess(&name)));
            self.assumed.push(name);
        }
    }

    fn propagate(&mut self) -> Result<()> {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            self.notes.clear();
            for at in 0..self.writers.len() {
                let span = self.writers[at].span;
                let (results, notes) = match self.results(&self.writers[at]) {
                    Ok(typed) => typed,
                    Err(Stop::Open(_)) => continue,
                    Err(Stop::Error(error)) => return Err(error.or_at(span)),
                };
                self.notes.extend(notes.into_iter().map(|note| note.or_at(span)));
                for (target, value) in self.writers[at].targets.clone().iter().zip(results) {
                    if let Some(name) = target {
                        let value = self.unsigned_magnitude(name, &value).unwrap_or(value);
                        changed |= self.widen(name, &value).map_err(|error| error.or_at(span))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn results(&self, writer: &Writer) -> Typing<(Vec<Operand>, Vec<Diagnostic>)> {
        let mut checker =
            Checker { naturals: &self.naturals, ..Checker::new(self.kernel, Purpose::Inference) };
        let results = checker.results(&writer.value)?;
        super::require_results(results.len(), writer.targets.len(), writer.span)?;
        Ok((results, checker.notes))
    }

    /// In loopy, `abs` of an integer is unsigned. Only an output follows that, as later arithmetic would wrap.
    fn unsigned_magnitude(&self, target: &Name, value: &Operand) -> Option<Operand> {
        let signed = value.term.dtype.as_scalar().filter(|scalar| scalar.is_signed())?;
        let is_magnitude = matches!(value.term.kind(), TermKind::Math(Math::Abs, _));
        (is_magnitude && !self.is_read(target)).then(|| stand_in(signed.unsigned().into(), value.term.span))
    }

    /// Makes a variable's type hold `value`, and says whether that changed anything.
    fn widen(&mut self, name: &Name, value: &Operand) -> Result<bool> {
        let (old, was_natural) = (self.dtype(name).cloned(), self.naturals.contains(name));
        let (dtype, freedom) = match &old {
            Some(old) => {
                let freedom = if was_natural { Freedom::NATURAL } else { Freedom::Fixed };
                common(&[&Operand { freedom, ..stand_in(old.clone(), Span::NONE) }, value])?
            }
            None => (value.term.dtype.clone(), value.freedom),
        };
        let is_natural = freedom == Freedom::NATURAL && (old.is_none() || was_natural);
        self.naturals.retain(|natural| natural != name);
        self.naturals.extend(is_natural.then_some(*name));
        let changed = old.as_ref() != Some(&dtype) || is_natural != was_natural;
        self.set(name, Some(dtype));
        Ok(changed)
    }

    /// In `y[i] = y[i] + x[i]`, `y` starts from the type of `x`. Says whether any variable could start so.
    fn break_cycle(&mut self) -> bool {
        let start = self.open.iter().filter(|name| self.dtype(name).is_none()).find_map(|name| {
            let mut used = Vec::new();
            self.writers_of(name).for_each(|writer| operands_in(&writer.value, &mut used));
            let is_data = |variable: &&Variable| !self.kernel.is_index(&variable.name);
            let data = used.iter().filter_map(|name| self.kernel.variable(name)).filter(is_data);
            let scalar =
                data.filter_map(|variable| variable.dtype.as_ref()?.element()).reduce(Scalar::promote)?;
            self.feeds_itself(name).then_some((*name, scalar))
        });
        start.map(|(name, scalar)| self.set(&name, Some(scalar.into()))).is_some()
    }

    fn feeds_itself(&self, name: &Name) -> bool {
        let (mut pending, mut seen) = (vec![*name], BTreeSet::new());
        while let Some(next) = pending.pop() {
            let sources = self.writers_of(&next).flat_map(|writer| self.kernel.free_names(&writer.value));
            pending.extend(sources.filter(|source| seen.insert(*source)).collect::<Vec<_>>());
        }
        seen.contains(name)
    }

    fn is_read(&self, name: &Name) -> bool {
        self.kernel.statements.iter().any(|statement| self.kernel.reads(statement).contains(name))
    }

    fn writers_of<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = &'a Writer> {
        self.writers.iter().filter(|writer| writer.targets.iter().any(|target| target.as_ref() == Some(name)))
    }

    fn dtype(&self, name: &Name) -> Option<&Dtype> {
        self.kernel.variable(name)?.dtype.as_ref()
    }

    fn set(&mut self, name: &Name, dtype: Option<Dtype>) {
        if let Some(variable) = self.kernel.variable_mut(name) {
            variable.dtype = dtype;
        }
    }

    fn into_notes(mut self) -> Vec<Diagnostic> {
        for dtype in [Dtype::F32, Dtype::I32] {
            let names: Vec<&Name> =
                self.assumed.iter().filter(|name| self.dtype(name) == Some(&dtype)).collect();
            let Some(first) = names.first() else { continue };
            let message = format!("no type is given for {}, so {dtype} is assumed", quoted(&names));
            let hint = format!("choose with `lp.add_dtypes(knl, {{\"{first}\": np.{dtype}}})`");
            self.notes.push(Diagnostic::note(self.kernel.span, message).hint(hint));
        }
        self.notes
    }
}

fn open_names(kernel: &Kernel) -> Vec<Name> {
    let open = kernel.variables.iter().filter(|variable| variable.dtype.is_none());
    open.map(|variable| variable.name).collect()
}

/// A table's literals count as its writers, and so do a holder's values, whose readers thus infer what they
/// did.
fn writers(kernel: &Kernel, open: &[Name], holders: &[Holder]) -> Result<Vec<Writer>> {
    let mut writers = Vec::new();
    for Holder { name, values } in holders {
        let span = kernel.variable(name).map_or(Span::NONE, |holder| holder.span);
        writers.extend(values.iter().map(|value| Writer {
            targets: vec![Some(*name)],
            value: value.clone(),
            span,
        }));
    }
    let is_open = |name: &Name| open.contains(name) && holders.iter().all(|holder| holder.name != *name);
    for table in kernel.variables.iter().filter(|variable| variable.dtype.is_none()) {
        let literals = table.temporary().and_then(|temporary| temporary.initializer.as_deref());
        let writer =
            |value: &Expr| Writer { targets: vec![Some(table.name)], value: value.clone(), span: table.span };
        writers.extend(literals.unwrap_or_default().iter().map(writer));
    }
    for statement in &kernel.statements {
        let whole = |target: &Expr| !matches!(target.kind(), ExprKind::Field(..));
        let open_target =
            |target: &Expr| target.variable().filter(|name| whole(target) && is_open(name)).cloned();
        let targets: Vec<Option<Name>> = statement.targets().iter().map(open_target).collect();
        if let Some(value) = statement.value().filter(|_| targets.iter().any(Option::is_some)) {
            writers.push(Writer { targets, value: kernel.expand_rules(value)?, span: statement.span });
        }
    }
    Ok(writers)
}

/// The names in loop bounds, assumptions, shapes, strides and offsets.
pub fn sizes(kernel: &Kernel) -> BTreeSet<Name> {
    let mut names: BTreeSet<Name> = kernel.assumptions.vars().into_iter().gather();
    names.extend(kernel.statements.iter().flat_map(|statement| statement.domain.vars()));
    let exprs = kernel.statements.iter().flat_map(|statement| statement.exprs());
    for expr in exprs.chain(kernel.rules.iter().map(|rule| &rule.body)) {
        expr.walk(&mut |node| {
            if let ExprKind::Reduce(reduction) = node.kind() {
                names.extend(reduction.domain.vars());
            }
        });
    }
    for variable in &kernel.variables {
        names.extend(variable.exprs().flat_map(|expr| kernel.free_names(expr)));
    }
    names
}

/// The variables whose values flow into a place that only an integer can take.
fn integer_uses(kernel: &Kernel) -> Result<BTreeSet<Name>> {
    use BinaryOp::{BitAnd, BitOr, BitXor, FloorDiv, Mod, Shl, Shr};
    let mut pending: Vec<Name> = sizes(kernel).into_iter().collect();
    let is_counter = |expr: &Expr| expr.as_var().is_some_and(|name| kernel.iname(name).is_some());
    for expr in kernel.statements.iter().flat_map(|statement| statement.exprs()) {
        kernel.expand_rules(expr)?.walk(&mut |node| match node.kind() {
            _ if let Some((_, integer)) = node.as_exact() => operands_in(integer, &mut pending),
            ExprKind::Index { .. }
            | ExprKind::Linear { .. }
            | ExprKind::Unary(UnaryOp::BitNot, _)
            | ExprKind::Binary(BitAnd | BitOr | BitXor | Shl | Shr | FloorDiv | Mod, ..) => {
                node.children().into_iter().for_each(|child| operands_in(child, &mut pending));
            }
            ExprKind::Binary(op, left, right)
                if op.is_comparison() && (is_counter(left) || is_counter(right)) =>
            {
                [left, right].into_iter().for_each(|side| operands_in(side, &mut pending));
            }
            _ => {}
        });
    }
    let mut integers = BTreeSet::new();
    while let Some(name) = pending.pop() {
        let is_open = kernel.variable(&name).is_some_and(|variable| variable.dtype.is_none());
        if is_open && integers.insert(name) {
            let writers = kernel.statements.iter().filter(|statement| statement.writes(&name));
            for value in writers.filter_map(|statement| statement.value()) {
                operands_in(&kernel.expand_rules(value)?, &mut pending);
            }
        }
    }
    Ok(integers)
}

/// Collects the variables whose types bear on an expression's: not those in subscripts, conditions or conversions.
fn operands_in(expr: &Expr, names: &mut Vec<Name>) {
    let parts = match expr.kind() {
        ExprKind::Var(name) | ExprKind::Index { array: name, .. } | ExprKind::Linear { array: name, .. } => {
            return names.push(*name);
        }
        _ if let Some(value) = expr.as_inferred() => vec![value],
        ExprKind::If { then, otherwise, .. } => vec![then, otherwise],
        ExprKind::Binary(op, ..) if op.is_comparison() || matches!(op, BinaryOp::And | BinaryOp::Or) => {
            return;
        }
        ExprKind::Cast(..) | ExprKind::Unary(UnaryOp::Not, _) => return,
        ExprKind::Call { function, .. } if Math::named(function).is_none() => return,
        ExprKind::Reduce(reduction) if reduction.args.len() > 1 => return,
        _ => expr.children(),
    };
    parts.into_iter().for_each(|part| operands_in(part, names));
}
