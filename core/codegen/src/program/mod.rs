//! The lowered program: bounds, guards, barriers, launches and flat indices, all settled for one target.
//!
//! Names are the script's own or the compiler's, which no script can spell. Emitters make identifiers of both.

mod faults;
mod units;
mod walk;

use std::sync::Arc;

use base::{Diagnostic, Name, Span};
use ir::kernel::{Dtype, Heading, MatrixUnit, Scalar, Space, Swizzle};
use ir::schedule::{group_var, local_var};
use ir::typed::{Place, Term};
use ir::{AtomicOp, Target};

pub use faults::{FaultLog, FaultTest};
pub use units::{Descriptor, UnitOperation};

use crate::Features;
use crate::layout::{Bulk, Element};
use crate::terms::integer::{add, int, times, var};

#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    pub name: Name,
    /// Array arguments in their order, then all else that has a buffer.
    pub globals: Vec<Global>,
    /// Value arguments in their order.
    pub scalars: Vec<(Name, Dtype)>,
    /// The tables that are written in the code. Some routine reads each.
    pub tables: Vec<LiteralTable>,
    pub routines: Vec<Routine>,
    pub host: Vec<HostStep>,
    /// If the code tests anything as it runs.
    pub faults: Option<FaultLog>,
    /// Its vectors are those of [`ir::Abilities::extends_vectors`]. A comparison of two gives a mask, which may
    /// be the condition of a choice.
    pub extends_vectors: bool,
    pub features: Features,
    pub notes: Vec<Diagnostic>,
}

/// What the function that replaces an imported one does around its launches. Terms are int32 formulas of the sizes.
pub struct DropIn<'a> {
    pub heading: &'a Heading,
    /// What the launches take for granted.
    pub conditions: Vec<Term>,
    /// The lengths of arrays, whose products must fit an int32.
    pub products: Vec<Vec<Term>>,
    /// The buffers that no caller gives, each with its number of elements.
    pub own: Vec<(Name, Term)>,
}

/// One buffer. That of a variable is laid out by [`ir::kernel::Variable::strides`].
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub dtype: Dtype,
    pub contents: Contents,
}

/// What a buffer holds as a run starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    Argument,
    Temporary,
    /// A table that is too long for the code.
    Table(Arc<[Term]>),
    /// One int32, which the program sets.
    Counter,
    /// An empty [`FaultLog`].
    Faults,
}

/// A read-only array of literals.
#[derive(Clone, Debug)]
pub struct LiteralTable {
    pub name: Name,
    pub dtype: Dtype,
    pub values: Arc<[Term]>,
}

/// Terms here are int32 formulas of value arguments and host loops; see [`Term::eval`].
#[derive(Clone, Debug)]
pub enum HostStep {
    /// An index into [`Program::routines`].
    Launch(usize),
    Loop {
        var: Name,
        start: Term,
        end: Term,
        body: Vec<HostStep>,
    },
}

/// The device function of one launch. It takes `bindings`, then `scalars`, in order.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: Name,
    /// Groups along each axis; the launch is skipped if a count is not positive. For a target without
    /// groups this and `local` are empty, as the axes have become loops.
    pub groups: Vec<Term>,
    pub local: Vec<u32>,
    /// If the loops over its groups are shared among the threads of a CPU.
    pub dealing: Option<Dealing>,
    /// The buffers that it uses.
    pub bindings: Vec<Allocation>,
    /// The value arguments and host loop variables that it uses.
    pub scalars: Vec<(Name, Dtype)>,
    /// Local and private temporaries. It reads each.
    pub temporaries: Vec<Allocation>,
    /// It may use the int32 variables [`ir::schedule::group_var`] and [`ir::schedule::local_var`].
    pub body: Vec<Stmt>,
}

/// Which thread runs which group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dealing {
    /// Each has one run of them. This costs least, and suits groups that are alike.
    Blocks,
    /// They go round. A thread then finds its data in its cache when the launch is repeated.
    InTurn,
    /// A thread takes the next when it is free.
    OnDemand,
}

/// A variable as one routine declares it.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub name: Name,
    pub space: Space,
    /// The element as declared. It is a vector if the routine treats an array of scalars as one of vectors.
    /// An access of vector type to an array of scalars takes neighbouring elements, at any alignment.
    pub dtype: Dtype,
    /// The number of elements of a temporary array or a table. `None` for a buffer, and for a private scalar.
    pub length: Option<u32>,
    pub written: bool,
    pub sharing: Sharing,
    pub home: Home,
    /// The offsets of an outline are plain, and a pass applies this.
    pub swizzle: Option<Swizzle>,
    /// Where the script declares it.
    pub span: Span,
}

/// What work-items expect of a variable beyond plain loads and stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Plain,
    /// Some store to it is atomic.
    Atomic,
    /// One group stores each element once, and a load waits for that. An element takes two words, which start as 0.
    Message,
    /// A load from it is a barrier, and gives the whole group one value.
    Uniform,
    /// Any store to it may take effect as late as a [`Stmt::Await`] allows.
    Awaited,
}

