//! Inferring shapes from subscripts.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use base::sets::{Aff, Basic, Constraint, Set};
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result};
use rustc_hash::FxHashMap;

use super::Source;
use super::declaration::Shape;
use crate::kernel::{Expr, ExprKind, Kernel, Reduction, Statement, Variable, piecewise};

/// The subscripts of a use of an array, and the iterations of the loops around it.
type Use = (Vec<Expr>, Set);

/// Gives lengths to the axes that lack them, and makes every temporary start at index 0.
pub(super) fn infer(kernel: &mut Kernel, source: &Source) -> Result<()> {
    let mut uses = BTreeMap::new();
    for statement in &kernel.statements {
        for expr in statement.exprs() {
            collect(&kernel.expand_rules(expr)?, &statement.domain, &mut uses);
        }
    }
    let (writers, mut ranges) = (super::inames::writers(kernel), KnownRanges::default());
    for at in 0..kernel.variables.len() {
        let mut variable = kernel.variables[at].clone();
        let declaration =
            source.declarations.iter().find(|declaration| declaration.variable.name == variable.name);
        let mut bases = declaration.and_then(|declaration| declaration.base_indices.clone());
        if bases.as_ref().is_some_and(|bases| bases.len() != variable.axes.len()) {
            return Err(Diagnostic::error(variable.span, "`base_indices` needs one index for each axis"));
        }
        let is_written = writers.contains_key(&variable.name);
        let is_inferred = match declaration.map(|declaration| &declaration.shape) {
            None | Some(Shape::Inferred) => true,
            // A plain input with no shape may be as long as the caller likes.
            Some(Shape::Omitted) => is_written || variable.axes.len() > 1,
            Some(Shape::Unknown | Shape::Given(_)) => false,
        };
        if let Some(uses) = uses.get(&variable.name).filter(|_| is_inferred) {
            bases = Some(infer_lengths(kernel, &mut variable, uses, bases, is_written, &mut ranges)?);
        }
        if variable.temporary().is_some() && variable.axes.iter().any(|axis| axis.length.is_none()) {
            return Err(Diagnostic::error(
                variable.span,
                format!("the shape of `{}` does not follow from its subscripts", variable.name),
            )
            .hint("declare it with `lp.TemporaryVariable(…, shape=…)`"));
        }
        rebase(kernel, &variable.name, &bases.unwrap_or_default());
        kernel.variables[at] = variable;
    }
    Ok(())
}

/// Conditions are left out, as loopy leaves them out: `a[i + 1] if i + 1 < n else 0` gives `n + 1` elements.
fn collect(expr: &Expr, domain: &Set, uses: &mut BTreeMap<Name, Vec<Use>>) {
    match expr.kind() {
        ExprKind::Reduce(Reduction { domain: inner, .. }) | ExprKind::SubArray { domain: inner, .. } => {
            let domain = domain.and(inner);
            return expr.children().into_iter().for_each(|child| collect(child, &domain, uses));
        }
        ExprKind::Index { array, indices, .. } => {
            uses.entry(*array).or_default().push((indices.clone(), domain.clone()))
        }
        _ => {}
    }
    expr.children().into_iter().for_each(|child| collect(child, domain, uses));
}

/// Returns the base indices: the given ones, else the lowest subscripts of a temporary.
fn infer_lengths(
    kernel: &Kernel,
    variable: &mut Variable,
    uses: &[Use],
    given: Option<Vec<Expr>>,
    is_written: bool,
    ranges: &mut KnownRanges,
) -> Result<Vec<Expr>> {
    let is_temporary = variable.temporary().is_some();
    let mut bases = Vec::new();
    for (at, axis) in variable.axes.iter_mut().enumerate() {
        let mut subscripts = Vec::new();
        let mut is_affine = true;
        for (indices, domain) in uses {
            let Some(index) = indices.get(at) else { continue };
            // An input under a subscript such as `i % n` takes its length from the data.
            let cases = (is_written || index.to_aff().is_some())
                .then(|| piecewise(index, domain, &|name| kernel.is_index(name) || domain.mentions(name)));
            match cases.flatten() {
                Some(cases) => {
                    subscripts.extend(cases.into_iter().map(|(case, aff)| (domain.and(&case), aff)))
                }
                None => is_affine = false,
            }
        }
        let extent = if is_affine || is_temporary && !subscripts.is_empty() {
            cover(kernel, &subscripts, is_temporary && given.is_none(), ranges)?
        } else {
            None
        };
        let base = given
            .as_ref()
            .map(|given| given[at].clone())
            .or(extent.as_ref().map(|extent| extent.first.clone()));
        let base = base.unwrap_or_else(|| Expr::int(0));
        let length =
            |end: Expr| if base.as_int() == Some(0) { end } else { (end - base.clone()).simplified() };
        axis.length = extent.map(|extent| length(extent.end));
        bases.push(base);
    }
    Ok(bases)
}

