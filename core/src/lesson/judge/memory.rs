//! The goals about what a kernel does to memory.

use std::ops::Range;

use base::sets::{Point, Set};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Kernel, Role, Space, Tag, Variable};
use optimize::hardware::{SECTOR, passes};
use optimize::nest::{LARGE, Neighbours, Nest, NestLevel, addresses, at_large_sizes};

use super::Shortfall;

/// Loads are counted at sizes of at least this, which no tile reaches.
const COUNTED_SIZE: i64 = 4096;

/// The statements that a goal is about.
pub struct Traffic<'a> {
    pub kernel: &'a Kernel,
    pub all: &'a [&'a Nest<'a>],
    /// Those that do the script's arithmetic.
    pub computing: &'a [&'a Nest<'a>],
}

/// One subscript in one statement.
struct ElementUse<'a> {
    nest: &'a Nest<'a>,
    array: &'a Variable,
    indices: &'a [Expr],
}

impl<'a> Traffic<'a> {
    /// Copying must have no gaps either, or a copy would only move the trouble.
    pub fn contiguous(&self, array: &str, least_run: Option<i64>) -> Result<Shortfall> {
        let family = self.with_copies(array);
        let in_loops = |nests| accesses(nests, &family).filter(|access| !access.nest.loops.is_empty());
        if in_loops(self.computing).next().is_none() {
            return Ok(Some(format!("No loop of the computation touches `{array}`.")));
        }
        for access in in_loops(self.all) {
            let (nest, name) = (access.nest, &access.array.name);
            let is_meant = nest.computes() || nest.statement.role == Role::Staging;
            let Some(innermost) = nest.loops.last().filter(|_| is_meant) else { continue };
            let (stride, least_run) = (access.stride(innermost)?, least_run.filter(|_| nest.computes()));
            if stride != Some(1) && (stride != Some(0) || least_run.is_some()) {
                let told = access.told(stride);
                return Ok(Some(format!("Consecutive iterations of `{}` {told}.", innermost.iname)));
            }
            if let Some(least) = least_run
                && let Some(run) = access.run()?.filter(|run| *run < least)
            {
                return Ok(Some(format!("They jump after {run} elements of `{name}`.")));
            }
        }
        Ok(None)
    }

    pub fn coalesced(&self, array: &str) -> Result<Shortfall> {
        let (name, mut is_touched) = ([Name::new(array)], false);
        for access in accesses(self.all, &name) {
            let Some(along) = access.nest.tagged(Tag::Local(0)) else { continue };
            is_touched = true;
            let wastes_little =
                |neighbours| Ok::<_, Diagnostic>(access.bytes(neighbours)?.is_some_and(is_dense));
            if !wastes_little(Neighbours::Row)? && !wastes_little(Neighbours::RowOfScalars)? {
                let told = match access.stride(along)? {
                    Some(0 | 1) => format!("touch pieces of `{array}` that are shorter than a transaction"),
                    stride => access.told(stride),
                };
                return Ok(Some(format!("Neighbours along `l.0`, which is `{}`, {told}.", along.iname)));
            }
        }
        Ok((!is_touched).then(|| format!("No loop that touches `{array}` is tagged `l.0`.")))
    }

    pub fn conflict_free(&self) -> Result<Shortfall> {
        let (local, mut is_used) = (self.local().map(|it| it.name).collect::<Vec<_>>(), false);
        for access in accesses(self.all, &local) {
            let Some(along) = access.nest.tagged(Tag::Local(0)) else { continue };
            is_used = true;
            let cost = access.bytes(Neighbours::Row)?.map(|lanes| passes(&lanes));
            if cost.is_none_or(|(passes, least)| passes > least) {
                let told = access.told(access.stride(along)?);
                return Ok(Some(format!("Neighbours along `l.0` {told}, so several share a bank.")));
            }
        }
        Ok((!is_used).then(|| "The work-items along `l.0` use no local memory yet.".into()))
    }

