//! Writing a call or a statement of a script in another way. Each new text is evaluated to see that it says what is meant.

use base::Span;
use ir::step::Step;

use super::cuts::first_argument;
use super::insert::printer_for;
use super::{Edit, Insertion, text_at};
use crate::python::parse;
use crate::script::Script;

/// Makes the call of a script's step the call of `new`, on the same kernel. It must make no other step.
pub fn replace_call(source: &str, script: &Script, step: usize, new: &Step) -> Option<Insertion> {
    let call = script.steps.get(step)?.span;
    let kernel = text_at(source, first_argument(source, call)?);
    let insertion = replacing(call, printer_for(&parse(source).0).call(new, &[kernel]));
    let wanted = script.steps.iter().enumerate().map(|(at, old)| if at == step { new } else { &old.step });
    let edited = script.edited(&insertion.edit.apply(source));
    edited.steps.iter().map(|record| &record.step).eq(wanted).then_some(insertion)
}

/// Adds `atomic` to the attributes of the kernel's statement at `statement`.
///
/// Its text does not tell whether it stands in a string that is formatted, where braces are doubled and a
/// closing one may end a placeholder. So each spelling is tried.
pub fn mark_atomic(source: &str, script: &Script, statement: Span) -> Option<Insertion> {
    // A statement's place stops short of the brace that ends a placeholder.
    let braces = source.bytes().skip(statement.end as usize).take_while(|byte| *byte == b'}').count();
    let text = text_at(source, Span { end: statement.end + braces as u32, ..statement }).trim_end();
    let place = Span::new(statement.start as usize, statement.start as usize + text.len());
    let joined = ["}", "}}"].map(|end| Some(format!("{}, atomic{end}", text.strip_suffix(end)?)));
    let alone = ["{atomic}", "{{atomic}}"].map(|attributes| format!("{text} {attributes}"));
    let is_marked = |insertion: &Insertion| {
        let edited = script.edited(&insertion.edit.apply(source));
        let mut statements = edited.steps.iter().flat_map(|record| &record.kernel.statements);
        statements.any(|it| it.span.start == statement.start && it.is_atomic())
    };
    joined.into_iter().flatten().chain(alone).map(|text| replacing(place, text)).find(is_marked)
}

fn replacing(place: Span, text: String) -> Insertion {
    Insertion { lines: text.lines().map(str::to_owned).collect(), edit: Edit::replace(place, text) }
}
