# Matrix product on a GPU
# Register tiles, 16-byte loads and double buffering.
# Each work-item keeps 16 x 8 results, and the next tiles arrive while these are
# multiplied.
rows, columns, depth = 8, 16, 8

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    assumptions="n >= 128 and n mod 128 = 0",
    name="matmul")
knl = lp.add_dtypes(knl, {"a, b": np.float32})

# A group of 8 x 16 work-items owns 128 x 128 results. Each takes blocks of 4 x 4 that lie far apart,
# so that neighbouring work-items read neighbouring vectors of local memory.
for x, axis, items, lanes in [("i", 1, rows, "ilp"), ("j", 0, columns, "vec")]:
    knl = lp.split_iname(knl, x, 128, outer_tag=f"g.{axis}")
    knl = lp.split_iname(knl, f"{x}_inner", 4*items, outer_iname=f"{x}_block", outer_tag="ilp",
                         inner_iname=f"{x}_rest")
    knl = lp.split_iname(knl, f"{x}_rest", 4, outer_iname=f"{x}_item", outer_tag=f"l.{axis}",
                         inner_iname=f"{x}_lane", inner_tag=lanes)
knl = lp.split_iname(knl, "k", depth, inner_tag="unr_hint")

# Both operands go through local memory, and every work-item fetches vectors of 4 from each.
for name, x, dims in [("a", "i", ["a_row", "a_col"]), ("b", "j", ["b_row", "b_col"])]:
    knl = lp.add_prefetch(knl, name, f"{x}_block, {x}_item, {x}_lane, k_inner", dim_arg_names=dims,
                          fetch_outer_inames="i_outer, j_outer, k_outer", default_tag=None,
                          temporary_address_space="local")
    knl = lp.split_iname(knl, dims[1], 4, inner_tag="vec")
    knl = lp.join_inames(knl, [dims[0], f"{dims[1]}_outer"], f"{name}_vector")
    knl = lp.split_iname(knl, f"{name}_vector", columns, inner_tag="l.0")
    knl = lp.split_iname(knl, f"{name}_vector_outer", rows, outer_tag="ilp", inner_tag="l.1")

# The tile of a is stored transposed, so that a column of it is contiguous.
# Two copies of both tiles fill the 16 KiB that every WebGPU device has, so there is no room for padding.
knl = lp.tag_array_axes(knl, "a_fetch", "stride:1, stride:128")
knl = ls.double_buffer(knl, "a_fetch, b_fetch", "k_outer")
