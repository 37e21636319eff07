# Lesson: Subgroups
# Neighbouring work-items can pass values from register to register.
#
# A GPU runs work-items in bundles that move in step. Such a bundle is a **subgroup**.
# NVIDIA's have 32 **lanes**, and are called warps.
#
# With a **shuffle**, a lane reads a register of another lane. It needs no local memory and
# no barrier. Five rounds add up 32 values, and here three add up 8:
#
#     lane      0  1  2  3  4  5  6  7
#     round 1   +4 +5 +6 +7
#     round 2   +2 +3
#     round 3   +1
#
# This is the tree of the lesson on reductions, which made the whole group wait after every
# round. One step turns trees into shuffles:
#
#     knl = ls.use_subgroups(knl)
#
# It can do so only for values that stay among 32 neighbours, counted along `l.0` first.
# So the shape of the group matters. A device without subgroups gets the tree in local
# memory, and the same result.
#
# Challenge: Find the length of each row with groups of 128 that never have to meet.
# Compare the CUDA code with and without the step. The Memory picture draws the exchange as
# an array.
# Goal: per-group i
# Goal: group 128
# Goal: coalesced a
# Goal: no-meetings
# Goal: same-layout
# Hint: A row for the whole group is too wide. Give each subgroup a row of its own.
# Hint: Put 32 values of `k` on `l.0`, and 4 rows on `l.1`.
# Seal: 08e29fc9

knl = lp.make_kernel(
    "{[i, k]: 0 <= i < m and 0 <= k < n}",
    "length[i] = sqrt(sum(k, a[i, k]**2))",
    [lp.GlobalArg("a", np.float32, shape="m, n"), ...],
    assumptions="m >= 1 and n >= 1",
    name="row_lengths")

# Your steps go below this line.
