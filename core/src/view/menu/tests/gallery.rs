//! Every example, rebuilt by clicks from its plain kernel.

use ir::kernel::{Axis, Expr, Layout, Tag};
use ir::schedule::Node;
use optimize::nest::nests;

use super::after_clicks;
use crate::Document;

macro_rules! examples {
    ($($test:ident: $name:literal, $clicks:literal;)*) => {
        const NAMES: &[&str] = &[$($name),*];
        $(
            #[test]
            fn $test() {
                rebuild(include_str!(concat!("../../../../../examples/", $name, ".py")), $clicks);
            }
        )*
    };
}

examples! {
    saxpy: "saxpy", "
        i: Parallelise in groups of 64
    ";
    fusion: "fusion", "
        i: Fuse with `j`
        gap: Inline
    ";
    skewed_tiles: "skewed_tiles", "
        t: Skew `x` by `t`
        t: Strip-mine by 4; size 4
        x_skewed: Strip-mine by 8; size 8
        t_inner: Interchange with `x_skewed_outer`
    ";
    tiled_matmul: "tiled_matmul", "
        i: Parallelise in groups of 16
        j: Parallelise in groups of 16
        k: Strip-mine by 16
        a: Stage in local memory over `i_inner, k_inner`
        b: Stage in local memory over `j_inner, k_inner`
    ";
    transpose: "transpose", "
        j: Parallelise in groups of 32; size 32
        i: Strip-mine by 32; size 32
        i_outer: Parallelise over work-groups
        i_inner: Parallelise in turns of 8 work-items; size 8
        a: Stage in local memory over `i_inner_outer, i_inner_inner, j_inner`
    ";
    row_sums: "row_sums", "
        i: Parallelise over work-groups
        k: Parallelise as a tree of 32 work-items; size 32
    ";
    wrong_interchange: "wrong_interchange", "
        i: Interchange with `j`
    ";
    wrong_fusion: "wrong_fusion", "
        i: Fuse with `j`
    ";
    wrong_parallel: "wrong_parallel", "
        i: Parallelise in groups of 32; size 32
    ";
    fast_matmul: "fast/matmul", "
        i: Strip-mine by 128; size 128
        j: Strip-mine by 128; size 128
        i_outer: Parallelise over work-groups
        j_outer: Parallelise over work-groups
        k: Unroll by 8, as a hint; size 8
        i_inner: Strip-mine by 32; size 32
        i_inner_inner: Unroll and jam by 4; size 4
        i_inner_inner_outer: Parallelise over work-items
        i_inner_outer: Unroll and jam all 4 iterations
        j_inner: Strip-mine by 64; size 64
        j_inner_inner: Vectorise by 4
        j_inner_inner_outer: Parallelise over work-items
        j_inner_outer: Unroll and jam all 2 iterations
        a: Stage in local memory with plain loops, to share out yourself
        a_dim_1: Vectorise by 4; size 4
        a_dim_0: Collapse with `a_dim_1_outer`
        a_dim_0_flat: Parallelise in turns of 16 work-items; size 16; axis 0
        a_dim_0_flat_outer: Parallelise in turns of 8 work-items; size 8
        a_dim_0_flat_outer_outer: Unroll and jam all 2 iterations
        b: Stage in local memory with plain loops, to share out yourself
        b_dim_1: Vectorise by 4; size 4
        b_dim_0: Collapse with `b_dim_1_outer`
        b_dim_0_flat: Parallelise in turns of 16 work-items; size 16; axis 0
        b_dim_0_flat_outer: Parallelise in turns of 8 work-items; size 8
        b_dim_0_flat_outer_outer: Unroll and jam all 2 iterations
        a_fetch: Transpose column by column
        a_fetch: Double-buffer along `k_outer`
        b_fetch: Double-buffer along `k_outer`
    ";
    fast_matmul_cpu: "fast/matmul_cpu", "
        j: Unroll and jam by 64, kept as a loop; size 64
        i: Unroll and jam by 4
        i_outer: Interchange with `j_outer`
        b: Pack `k, j_inner`, for all of `i_outer`
    ";
    fast_transpose: "fast/transpose", "
        i: Parallelise in groups of 32; size 32
        j: Strip-mine by 64; size 64
        j_outer: Parallelise over work-groups
        j_inner: Parallelise in turns of 8 work-items; size 8
        j_inner_outer: Unroll all 8 iterations, interleaved
        a: Stage in local memory with plain loops, to share out yourself
        a_dim_1: Parallelise in turns of 32 work-items; size 32; axis 0
        a_dim_1_outer: Unroll all 2 iterations, interleaved
        a_dim_0: Parallelise in turns of 8 work-items; size 8
        a_dim_0_outer: Unroll and jam all 4 iterations
        a_fetch: Pad rows from 64 to 65
    ";
    fast_stencil: "fast/stencil", "
        j: Strip-mine by 512; size 512
        j_inner: Vectorise by 2; size 2
        j_inner_outer: Parallelise over work-items
        j_outer: Peel the first iteration
        j_outer: Peel the last iteration
        j_outer: Parallelise over work-groups
        i: Unroll and jam by 4; size 4
        i_outer: Peel the first iteration
        i_outer: Peel the last iteration
        i_outer: Parallelise over work-groups
    ";
    fast_sum: "fast/sum", "
        block: Peel the last iteration
        block: Parallelise over work-groups
        i: Parallelise by shuffles among 256 work-items
        i_outer: Unroll all 64 iterations, as a hint; size 64
        part: Parallelise by shuffles among 256 work-items
        partial: Move to global memory
    ";
    fast_scan: "fast/scan", "
        i: Parallelise as a tree of 256 work-items; size 256
        i_outer: Unroll all 8 iterations
        e: Parallelise in turns of 256 work-items; size 256
        e_outer: Unroll all 8 iterations
        f: Parallelise in turns of 256 work-items; size 256
        f_outer: Unroll all 8 iterations
        c: Parallelise in groups of 256; size 256
        a: Parallelise over work-groups
        s: Parallelise over work-groups
        j: Parallelise over work-items
        t: Parallelise over work-items
        b: Parallelise over work-groups
        k: Unroll all 8 iterations
        m: Unroll all 8 iterations
        u: Scan along `t`
    ";
}

