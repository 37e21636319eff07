//! C's declarations and their initialisers.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::expr::{CPlace, hidden_array};
use super::parse::{CPair, CSyntax, Rule, part, parts, within};
use super::survey::spelling;
use super::{CReader, Meaning};
use crate::import::builder::{Life, SymbolId};

impl CReader<'_> {
    /// Takes a declaration or a parameter.
    pub(super) fn declaration(&mut self, pair: &CPair, life: Life) -> Result<()> {
        let dtype = self.type_of(pair)?;
        let qualifiers: Vec<&str> =
            parts(&part(pair, Rule::type_name)?, Rule::qualifier).map(|it| it.as_str()).collect();
        let persists =
            life == Life::Local && qualifiers.contains(&"static") && !qualifiers.contains(&"const");
        for declarator in parts(pair, Rule::declarator) {
            let (name, lengths) = name_and_lengths(&declarator)?;
            match parts(&declarator, Rule::expr).chain(parts(&declarator, Rule::list)).next() {
                Some(_) if persists => {
                    let message = "this variable is initialised only once, so it depends on the calls before";
                    return Err(Diagnostic::error(self.span(&declarator), message)
                        .hint("make it `const`, or a parameter"));
                }
                Some(value) if value.as_rule() == Rule::expr && !lengths.is_empty() => {
                    let place = self.pointed_at(&declarator, dtype, value)?;
                    self.bind(&name, Meaning::Pointer(place));
                }
                value => self.variable(&declarator, life, dtype, value)?,
            }
        }
        Ok(())
    }

    /// Where a pointer is set to. It must point at elements of their own type, in a place that data do not move.
    fn pointed_at(&mut self, declarator: &CPair, dtype: Option<Scalar>, value: CPair) -> Result<CPlace> {
        let place = self.pointer(&CSyntax::of(value))?;
        let is_plain = parts(declarator, Rule::pointer).count() == 1
            && parts(declarator, Rule::dimension).next().is_none();
        let is_alike = self.builder.dtype(place.id).zip(dtype).is_none_or(|(own, named)| own == named);
        let is_fixed = place.indices.iter().all(|index| self.builder.is_index(index));
        if is_plain && is_alike && is_fixed { Ok(place) } else { Err(hidden_array(self.span(declarator))) }
    }

    fn variable(
        &mut self,
        declarator: &CPair,
        life: Life,
        dtype: Option<Scalar>,
        value: Option<CPair>,
    ) -> Result<()> {
        let ((name, lengths), span) = (name_and_lengths(declarator)?, self.span(declarator));
        let shape = lengths.into_iter().map(|length| length.map(|length| self.index(length)).transpose());
        let mut shape = shape.collect::<Result<Vec<_>>>()?;
        if let (Some(first @ None), Some(list)) = (shape.first_mut(), &value) {
            *first = Some(Expr::int(list.clone().into_inner().len() as u64));
        }
        let id = self.declare(&name, life, dtype, shape.clone(), value.is_some());
        self.bind(&name, Meaning::Variable(id));
        if let Some(value) = value {
            match value.as_rule() {
                Rule::list => self.fill(id, &shape, &value)?,
                _ => self.expr(value).and_then(|value| self.write(&scalar(id), value, span))?,
            }
            self.builder.end_initialiser(id);
        } else if life == Life::Parameter && shape.is_empty() && self.survey.assigned.contains(name.as_str())
        {
            // The caller does not see what the function assigns to a parameter.
            let (value, copy) =
                (self.read(&scalar(id), span)?, self.declare(&name, Life::Local, dtype, shape, true));
            self.bind(&name, Meaning::Variable(copy));
            self.write(&scalar(copy), value, span)?;
        }
        Ok(())
    }

    /// A type that the C leaves open is taken from the other source, or from what the name is used for.
    pub(super) fn declare(
        &mut self,
        name: &CPair,
        life: Life,
        dtype: Option<Scalar>,
        shape: Vec<Option<Expr>>,
        has_value: bool,
    ) -> SymbolId {
        let spelt = spelling(name);
        let usage = self.survey.integers.get(&spelt).copied();
        let given = self.types.iter().find(|(other, _)| *other == *spelt && life != Life::Local);
        let dtype = dtype.or(given.map(|(_, dtype)| *dtype)).or(usage.map(|_| Scalar::I32));
        let id = self.builder.declare(&spelt, life, dtype, shape, self.span(name));
        let is_assigned = has_value || life == Life::Local || self.survey.assigned.contains(&spelt);
        self.builder.foresee(id, usage, life == Life::Parameter || !is_assigned);
        id
    }

    /// Gives an array the values of a list in braces, and zeros where that leaves any out.
    fn fill(&mut self, id: SymbolId, shape: &[Option<Expr>], list: &CPair) -> Result<()> {
        let span = self.span(list);
        let lengths: Option<Vec<i64>> =
            shape.iter().map(|it| it.as_ref()?.as_int().filter(|it| *it > 0)).collect();
        let mut elements = Vec::new();
        let Some(lengths) = lengths.filter(|lengths| lay_out(list, lengths, &[], &mut elements).is_some())
        else {
            return Err(Diagnostic::error(span, "this list does not fit its array")
                .hint("give the array constant lengths, and the list braces for every row or for none"));
        };
        let values = elements.into_iter().map(|(indices, value)| Ok((indices, self.expr(value)?)));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        if lengths.iter().try_fold(1, |count: i64, length| count.checked_mul(*length))
            != Some(values.len() as i64)
        {
            self.clear(&mut scalar(id), &lengths, span)?;
            values.retain(|(_, value)| value.expr.as_int() != Some(0));
        }
        values.into_iter().try_for_each(|(indices, value)| self.write(&CPlace { id, indices }, value, span))
    }

    /// Sets to zero all of an array that lies under the indices of `row`.
    fn clear(&mut self, row: &mut CPlace, lengths: &[i64], span: Span) -> Result<()> {
        let Some((length, inner)) = lengths.split_first() else {
            return self.builder.store(row.id, row.indices.clone(), Expr::int(0), None, span);
        };
        let mut open = self.builder.open_loop("at", &Expr::int(0), 1)?;
        let test = Expr::binary(BinaryOp::Lt, open.value.clone(), Expr::int(*length));
        self.builder.limit_loop(&mut open, &test)?;
        row.indices.push(open.value.clone());
        self.clear(row, inner, span)?;
        self.builder.close_loop(open, span).map(drop)
    }
}

