//! The lowered program: bounds, guards, barriers, launches and flat indices, all settled for one target.
//!
//! Names are the script's own or the compiler's (`g.0`, `a.len0`); emitters mangle both.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Name, Span};
use ir::Target;
use ir::kernel::{Dtype, Space};
use ir::typed::{Place, Term};

#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    pub name: Name,
    /// Array arguments in their order, then global temporaries. Each is one buffer, laid out by
    /// [`ir::kernel::Variable::strides`].
    pub buffers: Vec<Buffer>,
    /// Value arguments in their order.
    pub scalars: Vec<(Name, Dtype)>,
    pub tables: Vec<Table>,
    pub launches: Vec<Launch>,
    pub host: Vec<Host>,
    /// Where the script declares each variable.
    pub declarations: BTreeMap<Name, Span>,
    /// If the code checks anything as it runs. The log is then the last of `buffers`.
    pub faults: Option<FaultLog>,
}

/// A buffer of int32 words, zero at first, in which a run notes its faults.
///
/// A record holds the number of a dispatch, that of a work-item, that of a check counted from 1, and the check's
/// values. So the least record is the first fault.
#[derive(Clone, Debug)]
pub struct FaultLog {
    /// The words in a record.
    pub width: usize,
    pub checks: Vec<Check>,
}

impl FaultLog {
    pub const BUFFER: &str = "faults.";
    /// The scalar that tells a launch on a GPU which dispatch it is.
    pub const DISPATCH: &str = "dispatch.";
    /// The word that ranks the earliest work-item to have reported, so that later ones need not.
    pub const BEST: usize = 0;
    /// The word that counts the records. It may pass [`Self::CAPACITY`].
    pub const COUNT: usize = 1;
    /// The word at which the records start.
    pub const RECORDS: usize = 2;
    pub const CAPACITY: usize = 256;
    /// Where the number of the check lies in a record.
    pub const CHECK: usize = 2;
}

/// The error for one thing that a run checks.
#[derive(Clone, Debug)]
pub struct Check {
    pub span: Span,
    /// It has a `{}` for each value.
    pub message: String,
    pub hint: &'static str,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: Name,
    pub dtype: Dtype,
    pub is_argument: bool,
}

/// A read-only array of literals.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: Name,
    pub dtype: Dtype,
    pub values: Arc<[Term]>,
}

/// Terms here are int32 formulas of value arguments and host loops; see [`Term::eval`].
#[derive(Clone, Debug)]
pub enum Host {
    Launch(usize),
    Loop { var: Name, start: Term, end: Term, body: Vec<Host> },
}

/// One device function. It takes `bindings`, then `scalars`, in order. Nothing that it declares is unused.
#[derive(Clone, Debug)]
pub struct Launch {
    pub name: Name,
    /// Groups along each axis; the launch is skipped if a count is not positive. For a CPU target this
    /// and `local` are empty, as the axes have become loops.
    pub groups: Vec<Term>,
    pub local: Vec<u32>,
    /// The buffers that it uses.
    pub bindings: Vec<Memory>,
    /// The value arguments and host loop variables that it uses.
    pub scalars: Vec<(Name, Dtype)>,
    /// Local and private temporaries, all declared at the top of the function.
    pub temporaries: Vec<Memory>,
    /// It may use the int32 variables `g.0` to `g.2` and `l.0` to `l.2`.
    pub body: Vec<Stmt>,
}

/// A variable as one launch declares it.
#[derive(Clone, Debug)]
pub struct Memory {
    pub name: Name,
    pub space: Space,
    /// The element as declared. It is a vector if the launch treats an array of scalars as one of vectors.
    pub dtype: Dtype,
    /// The number of elements of a temporary array. `None` for a buffer, and for a private scalar.
    pub length: Option<u32>,
    pub written: bool,
    /// Some store to it is atomic.
    pub atomic: bool,
}

impl Memory {
    /// WGSL only: the local int32 whose loads are uniform, and act as barriers.
    pub const AGREED: &str = "agreed.";
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Store {
        place: Place,
        value: Term,
        span: Span,
    },
    /// Stores `value`, in which the variable `old` is the place's content, in one indivisible step.
    Atomic {
        place: Place,
        old: Name,
        value: Term,
        /// `old` stays bound to the end of the enclosing block. The update must be one that all GPUs have.
        keeps_old: bool,
        span: Span,
    },
    /// Binds a constant to the end of the enclosing block. No name shadows another, but sibling blocks
    /// may bind the same name.
    Let {
        name: Name,
        value: Term,
        span: Span,
    },
    /// `for (int var = start; var < end; var += step)`.
    For {
        var: Name,
        start: Term,
        end: Term,
        step: u32,
        hint: Hint,
        body: Vec<Stmt>,
        span: Span,
    },
    If {
        condition: Term,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
        span: Span,
    },
    /// Always in uniform control flow. It orders local memory, and global memory too if `global`.
    Barrier {
        global: bool,
        span: Span,
    },
    /// A remark in the compiler's own words, with no text from the script.
    Comment(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    None,
    /// The device's compiler should unroll the loop, wholly or by this factor.
    Unroll(Option<u32>),
    /// The loop runs over work-groups on a CPU.
    Groups,
}
