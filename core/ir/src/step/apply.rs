//! A step of any kind, and the one function that applies it.

use std::any::Any;
use std::sync::Arc;

use base::budget::{self, Held};
use base::{Diagnostic, Name, Result, Span};

use super::callee::find_callee;
use super::{Declared, Invocation, Spanned};
use crate::kernel::Kernel;
use crate::notation::Named;
use crate::rewrite::inline::reaches;

/// Cloning is cheap, and equality ignores where the arguments were written.
#[derive(Clone, Debug)]
pub struct Step {
    action: Arc<dyn AnyStep>,
    /// If there are none, it takes each of its parents whole.
    inputs: Spanned<Vec<StepInput>>,
}

/// One of the kernels that a step takes.
#[derive(Clone, Copy, Debug)]
pub struct StepInput {
    /// Which of the step's parents holds it.
    pub parent: usize,
    /// The callee of that parent which is meant, if it is not the whole.
    pub callee: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Applied {
    pub kernel: Kernel,
    pub intent: Intent,
    pub notes: Vec<Diagnostic>,
}

/// What a step says of its kernel's values. It is all that a step tells the checker, which believes none of
/// it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Keeps,
    /// It keeps them by the distributive law, which floats obey only up to rounding.
    Distributes,
    /// It keeps them but for the grouping of sums and products.
    Regroups,
    /// It keeps them by `exp(a - c) = exp(a - b)*exp(b - c)`, which floats obey only up to rounding.
    Rescales,
    /// It asks for another computation, and so becomes the baseline.
    Defines,
    /// It makes its parent the baseline, with whatever earlier steps have changed.
    Accepts,
    /// It keeps its first parent, and says that its last computes the same. The two may be one.
    Equals,
}

/// A step that takes one kernel.
pub trait Transform: Declared {
    /// Scripts call it in case it is needed, so it gets no warning if it has no effect.
    const TIDIES: bool = false;

    fn transform(&self, kernel: Kernel, call: &mut Call) -> Result<Kernel>;
}

/// A step that takes any number of kernels.
pub trait Make: Declared {
    fn make(&self, parents: Parents, call: &mut Call) -> Result<Kernel>;
}

/// Copies of the kernels that a step takes, with the places that name them.
pub type Parents = Spanned<Vec<Spanned<Kernel>>>;

/// A step that is under way.
pub struct Call {
    /// The place of the call, which is that of whatever it adds to the kernel.
    pub span: Span,
    pub(super) notes: Vec<Diagnostic>,
    intent: Intent,
    may_do_nothing: bool,
}

impl Step {
    /// `span` is the place of the call, if it has one. The work is charged to the stage at hand.
    pub fn apply(&self, parents: &[&Kernel], span: Span) -> Result<Applied> {
        let inputs = self.inputs(parents.len());
        let mut call = Call::new(span);
        let kernel = budget::part(|| {
            let taken = inputs.iter().map(|input| input.find(parents)).collect::<Result<Vec<_>>>()?;
            // Most steps keep a working copy beside the one that they change.
            let _copies = Held::new(taken.iter().map(|kernel| 2 * kernel.weight()).sum());
            budget::check()?;
            let copy =
                |(kernel, input): (&&Kernel, &StepInput)| Spanned::new(Kernel::clone(kernel), input.span);
            let copies = Spanned::new(taken.iter().zip(&inputs).map(copy).collect(), self.inputs.span);
            let mut kernel = self.action.run(copies, &mut call)?;
            // A verdict compares parents, and a callee is only a part of one.
            if let (Intent::Equals, Some(part)) = (call.intent, inputs.iter().find(|it| it.callee.is_some()))
            {
                let error =
                    Diagnostic::error(part.span, "only whole kernels can be compared, and this is a callee");
                return Err(error.hint("compare it before the `merge`, or compare its caller"));
            }
            if let ([before], [input]) = (&taken[..], &inputs[..]) {
                if !call.may_do_nothing && kernel.is_same_as(before) {
                    call.intends(Intent::Keeps);
                    call.report(Diagnostic::warning(span, "this step has no effect").hint(
                        "the kernel is the same after it: what it asks for is so already, or it picks nothing",
                    ));
                }
                if let Some(callee) = input.callee.filter(|name| !reaches(parents[input.parent], name)) {
                    let message =
                        format!("nothing calls `{callee}`, so this step's verdict says nothing of it");
                    call.report(
                        Diagnostic::warning(span, message)
                            .hint("transform it before it is merged, or call it first"),
                    );
                }
                kernel = input.put_back(kernel, parents)?;
            }
            kernel.check_size()?;
            if cfg!(debug_assertions) {
                budget::check()?;
                crate::validate(&kernel)?;
            }
            Ok(kernel)
        });
        Ok(Applied {
            kernel: kernel.map_err(|error| error.or_at(span))?,
            intent: call.intent,
            notes: call.notes,
        })
    }

