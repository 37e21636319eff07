//! The vocabulary of goals: how a lesson spells each, and how a student reads it.

use std::fmt;

use crate::diagnostic::{Result, quoted};
use crate::kernel::{Space, Tag};
use crate::{Diagnostic, Span};

/// The first word of each goal, and a whole example.
const VOCABULARY: &[(&str, &str)] = &[
    ("order", "order j, i"),
    ("nests", "nests 1"),
    ("parallel", "parallel innermost"),
    ("tag", "tag l.0 64"),
    ("tile", "tile 16, 16"),
    ("contiguous", "contiguous a, b"),
    ("coalesced", "coalesced a, b"),
    ("conflict-free", "conflict-free"),
    ("staged", "staged a local"),
    ("accumulators", "accumulators 16"),
    ("same-layout", "same-layout"),
    ("uses", "uses add_prefetch"),
];

pub struct Goal<'a> {
    pub demand: Demand<'a>,
    /// The id after `in`, which limits the goal to one statement.
    pub statement: Option<&'a str>,
}

pub enum Demand<'a> {
    Order(Vec<&'a str>),
    Nests(i64),
    Parallel(End),
    /// With the number of iterations, if that matters.
    Tag(Tag, Option<i64>),
    Tile(Vec<i64>),
    Contiguous(Vec<&'a str>),
    Coalesced(Vec<&'a str>),
    ConflictFree,
    Staged(&'a str, Option<Space>),
    Accumulators(i64),
    SameLayout,
    Uses(&'a str),
}

#[derive(Clone, Copy)]
pub enum End {
    Outermost,
    Innermost,
}

impl<'a> Goal<'a> {
    pub fn parse(text: &'a str, span: Span) -> Result<Self> {
        let words: Vec<&str> = text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        let (words, statement) = match words.as_slice() {
            [words @ .., "in", id] => (words, Some(*id)),
            words => (words, None),
        };
        let first = words.first().copied().unwrap_or_default();
        let Some((_, example)) = VOCABULARY.iter().find(|(word, _)| *word == first) else {
            return Err(Diagnostic::unknown(span, "goal", first, VOCABULARY.iter().map(|(word, _)| word)));
        };
        let malformed = || {
            Diagnostic::error(span, format!("cannot read the goal `{text}`"))
                .hint(format!("an example is `{example}`"))
        };
        let count = |word: &str| word.parse::<i64>().ok().filter(|&count| count > 0).ok_or_else(malformed);
        let demand = match words {
            ["order", loops @ ..] if loops.len() > 1 => Demand::Order(loops.to_vec()),
            ["nests", nests] => Demand::Nests(count(nests)?),
            ["parallel", "outermost"] => Demand::Parallel(End::Outermost),
            ["parallel", "innermost"] => Demand::Parallel(End::Innermost),
            ["tag", tag] => Demand::Tag(Tag::parse(tag, span)?, None),
            ["tag", tag, length] => Demand::Tag(Tag::parse(tag, span)?, Some(count(length)?)),
            ["tile", sides @ ..] if !sides.is_empty() => {
                Demand::Tile(sides.iter().map(|side| count(side)).collect::<Result<_>>()?)
            }
            ["contiguous", arrays @ ..] if !arrays.is_empty() => Demand::Contiguous(arrays.to_vec()),
            ["coalesced", arrays @ ..] if !arrays.is_empty() => Demand::Coalesced(arrays.to_vec()),
            ["conflict-free"] => Demand::ConflictFree,
            ["staged", array] => Demand::Staged(array, None),
            ["staged", array, "local"] => Demand::Staged(array, Some(Space::Local)),
            ["staged", array, "private"] => Demand::Staged(array, Some(Space::Private)),
            ["accumulators", least] => Demand::Accumulators(count(least)?),
            ["same-layout"] => Demand::SameLayout,
            ["uses", function] => Demand::Uses(function),
            _ => return Err(malformed()),
        };
        if statement.is_some() && matches!(demand, Demand::Nests(_) | Demand::SameLayout | Demand::Uses(_)) {
            return Err(malformed());
        }
        Ok(Self { demand, statement })
    }
}

impl fmt::Display for Goal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.demand {
            Demand::Order(loops) => write!(f, "The loops nest in the order {}", quoted(loops)),
            Demand::Nests(1) => write!(f, "There is one loop nest"),
            Demand::Nests(count) => write!(f, "There are {count} loop nests"),
            Demand::Parallel(end) => write!(f, "The {end} loop is parallel"),
            Demand::Tag(tag, None) => write!(f, "A loop is tagged `{tag}`"),
            Demand::Tag(tag, Some(length)) => write!(f, "A loop of {length} iterations is tagged `{tag}`"),
            Demand::Tile(sides) => {
                let sides: Vec<String> = sides.iter().map(i64::to_string).collect();
                write!(f, "The innermost loops cover a tile of {}", sides.join(" × "))
            }
            Demand::Contiguous(arrays) => {
                write!(f, "The innermost loop walks {} without gaps", quoted(arrays))
            }
            Demand::Coalesced(arrays) => write!(f, "Accesses to {} are coalesced", quoted(arrays)),
            Demand::ConflictFree => write!(f, "Local memory is used without bank conflicts"),
            Demand::Staged(array, None) => write!(f, "`{array}` is read through a copy"),
            Demand::Staged(array, Some(space)) => {
                write!(f, "`{array}` is read through a copy in {} memory", space_name(*space))
            }
            Demand::Accumulators(least) => write!(f, "At least {least} sums are built up side by side"),
            Demand::SameLayout => write!(f, "The arguments keep their layout"),
            Demand::Uses(function) => write!(f, "A step calls `{function}`"),
        }?;
        self.statement.iter().try_for_each(|id| write!(f, " for the statement `{id}`"))
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            End::Outermost => "outermost",
            End::Innermost => "innermost",
        })
    }
}

pub fn space_name(space: Space) -> &'static str {
    match space {
        Space::Private => "private",
        Space::Local => "local",
        Space::Global => "global",
    }
}
