# Lesson: Online softmax
# Add up exponentials before their maximum is known.
#
# **Softmax** turns a row of scores into weights that sum to 1. `exp` overflows at 89, so
# the row's maximum is subtracted first. That makes three passes: the maximum, the sum and
# the quotients. These rows are too long to keep in local memory.
#
# But the sum need not wait. Keep it relative to the maximum **so far**. When a greater
# score comes, one factor corrects all the earlier terms:
#
#     score    1    3                  2
#     top      1    3                  3
#     total    1    1*exp(1 - 3) + 1   ... + exp(2 - 3)
#
# This is algebra, and no mere change of order. It has a step of its own, whose verdict
# names the identity that it relies on:
#
#     knl = ls.online_softmax(knl)
#
# Two pairs of `top` and `total` can be merged in the same way, in any order. So the pair
# is the state of one reduction, which can be split and made a tree like any sum.
#
# Challenge: Give each row a group of 64, and read `x` only twice. In the Memory picture,
# count the sweeps along a row.
# Goal: loads x 2
# Goal: no-scratch
# Goal: per-group i 1
# Goal: group 64
# Goal: coalesced x, y
# Goal: same-layout
# Hint: After the step, go on as in the lesson on reductions. Find the tree's two arrays in
# the code.
# Seal: afb60e7d

knl = lp.make_kernel(
    "{[i, j]: 0 <= i < m and 0 <= j < n}",
    """
    <> top = max(j, x[i, j])
    <> total = sum(j, exp(x[i, j] - top))
    y[i, j] = exp(x[i, j] - top) / total
    """,
    [lp.GlobalArg("x, y", np.float32, shape="m, n"), ...],
    assumptions="m >= 1 and n >= 1",
    name="softmax")

# Your steps go below this line.
