//! The types of the temporaries that steps make.
//!
//! Such a temporary holds a value that was computed in place, so it takes the type which that value had
//! there. That may not be the type that loopy's rules infer: a sum of two bytes is an int32 until it is
//! stored, and a literal follows what stands beside it. A step cannot say, since types may be given after it.

use std::collections::{BTreeMap, BTreeSet};

use base::sets::Set;
use base::sorting::Gathering;
use base::{Name, Result};

use super::{Term, term_of, types_of};
use crate::kernel::{Dtype, Expr, ExprKind, Kernel, Origin, ReduceOp, Reduction, Role, Statement, Variable};
use crate::notation::tuple_items;

/// An accumulator, or a temporary that only staging statements write.
pub struct Holder {
    pub name: Name,
    /// What stood in its place, with rules expanded.
    pub values: Vec<Expr>,
}

/// The holders whose types are open, each after those that it is computed from.
pub fn open_holders(kernel: &Kernel) -> Result<Vec<Holder>> {
    let (mut holders, mut written) = (Vec::<Holder>::new(), BTreeSet::new());
    for statement in &kernel.statements {
        let open =
            statement.targets().iter().enumerate().filter_map(|(at, it)| Some((at, open(kernel, it)?)));
        for (at, temporary) in open {
            let (name, Some(value)) = (temporary.name, statement.value()) else { continue };
            let known = holders.iter_mut().find(|holder| holder.name == name);
            match (temporary.temporary().and_then(|it| it.accumulator), statement.role, known) {
                (Some(op), Role::Accumulate | Role::Combine, None) => {
                    // An index or a flag has the type of its terms, as a minimum does.
                    let (op, value) = (if at == 0 { op } else { ReduceOp::Min }, kernel.expand_rules(value)?);
                    let reduction =
                        tuple_items(&value).get(at).and_then(|update| reduction_of(name, op, update));
                    holders.extend(reduction.map(|reduction| Holder { name, values: vec![reduction] }));
                }
                (Some(_), ..) => {}
                (_, Role::Staging, Some(holder)) => holder.values.push(kernel.expand_rules(value)?),
                (_, Role::Staging, None) => {
                    holders.push(Holder { name, values: vec![kernel.expand_rules(value)?] })
                }
                _ => drop(written.insert(name)),
            }
        }
    }
    holders.retain(|holder| !written.contains(&holder.name));
    Ok(holders)
}

fn open<'k>(kernel: &'k Kernel, target: &Expr) -> Option<&'k Variable> {
    kernel.variable(target.variable()?).filter(|it| it.temporary().is_some() && it.dtype.is_none())
}

/// A reduction that has the type of `accumulator`, if `update` takes a term into that.
fn reduction_of(accumulator: Name, op: ReduceOp, update: &Expr) -> Option<Expr> {
    let operands: [&Expr; 2] = match update.kind() {
        ExprKind::If { then, otherwise, .. } => [then, otherwise],
        ExprKind::Binary(..) | ExprKind::Call { .. } => update.children().try_into().ok()?,
        _ => return None,
    };
    let args = vec![operands.into_iter().find(|operand| operand.variable() != Some(&accumulator))?.clone()];
    let (domain, origin) = (Set::universe(), Origin::new(accumulator, &[]));
    Some(
        ExprKind::Reduce(Reduction { op, inames: Vec::new(), domain, args, simultaneous: false, origin })
            .into(),
    )
}

/// Gives a buffer, which the script's own statements write, the type of the array that it is loaded from.
pub fn type_buffers(kernel: &mut Kernel, holders: &[Holder]) {
    for at in 0..kernel.statements.len() {
        let load = &kernel.statements[at];
        if let (Role::Staging, [target]) = (load.role, load.targets())
            && let Some(buffer) = open(kernel, target).map(|buffer| buffer.name)
            && holders.iter().all(|holder| holder.name != buffer)
            && let Some((array, _)) = load.value().and_then(Expr::as_element)
        {
            let dtype = kernel.variable(array).and_then(|array| array.dtype.clone());
            kernel.variable_mut(&buffer).into_iter().for_each(|buffer| buffer.dtype = dtype.clone());
        }
    }
}

