//! Naming a repeated expression as a rule.

use base::{Diagnostic, Name, Result, quoted};

use super::uses::{rename_in_indexof, rename_in_sub_arrays, rename_targets};
use crate::kernel::{BinaryOp, Expr, ExprKind, Kernel, Reduction, Rule};
use crate::notation::{Match, Named};
use crate::rewrite::sites::Sites;
use crate::step::names::{new_name, unused, within};
use crate::step::{Call, Declared, Names, Spanned, Transform};

parameters! {
    pub struct ExtractSubst {
        kernel: Kernel,
        subst_name: Named,
        template: Spanned<Expr>,
        parameters: Names = Names::default(),
        within: Option<Match> = None,
    }
}

impl Declared for ExtractSubst {
    const NAME: &str = "lp.extract_subst";
    const HELP: &str = "Makes a rule of an expression, and uses it wherever the expression occurs. Each of \
        `parameters` stands for any subexpression in `template`. The rule can then be given to `precompute`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = x[i + 1]*x[i + 1] - x[i]*x[i]")
knl = lp.extract_subst(knl, "sq", "x[k]*x[k]", parameters="k")
"#;
}

impl Transform for ExtractSubst {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let name = unused(&kernel, &self.subst_name)?;
        let is_taken = |name: &Name| kernel.has_name(name) || self.parameters.contains(name);
        let template = Schema::new(self.template.with_constants(&is_taken), self.parameters.distinct()?)?;
        let ids = within(&kernel, &self.within)?;
        let fixed: Vec<Name> = kernel
            .free_names(&template.expr)
            .into_iter()
            .filter(|it| !template.parameters.contains(it))
            .collect();

        // An assignment's target is no use of a value, and nor is what `indexof` takes or a sub-array.
        let rename_unread = |kernel: &mut Kernel, old: &str, new: &str| {
            rename_targets(kernel, old, new);
            rename_in_indexof(kernel, old, new);
            rename_in_sub_arrays(kernel, old, new);
        };
        let array = template.expr.variable().cloned();
        array.iter().for_each(|array| rename_unread(&mut kernel, array, "unread."));
        let mut body = None;
        Sites { ids: &ids, test: &|expr| template.fit(expr).is_some() }.rewrite(
            &mut kernel,
            &fixed,
            &mut |site| {
                Ok(match template.fit(site) {
                    Some((own, args)) if *body.get_or_insert_with(|| own.clone()) == own => {
                        Expr::call(&name, args)
                    }
                    _ => site.clone(),
                })
            },
        )?;
        array.iter().for_each(|array| rename_unread(&mut kernel, "unread.", array));

        let body = body.ok_or_else(|| {
            Diagnostic::error(self.template.span, "no expression has this form")
                .hint("list the names that stand for any index or value in `parameters`")
        })?;
        kernel.rules.push(Rule { name, parameters: template.parameters, body, span: self.template.span });
        Ok(kernel)
    }
}

struct Schema {
    expr: Expr,
    parameters: Vec<Name>,
}

type Bindings = Vec<Option<Expr>>;

impl Schema {
    fn new(expr: Expr, listed: &[Named]) -> Result<Schema> {
        if let Some(idle) = listed.iter().find(|it| !expr.any(&|node| node.as_var() == Some(&it.name))) {
            return Err(Diagnostic::error(idle.span, format!("the template does not use `{}`", idle.name)));
        }
        let parameters: Vec<Name> = listed.iter().map(|named| named.name).collect();
        if expr.as_var().is_some_and(|name| parameters.contains(name)) {
            return Err(Diagnostic::error(
                expr.span,
                "a template that is only a parameter would match everything",
            ));
        }
        Ok(Schema { expr, parameters })
    }

    /// The rule's body and the arguments with which it equals `expr`.
    fn fit(&self, expr: &Expr) -> Option<(Expr, Vec<Expr>)> {
        let mut bindings = vec![None; self.parameters.len()];
        let body = self.unify(&self.expr, expr, &mut bindings)?;
        Some((body, bindings.into_iter().collect::<Option<_>>()?))
    }