    pub fn local_bytes(&self, most: i64) -> Shortfall {
        let bytes = |array: &Variable| {
            array.strides()?.size.eval(&|_| None)?.checked_mul(array.dtype.as_ref()?.bytes() as i64)
        };
        match self.local().try_fold(0_i64, |sum, array| sum.checked_add(bytes(array)?)) {
            Some(total) if total <= most => None,
            Some(total) => Some(format!("It takes {total}.")),
            None => Some("It grows with the size of the problem.".into()),
        }
    }

    pub fn staged(&self, array: &str, wanted: Option<Space>) -> Shortfall {
        let is_direct = |nest: &&Nest| nest.statement.role != Role::Staging && nest.reads(array);
        let copies = self.copies(array);
        if self.all.iter().any(is_direct) || copies.is_empty() {
            return Some(format!("The computation still reads `{array}` itself."));
        }
        // A value may pass through one copy on its way to another, as in double buffering.
        let is_used =
            |copy: &&Name| self.all.iter().any(|it| it.statement.role != Role::Staging && it.reads(copy));
        self.with_copies(array).iter().filter(is_used).find_map(|copy| {
            let space = self.kernel.variable(copy)?.space();
            (space != wanted?).then(|| format!("The copy `{copy}` is in {} memory.", space.name()))
        })
    }

    /// The iterations that use the array or a copy, for each iteration that loads from the array itself.
    pub fn reuse(&self, array: &str, least: i64) -> Result<Shortfall> {
        let sizes = counted_sizes(self.kernel)?;
        let family = self.with_copies(array);
        let uses =
            count(self.computing.iter().filter(|it| family.iter().any(|name| it.reads(name))), &sizes)?;
        let loads = count(self.all.iter().filter(|nest| nest.reads(array)), &sizes)?;
        if loads == 0.0 {
            return Ok(Some(format!("Nothing reads `{array}`.")));
        }
        let reuse = (uses / loads).round();
        Ok((reuse < least as f64).then(|| format!("Each load from `{array}` serves {}.", reuse.max(1.0))))
    }

    /// A value stays in its register through the innermost loops that are written out and do not move it.
    pub fn register_reuse(&self, array: &str, least: i64) -> Result<Shortfall> {
        let (family, mut fewest) = (self.with_copies(array), None);
        for access in accesses(self.computing, &family) {
            let mut uses = 1_i64;
            for level in
                access.nest.loops.iter().rev().take_while(|it| it.tag.is_lane() || it.tag == Tag::Unroll)
            {
                if access.stride(level)? == Some(0) {
                    uses = uses.saturating_mul(level.length.unwrap_or(1));
                }
            }
            fewest = Some(fewest.unwrap_or(uses).min(uses));
        }
        Ok(match fewest {
            None => Some(format!("Nothing reads `{array}`.")),
            Some(uses) if uses >= least => None,
            Some(1) => Some(format!("`{array}` is loaded anew for each use.")),
            Some(uses) => Some(format!("A value of `{array}` is used {uses} times.")),
        })
    }

    pub fn vectors(&self, array: &str, width: i64) -> Result<Shortfall> {
        let (family, mut is_read) = (self.with_copies(array), false);
        for access in accesses(self.all, &family) {
            let name = &access.array.name;
            if access.array.space() == Space::Private || !access.nest.reads(name) {
                continue;
            }
            is_read = true;
            let (mut has_lanes, mut is_aligned) = (false, true);
            for level in &access.nest.loops {
                match access.stride(level)? {
                    Some(1) if level.tag.is_lane() && level.length.is_some_and(|it| it % width == 0) => {
                        has_lanes = true;
                    }
                    stride => is_aligned &= stride.is_some_and(|stride| stride % width == 0),
                }
            }
            if !has_lanes {
                return Ok(Some(format!(
                    "A work-item does not load {width} neighbours of `{name}` together."
                )));
            }
            if !is_aligned {
                return Ok(Some(format!("Some loads of `{name}` do not start at a multiple of {width}.")));
            }
        }
        Ok((!is_read).then(|| format!("Nothing reads `{array}`.")))
    }

