//! The transformations of an array.

use base::Name;
use ir::kernel::{Access, Kernel, Layout, Role, Space, Statement, Tag, Variable};
use ir::schedule::Scheduled;
use ir::step::{
    AddPrefetch, AssignmentToSubst, DimTags, DoubleBuffer, Order, SetTemporaryAddressSpace, TagArrayAxes,
};

use super::at_loop::is_plain;
use super::outline::length;
use super::pad::pad;
use super::parallel::LARGEST_GROUP;
use super::{Knobs, Move, Moves, Textbook, or_else};

pub fn textbook<'a>() -> [Textbook<AtArray<'a>>; 7] {
    [
        (
            "Stage in local memory",
            stage,
            "A work-group copies a block of the array once, and then reads the copy.",
        ),
        ("Pack", pack, "Copies a panel of the array once, so that a loop finds it in one piece each time."),
        (
            "Pad",
            pad,
            "Leaves a gap after each row, to align rows or to spread a column over the banks of local memory.",
        ),
        ("Transpose", transpose, "Stores a temporary the other way round. Its subscripts stay."),
        ("Double-buffer", double_buffer, "Fetches the next block while this one is in use."),
        ("Inline", inline, "Computes each element where it is used, so that the temporary goes."),
        ("Move", relocate, "Puts a temporary in another address space."),
    ]
}

pub struct AtArray<'a> {
    pub kernel: &'a Kernel,
    pub scheduled: &'a Scheduled,
    pub variable: &'a Variable,
    pub knobs: Knobs,
}

impl<'a> AtArray<'a> {
    /// The array as the generated code has it.
    pub fn stored(&self) -> Option<&'a Variable> {
        self.scheduled.kernel.variable(&self.variable.name)
    }

    pub fn space(&self) -> Space {
        self.stored().unwrap_or(self.variable).space()
    }

    fn temporary(&self) -> Result<Name, String> {
        let name = self.variable.name;
        self.variable
            .temporary()
            .map(|_| name)
            .ok_or_else(|| format!("`{name}` is an argument, and no temporary."))
    }

    fn global_reads(&self) -> Result<Vec<Access>, String> {
        let (kernel, name) = (self.kernel, &self.variable.name);
        if self.space() != Space::Global {
            return Err(format!("`{name}` is not in global memory."));
        }
        let accesses = kernel.statements.iter().flat_map(|it| kernel.accesses(it).unwrap_or_default());
        let reads: Vec<_> = accesses.filter(|access| access.variable == *name && !access.is_write).collect();
        if reads.is_empty() { Err(format!("The kernel does not read `{name}`.")) } else { Ok(reads) }
    }

    /// The one statement that writes it, if that has this role.
    fn writer(&self, role: Role) -> Option<&'a Statement> {
        let mut writers = self.kernel.statements.iter().filter(|it| it.writes(&self.variable.name));
        writers.next().filter(|first| first.role == role && writers.next().is_none())
    }
}

fn indexes(iname: &Name, read: &Access) -> bool {
    read.expr.any(&|part| part.as_var() == Some(iname))
}

/// The block is what the short loops in the array's subscripts sweep.
fn stage(array: &AtArray) -> Moves {
    let (kernel, name, reads) = (array.kernel, &array.variable.name, array.global_reads()?);
    let mut swept: Vec<Name> = Vec::new();
    for read in &reads {
        for iname in &read.inames {
            if !swept.contains(iname)
                && indexes(iname, read)
                && !matches!(kernel.tag(iname), Tag::Group(_))
                && length(kernel, *iname).is_some_and(|length| length <= LARGEST_GROUP)
            {
                swept.push(*iname);
            }
        }
    }
    if swept.iter().all(|iname| length(kernel, *iname) == Some(1)) {
        return Err(format!(
            "No short loop indexes `{name}`. Tile, strip-mine or parallelise its loops first."
        ));
    }
    let staging = |(manner, default_tag)| {
        let step = AddPrefetch {
            sweep_inames: Some(swept[..].into()),
            default_tag,
            temporary_address_space: Some(Space::Local),
            ..AddPrefetch::new(*name)
        };
        Move::new(manner, step)
    };
    let shared = (format!("over `{}`", swept.join(", ")), Tag::AutoLocal);
    Ok([shared, ("with plain loops, to share out yourself".to_owned(), Tag::None)].map(staging).into())
}