/// The subscripts along one axis, as formulas of the value arguments.
pub struct Cover {
    pub first: Expr,
    /// One past the last.
    pub end: Expr,
}

/// The range that the subscripts cover on their domains, where those are not empty. It starts at 0 unless
/// `find_first`. `None` if it is unbounded.
pub fn extent(kernel: &Kernel, subscripts: &[(Set, Aff)], find_first: bool) -> Result<Option<Cover>> {
    cover(kernel, subscripts, find_first, &mut KnownRanges::default())
}

/// The range of each subscript so far on its piece of a domain, unless that is empty. Most arrays repeat another's.
type KnownRanges = FxHashMap<(Basic, Aff), Option<Range>>;

fn cover(
    kernel: &Kernel,
    subscripts: &[(Set, Aff)],
    find_first: bool,
    known: &mut KnownRanges,
) -> Result<Option<Cover>> {
    let Some(lasts) = maxima(kernel, subscripts, known)? else { return Ok(None) };
    let end = lasts
        .into_iter()
        .map(|last| Expr::from(&(last + 1)))
        .reduce(|a, b| Expr::call("maximum", vec![a, b]));
    let mut first = None;
    if find_first {
        let negated: Vec<(Set, Aff)> =
            subscripts.iter().map(|(domain, aff)| (domain.clone(), -aff.clone())).collect();
        let firsts = maxima(kernel, &negated, known)?.into_iter().flatten().map(|last| Expr::from(&-last));
        first = firsts.reduce(|a, b| Expr::call("minimum", vec![a, b]));
    }
    Ok(Some(Cover { first: first.unwrap_or_else(|| Expr::int(0)), end: end.unwrap_or_else(|| Expr::int(0)) }))
}

/// A few formulas whose maximum bounds all the subscripts; one, if one will do.
fn maxima(kernel: &Kernel, subscripts: &[(Set, Aff)], known: &mut KnownRanges) -> Result<Option<Vec<Aff>>> {
    let mut ranges: Vec<Range> = Vec::new();
    for (piece, aff) in outermost(subscripts) {
        let range = match known.entry((piece.clone(), aff.clone())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let range = Range::new(kernel, piece, aff)?;
                entry.insert((!range.values.and(&kernel.assumptions).is_empty()?).then_some(range))
            }
        };
        ranges.extend(range.clone().filter(|range| !ranges.contains(range)));
    }
    if ranges.iter().any(|range| range.upper.is_empty()) {
        return Ok(None);
    }
    if let [Range { upper, .. }] = ranges.as_slice()
        && upper.len() == 1
    {
        return Ok(Some(upper.clone()));
    }
    // A bound that holds of every use is best. Failing that, one that holds whenever no loop is empty will do.
    let mut context = kernel.assumptions.clone();
    for _ in 0..2 {
        if let Some(bound) = tightest(&ranges, &context)? {
            return Ok(Some(vec![bound]));
        }
        for range in &ranges {
            let narrower = context.and(&range.values.shadow(&[subscript()])?);
            if !narrower.is_empty()? {
                context = narrower;
            }
        }
    }
    let mut bounds: Vec<Aff> = Vec::new();
    for bound in ranges.iter().filter_map(|range| range.upper.first()) {
        let is_below =
            |low: &Aff, high: &Aff| kernel.assumptions.implies(&Constraint::le(low, high)) == Ok(true);
        if !bounds.iter().any(|other| is_below(bound, other)) {
            bounds.retain(|other| !is_below(other, bound));
            bounds.push(bound.clone());
        }
    }
    Ok(Some(bounds))
}

