//! Arguments and temporaries.

use std::sync::Arc;

use base::{Name, Span};

use super::{Dtype, Expr, ReduceOp, Scalar, Swizzle};

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub kind: VariableKind,
    /// `None` until it is declared or inferred.
    pub dtype: Option<Dtype>,
    /// It is a size that the script has given no type, so a step may replace the one that it has.
    pub has_default_type: bool,
    /// Empty for a scalar.
    pub axes: Vec<Axis>,
    /// The elements before the first: a constant or a value argument.
    pub offset: Option<Expr>,
    pub atomic: bool,
    /// What it was before it was renamed, reshaped or concatenated. Empty if it is as it was made.
    pub former: Vec<Former>,
    pub span: Span,
}

/// Says that an element of a variable is the element `name[indices]` of the kernel as first made,
/// provided that those indices lie within `shape`. An element that no `Former` claims is padding.
#[derive(Clone, Debug, PartialEq)]
pub struct Former {
    pub name: Name,
    pub shape: Vec<Option<Expr>>,
    /// Affine in the value arguments and in the element's present indices, which are [`Former::axis`].
    pub indices: Vec<Expr>,
    /// The indices that it had between two changes of shape, each with its axis's length, below which it must lie too.
    pub interim: Vec<[Expr; 2]>,
}