/// The panel is what is read inside a loop that reads it again in each iteration.
fn pack(array: &AtArray) -> Moves {
    let (kernel, name, reads) = (array.kernel, &array.variable.name, array.global_reads()?);
    let reader =
        array.scheduled.kernel.statements.iter().find(|it| array.scheduled.kernel.reads(it).contains(name));
    let nest = reader.iter().flat_map(|reader| &reader.inames).filter(|it| kernel.iname(it).is_some());
    let moves = |iname: &&Name| reads.iter().any(|read| indexes(iname, read));
    // With no loop outside it to choose a panel, the copy would be all of the array.
    let mut inside = nest.skip_while(|iname| !moves(iname)).skip_while(moves);
    let again = inside.next().filter(|again| !kernel.tag(again).is_lane());
    let swept: Vec<Name> = inside.filter(moves).copied().collect();
    let Some(again) = again.filter(|_| !swept.is_empty()) else {
        return Err(format!(
            "No loop reads one panel of `{name}` again and again. Tile or interchange first."
        ));
    };
    let manner = format!("`{}`, for all of `{again}`", swept.join(", "));
    Ok(vec![Move::new(manner, AddPrefetch { sweep_inames: Some(swept.into()), ..AddPrefetch::new(*name) })])
}

fn transpose(array: &AtArray) -> Moves {
    let (name, axes) = (array.temporary()?, &array.variable.axes);
    if axes.len() < 2 || axes.iter().any(|axis| matches!(axis.layout, Layout::Vec | Layout::Sep)) {
        return Err(format!("`{name}` has no rows and columns to swap."));
    }
    let first = array.variable.strides().and_then(|all| all.strides[0].as_int());
    let (manner, order) =
        if first == Some(1) { ("row by row", Order::C) } else { ("column by column", Order::F) };
    Ok(vec![Move::new(manner, TagArrayAxes::new(name, DimTags::packed(order, axes.len())))])
}

/// The loop is the innermost plain one that the fetch shares with a statement that reads it.
fn double_buffer(array: &AtArray) -> Moves {
    let (kernel, name) = (array.kernel, array.temporary()?);
    let readers = kernel.statements.iter().filter(|statement| kernel.reads(statement).contains(&name));
    let shared: Vec<Name> = readers.flat_map(|reader| kernel.all_inames(reader)).collect();
    let loops = array.writer(Role::Staging).into_iter().flat_map(|fetch| &fetch.inames);
    let along = loops.filter(|iname| is_plain(kernel.tag(iname))).rfind(|iname| shared.contains(iname));
    let buffering = |iname: &Name| Move::new(format!("along `{iname}`"), DoubleBuffer::new(name, *iname));
    or_else(along.map(buffering), format!("No loop fetches `{name}` anew in each iteration."))
}

fn inline(array: &AtArray) -> Moves {
    let name = array.temporary()?;
    let inlining = array.writer(Role::Written).map(|_| Move::new("", AssignmentToSubst::new(name)));
    or_else(inlining, format!("`{name}` is not computed by one statement of the script."))
}

fn relocate(array: &AtArray) -> Moves {
    let name = array.temporary()?;
    let declared = array.variable.temporary().and_then(|temporary| temporary.space);
    let others = Space::ALL.into_iter().filter(|it| Some(*it) != declared);
    let moving = |space: Space| {
        Move::new(format!("to {} memory", space.name()), SetTemporaryAddressSpace::new(name, Some(space)))
    };
    Ok(others.map(moving).collect())
}
