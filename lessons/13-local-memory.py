# Lesson: Local memory
# Let a work-group copy a tile into fast memory that its members share.
#
# In a transposition no choice of `l.0` coalesces both arrays: a row of `out` is a
# column of `a`.
#
# Each work-group has a little **local memory** (in CUDA, shared memory). It is far
# faster than the **global memory** that holds the arguments, and needs no coalescing.
# So a group can copy its tile of `a` there row by row, and then read the copy column by
# column. Such a copy is a **prefetch**:
#
#     knl = lp.add_prefetch(knl, "x", ["p", "q"], default_tag="l.auto")
#
# The list names the loops to **sweep**: the copy holds all that they read of `x`. The
# copying has loops of its own, and `l.auto` shares them out among the work-items so
# that it is coalesced.
#
# A work-item now reads elements that others have copied, so it must wait until they are
# done. That wait is a **barrier**, and it is put in for you.
#
# Challenge: The tiles are set up already. Stage each tile of `a` in local memory, so
# that both arrays are coalesced. Find the barrier in the code.
# Goal: staged a local
# Goal: coalesced a, out
# Goal: group 16, 16
# Goal: per-group i, j
# Goal: same-layout
# Hint: A tile is what `i_inner` and `j_inner` cover together, so sweep both.
# Seal: 9b024675

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "out[i, j] = a[j, i]",
    [lp.GlobalArg("a, out", np.float32, shape="n, n"), ...],
    assumptions="n >= 16 and n mod 16 = 0",
    name="transpose")
knl = lp.split_iname(knl, "i", 16, outer_tag="g.1", inner_tag="l.1")
knl = lp.split_iname(knl, "j", 16, outer_tag="g.0", inner_tag="l.0")

# Your steps go below this line.
