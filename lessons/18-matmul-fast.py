# Lesson: A fast matrix product on a GPU
# Add register tiles, vector loads and double buffering.
#
# With tiles in local memory, each multiplication still needs two loads from there. As
# on the CPU, the way on is to keep a block of results in registers. A work-item with 16
# × 8 results does 128 multiplications for 24 loads.
#
# The script has begun. A group of 8 × 16 work-items owns 128 × 128 results, and `k`
# goes in strips of 8. What is left of `i` and `j` is `i_inner` and `j_inner`. Two
# functions are given as well, to save typing. Read them first.
#
# **1. Register tiles.** `spread` deals out a loop to the work-items of one axis, in
# runs of 4 that take the tag `lanes`. Put `i` on axis 1, which has 8 work-items, with
# `ilp`. Put `j` on axis 0, which has 16, with `vec`.
#
# **2. Vector loads.** `stage` copies a tile to local memory, and each work-item fetches
# 4 elements at a time. Stage `a`, whose tile belongs to `i`, and `b`, whose tile
# belongs to `j`.
#
# **3. Transpose the tile of `a`.** A work-item reads 4 rows of one column of `a_fetch`.
# Give its axes the strides 1 and 132. That makes those 4 one load, and the padding
# spreads the writes over the banks.
#
# **4. Double buffering.** The group still stands idle while each tile arrives. With
# room for two tiles, it can fetch the next while it multiplies this one:
#
#     knl = ls.double_buffer(knl, "x_fetch, y_fetch", "k_outer")
#
# Challenge: Climb all four rungs, and run each with `n` set to 2048 in the Result tab.
# Which gains most on your GPU?
# Goal: group 16, 8
# Goal: per-group i, j
# Goal: accumulators 128
# Goal: staged a local
# Goal: staged b local
# Goal: reuse a, b 64
# Goal: coalesced a, b
# Goal: vectors a, b 4
# Goal: conflict-free
# Goal: barriers 1
# Goal: local-memory 20480
# Goal: same-layout
# Hint: The first rung starts like this:
#     knl = spread(knl, "i", axis=1, items=8, lanes="ilp")
# Hint: The second starts like this:
#     knl = stage(knl, "a", "i")
# Hint: The third is one line:
#     knl = lp.tag_array_axes(knl, "a_fetch", "stride:1, stride:132")
# Seal: b2d86841

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    [lp.GlobalArg("a, b, c", np.float32, shape="n, n"), ...],
    assumptions="n >= 128 and n mod 128 = 0",
    name="matmul")
knl = lp.split_iname(knl, "i", 128, outer_tag="g.1")
knl = lp.split_iname(knl, "j", 128, outer_tag="g.0")
knl = lp.split_iname(knl, "k", 8, inner_tag="unr_hint")

def spread(knl, x, axis, items, lanes):
    knl = lp.split_iname(knl, f"{x}_inner", 4*items, outer_tag="ilp",
                         outer_iname=f"{x}_block", inner_iname=f"{x}_rest")
    return lp.split_iname(knl, f"{x}_rest", 4, outer_tag=f"l.{axis}", inner_tag=lanes,
                          outer_iname=f"{x}_item", inner_iname=f"{x}_lane")

def stage(knl, name, x):
    row, col, vector = f"{name}_row", f"{name}_col", f"{name}_vector"
    knl = lp.add_prefetch(knl, name, f"{x}_block, {x}_item, {x}_lane, k_inner",
                          dim_arg_names=[row, col], temporary_address_space="local",
                          fetch_outer_inames="i_outer, j_outer, k_outer")
    knl = lp.split_iname(knl, col, 4, inner_tag="vec")
    knl = lp.join_inames(knl, [row, f"{col}_outer"], vector)
    knl = lp.split_iname(knl, vector, 16, inner_tag="l.0")
    return lp.split_iname(knl, f"{vector}_outer", 8, outer_tag="ilp", inner_tag="l.1")

# Your steps go below this line.
