//! `copy` with other statements, rules or domains, and the statements that a script reads from a kernel to give to it.

use base::sets::Set;
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result};

use super::copy::redeclared;
use super::make_kernel::source;
use crate::kernel::{Action, Expr, ExprKind, Kernel, Origin, Rule, Statement, Variable};
use crate::notation::{Named, Text};
use crate::step::{
    Assigned, Assignees, Assignment, Assumptions, BarrierInstruction, Call, CallInstruction, DataItem,
    Declared, Declarer, Dict, InstructionId, InstructionItem, InstructionKeywords, KernelData,
    KernelKeywords, Names, NoOpInstruction, Nonempty, Spanned, SubstitutionRule, Transform,
};

parameters! {
    pub struct Restate {
        kernel: Kernel,
        *,
        name: Option<Named> = None,
        domains: Option<Vec<Text>> = None,
        instructions: Option<Vec<InstructionItem>> = None,
        substitutions: Option<Dict<Text, InstructionItem>> = None,
        args: Option<Vec<Declarer>> = None,
        temporary_variables: Option<Dict<Text, Declarer>> = None,
        assumptions: Option<Assumptions> = None,
        loop_priority: Option<Vec<Names>> = None,
        iname_slab_increments: Option<Dict<Named, (u32, u32)>> = None,
    }
}

impl Declared for Restate {
    const NAME: &str = "copy";
    const HELP: &str = "Makes the kernel anew from the parts that are given and its own others.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["b[i] = 2*a[i] {id=b}", "c[i] = 3*a[i] {id=c}"])
knl = knl.copy(instructions=[knl.id_to_insn["b"].copy(depends_on={"c"}), knl.id_to_insn["c"]])"#;
}

impl Transform for Restate {
    const TIDIES: bool = true;

    fn transform(&self, before: Kernel, call: &mut Call) -> Result<Kernel> {
        let declarers = self.declarers(&before);
        let mut kernel = self.build(&before, &declarers, call)?;
        for declarer in &declarers {
            for declaration in declarer.declarations()? {
                let name = declaration.variable.name;
                let is_alike = |(old, new): (&Variable, &Variable)| {
                    old.is_value() == new.is_value()
                        && old.axes.iter().map(|it| &it.length).eq(new.axes.iter().map(|it| &it.length))
                };
                if before.variable(&name).zip(kernel.variable(&name)).is_some_and(is_alike)
                    && let Some(variable) = kernel.variable_mut(&name)
                {
                    let is_atomic = variable.atomic;
                    *variable = redeclared(&before, declarer, &declaration)?;
                    variable.atomic |= is_atomic;
                }
            }
        }
        for at in 0..kernel.statements.len() {
            self.relate(&mut kernel, at, &before, call);
        }
        self.keep_loops(&mut kernel, &before);
        kernel.assumptions = kernel.assumptions.and(&before.assumptions);
        kernel.inserts_global_barriers = before.inserts_global_barriers;
        (kernel.uses_subgroups, kernel.turns) = (before.uses_subgroups, before.turns);
        Ok(Kernel { callees: before.callees, is_function: before.is_function, span: before.span, ..kernel })
    }
}

impl Restate {
    fn declarers(&self, before: &Kernel) -> Vec<Declarer> {
        let own = |are_temporaries: bool| {
            let variables =
                before.variables.iter().filter(move |it| it.temporary().is_some() == are_temporaries);
            variables.map(|variable| Declarer::of(before, variable)).collect()
        };
        let temporaries =
            self.temporary_variables.as_ref().map(|it| it.0.iter().map(|it| it.1.clone()).collect());
        [self.args.clone().unwrap_or_else(|| own(false)), temporaries.unwrap_or_else(|| own(true))].concat()
    }

    /// The kernel as `make_kernel` gives it.
    fn build(&self, before: &Kernel, declarers: &[Declarer], call: &mut Call) -> Result<Kernel> {
        let domains = match &self.domains {
            Some(domains) => domains.clone(),
            None => before.domains()?.iter().map(|domain| Text::synthetic(domain, call.span)).collect(),
        };
        let own = || before.statements.iter().map(InstructionItem::of).collect();
        let mut items: Vec<InstructionItem> = self.instructions.clone().unwrap_or_else(own);
        if self.substitutions.is_none() {
            items.extend(before.rules.iter().map(InstructionItem::of_rule));
        }
        let data = KernelData(declarers.iter().cloned().map(DataItem::Declared).collect());
        let mut source = source(&domains, &items, &data)?;
        let mut unfixed = before.clone();
        unfixed.forget_fixed_sizes()?;
        source.assumptions = unfixed.assumptions;
        // The statements' domains no longer say what the assumptions imply.
        if let Some(given) = &self.assumptions
            && !Set::from(given.conjunction()?).is_subset(&source.assumptions.clone().into())?
        {
            let message =
                format!("assumptions can only be added to, and these drop some of {}", source.assumptions);
            return Err(Diagnostic::error(given.span, message));
        }
        let keywords = KernelKeywords {
            name: self.name,
            assumptions: self.assumptions.clone(),
            substitutions: self.substitutions.clone(),
            loop_priority: self.loop_priority.clone(),
            iname_slab_increments: self.iname_slab_increments.clone(),
            ..KernelKeywords::new()
        };
        keywords.build(source, &before.name, call)
    }

