# A product for a matrix unit, which the tests call with many arguments.
# `rows` and `columns` are a warp's, and each row of a tile takes `width` bytes.
def product(unit, rows=16, columns=16, depth=16, warps=(4, 1), a="i, k", b="k, j", dtype="float16", width=16,
            buffers=0, ahead=1, slabs=(0, 0), assumptions="n >= 1 and n mod 64 = 0", term="", fetched="ab"):
    knl = lp.make_kernel("{[i, j, k]: 0 <= i, j < m and 0 <= k < n}", f"c[i, j] = sum(k, {term}a[{a}] * b[{b}])",
                         assumptions=f"m >= 1 and {assumptions}")
    knl = lp.add_dtypes(knl, {"a, b": dtype, "c": np.float32})
    for x, axis, size, count in [("i", 1, rows, warps[0]), ("j", 0, columns, warps[1])]:
        knl = lp.split_iname(knl, x, size*count, outer_tag=f"g.{axis}")
        knl = lp.split_iname(knl, f"{x}_inner", size, outer_iname=f"{x}_warp", inner_iname=x)
    knl = lp.join_inames(knl, "j_warp, i_warp", "warp", tag="l.2")
    knl = lp.split_iname(knl, "k", depth, inner_iname="k", slabs=slabs)
    knl = ls.use_matrix_unit(knl, "i", "j", "k", unit)
    for name in fetched:
        own = "i_block, i_lane" if name == "a" else "j_block, j_lane, j_pair"
        knl = lp.add_prefetch(knl, name, f"warp, {own}, k_block, k_unit", dim_arg_names=f"{name}_row, {name}_col",
                              fetch_outer_inames="i_outer, j_outer, k_outer", default_tag=None,
                              temporary_address_space="local")
        knl = lp.split_iname(knl, f"{name}_col", 8, inner_tag="vec")
        knl = lp.split_iname(knl, f"{name}_col_outer", 4, inner_tag="l.0")
        knl = lp.split_iname(knl, f"{name}_row", 8, inner_tag="l.1")
        knl = lp.split_iname(knl, f"{name}_row_outer", warps[0]*warps[1], inner_tag="l.2")
        knl = lp.split_array_axis(knl, f"{name}_fetch", 1, width//2)
        knl = lp.tag_array_axes(knl, f"{name}_fetch", "N1, N2, N0")
    if width > 16:
        knl = ls.swizzle(knl, "a_fetch, b_fetch", width)
    return ls.pipeline(knl, "a_fetch, b_fetch", "k_outer", buffers=buffers, ahead=ahead) if buffers else knl
