# Lesson: Reductions
# Add up in parallel, although each addition needs the one before.
#
# Written as `s = s + x[k]`, a sum carries a dependence through every iteration. Written
# as `sum(k, x[k])` it is a **reduction**: you have said that its terms may be added in
# any order. In floating point that changes the rounding a little, and the verdict
# mentions it.
#
# A work-group can share a sum in two stages. First each work-item adds up a part by
# itself. Then the partial sums are added in pairs, in local memory, as a **tree**: 64
# become 32, then 16, and after six rounds one.
#
# To get two stages, split the loop, and then make two nested sums of the one:
#
#     knl = lp.split_reduction_outward(knl, "x")
#
# Now `x` is the loop of the outer sum. If you tag it `l.0`, that sum becomes the tree.
#
# Which part should a work-item take? Remember coalescing. At each moment, neighbours
# should be reading neighbouring elements.
#
# Challenge: Give each row a work-group of 64 work-items, which read it with coalesced
# accesses. Count the barriers in the code.
# Goal: per-group i 1
# Goal: group 64
# Goal: coalesced a
# Goal: same-layout
# Hint: Tag `i` as `g.0`, and split `k` by 64. Work-item 0 should add the elements 0,
# 64, 128 and so on.
# Hint: `k_inner` tells the work-items apart. Move it to the outer sum, and tag it
# `l.0`.
# Seal: b504ccbb

knl = lp.make_kernel(
    "{[i, k]: 0 <= i < m and 0 <= k < n}",
    "total[i] = sum(k, a[i, k])",
    [lp.GlobalArg("a", np.float32, shape="m, n"), ...],
    assumptions="m >= 1 and n >= 1",
    name="row_sums")

# Your steps go below this line.
