//! Finding and expanding substitution rules.

use base::{Diagnostic, Name, Result};

use crate::kernel::Kernel;
use crate::notation::{Match, Text, glob};
use crate::rewrite::sites::calls_any;
use crate::step::names::within;
use crate::step::{Call, Datum, Declared, Query, Spanned, Transform};

parameters! {
    pub struct ExpandSubst {
        kernel: Kernel,
        within: Option<Match> = None,
    }
}

impl Declared for ExpandSubst {
    const NAME: &str = "lp.expand_subst";
    const HELP: &str = "Replaces the uses of rules by their bodies, in the statements that `within` \
        matches. Rules that nothing uses any more are dropped.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i) + 1"])
knl = lp.expand_subst(knl)
"#;
}

impl Transform for ExpandSubst {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let ids = within(&kernel, &self.within)?;
        let before = kernel.clone();
        for statement in kernel.statements.iter_mut().filter(|statement| ids.contains(&statement.id)) {
            for expr in statement.exprs_mut() {
                *expr = before.expand_rules(expr)?;
            }
        }
        // A rule may lose its last use when another is dropped.
        while let Some(at) = kernel.rules.iter().position(|rule| !is_used(&kernel, &rule.name)) {
            kernel.rules.remove(at);
        }
        Ok(kernel)
    }
}

parameters! {
    pub struct FindRulesMatching {
        kernel: Kernel,
        pattern: Text,
    }
}

impl Declared for FindRulesMatching {
    const NAME: &str = "lp.find_rules_matching";
    const HELP: &str = "Lists the names of the rules that fit a pattern with `*` and `?`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i) + 1"])
for rule in lp.find_rules_matching(knl, "s*"):
    knl = lp.precompute(knl, rule)
"#;
}

impl Query for FindRulesMatching {
    fn answer(&self, kernel: &Kernel, _: &mut Call) -> Result<Datum> {
        Ok(Datum::list(rules_matching(kernel, &self.pattern)))
    }
}

parameters! {
    pub struct FindOneRuleMatching {
        program: Kernel,
        pattern: Spanned<Text>,
    }
}

impl Declared for FindOneRuleMatching {
    const NAME: &str = "lp.find_one_rule_matching";
    const HELP: &str = "Gives the name of the one rule that fits a pattern with `*` and `?`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i) + 1"])
knl = lp.precompute(knl, lp.find_one_rule_matching(knl, "s*"))
"#;
}

impl Query for FindOneRuleMatching {
    fn answer(&self, kernel: &Kernel, _: &mut Call) -> Result<Datum> {
        match &rules_matching(kernel, &self.pattern)[..] {
            [only] => Ok((*only).into()),
            all => Err(Diagnostic::error(
                self.pattern.span,
                format!("{} rules fit this pattern, not one", all.len()),
            )),
        }
    }
}

fn rules_matching(kernel: &Kernel, pattern: &Text) -> Vec<Name> {
    kernel.rules.iter().map(|rule| rule.name).filter(|name| glob(pattern.as_str(), name)).collect()
}

fn is_used(kernel: &Kernel, rule: &Name) -> bool {
    let mut exprs =
        kernel.statements.iter().flat_map(|it| it.exprs()).chain(kernel.rules.iter().map(|it| &it.body));
    exprs.any(|expr| calls_any(expr, std::slice::from_ref(rule)))
}

pub(super) fn drop_if_unused(kernel: &mut Kernel, rule: &Name) {
    if !is_used(kernel, rule) {
        kernel.rules.retain(|other| other.name != *rule);
    }
}
