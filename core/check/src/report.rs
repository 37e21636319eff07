//! What analysis says about a script, as data for the page and the command line.

use std::fmt;

use base::{Diagnostic, Span};
pub use ir::kernel::DependenceKind;
use serde::{Deserialize, Serialize};

/// Names with their values: sizes, or the loop variables of one iteration.
pub type Values = Vec<(String, i64)>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// One for each of the script's steps.
    pub steps: Vec<Judgement>,
    /// Everything to say about the script, its evaluation included, in the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Preserves,
    Changes,
    Defines,
    Pending,
    Unknown,
}

/// The verdict on one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Why, in whole sentences. For `changes` this tells the witness.
    pub explanation: String,
    /// The verdict is `preserves`, but only up to the order and grouping of floating-point sums and products.
    pub rounding: bool,
    /// The verdict is `changes`, but it is no error: a later step restores the meaning, or accepts the new one.
    pub repaired: bool,
    /// It is `repaired` by `ls.define`.
    pub accepted: bool,
    pub inherits: Option<Inheritance>,
    pub witness: Option<Witness>,
    /// Those of a step that is `changes` need the script, so only a [`Report`] has them.
    pub hints: Vec<Hint>,
    /// The step that says what this step's kernel should compute.
    pub baseline: usize,
}

/// What a step's kernel still has from an earlier step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inheritance {
    pub step: usize,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Flaw {
    Change,
    Race,
    /// The earlier step is `unknown`.
    Doubt,
}

/// Two accesses that show a change of meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub fault: Fault,
    /// The least sizes at which it happens.
    pub sizes: Values,
    /// The element that the accesses share: `a[1, 1]`.
    pub element: String,
    /// The access that used to run first, if the two had an order.
    pub first: Event,
    /// It is absent only when a single access shows the change, such as a write that is lost.
    pub second: Option<Event>,
    /// Which inputs show it, as [`interpret::Setup::probe`] numbers them for the later kernel.
    pub probe: u64,
    /// Those of their elements that matter, each with its value: `key[0]` and `3`.
    pub inputs: Vec<(String, String)>,
    /// What a run on them gave. A race and an overlap have none, nor has a kernel that is too large to run.
    pub divergence: Option<Divergence>,
}

/// An element of an argument that two kernels leave with different values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divergence {
    pub element: String,
    /// In the earlier or first kernel, and in the other.
    pub sides: [Derivation; 2],
}

impl Divergence {
    /// The value of a side whose run has stopped at a fault. Its formula then tells of that.
    pub const FAULT: &str = "an error";

    pub fn is_fault(&self) -> bool {
        self.sides.iter().any(|side| side.value == Self::FAULT)
    }
}

/// How one kernel comes to a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derivation {
    /// In terms of the inputs, with `…` for what is left out: `(x[2] - x[1]) - (x[1] - x[0])`.
    pub formula: String,
    pub value: String,
    /// The statement at which it parts from the other kernel. It is none if the kernel leaves the element as it was.
    pub span: Span,
}

/// Whether two kernels that share no steps compute the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Equivalence {
    pub verdict: Sameness,
    /// Why, in whole sentences.
    pub explanation: String,
    /// It is there for `differs`.
    pub witness: Option<Counterexample>,
    /// For `unknown`, the sizes at which runs of the two agreed.
    pub agreed: Vec<Values>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sameness {
    Equal,
    EqualUpToRounding,
    Differs,
    Unknown,
}

/// A run that tells two kernels apart. Its parts are those of a [`Witness`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    pub sizes: Values,
    pub probe: u64,
    pub inputs: Vec<(String, String)>,
    pub divergence: Divergence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The second access now runs before the first.
    Reordered,
    /// Nothing orders the two accesses.
    Race,
    /// The order is kept, but the value no longer gets from the write to the read.
    Storage,
    /// Other operations, types or operands give another value.
    Value,
}

/// One access by one iteration of a statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The id that the statement was made with.
    pub statement: String,
    /// In the loop variables that the statement was written with.
    pub iteration: Values,
    pub writes: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hint {
    pub text: String,
    pub fix: Option<Fix>,
}

/// A change to a script, after which the script has been checked and the step is no error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// What to do with `lines`: "Add after line 4".
    pub instruction: String,
    pub lines: Vec<String>,
    /// The whole script once that is done.
    pub script: String,
    /// It accepts the new meaning, and does not restore the old.
    pub accepts: bool,
}

/// The dependences of one step's kernel, and what they mean for its loops.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dependences {
    pub dependences: Vec<Dependence>,
    /// Outer loops come before the loops inside them.
    pub loops: Vec<LoopSummary>,
}

/// The pairs of iterations in which two accesses touch one element and one loop carries the order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependence {
    pub kind: DependenceKind,
    pub variable: String,
    /// The access that runs first.
    pub source: Reference,
    pub sink: Reference,
    /// An entry for each loop around both, outermost first.
    pub vector: Vec<Distance>,
    /// `None` if both are in the same iteration of every loop around them.
    pub carrier: Option<String>,
    /// False if an index or a loop bound is not affine, so that the accesses may never meet.
    pub exact: bool,
    /// Both accesses belong to a reduction or to atomic updates, so their order is free.
    pub reduction: bool,
}

/// An access in the text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub statement: String,
    pub text: String,
    pub span: Span,
}

/// The range of the sink's iteration minus the source's. It prints as a number or as a direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distance {
    pub iname: String,
    pub min: Option<i64>,
    pub max: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopSummary {
    pub iname: String,
    pub parallelism: Parallelism,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Parallelism {
    /// It carries no dependence, except by reusing private temporaries.
    Parallel,
    /// It carries only reductions and atomic updates.
    Reduction,
    /// It carries only dependences that are not exact.
    Unknown,
    Sequential,
}

/// A dependence between two iterations at given sizes, in the step's own inames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    /// An index into [`Dependences::dependences`].
    pub dependence: usize,
    pub from: Values,
    pub to: Values,
}

impl Judgement {
    /// An earlier step whose change of meaning or race this step's kernel still has.
    pub fn broken_by(&self) -> Option<usize> {
        self.inherits.filter(|it| it.flaw != Flaw::Doubt).map(|it| it.step)
    }

    /// Its hints as one text.
    pub fn advice(&self) -> Option<String> {
        self.hints.iter().map(Hint::to_string).reduce(|earlier, later| earlier + "\n" + &later)
    }

    /// What its badge says beside the verdict, with steps counted from 1.
    pub fn qualifier(&self) -> Option<String> {
        match (self.verdict, self.inherits) {
            (Verdict::Changes, _) if self.accepted => Some("accepted".into()),
            (Verdict::Changes, _) => self.repaired.then(|| "repaired".into()),
            (Verdict::Preserves | Verdict::Defines, Some(Inheritance { step, flaw })) => {
                let flaw = format!("{flaw:?}").to_lowercase();
                Some(format!("inherits a {flaw} from step {}", step + 1))
            }
            _ => self.rounding.then(|| "up to rounding".into()),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => min.to_string(),
            (Some(1..), _) => "<".into(),
            (Some(0), _) => "≤".into(),
            (_, Some(..0)) => ">".into(),
            (_, Some(0)) => "≥".into(),
            _ => "*".into(),
        })
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        let Some(Fix { instruction, lines, .. }) = &self.fix else { return Ok(()) };
        write!(f, ". {instruction}:")?;
        lines.iter().try_for_each(|line| write!(f, "\n    {line}"))
    }
}