impl Former {
    /// The name that stands for the present index along an axis: `axis.0`.
    pub fn axis(axis: usize) -> Name {
        Name::new(format!("axis.{axis}"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum VariableKind {
    /// A scalar passed by value. Sizes are of this kind.
    Value {
        approximately: Option<i64>,
    },
    /// An array in global memory. `None` leaves a direction to what the statements do.
    Array {
        is_input: Option<bool>,
        is_output: Option<bool>,
    },
    Temporary(Temporary),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Temporary {
    /// `None` leaves it to the hardware axes of the statements that write it.
    pub space: Option<Space>,
    /// Temporaries that name the same storage share memory.
    pub storage: Option<Name>,
    /// The literals of a read-only table, in row-major order.
    pub initializer: Option<Arc<[Expr]>>,
    /// The kind of reduction or scan whose partial results it holds.
    pub accumulator: Option<ReduceOp>,
    /// They are those of a scan across the work-items of a group, along its last axis.
    pub is_scan: bool,
    pub swizzle: Option<Swizzle>,
    /// Copies into it may be asynchronous, where lowering proves that no result can tell.
    pub is_pipelined: bool,
    /// It is to be kept in registers, and read by shuffles. In a scheduled kernel, no two subgroups share an element.
    pub is_shuffled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Private,
    Local,
    Global,
}

impl Space {
    pub const ALL: [Space; 3] = [Space::Private, Space::Local, Space::Global];

    /// As scripts spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Space::Private => "private",
            Space::Local => "local",
            Space::Global => "global",
        }
    }
}

/// Indices run from 0. `make_kernel` subtracts a temporary's base indices in the subscripts.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// `None` if it is unknown, as under an indirect subscript. The data then gives it.
    pub length: Option<Expr>,
    pub layout: Layout,
    pub name: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// Packed by `level`, lowest fastest, with this axis's stride rounded up to a multiple of `pad_to`.
    Nested { level: u32, pad_to: u32 },
    /// A stride in elements.
    Stride(Expr),
    /// The lanes of a vector.
    Vec,
    /// A separate buffer for each index.
    Sep,
}

impl Axis {
    /// Packed axes in row-major order, or column-major if `fortran`.
    pub fn packed(lengths: Vec<Option<Expr>>, fortran: bool) -> Vec<Axis> {
        let rank = lengths.len();
        let level = |axis: usize| if fortran { axis } else { rank - 1 - axis } as u32;
        let axes = lengths.into_iter().enumerate();
        axes.map(|(axis, length)| Axis {
            length,
            layout: Layout::Nested { level: level(axis), pad_to: 1 },
            name: None,
        })
        .collect()
    }
}

impl Variable {
    /// A scalar of no type yet.
    pub fn new(name: Name, kind: VariableKind, span: Span) -> Self {
        Self {
            name,
            kind,
            dtype: None,
            has_default_type: false,
            axes: Vec::new(),
            offset: None,
            atomic: false,
            former: Vec::new(),
            span,
        }
    }

    pub fn new_temporary(name: Name, lengths: Vec<Expr>, temporary: Temporary, span: Span) -> Self {
        let axes = Axis::packed(lengths.into_iter().map(Some).collect(), false);
        Self { axes, ..Self::new(name, VariableKind::Temporary(temporary), span) }
    }

    /// Its type, unless that is open or a default.
    pub fn stated_type(&self) -> Option<&Dtype> {
        self.dtype.as_ref().filter(|_| !self.has_default_type)
    }

    pub fn is_integer(&self) -> bool {
        self.dtype.as_ref().and_then(Dtype::as_scalar).is_some_and(Scalar::is_integer)
    }

    pub fn is_value(&self) -> bool {
        matches!(self.kind, VariableKind::Value { .. })
    }

    /// A temporary whose space is still open counts as private.
    pub fn space(&self) -> Space {
        match &self.kind {
            VariableKind::Value { .. } => Space::Private,
            VariableKind::Array { .. } => Space::Global,
            VariableKind::Temporary(temporary) => temporary.space.unwrap_or(Space::Private),
        }
    }

    /// The literals of a read-only table.
    pub fn table(&self) -> Option<&[Expr]> {
        self.temporary()?.initializer.as_deref()
    }

    pub fn is_accumulator(&self) -> bool {
        self.temporary().is_some_and(|temporary| temporary.accumulator.is_some())
    }

    pub fn swizzle(&self) -> Option<Swizzle> {
        self.temporary()?.swizzle
    }

    pub fn is_pipelined(&self) -> bool {
        self.temporary().is_some_and(|temporary| temporary.is_pipelined)
    }

    pub fn temporary(&self) -> Option<&Temporary> {
        match &self.kind {
            VariableKind::Temporary(temporary) => Some(temporary),
            _ => None,
        }
    }

    pub fn temporary_mut(&mut self) -> Option<&mut Temporary> {
        match &mut self.kind {
            VariableKind::Temporary(temporary) => Some(temporary),
            _ => None,
        }
    }

    /// The name that it was made with.
    pub fn first_name(&self) -> &Name {
        self.former.first().map_or(&self.name, |former| &former.name)
    }

    /// [`Variable::former`], or the variable itself if it is as it was made.
    pub fn formers(&self) -> Vec<Former> {
        if !self.former.is_empty() {
            return self.former.clone();
        }
        let shape = self.axes.iter().map(|axis| axis.length.clone()).collect();
        let indices = (0..self.axes.len()).map(|axis| Expr::var(Former::axis(axis))).collect();
        vec![Former { name: self.name, shape, indices, interim: Vec::new() }]
    }

    /// The expressions in its shape, strides and offset, and in those of what it was.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let axes = self.axes.iter().flat_map(|axis| {
            let stride = if let Layout::Stride(stride) = &axis.layout { Some(stride) } else { None };
            axis.length.iter().chain(stride)
        });
        let former = self.former.iter().flat_map(|former| {
            former.shape.iter().flatten().chain(&former.indices).chain(former.interim.iter().flatten())
        });
        axes.chain(&self.offset).chain(former)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let axes = self.axes.iter_mut().flat_map(|axis| {
            let stride = if let Layout::Stride(stride) = &mut axis.layout { Some(stride) } else { None };
            axis.length.iter_mut().chain(stride)
        });
        let former = self.former.iter_mut().flat_map(|former| {
            former
                .shape
                .iter_mut()
                .flatten()
                .chain(&mut former.indices)
                .chain(former.interim.iter_mut().flatten())
        });
        axes.chain(&mut self.offset).chain(former)
    }
}
