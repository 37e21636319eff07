//! What might make an illegal step legal, as values. The checker only proposes these: whoever has the script tries them.

use base::Name;
use ir::step::{AddPrefetch, BufferArray, Names, Precompute, SplitIname, Step, TagInames};

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    /// A clause that says why the amendment helps. With no amendment, it is a fact that has been proved.
    pub reason: String,
    pub amendment: Option<Amendment>,
}

/// A change to a script, told from the step at fault.
#[derive(Clone, Debug, PartialEq)]
pub enum Amendment {
    /// These steps go before it, after the latest of its ancestors that they apply to.
    Before(Vec<Step>),
    /// This step goes directly after it.
    After(Step),
    /// It gets other arguments.
    Instead(Variation),
    /// The statement with this id is marked `{atomic}`.
    Atomic(Name),
}

/// How the arguments of a step are to differ. The checker sees only kernels, so it cannot give the new step itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variation {
    /// It tags or splits the loop `to`, and leaves `from` alone.
    OnLoop { from: Name, to: Name },
    /// Its copy serves every statement.
    Everywhere,
    /// Its copy is filled further in, for fewer iterations at a time.
    SweepingLess,
}

impl Remedy {
    pub fn new(reason: impl Into<String>, amendment: Amendment) -> Self {
        Self { reason: reason.into(), amendment: Some(amendment) }
    }

    pub fn fact(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), amendment: None }
    }
}

impl Variation {
    /// The steps that differ so from `step`, the least different first.
    pub fn of(self, step: &Step) -> Vec<Step> {
        let varied = match self {
            Self::OnLoop { from, to } => Vec::from_iter(on_loop(step, from, to)),
            Self::Everywhere => Vec::from_iter(everywhere(step)),
            Self::SweepingLess => sweeping_less(step).unwrap_or_default(),
        };
        varied.into_iter().map(|new| new.on(step.inputs(1).into())).filter(|new| new != step).collect()
    }
}

fn on_loop(step: &Step, from: Name, to: Name) -> Option<Step> {
    let moved = |name: Name| if name == from { to } else { name };
    if let Some(split) = step.get::<SplitIname>() {
        return Some(
            SplitIname { split_iname: moved(split.split_iname.name).into(), ..split.clone() }.into(),
        );
    }
    let tagging = step.get::<TagInames>()?;
    let iname_to_tag = tagging.iname_to_tag.0.iter().map(|(named, tag)| (moved(named.name), *tag)).collect();
    Some(TagInames { iname_to_tag, ..tagging.clone() }.into())
}

fn everywhere(step: &Step) -> Option<Step> {
    (step.get().map(|it: &BufferArray| BufferArray { within: None, ..it.clone() }.into()))
        .or_else(|| step.get().map(|it: &AddPrefetch| AddPrefetch { within: None, ..it.clone() }.into()))
        .or_else(|| step.get().map(|it: &Precompute| Precompute { within: None, ..it.clone() }.into()))
}

fn sweeping_less(step: &Step) -> Option<Vec<Step>> {
    // Each leaves out one of the inames.
    let each = |sweep: &Names, make: &dyn Fn(Names) -> Step| {
        sweep.iter().map(|left| make(sweep.iter().filter(|name| *name != left).collect())).collect()
    };
    if let Some(it) = step.get::<BufferArray>() {
        return Some(each(&it.buffer_inames, &|buffer_inames| {
            BufferArray { buffer_inames, ..it.clone() }.into()
        }));
    }
    if let Some(it) = step.get::<AddPrefetch>() {
        let make = |less| AddPrefetch { sweep_inames: Some(less), ..it.clone() }.into();
        return Some(each(it.sweep_inames.as_ref()?, &make));
    }
    let it = step.get::<Precompute>()?;
    Some(each(it.sweep_inames.as_ref()?, &|less| {
        Precompute { sweep_inames: Some(less), ..it.clone() }.into()
    }))
}
