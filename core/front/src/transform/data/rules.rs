//! Finding and expanding substitution rules.

use base::{Diagnostic, Name, Result};
use ir::kernel::Kernel;
use ir::notation::glob;
use ir::rewrite::sites::calls_any;

use crate::script::{Body, Call, Function, Value};
use crate::transform::within;

pub const EXPAND_SUBST: Function = Function {
    name: "lp.expand_subst",
    parameters: "kernel, within=None",
    help: "Replaces the uses of rules by their bodies, in the statements that `within` matches. \
           Rules that nothing uses any more are dropped.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i) + 1"])
knl = lp.expand_subst(knl)
"#,
    body: Body::Step(expand_subst),
};

pub const FIND_RULES_MATCHING: Function = Function {
    name: "lp.find_rules_matching",
    parameters: "kernel, pattern",
    help: "Lists the names of the rules that fit a pattern with `*` and `?`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i) + 1"])
for rule in lp.find_rules_matching(knl, "s*"):
    knl = lp.precompute(knl, rule)
"#,
    body: Body::Value(|call| Ok(Value::list(rules_matching(call)?, call.span))),
};

pub const FIND_ONE_RULE_MATCHING: Function = Function {
    name: "lp.find_one_rule_matching",
    parameters: "program, pattern",
    help: "Gives the name of the one rule that fits a pattern with `*` and `?`.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", ["sq(k) := x[k]*x[k]", "y[i] = sq(i) + 1"])
knl = lp.precompute(knl, lp.find_one_rule_matching(knl, "s*"))
"#,
    body: Body::Value(find_one_rule_matching),
};

fn expand_subst(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let ids = within(call, "within", &kernel)?;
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

fn rules_matching(call: &mut Call) -> Result<Vec<Value>> {
    let (kernel, pattern) = (call.kernel()?, call.get("pattern")?.text()?);
    let found = kernel.rules.iter().filter(|rule| glob(pattern.as_str(), &rule.name));
    Ok(found.map(|rule| Value::string(&rule.name, pattern.span())).collect())
}

fn find_one_rule_matching(call: &mut Call) -> Result<Value> {
    match &rules_matching(call)?[..] {
        [only] => Ok(only.clone()),
        all => Err(Diagnostic::error(
            call.get("pattern")?.span,
            format!("{} rules fit this pattern, not one", all.len()),
        )),
    }
}

fn is_used(kernel: &Kernel, rule: &Name) -> bool {
    let mut exprs =
        kernel.statements.iter().flat_map(|it| it.exprs()).chain(kernel.rules.iter().map(|it| &it.body));
    exprs.any(|expr| calls_any(expr, std::slice::from_ref(rule)))
}

pub fn drop_if_unused(kernel: &mut Kernel, rule: &Name) {
    if !is_used(kernel, rule) {
        kernel.rules.retain(|other| other.name != *rule);
    }
}
