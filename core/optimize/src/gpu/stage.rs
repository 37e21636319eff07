//! Tiles of global arrays in local memory: how large they are, who fetches them, and how they lie in the banks.

use base::sets::Aff;
use base::sorting::Sorting;
use base::{Name, Span};
use ir::kernel::{Expr, Kernel, Role, Space, Tag};
use ir::notation::Match;
use ir::step::{
    AddPrefetch, DimTags, DoubleBuffer, Indices, JoinInames, Mention, TagArrayAxes, TagInames, Tags,
};

use super::launch::Launch;
use super::{WARP, only_if, split, statements};
use crate::draft::{Draft, Stop, Tried};
use crate::survey::Touch;

/// Loads of one array that lie at constant distances, and so can share a tile.
pub struct Operand<'a> {
    touches: Vec<&'a Touch>,
    /// The loads of the operands before it, which are staged first.
    earlier: Vec<&'a Touch>,
}

/// The loops of a launch as it was surveyed, each with how many of its iterations a tile covers.
pub type Block = [(Name, i64)];

/// A tile's way into local memory.
#[derive(Clone, Copy)]
pub struct Fetch<'a> {
    pub block: &'a Block,
    /// Today's loops that run through the block, and those that stay outside the fetch.
    pub swept: &'a [Name],
    pub outer: &'a [Name],
    /// The work-items along `l.0` and `l.1`.
    pub group: [i64; 2],
    /// How many neighbouring elements one work-item copies.
    pub run: i64,
}

/// The launch's operands that are `wanted`.
pub fn operands<'a>(launch: &Launch<'a>, wanted: &dyn Fn(&Touch) -> bool) -> Vec<Operand<'a>> {
    let mut found: Vec<Operand> = Vec::new();
    for touch in launch.operands().filter(|touch| wanted(touch)) {
        match found.iter_mut().find(|operand| touch.offsets_from(operand.first()).is_some()) {
            Some(operand) => operand.touches.push(touch),
            None => found.push(Operand { touches: vec![touch], earlier: Vec::new() }),
        }
    }
    for at in 1..found.len() {
        found[at].earlier = [&found[at - 1].earlier[..], &found[at - 1].touches].concat();
    }
    found
}

