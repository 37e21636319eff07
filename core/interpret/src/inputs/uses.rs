//! What a kernel does with its inputs, which tells what values make sense for them.

use std::collections::{BTreeMap, BTreeSet};

use base::Name;
use ir::kernel::{BinaryOp, Scalar};
use ir::schedule::Scheduled;
use ir::typed::{Effect, Math, Place, Term, TermKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputUse {
    Read,
    Subscript,
    /// In the subscript of a store that is not atomic.
    Scatter,
    LoopBound,
    /// A divisor, or under a root or a logarithm.
    Positive,
    /// Under `acosh`.
    AboveOne,
    /// An integer exponent or the count of a shift.
    Count,
    /// A float that is converted to an integer.
    Truncated,
}

/// Each variable, with the uses that its values flow into, directly or through other variables.
pub struct InputUses(BTreeSet<(InputUse, Name)>);

impl InputUses {
    pub fn of(scheduled: &Scheduled) -> Self {
        let mut uses = Self(BTreeSet::new());
        for (statement, effect) in scheduled.kernel.statements.iter().zip(&scheduled.effects) {
            uses.0.extend(statement.domain.vars().into_iter().map(|name| (InputUse::LoopBound, name)));
            terms_of(effect).for_each(|term| term.walk(&mut |node| uses.note(node)));
            for index in effect.stores.iter().flat_map(|(place, _)| place.index.terms()) {
                uses.add(InputUse::Subscript, index);
                if !effect.atomic {
                    uses.add(InputUse::Scatter, index);
                }
            }
        }
        let mut stored: BTreeMap<Name, Vec<&Term>> = BTreeMap::new();
        for (place, value) in scheduled.effects.iter().flat_map(|effect| &effect.stores) {
            stored.entry(place.variable).or_default().push(value);
        }
        let mut pending: Vec<_> = uses.0.iter().copied().collect();
        while let Some((kind, name)) = pending.pop() {
            let mut sources = Self(BTreeSet::new());
            stored.get(&name).into_iter().flatten().for_each(|value| sources.add(kind, value));
            pending.extend(sources.0.into_iter().filter(|&source| uses.0.insert(source)));
        }
        uses
    }

    pub fn has(&self, name: &Name, kind: InputUse) -> bool {
        self.0.contains(&(kind, *name))
    }

    /// Whether the variable's values decide which elements are accessed.
    pub fn steers(&self, name: &Name) -> bool {
        self.has(name, InputUse::Subscript) || self.has(name, InputUse::LoopBound)
    }

    fn note(&mut self, term: &Term) {
        use Math::{Acosh, Fmod, Ldexp, Lgamma, Log, Log2, Log10, Rsqrt, Sqrt, Tgamma};
        let is_float = |term: &Term| term.dtype.element().is_some_and(Scalar::is_float);
        match term.kind() {
            TermKind::Load(place) => {
                self.0.insert((InputUse::Read, place.variable));
                place.index.terms().into_iter().for_each(|index| self.add(InputUse::Subscript, index));
            }
            TermKind::Binary(BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Mod, _, divisor) => {
                self.add(InputUse::Positive, divisor)
            }
            TermKind::Binary(BinaryOp::Pow, base, exponent) if is_float(exponent) => {
                self.add(InputUse::Positive, base)
            }
            TermKind::Binary(BinaryOp::Pow, base, exponent)
                if exponent.as_int().is_some_and(|power| power < 0) =>
            {
                self.add(InputUse::Positive, base)
            }
            TermKind::Binary(BinaryOp::Pow | BinaryOp::Shl | BinaryOp::Shr, _, count) => {
                self.add(InputUse::Count, count)
            }
            TermKind::Math(Sqrt | Rsqrt | Log | Log2 | Log10 | Tgamma | Lgamma, args) if is_float(term) => {
                self.add(InputUse::Positive, &args[0])
            }
            TermKind::Math(Fmod, args) => self.add(InputUse::Positive, &args[1]),
            TermKind::Math(Ldexp, args) => self.add(InputUse::Count, &args[1]),
            TermKind::Math(Acosh, args) => self.add(InputUse::AboveOne, &args[0]),
            TermKind::Cast(float)
                if is_float(float) && term.dtype.element().is_some_and(Scalar::is_integer) =>
            {
                self.add(InputUse::Truncated, float);
                if term.dtype.element().is_some_and(Scalar::is_unsigned) {
                    self.add(InputUse::Positive, float);
                }
            }
            _ => {}
        }
    }

    /// Marks the variables whose values make up a term's.
    fn add(&mut self, kind: InputUse, term: &Term) {
        match term.kind() {
            TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) => {
                self.0.insert((kind, *name));
            }
            TermKind::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|branch| self.add(kind, branch))
            }
            TermKind::Binary(op, ..) if op.is_comparison() => {}
            TermKind::Math(Math::Exp | Math::Abs | Math::Cosh, _) if kind == InputUse::Positive => {}
            TermKind::Binary(BinaryOp::Pow, _, exponent)
                if kind == InputUse::Positive && exponent.as_int() == Some(2) => {}
            _ => term.children().into_iter().for_each(|child| self.add(kind, child)),
        }
    }
}

/// A statement's predicates, values and the subscripts of its targets.
pub fn terms_of(effect: &Effect) -> impl Iterator<Item = &Term> {
    let stored =
        effect.stores.iter().flat_map(|(place, value)| place.index.terms().into_iter().chain([value]));
    effect.predicates.iter().chain(stored)
}
