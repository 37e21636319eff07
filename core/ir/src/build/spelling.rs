//! Arguments that are inferred only because a variable's name was mistyped.

use std::collections::BTreeSet;

use base::sorting::Gathering;
use base::{Diagnostic, Name, budget, nearest};

use super::Source;
use crate::kernel::{Kernel, Variable};

/// A warning for each undeclared argument whose name looks like a slip for a variable that the kernel computes.
///
/// Kernels are full of names that differ in one letter, such as `dx` and `dy`. So either the slip must be
/// of a kind that nobody chooses, or the other must be a temporary that is left unread.
pub fn slips(kernel: &Kernel, source: &Source) -> Vec<Diagnostic> {
    let read: BTreeSet<Name> = kernel.statements.iter().flat_map(|it| kernel.reads(it)).gather();
    let targets = kernel.statements.iter().flat_map(|statement| statement.targets());
    let written: BTreeSet<&Name> = targets.filter_map(|target| target.variable()).gather();
    let declared: BTreeSet<&Name> = source.declarations.iter().map(|it| &it.variable.name).gather();
    let is_size = |name: &Name| kernel.statements.iter().any(|statement| statement.domain.mentions(name));
    let computed: Vec<&Variable> = kernel.variables.iter().filter(|it| written.contains(&it.name)).collect();

    let slip = |argument: &Variable| {
        let name = &argument.name;
        let is_meant = |other: &&&Variable| {
            let is_input = !written.contains(name);
            let is_unread = other.temporary().is_some() && !read.contains(&other.name);
            other.axes.len() == argument.axes.len()
                && (is_input || other.temporary().is_some())
                && budget::affords(name.len() * other.name.len() / 4)
                && (is_typing_slip(name, &other.name)
                    || (is_input && is_unread && nearest(name, [&other.name]).is_some()))
        };
        let meant = computed.iter().find(is_meant).filter(|_| !is_size(name))?;
        let role = if written.contains(name) { "an output" } else { "an input" };
        let message = format!("`{name}` is taken for {role} of the kernel; did you mean `{}`?", meant.name);
        let warning =
            Diagnostic::warning(argument.span, message).label(meant.span, "the kernel computes this");
        Some(warning.hint(format!("if `{name}` is meant, declare it among the arguments")))
    };
    let inferred =
        kernel.variables.iter().filter(|it| it.temporary().is_none() && !declared.contains(&it.name));
    inferred.filter_map(slip).collect()
}

/// Whether two neighbouring letters have changed places, or one inside a word is doubled, added or left out.
fn is_typing_slip(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let (short, long) = (short.as_bytes(), long.as_bytes());
    let Some(at) = short.iter().zip(long).position(|(a, b)| a != b) else {
        return short.len() > 2 && long.len() == short.len() + 1 && is_word(&long[long.len() - 3..]) && {
            let (before, doubled) = (long[short.len() - 2], long[short.len()]);
            doubled == long[short.len() - 1] && doubled != before && !is_index_letter(doubled)
        };
    };
    if short.len() == long.len() {
        let (pair, swapped) = (&short[at..short.len().min(at + 2)], &long[at..long.len().min(at + 2)]);
        return short.len() > 2
            && pair.iter().rev().eq(swapped)
            && is_word(pair)
            && !pair.iter().all(|&letter| is_index_letter(letter))
            && short[at + pair.len()..] == long[at + pair.len()..];
    }
    at > 0
        && short.len() > 2
        && short[at..] == long[at + 1..]
        && is_word(&long[at - 1..at + 2])
        && !is_index_letter(long[at])
}

fn is_word(letters: &[u8]) -> bool {
    letters.iter().all(u8::is_ascii_lowercase)
}

/// Names such as `sxy` and `syx`, or `a_ij` and `a_ji`, differ on purpose.
fn is_index_letter(letter: u8) -> bool {
    b"ijkxyz".contains(&letter)
}
