//! What the subscripts tell of the lengths of arguments, and the lengths of the sizes.

use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Basic, Constraint};
use base::sorting::Gathering;
use ir::kernel::{Expr, piecewise};

use super::NestBuilder;
use crate::import::nest::Construct;

/// Each affine case of each subscript along one axis, with what is known where it stands.
type Reach = Vec<(Aff, Basic)>;

impl NestBuilder {
    /// `flat` are the arrays that have been given rows.
    pub(super) fn settle_lengths(&mut self, body: &mut [Construct], flat: &[Name]) {
        // With whether any of its subscripts is not affine.
        let mut axes = BTreeMap::<(Name, usize), (Reach, bool)>::new();
        self.visit_block(body, &self.assumed, &mut |array, indices, known| {
            for (axis, index) in indices.iter().enumerate() {
                let (reach, is_unknown) = axes.entry((array, axis)).or_default();
                let cases = piecewise(index, &known.clone().into(), &|name| self.indices.contains_key(name));
                *is_unknown |= cases.is_none();
                for (case, index) in cases.into_iter().flatten() {
                    let pieces = case.pieces().iter().map(|piece| (index.clone(), known.and(piece)));
                    let new = Vec::from_iter(pieces.filter(|it| !reach.contains(it)));
                    reach.extend(new);
                }
            }
        });
        for ((array, axis), (reach, is_unknown)) in axes {
            let Some(at) = self.symbols.iter().position(|it| it.name == array) else { continue };
            match self.symbols[at].shape.as_ref().and_then(|shape| shape.get(axis)?.clone()) {
                Some(length) => {
                    length.to_aff().into_iter().for_each(|length| self.keep_within(&reach, &length))
                }
                None if axis == 0 && !is_unknown => {
                    // A script finds the length of any other array itself.
                    let is_plain = self.symbols[at].shape.as_ref().is_some_and(|it| it.len() == 1)
                        && !self.symbols[at].is_scratch(true);
                    let count = self
                        .count_of(&reach)
                        .filter(|(_, has_border)| flat.contains(&array) || is_plain && *has_border);
                    let count = count.map(|(count, _)| count);
                    self.symbols[at].shape.iter_mut().for_each(|shape| shape[0] = count.clone());
                }
                None => {}
            }
        }
    }

    /// A set in terms of the sizes alone, and of `kept`.
    fn in_sizes(&self, set: &Basic, kept: Option<Name>) -> Option<Basic> {
        let others = set.vars().into_iter().filter(|name| !self.is_parameter(name) && Some(*name) != kept);
        set.shadow(&Vec::from_iter(others)).ok()
    }

    /// The least length that holds these subscripts. A border that is left out at the start is added at the end too,
    /// and this says whether it was.
    fn count_of(&self, reach: &Reach) -> Option<(Expr, bool)> {
        let (row, mut ends, mut border) = (Name::new("row."), Vec::<Aff>::new(), i64::MAX);
        for (index, known) in reach {
            let bounds = self
                .in_sizes(&known.clone().with(Constraint::eq(Aff::var(row), index)), Some(row))?
                .bounds(&row);
            let end = bounds.upper.into_iter().min_by_key(|it| (it.terms().len(), it.constant()))? + 1;
            border = border.min(bounds.lower.iter().filter_map(Aff::as_constant).max().unwrap_or(0).max(0));
            match ends.iter_mut().find_map(|other| Some((end.offset_from(other)?, other))) {
                Some((beyond, other)) if beyond > 0 => *other = end,
                Some(_) => {}
                None => ends.push(end),
            }
        }
        let with_border = |end: Aff| Expr::from(&if end.constant() == -border { end + border } else { end });
        let has_border = border > 0 && ends.iter().any(|end| end.constant() == -border);
        Some((ends.into_iter().map(with_border).reduce(Expr::longer)?, has_border))
    }

    /// An array of a fixed length is all that bounds some sizes, as `a[100]` bounds the `n` that indexes it. Each
    /// assumption must leave the sizes their own values, so that a subscript which is just wrong is still reported.
    fn keep_within(&mut self, reach: &Reach, length: &Aff) {
        let named = |name: &Name| self.symbols.iter().find(|it| it.name == *name).and_then(|it| it.default);
        let defaults: BTreeMap<Name, i64> =
            self.indices.keys().filter_map(|name| Some((*name, named(name)?))).gather();
        if !length.vars().iter().all(|name| defaults.contains_key(name)) {
            return;
        }
        for (index, known) in reach {
            for outside in [Constraint::lt(index, 0), Constraint::ge(index, length)] {
                let strays = known.clone().with(outside);
                if strays.and(&self.assumed).is_empty() == Ok(true) {
                    continue;
                }
                let leaves_defaults = |assumed: &Basic| {
                    known
                        .and(assumed)
                        .substitute(&|name| defaults.get(name).copied().map(Aff::from))
                        .is_empty()
                        == Ok(false)
                };
                match self
                    .cause_of(&strays, known)
                    .map(|it| self.assumed.clone().with(it))
                    .filter(leaves_defaults)
                {
                    Some(assumed) => self.assumed = assumed,
                    None => self.doubts += 1,
                }
            }
        }
    }

    /// The one inequality on sizes that rules out `strays` among the iterations that are `known`.
    fn cause_of(&self, strays: &Basic, known: &Basic) -> Option<Constraint> {
        match self.in_sizes(strays, None)?.gist(&self.in_sizes(known, None)?).ok()?.constraints() {
            [only] if !only.is_equality => Some(Constraint::lt(&only.aff, 0)),
            _ => None,
        }
    }
}
