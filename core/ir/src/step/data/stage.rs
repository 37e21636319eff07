//! Filling a temporary with part of a table ahead of its uses, for `add_prefetch` and `precompute` alike.

use base::sets::Set;
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span, quoted};

use super::footprint::{Footprint, in_bounds};
use super::pattern::{Pattern, covers};
use super::placement::Consumers;
use super::uses::{RuleUse, Staged, StagedKind};
use crate::kernel::{
    Action, BarrierKind, BinaryOp, Dtype, Expr, ExprKind, Iname, Kernel, Role, Space, Statement, Tag,
    Temporary, Variable,
};
use crate::notation::Named;
use crate::rewrite::auto_axes::assign_known_axes;
use crate::step::Call;
use crate::step::names::new_name;

pub struct Staging {
    pub source: Staged,
    pub sweep: Vec<Name>,
    /// The footprint, if the script spells it out. Uses outside it stay as they are.
    pub patterns: Vec<Vec<Expr>>,
    pub outer: Option<Vec<Name>>,
    /// The table's axes, in the order in which the temporary has them.
    pub axes: Vec<StorageAxis>,
    pub temporary: Name,
    pub space: Option<Space>,
    pub dtype: Option<Dtype>,
    pub id: Name,
    pub bounding_box: bool,
}

pub struct StorageAxis {
    /// Which axis of the table it is.
    pub axis: usize,
    /// The iname that fills it. One that the kernel has already is shared if `shared`, and else renumbered.
    pub iname: Name,
    pub shared: bool,
    pub tag: Tag,
}

impl Staging {
    pub fn apply(&self, kernel: &mut Kernel, call: &mut Call) -> Result<()> {
        if !self.patterns.is_empty() {
            self.source.expose(kernel)?;
        }
        let (served, reaching, sweep) = self.uses(kernel)?;
        let consumers = Consumers { kernel, source: &self.source, uses: &reaching, sweep: &sweep };
        if let Some(iname) = self.outer.iter().flatten().find(|iname| sweep.contains(iname)) {
            return Err(Diagnostic::error(
                call.span,
                format!("`{iname}` cannot be both swept and an outer iname"),
            ));
        }
        let footprint = Footprint::of(&consumers, self.outer.as_deref())?;
        let depends_on = consumers.predecessors(&footprint.placement.read);
        self.note_added_loops(call, &footprint.placement.outer);

        let (inames, order) = self.add_inames(kernel, &footprint, call.span)?;
        let arranged = |items: Vec<Expr>| order.iter().map(|&at| items[at].clone()).collect::<Vec<_>>();
        let target =
            Expr::element(self.temporary, arranged(inames.iter().map(Expr::var).collect())).at(call.span);
        let value = self.source.value(kernel, &typed_as_used(kernel, footprint.indices(&inames), &served))?;
        let loops =
            footprint.placement.outer.iter().chain(order.iter().map(|&at| &inames[at])).cloned().collect();
        let domain = footprint.domain(kernel, &inames)?;
        let action = Action::assign(target, value);
        let mut fill = Statement {
            depends_on,
            ..Statement::new(self.id, action, loops, domain, Role::Staging, call.span)
        };
        footprint.round_up(kernel, &mut fill, &inames, self.bounding_box)?;
        self.keep_in_bounds(kernel, &mut fill, &served)?;

        let stored = |indices: &[Expr]| Expr::element(self.temporary, arranged(footprint.position(indices)));
        self.redirect(kernel, &served, &footprint.placement.outer, &stored)?;
        let names = order.iter().map(|&at| inames[at]).collect();
        self.declare(kernel, arranged(footprint.lengths()), names, call.span)?;
        insert_before_uses(kernel, fill, &served);
        if self.space == Some(Space::Global) && footprint.placement.outer.is_empty() {
            // The filling gets a launch of its own, so that it can be spread over work-groups.
            let (id, action) =
                (kernel.fresh_id(&format!("{}_barrier", self.id)), Action::Barrier(BarrierKind::Global));
            let mut barrier =
                Statement::new(id, action, Vec::new(), Set::universe(), Role::Staging, call.span);
            barrier.depend_on(&self.id);
            insert_before_uses(kernel, barrier, &served);
        }
        assign_known_axes(kernel)
    }

