//! The buffer in which a run notes its faults.

use base::{Name, Span};
use ir::Target;
use ir::typed::{Index, Place, Term};

use crate::terms::integer::int;

/// A buffer of int32 words, zero at first.
///
/// A record holds the number of a dispatch, that of a work-item, that of a test counted from 1, and the test's
/// values. So the least record is the first fault.
#[derive(Clone, Debug)]
pub struct FaultLog {
    /// The words in a record.
    pub width: usize,
    pub tests: Vec<FaultTest>,
}

/// The error for one thing that a run tests.
#[derive(Clone, Debug)]
pub struct FaultTest {
    pub span: Span,
    /// It has a `{}` for each value.
    pub message: String,
    pub hint: &'static str,
}

impl FaultLog {
    /// The word that ranks the earliest work-item to have reported, so that later ones need not.
    pub const BEST: usize = 0;
    /// The word that counts the records. It may pass [`Self::CAPACITY`].
    pub const COUNT: usize = 1;
    /// The word at which the records start.
    pub const RECORDS: usize = 2;
    pub const CAPACITY: usize = 256;
    /// Where the numbers of the work-item and of the test lie in a record.
    pub const ITEM: usize = 1;
    pub const TEST: usize = 2;

    pub fn buffer() -> Name {
        Name::new("faults.")
    }

    /// The scalar that tells a launch on a GPU which dispatch it is.
    pub fn dispatch() -> Name {
        Name::new("dispatch.")
    }

    pub fn word(at: Term) -> Place {
        Place::new(Self::buffer(), Index::Flat(at))
    }

    /// Where a word of the first fault's record is kept while the code runs. Work-items that run at the same time
    /// each keep their own.
    pub fn noted(target: Target, at: usize) -> Place {
        if target.abilities().has_groups {
            Place::new(Name::new(format!("fault.{at}")), Index::Axes(Vec::new()))
        } else {
            Self::word(int((Self::RECORDS + at) as i64))
        }
    }
}
