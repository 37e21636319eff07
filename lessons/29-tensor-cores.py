# Lesson: Tensor cores
# One instruction multiplies two small matrices.
#
# A **tensor core**, or matrix unit, multiplies 16 × 16 values by 16 × 8 and adds the product
# to 16 × 8 sums. The factors have 16 bits and the sums 32. On an H100 that is over ten times
# as fast as ordinary arithmetic.
#
# The 32 lanes of a subgroup give the instruction together. Each holds four of the sums, and
# the hardware fixes which. These are the lanes that hold the first rows:
#
#     column    0  1  2  3  4  5  6  7
#     row 0     0  0  1  1  2  2  3  3
#     row 1     4  4  5  5  6  6  7  7
#     ...
#     row 8     0  0  1  1  2  2  3  3
#
# That is only a way to split and tag three loops, and one step does it:
#
#     knl = ls.use_matrix_unit(knl, "rows", "columns", "depth")
#
# The loops remain the meaning, so any device can run them. For CUDA they become `mma.sync`,
# once it is proved that the factors lie in local memory as the instruction wants them. If
# they do not, the CUDA tab says what is missing.
#
# Challenge: Get the instruction into the CUDA code. The given function `stage` copies a tile
# to local memory. In the Memory picture, set **Cells** to lanes, and see which holds each
# element of `c`.
# Goal: matrix-unit
# Goal: reuse a, b 32
# Goal: per-group i, j
# Goal: same-layout
# Hint: One subgroup takes `i_inner` and `j_inner`, and `k_inner` is the depth.
# Hint: Look up the new loops in the Loops tab. A tile of `a` is what those from `i_inner`
# and `k_inner` cover:
#     knl = stage(knl, "a", "i_inner_block, i_inner_lane")
# Seal: a4a3403f

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    [lp.GlobalArg("a, b", np.float16, shape="n, n"),
     lp.GlobalArg("c", np.float32, shape="n, n"), ...],
    assumptions="n >= 32 and n mod 32 = 0",
    name="matmul")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.1")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.0")
knl = lp.split_iname(knl, "k", 16)

def stage(knl, name, loops):
    knl = lp.add_prefetch(knl, name, loops + ", k_inner_block, k_inner_unit",
                          temporary_address_space="local", default_tag=None,
                          fetch_outer_inames="i_outer, j_outer, k_outer")
    knl = lp.split_iname(knl, f"{name}_dim_1", 4, inner_tag="l.0")
    return lp.split_iname(knl, f"{name}_dim_0", 8, inner_tag="l.1")

# Your steps go below this line.