    /// The uses that the temporary serves, the uses that mark out its footprint, and all that is swept.
    fn uses(&self, kernel: &Kernel) -> Result<(Vec<RuleUse>, Vec<RuleUse>, Vec<Name>)> {
        let uses = self.source.uses(kernel)?;
        if self.patterns.is_empty() {
            return Ok((uses.clone(), uses, self.sweep.clone()));
        }
        let patterns =
            self.patterns.iter().map(|indices| Pattern::new(kernel, &self.source, indices, &self.sweep));
        let patterns: Vec<Pattern> = patterns.collect::<Result<_>>()?;
        let covered: Vec<bool> = uses.iter().map(|it| covers(&patterns, it)).collect::<Result<_>>()?;
        // Uses that are spelt alike in one statement are replaced together or not at all.
        let all_alike_covered = |it: &&RuleUse| {
            let alike = |other: &RuleUse| other.statement == it.statement && other.indices == it.indices;
            uses.iter().zip(&covered).all(|(other, covered)| *covered || !alike(other))
        };
        let served: Vec<RuleUse> = uses.iter().filter(all_alike_covered).cloned().collect();
        if served.is_empty() {
            let message = format!("no use of `{}` lies within this footprint", self.source.name);
            return Err(Diagnostic::error(self.source.span, message));
        }
        let reaching =
            served.iter().flat_map(|it| patterns.iter().filter_map(|pattern| pattern.beside(it))).collect();
        let sweep =
            self.sweep.iter().chain(patterns.iter().flat_map(|pattern| &pattern.swept)).cloned().collect();
        Ok((served, reaching, sweep))
    }

    fn note_added_loops(&self, call: &mut Call, outer: &[Name]) {
        let added: Vec<&Name> =
            outer.iter().filter(|it| self.outer.as_ref().is_some_and(|asked| !asked.contains(it))).collect();
        if !added.is_empty() {
            let message = format!("`{}` also runs inside {}, on which it depends", self.id, quoted(added));
            call.report(Diagnostic::note(call.span, message));
        }
    }

    /// An iname for each stored axis of the footprint, and the order of those axes in the temporary.
    fn add_inames(
        &self,
        kernel: &mut Kernel,
        footprint: &Footprint,
        span: Span,
    ) -> Result<(Vec<Name>, Vec<usize>)> {
        let (mut inames, mut ranks) = (Vec::new(), Vec::new());
        for (axis, _) in footprint.stored() {
            let Some((rank, storage)) =
                self.axes.iter().enumerate().find(|(_, storage)| storage.axis == axis)
            else {
                let message = format!(
                    "axis {axis} of `{}` varies over the sweep, so `storage_axes` must list it",
                    self.source.name
                );
                return Err(Diagnostic::error(self.source.span, message));
            };
            let taken = |name: &Name| kernel.is_taken(name) || self.temporary == *name;
            let name = if storage.shared { storage.iname } else { Name::fresh(&storage.iname, taken) };
            if footprint.placement.outer.contains(&name) {
                return Err(Diagnostic::error(
                    span,
                    format!("`{name}` is a loop around `{}`, so it cannot also fill an axis", self.id),
                ));
            }
            if kernel.iname(&name).is_none() {
                kernel.inames.push(Iname::new(name, storage.tag, span));
            }
            inames.push(name);
            ranks.push(rank);
        }
        let mut order: Vec<usize> = (0..inames.len()).collect();
        order.order_by_key(|&at| ranks[at]);
        Ok((inames, order))
    }

    /// A condition on data, or a footprint that the script gives, may reach past the ends of an array.
    fn keep_in_bounds(&self, kernel: &Kernel, fill: &mut Statement, served: &[RuleUse]) -> Result<()> {
        let conditional = |it: &RuleUse| kernel.statement(&it.statement).is_some_and(is_conditional);
        if matches!(self.source.kind, StagedKind::Reads)
            && (!self.patterns.is_empty() || !kernel.rules.is_empty() || served.iter().any(conditional))
            && let Some(in_bounds) = in_bounds(kernel, fill)?
        {
            fill.domain = fill.domain.and(&in_bounds.into()).gist(&kernel.assumptions)?;
        }
        Ok(())
    }

