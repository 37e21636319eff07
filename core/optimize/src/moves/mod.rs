//! The textbook's transformations of a loop or an array, as steps with their arguments worked out.

mod arrays;
mod at_loop;
mod loops;
mod outline;
mod pad;
mod parallel;

use std::sync::Arc;

use base::{Diagnostic, Name, Result, Span};
use check::Version;
use ir::step::Step;
use serde::{Deserialize, Serialize};

use self::arrays::AtArray;
use self::at_loop::AtLoop;
use self::outline::Branch;
pub(crate) use self::outline::length;
use crate::History;

/// What is to be transformed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Focus {
    /// Several loops may have one iname. This is the one around that statement of the scheduled kernel.
    Loop {
        iname: Name,
        around: usize,
    },
    Array(Name),
}

/// What the caller has set. Each move picks whatever is left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Knobs {
    /// The length of a strip, a tile or a group, the distance of a shift or a skew, or the multiple of a pad.
    pub size: Option<u16>,
    /// The hardware axis.
    pub axis: Option<u8>,
}

/// One transformation at one focus.
pub struct Offer {
    /// The textbook's name.
    pub name: &'static str,
    pub purpose: &'static str,
    /// The ways of doing it, or why it does not apply here.
    pub moves: Result<Vec<Move>, String>,
}

/// One way of doing a transformation. Whether it is legal shows only when it is tried.
pub struct Move {
    /// What it does, to follow the transformation's name: "with `j`".
    pub manner: String,
    pub steps: Vec<Step>,
}

type Moves = Result<Vec<Move>, String>;

/// The name of a transformation of a `T`, what finds its moves, and its purpose.
type Textbook<T> = (&'static str, fn(&T) -> Moves, &'static str);

/// The transformations of `focus` whose names are `wanted`, to go directly after `version`.
/// They leave to the later steps of `history` the inames that those need.
pub fn offers(
    history: &History,
    version: &Arc<Version>,
    focus: Focus,
    knobs: Knobs,
    wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Offer>> {
    let (kernel, scheduled) = (version.form.written(), version.form.scheduled()?);
    match focus {
        Focus::Loop { iname, around } => {
            let outline = Branch::outline(kernel, scheduled, iname);
            let (parent, own) = outline.find(iname, around).ok_or_else(|| unnamed(iname))?;
            kernel.iname(&iname).ok_or_else(|| unnamed(iname))?;
            let at = AtLoop { history, version, kernel, scheduled, knobs, iname, own, parent };
            Ok(offered(&loops::textbook(), &at, wanted))
        }
        Focus::Array(name) => {
            let variable = kernel.variable(&name).ok_or_else(|| unnamed(name))?;
            Ok(offered(&arrays::textbook(), &AtArray { kernel, scheduled, variable, knobs }, wanted))
        }
    }
}

fn offered<T>(textbook: &[Textbook<T>], at: &T, wanted: &dyn Fn(&str) -> bool) -> Vec<Offer> {
    let offer = |&(name, moves, purpose): &Textbook<T>| Offer { name, purpose, moves: moves(at) };
    textbook.iter().filter(|(name, ..)| wanted(name)).map(offer).collect()
}

/// The error for a loop or an array that is in the schedule, but not in the step's kernel.
fn unnamed(name: Name) -> Diagnostic {
    Diagnostic::error(
        Span::NONE,
        format!("`{name}` is made only when code is generated, so no line can name it"),
    )
}

impl Knobs {
    fn size_or(self, usual: i64) -> i64 {
        self.size.map_or(usual, i64::from)
    }
}

impl Move {
    fn new(manner: impl Into<String>, step: impl Into<Step>) -> Self {
        Self { manner: manner.into(), steps: vec![step.into()] }
    }
}

fn or_else(moves: impl IntoIterator<Item = Move>, reason: String) -> Moves {
    Some(Vec::from_iter(moves)).filter(|moves| !moves.is_empty()).ok_or(reason)
}
