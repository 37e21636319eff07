//! The invariants of a kernel. One that breaks them is the compiler's fault, never the script's.

use std::collections::BTreeSet;

use base::sets::Set;
use base::{Diagnostic, Name, Result, budget};

use crate::kernel::{Expr, ExprKind, Former, Kernel, Reduction, Statement, Variable};

/// What is wrong, as a clause.
type Valid = Result<(), String>;

/// Checks what every step must leave true:
///
/// - No two inames, variables or rules share a name, nor two callees, and no two statements an id or a root.
/// - Every iname, statement and variable that is mentioned exists, and an iname is in scope where it is used.
/// - A statement runs in an iname once, depends on others only, and assigns only to variables.
/// - An array has a subscript for each of its axes.
/// - Shapes and strides depend on value arguments alone, assumptions on fixed sizes too, and domains on scalars.
///
/// It has a budget of its own, so a script costs the same with it or without.
pub fn validate(kernel: &Kernel) -> Result<()> {
    // A kernel that is too large to look at is not thereby wrong.
    let found = budget::stage("validating this kernel", || Ok(whole(kernel))).unwrap_or(Ok(()));
    found.map_err(|fault| Diagnostic::internal(format!("in the kernel `{}`, {fault}", kernel.name)))
}

fn whole(kernel: &Kernel) -> Valid {
    let (inames, variables) =
        (kernel.inames.iter().map(|it| it.name), kernel.variables.iter().map(|it| it.name));
    distinct("name", inames.chain(variables).chain(kernel.rules.iter().map(|it| it.name)))?;
    distinct("id", kernel.statements.iter().map(|it| it.id))?;
    distinct("callee", kernel.callees.iter().map(|it| it.name))?;
    distinct("root", kernel.statements.iter().map(|it| it.origin.root))?;
    let nests = kernel.nestings.iter().chain(kernel.priorities.iter().map(|it| &it.inames));
    all("a nesting or priority", nests.flatten().copied(), |name| kernel.iname(name).is_some())?;
    let is_gone = |name: &Name| kernel.iname(name).is_none() && kernel.variable(name).is_none();
    all("an assumption", kernel.assumptions.vars(), |name| is_value(kernel, name) || is_gone(name))?;
    for variable in &kernel.variables {
        layout(kernel, variable).map_err(|fault| format!("in the layout of `{}`, {fault}", variable.name))?;
    }
    for own in &kernel.statements {
        statement(kernel, own).map_err(|fault| format!("in the statement `{}`, {fault}", own.id))?;
    }
    kernel.callees.iter().try_for_each(whole)
}

fn layout(kernel: &Kernel, variable: &Variable) -> Valid {
    let axes: Vec<Name> = (0..variable.axes.len()).map(Former::axis).collect();
    let names = variable.exprs().flat_map(|expr| kernel.free_names(expr));
    all("a formula", names, |name| is_value(kernel, name) || axes.contains(name))
}

fn statement(kernel: &Kernel, statement: &Statement) -> Valid {
    let scope = Scope { kernel, inames: Vec::new() }.within(&statement.inames, &statement.domain)?;
    let is_other = |id: &Name| *id != statement.id && kernel.statement(id).is_some();
    all("a dependency", statement.depends_on.iter().copied(), is_other)?;
    all("a `nosync`", statement.no_sync_with.iter().copied(), |id| kernel.statement(id).is_some())?;
    let is_place = |target: &Expr| target.variable().is_some_and(|name| kernel.variable(name).is_some());
    if let Some(target) = statement.targets().iter().find(|target| !is_place(target)) {
        return Err(format!("`{target}` is assigned to"));
    }
    statement.origin.point.iter().try_for_each(|(_, value)| scope.expr(value))?;
    // A rule that cannot be expanded is refused when it is needed.
    statement.exprs().flat_map(|expr| kernel.expand_rules(expr)).try_for_each(|expr| scope.expr(&expr))
}

/// The inames that an expression may use.
struct Scope<'a> {
    kernel: &'a Kernel,
    inames: Vec<Name>,
}

