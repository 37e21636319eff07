//! Trading storage for recomputation.

use base::sets::Aff;
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};

use super::uses::{RuleUse, Staged, StagedKind};
use crate::kernel::{Expr, ExprKind, Kernel, Rule, Statement};
use crate::notation::{Match, Named};
use crate::rewrite::inline::passing::calls_kernel;
use crate::step::create::with_inferred_types;
use crate::step::loops::drop_unused_inames;
use crate::step::names::within;
use crate::step::statements::remove_statement;
use crate::step::{Call, Declared, Intent, Names, Transform};
use crate::typed;

parameters! {
    pub struct AssignmentToSubst {
        kernel: Kernel,
        lhs_name: Named,
        extra_arguments: Names = Names::default(),
        within: Option<Match> = None,
        force_retain_argument: bool = false,
    }
}

impl Declared for AssignmentToSubst {
    const NAME: &str = "lp.assignment_to_subst";
    const HELP: &str = "Turns the assignment to a variable into a rule, so that each use computes the \
        value afresh, in the type that the variable had. For `t[i]` the rule is `t_subst(i_0)`; the inames \
        `extra_arguments` become further parameters. The assignment and the variable are dropped once \
        nothing reads them. If that drops an output, the step becomes the baseline.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel(["{[k]: 0 <= k <= n}", "{[i]: 0 <= i < n}"],
                     ["<> sq[k] = x[k]*x[k]", "y[i] = sq[i + 1] - sq[i]"])
knl = lp.assignment_to_subst(knl, "sq")
"#;
}

impl Transform for AssignmentToSubst {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let named = self.lhs_name;
        let is_argument = kernel.find_variable(&named.name, named.span)?.temporary().is_none();
        let extra = self.extra_arguments.inames(&kernel)?;
        let ids = within(&kernel, &self.within)?;
        let source =
            Staged { name: named.name, tags: Vec::new(), kind: StagedKind::Reads, ids, span: named.span };
        source.expose(&mut kernel)?;

        let uses = source.uses(&kernel)?;
        let mut typed = with_inferred_types(kernel.clone(), false, &mut Vec::new())?;
        let definitions =
            uses.iter().map(|it| definition(&kernel, &source, it).cloned()).collect::<Result<Vec<_>>>()?;
        let mut rules: Vec<(Name, Name)> = Vec::new();
        // A definition may use an earlier value of the variable, so its rule is made once that use is replaced.
        let mut order: Vec<(&RuleUse, &Statement)> = uses.iter().zip(&definitions).collect();
        order.order_by_key(|(_, it)| {
            definitions.iter().filter(|other| kernel.depends_on(it, &other.id)).count()
        });
        for (used, definition) in order {
            let definition = kernel.statement(&definition.id).unwrap_or(definition).clone();
            let name = match rules.iter().find(|(id, _)| *id == definition.id) {
                Some((_, name)) => *name,
                None => {
                    typed.rules = kernel.rules.clone();
                    let value = stored_value(&typed, &definition)?;
                    let rule = rule_of(&kernel, &source, &definition, value, &extra)?;
                    rules.push((definition.id, rule.name));
                    kernel.rules.push(rule.clone());
                    rule.name
                }
            };
            let indices = used.indices.iter().map(|index| kernel.as_iname(index.clone()));
            let replacement = Expr::call(&name, indices.chain(extra.iter().map(Expr::var)).collect());
            check_scope(&kernel, &replacement, used, source.span)?;
            let user = std::slice::from_ref(&used.statement);
            source.redirect(&mut kernel, user, &[], &|indices| {
                (indices == used.indices).then(|| replacement.clone())
            })?;
            for statement in kernel.statements.iter_mut().filter(|statement| statement.id == used.statement) {
                definition.depends_on.iter().for_each(|id| statement.depend_on(id));
            }
        }

        if !kernel.statements.iter().any(|statement| kernel.reads(statement).contains(&source.name)) {
            rules.iter().for_each(|(id, _)| remove_statement(&mut kernel, id));
            let emptied: Vec<&Name> = definitions.iter().flat_map(|definition| &definition.inames).collect();
            drop_unused_inames(&mut kernel, &|iname| emptied.contains(&iname))?;
            let is_written = kernel.statements.iter().any(|statement| statement.writes(&source.name));
            if !(is_written || (is_argument && self.force_retain_argument)) {
                kernel.variables.retain(|variable| variable.name != source.name);
            }
            if is_argument {
                call.intends(Intent::Defines);
            }
        }
        Ok(kernel)
    }
}

