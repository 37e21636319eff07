//! The meaning of C: its types, its memory, and what its names mean where.

mod bounds;
mod calls;
mod counters;
mod declarations;
mod expr;
mod heading;
mod initialisers;
mod jumps;
mod loops;
mod memory;
mod names;
mod openmp;
mod operators;
mod places;
mod pointers;
mod statement;
mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

use base::sorting::Sorting;
use base::{Diagnostic, Result, Span, budget};
use ir::kernel::Scalar;

use self::names::Meaning;
use self::openmp::Team;
use self::places::Object;
use super::choose::Passed;
use super::extent::Extent;
use super::preprocess::Expanded;
use super::survey::{Surveyor, Uses};
use super::syntax::{CType, Function, Node, Unit};
use super::tokens::{Word, too_much};
use crate::import::builder::{IntegerUse, Life, NestBuilder};
use crate::import::nest::SourceNest;
use crate::import::reading::Reading;

/// The most levels of statements, operators and calls within one another.
const MAX_DEPTH: usize = 300;

/// A file in which the nest has been found.
pub struct Program<'u> {
    expanded: &'u Expanded,
    unit: &'u Unit,
    surveyor: &'u Surveyor<'u>,
    function: Option<&'u Function>,
    extent: Extent<'u>,
    passed: Vec<Passed>,
    reading: Reading<'u>,
    /// The declarations outside all functions that the nest needs.
    globals: Vec<&'u Node>,
    uses: Rc<Uses>,
}

/// A copy of it can read ahead, and be thrown away.
#[derive(Clone)]
struct CReader<'u> {
    program: &'u Program<'u>,
    builder: NestBuilder,
    objects: Vec<Object>,
    /// What the declared names mean here, innermost last.
    scope: Vec<(Word, Meaning)>,
    globals: BTreeMap<Word, Meaning>,
    /// The objects for which macros stand.
    sizes: BTreeMap<Word, usize>,
    /// The object of each `static` declaration.
    statics: Vec<(&'u Node, usize)>,
    frame: Frame,
    /// When each open loop or branch began, and whether it is a loop.
    blocks: Vec<(usize, bool)>,
    clock: usize,
    depth: usize,
    /// How many loops are being read ahead.
    probes: usize,
    /// This is a bound, or is to be a subscript, and so is trusted to fit an `int`.
    is_address: bool,
    team: Team,
    warnings: Vec<Diagnostic>,
}

/// The function that is being read.
#[derive(Clone)]
struct Frame {
    /// Where its names start in the scope.
    start: usize,
    uses: Rc<Uses>,
    returns: CType,
    /// What `return` writes.
    result: Option<usize>,
    /// How many calls it is inside.
    calls: usize,
}

impl<'u> Program<'u> {
    pub fn new(
        expanded: &'u Expanded,
        unit: &'u Unit,
        surveyor: &'u Surveyor<'u>,
        function: Option<&'u Function>,
        extent: Extent<'u>,
        passed: Vec<Passed>,
        reading: Reading<'u>,
    ) -> Self {
        let parameters = function.into_iter().flat_map(|it| it.parameters.iter());
        let own = Vec::from_iter(parameters.chain(extent.setup.iter().map(|it| it.0)).chain(extent.nest));
        let globals =
            if function.is_some() { names::needed_globals(unit, surveyor, &own) } else { Vec::new() };
        let uses = Rc::new(surveyor.uses(&[&globals[..], &own].concat()));
        Self { expanded, unit, surveyor, function, extent, passed, reading, globals, uses }
    }

    /// The macros for whole numbers that bound loops or give lengths.
    pub fn possible_sizes(&self) -> Vec<Word> {
        let is_size = |name: &Word| {
            let it = self.uses.of(name);
            self.is_free_number(name) && it.usage.max(it.feeds) == Some(IntegerUse::Size)
        };
        self.uses
            .names
            .keys()
            .copied()
            .filter(|name| is_size(name) && self.parameter_for(name).is_none())
            .collect()
    }

    fn is_free_number(&self, name: Word) -> bool {
        self.uses.of(name).number > Some(0)
            && !self.expanded.consulted.contains(&name)
            && !self.unit.consulted.contains(&name)
    }

    /// A macro that only gives lengths is the parameter for which the caller passes it, as PolyBench's `N` is `n`.
    fn parameter_for(&self, name: Word) -> Option<Word> {
        let mut takers = self.passed.iter().filter(|it| it.named == Some(name)).map(|it| it.parameter);
        let only = takers.next().filter(|_| takers.next().is_none())?;
        let is_size = self.uses.of(only).usage == Some(IntegerUse::Size);
        (is_size && self.is_free_number(name) && !self.uses.of(name).is_computed_with).then_some(only)
    }