    fn redirect(
        &self,
        kernel: &mut Kernel,
        served: &[RuleUse],
        outer: &[Name],
        stored: &dyn Fn(&[Expr]) -> Expr,
    ) -> Result<()> {
        if self.patterns.is_empty() {
            return self.source.redirect(kernel, &self.source.ids, outer, &|indices| Some(stored(indices)));
        }
        served.iter().try_for_each(|it| {
            let ids = std::slice::from_ref(&it.statement);
            self.source
                .redirect(kernel, ids, outer, &|indices| (indices == it.indices).then(|| stored(indices)))
        })
    }

    /// Adds the temporary, or makes sure that the one of that name is large enough.
    fn declare(&self, kernel: &mut Kernel, lengths: Vec<Expr>, names: Vec<Name>, span: Span) -> Result<()> {
        let Some(existing) = kernel.variable_mut(&self.temporary) else {
            let temporary = Temporary { space: self.space, ..Temporary::default() };
            let mut new = Variable::new_temporary(self.temporary, lengths, temporary, span);
            new.dtype = self.dtype.clone();
            new.axes.iter_mut().zip(names).for_each(|(axis, name)| axis.name = Some(name));
            kernel.variables.push(new);
            return Ok(());
        };
        if existing.axes.len() != lengths.len() {
            let message = format!(
                "`{}` has {} axes, but this needs {}",
                existing.name,
                existing.axes.len(),
                lengths.len()
            );
            return Err(Diagnostic::error(span, message).label(existing.span, "it is made here"));
        }
        for (axis, needed) in existing.axes.iter_mut().zip(lengths) {
            axis.length = axis.length.take().into_iter().chain([needed]).reduce(Expr::longer);
        }
        if let Some(temporary) = existing.temporary_mut() {
            temporary.space = self.space.or(temporary.space);
        }
        Ok(())
    }
}

/// Where the uses give an int32, so do `indices`, whatever the types of the sizes that bound the footprint.
fn typed_as_used(kernel: &Kernel, indices: Vec<Expr>, uses: &[RuleUse]) -> Vec<Expr> {
    let is_int32 = |axis: usize| uses.iter().all(|it| kernel.is_int32_formula(&it.indices[axis]));
    let typed = |(axis, index): (usize, Expr)| match is_int32(axis) && !kernel.is_int32_formula(&index) {
        true => kernel.as_iname(index),
        false => index,
    };
    indices.into_iter().enumerate().map(typed).collect()
}

fn is_conditional(statement: &Statement) -> bool {
    let branches = |expr: &Expr| {
        matches!(expr.kind(), ExprKind::If { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..))
    };
    !statement.predicates.is_empty() || statement.exprs().any(|expr| expr.any(&branches))
}

/// Puts `fill` just before the first of the statements with `uses`, which all come to depend on it.
pub fn insert_before_uses(kernel: &mut Kernel, fill: Statement, uses: &[RuleUse]) {
    let is_consumer = |statement: &Statement| uses.iter().any(|it| it.statement == statement.id);
    for statement in kernel.statements.iter_mut().filter(|statement| is_consumer(statement)) {
        statement.depend_on(&fill.id);
    }
    let place = kernel.statements.iter().position(is_consumer).unwrap_or(0);
    kernel.statements.insert(place, fill);
}

/// The temporary that `temporary_name` names, new or not, or else a new name made from `default`.
pub fn temporary_name(kernel: &Kernel, given: &Option<Named>, default: &str) -> Result<Name> {
    match given {
        Some(named) if kernel.variable(&named.name).is_some_and(|it| it.temporary().is_some()) => {
            Ok(named.name)
        }
        _ => new_name(kernel, given, default),
    }
}

/// The unused id that an optional argument gives, or else one made from `default`.
pub fn statement_id(kernel: &Kernel, given: &Option<Named>, default: &str) -> Result<Name> {
    let Some(Named { name, span }) = *given else { return Ok(kernel.fresh_id(default)) };
    if kernel.fresh_id(&name) != name {
        return Err(Diagnostic::error(span, format!("a statement already has the id `{name}`")));
    }
    Ok(name)
}
