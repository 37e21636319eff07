# Lesson: Vectorising
# Let one instruction work on four elements.
#
# A processor's **vector** instructions apply one operation to several numbers, its
# **lanes**, in the time that they take for one. The tag `vec` makes the iterations of a
# loop the lanes of a vector. That loop goes innermost.
#
#     knl = lp.split_iname(knl, "x", 4, inner_tag="vec")
#
# A loop suits this if three things hold:
#
# - It is as long as a vector, which strip-mining arranges.
# - Its iterations do not feed each other, since the lanes run at the same moment.
# - It walks along memory, so that one load fills all the lanes.
#
# The kernel's `assumptions` promise that 4 divides `n`, so no vector is left half full.
#
# Challenge: Vectorise this filter, with 4 lanes. Only one of its three loops meets all
# the conditions. Look for `float4` in the OpenCL.
# Goal: tag vec 4
# Goal: contiguous x, y
# Goal: same-layout
# Hint: `t` carries a dependence. `row` and `col` are both parallel, but only one is the
# last subscript.
# Seal: 273abc76

knl = lp.make_kernel(
    "{[row, col, t]: 0 <= row, col < n and 1 <= t < frames}",
    """
    for row, col
        for t
            y[t, row, col] = 0.75 * y[t - 1, row, col] + 0.25 * x[t, row, col]
        end
    end
    """,
    [lp.GlobalArg("x, y", np.float32, shape="frames, n, n"), ...],
    assumptions="n >= 4 and n mod 4 = 0",
    name="afterglow")

# Your steps go below this line.
