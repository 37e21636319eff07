//! What a proof compares, and what it knows meanwhile.

use std::borrow::Cow;

use base::sets::{Set, Solved, TooHard};
use base::{Name, Prime, Span};
use ir::kernel::{BinaryOp, Dtype};
use ir::typed::{Place, Term, TermKind};

use crate::model::primes::FREE;
use crate::model::{Instance, Model};

/// A value in one iteration of one statement of either kernel.
#[derive(Clone)]
pub struct Value<'a> {
    /// 0 for the earlier kernel, and 1 for the later.
    pub side: usize,
    pub at: Instance<'a>,
    pub shape: Shape,
    pub dtype: Dtype,
    /// The reads that were followed to come here.
    pub reads: Vec<Instance<'a>>,
    /// Each of those saw a write of its own work-item and iteration.
    pub is_near: bool,
}

#[derive(Clone)]
pub enum Shape {
    Term(Term),
    /// What the target of the write `at` holds after it, or these fields of that. If a condition on data fails, it
    /// holds what it held.
    Stored(Vec<usize>),
    /// The read `at` sees what the caller gave, or a table.
    Input(Place),
    Unwritten,
}

/// A condition on data, and its truth value.
pub type Fact<'a> = (Value<'a>, bool);

/// The iterations that a comparison is about.
#[derive(Clone)]
pub struct Scope<'a> {
    pub set: Set,
    /// The number of the first prime that `set` does not use.
    pub next: u8,
    pub facts: Vec<Fact<'a>>,
    /// Pairs of iterations that are known to have equal origins, by their sites and primes.
    pub ties: Vec<[(usize, Prime); 2]>,
    /// It is about iterations whose loop bounds from memory are compared elsewhere.
    pub shares_bounds: bool,
    /// The accumulators of two reductions, in the iterations whose terms are being compared. Their loads count as equal.
    pub holes: Vec<[(Name, (usize, Prime)); 2]>,
    pub regrouping: Regrouping,
}

/// What may be regrouped to compare two values.
#[derive(Clone, Copy, PartialEq)]
pub enum Regrouping {
    All,
    /// They are operands of a sum or a product, which is regrouped as a whole if need be.
    Others,
    /// They are in a condition, which rounding could turn.
    Nothing,
}

impl<'a> Value<'a> {
    pub fn new(side: usize, at: Instance<'a>, term: Term) -> Self {
        Self {
            side,
            at,
            dtype: term.dtype.clone(),
            shape: Shape::Term(term),
            reads: Vec::new(),
            is_near: true,
        }
    }

    pub fn stored(side: usize, model: &Model, write: Instance<'a>) -> Self {
        let dtype = model.store(write.access).1.dtype.clone();
        Self { side, at: write, shape: Shape::Stored(Vec::new()), dtype, reads: Vec::new(), is_near: true }
    }

    /// Another term of the same iteration.
    pub fn with(&self, term: &Term) -> Self {
        Self {
            shape: Shape::Term(term.clone()),
            dtype: term.dtype.clone(),
            reads: self.reads.clone(),
            ..*self
        }
    }

    pub fn term(&self) -> Option<&Term> {
        if let Shape::Term(term) = &self.shape { Some(term) } else { None }
    }

    pub fn kind(&self) -> Option<&TermKind> {
        self.term().map(Term::kind)
    }

    pub fn load(&self) -> Option<&Place> {
        if let Some(TermKind::Load(place)) = self.kind() { Some(place) } else { None }
    }

    pub fn is_stored(&self) -> bool {
        matches!(self.shape, Shape::Stored(_))
    }

    /// Which iteration it belongs to.
    pub fn frame(&self) -> (usize, Prime) {
        (self.at.access.site, self.at.prime)
    }

    /// How often its statement has been passed through on the way here.
    pub fn visits(&self) -> usize {
        self.reads.iter().filter(|read| read.access.site == self.at.access.site).count()
    }

    /// Whether its statement runs only under a condition on data.
    pub fn is_conditional(&self) -> bool {
        self.at.site.is_conditional
    }

