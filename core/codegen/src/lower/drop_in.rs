//! Fitting a kernel to the heading of the C function that it was imported from.

use base::sets::{Aff, Basic, Constraint};
use base::{Cause, Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Heading, Layout, Space, Supplied, Supplier, Variable};
use ir::schedule::Scheduled;
use ir::typed::Term;

use super::formula::{Facts, Quotients, to_aff};
use crate::program::DropIn;

struct Fitter<'a, 'h> {
    facts: Facts<'a>,
    drop_in: DropIn<'h>,
    /// The kernel's assumptions, and what its arrays add to them.
    assumed: Basic,
}

/// The kernel with the rows that its arrays have in the caller's memory, and what the function does around it. The
/// error is a note that says why the heading cannot be kept.
pub fn fit<'h>(scheduled: &Scheduled, heading: &'h Heading) -> Result<(Scheduled, DropIn<'h>)> {
    let (kernel, quotients, known) = (&scheduled.kernel, Quotients::default(), Basic::default());
    let mut fitter = Fitter {
        facts: Facts { kernel, known: &known, quotients: &quotients },
        drop_in: DropIn { heading, conditions: Vec::new(), products: Vec::new(), own: Vec::new() },
        assumed: kernel.assumptions.clone(),
    };
    let is_from_data = |part: &Expr| part.as_var().is_some_and(|it| scheduled.data_lengths.contains_key(it));
    let mut fitted = scheduled.clone();
    for variable in fitted.kernel.variables.iter_mut() {
        let name = variable.name;
        let (is_own, whole) = match variable.temporary() {
            _ if scheduled.data_lengths.contains_key(&name) || variable.table().is_some() => continue,
            Some(_) => (true, variable.clone()),
            None => fitter.argument(variable)?,
        };
        let Some(layout) = whole.strides().filter(|_| whole.space() == Space::Global) else { continue };
        if !layout.size.any(&is_from_data) {
            fitter.limit(&whole)?;
            let size = is_own.then(|| fitter.formula(&layout.size)).transpose()?;
            fitter.drop_in.own.extend(size.map(|size| (name, size)));
        } else if is_own {
            return Err(lost(heading.name, &format!("only its data give the length of `{name}`")));
        }
    }
    Ok((fitted, fitter.finish()?))
}

impl<'h> Fitter<'_, 'h> {
    fn supplied(&self, name: &Name) -> Option<&'h Supplied> {
        self.drop_in.heading.arguments.iter().find(|it| it.name == *name)
    }

    fn constant(&self, name: &Name) -> Option<i64> {
        if let Supplier::Macro(value) = self.supplied(name)?.by { Some(value) } else { None }
    }

    fn formula(&self, expr: &Expr) -> Result<Term> {
        self.facts.formula(&expr.substitute(&|name| self.constant(name).map(Expr::int))?.simplified())
    }

    fn assume_at_most(&mut self, length: Option<Aff>, most: i64) {
        self.assumed = self.assumed.and(&length.into_iter().map(|it| Constraint::le(it, most)).collect());
    }

    /// Gives an argument the caller's strides. Says whether it is the function's own, and what shape it has in memory.
    fn argument(&mut self, variable: &mut Variable) -> Result<(bool, Variable)> {
        let (heading, name, mut whole) = (self.drop_in.heading, variable.name, variable.clone());
        let imported = heading.imported.iter().find(|it| it.name == name && is_unchanged(variable, it));
        let changed = || lost(heading.name, &format!("a step has made or changed the argument `{name}`"));
        let supplied = imported.and(self.supplied(&name)).ok_or_else(changed)?;
        for &(axis, length) in &supplied.lengths {
            let seen = whole.axes[axis].length.replace(Expr::int(length));
            self.assume_at_most(seen.and_then(|it| it.to_aff()), length);
        }
        let strides = whole.strides().filter(|_| !supplied.lengths.is_empty());
        for (axis, stride) in variable.axes.iter_mut().zip(strides.into_iter().flat_map(|it| it.strides)) {
            axis.layout = Layout::Stride(stride);
        }
        Ok((supplied.by == Supplier::Local, whole))
    }

    /// An array's number of elements must fit an int32.
    fn limit(&mut self, array: &Variable) -> Result<()> {
        let lengths = array.axes.iter().flat_map(|axis| &axis.length).map(|it| self.formula(it));
        let lengths: Vec<Term> = lengths.collect::<Result<_>>()?;
        let fixed = lengths.iter().filter_map(Term::as_int).fold(1, i64::saturating_mul);
        match lengths.iter().filter(|it| it.as_int().is_none()).collect::<Vec<_>>()[..] {
            [] => {}
            [_] if fixed <= 1 => {}
            [only] if to_aff(only).is_some() => {
                self.assume_at_most(to_aff(only), i64::from(i32::MAX) / fixed)
            }
            _ if self.drop_in.products.contains(&lengths) => {}
            _ => self.drop_in.products.push(lengths),
        }
        Ok(())
    }

    fn finish(mut self) -> Result<DropIn<'h>> {
        let (heading, kernel) = (self.drop_in.heading, self.facts.kernel);
        // The value that a step gives an integer is among the assumptions. Nothing would hold a caller to any other.
        let is_ignored = |it: &&Variable| {
            it.is_value() && kernel.variable(&it.name).is_none() && !kernel.assumptions.mentions(&it.name)
        };
        if let Some(Variable { name, .. }) = heading.imported.iter().find(is_ignored) {
            return Err(lost(heading.name, &format!("a step has fixed or removed the argument `{name}`")));
        }
        for written in self.assumed.constraints() {
            let constraint = written.substitute(&|name| self.constant(name).map(Aff::from));
            let is_unknown = constraint.aff.vars().iter().any(|it| self.supplied(it).is_none());
            if is_unknown || constraint.truth() == Some(false) {
                return Err(lost(heading.name, &format!("its caller cannot ensure `{written}`")));
            } else if constraint.truth().is_none() {
                self.drop_in.conditions.push(self.facts.all_of(&[constraint])?);
            }
        }
        Ok(self.drop_in)
    }
}

/// Whether its elements lie where they did. A length may have been fixed.
fn is_unchanged(now: &Variable, imported: &Variable) -> bool {
    let mut axes = now.axes.iter().zip(&imported.axes).enumerate();
    let is_fixed = |length: &Option<Expr>| length.as_ref().is_some_and(|it| it.eval(&|_| None).is_some());
    (&now.dtype, &now.offset, now.is_value()) == (&imported.dtype, &imported.offset, imported.is_value())
        && now.former.is_empty()
        && now.axes.len() == imported.axes.len()
        && axes.all(|(at, (now, imported))| {
            now.layout == imported.layout
                && (at == 0
                    || now.length == imported.length
                    || is_fixed(&now.length) && !is_fixed(&imported.length))
        })
}

/// `why` is a clause.
pub fn lost(function: Name, why: &str) -> Diagnostic {
    Diagnostic::note(Span::NONE, format!("this C cannot replace `{function}`, since {why}"))
        .because(Cause::Target)
        .hint("its function takes the arrays that the kernel uses, and then the scalars")
}
