# Right
knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
knl = stage(knl, "a", "i")
knl = stage(knl, "b", "j")
knl = lp.tag_array_axes(knl, "a_fetch", "stride:1, stride:132")
knl = ls.double_buffer(knl, "a_fetch, b_fetch", "k_outer")

# Wrong: There are 64
knl = spread(knl, "i", axis=1, items=16, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")

# Right
knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
knl = stage(knl, "a", "i")
knl = stage(knl, "b", "j")
knl = lp.tag_array_axes(knl, "a_fetch", "f, f")
knl = lp.add_padding(knl, "a_fetch", 1, 132)
knl = ls.double_buffer(knl, "b_fetch", "k_outer")
knl = ls.double_buffer(knl, "a_fetch", "k_outer")

# Wrong: does not load 4 neighbours of `a_fetch`
knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
knl = stage(knl, "a", "i")
knl = stage(knl, "b", "j")
knl = lp.tag_array_axes(knl, "a_fetch", "c, c")
knl = ls.double_buffer(knl, "a_fetch, b_fetch", "k_outer")

# Wrong: several share a bank
knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
knl = stage(knl, "a", "i")
knl = stage(knl, "b", "j")
knl = lp.tag_array_axes(knl, "a_fetch", "f, f")
knl = ls.double_buffer(knl, "a_fetch, b_fetch", "k_outer")

# Wrong: It waits at 2
knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
knl = spread(knl, "j", axis=0, items=16, lanes="vec")
knl = stage(knl, "a", "i")
knl = stage(knl, "b", "j")
knl = lp.tag_array_axes(knl, "a_fetch", "stride:1, stride:132")
knl = ls.double_buffer(knl, "a_fetch", "k_outer")

# Clicks
# i_inner: Strip-mine by 32; size 32
# i_inner_inner: Unroll and jam by 4; size 4
# i_inner_inner_outer: Parallelise over work-items
# i_inner_outer: Unroll and jam all 4 iterations
# j_inner: Strip-mine by 64; size 64
# j_inner_inner: Vectorise by 4
# j_inner_inner_outer: Parallelise over work-items
# j_inner_outer: Unroll and jam all 2 iterations
# a: Stage in local memory with plain loops, to share out yourself
# a_dim_1: Vectorise by 4; size 4
# a_dim_0: Collapse with `a_dim_1_outer`
# a_dim_0_flat: Parallelise in turns of 16 work-items; size 16; axis 0
# a_dim_0_flat_outer: Parallelise in turns of 8 work-items; size 8
# a_dim_0_flat_outer_outer: Unroll and jam all 2 iterations
# b: Stage in local memory with plain loops, to share out yourself
# b_dim_1: Vectorise by 4; size 4
# b_dim_0: Collapse with `b_dim_1_outer`
# b_dim_0_flat: Parallelise in turns of 16 work-items; size 16; axis 0
# b_dim_0_flat_outer: Parallelise in turns of 8 work-items; size 8
# b_dim_0_flat_outer_outer: Unroll and jam all 2 iterations
# a_fetch: Transpose column by column
# a_fetch: Pad rows from 128 to 132
# a_fetch: Double-buffer along `k_outer`
# b_fetch: Double-buffer along `k_outer`
