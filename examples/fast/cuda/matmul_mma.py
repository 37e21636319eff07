# Matrix product on tensor cores
# float16 tiles, a pipeline of fetches, and mma.sync.
# Each of eight warps keeps 64 x 64 sums in its registers. CUDA has the instruction,
# and the other targets run the same loops.
rows, columns, depth, buffers = 256, 128, 64, 4

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j < n and 0 <= k < m}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    assumptions="n >= 256 and n mod 256 = 0 and m >= 64 and m mod 64 = 0",
    name="matmul")
knl = lp.add_dtypes(knl, {"a, b": np.float16, "c": np.float32})

for x, axis, size in [("i", 0, rows), ("j", 1, columns)]:
    knl = lp.split_iname(knl, x, size, outer_tag=f"g.{axis}")
    knl = lp.split_iname(knl, f"{x}_inner", 64, outer_iname=f"{x}_warp", inner_iname=x)
knl = lp.join_inames(knl, "i_warp, j_warp", "warp", tag="l.2")
knl = lp.split_iname(knl, "k", depth, inner_iname="k")
knl = ls.use_matrix_unit(knl, "i", "j", "k")

# Both operands go through local memory, in panels of 64 columns. Every work-item fetches vectors of 8.
for name, own in [("a", "i_block, i_lane"), ("b", "j_block, j_lane, j_pair")]:
    knl = lp.add_prefetch(knl, name, f"warp, {own}, k_block, k_unit", dim_arg_names=f"{name}_row, {name}_col",
                          fetch_outer_inames="i_outer, j_outer, k_outer", default_tag=None,
                          temporary_address_space="local")
    knl = lp.split_iname(knl, f"{name}_col", 64, outer_iname=f"{name}_panel", outer_tag="ilp", inner_iname=f"{name}_col")
    knl = lp.split_iname(knl, f"{name}_col", 8, inner_tag="vec")
    knl = lp.join_inames(knl, f"{name}_row, {name}_col_outer", f"{name}_0")
    for axis, items in enumerate([4, 8, rows//64 * columns//64]):
        knl = lp.split_iname(knl, f"{name}_{axis}", items, outer_iname=f"{name}_{axis + 1}", inner_tag=f"l.{axis}")
    knl = lp.tag_inames(knl, f"{name}_3:ilp")
    knl = lp.split_array_axis(knl, f"{name}_fetch", 1, 64)
    knl = lp.tag_array_axes(knl, f"{name}_fetch", "N1, N2, N0")

# A row of a panel takes 128 bytes, and the swizzle spreads eight of them over the banks.
knl = ls.swizzle(knl, "a_fetch, b_fetch", 128)
knl = ls.pipeline(knl, "a_fetch, b_fetch", "k_outer", buffers=buffers, fetch_last=True)
