# Lesson: A matrix product on a GPU
# Put work-groups, coalescing and local memory together.
#
# A GPU can do tens of operations in the time that global memory takes to deliver one
# number. A product that loads two numbers for each multiplication spends its time
# waiting. The operations done for each byte loaded are a kernel's **arithmetic
# intensity**, and the aim is to raise it. Once you are on the first rung, set `n` to
# 1024 in the Result tab and run on a GPU after each. A smaller size leaves most of it
# idle.
#
# **1. A work-item for each result.** Split `i` and `j` by 16, and put them on two axes.
# Choose `l.0` so that the accesses are coalesced.
#
# **2. Share the operands.** The 16 work-items in a row of a group all read the same
# elements of `a`, and those in a column the same elements of `b`. Split `k` by 16 too.
# For each value of `k_outer`, the group then needs one tile of `a` and one of `b`.
# Stage both in local memory, and each number that is loaded is used 16 times.
#
#     knl = lp.add_prefetch(knl, "x", ["p", "q"], default_tag="l.auto",
#                           fetch_outer_inames="i_outer, j_outer, k_outer")
#
# `fetch_outer_inames` names the loops inside which the copy is made.
#
# Challenge: Climb both rungs. The code has two barriers. What could go wrong without
# each?
# Goal: group 16, 16
# Goal: per-group i, j
# Goal: staged a local
# Goal: staged b local
# Goal: reuse a, b 8
# Goal: coalesced a, b, c
# Goal: same-layout
# Hint: `j` is the last subscript of `b` and `c`, so it takes `g.0` and `l.0`.
# Hint: Sweep `i_inner` and `k_inner` for `a`, and `k_inner` and `j_inner` for `b`.
# Seal: 168ab952

knl = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}",
    "c[i, j] = sum(k, a[i, k] * b[k, j])",
    [lp.GlobalArg("a, b, c", np.float32, shape="n, n"), ...],
    assumptions="n >= 16 and n mod 16 = 0",
    name="matmul")

# Your steps go below this line.
