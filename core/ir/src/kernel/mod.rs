//! The kernel as a script sees it: statements over integer sets, not yet typed or ordered.
//!
//! Every statement and reduction holds its own domain. A transformation can therefore change the
//! loops of some statements and leave the rest, and loops with different bounds can be fused.

mod affine;
mod constants;
mod conversion;
mod dependence;
mod dtype;
mod dtype_names;
mod expr;
mod heading;
mod layout;
mod loop_domains;
mod precision;
mod print;
mod query;
mod rewrite;
mod roster;
mod rules;
mod sameness;
mod scalar;
mod statement;
mod swizzle;
mod variable;
mod weight;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use base::sets::{Basic, Set};
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span};

pub use affine::{affine_condition, combine, piecewise};
pub use dependence::DependenceKind;
pub use dtype::{Dtype, Field, Struct};
pub use expr::{BinaryOp, Expr, ExprKind, ReduceOp, Reduction, UnaryOp};
pub use heading::{Heading, Supplied, Supplier};
pub use precision::Precision;
pub use scalar::{Dialect, NumberClass, Scalar};

pub use layout::Strides;
pub use query::Access;
pub use rewrite::Reindexing;
pub use roster::{Keyed, Roster};
pub use statement::{Action, BarrierKind, Origin, Role, Statement};
pub use swizzle::Swizzle;
pub use variable::{Axis, Former, Layout, Space, Temporary, Variable, VariableKind};

/// Two are equal if they differ only in where things were written, and so are their parts.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: Name,
    pub inames: Roster<Iname>,
    /// Arguments in their order, and temporaries.
    pub variables: Roster<Variable>,
    /// In text order, which settles what dependencies and priorities leave open.
    pub statements: Roster<Statement>,
    pub rules: Roster<Rule>,
    /// What is known of the value arguments, and the values of sizes that have been fixed.
    pub assumptions: Basic,
    /// The nestings that `for` blocks wrote, each outermost first.
    pub nestings: Vec<Vec<Name>>,
    /// The calls of `prioritize_loops`, oldest first. A later one wins where two conflict.
    pub priorities: Vec<Priority>,
    /// The kernels that `merge` has made callable from this one.
    pub callees: Vec<Kernel>,
    /// Made by `make_function`, so meant to be called and not launched.
    pub is_function: bool,
    /// The option `insert_gbarriers`: scheduling ends a launch wherever a dependency crosses work-items.
    pub inserts_global_barriers: bool,
    /// The accumulators of reductions and scans over local axes ask to be [shuffled](Temporary::is_shuffled).
    pub uses_subgroups: bool,
    /// The launches that are to run as one.
    pub turns: Vec<Turn>,
    /// If it was imported from a function of C: how that is called, or a clause on why no code can replace it.
    pub heading: Option<Arc<std::result::Result<Heading, String>>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Iname {
    pub name: Name,
    pub tag: Tag,
    /// How many iterations to peel from the start and from the end.
    pub slabs: (u32, u32),
    /// Its range while no statement uses it. See [`Kernel::range_of`].
    pub spare_range: Option<Set>,
    /// Where it was made or last tagged.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tag {
    #[default]
    None,
    /// `for` or `ord`: sequential, and meant to stay so.
    Sequential,
    Group(u8),
    Local(u8),
    /// `l.auto`: scheduling picks the local axis.
    AutoLocal,
    Unroll,
    /// `unr_hint` or `unr_hint.N`: the device's compiler is asked to unroll.
    UnrollHint(Option<u32>),
    Ilp,
    IlpSeq,
    Vec,
    /// `mma` or `wgmma`: a sequential loop, whose products a matrix unit takes at once where there is one.
    Unit(MatrixUnit),
}

/// An instruction that multiplies small matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MatrixUnit {
    /// `mma.sync`, of one warp.
    Mma,
    /// `wgmma`, of four warps.
    Wgmma,
}

impl MatrixUnit {
    pub const ALL: [(&str, MatrixUnit); 2] = [("mma", MatrixUnit::Mma), ("wgmma", MatrixUnit::Wgmma)];
    /// The products that one instruction adds to each sum.
    pub const DEPTH: usize = 16;
}

/// The group in which a `g.0` iname has the value `i` runs in turn `scale * i + shift` of a joint launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub iname: Name,
    pub scale: i64,
    pub shift: i64,
}

#[derive(Clone, Debug)]
pub struct Priority {
    /// Outermost first.
    pub inames: Vec<Name>,
    /// The inames as it was given, with the tags that they had then. Later steps leave this alone.
    pub given: Arc<[(Name, Tag)]>,
    pub span: Span,
}

/// A substitution rule, `name(parameters) := body`. Every use is an [`ExprKind::Call`].
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Expr,
    pub span: Span,
}

impl Kernel {
    /// Gives these types to those of the variables that have none, or only a default.
    pub fn give_types(&mut self, types: &[(Name, Dtype)]) {
        let types: BTreeMap<Name, &Dtype> = types.iter().rev().map(|(name, dtype)| (*name, dtype)).gather();
        for variable in self.variables.iter_mut().filter(|variable| variable.stated_type().is_none()) {
            variable.dtype = types.get(&variable.name).copied().cloned().or(variable.dtype.take());
        }
    }

