//! Products of 16-bit matrices, for `mma.sync`.
//!
//! Only lowering can tell whether a loop becomes that instruction, and it refuses one that does not. So this takes
//! just the plain cases: one product of two matrices, over a box.

use base::Name;
use base::sets::{Aff, Constraint};
use ir::kernel::{BinaryOp, Dtype, MatrixUnit, Tag};
use ir::step::{JoinInames, SplitIname, SwizzleArray, UseMatrixUnit};
use ir::typed::{Term, TermKind};

use super::grid::over_groups;
use super::launch::Launch;
use super::product::Contraction;
use super::stage::{Fetch, Operand};
use super::tiles::{around, others};
use super::{BUSY_GROUPS, hold_results, only_if, split, split_as};
use crate::draft::{Draft, Stop, Tried};
use crate::survey::Level;

/// The work-items along each axis. The four warps take the quarters of a block.
const ITEMS: [i64; 3] = [4, 8, 4];
/// The elements that one load brings.
const VECTOR: i64 = 8;
/// The columns, rows and depth of a group's block. WGSL may hold each element in 4 bytes, and the tiles then fill the
/// local memory that WebGPU promises.
const SHAPES: [[i64; 3]; 4] = [[128, 128, 16], [64, 64, 32], [128, 64, 16], [32, 32, 32]];

pub fn multiply(draft: &mut Draft, launch: &Launch) -> Tried {
    only_if(draft.goal.may_reassociate)?;
    let (product, shapes) = find(draft, launch).ok_or(Stop)?;
    let shape @ [columns, rows, depth] = shapes[draft.choose(shapes.len())];
    let [x, y, k] = [product.sides[0].iname, product.sides[1].iname, product.summed.iname];

    let (mut outer, mut warps, mut parts) = (launch.host.clone(), Vec::new(), Vec::new());
    for (axis, iname, size) in [(1, y, rows), (0, x, columns)] {
        let reason = format!("Each group computes {size} results along `{iname}`.");
        let [group, inner] = split(draft, iname, size, [Tag::Group(axis), Tag::None], reason)?;
        let [warp, part] = ["warp", "part"].map(|ending| draft.name(iname, ending));
        split_as(
            draft,
            inner,
            size / 2,
            [(warp, Tag::None), (part, Tag::None)],
            "A warp takes half of them.".into(),
        )?;
        outer.push(group);
        warps.push(warp);
        parts.push(part);
    }
    let warp = draft.kernel().fresh_name("warp");
    let step = JoinInames { new_iname: Some(warp.into()), tag: Tag::Local(2), ..JoinInames::new(warps) };
    draft.take(step, "Four warps share the block.")?;
    let rest = others(launch, &product.sides.each_ref());
    over_groups(draft, launch, &rest, 2)?;

    let [stretch, within] = ["outer", "inner"].map(|ending| draft.name(k, ending));
    let slabs = (0, u32::from(!is_whole(launch, k, depth)));
    let remark = if slabs.1 == 0 { "" } else { " The last stretch may be short, and is then a plain loop." };
    draft.take(
        SplitIname { slabs, ..SplitIname::new(k, depth) },
        format!("Take `{k}` {depth} at a time.{remark}"),
    )?;
    let before = draft.kernel().clone();
    let reason =
        format!("Lay the sums out as `mma.sync` holds them. It adds {} products at once.", MatrixUnit::DEPTH);
    draft.take(UseMatrixUnit::new(parts[0], parts[1], within), reason)?;
    let made = draft.kernel().inames.iter().map(|it| it.name).filter(|it| before.iname(it).is_none());
    let swept = Vec::from_iter(made.chain([warp]));
    hold_results(draft, launch)?;

    let outer = [around(draft, outer, &rest), vec![stretch]].concat();
    let block = Vec::from_iter([x, y, k].into_iter().zip(shape));
    let fetch =
        Fetch { block: &block, swept: &swept, outer: &outer, group: [ITEMS[0], ITEMS[1]], run: VECTOR };
    product.operands.iter().try_for_each(|operand| stage(draft, launch, operand, &fetch))
}

/// Says that only the flag is missing.
pub fn explain(draft: &mut Draft, launch: &Launch) {
    if !draft.goal.may_reassociate && is_half_product(launch) {
        draft.note("A matrix unit could take these 16-bit products, but rounds differently and needs `--reassociate`.");
    }
}

