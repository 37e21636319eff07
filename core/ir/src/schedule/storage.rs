//! Where temporaries live, and how many copies of each there are.

use base::{Cause, Diagnostic, Name, Result};

use super::tree::{Node, statements_in};
use crate::kernel::{
    Dtype, Expr, ExprKind, Kernel, Space, Statement, Tag, Temporary, Variable, VariableKind,
};
use crate::rewrite::privatize::privatize;

/// A private array longer than this moves to global memory where it can; WGSL promises only 8 KiB of variables.
const LARGE_PRIVATE_ARRAY: i64 = 2048;

/// Gives each temporary its address space, and a copy for each iteration that is alive at the same time.
pub fn settle(kernel: &mut Kernel, body: &[Node]) -> Result<()> {
    let temporaries = kernel.variables.iter().filter(|variable| variable.temporary().is_some());
    for name in temporaries.map(|variable| variable.name).collect::<Vec<_>>() {
        let declared = kernel.variable(&name).and_then(|variable| variable.temporary()?.space);
        let mut space = declared.unwrap_or_else(|| inferred_space(kernel, &name));
        let interleaved = interleaved_loops(kernel, body, &name);
        if !interleaved.is_empty() {
            privatize(kernel, &name, &interleaved, base::Span::NONE)?;
        }

        let Some(variable) = kernel.variable(&name).filter(|_| !users(kernel, &name).is_empty()) else {
            set_space(kernel, &name, space);
            continue;
        };
        let length = variable.strides().and_then(|strides| strides.size.eval(&|_| None));
        let is_table = variable.table().is_some();
        if declared.is_none()
            && space == Space::Private
            && !is_table
            && length.is_none_or(|length| length > LARGE_PRIVATE_ARRAY)
            && variable.strides().is_some()
            && let Some(axes) = own_axes(kernel, &name)
                .or_else(|| (length.is_none() && is_written_apart(kernel, &name)).then(Vec::new))
        {
            if !axes.is_empty() {
                privatize(kernel, &name, &axes, base::Span::NONE)?;
            }
            space = Space::Global;
        } else if length.is_none() && (space != Space::Global || variable.strides().is_none()) {
            let error = Diagnostic::error(
                variable.span,
                format!("the temporary `{name}` needs a size that is known when the code is compiled"),
            );
            let hint = "fix its sizes with `lp.fix_parameters`, bound them with `lp.assume`, or give it a shape in global memory";
            return Err(error.because(Cause::Incomplete).hint(hint));
        }
        set_space(kernel, &name, space);
    }
    Ok(())
}

pub fn set_space(kernel: &mut Kernel, name: &str, space: Space) {
    if let Some(temporary) = kernel.variable_mut(name).and_then(Variable::temporary_mut) {
        temporary.space = Some(space);
    }
}

fn users<'a>(kernel: &'a Kernel, name: &Name) -> Vec<&'a Statement> {
    let uses = |statement: &&Statement| {
        statement.domain.mentions(name)
            || statement.exprs().any(|expr| expr.any(&|node| node.variable() == Some(name)))
    };
    kernel.statements.iter().filter(uses).collect()
}

/// Each write of the variable, with the names in its subscript.
fn writes<'a>(
    kernel: &'a Kernel,
    name: &'a Name,
) -> impl Iterator<Item = (&'a Statement, std::collections::BTreeSet<Name>)> {
    kernel.statements.iter().flat_map(move |statement| {
        let targets = statement.targets().iter().filter(move |target| target.variable() == Some(name));
        targets.map(move |target| (statement, kernel.free_names(target)))
    })
}

/// loopy's rule: a temporary is shared as widely as the hardware axes in the subscript of a write.
fn inferred_space(kernel: &Kernel, name: &Name) -> Space {
    let of_write = |(writer, subscript): (&Statement, std::collections::BTreeSet<Name>)| {
        let on = |test: fn(Tag) -> bool| writer.inames.iter().filter(move |iname| test(kernel.tag(iname)));
        let (groups, items) =
            (|| on(|tag| matches!(tag, Tag::Group(_))), || on(|tag| matches!(tag, Tag::Local(_))));
        if !items().all(|iname| subscript.contains(iname)) {
            Space::Private
        } else if groups().count() > 0 && groups().all(|iname| subscript.contains(iname)) {
            Space::Global
        } else if items().count() > 0 {
            Space::Local
        } else {
            Space::Private
        }
    };
    writes(kernel, name).map(of_write).max().unwrap_or(Space::Private)
}

/// The loops whose iterations each have a value of their own in the temporary, but do not run whole, one after
/// another: lanes, and loops that are entered anew between two of its uses.
fn interleaved_loops(kernel: &Kernel, body: &[Node], name: &Name) -> Vec<Name> {
    let users = users(kernel, name);
    let Some(first) = users.first() else { return Vec::new() };
    let is_user = |at: usize| users.iter().any(|user| user.id == kernel.statements[at].id);
    let is_interleaved = |iname: &&Name| {
        users.iter().all(|user| user.inames.contains(iname))
            && (kernel.tag(iname).is_lane() || entries(body, iname, &is_user) > 1)
            && writes(kernel, name).any(|(_, subscript)| !subscript.contains(*iname))
    };
    first.inames.iter().filter(is_interleaved).cloned().collect()
}

