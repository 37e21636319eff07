# Lesson: Bank conflicts
# One unused column can make local memory many times as fast.
#
# Local memory is divided into 32 **banks**. Consecutive 4-byte elements lie in
# consecutive banks, so element `e` is in bank `e % 32`. Each bank delivers one element
# at a time. When work-items of a warp want different elements of one bank, they take
# turns. That is a **bank conflict**.
#
# This transposition has a tile of 32 × 32 in `a_fetch`. A warp writes a row of it,
# which covers all the banks. But it reads a column, whose elements lie 32 apart, and
# all of those are in the same bank.
#
# The cure is **padding**: leave a gap after each row. The distance in memory from one
# index of an axis to the next is its **stride**, and you can set the strides of an
# array, one for each axis:
#
#     knl = lp.tag_array_axes(knl, "x", "stride:100, stride:1")
#
# Challenge: Pad the rows of `a_fetch`, so that a column is spread over all the banks.
# Waste as little memory as you can.
# Goal: conflict-free
# Goal: local-memory 4224
# Goal: coalesced a, out
# Goal: group 32
# Goal: per-group i, j
# Goal: same-layout
# Hint: With a stride of `s`, a column lies in the banks 0, `s % 32`, `2*s % 32` and so
# on. These all differ only if `s` has no factor in common with 32.
# Seal: 8ad1ff9a

knl = lp.make_kernel(
    "{[i, j]: 0 <= i, j < n}",
    "out[i, j] = a[j, i]",
    [lp.GlobalArg("a, out", np.float32, shape="n, n"), ...],
    assumptions="n >= 32 and n mod 32 = 0",
    name="transpose")
knl = lp.split_iname(knl, "i", 32, outer_tag="g.1")
knl = lp.split_iname(knl, "j", 32, outer_tag="g.0", inner_tag="l.0")
knl = lp.add_prefetch(knl, "a", ["i_inner", "j_inner"], temporary_address_space="local")
knl = lp.tag_inames(knl, {"a_dim_1": "l.0"})

# Your steps go below this line.