/// The subscripts piece by piece, without those that lie a constant below another, as most of a stencil's do.
fn outermost(subscripts: &[(Set, Aff)]) -> Vec<(&Basic, &Aff)> {
    let mut kept: Vec<(&Basic, &Aff)> = Vec::new();
    for (piece, aff) in
        subscripts.iter().flat_map(|(domain, aff)| domain.pieces().iter().map(move |piece| (piece, aff)))
    {
        match kept.iter_mut().find(|(other, like)| like.terms() == aff.terms() && *other == piece) {
            Some((_, like)) if like.constant() < aff.constant() => *like = aff,
            Some(_) => {}
            None => kept.push((piece, aff)),
        }
    }
    kept
}

/// The lowest of the ranges' own bounds that bounds them all. A constant wins a tie.
fn tightest(ranges: &[Range], context: &Basic) -> Result<Option<Aff>> {
    let mut candidates: Vec<&Aff> = ranges.iter().flat_map(|range| &range.upper).collect();
    candidates.order_by_key(|&bound| (bound.as_constant().is_none(), bound));
    candidates.dedup();
    let values: Set = ranges.iter().map(|range| range.values.and(context)).collect();
    let mut best: Option<&Aff> = None;
    for bound in candidates {
        let is_lower = best.map_or(Ok(true), |best| values.implies(&Constraint::le(bound, best)))?;
        if is_lower && values.implies(&Constraint::le(Aff::var(subscript()), bound))? {
            best = Some(bound);
        }
    }
    Ok(best.cloned())
}

/// The variable that stands for a subscript's value.
fn subscript() -> Name {
    Name::new("subscript.")
}

/// The values of one subscript, as a condition on the value arguments.
#[derive(Clone, PartialEq)]
struct Range {
    values: Basic,
    upper: Vec<Aff>,
}

impl Range {
    fn new(kernel: &Kernel, domain: &Basic, aff: &Aff) -> Result<Self> {
        let x = subscript();
        let graph = domain.clone().with(Constraint::eq(Aff::var(x), aff));
        let mut loops = graph.vars();
        loops.retain(|name| *name != x && !kernel.variable(name).is_some_and(Variable::is_value));
        let values = graph.shadow(&loops)?;
        let mut upper = values.bounds(&x).upper;
        for (multiple, modulus) in values.constraints().iter().filter_map(Constraint::as_congruence) {
            let sign = multiple.coefficient(&x);
            if sign.abs() == 1 {
                let excess = |bound: &Aff| {
                    (multiple.substitute(&|name| (*name == x).then(|| bound.clone())) * sign).modulo(modulus)
                };
                upper = upper.iter().map(|bound| bound.clone() - excess(bound)).collect();
            }
        }
        if aff.terms().iter().any(|(atom, _)| matches!(atom, base::sets::Atom::Floor(..))) || upper.is_empty()
        {
            upper.extend(Set::from(domain.and(&kernel.assumptions)).max(aff)?.map(Aff::from));
        }
        Ok(Self { values, upper })
    }
}

/// Subtracts `bases` in every subscript of `name`.
fn rebase(kernel: &mut Kernel, name: &Name, bases: &[Expr]) {
    if bases.iter().all(|base| base.as_int() == Some(0)) {
        return;
    }
    let shifted = |(index, base): (&Expr, &Expr)| match base.as_int() {
        Some(0) => index.clone(),
        _ => (index.clone() - base.clone()).at(index.span).simplified(),
    };
    let bodies = kernel.rules.iter_mut().map(|rule| &mut rule.body);
    for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut).chain(bodies) {
        *expr = expr.rewrite(&mut |node| match node.kind() {
            ExprKind::Index { array, tag, indices } if array == name => {
                let indices = indices.iter().zip(bases).map(shifted).collect();
                Some(ExprKind::Index { array: *array, tag: *tag, indices }.into())
            }
            _ => None,
        });
    }
}
