//! The targets that code is generated for. Each is one row of abilities, and other code asks the row, not the name.

use serde::{Deserialize, Serialize};

use crate::kernel::Scalar::{self, *};
use crate::kernel::{Dialect, NumberClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    OpenCl,
    C,
    Wgsl,
    Cuda,
    Wasm,
}

/// What a target can do and what it promises.
#[derive(Debug)]
pub struct Abilities {
    /// Its name in flags and JSON, and in prose.
    pub name: &'static str,
    pub title: &'static str,
    /// `None` if its code is no text.
    pub dialect: Option<Dialect>,
    /// Without work-groups of its own, it runs them as loops.
    pub has_groups: bool,
    /// On all its devices, a group that has started goes on while others wait for it.
    pub has_fair_groups: bool,
    /// What holds a bool in memory that the host sees.
    pub stored_bool: Scalar,

    /// Signed overflow wraps, where C leaves it undefined.
    pub wraps: bool,
    /// A shift takes its count modulo the width.
    pub masks_shifts: bool,
    pub has_fma: bool,
    /// An expression can choose between two values and evaluate only that one.
    pub has_lazy_choice: bool,
    pub promises: Promises,

    /// The lengths of the vectors into which a `vec` loop over each type is packed, longest first.
    pub vector_lengths: &'static [(&'static [Scalar], &'static [u8])],
    /// The most lanes on which an operator works at once, and the most of which it takes a dot product.
    pub operator_lanes: usize,
    pub dot_lanes: usize,
    /// A vector can be loaded from neighbouring scalars, and stored to them, at any address.
    pub has_unaligned_vectors: bool,
    /// A store to one lane of a vector in memory leaves the others to other work-items.
    pub has_lane_stores: bool,
    /// Its language has no vectors, but its compilers do, with masks and at any address. Only `vec` loops use them.
    pub extends_vectors: bool,
    /// A loop tagged `mma` or `wgmma` becomes that instruction.
    pub has_matrix_units: bool,

    /// The types that it can update atomically, and whether they may be parts of a struct or a vector.
    pub atomic_types: &'static [Scalar],
    pub has_atomic_parts: bool,
    /// The updates that need no loop of compare-and-swap.
    pub atomic_instructions: &'static [(&'static [Scalar], &'static [AtomicOp])],

    /// Its compiler packs short loops into vectors, hoists invariants, shares loads and keeps arrays in registers.
    pub optimizes: bool,
    /// Its compiler takes no request to unroll, so a loop of up to this length that asks for it is written out.
    pub hinted_copies: Option<i64>,
    /// Its compiler must be able to see that a whole group reaches each barrier.
    pub demands_uniformity: bool,
    /// An entry of a table is a constant, which can make a whole expression one.
    pub has_constant_tables: bool,

    /// The most entries in a table that is one literal.
    pub longest_table: Option<usize>,
    /// The most levels in an expression, with room to spare for those that spelling it adds.
    pub deepest_term: Option<u32>,
    /// The most bytes in the variables of a function, and again in the private ones outside it.
    pub variable_bytes: Option<usize>,
    /// Each variable in local memory takes a multiple of this many bytes.
    pub local_granule: u64,
    /// The most local memory that a function may declare. With more, its launch gives it one pool for all.
    pub declared_local_bytes: Option<usize>,
    /// It can start a copy from global to local memory, and wait for it later.
    pub has_async_copies: bool,
}

/// How close to exact a target's floating-point arithmetic is.
#[derive(Clone, Copy, Debug)]
pub struct Promises {
    /// The error of a quotient, in units in the last place.
    pub quotient_ulps: f64,
    /// NaN and the infinities are results that can be relied on.
    pub has_special_values: bool,
    /// Powers and other functions are only as close as a shading language promises, not as a C library is.
    pub has_shader_functions: bool,
}

impl Promises {
    /// Those of IEEE 754 with a C library, which the interpreter keeps too.
    pub const IEEE: Promises =
        Promises { quotient_ulps: 1.0, has_special_values: true, has_shader_functions: false };
}

/// An atomic update that some target has one instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min,
    Max,
}

