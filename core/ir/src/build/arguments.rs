//! Finding a kernel's variables: those that are declared, then those that its text implies.

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span};

use super::Source;
use super::domains::Domains;
use crate::kernel::{Axis, Dtype, Expr, ExprKind, Kernel, Reduction, Temporary, Variable, VariableKind};
use crate::notation::Named;

/// How the statements use a name.
#[derive(Clone, Default)]
struct Usage {
    span: Span,
    /// The number of subscripts, and the first use that has them.
    rank: Option<(usize, Span)>,
    is_linear: bool,
    written_at: Option<Span>,
    is_atomic: bool,
    /// A domain, an assumption or a shape uses it.
    is_size: bool,
}

type Usages = BTreeMap<Name, Usage>;

/// Fills in the kernel's variables. An array whose shape is to be inferred gets axes of unknown length.
pub fn declare(
    kernel: &mut Kernel,
    source: &Source,
    domains: &Domains,
    notes: &mut Vec<Diagnostic>,
) -> Result<()> {
    let usages = usages(kernel, source, domains)?;
    let unused = Usage::default();
    let usage = |name: &Name| usages.get(name).unwrap_or(&unused);
    for declaration in &source.declarations {
        let Variable { name, span, .. } = &declaration.variable;
        let variable = match declaration.is_only_named {
            true => Variable { span: *span, ..inferred(name, usage(name), source) },
            false => declaration.with_rank(usage(name).axes(), source.fortran)?,
        };
        add(kernel, variable)?;
    }
    for (Named { name, span }, dtype) in
        source.listing.instructions.iter().flat_map(|instruction| &instruction.declares)
    {
        let dtype = dtype.clone();
        match kernel.variable_mut(name).filter(|known| known.temporary().is_some()) {
            Some(known) if dtype.is_none() || known.dtype.is_none() || known.dtype == dtype => {
                known.dtype = known.dtype.take().or(dtype);
            }
            _ => {
                let kind = VariableKind::Temporary(Temporary::default());
                add(kernel, Variable { kind, dtype, span: *span, ..inferred(name, usage(name), source) })?;
            }
        }
    }
    for (name, usage) in &usages {
        if !kernel.has_name(name) {
            if source.is_complete && !usage.is_size {
                let warning = Diagnostic::warning(
                    usage.span,
                    format!("`{name}` is not declared, so it is inferred as an argument"),
                );
                notes.push(warning.hint("declare it, or add `...` to the list of arguments"));
            }
            kernel.variables.push(inferred(name, usage, source));
        }
        check_usage(kernel, name, usage)?;
    }
    let is_other = |size: &Named| !kernel.variable(&size.name).is_some_and(Variable::is_value);
    fixed_sizes(kernel, source).into_iter().find(is_other).map_or(Ok(()), |Named { name, span }| {
        Err(Diagnostic::error(
            span,
            format!("a shape or an assumption uses `{name}`, which is not a value argument"),
        )
        .hint("these are settled before the kernel runs, so they cannot use inames, arrays or temporaries"))
    })
}

impl Usage {
    fn axes(&self) -> usize {
        self.rank.map_or(self.is_linear.into(), |(rank, _)| rank)
    }
}

fn inferred(name: &Name, usage: &Usage, source: &Source) -> Variable {
    let kind = match (usage.axes(), usage.written_at) {
        (0, None) => VariableKind::Value { approximately: None },
        _ => VariableKind::Array { is_input: None, is_output: None },
    };
    let axes = Axis::packed(vec![None; usage.axes()], source.fortran);
    Variable { axes, atomic: usage.is_atomic, ..Variable::new(*name, kind, usage.span) }
}

fn add(kernel: &mut Kernel, variable: Variable) -> Result<()> {
    let name = &variable.name;
    let other = (kernel.iname(name).map(|iname| (iname.span, "an iname")))
        .or(kernel.rule(name).map(|rule| (rule.span, "a rule")))
        .or(kernel.variable(name).map(|other| (other.span, "declared")));
    if let Some((span, what)) = other {
        return Err(
            Diagnostic::error(variable.span, format!("`{name}` is {what} already")).label(span, "here")
        );
    }
    kernel.variables.push(variable);
    Ok(())
}

fn check_usage(kernel: &mut Kernel, name: &Name, usage: &Usage) -> Result<()> {
    let is_iname = kernel.iname(name).is_some();
    let Some(variable) = kernel.variable_mut(name) else {
        return match (usage.written_at, usage.rank) {
            (Some(span), _) | (_, Some((_, span))) => Err(no_variable(name, span, is_iname)),
            _ => Ok(()),
        };
    };
    variable.atomic |= usage.is_atomic;
    let refuse =
        |span, message: String| Diagnostic::error(span, message).label(variable.span, "it is declared here");
    match (usage.written_at, usage.rank) {
        (Some(span), _) if variable.is_value() => {
            Err(refuse(span, format!("`{name}` is passed by value, so it cannot be assigned to"))
                .hint("declare a scalar result as `lp.GlobalArg(…, shape=())`"))
        }
        (Some(span), _) if variable.temporary().is_some_and(|temporary| temporary.initializer.is_some()) => {
            Err(refuse(span, format!("`{name}` is a read-only table, so it cannot be assigned to")))
        }
        (_, Some((rank, span))) if rank != variable.axes.len() => Err(refuse(
            span,
            format!(
                "`{name}` has {}, but is used with {} here",
                count(variable.axes.len(), "axis", "axes"),
                indices(rank)
            ),
        )),
        _ => Ok(()),
    }
}

