//! Steps: the functions that make and transform kernels, as typed values.
//!
//! A step is a struct whose fields are its function's parameters. Its file declares them with `parameters!`,
//! describes it with [`Declared`] and rewrites the kernel in `Transform`, and its folder lists it. Binding,
//! printing and the reference page all follow from that.

#[macro_use]
mod declare;

mod apply;
mod argument;
mod arrays;
mod callee;
mod claims;
mod create;
mod data;
mod datum;
mod function;
mod loops;
mod names;
mod parallel;
mod statements;
mod vocabulary;

pub use apply::{Applied, Intent, Step, StepInput};
pub use argument::{Argument, Dict, Factor, Nonempty, Spanned};
pub use arrays::*;
pub use callee::*;
pub use claims::*;
pub use create::*;
pub use data::*;
pub use datum::{Datum, DatumKind, Literals};
pub use declare::{Given, Parameter, Takes};
pub use function::{CallKind, Declared, Function, Invocation, Question, Record};
pub use loops::*;
pub use names::Names;
pub use parallel::*;
pub use statements::*;
pub use vocabulary::{Condition, Order};

use apply::{Call, Make, Parents, Transform};
use declare::Parameters;
use function::Query;

/// Every function, under the headings of the reference page.
pub const GROUPS: &[(&str, &[Function])] = &[
    ("Making kernels", CREATE),
    ("Loops", LOOPS),
    ("Statements", STATEMENTS),
    ("Data", DATA),
    ("Arrays and arguments", ARRAYS),
    ("Parallel patterns", PARALLEL),
    ("Callee kernels", CALLEES),
    ("Verdicts", CLAIMS),
];