    /// Whether some macro is taken for a parameter.
    pub fn has_aliases(&self) -> bool {
        self.passed.iter().filter_map(|it| it.named).any(|name| self.parameter_for(name).is_some())
    }

    /// The same program, in which every array has the lengths that it is declared with.
    pub fn without_aliases(mut self) -> Self {
        self.passed.iter_mut().for_each(|it| it.named = None);
        self
    }

    /// The macros in `sizes` become arguments.
    pub fn read(&self, sizes: &[Word]) -> Result<SourceNest> {
        let mut reader = CReader::new(self);
        for name in sizes {
            reader.declare_size(name);
        }
        match self.function {
            Some(function) => reader.function(function)?,
            None => reader
                .declare_statics(&Vec::from_iter(self.extent.nest))
                .and_then(|()| reader.body(self.extent.nest))?,
        }
        let mut nest = reader.builder.finish()?;
        nest.variables.order_by_key(|it| it.span.start);
        nest.heading = self.function.map(|function| reader.heading(function, &nest.variables));
        nest.warnings.extend(self.extent.warnings.iter().cloned().chain(reader.warnings));
        nest.warnings.order_by_key(|it| it.span.start);
        Ok(nest)
    }
}

impl<'u> CReader<'u> {
    fn new(program: &'u Program<'u>) -> Self {
        let returns = match program.function {
            Some(function) if function.name == "main" => CType::Void,
            Some(function) => function.returns.clone(),
            None => CType::Number(None),
        };
        let mut builder = NestBuilder::default();
        builder.name = program.function.map(|it| it.name.into());
        builder.settles_shapes = program.reading.defines_sizes;
        Self {
            program,
            builder,
            objects: Vec::new(),
            scope: Vec::new(),
            globals: BTreeMap::new(),
            sizes: BTreeMap::new(),
            statics: Vec::new(),
            frame: Frame { start: 0, uses: program.uses.clone(), returns, result: None, calls: 0 },
            blocks: Vec::new(),
            clock: 0,
            depth: 0,
            probes: 0,
            is_address: false,
            team: Team::default(),
            warnings: Vec::new(),
        }
    }

    fn function(&mut self, function: &'u Function) -> Result<()> {
        let Extent { setup, nest, observed, filled, .. } = &self.program.extent;
        let (scalars, others): (Vec<&Node>, Vec<&Node>) = function
            .parameters
            .iter()
            .partition(|it| it.declared().is_some_and(|it| matches!(it.ty, CType::Number(_))));
        // The length of an array may be one of them.
        scalars.into_iter().try_for_each(|it| self.parameter(it))?;
        self.declare_globals();
        others.into_iter().try_for_each(|it| self.parameter(it))?;
        let kept = setup.iter().filter(|(_, is_input)| !is_input).map(|it| it.0);
        self.declare_statics(&Vec::from_iter(kept.chain(*nest)))?;
        for (statement, is_input) in setup {
            match statement.declared().filter(|_| *is_input) {
                Some(declared) => {
                    self.external(declared, Life::Outer).map(|it| self.bind(declared.name, it))?
                }
                None => drop(self.statement(statement)?),
            }
        }
        self.body(nest)?;
        observed.iter().for_each(|name| self.observe(name, true));
        filled.iter().for_each(|name| self.observe(name, false));
        self.expose_arrays();
        Ok(())
    }

    fn declare_size(&mut self, name: Word) {
        let object = self.add_object(name, CType::Number(Some(Scalar::I32)), Life::Outer, Span::NONE);
        let default = self.program.uses.of(name).number.unwrap_or_default();
        self.objects[object].symbol = Some(self.builder.declare_size(name, default, Span::NONE));
        self.sizes.insert(name, object);
    }

    /// Every cycle of the reading passes through this.
    fn nested<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(too_much(span, MAX_DEPTH, "levels of statements, operators and calls"));
        }
        budget::spend(100);
        budget::check()?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn ahead(&self) -> Self {
        budget::spend(50 * (self.objects.len() + self.clock));
        self.clone()
    }

    fn tick(&mut self) -> usize {
        self.clock += 1;
        self.clock
    }

    fn warn(&mut self, warning: Diagnostic) {
        budget::spend(self.warnings.len());
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