    /// `pattern`, with the domains of the reductions that it matches.
    fn unify(&self, pattern: &Expr, expr: &Expr, bindings: &mut Bindings) -> Option<Expr> {
        if let Some(at) = pattern.as_var().and_then(|name| self.parameters.iter().position(|it| it == name)) {
            let bound = bindings[at].get_or_insert_with(|| expr.clone());
            return (bound == expr).then(|| pattern.clone());
        }
        match (pattern.kind(), expr.kind()) {
            // A size that has been fixed is a number that keeps its type.
            _ if pattern.as_int().is_some() && expr.untyped() == *pattern => Some(expr.clone()),
            (ExprKind::Reduce(wanted), ExprKind::Reduce(found))
                if (wanted.op, &wanted.inames) == (found.op, &found.inames) =>
            {
                let args = self.unify_all(&pattern.children(), &expr.children(), bindings)?;
                let escapes = |bound: &Expr| {
                    bound.any(&|node| node.as_var().is_some_and(|it| found.inames.contains(it)))
                };
                let kind = ExprKind::Reduce(Reduction { args, ..found.clone() });
                (!bindings.iter().flatten().any(escapes)).then(|| Expr::new(kind, pattern.span))
            }
            _ if hollow(pattern) == hollow(expr) => {
                let (patterns, mut children) = (pattern.children(), expr.children());
                let mut parts = self.unify_all(&patterns, &children, bindings);
                if parts.is_none()
                    && matches!(expr.kind(), ExprKind::Binary(BinaryOp::Add | BinaryOp::Mul, ..))
                {
                    children.reverse();
                    parts = self.unify_all(&patterns, &children, bindings);
                }
                let mut parts = parts?.into_iter();
                Some(pattern.map(&mut |child| parts.next().unwrap_or_else(|| child.clone())))
            }
            _ => None,
        }
    }

    /// Changes `bindings` only if it succeeds.
    fn unify_all(&self, patterns: &[&Expr], exprs: &[&Expr], bindings: &mut Bindings) -> Option<Vec<Expr>> {
        let mut trial = bindings.clone();
        let parts = patterns.iter().zip(exprs).map(|(pattern, expr)| self.unify(pattern, expr, &mut trial));
        let parts = parts.collect::<Option<Vec<_>>>().filter(|_| patterns.len() == exprs.len())?;
        *bindings = trial;
        Some(parts)
    }
}

/// The node with all its children alike.
fn hollow(expr: &Expr) -> Expr {
    expr.map(&mut |_| Expr::int(0))
}

parameters! {
    pub struct ReductionArgToSubstRule {
        kernel: Kernel,
        inames: Names,
        insn_match: Option<Match> = None,
        subst_rule_name: Option<Named> = None,
    }
}

impl Declared for ReductionArgToSubstRule {
    const NAME: &str = "lp.reduction_arg_to_subst_rule";
    const HELP: &str = "Makes a rule of the term of the reduction over `inames`, so that `precompute` can \
        compute the terms ahead, or in parallel. For `i` the rule is `red_i_arg`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < 16}", "total[0] = sum(i, x[i]*x[i])")
knl = lp.reduction_arg_to_subst_rule(knl, "i")
knl = lp.precompute(knl, "red_i_arg", "i")
"#;
}

impl Transform for ReductionArgToSubstRule {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let inames = self.inames.inames(&kernel)?;
        let ids = within(&kernel, &self.insn_match)?;
        let stem = new_name(&kernel, &self.subst_rule_name, &format!("red_{}_arg", inames.join("_")))?;
        let is_chosen = |expr: &Expr| match expr.kind() {
            ExprKind::Reduce(it) => {
                it.inames.len() == inames.len() && inames.iter().all(|iname| it.inames.contains(iname))
            }
            _ => false,
        };
        let sites = Sites { ids: &ids, test: &is_chosen };
        sites.expand(&mut kernel)?;

        let (before, mut rules) = (kernel.clone(), Vec::<Rule>::new());
        for id in ids.chunks(1) {
            Sites { ids: id, ..sites }.rewrite(&mut kernel, &[], &mut |site| {
                Ok(site.map(&mut |term| {
                    let name = Name::fresh(&stem, |name| {
                        before.is_taken(name) || rules.iter().any(|rule| rule.name == *name)
                    });
                    rules.push(Rule {
                        name,
                        parameters: inames.clone(),
                        body: term.clone(),
                        span: call.span,
                    });
                    Expr::call(&name, inames.iter().map(Expr::var).collect()).at(term.span)
                }))
            })?;
        }
        if rules.is_empty() {
            return Err(Diagnostic::error(
                self.inames.span,
                format!("no reduction runs over just {}", quoted(&inames)),
            ));
        }
        kernel.rules.extend(rules);
        Ok(kernel)
    }
}
