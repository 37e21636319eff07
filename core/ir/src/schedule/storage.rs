//! Where temporaries live, and how many copies of each there are.

use std::collections::{BTreeMap, BTreeSet};

use base::{Cause, Diagnostic, Name, Result};

use super::tree::{Node, launches_in, statements_in};
use crate::kernel::{Dtype, Expr, Kernel, Layout, Space, Statement, Tag, Variable, VariableKind};
use crate::rewrite::privatize::privatize;

/// A private array longer than this moves to global memory where it can; WGSL promises only 8 KiB of variables.
const LARGE_PRIVATE_ARRAY: i64 = 2048;

/// Gives each temporary its address space, and a copy for each iteration that is alive at the same time.
pub fn settle(kernel: &mut Kernel, body: &[Node]) -> Result<()> {
    let mut entries = vec![Vec::new(); kernel.statements.len()];
    number_entries(body, &mut Vec::new(), &mut 0, &mut entries);
    let mut spaces = Vec::new();
    for temporary in temporaries(kernel) {
        let name = temporary.name;
        let declared = kernel.variable(&name).and_then(|variable| variable.temporary()?.space);
        let mut space = declared.unwrap_or_else(|| temporary.inferred_space(kernel));
        let interleaved = temporary.interleaved_loops(kernel, &entries);
        if !interleaved.is_empty() {
            privatize(kernel, &name, &interleaved, base::Span::NONE)?;
        }

        let Some(variable) = kernel.variable(&name).filter(|_| !temporary.users.is_empty()) else {
            spaces.push(space);
            continue;
        };
        let length = variable.strides().and_then(|strides| strides.size.eval(&|_| None));
        let is_table = variable.table().is_some();
        if declared.is_none()
            && space == Space::Private
            && !is_table
            && length.is_none_or(|length| length > LARGE_PRIVATE_ARRAY)
            && variable.strides().is_some()
            && let Some(axes) = temporary
                .own_axes(kernel, body)
                .or_else(|| (length.is_none() && temporary.is_written_apart(kernel)).then(Vec::new))
        {
            if !axes.is_empty() {
                privatize(kernel, &name, &axes, base::Span::NONE)?;
                part_groups(kernel, &name, &axes);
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
        spaces.push(space);
    }
    let mut spaces = spaces.into_iter();
    for temporary in kernel.variables.iter_mut().filter_map(Variable::temporary_mut) {
        temporary.space = spaces.next();
    }
    Ok(())
}

/// Lays the copies of different groups apart, along the last axes of a temporary, which `inames` index. Only the
/// work-items of one group gain from neighbouring copies, and threads would contend for lines of the cache.
fn part_groups(kernel: &mut Kernel, temporary: &Name, inames: &[Name]) {
    let are_groups = Vec::from_iter(inames.iter().map(|iname| matches!(kernel.tag(iname), Tag::Group(_))));
    let Some(variable) = kernel.variable_mut(temporary) else { return };
    let levels = variable.axes.len() as u32;
    for (axis, is_group) in variable.axes.iter_mut().rev().zip(are_groups.into_iter().rev()) {
        if let (Layout::Nested { level, .. }, true) = (&mut axis.layout, is_group) {
            *level += levels;
        }
    }
}

/// A temporary with the statements that mention it.
struct Used {
    name: Name,
    users: Vec<usize>,
}

/// In the order of the kernel's variables.
fn temporaries(kernel: &Kernel) -> Vec<Used> {
    let used = |it: &Variable| it.temporary().map(|_| Used { name: it.name, users: Vec::new() });
    let mut all: Vec<Option<Used>> = kernel.variables.iter().map(used).collect();
    if all.iter().all(Option::is_none) {
        return Vec::new();
    }
    for (at, statement) in kernel.statements.iter().enumerate() {
        let mut note = |name: &Name| {
            let used = kernel.variables.place(name).and_then(|place| all[place].as_mut());
            used.into_iter().filter(|it| it.users.last() != Some(&at)).for_each(|it| it.users.push(at));
        };
        statement.domain.vars().iter().for_each(&mut note);
        statement
            .exprs()
            .for_each(|expr| expr.walk(&mut |node| node.variable().into_iter().for_each(&mut note)));
    }
    all.into_iter().flatten().collect()
}

/// For each statement, the loops around it, each with a number that tells it from other entries of its iname.
type Entries = [Vec<(Name, usize)>];

fn number_entries(nodes: &[Node], around: &mut Vec<(Name, usize)>, count: &mut usize, entries: &mut Entries) {
    for node in nodes {
        let depth = around.len();
        match node {
            Node::Statement(at) | Node::Barrier { written: Some(at), .. } => entries[*at] = around.clone(),
            Node::Loop(entry) => around.push((entry.iname, *count)),
            Node::Launch(_) | Node::Barrier { .. } => {}
        }
        *count += 1;
        number_entries(node.body(), around, count, entries);
        around.truncate(depth);
    }
}

impl Used {
    fn users<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = &'a Statement> {
        self.users.iter().map(|&at| &kernel.statements[at])
    }

    /// Each write, with the names in its subscript.
    fn writes<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = (&'a Statement, BTreeSet<Name>)> {
        self.users(kernel).flat_map(move |statement| {
            let targets = statement.targets().iter().filter(|target| target.variable() == Some(&self.name));
            targets.map(move |target| (statement, kernel.free_names(target)))
        })
    }

    /// The loops whose iterations each have a value of their own in the temporary, but do not run whole, one after
    /// another: lanes, and loops that are entered anew between two of its uses.
    fn interleaved_loops(&self, kernel: &Kernel, entries: &Entries) -> Vec<Name> {
        let Some(first) = self.users(kernel).next() else { return Vec::new() };
        let is_entered_anew = |iname: &Name| {
            let mut own = self.users.iter().flat_map(|&at| &entries[at]).filter(|(name, _)| name == iname);
            own.next().is_some_and(|first| own.any(|other| other != first))
        };
        let is_interleaved = |iname: &&Name| {
            self.users(kernel).all(|user| user.inames.contains(iname))
                && (kernel.tag(iname).is_lane() || is_entered_anew(iname))
                && self.writes(kernel).any(|(_, subscript)| !subscript.contains(*iname))
        };
        first.inames.iter().filter(is_interleaved).copied().collect()
    }

    /// loopy's rule: a temporary is shared as widely as the hardware axes in the subscript of a write.
    fn inferred_space(&self, kernel: &Kernel) -> Space {
        let of_write = |(writer, subscript): (&Statement, BTreeSet<Name>)| {
            let on =
                |test: fn(Tag) -> bool| writer.inames.iter().filter(move |iname| test(kernel.tag(iname)));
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
        self.writes(kernel).map(of_write).max().unwrap_or(Space::Private)
    }

    /// The hardware inames that tell the temporary's work-items apart, if all its users run in the same ones
    /// and their launches use no other axis.
    fn own_axes(&self, kernel: &Kernel, body: &[Node]) -> Option<Vec<Name>> {
        let users: Vec<&Statement> = self.users(kernel).collect();
        let hardware = |user: &Statement| {
            user.inames.iter().filter(|iname| kernel.tag(iname).is_hardware()).cloned().collect::<Vec<_>>()
        };
        let axes = hardware(users.first()?);
        let is_covered = |iname: &Name| axes.iter().any(|axis| kernel.tag(axis) == kernel.tag(iname));
        let launches = launches_in(body).into_iter().map(|(_, launch)| statements_in(&launch.body));
        let mut beside =
            launches.filter(|members| members.iter().any(|at| self.users.contains(at))).flatten();
        let covered = beside.all(|at| hardware(&kernel.statements[at]).iter().all(is_covered));
        (covered && users.iter().all(|user| axes.iter().all(|axis| user.inames.contains(axis))))
            .then_some(axes)
    }

    /// Whether every hardware iname of a write is in its subscript, so that one copy can serve all work-items.
    fn is_written_apart(&self, kernel: &Kernel) -> bool {
        self.writes(kernel).all(|(writer, subscript)| {
            writer.inames.iter().all(|iname| !kernel.tag(iname).is_hardware() || subscript.contains(iname))
        })
    }
}

/// Makes a value argument of each length that only the data can tell. Gives the array and axis of each.
pub fn name_unknown_lengths(kernel: &mut Kernel) -> BTreeMap<Name, (Name, usize)> {
    let (mut lengths, mut axes) = (Vec::new(), BTreeMap::new());
    for variable in &mut kernel.variables {
        for (at, axis) in variable.axes.iter_mut().enumerate().filter(|(_, axis)| axis.length.is_none()) {
            let name = Name::new(format!("{}.len{at}", variable.name));
            axis.length = Some(Expr::var(name));
            axes.insert(name, (variable.name, at));
            let length = Variable::new(name, VariableKind::Value { approximately: None }, variable.span);
            lengths.push(Variable { dtype: Some(Dtype::I32), ..length });
        }
    }
    kernel.variables.extend(lengths);
    axes
}