fn no_variable(name: &Name, span: Span, is_iname: bool) -> Diagnostic {
    let (what, hint) = match is_iname {
        true => ("an iname", "choose another name for the variable"),
        false => ("a rule", "a rule takes its arguments in round brackets"),
    };
    Diagnostic::error(span, format!("`{name}` is {what}, not a variable")).hint(hint)
}

fn count(number: usize, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

fn indices(rank: usize) -> String {
    count(rank, "index", "indices")
}

fn usages(kernel: &Kernel, source: &Source, domains: &Domains) -> Result<Usages> {
    let mut usages = Usages::new();
    for statement in &kernel.statements {
        for expr in statement.exprs() {
            record(expr, &[], &mut usages)?;
        }
        for target in statement.targets() {
            if let Some(usage) = target.variable().and_then(|name| usages.get_mut(name)) {
                usage.written_at.get_or_insert(target.span);
                usage.is_atomic |= statement.is_atomic() && statement.targets().last() == Some(target);
            }
        }
    }
    for rule in &kernel.rules {
        record(&rule.body, &rule.parameters, &mut usages)?;
    }
    for Named { name, span } in sizes(kernel, source, domains) {
        usages.entry(name).or_insert_with(|| Usage { span, ..Usage::default() }).is_size = true;
    }
    Ok(usages)
}

fn record(expr: &Expr, bound: &[Name], usages: &mut Usages) -> Result<()> {
    if let ExprKind::Reduce(Reduction { inames, .. }) | ExprKind::SubArray { swept: inames, .. } = expr.kind()
    {
        let mut subscripted = None;
        expr.walk(&mut |node| {
            let name = node.variable().filter(|name| node.as_var().is_none() && inames.contains(name));
            subscripted = subscripted.or(name.map(|name| (name, node.span)));
        });
        if let Some((name, span)) = subscripted {
            return Err(no_variable(name, span, true));
        }
        let bound = [bound, inames].concat();
        return expr.children().into_iter().try_for_each(|child| record(child, &bound, usages));
    }
    if let Some(name) = expr.variable().filter(|name| !bound.contains(name)) {
        let usage = usages.entry(*name).or_insert_with(|| Usage { span: expr.span, ..Usage::default() });
        usage.is_linear |= matches!(expr.kind(), ExprKind::Linear { .. });
        if let ExprKind::Index { indices: here, .. } = expr.kind() {
            let (rank, first) = *usage.rank.get_or_insert((here.len(), expr.span));
            if rank != here.len() {
                let message =
                    format!("`{name}` is used with {} here, and with {rank} elsewhere", indices(here.len()));
                return Err(Diagnostic::error(expr.span, message).label(first, indices(rank)));
            }
        }
    }
    expr.children().into_iter().try_for_each(|child| record(child, bound, usages))
}

/// The names in the domains, the assumptions and the declared shapes.
fn sizes(kernel: &Kernel, source: &Source, domains: &Domains) -> Vec<Named> {
    domains.parameters().chain(fixed_sizes(kernel, source)).collect()
}

/// The names in the assumptions and the declared shapes, which no statement may compute.
fn fixed_sizes(kernel: &Kernel, source: &Source) -> Vec<Named> {
    let mut sizes: Vec<Named> =
        source.assumptions.vars().into_iter().map(|name| Named { name, span: kernel.span }).collect();
    for expr in source.declarations.iter().flat_map(|declaration| declaration.exprs()) {
        sizes.extend(kernel.free_names(&expr).into_iter().map(|name| Named { name, span: expr.span }));
    }
    sizes
}

/// Makes integers of the untyped value arguments that are sizes, or that subscripts are computed from.
pub fn type_sizes(kernel: &mut Kernel, source: &Source, domains: &Domains) {
    let mut integers: BTreeSet<Name> =
        sizes(kernel, source, domains).into_iter().map(|size| size.name).gather();
    let bodies = kernel.rules.iter().map(|rule| &rule.body);
    for expr in kernel.statements.iter().flat_map(|statement| statement.exprs()).chain(bodies) {
        expr.walk(&mut |node| {
            if matches!(node.kind(), ExprKind::Index { .. } | ExprKind::Linear { .. }) {
                node.children().into_iter().for_each(|index| operands(index, &mut integers));
            }
        });
    }
    for variable in kernel
        .variables
        .iter_mut()
        .filter(|variable| variable.is_value() && integers.contains(&variable.name))
    {
        variable.has_default_type = variable.dtype.is_none();
        variable.dtype.get_or_insert_with(|| source.size_type.clone().unwrap_or(Dtype::I32));
    }
}

fn operands(index: &Expr, names: &mut BTreeSet<Name>) {
    match index.kind() {
        ExprKind::Var(name) => names.extend([*name]),
        ExprKind::Binary(op, ..) if op.is_comparison() => {}
        ExprKind::Unary(..) | ExprKind::Binary(..) => {
            index.children().into_iter().for_each(|child| operands(child, names))
        }
        _ => {}
    }
}
