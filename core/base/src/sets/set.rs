//! Unions of conjunctions.

use std::sync::Arc;

use super::budget::{query, spend};
use super::problem::{Minimum, Problem, meetings};
use super::{Aff, Basic, Constraint, Point, Solved, TooHard, project, replaced};
use crate::{Name, budget};

/// The most conjunctions in one set.
pub(super) const MAX_PIECES: usize = 2048;

/// Merging tries every pair of pieces, so a set with more than this is left as it is.
const MAX_PIECES_TO_MERGE: usize = 24;

/// A union of conjunctions, which may overlap. Copies share them, and so are quick to make and to compare.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Set {
    pieces: Arc<Vec<Basic>>,
}

impl From<Basic> for Set {
    fn from(basic: Basic) -> Self {
        [basic].into_iter().collect()
    }
}

impl From<Constraint> for Set {
    fn from(constraint: Constraint) -> Self {
        Basic::default().with(constraint).into()
    }
}

impl FromIterator<Basic> for Set {
    fn from_iter<I: IntoIterator<Item = Basic>>(items: I) -> Self {
        Self::union(Vec::with_capacity(1), items)
    }
}

impl Set {
    /// `pieces` are distinct. Past [`MAX_PIECES`] the union is marked as overflowed, so that queries on it give up.
    fn union(mut pieces: Vec<Basic>, items: impl IntoIterator<Item = Basic>) -> Self {
        for piece in items {
            if piece.constraints().is_empty() {
                return Self::universe();
            }
            if pieces.len() == MAX_PIECES || !budget::affords(1 + pieces.len()) {
                return Self::overflowed();
            }
            if !piece.is_contradiction() && !pieces.contains(&piece) {
                pieces.push(piece);
            }
        }
        Self::of(pieces)
    }

    fn of(pieces: Vec<Basic>) -> Self {
        Self { pieces: Arc::new(pieces) }
    }

    pub fn universe() -> Self {
        Self::of(vec![Basic::default()])
    }

    pub fn empty() -> Self {
        Self::of(Vec::new())
    }

    fn overflowed() -> Self {
        Self::of(vec![Basic::default().with(Constraint::ge(Aff::OVERFLOWED, 0))])
    }

    fn is_universe(&self) -> bool {
        matches!(self.pieces(), [only] if only.constraints().is_empty())
    }

    pub fn pieces(&self) -> &[Basic] {
        &self.pieces
    }

    pub fn with(self, constraint: Constraint) -> Self {
        let pieces = Arc::unwrap_or_clone(self.pieces).into_iter();
        let pieces = pieces.filter(|piece| !piece.plainly_contradicts(&constraint));
        pieces.map(|piece| piece.with(constraint.clone())).collect()
    }

    pub fn and(&self, other: &Set) -> Set {
        if other.is_universe() {
            return self.clone();
        }
        if self.is_universe() {
            return other.clone();
        }
        let size = |set: &Set| set.pieces.iter().map(|piece| 1 + piece.constraints().len()).sum::<usize>();
        if self.pieces.len() * other.pieces.len() > 16 * MAX_PIECES
            || !budget::affords((size(self) as u64 * size(other) as u64 / 8).min(1 << 30) as usize)
        {
            return Self::overflowed();
        }
        let pairs = self.pieces.iter().flat_map(|a| other.pieces.iter().map(move |b| (a, b)));
        let meeting = pairs.filter(|(a, b)| !b.constraints().iter().any(|c| a.plainly_contradicts(c)));
        meeting.map(|(a, b)| a.and(b)).collect()
    }

    /// The intersection, in which no piece is empty. It is quickest with the sets of many pieces last.
    pub fn intersection(sets: &[&Set]) -> Solved<Set> {
        let found = query(|| meetings(sets, MAX_PIECES + 1))?;
        if found.len() > MAX_PIECES {
            return Err(TooHard);
        }
        Ok(found
            .iter()
            .map(|chosen| chosen.iter().flat_map(|piece| piece.constraints()).cloned().collect())
            .collect())
    }

    /// Whether some point lies in all the sets.
    pub fn overlap(sets: &[&Set]) -> Solved<bool> {
        Ok(!query(|| meetings(sets, 1))?.is_empty())
    }

    pub fn or(&self, other: &Set) -> Set {
        if self.pieces.iter().any(|piece| piece.constraints().is_empty()) {
            return Self::universe();
        }
        budget::spend(self.pieces.len());
        Self::union(self.pieces.to_vec(), other.pieces().iter().cloned())
    }

