//! Reading Fortran, in free and fixed form.
//!
//! `preprocess`, `lines` and `parse` make the `syntax` of a file. A [`FortranReader`] then runs through one routine, and
//! through those that it calls, and tells the builder what it finds.

mod arrays;
mod calls;
mod choose;
mod control;
mod directives;
mod expr;
mod initial;
mod intrinsics;
mod lines;
mod link;
mod loops;
mod openmp;
mod operators;
mod parse;
mod passing;
mod powers;
mod preprocess;
mod reductions;
mod scope;
mod sizes;
mod stepping;
mod survey;
mod syntax;
mod value;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, budget};
use ir::notation::{Text, TextBuilder};

pub use self::directives::{has_transformations, is_fortran, transformations};
use self::lines::Listing;
use self::loops::Foresight;
use self::openmp::Team;
use self::preprocess::Preprocessor;
use self::scope::{Routine, Scope};
use self::survey::File;
use self::value::Value;
use super::builder::{NestBuilder, SymbolId};
use super::nest::{SourceNest, Visibility};
use super::reading::Reading;
use super::script::{self, Translation};

const MAX_BYTES: usize = 256 << 10;

pub fn translate(source: &str, reading: Reading) -> Result<Translation> {
    budget::stage("importing this Fortran", || {
        if source.len() > MAX_BYTES {
            return Err(parse::too_much(base::Span::NONE, MAX_BYTES >> 10, "KiB of Fortran"));
        }
        let (mut text, mut preprocessor) = (TextBuilder::default(), Preprocessor::new(reading)?);
        text.push_verbatim(source, 0);
        let text = preprocessor.run(&text.finish(base::Span::NONE))?;
        let listing = Listing::new(&text, reading.is_fixed_form);
        let cut = |error: Diagnostic| listing.explained(error);
        let file = File::new(parse::units(&listing)?);
        let (mut nests, tags) = (choose::kernels(&file, reading).map_err(cut)?, directives::tags(&text)?);
        for nest in &mut nests {
            nest.tags = tags.clone();
            for (name, shape) in reading.shapes {
                nest.variables
                    .iter_mut()
                    .filter(|it| it.name == *name)
                    .for_each(|it| it.shape = shape.clone());
            }
        }
        let mut translation = script::write_unit(&nests);
        translation.warnings.extend(listing.warnings.iter().cloned());
        Ok(translation)
    })
}

/// The text with its macros replaced. Each of `defines` is what would follow `#define`.
pub fn preprocess(source: &Text, defines: &[Text], reading: Reading) -> Result<Text> {
    budget::stage("preprocessing this", || {
        let mut preprocessor = Preprocessor::new(reading)?;
        defines.iter().try_for_each(|definition| preprocessor.define(definition))?;
        preprocessor.run(source)
    })
}

struct FortranReader<'f> {
    file: &'f File,
    reading: Reading<'f>,
    builder: NestBuilder,
    warnings: Vec<Diagnostic>,
    /// The unit that becomes the kernel.
    root: usize,
    /// It, and all that it may call.
    reached: BTreeSet<usize>,
    /// The units that are running, outermost first.
    active: Vec<usize>,
    scopes: Vec<Scope>,
    /// The scope at hand.
    at: usize,
    /// Whether a subroutine that is called may stay a kernel of its own, and those that have.
    links: bool,
    callees: Vec<SourceNest>,

    /// Each variable as it is declared.
    wholes: BTreeMap<SymbolId, Value>,
    /// The members of common blocks and the saved variables, by where they live.
    shared: BTreeMap<Name, Value>,
    /// The variables that any routine may reach.
    globals: Vec<SymbolId>,
    /// The local variables that nothing sets.
    unset: BTreeSet<SymbolId>,
    allocatables: Vec<SymbolId>,
    /// Those that a main program has read.
    inputs: BTreeSet<SymbolId>,
    /// The variables that a main program starts with, and their values.
    initials: Vec<(Value, Value, base::Span)>,
    tables: BTreeMap<Name, Vec<Value>>,
    /// The temporaries that hold bounds.
    held: Vec<Name>,
    /// The values that arguments have unless the user sets them.
    defaults: BTreeMap<Name, i64>,
    /// The name that a new table takes.
    defining: Name,

    /// The loops around this point, and the values of their counters.
    loops: Vec<Foresight>,
    counters: Vec<(SymbolId, Value)>,
    /// How many loops have had each name before.
    inames: BTreeMap<Name, usize>,
    /// In `forall`, an array and the copy that is read in its place.
    snapshot: Option<(SymbolId, SymbolId)>,
    team: Team,
    /// How deep the reader has recursed.
    depth: usize,
    /// How many loops and calls it has begun.
    blocks: usize,
}

impl<'f> FortranReader<'f> {
    /// The kernel of a unit, and then those that it calls. `callers` are the units that wait for it.
    fn kernels(
        file: &'f File,
        root: usize,
        reading: Reading<'f>,
        callers: &[usize],
    ) -> Result<Vec<SourceNest>> {
        let unit = &file.units[root];
        let mut reader = Self::new(file, root, reading, callers);
        reader.builder.name = unit.name.filter(|_| unit.is_routine()).map(|name| name.spelling);
        reader.builder.keeps_axes = true;
        let host = unit.host.map(|host| reader.outer_scope(host));
        reader.at = reader.add_scope(Routine { unit: root, host }, None, false);
        reader.run()?;

        let heading = unit.name.map_or(base::Span::NONE, |name| name.span);
        let mut nest = reader.builder.finish().map_err(|error| error.or_at(heading))?;
        (nest.name, nest.is_column_major) = (unit.name.map(|name| name.spelling), true);
        nest.warnings.extend(reader.warnings);
        // Dummies come first, in their order.
        let place =
            |name: Name| unit.dummies.iter().position(|it| it.spelling == *name.trim_end_matches('_'));
        nest.variables.order_by_key(|it| place(it.name).unwrap_or(usize::MAX));
        for variable in nest.variables.iter_mut().filter(|it| it.visibility == Visibility::Value) {
            variable.default = reader.defaults.get(&variable.name).copied();
        }
        if reading.is_loopy {
            let before = file.units[..root].iter().map(|unit| unit.instructions.len()).sum::<usize>();
            nest.ids.extend(
                unit.instructions
                    .iter()
                    .zip(before..)
                    .map(|(span, at)| (*span, Name::new(format!("insn{at}")))),
            );
        }
        sizes::assume_bounds(&mut nest);
        reader.callees.insert(0, nest);
        Ok(reader.callees)
    }

    fn new(file: &'f File, root: usize, reading: Reading<'f>, callers: &[usize]) -> Self {
        Self {
            file,
            reading,
            builder: NestBuilder::default(),
            warnings: Vec::new(),
            root,
            reached: file.reached(root),
            active: [callers, &[root]].concat(),
            scopes: Vec::new(),
            at: 0,
            links: reading.is_loopy && reading.function.is_none(),
            callees: Vec::new(),
            wholes: BTreeMap::new(),
            shared: BTreeMap::new(),
            globals: Vec::new(),
            unset: BTreeSet::new(),
            allocatables: Vec::new(),
            inputs: BTreeSet::new(),
            initials: Vec::new(),
            tables: BTreeMap::new(),
            held: Vec::new(),
            defaults: BTreeMap::new(),
            defining: Name::new("table"),
            loops: Vec::new(),
            counters: Vec::new(),
            inames: BTreeMap::new(),
            snapshot: None,
            team: Team::default(),
            depth: 16 * callers.len(),
            blocks: 0,
        }
    }
}
