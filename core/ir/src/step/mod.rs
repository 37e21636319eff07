//! Steps: the functions that make and transform kernels, as typed values.
//!
//! A step is a struct whose fields are its function's parameters. Its file declares it once, with
//! `parameters!` and a [`Function`], and binding, printing and the reference page all follow from that.

#[macro_use]
mod declare;

mod apply;
mod argument;
mod arrays;
mod callee;
mod create;
mod data;
mod datum;
mod function;
mod loops;
mod names;
mod parallel;
mod statements;

pub use apply::{Applied, Operand, Step};
pub use argument::{Argument, Condition, Dict, Nonempty, Order, Spanned};
pub use arrays::*;
pub use callee::*;
pub use create::*;
pub use data::*;
pub use datum::{Datum, DatumKind, Table};
pub use declare::{Given, Parameter, Takes};
pub use function::{Declared, Function, Invocation, Question, Record, Role};
pub use loops::*;
pub use names::Names;
pub use parallel::*;
pub use statements::*;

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
];
