//! `fuse_kernels`.

use base::{Diagnostic, Name, Result, Span};

use crate::build::check_acyclic;
use crate::kernel::{Iname, Kernel, Tag, Variable, VariableKind};
use crate::notation::{Named, Text};
use crate::rewrite::renaming::{
    Renaming, prefix_origins, rename_functions, rename_statements, rename_variables,
};
use crate::step::{Argument, Call, Datum, Declared, Intent, Make, Parents, Spanned};

parameters! {
    pub struct FuseKernels {
        kernels: [Kernel],
        suffixes: Option<Spanned<Vec<Spanned<Text>>>> = None,
        data_flow: Option<Vec<Spanned<DataFlow>>> = None,
    }
}

impl Declared for FuseKernels {
    const NAME: &str = "lp.fuse_kernels";
    const HELP: &str = "Makes one kernel with the statements of several. Inames and arguments of the same \
        name are shared; temporaries are kept apart, with `suffixes` if their names clash. Each \
        `(variable, source, sink)` in `data_flow` makes its readers and writers in kernel number `sink` \
        depend on its writers in kernel number `source`.";
    const EXAMPLE: &str = r#"square = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = a[i]**2", name="square")
shift = lp.make_kernel("{[i]: 0 <= i < n}", "c[i] = b[i] + 1", name="shift")
knl = lp.fuse_kernels([square, shift], data_flow=[("b", 0, 1)])"#;
}

impl Make for FuseKernels {
    fn make(&self, parents: Parents, call: &mut Call) -> Result<Kernel> {
        let mut kernels: Vec<Kernel> = parents.value.into_iter().map(|parent| parent.value).collect();
        let mut suffixes = vec![""; kernels.len()];
        if let Some(given) = &self.suffixes {
            suffixes = given.iter().map(Spanned::suffix).collect::<Result<_>>()?;
            if suffixes.len() != kernels.len() {
                return Err(Diagnostic::error(
                    given.span,
                    format!("this needs one suffix for each of the {} kernels", kernels.len()),
                ));
            }
        }
        keep_apart(&mut kernels, &suffixes)?;
        kernels.iter_mut().try_for_each(Kernel::forget_fixed_sizes)?;

        let mut parts = kernels.into_iter();
        let mut fused =
            parts.next().ok_or_else(|| Diagnostic::error(parents.span, "there are no kernels to fuse"))?;
        let mut starts = vec![0, fused.statements.len()];
        for mut kernel in parts {
            rename_statements(&mut kernel, &fused, &Name::to_string);
            prefix_origins(
                &mut kernel,
                &Name::fresh("part", |part| {
                    fused.statements.iter().any(|it| it.origin.root.starts_with(&format!("{part}.")))
                }),
            );
            append(&mut fused, kernel).map_err(|error| error.or_at(parents.span))?;
            starts.push(fused.statements.len());
        }
        for flow in self.data_flow.iter().flatten() {
            add_flow(&mut fused, flow, &starts)?;
        }
        fused.variables.iter_mut().for_each(|variable| variable.former.clear());
        call.intends(Intent::Defines);
        Ok(Kernel { span: call.span, ..fused })
    }
}

/// A variable that one kernel writes before another uses it, and their positions in the list.
#[derive(Clone, Copy, Debug)]
pub struct DataFlow {
    pub variable: Named,
    pub source: Spanned<i64>,
    pub sink: Spanned<i64>,
}

impl Argument for DataFlow {
    fn read(datum: &Datum) -> Result<Self> {
        let [variable, source, sink] = datum.items()?[..] else {
            return Err(datum.refused(
                "a flow is a variable and two positions in the list of kernels, such as `(\"b\", 0, 1)`",
            ));
        };
        Ok(Self {
            variable: Argument::read(variable)?,
            source: Argument::read(source)?,
            sink: Argument::read(sink)?,
        })
    }

    fn write(&self) -> Datum {
        Datum::tuple([self.variable.write(), self.source.write(), self.sink.write()])
    }
}

/// Renames the temporaries and rules whose names another of the kernels has too.
fn keep_apart(kernels: &mut [Kernel], suffixes: &[&str]) -> Result<()> {
    let originals = kernels.to_vec();
    for (at, suffix) in suffixes.iter().enumerate() {
        let is_own = |kernel: &Kernel, name: &Name| {
            kernel.rule(name).is_some() || kernel.variable(name).is_some_and(|it| it.temporary().is_some())
        };
        let kernel = &originals[at];
        let mut names = Renaming::new();
        for name in kernel
            .variables
            .iter()
            .map(|it| &it.name)
            .chain(kernel.rules.iter().map(|it| &it.name))
            .filter(|name| is_own(kernel, name))
        {
            // With no suffixes, the first to have a name keeps it.
            let clashes = |(other_at, other): (usize, &Kernel)| {
                other_at != at
                    && other.has_name(name)
                    && (other_at < at || !suffix.is_empty() || !is_own(other, name))
            };
            if originals.iter().enumerate().any(clashes) {
                let is_taken = |new: &Name| {
                    kernels.iter().any(|any| any.is_taken(new)) || names.values().any(|it| it == new)
                };
                names.insert(*name, Name::fresh(&format!("{name}{suffix}"), is_taken));
            }
        }
        rename_variables(&mut kernels[at], &names)?;
        rename_functions(&mut kernels[at], &names);
    }
    Ok(())
}

