//! `copy`, and the declarations that a script reads from a kernel to give to it. As a method of kernels it is
//! in no list, since no module has it.

use base::{Diagnostic, Name, Result, Span};

use crate::build::declaration::{Declaration, Shape};
use crate::kernel::{Kernel, Layout, Statement, Variable, VariableKind};
use crate::notation::{Named, Text};
use crate::step::{
    Argument, ArrayLayout, Call, Declared, Declarer, Dict, DimTags, GlobalArg, Literals, Names, Offset,
    Spanned, TemporaryVariable, Transform, ValueArg,
};

parameters! {
    pub struct CopyKernel {
        kernel: Kernel,
        *,
        name: Option<Named> = None,
        args: Option<Spanned<Vec<Declarer>>> = None,
        temporary_variables: Option<Spanned<Dict<Text, Declarer>>> = None,
    }
}

impl Declared for CopyKernel {
    const NAME: &str = "copy";
    const HELP: &str = "Gives the kernel another name, and leaves the calls of it as they are; or replaces \
        the declarations of its arguments or of its temporaries.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < 8}",
    ["<> t[i] = 2*a[i]", "b[j] = t[7 - j]"])
t = knl.temporary_variables["t"].copy(address_space=lp.AddressSpace.LOCAL)
knl = knl.copy(name="twice", args=knl.args[::-1], temporary_variables={"t": t})"#;
}

impl Transform for CopyKernel {
    const TIDIES: bool = true;

    fn transform(&self, before: Kernel, call: &mut Call) -> Result<Kernel> {
        let arguments =
            self.args.as_ref().map(|given| Spanned::new(Vec::from_iter(&given.value), given.span));
        let temporaries = self
            .temporary_variables
            .as_ref()
            .map(|given| Spanned::new(given.0.iter().map(|it| &it.1).collect(), given.span));
        let mut variables = Vec::new();
        for (given, are_temporaries) in [(arguments, false), (temporaries, true)] {
            let belongs = |variable: &Variable| variable.temporary().is_some() == are_temporaries;
            let Some(given) = given else {
                variables.extend(before.variables.iter().filter(|it| belongs(it)).cloned());
                continue;
            };
            for declarer in &given.value {
                for declaration in declarer.declarations()? {
                    let variable = redeclared(&before, declarer, &declaration)?;
                    if !belongs(&variable) {
                        let message =
                            "`args` takes only arguments, and `temporary_variables` only temporaries";
                        return Err(Diagnostic::error(given.span, message));
                    }
                    variables.push(variable);
                }
            }
        }
        let name = self.name.map_or(before.name, |named| named.name);
        if self.args.is_none() && self.temporary_variables.is_none() {
            return Ok(Kernel { name, ..before });
        }
        let mut kernel = Kernel { name, variables: Default::default(), ..before.clone() };
        for variable in variables {
            if kernel.has_name(&variable.name)
                || before.variable(&variable.name).is_none() && before.is_taken(&variable.name)
            {
                return Err(Diagnostic::error(
                    variable.span,
                    format!("the name `{}` is taken", variable.name),
                ));
            }
            kernel.variables.push(variable);
        }
        check_uses(&before, &kernel, call.span)?;
        kernel.assumptions =
            kernel.assumptions.shadow(&Vec::from_iter(dropped(&before, &kernel).map(|it| it.name)))?;
        Ok(kernel)
    }
}

/// The variable that a declaration makes. It keeps what no declaration can say of the one that had its name.
pub(super) fn redeclared(
    kernel: &Kernel,
    declarer: &Declarer,
    declaration: &Declaration,
) -> Result<Variable> {
    let Variable { name, span, .. } = declaration.variable;
    let old = kernel.variable(&name);
    if let Some(old) = old.filter(|old| Declarer::of(kernel, old).write() == declarer.write()) {
        return Ok(old.clone());
    }
    if declaration.base_indices.iter().flatten().any(|base| base.as_int() != Some(0)) {
        return Err(Diagnostic::error(span, "only `make_kernel` can give a temporary `base_indices`"));
    }
    let mut new = declaration.with_rank(old.map_or(0, |old| old.axes.len()), false)?;
    let Some(old) = old else { return Ok(new) };
    if new.axes.len() != old.axes.len() || new.is_value() != old.is_value() {
        let message = format!("the statements use `{name}` as it was declared, so it must keep its axes");
        return Err(Diagnostic::error(span, message).label(old.span, "it is made here"));
    }
    if !matches!(declaration.shape, Shape::Given(_) | Shape::Unknown) {
        new.axes.iter_mut().zip(&old.axes).for_each(|(new, old)| new.length = old.length.clone());
    }
    if let Some((new, old)) = new.temporary_mut().zip(old.temporary()) {
        (new.accumulator, new.is_scan) = (old.accumulator, old.is_scan);
        (new.swizzle, new.is_pipelined) = (old.swizzle, old.is_pipelined);
        new.is_shuffled = old.is_shuffled;
    }
    if new.dtype.is_none() && old.has_default_type {
        (new.dtype, new.has_default_type) = (old.dtype.clone(), true);
    }
    Ok(Variable { former: old.former.clone(), atomic: new.atomic || old.atomic, ..new })
}