const EVERY_UPDATE: &[AtomicOp] = {
    use AtomicOp::*;
    &[Add, Sub, And, Or, Xor, Min, Max]
};

static OPENCL: Abilities = Abilities {
    name: "opencl",
    title: "OpenCL",
    dialect: Some(Dialect::OpenCl),
    has_groups: true,
    has_fair_groups: false,
    stored_bool: U8,
    wraps: false,
    masks_shifts: true,
    has_fma: true,
    has_lazy_choice: true,
    promises: Promises { quotient_ulps: 3.0, ..Promises::IEEE },
    vector_lengths: &[(&[F32, F64, I32, U32], &[16, 8, 4, 2])],
    operator_lanes: 16,
    dot_lanes: 4,
    has_unaligned_vectors: true,
    has_lane_stores: false,
    extends_vectors: false,
    has_matrix_units: false,
    atomic_types: &[I32, U32, I64, U64, F32, F64, C64],
    has_atomic_parts: true,
    atomic_instructions: &[(&[I32, U32], EVERY_UPDATE), (&[I64, U64], &[AtomicOp::Add, AtomicOp::Sub])],
    optimizes: true,
    hinted_copies: None,
    demands_uniformity: false,
    has_constant_tables: false,
    longest_table: None,
    deepest_term: None,
    variable_bytes: None,
    local_granule: 1,
    declared_local_bytes: None,
    has_async_copies: false,
};

static C99: Abilities = Abilities {
    name: "c",
    title: "C",
    dialect: Some(Dialect::C),
    has_groups: false,
    has_fair_groups: false,
    stored_bool: Bool,
    wraps: false,
    masks_shifts: false,
    has_fma: true,
    has_lazy_choice: true,
    promises: Promises::IEEE,
    vector_lengths: &[(&[F32, I32, U32], &[16, 8, 4, 2]), (&[F64, I64, U64], &[8, 4, 2])],
    operator_lanes: 0,
    dot_lanes: 0,
    has_unaligned_vectors: false,
    has_lane_stores: false,
    extends_vectors: true,
    has_matrix_units: false,
    atomic_types: &[],
    has_atomic_parts: false,
    atomic_instructions: &[
        (&[I32, U32, I64, U64], &[AtomicOp::Add, AtomicOp::Sub, AtomicOp::And, AtomicOp::Or, AtomicOp::Xor]),
        (&[F32, F64], &[AtomicOp::Add, AtomicOp::Sub]),
    ],
    optimizes: true,
    hinted_copies: None,
    demands_uniformity: false,
    has_constant_tables: false,
    longest_table: None,
    deepest_term: None,
    variable_bytes: None,
    local_granule: 1,
    declared_local_bytes: None,
    has_async_copies: false,
};

static WGSL: Abilities = Abilities {
    name: "wgsl",
    title: "WGSL",
    dialect: Some(Dialect::Wgsl),
    has_groups: true,
    has_fair_groups: false,
    stored_bool: U32,
    wraps: true,
    masks_shifts: true,
    has_fma: true,
    has_lazy_choice: false,
    promises: Promises { quotient_ulps: 3.0, has_special_values: false, has_shader_functions: true },
    vector_lengths: &[(&[F32, I32, U32], &[4, 2])],
    operator_lanes: 4,
    dot_lanes: 4,
    has_unaligned_vectors: false,
    has_lane_stores: false,
    extends_vectors: false,
    has_matrix_units: false,
    atomic_types: &[I8, I16, I32, I64, U8, U16, U32, U64, F32, F64],
    has_atomic_parts: false,
    atomic_instructions: &[(&[I32, U32, I64, U64], EVERY_UPDATE)],
    optimizes: true,
    hinted_copies: Some(16),
    demands_uniformity: true,
    has_constant_tables: true,
    longest_table: Some(2047),
    deepest_term: Some(40),
    variable_bytes: Some(8192),
    local_granule: 16,
    declared_local_bytes: None,
    has_async_copies: false,
};

