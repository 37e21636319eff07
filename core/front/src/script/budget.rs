//! The limits on what a script may compute.

use std::cell::Cell;

use base::{Cause, Diagnostic, Result, Span};

/// The work that a script may do. An expression costs [`EXPRESSION`], an item that is made or compared
/// costs 2 and a byte of a string 1, so this bounds memory as well as time.
const MAX_WORK: usize = 3_000_000;
/// The work after which a loop is given up, and what it assigns becomes unknown. A loop that only checks
/// results on the host therefore does no harm.
const MAX_LOOP_WORK: usize = 800_000;
pub const EXPRESSION: usize = 8;
/// The most bytes in a string.
const MAX_STRING: usize = 256 * 1024;
/// The most items in a list, tuple, set, dict or range.
pub const MAX_ITEMS: usize = 65_536;
/// The most elements of an array whose contents are followed. Of a larger one only the type and shape are.
pub const MAX_TABLE: usize = 8192;
/// The deepest that expressions, blocks and calls may be inside one another while they run.
pub const MAX_DEPTH: usize = 160;
/// The deepest nesting of collections that are compared, printed or made into arrays.
const MAX_VALUE_DEPTH: usize = 16;
/// The most calls that make or transform a kernel.
pub const MAX_STEPS: usize = 500;
/// The most calls that read C or Fortran. Each has a budget of its own.
const MAX_READINGS: usize = 16;

#[derive(Default)]
pub struct Budget {
    work: Cell<usize>,
    readings: Cell<usize>,
}

impl Budget {
    pub fn spend(&self, work: usize, span: Span) -> Result<()> {
        self.work.set(self.spent().saturating_add(work));
        if self.spent() > MAX_WORK {
            return Err(limit(span, format!("the script does too much work: over {MAX_WORK} units"))
                .hint("leave out the Python that does not build the kernel"));
        }
        Ok(())
    }

    pub fn count_reading(&self, span: Span) -> Result<()> {
        self.readings.update(|count| count + 1);
        if self.readings.get() > MAX_READINGS {
            return Err(limit(span, format!("the script reads C or Fortran more than {MAX_READINGS} times")));
        }
        Ok(())
    }

    pub fn spent(&self) -> usize {
        self.work.get()
    }

    /// What will have been spent when a loop that starts now is given up. Some work is always left over.
    pub fn end_of_loop(&self) -> usize {
        self.spent() + MAX_LOOP_WORK.min(MAX_WORK.saturating_sub(self.spent()) / 3)
    }
}

pub fn limit(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(span, message).because(Cause::Limit)
}

pub fn check_items(count: usize, span: Span) -> Result<()> {
    if count > MAX_ITEMS { Err(limit(span, format!("this has more than {MAX_ITEMS} items"))) } else { Ok(()) }
}

pub fn check_string(bytes: usize, span: Span) -> Result<()> {
    if bytes > MAX_STRING {
        Err(limit(span, format!("this string is longer than {} KiB", MAX_STRING / 1024)))
    } else {
        Ok(())
    }
}

/// The depth of the items of a collection that is at `depth`.
pub fn deeper(depth: usize, span: Span) -> Result<usize> {
    if depth == MAX_VALUE_DEPTH {
        Err(limit(span, format!("this value is nested more than {MAX_VALUE_DEPTH} deep")))
    } else {
        Ok(depth + 1)
    }
}