/// Replaces the inferred types of the holders by the computed ones. Every variable has a type.
pub fn retype(kernel: &mut Kernel, holders: &[Holder]) -> Result<()> {
    let mut readers: BTreeMap<Name, Vec<usize>> = holders.iter().map(|it| (it.name, Vec::new())).gather();
    for (at, statement) in kernel.statements.iter().enumerate().filter(|_| !holders.is_empty()) {
        for name in kernel.reads(statement) {
            readers.entry(name).and_modify(|readers| readers.push(at));
        }
    }
    // What stands beside a holder may be another, so all get a likely type before any is tried in its places.
    for (is_tried, holder) in
        [false, true].into_iter().flat_map(|is_tried| holders.iter().map(move |it| (is_tried, it)))
    {
        let uses = Uses { kernel, readers: &readers };
        let mut types = Vec::new();
        for value in &holder.values {
            let Some(likely) = uses.likely_type(holder.name, value)? else { continue };
            types.push(if is_tried { uses.fitting_type(holder.name, value, likely)? } else { likely });
        }
        let widest = types.into_iter().reduce(|a, b| match (a.element(), b.element()) {
            (Some(own), Some(other)) => a.with_element(own.promote(other)),
            _ => a,
        });
        if let (Some(variable), Some(dtype)) = (kernel.variable_mut(&holder.name), widest) {
            variable.dtype = Some(dtype);
        }
    }
    Ok(())
}

struct Uses<'k> {
    kernel: &'k Kernel,
    /// The places of the statements that read each holder.
    readers: &'k BTreeMap<Name, Vec<usize>>,
}

impl<'k> Uses<'k> {
    fn readers(&self, holder: &Name) -> impl Iterator<Item = &'k Statement> {
        self.readers.get(holder).into_iter().flatten().map(|&at| &self.kernel.statements[at])
    }

    /// The type of the first variable, other than a holder, to which the values of these statements go.
    fn destination(&self, statements: impl Iterator<Item = &'k Statement>) -> Option<&'k Dtype> {
        let (mut pending, mut seen, mut next) = (Vec::from_iter(statements), BTreeSet::new(), 0);
        while let Some(statement) = pending.get(next) {
            match statement.targets().first().and_then(Expr::variable) {
                Some(name) if !self.readers.contains_key(name) => {
                    return self.kernel.variable(name)?.dtype.as_ref();
                }
                Some(name) if seen.insert(name) => pending.extend(self.readers(name)),
                _ => {}
            }
            next += 1;
        }
        None
    }

    fn likely_type(&self, holder: Name, value: &Expr) -> Result<Option<Dtype>> {
        let types = types_of(self.kernel, value, self.destination(self.readers(&holder)))?;
        Ok(types.and_then(|types| types.into_iter().next()))
    }

    /// The precision in which the holder gives its readers the terms that they would have with `value` in its
    /// place.
    fn fitting_type(&self, holder: Name, value: &Expr, likely: Dtype) -> Result<Dtype> {
        let is_computed = value.variable().is_none() && !matches!(value.kind(), ExprKind::Reduce(_));
        let Some(scalar) = likely.element().filter(|scalar| is_computed && scalar.real().is_float()) else {
            return Ok(likely);
        };
        let other = likely.with_element(scalar.with_precision(scalar.is_single()));
        let wanted = self.terms(holder, value)?;
        let fits = |dtype: &Dtype| {
            self.terms(holder, &value.clone().cast(dtype.clone())).is_ok_and(|it| it == wanted)
        };
        Ok(if !fits(&likely) && fits(&other) { other } else { likely })
    }

    /// What the holder's readers compute with `value` in its place.
    fn terms(&self, holder: Name, value: &Expr) -> Result<Vec<Option<Term>>> {
        let mut terms = Vec::new();
        for reader in self.readers(&holder) {
            let target = self.destination([reader].into_iter()).unwrap_or(&Dtype::BOOL);
            let conditions = reader.predicates.iter().map(|predicate| (predicate, &Dtype::BOOL));
            for (expr, dtype) in conditions.chain(reader.value().map(|value| (value, target))) {
                let in_place = &mut |node: &Expr| (node.as_element()?.0 == &holder).then(|| value.clone());
                self.add_terms(&self.kernel.expand_rules(expr)?.rewrite(in_place), dtype, target, &mut terms);
            }
        }
        Ok(terms)
    }

    /// The term of a reduction says nothing of its operand, which is computed for the accumulator.
    fn add_terms(&self, expr: &Expr, dtype: &Dtype, target: &Dtype, terms: &mut Vec<Option<Term>>) {
        terms.push(term_of(self.kernel, expr, dtype).ok());
        expr.walk(&mut |node| {
            if let ExprKind::Reduce(Reduction { args, .. }) = node.kind()
                && let Ok(Some(types)) = types_of(self.kernel, node, Some(target))
            {
                terms.extend(
                    args.iter().zip(&types).map(|(arg, dtype)| term_of(self.kernel, arg, dtype).ok()),
                );
            }
        });
    }
}