static CUDA: Abilities = Abilities {
    name: "cuda",
    title: "CUDA",
    dialect: Some(Dialect::Cuda),
    has_groups: true,
    has_fair_groups: true,
    stored_bool: Bool,
    wraps: false,
    masks_shifts: false,
    has_fma: true,
    has_lazy_choice: true,
    promises: Promises::IEEE,
    vector_lengths: &[(&[F32, I32, U32], &[4, 2]), (&[F64], &[2]), (&[F16, BF16], &[8, 4, 2])],
    operator_lanes: 0,
    dot_lanes: 0,
    has_unaligned_vectors: false,
    has_lane_stores: true,
    extends_vectors: false,
    has_matrix_units: true,
    atomic_types: &[I32, U32, I64, U64, F32, F64],
    has_atomic_parts: true,
    atomic_instructions: &[(&[I32, U32], EVERY_UPDATE), (&[U64, F32, F64], &[AtomicOp::Add])],
    optimizes: true,
    hinted_copies: None,
    demands_uniformity: false,
    has_constant_tables: false,
    longest_table: None,
    deepest_term: None,
    variable_bytes: None,
    local_granule: 1,
    declared_local_bytes: Some(48 << 10),
    has_async_copies: true,
};

static WASM: Abilities = Abilities {
    name: "wasm",
    title: "WebAssembly",
    dialect: None,
    has_groups: false,
    has_fair_groups: false,
    stored_bool: Bool,
    wraps: true,
    masks_shifts: true,
    has_fma: false,
    has_lazy_choice: true,
    promises: Promises::IEEE,
    vector_lengths: &[(&[F32, I32, U32], &[4]), (&[F64], &[2])],
    operator_lanes: 16,
    dot_lanes: 0,
    has_unaligned_vectors: true,
    has_lane_stores: false,
    extends_vectors: false,
    has_matrix_units: false,
    atomic_types: &[],
    has_atomic_parts: false,
    atomic_instructions: &[],
    optimizes: false,
    hinted_copies: None,
    demands_uniformity: false,
    has_constant_tables: false,
    longest_table: None,
    deepest_term: None,
    variable_bytes: None,
    local_granule: 1,
    declared_local_bytes: None,
    has_async_copies: false,
};

impl Target {
    pub const ALL: [Target; 5] = [Target::OpenCl, Target::C, Target::Wgsl, Target::Cuda, Target::Wasm];

    pub fn abilities(self) -> &'static Abilities {
        match self {
            Target::OpenCl => &OPENCL,
            Target::C => &C99,
            Target::Wgsl => &WGSL,
            Target::Cuda => &CUDA,
            Target::Wasm => &WASM,
        }
    }

    /// Whether its code can be shown.
    pub fn is_text(self) -> bool {
        self.abilities().dialect.is_some()
    }

    /// The type in which it computes a value of this one. That has 32 bits, or two such parts, if it lacks the type.
    #[inline]
    pub fn held_as(self, scalar: Scalar) -> Scalar {
        if self.abilities().dialect.is_none_or(|dialect| scalar.spelling(dialect).is_some()) {
            return scalar;
        }
        match scalar.class() {
            NumberClass::Truth | NumberClass::Unsigned => U32,
            NumberClass::Signed => I32,
            NumberClass::Float(_) => F32,
            NumberClass::Complex(_) => C64,
        }
    }

    /// The type in which it keeps a value of this one where the host sees it.
    pub fn stored_as(self, scalar: Scalar) -> Scalar {
        if scalar == Bool { self.abilities().stored_bool } else { self.held_as(scalar) }
    }

    /// Whether it lacks some type.
    pub fn narrows(self) -> bool {
        Scalar::ALL.into_iter().any(|scalar| self.held_as(scalar) != scalar)
    }
}

impl Abilities {
    /// Longest first.
    pub fn vectors_of(&self, scalar: Scalar) -> &'static [u8] {
        listed(self.vector_lengths, scalar)
    }

    pub fn has_atomic(&self, operation: AtomicOp, scalar: Scalar) -> bool {
        listed(self.atomic_instructions, scalar).contains(&operation)
    }
}

fn listed<T>(lists: &[(&[Scalar], &'static [T])], scalar: Scalar) -> &'static [T] {
    lists.iter().find(|(scalars, _)| scalars.contains(&scalar)).map_or(&[], |(_, list)| list)
}