    fn local(&self) -> impl Iterator<Item = &'a Variable> {
        self.kernel.variables.iter().filter(|variable| variable.space() == Space::Local)
    }

    /// What staging statements fill from the array.
    fn copies(&self, array: &str) -> Vec<Name> {
        let copying =
            self.all.iter().filter(|nest| nest.statement.role == Role::Staging && nest.reads(array));
        copying.flat_map(|nest| nest.statement.targets()).filter_map(Expr::variable).cloned().collect()
    }

    /// The array, its copies, and theirs.
    pub fn with_copies(&self, array: &str) -> Vec<Name> {
        let (mut family, mut pending) = (Vec::new(), vec![Name::new(array)]);
        while let Some(name) = pending.pop() {
            if !family.contains(&name) {
                pending.extend(self.copies(&name));
                family.push(name);
            }
        }
        family
    }
}

fn accesses<'a>(nests: &'a [&'a Nest<'a>], arrays: &'a [Name]) -> impl Iterator<Item = ElementUse<'a>> {
    let of = |&nest: &&'a Nest<'a>| {
        nest.elements().into_iter().map(move |(array, indices)| ElementUse { nest, array, indices })
    };
    nests.iter().flat_map(of).filter(|access| arrays.contains(&access.array.name))
}

pub fn counted_sizes(kernel: &Kernel) -> Result<Point> {
    let allowed = at_large_sizes(kernel, Set::from(kernel.assumptions.clone()), COUNTED_SIZE)?;
    Ok(allowed.sample(&allowed.vars())?.unwrap_or_default())
}

fn count<'a>(nests: impl Iterator<Item = &'a &'a Nest<'a>>, sizes: &Point) -> Result<f64> {
    let unbounded = || Diagnostic::error(Span::NONE, "the length of a loop depends on data");
    nests.map(|nest| nest.runs(sizes)?.ok_or_else(unbounded)).sum()
}

/// Whether the bytes lie in one piece, or in pieces that each fill a transaction.
fn is_dense(lanes: Vec<Range<u64>>) -> bool {
    let width = lanes.first().map_or(0, |lane| lane.end - lane.start);
    let mut starts: Vec<u64> = lanes.iter().map(|lane| lane.start).collect();
    starts.sort_unstable();
    starts.dedup();
    let pieces: Vec<&[u64]> = starts.chunk_by(|start, next| start + width == *next).collect();
    pieces.len() == 1 || pieces.iter().all(|piece| piece.len() as u64 * width >= SECTOR)
}

impl ElementUse<'_> {
    fn stride(&self, level: &NestLevel) -> Result<Option<i64>> {
        Ok(self.nest.stride(self.array, self.indices, level)?)
    }

    fn bytes(&self, neighbours: Neighbours) -> Result<Option<Vec<Range<u64>>>> {
        Ok(addresses(self.array, self.indices, &self.nest.lockstep(neighbours)?))
    }

    /// How many neighbouring elements the loops visit before they jump. `None` if that grows with the sizes.
    fn run(&self) -> Result<Option<i64>> {
        let mut run = 1_i64;
        for level in self.nest.loops.iter().rev() {
            match (self.stride(level)?, level.length) {
                (Some(0), Some(_)) => {}
                (Some(stride), Some(length)) if stride == run => run = run.saturating_mul(length),
                (Some(stride), None) if stride == run => return Ok(None),
                _ => break,
            }
        }
        Ok(Some(run))
    }

    fn told(&self, stride: Option<i64>) -> String {
        let array = &self.array.name;
        match stride {
            Some(0) => format!("touch the same element of `{array}`"),
            Some(LARGE..) => format!("touch elements of `{array}` that lie far apart"),
            Some(gap) => format!("touch elements of `{array}` that lie {gap} apart"),
            None => format!("touch elements of `{array}` that may lie anywhere"),
        }
    }
}