/// The last assignment before a use that may write what it reads.
fn definition<'a>(kernel: &'a Kernel, source: &Staged, used: &RuleUse) -> Result<&'a Statement> {
    let refuse = |reason: &str| {
        let message = format!("this cannot become a rule: {reason} `{}`", source.name);
        Diagnostic::error(source.span, message).label(used.span, "for this use")
    };
    let user = kernel.statement(&used.statement).ok_or_else(|| refuse("nothing uses"))?;
    let may_define = |writer: &&Statement| {
        let mut written =
            writer.targets().iter().filter_map(Expr::as_element).filter(|(name, _)| **name == source.name);
        let apart = |(a, b): (&Expr, &Expr)| a.as_int().zip(b.as_int()).is_some_and(|(a, b)| a != b);
        written.any(|(_, indices)| !indices.iter().zip(&used.indices).any(apart))
            && kernel.depends_on(user, &writer.id)
    };
    let earlier: Vec<&Statement> = kernel.statements.iter().filter(may_define).collect();
    let is_last = |writer: &&&Statement| !earlier.iter().any(|other| kernel.depends_on(other, &writer.id));
    match earlier.iter().filter(is_last).collect::<Vec<_>>()[..] {
        [] => Err(refuse("no earlier statement assigns")),
        [only] if calls_kernel(kernel, only) => Err(refuse("a call of a kernel assigns")),
        [only] if only.targets().len() > 1 => Err(refuse("a statement with several results assigns")),
        [only] if !only.predicates.iter().all(|it| user.predicates.contains(it)) => {
            Err(refuse("a condition decides whether a statement assigns"))
        }
        [only]
            if only.inames.iter().any(|it| !used.inames.contains(it))
                && kernel.reads(only).contains(&source.name) =>
        {
            Err(refuse("a loop accumulates into"))
        }
        [only] => Ok(only),
        _ => Err(refuse("several unordered statements assign")),
    }
}

/// What a statement assigns, with the conversion that the store makes.
fn stored_value(kernel: &Kernel, definition: &Statement) -> Result<Expr> {
    let target = definition.targets().first().and_then(|target| kernel.variable(target.variable()?));
    let (Some(target), Some(value)) = (target, definition.value()) else {
        return Err(Diagnostic::internal("a definition assigns nothing"));
    };
    match &target.dtype {
        Some(dtype) => typed::as_stored(kernel, value, dtype),
        None if value.variable().is_some() => Ok(value.clone()),
        None => Ok(value.clone().inferred()),
    }
}

/// `body` as a rule, with a parameter for each index of the definition's target and for each iname of
/// `extra`.
fn rule_of(
    kernel: &Kernel,
    source: &Staged,
    definition: &Statement,
    mut body: Expr,
    extra: &[Name],
) -> Result<Rule> {
    let written =
        definition.targets().iter().filter_map(Expr::as_element).flat_map(|(_, indices)| indices.to_vec());
    let mut indices: Vec<Expr> = written.chain(extra.iter().map(Expr::var)).collect();
    let mut parameters: Vec<Name> = Vec::new();
    for at in 0..indices.len() {
        let index = indices[at].to_aff().ok_or_else(|| {
            Diagnostic::error(source.span, "a rule needs an assignment with affine subscripts")
                .label(indices[at].span, "this is not")
        })?;
        let iname = definition.inames.iter().rev().find(|iname| index.coefficient(iname).abs() == 1);
        let taken = |name: &Name| kernel.is_taken(name) || parameters.iter().any(|other| other == name);
        let parameter = Name::fresh(iname.map_or("index", Name::as_str), taken);
        if let Some(iname) = iname {
            let value = Aff::var(iname) + (Aff::var(parameter) - &index) * index.coefficient(iname);
            let value = kernel.as_iname(Expr::from(&value));
            let with = &|name: &Name| (name == iname).then(|| value.clone());
            let hides = |rule: &Rule| {
                !rule.parameters.contains(iname) && kernel.free_names(&rule.body).contains(iname)
            };
            body = kernel.expand_chosen_rules(&body, &|rule, _| hides(rule))?.substitute(with)?;
            indices = indices.iter().map(|index| index.substitute(with)).collect::<Result<_>>()?;
        }
        parameters.push(parameter);
    }
    // Only subscripts are simplified, since arithmetic in a value may wrap.
    let simplified =
        &mut |index: &Expr| if kernel.is_int32_formula(index) { index.simplified() } else { index.clone() };
    let body =
        body.rewrite(&mut |node| matches!(node.kind(), ExprKind::Index { .. }).then(|| node.map(simplified)));
    Ok(Rule {
        name: kernel.fresh_name(&format!("{}_subst", source.name)),
        parameters,
        body,
        span: definition.span,
    })
}

fn check_scope(kernel: &Kernel, replacement: &Expr, used: &RuleUse, span: Span) -> Result<()> {
    let mut reduced = Vec::new();
    kernel.expand_rules(replacement)?.walk(&mut |part| {
        if let ExprKind::Reduce(reduction) = part.kind() {
            reduced.extend_from_slice(&reduction.inames);
        }
    });
    if let Some(iname) = reduced.iter().find(|iname| used.inames.contains(iname)) {
        let message = format!("the assigned value reduces over `{iname}`, which is a loop around a use too");
        return Err(Diagnostic::error(span, message)
            .label(used.span, "this use")
            .hint("give the reduction a loop of its own with `lp.duplicate_inames`"));
    }
    let names = kernel.free_names(replacement);
    match names.iter().find(|name| kernel.iname(name).is_some() && !used.inames.contains(name)) {
        Some(iname) => Err(Diagnostic::error(
            span,
            format!("the assigned value depends on `{iname}`, which is no loop around a use"),
        )
        .label(used.span, "this use")),
        None => Ok(()),
    }
}