impl<'a> Operand<'a> {
    pub fn first(&self) -> &'a Touch {
        self.touches[0]
    }

    /// The length of its tile along each axis of the array.
    fn lengths(&self, block: &Block) -> Vec<i64> {
        let offsets: Vec<Vec<i64>> =
            self.touches.iter().filter_map(|it| it.offsets_from(self.first())).collect();
        let length = |(axis, (index, _)): (usize, &(Option<Aff>, i64))| {
            let reach = |(iname, count): &(Name, i64)| {
                index
                    .as_ref()
                    .map_or(0, |index| index.coefficient(iname).saturating_abs().saturating_mul(count - 1))
            };
            let along = || offsets.iter().map(|offset| offset[axis]);
            let halo = along().max().unwrap_or(0).saturating_sub(along().min().unwrap_or(0));
            block.iter().map(reach).fold(halo.saturating_add(1), i64::saturating_add)
        };
        self.first().axes.iter().enumerate().map(length).collect()
    }

    pub fn bytes(&self, block: &Block) -> i64 {
        self.lengths(block).into_iter().fold(self.first().bytes, i64::saturating_mul)
    }

    /// Copies its tile to local memory, and gives the temporary. `why` ends the reason.
    pub fn fetch(&self, draft: &mut Draft, launch: &Launch, fetch: &Fetch, why: &str) -> Tried<Name> {
        let (tile, loops) = self.copy(draft, launch, fetch, why)?;
        share(draft, self.first().variable, &loops, fetch).map(|()| tile)
    }

    /// The same by one work-item. It gives the loops of the copy too, with their lengths, in the array's order.
    pub fn copy(
        &self,
        draft: &mut Draft,
        launch: &Launch,
        fetch: &Fetch,
        why: &str,
    ) -> Tried<(Name, Vec<(Name, i64)>)> {
        let (array, lengths) = (self.first().variable, self.lengths(fetch.block));
        let (tile, uses) = (draft.name(array, "fetch"), self.uses(draft, launch)?);
        let mut swept = fetch.swept.to_vec();
        swept.retain(|iname| uses.loads.iter().any(|load| load.any(&|part| part.as_var() == Some(iname))));
        let step = AddPrefetch {
            sweep_inames: Some(swept.into()),
            fetch_outer_inames: Some(fetch.outer.into()),
            temporary_address_space: Some(Space::Local),
            footprint_subscripts: uses.footprint(),
            within: uses.within,
            ..AddPrefetch::new(Mention::from(array))
        };
        let stored: Vec<usize> = (0..lengths.len()).filter(|&axis| lengths[axis] > 1).collect();
        let shape = Vec::from_iter(stored.iter().map(|&axis| lengths[axis].to_string())).join(" × ");
        let reason = format!("Copy {shape} elements of `{array}` to local memory, {why}.");
        // The first proof does not see through a copy of a copy.
        if draft.kernel().statements.iter().any(|it| it.role == Role::Staging && it.writes(&array)) {
            draft.insist(step, reason)?;
        } else {
            draft.take(step, reason)?;
        }

        // The tile's axes bear the names of the loops that fill them.
        let variable = draft.kernel().variable(&tile).ok_or(Stop)?;
        let shape = variable.constant_shape().ok_or(Stop)?;
        only_if(
            shape.len() == stored.len() && shape.iter().zip(&stored).all(|(own, &at)| *own <= lengths[at]),
        )?;
        let mut loops: Vec<(Name, i64, usize)> = variable
            .axes
            .iter()
            .zip(shape)
            .zip(stored)
            .filter_map(|((it, length), at)| Some((it.name?, length, at)))
            .collect();
        loops.order_by_key(|(.., axis)| std::cmp::Reverse(self.first().axes[*axis].1.unsigned_abs()));
        Ok((tile, loops.iter().map(|&(iname, length, _)| (iname, length)).collect()))
    }

    /// How a step can pick just these loads, as their statements spell them now.
    fn uses(&self, draft: &Draft, launch: &Launch) -> Tried<Uses> {
        let (kernel, array) = (draft.kernel(), self.first().variable);
        let loads = |kernel: &Kernel, ids: &[Name]| -> Tried<Vec<Expr>> {
            let mut found = Vec::new();
            for statement in ids.iter().filter_map(|id| kernel.statement(id)) {
                let accesses = kernel.accesses(statement)?.into_iter();
                found.extend(accesses.filter(|it| it.variable == array).map(|it| it.expr));
            }
            Ok(found)
        };
        let tasks = Vec::from_iter(
            launch.innermost().filter(|task| task.touches.iter().any(|it| it.variable == array)),
        );
        let ids = statements(draft, launch.survey, &tasks);
        let mut then =
            loads(&launch.survey.scheduled.kernel, &Vec::from_iter(tasks.iter().map(|task| task.id)))?;
        then.retain(|load| self.earlier.iter().all(|touch| touch.expr != *load));
        // Steps change the subscripts, but not the order in which the loads stand.
        let (now, mut own) = (loads(kernel, &ids)?, Vec::new());
        let is_own = |(_, old): &(&Expr, &Expr)| self.touches.iter().any(|touch| touch.expr == **old);
        for (load, _) in now.iter().zip(&then).filter(is_own) {
            own.extend((!own.contains(load)).then(|| load.clone()));
        }
        let mut readers = kernel.statements.iter().filter(|it| kernel.reads(it).contains(&array));
        let within = readers.any(|it| !ids.contains(&it.id)).then(|| Match::ids(&ids));
        Ok(Uses { are_all: now.iter().all(|load| own.contains(load)), loads: own, within })
    }

    /// Gives its tile the strides of this layout. The other axes keep the order that they have in the array.
    pub fn lay_out(
        &self,
        draft: &mut Draft,
        tile: Name,
        block: &Block,
        layout: Layout,
        reason: String,
    ) -> Tried {
        let (lengths, axes) = (self.lengths(block), &self.first().axes);
        let stored = (0..lengths.len()).filter(|&axis| lengths[axis] > 1);
        let shape = draft.kernel().variable(&tile).and_then(|it| it.constant_shape()).ok_or(Stop)?;
        let mut order: Vec<(usize, usize)> = stored.enumerate().collect();
        let is_along = |axis: usize| axes[axis].0.as_ref().is_some_and(|index| index.mentions(&layout.along));
        order.order_by_key(|&(_, axis)| (!is_along(axis), axes[axis].1.unsigned_abs()));
        let (mut strides, mut stride) = (vec![0; shape.len()], 1);
        for &(at, _) in &order {
            strides[at] = stride;
            stride = if stride == 1 { (layout.row)(shape[at]) } else { stride * shape[at] };
        }
        let packed = (0..shape.len()).map(|at| shape[at + 1..].iter().product::<i64>());
        if packed.eq(strides.iter().copied()) {
            return Ok(());
        }
        let tags = strides.iter().map(|stride| format!("stride:{stride}").as_str().into()).collect();
        draft.take(TagArrayAxes::new(tile, DimTags { tags, span: Span::NONE }), reason)
    }
}