/// How many loops over `iname` hold a statement that `counts`.
fn entries(nodes: &[Node], iname: &Name, counts: &dyn Fn(usize) -> bool) -> usize {
    let within = |node: &Node| match node {
        Node::Loop(entry) if entry.iname == *iname => {
            statements_in(&entry.body).into_iter().any(counts).into()
        }
        _ => entries(node.body(), iname, counts),
    };
    nodes.iter().map(within).sum()
}

/// The hardware inames that tell the temporary's work-items apart, if all its users run in the same ones
/// and no other axis is in use.
fn own_axes(kernel: &Kernel, name: &Name) -> Option<Vec<Name>> {
    let users = users(kernel, name);
    let hardware = |user: &Statement| {
        user.inames.iter().filter(|iname| kernel.tag(iname).is_hardware()).cloned().collect::<Vec<_>>()
    };
    let axes = hardware(users.first()?);
    let is_covered = |iname: &Name| axes.iter().any(|axis| kernel.tag(axis) == kernel.tag(iname));
    let covered = kernel.statements.iter().all(|statement| hardware(statement).iter().all(is_covered));
    (covered && users.iter().all(|user| axes.iter().all(|axis| user.inames.contains(axis)))).then_some(axes)
}

/// Whether every hardware iname of a write is in its subscript, so that one copy can serve all work-items.
fn is_written_apart(kernel: &Kernel, name: &Name) -> bool {
    writes(kernel, name).all(|(writer, subscript)| {
        writer.inames.iter().all(|iname| !kernel.tag(iname).is_hardware() || subscript.contains(iname))
    })
}

/// Makes one flat array of the temporaries that name the same storage.
pub fn share(kernel: &mut Kernel, notes: &mut Vec<Diagnostic>) {
    let storage_of = |variable: &Variable| variable.temporary()?.storage;
    while let Some(storage) = kernel.variables.iter().find_map(storage_of) {
        let (mut sharing, others): (Vec<Variable>, Vec<Variable>) = std::mem::take(&mut kernel.variables)
            .into_iter()
            .partition(|variable| storage_of(variable).as_ref() == Some(&storage));
        kernel.variables = others;
        sharing.iter_mut().filter_map(Variable::temporary_mut).for_each(|temporary| temporary.storage = None);

        let space = sharing.iter().filter_map(|variable| variable.temporary()?.space).max();
        let sizes: Option<Vec<Expr>> =
            sharing.iter().map(|variable| Some(variable.strides()?.size)).collect();
        let alike = sharing.iter().all(|variable| {
            variable.dtype == sharing[0].dtype
                && variable.temporary().is_some_and(|temporary| temporary.space == space)
        });
        let larger = |a: Expr, b: Expr| Expr::call("maximum", vec![a, b]);
        let Some(size) = sizes.filter(|_| alike).and_then(|sizes| sizes.into_iter().reduce(larger)) else {
            let message = format!(
                "the temporaries in `{storage}` differ in type or address space, so each gets memory of its own"
            );
            notes.push(Diagnostic::warning(sharing[0].span, message));
            kernel.variables.extend(sharing);
            continue;
        };
        let name = kernel.fresh_name(&storage);
        for expr in kernel.statements.iter_mut().flat_map(Statement::exprs_mut) {
            *expr = expr.rewrite(&mut |node| Some(Expr::element(name, vec![offset_in(&sharing, node)?])));
        }
        let size = size.eval(&|_| None).map_or(size, Expr::int);
        let shared = Variable::new_temporary(
            name,
            vec![size],
            Temporary { space, ..Temporary::default() },
            sharing[0].span,
        );
        kernel.variables.push(Variable { dtype: sharing[0].dtype.clone(), ..shared });
    }
}

/// Where in memory an element of one of `variables` lies.
fn offset_in(variables: &[Variable], element: &Expr) -> Option<Expr> {
    let find = |name: &Name| variables.iter().find(|variable| variable.name == *name);
    if let ExprKind::Linear { array, index } = element.kind() {
        return find(array).map(|_| index.clone());
    }
    let (name, indices) = element.as_element()?;
    let variable = find(name)?;
    let start = variable.offset.clone().unwrap_or_else(|| Expr::int(0));
    let terms = variable.strides()?.strides.into_iter().zip(indices);
    Some(terms.fold(start, |sum, (stride, index)| sum + stride * index.clone()).simplified())
}

/// Makes a value argument of each length that only the data can tell.
pub fn name_unknown_lengths(kernel: &mut Kernel) {
    let mut lengths = Vec::new();
    for variable in &mut kernel.variables {
        for (at, axis) in variable.axes.iter_mut().enumerate().filter(|(_, axis)| axis.length.is_none()) {
            let name = Name::new(format!("{}.len{at}", variable.name));
            axis.length = Some(Expr::var(name));
            let length = Variable::new(name, VariableKind::Value { approximately: None }, variable.span);
            lengths.push(Variable { dtype: Some(Dtype::I32), ..length });
        }
    }
    kernel.variables.extend(lengths);
}