    /// Nests these loops in their order, outermost first.
    pub fn prioritize(&mut self, inames: Vec<Name>, span: Span) {
        let given = inames.iter().map(|iname| (*iname, self.tag(iname))).collect();
        self.priorities.push(Priority { inames, given, span });
    }

    /// Drops what the assumptions say of sizes that have been fixed, whose names another kernel may use.
    pub fn forget_fixed_sizes(&mut self) -> Result<()> {
        let mut fixed = self.assumptions.vars();
        fixed.retain(|name| self.variable(name).is_none());
        self.assumptions = self.assumptions.shadow(&fixed)?;
        Ok(())
    }

    /// Removes inames in which nothing runs, from nestings, priorities and the ranges of others too.
    pub fn drop_inames(&mut self, unused: &[Name]) -> Result<()> {
        self.inames.retain(|iname| !unused.contains(&iname.name));
        for nest in
            self.nestings.iter_mut().chain(self.priorities.iter_mut().map(|priority| &mut priority.inames))
        {
            nest.retain(|iname| !unused.contains(iname));
        }
        for range in self.inames.iter_mut().filter_map(|iname| iname.spare_range.as_mut()) {
            *range = range.project_out(unused)?;
        }
        Ok(())
    }

    /// Whether it writes an argument.
    pub fn has_output(&self) -> bool {
        let mut written = self.statements.iter().flat_map(Statement::targets).filter_map(Expr::variable);
        written.any(|name| self.variable(name).is_some_and(|variable| variable.temporary().is_none()))
    }
}

impl Keyed for Iname {
    fn key(&self) -> Name {
        self.name
    }
}

impl Keyed for Variable {
    fn key(&self) -> Name {
        self.name
    }
}

impl Keyed for Statement {
    fn key(&self) -> Name {
        self.id
    }
}

impl Keyed for Rule {
    fn key(&self) -> Name {
        self.name
    }
}

impl Iname {
    pub fn new(name: Name, tag: Tag, span: Span) -> Self {
        Self { name, tag, slabs: (0, 0), spare_range: None, span }
    }
}

impl Tag {
    /// Reads a tag as scripts spell it.
    pub fn parse(text: &str, span: Span) -> Result<Tag> {
        let axis = |digits: &str| digits.parse::<u8>().ok().filter(|&axis| axis < 3);
        let tag = match text.split_once('.') {
            None if text == "for" || text == "ord" => Some(Tag::Sequential),
            None if text == "unr" => Some(Tag::Unroll),
            None if text == "unr_hint" => Some(Tag::UnrollHint(None)),
            None if text == "ilp" => Some(Tag::Ilp),
            None if text == "vec" => Some(Tag::Vec),
            None if text == "mma" => Some(Tag::Unit(MatrixUnit::Mma)),
            None if text == "wgmma" => Some(Tag::Unit(MatrixUnit::Wgmma)),
            Some(("ilp", "unr")) => Some(Tag::Ilp),
            Some(("ilp", "seq")) => Some(Tag::IlpSeq),
            Some(("l", "auto")) => Some(Tag::AutoLocal),
            Some(("g", digits)) => axis(digits).map(Tag::Group),
            Some(("l", digits)) => axis(digits).map(Tag::Local),
            Some(("unr_hint", digits)) => digits.parse().ok().map(|count| Tag::UnrollHint(Some(count))),
            _ => None,
        };
        let known = "g.0 g.1 g.2 l.0 l.1 l.2 l.auto unr unr_hint ilp ilp.seq vec for ord mma wgmma";
        tag.ok_or_else(|| Diagnostic::unknown(span, "iname tag", text, known.split(' ')))
    }

    /// The first axis of groups, or else of work-items, that is not among `used`.
    pub fn first_unused(of_groups: bool, used: &[Tag], span: Span) -> Result<Tag> {
        let mut axes = (0..3).map(if of_groups { Tag::Group } else { Tag::Local });
        axes.find(|tag| !used.contains(tag))
            .ok_or_else(|| Diagnostic::error(span, "all three axes are in use"))
    }

    pub fn is_hardware(self) -> bool {
        matches!(self, Tag::Group(_) | Tag::Local(_) | Tag::AutoLocal)
    }

    pub fn is_unit(self) -> bool {
        matches!(self, Tag::Unit(_))
    }

    /// Whether each iteration is a lane with private temporaries of its own.
    pub fn is_lane(self) -> bool {
        matches!(self, Tag::Ilp | Tag::IlpSeq | Tag::Vec)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Tag::None => Ok(()),
            Tag::Sequential => f.write_str("for"),
            Tag::Group(axis) => write!(f, "g.{axis}"),
            Tag::Local(axis) => write!(f, "l.{axis}"),
            Tag::AutoLocal => f.write_str("l.auto"),
            Tag::Unroll => f.write_str("unr"),
            Tag::UnrollHint(None) => f.write_str("unr_hint"),
            Tag::UnrollHint(Some(count)) => write!(f, "unr_hint.{count}"),
            Tag::Ilp => f.write_str("ilp"),
            Tag::IlpSeq => f.write_str("ilp.seq"),
            Tag::Vec => f.write_str("vec"),
            Tag::Unit(MatrixUnit::Mma) => f.write_str("mma"),
            Tag::Unit(MatrixUnit::Wgmma) => f.write_str("wgmma"),
        }
    }
}
