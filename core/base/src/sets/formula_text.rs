//! Formulas as text.

use std::cmp::Reverse;

use super::polynomial::gcd;
use super::{Aff, Atom, Basic, Constraint, Formula, QuasiPolynomial, Set};
use crate::sorting::Sorting;

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    /// An expression that Python can evaluate: `n**2/2 + n/2 if n > 0 else 0`.
    Python,
    /// What stands between isl's braces: `(1/2 * n^2 + 1/2 * n) : n > 0`.
    Isl,
}

impl Formula {
    /// The text is right wherever `context` holds.
    pub fn text(&self, context: &Basic, notation: Notation) -> String {
        let Ok(mut cases) = self.cases(context) else {
            let term = |(condition, term): &(Basic, QuasiPolynomial)| {
                let (term, condition) =
                    (term.text(Notation::Python), conjunction(condition, Notation::Python));
                if condition.is_empty() {
                    format!("({term})")
                } else {
                    format!("({term} if {condition} else 0)")
                }
            };
            return self.terms.iter().map(term).collect::<Vec<_>>().join(" + ");
        };
        if notation == Notation::Python {
            let last = cases.pop().map_or("0".into(), |(_, sum)| sum.text(notation));
            let case = |(region, sum): &(Set, QuasiPolynomial)| {
                format!("{} if {} else ", sum.text(notation), region.text(notation))
            };
            return cases.iter().map(case).collect::<String>() + &last;
        }
        cases.retain(|(_, sum)| !sum.is_zero());
        let case = |(region, sum): &(Set, QuasiPolynomial)| {
            let (text, condition) = (sum.text(notation), region.text(notation));
            let text = if sum.terms.len() > 1 { format!("({text})") } else { text };
            if condition.is_empty() { text } else { format!("{text} : {condition}") }
        };
        if cases.is_empty() { "0".into() } else { cases.iter().map(case).collect::<Vec<_>>().join("; ") }
    }
}

impl QuasiPolynomial {
    /// The terms of the highest degree come first.
    pub fn text(&self, notation: Notation) -> String {
        let mut terms: Vec<_> = self.terms.iter().collect();
        terms.order_by_key(|(atoms, number)| (Reverse(atoms.len()), *number < 0));
        let (mut text, [times, power]) =
            (String::new(), if notation == Notation::Python { ["*", "**"] } else { [" * ", "^"] });
        for (atoms, number) in terms {
            let common = gcd(*number, self.denominator);
            let (top, bottom) = (number.abs() / common, self.denominator / common);
            let over = if bottom == 1 { String::new() } else { format!("/{bottom}") };
            let (before, after) = if notation == Notation::Python { ("", &*over) } else { (&*over, "") };
            let is_bare = top == 1 && before.is_empty() && !atoms.is_empty();
            let mut factors = Vec::from_iter((!is_bare).then(|| format!("{top}{before}")));
            for run in atoms.chunk_by(PartialEq::eq) {
                let base = atom(&run[0], notation);
                factors.push(if run.len() == 1 { base } else { format!("{base}{power}{}", run.len()) });
            }
            text += if text.is_empty() { ["", "-"] } else { [" + ", " - "] }[usize::from(*number < 0)];
            text += &(factors.join(times) + after);
        }
        if text.is_empty() { "0".into() } else { text }
    }
}

impl Set {
    /// The condition, which is empty if it always holds.
    pub fn text(&self, notation: Notation) -> String {
        if self.pieces().is_empty() {
            return if notation == Notation::Python { "False" } else { "false" }.into();
        }
        let pieces = self.pieces().iter().map(|piece| match conjunction(piece, notation) {
            text if self.pieces().len() > 1 && piece.constraints().len() > 1 => format!("({text})"),
            text => text,
        });
        pieces.collect::<Vec<_>>().join(" or ")
    }
}

fn conjunction(basic: &Basic, notation: Notation) -> String {
    let mut all: Vec<&Constraint> = basic.constraints().iter().collect();
    all.order_by_key(|it| (it.aff.vars().first().copied(), it.aff.terms().len()));
    all.iter().map(|it| constraint(it, notation)).collect::<Vec<_>>().join(" and ")
}

fn constraint(constraint: &Constraint, notation: Notation) -> String {
    let [modulo, equals] = if notation == Notation::Python { ["%", "=="] } else { ["mod", "="] };
    if let Some((multiple, modulus)) = constraint.as_congruence() {
        return format!("{} {modulo} {modulus} {equals} 0", operand(&multiple, notation));
    }
    let side = |sign: i64| {
        let terms = constraint.aff.terms().iter().filter(|(_, factor)| factor.signum() == sign);
        terms.fold(Aff::default(), |sum, (atom, factor)| sum + Aff::from(atom.clone()) * factor.abs())
    };
    let (large, small, constant) = (side(1), side(-1), constraint.aff.constant());
    let (left, relation, right) = match constant {
        _ if constraint.is_equality => (large, equals, small - constant),
        _ if large.terms().is_empty() => (small, "<=", constant.into()),
        -1 => (large, ">", small),
        _ => (large, ">=", small - constant),
    };
    format!("{} {relation} {}", affine(&left, notation), affine(&right, notation))
}

fn affine(aff: &Aff, notation: Notation) -> String {
    let terms = aff.terms().iter().map(|(atom, factor)| (vec![atom.clone()], i128::from(*factor)));
    let constant = (aff.constant() != 0).then(|| (Vec::new(), aff.constant().into()));
    QuasiPolynomial { terms: terms.chain(constant).collect(), denominator: 1 }.text(notation)
}

fn operand(aff: &Aff, notation: Notation) -> String {
    aff.as_var().map_or_else(|| format!("({})", affine(aff, notation)), ToString::to_string)
}

fn atom(atom: &Atom, notation: Notation) -> String {
    match (atom, notation) {
        (Atom::Var(name), _) => name.to_string(),
        (Atom::Floor(top, divisor), Notation::Python) => format!("({}//{divisor})", operand(top, notation)),
        (Atom::Floor(top, divisor), Notation::Isl) => format!("floor({}/{divisor})", operand(top, notation)),
    }
}
