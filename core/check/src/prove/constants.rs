//! Values that are constant in a scope, although their terms do not say so: a size that has been fixed, the
//! counter of a peeled iteration, or a temporary that holds a literal.

use base::sets::{Aff, Set, Solved};
use ir::typed::{self, Term, TermKind};

use super::value::{Scope, Shape, Value};
use super::{Doubts, Prover};

impl<'a> Prover<'_, 'a> {
    pub(super) fn by_constants(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let Some(x) = self.constant(a, scope)? else { return Ok(None) };
        Ok(self.constant(b, scope)?.filter(|y| is_same(&x, y)).map(|_| Vec::new()))
    }

    pub(super) fn constant(&mut self, value: &Value<'a>, scope: &Scope<'a>) -> Solved<Option<Term>> {
        let term = match &value.shape {
            Shape::Term(term) if value.load().is_none() => term,
            Shape::Input(place) if place.path.is_empty() => return self.table_entry(value, scope),
            Shape::Input(_) | Shape::Unwritten => return Ok(None),
            Shape::Term(_) | Shape::Stored(_) => return self.stored_constant(value, scope),
        };
        if let (TermKind::Var(_), Some(aff), Some(scalar)) =
            (term.kind(), self.linear(value), term.dtype.as_scalar())
        {
            return Ok(only_value(&scope.set, &aff)?.map(|it| Term::whole(it.into(), scalar, term.span)));
        }
        let mut operands = Vec::new();
        for operand in term.children() {
            let Some(constant) = self.constant(&value.with(operand), scope)? else { return Ok(None) };
            operands.push(constant);
        }
        let mut operands = operands.into_iter();
        let worked = term.map(&mut |operand| operands.next().unwrap_or_else(|| operand.clone()));
        Ok(Some(worked.simpler().unwrap_or(worked)).filter(|it| it.as_number().is_some()))
    }

    fn stored_constant(&mut self, value: &Value<'a>, scope: &Scope<'a>) -> Solved<Option<Term>> {
        let mut found: Option<Term> = None;
        for (source, scope) in self.opened(value, scope)? {
            if source.load().is_some() || source.is_stored() {
                return Ok(None);
            }
            match self.constant(&source, &scope)? {
                Some(own) if found.as_ref().is_none_or(|it| is_same(it, &own)) => found = Some(own),
                _ => return Ok(None),
            }
        }
        Ok(found)
    }

    fn table_entry(&self, input: &Value<'a>, scope: &Scope<'a>) -> Solved<Option<Term>> {
        let (kernel, access) = (self.model(input.side).kernel(), input.at.access);
        let Some(table) = kernel.variable(&access.variable).filter(|it| it.table().is_some()) else {
            return Ok(None);
        };
        let position =
            table.axes.iter().zip(&access.indices).try_fold(Aff::from(0), |position, (axis, index)| {
                Some(position * axis.length.as_ref()?.as_int()? + input.at.aff(index.as_ref()?))
            });
        let position = position.map(|it| only_value(&scope.set, &it)).transpose()?.flatten();
        let literal = position.and_then(|at| table.table()?.get(usize::try_from(at).ok()?));
        Ok(literal.and_then(|it| typed::term_of(kernel, it, &input.dtype).ok()))
    }
}

fn only_value(set: &Set, aff: &Aff) -> Solved<Option<i64>> {
    let Some(greatest) = set.max(aff)? else { return Ok(None) };
    Ok(set.min(aff)?.filter(|least| *least == greatest))
}

fn is_same(a: &Term, b: &Term) -> bool {
    match (a.kind(), b.kind()) {
        (TermKind::Float(x), TermKind::Float(y)) => x.to_bits() == y.to_bits(),
        _ => a == b,
    }
}