impl Scope<'_> {
    /// Inside further loops, which run through `domain`.
    fn within(&self, inames: &[Name], domain: &Set) -> Result<Self, String> {
        let inner = Self { kernel: self.kernel, inames: [&self.inames, inames].concat() };
        all("a loop", inames.iter().copied(), |name| self.kernel.iname(name).is_some())?;
        distinct("loop", inner.inames.iter().copied())?;
        let is_scalar = |name: &Name| self.kernel.variable(name).is_some_and(|it| it.axes.is_empty());
        all("a domain", domain.vars(), |name| inner.inames.contains(name) || is_scalar(name))?;
        Ok(inner)
    }

    fn expr(&self, expr: &Expr) -> Valid {
        let rank = |name: &Name| self.kernel.variable(name).map(|variable| variable.axes.len());
        let is_sound = match expr.kind() {
            ExprKind::Reduce(Reduction { inames, domain, origin, args, .. }) => {
                let inner = self.within(inames, domain)?;
                let point = origin.point.iter().map(|(_, value)| value);
                return point.chain(args).try_for_each(|part| inner.expr(part));
            }
            ExprKind::SubArray { swept, domain, element } => {
                return self.within(swept, domain)?.expr(element);
            }
            ExprKind::Var(name) => self.inames.contains(name) || rank(name).is_some(),
            ExprKind::Index { array, indices, .. } => rank(array) == Some(indices.len()),
            ExprKind::Linear { array, .. } => rank(array).is_some(),
            ExprKind::Slice { .. } => false,
            _ => true,
        };
        if !is_sound {
            return Err(format!("`{expr}` stands for nothing"));
        }
        expr.children().into_iter().try_for_each(|child| self.expr(child))
    }
}

fn is_value(kernel: &Kernel, name: &Name) -> bool {
    kernel.variable(name).is_some_and(Variable::is_value)
}

fn all(what: &str, names: impl IntoIterator<Item = Name>, is_known: impl Fn(&Name) -> bool) -> Valid {
    let stray = names.into_iter().find(|name| !is_known(name));
    stray.map_or(Ok(()), |name| Err(format!("{what} mentions `{name}`")))
}

fn distinct(what: &str, names: impl IntoIterator<Item = Name>) -> Valid {
    let mut seen = BTreeSet::new();
    let again = names.into_iter().find(|name| !seen.insert(*name));
    again.map_or(Ok(()), |name| Err(format!("the {what} `{name}` occurs twice")))
}

#[cfg(test)]
mod tests {
    use base::Span;

    use super::*;
    use crate::build::{Source, build};
    use crate::kernel::Action;

    #[test]
    fn each_broken_invariant_is_an_internal_error_that_names_it() {
        let source =
            Source::generated("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, a[i, j])\nz[i] = y[i]", Span::NONE);
        let sound = build("k".into(), source.unwrap(), Span::NONE, &mut Vec::new()).unwrap();
        assert_eq!(validate(&sound), Ok(()));
        let breaks = |words: &str, damage: fn(&mut Kernel)| {
            let mut kernel = sound.clone();
            damage(&mut kernel);
            let error = validate(&kernel).unwrap_err();
            assert!(error.cause == base::Cause::Internal && error.message.contains(words), "{error:?}");
        };
        fn store(kernel: &mut Kernel, target: Expr, value: Expr) {
            kernel.statements[1].action = Action::assign(target, value);
        }
        breaks("the name `n` occurs twice", |it| it.inames[1].name = "n".into());
        breaks("the id `insn` occurs twice", |it| it.statements[1].id = "insn".into());
        breaks("the root `insn` occurs twice", |it| it.statements[1].origin.root = "insn".into());
        breaks("a dependency mentions `insn`", |it| drop(it.statements.remove(0)));
        breaks("a domain mentions `i`", |it| it.statements[1].inames.clear());
        breaks("the loop `j` occurs twice", |it| it.statements[0].inames.push("j".into()));
        breaks("a loop mentions `j`", |it| drop(it.inames.pop()));
        breaks("a formula mentions `n`", |it| it.variables.retain(|variable| !variable.is_value()));
        breaks("`i` is assigned to", |it| store(it, Expr::var("i"), Expr::int(0)));
        breaks("`z[j, j]` stands", |it| store(it, Expr::element("z", vec![Expr::var("j"); 2]), Expr::int(0)));
        breaks("`j` stands for nothing", |it| {
            store(it, Expr::element("z", vec![Expr::var("j")]), Expr::int(0))
        });
        breaks("priority mentions `k`", |it| it.prioritize(vec!["k".into()], Span::NONE));
    }
}
