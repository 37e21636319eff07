//! The vocabulary of goals: how a lesson spells each, and how a student reads it.

use std::fmt;

use base::{Diagnostic, Result, Span, quoted};
use ir::kernel::{Space, Tag};

/// The first word of each goal, and a whole example.
const VOCABULARY: &[(&str, &str)] = &[
    ("order", "order j, i"),
    ("nests", "nests 1"),
    ("parallel", "parallel innermost"),
    ("tag", "tag l.0 64"),
    ("tile", "tile 16, 16"),
    ("unrolled", "unrolled 4"),
    ("group", "group 32, 8"),
    ("per-group", "per-group i 64"),
    ("contiguous", "contiguous a, b"),
    ("coalesced", "coalesced a, b"),
    ("conflict-free", "conflict-free"),
    ("staged", "staged a local"),
    ("accumulators", "accumulators 16"),
    ("reuse", "reuse a, b 16"),
    ("register-reuse", "register-reuse b 4"),
    ("vectors", "vectors a, b 4"),
    ("soon", "soon a 1024"),
    ("local-memory", "local-memory 4096"),
    ("barriers", "barriers 1"),
    ("loads", "loads a 2"),
    ("atomics", "atomics 256"),
    ("less-work", "less-work 8"),
    ("no-scratch", "no-scratch"),
    ("ahead", "ahead a 2"),
    ("no-meetings", "no-meetings"),
    ("matrix-unit", "matrix-unit"),
    ("same-layout", "same-layout"),
    ("uses", "uses add_prefetch"),
    ("by-hand", "by-hand"),
];

#[derive(PartialEq)]
pub struct Goal<'a> {
    pub demand: Demand<'a>,
    /// The id after `in`, which limits the goal to one statement.
    pub statement: Option<&'a str>,
}