/// Where a temporary is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// At the top of its function.
    Function,
    /// By each [`Stmt::Declare`] of it.
    Block,
    /// Outside its function, which has no room for it.
    Module,
    /// Element by element, as every index into it is a constant.
    Registers,
    /// So many bytes into the local memory that the launch gives its groups.
    Pool(usize),
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Store {
        place: Place,
        value: Term,
        span: Span,
    },
    /// Stores `value`, in which the variable [`Stmt::old`] is the place's content, in one indivisible step. It
    /// retries until no other store comes between.
    Atomic {
        place: Place,
        value: Term,
        /// As for [`Stmt::Fetch`].
        result: Option<Name>,
        span: Span,
    },
    /// An atomic update for which the target has an instruction.
    Fetch {
        place: Place,
        operation: AtomicOp,
        operand: Term,
        /// A constant that takes what the place held, as [`Stmt::Let`] binds one.
        result: Option<Name>,
        span: Span,
    },
    /// Starts to copy `value`, a load from global memory, to a place in local memory.
    Copy {
        place: Place,
        value: Term,
        span: Span,
    },
    /// Closes a batch of the work-item's copies, and waits until all but the latest `pending` batches are done.
    Await {
        pending: u32,
        span: Span,
    },
    /// Binds a constant to the end of the enclosing block. No name shadows another, but sibling blocks
    /// may bind the same name.
    Let {
        name: Name,
        value: Term,
        span: Span,
    },
    /// Binds, as [`Stmt::Let`] does, the `value` of the work-item whose [number](Routine::item) is `source`. That is
    /// some value unless the two are in one aligned run of `width` work-items. Always in uniform control flow.
    Shuffle {
        name: Name,
        value: Term,
        source: Term,
        width: u32,
        span: Span,
    },
    /// Sets a private scalar whose home is [`Home::Block`], and declares it to the end of the enclosing block.
    Declare {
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
        unrolling: Unrolling,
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
        /// It is enough for each subgroup to wait for its own work-items.
        is_narrow: bool,
        span: Span,
    },
    /// An instruction of a matrix unit. Whole warps reach it together, and for `wgmma` four of them.
    Unit {
        operation: UnitOperation,
        operands: Vec<Term>,
        span: Span,
    },
    /// A remark in the compiler's own words, with no text from the script.
    Comment(&'static str),
}

/// What the device's compiler is asked to do with a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    None,
    Whole,
    By(u32),
    /// Where the target has this unit, a pass puts its instructions in the loop's place.
    Unit(MatrixUnit),
}

impl Program {
    /// Whether buffers and local arrays of this type are WGSL's `f16`. Any other 16-bit float is an `f32` there, so
    /// no two work-items share a word.
    pub fn packs_f16(&self, dtype: &Dtype) -> bool {
        self.target == Target::Wgsl && self.features.f16 && *dtype == Scalar::F16.into()
    }

    pub fn declares_f16(&self, array: &Allocation) -> bool {
        let is_buffer = array.space == Space::Global && array.length.is_none();
        self.packs_f16(&array.dtype) && (is_buffer || array.space == Space::Local)
    }

    /// How a buffer holds each of its elements.
    pub fn element(&self, dtype: &Dtype) -> Element {
        Element::new(dtype, if self.packs_f16(dtype) { Target::C } else { self.target })
    }
}

impl Routine {
    /// The lengths of the loops over groups that make up its whole body, one directly inside another.
    pub fn group_loops(&self) -> Vec<&Term> {
        let (mut counts, mut block) = (Vec::new(), &self.body);
        while let [Stmt::For { var, end, body, .. }] = &block[..]
            && (0..3).any(|axis| *var == group_var(axis))
        {
            counts.push(end);
            block = body;
        }
        counts
    }

    /// The bytes of local memory that its launch must give each group, beside those that it declares.
    pub fn pool_bytes(&self, target: Target) -> usize {
        let end =
            |it: &Allocation| if let Home::Pool(start) = it.home { start + it.bytes(target) } else { 0 };
        self.temporaries.iter().map(end).max().unwrap_or(0)
    }

    /// The work-items in a group.
    pub fn items(&self) -> u32 {
        self.local.iter().fold(1, |items, size| items.saturating_mul(*size))
    }

    /// A work-item's number within its group, in which axis 0 counts fastest.
    pub fn item(&self) -> Term {
        let axes = self.local.iter().enumerate().rev();
        axes.fold(int(0), |outer, (axis, &size)| {
            add(&times(&int(size.into()), &outer), &var(&local_var(axis)))
        })
    }

    /// The types that it shuffles, and the greatest width of a shuffle.
    pub fn shuffles(&self) -> (Vec<Scalar>, u32) {
        let (mut scalars, mut widest) = (Vec::new(), 0);
        Stmt::walk(&self.body, &mut |stmt| {
            if let Stmt::Shuffle { value, width, .. } = stmt {
                scalars.extend(value.dtype.as_scalar().filter(|it| !scalars.contains(it)));
                widest = widest.max(*width);
            }
        });
        (scalars, widest)
    }

    /// Its bindings and temporaries.
    pub fn allocations(&self) -> impl Iterator<Item = &Allocation> {
        self.bindings.iter().chain(&self.temporaries)
    }
}

impl LiteralTable {
    pub fn allocation(&self) -> Allocation {
        let length = Some(self.values.len() as u32);
        Allocation { length, written: false, ..Allocation::new(self.name, Space::Global, self.dtype.clone()) }
    }
}

impl Allocation {
    /// A buffer or a scalar of the compiler's own, which is written.
    pub fn new(name: Name, space: Space, dtype: Dtype) -> Self {
        let (sharing, home) = (Sharing::Plain, Home::Function);
        Self {
            name,
            space,
            dtype,
            length: None,
            written: true,
            sharing,
            home,
            swizzle: None,
            span: Span::NONE,
        }
    }

    /// The bytes of a temporary or a table.
    pub fn bytes(&self, target: Target) -> usize {
        Bulk::of(&self.dtype, target).bytes.saturating_mul(self.length.unwrap_or(1) as usize)
    }
}