    /// The variables, each once.
    pub fn vars(&self) -> Vec<Name> {
        let mut vars = Vec::new();
        self.pieces.iter().flat_map(Basic::constraints).for_each(|c| c.aff.collect_vars(&mut vars));
        vars
    }

    pub fn mentions(&self, name: &Name) -> bool {
        self.pieces.iter().any(|piece| piece.mentions(name))
    }

    /// Replaces variables all at once; `None` keeps one.
    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        replaced(self.pieces(), |piece| piece.substituted(with)).unwrap_or_else(|| self.clone())
    }

    /// As [`Self::substitute`] with variables for values, and quicker.
    pub fn renamed(&self, to: &impl Fn(&Name) -> Name) -> Self {
        self.pieces.iter().map(|piece| piece.renamed(to)).collect()
    }

    /// `None` if a variable that matters has no value.
    pub fn contains(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<bool> {
        let mut answer = Some(false);
        for piece in self.pieces() {
            match piece.contains(value) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => answer = None,
            }
        }
        answer
    }

    pub fn is_empty(&self) -> Solved<bool> {
        query(|| all(self.pieces(), Basic::is_empty))
    }

    pub fn is_subset(&self, other: &Set) -> Solved<bool> {
        query(|| match other.pieces.as_slice() {
            [only] => all(only.constraints(), |constraint| self.implies(constraint)),
            _ => Ok(self.subtract(other)?.pieces.is_empty()),
        })
    }

    pub fn implies(&self, constraint: &Constraint) -> Solved<bool> {
        query(|| all(self.pieces(), |piece| piece.implies(constraint)))
    }

    /// The difference, in which no piece is empty. Its pieces are disjoint if this set's are.
    pub fn subtract(&self, other: &Set) -> Solved<Set> {
        query(|| {
            let mut pieces = self.inhabited(&Basic::default())?;
            for removed in other.pieces() {
                let mut rest = Vec::new();
                for piece in pieces {
                    subtract_piece(piece, removed, &mut rest)?;
                }
                pieces = if rest.len() <= MAX_PIECES { rest } else { return Err(TooHard) };
            }
            Ok(Self::of(pieces))
        })
    }

    /// The same set without its empty pieces.
    pub fn pruned(&self) -> Solved<Set> {
        query(|| Ok(Self::of(self.inhabited(&Basic::default())?)))
    }

    /// The pieces that have a point in `context`.
    fn inhabited(&self, context: &Basic) -> Solved<Vec<Basic>> {
        let mut pieces = Vec::new();
        for piece in self.pieces() {
            if !piece.is_disjoint(context)? {
                pieces.push(piece.clone());
            }
        }
        Ok(pieces)
    }

    /// A point of the set, with the variables of `small` as near to zero as they can be, in that order.
    /// It has a value for each of those and for each variable of the set.
    pub fn sample(&self, small: &[Name]) -> Solved<Option<Point>> {
        query(|| {
            let mut points = Vec::new();
            for piece in self.pieces() {
                if let Some(mut point) = Problem::new(piece.constraints())?.sample(small)? {
                    for name in self.vars().iter().chain(small) {
                        point.entry(*name).or_insert(0);
                    }
                    points.push(point);
                }
            }
            let size = |point: &Point, name| (point[name].abs(), point[name] < 0);
            Ok(points.into_iter().min_by_key(|p| small.iter().map(|name| size(p, name)).collect::<Vec<_>>()))
        })
    }

    /// The first `limit` points in the lexicographic order of `vars`. An unbounded variable yields none.
    pub fn points(&self, vars: &[Name], limit: usize) -> Solved<Vec<Point>> {
        let Some((name, inner)) = vars.split_first() else {
            return Ok(if self.is_empty()? { Vec::new() } else { vec![Point::new()] });
        };
        let (var, mut points) = (Aff::var(name), Vec::new());
        let mut next = self.min(&var)?;
        while let Some(value) = next.filter(|_| points.len() < limit) {
            let slice = self.substitute(&|own| (own == name).then(|| value.into()));
            for mut point in slice.points(inner, limit - points.len())? {
                point.insert(*name, value);
                points.push(point);
            }
            next = self.clone().with(Constraint::gt(&var, value)).min(&var)?;
        }
        Ok(points)
    }

    /// The exact projection: where some value of `vars` satisfies this set.
    pub fn project_out(&self, vars: &[Name]) -> Solved<Set> {
        if !vars.iter().any(|var| self.mentions(var)) {
            return Ok(self.clone());
        }
        query(|| {
            let mut pieces = Vec::new();
            for piece in self.pieces() {
                if vars.iter().any(|var| piece.mentions(var)) {
                    pieces.extend(project::project(piece, vars)?);
                } else {
                    pieces.push(piece.clone());
                }
            }
            Ok(pieces.into_iter().collect())
        })
    }

    /// A simpler set that agrees with this one where `context` holds. Pieces are merged where they can be.
    pub fn gist(&self, context: &Basic) -> Solved<Set> {
        query(|| {
            let mut pieces: Vec<Basic> = Vec::new();
            for piece in self.pieces() {
                let mut piece = piece.gist(context)?;
                if piece.is_contradiction() {
                    continue;
                }
                let mut index = 0;
                while index < pieces.len() && pieces.len() <= MAX_PIECES_TO_MERGE {
                    if let Some(merged) = merge(&pieces[index], &piece, context)? {
                        pieces.remove(index);
                        (piece, index) = (merged, 0);
                    } else {
                        index += 1;
                    }
                }
                pieces.push(piece);
            }
            Ok(pieces.into_iter().collect())
        })
    }

    /// One conjunction that contains the set where `context` holds, made of the pieces' own
    /// constraints, each loosened by a constant if it must be.
    pub fn hull(&self, context: &Basic) -> Solved<Basic> {
        if let [only] = self.pieces.as_slice() {
            return Ok(only.clone());
        }
        query(|| {
            let pieces = self.inhabited(context)?;
            let within: Set = pieces.iter().map(|piece| piece.and(context)).collect();
            let mut hull = if pieces.is_empty() { Basic::contradiction() } else { Basic::default() };
            for constraint in pieces.iter().flat_map(Basic::constraints) {
                if hull.plainly_implies(constraint) || within.implies(constraint)? {
                    hull = hull.with(constraint.clone());
                    continue;
                }
                for half in constraint.inequalities() {
                    if let Some(least) = within.min(&half.aff)? {
                        hull = hull.with(Constraint::ge(half.aff, least.min(0)));
                    }
                }
            }
            hull.tidied().gist(&Basic::default())
        })
    }

    /// The least value of `aff`; `None` if it has no lower bound or the set is empty.
    pub fn min(&self, aff: &Aff) -> Solved<Option<i64>> {
        query(|| {
            let mut least = Minimum::Empty;
            for piece in self.pieces() {
                least = least.min(Problem::new(piece.constraints())?.minimum(aff)?);
            }
            Ok(if let Minimum::At(value) = least { Some(value) } else { None })
        })
    }

    pub fn max(&self, aff: &Aff) -> Solved<Option<i64>> {
        Ok(self.min(&-aff.clone())?.map(|least| -least))
    }
}