    /// That condition.
    pub fn condition(&self) -> Option<Term> {
        let both = |a, b| Term::new(TermKind::Binary(BinaryOp::And, a, b), Dtype::BOOL, Span::NONE);
        self.at.site.effect.predicates.iter().cloned().reduce(both).filter(|_| self.is_conditional())
    }

    /// What is stored, as a term of its statement. Any other value is itself.
    pub fn unfolded(&self, model: &Model) -> Self {
        let Shape::Stored(path) = &self.shape else { return self.clone() };
        let (target, value) = model.store(self.at.access);
        let node = |kind| Term::new(kind, value.dtype.clone(), value.span);
        let held = self.condition().map_or_else(
            || value.clone(),
            |condition| {
                node(TermKind::If {
                    condition,
                    then: value.clone(),
                    otherwise: node(TermKind::Load(target.clone())),
                })
            },
        );
        self.with(&path.iter().fold(held, |whole, &at| field(&whole, at)))
    }

    /// A struct's field or a vector's lane.
    pub fn field(&self, at: usize) -> Self {
        let shape = match &self.shape {
            Shape::Term(term) => Shape::Term(field(term, at)),
            Shape::Stored(path) => Shape::Stored([&path[..], &[at]].concat()),
            Shape::Input(place) => Shape::Input(inside(place, at)),
            Shape::Unwritten => Shape::Unwritten,
        };
        Self { shape, dtype: self.dtype.member_type(at), reads: self.reads.clone(), ..*self }
    }
}

fn inside(place: &Place, at: usize) -> Place {
    Place { path: [&place.path[..], &[at]].concat(), ..place.clone() }
}

fn field(whole: &Term, at: usize) -> Term {
    let kind = match whole.kind() {
        TermKind::Load(place) => TermKind::Load(inside(place, at)),
        TermKind::If { condition, then, otherwise } => TermKind::If {
            condition: condition.clone(),
            then: field(then, at),
            otherwise: field(otherwise, at),
        },
        _ => TermKind::Field(whole.clone(), at),
    };
    Term::folded(kind, whole.dtype.member_type(at), whole.span)
}

impl Scope<'_> {
    pub fn of(set: Set) -> Self {
        Self {
            set,
            next: FREE,
            facts: Vec::new(),
            ties: Vec::new(),
            shares_bounds: false,
            holes: Vec::new(),
            regrouping: Regrouping::All,
        }
    }

    pub fn on(&self, set: Set) -> Self {
        Self { set, ..self.clone() }
    }

    /// The scope of an operation's operands.
    pub fn of_operands(&self, is_regrouped_whole: bool) -> Cow<'_, Self> {
        let regrouping = if is_regrouped_whole { Regrouping::Others } else { Regrouping::All };
        match self.regrouping == Regrouping::Nothing || self.regrouping == regrouping {
            true => Cow::Borrowed(self),
            false => Cow::Owned(Self { regrouping, ..self.clone() }),
        }
    }

    pub fn has_hole(&self, ends: [(&Value, &Place); 2]) -> bool {
        self.holes.contains(&ends.map(|(value, place)| (place.variable, value.frame())))
    }

    /// The same with a prime for one more iteration.
    pub fn fresh(&self) -> Solved<(Self, Prime)> {
        Ok((Self { next: self.next + 1, ..self.clone() }, prime(self.next)?))
    }

    /// The part of it that lies in `set` too, if there is any.
    pub fn within(&self, set: &Set) -> Solved<Option<Self>> {
        let set = Set::intersection(&[&self.set, set])?;
        Ok((!set.pieces().is_empty()).then(|| self.on(set)))
    }

    /// A set without the variables of iterations that were followed from this scope.
    pub fn shadow(&self, set: &Set) -> Solved<Set> {
        let mut inner = set.vars();
        inner.retain(|name| name.prime().number() >= self.next);
        set.project_out(&inner)
    }
}

pub fn prime(number: u8) -> Solved<Prime> {
    if usize::from(number) < Prime::COUNT { Ok(Prime::new(number)) } else { Err(TooHard) }
}
