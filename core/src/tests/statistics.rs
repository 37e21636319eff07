//! `loopy.statistics` in scripts. Unless a test says otherwise, the numbers are those that loopy 2025.2 gives.

use super::printing::printed;
use crate::Document;

const PRODUCT: &str = r#"
knl = lp.make_kernel("{[i, j, k]: 0 <= i < n and 0 <= j < m and 0 <= k < l}", "c[i, j] = sum(k, a[i, k]*b[k, j])", name="product")
knl = lp.add_dtypes(knl, dict(a=np.float32, b=np.float32))
sizes = dict(n=64, m=32, l=48)
"#;

const TILES: &str = r#"
knl = lp.split_iname(knl, "i", 16, outer_tag="g.0", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.1", inner_tag="l.0")
knl = lp.split_iname(knl, "k", 16)
knl = lp.add_prefetch(knl, "a", ["k_inner", "i_inner"], fetch_outer_inames="i_outer, j_outer, k_outer", default_tag="l.auto")
"#;

/// Each line is an expression and then, after ` => `, what it prints.
#[track_caller]
fn assert_prints(script: &str, lines: &str) {
    let (values, wanted): (Vec<_>, Vec<_>) =
        lines.trim().lines().filter_map(|it| it.trim().split_once(" => ")).unzip();
    let prints: String = values.iter().map(|value| format!("print({value})\n")).collect();
    assert_eq!(printed(&format!("{script}\n{prints}")), wanted);
}

#[test]
fn maps_filter_group_and_add_up() {
    let script =
        format!("{PRODUCT}ops = lp.get_op_map(knl, subgroup_size=32)\nmem = lp.get_mem_access_map(knl)");
    assert_prints(
        &script,
        r#"
        ops.filter_by(name="add") => Op(np:dtype('float32'), add, subgroup, "product"): [l, m, n] -> { l * m * n : l > 0 and m > 0 and n > 0 }
        ops[lp.Op(np.float32, "mul", lp.CountGranularity.SUBGROUP, "product")].eval_with_dict(sizes) => 98304
        ops.group_by() => Op(None, None, None): [l, m, n] -> { 2 * l * m * n : l > 0 and m > 0 and n > 0 }
        len(ops), ops.eval_and_sum(sizes), sum([ops, ops]).eval_and_sum(params=sizes) => 2 196608 393216
        (ops * ops.sum()).eval_and_sum(dict(n=1, m=2, l=3)), (2 * ops.sum() + ops.sum()).eval_with_dict(sizes) => 144 589824
        ops.filter_by(dtype=[np.float64]).sum(), ops.get(lp.Op(), "none") => [l, m, n] -> { 0 } none
        sorted(key.name for key, count in ops.items()), len(ops.with_set_attributes(name="x").keys()) => ['add', 'mul'] 1
        mem.to_bytes().filter_by(direction=["load"], lid_strides=[{}]).eval_and_sum(sizes) => 786432
        mem.filter_by_func(lambda key: key.variable == "c").group_by("mtype").keys() => {MemAccess(global, None, None, None, None, None, None, None, None)}
        lp.ToCountMap({lp.Sync("a"): 3}) + lp.ToCountMap({lp.Sync("a"): 4}) => Sync(a, None): 7
        lp.stringify_stats_mapping(lp.get_synchronization_map(knl)).strip() => Sync(kernel_launch, product): [l, m, n] -> { 1 }"#,
    );
}

#[test]
fn parallel_kernels_count_by_subgroup_stride_and_redundancy() {
    let script = format!(
        "{PRODUCT}{TILES}from pymbolic import var\nmem = lp.get_mem_access_map(knl, subgroup_size=32)\n\
         def loads(name, **options): return lp.get_mem_access_map(knl, **options).filter_by(variable=[name], direction=['load'])"
    );
    assert_prints(
        &script,
        r#"
        lp.get_op_map(knl, subgroup_size=32, count_within_subscripts=False).eval_and_sum(sizes) => 6144
        lp.get_op_map(knl, subgroup_size=64).filter_by(dtype=[np.float32]).eval_and_sum(sizes) => 3072
        loads("a").eval_and_sum(sizes) => 6144
        loads("a_fetch", subgroup_size="guess").eval_and_sum(sizes), len(loads("b", within="writes:a_fetch")) => 3072 0
        mem[lp.MemAccess("global", np.float32, {0: 1, 1: var("m")}, {0: var("m") * 16, 1: 16}, "store", "c", count_granularity="workitem", kernel_name="product")].eval_with_dict(sizes) => 2048
        lp.get_synchronization_map(knl).filter_by(kind=["barrier_local"]).eval_and_sum(sizes) => 6"#,
    );
    let spread = r#"
knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 64}", "<> t = x[i]\ny[i, j] = t")
knl = lp.tag_inames(lp.add_dtypes(knl, {"x": np.float32}), "i: l.0, j: g.0")
knl = lp.fix_parameters(knl, n=8)
def loads(**options): return lp.get_mem_access_map(knl, subgroup_size=32, **options).filter_by(variable=["x"])"#;
    assert_prints(
        spread,
        "loads().eval_and_sum({}), loads(count_redundant_work=True).eval_and_sum({}) => 8 512",
    );
}

