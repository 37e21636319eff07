//! Reading C: `preprocess` and `parse` give a tree, `choose` and `extent` find the nest in it, and `read` gives that
//! its meaning.

mod choose;
mod extent;
mod literal;
mod parse;
mod pragma;
mod preprocess;
mod read;
mod standard;
mod survey;
mod syntax;
mod tokens;

use base::{Result, budget};
use ir::kernel::Heading;

use self::extent::Extent;
use self::read::Program;
use self::survey::Surveyor;
use self::tokens::Word;
use super::nest::SourceNest;
use super::reading::Reading;
use crate::damage;

/// How many `#define`d numbers may become sizes. Each may take another reading of the nest.
const MAX_DEFINED_SIZES: usize = 16;

/// Whether a text is C rather than a script: outside comments it has a semicolon, and nothing of loopy's.
pub fn is_c(source: &str) -> bool {
    let (mut has_semicolon, mut before) = (false, "");
    for text in tokens::ranges(source).map(|(range, _)| &source[range]) {
        if text == "loopy" || matches!((before, text), ("lp" | "ls", ".")) {
            return false;
        }
        (has_semicolon, before) = (has_semicolon || text == ";", text);
    }
    has_semicolon
}

/// Takes a whole file, a function or bare statements.
pub fn read(source: &str, reading: Reading) -> Result<SourceNest> {
    budget::stage("importing this C", || read_file(source, reading))
        .map_err(|error| damage::explained(source, error, false))
}

fn read_file(source: &str, reading: Reading) -> Result<SourceNest> {
    let expanded = preprocess::expand(source, reading)?;
    let unit = parse::file(&expanded.code)?;
    let surveyor = Surveyor::new(&unit);
    let function = choose::function(&unit, &surveyor, reading.function)?;
    let extent = match function {
        Some(function) => extent::of(
            function,
            function.body.as_ref().map_err(Clone::clone)?,
            &surveyor,
            reading.defines_sizes,
        )?,
        None => Extent { nest: &unit.items, ..Extent::default() },
    };
    let passed = function.map(|it| choose::passed(&unit, &surveyor, it)).unwrap_or_default();
    let program = Program::new(&expanded, &unit, &surveyor, function, extent, passed, reading);
    let mut wanted = program.possible_sizes();
    wanted.truncate(if reading.defines_sizes { MAX_DEFINED_SIZES } else { 0 });
    let (mut nest, sizes) = with_sizes(&program, &wanted)?;
    if program.has_aliases() && matches!(nest.heading, Some(Ok(_))) {
        let declared = budget::part(|| program.without_aliases().read(&sizes)).ok();
        nest.heading = declared.and_then(|it| with_declared_rows(&nest, it)).or_else(|| {
            Some(Err("it works on whole arrays, which are longer than its sizes say".to_owned()))
        });
    }
    Ok(nest)
}

/// The heading of a nest in which `a[N][N]` has become `a[n][n]`, whose rows still lie `N` apart in the caller's memory.
/// `None` if that is not the only difference from the nest as `declared`.
fn with_declared_rows(nest: &SourceNest, declared: SourceNest) -> Option<Result<Heading, String>> {
    let mut heading = declared.heading.filter(|_| declared.body == nest.body)?;
    for supplied in heading.iter_mut().flat_map(|it| &mut it.arguments) {
        let [seen, whole] = [&nest.variables, &declared.variables]
            .map(|variables| Some(&variables.iter().find(|it| it.name == supplied.name)?.shape));
        let axes = seen?.iter().zip(whole?).enumerate().skip(1);
        let longer = axes.filter(|(_, (seen, whole))| seen != whole);
        supplied.lengths = longer
            .map(|(axis, (_, whole))| Some((axis, whole.as_ref()?.eval(&|_| None)?)))
            .collect::<Option<_>>()?;
    }
    Some(heading)
}

/// The nest in which as many of these macros are sizes as leave it no less regular, and those macros.
fn with_sizes(program: &Program, wanted: &[Word]) -> Result<(SourceNest, Vec<Word>)> {
    let (mut nest, mut sizes) = (program.read(&[])?, Vec::new());
    let most = nest.irregularities;

    let attempt =
        |sizes: &[Word]| budget::part(|| program.read(sizes)).ok().filter(|it| it.irregularities <= most);
    if let Some(freest) = (wanted.len() > 1).then(|| attempt(wanted)).flatten() {
        return Ok((freest, wanted.to_vec()));
    }
    for name in wanted {
        sizes.push(*name);
        match attempt(&sizes) {
            Some(freer) => nest = freer,
            None => _ = sizes.pop(),
        }
    }
    Ok((nest, sizes))
}
