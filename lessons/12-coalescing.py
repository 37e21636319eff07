# Lesson: Coalescing
# On a GPU, neighbouring work-items should touch neighbouring elements.
#
# A GPU runs work-items in bundles of about 32, called **warps**, which execute each
# instruction together. A warp is made of neighbours along `l.0`.
#
# When a warp loads, the hardware looks at all its addresses. If they lie side by side,
# a few wide **transactions** serve them all, and the access is **coalesced**. If they
# are scattered, each work-item needs a transaction of its own, most of which is thrown
# away.
#
# On a CPU you made the innermost loop walk along memory. On a GPU, the loop that must
# do so is the one tagged `l.0`.
#
# A nest of two loops can use two axes. Split each loop, and give one the tags `g.0` and
# `l.0`, and the other `g.1` and `l.1`. Either choice gives the right answer, but one
# can be several times as fast.
#
# Challenge: Share out both loops among work-groups of 32 along `l.0` by 8 along `l.1`,
# with every access coalesced.
# Goal: group 32, 8
# Goal: per-group i, j
# Goal: coalesced a, b, c
# Goal: same-layout
# Hint: It is tempting to give axis 0 to the first loop. But which elements lie side by
# side: `a[i, j]` and `a[i + 1, j]`, or `a[i, j]` and `a[i, j + 1]`?
# Seal: b5de294c

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "c[i, j] = a[i, j] + b[i, j]",
    [lp.GlobalArg("a, b, c", np.float32, shape="n, n"), ...],
    name="add")

# Your steps go below this line.