#[test]
fn a_work_group_may_depend_on_the_sizes() {
    let script = format!("{PRODUCT}wide = lp.split_iname(knl, 'j', 8, outer_tag='l.1', inner_tag='l.0')");
    let lines = "lp.get_mem_access_map(wide, within='writes:c').group_by('lid_strides').count_map.keys() => \
        {MemAccess(None, None, {0: 1, 1: 8}, None, None, None, None, None, None)}";
    assert_prints(&script, lines);
}

#[test]
fn operations_have_loopys_names_and_types() {
    let script = r#"
def counted(value):
    knl = lp.make_kernel("{[i, j]: 0 <= i < 1 and 0 <= j < 3}", "out[i] = " + value, [
        lp.GlobalArg("x", np.float32, shape=9), lp.GlobalArg("p", np.int32, shape=9), ...])
    return ", ".join(sorted(f"{key.dtype.name} {key.name} {count.eval_with_dict({})}" for key, count in lp.get_op_map(knl).items()))"#;
    assert_prints(
        script,
        r#"
        counted("x[i] - x[2*i + 1]") => float32 add 1, float32 mul 0, int32 add 1, int32 mul 1
        counted("p[i] >> 1 | ~p[i] % 3") => int32 bw 2, int32 div 1, int32 shift 1
        counted("sin(x[i])**2 if x[i] + 1 > 0 else x[i]/2") => float32 add 1, float32 div 1, float32 func:sin 1, float32 pow 1
        counted("sum(j, p[j]/2)") => float64 add 3, float64 div 3"#,
    );
}

#[test]
fn callees_count_under_their_own_names() {
    let script = r#"
twice = lp.make_function("{[i]: 0 <= i < 16}", "y[i] = 2*x[i]", [lp.GlobalArg("x, y", np.float32, shape=16)], name="twice")
knl = lp.merge([twice, lp.make_kernel("{[j, i]: 0 <= j < n and 0 <= i < 16}", "[i]: b[j, i] = twice([i]: a[j, i])",
    [lp.GlobalArg("a, b", np.float32, shape="n, 16"), ...], name="rows")])"#;
    assert_prints(
        script,
        r#"
        lp.get_op_map(knl, entrypoint="rows") => Op(np:dtype('float32'), mul, subgroup, "twice"): [n] -> { 16 * n : n > 0 }
        lp.get_op_map(knl, entrypoint="twice").eval_and_sum() => 16"#,
    );
}

/// Without Barvinok's library, loopy counts each of these as its box.
#[test]
fn triangles_strides_and_footprints_are_exact() {
    let script = r#"
knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "y[i] = argmax(j, a[i, j] * x[2*j], j)".replace("y[i]", "y[i], at[i]"))
knl = lp.split_iname(knl, "i", 7)"#;
    assert_prints(
        script,
        r#"
        lp.get_op_map(knl).filter_by(dtype=["float32"]).sum() => [n] -> { (1/2 * n^2 + 1/2 * n) : n > 0 }
        lp.statistics.count(knl, lp.gather_access_footprints(knl)["x", "read"]).eval_with_dict({"n": 10}) => 10
        lp.gather_access_footprint_bytes(knl)["a", "read"].eval_with_dict({"n": 10}) => 220"#,
    );
}

#[test]
fn a_loop_that_counts_leaves_room_for_later_steps() {
    let script =
        format!("{PRODUCT}{TILES}for _ in range(60_000): lp.get_op_map(knl)\nknl = lp.assume(knl, 'n >= 1')");
    assert_eq!(Document::new(&script).last_step(), Ok(6));
}

#[test]
fn a_mistake_is_a_warning_that_leaves_the_kernel() {
    for (call, message) in [
        ("lp.get_op_map(knl, subgroup_size=0)", "give a positive integer"),
        ("lp.get_op_map(knl, subgroups=32)", "subgroups"),
        ("lp.get_op_map(knl, entrypoint='prodcut')", "product"),
        ("lp.Op(np.float32, 'add', 'warp')", "warp"),
        ("lp.gather_access_footprints(lp.make_kernel('{[i]: 0 <= i < 9}', 'y[i] = x[p[i]]'))", "x[p[i]]"),
    ] {
        let document = Document::new(&format!("{PRODUCT}{call}"));
        assert_eq!(document.last_step(), Ok(1));
        assert!(document.diagnostics().iter().any(|it| it.message.contains(message)), "{call}");
    }
    assert_prints(
        &format!("{PRODUCT}ops = lp.get_op_map(lp.assume(knl, 'n >= 4'))"),
        "ops.eval_and_sum(dict(n=4)) => <this value is not known: this count needs a value for `l`>
        ops.eval_and_sum(dict(n=1, m=1, l=1)) => <this value is not known: the kernel assumes n >= 4, which these sizes break>
        ops[lp.Op()] => <this value is not known: there is no entry Op(None, None, None)>",
    );
}