pub fn scalar(id: SymbolId) -> CPlace {
    CPlace { id, indices: Vec::new() }
}

/// Pairs each value in `list` with the indices of its element, which start with `outer`.
fn lay_out<'t>(
    list: &CPair<'t>,
    lengths: &[i64],
    outer: &[Expr],
    elements: &mut Vec<(Vec<Expr>, CPair<'t>)>,
) -> Option<()> {
    let is_flat = within(list, Rule::list).count() == 1;
    for (at, item) in (0..).zip(list.clone().into_inner()) {
        let (mut indices, mut rest) = (outer.to_vec(), at);
        for length in lengths.get(..if is_flat { lengths.len() } else { 1 })?.iter().rev() {
            indices.insert(outer.len(), Expr::int(rest % length));
            rest /= length;
        }
        match item.as_rule() {
            _ if rest > 0 => return None,
            Rule::list => lay_out(&item, &lengths[1..], &indices, elements)?,
            _ if is_flat => elements.push((indices, item)),
            _ => return None,
        }
    }
    Some(())
}

/// A pointer or an empty pair of brackets is an axis with no length.
fn name_and_lengths<'t>(declarator: &CPair<'t>) -> Result<(CPair<'t>, Vec<Option<CPair<'t>>>)> {
    let lengths = |pair: &CPair<'t>| parts(pair, Rule::dimension).map(|axis| parts(&axis, Rule::expr).next());
    if let Some(array) = parts(declarator, Rule::polybench).next() {
        // The macro lists the largest sizes first, then the actual ones.
        let sizes: Vec<CPair> = parts(&array, Rule::expr).collect();
        return Ok((part(&array, Rule::name)?, sizes[sizes.len() / 2..].iter().cloned().map(Some).collect()));
    }
    if let Ok(rows) = &part(declarator, Rule::rows) {
        return Ok((part(rows, Rule::name)?, [None].into_iter().chain(lengths(rows)).collect()));
    }
    let pointers = parts(declarator, Rule::pointer).map(|_| None);
    Ok((part(declarator, Rule::name)?, lengths(declarator).chain(pointers).collect()))
}