    /// As [`super::Function::name`].
    pub fn name(&self) -> &'static str {
        self.action.name()
    }

    /// Its arguments, if it is a `T`.
    pub fn get<T: Declared>(&self) -> Option<&T> {
        (&*self.action as &dyn Any).downcast_ref()
    }

    pub fn invocation(&self) -> &dyn Invocation {
        &*self.action
    }

    /// The step on these parts of its parents. If that is one callee, the result takes its place there.
    pub fn on(self, inputs: Spanned<Vec<StepInput>>) -> Self {
        Self { inputs, ..self }
    }

    /// What it takes when it has this many parents.
    pub fn inputs(&self, parents: usize) -> Vec<StepInput> {
        if self.inputs.is_empty() {
            (0..parents).map(|parent| StepInput { parent, callee: None, span: Span::NONE }).collect()
        } else {
            self.inputs.value.clone()
        }
    }
}

impl<T: Make> From<T> for Step {
    fn from(action: T) -> Self {
        Self { action: Arc::new(action), inputs: Vec::new().into() }
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        let count = self.inputs.len().max(other.inputs.len());
        let parts = |step: &Step| step.inputs(count).into_iter().map(|it| (it.parent, it.callee));
        self.invocation() == other.invocation() && parts(self).eq(parts(other))
    }
}

impl StepInput {
    fn find<'k>(&self, parents: &[&'k Kernel]) -> Result<&'k Kernel> {
        let whole = parents.get(self.parent).ok_or_else(|| Diagnostic::internal("a step lacks a parent"))?;
        let Some(name) = self.callee else { return Ok(whole) };
        find_callee(whole, &Named { name, span: self.span })
    }

    fn put_back(&self, changed: Kernel, parents: &[&Kernel]) -> Result<Kernel> {
        let whole = parents[self.parent];
        let Some(at) = whole.callees.iter().position(|callee| Some(callee.name) == self.callee) else {
            return Ok(changed);
        };
        let name = changed.name;
        if Some(name) != self.callee && whole.callees.iter().any(|callee| callee.name == name) {
            return Err(Diagnostic::error(Span::NONE, format!("another callee is named `{name}` already")));
        }
        let mut whole = whole.clone();
        whole.callees[at] = changed;
        Ok(whole)
    }
}

impl Call {
    pub(super) fn new(span: Span) -> Self {
        Self { span, notes: Vec::new(), intent: Intent::Keeps, may_do_nothing: false }
    }

    /// Adds a note or a warning.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.notes.push(diagnostic.or_at(self.span));
    }

    pub fn intends(&mut self, intent: Intent) {
        self.intent = intent;
    }
}

impl<T: Transform> Make for T {
    fn make(&self, parents: Parents, call: &mut Call) -> Result<Kernel> {
        let Ok([kernel]) = <[_; 1]>::try_from(parents.value) else {
            return Err(Diagnostic::internal(format_args!("`{}` takes one kernel", T::NAME)));
        };
        call.may_do_nothing = T::TIDIES;
        self.transform(kernel.value, call)
    }
}

trait AnyStep: Invocation {
    fn run(&self, parents: Parents, call: &mut Call) -> Result<Kernel>;
}

impl<T: Make> AnyStep for T {
    fn run(&self, parents: Parents, call: &mut Call) -> Result<Kernel> {
        self.make(parents, call)
    }
}