/// The loop along which a tile is contiguous, and the room that a row of a given length takes.
pub struct Layout {
    pub along: Name,
    pub row: fn(i64) -> i64,
}

struct Uses {
    loads: Vec<Expr>,
    /// The statement has no other loads of the array.
    are_all: bool,
    within: Option<Match>,
}

impl Uses {
    fn footprint(&self) -> Option<Vec<Indices>> {
        let indices = |load: &Expr| Some(Indices(load.as_element()?.1.to_vec()));
        self.loads.iter().map(indices).collect::<Option<_>>().filter(|_| !self.are_all)
    }
}

/// Spreads the loops of a fetch over the group. The last of them runs along the array's rows.
fn share(draft: &mut Draft, array: Name, loops: &[(Name, i64)], fetch: &Fetch) -> Tried {
    let [width, height] = fetch.group;
    let (mut across, mut others) =
        loops.split_last().map(|(last, rest)| (*last, rest.to_vec())).ok_or(Stop)?;
    let mut loops = loops.to_vec();
    let total: i64 = loops.iter().map(|(_, length)| length).product();
    if fetch.run > 1
        && across.1 > fetch.run
        && across.1 % fetch.run == 0
        && total >= fetch.run * width * height
    {
        let reason = format!(
            "A work-item copies {} elements of one row, so that they share a test and an address.",
            fetch.run
        );
        let [outer, _] = split(draft, across.0, fetch.run, [Tag::None, Tag::Ilp], reason)?;
        across = (outer, across.1 / fetch.run);
        loops = [&others[..], &[across]].concat();
    }
    // A warp should read one stretch of memory, or as few as can be.
    if !others.is_empty() && (across.1 < width || width < WARP) {
        let (flat, inames) =
            (draft.name(array, "flat"), Vec::from_iter(loops.iter().map(|(iname, _)| *iname)));
        let step = JoinInames { new_iname: Some(flat.into()), ..JoinInames::new(inames) };
        draft.take(step, format!("Number that tile's elements in the order that `{array}` has."))?;
        (across, others) = ((flat, loops.iter().map(|(_, length)| length).product()), Vec::new());
    }
    let reason = format!("Neighbouring work-items copy neighbouring elements of `{array}`.");
    let is_alone = others.is_empty() && height > 1;
    let rest = deal(draft, across, width, if is_alone { Tag::None } else { Tag::Ilp }, 0, reason)?;
    others.extend(rest.filter(|_| is_alone));
    others.order_by_key(|(_, length)| *length);
    if let Some(down) = others.pop_if(|_| height > 1) {
        deal(draft, down, height, Tag::Ilp, 1, format!("The {height} rows of the group share the copying."))?;
    }
    if others.is_empty() {
        return Ok(());
    }
    let tags = others.iter().map(|(iname, _)| (*iname, Tag::Ilp));
    draft.take(TagInames::new(Tags::from_iter(tags)), "Each work-item starts all its loads at once.")
}

/// Deals a loop out to `count` work-items along an axis. Gives the loop of their turns, if they need several.
fn deal(
    draft: &mut Draft,
    (iname, length): (Name, i64),
    count: i64,
    turns: Tag,
    axis: u8,
    reason: String,
) -> Tried<Option<(Name, i64)>> {
    if length <= count {
        return draft.take(TagInames::new((iname, Tag::Local(axis))), reason).map(|()| None);
    }
    let [outer, _] = split(draft, iname, count, [turns, Tag::Local(axis)], reason)?;
    Ok(Some((outer, (length + count - 1) / count)))
}

/// Fetches the next tiles while these are in use, if that can be proved.
pub fn overlap(draft: &mut Draft, tiles: &[Name], iname: Name) {
    let reason = format!("Load the tiles for the next `{iname}` while these are in use.");
    _ = draft.take(DoubleBuffer::new(tiles, iname), reason);
}