#[test]
fn no_example_of_the_gallery_is_left_out() {
    let gallery = include_str!("../../../../../web/src/page/gallery.rs");
    let shown: Vec<&str> =
        gallery.split("example!(\"").skip(1).filter_map(|it| it.split('"').next()).collect();
    assert!(shown.len() >= NAMES.len() && shown.iter().all(|name| NAMES.contains(name)), "{shown:?}");
}

fn rebuild(example: &str, clicks: &str) {
    let making = ["lp.make_kernel", "lp.add_dtypes", "lp.fix_parameters"];
    let steps = Document::new(example).steps();
    let plain = steps.iter().take_while(|step| making.contains(&step.function.as_str())).last().unwrap();
    let rebuilt = after_clicks(&example[..plain.span.whole_lines(example).end], clicks);
    let (made, wanted) = (schedule(&rebuilt), schedule(example));
    made.iter().zip(&wanted).for_each(|(made, wanted)| assert_eq!(made, wanted, "{rebuilt}"));
    assert_eq!(made.len(), wanted.len());
}

/// All that the last step does, without the names of its loops: its launches and barriers, the loops around each
/// statement, and how each access moves with each of them.
fn schedule(source: &str) -> Vec<String> {
    fn frame(nodes: &[Node]) -> Vec<String> {
        let lines = |node: &Node| {
            let own = match node {
                Node::Launch(launch) => Some(format!("launch {:?} {:?}", launch.groups, launch.local)),
                Node::Barrier { .. } => Some("barrier".to_owned()),
                Node::Loop(_) | Node::Statement(_) => None,
            };
            own.into_iter().chain(frame(node.body()))
        };
        nodes.iter().flat_map(lines).collect()
    }
    let document = Document::new(source);
    let scheduled = document.scheduled(document.last_step().unwrap()).unwrap();
    // No click leaves it to the compiler to unroll by a count, which changes no loop.
    let plain = |tag| if matches!(tag, Tag::UnrollHint(Some(_))) { Tag::None } else { tag };
    let mut lines = frame(&scheduled.body);
    for nest in nests(&scheduled).unwrap() {
        let loops: Vec<_> = nest.loops.iter().map(|level| (plain(level.tag), level.length)).collect();
        lines.push(format!("{:?} in {loops:?}", nest.statement.role));
        for (array, indices) in nest.elements() {
            // A pad after the last row moves the next buffer, which changes nothing.
            let in_one = |(index, axis): (&Expr, &Axis)| {
                if axis.layout == Layout::Sep { Expr::int(0) } else { index.clone() }
            };
            let indices: &Vec<Expr> = &indices.iter().zip(&array.axes).map(in_one).collect();
            let strides: Vec<_> =
                nest.loops.iter().map(|it| nest.stride(array, indices, it).unwrap()).collect();
            lines.push(format!("  {:?} {:?} by {strides:?}", array.space(), array.constant_shape()));
        }
    }
    lines
}