fn all<T>(items: &[T], test: impl Fn(&T) -> Solved<bool>) -> Solved<bool> {
    items.iter().map(test).find(|answer| *answer != Ok(true)).unwrap_or(Ok(true))
}

/// Adds to `rest` the parts of `piece` outside `removed`. Neither they nor `piece` are empty.
fn subtract_piece(mut piece: Basic, removed: &Basic, rest: &mut Vec<Basic>) -> Solved<()> {
    spend(piece.constraints().len())?;
    let needed = removed.gist(&piece)?;
    if needed.is_contradiction() {
        rest.push(piece);
        return Ok(());
    }
    for constraint in needed.constraints() {
        for failure in constraint.negations() {
            let part = piece.clone().with(failure).tidied();
            // The gist shows that each of its inequalities can fail, but not on which side an equation can.
            if !constraint.is_equality || !part.is_empty()? {
                rest.push(part);
            }
        }
        piece = piece.with(constraint.clone());
    }
    Ok(())
}

/// The union as one conjunction, if the constraints of each that hold on the other describe it.
fn merge(a: &Basic, b: &Basic, context: &Basic) -> Solved<Option<Basic>> {
    let mut shared = Basic::default();
    for (own, other) in [(a, b.and(context)), (b, a.and(context))] {
        for half in own.constraints().iter().flat_map(Constraint::inequalities) {
            if other.implies(&half)? {
                shared = shared.with(half);
            }
        }
    }
    let both = Set::of(vec![a.clone(), b.clone()]);
    let exact = Set::from(shared.and(context)).is_subset(&both)?;
    exact.then(|| shared.tidied().gist(context)).transpose()
}
