//! The transformations of an array.

use super::loops::{LARGEST_GROUP, length};
use super::{Action, Way, Ways, unnamed};
use crate::diagnostic::Result;
use crate::kernel::{Kernel, Layout, Space, Tag, Variable};

/// The elements of float32 in a cache line.
const LINE: i64 = 16;

pub fn actions<'a>() -> Vec<Action<Array<'a>>> {
    vec![
        Action {
            name: "Stage in local memory",
            purpose: "A work-group copies a block of the array once, and then reads the copy.",
            ways: stage,
        },
        Action {
            name: "Pad",
            purpose: "Leaves a gap after each row, to align rows or to spread a column over the banks of local memory.",
            ways: pad,
        },
    ]
}

pub struct Array<'a> {
    kernel: &'a Kernel,
    variable: &'a Variable,
}

impl<'a> Array<'a> {
    pub fn find(kernel: &'a Kernel, name: &str) -> Result<Self> {
        Ok(Self { kernel, variable: kernel.variable(name).ok_or_else(|| unnamed(name))? })
    }
}

/// The block is what the short loops in the array's subscripts sweep.
fn stage(&Array { kernel, variable }: &Array) -> Ways {
    let name = &variable.name;
    if variable.space() != Space::Global {
        return Err(format!("`{name}` is not in global memory."));
    }
    let accesses =
        kernel.statements.iter().flat_map(|statement| kernel.accesses(statement).unwrap_or_default());
    let reads: Vec<_> = accesses.filter(|access| access.variable == *name && !access.is_write).collect();
    if reads.is_empty() {
        return Err(format!("The kernel does not read `{name}`."));
    }
    let mut swept: Vec<&str> = Vec::new();
    for read in &reads {
        for iname in &read.inames {
            if !swept.contains(&iname.as_str())
                && read.expr.any(&|part| part.as_var() == Some(iname))
                && !matches!(kernel.tag(iname), Tag::Group(_))
                && length(kernel, iname).is_some_and(|length| length <= LARGEST_GROUP)
            {
                swept.push(iname);
            }
        }
    }
    if swept.is_empty() {
        return Err(format!(
            "No short loop indexes `{name}`. Tile, strip-mine or parallelise its loops first."
        ));
    }
    let swept = swept.join(", ");
    let arguments = format!(r#""{name}", "{swept}", default_tag="l.auto", temporary_address_space="local""#);
    Ok(vec![Way::new(format!("over `{swept}`"), "add_prefetch", arguments)])
}

fn pad(&Array { variable, .. }: &Array) -> Ways {
    let name = &variable.name;
    let axis_at = |wanted: u32| {
        variable
            .axes
            .iter()
            .position(|axis| matches!(axis.layout, Layout::Nested { level, .. } if level == wanted))
    };
    let (Some(along), Some(across)) = (axis_at(0), axis_at(1)) else {
        return Err(format!("`{name}` has no packed rows."));
    };
    let (manner, multiple) =
        match variable.axes[along].length.as_ref().and_then(|length| length.eval(&|_| None)) {
            Some(row) => (format!("rows from {row} to {}", row.saturating_add(1)), row.saturating_add(1)),
            None => (format!("rows to a multiple of {LINE}"), LINE),
        };
    Ok(vec![Way::new(manner, "add_padding", format!(r#""{name}", {across}, {multiple}"#))])
}
