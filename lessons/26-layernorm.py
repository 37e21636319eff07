# Lesson: Fusing a layernorm
# Three passes over a matrix, for the traffic of one.
#
# A **layer normalisation** shifts and scales each row to a mean of 0 and a variance of 1.
# Made of library calls, it is three passes, and each reads all of `x`:
#
#     apart    x -> mean     x -> scale     x -> y
#     fused    row of x -> copy -> mean, scale, row of y
#
# There are only a few operations for each load, so the time is that of the memory. Three
# reads and a write take twice as long as one of each.
#
# The loops along a row cannot be fused, since the variance needs the finished mean. The
# loops over rows can. Then a group can load its row once, and make all three passes over
# the copy. It needs only its own row's `mean` and `scale`, so those arrays can shrink to
# scalars:
#
#     knl = lp.unprivatize_temporaries_with_inames(knl, "i")
#
# The variance could also come from the sum of squares, in the pass that finds the mean. But
# that subtracts two large numbers, and loses digits when the mean is large. With the row at
# hand, a second pass costs next to nothing.
#
# Challenge: Give each row a group of 64, and load each element of `x` once. The Memory
# picture shows the operations for each byte rise.
# Goal: nests 1
# Goal: per-group i 1
# Goal: group 64
# Goal: loads x 1
# Goal: no-scratch
# Goal: coalesced x, y
# Goal: same-layout
# Hint: Fuse as in the lesson on fusion: rename `i2` and `i3` to `i`, with
# `existing_ok=True`.
# Hint: Share out the row as in the lesson on reductions, and prefetch `x` over both parts
# of `j`.
# Seal: 68b704ae

knl = lp.make_kernel(
    "{[i, j]: 0 <= i < n and 0 <= j < 256}",
    """
    <> mean[i] = sum(j, x[i, j]) / 256
    <> scale[i] = rsqrt(sum(j, (x[i, j] - mean[i])**2) / 256 + 1e-5f)  {id=second}
    y[i, j] = (x[i, j] - mean[i]) * scale[i]  {id=third}
    """,
    [lp.GlobalArg("x, y", np.float32, shape="n, 256"), ...],
    assumptions="n >= 1",
    name="layernorm")
knl = lp.duplicate_inames(knl, "i", within="id:second", new_inames="i2")
knl = lp.duplicate_inames(knl, "i", within="id:third", new_inames="i3")

# Your steps go below this line.