#[derive(PartialEq)]
pub enum Demand<'a> {
    Order(Vec<&'a str>),
    Nests(i64),
    Parallel(End),
    /// With the number of iterations, if that matters.
    Tag(Tag, Option<i64>),
    Tile(Vec<i64>),
    /// Each side with the loop as written along which it lies.
    TileAlong(Vec<(&'a str, i64)>),
    Unrolled(i64),
    Group(Vec<i64>),
    /// With the number of values, if that matters. No loops stand for any one.
    PerGroup(Vec<&'a str>, Option<i64>),
    /// With the least length of a run, if that matters.
    Contiguous(Vec<&'a str>, Option<i64>),
    Coalesced(Vec<&'a str>),
    ConflictFree,
    Staged(&'a str, Option<Space>),
    Accumulators(i64),
    Reuse(Vec<&'a str>, i64),
    RegisterReuse(Vec<&'a str>, i64),
    Vectors(Vec<&'a str>, i64),
    Soon(Vec<&'a str>, i64),
    LocalMemory(i64),
    Barriers(i64),
    Loads(Vec<&'a str>, i64),
    Atomics(i64),
    LessWork(i64),
    NoScratch,
    Ahead(Vec<&'a str>, i64),
    NoMeetings,
    MatrixUnit,
    SameLayout,
    Uses(&'a str),
    ByHand,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Outermost,
    Innermost,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', ',']).filter(|word| !word.is_empty())
}

fn is_name(word: &str) -> bool {
    !word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
}

/// In a goal, `j_outer` is the part of the written loop `j` with the longest steps and `j_inner` is the rest,
/// whatever the answer calls its loops.
pub fn as_part(word: &str) -> Option<(&str, End)> {
    match word.rsplit_once('_')? {
        (written, "outer") => Some((written, End::Outermost)),
        (written, "inner") => Some((written, End::Innermost)),
        _ => None,
    }
}

pub fn starts_as_goal(text: &str) -> bool {
    words(text).next().is_some_and(|first| VOCABULARY.iter().any(|(word, _)| *word == first))
}

impl<'a> Goal<'a> {
    pub fn parse(text: &'a str, span: Span) -> Result<Self> {
        let words: Vec<&str> = words(text).collect();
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
        let counts = |words: &[&str]| words.iter().map(|word| count(word)).collect::<Result<Vec<_>>>();
        // Names, and perhaps a number after them.
        let listed = |words: &[&'a str]| {
            let (names, numbers) = words.split_at(words.iter().take_while(|word| is_name(word)).count());
            match (names, numbers) {
                ([_, ..], []) => Ok((names.to_vec(), None)),
                ([_, ..], [number]) => Ok((names.to_vec(), Some(count(number)?))),
                _ => Err(malformed()),
            }
        };
        let measured = |words: &[&'a str], demand: fn(Vec<&'a str>, i64) -> Demand<'a>| {
            let (names, number) = listed(words)?;
            Ok::<_, Diagnostic>(demand(names, number.ok_or_else(malformed)?))
        };
        let demand = match words {
            ["order", loops @ ..] if loops.len() > 1 => Demand::Order(loops.to_vec()),
            ["nests", nests] => Demand::Nests(count(nests)?),
            ["parallel", "outermost"] => Demand::Parallel(End::Outermost),
            ["parallel", "innermost"] => Demand::Parallel(End::Innermost),
            ["tag", tag] => Demand::Tag(Tag::parse(tag, span)?, None),
            ["tag", tag, length] => Demand::Tag(Tag::parse(tag, span)?, Some(count(length)?)),
            ["tile", sides @ ..] if sides.first().is_some_and(|word| is_name(word)) => {
                let side = |pair: &[&'a str]| match *pair {
                    [name, side] if is_name(name) => Ok((name, count(side)?)),
                    _ => Err(malformed()),
                };
                Demand::TileAlong(sides.chunks(2).map(side).collect::<Result<_>>()?)
            }
            ["tile", sides @ ..] if !sides.is_empty() => Demand::Tile(counts(sides)?),
            ["unrolled", times] => Demand::Unrolled(count(times)?),
            ["group", sides @ ..] if (1..=3).contains(&sides.len()) => Demand::Group(counts(sides)?),
            ["per-group"] => Demand::PerGroup(Vec::new(), None),
            ["per-group", rest @ ..] => listed(rest).map(|(loops, most)| Demand::PerGroup(loops, most))?,
            ["contiguous", rest @ ..] => listed(rest).map(|(arrays, run)| Demand::Contiguous(arrays, run))?,
            ["coalesced", arrays @ ..] if !arrays.is_empty() => Demand::Coalesced(arrays.to_vec()),
            ["conflict-free"] => Demand::ConflictFree,
            ["staged", array] => Demand::Staged(array, None),
            ["staged", array, "local"] => Demand::Staged(array, Some(Space::Local)),
            ["staged", array, "private"] => Demand::Staged(array, Some(Space::Private)),
            ["accumulators", least] => Demand::Accumulators(count(least)?),
            ["reuse", rest @ ..] => measured(rest, Demand::Reuse)?,
            ["register-reuse", rest @ ..] => measured(rest, Demand::RegisterReuse)?,
            ["vectors", rest @ ..] => measured(rest, Demand::Vectors)?,
            ["soon", rest @ ..] => measured(rest, Demand::Soon)?,
            ["local-memory", bytes] => Demand::LocalMemory(count(bytes)?),
            ["barriers", most] => Demand::Barriers(count(most)?),
            ["loads", rest @ ..] => measured(rest, Demand::Loads)?,
            ["atomics", least] => Demand::Atomics(count(least)?),
            ["less-work", factor] => Demand::LessWork(count(factor)?),
            ["no-scratch"] => Demand::NoScratch,
            ["ahead", rest @ ..] => measured(rest, Demand::Ahead)?,
            ["no-meetings"] => Demand::NoMeetings,
            ["matrix-unit"] => Demand::MatrixUnit,
            ["same-layout"] => Demand::SameLayout,
            ["uses", function] => Demand::Uses(function),
            ["by-hand"] => Demand::ByHand,
            _ => return Err(malformed()),
        };
        let is_of_kernel = matches!(
            demand,
            Demand::Nests(_)
                | Demand::Reuse(..)
                | Demand::Soon(..)
                | Demand::LocalMemory(_)
                | Demand::Barriers(_)
                | Demand::Loads(..)
                | Demand::Atomics(_)
                | Demand::LessWork(_)
                | Demand::NoScratch
                | Demand::Ahead(..)
                | Demand::NoMeetings
                | Demand::SameLayout
                | Demand::Uses(_)
                | Demand::ByHand
        );
        if statement.is_some() && is_of_kernel {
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
            Demand::Tile(sides) => write!(f, "The innermost loops cover a tile of {}", crossed(sides)),
            Demand::TileAlong(sides) => {
                let sides = sides.iter().map(|(name, side)| format!("{side} along `{name}`"));
                write!(f, "The innermost loops cover a tile of {}", crossed(sides))
            }
            Demand::Unrolled(times) => write!(f, "The innermost loop's body is written out {times} times"),
            Demand::Group(sides) => write!(f, "A work-group has {} work-items", crossed(sides)),
            Demand::PerGroup(loops, None) => {
                let loops = if loops.is_empty() { "a loop".to_owned() } else { quoted(loops) };
                write!(f, "Work-groups share out {loops}, so that a larger problem has more of them")
            }
            Demand::PerGroup(loops, Some(1)) => write!(f, "Each value of {} has a work-group", quoted(loops)),
            Demand::PerGroup(loops, Some(count)) => {
                write!(f, "Each work-group takes {count} values of {}", quoted(loops))
            }
            Demand::Contiguous(arrays, None) => {
                write!(f, "The innermost loop walks {} without gaps", quoted(arrays))
            }
            Demand::Contiguous(arrays, Some(run)) => {
                write!(f, "The inner loops walk {} in runs of at least {run} elements", quoted(arrays))
            }
            Demand::Coalesced(arrays) => write!(f, "Accesses to {} are coalesced", quoted(arrays)),
            Demand::ConflictFree => write!(f, "Local memory is used without bank conflicts"),
            Demand::Staged(array, None) => write!(f, "`{array}` is read through a copy"),
            Demand::Staged(array, Some(space)) => {
                write!(f, "`{array}` is read through a copy in {} memory", space.name())
            }
            Demand::Accumulators(least) => write!(f, "At least {least} sums are built up side by side"),
            Demand::Reuse(arrays, least) => {
                write!(f, "Each load from {} serves at least {least} iterations", quoted(arrays))
            }
            Demand::RegisterReuse(arrays, least) => {
                write!(f, "A value of {} in a register is used at least {least} times", quoted(arrays))
            }
            Demand::Vectors(arrays, width) => {
                write!(f, "Every load of {}, from a copy too, takes {width} elements at once", quoted(arrays))
            }
            Demand::Soon(arrays, most) => {
                write!(f, "What is written to {} is read within {most} iterations", quoted(arrays))
            }
            Demand::LocalMemory(bytes) => write!(f, "Local memory takes at most {bytes} bytes"),
            Demand::Barriers(1) => write!(f, "A loop waits at one barrier in each iteration"),
            Demand::Barriers(most) => write!(f, "A loop waits at up to {most} barriers in each iteration"),
            Demand::Loads(arrays, 1) => write!(f, "Each element of {} is loaded once", quoted(arrays)),
            Demand::Loads(arrays, most) => {
                write!(f, "Each element of {} is loaded at most {most} times", quoted(arrays))
            }
            Demand::Atomics(least) => {
                write!(f, "One atomic update of global memory serves at least {least} iterations")
            }
            Demand::LessWork(factor) => {
                write!(f, "The kernel does at most 1/{factor} of the given one's arithmetic")
            }
            Demand::NoScratch => write!(f, "No temporary is in global memory"),
            Demand::Ahead(arrays, least) => {
                write!(
                    f,
                    "A tile of {} is fetched at least {least} iterations before its use",
                    quoted(arrays)
                )
            }
            Demand::NoMeetings => write!(f, "No work-item waits for one outside its subgroup"),
            Demand::MatrixUnit => write!(f, "In CUDA, the product runs on a matrix unit"),
            Demand::SameLayout => write!(f, "The arguments keep their layout"),
            Demand::Uses(function) => write!(f, "A step calls `{function}`"),
            Demand::ByHand => write!(f, "The kernel is written by hand, and compared by `ls.same_as`"),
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

pub fn crossed(sides: impl IntoIterator<Item = impl ToString>) -> String {
    sides.into_iter().map(|side| side.to_string()).collect::<Vec<_>>().join(" × ")
}
