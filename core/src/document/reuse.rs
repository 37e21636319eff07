//! What a document takes over from the one before an edit.
//!
//! Every result is a function of kernels and types, and depends on spans only by copying and ordering them.
//! So it stands if the edit has left those equal, once its spans are moved as theirs were.

use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Result, Shift, Span};
use check::{Form, Version};
use codegen::Code;
use front::script::Script;
use ir::Target;

use super::types::Types;

/// What is known of each step of a script.
#[derive(Clone, Default)]
pub struct Results {
    pub versions: Vec<Arc<Version>>,
    pub products: Vec<Arc<Products>>,
}

/// What code generation has made of one [`Form`].
#[derive(Default)]
pub struct Products {
    code: [OnceLock<Result<Code>>; Target::ALL.len()],
    /// What is wrong with the kernel itself, whatever steps led to it.
    pub faults: OnceLock<Vec<Diagnostic>>,
}

/// What an edit has done to a kernel, or to a step and its ancestors. The later, the further it reaches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Untouched,
    Moved,
    Changed,
}

impl Results {
    /// For a script that `shift` has made out of the one that these are for.
    pub fn carried_to(&self, script: &Script, types: &Types, shift: Shift) -> Results {
        let (mut new, mut reached) = (Results::default(), Vec::<Reach>::new());
        for (number, step) in script.steps.iter().enumerate() {
            let old = self.versions.get(number);
            let form = Form::new(step.kernel.clone(), types.for_step(number, &step.kernel));
            let own = old.map_or(Reach::Changed, |old| reach(&old.form, &form, shift));
            let (form, products) = match (old, own) {
                (Some(old), Reach::Untouched) => (old.form.clone(), self.products[number].clone()),
                (_, Reach::Moved) => (Arc::new(form), Arc::new(self.products[number].shifted(shift))),
                _ => (Arc::new(form), Arc::default()),
            };
            let parents = step.parents.iter().map(|&parent| new.versions[parent].clone()).collect();
            let version = Version::new(number, step.span, step.intent, parents, form);
            let call = old.map_or(Reach::Changed, |old| reach_of_call(old, &version, shift));
            let whole = step.parents.iter().map(|&parent| reached[parent]).fold(own.max(call), Reach::max);
            if let (Some(old), Reach::Moved) = (old, whole) {
                version.take_verdict(old, shift, &new.versions);
            }
            let kept = old.filter(|_| whole == Reach::Untouched);
            new.versions.push(kept.cloned().unwrap_or_else(|| Arc::new(version)));
            new.products.push(products);
            reached.push(whole);
        }
        new
    }
}

fn reach(old: &Form, new: &Form, shift: Shift) -> Reach {
    if old.written() != new.written() || old.types() != new.types() {
        return Reach::Changed;
    }
    reach_of_spans(&old.written().spans(), &new.written().spans(), shift)
}

fn reach_of_call(old: &Version, new: &Version, shift: Shift) -> Reach {
    let parents = |version: &Version| Vec::from_iter(version.parents.iter().map(|parent| parent.number));
    if old.intent != new.intent || parents(old) != parents(new) {
        return Reach::Changed;
    }
    reach_of_spans(&[old.span], &[new.span], shift)
}

fn reach_of_spans(old: &[Span], new: &[Span], shift: Shift) -> Reach {
    if !old.iter().map(|&span| shift.of(span)).eq(new.iter().copied().map(Some)) {
        Reach::Changed
    } else if old == new {
        Reach::Untouched
    } else {
        Reach::Moved
    }
}

impl Products {
    pub fn code(&self, target: Target) -> &OnceLock<Result<Code>> {
        &self.code[target as usize]
    }

    fn shifted(&self, shift: Shift) -> Products {
        let code = |cell: &OnceLock<Result<Code>>| {
            let mut code = cell.get()?.clone().ok()?;
            shift.apply(code.notes.iter_mut().flat_map(Diagnostic::spans_mut).chain(&mut code.lines))?;
            Some(OnceLock::from(Ok(code)))
        };
        let faults = self.faults.get().cloned().and_then(|mut faults| {
            shift.apply(faults.iter_mut().flat_map(Diagnostic::spans_mut))?;
            Some(OnceLock::from(faults))
        });
        Products {
            code: self.code.each_ref().map(|cell| code(cell).unwrap_or_default()),
            faults: faults.unwrap_or_default(),
        }
    }
}