    /// Gives a statement what no record holds of the one that had its id, as far as that is still true.
    fn relate(&self, kernel: &mut Kernel, at: usize, before: &Kernel, call: &Call) {
        let new = &mut kernel.statements[at];
        let old = before.statement(&new.id);
        new.span = new.span.or(old.map_or(call.span, |old| old.span));
        let has_same_loops = |old: &&Statement| {
            old.inames.len() == new.inames.len() && old.inames.iter().all(|it| new.inames.contains(it))
        };
        match old.filter(has_same_loops) {
            Some(old) => {
                (new.inames, new.origin) = (old.inames.clone(), old.origin.clone());
                let spelt =
                    |it: &Statement| (it.is_atomic(), Vec::from_iter(it.exprs().map(Expr::to_string)));
                if self.domains.is_none()
                    && self.substitutions.is_none()
                    && new.value().is_some()
                    && spelt(old) == spelt(new)
                {
                    (new.action, new.predicates) = (old.action.clone(), old.predicates.clone());
                    (new.domain, new.role) = (old.domain.clone(), old.role);
                    return;
                }
            }
            None => {
                let root = old.map_or_else(|| before.fresh_id(&new.id), |old| old.origin.root);
                new.origin = Origin::new(root, &new.inames);
            }
        }
        // What an edited statement writes is no longer known to be a reduction's, whose terms may be reordered.
        let written: Vec<Name> = new.targets().iter().filter_map(Expr::variable).copied().collect();
        for variable in kernel.variables.iter_mut().filter(|it| written.contains(&it.name)) {
            if let Some(temporary) = variable.temporary_mut() {
                (temporary.accumulator, temporary.is_scan) = (None, false);
            }
        }
    }

    /// Keeps the order, tags and nesting of the inames that are left.
    fn keep_loops(&self, kernel: &mut Kernel, before: &Kernel) {
        kernel.inames.order_by_key(|iname| before.inames.place(&iname.name).unwrap_or(usize::MAX));
        for iname in &mut kernel.inames {
            let Some(old) = before.iname(&iname.name) else { continue };
            (iname.tag, iname.span) = (old.tag, old.span);
            if self.iname_slab_increments.is_none() {
                iname.slabs = old.slabs;
            }
        }
        kernel.nestings.splice(0..0, before.nestings.iter().cloned());
        if self.loop_priority.is_none() {
            kernel.priorities = before.priorities.clone();
        }
        for nest in kernel.nestings.iter_mut().chain(kernel.priorities.iter_mut().map(|it| &mut it.inames)) {
            nest.retain(|iname| kernel.inames.named(iname).is_some());
        }
    }
}

impl InstructionItem {
    /// The call that states a statement as it now is, with nothing left to infer.
    pub fn of(statement: &Statement) -> Self {
        let text = |id: &Name| Text::from(id.as_str());
        let keywords = InstructionKeywords {
            id: Some(InstructionId::Exact(statement.id.into())),
            depends_on_is_final: Some(true),
            no_sync_with: Some(
                statement.no_sync_with.iter().map(|id| vec![text(id), "any".into()]).collect(),
            ),
            within_inames_is_final: Some(true),
            within_inames: Some(statement.inames.clone().into()),
            priority: Some(statement.priority),
            predicates: Some(statement.predicates.clone()),
            tags: Some(statement.tags.clone().into()),
            ..InstructionKeywords::new()
        };
        let depends_on = Some(statement.depends_on.iter().map(text).collect());
        match statement.action.clone() {
            Action::Assign { targets, value, atomic } if targets.len() == 1 && !passes_arrays(statement) => {
                let plain = Assignment::new(Assignees(targets), Assigned(value));
                Self::Assignment(placed(Assignment {
                    keywords,
                    depends_on,
                    atomicity: Nonempty(atomic),
                    ..plain
                }))
            }
            Action::Assign { targets, value, .. } => Self::Call(placed(CallInstruction {
                keywords,
                depends_on,
                ..CallInstruction::new(Assignees(targets), value)
            })),
            Action::Barrier(synchronization_kind) => {
                Self::Barrier(placed(BarrierInstruction { keywords, depends_on, synchronization_kind }))
            }
            Action::Nop => Self::NoOp(placed(NoOpInstruction { keywords, depends_on })),
        }
    }

    pub fn of_rule(rule: &Rule) -> Self {
        Self::Rule(placed(SubstitutionRule::new(rule.name, rule.parameters.clone(), rule.body.clone())))
    }
}

fn passes_arrays(statement: &Statement) -> bool {
    statement.exprs().any(|expr| expr.any(&|node| matches!(node.kind(), ExprKind::SubArray { .. })))
}

/// The step that takes a record gives it a place.
fn placed<T>(record: T) -> Box<Spanned<T>> {
    Box::new(record.into())
}
