//! Whether two kernels that share no steps compute the same.

use base::sets::{Aff, Basic, Constraint, Set, Solved, with_budget};
use base::{Diagnostic, Name, Result, Span, budget};
use interpret::arguments;
use interpret::sizes::size_names;
use ir::kernel::{Axis, Expr, Kernel, Variable, piecewise};

use crate::compare::common_context;
use crate::decide::{Decision, Effort, Question, Unproved};
use crate::explain;
use crate::form::{Form, MAX_STEP_WORK};
use crate::hazard::{Past, hazards};
use crate::model::unequal;
use crate::prove::Licence;
use crate::report::{Counterexample, Equivalence, Sameness};
use crate::revision::{Revision, Whole};

/// Arguments correspond by the names that they were made with, and one that a kernel lacks is one that it leaves
/// alone. It is an error if either kernel cannot be scheduled, or if two arguments of one name are unlike.
pub fn equivalence(first: &Form, second: &Form) -> Result<Equivalence> {
    refuse_unlike(first, second)?;
    let decided = budget::stage("comparing these kernels", || Ok(compare_unjudged(first, second)));
    let (verdict, mut explanation, witness, agreed): (_, String, _, _) = match decided
        .ok()
        .and_then(Solved::ok)
    {
        Some(Decision::Same(None)) => {
            let text = "Every output is made by the same operations, in the same types, from the same inputs, for all sizes.";
            (Sameness::Equal, text.into(), None, Vec::new())
        }
        Some(Decision::Same(Some(_))) => {
            let text = "Every output is the same for all sizes, but for the order and grouping of floating-point sums and \
                products, which can change their rounding.";
            (Sameness::EqualUpToRounding, text.into(), None, Vec::new())
        }
        Some(Decision::Differs(story)) if let Some(divergence) = story.witness.divergence.clone() => {
            let found = story.witness;
            let found =
                Counterexample { sizes: found.sizes, probe: found.probe, inputs: found.inputs, divergence };
            (Sameness::Differs, explain::of_counterexample(&found), Some(found), Vec::new())
        }
        other => {
            let unproved = if let Some(Decision::Unknown(it)) = other { it } else { Unproved::too_hard() };
            (
                Sameness::Unknown,
                unproved.reason + &explain::of_agreement(&unproved.agreed),
                None,
                unproved.agreed,
            )
        }
    };
    let assumed = first.written().assumptions.and(&second.written().assumptions);
    if matches!(verdict, Sameness::Equal | Sameness::EqualUpToRounding) && !assumed.constraints().is_empty() {
        explanation += &format!(" That is where the kernels' assumptions hold: {assumed}.");
    }
    Ok(Equivalence { verdict, explanation, witness, agreed })
}

/// A kernel with a race has no one result, so it is equal to nothing.
fn compare_unjudged(first: &Form, second: &Form) -> Solved<Decision> {
    for (form, which) in [(first, "first"), (second, "second")] {
        let past = Past { roots: vec![form.written()], ..Past::default() };
        let found = with_budget(MAX_STEP_WORK, || hazards(&Whole::new(form), &past))?;
        let sure = found
            .story
            .map(|story| (format!("The {which} kernel has no one result. {}", story.text), Span::NONE));
        if let Some(unproved) = sure.map(Unproved::new).or(found.doubt) {
            return Ok(Decision::Unknown(unproved));
        }
    }
    compare(first, second, &[])
}

/// Compares all but the `racing` variables, where no count is negative.
pub(crate) fn compare(first: &Form, second: &Form, racing: &[&Name]) -> Solved<Decision> {
    let whole = Whole::new(second);
    let revision = Revision::new(first, &whole)?;
    let known = natural_sizes([&revision.before.scheduled()?.kernel, &whole.scheduled()?.kernel]);
    if known.and(&first.written().assumptions).is_disjoint(&second.written().assumptions)? {
        return Ok(Decision::Unknown(Unproved::new((
            "No sizes meet the assumptions of both kernels.".into(),
            Span::NONE,
        ))));
    }
    Question {
        revision: &revision,
        racing,
        licence: Licence::Any,
        is_step: false,
        known,
        effort: Effort::Full,
    }
    .decide()
}

/// That no length is negative, and none of the first kernel's counts.
fn natural_sizes([first, second]: [&Kernel; 2]) -> Basic {
    let lengths = |kernel| size_names(kernel).into_iter().filter(move |size| is_length(kernel, size));
    let sizes = lengths(first).chain(lengths(second)).chain(counts(first));
    sizes.map(|size| Constraint::ge(Aff::var(size), 0)).collect()
}

fn is_length(kernel: &Kernel, size: &Name) -> bool {
    let mut axes = kernel.variables.iter().flat_map(|it| &it.axes);
    axes.any(|it| it.length.as_ref().and_then(Expr::as_var) == Some(size))
}

/// The sizes that are no lengths, and that only count how often loops run.
fn counts(kernel: &Kernel) -> Vec<Name> {
    let is_count = |size: &Name| {
        let mut loops =
            kernel.statements.iter().map(|it| &it.domain).filter(|it| it.mentions(size)).peekable();
        let negative = Set::from(Constraint::lt(Aff::var(size), 0));
        loops.peek().is_some() && loops.all(|domain| Set::overlap(&[domain, &negative]) == Ok(false))
    };
    let sizes = size_names(kernel).into_iter().filter(|size| !is_length(kernel, size));
    with_budget(MAX_STEP_WORK, || sizes.filter(is_count).collect())
}

/// An index must mean one element in both. The length of the first axis does not enter into that.
pub(crate) fn refuse_unlike(first: &Form, second: &Form) -> Result<()> {
    let kernels: [&Kernel; 2] = [&first.scheduled()?.kernel, &second.scheduled()?.kernel];
    let rank = |it: &Variable| it.formers()[0].shape.len();
    let assumed = Set::from(common_context(kernels));
    let is_as_long = |(a, b): (&Axis, &Axis)| {
        let excess = a.length.clone().zip(b.length.clone()).map(|(ours, theirs)| ours - theirs);
        let is_zero = |(case, aff): (Set, Aff)| {
            Set::overlap(&[&assumed, &case, &unequal([(aff, 0.into())])]) == Ok(false)
        };
        let cancels = || piecewise(&excess?, &assumed, &|_| true)?.into_iter().all(is_zero).then_some(());
        a.length == b.length || with_budget(MAX_STEP_WORK, cancels).is_some()
    };
    for ours in arguments(kernels[0]) {
        let Some(theirs) = arguments(kernels[1]).find(|it| it.first_name() == ours.first_name()) else {
            continue;
        };
        let is_as_made = ours.former.is_empty() && theirs.former.is_empty();
        let rows = || ours.axes.iter().zip(&theirs.axes).skip(1);
        let what = match () {
            _ if ours.is_value() != theirs.is_value() => "is passed by value to only one of the kernels",
            _ if rank(ours) != rank(theirs) => "has another number of axes in the second kernel",
            _ if is_as_made && !rows().all(is_as_long) => "has rows of another length in the second kernel",
            _ => continue,
        };
        let error = Diagnostic::error(Span::NONE, format!("`{}` {what}", ours.first_name()));
        return Err(error.hint("arguments are matched by name, so declare it alike in both"));
    }
    Ok(())
}
