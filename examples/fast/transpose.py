# Transposition
# A padded tile, at the speed of a copy.
# A tile passes through local memory, so that both the reads and the writes are
# contiguous; each work-item moves 8 elements, to keep many loads in flight.
knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "b[j, i] = a[i, j]",
    assumptions="n >= 64 and n mod 64 = 0",
    name="transpose")
knl = lp.add_dtypes(knl, {"a": np.float32})
knl = lp.split_iname(knl, "i", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 64, outer_tag="g.1")
knl = lp.split_iname(knl, "j_inner", 8, outer_tag="ilp", inner_tag="l.1")
knl = lp.add_prefetch(knl, "a", "i_inner, j_inner_outer, j_inner_inner", default_tag=None,
                      temporary_address_space="local")
knl = lp.split_iname(knl, "a_dim_1", 32, outer_tag="ilp", inner_tag="l.0")
knl = lp.split_iname(knl, "a_dim_0", 8, outer_tag="ilp", inner_tag="l.1")

# With rows of 65, a column of the tile lies in all the banks of local memory.
knl = lp.tag_array_axes(knl, "a_fetch", "stride:65, stride:1")