fn append(fused: &mut Kernel, kernel: Kernel) -> Result<()> {
    kernel.inames.into_iter().try_for_each(|iname| share_iname(fused, iname))?;
    kernel.variables.into_iter().try_for_each(|variable| share_variable(fused, variable))?;
    fused.assumptions = fused.assumptions.and(&kernel.assumptions);
    if fused.assumptions.is_empty()? {
        return Err(Diagnostic::error(Span::NONE, "the assumptions of these kernels contradict each other"));
    }
    fused.name = Name::new(format!("{}_and_{}", fused.name, kernel.name));
    fused.statements.extend(kernel.statements);
    fused.rules.extend(kernel.rules);
    fused.nestings.extend(kernel.nestings);
    fused.priorities.extend(kernel.priorities);
    for callee in kernel.callees {
        match fused.callees.iter().find(|known| known.name == callee.name) {
            None => fused.callees.push(callee),
            Some(known) if *known == callee => {}
            Some(known) => return Err(disagreement(&callee.name, "what it does", callee.span, known.span)),
        }
    }
    Ok(())
}

fn disagreement(name: &Name, about: &str, here: Span, there: Span) -> Diagnostic {
    Diagnostic::error(Span::NONE, format!("two of these kernels have a `{name}`, and disagree on {about}"))
        .label(there, "one")
        .label(here, "the other")
        .hint("declare it alike in both, or rename one")
}

fn share_iname(fused: &mut Kernel, iname: Iname) -> Result<()> {
    if let Some(variable) = fused.variable(&iname.name) {
        return Err(disagreement(&iname.name, "whether it is an iname", iname.span, variable.span));
    }
    match fused.iname_mut(&iname.name) {
        None => fused.inames.push(iname),
        Some(known) if known.tag == Tag::None => *known = iname,
        Some(known) if iname.tag == Tag::None || iname.tag == known.tag => {}
        Some(known) => return Err(disagreement(&iname.name, "its tag", iname.span, known.span)),
    }
    Ok(())
}

fn share_variable(fused: &mut Kernel, variable: Variable) -> Result<()> {
    if let Some(iname) = fused.iname(&variable.name) {
        return Err(disagreement(&variable.name, "whether it is an iname", variable.span, iname.span));
    }
    let Some(known) = fused.variable_mut(&variable.name) else {
        fused.variables.push(variable);
        return Ok(());
    };
    let simplified = |variable: &Variable| {
        variable
            .axes
            .iter()
            .map(|axis| (axis.length.as_ref().map(|length| length.simplified()), axis.layout.clone()))
            .collect::<Vec<_>>()
    };
    if simplified(known) != simplified(&variable) || known.offset != variable.offset {
        return Err(disagreement(&variable.name, "its shape or layout", variable.span, known.span));
    }
    match (known.stated_type(), variable.stated_type()) {
        (Some(own), Some(other)) if own != other => {
            return Err(disagreement(&variable.name, "its type", variable.span, known.span));
        }
        (None, _) if variable.dtype.is_some() => {
            (known.dtype, known.has_default_type) = (variable.dtype, variable.has_default_type);
        }
        _ => {}
    }
    known.atomic |= variable.atomic;
    if known.kind != variable.kind
        && !(known.is_value() && matches!(variable.kind, VariableKind::Value { .. }))
    {
        known.kind = VariableKind::Array { is_input: None, is_output: None };
    }
    Ok(())
}

/// `starts` holds where each kernel's statements begin, and then their end.
fn add_flow(fused: &mut Kernel, flow: &Spanned<DataFlow>, starts: &[usize]) -> Result<()> {
    let DataFlow { variable, source, sink } = flow.value;
    let statements_of = |position: Spanned<i64>| match usize::try_from(position.value) {
        Ok(at) if at + 1 < starts.len() => Ok(starts[at]..starts[at + 1]),
        _ => Err(Diagnostic::error(
            position.span,
            format!("the kernels are numbered from 0 to {}", starts.len() - 2),
        )),
    };
    let name = fused.find_variable(&variable.name, variable.span)?.name;
    let writers = fused.statements[statements_of(source)?].iter().filter(|statement| statement.writes(&name));
    let writers: Vec<Name> = writers.map(|writer| writer.id).collect();
    for at in statements_of(sink)? {
        if fused.statements[at].writes(&name) || fused.reads(&fused.statements[at]).contains(&name) {
            writers.iter().for_each(|writer| fused.statements[at].depend_on(writer));
        }
    }
    check_acyclic(fused).map_err(|error| error.at(flow.span))
}
