# Lesson: Pipelines
# Ask for a tile long before you need it.
#
# A load from global memory takes hundreds of cycles. If a tile's arithmetic is shorter than
# that, even double buffering leaves the group waiting. More tiles must be under way at once.
#
# A **pipeline** keeps a ring of buffers. With three, tile 2 is ordered while tile 0 is used:
#
#     iteration   -2     -1     0      1      2
#     buffer 0    fetch         use    fetch
#     buffer 1           fetch         use    fetch
#     buffer 2                  fetch         use
#
# The step takes the copy, the loop over tiles and the size of the ring:
#
#     knl = ls.pipeline(knl, "a_fetch", "k_outer", buffers=2)
#
# Each fetch goes as far ahead as the ring allows, which is to the buffer that the last
# iteration has finished with. Ask for more with `ahead`, and the witness shows a tile that
# is overwritten before its use.
#
# In CUDA the fetch becomes an **asynchronous copy**, which passes through no register and
# goes on while the work-item computes. Other targets copy as usual, in the same order.
#
# Challenge: Fetch `x` three tiles ahead, within 1 KiB of local memory. Watch the ring turn
# in the Memory picture, and find the wait in the CUDA code.
# Goal: ahead x 3
# Goal: barriers 1
# Goal: local-memory 1024
# Goal: staged x local
# Goal: reuse x 64
# Goal: coalesced a, x
# Hint: First prefetch `x` over `j_inner`, with `default_tag="l.0"`.
# Hint: Three tiles are under way while one is in use.
# Seal: 3b6723db

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "y[i] = sum(j, a[j, i] * x[j])",
    [lp.GlobalArg("a", np.float32, shape="n, n"), lp.GlobalArg("x", np.float32, shape="n"), ...],
    assumptions="n >= 1",
    name="matvec")
knl = lp.split_iname(knl, "i", 64, outer_tag="g.0", inner_tag="l.0")
knl = lp.split_iname(knl, "j", 64)

# Your steps go below this line.