fn dropped<'k>(before: &'k Kernel, after: &Kernel) -> impl Iterator<Item = &'k Variable> {
    before.variables.iter().filter(|old| after.variable(&old.name).is_none())
}

/// Refuses declarations that leave a statement or a shape without what it needs.
fn check_uses(before: &Kernel, after: &Kernel, span: Span) -> Result<()> {
    let refuse = |message: String| Err(Diagnostic::error(span, message));
    let uses =
        |statement: &Statement, name: &Name| statement.writes(name) || before.reads(statement).contains(name);
    if let Some(old) =
        dropped(before, after).find(|old| before.statements.iter().any(|it| uses(it, &old.name)))
    {
        return refuse(format!("a statement uses `{}`, so it needs a declaration", old.name));
    }
    for variable in &after.variables {
        let name = variable.name;
        if variable.table().is_some() && after.statements.iter().any(|statement| statement.writes(&name)) {
            return refuse(format!("`{name}` is assigned to, so it cannot be a read-only table"));
        }
        if variable.dtype.is_some() && !variable.is_integer() && crate::typed::sizes(after).contains(&name) {
            return refuse(format!("`{name}` is a size, so it must be an integer"));
        }
        let is_size = |size: &Name| after.variable(size).is_some_and(Variable::is_value);
        let own = Variable { former: Vec::new(), ..variable.clone() };
        let known = variable.former.iter().flat_map(|former| former.shape.iter().flatten());
        if let Some(other) =
            own.exprs().chain(known).flat_map(|it| after.free_names(it)).find(|it| !is_size(it))
        {
            return refuse(format!("the layout of `{name}` uses `{other}`, which is not a value argument"));
        }
    }
    Ok(())
}

impl Declarer {
    /// The call that declares a variable as it now is.
    pub fn of(kernel: &Kernel, variable: &Variable) -> Self {
        let (name, dtype) = (Names::from(variable.name), variable.stated_type().cloned());
        let shape = Shape::Given(variable.axes.iter().map(|axis| axis.length.clone()).collect());
        let (layout, for_atomic) = (layout_of(variable), variable.atomic);
        match variable.kind {
            VariableKind::Value { approximately } => {
                Self::Value(Box::new(ValueArg { dtype, approximately, ..ValueArg::new(name) }))
            }
            VariableKind::Array { is_input, is_output } => {
                let mut statements = kernel.statements.iter();
                let is_output =
                    is_output.unwrap_or_else(|| statements.clone().any(|it| it.writes(&variable.name)));
                let is_read = |statement| kernel.reads(statement).contains(&variable.name);
                let is_input = is_input.or_else(|| Some(!is_output || statements.any(is_read)));
                let is_output = Some(is_output);
                let array = GlobalArg {
                    dtype,
                    shape,
                    layout,
                    for_atomic,
                    is_input,
                    is_output,
                    ..GlobalArg::new(name)
                };
                Self::Array(Box::new(array))
            }
            VariableKind::Temporary(ref temporary) => {
                let table = |literals: &[_]| {
                    Some(Literals {
                        dtype: dtype.clone()?,
                        shape: variable.constant_shape()?,
                        literals: literals.to_vec(),
                    })
                };
                Self::Temporary(Box::new(TemporaryVariable {
                    initializer: variable.table().and_then(table).map(Spanned::from),
                    address_space: temporary.space,
                    base_storage: temporary.storage.map(Named::from),
                    dtype,
                    shape,
                    layout,
                    for_atomic,
                    ..TemporaryVariable::new(name)
                }))
            }
        }
    }
}

/// A layout that is packed in C's order has no tags, so that a copy may give `order` or `strides`.
fn layout_of(variable: &Variable) -> ArrayLayout {
    let tag = |layout: &Layout| match layout {
        Layout::Nested { level, pad_to: 1 } => format!("N{level}"),
        Layout::Nested { level, pad_to } => format!("N{level}(pad={pad_to})"),
        Layout::Stride(stride) => format!("stride:{stride}"),
        Layout::Vec => "vec".to_owned(),
        Layout::Sep => "sep".to_owned(),
    };
    let is_plain = variable
        .axes
        .iter()
        .rev()
        .zip(0..)
        .all(|(axis, level)| axis.layout == Layout::Nested { level, pad_to: 1 });
    let tags = variable.axes.iter().map(|axis| tag(&axis.layout).as_str().into()).collect();
    let names: Option<Vec<Name>> = variable.axes.iter().map(|axis| axis.name).collect();
    ArrayLayout {
        dim_tags: (!is_plain).then_some(DimTags { tags, span: Span::NONE }),
        offset: Offset(variable.offset.clone()),
        dim_names: names.filter(|names| !names.is_empty()).map(Names::from_iter),
        ..ArrayLayout::new()
    }
}