/// The product, and the shapes that it fills, the fastest first.
fn find<'a>(draft: &Draft, launch: &Launch<'a>) -> Option<(Contraction<'a>, Vec<[i64; 3]>)> {
    let product = Contraction::find(draft, launch).filter(|_| is_half_product(launch))?;
    let loops = [product.sides[0], product.sides[1], product.summed];
    let is_matrix = |operand: &Operand| {
        let slopes = |level: &Level| {
            let axes = operand.first().axes.iter().flat_map(|(index, _)| index);
            Vec::from_iter(axes.map(|index| index.coefficient(&level.iname)).filter(|slope| *slope != 0))
        };
        let axes = &operand.first().axes;
        let moving =
            axes.iter().flat_map(|(index, _)| index).filter(|it| loops.iter().any(|x| it.mentions(&x.iname)));
        loops.iter().flat_map(slopes).eq([1, 1])
            && moving.count() == 2
            && axes.is_sorted_by_key(|(_, stride)| -stride)
    };
    let [domain] = launch.main.domain.pieces() else { return None };
    let is_plain = |it: &Constraint| {
        let is_size = |name: &Name| draft.kernel().variable(name).is_some_and(|it| it.is_value());
        let names = it.aff.vars();
        let own = Vec::from_iter(names.iter().filter(|name| !is_size(name)));
        loops.iter().all(|level| !names.contains(&level.iname))
            || matches!(own[..], [only] if !it.is_equality && it.aff.coefficient(only).abs() == 1)
    };
    let starts_at_zero = |level: &Level| launch.main.domain.min(&Aff::var(level.iname)) == Ok(Some(0));
    let is_simple = launch.serial.len() == 1
        && product.operands.len() == 2
        && product.operands.iter().all(is_matrix)
        && domain.constraints().iter().all(is_plain)
        && loops.iter().all(starts_at_zero);

    let mut shapes = SHAPES.to_vec();
    shapes.retain(|shape| loops.iter().zip(shape).all(|(level, size)| level.trips >= *size as f64));
    let busy = shapes.iter().position(|[x, y, _]| launch.items() >= BUSY_GROUPS * (x * y) as f64);
    let first = busy.or(shapes.len().checked_sub(1)).filter(|_| is_simple)?;
    shapes.rotate_left(first);
    Some((product, shapes))
}

/// Whether the innermost loop only adds a product of two elements of one 16-bit type to a float32.
fn is_half_product(launch: &Launch) -> bool {
    let ([(sum, value)], []) = (&launch.main.effect.stores[..], &launch.main.effect.predicates[..]) else {
        return false;
    };
    let TermKind::Binary(BinaryOp::Add, left, right) = value.kind() else { return false };
    let half = |factor: &Term| match factor.kind() {
        TermKind::Cast(element) if matches!(element.kind(), TermKind::Load(_)) => {
            element.dtype.as_scalar().filter(|scalar| scalar.is_half())
        }
        _ => None,
    };
    let adds = |old: &Term, term: &Term| {
        matches!(old.kind(), TermKind::Load(place) if place == sum)
            && matches!(term.kind(), TermKind::Binary(BinaryOp::Mul, a, b) if half(a).is_some() && half(a) == half(b))
    };
    value.dtype == Dtype::F32
        && !launch.main.effect.atomic
        && launch.innermost().count() == 1
        && (adds(left, right) || adds(right, left))
}

/// Whether a loop's length is a multiple of `size` at all sizes.
fn is_whole(launch: &Launch, iname: Name, size: i64) -> bool {
    let domain = &launch.main.domain;
    let last = Aff::var(iname).floor_div(size) * size + (size - 1);
    let at_last = domain.substitute(&|name| (*name == iname).then(|| last.clone()));
    at_last.pieces().iter().flat_map(|piece| piece.constraints()).all(|it| domain.implies(it) == Ok(true))
}

/// Brings an operand's tile to local memory, in vectors, and lays it out for `ldmatrix`.
fn stage(draft: &mut Draft, launch: &Launch, operand: &Operand, fetch: &Fetch) -> Tried {
    let array = operand.first().variable;
    let (tile, loops) = operand.copy(draft, launch, fetch, "from where the unit loads them")?;
    let [(down, _), (across, length)] = loops[..] else { return Err(Stop) };
    let reason = format!("A work-item copies {VECTOR} neighbours at once.");
    let [vectors, _] = split(draft, across, VECTOR, [Tag::None, Tag::Vec], reason)?;
    let mut flat = draft.name(array, "flat");
    let step = JoinInames { new_iname: Some(flat.into()), ..JoinInames::new([down, vectors]) };
    draft.take(step, format!("Number those vectors in the order that `{array}` has."))?;
    for (axis, count) in (0..).zip(ITEMS) {
        let [rest, own] = ["rest", "item"].map(|ending| draft.name(array, &format!("{ending}_{axis}")));
        let parts = [(rest, if axis == 2 { Tag::Ilp } else { Tag::None }), (own, Tag::Local(axis))];
        split_as(draft, flat, count, parts, format!("The {count} work-items along `l.{axis}` share them."))?;
        flat = rest;
    }
    let step = SwizzleArray { width: (2 * length).min(128).into(), ..SwizzleArray::new(tile) };
    draft.take(step, format!("Spread each 8 rows of `{tile}` over the banks."))
}
